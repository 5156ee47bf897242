//! The instructions that are too rare or too slow to have a place in the loop of `interpret`.

use super::Machine;
use super::window::copy_slots;
use crate::program::{Builtin, InputId, Op, Pc, Reg, Topic};
use crate::runtime::Handle;
use crate::runtime::budget::BYTES_PER_STEP;
use crate::runtime::fault::{Fault, Result};
use crate::runtime::ids::NameId;
use crate::value::arithmetic::float;
use crate::value::{Text, TypeId, Value};

impl Machine<'_> {
    #[inline(never)]
    pub(super) fn execute(&mut self, op: &Op) -> Result {
        let program = self.program;
        match *op {
            // The loop leaves these only when they are about to fault.
            Op::Loop { .. } | Op::CountUp { .. } => self.world.spend(1)?,
            Op::GetKey { entity, .. }
            | Op::GetKey3 { entity, .. }
            | Op::SetKey { entity, .. }
            | Op::SetKey3 { entity, .. }
            | Op::KeyIntAdd { entity, .. } => {
                return Err(Fault::no_entity(Handle(self.get(entity))));
            }
            Op::GetOwnItem { at, b, .. } => {
                let list = self.world.arena[self.world.top().keys as usize + usize::from(at)];
                return Err(Fault::out_of_range(self.get(b) as i64, self.world.heap[list].len));
            }

            Op::Zero { d, count } => {
                let at = self.at(d);
                self.world.stack[at..at + usize::from(count)].fill(0);
            }
            Op::FloatRem { d, a, b } => {
                let [a, b] = [a, b].map(|register| f64::from_bits(self.get(register)));
                self.put(d, [float::rem(a, b)?.to_bits()]);
            }
            Op::GetItem { d, a, b, size } => {
                if !self.copy_item(d, a, self.get(b), size) {
                    let len = self.world.heap[self.get(a)].len;
                    return Err(Fault::out_of_range(self.get(b) as i64, len));
                }
            }
            Op::NextItem { d, a, size, to } => {
                let cursor = self.get(a + 1);
                if self.copy_item(d, a, cursor, size) {
                    self.put(a + 1, [cursor + 1]);
                } else {
                    self.world.top_mut().pc = to;
                }
            }
            Op::BeginSearch { class, .. } | Op::Nearest { class, .. } => {
                self.keep_members(class)?;
                self.world.top_mut().pc -= 1;
            }

            Op::Moved { entity } => self.moved(Handle(self.get(entity)))?,
            Op::MovedSelf => self.moved(self.world.top().this)?,
            Op::EmitOwn { args, output } => self.emit_op(self.world.top().this, args, output)?,
            Op::Emit { entity, args, output } => {
                self.emit_op(Handle(self.get(entity)), args, output)?
            }
            Op::Constant { d, index } => self.make_constant(d, index as usize)?,
            Op::Now { d } => {
                self.world.conditions.poll(&mut self.world.timers, true);
                self.put(d, [self.world.now as u64]);
            }
            Op::ById { d, id } => self.put(d, [self.world.by_id(id).unwrap_or_default().0]),
            Op::CompareText { d, a, b } => {
                let [a, b] = [a, b].map(|text| self.world.heap.text(self.get(text)));
                let (order, work) = (a.cmp(b), a.len().min(b.len()));
                self.put(d, [order as i64 as u64]);
                self.world.spend(work / BYTES_PER_STEP)?;
            }
            Op::GetBuiltin { d, entity, key } => {
                let slots = self.world.builtin(program, self.readable(self.get(entity))?, key);
                let (at, size) = (self.at(d), self.types().size(Builtin::ALL[key as usize].2));
                copy_slots(&mut self.world.stack[at..], &slots[..size]);
            }
            Op::GetFlagAt { d, a } => {
                let at = self.flag(a)?;
                self.world.track(Handle::WORLD, Topic(at));
                self.put(d, [self.world.arena[at as usize]]);
            }

            Op::Edit { index, dirty } => self.edit_other(&program.edits[index as usize], dirty)?,
            Op::NameOf { d, a } => self.put(d, [self.world.name_of(Handle(self.get(a))).0.into()]),
            Op::NameText { d, a } => self.put(d, [self.world.spelling(NameId(self.get(a) as u32))]),
            Op::Is { d, a, class } => {
                self.put(d, [self.is_of_class(Handle(self.get(a)), class).into()])
            }
            Op::InState { d, a, state } => {
                let entity = self.world.entities.get(Handle(self.get(a)));
                let is_in = entity.is_some_and(|entity| program.is_in_state(entity.vtable, state));
                self.put(d, [is_in.into()]);
            }

            Op::Call { args, to } => self.call(self.world.top().this, args, to)?,
            Op::CallWorld { args, to } => self.call(Handle::WORLD, args, to)?,
            Op::CallOn { entity, args, to } => self.call_on(entity, args, to)?,
            Op::CallMethod { entity, args, method } => {
                let found = self.world.entities.readable(Handle(self.get(entity)));
                let pc =
                    found.and_then(|found| program.method(found.vtable, method)).or_else(|| {
                        // Without an entity, any override tells which arguments to release.
                        let mut all =
                            program.schema.classes.iter().flat_map(|class| &class.methods);
                        all.find(|known| known.0 == method).map(|known| program.entry(known.1))
                    });
                self.call_on(entity, args, pc.unwrap_or(Op::ENDED))?;
            }
            Op::CallSuper { args, input } => self.call_super(args, input)?,
            Op::Answer { a, ty } => {
                self.world.answer = Some(match ty {
                    TypeId::BOOL => Value::Bool(self.get(a) != 0),
                    _ => self.world.export(program, ty, self.slots(a)),
                });
            }
            Op::Fail { a } => {
                return Err(Fault::new(Text::decode(self.world.heap.text(self.get(a)))));
            }

            Op::FireAt { entity, args, a, input, .. } => {
                self.put(args, [self.get(a)]);
                self.fire_at(entity, args, input)?;
            }
            Op::Fire { index } => self.fire(&program.fires[index as usize])?,
            Op::Spawn { d, index } => self.spawn(d, &program.spawns[index as usize])?,
            Op::Remove { a, ty } => self.remove_op(a, ty)?,
            Op::Listen { a, by_name, reaction } => self.listen(a, by_name, reaction)?,
            Op::Wire { index } => self.wire(&program.wires[index as usize])?,
            Op::Unwire { index } => self.unwire(&program.wires[index as usize]),
            Op::SpendWire => self.spend_running_wire(),

            Op::Wait { a, live } => self.wait(self.get(a) as i64, live)?,
            Op::UntilWithin { a, limit, live, .. } => {
                self.until(self.get(a) != 0, Some(self.get(limit) as i64), live)?;
            }
            Op::Repeat { a, to } => self.repeat(self.get(a) as i64, to)?,
            Op::ReturnIfBusy => self.return_if_busy(),
            Op::Watch => self.watch()?,

            Op::Poll => self.world.conditions.poll(&mut self.world.timers, false),

            Op::Track { entity, topic } => self.world.track(Handle(self.get(entity)), topic),
            Op::TrackWorld { topic } => self.world.track(Handle::WORLD, topic),
            Op::Wake { entity, topic } => self.wake(Handle(self.get(entity)), topic),
            Op::WakeOwn { topic } => self.wake(self.world.top().this, topic),
            Op::WakeWorld { topic } => self.wake(Handle::WORLD, topic),
            Op::WakeLikelyOwn { likely } => self.wake(self.world.top().this, likely.topic()),
            Op::WakeLikelyWorld { likely } => self.wake(Handle::WORLD, likely.topic()),
            _ => unreachable!("`interpret` runs the others itself"),
        }
        Ok(())
    }

    /// Borrows an item of a list, if it has that one.
    fn copy_item(&mut self, d: Reg, list: Reg, index: u64, size: u8) -> bool {
        let (at, list, size) = (self.at(d), self.get(list), usize::from(size));
        let item = self.world.heap[list].slots.chunks(size).nth(index as usize);
        let Some(item) = item else { return false };
        copy_slots(&mut self.world.stack[at..], item);
        true
    }

    /// The world keeps one reference for good.
    fn make_constant(&mut self, d: Reg, index: usize) -> Result {
        let (ty, value) = &self.program.constants[index];
        let slot = self.with_imported(*ty, value, |machine, slots| {
            machine.world.heap.retain_value(machine.types(), *ty, slots);
            Ok(slots[0])
        })?;
        // Whether this tick is the first to need it must not change what the tick costs.
        self.world.heap.work = 0;
        let constants = &mut self.world.constants;
        constants.resize(constants.len().max(index + 1), 0);
        constants[index] = slot;
        self.put(d, [slot]);
        Ok(())
    }

    /// Lends `use_slots` a value's slots.
    pub(super) fn with_imported<T>(
        &mut self,
        ty: TypeId,
        value: &Value,
        use_slots: impl FnOnce(&mut Self, &[u64]) -> Result<T>,
    ) -> Result<T> {
        let mut slots = std::mem::take(&mut self.world.scratch.slots);
        slots.clear();
        self.world.import(self.program, ty, value, &mut slots)?;
        let result = use_slots(self, &slots);
        self.world.heap.release_value(self.types(), ty, &slots);
        self.world.scratch.slots = slots;
        result
    }

    /// The place in the arena of the flag that a register refers to.
    pub(super) fn flag(&self, register: Reg) -> Result<u32> {
        match self.get(register) {
            0 => Err(Fault::new("this reference to a flag is none")),
            at => Ok(at as u32),
        }
    }

    fn call_on(&mut self, entity: Reg, args: Reg, pc: Pc) -> Result {
        let this = self.readable(self.get(entity)).inspect_err(|_| {
            let params =
                self.program.function_at(pc).map_or(TypeId::NO_PARAMS, |callee| callee.params);
            self.discard(params, self.at(args) as u32);
        })?;
        self.call(this, args, pc)
    }

    fn call_super(&mut self, args: Reg, input: InputId) -> Result {
        let (program, frame) = (self.program, *self.world.top());
        let running = program.sites[frame.current() as usize].function;
        let vtable = &program.vtables[self.world.entities[frame.this].vtable];
        let handlers = program.schema.handlers(vtable.class, vtable.state, input);
        let next =
            handlers.map(|handler| handler.function).skip_while(|&found| found != running).nth(1);
        match next {
            Some(function) => self.call(frame.this, args, program.entry(function)),
            None => {
                self.discard(program.schema.inputs[input].params, self.at(args) as u32);
                Ok(())
            }
        }
    }
}
