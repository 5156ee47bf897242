//! The files that the editor has open, and the levels that they belong to.

use std::path::{Path, PathBuf};
use std::{fs, io};

use indexmap::{IndexMap, IndexSet};
use lsp_types::Url;
use tempfile::TempDir;

use crate::limits::Limits;
use crate::load::{self, Disk, FileSystem, library};
use crate::syntax::ast::{DeclKind, Quoted};
use crate::syntax::{FileId, exits, parse_file};
use crate::value::Text;

/// How many names are looked at in search of levels. An editor may be opened on a whole disk.
const MOST_SEARCHED: usize = 20_000;

pub struct Document {
    pub uri: Url,
    pub version: i32,
    pub text: String,
    /// Whether the editor has changed it in a way that could not be read.
    pub has_missed_change: bool,
}

impl Document {
    /// The text as it is parsed. A byte order mark becomes a blank, since positions count it.
    pub fn source(&self) -> String {
        let marks = self.text.chars().take_while(|&c| c == '\u{FEFF}').count();
        " ".repeat(marks) + &load::text::normalised(&self.text)
    }
}

#[derive(Default)]
pub struct Workspace {
    pub documents: IndexMap<PathBuf, Document>,
    pub folders: IndexSet<PathBuf>,
    /// Where each known Wire file leads.
    links: IndexMap<PathBuf, Links>,
    /// Copies of the libraries, so that an editor can show a definition in one.
    libraries: Option<TempDir>,
}

#[derive(Default)]
struct Links {
    uses: Vec<PathBuf>,
    /// The levels that it names after `leave`.
    exits: Vec<PathBuf>,
}

impl Links {
    fn all(&self) -> impl Iterator<Item = &Path> {
        self.uses.iter().chain(&self.exits).map(PathBuf::as_path)
    }
}

/// One path for each file, however the editor or a `use` spells it.
pub fn path_of(uri: &Url) -> PathBuf {
    let file = uri.to_file_path().ok().filter(|_| uri.scheme() == "file");
    // A document that is in no file, such as `untitled:1`, gets a name that no file has.
    Disk.identify(&file.unwrap_or_else(|| uri.as_str().replace('/', "%2F").into()))
}

impl Workspace {
    pub fn new(folders: IndexSet<PathBuf>) -> Self {
        let libraries = tempfile::Builder::new().prefix("tickwire-").tempdir().ok();
        Self { folders, libraries, ..Self::default() }
    }

    /// Looks on the disk again for the files that may use an open one.
    pub fn search(&mut self) {
        // A level often keeps its modules in a folder beside it.
        let beside = self.documents.keys().flat_map(|path| path.ancestors().skip(1).take(2));
        let mut queue: IndexSet<(PathBuf, bool)> =
            beside.map(|near| (near.into(), false)).collect();
        queue.extend(self.folders.iter().map(|folder| (folder.clone(), true)));
        let mut found: IndexSet<_> = self.documents.keys().cloned().collect();
        let (mut next, mut budget) = (0, 0..MOST_SEARCHED);
        while let Some((folder, descends)) = queue.get_index(next).cloned() {
            next += 1;
            let entries = fs::read_dir(folder).into_iter().flatten().flatten();
            for (_, entry) in budget.by_ref().zip(entries) {
                let (path, name) =
                    (entry.path(), entry.file_name().to_string_lossy().to_lowercase());
                if name.ends_with(".wire") {
                    found.insert(Disk.identify(&path));
                } else if descends && is_source_folder(&entry, &name) {
                    queue.insert((path, true));
                }
            }
        }
        found.sort();
        self.links = found.into_iter().map(|path| (path.clone(), self.links_of(&path))).collect();
    }

    /// Unsaved text comes before the disk's.
    pub fn read(&self, path: &Path, most: usize) -> io::Result<Vec<u8>> {
        match self.documents.get(&Disk.identify(path)) {
            Some(document) => Ok(document.source().into_bytes()),
            None => Disk.read(path, most),
        }
    }

    pub fn note_edit(&mut self, path: &Path) {
        self.links.insert(path.into(), self.links_of(path));
    }

    fn links_of(&self, path: &Path) -> Links {
        let limits = Limits::default();
        let text = load::text::decode(&self.read(path, limits.file_size).unwrap_or_default());
        let text = text.unwrap_or_else(|error| error.before);
        let resolve =
            |written: &Quoted| Disk.identify(&load::resolve(path, &Text::decode(&written.bytes)));
        let exits = exits(&text, FileId::default()).iter().map(resolve).collect();
        if !text.contains("use") {
            return Links { exits, ..Links::default() };
        }
        let tree = parse_file(&text, FileId::default(), &limits, &mut vec![]);
        let used = tree.decls.iter().filter_map(|decl| match &decl.kind {
            DeclKind::UseFile(written, _) => Some(resolve(written)),
            _ => None,
        });
        Links { uses: used.collect(), exits }
    }

    /// The levels that a file is part of: the files that lead to it, and that nothing uses. Those of
    /// a campaign are checked together, so one that another leads to is left out. There is at least one.
    pub fn levels_of(&self, path: &Path) -> Vec<PathBuf> {
        let users = |file: &Path| {
            let all = self.links.iter().filter(|(_, links)| links.all().any(|it| it == file));
            all.map(|(user, _)| user.as_path()).collect()
        };
        let onward = |file: &Path| self.links.get(file).into_iter().flat_map(Links::all).collect();
        let is_used =
            |file: &Path| self.links.values().any(|links| links.uses.iter().any(|it| it == file));
        let mut levels: Vec<(&Path, IndexSet<&Path>)> = vec![];
        for file in reached(path, users).into_iter().filter(|file| !is_used(file)) {
            if levels.iter().all(|(_, parts)| !parts.contains(file)) {
                let parts = reached(file, onward);
                levels.retain(|(other, _)| !parts.contains(other));
                levels.push((file, parts));
            }
        }
        let levels: Vec<_> = levels.into_iter().map(|(level, _)| level.into()).collect();
        if levels.is_empty() { vec![path.into()] } else { levels }
    }

    /// That of an open file.
    pub fn version(&self, path: &Path) -> Option<i32> {
        self.documents.get(path).map(|document| document.version)
    }

    pub fn library_path(&self, name: &str) -> Option<PathBuf> {
        Some(Disk.identify(self.libraries.as_ref()?.path()).join(format!("{name}.wire")))
    }

    /// The library of which a path is the copy.
    pub fn library_at(&self, path: &Path) -> Option<(&'static str, &'static str)> {
        let found = library::find(path.file_stem()?.to_str()?)?;
        (self.library_path(found.0)? == path).then_some(found)
    }

    /// How the editor can open a file. A library is written out first.
    pub fn uri(&self, path: &Path) -> Option<Url> {
        if let Some(document) = self.documents.get(path) {
            return Some(document.uri.clone());
        }
        if let Some((_, source)) = self.library_at(path).filter(|_| !path.exists()) {
            fs::write(path, source).ok()?;
        }
        Url::from_file_path(path).ok()
    }
}

/// A file and all that follow from it, the nearest first.
fn reached<'a>(first: &'a Path, next: impl Fn(&Path) -> Vec<&'a Path>) -> IndexSet<&'a Path> {
    let (mut reached, mut done) = (IndexSet::from([first]), 0);
    while let Some(&file) = reached.get_index(done) {
        done += 1;
        reached.extend(next(file));
    }
    reached
}

fn is_source_folder(entry: &fs::DirEntry, name: &str) -> bool {
    entry.file_type().is_ok_and(|kind| kind.is_dir())
        && !name.starts_with('.')
        && name != "node_modules"
        && !entry.path().join("CACHEDIR.TAG").exists()
}
