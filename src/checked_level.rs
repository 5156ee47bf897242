//! A level between its check and its compilation.

use crate::check::{self, Checked};
use crate::lint;
use crate::load::Loaded;
use crate::syntax::Diagnostic;

/// A level that has been read and checked, whatever errors it has.
pub struct CheckedLevel {
    pub loaded: Loaded,
    pub checked: Checked,
}

impl CheckedLevel {
    pub fn new(loaded: Loaded, options: &check::Options) -> Self {
        Self { checked: check::check(&loaded, options), loaded }
    }

    /// What loading and the checker have found, warnings included.
    pub fn diagnostics(&self) -> impl Iterator<Item = &Diagnostic> {
        self.loaded.diagnostics.iter().chain(&self.checked.diagnostics)
    }

    /// All that keeps it from running, in the order of the source. One lint is among that.
    pub fn errors(&self) -> Vec<Diagnostic> {
        let mut errors: Vec<_> = self.diagnostics().filter(|one| one.is_error()).cloned().collect();
        errors.sort_by_key(|error| (error.span.file, error.span.start));
        if errors.is_empty() { lint::errors(&self.loaded, &self.checked) } else { errors }
    }
}
