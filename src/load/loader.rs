//! The walk over `use`s. It keeps its own stack, so a chain of files can be any length.

use std::io;
use std::path::{Path, PathBuf};

use rustc_hash::FxHashMap;

use super::file_system::resolve;
use super::modules::{Modules, Use};
use super::tally::Tally;
use super::text::{self, NotText};
use super::{
    FileSystem, Loaded, LoadedFile, Options, Roots, Unreadable, has_ending, is_level_file, library,
};
use crate::limits::{Limit, Limits};
use crate::maps::{self, EditorFormat, Game};
use crate::syntax::ast::{self, DeclKind, Name, Quoted};
use crate::syntax::{
    Diagnostic, FileId, FileKind, PROMPT, Span, did_you_mean, parse_and_count, parse_file,
};
use crate::value::Text;

/// Builds a level from several files. Each is added after the files that it uses.
pub struct Loader<'a> {
    pub(super) options: &'a Options,
    pub(super) files: &'a dyn FileSystem,
    pub(super) loaded: Loaded,
    /// Each with its file, unless that could not be read.
    pub(super) seen_paths: FxHashMap<PathBuf, Option<FileId>>,
    pub(super) roots: Roots<'a>,
    seen_libraries: FxHashMap<&'static str, FileId>,
    /// The files that were added, rather than used.
    pub(super) starts: Vec<FileId>,
    pub(super) uses: Vec<Use>,
    /// The file of each level of a campaign.
    pub(super) level_files: Vec<FileId>,
    /// How many of the files have been searched for `leave`.
    pub(super) searched: usize,
    /// `None` once the level is past a limit. No more files are read then.
    tally: Option<Tally>,
}

/// What a `use` leads to.
enum Used {
    New(LoadedFile),
    /// `None` if it could not be read, which has been reported.
    Seen(Option<FileId>),
}

impl<'a> Loader<'a> {
    pub fn new(options: &'a Options, files: &'a dyn FileSystem) -> Self {
        let (seen_paths, seen_libraries, starts, uses) = Default::default();
        let loaded = Loaded { limits: options.limits.clone(), ..Loaded::default() };
        let tally = Some(Tally::default());
        let roots = Roots::new(files, &options.roots);
        let (level_files, searched) = Default::default();
        Self {
            options,
            files,
            loaded,
            seen_paths,
            roots,
            seen_libraries,
            starts,
            uses,
            level_files,
            searched,
            tally,
        }
    }

    pub fn add_path(&mut self, path: &Path) -> Result<(), Unreadable> {
        let bytes = self.read(path)?;
        // An FGD that is missing is as wrong a call as a level that is.
        for fgd in &self.options.fgd {
            self.read(fgd)?;
        }
        self.add_bytes(path, &bytes);
        Ok(())
    }

    pub fn add_bytes(&mut self, path: &Path, bytes: &[u8]) {
        self.roots.add_folder_of(path);
        let file = self.open(path, bytes);
        self.level_files.push(file.id);
        self.follow(file);
        self.follow_exits();
    }

    /// Adds declarations that are in no file. Those without a name were typed at the prompt.
    pub fn add_command(&mut self, name: Option<&str>, text: String) {
        let bytes = text.len();
        let file = self.parse(name.unwrap_or(PROMPT), FileKind::Command, text, bytes);
        if name.is_none() {
            self.loaded.sources.typed.push(file.id);
        }
        self.follow(file);
    }

    pub fn finish(mut self) -> Loaded {
        self.follow_exits();
        self.add_fgds();
        self.sort_into_levels();
        match Modules::new(&self.loaded, &self.starts, &self.uses) {
            Ok(modules) => self.loaded.modules = modules.into(),
            Err(error) => {
                // Read as one, its modules would give an error for each name that they share.
                self.loaded.files.iter_mut().for_each(|file| file.tree.decls.clear());
                self.report_gap(*error);
            }
        }
        self.loaded
    }

    /// Whether the level is past a limit.
    pub(super) fn is_full(&self) -> bool {
        self.tally.is_none()
    }

    pub(super) fn follow(&mut self, first: LoadedFile) {
        self.starts.push(first.id);
        // Each open file, and how many of its declarations have been looked at.
        let mut open = vec![(first, 0)];
        while let Some((file, seen)) = open.last_mut() {
            let Some(decl) = file.tree.decls.get(*seen) else {
                self.loaded.files.extend(open.pop().map(|(file, _)| file));
                continue;
            };
            *seen += 1;
            let (used, alias) = match &decl.kind {
                DeclKind::UseLibrary(name) => (self.use_library(name), None),
                DeclKind::UseFile(written, alias) => {
                    (self.use_file(file.path.as_deref(), written, alias.as_ref()), alias.clone())
                }
                _ => continue,
            };
            let user = file.id;
            match used {
                Ok(Used::New(file)) => {
                    self.uses.push(Use { user, file: file.id, alias });
                    open.push((file, 0));
                }
                Ok(Used::Seen(file)) => {
                    self.uses.extend(file.map(|file| Use { user, file, alias }))
                }
                Err(error) => self.report_gap(*error),
            }
        }
    }

    pub(super) fn report_gap(&mut self, error: Diagnostic) {
        self.loaded.has_gaps = true;
        self.loaded.diagnostics.push(error);
    }

    fn use_library(&mut self, name: &Name) -> Result<Used, Box<Diagnostic>> {
        let (name, source) = library::find(&name.text).ok_or_else(|| unknown_library(name))?;
        if let Some(&seen) = self.seen_libraries.get(name) {
            return Ok(Used::Seen(Some(seen)));
        }
        let library = self.parse_library(name, source);
        self.seen_libraries.insert(name, library.id);
        Ok(Used::New(library))
    }

    /// A library is built in, so it is not held to the level's limits.
    fn parse_library(&mut self, name: &str, source: &str) -> LoadedFile {
        let id = self.loaded.sources.add(name, FileKind::Library, source.into());
        let tree = parse_file(source, id, &Limits::default(), &mut self.loaded.diagnostics);
        self.adopt(id, FileKind::Library, tree)
    }

    fn use_file(
        &mut self,
        user: Option<&Path>,
        written: &Quoted,
        alias: Option<&Name>,
    ) -> Result<Used, Box<Diagnostic>> {
        let error = |message| Diagnostic::error("bad-use", written.span, message);
        let name = Text::decode(&written.bytes);
        let path = resolve(user.unwrap_or(Path::new("")), &name);
        if let Some(format) = EditorFormat::named(&path) {
            return Err(error(format.message(&format!("`{name}`"))).hint(format.hint).into());
        }
        // Errors quote the lines of a file, so a level must not be able to name just any file.
        if !is_level_file(&path) {
            let hint = match library::find(&name) {
                Some(_) => format!("a library takes no quotes: `use {name}`"),
                None => "`use` takes a `.wire`, `.map`, `.bsp` or `.ent` file".into(),
            };
            return Err(error(format!("`{name}` is not a level's file")).hint(hint).into());
        }
        if let Some(alias) = alias.filter(|_| maps::is_map(&path)) {
            let hint =
                "its entities keep the names that the game knows them by: leave out the `as`";
            let error = Diagnostic::error("bad-use", alias.span, "a map cannot be a module");
            return Err(error.hint(hint).into());
        }
        let identity = self.files.identify(&path);
        if self.tally.is_none() || self.seen_paths.contains_key(&identity) {
            return Ok(Used::Seen(self.seen_paths.get(&identity).copied().flatten()));
        }
        self.seen_paths.insert(identity, None);
        self.confine(&path, written.span)?;
        let bytes = self.read(&path).map_err(|unreadable| {
            let is_absent = unreadable.cause.kind() == io::ErrorKind::NotFound;
            let hint = is_absent.then_some("the path starts from the folder of this file");
            error(unreadable.to_string()).maybe_hint(hint)
        })?;
        Ok(Used::New(self.open(&path, &bytes)))
    }

    /// Whether the file exists makes no difference to the error.
    pub(super) fn confine(&self, path: &Path, asked_at: Span) -> Result<(), Box<Diagnostic>> {
        if self.roots.contain(path) {
            return Ok(());
        }
        let message = format!("{} is outside the folders that this level may use", path.display());
        let hint = "`--root FOLDER` allows another, as does `Options::roots` in a game";
        Err(Diagnostic::error("bad-use", asked_at, message).hint(hint).into())
    }

    pub(super) fn read(&self, path: &Path) -> Result<Vec<u8>, Unreadable> {
        let is_source = |path: &Path| is_level_file(path) || has_ending(path, "fgd");
        if is_source(path) && !is_source(&self.files.identify(path)) {
            let cause = io::Error::other("it is a link to another kind of file");
            return Err(Unreadable { path: path.into(), cause });
        }
        let read = self.files.read(path, self.size_limit() + 1);
        read.map_err(|cause| Unreadable { path: path.into(), cause })
    }

    /// Spans are 32 bits wide, and decoding can triple a file's length.
    pub(super) fn size_limit(&self) -> usize {
        self.options.limits.file_size.min(1 << 30)
    }

    pub(super) fn open(&mut self, path: &Path, bytes: &[u8]) -> LoadedFile {
        self.loaded.paths.push(path.into());
        let name = path.to_string_lossy();
        let file = if let Some(format) = EditorFormat::of(path, bytes) {
            self.refuse(&name, String::new(), |at| {
                Diagnostic::error("editor-file", at, format.message("this file")).hint(format.hint)
            })
        } else if bytes.len() > self.size_limit() {
            let message =
                format!("this file is too large: the limit is {} bytes", self.size_limit());
            self.refuse(&name, String::new(), |at| {
                Diagnostic::over_limit(Limit::FileSize, at, message)
            })
        } else if maps::is_map(path) {
            self.open_map(&name, bytes)
        } else {
            match text::decode(bytes) {
                Ok(text) => self.parse(&name, FileKind::Wire, text, bytes.len()),
                Err(NotText { before }) => self.refuse(&name, before + "\u{FFFD}", |at| {
                    Diagnostic::error("not-text", at, NotText::MESSAGE).hint(NotText::HINT)
                }),
            }
        };
        self.seen_paths.insert(self.files.identify(path), Some(file.id));
        LoadedFile { path: Some(path.into()), ..file }
    }

    /// A file that is not worth parsing. Its error stands at the last character that is shown.
    fn refuse(
        &mut self,
        name: &str,
        shown: String,
        error: impl FnOnce(Span) -> Diagnostic,
    ) -> LoadedFile {
        let (start, end) = (shown.char_indices().last().map_or(0, |last| last.0), shown.len());
        let file = self.loaded.sources.add(name, FileKind::Wire, shown);
        self.report_gap(error(Span { file, start: start as u32, end: end as u32 }));
        self.adopt(file, FileKind::Wire, ast::File { decls: vec![] })
    }

    fn open_map(&mut self, name: &str, bytes: &[u8]) -> LoadedFile {
        let game = self.options.game.or(self.loaded.game);
        let map = maps::open(name, bytes, game, &mut self.loaded.sources);
        self.loaded.game.get_or_insert(map.game);
        let is_damaged = map.diagnostics.iter().any(Diagnostic::is_error);
        self.loaded.has_gaps |= is_damaged;
        if game.is_none() && !is_damaged {
            self.loaded.detected_from = Some(map.file);
        }
        let bytes = bytes.len().min(self.loaded.sources.file(map.file).text.len());
        let size = Tally { bytes, tokens: 0, entities: map.entities, pairs: map.pairs };
        let tree = self.admit(map.file, size, map.tree, map.diagnostics);
        LoadedFile { id: map.file, kind: FileKind::Map, path: None, tree }
    }

    /// `bytes` is the size of the text before it was decoded.
    fn parse(&mut self, name: &str, kind: FileKind, text: String, bytes: usize) -> LoadedFile {
        let (id, limits) = (self.loaded.sources.add(name, kind, text), &self.options.limits);
        let (text, mut errors) = (&self.loaded.sources.file(id).text, vec![]);
        let (tree, tokens) = parse_and_count(text, id, limits, &mut errors);
        // A file that is too long on its own has had its error, and has no tree.
        let tokens = if tokens > limits.tokens { 0 } else { tokens };
        let tree = self.admit(id, Tally { bytes, tokens, ..Tally::default() }, tree, errors);
        self.adopt(id, kind, tree)
    }

    /// A file's tree, or an empty one if the level has no room for it.
    fn admit(
        &mut self,
        file: FileId,
        size: Tally,
        tree: ast::File,
        diagnostics: Vec<Diagnostic>,
    ) -> ast::File {
        let start = Span { file, start: 0, end: 0 };
        match self.tally.as_mut().map(|tally| tally.add(size, &self.options.limits, start)) {
            Some(Ok(())) => {
                self.loaded.diagnostics.extend(diagnostics);
                return tree;
            }
            Some(Err(error)) => {
                self.tally = None;
                self.report_gap(*error);
            }
            None => {}
        }
        ast::File { decls: vec![] }
    }

    fn adopt(&mut self, id: FileId, kind: FileKind, tree: ast::File) -> LoadedFile {
        self.loaded.game = self.loaded.game.or_else(|| game_of(&tree));
        LoadedFile { id, kind, path: None, tree }
    }
}

/// The game whose library a file uses.
pub(super) fn game_of(tree: &ast::File) -> Option<Game> {
    tree.decls.iter().find_map(|decl| match &decl.kind {
        DeclKind::UseLibrary(name) => {
            Game::ALL.into_iter().find(|game| game.library() == name.text)
        }
        _ => None,
    })
}

fn unknown_library(name: &Name) -> Diagnostic {
    let in_std = format!("std.{}", name.text);
    let hint = if library::find(&in_std).is_some() {
        format!("did you mean `{in_std}`?")
    } else if !name.text.starts_with("std") {
        let stem = name.text.trim_end_matches(".wire");
        format!("a file's name stands in quotes: `use \"{stem}.wire\"`")
    } else {
        did_you_mean(&name.text, library::main_names()).unwrap_or_else(|| {
            format!("the libraries are {}", library::main_names().collect::<Vec<_>>().join(", "))
        })
    };
    Diagnostic::error("bad-use", name.span, format!("there is no library `{}`", name.text))
        .hint(hint)
}
