//! All that it takes to build and start a level again, and what comes of that.

use std::path::PathBuf;

use crate::check;
use crate::checked_level::CheckedLevel;
use crate::compile::Level;
use crate::load::{self, FileSystem, Loaded, Loader, Unreadable};
use crate::runtime::World;
use crate::syntax::{Diagnostic, Sources};

/// What diagnostics call the text that is typed at the prompt.
pub const PROMPT: &str = "<prompt>";

#[derive(Clone, Debug, Default)]
pub struct BuildConfig {
    /// Without one the level is empty.
    pub path: Option<PathBuf>,
    /// The scenario that named the level and its FGDs, if one did.
    pub scenario: Option<PathBuf>,
    pub load: load::Options,
    pub check: check::Options,
    pub seed: Option<u64>,
    pub limits: SessionLimits,
    /// Those typed at the prompt, in order.
    pub declarations: Vec<String>,
}

/// The limits on what a session keeps and prints. Those on the level are in [`load::Options`].
#[derive(Clone, Copy, Debug)]
pub struct SessionLimits {
    /// Bytes in all checkpoints together.
    pub history_size: usize,
    /// Bytes of trace, after which the rest is left out.
    pub trace_size: usize,
}

impl Default for SessionLimits {
    fn default() -> Self {
        Self { history_size: 256 << 20, trace_size: 200 << 20 }
    }
}

impl BuildConfig {
    pub fn check(&self, files: &dyn FileSystem) -> Result<CheckedLevel, Unreadable> {
        let mut loader = Loader::new(&self.load, files);
        match &self.path {
            Some(path) => loader.add_path(path)?,
            None => loader.add_command(PROMPT, String::new()),
        }
        self.declarations.iter().for_each(|text| loader.add_command(PROMPT, text.clone()));
        Ok(CheckedLevel::new(loader.finish(), &self.check))
    }
}

/// A level as it was compiled once. `reload` makes another.
#[derive(Clone)]
pub struct Build {
    pub config: BuildConfig,
    pub loaded: Loaded,
    pub level: Level,
}

impl Build {
    /// Fails with the level's errors, if it has any.
    pub fn compile(
        config: BuildConfig,
        unit: CheckedLevel,
    ) -> Result<Self, (Sources, Vec<Diagnostic>)> {
        let (errors, CheckedLevel { loaded, checked }) = (unit.errors(), unit);
        if !errors.is_empty() {
            return Err((loaded.sources, errors));
        }
        match Level::compile(loaded.sources.clone(), checked) {
            Ok(level) => Ok(Self { config, loaded, level }),
            Err(errors) => Err((loaded.sources, errors)),
        }
    }

    /// A world that has yet to be loaded.
    pub fn empty_world(&self) -> World {
        let BuildConfig { seed, load, .. } = &self.config;
        World::new(&self.level.program, seed.unwrap_or(0), load.limits.clone())
    }
}
