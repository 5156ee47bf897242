//! Telling the observer what happens. A quiet run gets here only to print or to fault.

use super::Machine;
use crate::program::{KeyId, KeyRole, Pc, Write};
use crate::runtime::export::Exporter;
use crate::runtime::{Cause, Event, EventKind, Handle};
use crate::value::{TypeId, Value};

/// An event shows at most about this many parts of a value. Without a limit, filling a list would
/// take time and space in the square of its length.
const TRACED_PARTS: usize = 1000;

/// A key as it was before an instruction that may change it.
pub struct Before {
    entity: Handle,
    key: KeyId,
    /// With whether it is whole.
    value: (Value, bool),
}

impl Machine<'_> {
    pub(super) fn depth(&self) -> u16 {
        self.world.frames.last().map_or(0, |frame| frame.depth)
    }

    /// Reports what the running instruction has done.
    pub(super) fn report(&mut self, kind: EventKind) {
        self.report_at(self.depth(), self.world.frames.last().map_or(0, |frame| frame.pc), kind);
    }

    /// `pc` is just after the instruction that did it, if there is one.
    pub(super) fn report_at(&mut self, depth: u16, pc: Pc, kind: EventKind) {
        let span = self.program.site(pc.wrapping_sub(1)).map(|site| site.span);
        self.observer.event(Event { tick: self.world.now, depth, span, kind });
    }

    #[inline(always)]
    pub(super) fn note_cause(&mut self, cause: Cause) {
        if self.is_tracing {
            self.observer.cause(cause, self.depth());
        }
    }

    fn tracer(&self) -> Exporter<'_> {
        Exporter { world: self.world, program: self.program, allowance: TRACED_PARTS }
    }

    pub(super) fn traced_members(&self, tuple: TypeId, base: u32) -> Vec<Value> {
        self.tracer().members(tuple, &self.world.stack[base as usize..])
    }

    /// Reports the last instruction's write and prepares for the next one's. True means pause.
    pub(super) fn before_instruction(&mut self, write: &mut Option<Before>) -> bool {
        if let Some(before) = write.take() {
            self.report_write(before);
        }
        let frame = self.world.top_mut();
        let (pc, this) = (frame.pc, frame.this);
        let is_resuming = std::mem::replace(&mut frame.is_interrupted, true);
        if !is_resuming
            && self.observer.should_pause(self.world, pc)
            && self.world.conditions.testing.is_none()
        {
            return true;
        }
        self.world.top_mut().is_interrupted = false;
        let written = self.program.sites[pc as usize].write.and_then(|write| match write {
            Write::Own(key) => Some((this, key)),
            Write::World(key) => Some((Handle::WORLD, key)),
            Write::Of(entity, key) => Some((Handle(self.get(entity)), key)),
            Write::Flag(flag) => {
                Some((Handle::WORLD, self.program.schema.flag_at(self.get(flag))?))
            }
        });
        *write = written.and_then(|(entity, key)| self.before_write(entity, key));
        false
    }

    /// Runs something that may change a key, and reports it if it does.
    #[inline]
    pub(super) fn traced<T>(
        &mut self,
        entity: Handle,
        key: KeyId,
        change: impl FnOnce(&mut Self) -> T,
    ) -> T {
        let is_event = self.is_tracing && !self.is_setting_up();
        let before = if is_event { self.before_write(entity, key) } else { None };
        let result = change(self);
        if let Some(before) = before {
            self.report_write(before);
        }
        result
    }

    pub(super) fn is_setting_up(&self) -> bool {
        let running =
            self.world.frames.last().and_then(|frame| self.program.function_at(frame.current()));
        running.is_some_and(|function| matches!(function.kind, crate::program::FnKind::Setup(_)))
    }

    fn before_write(&self, entity: Handle, key: KeyId) -> Option<Before> {
        self.world.entities.readable(entity)?;
        let info = &self.program.schema.keys[key];
        let is_hidden = matches!(info.role, KeyRole::Spent | KeyRole::Variable)
            || info.attributes.is_untraced && !self.observer.wants_every_store();
        (!is_hidden).then(|| Before { entity, key, value: self.traced_key(entity, key) })
    }

    fn traced_key(&self, entity: Handle, key: KeyId) -> (Value, bool) {
        let (mut tracer, ty) = (self.tracer(), self.program.schema.keys[key].ty);
        let value = self.world.with_key(self.program, entity, key, |slots| tracer.value(ty, slots));
        (value, tracer.allowance > 0 || ty == TypeId::TEXT)
    }

    fn report_write(&mut self, Before { entity, key, value: (old, _) }: Before) {
        let (new, is_whole) = self.traced_key(entity, key);
        if old != new || !is_whole {
            let key = self.program.schema.keys[key].name.clone();
            let entity = self.world.entity_ref(self.program, entity);
            self.report(EventKind::Set { entity, key, old, new });
        }
    }
}
