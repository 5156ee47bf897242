//! Fires, emits, wires, spawns, and the statements that wait.

use super::builder::Builder;
use super::load::Owner;
use crate::check::tree::{Expr, ExprKind, Fire, Wire};
use crate::program::{
    FireOperands, FnKind, KeyId, Op, OutputId, Pc, Reg, SpawnOperands, Test, VtableId, WireOperands,
};
use crate::syntax::Diagnostic;
use crate::value::{ClassId, TypeId};

impl Builder<'_> {
    pub fn output(&mut self, source: &Expr, output: OutputId, args: &[Expr]) -> Op {
        if self.known_owner(source) == Some(Owner::Own) && args.is_empty() {
            return Op::EmitOwn { args: self.free_register(), output };
        }
        let entity = self.operand_before(source, args);
        Op::Emit { entity, args: self.arguments(args), output }
    }

    pub fn fire(&mut self, fire: &Fire) -> Op {
        let options = [&fire.delay, &fire.activator];
        let target = self
            .operand_before(&fire.target, fire.args.iter().chain(options.into_iter().flatten()));
        let (by_name, input) = (self.types().target_class(fire.target.ty), fire.input);
        if by_name.is_none() && options.into_iter().all(Option::is_none) && !fire.relayed {
            return self.fire_at(target, fire);
        }
        // The arguments must lie on top, but are computed first.
        let [delay, activator] =
            options.map(|option| option.as_ref().map(|_| self.allocate_slots(1)));
        let (mark, args) = (self.mark(), self.free_register());
        for arg in &fire.args {
            self.value(arg);
        }
        for (option, register) in
            options.into_iter().flatten().zip([delay, activator].into_iter().flatten())
        {
            self.value_into(option, register);
        }
        self.reset(mark);
        let (relayed, wired) = (fire.relayed, self.kind() == FnKind::Wire);
        let operands =
            FireOperands { target, by_name, input, args, delay, activator, relayed, wired };
        self.program.fires.push(operands);
        Op::Fire { index: self.program.fires.len() as u32 - 1 }
    }

    /// The instruction names the entity's class until the vtables are made.
    fn fire_at(&mut self, entity: Reg, fire: &Fire) -> Op {
        let sole = match &fire.args[..] {
            [sole] if self.size(sole.ty) == 1 && !self.is_counted(sole.ty) => self.in_place(sole),
            _ => None,
        };
        let args = if sole.is_some() { self.allocate_slots(1) } else { self.arguments(&fire.args) };
        let likely = VtableId(self.types().entity_class(fire.target.ty).unwrap_or_default().0);
        Op::FireAt { entity, args, a: sole.unwrap_or(args), input: fire.input, likely, to: 0 }
    }

    pub fn wire(&mut self, wire: &Wire) -> u32 {
        let source = self.value(&wire.source);
        let times = wire.times.as_ref().map(|_| self.allocate_slots(1));
        let target = self.value(&wire.target);
        let delay = self.allocate_slots(1);
        match &wire.delay {
            Some(value) => self.value_into(value, delay),
            None => self.number(delay, 0),
        }
        if let (Some(value), Some(d)) = (&wire.times, times) {
            self.value_into(value, d);
        }
        for &local in wire.closure.iter().flat_map(|closure| &closure.1) {
            let ty = self.body.locals[local].ty;
            let d = self.allocate(ty);
            self.copy(d, self.local(local), self.size(ty));
        }
        self.program.wires.push(WireOperands {
            source,
            source_type: wire.source.ty,
            output: wire.output,
            target,
            target_type: wire.target.ty,
            input: wire.input,
            delay,
            times,
            closure: wire.closure.as_ref().map(|closure| closure.0),
        });
        self.program.wires.len() as u32 - 1
    }

    pub fn spawn(&mut self, class: ClassId, keys: &[(KeyId, Expr)], d: Reg) {
        let span = self.span;
        let registers = self.operand_list(&Vec::from_iter(keys.iter().map(|key| &key.1)));
        let schema = &self.program.schema;
        let is_given = |key: KeyId| {
            keys.iter().any(|given| schema.keys[given.0].home == schema.keys[key].home)
        };
        let mut setup = schema.classes[class].setup.clone();
        setup.retain(|&step| match schema.functions[step].kind {
            FnKind::Setup(Some(key)) => !is_given(key),
            _ => true,
        });
        let keys = keys.iter().map(|key| key.0).zip(registers).collect();
        self.program.spawns.push(SpawnOperands { class, keys, setup });
        self.span = span;
        self.emit(Op::Spawn { d, index: self.program.spawns.len() as u32 - 1 });
    }

    /// The temporaries of a value that is half computed could not be saved.
    fn require_no_open_value(&mut self) {
        if self.open_values > 0 {
            let message = "a handler cannot wait while it computes a value";
            let error = Diagnostic::error("misplaced-wait", self.span, message);
            self.fail(error.hint("wait first, in a statement of its own"));
        }
    }

    pub fn wait(&mut self, ticks: &Expr) {
        self.require_no_open_value();
        let live = self.free_register();
        // Nothing that it was computed from may outlast the wait.
        let a = self.value(ticks);
        self.emit(Op::Wait { a, live });
    }

    pub fn wait_until(&mut self, condition: &Expr, within: Option<&Expr>) {
        self.require_no_open_value();
        let limit = within.map(|ticks| self.value(ticks));
        if let Some(limit) = limit {
            self.keep(limit, TypeId::TIME, String::new());
        }
        let (live, to) = (self.free_register(), self.label_here().0);
        let (a, test) = self.tested(condition);
        self.emit(match limit {
            Some(limit) => Op::UntilWithin { a, limit, live, to },
            None => Op::Until { a, live, to },
        });
        self.add_test(self.program.code.len() - 1, test);
    }

    pub fn every(&mut self, period: &Expr, body: &Expr) {
        let turn = self.label();
        let repeat = |builder: &mut Self| {
            builder.emit_last(|this| Op::Repeat { a: this.operand(period), to: turn.0 });
        };
        self.scoped(repeat);
        self.emit(Op::Return);
        self.place_label(turn);
        self.scoped(repeat);
        if body.contains(|part| matches!(part.kind, ExprKind::Wait(_) | ExprKind::WaitUntil { .. }))
        {
            self.emit(Op::ReturnIfBusy);
        }
        self.statement(body);
    }

    pub fn when(&mut self, condition: &Expr, body: &Expr) {
        let (watch, mark) = (self.program.code.len(), self.mark());
        self.emit(Op::Watch);
        let (a, test) = self.tested(condition);
        self.emit(Op::ReturnUnlessRisen { a });
        self.release_to(mark);
        self.add_test(watch, Test { body: self.program.code.len() as Pc, ..test });
        self.statement(body);
    }

    /// `waiter` is the instruction that makes its condition wait.
    fn add_test(&mut self, waiter: usize, test: Test) {
        self.program.sites[waiter].test = self.program.tests.len() as u32;
        self.program.tests.push(test);
    }
}
