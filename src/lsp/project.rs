//! The workspace, with each level analysed at most once between two edits.

use std::path::{Path, PathBuf};
use std::rc::Rc;

use indexmap::{IndexMap, IndexSet};

use super::analysis::{Analysis, Overrides};
use super::capabilities::Client;
use super::workspace::Workspace;

pub struct Project {
    pub client: Client,
    pub workspace: Workspace,
    analyses: IndexMap<PathBuf, Rc<Analysis>>,
}

impl Project {
    pub fn new(client: Client, folders: IndexSet<PathBuf>) -> Self {
        Self { client, workspace: Workspace::new(folders), analyses: IndexMap::new() }
    }

    pub fn is_outdated(&self) -> bool {
        self.analyses.values().any(|analysis| analysis.stamps.is_outdated())
    }

    /// The workspace, to be changed.
    pub fn edit(&mut self) -> &mut Workspace {
        self.analyses.clear();
        &mut self.workspace
    }

    pub fn analysis(&mut self, level: &Path) -> Rc<Analysis> {
        let analyse = || Rc::new(Analysis::new(&self.workspace, level, &Overrides::new()));
        self.analyses.entry(level.into()).or_insert_with(analyse).clone()
    }

    /// The level in which a file is read, where any one will do.
    pub fn first_level(&mut self, path: &Path) -> Rc<Analysis> {
        self.analysis(&self.workspace.levels_of(path)[0])
    }

    pub fn levels(&mut self, path: &Path) -> Vec<(PathBuf, Rc<Analysis>)> {
        let levels = self.workspace.levels_of(path).into_iter();
        levels.map(|level| (level.clone(), self.analysis(&level))).collect()
    }
}
