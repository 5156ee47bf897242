//! Statements: blocks, branches, loops and the ways out of them.

use super::builder::{Builder, Exits, Label, Mark, offset};
use super::constant::int_constant;
use crate::check::tree::{Expr, ExprKind, Intrinsic, LocalId};
use crate::program::{FnKind, Op, Reg, Topic};
use crate::syntax::deeper;
use crate::value::{Type, TypeId};

impl Builder<'_> {
    /// Runs an expression for its effects.
    pub fn statement(&mut self, expr: &Expr) {
        let outer_span = std::mem::replace(&mut self.span, expr.span);
        deeper(|| self.scoped(|builder| builder.run(expr)));
        self.span = outer_span;
    }

    fn run(&mut self, expr: &Expr) {
        match &expr.kind {
            ExprKind::Error | ExprKind::Const(_) => {}
            ExprKind::Block(items) => self.block(items, None),
            ExprKind::Let { value, .. } | ExprKind::Bind { value, .. } => self.statement(value),
            ExprKind::Assign { place, op, axes, value } => self.assign(place, *op, *axes, value),
            ExprKind::If { branches, otherwise } => {
                self.if_chain(branches, otherwise.as_deref(), None)
            }
            ExprKind::While { condition, body } => {
                let (top, end, mark) = (self.label_here(), self.label(), self.mark());
                self.enter_if(condition, end);
                let next_iteration = self.label();
                self.loop_body(body, Exits { mark, next_iteration, end });
                self.emit(Op::Loop { to: top.0 });
                self.place_label(end);
            }
            ExprKind::ForRange { local, start, end, inclusive, body } => {
                self.for_range(*local, [start, end], *inclusive, body);
            }
            ExprKind::ForEach { key, item, over, body } => self.for_each(*key, *item, over, body),
            ExprKind::Break | ExprKind::Continue => {
                let Some(exits) = self.loops.last() else { return };
                let is_break = matches!(expr.kind, ExprKind::Break);
                let to = if is_break { exits.end } else { exits.next_iteration };
                self.jump_out(exits.mark, to);
            }
            ExprKind::Return(value) => self.return_from(value.as_deref()),
            ExprKind::Fail(message) => self.emit_last(|this| Op::Fail { a: this.operand(message) }),
            ExprKind::Fire(fire) => self.emit_last(|this| this.fire(fire)),
            ExprKind::Emit { source, output, args } => {
                self.emit_last(|this| this.output(source, *output, args))
            }
            ExprKind::Remove(target) => {
                self.emit_last(|this| Op::Remove { a: this.operand(target), ty: target.ty })
            }
            ExprKind::Goto(state) => self.emit(Op::Goto { state: *state }),
            &ExprKind::Listen { ref source, reaction } => {
                let by_name = self.types().target_class(source.ty).is_some();
                self.emit_last(|this| Op::Listen { a: this.operand(source), by_name, reaction });
            }
            ExprKind::Wire(wire) => self.emit_last(|this| Op::Wire { index: this.wire(wire) }),
            ExprKind::Unwire(wire) => self.emit_last(|this| Op::Unwire { index: this.wire(wire) }),
            ExprKind::SpendWire => self.emit(Op::SpendWire),
            ExprKind::Wait(ticks) => self.wait(ticks),
            ExprKind::WaitUntil { condition, within } => {
                self.wait_until(condition, within.as_deref())
            }
            ExprKind::Every { period, body } => self.every(period, body),
            ExprKind::When { condition, body } => self.when(condition, body),
            // `compute` names each kind that has a value.
            _ => _ = self.value(expr),
        }
    }

    /// Its last item's value goes to `result`, if one is wanted.
    pub fn block(&mut self, items: &[Expr], result: Option<Reg>) {
        for (index, item) in items.iter().enumerate() {
            if let ExprKind::Let { local, value } = &item.kind {
                self.span = item.span;
                let register = self.allocate(self.body.locals[*local].ty);
                self.value_into(value, register);
                self.bind(*local, register);
            } else {
                self.run_for(item, result.filter(|_| index + 1 == items.len()));
            }
        }
    }

    fn run_for(&mut self, expr: &Expr, result: Option<Reg>) {
        match result {
            Some(d) => self.value_into(expr, d),
            None => self.statement(expr),
        }
    }

    pub fn if_chain(
        &mut self,
        branches: &[(Expr, Expr)],
        otherwise: Option<&Expr>,
        result: Option<Reg>,
    ) {
        let end = self.label();
        for (index, (condition, body)) in branches.iter().enumerate() {
            let next = self.label();
            self.scoped(|builder| {
                builder.enter_if(condition, next);
                builder.run_for(body, result);
            });
            if index + 1 < branches.len() || otherwise.is_some() {
                self.emit(Op::Jump { to: end.0 });
            }
            self.place_label(next);
        }
        if let Some(body) = otherwise {
            self.run_for(body, result);
        }
        self.place_label(end);
    }

    /// Goes on if a condition holds, with what it binds in scope, and otherwise goes to `skip`.
    fn enter_if(&mut self, condition: &Expr, skip: Label) {
        let ExprKind::Bind { local, value } = &condition.kind else {
            return self.jump_if(condition, false, skip);
        };
        // What is `none` owns nothing, so the way out has nothing to release.
        let register = self.allocate(value.ty);
        self.value_into(value, register);
        self.span = condition.span;
        self.scoped(|builder| {
            let jump = builder.presence(register, value.ty, false, skip);
            builder.emit(jump);
        });
        let tag = self.size(value.ty) - self.size(self.body.locals[*local].ty);
        self.bind(*local, offset(register, tag));
    }

    /// Leaves the registers as they were at the mark of `exits`.
    fn loop_body(&mut self, body: &Expr, exits: Exits) {
        let (mark, next_iteration) = (exits.mark, exits.next_iteration);
        self.loops.push(exits);
        self.statement(body);
        self.loops.pop();
        self.release_to(mark);
        self.place_label(next_iteration);
    }

    fn for_range(&mut self, local: LocalId, bounds: [&Expr; 2], inclusive: bool, body: &Expr) {
        let counter = self.allocate_slots(2);
        let last = offset(counter, 1);
        self.value_into(bounds[0], counter);
        let (next_iteration, end) = (self.label(), self.label());
        if let [Some(first), Some(limit)] = bounds.map(int_constant)
            && first < limit
        {
            self.number(last, (limit - i64::from(!inclusive)) as u64);
        } else if inclusive {
            self.value_into(bounds[1], last);
            self.emit(Op::IfIntLt { a: last, b: counter, to: end.0 });
        } else {
            self.value_into(bounds[1], last);
            self.emit(Op::IfIntLe { a: last, b: counter, to: end.0 });
            self.emit(Op::IntAddK { d: last, a: last, k: -1 });
        }
        self.bind(local, counter);
        self.keep(last, TypeId::INT, String::new());
        let top = self.label_here();
        self.loop_body(body, Exits { mark: self.mark(), next_iteration, end });
        self.emit(Op::CountUp { a: counter, to: top.0 });
        self.place_label(end);
    }

    /// A map is walked as two lists, so that a waiting loop's place in it can be saved.
    fn for_each(&mut self, key: Option<LocalId>, item: LocalId, over: &Expr, body: &Expr) {
        let mut walks = vec![];
        let is_map = matches!(self.types()[over.ty], Type::Map(..));
        if is_map {
            let map = self.value(over);
            let columns = key.map(|key| (key, Intrinsic::Keys)).into_iter();
            for (local, column) in columns.chain([(item, Intrinsic::Values)]) {
                let ty = self.program.schema.types.intern(Type::List(self.body.locals[local].ty));
                let list = self.allocate_slots(2);
                self.native(column, vec![(map, over.ty)], ty, list);
                self.start_walk(list, ty);
                walks.push((local, list));
            }
        } else {
            let list = self.allocate_slots(2);
            self.value_into(over, list);
            self.start_walk(list, over.ty);
            walks.push((item, list));
        }

        let (top, next_iteration, end) = (self.label_here(), self.label(), self.label());
        let mark = self.mark();
        for &(local, a) in &walks {
            let ty = self.body.locals[local].ty;
            let d = self.allocate(ty);
            self.emit(Op::NextItem { d, a, size: self.size(ty) as u8, to: end.0 });
            self.retain(d, ty);
            self.bind(local, d);
        }
        if let Some(key) = key.filter(|_| !is_map) {
            let d = self.allocate_slots(1);
            self.emit(Op::IntAddK { d, a: offset(walks[0].1, 1), k: -1 });
            self.bind(key, d);
        }
        if matches!(self.types()[self.body.locals[item].ty], Type::Entity(_)) {
            let present = self.label();
            self.track(self.local(item), Topic::STATE);
            self.emit(Op::IfEntity { a: self.local(item), exists: true, to: present.0 });
            self.jump_out(mark, next_iteration);
            self.place_label(present);
        }
        self.loop_body(body, Exits { mark, next_iteration, end });
        self.emit(Op::Loop { to: top.0 });
        self.place_label(end);
    }

    fn start_walk(&mut self, list: Reg, ty: TypeId) {
        self.hold(list, ty);
        self.number(offset(list, 1), 0);
        self.keep(offset(list, 1), TypeId::INT, String::new());
    }

    fn jump_out(&mut self, mark: Mark, to: Label) {
        self.leave_to(mark, |this| this.emit(Op::Jump { to: to.0 }));
    }

    pub fn return_from(&mut self, value: Option<&Expr>) {
        let here = self.mark();
        let is_answer = matches!(self.kind(), FnKind::Command | FnKind::Condition);
        let mut result = None;
        match value {
            Some(value) if value.ty == TypeId::VOID => self.statement(value),
            Some(value) if is_answer => {
                let a = self.operand(value);
                self.emit(Op::Answer { a, ty: value.ty });
            }
            Some(value) => {
                let borrowed = self.in_place(value).filter(|_| !self.is_counted(value.ty));
                let a = borrowed.unwrap_or_else(|| {
                    let a = self.allocate(value.ty);
                    self.value_into(value, a);
                    a
                });
                result = Some((a, self.size(value.ty)));
            }
            None => {}
        }
        self.leave_to(Mark::EMPTY, |this| match result {
            Some((a, 1)) => this.emit(Op::ReturnOne { a }),
            Some((a, size)) => {
                this.copy(0, a, size);
                this.emit(Op::Return);
            }
            None => this.emit(Op::Return),
        });
        self.reset(here);
    }
}
