//! Loops, which are read until their locals settle.

use std::mem::replace;

use super::Object;
use super::analysis::{Analysis, Val};
use super::bound::Bound;
use super::control::JumpScope;
use super::dependence::{MAX_INSTANCES, NOTHING, Pace, Resource};
use super::value_set::{Atom, MOST_NUMBERS, Sort, ValueSet};
use crate::check::tree::{Expr, LocalId};
use crate::digraph::Node;
use crate::value::{Type, Value};

/// Whether a bound that has risen so often is taken to go on rising. If so, the count starts again.
/// One that grows with time already gets longer, as each new step size raises it once.
pub fn is_time_to_widen(rises: &mut u8, degree: u8) -> bool {
    let is_time = *rises > if degree == 0 { 3 } else { 8 };
    if is_time {
        *rises = 0;
    }
    is_time
}

impl<'a> Analysis<'a> {
    /// Reads the turns of a loop until no local from before it grows. `turn` is given the flow at
    /// the start of one.
    fn repeat(&mut self, pace: Pace, mut turn: impl FnMut(&mut Self, Node)) {
        let (head, sites) = (self.fresh(self.walk.flow), self.walk.sites.len());
        let before = (self.walk.is_instant, self.walk.continues_at_once, self.walk.pace);
        self.backlog(Resource::Steps, pace, 0.0, head);
        let counts = self.notes.as_ref().map(|notes| (notes.starts.len(), notes.backlogs.len()));
        self.walk.loops += 1;
        loop {
            let outside = self.walk.bindings;
            let grown = replace(&mut self.walk.oldest_grown, usize::MAX);
            // The last reading of the turn stands for all.
            self.walk.sites.truncate(sites);
            if let Some((notes, (starts, backlogs))) = self.notes.as_mut().zip(counts) {
                notes.starts.truncate(starts);
                notes.backlogs.truncate(backlogs);
            }
            let ((), jumps) = self.scope(Some(JumpScope::Loop), |this| {
                (this.walk.flow, this.walk.pace) = (head, pace);
                turn(this, head);
            });
            self.need(head, jumps);
            (self.walk.is_instant, self.walk.continues_at_once, self.walk.pace) = before;
            self.walk.is_live = true;
            let is_steady = self.walk.oldest_grown >= outside;
            self.walk.oldest_grown = self.walk.oldest_grown.min(grown);
            if is_steady {
                break;
            }
        }
        self.walk.loops -= 1;
    }

    pub fn while_loop(&mut self, condition: &'a Expr, body: &'a Expr) {
        self.repeat(self.walk.pace.repeated(), |this, head| {
            let test = this.test(condition);
            this.need(head, test.node);
            this.guard(condition, true);
            if !test.values.may_be(true) {
                return this.read_dead(|this| _ = this.value(body));
            }
            // The first turn starts no sooner than the loop, which the causes need not know.
            (this.walk.is_instant, this.walk.continues_at_once) = (true, false);
            this.value(body);
            if this.walk.is_live && this.walk.is_instant || this.walk.continues_at_once {
                this.walk.flow = head;
                this.fault(NOTHING);
            }
        });
    }

    pub fn leave_turn(&mut self, continues: bool) {
        self.walk.continues_at_once |= continues && self.walk.is_instant;
        self.exit(JumpScope::Loop);
    }

    pub fn for_range(
        &mut self,
        local: LocalId,
        ends: [&'a Expr; 2],
        inclusive: bool,
        body: &'a Expr,
    ) {
        let [start, end] = ends.map(|end| self.value(end));
        let turns = start.values.size.plus(end.values.size).limit() + f64::from(inclusive);
        if turns.is_infinite() {
            let cause = self.join(start.node, end.node);
            self.fault(cause);
        }
        let range = || {
            let low = start.values.ints()?.into_iter().min()?;
            let high = end.values.ints()?.into_iter().max()?;
            let high = high.checked_add(inclusive.into())?;
            (low < high && high.abs_diff(low) <= MOST_NUMBERS as u64)
                .then(|| (low..high).map(Atom::Int).collect())
        };
        let values = range().unwrap_or(ValueSet::number(start.values.size.max(end.values.size)));
        self.repeat(self.walk.pace.times(turns), |this, head| {
            this.need(head, start.node);
            this.need(head, end.node);
            let counter = this.bind(local, Val { node: head, values: values.clone() }, false);
            this.need(head, counter);
            this.value(body);
        });
    }

    pub fn for_items(
        &mut self,
        key: Option<LocalId>,
        item: LocalId,
        over: &'a Expr,
        body: &'a Expr,
    ) {
        // Sites have no use for what one entity's turn depends on.
        let is_careful =
            key.is_none() && self.budget > 0 && !self.walk.frame().may_wait && !self.wants_sites();
        if is_careful && let Some(found) = self.query(over).or_else(|| self.members_in_turn(over)) {
            return self.for_each_entity(item, &found, body);
        }
        let list = self.value(over);
        let locals = &self.code.bodies[self.walk.frame().function.index()].locals;
        let skips_missing = matches!(self.schema.types[locals[item].ty], Type::Entity(_));
        let presence = if skips_missing { self.presence(&list.values) } else { NOTHING };
        let length = list.values.length;
        let numbers: Option<ValueSet> = match over.as_constant() {
            Some(Value::List(items))
                if self.sort(locals[item].ty) == Sort::Number && !items.is_empty() =>
            {
                items.iter().map(|item| item.as_int().map(Atom::Int)).collect()
            }
            _ => None,
        };
        let turns = if length == Bound::NONE || length.degree() == 0 {
            length.limit()
        } else {
            MAX_INSTANCES
        };
        self.repeat(self.walk.pace.times(turns), |this, head| {
            this.need(head, list.node);
            this.need(head, presence);
            for local in key.into_iter().chain([item]) {
                let size =
                    if local == item { list.values.size } else { list.values.size.max(length) };
                let values = list.values.clone().sized(size).fitted(this.sort(locals[local].ty));
                let values = numbers.clone().filter(|_| local == item).unwrap_or(values);
                this.bind(local, Val { node: head, values }, skips_missing && local == item);
            }
            this.value(body);
        });
    }

    /// Each entity has a turn of its own, so that what is done to one does not depend on the rest.
    fn for_each_entity(&mut self, item: LocalId, found: &[(Object, Node)], body: &'a Expr) {
        let pace = self.walk.pace;
        self.repeat(pace, |this, head| {
            for &(object, node) in found {
                (this.walk.flow, this.walk.pace) = (head, pace.times(this.instances(object)));
                this.read_conditional(node, |this| {
                    this.backlog(Resource::Steps, this.walk.pace, 0.0, this.walk.flow);
                    this.bind(item, Val { node, values: object.into() }, true);
                    this.value(body);
                });
            }
        });
    }
}
