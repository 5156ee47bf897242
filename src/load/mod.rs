//! Follows `use` from a level to every file that it needs.

mod campaign;
mod fgd;
mod file_system;
pub mod library;
mod loader;
mod modules;
mod roots;
mod tally;
#[cfg(test)]
mod tests;
pub mod text;

use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::{fmt, io};

#[cfg(feature = "tools")]
pub use campaign::typed_in;
pub use campaign::{Levels, level_name};
pub use file_system::{Disk, FileSystem, NoFiles, describe};
#[cfg(feature = "tools")]
pub use file_system::{resolve, without_dots};
pub use loader::Loader;
pub use modules::{Alias, Modules, View};
pub use roots::Roots;

pub use crate::api::Options;
use crate::limits::Limits;
use crate::maps::Game;
use crate::syntax::{Diagnostic, FileId, FileKind, Sources, ast};

/// A level's files, parsed.
#[derive(Clone, Debug, Default)]
pub struct Loaded {
    pub sources: Sources,
    /// Each file comes after those that it uses, so the level's own is last.
    pub files: Vec<LoadedFile>,
    /// Those of all files that were read, FGDs included. The level's own is first.
    pub paths: Vec<PathBuf>,
    pub modules: Arc<Modules>,
    /// If there is a `leave`, the files are those of all these levels.
    pub levels: Option<Levels>,
    /// The game whose library is among the files.
    pub game: Option<Game>,
    /// The map from which the game was detected, if nothing named it.
    pub detected_from: Option<FileId>,
    /// Whether a whole file is missing or unreadable. Unknown names then prove nothing.
    pub has_gaps: bool,
    pub limits: Limits,
    pub diagnostics: Vec<Diagnostic>,
}

#[derive(Clone, Debug)]
pub struct LoadedFile {
    pub id: FileId,
    pub kind: FileKind,
    /// What the file system knows it as. A library has none.
    pub path: Option<PathBuf>,
    pub tree: ast::File,
}

/// A file that could not be read.
#[derive(Debug)]
pub struct Unreadable {
    pub path: PathBuf,
    pub cause: io::Error,
}

impl fmt::Display for Unreadable {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "cannot read {}: {}", self.path.display(), describe(&self.cause))
    }
}

/// Whether it is named as a `.wire`, `.map`, `.bsp` or `.ent` file.
pub fn is_level_file(path: &Path) -> bool {
    has_ending(path, "wire") || crate::maps::is_map(path)
}

pub fn has_ending(path: &Path, ending: &str) -> bool {
    path.extension().is_some_and(|own| own.eq_ignore_ascii_case(ending))
}

/// Loads a level whose own file is already in memory. `path` names it, and anchors its `use`s.
#[cfg(test)]
pub fn load_bytes(path: &Path, bytes: &[u8], options: &Options, files: &dyn FileSystem) -> Loaded {
    let mut loader = Loader::new(options, files);
    loader.add_bytes(path, bytes);
    loader.finish()
}
