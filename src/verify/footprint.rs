//! The cells that a guard or an action uses, where its code shows that there are no others.

use rustc_hash::FxHashSet;

use super::rules::Rules;
use crate::check::tree::{Expr, ExprKind};
use crate::program::{FnId, Home, KeyId, PlacedId};
use crate::runtime::snapshot::{Origin, cell};
use crate::syntax::deeper;

/// An entity's part, and its first cell.
pub type Seat = (usize, usize);

/// `None` unless the functions, run on `this`, use only the keys of entities that they name, and
/// do nothing but change keys that wake no condition.
pub fn footprint(
    rules: &Rules,
    seats: &[Seat],
    this: Seat,
    functions: impl IntoIterator<Item = FnId>,
) -> Option<Vec<usize>> {
    let cells = vec![cell::LEVEL, this.1 + cell::STATE];
    let pending = functions.into_iter().map(|function| (this, function)).collect();
    let mut tracker = Tracker { rules, seats, cells, pending };
    let mut seen = FxHashSet::default();
    while let Some((this, function)) = tracker.pending.pop() {
        if seen.insert((this, function)) {
            tracker.expr(this, &rules.level.bodies[function.index()].code)?;
        }
    }
    Some(tracker.cells)
}

struct Tracker<'a> {
    rules: &'a Rules<'a>,
    seats: &'a [Seat],
    cells: Vec<usize>,
    pending: Vec<(Seat, FnId)>,
}

impl Tracker<'_> {
    fn placed(&self, id: PlacedId) -> Option<Seat> {
        // The placed entities come first, in order.
        let parts = &self.rules.slice.plan.parts;
        let seat =
            parts.partition_point(|part| matches!(part.origin, Origin::Placed(it) if it < id));
        (parts.get(seat)?.origin == Origin::Placed(id)).then(|| self.seats[seat])
    }

    fn owner(&mut self, this: Seat, entity: &Expr) -> Option<Seat> {
        let seat = match &entity.kind {
            ExprKind::This => this,
            ExprKind::Placed(id) => self.placed(*id)?,
            ExprKind::Convert(inner) => return self.owner(this, inner),
            _ => return None,
        };
        self.cells.push(seat.1 + cell::STATE);
        Some(seat)
    }

    /// Says whether a condition watches the key.
    fn key(&mut self, this: Seat, entity: &Expr, key: KeyId) -> Option<bool> {
        let ((part, first), home) =
            (self.owner(this, entity)?, self.rules.program.schema.keys[key].home);
        let kept = self.rules.slice.plan.parts[part].keys.iter().find(|kept| kept.home == home);
        self.cells.extend(kept.iter().flat_map(|kept| kept.cells.clone()).map(|cell| first + cell));
        self.cells.extend(kept.filter(|kept| kept.is_stamp).map(|_| cell::NOW));
        Some(kept.is_some_and(|kept| kept.is_watched))
    }

    fn place(&mut self, this: Seat, place: &Expr) -> Option<()> {
        match &place.kind {
            ExprKind::Local(_) => Some(()),
            ExprKind::Field { base, .. } | ExprKind::Index { base, .. } => self.place(this, base),
            ExprKind::Key { entity, key } => {
                let home = self.rules.program.schema.keys[*key].home;
                let is_plain = matches!(home, Home::Slot(_)) && home != Home::ORIGIN;
                (is_plain && !self.key(this, entity, *key)?).then_some(())
            }
            _ => None,
        }
    }

    fn expr(&mut self, this: Seat, expr: &Expr) -> Option<()> {
        use ExprKind::*;
        let schema = &self.rules.program.schema;
        match &expr.kind {
            Key { entity, key } => _ = self.key(this, entity, *key)?,
            This | Placed(_) => _ = self.owner(this, expr)?,
            InState { entity, .. } => _ = self.owner(this, entity)?,
            Assign { place, .. } => self.place(this, place)?,
            Intrinsic { op, args } if op.edits_place() => self.place(this, &args[0])?,
            Intrinsic { op, .. } if op.reads_world() || op.has_effect() => return None,
            Call { receiver, function, .. } => {
                let owner = self.owner(this, receiver)?;
                self.pending.push((owner, *function));
            }
            Method { receiver, method, .. } => {
                let owner = self.owner(this, receiver)?;
                let class = self.rules.slice.plan.parts[owner.0].class;
                self.pending.push((owner, schema.method(class, *method)?));
            }
            Host { host, .. } => {
                self.pending
                    .extend(schema.hosts[*host].default.map(|default| (self.seats[0], default)));
            }
            // These may read an entity's name.
            Concat(parts) if parts.iter().any(|part| schema.types.holds_entities(part.ty)) => {
                return None;
            }
            Convert(inner)
                if schema.types.holds_entities(inner.ty)
                    && !schema.types.holds_entities(expr.ty) =>
            {
                return None;
            }
            Const(_)
            | Local(_)
            | Field { .. }
            | Index { .. }
            | Compose(_)
            | List(_)
            | Map(_)
            | Concat(_)
            | Convert(_)
            | Unary { .. }
            | Binary { .. }
            | HasValue(_)
            | Bind { .. }
            | Is { .. }
            | Block(_)
            | Let { .. }
            | If { .. }
            | While { .. }
            | ForRange { .. }
            | ForEach { .. }
            | Break
            | Continue
            | Return(_)
            | Fail(_)
            | Intrinsic { .. } => {}
            _ => return None,
        }
        let mut result = Some(());
        deeper(|| {
            expr.each_child(&mut |child| result = result.and_then(|()| self.expr(this, child)))
        });
        result
    }
}
