//! Watches a replay, and writes down the past.

use std::rc::Rc;

use rustc_hash::{FxHashMap, FxHashSet};

use super::{Change, Execution, Past, Snapshot, Time, ignores, part, run_key};
use crate::compile::Level;
use crate::program::{FnId, FnKind, InputId, Intrinsic, Op, OutputId, Pc, StateId};
use crate::runtime::{Cause, Event, EventKind, FrameInfo, Handle, Pending, PendingKind, World};
use crate::session::causes::has_effect;
use crate::session::explain::compare;
use crate::session::history::History;
use crate::session::subject::handle;
use crate::session::{Console, Listener};
use crate::value::{EntityRef, Value};

/// With any `wanted`, it stops once it has a snapshot of each.
pub fn replay<'a>(
    history: &'a History,
    console: &dyn Console,
    wanted: &[Time],
) -> (Past<'a>, Vec<Snapshot<'a>>) {
    let segments: Vec<_> = history.segments().collect();
    let since = segments.last().filter(|_| !history.is_whole()).map(|first| first.world.now());
    let mut recorder = Recorder {
        level: &history.build().level,
        past: Past { since, ..Past::default() },
        time: Time::default(),
        hits: FxHashMap::default(),
        exec: None,
        running: 0,
        idle_runs: vec![],
        delivered: None,
        cancelling: None,
        is_reentering: false,
        wanted,
        snapshots: vec![],
    };
    for segment in segments.iter().rev() {
        if !std::ptr::eq(recorder.level, segment.level) {
            recorder.end_build();
            recorder.past.ended_waits.clear();
            recorder.past.starts.clear();
            recorder.past.idle_starts.clear();
            recorder.level = segment.level;
        }
        if !recorder.is_done() && !console.is_interrupted() {
            segment.replay(&mut recorder, console);
        }
    }
    recorder.end_build();
    (recorder.past, recorder.snapshots)
}

struct Recorder<'a, 'w> {
    level: &'a Level,
    past: Past<'a>,
    time: Time,
    /// What has run in this build, by instruction and entity.
    hits: FxHashMap<(Pc, u32), Time>,
    /// The last instruction that had an effect, and the last of all.
    exec: Option<Rc<Execution<'a>>>,
    running: Pc,
    /// The running handlers that have done nothing yet, each with the number of frames up to its own.
    idle_runs: Vec<(usize, (u32, FnId), Time)>,
    /// A fire whose matches are about to get it.
    delivered: Option<(String, Vec<EntityRef>)>,
    /// An entity that is about to `cancel`, and what it has pending before.
    cancelling: Option<(Handle, Vec<Pending>)>,
    is_reentering: bool,
    wanted: &'w [Time],
    snapshots: Vec<Snapshot<'a>>,
}

impl<'a> Recorder<'a, '_> {
    fn is_done(&self) -> bool {
        !self.wanted.is_empty() && self.snapshots.len() == self.wanted.len()
    }

    fn end_build(&mut self) {
        let program = &self.level.program;
        for ((pc, entity), time) in self.hits.drain() {
            let site = &program.sites[pc as usize];
            let function = &program.schema.functions[site.function];
            let runs = self.past.runs.entry(run_key(function, entity)).or_default();
            runs.push((part(function, site.span), time));
        }
    }

    /// Ids start again, so all is forgotten but the changes of flags.
    fn reenter(&mut self, tick: i64) {
        let mut changes = std::mem::take(&mut self.past.changes);
        changes.retain(|key, _| key.0 == Handle::WORLD.id());
        self.past = Past { since: Some(tick), changes, ..Past::default() };
        self.hits.clear();
    }

    fn note_ignored(&mut self, world: &World, input: &str, matches: &[EntityRef]) {
        let (level, program) = (self.level, &self.level.program);
        let inputs = (0..program.schema.inputs.len()).map(InputId::from);
        let inputs: Vec<_> = inputs.filter(|&id| program.schema.inputs[id].name == input).collect();
        for entity in matches.iter().map(handle).filter(|&entity| world.exists(entity)) {
            let vtable = world.vtable(entity);
            if program.vtables[vtable].state.is_some()
                && inputs.iter().all(|&input| ignores(level, world, entity, input))
            {
                let state = program.state_path(vtable).to_owned();
                self.past.ignored.insert((entity.id(), input.to_owned()), (world.now(), state));
            }
        }
    }

    fn note_start(&mut self, world: &World, frame: &FrameInfo) {
        let handler = (frame.this.id(), frame.function);
        self.past.starts.insert(handler, self.time);
        self.idle_runs.push((world.frame_count(), handler, self.time));
        if self.wanted.contains(&self.time) {
            let (world, changes) = (world.clone(), self.past.changes.clone());
            self.snapshots.push(Snapshot { time: self.time, world, frame: frame.clone(), changes });
        }
    }

    fn note_effect(&mut self, world: &World, frame: &FrameInfo) {
        let program = &self.level.program;
        self.hits.insert((frame.pc, frame.this.id()), self.time);
        self.idle_runs.clear();
        let exec = Rc::new(Execution {
            time: self.time,
            level: self.level,
            pc: frame.pc,
            this: world.entity_ref(program, frame.this),
            caller: world.role_ref(program, frame.caller),
        });
        match program.code[frame.pc as usize] {
            _ if !world.exists(frame.this) => {}
            Op::Goto { state } => self.note_goto(world, frame.this, state, &exec),
            Op::Native { index, .. } if program.natives[index as usize].op == Intrinsic::Cancel => {
                self.cancelling = Some((frame.this, world.pending_of(program, frame.this)));
            }
            _ => {}
        }
        self.exec = Some(exec);
    }

    fn note_cancelled(&mut self, world: &World) {
        let Some((sender, before)) = self.cancelling.take() else { return };
        let program = &self.level.program;
        let kept: FxHashSet<_> =
            world.pending_of(program, sender).iter().map(|it| it.serial).collect();
        for pending in before.into_iter().filter(|pending| !kept.contains(&pending.serial)) {
            if let PendingKind::Fire { target, input, .. } = pending.kind {
                let due = world.now().saturating_add(pending.left.unwrap_or(0));
                let fires = self.past.cancelled.entry(program.schema.inputs[input].name.clone());
                *fires.or_default().entry(target) = self.exec.clone().map(|exec| (exec, due));
            }
        }
    }

    fn note_goto(&mut self, world: &World, entity: Handle, to: StateId, exec: &Rc<Execution<'a>>) {
        let (program, schema) = (&self.level.program, &self.level.program.schema);
        let is_left =
            |state: StateId| !schema.enclosing(schema.states[to].parent).any(|kept| kept == state);
        let present = program.vtables[world.vtable(entity)].state;
        for state in schema.enclosing(present).filter(|&state| is_left(state) && state != to) {
            self.past.exits.insert((entity.id(), schema.states[state].path.clone()), exec.clone());
        }
        for pending in world.pending_of(program, entity) {
            if let (PendingKind::Wait | PendingKind::Until, Some(site)) =
                (&pending.kind, pending.pc.and_then(|pc| program.site(pc)))
                && schema.functions[site.function].state.is_some_and(is_left)
            {
                self.past
                    .ended_waits
                    .insert((entity.id(), site.function), (site.span, exec.clone()));
            }
        }
    }
}

impl Listener for Recorder<'_, '_> {
    fn event(&mut self, level: &Level, event: &Event) {
        match (&event.kind, self.exec.clone()) {
            (EventKind::Fire { matches, input, .. }, _) => {
                for entity in matches {
                    self.past.messages.insert((entity.id(), input.clone()), event.tick);
                }
                self.delivered = Some((input.clone(), matches.clone()));
            }
            (EventKind::Emit { entity, output, .. }, _) => {
                self.past.messages.insert((entity.id(), output.clone()), event.tick);
            }
            (EventKind::Set { entity, key, old, new, .. }, Some(exec)) => {
                let from = match old {
                    Value::Bool(_) | Value::Enum { .. } => old.as_int(),
                    _ => compare(old, new).map(|order| order as i64),
                };
                let changes = self.past.changes.entry((entity.id(), key.clone())).or_default();
                let writer = (exec.pc, exec.this.id(), from);
                changes.insert(writer, Change { exec, old: old.clone(), new: new.clone() });
            }
            (EventKind::Remove { entity, class, .. }, Some(exec)) => {
                let removal = (entity.label().into(), exec.clone());
                self.past.last_removed.insert(class.to_string(), removal);
                self.past.removals.insert(entity.id(), exec);
            }
            (EventKind::Fault { message, chain, .. }, _) => {
                // A fault in a `fn` also ends the code that called it.
                let running = level.program.function_at(self.running);
                let is_call = running.is_some_and(|function| function.kind == FnKind::Plain);
                for link in chain.iter().take(1 + usize::from(is_call)) {
                    let handler = (link.entity.clone(), link.function.clone());
                    self.past.faults.insert(handler, (self.time, message.clone()));
                }
            }
            _ => {}
        }
    }

    fn cause(&mut self, _: &Level, cause: Cause, _: u16) {
        if let Cause::Scheduled(_) = cause {
            self.idle_runs.clear();
        }
    }

    fn instruction(&mut self, _: &Level, world: &World, pc: Pc) -> bool {
        let program = &self.level.program;
        self.time = Time { instructions: self.time.instructions + 1, tick: world.now() };
        self.running = pc;
        self.note_cancelled(world);
        if world.has_reentered() && !self.is_reentering {
            self.reenter(world.now());
        }
        self.is_reentering = world.has_reentered();
        if let Some((input, matches)) = self.delivered.take() {
            self.note_ignored(world, &input, &matches);
        }
        while let Some((_, handler, start)) =
            self.idle_runs.pop_if(|run| run.0 > world.frame_count())
        {
            self.past.idle_starts.insert(handler, start);
        }
        let Some(site) = program.site(pc) else { return false };
        let is_start = pc == program.entry(site.function)
            && match program.schema.functions[site.function].kind {
                FnKind::Reaction(output) => output != OutputId::ON_TICK,
                kind => matches!(kind, FnKind::Input(_)),
            };
        let is_effect = has_effect(program, pc);
        if (is_start || is_effect)
            && let Some(frame) = world.running(program).next()
        {
            if is_start {
                self.note_start(world, &frame);
            }
            if is_effect {
                self.note_effect(world, &frame);
            }
        }
        false
    }

    fn should_stop(&mut self, _: &World) -> bool {
        self.is_done()
    }
}
