//! The instruction set. Registers are untagged slots, so each instruction knows its types.

use std::num::NonZero;

use rustc_hash::FxHashSet;

use super::{
    Builtin, DirtyBit, DirtyMask, Home, HostId, InputId, Key, LikelyCondition, MethodId, OutputId,
    PlacedId, ReactionId, StateId, VtableId,
};
use crate::value::{ClassId, TypeId};

/// A slot in the running frame. A vec3 or a struct takes several, and is named by its first.
pub type Reg = u8;
/// An index into the code.
pub type Pc = u32;

/// The most slots that one function can use.
pub const REGISTERS: usize = 256;
/// The slots that a register or an [`Own`] can reach, as the first of a vector or a search.
pub const WINDOW: usize = REGISTERS + 16;

/// The offset of one of the first keys of `self`. The others are reached as any entity's are.
pub type Own = u8;

/// `d` is the destination; `a` and `b` are operands; `k` is a constant; `at` is a key's offset.
/// A store also sets the `dirty` bits of the entity that it writes.
/// A load *borrows*: only `Retain` and `Release` change a count, unless an instruction says that
/// its result is owned. A callee owns its arguments, and its frame starts at them.
#[derive(Clone, Copy, Debug, PartialEq)]
#[rustfmt::skip]
pub enum Op {
    /// `d = k`, of any type that takes one slot.
    Number { d: Reg, k: u64 },
    /// `d..d+3 = vectors[index]`
    Vector { d: Reg, index: u32 },
    /// `d = constants[index]`
    Constant { d: Reg, index: u32 },
    /// `d..d+count = 0`
    Zero { d: Reg, count: u8 },
    /// `d = a`
    Move { d: Reg, a: Reg },
    /// `d..d+3 = a..a+3`
    Move3 { d: Reg, a: Reg },
    /// Counts one more reference to the string, list or map in `a`.
    Retain { a: Reg },
    /// Counts one less, and frees it at none.
    Release { a: Reg },
    /// `d = self`, and likewise the next three.
    This { d: Reg },
    Caller { d: Reg },
    Activator { d: Reg },
    Now { d: Reg },
    /// `d` = a placed entity, or `none` if it was left out.
    Placed { d: Reg, placed: PlacedId },
    /// `d = #id`
    ById { d: Reg, id: u32 },

    /// `d = a + b`. All int arithmetic faults on overflow.
    IntAdd { d: Reg, a: Reg, b: Reg },
    IntSub { d: Reg, a: Reg, b: Reg },
    IntMul { d: Reg, a: Reg, b: Reg },
    IntDiv { d: Reg, a: Reg, b: Reg },
    IntRem { d: Reg, a: Reg, b: Reg },
    BitAnd { d: Reg, a: Reg, b: Reg },
    BitOr { d: Reg, a: Reg, b: Reg },
    BitXor { d: Reg, a: Reg, b: Reg },
    ShiftLeft { d: Reg, a: Reg, b: Reg },
    ShiftRight { d: Reg, a: Reg, b: Reg },
    /// `d = a + k`, and likewise the next three.
    IntAddK { d: Reg, a: Reg, k: i64 },
    IntMulK { d: Reg, a: Reg, k: i64 },
    IntRemK { d: Reg, a: Reg, k: NonZero<u32> },
    BitXorK { d: Reg, a: Reg, k: i64 },
    /// `d = self.key + k`, and likewise the next.
    IntAddOwnK { d: Reg, at: Own, k: i64 },
    IntMulOwnK { d: Reg, at: Own, k: i64 },
    /// `d = self.key + b`, and likewise the next three.
    IntAddOwn { d: Reg, at: Own, b: Reg },
    IntSubOwn { d: Reg, at: Own, b: Reg },
    IntMulOwn { d: Reg, at: Own, b: Reg },
    IntRemOwn { d: Reg, at: Own, b: Reg },
    /// `d = a + b`. All float arithmetic faults unless the result is finite.
    FloatAdd { d: Reg, a: Reg, b: Reg },
    FloatSub { d: Reg, a: Reg, b: Reg },
    FloatMul { d: Reg, a: Reg, b: Reg },
    FloatDiv { d: Reg, a: Reg, b: Reg },
    FloatRem { d: Reg, a: Reg, b: Reg },
    /// `d = a + k`, and likewise the next.
    FloatAddK { d: Reg, a: Reg, k: f64 },
    FloatMulK { d: Reg, a: Reg, k: f64 },
    /// `d = -a`
    FloatNeg { d: Reg, a: Reg },
    /// `d = a`, as a float.
    IntToFloat { d: Reg, a: Reg },
    /// `d = a`, truncated.
    FloatToInt { d: Reg, a: Reg },
    /// `d = a + b`, on vectors.
    VecAdd { d: Reg, a: Reg, b: Reg },
    VecSub { d: Reg, a: Reg, b: Reg },
    /// `d` = the vector `a` times the float `b`.
    VecScale { d: Reg, a: Reg, b: Reg },
    /// `d = length(a)`
    VecLength { d: Reg, a: Reg },
    /// `d = a == b`, for two values of any type.
    Equal { d: Reg, a: Reg, b: Reg, ty: TypeId },
    /// `d` = -1, 0 or 1, as the string `a` sorts against `b`.
    CompareText { d: Reg, a: Reg, b: Reg },

    /// Goes forward to `to`.
    Jump { to: Pc },
    /// Goes back to `to`, for one step of the budget.
    Loop { to: Pc },
    /// `if a < a+1 { a += 1; Loop }`: the end of a `for` over a range.
    CountUp { a: Reg, to: Pc },
    /// Copies item `a+1` of the list `a` to `d` and counts `a+1` up, or goes to `to` at the end.
    NextItem { d: Reg, a: Reg, size: u8, to: Pc },
    /// Goes to `to` if `a < b`, and likewise down to `IfOwnFloatGtK`.
    IfIntLt { a: Reg, b: Reg, to: Pc },
    IfIntLe { a: Reg, b: Reg, to: Pc },
    IfIntEq { a: Reg, b: Reg, to: Pc },
    IfIntNe { a: Reg, b: Reg, to: Pc },
    IfIntLtK { a: Reg, k: i64, to: Pc },
    IfIntGtK { a: Reg, k: i64, to: Pc },
    IfIntEqK { a: Reg, k: i64, to: Pc },
    IfIntNeK { a: Reg, k: i64, to: Pc },
    IfFloatLt { a: Reg, b: Reg, to: Pc },
    IfFloatLe { a: Reg, b: Reg, to: Pc },
    IfFloatEq { a: Reg, b: Reg, to: Pc },
    IfFloatNe { a: Reg, b: Reg, to: Pc },
    IfFloatLtK { a: Reg, k: f64, to: Pc },
    IfFloatGtK { a: Reg, k: f64, to: Pc },
    IfOwnFloatLtK { at: Own, k: f64, to: Pc },
    IfOwnFloatGtK { at: Own, k: f64, to: Pc },
    /// Goes to `to` if `self.key < b` is `is`, and likewise the next two.
    IfOwnFloatLt { at: Own, b: Reg, is: bool, to: Pc },
    IfOwnFloatGt { at: Own, b: Reg, is: bool, to: Pc },
    IfOwnIntLtOwn { at: Own, from: Own, is: bool, to: Pc },
    /// Goes to `to` if whether the entity `a` exists is `exists`.
    IfEntity { a: Reg, exists: bool, to: Pc },

    /// `d = self.key`. Each load and store has a form for vectors.
    GetOwn { d: Reg, at: Own },
    GetOwn3 { d: Reg, at: Own },
    SetOwn { a: Reg, at: Own, dirty: DirtyMask },
    SetOwn3 { a: Reg, at: Own, dirty: DirtyMask },
    /// `self.key = k`
    SetOwnK { k: u64, at: Own, dirty: DirtyMask },
    /// `self.key = a % k`
    SetOwnRemK { a: Reg, k: NonZero<u32>, at: Own, dirty: DirtyMask },
    /// `d = world.key`
    GetFlag { d: Reg, at: u32 },
    GetFlag3 { d: Reg, at: u32 },
    SetFlag { a: Reg, at: u32, dirty: DirtyMask },
    /// `d = entity.key`, which faults if there is no such entity.
    GetKey { d: Reg, entity: Reg, at: u32 },
    GetKey3 { d: Reg, entity: Reg, at: u32 },
    SetKey { a: Reg, entity: Reg, at: u32, dirty: DirtyMask },
    SetKey3 { a: Reg, entity: Reg, at: u32, dirty: DirtyMask },
    /// `entity.key += a`
    KeyIntAdd { a: Reg, entity: Reg, at: u32, dirty: DirtyMask },
    /// `self.key += a`, and likewise down to `OwnVecScaleK`.
    OwnIntAdd { a: Reg, at: Own, dirty: DirtyMask },
    OwnIntAddK { k: i64, at: Own, dirty: DirtyMask },
    OwnFloatAdd { a: Reg, at: Own, dirty: DirtyMask },
    OwnFloatSub { a: Reg, at: Own, dirty: DirtyMask },
    OwnFloatMul { a: Reg, at: Own, dirty: DirtyMask },
    OwnFloatAddK { k: f64, at: Own, dirty: DirtyMask },
    OwnFloatMulK { k: f64, at: Own, dirty: DirtyMask },
    OwnFloatAddOwn { from: Own, at: Own, dirty: DirtyMask },
    OwnFloatSubOwn { from: Own, at: Own, dirty: DirtyMask },
    OwnVecAdd { a: Reg, at: Own, dirty: DirtyMask },
    OwnVecAddOwn { from: Own, at: Own, dirty: DirtyMask },
    OwnVecScale { a: Reg, at: Own, dirty: DirtyMask },
    OwnVecScaleK { k: f64, at: Own, dirty: DirtyMask },
    /// `d = entity.key`, for a key that lies apart.
    GetBuiltin { d: Reg, entity: Reg, key: Builtin },
    /// `d = a.value`, for a reference to a flag.
    GetFlagAt { d: Reg, a: Reg },
    /// Follows a store whose dirty bit no mask can hold, and sets that.
    MarkDirty { entity: Reg, bit: DirtyBit },
    /// Follows a store to `origin`: moves the shape and the children of `self`.
    MovedSelf,
    Moved { entity: Reg },
    /// `d = a[b]`, for a list whose items take `size` slots.
    GetItem { d: Reg, a: Reg, b: Reg, size: u8 },
    /// `d = self.key[b]`, for a list whose items take one slot.
    GetOwnItem { d: Reg, at: Own, b: Reg },
    /// `d = a[b]`, for a map of type `ty`.
    GetEntry { d: Reg, a: Reg, b: Reg, ty: TypeId },
    /// `d = a.len()`
    Len { d: Reg, a: Reg },
    /// Changes a place as `edits[index]` says.
    Edit { index: u32, dirty: DirtyMask },
    /// Prints the values of `prints[index]` onto the end of the owned string `d`. Plain ones are
    /// strings and ints.
    Print { d: Reg, index: u32, is_plain: bool },
    /// Adds `a` to the end of the owned string or list `d`, of type `ty`.
    Extend { d: Reg, a: Reg, ty: TypeId },
    /// `d` = the string `a` read as `ty`: a target, or an int, float or vec3 in map text.
    Parse { d: Reg, a: Reg, ty: TypeId },
    /// `d` = the name of the entity `a`, as a target.
    NameOf { d: Reg, a: Reg },
    /// `d` = the target `a`, as a string.
    NameText { d: Reg, a: Reg },
    /// `d = a is class`
    Is { d: Reg, a: Reg, class: ClassId },
    /// `d = a in state`
    InState { d: Reg, a: Reg, state: StateId },
    /// `d = natives[index](...)`, owned.
    Native { d: Reg, index: u32 },
    /// `d` = the nearest entity of a class to the point `a`, within the radius after it, whose bool
    /// key at `only_if` is true, if one is given.
    Nearest { d: Reg, a: Reg, class: ClassId, only_if: Option<u32> },
    /// For any other filter: finds the next entity of a class that is nearer than the best so far,
    /// in the [`super::Search`] at `a`, or goes to `to` if there is none.
    NextNearer { a: Reg, to: Pc },
    /// Starts that search, whose point and radius are in place.
    BeginSearch { a: Reg, class: ClassId },
    /// Makes its candidate the best so far, and goes back to `to`.
    AcceptNearer { a: Reg, to: Pc },

    /// Calls the function at `to` on `self`. Its result comes back in `args`, owned.
    Call { args: Reg, to: Pc },
    /// The same on `world`.
    CallWorld { args: Reg, to: Pc },
    /// The same on `entity`, which faults if there is none.
    CallOn { entity: Reg, args: Reg, to: Pc },
    /// The same for whichever override the entity's class has.
    CallMethod { entity: Reg, args: Reg, method: MethodId },
    /// Calls the handler that the running one overrides.
    CallSuper { args: Reg, input: InputId },
    /// Asks the host, or else calls the default body.
    CallHost { args: Reg, host: HostId },
    /// Leaves the frame.
    Return,
    /// Leaves the frame with `a` as its result.
    ReturnOne { a: Reg },
    /// Hands the value `a` of a command or condition to whoever began it.
    Answer { a: Reg, ty: TypeId },
    /// Faults with the string `a`.
    Fail { a: Reg },

    /// `fire entity.input(args)`, with no more to it, after `args = a`. If the entity has the
    /// `likely` vtable, its handler is at `to`.
    FireAt { entity: Reg, args: Reg, a: Reg, input: InputId, likely: VtableId, to: Pc },
    /// Any other fire, as `fires[index]` says.
    Fire { index: u32 },
    /// `emit entity.output(args)`
    Emit { entity: Reg, args: Reg, output: OutputId },
    /// `emit output`, without arguments. `args` is the first free register.
    EmitOwn { args: Reg, output: OutputId },
    /// `d` = a new entity, as `spawns[index]` says.
    Spawn { d: Reg, index: u32 },
    /// Removes the entity `a`, or the matches of the target `a`, as `ty` says.
    Remove { a: Reg, ty: TypeId },
    /// Makes `self` listen to the entity `a`, or to the matches of the target `a`.
    Listen { a: Reg, by_name: bool, reaction: ReactionId },
    /// Makes the run-time wire of `wires[index]`.
    Wire { index: u32 },
    /// Removes the run-time wires that match `wires[index]`.
    Unwire { index: u32 },
    /// Spends one of the `times` of the wire that is running.
    SpendWire,
    /// Leaves the frame and changes state.
    Goto { state: StateId },

    /// Suspends the handler for `a` ticks, keeping `live` registers.
    Wait { a: Reg, live: u8 },
    /// Goes on if `a` is true. Otherwise suspends the handler, which is tested again from `to`.
    Until { a: Reg, live: u8, to: Pc },
    /// The same, but goes on anyway after `limit` ticks.
    UntilWithin { a: Reg, limit: Reg, live: u8, to: Pc },
    /// Has the code from `to` run as a handler of its own in `a` ticks.
    Repeat { a: Reg, to: Pc },
    /// Leaves the frame if an earlier run of this function is still waiting.
    ReturnIfBusy,
    /// Leaves the frame. The code that follows is a `when`, to be tested from now on.
    Watch,
    /// Leaves the frame unless the `when`'s condition `a` has just turned true.
    ReturnUnlessRisen { a: Reg },
    /// Notes that the condition under test depends on `topic` of `entity`.
    Track { entity: Reg, topic: Topic },
    TrackWorld { topic: Topic },
    /// Notes that it depends on something that cannot be tracked.
    Poll,
    /// Has the conditions that depend on `topic` of `entity` tested again.
    Wake { entity: Reg, topic: Topic },
    WakeOwn { topic: Topic },
    WakeWorld { topic: Topic },
    /// The same as those two, where it is known which condition is likely to depend on the key.
    WakeLikelyOwn { likely: LikelyCondition },
    WakeLikelyWorld { likely: LikelyCondition },

    /// Holds a place in the prelude. The place says what a frame that is there does next.
    Schedule,
}

impl Op {
    /// The code of the frames that run no function, at the places named below.
    pub const PRELUDE: [Self; Self::ENDED as usize + 1] = {
        let mut code = [Self::Schedule; _];
        code[Self::ENDED as usize] = Self::Return;
        code
    };
    /// Stops the VM.
    pub const HALT: Pc = 0;
    /// Starts the next task of this batch, or goes on to its wires.
    pub const NEXT_TASK: Pc = 1;
    /// Fires the next run-time wire of this batch, or leaves it.
    pub const NEXT_WIRE: Pc = 2;
    /// Advances time. It and the next five are the phases of a tick.
    pub const BEGIN_TICK: Pc = 3;
    /// Resumes the next wait, or delivers the next fire, that is due.
    pub const NEXT_DUE: Pc = 4;
    pub const NEXT_TICKER: Pc = 5;
    pub const FIND_OVERLAPS: Pc = 6;
    pub const NEXT_OVERLAP: Pc = 7;
    /// Tests the next condition that is awake, or ends the tick.
    pub const NEXT_CONDITION: Pc = 8;
    /// For a frame that has nothing left to do but leave.
    pub const ENDED: Pc = 9;

    /// Where it may go, other than to a function.
    pub fn target_mut(&mut self) -> Option<&mut Pc> {
        use Op::*;
        match self {
            Jump { to }
            | Loop { to }
            | CountUp { to, .. }
            | NextItem { to, .. }
            | NextNearer { to, .. }
            | AcceptNearer { to, .. }
            | IfIntLt { to, .. }
            | IfIntLe { to, .. }
            | IfIntEq { to, .. }
            | IfIntNe { to, .. }
            | IfIntLtK { to, .. }
            | IfIntGtK { to, .. }
            | IfIntEqK { to, .. }
            | IfIntNeK { to, .. }
            | IfFloatLt { to, .. }
            | IfFloatLe { to, .. }
            | IfFloatEq { to, .. }
            | IfFloatNe { to, .. }
            | IfFloatLtK { to, .. }
            | IfFloatGtK { to, .. }
            | IfOwnFloatLtK { to, .. }
            | IfOwnFloatGtK { to, .. }
            | IfOwnIntLtOwn { to, .. }
            | IfOwnFloatLt { to, .. }
            | IfOwnFloatGt { to, .. }
            | IfEntity { to, .. }
            | Until { to, .. }
            | UntilWithin { to, .. }
            | Repeat { to, .. } => Some(to),
            _ => None,
        }
    }
}

/// Something about one entity that a condition can depend on.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Topic(pub u32);

impl Topic {
    /// Its state, and whether it exists.
    pub const STATE: Self = Self(u32::MAX);

    /// Where its key lies, unless that is apart.
    #[inline]
    pub fn slot(self) -> Option<usize> {
        (self.0 < Self::STATE.0 - Builtin::ALL.len() as u32).then_some(self.0 as usize)
    }

    /// Several topics share a bit, which at worst has a condition tested needlessly.
    #[inline]
    pub fn bit(self) -> u32 {
        1 << (self.0 % 32)
    }
}

impl From<Home> for Topic {
    fn from(home: Home) -> Self {
        match home {
            Home::Slot(at) => Self(at),
            Home::Builtin(key) => Self(Self::STATE.0 - 1 - key as u32),
        }
    }
}

/// The keys that some condition may read. Only stores to these are followed by a `Wake`.
#[derive(Clone, Debug, Default)]
pub struct Watched {
    /// A key that is spelled anew keeps its name and its home.
    pub keys: FxHashSet<(String, Home)>,
    /// Whether one reads a flag through a reference, so that it may be any bool flag.
    pub any_flag: bool,
}

impl Watched {
    pub fn contains(&self, key: &Key) -> bool {
        self.any_flag && key.ty == TypeId::BOOL && key.class == ClassId::WORLD
            || !self.keys.is_empty() && self.keys.contains(&(key.name.clone(), key.home))
    }
}

#[test]
fn an_instruction_is_sixteen_bytes() {
    assert_eq!(size_of::<Op>(), 16);
}
