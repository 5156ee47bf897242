//! The inner loop. It calls nothing, so all of its variables stay in the processor's registers.
//! Whatever it cannot do that way it leaves to `execute`.

use std::cell::Cell;

use super::frames::{Frame, FrameKind, ROOM, Roles, Walk};
use super::queries::next_nearer;
use super::window::{Store, Window, vector};
use crate::program::{Op, Pc, Program, Search};
use crate::runtime::{Handle, World};
use crate::value::arithmetic::{ArithmeticError, float, int, vector::finite};
use crate::value::{TypeId, Vec3};

/// Why the loop has ended. The running frame's `pc` is at the instruction that it ended at.
#[derive(Clone, Copy)]
pub enum Exit {
    /// It has run one instruction, as it does when tracing.
    Stepped,
    /// The instruction is one for `execute`, or is in a case that is.
    Deferred,
    /// The stack is too short for the running frame.
    Cramped,
    Failed(ArithmeticError),
}

#[rustfmt::skip]
#[inline(never)]
pub fn interpret<const TRACING: bool>(program: &Program, world: &mut World) -> Exit {
    let World { frames, stack, arena, entities, heap, tickers, budget, limits, .. } = world;
    let (code, stack, arena) = (&program.code[..], Cell::from_mut(&mut stack[..]).as_slice_of_cells(), arena.cells());
    let number = |k: u32| f64::from_bits(program.numbers[k as usize]);
    // Hidden from the compiler, which would otherwise load every table on each entry.
    let tables = || std::hint::black_box(program);
    // Beyond this, a new frame needs the attention of `execute`.
    let max_frames = frames.capacity().min(limits.call_depth);

    'frame: loop {
        let depth = frames.len();
        let Some((frame, below)) = frames.split_last_mut() else { return Exit::Deferred };
        let room = stack.get(frame.base as usize..frame.base as usize + ROOM);
        let Some(r) = room.and_then(|room| Window::at(room, 0)) else { return Exit::Cramped };
        let Some(mut own) = Window::at(arena, frame.keys) else { return Exit::Cramped };
        let mut pc = frame.pc as usize;

        macro_rules! exit {
            ($exit:expr) => {{
                frame.pc = pc as Pc - 1;
                return $exit;
            }};
        }
        // The value of a sum, unless it faults.
        macro_rules! sum {
            ($result:expr) => { match $result { Ok(value) => value, Err(error) => exit!(Exit::Failed(error)) } };
        }
        // What an option holds. Without it, the instruction is deferred.
        macro_rules! sure {
            ($option:expr) => { match $option { Some(value) => value, None => exit!(Exit::Deferred) } };
        }
        macro_rules! require {
            ($condition:expr) => { if !$condition { exit!(Exit::Deferred) } };
        }
        macro_rules! jump_if {
            ($condition:expr, $to:expr) => { if $condition { pc = $to as usize } };
        }
        macro_rules! spend {
            () => {{
                require!(budget.fuel > 0);
                budget.fuel -= 1;
            }};
        }
        // The slots from a key on, of the entity in a register.
        macro_rules! key {
            ($entity:expr, $at:expr) => { &arena[sure!(entities.readable(r.entity($entity))).keys as usize + $at as usize..] };
        }
        macro_rules! switch {
            ($change:expr) => {{
                $change;
                if TRACING { return Exit::Stepped } else { continue 'frame }
            }};
        }
        macro_rules! enter {
            ($frame:expr) => {{
                let entered: Frame = $frame;
                require!(depth < max_frames && entered.depth <= limits.chain_depth);
                spend!();
                frame.pc = pc as Pc;
                switch!(push_within_capacity(frames, entered))
            }};
        }

        loop {
            let op = &code[pc];
            pc += 1;
            match *op {
                Op::Int { d, value } => r.set(d, i64::from(value)),
                Op::Number { d, k } => r.set(d, program.numbers[k as usize]),
                Op::Vector { d, k } => r.set(d, Vec3::from_slots(&program.numbers[k as usize..])),
                Op::Constant { d, index } => r.set(d, *sure!(world.constants.get(index as usize).filter(|&&made| made != 0))),
                Op::Move { d, a } => r.set(d, r.raw(a)),
                Op::Move3 { d, a } => r.set(d, r.vector(a)),
                Op::Retain { a } => heap.retain(r.raw(a)),
                Op::Release { a } => require!(heap.release_shared(r.raw(a))),
                Op::This { d } => r.set(d, frame.this.0),
                Op::Caller { d } => r.set(d, frame.caller.0),
                Op::Activator { d } => r.set(d, frame.activator.0),
                Op::Placed { d, placed } => r.set(d, world.placed[placed.index()].0),

                Op::IntAdd { d, a, b } => r.set(d, sum!(int::add(r.int(a), r.int(b)))),
                Op::IntSub { d, a, b } => r.set(d, sum!(int::sub(r.int(a), r.int(b)))),
                Op::IntMul { d, a, b } => r.set(d, sum!(int::mul(r.int(a), r.int(b)))),
                Op::IntDiv { d, a, b } => r.set(d, sum!(int::div(r.int(a), r.int(b)))),
                Op::IntRem { d, a, b } => r.set(d, sum!(int::rem(r.int(a), r.int(b)))),
                Op::BitAnd { d, a, b } => r.set(d, r.raw(a) & r.raw(b)),
                Op::BitOr { d, a, b } => r.set(d, r.raw(a) | r.raw(b)),
                Op::BitXor { d, a, b } => r.set(d, r.raw(a) ^ r.raw(b)),
                Op::ShiftLeft { d, a, b } => r.set(d, sum!(int::shift_left(r.int(a), r.int(b)))),
                Op::ShiftRight { d, a, b } => r.set(d, sum!(int::shift_right(r.int(a), r.int(b)))),
                Op::IntAddK { d, a, value } => r.set(d, sum!(int::add(r.int(a), value.into()))),
                Op::IntMulK { d, a, value } => r.set(d, sum!(int::mul(r.int(a), value.into()))),
                Op::IntRemK { d, a, value } => r.set(d, sum!(int::rem(r.int(a), value.into()))),
                Op::BitXorK { d, a, value } => r.set(d, r.int(a) ^ i64::from(value)),
                Op::FloatAdd { d, a, b } => r.set(d, sum!(float::add(r.float(a), r.float(b)))),
                Op::FloatSub { d, a, b } => r.set(d, sum!(float::sub(r.float(a), r.float(b)))),
                Op::FloatMul { d, a, b } => r.set(d, sum!(float::mul(r.float(a), r.float(b)))),
                Op::FloatDiv { d, a, b } => r.set(d, sum!(float::div(r.float(a), r.float(b)))),
                Op::FloatAddK { d, a, k } => r.set(d, sum!(float::add(r.float(a), number(k)))),
                Op::FloatMulK { d, a, k } => r.set(d, sum!(float::mul(r.float(a), number(k)))),
                Op::FloatNeg { d, a } => r.set(d, -r.float(a)),
                Op::IntToFloat { d, a } => r.set(d, r.int(a) as f64),
                Op::FloatToInt { d, a } => r.set(d, sum!(int::from_float(r.float(a)))),
                Op::VecAdd { d, a, b } => r.set(d, sum!(finite(r.vector(a) + r.vector(b)))),
                Op::VecSub { d, a, b } => r.set(d, sum!(finite(r.vector(a) - r.vector(b)))),
                Op::VecScale { d, a, b } => r.set(d, sum!(finite(r.vector(a) * r.float(b)))),
                Op::VecLength { d, a } => r.set(d, sum!(float::finite(r.vector(a).length()))),

                Op::Jump { to } => pc = to as usize,
                Op::Loop { to } => {
                    spend!();
                    pc = to as usize;
                }
                Op::CountUp { a, to } => {
                    if r.int(a) < r.cells(a)[1].get() as i64 {
                        spend!();
                        r.set(a, r.int(a) + 1);
                        pc = to as usize;
                    }
                }
                Op::NextItem { d, a, size, to } => {
                    require!(size == 1);
                    let cursor = &r.cells(a)[1];
                    match heap[r.raw(a)].slots.get(cursor.get() as usize) {
                        Some(&item) => r.set(d, item),
                        None => pc = to as usize,
                    }
                    cursor.set(cursor.get().wrapping_add(1));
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
                Op::IfFloatGtK { a, k, to } => jump_if!(r.float(a) > number(k.into()), to),
                Op::IfOwnFloatLtK { at, k, to } => jump_if!(own.float(at) < number(k.into()), to),
                Op::IfOwnFloatGtK { at, k, to } => jump_if!(own.float(at) > number(k.into()), to),
                Op::IfOwnIntLtOwn { at, from, to } => jump_if!(own.int(at) < own.int(from), to),
                Op::IfEntity { a, exists, to } => jump_if!(entities.exists(r.entity(a)) == exists, to),

                Op::GetOwn { d, at } => r.set(d, own.raw(at)),
                Op::GetOwn3 { d, at } => r.set(d, own.vector(at)),
                Op::SetOwn { a, at } => own.set(at, r.raw(a)),
                Op::SetOwn3 { a, at } => own.set(at, r.vector(a)),
                Op::GetFlag { d, at } => r.set(d, arena[at as usize].get()),
                Op::GetFlag3 { d, at } => r.set(d, vector(&arena[at as usize..])),
                Op::SetFlag { a, at } => arena[at as usize].set(r.raw(a)),
                Op::GetKey { d, entity, at } => r.set(d, key!(entity, at)[0].get()),
                Op::GetKey3 { d, entity, at } => r.set(d, vector(key!(entity, at))),
                Op::SetKey { a, entity, at } => r.raw(a).store(key!(entity, at)),
                Op::SetKey3 { a, entity, at } => r.vector(a).store(key!(entity, at)),
                Op::KeyIntAdd { a, entity, at } => {
                    let key = key!(entity, at);
                    sum!(int::add(key[0].get() as i64, r.int(a))).store(key);
                }
                Op::OwnIntAdd { a, at } => own.set(at, sum!(int::add(own.int(at), r.int(a)))),
                Op::OwnIntAddK { value, at } => own.set(at, sum!(int::add(own.int(at), value.into()))),
                Op::OwnFloatAdd { a, at } => own.set(at, sum!(float::add(own.float(at), r.float(a)))),
                Op::OwnFloatSub { a, at } => own.set(at, sum!(float::sub(own.float(at), r.float(a)))),
                Op::OwnFloatMul { a, at } => own.set(at, sum!(float::mul(own.float(at), r.float(a)))),
                Op::OwnFloatAddK { k, at } => own.set(at, sum!(float::add(own.float(at), number(k)))),
                Op::OwnFloatMulK { k, at } => own.set(at, sum!(float::mul(own.float(at), number(k)))),
                Op::OwnFloatAddOwn { from, at } => own.set(at, sum!(float::add(own.float(at), own.float(from)))),
                Op::OwnFloatSubOwn { from, at } => own.set(at, sum!(float::sub(own.float(at), own.float(from)))),
                Op::OwnVecAdd { a, at } => own.set(at, sum!(finite(own.vector(at) + r.vector(a)))),
                Op::OwnVecAddOwn { from, at } => own.set(at, sum!(finite(own.vector(at) + own.vector(from)))),
                Op::OwnVecScale { a, at } => own.set(at, sum!(finite(own.vector(at) * r.float(a)))),
                Op::MovedSelf => require!(!entities[frame.this].has_extra()),
                Op::Moved { entity } => require!(!entities[r.entity(entity)].has_extra()),
                Op::Len { d, a } => r.set(d, heap[r.raw(a)].len as u64),
                Op::GetItem { d, a, b, size } => {
                    require!(size == 1);
                    r.set(d, *sure!(heap[r.raw(a)].slots.get(r.raw(b) as usize)));
                }
                Op::BeginSearch { a, class } => {
                    let members = sure!(world.molds[class.index()].as_ref().and_then(|mold| mold.members.as_ref()));
                    budget.fuel -= (members.handles().len() / 16) as i64;
                    let start = [(Search::BEST, 0), (Search::CURSOR, 0), (Search::CLASS, class.0.into())];
                    start.into_iter().for_each(|(part, slot)| r.cells(a)[usize::from(part)].set(slot));
                }
                Op::NextNearer { a, to } => jump_if!(!next_nearer(r.cells(a), &world.molds, entities, arena), to),
                Op::AcceptNearer { a, to } => {
                    let (best, candidate) = (r.cells(a), &r.cells(a)[Search::CANDIDATE.into()..]);
                    (0..2).for_each(|part| best[part].set(candidate[part].get()));
                    pc = to as usize;
                }
                Op::TrackOwn { topics } => world.conditions.track_own(&mut world.timers, topics),
                Op::Track { entity, topic } => {
                    let is_known = |id| world.timers.payload(id).depends_on(r.entity(entity), topic);
                    require!(world.conditions.testing.is_none_or(is_known));
                }
                Op::Poll => require!(world.conditions.testing.is_none()),

                Op::Call { args, to } => enter!(frame.callee((frame.this, frame.keys), args, to)),
                Op::CallWorld { args, to } => enter!(frame.callee((Handle::WORLD, 0), args, to)),
                Op::FireAt { entity, args, input } => {
                    let target = sure!(entities.get(r.entity(entity)).filter(|_| !TRACING));
                    let to = sure!(tables().handler(target.row, input));
                    let callee = frame.callee((target.handle, target.keys), args, to);
                    enter!(Frame { kind: FrameKind::Handler, caller: frame.this, depth: frame.depth + 1, ..callee })
                }
                // An output that only run-time wires hear.
                Op::EmitOwn { args, output } => {
                    let source = sure!(entities.get(frame.this).filter(|_| !TRACING));
                    let (program, wiring) = (tables(), &entities.extra(frame.this).wiring);
                    require!(wiring.audiences.is_empty() && program.reactions(source.row, output).is_empty());
                    let walk = Walk { output, next: 0, end: wiring.wires.len() as u32 };
                    let roles = Roles { caller: frame.this, ..frame.roles() };
                    let place = (frame.base + u32::from(args), 0);
                    let batch = Frame::new(FrameKind::Batch, Op::NEXT_WIRE, place, roles, frame.depth + 1);
                    let args = program.schema.outputs[output].params;
                    require!(depth < max_frames);
                    frame.pc = pc as Pc;
                    let batch = Frame { args, walk, mark: world.agenda.len() as u32, ..batch };
                    switch!(push_within_capacity(frames, batch))
                }
                Op::NextWire => {
                    require!(!TRACING && frame.args == TypeId::NO_PARAMS);
                    if frame.walk.next >= frame.walk.end {
                        switch!(frames.pop())
                    }
                    let (target, to) = sure!(frame.plain_wire(entities));
                    let roles = Roles { this: target.handle, ..frame.roles() };
                    let handler = Frame::new(FrameKind::Wired, to, (frame.base, target.keys), roles, frame.depth + 1);
                    require!(depth < max_frames && handler.depth <= limits.chain_depth);
                    spend!();
                    frame.walk.next += 1;
                    switch!(push_within_capacity(frames, handler))
                }
                // The frame of a wire's handler, or of an `OnTick`, goes straight on to the next one.
                Op::Return => {
                    if let (FrameKind::Wired, [.., batch]) = (frame.kind, &mut *below) && !TRACING {
                        if batch.walk.next >= batch.walk.end {
                            switch!(frames.truncate(depth - 2))
                        }
                        if let Some((target, to)) = batch.plain_wire(entities) && budget.fuel > 0 {
                            (budget.fuel, batch.walk.next) = (budget.fuel - 1, batch.walk.next + 1);
                            (frame.this, frame.keys, pc) = (target.handle, target.keys, to as usize);
                            own = Window::at(arena, frame.keys).unwrap_or(own);
                            continue;
                        }
                    }
                    switch!(frames.pop())
                }
                Op::ReturnFromTick => {
                    let is_reusable = !TRACING && frame.kind == FrameKind::Ticker;
                    let Some(next) = is_reusable.then(|| tickers.advance_to_simple()).flatten() else { switch!(frames.pop()) };
                    budget.chain_start = budget.fuel;
                    (frame.this, frame.caller, frame.activator) = (next.entity, next.entity, next.entity);
                    (frame.keys, pc) = (next.keys, next.pc as usize);
                    own = Window::at(arena, frame.keys).unwrap_or(own);
                }
                Op::ReturnOne { a } => {
                    r.set(0, r.raw(a));
                    switch!(frames.pop())
                }
                // They are listed, since a `_` would cost every instruction a range check.
                Op::Zero { .. } | Op::Now { .. } | Op::ById { .. } | Op::FloatRem { .. } | Op::Equal { .. }
                | Op::CompareText { .. } | Op::GetBuiltin { .. } | Op::GetFlagAt { .. } | Op::GetEntry { .. }
                | Op::Edit { .. } | Op::Print { .. } | Op::Extend { .. } | Op::Parse { .. } | Op::NameOf { .. }
                | Op::NameText { .. } | Op::Is { .. } | Op::InState { .. } | Op::Native { .. } | Op::CallOn { .. }
                | Op::CallMethod { .. } | Op::CallSuper { .. } | Op::CallHost { .. } | Op::Answer { .. }
                | Op::Fail { .. } | Op::Fire { .. } | Op::Emit { .. } | Op::Spawn { .. } | Op::Remove { .. }
                | Op::Listen { .. } | Op::Wire { .. } | Op::Unwire { .. } | Op::SpendWire | Op::Goto { .. }
                | Op::Wait { .. } | Op::Until { .. } | Op::UntilWithin { .. } | Op::Repeat { .. } | Op::ReturnIfBusy
                | Op::Watch | Op::ReturnUnlessRisen { .. } | Op::Wake { .. } | Op::WakeOwn { .. } | Op::NextTask
                | Op::BeginTick | Op::NextDue | Op::NextTicker | Op::FindOverlaps | Op::NextOverlap
                | Op::NextCondition | Op::Halt => exit!(Exit::Deferred),
            }
            if TRACING {
                frame.pc = pc as Pc;
                return Exit::Stepped;
            }
        }
    }
}

/// The test tells the compiler that the vector will not grow, which would take a call.
#[inline(always)]
fn push_within_capacity(frames: &mut Vec<Frame>, frame: Frame) {
    if frames.len() < frames.capacity() {
        frames.push(frame);
    }
}
