//! The loop that runs instructions. It holds the running frame's registers, its entity's keys and
//! the code ahead in the processor's own registers, and takes them up anew after each call out.
//! The arms of the simplest instructions are in `local.rs`.

use std::cell::Cell;
use std::hint::{black_box, cold_path};
use std::slice::Iter;

use super::conditions::Waker;
use super::edit::Address;
use super::frames::{ROOM, top_of};
use super::host::call_plain;
use super::local::match_local_or;
use super::queries::{NearestSearch, members, next_nearer};
use super::shortcuts::Scheduler;
use super::window::{Registers, Store, Window, cells, mark};
use super::{Machine, Outcome};
use crate::program::{Intrinsic, Op, Own, Pc, Program, Root, Search};
use crate::runtime::arena::{Arena, prefetch_own_keys};
use crate::runtime::budget::BYTES_PER_STEP;
use crate::runtime::entities::Entities;
use crate::runtime::fault::{Fault, Result};
use crate::runtime::frame::{Frame, FrameKind};
use crate::runtime::{Handle, Observer, Shortcut, World};
use crate::value::TypeId;
use crate::value::arithmetic::ArithmeticError;

/// Why the loop has left an instruction.
enum Stop {
    /// It needs a frame, or `execute`. It has changed nothing.
    Unhandled,
    Arithmetic(ArithmeticError),
    Fault(Fault),
}

/// What the loop needs only now and then. It is kept in memory, as is the next: the optimiser would
/// otherwise shuffle it in and out of the processor's registers around every instruction.
struct Context<'a> {
    program: &'a Program,
    code: &'a [Op],
    observer: &'a mut dyn Observer,
}

/// The loop's view of the top frame. Code that is called or fired at gets a frame only once it needs
/// one, and until then the top frame is its caller's.
struct View<'a, 'code> {
    stack: &'a [Cell<u64>],
    arena: &'a [Cell<u64>],
    registers: Registers<'a>,
    own: Window<'a>,
    entity: Handle,
    /// The entity whose code is running: that one, or the callee's.
    this: Handle,
    /// Where it goes on once a callee without a frame has returned. It is `None` while it runs itself.
    resume_at: Option<Iter<'code, Op>>,
}

impl<'a> View<'a, '_> {
    #[inline(always)]
    fn new(
        stack: &'a mut [u64],
        arena: &'a mut Arena,
        Frame { this, base, keys, .. }: Frame,
    ) -> Self {
        let (stack, arena) = (cells(stack), arena.cells());
        let (registers, own) = (Registers::at(stack, base), Window::at(arena, keys));
        Self { stack, arena, registers, own, entity: this, this, resume_at: None }
    }
}

/// The frame of what a frame has called, or fired at, by the instruction before its `pc`.
fn callee_frame(
    program: &Program,
    caller: &Frame,
    (entities, this): (&Entities, Handle),
    pc: Pc,
) -> Frame {
    match program.code[caller.pc as usize - 1] {
        Op::Call { args, .. } => caller.callee((caller.this, caller.keys), args, pc),
        Op::CallWorld { args, .. } => caller.callee((Handle::WORLD, 0), args, pc),
        Op::FireAt { args, .. } => {
            let place = (caller.base + u32::from(args), entities[this].keys);
            Frame::new(
                FrameKind::Handler,
                pc,
                place,
                caller.roles().sent_to(this),
                caller.depth + 1,
            )
        }
        _ => unreachable!("only a call or a fire runs code without a frame"),
    }
}

/// A traced run stops for the observer before each instruction, and takes no shortcuts.
#[rustfmt::skip]
#[inline(never)]
pub fn interpret<const TRACING: bool>(program: &Program, world: &mut World, observer: &mut dyn Observer) -> Result<Outcome> {
    let mut cx = Context { program, code: &program.code, observer };
    black_box(&mut cx);
    // Each is made where it is used, since holding it would cost the loop a processor register.
    macro_rules! machine { () => { Machine { program: cx.program, world: &mut *world, observer: &mut *cx.observer, is_tracing: TRACING } } }
    macro_rules! top { () => { top_of(&mut world.frames) } }
    macro_rules! scheduler {
        () => {{
            let World { frames, entities, timers, tickers, budget, limits, now, .. } = world;
            Scheduler { program: cx.program, frames, entities, timers, tickers, budget, limits, now }
        }};
    }

    let mut write = None;
    top!().is_interrupted &= TRACING;
    'frame: loop {
        if TRACING && machine!().before_instruction(&mut write) {
            return Ok(Outcome::Paused);
        }
        let running @ Frame { pc, base, .. } = *top!();
        if pc < Op::ENDED {
            if let Op::BEGIN_TICK | Op::NEXT_TICKER | Op::NEXT_CONDITION = pc {
                machine!().pass_ticks(pc)?;
            } else if pc == Op::HALT {
                break;
            } else {
                machine!().schedule(pc)?;
            }
            continue;
        }
        if world.stack.len() < base as usize + ROOM {
            world.make_room(base);
            // The observer has been asked about this instruction already.
            (top!().is_interrupted, write) = (TRACING, None);
            continue;
        }
        let mut view = View::new(&mut world.stack, &mut world.arena, running);
        let (mut r, mut own, mut ahead) = (view.registers.window(0), view.own, cx.code[pc as usize..].iter());
        black_box(&mut view);

        macro_rules! pc { () => { (cx.code.len() - ahead.len()) as Pc } }
        macro_rules! jump { ($to:expr) => { ahead = cx.code[$to as usize..].iter() } }
        macro_rules! run { ($effect:expr) => { $effect } }
        macro_rules! jump_if { ($condition:expr, $to:expr) => { if $condition { jump!($to) } } }

        let stop = 'op: loop {
            let op = ahead.next().expect("code ends with a return");

            macro_rules! checked { ($result:expr) => { match $result { Ok(value) => value, Err(error) => break 'op Stop::Arithmetic(error) } } }
            macro_rules! required { ($option:expr) => { match $option { Some(value) => value, None => break 'op Stop::Unhandled } } }
            macro_rules! require { ($condition:expr) => { if !$condition { break 'op Stop::Unhandled } } }
            macro_rules! spend { () => {{ require!(world.budget.fuel > 0); world.budget.fuel -= 1; }} }
            // Some slots from a key on, of the entity in a register.
            macro_rules! key {
                ($entity:expr, $at:expr, $count:expr) => {{
                    let at = required!(world.entities.readable(r.entity($entity))).keys as usize + $at as usize;
                    &view.arena[at..at + $count]
                }};
            }
            // Stores a value that is computed from those slots.
            macro_rules! write_key {
                ($entity:expr, $at:expr, $count:expr, $dirty:expr, |$key:ident| $value:expr) => {{
                    let keys = &view.arena[required!(world.entities.readable(r.entity($entity))).keys as usize..];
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
                        world.space.moved(entity.handle.0, vector(&view.arena[entity.keys as usize..]));
                    }
                }};
            }
            macro_rules! require_frame { () => { require!(view.resume_at.is_none()) } }
            // Runs what needs the whole world, but changes no frame. It is given the top one.
            macro_rules! aside {
                ($($name:ident = $value:expr,)* |$base:ident $(, $keys:ident)?| $call:expr) => {{
                    cold_path();
                    require_frame!();
                    let running = *top!();
                    let ($base, $($keys,)? $($name,)*) = (running.base as usize, $({ let $keys = running.keys; $keys },)? $($value,)*);
                    let result = $call;
                    view = View::new(&mut world.stack, &mut world.arena, running);
                    (r, own) = (view.registers.window(0), view.own);
                    result
                }};
            }
            macro_rules! try_aside { ($($call:tt)*) => { if let Err(fault) = aside!($($call)*) { break 'op Stop::Fault(fault) } } }
            // Runs what may change any frame, after taking the values that it needs from this one.
            // Calling the path cold keeps the processor's registers for the arithmetic.
            macro_rules! call_out {
                ($($name:ident = $value:expr,)* => $call:expr) => {{
                    cold_path();
                    require_frame!();
                    top!().pc = pc!();
                    $(let $name = $value;)*
                    $call;
                    continue 'frame
                }};
            }
            macro_rules! leave { () => {{ cold_path(); world.frames.pop(); continue 'frame }} }
            // Goes into code without a frame, if `World::enter` would let it in.
            macro_rules! enter {
                ($args:expr, $to:expr) => {{
                    require!(!TRACING && view.resume_at.is_none() && world.frames.len() < world.limits.call_depth);
                    spend!();
                    (view.resume_at, r) = (Some(ahead), view.registers.window($args));
                    jump!($to);
                }};
            }
            macro_rules! run_as { ($entity:expr, $keys:expr) => { (view.this, own) = ($entity, Window::at(view.arena, $keys)) } }
            // Returns, if this is a callee without a frame.
            macro_rules! resume_caller {
                () => {
                    if !TRACING && let Some(caller) = view.resume_at.take() {
                        (ahead, r, own, view.this) = (caller, view.registers.window(0), view.own, view.entity);
                        continue;
                    }
                };
            }
            macro_rules! waker {
                () => {{
                    require!(!TRACING);
                    let World { conditions, timers, entities, budget, .. } = world;
                    Waker { program: cx.program, conditions, timers, entities, budget, arena: view.arena }
                }};
            }
            // Runs what needs only the heap and the registers.
            macro_rules! on_heap {
                ($call:expr) => {{
                    cold_path();
                    if let Err(fault) = $call { break 'op Stop::Fault(fault) }
                    world.budget.charge_work(&mut world.heap.work);
                }};
            }

            match_local_or!(*op, cx.program, r, own, view.arena, {
                Op::Constant { d, index } => r.set(d, *required!(world.constants.get(index as usize).filter(|&&made| made != 0))),
                Op::Retain { a } => world.heap.retain(r.raw(a)),
                Op::Release { a } => world.heap.release(&cx.program.schema.types, r.raw(a)),
                Op::This { d } => r.set(d, view.this.0),
                Op::Caller { d } => {
                    require_frame!();
                    r.set(d, top!().caller.0);
                }
                Op::Activator { d } => r.set(d, top!().activator.0),
                Op::Placed { d, placed } => r.set(d, world.placed[placed.index()].0),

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
                Op::IfEntity { a, exists, to } => jump_if!(world.entities.exists(r.entity(a)) == exists, to),

                Op::SetFlag { a, at, dirty } => {
                    view.arena[at as usize].set(r.raw(a));
                    mark(view.arena, dirty);
                }
                Op::GetKey { d, entity, at } => r.set(d, key!(entity, at, 1)[0].get()),
                Op::GetKey3 { d, entity, at } => r.set(d, vector(key!(entity, at, 3))),
                Op::SetKey { a, entity, at, dirty } => write_key!(entity, at, 1, dirty, |_key| r.raw(a)),
                Op::SetKey3 { a, entity, at, dirty } => write_key!(entity, at, 3, dirty, |_key| r.vector(a)),
                Op::KeyIntAdd { a, entity, at, dirty } => write_key!(entity, at, 1, dirty, |key| checked!(int::add(key[0].get() as i64, r.int(a)))),
                Op::MarkDirty { entity, bit } => {
                    let (slot, mask) = world.entities[r.entity(entity)].dirty_bit(cx.program, bit);
                    view.arena[slot].update(|bits| bits | mask);
                }
                Op::MovedSelf => moved!(view.this),
                Op::Moved { entity } => moved!(r.entity(entity)),
                Op::Len { d, a } => r.set(d, world.heap[r.raw(a)].len as u64),
                Op::GetItem { d, a, b, size } => {
                    require!(size == 1);
                    r.set(d, *required!(world.heap[r.raw(a)].slots.get(r.raw(b) as usize)));
                }
                Op::GetOwnItem { d, at, b } => r.set(d, *required!(world.heap[own.raw(at)].slots.get(r.raw(b) as usize))),
                Op::Nearest { d, a, class, only_if } => {
                    let members = required!(members(&world.templates, class));
                    world.budget.fuel -= (members.len() / 16) as i64;
                    let best = (Handle::NONE, f64::from_bits(r.cells(a)[3].get()));
                    r.set(d, NearestSearch { entities: &world.entities, arena: view.arena, point: r.vector(a), best }.finish(members, only_if).0);
                }
                Op::BeginSearch { a, class } => {
                    world.budget.fuel -= (required!(members(&world.templates, class)).len() / 16) as i64;
                    let start = [(Search::BEST, 0), (Search::CURSOR, 0), (Search::CLASS, class.0.into())];
                    for (part, slot) in start { r.cells(a)[usize::from(part)].set(slot); }
                }
                Op::NextNearer { a, to } => jump_if!(!next_nearer(r.cells(a), &world.templates, &world.entities, view.arena), to),
                Op::AcceptNearer { a, to } => {
                    let (best, candidate) = (r.cells(a), &r.cells(a)[Search::CANDIDATE.into()..]);
                    for part in 0..2 { best[part].set(candidate[part].get()); }
                    jump!(to);
                }
                Op::Track { entity, topic } => require!(world.conditions.knows(&world.timers, r.entity(entity), topic)),
                Op::TrackWorld { topic } => require!(world.conditions.knows(&world.timers, Handle::WORLD, topic)),
                Op::Poll => require!(world.conditions.testing.is_none()),
                Op::Wake { entity, topic } => { cold_path(); waker!().wake_changed(r.entity(entity), topic) }
                Op::WakeOwn { topic } => { cold_path(); waker!().wake_changed(view.this, topic) }
                Op::WakeWorld { topic } => { cold_path(); waker!().wake_changed_by_flag(topic) }
                Op::WakeLikelyOwn { ref likely } => if !waker!().wake_likely(view.this, likely, own) {
                    cold_path();
                    waker!().wake_changed(view.this, likely.topic());
                },
                Op::WakeLikelyWorld { ref likely } => if !waker!().sleeps_on(likely) {
                    cold_path();
                    waker!().wake_changed_by_flag(likely.topic());
                },

                Op::Equal { d, a, b, ty } => try_aside!(|base| world.are_equal(cx.program, ty, base, [d, a, b])),
                Op::GetEntry { d, a, b, ty } => try_aside!(|base| world.get_entry(cx.program, ty, base, [d, a, b])),
                Op::Extend { d, a, ty } => try_aside!(more = r.raw(a), |base| world.append_at(&cx.program.schema.types, Address::Stack(base + usize::from(d)), more, ty)),
                Op::Parse { d, a, ty } => try_aside!(text = r.raw(a), |base| world.parse(cx.program, base + usize::from(d), text, ty)),
                Op::Print { d, index, is_plain: true } => on_heap!(world.heap.print(cx.program, r, d, index)),
                Op::Print { d, index, is_plain: false } => try_aside!(|base| world.print(cx.program, base, d, index)),
                Op::Edit { index, dirty } => {
                    let edit = &cx.program.edits[index as usize];
                    let root = match edit.root {
                        Root::Local(a) => r.raw(a),
                        Root::Own(at @ 0..256) => own.raw(at as Own),
                        _ => 0,
                    };
                    if !TRACING && let Some(result) = world.heap.edit_plainly(cx.program, r, root, edit) {
                        on_heap!(result);
                        own.mark(dirty);
                        continue;
                    }
                    match edit.root {
                        Root::Local(a) => try_aside!(|base| world.edit(cx.program, base, Address::Stack(base + usize::from(a)), edit)),
                        Root::Own(at) => try_aside!(|base, keys| world.edit_key(cx.program, base, (keys, at), edit, dirty)),
                        Root::World(at) => try_aside!(|base| world.edit_key(cx.program, base, (0, at), edit, dirty)),
                        Root::Key { .. } | Root::Flag(_) => break Stop::Unhandled,
                    }
                }
                Op::Native { d, index } => {
                    use Intrinsic::*;
                    let call = &cx.program.natives[index as usize];
                    match call.op {
                        StartsWith | EndsWith | FindText => on_heap!(world.heap.search_text(r, d, call)),
                        Split => on_heap!(world.heap.split_text(&cx.program.schema.types, r, d, call)),
                        Trim | Lower | Upper | Replace | Join => on_heap!(world.heap.make_text(&cx.program.schema.types, r, d, call)),
                        IndexOf if call.args[0].1 == TypeId::TEXT_LIST => {
                            let work = world.heap.index_of_text(r, d, call);
                            if let Err(fault) = world.budget.spend(&world.limits, work / BYTES_PER_STEP) { break Stop::Fault(fault) }
                        }
                        Get if let Some(work) = world.heap.get_narrow(&cx.program.schema.types, r, d, call) => {
                            world.budget.fuel -= (work / BYTES_PER_STEP) as i64;
                        }
                        Slice | IndexOf | ContainsKey | Get | SortBy | Keys | Values => {
                            try_aside!(|base| world.on_collections(cx.program, base, d, call));
                        }
                        Change if !TRACING && aside!(|base| world.change_plainly(cx.program, base, call)).is_some() => r.set(d, 1_u64),
                        _ => call_out!(=> machine!().native(d, call)?),
                    }
                }

                Op::Call { args, to } => enter!(args, to),
                Op::CallWorld { args, to } => {
                    enter!(args, to);
                    run_as!(Handle::WORLD, 0);
                }
                Op::FireAt { entity, args, a, input, likely, to } => {
                    prefetch_own_keys(view.arena, world.entities.keys_at(r.raw(entity) as u32));
                    let target = required!(world.entities.get(r.entity(entity)));
                    require!(top!().depth < world.limits.chain_depth);
                    let to = if target.vtable == likely { to } else { cold_path(); required!(cx.program.handler(target.vtable, input)) };
                    r.set(args, r.raw(a));
                    enter!(args, to);
                    run_as!(target.handle, target.keys);
                }
                Op::CallHost { args, host } if TRACING => call_out!(=> machine!().call_host(args, host)?),
                Op::CallHost { args, host } => {
                    cold_path();
                    require_frame!();
                    match call_plain(cx.program, cx.observer, &mut world.heap, (view.registers.window(args), host)) {
                        Shortcut::Done => (r, own) = (view.registers.window(0), view.own),
                        Shortcut::Left(result) => call_out!(=> machine!().take_result(args, host, *result)?),
                        Shortcut::Declined => call_out!(=> machine!().call_host(args, host)?),
                    }
                }
                Op::Goto { state } => call_out!(=> if TRACING || !world.goto_sibling(cx.program, state) { machine!().goto(state)? }),
                Op::EmitOwn { args, output } => {
                    require!(!TRACING && view.resume_at.is_none());
                    let base = top!().base + u32::from(args);
                    require!(base as usize + ROOM <= view.stack.len());
                    required!(scheduler!().emit(output, pc!(), base, world.agenda.len()));
                    view.registers = Registers::at(view.stack, base);
                    r = view.registers.window(0);
                    jump!(Op::ENDED);
                }
                Op::Wait { a, live } => {
                    require!(!TRACING && view.resume_at.is_none() && live == 0);
                    required!(scheduler!().sleep(r.int(a), pc!()));
                    jump!(Op::ENDED);
                }
                Op::Until { a, live, .. } => call_out!(is_true = r.raw(a) != 0, => machine!().until(is_true, None, live)?),
                Op::ReturnUnlessRisen { a } => call_out!(is_true = r.raw(a) != 0, => machine!().return_unless_risen(is_true)),
                Op::Return if TRACING => leave!(),
                Op::Return => {
                    resume_caller!();
                    let Some(next) = scheduler!().hand_over(view.arena) else { continue 'frame };
                    run_as!(next.entity, next.keys);
                    (view.entity, view.own) = (next.entity, own);
                    jump!(next.pc);
                }
                Op::ReturnOne { a } => {
                    r.set(0, r.raw(a));
                    resume_caller!();
                    leave!();
                }

                // A `_` would cost every instruction a range check, and a bare value a load of it.
                Op::Zero { .. } | Op::Now { .. } | Op::ById { .. } | Op::FloatRem { .. }
                | Op::CompareText { .. } | Op::GetBuiltin { .. } | Op::GetFlagAt { .. }
                | Op::NameOf { .. } | Op::NameText { .. } | Op::Is { .. }
                | Op::InState { .. } | Op::CallOn { .. } | Op::CallMethod { .. } | Op::CallSuper { .. }
                | Op::Answer { .. } | Op::Fail { .. } | Op::Fire { .. } | Op::Emit { .. }
                | Op::Spawn { .. } | Op::Remove { .. } | Op::Listen { .. } | Op::Wire { .. } | Op::Unwire { .. }
                | Op::SpendWire | Op::UntilWithin { .. } | Op::Repeat { .. } | Op::ReturnIfBusy | Op::Watch
                | Op::Schedule => break black_box(Stop::Unhandled),
            });
            if TRACING {
                top!().pc = pc!();
                continue 'frame;
            }
        };
        cold_path();
        if let View { resume_at: Some(caller), this, .. } = view {
            top!().pc = (cx.code.len() - caller.len()) as Pc;
            let callee = callee_frame(cx.program, top!(), (&world.entities, this), pc!() - 1);
            world.frames.push(callee);
            if let Stop::Unhandled = stop {
                continue;
            }
        }
        top!().pc = pc!();
        match stop {
            Stop::Unhandled => machine!().execute(&cx.code[pc!() as usize - 1])?,
            Stop::Arithmetic(error) => return Err(error.into()),
            Stop::Fault(fault) => return Err(fault),
        }
    }
    world.frames.pop();
    Ok(Outcome::Done)
}
