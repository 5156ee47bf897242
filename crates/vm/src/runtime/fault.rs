//! A fault on its way from where it arose to where it is reported.

use super::event::FaultKind;
use super::ids::Handle;
use crate::limits::Limit;
use crate::value::arithmetic::ArithmeticError;

pub type Result<T = ()> = std::result::Result<T, Fault>;

/// It is one pointer, so that a result without one stays in registers.
#[derive(Debug)]
pub struct Fault(Box<Details>);

#[derive(Debug)]
struct Details {
    kind: FaultKind,
    message: String,
    unwind: Unwind,
}

/// What a fault ends.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Unwind {
    Handler,
    Chain,
}

impl Fault {
    #[cold]
    pub fn new(message: impl Into<String>) -> Self {
        let message = message.into();
        Self(Box::new(Details { kind: FaultKind::Code, message, unwind: Unwind::Handler }))
    }

    #[cold]
    pub fn of_chain(limit: Limit, message: String) -> Self {
        Self(Box::new(Details { kind: FaultKind::Limit(limit), message, unwind: Unwind::Chain }))
    }

    /// `links` is a plural, such as "fires", and `cause` is the likely one.
    #[cold]
    pub fn too_deep(limit: Limit, links: &str, most: usize, cause: &str) -> Self {
        let message = format!("this chain of {links} is more than {most} deep: is it {cause}?");
        Self::of_chain(limit, message)
    }

    /// `what` is a plural, such as "entities".
    #[cold]
    pub fn limit(limit: Limit, what: &str, most: usize) -> Self {
        let mut fault = Self::too_many(what, most);
        fault.0.kind = FaultKind::Limit(limit);
        fault
    }

    /// The same for a limit that is fixed.
    #[cold]
    pub fn too_many(what: &str, most: usize) -> Self {
        Self::new(format!("too many {what}: the limit is {most}"))
    }

    /// Says first what was being done.
    #[cold]
    pub fn within(mut self, context: &str) -> Self {
        self.0.message = format!("{context}: {}", self.0.message);
        self
    }

    #[cold]
    pub fn out_of_range(index: i64, len: usize) -> Self {
        let items = if len == 1 { "item" } else { "items" };
        Self::new(format!("index {index} is out of range: the list has {len} {items}"))
    }

    #[cold]
    pub fn no_entity(handle: Handle) -> Self {
        Self::new(match handle {
            Handle::NONE => "this entity is none",
            _ => "this entity has been removed, and is none",
        })
    }

    pub fn unwind(&self) -> Unwind {
        self.0.unwind
    }

    pub fn kind(&self) -> FaultKind {
        self.0.kind
    }

    pub fn into_message(self) -> String {
        self.0.message
    }
}

impl From<Fault> for String {
    fn from(fault: Fault) -> Self {
        fault.into_message()
    }
}

impl From<ArithmeticError> for Fault {
    #[cold]
    fn from(error: ArithmeticError) -> Self {
        Self::new(error.to_string())
    }
}
