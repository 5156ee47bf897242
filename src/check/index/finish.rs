//! Turns what was recorded into the index that an editor asks.

use indexmap::{IndexMap, IndexSet};
use rustc_hash::FxBuildHasher;
use tickwire_vm::sort::SharedSort;

use super::{CURSOR, Recorder, Symbol};
use crate::check::names::{FnName, Members, ValueName};
use crate::check::tree::ExprKind;
use crate::check::{Env, last_word};
use crate::program::{Builtin, KeyId, LevelId, LevelSet, Part, PlacedId};
use crate::syntax::{Sources, Span, continues_word};
use crate::value::{ClassId, Value, matches_wildcard};

/// The classes with parts that code spawns, each with its name if that is a constant.
type SpawnedOwners<'a> = IndexSet<(ClassId, Option<&'a [u8]>), FxBuildHasher>;

#[derive(Debug, Default)]
pub struct Index {
    pub entries: Vec<Entry>,
    /// In the order of the source.
    pub mentions: Vec<Mention>,
    /// The entries that could stand where the source has [`CURSOR`].
    pub offers: Vec<usize>,
}

/// Something that has a name.
#[derive(Debug)]
pub struct Entry {
    pub name: String,
    pub kind: EntryKind,
    /// Its name in its first declaration. What is built in has none.
    pub declared: Option<Span>,
    /// The class or type that it is a member of.
    pub owner: Option<String>,
    /// The type of its value.
    pub ty: Option<String>,
    pub(super) symbol: Symbol,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Mention {
    pub span: Span,
    pub entry: usize,
    pub declares: bool,
    /// False where the source only implies it, as `fire gate` does `Use`.
    pub is_spelled: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum EntryKind {
    Class,
    Enum,
    Struct,
    PlainType,
    Variant,
    Field,
    Entity,
    /// The name of one or more entities, which is not an identifier.
    EntityName,
    Key,
    Flag,
    Const,
    Local,
    Function,
    /// Of a string, list or map.
    Method,
    Input,
    Output,
    State,
    Module,
}

impl Index {
    /// The word that an offset is in, or at the end of.
    pub fn at(&self, place: Span) -> Option<Mention> {
        let covers =
            |span: Span| span.file == place.file && (span.start..=span.end).contains(&place.start);
        self.mentions.iter().copied().rfind(|mention| mention.is_spelled && covers(mention.span))
    }

    /// The mentions that may mean an entry. A fire at a name may reach the input of any class.
    pub fn mentions_of(&self, entry: usize) -> impl Iterator<Item = Mention> {
        let sought = self.entries[entry].symbol;
        self.mentions.iter().copied().filter(move |m| self.entries[m.entry].symbol.may_be(sought))
    }
}

impl Symbol {
    fn may_be(self, other: Self) -> bool {
        match (self, other) {
            (Self::Input(a, x), Self::Input(b, y)) => a == b && (x == y || x.and(y).is_none()),
            (Self::Output(a, x), Self::Output(b, y)) => a == b && (x == y || x.and(y).is_none()),
            _ => self == other,
        }
    }
}

impl Env {
    pub fn finish_index(&mut self, sources: &Sources) -> Option<Index> {
        let mut recorder = self.recorder.take()?;
        for level in self.schema.each_level(LevelSet::ALL) {
            self.resolve_names(level, &mut recorder, sources);
        }
        let Recorder { mut mentions, paths, offers, .. } = recorder;
        for (at, modules) in paths {
            mentions.extend(words_of(at, sources).zip(modules).map(|(at, it)| (at, it, false)));
        }

        let mut symbols = IndexSet::<_, FxBuildHasher>::default();
        let mut number = |symbol| symbols.insert_full(self.canonical(symbol)).0;
        let mentions: Vec<_> = mentions.into_iter().map(|m| (m.0, number(m.1), m.2)).collect();
        let offers = offers.into_iter().map(number).collect();
        let mut entries: Vec<_> = symbols.iter().map(|&it| self.entry(it, sources)).collect();

        let mut index = Index { offers, ..Index::default() };
        for (wide, entry, declares) in mentions {
            let word = spelled_in(wide, &entries[entry].name, sources);
            let span = word.unwrap_or(wide);
            if declares {
                entries[entry].declared.get_or_insert(span);
            }
            if word.is_some() || declares || entries[entry].kind == EntryKind::Input {
                index.mentions.push(Mention { span, entry, declares, is_spelled: word.is_some() });
            }
        }
        // Some code is checked twice.
        index
            .mentions
            .shared_sort_by_key(|mention| (mention.span, mention.entry, !mention.declares));
        index.mentions.dedup_by_key(|mention| (mention.span, mention.entry));
        Some(Index { entries, ..index })
    }

    /// Turns the strings that name entities into mentions.
    fn resolve_names(
        &self,
        level: Option<LevelId>,
        Recorder { mentions, names, offers, .. }: &mut Recorder,
        sources: &Sources,
    ) {
        let Some(by_name) = self.names.entities_by_name.get(&level) else { return };
        let mut known = IndexMap::<_, _, FxBuildHasher>::default();
        let mut parts = IndexMap::<_, _, FxBuildHasher>::default();
        for (id, name) in crate::id::enumerate::<PlacedId, _>(&self.names.first_names) {
            let Some(name) = name
                .as_deref()
                .filter(|name| !name.is_empty() && self.schema.levels_of(id).has(level))
            else {
                continue;
            };
            let placed = &self.schema.placed[id];
            if self.schema.shares_declaration(placed) && self.is_named_by_path(id) {
                parts.insert(name, id);
                continue;
            }
            let is_identifier =
                placed.identifier.as_ref().is_some_and(|own| own.as_bytes() == name);
            if is_identifier && by_name.get(name) == Some(&Some(id)) {
                known.insert(name, Symbol::Value(ValueName::Entity(id)));
            } else {
                let symbol = *known.entry(name).or_insert(Symbol::NameOf(id));
                mentions.extend(placed.about.span.map(|at| (at, symbol, true)));
            }
        }
        let spawned = self.spawned_owners();
        for (at, name) in names.iter().filter(|it| self.names.levels_at(it.0).has(level)) {
            mentions.extend(known.get(name.as_slice()).map(|&symbol| (*at, symbol, false)));
            mentions.extend(self.path_mentions((*at, name), &known, (&parts, &spawned), sources));
            if name == CURSOR.as_bytes() {
                offers.extend(known.values());
            } else if let Some(path) = name.strip_suffix(format!(".{CURSOR}").as_bytes()) {
                let owner = by_name.get(path).copied().flatten();
                let own = owner.iter().flat_map(|&owner| &self.schema.placed[owner].parts);
                offers.extend(own.filter_map(|&part| self.part_symbol(part)));
            }
        }
    }

    fn part_symbol(&self, id: PlacedId) -> Option<Symbol> {
        let part = self.schema.part(self.schema.placed[id].class)?;
        Some(Symbol::Value(ValueName::Key(part.key))).filter(|_| !part.word.contains('#'))
    }

    fn is_named_by_path(&self, id: PlacedId) -> bool {
        let name = |id: PlacedId| self.names.first_names[id.index()].as_deref();
        let placed = &self.schema.placed[id];
        let Some(owner) = placed.owner else {
            return name(id) == placed.identifier.as_ref().map(String::as_bytes);
        };
        let rest = || name(id)?.strip_prefix(name(owner)?)?.strip_prefix(b".");
        rest() == Some(self.schema.part_word(placed.class, placed.index).as_bytes())
    }

    fn spawned_owners(&self) -> SpawnedOwners<'_> {
        let is_name = |key: KeyId| self.names.original(key) == Builtin::Name.key();
        let mut found = SpawnedOwners::default();
        for body in &self.bodies {
            body.code.walk(&mut |expr| {
                if let ExprKind::Spawn { class, keys } = &expr.kind
                    && !self.schema.classes[*class].parts.is_empty()
                {
                    let own = self.schema.classes[*class].constants.iter().find(|it| is_name(it.0));
                    let given = keys.iter().find(|it| is_name(it.0));
                    let name = match given.map_or(own.map(|it| &it.1), |it| it.1.as_constant()) {
                        Some(Value::Text(name)) => Some(name.as_bytes()),
                        _ => None,
                    };
                    found.insert((*class, name));
                }
            });
        }
        found
    }

    /// The parts, however deep, of the spawned owners with whose name a path or a pattern may start.
    fn parts_of(&self, spawned: &SpawnedOwners, path: &[u8]) -> Vec<&Part> {
        let start = path.split(|&byte| byte == b'*').next().unwrap_or_default();
        let fits = |name: &[u8]| {
            path.strip_prefix(name).is_some_and(|rest| rest.starts_with(b"."))
                || start.len() < path.len() && name.starts_with(start)
        };
        let owners = spawned.iter().filter(|(_, name)| name.is_none_or(fits));
        let mut classes: IndexSet<_, FxBuildHasher> = owners.map(|&(class, _)| class).collect();
        let mut done = 0;
        while let Some(&class) = classes.get_index(done) {
            classes.extend(self.schema.classes[class].parts.iter().copied());
            done += 1;
        }
        classes.into_iter().filter_map(|class| self.schema.part(class)).collect()
    }

    /// Each word of `"north.gate"`, `"*.gate"` or `"torch[*]"`, if all that it matches agree on it.
    fn path_mentions(
        &self,
        (at, name): (Span, &[u8]),
        outermost: &IndexMap<&[u8], Symbol, FxBuildHasher>,
        (parts, spawned): (&IndexMap<&[u8], PlacedId, FxBuildHasher>, &SpawnedOwners),
        sources: &Sources,
    ) -> Vec<(Span, Symbol, bool)> {
        let text = sources.text(at).trim_matches('"');
        // In a module, the name has a path in front of what is written.
        let is_spelled = name.ends_with(last_word(text).as_bytes()) && !text.contains('\\');
        let matches = match name.contains(&b'*') {
            _ if !is_spelled || !text.contains(['.', '[']) => return vec![],
            true => Vec::from_iter(
                parts.iter().filter(|it| matches_wildcard(name, it.0)).map(|it| *it.1),
            ),
            false => Vec::from_iter(parts.get(name).copied()),
        };
        let later =
            if outermost.contains_key(name) { vec![] } else { self.parts_of(spawned, name) };
        let (mut found, mut start) = (vec![], at.start + 1);
        for step in text.split('.') {
            let word = step.split_once('[').map_or(step, |(word, _)| word);
            let end = start + word.len() as u32;
            let meaning = |id: PlacedId| {
                let own = self.names.first_names[id.index()].as_deref()?;
                let class = self.schema.placed[id].class;
                match (self.schema.part(class), self.schema.row(class)) {
                    (Some(part), _) if parts.contains_key(own) => {
                        self.part_symbol(id).filter(|_| part.word == word)
                    }
                    (None, Some(row)) if parts.contains_key(own) => {
                        let is_it = row.word.rsplit('.').next() == Some(word);
                        is_it.then_some(Symbol::Value(ValueName::Key(row.list)))
                    }
                    _ => outermost
                        .get(own)
                        .copied()
                        .filter(|_| own.rsplit(|&c| c == b'.').next() == Some(word.as_bytes())),
                }
            };
            let chains = matches.iter().flat_map(|&id| self.schema.with_owners(id));
            let later = later.iter().filter(|part| part.word == word && start > at.start + 1);
            let later = later.map(|part| Symbol::Value(ValueName::Key(part.key)));
            let mut meanings = chains.filter_map(meaning).chain(later).map(|it| self.canonical(it));
            if let Some(first) = meanings.next().filter(|&first| meanings.all(|it| it == first)) {
                found.push((Span { start, end, ..at }, first, false));
            }
            start += step.len() as u32 + 1;
        }
        found
    }

    /// The one symbol for all that are declarations of the same thing.
    fn canonical(&self, symbol: Symbol) -> Symbol {
        let first_with = |class: Option<ClassId>, has: &dyn Fn(&Members) -> bool| {
            self.schema.lineage(class?).find(|class| has(&self.names.members[class.index()]))
        };
        match symbol {
            Symbol::Value(ValueName::Key(key)) => {
                Symbol::Value(ValueName::Key(self.names.original(key)))
            }
            Symbol::Fn(FnName::Method(method, _)) => Symbol::Method(method),
            Symbol::Input(id, class) => {
                let name = &self.schema.inputs[id].name;
                Symbol::Input(id, first_with(class, &|members| members.inputs.contains_key(name)))
            }
            Symbol::Output(id, class) => {
                let name = &self.schema.outputs[id].name;
                Symbol::Output(id, first_with(class, &|members| members.outputs.contains_key(name)))
            }
            _ => symbol,
        }
    }
}

/// The stretches between the dots of a path.
fn words_of(path: Span, sources: &Sources) -> impl Iterator<Item = Span> {
    sources.text(path).split('.').scan(path.start, move |next, word| {
        let (start, end) = (*next, *next + word.len() as u32);
        *next = end + 1;
        Some(Span { start, end, ..path })
    })
}

/// Where a span last has a name as a whole word: the key of `a.key`, or the inside of `"gate"`.
fn spelled_in(wide: Span, name: &str, sources: &Sources) -> Option<Span> {
    let text = sources.text(wide);
    let start = text.rfind(name).filter(|_| !name.is_empty())?;
    let is_whole = !text[..start].ends_with(continues_word)
        && !text[start + name.len()..].starts_with(continues_word);
    let start = wide.start + start as u32;
    is_whole.then_some(Span { start, end: start + name.len() as u32, ..wide })
}
