//! Calls of host functions.

use super::Machine;
use super::window::copy_slots;
use crate::program::{FnKind, HostId, Reg};
use crate::runtime::fault::{Fault, Result};
use crate::runtime::{EventKind, Handle};
use crate::value::{TypeId, Value};

impl Machine<'_> {
    pub(super) fn call_host(&mut self, args: Reg, id: HostId) -> Result {
        let (program, base) = (self.program, self.at(args) as u32);
        let host = &program.schema.hosts[id];
        // When a condition is tested is the VM's own business, so its calls are no events.
        if self.is_tracing && self.world.conditions.testing.is_none() {
            let args = self.traced_members(host.params, base);
            self.report(EventKind::Host { name: host.name.clone(), args });
        }
        let failure = |fault: Fault| fault.within(&format!("host fn `{}`", host.name));
        let result = if self.observer.supplies(id) {
            let values = self.world.exporter(program).members(host.params, self.slots(args));
            self.observer.call_host(id, &values)
        } else if let Some(answer) = self.answer(args, id) {
            Ok(answer)
        } else if let Some(default) = host.default {
            return self.call(Handle::WORLD, args, program.entry(default));
        } else {
            Ok(Value::None)
        };
        self.discard(host.params, base);
        let result = result.map_err(Fault::new).map_err(failure)?;
        if host.result != TypeId::VOID {
            let mut slots = vec![];
            self.world.import(program, host.result, &result, &mut slots).map_err(failure)?;
            copy_slots(&mut self.world.stack[base as usize..], &slots);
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
