//! Calls of host functions.

use super::Machine;
use super::window::{Window, copy_slots};
use crate::program::{FnKind, Host, HostId, Program, Reg};
use crate::runtime::fault::{Fault, Result};
use crate::runtime::heap::Heap;
use crate::runtime::{EventKind, Handle, Observer, PlainCall, Shortcut};
use crate::value::{TypeId, Value};

type Reply = std::result::Result<Value, String>;

/// A quiet run's shortcut, for which the loop can keep its hold on the world.
#[inline(always)]
pub fn call_plain(
    program: &Program,
    observer: &mut dyn Observer,
    heap: &mut Heap,
    (args, id): (Window, HostId),
) -> Shortcut {
    let Host { plain_params: Some(ref params), result, .. } = program.schema.hosts[id] else {
        return Shortcut::Declined;
    };
    observer.call_plain(id, &mut PlainCall { params, result, slots: args.all(), heap })
}

impl Machine<'_> {
    #[inline(never)]
    pub(super) fn call_host(&mut self, args: Reg, id: HostId) -> Result {
        let (program, base) = (self.program, self.at(args) as u32);
        let host = &program.schema.hosts[id];
        // When a condition is tested is the VM's own business, so its calls are no events.
        if self.is_tracing && self.world.conditions.testing.is_none() {
            let args = self.traced_members(host.params, base);
            self.report(EventKind::Host { name: host.name.clone(), args });
        }
        let result = if self.observer.supplies(id) {
            self.ask_host(args, id)
        } else if let Some(answer) = self.answer(args, id) {
            Ok(answer)
        } else if let Some(default) = host.default {
            return self.call(Handle::WORLD, args, program.entry(default));
        } else {
            Ok(Value::None)
        };
        self.discard(host.params, base);
        self.take_result(args, id, result)
    }

    fn ask_host(&mut self, args: Reg, id: HostId) -> Reply {
        let (params, mut values) =
            (self.program.schema.hosts[id].params, std::mem::take(&mut self.world.scratch.args));
        self.world.exporter(self.program).append_tuple(params, self.slots(args), &mut values);
        let result = self.observer.call_host(id, &values);
        values.clear();
        self.world.scratch.args = values;
        result
    }

    #[inline(never)]
    pub(super) fn take_result(&mut self, to: Reg, id: HostId, result: Reply) -> Result {
        let (host, at) = (&self.program.schema.hosts[id], self.at(to));
        let failure = |fault: Fault| fault.within(&format!("host fn `{}`", host.name));
        let result = result.map_err(Fault::new).map_err(failure)?;
        if host.result != TypeId::VOID {
            let mut slots = std::mem::take(&mut self.world.scratch.slots);
            slots.clear();
            self.world.import(self.program, host.result, &result, &mut slots).map_err(failure)?;
            copy_slots(&mut self.world.stack[at..], &slots);
            self.world.scratch.slots = slots;
        }
        Ok(())
    }

    /// The result that a command or a search has fixed.
    fn answer(&mut self, args: Reg, id: HostId) -> Option<Value> {
        let (program, host) = (self.program, &self.program.schema.hosts[id]);
        if self.world.answers.is_empty() && !self.observer.answers(id) {
            return None;
        }
        let args = self.world.exporter(program).members(host.params, self.slots(args));
        let handler = program.function_at(self.world.frames[self.handler_index()].current());
        let is_test = self.world.conditions.testing.is_some()
            || handler.is_some_and(|handler| handler.kind == FnKind::Condition);
        let fixed = self.world.answers.take(&host.name, &args, is_test);
        fixed.unwrap_or_else(|| self.observer.answer(self.world, id, args, is_test))
    }
}
