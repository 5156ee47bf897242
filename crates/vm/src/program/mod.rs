//! A compiled level: bytecode, class layouts and debug information. It is only data.

mod attributes;
mod campaign;
mod conditions;
mod debug;
mod dirty;
mod dispatch;
mod intrinsic;
mod op;
mod operands;
mod paths;
mod roles;
mod rows;
mod schema;
mod states;

pub use attributes::*;
pub use campaign::{Campaign, LevelId, LevelSet};
pub use conditions::{Comparison, LikelyCondition, MAX_TAG, Tag, Term, Test};
pub use debug::{Held, HeldId, Site, Write};
pub use dirty::{DIRTY_SLOT, DirtyBit, DirtyMask};
pub use dispatch::{ClassLayout, GROUP_REGISTERS, Group, Table, Tick, Vtable, VtableId};
pub use intrinsic::Intrinsic;
pub use op::{Op, Own, Pc, REGISTERS, Reg, Topic, WINDOW, Watched};
pub use operands::*;
pub use paths::{is_library_path, without_library};
pub use roles::Roles;
pub use rows::{Row, RowMember};
pub use schema::*;

use crate::value::{TypeId, Value, Vec3};

/// A command only ever appends to it, so a world that ran before goes on running.
#[derive(Clone, Debug, Default)]
pub struct Program {
    pub schema: Schema,
    /// It starts with [`Op::PRELUDE`].
    pub code: Vec<Op>,
    /// One for each instruction.
    pub sites: Vec<Site>,
    pub held: Vec<Held>,
    /// Where each function starts.
    pub entries: Vec<Pc>,
    pub watched: Watched,
    /// The entity that the source calls `player`.
    pub players: Vec<PlacedId>,

    pub vectors: Vec<Vec3>,
    /// Strings, names, lists and maps. A world makes each when it is first needed.
    pub constants: Vec<(TypeId, Value)>,
    pub edits: Vec<Edit>,
    pub natives: Vec<Native>,
    pub prints: Vec<Vec<(Reg, TypeId)>>,
    pub fires: Vec<FireOperands>,
    pub spawns: Vec<SpawnOperands>,
    pub wires: Vec<WireOperands>,
    pub tests: Vec<Test>,

    /// One for each class.
    pub layouts: Vec<ClassLayout>,
    pub vtables: Vec<Vtable>,
    /// Each state's vtable, counted from the root vtable of any class that has the state.
    pub state_vtables: Vec<u32>,
    /// The cells of every [`Table`].
    pub cells: Vec<(u32, u32)>,
    /// Runs of reactions, each after its length.
    pub responders: Vec<Pc>,
}
