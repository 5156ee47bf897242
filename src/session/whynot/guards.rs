//! From a condition that is not met to what would have to change.

use std::cmp::Ordering;

use super::Explainer;
use super::graph::{Kind, NeedId, Obstacle, Requirement};
use super::need::Need;
use crate::check::tree::{ExprKind, Intrinsic};
use crate::flow::Effect;
use crate::program::{Builtin, Home, Key, KeyRole};
use crate::runtime::Handle;
use crate::session::explain::{Atom, Bound, Clause, Fact, Formula, compare, members};
use crate::session::subject::handle;
use crate::syntax::deeper;
use crate::value::{TypeId, Value};

/// How many of the things that one test reads are followed.
const MOST_DEMANDS: usize = 20;

impl<'a> Explainer<'a, '_> {
    pub(super) fn requirement(&mut self, formula: &Formula<'a>) -> Requirement {
        let mut each = |parts: &[Formula<'a>]| {
            parts.iter().map(|part| deeper(|| self.requirement(part))).collect()
        };
        match formula {
            _ if formula.is_met() == Some(true) => Requirement::MET,
            Formula::All(parts) => Requirement::All(each(parts)),
            Formula::Any(parts) => Requirement::any(each(parts)),
            Formula::One(atom) => self.unmet(atom),
        }
    }

    fn unmet(&mut self, atom: &Atom<'a>) -> Requirement {
        let (demands, text) = (self.eval().demands(atom), self.quote(atom.shown.test.span));
        let is_gone = |(fact, _): &(Fact, _)| fact.is_gone(self.world);
        if atom.is_met.is_none() && !demands.iter().any(is_gone) {
            let facts = self.facts(&demands);
            // In a library, only a count that the handler itself advances is worth telling.
            let is_count = atom.is_stale
                && matches!(atom.test.kind, ExprKind::Binary { .. })
                && facts.len() <= 2;
            if self.is_library(atom.test.span) && !is_count {
                return Requirement::MET;
            }
            let obstacle = Obstacle::new(Kind::Undecided, text, vec![]);
            return Obstacle { facts, may_lapse: true, ..obstacle }.into();
        }
        let Clause { test, wanted } = atom.shown;
        // The checker gives a test that it adds, as for `if let`, the span of its operand.
        let is_binding = matches!(&test.kind, ExprKind::Bind { value, .. } | ExprKind::HasValue(value) if value.span == test.span);
        let claim = match (atom.is_met, is_binding, wanted) {
            (None, ..) => format!("{text} cannot be read"),
            (_, true, true) => format!("{text} is none"),
            (_, true, false) => format!("{text} is not none"),
            (_, false, wanted) => format!("{text} is {}", !wanted),
        };
        if let Some(entities) = self.must_all_go(atom, &demands) {
            let facts = self.facts(&demands);
            let removal = |entity| {
                let needs = vec![self.graph.add(Need::Removal(entity))];
                let obstacle = Obstacle::new(Kind::Guard, claim.clone(), needs);
                Requirement::One(Obstacle { facts: facts.clone(), ..obstacle })
            };
            let removals = entities.into_iter().take(MOST_DEMANDS).map(removal);
            return Requirement::All(removals.collect());
        }
        let mut obstacle = self.obstacle(claim, &demands, Some(atom));
        if self.is_library(atom.test.span) && !obstacle.may_lapse {
            // A library that asks for an entity's name wants to know how it was placed.
            if let [(Fact::Key(_, key), _)] = demands[..]
                && self.schema().keys[key].home == Home::Builtin(Builtin::Name)
            {
                obstacle.needs.clear();
            }
            if obstacle.kind == Kind::Guard && obstacle.needs.iter().all(|&id| self.is_fixed(id)) {
                obstacle.kind = Kind::Setting;
            }
        }
        obstacle.into()
    }

    /// A guard that would pass if some of what it reads were otherwise.
    pub(super) fn obstacle(
        &mut self,
        claim: String,
        demands: &[(Fact, Option<Bound>)],
        atom: Option<&Atom<'a>>,
    ) -> Obstacle {
        let mut needs = vec![];
        for (fact, bound) in demands.iter().take(MOST_DEMANDS) {
            needs.extend(self.needs(*fact, bound, atom));
        }
        let mut needs: Vec<_> = needs.into_iter().map(|need| self.graph.add(need)).collect();
        let may_lapse =
            demands.len() > MOST_DEMANDS || demands.iter().any(|demand| demand.0 == Fact::Time);
        let keys = &self.schema().keys;
        let key_is = |test: &dyn Fn(Handle, &Key) -> bool| {
            demands.iter().any(|it| matches!(it.0, Fact::Key(of, key) if test(of, &keys[key])))
        };
        let mut kind = Kind::Guard;
        if key_is(&|_, key| key.role == KeyRole::Spent) {
            kind = Kind::Spent;
            needs.clear();
        } else if may_lapse || !needs.iter().all(|&id| self.is_fixed(id)) {
            needs.retain(|&id| !self.is_fixed(id));
        } else if !key_is(&|entity, key| entity == Handle::WORLD || key.ty == TypeId::BOOL) {
            // A flag or a switch that nothing sets is more likely an oversight than a setting.
            kind = Kind::Setting;
        }
        Obstacle { kind, claim, facts: self.facts(demands), needs, may_lapse }
    }

    /// Whether it is for a key that no code writes.
    fn is_fixed(&mut self, id: NeedId) -> bool {
        let Need::Write(entity, key, _) = *self.graph.need(id) else { return false };
        !self.index.sites_on(entity).contains_key(&Effect::Write(self.schema().keys[key].home))
    }

    fn facts(&self, demands: &[(Fact, Option<Bound>)]) -> Vec<String> {
        let is_told = |fact: &Fact| match *fact {
            Fact::Key(_, key) => self.schema().keys[key].role != KeyRole::Spent,
            Fact::Existence(_) => fact.is_gone(self.world),
            Fact::Members(_) => demands.len() == 1,
            Fact::State(_) | Fact::Time => true,
        };
        let facts = demands.iter().map(|demand| demand.0).filter(is_told);
        facts.take(MOST_DEMANDS).map(|fact| self.describe(fact)).collect()
    }

    fn needs(&mut self, fact: Fact, bound: &Option<Bound>, atom: Option<&Atom<'a>>) -> Vec<Need> {
        let test = atom.map(|atom| (&atom.test.kind, atom.wanted));
        let must_be_none =
            matches!(test, Some((ExprKind::HasValue(_) | ExprKind::Bind { .. }, false)));
        match fact {
            Fact::Key(entity, key) => vec![Need::Write(entity, key, bound.clone())],
            Fact::State(entity) => match test {
                Some((&ExprKind::InState { state, .. }, true)) => vec![Need::Enter(entity, state)],
                Some((&ExprKind::InState { state, .. }, false)) => vec![Need::Leave(entity, state)],
                _ => {
                    let state = self.level.program.vtables[self.world.vtable(entity)].state;
                    Vec::from_iter(state.map(|state| Need::Leave(entity, state)))
                }
            },
            Fact::Existence(placed) if fact.is_gone(self.world) => self.arrivals(placed),
            Fact::Existence(placed) if must_be_none => {
                vec![Need::Removal(self.world.placed(placed))]
            }
            // A library's `find` of a master or a target: who bears the name is seldom the matter.
            Fact::Members(class) if atom.is_some_and(|atom| !self.is_library(atom.test.span)) => {
                let excess = atom.and_then(|atom| self.excess(atom));
                let mut needs = vec![];
                if excess != Some(Ordering::Greater) {
                    needs.push(Need::Spawn(class));
                }
                if excess != Some(Ordering::Less) {
                    let all = members(self.level, self.world, class);
                    needs.extend(all.take(MOST_DEMANDS).map(Need::Removal));
                }
                needs
            }
            Fact::Existence(_) | Fact::Members(_) | Fact::Time => vec![],
        }
    }

    /// For a comparison of a count with a constant: whether the count is too high or too low.
    fn excess(&mut self, atom: &Atom<'a>) -> Option<Ordering> {
        let ExprKind::Binary { left, right, .. } = &atom.test.kind else { return None };
        let order = compare(&self.eval().value(&atom.env, left)?, right.as_constant()?);
        order.filter(|order| order.is_ne())
    }

    /// For `all(Enemy).is_empty()`: those entities.
    fn must_all_go(
        &mut self,
        atom: &Atom<'a>,
        demands: &[(Fact, Option<Bound>)],
    ) -> Option<Vec<Handle>> {
        let [(Fact::Members(_), _)] = demands else { return None };
        let ExprKind::Binary { left, right, .. } = &atom.test.kind else { return None };
        let ExprKind::Intrinsic { op: Intrinsic::Len, args } = &left.kind else { return None };
        let Value::List(items) = self.eval().value(&atom.env, &args[0])? else { return None };
        let entity = |item: &Value| {
            if let Value::Entity(entity) = item { Some(handle(entity)) } else { None }
        };
        let entities: Vec<_> = items.iter().filter_map(entity).collect();
        (right.as_constant() == Some(&Value::Int(0)) && !entities.is_empty()).then_some(entities)
    }
}
