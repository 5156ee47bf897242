//! Calls of host functions.

use super::Machine;
use super::window::copy_slots;
use crate::program::{FnKind, Host, HostId, Reg};
use crate::runtime::fault::{Fault, Result};
use crate::runtime::import::import_plain;
use crate::runtime::{EventKind, Handle};
use crate::value::{Type, TypeId, Value, Vec3};

type Reply = std::result::Result<Value, String>;

impl Machine<'_> {
    /// A quiet run's shortcut makes a call with plain arguments, and allocates nothing.
    #[inline(never)]
    pub(super) fn call_host(&mut self, args: Reg, id: HostId) -> Result {
        let (host, base) = (&self.program.schema.hosts[id], self.at(args) as u32);
        if self.is_tracing || !self.observer.supplies(id) || !self.export_plain(host.params, base) {
            return self.call_any_host(args, id);
        }
        let result = self.observer.call_host(id, &self.world.scratch.args);
        if let Ok(value) = &result
            && import_plain(host.result, value, &mut self.world.stack[base as usize..])
        {
            std::mem::forget(result);
            return Ok(());
        }
        self.take_result(host, base, result)
    }

    #[inline(never)]
    fn call_any_host(&mut self, args: Reg, id: HostId) -> Result {
        let (program, base) = (self.program, self.at(args) as u32);
        let host = &program.schema.hosts[id];
        // When a condition is tested is the VM's own business, so its calls are no events.
        if self.is_tracing && self.world.conditions.testing.is_none() {
            let args = self.traced_members(host.params, base);
            self.report(EventKind::Host { name: host.name.clone(), args });
        }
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
        self.take_result(host, base, result)
    }

    #[inline(never)]
    fn take_result(&mut self, host: &Host, base: u32, result: Reply) -> Result {
        let failure = |fault: Fault| fault.within(&format!("host fn `{}`", host.name));
        let result = result.map_err(Fault::new).map_err(failure)?;
        if host.result != TypeId::VOID {
            let mut slots = vec![];
            self.world.import(self.program, host.result, &result, &mut slots).map_err(failure)?;
            copy_slots(&mut self.world.stack[base as usize..], &slots);
        }
        Ok(())
    }

    /// Puts arguments in the scratch buffer, if all are numbers, bools or vectors.
    #[inline(always)]
    fn export_plain(&mut self, params: TypeId, base: u32) -> bool {
        let Type::Tuple(params) = &self.types()[params] else { return false };
        let (args, stack) = (&mut self.world.scratch.args, &self.world.stack);
        // None of them owns anything, so there is no need to look at each as `clear` would.
        while let Some(plain) = args.pop() {
            std::mem::forget(plain);
        }
        let mut at = base as usize;
        for &ty in params {
            match ty {
                TypeId::FLOAT => args.push(Value::Float(f64::from_bits(stack[at]))),
                TypeId::INT => args.push(Value::Int(stack[at] as i64)),
                TypeId::BOOL => args.push(Value::Bool(stack[at] != 0)),
                TypeId::VEC3 => {
                    args.push(Value::Vec3(Vec3::from_slots(&stack[at..])));
                    at += 2;
                }
                _ => return false,
            }
            at += 1;
        }
        true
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
