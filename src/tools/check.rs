//! The tools that read a level without running it.

use std::fmt;
use std::path::PathBuf;

use crate::api::{Result, locate_all};
use crate::build::{BuildConfig, CheckedLevel, SourceErrors};
use crate::graph::{self, Dot, Mermaid, Picture, Svg};
use crate::syntax::{FileKind, Sources};
use crate::{Diagnostic, FileSystem, Game, Level, Limits, lint};

/// A picture of a level's wiring, of its rooms, or of a state machine.
pub struct Graph(pub(crate) Picture);

impl CheckedLevel {
    /// All that `tickwire check` finds in one level, in the order of the source. The lints about
    /// wiring run only if the level has no other errors.
    pub fn diagnostics(&self) -> Vec<Diagnostic> {
        locate_all(&self.loaded.sources, &lint::findings(&self.loaded, &self.checked))
    }

    /// Only what keeps it from running, which takes less time to find.
    pub fn errors(&self) -> Vec<Diagnostic> {
        locate_all(&self.loaded.sources, self.fatal())
    }

    /// The files that it was read from, its own first.
    pub fn paths(&self) -> &[PathBuf] {
        &self.loaded.paths
    }

    /// If nothing named the game of its map: that map's name, and the game that it looks like.
    pub fn detected_game(&self) -> Option<(&str, Game)> {
        Some((&self.loaded.sources.file(self.loaded.detected_from?).name, self.loaded.game?))
    }

    /// The wiring within `depth` links of any of the entities or flags in `around`, or all of it if
    /// that is empty. It fails if the level has errors, or lacks one of the names.
    pub fn wiring(&self, around: &[&str], depth: usize) -> Result<Graph> {
        Ok(Graph(graph::wiring(self.for_drawing()?, around, depth)?))
    }

    /// The state machine of a class or an entity.
    pub fn states(&self, name: &str) -> Result<Graph> {
        Ok(Graph(graph::states(self.for_drawing()?, name)?))
    }

    /// The levels of its campaign, and the ways between them.
    pub fn levels(&self) -> Result<Graph> {
        Ok(Graph(graph::levels(self.for_drawing()?)))
    }

    fn for_drawing(&self) -> Result<lint::Level<'_>> {
        self.require_no_errors()?;
        Ok(lint::Level::new(&self.loaded, &self.checked))
    }
}

impl BuildConfig {
    /// As [`CheckedLevel::paths`], but it checks nothing.
    pub fn paths(&self, files: &dyn FileSystem) -> Result<Vec<PathBuf>> {
        Ok(self.load(files)?.paths)
    }
}

impl Level {
    /// As [`CheckedLevel::paths`].
    pub fn paths(&self) -> &[PathBuf] {
        &self.build.loaded.paths
    }

    /// What it was built from.
    pub fn config(&self) -> &BuildConfig {
        &self.build.config
    }

    /// Whether it has a goal or an invariant for [`verify`](super::verify) to prove.
    pub fn has_properties(&self) -> bool {
        let schema = &self.build.level.program.schema;
        !schema.goals.is_empty() || !schema.invariants.is_empty()
    }

    /// The rooms within `depth` ways of any of those in `around`, or all of them if that is empty,
    /// as they are once the level has loaded. It fails if the level has no such rooms.
    pub fn floor_plan(&self, around: &[&str], depth: usize) -> Result<Graph> {
        Ok(Graph(graph::floor_plan(&self.build, around, depth)?))
    }
}

impl Graph {
    /// Whether it has any link or transition.
    pub fn is_wired(&self) -> bool {
        self.0.is_wired()
    }

    /// Draws a module, a row or an entity with parts as one node. `*` stands for any text. It fails
    /// if nothing has that name.
    pub fn fold(&mut self, name: &str) -> Result {
        self.0.fold(name)
    }

    /// A finished drawing. It fails if there are too many links to lay out.
    pub fn svg(&self) -> Result<String> {
        Ok(Svg::new(&self.0)?.to_string())
    }

    /// For Graphviz to lay out.
    pub fn dot(&self) -> String {
        Dot(&self.0).to_string()
    }

    /// For Mermaid to lay out.
    pub fn mermaid(&self) -> String {
        Mermaid(&self.0).to_string()
    }

    /// Why Mermaid will refuse to draw it, if it is too large.
    pub fn mermaid_excess(&self) -> Option<String> {
        Mermaid(&self.0).excess()
    }
}

impl fmt::Debug for Graph {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Graph").field("title", &self.0.title).finish_non_exhaustive()
    }
}

/// Wire source in the one style. It fails with [`Error::Invalid`](crate::Error::Invalid) if there are syntax errors.
pub fn format(source: &str, limits: &Limits) -> Result<String> {
    format_named("level.wire", source, limits)
}

/// The same, for a file that errors are to call by this name.
pub fn format_named(name: &str, source: &str, limits: &Limits) -> Result<String> {
    let mut sources = Sources::default();
    let file = sources.add(name, FileKind::Wire, source.into());
    Ok(crate::fmt::format(source, file, limits)
        .map_err(|errors| SourceErrors { sources, errors })?)
}
