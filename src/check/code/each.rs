//! Fires, listeners, wires and `remove` on a list. Each becomes a loop over its entities.

use super::BodyChecker;
use crate::check::tree::{Expr, ExprKind, LocalId};
use crate::value::{ClassId, Type};

/// A list of which some code handles one item.
pub(in crate::check) struct Each {
    list: Expr,
    item: LocalId,
}

impl BodyChecker<'_> {
    /// An entity, optional or not, or a target. Of a list of those it gives the item in hand.
    pub(super) fn each_of(&mut self, value: Expr) -> (Expr, Option<Each>) {
        let Type::List(ty) = *self.env.kind(value.ty) else {
            return (self.as_entity_or_target(value), None);
        };
        if self.env.class_of(ty).is_none()
            && !matches!(self.env.kind(ty), Type::Target(_) | Type::Text)
        {
            return (self.as_entity_or_target(value), None);
        }
        let (item, value) = (self.frame.temporary(ty), self.as_entity_name(value));
        let one = self.as_entity_or_target(self.frame.local(item, value.span));
        (one, Some(Each { list: value, item }))
    }

    /// The items of a list that is written out may be of unrelated classes, so each is checked.
    pub fn require_of_all(&mut self, each: &Each, mut check: impl FnMut(&mut Self, &Expr)) {
        let ExprKind::List(items) = &each.list.kind else { return };
        for item in items.iter().map(Expr::bare) {
            if self.env.class_of(item.ty).is_some()
                && self.env.class_of(self.frame.locals[each.item].ty) == Some(ClassId::ENTITY)
            {
                check(self, item);
            }
        }
    }

    /// Gives the code that evaluates the other operands once, ahead of the loops over `lists`.
    pub(super) fn before_loops<'o>(
        &mut self,
        lists: impl IntoIterator<Item = &'o mut Each>,
        operands: impl IntoIterator<Item = &'o mut Expr>,
    ) -> Vec<Expr> {
        let varies = |operand: &&mut Expr| {
            !matches!(
                operand.bare().kind,
                ExprKind::Const(_) | ExprKind::This | ExprKind::Placed(_)
            )
        };
        let operands = Vec::from_iter(operands.into_iter().filter(varies));
        let (mut code, lists) = (vec![], Vec::from_iter(lists));
        if operands.len() + lists.len() > 1 {
            code.extend(lists.into_iter().map(|each| self.frame.spill_in_place(&mut each.list)));
        }
        code.extend(operands.into_iter().map(|operand| self.frame.spill_in_place(operand)));
        code
    }
}

impl Expr {
    /// This statement for each item, or just once if there is no list.
    pub(in crate::check) fn for_each(self, each: Option<Each>) -> Self {
        let Some(Each { list, item }) = each else { return self };
        let span = self.span;
        Self::void(
            ExprKind::ForEach { key: None, item, over: list.into(), body: self.into() },
            span,
        )
    }
}
