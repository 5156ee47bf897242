//! The dispatch loop. It holds the instructions that must be fast; `execute` has the rest.

use super::frames::{FrameKind, ROOM, WINDOW};
use super::queries::next_nearer;
use super::{Machine, Outcome};
use crate::program::{Op, Pc, Program, Reg, Search};
use crate::runtime::fault::{Fault, Result};
use crate::runtime::{Handle, Observer, World};
use crate::value::Vec3;
use crate::value::arithmetic::{ArithmeticError, float, int};

/// A frame's registers, read as the types that instructions know them to have.
struct Registers<'a>(&'a mut [u64; WINDOW]);

impl Registers<'_> {
    #[inline(always)]
    fn raw(&self, a: Reg) -> u64 {
        self.0[usize::from(a)]
    }

    #[inline(always)]
    fn int(&self, a: Reg) -> i64 {
        self.raw(a) as i64
    }

    #[inline(always)]
    fn float(&self, a: Reg) -> f64 {
        f64::from_bits(self.raw(a))
    }

    #[inline(always)]
    fn vector(&self, a: Reg) -> Vec3 {
        Vec3::from_slots(&self.0[usize::from(a)..])
    }

    #[inline(always)]
    fn set(&mut self, d: Reg, value: impl Store) {
        value.store(&mut self.0[usize::from(d)..]);
    }
}

/// A value that can be written to the start of some slots.
trait Store {
    fn store(self, slots: &mut [u64]);
}

impl Store for u64 {
    #[inline(always)]
    fn store(self, slots: &mut [u64]) {
        slots[0] = self;
    }
}

impl Store for i64 {
    #[inline(always)]
    fn store(self, slots: &mut [u64]) {
        slots[0] = self as u64;
    }
}

impl Store for f64 {
    #[inline(always)]
    fn store(self, slots: &mut [u64]) {
        slots[0] = self.to_bits();
    }
}

impl Store for Vec3 {
    #[inline(always)]
    fn store(self, slots: &mut [u64]) {
        slots[..3].copy_from_slice(&self.to_slots());
    }
}

#[inline(always)]
fn finite(vector: Vec3) -> std::result::Result<Vec3, ArithmeticError> {
    if vector.is_finite() { Ok(vector) } else { Err(ArithmeticError::NotFinite) }
}

/// The outer loop runs whenever the frame may have changed, and the inner one in between.
#[rustfmt::skip]
pub fn interpret<const TRACING: bool>(
    program: &Program,
    world: &mut World,
    observer: &mut dyn Observer,
) -> Result<Outcome> {
    let (code, numbers) = (&program.code[..], &program.numbers[..]);
    let number = |k: u32| f64::from_bits(numbers[k as usize]);
    // It is made anew for each use, so that the loop's own variables can stay in registers.
    macro_rules! machine {
        () => { Machine { program, world: &mut *world, observer: &mut *observer, is_tracing: TRACING } };
    }
    let mut write = None;
    if !TRACING {
        world.top_mut().is_interrupted = false;
    }
    'frame: loop {
        if TRACING && machine!().before_instruction(&mut write) {
            return Ok(Outcome::Paused);
        }
        let Some(frame) = world.frames.last_mut() else { return Ok(Outcome::Done) };
        let base = frame.base as usize;
        let Some(window) = world.stack.get_mut(base..base + ROOM).and_then(<[u64]>::first_chunk_mut) else {
            world.make_room(base as u32);
            world.top_mut().is_interrupted = TRACING;
            continue;
        };
        let mut r = Registers(window);
        let (arena, mut own) = (&mut world.arena[..], frame.keys as usize);
        let mut pc = frame.pc as usize;

        // Gives the value of a result, or leaves with its fault.
        macro_rules! attempt {
            ($result:expr) => {
                match $result {
                    Ok(value) => value,
                    Err(error) => {
                        frame.pc = pc as Pc;
                        return Err(Fault::from(error));
                    }
                }
            };
        }
        // Runs an instruction that needs more than this frame. One of the prelude moves on by itself.
        macro_rules! outside {
            (prelude $action:expr) => {{
                $action;
                continue 'frame;
            }};
            ($action:expr) => {{
                frame.pc = pc as Pc;
                outside!(prelude $action)
            }};
        }
        macro_rules! jump_if {
            ($condition:expr, $to:expr) => { if $condition { pc = $to as usize } };
        }
        macro_rules! jump_back {
            ($to:expr) => {{
                world.budget.fuel -= 1;
                if world.budget.fuel < 0 {
                    outside!(machine!().spend(0)?)
                }
                pc = $to as usize;
            }};
        }
        // The slots from a key on, of `self` or of the entity in a register.
        macro_rules! key {
            ($at:expr) => { arena[own + $at as usize..] };
            ($entity:expr, $at:expr) => { arena[{
                let handle = Handle(r.raw($entity));
                let entity = world.entities.readable(handle).ok_or_else(|| Fault::no_entity(handle));
                attempt!(entity).keys as usize + $at as usize
            }..] };
        }
        // Replaces one of `self`'s keys, which the expression knows as `$old`.
        macro_rules! update {
            ($at:expr, $old:ident: Vec3 => $new:expr) => {{
                let slots = &mut key!($at)[..3];
                let $old = Vec3::from_slots(slots);
                attempt!(finite($new)).store(slots);
            }};
            ($at:expr, $old:ident => $new:expr) => {{
                let slot = &mut arena[own + $at as usize];
                let $old = *slot;
                attempt!($new).store(std::slice::from_mut(slot));
            }};
        }

        loop {
            let op = &code[pc];
            pc += 1;
            match *op {
                Op::Int { d, value } => r.set(d, i64::from(value)),
                Op::Number { d, k } => r.set(d, numbers[k as usize]),
                Op::Vector { d, k } => r.set(d, Vec3::from_slots(&numbers[k as usize..])),
                Op::Zero { d, count } => r.0[usize::from(d)..][..count.into()].fill(0),
                Op::Move { d, a } => r.set(d, r.raw(a)),
                Op::Move3 { d, a } => r.set(d, r.vector(a)),
                Op::Retain { a } => world.heap.retain(r.raw(a)),
                Op::Release { a } => world.heap.release(&program.schema.types, r.raw(a)),
                Op::This { d } => r.set(d, frame.this.0),
                Op::Caller { d } => r.set(d, frame.caller.0),
                Op::Activator { d } => r.set(d, frame.activator.0),
                Op::Placed { d, placed } => r.set(d, world.placed[placed.index()].0),
                Op::Constant { d, index } => match world.constants.get(index as usize) {
                    Some(&made) if made != 0 => r.set(d, made),
                    _ => outside!(machine!().execute(*op)?),
                },

                Op::IntAdd { d, a, b } => r.set(d, attempt!(int::add(r.int(a), r.int(b)))),
                Op::IntSub { d, a, b } => r.set(d, attempt!(int::sub(r.int(a), r.int(b)))),
                Op::IntMul { d, a, b } => r.set(d, attempt!(int::mul(r.int(a), r.int(b)))),
                Op::IntDiv { d, a, b } => r.set(d, attempt!(int::div(r.int(a), r.int(b)))),
                Op::IntRem { d, a, b } => r.set(d, attempt!(int::rem(r.int(a), r.int(b)))),
                Op::BitAnd { d, a, b } => r.set(d, r.raw(a) & r.raw(b)),
                Op::BitOr { d, a, b } => r.set(d, r.raw(a) | r.raw(b)),
                Op::BitXor { d, a, b } => r.set(d, r.raw(a) ^ r.raw(b)),
                Op::ShiftLeft { d, a, b } => r.set(d, attempt!(int::shift_left(r.int(a), r.int(b)))),
                Op::ShiftRight { d, a, b } => r.set(d, attempt!(int::shift_right(r.int(a), r.int(b)))),
                Op::IntAddK { d, a, value } => r.set(d, attempt!(int::add(r.int(a), value.into()))),
                Op::IntMulK { d, a, value } => r.set(d, attempt!(int::mul(r.int(a), value.into()))),
                Op::IntRemK { d, a, value } => r.set(d, attempt!(int::rem(r.int(a), value.into()))),
                Op::BitXorK { d, a, value } => r.set(d, r.int(a) ^ i64::from(value)),
                Op::FloatAdd { d, a, b } => r.set(d, attempt!(float::add(r.float(a), r.float(b)))),
                Op::FloatSub { d, a, b } => r.set(d, attempt!(float::sub(r.float(a), r.float(b)))),
                Op::FloatMul { d, a, b } => r.set(d, attempt!(float::mul(r.float(a), r.float(b)))),
                Op::FloatDiv { d, a, b } => r.set(d, attempt!(float::div(r.float(a), r.float(b)))),
                Op::FloatRem { d, a, b } => r.set(d, attempt!(float::rem(r.float(a), r.float(b)))),
                Op::FloatAddK { d, a, k } => r.set(d, attempt!(float::add(r.float(a), number(k)))),
                Op::FloatMulK { d, a, k } => r.set(d, attempt!(float::mul(r.float(a), number(k)))),
                Op::FloatNeg { d, a } => r.set(d, -r.float(a)),
                Op::IntToFloat { d, a } => r.set(d, r.int(a) as f64),
                Op::FloatToInt { d, a } => r.set(d, attempt!(int::from_float(r.float(a)))),
                Op::VecAdd { d, a, b } => r.set(d, attempt!(finite(r.vector(a) + r.vector(b)))),
                Op::VecSub { d, a, b } => r.set(d, attempt!(finite(r.vector(a) - r.vector(b)))),
                Op::VecScale { d, a, b } => r.set(d, attempt!(finite(r.vector(a) * r.float(b)))),
                Op::VecLength { d, a } => r.set(d, attempt!(float::finite(r.vector(a).length()))),

                Op::Jump { to } => pc = to as usize,
                Op::Loop { to } => jump_back!(to),
                Op::CountUp { a, to } => {
                    if r.int(a) < r.int(a.wrapping_add(1)) {
                        r.set(a, r.int(a) + 1);
                        jump_back!(to);
                    }
                }
                Op::NextItem { d, a, size, to } => {
                    let (cursor, size) = (a.wrapping_add(1), usize::from(size));
                    let start = (r.raw(cursor) as usize).saturating_mul(size);
                    match world.heap[r.raw(a)].slots.get(start..start.saturating_add(size)) {
                        Some(item) => {
                            copy_slots(&mut r.0[usize::from(d)..], item);
                            r.set(cursor, r.raw(cursor) + 1);
                        }
                        None => pc = to as usize,
                    }
                }
                Op::IfIntLt { a, b, to } => jump_if!(r.int(a) < r.int(b), to),
                Op::IfIntLe { a, b, to } => jump_if!(r.int(a) <= r.int(b), to),
                Op::IfIntEq { a, b, to } => jump_if!(r.int(a) == r.int(b), to),
                Op::IfIntNe { a, b, to } => jump_if!(r.int(a) != r.int(b), to),
                Op::IfIntLtK { a, value, to } => jump_if!(r.int(a) < value.into(), to),
                Op::IfIntGtK { a, value, to } => jump_if!(r.int(a) > value.into(), to),
                Op::IfIntEqK { a, value, to } => jump_if!(r.int(a) == i64::from(value), to),
                Op::IfIntNeK { a, value, to } => jump_if!(r.int(a) != i64::from(value), to),
                Op::IfFloatLt { a, b, to } => jump_if!(r.float(a) < r.float(b), to),
                Op::IfFloatLe { a, b, to } => jump_if!(r.float(a) <= r.float(b), to),
                Op::IfFloatEq { a, b, to } => jump_if!(r.float(a) == r.float(b), to),
                Op::IfFloatNe { a, b, to } => jump_if!(r.float(a) != r.float(b), to),
                Op::IfFloatLtK { a, k, to } => jump_if!(r.float(a) < number(k.into()), to),
                Op::IfFloatLeK { a, k, to } => jump_if!(r.float(a) <= number(k.into()), to),
                Op::IfFloatGtK { a, k, to } => jump_if!(r.float(a) > number(k.into()), to),
                Op::IfFloatGeK { a, k, to } => jump_if!(r.float(a) >= number(k.into()), to),
                Op::IfEntity { a, exists, to } => jump_if!(world.entities.exists(Handle(r.raw(a))) == exists, to),

                Op::GetOwn { d, at } => r.set(d, arena[own + at as usize]),
                Op::GetOwn3 { d, at } => r.set(d, Vec3::from_slots(&key!(at))),
                Op::SetOwn { a, at } => arena[own + at as usize] = r.raw(a),
                Op::SetOwn3 { a, at } => r.vector(a).store(&mut key!(at)),
                Op::GetFlag { d, at } => r.set(d, arena[at as usize]),
                Op::GetFlag3 { d, at } => r.set(d, Vec3::from_slots(&arena[at as usize..])),
                Op::SetFlag { a, at } => arena[at as usize] = r.raw(a),
                Op::GetKey { d, entity, at } => r.set(d, key!(entity, at)[0]),
                Op::GetKey3 { d, entity, at } => r.set(d, Vec3::from_slots(&key!(entity, at))),
                Op::SetKey { a, entity, at } => r.raw(a).store(&mut key!(entity, at)),
                Op::SetKey3 { a, entity, at } => r.vector(a).store(&mut key!(entity, at)),
                Op::OwnIntAdd { a, at } => update!(at, old => int::add(old as i64, r.int(a))),
                Op::OwnIntAddK { value, at } => update!(at, old => int::add(old as i64, value.into())),
                Op::OwnFloatAdd { a, at } => update!(at, old => float::add(f64::from_bits(old), r.float(a))),
                Op::OwnFloatSub { a, at } => update!(at, old => float::sub(f64::from_bits(old), r.float(a))),
                Op::OwnFloatMul { a, at } => update!(at, old => float::mul(f64::from_bits(old), r.float(a))),
                Op::OwnFloatAddK { k, at } => update!(at, old => float::add(f64::from_bits(old), number(k.into()))),
                Op::OwnFloatMulK { k, at } => update!(at, old => float::mul(f64::from_bits(old), number(k.into()))),
                Op::OwnVecAdd { a, at } => update!(at, old: Vec3 => old + r.vector(a)),
                Op::OwnVecScale { a, at } => update!(at, old: Vec3 => old * r.float(a)),
                Op::MovedSelf => {
                    let this = frame.this;
                    if world.entities[this].has_extra() {
                        outside!(machine!().moved(this)?);
                    }
                }
                Op::Len { d, a } => r.set(d, world.heap[r.raw(a)].len as u64),
                Op::GetItem { d, a, b, size } => {
                    let (list, size) = (&world.heap[r.raw(a)], usize::from(size));
                    if r.raw(b) >= list.len as u64 {
                        attempt!(Err(Fault::out_of_range(r.int(b), list.len)))
                    }
                    let start = r.raw(b) as usize * size;
                    copy_slots(&mut r.0[usize::from(d)..], &list.slots[start..start + size]);
                }
                Op::NextNearer { a, to } => {
                    let search = r.0[usize::from(a)..].first_chunk_mut();
                    jump_if!(!search.is_some_and(|search| next_nearer(search, &world.molds, &world.entities, arena)), to);
                }
                Op::AcceptNearer { a, to } => {
                    let search = &mut r.0[usize::from(a)..];
                    (search[0], search[1]) = (search[Search::CANDIDATE as usize], search[Search::CANDIDATE as usize + 1]);
                    pc = to as usize;
                }
                Op::TrackOwn { topics } => world.conditions.track_own(&mut world.timers, topics),

                Op::Call { args, to } => {
                    let callee = frame.callee((frame.this, frame.keys), args, to);
                    outside!(world.enter(callee)?)
                }
                Op::CallWorld { args, to } => {
                    let callee = frame.callee((Handle::WORLD, 0), args, to);
                    outside!(world.enter(callee)?)
                }
                Op::Return => outside!(prelude world.frames.pop()),
                Op::ReturnOne { a } => {
                    r.set(0, r.raw(a));
                    outside!(prelude world.frames.pop())
                }
                Op::ReturnFromTick => {
                    let is_reusable = !TRACING && frame.kind == FrameKind::Ticker;
                    let Some(next) = is_reusable.then(|| world.tickers.advance_to_simple()).flatten() else {
                        outside!(prelude world.frames.pop())
                    };
                    world.budget.chain_start = world.budget.fuel;
                    frame.take_ticker(next);
                    (pc, own) = (next.pc as usize, next.keys as usize);
                }
                Op::Halt => {
                    world.frames.pop();
                    return Ok(Outcome::Done);
                }

                Op::BeginSearch { a, class } => outside!(machine!().begin_search(a, class)?),
                Op::Edit { index } => outside!(machine!().edit(&program.edits[index as usize])?),
                Op::Print { d, a, ty } => outside!(machine!().print_onto(d, a, ty)?),
                Op::Native { d, index } => outside!(machine!().native(d, &program.natives[index as usize])?),
                Op::FireAt { entity, args, input } => outside!(machine!().fire_at(entity, args, input)?),
                Op::Emit { entity, args, output } => outside!(machine!().emit_op(entity, args, output)?),
                Op::Goto { state } => outside!(machine!().goto(state)?),
                Op::Wait { a, live } => {
                    let ticks = r.int(a);
                    outside!(machine!().wait(ticks, live)?)
                }
                Op::Until { a, live, .. } => {
                    let is_true = r.raw(a) != 0;
                    outside!(machine!().until(is_true, None, live)?)
                }
                Op::ReturnUnlessRisen { a } => {
                    let is_true = r.raw(a) != 0;
                    outside!(machine!().return_unless_risen(is_true))
                }
                Op::Track { entity, topic } => {
                    let entity = Handle(r.raw(entity));
                    outside!(world.track(entity, topic))
                }
                Op::Wake { entity, topic } => {
                    let entity = Handle(r.raw(entity));
                    outside!(machine!().wake(entity, topic))
                }
                Op::WakeOwn { topic } => {
                    let this = frame.this;
                    outside!(machine!().wake(this, topic))
                }
                Op::NextTask => outside!(prelude machine!().next_task()?),
                Op::NextWire => outside!(prelude machine!().next_wire()?),
                Op::BeginTick => outside!(prelude machine!().begin_tick()),
                Op::NextDue => outside!(prelude machine!().next_due()?),
                Op::NextTicker => outside!(prelude machine!().next_ticker()),
                Op::NextOverlap => outside!(prelude machine!().next_overlap()?),
                Op::NextCondition => outside!(prelude machine!().next_condition()?),
                // They are listed, since a `_` would cost every instruction a range check.
                Op::Now { .. } | Op::ById { .. } | Op::Equal { .. } | Op::CompareText { .. }
                | Op::GetBuiltin { .. } | Op::GetFlagAt { .. } | Op::Moved { .. } | Op::GetEntry { .. }
                | Op::Extend { .. } | Op::Parse { .. } | Op::NameOf { .. } | Op::NameText { .. }
                | Op::Is { .. } | Op::InState { .. } | Op::CallOn { .. } | Op::CallMethod { .. }
                | Op::CallSuper { .. } | Op::CallHost { .. } | Op::Answer { .. } | Op::Fail { .. }
                | Op::Fire { .. } | Op::Spawn { .. } | Op::Remove { .. } | Op::Listen { .. }
                | Op::Wire { .. } | Op::Unwire { .. } | Op::UntilWithin { .. } | Op::Repeat { .. }
                | Op::SpendWire | Op::ReturnIfBusy | Op::Watch | Op::Poll
                | Op::FindOverlaps => outside!(machine!().execute(*op)?),
            }
            if TRACING {
                frame.pc = pc as Pc;
                continue 'frame;
            }
        }
    }
}

/// Most values are one slot, which a call of `memcpy` would be slow for.
#[inline(always)]
pub fn copy_slots(to: &mut [u64], from: &[u64]) {
    match *from {
        [slot] => to[0] = slot,
        _ => to[..from.len()].copy_from_slice(from),
    }
}
