//! All that it takes to build a level again.

use std::path::PathBuf;

use crate::check::{self, Checked};
use crate::load::{self, FileSystem, Loaded, Loader, Unreadable};
use crate::syntax::Diagnostic;

/// What diagnostics call the text that is typed at the prompt.
pub const PROMPT: &str = "<prompt>";

#[derive(Clone, Debug, Default)]
pub struct Recipe {
    /// Without one the level is empty.
    pub path: Option<PathBuf>,
    pub load: load::Options,
    pub check: check::Options,
    pub seed: Option<u64>,
    /// Those typed at the prompt, in order.
    pub declarations: Vec<String>,
}

/// A level that has been read and checked, whatever errors it has.
pub struct Draft {
    pub loaded: Loaded,
    pub checked: Checked,
}

impl Recipe {
    pub fn draft(&self, files: &dyn FileSystem) -> Result<Draft, Unreadable> {
        let mut loader = Loader::new(&self.load, files);
        match &self.path {
            Some(path) => loader.add_path(path)?,
            None => loader.add_command(PROMPT, String::new()),
        }
        self.declarations.iter().for_each(|text| loader.add_command(PROMPT, text.clone()));
        let loaded = loader.finish();
        Ok(Draft { checked: check::check(&loaded, &self.check), loaded })
    }
}

impl Draft {
    /// Those of loading and of the checker, and the lints that are errors, in the order of the source.
    pub fn diagnostics(&self) -> Vec<Diagnostic> {
        let mut all = [&self.loaded.diagnostics[..], &self.checked.diagnostics].concat();
        if !all.iter().any(Diagnostic::is_error) {
            all.extend(crate::lint::errors(&self.loaded, &self.checked));
        }
        all.sort_by_key(|diagnostic| (diagnostic.span.file, diagnostic.span.start));
        all
    }
}
