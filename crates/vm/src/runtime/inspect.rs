//! Questions about a world that change nothing, for the prompt and the other tools.

use super::World;
use super::frame::Frame;
use super::ids::{Handle, NameId};
use super::keys::Named;
use super::timers::{Message, TimerKind, TimerState};
use super::wiring::Wire;
use crate::program::{Candidate, Choices, FnId, InputId, KeyRole, Op, OutputId, Pc, Program};
use crate::span::Span;
use crate::value::{EntityRef, Text, TypeId, Value, matches_wildcard};

/// A wait, a `when` or a delayed fire.
#[derive(Clone, Debug)]
pub struct Pending {
    /// As in [`super::Cause`].
    pub serial: u64,
    /// Who waits, or who sent it. A sender may be `none` by now.
    pub owner: Handle,
    /// The ticks until it is due, if time alone can make it so.
    pub left: Option<i64>,
    /// The instruction that made it.
    pub pc: Option<Pc>,
    pub kind: PendingKind,
    /// Those that the code of a `wait until` can name, the outermost first.
    pub locals: Vec<(String, TypeId, Value)>,
}

#[derive(Clone, Debug)]
pub enum PendingKind {
    Wait,
    Until,
    Every,
    When,
    Fire { target: Text, input: InputId, args: Vec<Value>, caller: Option<EntityRef> },
}

/// A wire made at run time.
#[derive(Clone, Debug)]
pub struct WireInfo {
    pub output: OutputId,
    /// An entity or a target.
    pub target: Value,
    pub input: InputId,
    pub delay: i64,
    pub span: Option<Span>,
}

/// A handler or `fn` that is running.
#[derive(Clone, Debug)]
pub struct FrameInfo {
    pub this: Handle,
    pub caller: Handle,
    pub activator: Handle,
    pub function: FnId,
    /// The instruction that is running, or next to run.
    pub pc: Pc,
    base: usize,
}

/// Something that a player could do to an entity in its present state, if the guard allows.
#[derive(Clone, Copy, Debug)]
pub struct Choice<'a> {
    pub input: InputId,
    pub action: &'a crate::program::Action,
}

impl World {
    /// The entities whose names fit a name or a pattern.
    pub fn named(&self, pattern: &[u8]) -> Vec<Handle> {
        if !pattern.contains(&b'*') {
            let Some(name) = self.names.find(&self.heap, pattern) else { return vec![] };
            return self.entities.existing(&self.names.all[name].entities).collect();
        }
        let fits = |&entity: &Handle| {
            let name = self.name_of(entity);
            name != NameId::EMPTY && matches_wildcard(pattern, self.names.text(&self.heap, name))
        };
        self.handles().filter(fits).collect()
    }

    pub fn state_path<'a>(&self, program: &'a Program, entity: Handle) -> &'a str {
        program.state_path(self.entities[entity].vtable)
    }

    /// Each key by its map spelling, with the text that `get_key` gives. The pairs that no key
    /// spells stand in the place of their list.
    pub fn keys_as_text(&self, program: &Program, entity: Handle) -> Vec<(Text, Text)> {
        let schema = &program.schema;
        let mut named: Vec<(&[u8], Named)> = vec![];
        for &id in &schema.classes[self.class_of(program, entity)].keys {
            let key = &schema.keys[id];
            let spelling = key.spelling.as_ref().map_or(key.name.as_bytes(), Text::as_bytes);
            match key.role {
                KeyRole::Spent | KeyRole::History(_) | KeyRole::Variable => {}
                KeyRole::Part | KeyRole::Outer | KeyRole::RowVariable => {}
                KeyRole::Rest => named.extend(self.pairs(program, entity, id)),
                KeyRole::Plain | KeyRole::Flag { .. } => {
                    named.push((spelling, Named { key: id, pair: None, ty: key.ty }))
                }
            }
        }
        let text = |(name, key): (&[u8], Named)| {
            let mut text = vec![];
            self.with_named(program, entity, key, |slots| {
                self.write_map_text(program, key.ty, slots, &mut text)
            });
            (name.into(), text.into())
        };
        named.into_iter().map(text).collect()
    }

    /// In the order made.
    pub fn pending(&self, program: &Program) -> Vec<Pending> {
        self.timers().map(|timer| self.describe(program, timer)).collect()
    }

    /// Those of one entity.
    pub fn pending_of(&self, program: &Program, owner: Handle) -> Vec<Pending> {
        let ids = self.timers.siblings(self.entities[owner].timers);
        ids.map(|id| self.describe(program, self.timer(id))).collect()
    }

    fn describe(&self, program: &Program, timer: TimerState) -> Pending {
        let kind = match timer.kind {
            TimerKind::Wait => PendingKind::Wait,
            TimerKind::Until => PendingKind::Until,
            TimerKind::Every => PendingKind::Every,
            TimerKind::When => PendingKind::When,
            TimerKind::Fire => {
                let Message { to, input } = timer.message;
                let params = program.schema.inputs[input].params;
                PendingKind::Fire {
                    target: self.receiver_text(program, to),
                    input,
                    args: self.exporter(program).members(params, timer.slots),
                    caller: self.role_ref(program, timer.roles.0),
                }
            }
        };
        let locals = match timer.frames().last() {
            Some((pc, base)) if timer.kind == TimerKind::Until => {
                self.named_values(program, pc - 1, &timer.slots[base..])
            }
            _ => vec![],
        };
        let TimerState { serial, owner, left, pc, .. } = timer;
        Pending { serial, owner, left, pc: pc.checked_sub(1), kind, locals }
    }

    /// The run-time wires from an entity's outputs.
    pub fn wires(&self, program: &Program, entity: Handle) -> Vec<WireInfo> {
        let describe = |wire: &Wire| WireInfo {
            output: wire.output,
            target: self.export(program, wire.target_type(), &[wire.target]),
            input: wire.input,
            delay: wire.delay,
            span: program.site(wire.pc.wrapping_sub(1)).map(|site| site.span),
        };
        self.wires_from(entity).map(describe).collect()
    }

    /// What is running, the innermost first.
    pub fn running(&self, program: &Program) -> impl Iterator<Item = FrameInfo> {
        self.frames.iter().rev().filter(|frame| frame.pc > Op::ENDED).filter_map(|frame| {
            let Frame { this, caller, activator, base, .. } = *frame;
            let pc = frame.current();
            let function = program.site(pc)?.function;
            Some(FrameInfo { this, caller, activator, function, pc, base: base as usize })
        })
    }

    /// The locals that a frame's source can name, the outermost first.
    pub fn locals(&self, program: &Program, frame: &FrameInfo) -> Vec<(String, TypeId, Value)> {
        self.named_values(program, frame.pc, &self.stack[frame.base..])
    }

    fn named_values(
        &self,
        program: &Program,
        pc: Pc,
        registers: &[u64],
    ) -> Vec<(String, TypeId, Value)> {
        let mut locals = vec![];
        for held in program.held_at(pc).filter(|held| !held.name.is_empty()) {
            let value = self.export(program, held.ty, &registers[usize::from(held.register)..]);
            locals.push((held.name.clone(), held.ty, value));
        }
        locals.reverse();
        locals
    }

    /// The values that a list of choices stands for now. An entity that is gone is not among them.
    pub fn candidates(&self, program: &Program, choices: &Choices) -> Vec<Value> {
        let value = |entity| Value::Entity(self.entity_ref(program, entity));
        let mut values = vec![];
        for candidate in &choices.values {
            match *candidate {
                Candidate::Value(ref constant) => values.push(constant.clone()),
                Candidate::Entity(placed) => {
                    let entity = self.entities.get(self.placed[placed.index()]);
                    values.extend(entity.map(|entity| value(entity.handle)));
                }
                Candidate::Each(class) => {
                    let is_one = |&entity: &Handle| {
                        program.is_subclass(self.class_of(program, entity), class)
                    };
                    values.extend(self.handles().filter(is_one).map(value));
                }
            }
        }
        values
    }

    /// How many combinations of arguments an action has now, and the one of a number if there are so
    /// many. Gives nothing if they cannot be listed.
    pub fn arguments(
        &self,
        program: &Program,
        action: &crate::program::Action,
        mut index: usize,
    ) -> Option<(usize, Option<Vec<Value>>)> {
        let (mut count, mut args) = (1_usize, vec![]);
        for choices in action.choices.as_ref()? {
            let mut all = self.candidates(program, choices);
            count = count.saturating_mul(all.len());
            if let Some(at) = index.checked_rem(all.len()) {
                index /= all.len();
                args.push(all.swap_remove(at));
            }
        }
        Some((count, (count > 0 && index == 0).then_some(args)))
    }

    /// In the order declared, the base's first. An input that overrides an action is one too.
    pub fn choices<'a>(&self, program: &'a Program, entity: Handle) -> Vec<Choice<'a>> {
        let (schema, vtable) = (&program.schema, &program.vtables[self.entities[entity].vtable]);
        let lineage: Vec<_> = schema.lineage(vtable.class).collect();
        let mut choices: Vec<Choice> = vec![];
        for declared in lineage.iter().rev().flat_map(|&class| &schema.classes[class].handlers) {
            let input = declared.input;
            if declared.action.is_some() && choices.iter().all(|choice| choice.input != input) {
                let action = schema.action(vtable.class, vtable.state, input);
                choices.extend(action.map(|action| Choice { input, action }));
            }
        }
        choices
    }
}
