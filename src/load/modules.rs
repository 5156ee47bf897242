//! Which module each file belongs to, and whose names each can see.
//!
//! A file that the level reaches by plain `use`s is the level's own. Any other that has an `as` is a
//! module. The rest belong to the one module that uses them, and are the level's if several do.

use std::collections::VecDeque;
use std::path::{Path, PathBuf};

use rustc_hash::{FxHashMap, FxHashSet};
use tickwire_vm::sort::SharedSort;

use super::Loaded;
use crate::id::define_id;
use crate::limits::{MODULE_DEPTH, MODULES};
use crate::program::LevelSet;
use crate::syntax::ast::Name;
use crate::syntax::{Diagnostic, FileId, FileKind, Span};

/// A `use` that led to a file.
#[derive(Clone, Debug)]
pub struct Use {
    pub user: FileId,
    pub file: FileId,
    pub alias: Option<Name>,
}

define_id!(
    /// A set of files whose names can be seen together: one file, and all that it uses plainly.
    View
);

impl View {
    /// The level's files, those that modules share, and every library.
    pub const PROMPT: Self = Self(0);
    const LEVEL: Self = Self(1);
    const SHARED: Self = Self(2);
}

/// The name after an `as`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Alias {
    pub span: Span,
    pub file: FileId,
    pub view: View,
    /// Those that use the file in which it stands.
    pub levels: LevelSet,
}

/// It is empty for a level without an `as`, in which every file sees every other.
#[derive(Debug, Default)]
pub struct Modules {
    files: Vec<File>,
    aliases: FxHashMap<String, Vec<Alias>>,
}

#[derive(Clone, Debug, Default)]
struct File {
    /// As a library is named, or as the file system knows it.
    name: PathBuf,
    /// That of its module. The level's is empty.
    path: String,
    /// What its own code sees.
    view: View,
    /// In ascending order.
    seen_by: Vec<View>,
}

impl Modules {
    pub fn is_empty(&self) -> bool {
        self.files.is_empty()
    }

    /// A command is in no file of the level.
    pub fn view(&self, file: FileId) -> Option<View> {
        self.files.get(file.index()).map(|file| file.view)
    }

    pub fn seen_by(&self, file: FileId) -> &[View] {
        self.files.get(file.index()).map_or(&[View::PROMPT], |file| &file.seen_by)
    }

    pub fn sees(&self, view: View, file: FileId) -> bool {
        self.seen_by(file).binary_search(&view).is_ok()
    }

    /// Whether any code sees both files, so that a name may be in only one of them.
    pub fn meet(&self, a: FileId, b: FileId) -> bool {
        let [a, b] = if self.seen_by(a).len() <= self.seen_by(b).len() { [a, b] } else { [b, a] };
        self.seen_by(a).iter().any(|&view| self.sees(view, b))
    }

    /// That of a file's module, such as `crypt.tomb`.
    pub fn path(&self, file: FileId) -> Option<&str> {
        self.files.get(file.index()).map(|file| &*file.path).filter(|path| !path.is_empty())
    }

    /// The path of a name that a file declares.
    pub fn qualify(&self, file: FileId, name: &str) -> String {
        self.path(file).map_or_else(|| name.into(), |path| format!("{path}.{name}"))
    }

    pub fn alias(&self, view: View, levels: LevelSet, word: &str) -> Option<Alias> {
        let mut all = self.aliases.get(word)?.iter().copied();
        all.find(|alias| self.sees(view, alias.span.file) && alias.levels.covers(levels))
    }

    /// Those of every file, in no order.
    pub fn aliases(&self) -> impl Iterator<Item = (&str, Alias)> {
        self.aliases.iter().flat_map(|(word, all)| all.iter().map(move |&alias| (&**word, alias)))
    }

    /// What `user` would write after `use` to reach a file.
    pub fn spelling(&self, user: FileId, file: FileId) -> Option<String> {
        let [user, file] = [self.files.get(user.index())?, self.files.get(file.index())?];
        let folder = user.name.parent().unwrap_or(Path::new(""));
        let shared = folder.iter().zip(&file.name).take_while(|(a, b)| a == b).count();
        let up = folder.iter().skip(shared).map(|_| "..".into());
        let down = file.name.iter().skip(shared).map(|part| part.to_string_lossy());
        Some(format!("\"{}\"", Vec::from_iter(up.chain(down)).join("/")))
    }

    /// What it would write to reach a library, of which the file is a part.
    pub fn library(&self, file: FileId) -> Option<String> {
        let name = self.files.get(file.index())?.name.to_str()?;
        Some(Vec::from_iter(name.split('.').take(2)).join("."))
    }

    /// `starts` are the level's own file, and the declarations that were typed at the prompt.
    pub(super) fn new(
        loaded: &Loaded,
        starts: &[FileId],
        uses: &[Use],
    ) -> Result<Self, Box<Diagnostic>> {
        let named = || uses.iter().filter_map(|it| Some((it.alias.as_ref()?, it.file)));
        if named().next().is_none() {
            return Ok(Self::default());
        }
        let graph = UseGraph::new(loaded, uses);
        let mut views = FxHashMap::default();
        let mut roots = vec![vec![], starts.to_vec(), vec![]];
        let mut aliases = FxHashMap::<_, Vec<_>>::default();
        for (name, file) in named() {
            let view =
                *views.entry(file).or_insert_with(|| crate::id::push(&mut roots, vec![file]));
            if views.len() > MODULES {
                let message = format!("this level has more than {MODULES} modules");
                return Err(Diagnostic::error("limit", name.span, message).into());
            }
            aliases.entry(name.text.clone()).or_default().push(Alias {
                span: name.span,
                file,
                view,
                levels: loaded.levels_at(name.span),
            });
        }

        let own = graph.reach(starts);
        let owners = graph.owners(named().map(|(_, file)| file), &own);
        let paths = graph.paths(&own, &owners)?;
        let mut files = vec![];
        for (id, source) in loaded.sources.files() {
            let (view, path) = match owners.get(&id) {
                _ if matches!(source.kind, FileKind::Library | FileKind::Command) => {
                    (View::PROMPT, String::new())
                }
                Some(&Owner::Module(module)) => (views[&module], paths[&module].clone()),
                Some(Owner::Several) => (View::SHARED, String::new()),
                None => (View::LEVEL, String::new()),
            };
            if path.is_empty() {
                roots[View::PROMPT.index()].push(id);
            }
            if view == View::SHARED {
                roots[View::SHARED.index()].push(id);
            }
            // Nothing uses an FGD, whose classes join those of the game.
            if source.kind == FileKind::Library && !source.name.starts_with("std.") {
                roots.iter_mut().for_each(|roots| roots.push(id));
            }
            files.push(File { name: source.name.clone().into(), path, view, seen_by: vec![] });
        }
        for (view, roots) in crate::id::enumerate(&roots) {
            for file in graph.reach(roots) {
                files[file.index()].seen_by.push(view);
            }
        }
        Ok(Self { files, aliases })
    }
}

/// Whose a file is, if the level does not use it itself.
#[derive(Clone, Copy, PartialEq)]
enum Owner {
    /// By the file that has the `as`.
    Module(FileId),
    Several,
}

/// By file, its `use`s in the order written.
struct UseGraph<'a>(Vec<Vec<&'a Use>>);

impl<'a> UseGraph<'a> {
    fn new(loaded: &Loaded, uses: &'a [Use]) -> Self {
        let mut by_user = vec![vec![]; loaded.sources.files().count()];
        for used in uses {
            by_user[used.user.index()].push(used);
        }
        Self(by_user)
    }

    fn plain_uses(&self, user: FileId) -> impl Iterator<Item = FileId> {
        self.0[user.index()].iter().filter(|it| it.alias.is_none()).map(|it| it.file)
    }

    /// These files, and all that they use plainly.
    fn reach(&self, starts: &[FileId]) -> FxHashSet<FileId> {
        let (mut reached, mut pending) = (FxHashSet::default(), starts.to_vec());
        while let Some(file) = pending.pop() {
            if reached.insert(file) {
                pending.extend(self.plain_uses(file));
            }
        }
        reached
    }

    fn owners(
        &self,
        named: impl Iterator<Item = FileId>,
        own: &FxHashSet<FileId>,
    ) -> FxHashMap<FileId, Owner> {
        let modules = named.filter(|file| !own.contains(file));
        let mut owners: FxHashMap<_, _> = modules.map(|file| (file, Owner::Module(file))).collect();
        let mut pending: Vec<_> = owners.keys().copied().collect();
        while let Some(user) = pending.pop() {
            let theirs = owners[&user];
            for file in self.plain_uses(user).filter(|file| !own.contains(file)) {
                let owner = match owners.get(&file) {
                    None => theirs,
                    Some(&old) if [theirs, Owner::Module(file), Owner::Several].contains(&old) => {
                        continue;
                    }
                    Some(_) => Owner::Several,
                };
                owners.insert(file, owner);
                pending.push(file);
            }
        }
        owners
    }

    /// Each module's path: the shortest way to it by `as`s, and of those the first.
    fn paths(
        &self,
        own: &FxHashSet<FileId>,
        owners: &FxHashMap<FileId, Owner>,
    ) -> Result<FxHashMap<FileId, String>, Box<Diagnostic>> {
        let mut named_by = FxHashMap::<_, Vec<_>>::default();
        let mut users: Vec<_> = (0..self.0.len()).map(FileId::from).collect();
        users.shared_sort_by_key(|user| !own.contains(user));
        for user in users {
            let module = match owners.get(&user) {
                Some(&Owner::Module(module)) => Some(module),
                Some(Owner::Several) | None => None,
            };
            let uses = self.0[user.index()].iter().filter(|it| !own.contains(&it.file));
            let named = uses.filter_map(|it| Some((it.alias.as_ref()?, it.file)));
            named_by.entry(module).or_default().extend(named);
        }
        let mut paths = FxHashMap::default();
        let mut queue = VecDeque::from([(None, String::new(), 1)]);
        while let Some((module, prefix, depth)) = queue.pop_front() {
            for (name, file) in named_by.remove(&module).unwrap_or_default() {
                if paths.contains_key(&file) {
                    continue;
                }
                if depth > MODULE_DEPTH {
                    let message = format!("this module is more than {MODULE_DEPTH} modules deep");
                    let hint = "a `use` of it in the level's own file gives it a short path";
                    return Err(Diagnostic::error("limit", name.span, message).hint(hint).into());
                }
                paths.insert(file, format!("{prefix}{}", name.text));
                queue.push_back((Some(file), format!("{prefix}{}.", name.text), depth + 1));
            }
        }
        Ok(paths)
    }
}
