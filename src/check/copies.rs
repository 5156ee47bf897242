//! A few words can stand for much: a subclass copies all that it inherits, and each use of a
//! constant copies its value. This keeps a short source from filling the memory that way.

use super::Env;
use crate::limits::COPIED_BYTES;
use crate::syntax::{Diagnostic, Span};
use crate::value::Value;

/// What a value or a local counts as, apart from its text and its parts.
pub(super) const ITEM: usize = 48;
/// What a key, a state or a function in a list counts as.
pub(super) const ID: usize = 8;

#[derive(Clone, Default)]
pub(super) struct CopyBudget {
    bytes: usize,
    refused_at: Option<Span>,
}

impl CopyBudget {
    /// It explains every other error, since those follow from what was not copied.
    pub fn error(&self) -> Option<Diagnostic> {
        let megabytes = COPIED_BYTES >> 20;
        let message = format!("this level expands too far: the limit is {megabytes} MB of copies");
        let hint = "each subclass copies what it inherits, and each use of a constant its value; \
                    keep a large value in a flag";
        Some(Diagnostic::error("limit", self.refused_at?, message).hint(hint))
    }
}

impl Env {
    /// Counts a copy, if there is room for it. After one is refused, none is even measured.
    pub fn may_copy(&mut self, at: Span, bytes: impl FnOnce(&Self) -> usize) -> bool {
        if self.copies.refused_at.is_none() {
            self.copies.bytes += bytes(self);
            self.copies.refused_at = (self.copies.bytes > COPIED_BYTES).then_some(at);
        }
        self.copies.refused_at.is_none()
    }
}

/// About how many bytes a value takes. It is the same on every platform.
pub(super) fn footprint(value: &Value) -> usize {
    ITEM + match value {
        Value::Text(text) | Value::Target(text) => text.as_bytes().len(),
        Value::Enum { name, .. } | Value::Bits { names: name, .. } => name.len(),
        Value::List(items) => items.iter().map(footprint).sum(),
        Value::Map(pairs) => pairs.iter().map(|pair| footprint(&pair.0) + footprint(&pair.1)).sum(),
        Value::Struct { name, fields } => {
            name.len() + fields.iter().map(|f| f.0.len() + footprint(&f.1)).sum::<usize>()
        }
        _ => 0,
    }
}
