//! Loading and compiling a level.

use std::fmt;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::diagnostics::{locate, locate_all};
use super::{Diagnostic, Error, Location, Result};
use crate::checked_level::CheckedLevel;
use crate::limits::Limits;
use crate::load::{self, FileSystem, Loaded, NoFiles, Unreadable};
use crate::maps::{Game, Mode};
use crate::runtime::Event;
use crate::{check, compile};

/// What a host can change about a level. Start from [`Options::default`].
///
/// ```
/// # use tickwire::{Level, Options};
/// let mut options = Options::default();
/// options.flags.push(("coins".into(), "5".into()));
/// options.limits.entities = 10_000;
/// let level = Level::from_text("flag coins: int = 0", &options)?;
/// # Ok::<(), tickwire::Error>(())
/// ```
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Options {
    /// Other first values for flags, by name: each a Wire constant, or bare text for a string.
    pub flags: Vec<(String, String)>,
    /// For `random` and `chance`.
    pub seed: u64,
    /// Ticks in a second, in place of the level's own `tickrate`.
    pub tickrate: Option<u32>,
    /// The game whose classes a map uses. Without one it is detected.
    pub game: Option<Game>,
    /// How a map is played. It sets the flag `game_mode`, which the games' libraries have.
    pub mode: Option<Mode>,
    /// Files that describe a mod's classes.
    pub fgd: Vec<PathBuf>,
    /// The folders whose files the level may `use`, besides its own.
    pub roots: Vec<PathBuf>,
    /// How much the level, and a save of it, may ask for.
    pub limits: Limits,
}

/// A compiled level, from which any number of simulations can start. A clone shares it.
#[derive(Clone)]
pub struct Level(pub(super) Arc<Compiled>);

pub(super) struct Compiled {
    pub level: compile::Level,
    pub options: Options,
    warnings: Vec<Diagnostic>,
}

impl Level {
    /// Compiles Wire source. It can `use` the `std` libraries, but no file.
    ///
    /// ```
    /// # use tickwire::{Level, Options};
    /// let error = Level::from_text("entity gate: Dor { }", &Options::default()).unwrap_err();
    /// assert!(error.to_string().starts_with("level.wire:1:14: there is no class `Dor`"));
    /// ```
    pub fn from_text(source: &str, options: &Options) -> Result<Self> {
        let (path, bytes) = (Path::new("level.wire"), source.as_bytes());
        Self::compile(load::load_bytes(path, bytes, &options.for_loading(), &NoFiles), options)
    }

    /// Compiles a `.wire`, `.map`, `.bsp` or `.ent` file. It and all that it uses are read through
    /// `files`, which may be [`Disk`](crate::Disk). It may use only what lies in its own folder or
    /// in one of [`Options::roots`].
    pub fn load(path: impl AsRef<Path>, options: &Options, files: &dyn FileSystem) -> Result<Self> {
        let loaded = load::load(path.as_ref(), &options.for_loading(), files);
        let unreadable = |Unreadable { path, cause }| Error::Unreadable { path, cause };
        Self::compile(loaded.map_err(unreadable)?, options)
    }

    /// The same for a file that is in memory already. `path` says what kind it is, and where its
    /// `use`s start. With [`NoFiles`], a stranger's level can read nothing.
    pub fn from_bytes(
        path: impl AsRef<Path>,
        bytes: &[u8],
        options: &Options,
        files: &dyn FileSystem,
    ) -> Result<Self> {
        Self::compile(
            load::load_bytes(path.as_ref(), bytes, &options.for_loading(), files),
            options,
        )
    }

    fn compile(loaded: Loaded, options: &Options) -> Result<Self> {
        let set = options.mode.map(Mode::setting).into_iter().chain(options.flags.clone());
        let settings = check::Options { set: set.collect(), tickrate: options.tickrate };
        let unit = CheckedLevel::new(loaded, &settings);
        let (errors, warnings) = (unit.errors(), unit.diagnostics().cloned().collect());
        let CheckedLevel { loaded: Loaded { sources, .. }, checked } = unit;
        let invalid = |errors| Error::Invalid(locate_all(&sources, errors));
        if !errors.is_empty() {
            return Err(invalid(errors));
        }
        if !checked.bad_settings.is_empty() {
            return Err(Error::Options(checked.bad_settings.join("; ")));
        }
        let level = compile::Level::compile(sources.clone(), checked).map_err(invalid)?;
        let warnings = locate_all(&sources, warnings);
        Ok(Self(Arc::new(Compiled { level, options: options.clone(), warnings })))
    }

    /// How many ticks make a second.
    pub fn tickrate(&self) -> u32 {
        self.0.level.program.schema.tickrate
    }

    /// The compiler's first hundred. Only `tickwire check` has the lints about wiring.
    pub fn warnings(&self) -> &[Diagnostic] {
        &self.0.warnings
    }

    /// The code that caused one of this level's events. What the host or the engine did has none.
    pub fn locate(&self, event: &Event) -> Option<Location> {
        let sources = &self.0.level.sources;
        let span = event.span.filter(|span| sources.files().nth(span.file.index()).is_some())?;
        Some(locate(sources, span))
    }
}

impl fmt::Debug for Level {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Level").field("options", &self.0.options).finish_non_exhaustive()
    }
}

impl Options {
    fn for_loading(&self) -> load::Options {
        load::Options {
            limits: self.limits.clone(),
            game: self.game,
            fgd: self.fgd.clone(),
            roots: self.roots.clone(),
        }
    }
}
