//! What a test has shown about an entity: after `door != none` it is there, and after
//! `other is Player` it is a `Player`.

use super::BodyChecker;
use crate::check::Subject;
use crate::check::tree::{Expr, ExprKind, LocalId};
use crate::program::{KeyId, PlacedId, REGISTERS};
use crate::syntax::Span;
use crate::syntax::ast::{BinaryOp, UnaryOp};
use crate::value::ClassId;

/// How many tests are kept in mind, the latest first, so that long code takes linear time.
const MAX_FACTS: usize = 128;

#[derive(Debug)]
pub(super) struct Fact {
    subject: Vec<Step>,
    class: ClassId,
}

/// A step on the way from an entity back to a name.
#[derive(Debug, PartialEq)]
enum Step {
    Key(KeyId),
    Field(u16),
    Local(LocalId),
    Placed(PlacedId),
    This,
    Caller,
    Activator,
}

fn path(mut expr: &Expr) -> Option<Vec<Step>> {
    let mut steps = vec![];
    loop {
        let (step, inner) = match &expr.kind {
            ExprKind::Convert(inner) => (None, Some(inner)),
            ExprKind::Key { entity, key } => (Some(Step::Key(*key)), Some(entity)),
            ExprKind::Field { base, offset } => (Some(Step::Field(*offset)), Some(base)),
            ExprKind::Local(local) => (Some(Step::Local(*local)), None),
            ExprKind::Placed(id) => (Some(Step::Placed(*id)), None),
            ExprKind::This => (Some(Step::This), None),
            ExprKind::Caller => (Some(Step::Caller), None),
            ExprKind::Activator => (Some(Step::Activator), None),
            _ => return None,
        };
        steps.extend(step);
        match inner {
            Some(inner) => expr = inner,
            None => return Some(steps),
        }
    }
}

impl BodyChecker<'_> {
    /// Takes a condition to have this outcome, until the scope ends.
    pub fn assume(&mut self, condition: &Expr, outcome: bool) {
        let mut pending = vec![(condition, outcome)];
        for _ in 0..MAX_FACTS {
            let Some((condition, outcome)) = pending.pop() else { break };
            match (&condition.kind, outcome) {
                (ExprKind::Unary { op: UnaryOp::Not, operand }, _) => {
                    pending.push((operand, !outcome))
                }
                (ExprKind::Binary { op: BinaryOp::And, left, right }, true)
                | (ExprKind::Binary { op: BinaryOp::Or, left, right }, false) => {
                    pending.extend([(&**right, outcome), (&**left, outcome)]);
                }
                (ExprKind::HasValue(entity), true) => self.add_fact(entity, None),
                (ExprKind::Is { entity, class }, true) => self.add_fact(entity, Some(*class)),
                _ => {}
            }
        }
    }

    fn add_fact(&mut self, entity: &Expr, shown: Option<ClassId>) {
        let (Some(known), Some(subject)) = (self.env.class_of(entity.ty), path(entity)) else {
            return;
        };
        // What can be assigned may turn `none`, which only faults, but must not change its class.
        let is_fixed = match subject[..] {
            [Step::Local(local)] => self.frame.binding_of(local).is_some_and(|b| !b.is_assignable),
            [_] => true,
            _ => false,
        };
        let class = shown.filter(|&shown| is_fixed && self.env.schema.is_subclass(shown, known));
        self.frame.facts.push(Fact { subject, class: class.unwrap_or(known) });
    }

    /// Records what is known at a place where a handler can be saved, for a restore to check.
    pub(super) fn note_wait(&mut self, at: Span) {
        // Older facts would be recalled when a scope ends, with no record here that they hold.
        let older = self.frame.facts.iter_mut().rev().skip(MAX_FACTS);
        for fact in older.take_while(|fact| !fact.subject.is_empty()) {
            fact.subject.clear();
        }
        let frame = &self.frame;
        let subject = |fact: &Fact| match fact.subject[..] {
            [Step::This] => Some(Subject::This),
            [Step::Caller] => Some(Subject::Caller),
            [Step::Activator] => Some(Subject::Activator),
            [Step::Placed(placed)] => Some(Subject::Placed(placed)),
            [Step::Local(local)] => {
                let name = &frame.locals[local].name;
                let all = frame.bindings.iter().rev().take(REGISTERS).map(|binding| binding.local);
                let shadowed = all
                    .filter(|&other| frame.locals[other].name == *name)
                    .position(|other| other == local)?;
                Some(Subject::Local { name: name.clone(), shadowed })
            }
            _ => None,
        };
        let recent = frame.facts.iter().rev().take(MAX_FACTS);
        let known = recent.filter_map(|fact| Some((subject(fact)?, fact.class)));
        let known: Vec<_> = known.collect();
        if !known.is_empty() {
            self.env.names.known_at_waits.insert(at, known);
        }
    }

    /// An entity with the type that the tests around it have shown.
    pub(super) fn narrowed(&mut self, value: Expr) -> Expr {
        if self.frame.facts.is_empty() || self.env.class_of(value.ty).is_none() {
            return value;
        }
        let subject = path(&value);
        let recent = self.frame.facts.iter().rev().take(MAX_FACTS);
        let facts = recent.filter(|fact| Some(&fact.subject) == subject.as_ref());
        let narrowest = |a, b| if self.env.schema.is_subclass(a, b) { a } else { b };
        match facts.map(|fact| fact.class).reduce(narrowest) {
            Some(class) => {
                let ty = self.env.entity_type(class);
                self.cast_once(value, ty)
            }
            None => value,
        }
    }
}
