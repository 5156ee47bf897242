//! What restoring a save has to know about a level beyond its schema.

use super::Names;
use crate::program::PlacedId;
use crate::syntax::Span;
use crate::value::{StructId, Value};

/// An entity whose class a test can show, since nothing can assign it.
#[derive(Clone, Debug)]
pub enum Subject {
    This,
    Caller,
    Activator,
    Placed(PlacedId),
    /// `shadowed` counts the later locals of that name.
    Local {
        name: String,
        shadowed: usize,
    },
}

/// From `@resumes`: a library's code of an earlier release, and where its waits are now.
#[derive(Clone, Debug)]
pub struct Resumed {
    pub name: String,
    pub fingerprint: String,
    /// The declaration that has the attribute.
    pub handler: Span,
    /// For each wait of the old code, the number of a wait in the handler.
    pub waits: Vec<usize>,
}

impl Names {
    /// The files after these are commands.
    pub fn declared_files(&self) -> usize {
        self.layers.len()
    }

    pub fn struct_first_value(&self, id: StructId) -> Option<&Value> {
        self.structs[id.index()].first_value.as_ref()
    }
}
