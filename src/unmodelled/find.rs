//! Reads each entity's keys for the names that its code does nothing with.

use rustc_hash::{FxHashMap, FxHashSet};

use super::{Kind, Link, Unmodelled, builtin};
use crate::flow::{Code, Directory, Object};
use crate::lint::without_spirit_syntax;
use crate::program::{
    Builtin, ClassAttributes, Home, Key, KeyRole, ModKey, PlacedId, Purpose, Trait,
};
use crate::value::map_text::read_float;
use crate::value::{Text, Value, matches_wildcard};

/// A key with one of these in it acts on what it names. Any other may also ask it for leave.
const ACTING_WORDS: [&str; 2] = ["target", "fire"];

/// A key of an entity that holds text.
struct Pair<'a> {
    spelling: &'a Text,
    value: &'a Text,
    /// The `as "*"` list, if no key spells it.
    key: &'a Key,
}

impl Pair<'_> {
    fn has(&self, is_wanted: impl Fn(&Purpose) -> bool) -> bool {
        self.key.attributes.purposes.iter().any(is_wanted)
    }

    fn is_among(&self, patterns: &[Text]) -> bool {
        let spelling = self.spelling.as_bytes().to_ascii_lowercase();
        patterns.iter().any(|pattern| matches_wildcard(pattern.as_bytes(), &spelling))
    }

    fn acts(&self) -> bool {
        let spelling = self.spelling.to_str().to_ascii_lowercase();
        ACTING_WORDS.iter().any(|word| spelling.contains(word))
            || self.has(|purpose| matches!(purpose, Purpose::Fires { .. } | Purpose::Kills { .. }))
    }

    fn gives_name(&self) -> bool {
        self.key.attributes.gives_name
            || self.spelling.as_bytes().to_ascii_lowercase().starts_with(b"targetname")
    }

    /// A mapper may name an entity "1", and yet a `sounds` of 1 does not mean it.
    fn may_refer(&self) -> bool {
        !self.gives_name() && (self.acts() || read_float(self.value.as_bytes()).is_junk())
    }

    /// Whether it is this name after a sign that the code reads.
    fn is_prefixed(&self, name: &Text) -> bool {
        let sign = self.value.as_bytes().strip_suffix(name.as_bytes());
        self.key.attributes.prefix.as_ref().is_some_and(|prefix| sign == Some(prefix.as_bytes()))
    }

    /// A manager's key may end in `#` and a number.
    fn key_as_name(&self) -> Option<Text> {
        let name = self.spelling.as_bytes().split(|&byte| byte == b'#').next()?;
        (self.key.role == KeyRole::Rest).then(|| name.into())
    }
}

struct Finder<'a> {
    code: Code<'a>,
    directory: Directory,
    /// Who has each name other than as its own, or gives it to what it makes.
    other_names: FxHashMap<&'a Text, Vec<Object>>,
    /// The names in all keys that may refer to an entity.
    references: FxHashSet<Text>,
    /// The spellings of the game's own links, in lower case. Editors leave them on any class.
    game_keys: FxHashSet<Vec<u8>>,
    /// Whether an FGD has shown that the game's way of firing is replaced.
    fires_as_a_mod: bool,
    found: Unmodelled,
}

pub(super) fn find(code: Code) -> Unmodelled {
    let keys = &code.schema.keys;
    let is_game_link = |key: &&Key| {
        let is_library = key.about.span.is_some_and(|at| code.is_library(at));
        is_library && key.attributes.from_mod.is_none() && !key.attributes.purposes.is_empty()
    };
    let spellings = keys.iter().filter(is_game_link).flat_map(|key| &key.spelling);
    let mut finder = Finder {
        code,
        directory: Directory::new(code),
        other_names: FxHashMap::default(),
        references: FxHashSet::default(),
        game_keys: spellings.map(|spelling| spelling.as_bytes().to_ascii_lowercase()).collect(),
        fires_as_a_mod: keys.iter().any(|key| key.attributes.from_mod == Some(ModKey::Followed)),
        found: Unmodelled::default(),
    };
    let entities = (0..code.schema.placed.len()).map(PlacedId::from);
    let all = Vec::from_iter(entities.map(|entity| (entity, pairs(code, entity))));
    for (entity, pairs) in &all {
        for pair in pairs {
            if pair.gives_name() {
                finder.other_names.entry(pair.value).or_default().push((*entity).into());
            } else {
                finder
                    .references
                    .extend(pair.key_as_name().into_iter().chain([pair.value.clone()]));
            }
        }
    }
    for (entity, pairs) in &all {
        finder.read(*entity, pairs);
    }
    finder.found
}

fn attributes(code: Code<'_>, entity: Object) -> &ClassAttributes {
    &code.schema.classes[code.class_of(entity)].attributes
}

/// Those that may play a part in logic.
fn pairs(code: Code<'_>, entity: PlacedId) -> Vec<Pair<'_>> {
    let mut pairs = vec![];
    for (key, value) in &code.schema.placed[entity].constants {
        let key = &code.schema.keys[code.key_at(entity.into(), code.schema.keys[*key].home)];
        match (value, &key.spelling) {
            _ if matches!(key.home, Home::Builtin(_)) => {}
            (Value::Text(value) | Value::Target(value), Some(spelling)) => {
                pairs.push(Pair { spelling, value, key });
            }
            (Value::List(items), None) if key.role == KeyRole::Rest => {
                pairs.extend(items.iter().filter_map(|item| rest_pair(item, key)));
            }
            _ => {}
        }
    }
    let passive = &attributes(code, entity.into()).passive_keys;
    pairs.retain(|pair| !pair.value.as_bytes().is_empty() && !pair.is_among(passive));
    // Most of the worldspawn's keys are titles and files.
    pairs.retain(|pair| entity != PlacedId::WORLD || pair.acts());
    pairs
}

fn rest_pair<'a>(item: &'a Value, key: &'a Key) -> Option<Pair<'a>> {
    let Value::Struct { fields, .. } = item else { return None };
    let [(_, Value::Text(spelling)), (_, Value::Text(value))] = &fields[..] else { return None };
    Some(Pair { spelling, value, key })
}

impl Finder<'_> {
    fn read(&mut self, source: PlacedId, pairs: &[Pair]) {
        let class = attributes(self.code, source.into());
        let link = |kind, pair: &Pair, names, affects_source| {
            let (key, value) = (pair.spelling.clone(), pair.value.clone());
            Link { source, kind, key, value, names, affects_source }
        };
        let mut links = vec![];
        if class.is_unmodelled {
            let value = builtin(self.code, source, Builtin::Classname).cloned().unwrap_or_default();
            let (kind, key) = (Kind::Class, "classname".into());
            links.push(Link { source, kind, key, value, names: vec![], affects_source: true });
        }
        if let Some(function) = pairs.iter().find(|pair| pair.is_among(&class.function_keys)) {
            let others = pairs.iter().filter(|pair| pair.may_refer());
            let names = others.filter_map(|pair| self.look_up(pair.value)).collect();
            links.push(link(Kind::Function, function, names, true));
        }
        let kills_instead = |pair: &Pair| {
            pair.has(|purpose| matches!(purpose, Purpose::Kills { instead: true, .. }))
        };
        let drops_fires = self.fires_as_a_mod && pairs.iter().any(kills_instead);
        for pair in pairs {
            let is_manager = pair.key.attributes.cues.is_some();
            let is_unread = class.is_unmodelled || !is_manager && self.is_from_mod(pair);
            if is_unread && pair.gives_name() && self.references.contains(pair.value) {
                links.push(link(Kind::OtherName, pair, vec![], true));
            }
            if let Some(written) = pair.key_as_name().filter(|_| is_manager || class.is_unmodelled)
                && let Some(name) =
                    self.look_up(&written).filter(|name| !is_manager || *name != written)
            {
                links.push(link(Kind::NameAsKey, pair, vec![name], false));
            }
            if pair.may_refer() && is_unread {
                let names = self.names_in(pair.value);
                let may_be_held = !pair.acts() || names.iter().any(|name| self.is_lock(name));
                let is_own = !class.is_unmodelled && source != PlacedId::WORLD;
                if !names.is_empty() {
                    links.push(link(Kind::Reference, pair, names, may_be_held && is_own));
                }
            } else if pair.has(|_| true)
                && let Some(name) = self.look_up(pair.value)
            {
                let is_fire = pair.has(|purpose| matches!(purpose, Purpose::Fires { .. }));
                if name != *pair.value && !pair.is_prefixed(&name) {
                    links.push(link(Kind::Reference, pair, vec![name], !pair.acts()));
                } else if drops_fires && is_fire {
                    links.push(link(Kind::DroppedFire, pair, vec![name], false));
                }
            }
        }
        self.found.links.append(&mut links);
    }

    fn is_from_mod(&self, pair: &Pair) -> bool {
        pair.key.attributes.from_mod == Some(ModKey::Unread)
            || pair.key.role == KeyRole::Rest
                && !self.game_keys.contains(&pair.spelling.as_bytes().to_ascii_lowercase())
    }

    fn is_lock(&self, name: &Text) -> bool {
        let first = self.found.named[name].first();
        first.is_some_and(|&it| attributes(self.code, it).condition(Trait::Lock).is_some())
    }

    /// A mod may take a list, or a name and what to do with it.
    fn names_in(&mut self, text: &Text) -> Vec<Text> {
        let parts = text.as_bytes().split(|byte| b",;".contains(byte)).map(<[u8]>::trim_ascii);
        let whole = self.look_up(text).map(|name| vec![name]);
        whole.unwrap_or_else(|| parts.filter_map(|part| self.look_up(&part.into())).collect())
    }

    /// The name in a text, if any entity has it.
    fn look_up(&mut self, text: &Text) -> Option<Text> {
        let bare = without_spirit_syntax(text.as_bytes())?;
        [text.clone(), bare.into()].into_iter().find(|name| {
            let named = self.found.named.entry(name.clone()).or_insert_with(|| {
                let mut named = self.other_names.get(name).cloned().unwrap_or_default();
                self.directory.find(name.as_bytes(), &mut named);
                named
            });
            !named.is_empty()
        })
    }
}
