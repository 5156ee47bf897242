//! One level as the editor has it: loaded, checked and indexed.

use std::cell::RefCell;
use std::io;
use std::path::{Path, PathBuf};

use indexmap::IndexMap;
use lsp_types::{Location, Position, Range};

use super::position;
use super::workspace::Workspace;
use crate::check::{Index, Mention, check_for_editor};
use crate::lint;
use crate::load::{Disk, FileSystem, Loaded, Loader, Options};
use crate::maps::Format;
use crate::syntax::{Diagnostic, FileId, FileKind, Span};
use crate::watch::Stamps;

/// Texts to try in the place of some files.
pub type Overrides = IndexMap<PathBuf, String>;

pub struct Analysis {
    pub loaded: Loaded,
    pub index: Index,
    pub diagnostics: Vec<Diagnostic>,
    /// By file. One that an editor cannot show has none.
    paths: Vec<Option<PathBuf>>,
    /// Of each file that it read, or tried to.
    pub stamps: Stamps,
}

impl Analysis {
    pub fn new(workspace: &Workspace, level: &Path, overrides: &Overrides) -> Self {
        let roots = workspace.folders.iter().cloned().collect();
        let options = Options { roots, ..Options::default() };
        let files = Overlay { workspace, overrides, stamps: RefCell::default() };
        let mut loader = Loader::new(&options, &files);
        match workspace.library_at(level) {
            // A part of a library is sound only beside the other parts.
            Some((name, _)) => {
                let whole: Vec<_> = name.split('.').take(2).collect();
                loader.add_command(Some(name), format!("use {}", whole.join(".")));
            }
            // A level that has just been deleted is an empty one.
            None => drop(loader.add_path(level)),
        }
        let loaded = loader.finish();
        let (checked, index) = check_for_editor(&loaded);
        let diagnostics = lint::findings(&loaded, &checked);

        let mut paths = vec![None; loaded.sources.files().count()];
        for file in &loaded.files {
            paths[file.id.index()] = match (&file.path, file.kind) {
                (_, FileKind::Library) => {
                    workspace.library_path(&loaded.sources.file(file.id).name)
                }
                (Some(path), _) if Format::of(path) != Some(Format::Bsp) => {
                    Some(Disk.identify(path))
                }
                _ => None,
            };
        }
        Self { loaded, index, diagnostics, paths, stamps: files.stamps.take() }
    }

    pub fn path(&self, file: FileId) -> Option<&Path> {
        self.paths.get(file.index())?.as_deref()
    }

    pub fn file(&self, path: &Path) -> Option<FileId> {
        self.paths.iter().position(|known| known.as_deref() == Some(path)).map(FileId::from)
    }

    /// The empty span at a position.
    pub fn place(&self, path: &Path, position: Position) -> Option<Span> {
        let file = self.file(path)?;
        let offset = position::offset(&self.loaded.sources.file(file).text, position) as u32;
        Some(Span { file, start: offset, end: offset })
    }

    pub fn mention(&self, path: &Path, position: Position) -> Option<Mention> {
        self.index.at(self.place(path, position)?)
    }

    pub fn range(&self, span: Span) -> Range {
        position::range(self.loaded.sources.file(span.file), span)
    }

    pub fn location(&self, workspace: &Workspace, span: Span) -> Option<Location> {
        Some(Location { uri: workspace.uri(self.path(span.file)?)?, range: self.range(span) })
    }
}

struct Overlay<'a> {
    workspace: &'a Workspace,
    overrides: &'a Overrides,
    stamps: RefCell<Stamps>,
}

impl FileSystem for Overlay<'_> {
    fn read(&self, path: &Path, most: usize) -> io::Result<Vec<u8>> {
        self.stamps.borrow_mut().add(path);
        match self.overrides.get(&self.identify(path)) {
            Some(text) => Ok(text.clone().into_bytes()),
            None => self.workspace.read(path, most),
        }
    }

    fn identify(&self, path: &Path) -> PathBuf {
        Disk.identify(path)
    }

    fn list(&self, folder: &Path) -> Vec<String> {
        Disk.list(folder)
    }
}
