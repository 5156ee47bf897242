//! The objects that JavaScript holds.

use std::any::Any;
use std::collections::BTreeMap;

use serde_json::Value as Json;

use crate::results::{Failure, Result};

/// None is used twice.
pub type Id = u64;

#[derive(Default)]
pub struct Objects {
    all: BTreeMap<Id, Box<dyn Any>>,
    last: Id,
}

impl Objects {
    /// Gives its id.
    pub fn add(&mut self, object: impl Any) -> Json {
        self.last += 1;
        self.all.insert(self.last, Box::new(object));
        self.last.into()
    }

    pub fn get<T: Any>(&mut self, id: Id) -> Result<&mut T> {
        self.all.get_mut(&id).and_then(|object| object.downcast_mut()).ok_or_else(stale)
    }

    /// One object to change, and another to read.
    pub fn with_both<A: Any, B: Any, T>(
        &mut self,
        (first, second): (Id, Id),
        work: impl FnOnce(&mut A, &B) -> Result<T>,
    ) -> Result<T> {
        let other = self.take(second)?;
        let result = self.get(first).and_then(|object| work(object, &other));
        self.all.insert(second, Box::new(other));
        result
    }

    pub fn take<T: Any>(&mut self, id: Id) -> Result<T> {
        self.get::<T>(id)?;
        let object = self.all.remove(&id).and_then(|object| object.downcast().ok());
        object.map(|object| *object).ok_or_else(stale)
    }

    pub fn remove(&mut self, id: Id) {
        self.all.remove(&id);
    }
}

fn stale() -> Failure {
    Failure::new("Usage", "this object has been freed, or is of another kind")
}
