//! A fault on its way from where it arose to where it is reported.

use crate::value::arithmetic::ArithmeticError;

pub type Result<T = ()> = std::result::Result<T, Fault>;

/// It is one pointer, so that a result without one stays in registers.
#[derive(Debug)]
pub struct Fault(Box<(String, Reach)>);

/// What a fault ends.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Reach {
    Handler,
    Chain,
}

impl Fault {
    #[cold]
    pub fn new(message: impl Into<String>) -> Self {
        Self(Box::new((message.into(), Reach::Handler)))
    }

    #[cold]
    pub fn of_chain(message: String) -> Self {
        Self(Box::new((message, Reach::Chain)))
    }

    /// `what` is a plural, such as "entities".
    #[cold]
    pub fn limit(what: &str, limit: usize) -> Self {
        Self::new(format!("too many {what}: the limit is {limit}"))
    }

    #[cold]
    pub fn out_of_range(index: i64, len: usize) -> Self {
        let items = if len == 1 { "item" } else { "items" };
        Self::new(format!("index {index} is out of range: the list has {len} {items}"))
    }

    #[cold]
    pub fn no_entity(handle: super::Handle) -> Self {
        Self::new(match handle {
            super::Handle::NONE => "this entity is none",
            _ => "this entity has been removed, and is none",
        })
    }

    pub fn reach(&self) -> Reach {
        self.0.1
    }

    pub fn into_message(self) -> String {
        self.0.0
    }
}

impl From<ArithmeticError> for Fault {
    #[cold]
    fn from(error: ArithmeticError) -> Self {
        Self::new(error.to_string())
    }
}
