//! The wiring of a map that no code plays: a mod's keys and classes, and functions in keys.
//!
//! What such a link does is not known, so it may do anything to the entities at its ends. `verify`
//! and `whynot` name the links that end at an entity on which their answer depends.

mod find;

use rustc_hash::FxHashMap;
use serde::Serialize;
use tickwire_vm::sort::SharedSort;

use crate::compile::Level;
use crate::flow::{Code, Object};
use crate::limits::Limits;
use crate::program::{Builtin, Home, PlacedId};
use crate::runtime::World;
use crate::value::escape::Literal;
use crate::value::{Text, Value};

#[derive(Default)]
pub struct Unmodelled {
    links: Vec<Link>,
    /// The entities that each name in a link may mean.
    named: FxHashMap<Text, Vec<Object>>,
}

pub struct Link {
    source: PlacedId,
    kind: Kind,
    /// As the map has them.
    key: Text,
    value: Text,
    /// Those of the entities that it may act on.
    names: Vec<Text>,
    /// Whether it may change what its source does, as a master would.
    affects_source: bool,
}

#[derive(Clone, Copy)]
enum Kind {
    /// All that an entity of such a class does.
    Class,
    Reference,
    /// The key is the name, as in a manager.
    NameAsKey,
    OtherName,
    Function,
    /// A fire that the original game drops for the sake of a kill, and that most mods do not.
    DroppedFire,
}

/// A key of a map that may link entities, though no code plays it.
#[derive(Debug, Serialize)]
#[non_exhaustive]
pub struct Description {
    pub message: String,
    pub classname: String,
    pub key: String,
    pub value: String,
    pub file: String,
    /// That of the entity.
    pub line: usize,
}

impl Unmodelled {
    pub fn new(level: &Level, limits: &Limits) -> Self {
        if !level.names.is_game {
            return Self::default();
        }
        let (mut found, program) = (find::find(level.code()), &level.program);
        if !found.links.is_empty() {
            // What the skill or the mode leaves out does nothing.
            let mut world = World::new(program, 0, limits.clone());
            world.driver(program, &mut vec![]).load();
            found.links.retain(|&Link { source, .. }| {
                program.schema.placed[source].condition.is_some()
                    || world.exists(world.placed(source))
            });
        }
        found
    }

    pub fn is_empty(&self) -> bool {
        self.links.is_empty()
    }

    /// Every entity that a link may act on. One may come more than once.
    pub fn ends(&self) -> impl Iterator<Item = Object> {
        let sources = self.links.iter().filter(|link| link.affects_source);
        let mut named = Vec::from_iter(self.links.iter().flat_map(|link| &link.names));
        named.shared_sort();
        named.dedup();
        let named = named.into_iter().flat_map(|name| &self.named[name]).copied();
        sources.map(|link| link.source.into()).chain(named)
    }

    /// The links that may act on an entity that matters, in the order of the map.
    pub fn bearing_on(&self, matters: impl Fn(Object) -> bool) -> Vec<&Link> {
        let mut known = FxHashMap::default();
        let mut bears = |link: &Link| {
            let is_of_interest = |name: &Text| {
                let mut named = self.named[name].iter().copied();
                *known.entry(name.clone()).or_insert_with(|| named.any(&matters))
            };
            link.affects_source && matters(link.source.into())
                || link.names.iter().any(is_of_interest)
        };
        self.links.iter().filter(|link| bears(link)).collect()
    }
}

impl Link {
    pub fn describe(&self, code: Code) -> Description {
        let classname = builtin(code, self.source, Builtin::Classname).cloned().unwrap_or_default();
        let entity = match builtin(code, self.source, Builtin::Name) {
            Some(name) => format!("{classname} {}", Literal(name.as_bytes())),
            None => format!("{classname}#{}", self.source.0),
        };
        let (key, value) = (&self.key, Literal(self.value.as_bytes()));
        let message = match self.kind {
            Kind::Class => format!("what {entity} does"),
            Kind::Reference => format!("{entity} names {value} in `{key}`"),
            Kind::NameAsKey => format!("{entity} has the name `{key}` as a key"),
            Kind::OtherName => format!("{entity} has the name {value} in `{key}`"),
            Kind::Function => format!("{entity} has the function {value} in `{key}`"),
            Kind::DroppedFire => {
                format!("in a mod, {entity} may fire {value} in spite of its `killtarget`")
            }
        };
        let (file, line) = code.sources.place(code.schema.placed[self.source].span);
        Description {
            message,
            classname: classname.to_string(),
            key: key.to_string(),
            value: self.value.to_string(),
            file: file.into(),
            line,
        }
    }
}

/// The lines that tell of some links.
pub fn lines(links: &[Description]) -> Vec<String> {
    const MOST_LINES: usize = 8;
    let line = |Description { message, file, line, .. }: &Description| {
        format!("not modelled: {message} ({file}:{line})")
    };
    let rest = links.len().saturating_sub(MOST_LINES);
    let rest = (rest > 0).then(|| format!("not modelled: {rest} more"));
    links.iter().take(MOST_LINES).map(line).chain(rest).collect()
}

fn builtin(code: Code<'_>, entity: PlacedId, key: Builtin) -> Option<&Text> {
    let Value::Text(text) = code.constant(entity.into(), Home::Builtin(key)) else { return None };
    (!text.as_bytes().is_empty()).then_some(text)
}
