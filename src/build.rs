//! The one way from a level's files to its bytecode: a [`BuildConfig`] gives a [`CheckedLevel`],
//! and that a [`Build`].

use std::path::{Path, PathBuf};
use std::sync::{Arc, OnceLock};

use tickwire_vm::sort::SharedSort;

use crate::check::{self, Checked};
use crate::compile::Level;
use crate::load::{FileSystem, Loaded, Loader, Roots, Unreadable};
use crate::replay::LevelFiles;
use crate::runtime::World;
use crate::syntax::{Diagnostic, Sources};
use crate::{Error, Options, lint};

/// All that it takes to build and start a level, and to do so again.
#[derive(Clone, Debug, Default)]
pub struct BuildConfig {
    /// The level's file. Without one the level is empty.
    pub path: Option<PathBuf>,
    /// How it is read and started.
    pub options: Options,
    /// What that file holds, if it is not to be read.
    pub(crate) contents: Option<Arc<[u8]>>,
    /// The scenario that named the level and its FGDs, if one did.
    pub(crate) scenario: Option<PathBuf>,
    /// Those typed at the prompt, in order.
    pub(crate) declarations: Vec<String>,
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
    files: Arc<LevelFiles>,
    errors: OnceLock<Vec<Diagnostic>>,
}

/// A level as it was compiled once. `reload` makes another.
#[derive(Clone)]
pub struct Build {
    pub config: BuildConfig,
    #[cfg(feature = "tools")]
    pub loaded: Loaded,
    pub level: Level,
    /// For a recording, which may be started at any time.
    pub files: Arc<LevelFiles>,
}

impl BuildConfig {
    /// For the level in a file, or for an empty one.
    pub fn new(path: Option<&Path>, options: &Options) -> Self {
        Self { path: path.map(Into::into), options: options.clone(), ..Self::default() }
    }

    /// Reads and checks the level, and makes sure that the configuration fits it.
    pub fn open(self, files: &dyn FileSystem) -> Result<CheckedLevel, Error> {
        let level = self.check(files)?;
        if let Some(file) = level.config.foreign_file(files)
            && !level.fatal().is_empty()
        {
            return Err(Error::Foreign(file.clone()));
        }
        // In a broken level the flag's own declaration may be what is wrong.
        if !level.checked.bad_settings.is_empty() && level.fatal().is_empty() {
            return Err(Error::Options(level.checked.bad_settings.join("; ")));
        }
        Ok(level)
    }

    /// Only reads and checks, as for a level that has been edited since it was opened.
    pub(crate) fn check(self, files: &dyn FileSystem) -> Result<CheckedLevel, Unreadable> {
        let (loaded, files) = LevelFiles::read_by(&self, files, |files| self.load(files));
        let (loaded, files) = (loaded?, Arc::new(files));
        let checked = check::check(&loaded, &self.options.for_checker());
        Ok(CheckedLevel { checked, loaded, config: self, files, errors: OnceLock::new() })
    }

    pub(crate) fn load(&self, files: &dyn FileSystem) -> Result<Loaded, Unreadable> {
        let mut loader = Loader::new(&self.options, files);
        match (&self.path, &self.contents) {
            (Some(path), Some(bytes)) => loader.add_bytes(path, bytes),
            (Some(path), None) => loader.add_path(path)?,
            (None, _) => loader.add_command(None, String::new()),
        }
        for text in &self.declarations {
            loader.add_command(None, text.clone());
        }
        Ok(loader.finish())
    }

    fn foreign_file(&self, files: &dyn FileSystem) -> Option<&PathBuf> {
        let scenario = self.scenario.as_ref()?;
        let mut roots = Roots::new(files, &self.options.roots);
        roots.add_folder_of(scenario);
        self.path.iter().chain(&self.options.fgd).find(|file| !roots.contain(file))
    }
}

impl CheckedLevel {
    /// What loading and the checker have found, warnings included.
    pub(crate) fn without_lints(&self) -> impl Iterator<Item = &Diagnostic> {
        self.loaded.diagnostics.iter().chain(&self.checked.diagnostics)
    }

    /// All that keeps it from running, in the order of the source. One lint is among that.
    pub(crate) fn fatal(&self) -> &[Diagnostic] {
        self.errors.get_or_init(|| {
            let mut errors: Vec<_> =
                self.without_lints().filter(|one| one.is_error()).cloned().collect();
            errors.shared_sort_by_key(|error| (error.span.file, error.span.start));
            if errors.is_empty() { lint::errors(&self.loaded, &self.checked) } else { errors }
        })
    }

    pub(crate) fn require_no_errors(&self) -> Result<(), SourceErrors> {
        let errors = self.fatal().to_vec();
        if errors.is_empty() {
            return Ok(());
        }
        Err(SourceErrors { sources: self.loaded.sources.clone(), errors })
    }

    pub(crate) fn build(self) -> Result<Build, SourceErrors> {
        self.require_no_errors()?;
        let Self { config, loaded, checked, files, .. } = self;
        match Level::compile(loaded.sources.clone(), checked) {
            Ok(level) => Ok(Build {
                config,
                #[cfg(feature = "tools")]
                loaded,
                level,
                files,
            }),
            Err(errors) => Err(SourceErrors { sources: loaded.sources, errors }),
        }
    }
}

impl Build {
    /// A world that has yet to be loaded.
    pub fn empty_world(&self) -> World {
        let Options { seed, limits, .. } = &self.config.options;
        World::new(&self.level.program, *seed, limits.clone())
    }
}
