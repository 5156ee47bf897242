//! Run-time wires, listeners, overlaps and ignored pairs.

use rustc_hash::FxHashMap;
use tickwire_vm::sort::SharedSort;

use super::{Restorer, Result, check_limit, damaged, require, too_large};
use crate::id::enumerate;
use crate::program::{FnId, FnKind, InputId, OutputId, ReactionId};
use crate::runtime::{Closure, Handle, Wire};
use crate::save::datum::Tagged;
use crate::save::format::{self, Id};
use crate::save::labels::name_in;
use crate::value::TypeId;

impl<'a> Restorer<'a> {
    pub(super) fn wiring(&mut self) -> Result {
        let (save, limits) = (self.save, self.world.limits());
        let listeners: usize = save.listeners.iter().map(|listener| listener.sources.len()).sum();
        check_limit(save.wires.len() + listeners, limits.wires, "run-time wires and listeners")?;
        check_limit(save.overlaps.len(), limits.contacts, "overlapping pairs")?;
        for wire in &save.wires {
            self.wire(wire)?;
        }
        self.listeners()?;
        for entity in Vec::from_iter(self.world.handles()) {
            self.build().activate(entity);
        }
        let (overlaps, ignores) = (self.pairs(&save.overlaps)?, self.pairs(&save.ignores)?);
        self.build().set_space(overlaps, ignores);
        Ok(())
    }

    fn pairs(&self, saved: &[(Id, Id)]) -> Result<Vec<(u64, u64)>> {
        let is_in_order = saved.is_sorted_by(|a, b| a < b) && saved.iter().all(|(a, b)| a <= b);
        require(is_in_order, "its pairs of entities are out of order")?;
        saved.iter().map(|&(a, b)| Ok((self.recreated(a)?.0, self.recreated(b)?.0))).collect()
    }

    fn wire(&mut self, saved: &'a format::Wire) -> Result {
        require(
            saved.delay >= 0 && saved.times.is_none_or(|times| times > 0),
            "a wire is out of range",
        )?;
        let source = self.recreated(saved.source)?;
        // Whoever waits for the end of an entity that the edit has deleted is still told of it.
        let awaits_removal = saved.closure.is_none()
            && self.labels.outputs.find(&saved.output) == Some(OutputId::ON_REMOVE);
        if self.existing(saved.source)?.is_none() && !awaits_removal {
            return Ok(());
        }
        let by_name = !matches!(saved.target.tagged(), Some(Tagged::Entity(_)));
        let target =
            self.value(if by_name { TypeId::TARGET } else { TypeId::ENTITY }, &saved.target)?;
        let target = target.ok_or_else(|| damaged("a wire has no target"))?[0];
        let is_plain = |input: InputId| {
            self.program.schema.inputs[input].params == TypeId::NO_PARAMS && !by_name
        };
        let fits = |input| saved.closure.is_some() || is_plain(input);
        let input = self.labels.inputs.find_fitting(&saved.input, fits);
        let (Some(output), Some(input)) = (self.output(source, &saved.output), input) else {
            let (output, input) = (name_in(&saved.output), name_in(&saved.input));
            let misfit = format!("a wire from `{output}` to `{input}` fits nothing");
            return self.lose(&misfit, "it is dropped");
        };
        let mut wire = Wire {
            serial: 0,
            output,
            input,
            target,
            by_name,
            delay: self.ticks(saved.delay),
            left: saved.times,
            pc: self.sender(source, saved.at)?,
            closure: None,
        };
        if self.world.has_ended(&wire) {
            return Ok(());
        }
        if let Some(saved) = &saved.closure {
            let Some(closure) = self.closure(output, saved)? else {
                self.drop_changed(source, self.code(saved.code)?, "the wire is dropped");
                return Ok(());
            };
            wire.closure = Some(closure.into());
        }
        self.build().add_wire(source, wire).map_err(too_large)
    }

    /// Of several with one name, the one that the source's class declares.
    fn output(&self, source: Handle, label: &str) -> Option<OutputId> {
        let (schema, outputs) = (&self.program.schema, &self.labels.outputs);
        let is_declared = |output| {
            let mut lineage = schema.lineage(self.world.class_of(self.program, source));
            lineage.any(|class| schema.classes[class].outputs.contains(&output))
        };
        let declared = outputs.find_fitting(label, is_declared).filter(|_| self.is_edited);
        declared.or(outputs.find(label)).or(outputs.namesakes(label).last().copied())
    }

    /// `None` if its code has changed. Its slots borrow.
    fn closure(&mut self, output: OutputId, saved: &'a format::Closure) -> Result<Option<Closure>> {
        let (schema, maker) = (&self.program.schema, self.handle(Some(saved.maker))?);
        let function = self.find_for(maker, self.code(saved.code)?);
        let passed = schema.outputs[output].params;
        let takes_output = |&function: &FnId| {
            self.index
                .wired_output(function)
                .is_some_and(|own| schema.outputs[own].params == passed)
        };
        let Some(function) = function.filter(takes_output) else { return Ok(None) };
        let slots =
            self.registers(self.program.entry(function), &saved.locals, schema.types.size(passed))?;
        Ok(slots.map(|slots| Closure { function, maker, slots }))
    }

    /// One whose code has changed is left out, and is then started like a new one.
    fn listeners(&mut self) -> Result {
        let schema = &self.program.schema;
        let reactions = enumerate(&schema.reactions).map(|(id, reaction)| (reaction.function, id));
        let reactions: FxHashMap<FnId, ReactionId> = reactions
            .filter(|&(function, _)| matches!(schema.functions[function].kind, FnKind::Reaction(_)))
            .collect();
        let mut all: Vec<(Handle, ReactionId, Handle)> = vec![];
        for saved in &self.save.listeners {
            let Some(owner) = self.existing(saved.owner)? else { continue };
            let function = self.find_for(owner, self.code(saved.code)?);
            let Some(&reaction) = function.and_then(|function| reactions.get(&function)) else {
                require(self.is_edited, "it has a listener that the level lacks")?;
                continue;
            };
            self.plan.listening.insert((owner, reaction));
            for &source in &saved.sources {
                if let Some(source) = self.existing(source)? {
                    all.push((source, reaction, owner));
                }
            }
        }
        all.shared_sort();
        all.dedup();
        for (source, reaction, owner) in all {
            self.build().add_listener(source, reaction, owner);
        }
        Ok(())
    }
}
