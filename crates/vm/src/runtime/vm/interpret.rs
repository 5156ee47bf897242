//! The loop that runs instructions. It holds the running frame's registers, its entity's keys and
//! the code ahead in the processor's own registers, and takes them up anew after each call out.

use std::cell::Cell;
use std::hint::{black_box, cold_path};

use super::frames::{ROOM, top_of};
use super::queries::{NearestSearch, members, next_nearer};
use super::shortcuts::Scheduler;
use super::window::{Store, Window, mark, vector};
use super::{Machine, Outcome};
use crate::program::{Op, Pc, Program, Reg, Search};
use crate::runtime::fault::Result;
use crate::runtime::frame::Frame;
use crate::runtime::{Handle, Observer, World};
use crate::value::arithmetic::{float, int, vector::finite};

/// The code that has called a `fn` which has no frame yet.
#[derive(Clone, Copy)]
struct Caller<'stack, 'code> {
    r: Window<'stack>,
    ahead: &'code [Op],
    args: Reg,
}

/// A traced run stops for the observer before each instruction, and takes no shortcuts.
#[rustfmt::skip]
#[inline(never)]
pub fn interpret<const TRACING: bool>(program: &Program, world: &mut World, observer: &mut dyn Observer) -> Result<Outcome> {
    // Each is made where it is used, since holding it would cost the loop a processor register.
    macro_rules! machine { () => { Machine { program, world: &mut *world, observer: &mut *observer, is_tracing: TRACING } } }
    macro_rules! top { () => { top_of(&mut world.frames) } }
    macro_rules! scheduler {
        () => {{
            let World { frames, entities, timers, tickers, budget, limits, now, .. } = world;
            Scheduler { program, frames, entities, timers, tickers, budget, limits, now }
        }};
    }

    let (code, mut write) = (&program.code[..], None);
    top!().is_interrupted &= TRACING;
    'frame: loop {
        if TRACING && machine!().before_instruction(&mut write) {
            return Ok(Outcome::Paused);
        }
        let Frame { pc, mut base, keys, .. } = *top!();
        if pc < Op::ENDED {
            if pc == Op::HALT {
                break;
            }
            machine!().schedule(pc)?;
            continue;
        }
        if world.stack.len() < base as usize + ROOM {
            world.make_room(base);
            // The observer has been asked about this instruction already.
            (top!().is_interrupted, write) = (TRACING, None);
            continue;
        }
        let (stack, arena) = (Cell::from_mut(&mut world.stack[..]).as_slice_of_cells(), world.arena.cells());
        let (mut r, mut own, mut ahead) = (Window::at(stack, base), Window::at(arena, keys), code[pc as usize..].iter());
        // A called `fn` gets its frame only once it needs one. Till then, its caller waits here.
        let mut caller: Option<Caller> = None;

        macro_rules! pc { () => { (code.len() - ahead.len()) as Pc } }
        macro_rules! jump { ($to:expr) => { ahead = code[$to as usize..].iter() } }
        macro_rules! jump_if { ($condition:expr, $to:expr) => { if $condition { jump!($to) } } }

        // It ends with a fault in arithmetic, or with `None` at an instruction that is left to `execute`.
        let error = 'op: loop {
            let op = ahead.next().expect("code ends with a return");

            macro_rules! checked { ($result:expr) => { match $result { Ok(value) => value, Err(error) => break 'op Some(error) } } }
            macro_rules! required { ($option:expr) => { match $option { Some(value) => value, None => break 'op None } } }
            macro_rules! require { ($condition:expr) => { if !$condition { break 'op None } } }
            macro_rules! spend { () => {{ require!(world.budget.fuel > 0); world.budget.fuel -= 1; }} }
            // Some slots from a key on, of the entity in a register.
            macro_rules! key {
                ($entity:expr, $at:expr, $count:expr) => {{
                    let at = required!(world.entities.readable(r.entity($entity))).keys as usize + $at as usize;
                    &arena[at..at + $count]
                }};
            }
            // Stores a value that is computed from those slots.
            macro_rules! write_key {
                ($entity:expr, $at:expr, $count:expr, $dirty:expr, |$key:ident| $value:expr) => {{
                    let keys = &arena[required!(world.entities.readable(r.entity($entity))).keys as usize..];
                    let $key = &keys[$at as usize..$at as usize + $count];
                    $value.store($key);
                    mark(keys, $dirty);
                }};
            }
            macro_rules! moved {
                ($entity:expr) => {{
                    let entity = &world.entities[$entity];
                    if entity.has_extra() {
                        require!(world.entities.extra(entity.handle).moves_alone());
                        world.space.moved(entity.handle.0, vector(&arena[entity.keys as usize..]));
                    }
                }};
            }
            // Runs what may change any frame, after taking the values that it needs from this one.
            // Calling the path cold keeps the processor's registers for the arithmetic.
            macro_rules! call_out {
                ($($name:ident = $value:expr,)* => $call:expr) => {{
                    cold_path();
                    require!(caller.is_none());
                    top!().pc = pc!();
                    $(let $name = $value;)*
                    $call;
                    continue 'frame
                }};
            }
            macro_rules! leave { () => {{ cold_path(); world.frames.pop(); continue 'frame }} }
            macro_rules! resume_caller {
                () => { match caller.take() { Some(caller) => (r, ahead) = (caller.r, caller.ahead.iter()), None => leave!() } };
            }

            match *op {
                Op::Number { d, k } => r.set(d, k),
                Op::Vector { d, index } => r.set(d, program.vectors[index as usize]),
                Op::Constant { d, index } => r.set(d, *required!(world.constants.get(index as usize).filter(|&&made| made != 0))),
                Op::Move { d, a } => r.set(d, r.raw(a)),
                Op::Move3 { d, a } => r.set(d, r.vector(a)),
                Op::Retain { a } => world.heap.retain(r.raw(a)),
                Op::Release { a } => if !world.heap.release_shared(r.raw(a)) {
                    call_out!(object = r.raw(a), => world.heap.release(&program.schema.types, object))
                },
                Op::This { d } => r.set(d, top!().this.0),
                Op::Caller { d } => r.set(d, top!().caller.0),
                Op::Activator { d } => r.set(d, top!().activator.0),
                Op::Placed { d, placed } => r.set(d, world.placed[placed.index()].0),

                Op::IntAdd { d, a, b } => r.set(d, checked!(int::add(r.int(a), r.int(b)))),
                Op::IntSub { d, a, b } => r.set(d, checked!(int::sub(r.int(a), r.int(b)))),
                Op::IntMul { d, a, b } => r.set(d, checked!(int::mul(r.int(a), r.int(b)))),
                Op::IntDiv { d, a, b } => r.set(d, checked!(int::div(r.int(a), r.int(b)))),
                Op::IntRem { d, a, b } => r.set(d, checked!(int::rem(r.int(a), r.int(b)))),
                Op::BitAnd { d, a, b } => r.set(d, r.raw(a) & r.raw(b)),
                Op::BitOr { d, a, b } => r.set(d, r.raw(a) | r.raw(b)),
                Op::BitXor { d, a, b } => r.set(d, r.raw(a) ^ r.raw(b)),
                Op::ShiftLeft { d, a, b } => r.set(d, checked!(int::shift_left(r.int(a), r.int(b)))),
                Op::ShiftRight { d, a, b } => r.set(d, checked!(int::shift_right(r.int(a), r.int(b)))),
                Op::IntAddK { d, a, k } => r.set(d, checked!(int::add(r.int(a), k))),
                Op::IntMulK { d, a, k } => r.set(d, checked!(int::mul(r.int(a), k))),
                Op::IntRemK { d, a, k } => r.set(d, checked!(int::rem(r.int(a), k))),
                Op::BitXorK { d, a, k } => r.set(d, r.int(a) ^ k),
                Op::FloatAdd { d, a, b } => r.set(d, checked!(float::add(r.float(a), r.float(b)))),
                Op::FloatSub { d, a, b } => r.set(d, checked!(float::sub(r.float(a), r.float(b)))),
                Op::FloatMul { d, a, b } => r.set(d, checked!(float::mul(r.float(a), r.float(b)))),
                Op::FloatDiv { d, a, b } => r.set(d, checked!(float::div(r.float(a), r.float(b)))),
                Op::FloatAddK { d, a, k } => r.set(d, checked!(float::add(r.float(a), k))),
                Op::FloatMulK { d, a, k } => r.set(d, checked!(float::mul(r.float(a), k))),
                Op::FloatNeg { d, a } => r.set(d, -r.float(a)),
                Op::IntToFloat { d, a } => r.set(d, r.int(a) as f64),
                Op::FloatToInt { d, a } => r.set(d, checked!(int::from_float(r.float(a)))),
                Op::VecAdd { d, a, b } => r.set(d, checked!(finite(r.vector(a) + r.vector(b)))),
                Op::VecSub { d, a, b } => r.set(d, checked!(finite(r.vector(a) - r.vector(b)))),
                Op::VecScale { d, a, b } => r.set(d, checked!(finite(r.vector(a) * r.float(b)))),
                Op::VecLength { d, a } => r.set(d, checked!(float::finite(r.vector(a).length()))),

                Op::Jump { to } => jump!(to),
                Op::Loop { to } => {
                    spend!();
                    jump!(to);
                }
                Op::CountUp { a, to } => {
                    if r.int(a) < r.cells(a)[1].get() as i64 {
                        spend!();
                        r.set(a, r.int(a) + 1);
                        jump!(to);
                    }
                }
                Op::NextItem { d, a, size, to } => {
                    require!(size == 1);
                    let cursor = &r.cells(a)[1];
                    match world.heap[r.raw(a)].slots.get(cursor.get() as usize) {
                        Some(&item) => r.set(d, item),
                        None => jump!(to),
                    }
                    cursor.set(cursor.get().wrapping_add(1));
                }
                Op::IfIntLt { a, b, to } => jump_if!(r.int(a) < r.int(b), to),
                Op::IfIntLe { a, b, to } => jump_if!(r.int(a) <= r.int(b), to),
                Op::IfIntEq { a, b, to } => jump_if!(r.int(a) == r.int(b), to),
                Op::IfIntNe { a, b, to } => jump_if!(r.int(a) != r.int(b), to),
                Op::IfIntLtK { a, k, to } => jump_if!(r.int(a) < k, to),
                Op::IfIntGtK { a, k, to } => jump_if!(r.int(a) > k, to),
                Op::IfIntEqK { a, k, to } => jump_if!(r.int(a) == k, to),
                Op::IfIntNeK { a, k, to } => jump_if!(r.int(a) != k, to),
                Op::IfFloatLt { a, b, to } => jump_if!(r.float(a) < r.float(b), to),
                Op::IfFloatLe { a, b, to } => jump_if!(r.float(a) <= r.float(b), to),
                Op::IfFloatEq { a, b, to } => jump_if!(r.float(a) == r.float(b), to),
                Op::IfFloatNe { a, b, to } => jump_if!(r.float(a) != r.float(b), to),
                Op::IfFloatLtK { a, k, to } => jump_if!(r.float(a) < k, to),
                Op::IfFloatGtK { a, k, to } => jump_if!(r.float(a) > k, to),
                Op::IfOwnFloatLtK { at, k, to } => jump_if!(own.float(at) < k, to),
                Op::IfOwnFloatGtK { at, k, to } => jump_if!(own.float(at) > k, to),
                Op::IfOwnFloatLt { at, b, is, to } => jump_if!((own.float(at) < r.float(b)) == is, to),
                Op::IfOwnFloatGt { at, b, is, to } => jump_if!((own.float(at) > r.float(b)) == is, to),
                Op::IfOwnIntLtOwn { at, from, to } => jump_if!(own.int(at) < own.int(from), to),
                Op::IfEntity { a, exists, to } => jump_if!(world.entities.exists(r.entity(a)) == exists, to),

                Op::GetOwn { d, at } => r.set(d, own.raw(at)),
                Op::GetOwn3 { d, at } => r.set(d, own.vector(at)),
                Op::SetOwn { a, at, dirty } => own.write(at, r.raw(a), dirty),
                Op::SetOwn3 { a, at, dirty } => own.write(at, r.vector(a), dirty),
                Op::SetOwnK { k, at, dirty } => own.write(at, k, dirty),
                Op::GetFlag { d, at } => r.set(d, arena[at as usize].get()),
                Op::GetFlag3 { d, at } => r.set(d, vector(&arena[at as usize..])),
                Op::SetFlag { a, at, dirty } => {
                    arena[at as usize].set(r.raw(a));
                    mark(arena, dirty);
                }
                Op::GetKey { d, entity, at } => r.set(d, key!(entity, at, 1)[0].get()),
                Op::GetKey3 { d, entity, at } => r.set(d, vector(key!(entity, at, 3))),
                Op::SetKey { a, entity, at, dirty } => write_key!(entity, at, 1, dirty, |_key| r.raw(a)),
                Op::SetKey3 { a, entity, at, dirty } => write_key!(entity, at, 3, dirty, |_key| r.vector(a)),
                Op::KeyIntAdd { a, entity, at, dirty } => write_key!(entity, at, 1, dirty, |key| checked!(int::add(key[0].get() as i64, r.int(a)))),
                Op::OwnIntAdd { a, at, dirty } => own.write(at, checked!(int::add(own.int(at), r.int(a))), dirty),
                Op::OwnIntAddK { k, at, dirty } => own.write(at, checked!(int::add(own.int(at), k)), dirty),
                Op::OwnFloatAdd { a, at, dirty } => own.write(at, checked!(float::add(own.float(at), r.float(a))), dirty),
                Op::OwnFloatSub { a, at, dirty } => own.write(at, checked!(float::sub(own.float(at), r.float(a))), dirty),
                Op::OwnFloatMul { a, at, dirty } => own.write(at, checked!(float::mul(own.float(at), r.float(a))), dirty),
                Op::OwnFloatAddK { k, at, dirty } => own.write(at, checked!(float::add(own.float(at), k)), dirty),
                Op::OwnFloatMulK { k, at, dirty } => own.write(at, checked!(float::mul(own.float(at), k)), dirty),
                Op::OwnFloatAddOwn { from, at, dirty } => own.write(at, checked!(float::add(own.float(at), own.float(from))), dirty),
                Op::OwnFloatSubOwn { from, at, dirty } => own.write(at, checked!(float::sub(own.float(at), own.float(from))), dirty),
                Op::OwnVecAdd { a, at, dirty } => own.write(at, checked!(finite(own.vector(at) + r.vector(a))), dirty),
                Op::OwnVecAddOwn { from, at, dirty } => own.write(at, checked!(finite(own.vector(at) + own.vector(from))), dirty),
                Op::OwnVecScale { a, at, dirty } => own.write(at, checked!(finite(own.vector(at) * r.float(a))), dirty),
                Op::OwnVecScaleK { k, at, dirty } => own.write(at, checked!(finite(own.vector(at) * k)), dirty),
                Op::MarkDirty { entity, bit } => {
                    let (slot, mask) = world.entities[r.entity(entity)].dirty_bit(program, bit);
                    arena[slot].update(|bits| bits | mask);
                }
                Op::MovedSelf => moved!(top!().this),
                Op::Moved { entity } => moved!(r.entity(entity)),
                Op::Len { d, a } => r.set(d, world.heap[r.raw(a)].len as u64),
                Op::GetItem { d, a, b, size } => {
                    require!(size == 1);
                    r.set(d, *required!(world.heap[r.raw(a)].slots.get(r.raw(b) as usize)));
                }
                Op::Nearest { d, a, class, only_if } => {
                    let members = required!(members(&world.templates, class));
                    world.budget.fuel -= (members.len() / 16) as i64;
                    let best = (Handle::NONE, f64::from_bits(r.cells(a)[3].get()));
                    r.set(d, NearestSearch { entities: &world.entities, arena, point: r.vector(a), best }.finish(members, only_if).0);
                }
                Op::BeginSearch { a, class } => {
                    world.budget.fuel -= (required!(members(&world.templates, class)).len() / 16) as i64;
                    let start = [(Search::BEST, 0), (Search::CURSOR, 0), (Search::CLASS, class.0.into())];
                    for (part, slot) in start { r.cells(a)[usize::from(part)].set(slot); }
                }
                Op::NextNearer { a, to } => jump_if!(!next_nearer(r.cells(a), &world.templates, &world.entities, arena), to),
                Op::AcceptNearer { a, to } => {
                    let (best, candidate) = (r.cells(a), &r.cells(a)[Search::CANDIDATE.into()..]);
                    for part in 0..2 { best[part].set(candidate[part].get()); }
                    jump!(to);
                }
                Op::TrackOwn { topics } => world.conditions.track_own(&mut world.timers, topics),
                Op::Track { entity, topic } => require!(world.conditions.knows(&world.timers, r.entity(entity), topic)),
                Op::TrackWorld { topic } => require!(world.conditions.knows(&world.timers, Handle::WORLD, topic)),
                Op::Poll => require!(world.conditions.testing.is_none()),
                Op::Wake { entity, topic } => call_out!(entity = r.entity(entity), => machine!().wake(entity, topic)),
                Op::WakeOwn { topic } => call_out!(this = top!().this, => machine!().wake(this, topic)),
                Op::WakeWorld { topic } => call_out!(=> machine!().wake(Handle::WORLD, topic)),
                Op::Edit { index, dirty } => call_out!(=> machine!().edit(&program.edits[index as usize], dirty)?),
                Op::Print { d, index } => call_out!(=> machine!().print_onto(d, &program.prints[index as usize])?),
                Op::Native { d, index } => call_out!(=> machine!().native(d, &program.natives[index as usize])?),

                Op::Call { args, to } if !TRACING && caller.is_none() && world.frames.len() < world.limits.call_depth && world.budget.fuel > 0 => {
                    world.budget.fuel -= 1;
                    caller = Some(Caller { r, ahead: ahead.as_slice(), args });
                    r = Window::at(stack, base + u32::from(args));
                    jump!(to);
                }
                Op::Call { args, to } => call_out!(callee = top!().own_callee(args, to), => world.enter(callee)?),
                Op::CallWorld { args, to } => call_out!(callee = top!().callee((Handle::WORLD, 0), args, to), => world.enter(callee)?),
                Op::FireAt { entity, args, input } => call_out!(=> machine!().fire_at(entity, args, input)?),
                Op::Goto { state } => call_out!(=> if TRACING || !world.goto_sibling(program, state) { machine!().goto(state)? }),
                Op::EmitOwn { args, output } => {
                    require!(!TRACING && caller.is_none());
                    base += u32::from(args);
                    require!(base as usize + ROOM <= stack.len());
                    required!(scheduler!().emit(output, pc!(), base, world.agenda.len()));
                    r = Window::at(stack, base);
                    jump!(Op::ENDED);
                }
                Op::Wait { a, live } => {
                    require!(!TRACING && caller.is_none() && live == 0);
                    required!(scheduler!().sleep(r.int(a), pc!()));
                    jump!(Op::ENDED);
                }
                Op::Until { a, live, .. } => call_out!(is_true = r.raw(a) != 0, => machine!().until(is_true, None, live)?),
                Op::ReturnUnlessRisen { a } => call_out!(is_true = r.raw(a) != 0, => machine!().return_unless_risen(is_true)),
                Op::Return if TRACING => leave!(),
                Op::Return if caller.is_some() => resume_caller!(),
                Op::Return => {
                    let Some((pc, keys)) = scheduler!().hand_over(arena) else { continue 'frame };
                    own = Window::at(arena, keys);
                    jump!(pc);
                }
                Op::ReturnOne { a } => {
                    r.set(0, r.raw(a));
                    resume_caller!();
                }

                // A `_` would cost every instruction a range check, and a bare `None` a load of it.
                Op::Zero { .. } | Op::Now { .. } | Op::ById { .. } | Op::FloatRem { .. } | Op::Equal { .. }
                | Op::CompareText { .. } | Op::GetBuiltin { .. } | Op::GetFlagAt { .. } | Op::GetEntry { .. }
                | Op::Extend { .. } | Op::Parse { .. } | Op::NameOf { .. } | Op::NameText { .. } | Op::Is { .. }
                | Op::InState { .. } | Op::CallOn { .. } | Op::CallMethod { .. } | Op::CallSuper { .. }
                | Op::CallHost { .. } | Op::Answer { .. } | Op::Fail { .. } | Op::Fire { .. } | Op::Emit { .. }
                | Op::Spawn { .. } | Op::Remove { .. } | Op::Listen { .. } | Op::Wire { .. } | Op::Unwire { .. }
                | Op::SpendWire | Op::UntilWithin { .. } | Op::Repeat { .. } | Op::ReturnIfBusy | Op::Watch
                | Op::Schedule => break black_box(None),
            }
            if TRACING {
                top!().pc = pc!();
                continue 'frame;
            }
        };
        cold_path();
        if let Some(caller) = caller {
            // The instruction has changed nothing, so it can start again in a frame.
            top!().pc = (code.len() - caller.ahead.len()) as Pc;
            let callee = top!().own_callee(caller.args, pc!() - 1);
            world.frames.push(callee);
            continue;
        }
        top!().pc = pc!();
        match error {
            Some(error) => return Err(error.into()),
            None => machine!().execute(&code[pc!() as usize - 1])?,
        }
    }
    world.frames.pop();
    Ok(Outcome::Done)
}
