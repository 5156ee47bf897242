//! Expressions that have a value.

use super::builder::{Builder, offset};
use crate::check::tree::{Expr, ExprKind, LocalId};
use crate::program::{Builtin, Edit, EditAction, Home, Op, Reg, Root, Search, Step, Topic};
use crate::syntax::ast::{BinaryOp, UnaryOp};
use crate::syntax::deeper;
use crate::value::{Type, TypeId, Value};

/// More parts in one instruction would be faster, but take more registers.
pub const PRINTED_AT_ONCE: usize = 6;

impl Builder<'_> {
    /// Computes an owned value into `d`, which nothing else may read meanwhile.
    pub fn value_into(&mut self, expr: &Expr, d: Reg) {
        let outer_span = std::mem::replace(&mut self.span, expr.span);
        self.open_values += 1;
        deeper(|| self.scoped(|builder| builder.compute(expr, d)));
        self.open_values -= 1;
        self.span = outer_span;
    }

    /// Computes an owned value into new registers, and holds it.
    pub fn value(&mut self, expr: &Expr) -> Reg {
        let d = self.allocate(expr.ty);
        self.value_into(expr, d);
        self.hold(d, expr.ty);
        d
    }

    /// After time travel an id may be another entity's, whose keys lie elsewhere.
    fn by_id_of_class(&mut self, expr: &Expr, d: Reg) {
        let with = |kind, ty| Expr { kind, ty, span: expr.span };
        let class = self.types().entity_class(expr.ty).unwrap_or_default();
        let any = with(expr.kind.clone(), TypeId::ENTITY);
        let test = with(ExprKind::Is { entity: any.clone().into(), class }, TypeId::BOOL);
        let none = with(ExprKind::Const(Value::None), TypeId::ENTITY);
        self.if_chain(&[(test, any)], Some(&none), Some(d));
    }

    fn compute(&mut self, expr: &Expr, d: Reg) {
        use ExprKind::*;
        match &expr.kind {
            Const(_) | Local(_) | Key { .. } | Field { .. } | Index { .. } | FlagValue(_) => {
                self.load_owned(expr, d)
            }
            Convert(_) if self.is_load(expr) => self.load_owned(expr, d),
            This => self.emit(Op::This { d }),
            Caller => self.emit(Op::Caller { d }),
            Activator => self.emit(Op::Activator { d }),
            Now => self.emit(Op::Now { d }),
            Placed(placed) => self.emit(Op::Placed { d, placed: *placed }),
            ById(_) if expr.ty != TypeId::ENTITY => self.by_id_of_class(expr, d),
            ById(id) => {
                self.poll();
                self.emit(Op::ById { d, id: *id });
            }
            FlagRef(key) => {
                if let Home::Slot(at) = self.program.schema.keys[*key].home {
                    self.number(d, at.into());
                }
            }
            Compose(parts) if parts.is_empty() => self.number(d, 0),
            Compose(parts) => self.filling(|builder| {
                for (at, part) in parts {
                    builder.value_into(part, offset(d, usize::from(*at)));
                    builder.hold(offset(d, usize::from(*at)), part.ty);
                }
            }),
            List(items) => self.collect(d, expr.ty, items, |builder, item| {
                let action = EditAction::Push(builder.operand(item));
                builder
                    .edit(Edit { root: Root::Local(d), path: vec![], ty: expr.ty, action }, None);
            }),
            Map(pairs) => self.collect(d, expr.ty, pairs, |builder, (key, value)| {
                let [key, a] = builder.operands([key, value]);
                let (path, action) =
                    (vec![Step::Entry { key, map: expr.ty }], EditAction::Store(a));
                builder.edit(Edit { root: Root::Local(d), path, ty: value.ty, action }, None);
            }),
            Concat(parts) => {
                let runs = Vec::from_iter(parts.chunks(PRINTED_AT_ONCE));
                self.collect(d, expr.ty, &runs, |builder, run| {
                    let index = builder.printed(run);
                    builder.emit(Op::Print { d, index, is_plain: prints_plainly(run) });
                });
            }
            Convert(operand) => self.convert(operand, expr.ty, d),
            Unary { op: UnaryOp::Negate, operand } => self.negate(operand, d),
            Unary { op, operand } => {
                let a = self.operand_in(operand, d);
                self.emit(Op::BitXorK { d, a, k: if *op == UnaryOp::Not { 1 } else { -1 } });
            }
            Binary { op, .. } if is_test(*op) => self.truth(expr, d),
            Binary { .. } => self.chain(expr, d),
            HasValue(_) => self.truth(expr, d),
            Is { entity, class } => {
                let a = self.entity_in_test(entity);
                self.emit(Op::Is { d, a, class: *class });
            }
            InState { entity, state } => {
                let a = self.entity_in_test(entity);
                self.emit(Op::InState { d, a, state: *state });
            }
            Nearest { .. } => self.nearest(expr, d),
            Spawn { class, keys } => self.spawn(*class, keys, d),
            Intrinsic { op, args } => self.intrinsic(*op, args, expr.ty, d),
            Call { .. } | Method { .. } | Super { .. } | Host { .. } => self.call(expr, d),
            Block(items) => self.block(items, Some(d)),
            If { branches, otherwise } => self.if_chain(branches, otherwise.as_deref(), Some(d)),
            // These have no value, and may stand here because they jump away.
            Error
            | Bind { .. }
            | Let { .. }
            | Assign { .. }
            | While { .. }
            | ForRange { .. }
            | ForEach { .. }
            | Break
            | Continue
            | Return(_)
            | Fail(_)
            | Fire(_)
            | Emit { .. }
            | Remove(_)
            | Goto(_)
            | Wait(_)
            | WaitUntil { .. }
            | Every { .. }
            | When { .. }
            | Listen { .. }
            | Wire(_)
            | Unwire(_)
            | SpendWire => self.statement(expr),
        }
    }

    fn load_owned(&mut self, expr: &Expr, d: Reg) {
        self.load(expr, d);
        self.retain(d, expr.ty);
    }

    /// Runs `fill`, which holds the parts of a value only until the whole is made.
    fn filling(&mut self, fill: impl FnOnce(&mut Self)) {
        let mark = self.mark();
        fill(self);
        self.reset(mark);
    }

    /// Builds a string, list or map in `d`, from empty.
    fn collect<T>(&mut self, d: Reg, ty: TypeId, parts: &[T], add: impl Fn(&mut Self, &T)) {
        self.number(d, 0);
        self.filling(|builder| {
            builder.hold(d, ty);
            for part in parts {
                builder.scoped(|builder| add(builder, part));
            }
        });
    }

    /// Computes values to be printed, and gives their place in the program's `prints`.
    pub fn printed(&mut self, parts: &[Expr]) -> u32 {
        let registers = self.operand_list(&Vec::from_iter(parts));
        for part in parts {
            self.poll_for_entities(part.ty);
        }
        let types = parts.iter().map(|part| part.ty);
        self.program.prints.push(registers.into_iter().zip(types).collect());
        self.program.prints.len() as u32 - 1
    }

    fn convert(&mut self, operand: &Expr, to: TypeId, d: Reg) {
        let types = self.types();
        let from = types[types.required(operand.ty)].clone();
        let target = types[types.required(to)].clone();
        let is_wrapped = matches!(types[to], Type::Optional(_));
        match (from, target) {
            _ if is_wrapped && self.size(to) > self.size(operand.ty) => {
                self.value_into(operand, offset(d, 1));
                self.number(d, 1);
            }
            (Type::Float, Type::Vec3) => {
                let a = self.operand_in(operand, d);
                for axis in 0..3 {
                    self.copy(offset(d, axis), a, 1);
                }
            }
            (Type::Float, Type::Float) | (Type::Text, Type::Text) => self.value_into(operand, d),
            (Type::Float, _) => {
                let a = self.operand_in(operand, d);
                self.emit(Op::FloatToInt { d, a });
            }
            (Type::Text, _) => {
                let a = self.operand(operand);
                self.emit(Op::Parse { d, a, ty: to });
            }
            (_, Type::Float) => {
                let a = self.operand_in(operand, d);
                self.emit(Op::IntToFloat { d, a });
            }
            (Type::Entity(_), Type::Target(_)) => {
                let a = self.entity_in_test(operand);
                self.track(a, Home::Builtin(Builtin::Name).into());
                self.emit(Op::NameOf { d, a });
            }
            (Type::Target(_), Type::Text) => {
                let a = self.operand_in(operand, d);
                self.emit(Op::NameText { d, a });
                self.retain(d, to);
            }
            _ => self.value_into(operand, d),
        }
    }

    /// Only entities that are nearer than the best so far meet the filter. It is pure, so that
    /// cannot be seen.
    fn nearest(&mut self, expr: &Expr, d: Reg) {
        let ExprKind::Nearest { point, radius, filter } = &expr.kind else { return };
        let class = self.types().entity_class(expr.ty).unwrap_or_default();
        let only_if = filter.as_ref().and_then(|(local, test)| self.key_of(*local, test));
        if filter.is_none() || only_if.is_some() {
            let a = self.allocate_slots(4);
            self.value_into(point, a);
            self.value_into(radius, offset(a, 3));
            self.poll();
            return self.emit(Op::Nearest { d, a, class, only_if });
        }
        if self.is_on_top(d, 1) {
            self.deallocate(1);
        }
        let search = self.allocate_slots(Search::SIZE);
        let at = |part: Reg| search.wrapping_add(part);

        self.value_into(point, at(Search::POINT));
        self.value_into(radius, at(Search::BEST + 1));
        self.poll();
        self.emit(Op::BeginSearch { a: search, class });
        let (next, end) = (self.label_here(), self.label());
        self.emit(Op::NextNearer { a: search, to: end.0 });
        if let Some((local, test)) = filter {
            self.alias(*local, at(Search::CANDIDATE));
            self.jump_if(test, false, next);
        }
        self.emit(Op::AcceptNearer { a: search, to: next.0 });
        self.place_label(end);
        self.copy(d, at(Search::BEST), 1);
    }

    /// Where the key lies, if an expression is just a key of the entity in a local.
    fn key_of(&self, local: LocalId, expr: &Expr) -> Option<u32> {
        let ExprKind::Key { entity, key } = &expr.kind else { return None };
        match (&self.uncast(entity).kind, self.program.schema.keys[*key].home) {
            (ExprKind::Local(owner), Home::Slot(at)) if *owner == local => Some(at),
            _ => None,
        }
    }

    /// An entity whose state or existence is about to be looked at.
    fn entity_in_test(&mut self, entity: &Expr) -> Reg {
        let a = self.operand(entity);
        self.track(a, Topic::STATE);
        a
    }

    pub fn track(&mut self, entity: Reg, topic: Topic) {
        if self.tracks {
            self.emit(Op::Track { entity, topic });
        }
    }

    pub fn poll(&mut self) {
        if self.tracks {
            self.emit(Op::Poll);
        }
    }

    /// Entities inside a value can be removed without any store to it.
    pub fn poll_for_entities(&mut self, ty: TypeId) {
        if self.tracks && self.types().holds_entities(ty) {
            self.emit(Op::Poll);
        }
    }
}

pub fn prints_plainly(parts: &[Expr]) -> bool {
    parts.iter().all(|part| matches!(part.ty, TypeId::TEXT | TypeId::INT))
}

/// Whether an operator is compiled as a branch.
pub fn is_test(op: BinaryOp) -> bool {
    op.comparison().is_some() || matches!(op, BinaryOp::And | BinaryOp::Or)
}
