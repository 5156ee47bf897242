//! What would have to happen, and the words for it.

use super::{Explainer, handler_name};
use crate::flow::Run;
use crate::program::{FnId, InputId, KeyId, OutputId, PlacedId, StateId};
use crate::runtime::Handle;
use crate::session::explain::{Bound, Fact};
use crate::session::trace;
use crate::syntax::ast::BinaryOp;
use crate::value::{ClassId, Value};

/// An input's arguments, as far as they are known.
pub type Args = Vec<Option<Bound>>;

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Need {
    Fire(Handle, InputId, Args),
    Emit(Handle, OutputId),
    /// Without a bound, any change may do.
    Write(Handle, KeyId, Option<Bound>),
    Enter(Handle, StateId),
    Leave(Handle, StateId),
    Call(Handle, FnId),
    Removal(Handle),
    Spawn(ClassId),
    /// The making of the run-time wire that runs this closure.
    Wiring(Run),
    /// Nothing can meet it: an entity that is gone stays so.
    Return(PlacedId),
}

impl Need {
    pub fn entity(&self) -> Option<Handle> {
        match *self {
            Self::Fire(entity, ..)
            | Self::Emit(entity, _)
            | Self::Write(entity, ..)
            | Self::Enter(entity, _)
            | Self::Leave(entity, _)
            | Self::Call(entity, _)
            | Self::Removal(entity) => Some(entity),
            Self::Spawn(_) | Self::Wiring(_) | Self::Return(_) => None,
        }
    }
}

pub fn values(args: &Args) -> impl Iterator<Item = Option<Value>> {
    args.iter().map(|arg| Some(arg.as_ref()?.value.clone()))
}

/// A value in the middle of a line.
pub fn short(value: &Value) -> String {
    trace::clip(trace::brief(value), 60)
}

impl Explainer<'_, '_> {
    pub(super) fn describe(&self, fact: Fact) -> String {
        fact.describe("is", self.level, self.world, short)
    }

    /// How things stand with a need.
    pub(super) fn status_of(&self, need: &Need) -> String {
        let schema = self.schema();
        let (entity, name, verb) = match *need {
            Need::Fire(entity, input, _) => (entity, &schema.inputs[input].name, "fired"),
            Need::Emit(entity, output) => (entity, &schema.outputs[output].name, "emitted"),
            Need::Write(entity, key, _) => return self.describe(Fact::Key(entity, key)),
            Need::Enter(entity, _) | Need::Leave(entity, _) => {
                return self.describe(Fact::State(entity));
            }
            Need::Call(..) => return "it has to be called".into(),
            Need::Removal(entity) => return format!("{} has not been removed", self.label(entity)),
            Need::Spawn(class) => return format!("it takes a new {}", schema.classes[class].name),
            Need::Wiring(_) => return "there is no such wire now".into(),
            Need::Return(placed) if schema.placed[placed].identifier.is_none() => {
                return format!("{} is gone", self.index.name(placed.into()));
            }
            Need::Return(placed) => return self.describe(Fact::Existence(placed)),
        };
        let message = format!("{}.{name}", self.label(entity));
        match (self.past.message(entity, name), self.past.since) {
            (Some(tick), _) => format!("{message} was last {verb} at tick {tick}"),
            (None, Some(tick)) => format!("{message} has not been {verb} since tick {tick}"),
            (None, None) => format!("{message} has never been {verb}"),
        }
    }

    /// For a need that has no way.
    pub(super) fn dead_end(&self, need: &Need) -> Option<String> {
        let schema = self.schema();
        let entity = self.session.entity_ref(need.entity().unwrap_or(Handle::WORLD));
        let event = match *need {
            Need::Fire(_, input, _) => format!("fires {entity}.{}", schema.inputs[input].name),
            Need::Emit(_, output) => format!("emits {entity}.{}", schema.outputs[output].name),
            Need::Write(_, key, ref bound) => {
                let key = trace::key_name(&entity, &schema.keys[key].name);
                match bound {
                    Some(bound) => format!("sets {key} {}", wording(bound)),
                    None => format!("sets {key}"),
                }
            }
            Need::Enter(_, state) => format!("takes {entity} into {}", schema.states[state].path),
            Need::Leave(_, state) => format!("takes {entity} out of {}", schema.states[state].path),
            Need::Call(_, id) => format!("calls {}", handler_name(self.level, id, entity.label())),
            Need::Removal(_) => format!("removes {entity}"),
            Need::Spawn(class) => format!("spawns a {}", schema.classes[class].name),
            Need::Wiring(_) | Need::Return(_) => return None,
        };
        Some(format!("nothing {event}"))
    }

    /// What a library's code in one entity could do to another.
    pub(super) fn link(&self, source: &str, need: &Need) -> Option<String> {
        let target = self.label(need.entity()?);
        Some(match need {
            Need::Fire(_, input, _) => {
                format!("{source} can fire {target}.{}", self.session.input_name(*input))
            }
            Need::Removal(_) => format!("{source} can remove {target}"),
            _ => format!("{source} can change {target}"),
        })
    }
}

fn wording(bound: &Bound) -> String {
    let value = short(&bound.value);
    match bound.op {
        BinaryOp::NotEqual => format!("to other than {value}"),
        BinaryOp::Less => format!("below {value}"),
        BinaryOp::LessEqual => format!("to {value} or less"),
        BinaryOp::Greater => format!("above {value}"),
        BinaryOp::GreaterEqual => format!("to {value} or more"),
        _ => format!("to {value}"),
    }
}
