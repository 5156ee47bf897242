//! Whether an entity meets the condition of an attribute.

use std::cmp::Ordering;

use super::Level;
use super::level::text_of;
use crate::program::{Condition, Fact, KeyId, PlacedId};
use crate::syntax::deeper;
use crate::value::Value;

impl Level<'_> {
    /// For a condition that asks nothing about the rest of the level.
    pub fn holds(self, entity: PlacedId, condition: &Condition) -> bool {
        self.holds_given(entity, condition, &|_| false)
    }

    pub fn holds_given(
        self,
        entity: PlacedId,
        condition: &Condition,
        is_true: &dyn Fn(&Fact) -> bool,
    ) -> bool {
        let holds = |part| deeper(|| self.holds_given(entity, part, is_true));
        match condition {
            Condition::Always => true,
            &Condition::Set(key) => self.is_set(entity, key),
            &Condition::Blank(key) => self.is_blank(entity, key),
            &Condition::AnyBits(key, mask) => self.number(entity, key) & mask != 0,
            &Condition::AllBits(key, mask) => self.number(entity, key) & mask == mask,
            Condition::Compares(key, order, value) => {
                compare(self.value(entity, *key).unwrap_or(&Value::None), value) == Some(*order)
            }
            Condition::Fact(fact) => is_true(fact),
            Condition::Not(part) => !holds(part),
            Condition::All(parts) => parts.iter().all(holds),
            Condition::Any(parts) => parts.iter().any(holds),
        }
    }

    fn is_set(self, entity: PlacedId, key: KeyId) -> bool {
        let is_something = |value| text_of(value).is_some() || amount(value) != 0.0;
        self.value(entity, key).is_some_and(is_something) || self.is_computed(entity, key)
    }

    fn is_blank(self, entity: PlacedId, key: KeyId) -> bool {
        let pair = self.last_written(entity, key).and_then(|set| set.pair.as_ref());
        pair.is_some_and(|pair| pair.1.as_bytes().is_empty())
    }
}

fn compare(left: &Value, right: &Value) -> Option<Ordering> {
    match (text_of(left), text_of(right)) {
        (None, None) => amount(left).partial_cmp(&amount(right)),
        (left, right) => Some(left.cmp(&right)),
    }
}

fn amount(value: &Value) -> f64 {
    if let Value::Float(number) = value { *number } else { value.as_int().unwrap_or(0) as f64 }
}
