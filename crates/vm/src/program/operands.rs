//! The operands of the instructions that need more than sixteen bytes.

use super::{FnId, Home, InputId, Intrinsic, KeyId, OutputId, Reg};
use crate::value::{ClassId, TypeId};

/// A change to a place, all in one step, so that a fault leaves it as it was. It borrows its
/// operands.
#[derive(Clone, Debug)]
pub struct Edit {
    pub root: Root,
    pub path: Vec<Step>,
    /// Of the place at the end of the path.
    pub ty: TypeId,
    pub action: EditAction,
}

#[derive(Clone, Copy, Debug)]
pub enum Root {
    Local(Reg),
    /// A key of `self`, by its offset.
    Own(u32),
    World(u32),
    Key {
        entity: Reg,
        home: Home,
    },
    /// The flag that this register refers to.
    Flag(Reg),
}

#[derive(Clone, Copy, Debug)]
pub enum Step {
    Field(u16),
    Item { index: Reg, size: u8, list: TypeId },
    Entry { key: Reg, map: TypeId },
}

/// An `out` gets an owned result, of type `result`.
#[derive(Clone, Copy, Debug)]
pub enum EditAction {
    Store(Reg),
    /// `+=` on a string or a list.
    Append(Reg),
    /// The same where computing `more` may have changed the place. It first moves `old`, which the
    /// place held before that, back into it, and leaves that register empty.
    AppendTo {
        old: Reg,
        more: Reg,
    },
    /// `+=` with a string that is put together from `prints[index]`, which are strings and ints.
    Print(u32),
    Push(Reg),
    Insert {
        index: Reg,
        item: Reg,
    },
    Pop {
        out: Reg,
        result: TypeId,
    },
    RemoveAt {
        index: Reg,
        out: Reg,
    },
    RemoveKey {
        key: Reg,
        out: Reg,
        result: TypeId,
    },
    Clear,
    Reverse,
}

/// A call of an intrinsic, which borrows its arguments.
#[derive(Clone, Debug)]
pub struct Native {
    pub op: Intrinsic,
    pub args: Vec<(Reg, TypeId)>,
    pub result: TypeId,
}

#[derive(Clone, Copy, Debug)]
pub struct FireOperands {
    pub target: Reg,
    /// If the target is a name, the class that its matches must have.
    pub by_name: Option<ClassId>,
    pub input: InputId,
    pub args: Reg,
    pub delay: Option<Reg>,
    pub activator: Option<Reg>,
    /// Whether it is sent in the name of `caller`.
    pub relayed: bool,
    /// Whether it is a run-time wire's, so that `caller` is who can `cancel` it.
    pub wired: bool,
}

#[derive(Clone, Debug)]
pub struct SpawnOperands {
    pub class: ClassId,
    /// Borrowed.
    pub keys: Vec<(KeyId, Reg)>,
    /// The class's set-up, less what the keys override.
    pub setup: Vec<FnId>,
}

#[derive(Clone, Copy, Debug)]
pub struct WireOperands {
    pub source: Reg,
    /// An entity or a target, as is `target_type`.
    pub source_type: TypeId,
    pub output: OutputId,
    pub target: Reg,
    pub target_type: TypeId,
    pub input: InputId,
    pub delay: Reg,
    pub times: Option<Reg>,
    /// Its parameters after the output's lie in a row from `target`, borrowed.
    pub closure: Option<FnId>,
}

/// The registers of a `nearest`, counted from its first.
pub struct Search;

impl Search {
    /// The best entity so far. Its distance, at first the radius, follows.
    pub const BEST: Reg = 0;
    /// The entity to be put to the filter. Its distance follows.
    pub const CANDIDATE: Reg = 2;
    pub const CURSOR: Reg = 4;
    pub const CLASS: Reg = 5;
    pub const POINT: Reg = 6;
    pub const SIZE: usize = 9;
}
