//! What is known about each instruction: its source, and the values that are alive while it runs.

use super::{FnId, Function, KeyId, Op, Pc, Program, Reg};
use crate::id::define_id;
use crate::span::Span;
use crate::value::TypeId;

define_id!(HeldId => Held);

#[derive(Clone, Copy, Debug, Default)]
pub struct Site {
    pub span: Span,
    pub function: FnId,
    /// The innermost value that the frame holds.
    pub held: Option<HeldId>,
    /// The key that it changes, for the trace.
    pub write: Option<Write>,
    /// If it makes a condition wait: which of [`Program::tests`] that has.
    pub test: u32,
}

/// A local, or a temporary that owns a string, list or map.
#[derive(Clone, Debug)]
pub struct Held {
    pub outer: Option<HeldId>,
    pub register: Reg,
    pub ty: TypeId,
    /// Empty unless the source names it.
    pub name: String,
}

#[derive(Clone, Copy, Debug)]
pub enum Write {
    Own(KeyId),
    World(KeyId),
    Of(Reg, KeyId),
    /// The flag that this register refers to.
    Flag(Reg),
}

impl Program {
    /// `None` in the prelude, which has no source.
    pub fn site(&self, pc: Pc) -> Option<&Site> {
        self.sites.get(pc as usize).filter(|_| pc as usize >= Op::PRELUDE.len())
    }

    pub fn function_at(&self, pc: Pc) -> Option<&Function> {
        self.site(pc).map(|site| &self.schema.functions[site.function])
    }

    /// How many states some code is written in.
    pub fn state_depth(&self, pc: Pc) -> u16 {
        self.schema.enclosing(self.function_at(pc).and_then(|function| function.state)).count()
            as u16
    }

    /// What a frame holds while an instruction runs, the innermost first.
    pub fn held_at(&self, pc: Pc) -> impl Iterator<Item = &Held> {
        let find = |id: Option<HeldId>| id.map(|id| &self.held[id]);
        std::iter::successors(find(self.sites[pc as usize].held), move |held| find(held.outer))
    }

    pub fn entry(&self, function: FnId) -> Pc {
        self.entries[function.index()]
    }
}
