//! Loading and compiling a level.

use std::fmt;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::diagnostics::{locate, locate_first};
use super::{Diagnostic, Location, Result};
use crate::build::{Build, BuildConfig, CheckedLevel};
use crate::check;
use crate::limits::Limits;
use crate::load::{FileSystem, NoFiles};
use crate::maps::{Game, Mode};
use crate::program::Program;
use crate::runtime::Event;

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
pub struct Level {
    pub(crate) build: Arc<Build>,
    pub(super) warnings: Arc<[Diagnostic]>,
    /// Its clones share it, also one that a debugger has added to or reloaded.
    pub(super) identity: Arc<()>,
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
        CheckedLevel::from_text(source, options)?.compile()
    }

    /// Compiles a `.wire`, `.map`, `.bsp` or `.ent` file. It and all that it uses are read through
    /// `files`, which may be [`Disk`](crate::Disk). It may use only what lies in its own folder or
    /// in one of [`Options::roots`].
    pub fn load(path: impl AsRef<Path>, options: &Options, files: &dyn FileSystem) -> Result<Self> {
        CheckedLevel::load(path, options, files)?.compile()
    }

    /// The same for a file that is in memory already. `path` says what kind it is, and where its
    /// `use`s start. With [`NoFiles`], a stranger's level can read nothing.
    pub fn from_bytes(
        path: impl AsRef<Path>,
        bytes: &[u8],
        options: &Options,
        files: &dyn FileSystem,
    ) -> Result<Self> {
        CheckedLevel::from_bytes(path, bytes, options, files)?.compile()
    }

    #[inline]
    pub(crate) fn of(build: Build) -> Self {
        Self { build: Arc::new(build), warnings: Arc::default(), identity: Arc::default() }
    }

    #[inline]
    pub(super) fn program(&self) -> &Program {
        &self.build.level.program
    }

    /// How many ticks make a second.
    pub fn tickrate(&self) -> u32 {
        self.program().schema.tickrate
    }

    /// The names of the levels of its campaign, its own first. Without a `leave` there are none.
    pub fn levels(&self) -> &[String] {
        self.program().schema.campaign.as_ref().map_or(&[], |campaign| &campaign.names)
    }

    /// The compiler's first hundred. The lints about wiring are among the tools.
    pub fn warnings(&self) -> &[Diagnostic] {
        &self.warnings
    }

    /// The code that caused one of this level's events. What the host or the engine did has none.
    pub fn locate(&self, event: &Event) -> Option<Location> {
        let sources = &self.build.level.sources;
        let span = event.span?;
        // A debugger may have given the simulation other sources than this level's.
        let (_, file) = sources.files().nth(span.file.index())?;
        file.text.is_char_boundary(span.start as usize).then(|| locate(sources, span))
    }
}

impl fmt::Debug for Level {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Level").field("name", &self.build.level.name()).finish_non_exhaustive()
    }
}

impl CheckedLevel {
    /// As [`Level::from_text`], but errors in the level are no failure.
    pub fn from_text(source: &str, options: &Options) -> Result<Self> {
        Self::from_bytes("level.wire", source.as_bytes(), options, &NoFiles)
    }

    /// As [`Level::load`], but errors in the level are no failure.
    pub fn load(path: impl AsRef<Path>, options: &Options, files: &dyn FileSystem) -> Result<Self> {
        BuildConfig::new(Some(path.as_ref()), options).open(files)
    }

    /// As [`Level::from_bytes`], but errors in the level are no failure.
    pub fn from_bytes(
        path: impl AsRef<Path>,
        bytes: &[u8],
        options: &Options,
        files: &dyn FileSystem,
    ) -> Result<Self> {
        let config = BuildConfig::new(Some(path.as_ref()), options);
        BuildConfig { contents: Some(bytes.into()), ..config }.open(files)
    }

    /// It fails if the level has errors.
    pub fn compile(self) -> Result<Level> {
        let warnings = locate_first(&self.loaded.sources, self.without_lints().cloned().collect());
        Ok(Level { warnings: warnings.into(), ..Level::of(self.build()?) })
    }
}

impl fmt::Debug for CheckedLevel {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("CheckedLevel").field("path", &self.config.path).finish_non_exhaustive()
    }
}

impl Options {
    pub(crate) fn for_checker(&self) -> check::Options {
        let set = self.mode.map(Mode::setting).into_iter().chain(self.flags.clone()).collect();
        check::Options { set, tickrate: self.tickrate, only_level: None }
    }
}
