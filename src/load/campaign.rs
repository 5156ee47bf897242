//! Follows `leave` to the other levels of a game, and works out which levels use each file.

use std::io;
use std::path::{Path, PathBuf};

use rustc_hash::FxHashMap;
use tickwire_vm::sort::SharedSort;

use super::file_system::resolve;
use super::loader::game_of;
use super::{Loaded, Loader, is_level_file};
use crate::limits;
use crate::program::{LevelId, LevelSet};
use crate::syntax::ast::Quoted;
use crate::syntax::{Diagnostic, FileId, FileKind, Span, did_you_mean, exits, is_name};
use crate::value::Text;

/// Ends a declaration that was typed at the prompt, and names the level that it belongs to.
const TYPED_IN: &str = "\n// in the level ";

/// The levels of a campaign, the one that was opened first.
#[derive(Clone, Debug, Default)]
pub struct Levels {
    pub names: Vec<String>,
    pub paths: Vec<PathBuf>,
    /// By file.
    pub using: Vec<LevelSet>,
    /// Each `leave` that names a file, by the span of that name.
    pub exits: FxHashMap<Span, LevelId>,
}

#[cfg(feature = "tools")]
impl Levels {
    /// Where the `leave` leads whose file's name stands in a wanted place.
    pub fn exit_in(&self, is_wanted: impl Fn(Span) -> bool) -> Option<LevelId> {
        self.exits.iter().find(|exit| is_wanted(*exit.0)).map(|exit| *exit.1)
    }
}

/// The text by which a declaration from the prompt stays with its level, through reloads and saves.
#[cfg(feature = "tools")]
pub fn typed_in(level: Option<&str>, declaration: &str) -> String {
    level.map_or(declaration.into(), |level| format!("{declaration}{TYPED_IN}{level}"))
}

impl Loaded {
    /// The levels that have what is written here.
    pub fn levels_at(&self, at: Span) -> LevelSet {
        self.levels.as_ref().map_or(LevelSet::ALL, |levels| levels.using[at.file.index()])
    }
}

impl Loader<'_> {
    /// Adds each level that the files so far lead to, and those that these lead to in turn.
    pub(super) fn follow_exits(&mut self) {
        while let Some(file) = self.loaded.files.get(self.searched) {
            self.searched += 1;
            if !matches!(file.kind, FileKind::Wire | FileKind::Command) {
                continue;
            }
            let from = file.path.clone().unwrap_or_default();
            for written in exits(&self.loaded.sources.file(file.id).text, file.id) {
                if let Err(error) = self.add_exit(&from, &written) {
                    self.report_gap(*error);
                }
            }
        }
    }

    fn add_exit(&mut self, from: &Path, written: &Quoted) -> Result<(), Box<Diagnostic>> {
        // The prompt without a level has none to leave.
        let Some(start) = self.loaded.paths.first().cloned() else { return Ok(()) };
        self.loaded.levels.get_or_insert(Levels { paths: vec![start], ..Levels::default() });
        let path = resolve(from, &Text::decode(&written.bytes));
        let Some(file) = self.level_file(&path, written)? else { return Ok(()) };
        let level = self.level_files.iter().position(|&known| known == file);
        if level.is_none() {
            self.require_room(written)?;
        }
        let levels = self.loaded.levels.get_or_insert_default();
        let level = level.map(LevelId::from).unwrap_or_else(|| {
            self.level_files.push(file);
            crate::id::push(&mut levels.paths, path)
        });
        levels.exits.insert(written.span, level);
        Ok(())
    }

    /// `None` if it cannot be read, for a reason that has been reported.
    fn level_file(
        &mut self,
        path: &Path,
        written: &Quoted,
    ) -> Result<Option<FileId>, Box<Diagnostic>> {
        self.confine(path, written.span)?;
        let seen = self.seen_paths.get(&self.files.identify(path)).copied();
        if seen.is_some() || self.is_full() {
            return Ok(seen.flatten());
        }
        self.require_room(written)?;
        // Errors quote the lines of a file, so a level must not be able to name just any file.
        let bytes = match is_level_file(path).then(|| self.read(path)) {
            Some(Ok(bytes)) => bytes,
            Some(Err(why)) if why.cause.kind() != io::ErrorKind::NotFound => {
                return Err(Diagnostic::error("bad-leave", written.span, why.to_string()).into());
            }
            _ => return Err(self.missing_level(path, written).into()),
        };
        let file = self.open(path, &bytes);
        let id = file.id;
        self.follow(file);
        Ok(Some(id))
    }

    fn require_room(&self, written: &Quoted) -> Result<(), Box<Diagnostic>> {
        if self.level_files.len() < limits::LEVELS {
            return Ok(());
        }
        let message = format!("a campaign may have {} levels at most", limits::LEVELS);
        Err(Diagnostic::error("limit", written.span, message).into())
    }

    fn missing_level(&self, path: &Path, written: &Quoted) -> Diagnostic {
        let name = Text::decode(&written.bytes);
        let folder = &name[..name.rfind(['/', '\\']).map_or(0, |slash| slash + 1)];
        let beside = self.files.list(path.parent().unwrap_or(path)).into_iter();
        let beside = beside.filter(|file| is_level_file(file.as_ref()));
        let mut beside: Vec<_> = beside.map(|file| format!("{folder}{file}")).collect();
        beside.shared_sort();
        let whole = if is_level_file(path) { name.to_string() } else { format!("{name}.wire") };
        let hint = if beside.contains(&whole) {
            format!("did you mean `{whole}`?")
        } else {
            did_you_mean(&whole, beside.iter().map(String::as_str)).unwrap_or_else(|| {
                "`leave` takes a `.wire`, `.map`, `.bsp` or `.ent` file, by its path from this one"
                    .into()
            })
        };
        Diagnostic::error("bad-leave", written.span, format!("there is no level `{name}`"))
            .hint(hint)
    }

    /// Names the levels, once all files are there, and gives each its files.
    pub(super) fn sort_into_levels(&mut self) {
        let Some(mut levels) = self.loaded.levels.take() else { return };
        levels.names = names(&levels.paths);
        let sources = &self.loaded.sources;
        levels.using = vec![LevelSet::NONE; sources.files().count()];
        let mut used = vec![vec![]; levels.using.len()];
        for one in &self.uses {
            used[one.user.index()].push(one.file);
        }
        let mut every_level = LevelSet::NONE;
        for (level, &start) in crate::id::enumerate::<LevelId, _>(&self.level_files) {
            let own = LevelSet::only(Some(level));
            every_level = every_level.union(own);
            let is_typed_here = |&file: &FileId| {
                let typed_in = sources.file(file).text.rsplit_once(TYPED_IN).map(|it| it.1);
                sources.file(file).kind == FileKind::Command
                    && typed_in.unwrap_or(&levels.names[0]) == levels.names[level.index()]
            };
            let mut pending: Vec<_> = self.starts.iter().copied().filter(is_typed_here).collect();
            pending.push(start);
            while let Some(file) = pending.pop() {
                let using = &mut levels.using[file.index()];
                if !using.covers(own) {
                    *using = using.union(own);
                    pending.extend(&used[file.index()]);
                }
            }
        }
        // What no level reaches, such as an FGD, is there for all of them.
        for using in &mut levels.using {
            if *using == LevelSet::NONE || *using == every_level {
                *using = LevelSet::ALL;
            }
        }
        self.loaded.diagnostics.extend(self.second_game(&levels));
        self.loaded.levels = Some(levels);
    }

    /// The games' libraries declare the same names, so one program has room for only one of them.
    fn second_game(&self, levels: &Levels) -> Option<Diagnostic> {
        let own = self.loaded.files.iter().filter(|file| file.kind != FileKind::Library);
        let mut games = own.filter_map(|file| Some((file.id, game_of(&file.tree)?)));
        let (first_file, first) = games.next()?;
        let is_apart =
            |file: FileId| levels.using[file.index()] != levels.using[first_file.index()];
        let (file, game) = games.find(|&(file, game)| game != first && is_apart(file))?;
        let message = format!("this level is for {game}, but the campaign is for {first}");
        let [here, there] = [file, first_file].map(|file| Span { file, start: 0, end: 0 });
        Some(Diagnostic::error("bad-leave", here, message).note(there, "as this level says"))
    }
}

/// Each level is called after its file, and after its folder too if another file has that name.
fn names(paths: &[PathBuf]) -> Vec<String> {
    let stems: Vec<_> = paths.iter().map(|path| word(path.file_stem())).collect();
    let mut names = vec![];
    for (path, stem) in paths.iter().zip(&stems) {
        let is_shared = stems.iter().filter(|other| *other == stem).count() > 1;
        let mut name = match path.parent().and_then(Path::file_name).filter(|_| is_shared) {
            Some(folder) => format!("{}_{stem}", word(Some(folder))),
            None => stem.clone(),
        };
        while names.contains(&name) || !is_name(&name) {
            name.insert(0, '_');
        }
        names.push(name);
    }
    names
}

/// The name that a level in this file has, unless another has the same.
pub fn level_name(path: &Path) -> String {
    names(&[path.into()]).swap_remove(0)
}

fn word(text: Option<&std::ffi::OsStr>) -> String {
    let fits = |c: char| is_name(&format!("_{c}"));
    text.unwrap_or_default().to_string_lossy().replace(|c| !fits(c), "_")
}
