//! The one way from a level's files to its bytecode: a [`BuildConfig`] gives a [`CheckedLevel`],
//! and that a [`Build`].

use std::path::PathBuf;
use std::sync::Arc;

use crate::check::{self, Checked};
use crate::compile::Level;
use crate::lint;
use crate::load::{self, FileSystem, Loaded, Loader, Roots, Unreadable};
use crate::runtime::World;
use crate::syntax::{Diagnostic, Sources};

/// What diagnostics call the text that is typed at the prompt.
pub const PROMPT: &str = "<prompt>";

/// All that it takes to build and start a level, and to do so again.
#[derive(Clone, Debug, Default)]
pub struct BuildConfig {
    /// Without one the level is empty.
    pub path: Option<PathBuf>,
    /// What that file holds, if it is not to be read.
    pub contents: Option<Arc<[u8]>>,
    /// The scenario that named the level and its FGDs, if one did.
    pub scenario: Option<PathBuf>,
    pub load: load::Options,
    pub check: check::Options,
    pub seed: Option<u64>,
    #[cfg(feature = "tools")]
    pub limits: crate::session::SessionLimits,
    /// Those typed at the prompt, in order.
    pub declarations: Vec<String>,
}

/// Why a level was not opened. Its own errors are no such reason.
#[derive(Debug)]
pub enum OpenError {
    Unreadable(Unreadable),
    /// What is wrong with the values that were given for flags.
    Settings(Vec<String>),
    /// A scenario names this file outside its folder and the roots, and errors would quote it.
    Foreign(PathBuf),
}

/// Errors, with the sources in which they lie.
#[derive(Debug)]
pub struct SourceErrors {
    pub sources: Sources,
    pub errors: Vec<Diagnostic>,
}

/// A level that has been read and checked, whatever errors it has.
pub struct CheckedLevel {
    pub(crate) config: BuildConfig,
    pub(crate) loaded: Loaded,
    pub(crate) checked: Checked,
}

/// A level as it was compiled once. `reload` makes another.
#[derive(Clone)]
pub struct Build {
    pub config: BuildConfig,
    #[cfg(feature = "tools")]
    pub loaded: Loaded,
    pub level: Level,
}

impl BuildConfig {
    /// Reads and checks the level, and makes sure that the configuration fits it.
    pub fn open(self, files: &dyn FileSystem) -> Result<CheckedLevel, OpenError> {
        let level = self.check(files).map_err(OpenError::Unreadable)?;
        if let Some(file) = level.config.foreign_file(files)
            && !level.errors().is_empty()
        {
            return Err(OpenError::Foreign(file.clone()));
        }
        // In a broken level the flag's own declaration may be what is wrong.
        if !level.checked.bad_settings.is_empty() && level.errors().is_empty() {
            return Err(OpenError::Settings(level.checked.bad_settings));
        }
        Ok(level)
    }

    /// Only reads and checks, as for a level that has been edited since it was opened.
    pub fn check(self, files: &dyn FileSystem) -> Result<CheckedLevel, Unreadable> {
        let mut loader = Loader::new(&self.load, files);
        match (&self.path, &self.contents) {
            (Some(path), Some(bytes)) => loader.add_bytes(path, bytes),
            (Some(path), None) => loader.add_path(path)?,
            (None, _) => loader.add_command(PROMPT, String::new()),
        }
        for text in &self.declarations {
            loader.add_command(PROMPT, text.clone());
        }
        let loaded = loader.finish();
        Ok(CheckedLevel { checked: check::check(&loaded, &self.check), loaded, config: self })
    }

    fn foreign_file(&self, files: &dyn FileSystem) -> Option<&PathBuf> {
        let scenario = self.scenario.as_ref()?;
        let mut roots = Roots::new(files, &self.load.roots);
        roots.add_folder_of(scenario);
        self.path.iter().chain(&self.load.fgd).find(|file| !roots.contain(file))
    }
}

impl CheckedLevel {
    /// What loading and the checker have found, warnings included.
    pub(crate) fn without_lints(&self) -> impl Iterator<Item = &Diagnostic> {
        self.loaded.diagnostics.iter().chain(&self.checked.diagnostics)
    }

    /// All that keeps it from running, in the order of the source. One lint is among that.
    pub(crate) fn errors(&self) -> Vec<Diagnostic> {
        let mut errors: Vec<_> =
            self.without_lints().filter(|one| one.is_error()).cloned().collect();
        errors.sort_by_key(|error| (error.span.file, error.span.start));
        if errors.is_empty() { lint::errors(&self.loaded, &self.checked) } else { errors }
    }

    pub(crate) fn require_no_errors(&self) -> Result<(), SourceErrors> {
        let errors = self.errors();
        if errors.is_empty() {
            return Ok(());
        }
        Err(SourceErrors { sources: self.loaded.sources.clone(), errors })
    }

    pub(crate) fn build(self) -> Result<Build, SourceErrors> {
        self.require_no_errors()?;
        let Self { config, loaded, checked } = self;
        match Level::compile(loaded.sources.clone(), checked) {
            Ok(level) => Ok(Build {
                config,
                #[cfg(feature = "tools")]
                loaded,
                level,
            }),
            Err(errors) => Err(SourceErrors { sources: loaded.sources, errors }),
        }
    }
}

impl Build {
    /// A world that has yet to be loaded.
    pub fn empty_world(&self) -> World {
        let BuildConfig { seed, load, .. } = &self.config;
        World::new(&self.level.program, seed.unwrap_or(0), load.limits.clone())
    }
}
