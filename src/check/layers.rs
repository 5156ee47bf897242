//! Tables of top-level names, in which a word may mean one thing in a library, another in the
//! level, and a third in a module.

use std::sync::Arc;

use rustc_hash::FxHashMap;

use crate::load::{Alias, Modules, View};
use crate::program::LevelSet;
use crate::syntax::FileId;

/// A higher rank shadows a lower one, and code never sees a rank above its own.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(super) struct Rank(pub u32);

impl Rank {
    pub const BUILT_IN: Self = Self(0);
    pub const LEVEL: Self = Self(u32::MAX);
}

/// Where a name is declared, or from where it is looked up.
#[derive(Clone, Copy, Debug)]
pub(super) struct Layer {
    pub rank: Rank,
    pub file: FileId,
    pub sight: Sight,
    /// In a campaign, code sees only what each of its levels has.
    pub levels: LevelSet,
}

#[derive(Clone, Copy, Debug)]
pub(super) enum Sight {
    Code(View),
    /// A command sees this, and where that lacks a name, what the prompt sees.
    Command(View),
    /// What may follow a module's name and a dot, which is nothing of a library.
    Exports(View),
}

impl Layer {
    pub const BUILT_IN: Self = Self { rank: Rank::BUILT_IN, levels: LevelSet::ALL, ..Self::LEVEL };
    /// That of a command or an option.
    pub const LEVEL: Self = Self {
        rank: Rank::LEVEL,
        file: FileId(u32::MAX),
        sight: Sight::Code(View::PROMPT),
        levels: LevelSet::NONE,
    };

    pub fn is_level(self) -> bool {
        self.rank == Rank::LEVEL
    }

    pub fn within(self, levels: LevelSet) -> Self {
        Self { levels, ..self }
    }

    /// The module that a word names here.
    pub fn alias(self, modules: &Modules, word: &str) -> Option<Alias> {
        let named = |view| modules.alias(view, self.levels, word);
        match self.sight {
            _ if !self.is_level() => None,
            Sight::Code(view) | Sight::Exports(view) => named(view),
            Sight::Command(view) => named(view).or(named(View::PROMPT)),
        }
    }

    pub fn exports(self, alias: Alias) -> Self {
        Self { sight: Sight::Exports(alias.view), ..self }
    }

    /// The last word of a path such as `crypt.tomb.gate`, and the layer in which to look for it.
    pub fn follow<'n>(self, modules: &Modules, path: &'n str) -> Option<(Self, &'n str)> {
        let Some((way, word)) = path.rsplit_once('.') else { return Some((self, path)) };
        let enter = |layer: Self, word| Some(layer.exports(layer.alias(modules, word)?));
        Some((way.split('.').try_fold(self, enter)?, word))
    }

    pub fn sees(self, modules: &Modules, declared: Self) -> bool {
        match self.sight {
            _ if declared.rank > self.rank || !declared.levels.covers(self.levels) => false,
            Sight::Exports(view) => declared.is_level() && modules.sees(view, declared.file),
            Sight::Code(view) | Sight::Command(view) => {
                declared.rank == Rank::BUILT_IN || modules.sees(view, declared.file)
            }
        }
    }
}

#[derive(Clone, Debug)]
pub(super) struct Layered<T> {
    /// By word, in ascending rank.
    meanings: FxHashMap<String, Vec<(Layer, T)>>,
    pub modules: Arc<Modules>,
}

impl<T> Default for Layered<T> {
    fn default() -> Self {
        Self { meanings: FxHashMap::default(), modules: Arc::default() }
    }
}

impl<T: Copy + PartialEq> Layered<T> {
    pub fn add(&mut self, name: &str, layer: Layer, meaning: T) {
        let meanings = self.meanings.entry(name.to_owned()).or_default();
        let place = meanings.partition_point(|other| other.0.rank <= layer.rank);
        meanings.insert(place, (layer, meaning));
    }

    /// Adds it unless all who see the layer have that meaning already.
    pub fn add_once(&mut self, name: &str, layer: Layer, meaning: T) {
        let seen_by = |layer: Layer| self.modules.seen_by(layer.file);
        let is_same = |(other, known): (Layer, T)| {
            known == meaning
                && other.rank == layer.rank
                && other.levels.covers(layer.levels)
                && seen_by(other) == seen_by(layer)
        };
        if !self.everywhere(name).any(is_same) {
            self.add(name, layer, meaning);
        }
    }

    /// Every meaning of a word, whoever can see it. The highest rank comes first.
    pub fn everywhere(&self, word: &str) -> impl Iterator<Item = (Layer, T)> + use<'_, T> {
        self.meanings.get(word).into_iter().flatten().rev().copied()
    }

    /// Every meaning of a word or a path that a layer can see, the nearest first.
    pub fn all(&self, name: &str, from: Layer) -> impl Iterator<Item = (Layer, T)> + use<'_, T> {
        let (mut from, word) = from.follow(&self.modules, name).unwrap_or((from, ""));
        let has_own = |entry: (Layer, T)| entry.0.is_level() && from.sees(&self.modules, entry.0);
        if matches!(from.sight, Sight::Command(_)) && !self.everywhere(word).any(has_own) {
            from = Layer::LEVEL.within(from.levels);
        }
        self.everywhere(word).filter(move |entry| from.sees(&self.modules, entry.0))
    }

    pub fn get(&self, name: &str, from: Layer) -> Option<T> {
        self.all(name, from).next().map(|entry| entry.1)
    }

    /// The meanings of the nearest rank that has any.
    pub fn nearest(&self, name: &str, from: Layer) -> impl Iterator<Item = T> + use<'_, T> {
        first_rank(self.all(name, from))
    }

    /// The same for a member of an entity of unknown class, which may be of any module.
    pub fn nearest_anywhere(&self, word: &str, from: Layer) -> Vec<T> {
        let mut found: Vec<_> = self.nearest(word, from).collect();
        if found.is_empty() {
            let may_meet =
                |it: &(Layer, T)| it.0.rank <= from.rank && it.0.levels.meets(from.levels);
            found.extend(first_rank(self.everywhere(word).filter(may_meet)));
        }
        found.dedup();
        found
    }

    /// A meaning with which another in this layer would clash.
    pub fn in_layer(&self, name: &str, layer: Layer) -> Option<T> {
        let clashes = |other: Layer| {
            other.rank == layer.rank
                && other.levels.meets(layer.levels)
                && self.modules.meet(other.file, layer.file)
        };
        self.everywhere(name).find(|entry| clashes(entry.0)).map(|entry| entry.1)
    }

    /// The nearest meaning of each name that a layer can see.
    pub fn visible(&self, from: Layer) -> impl Iterator<Item = T> {
        self.names().filter_map(move |name| self.get(name, from))
    }

    pub fn names(&self) -> impl Iterator<Item = &str> {
        self.meanings.keys().map(String::as_str)
    }

    pub fn visible_names(&self, from: Layer) -> impl Iterator<Item = &str> {
        self.names().filter(move |name| self.get(name, from).is_some())
    }
}

fn first_rank<T>(entries: impl Iterator<Item = (Layer, T)>) -> impl Iterator<Item = T> {
    let mut first = None;
    entries.take_while(move |it| *first.get_or_insert(it.0.rank) == it.0.rank).map(|it| it.1)
}
