//! The wiring graph: who fires, kills, masters or changes whom. It is linear in the source, since
//! a link holds a name rather than each entity of that name.

mod key_links;
mod made_names;
mod resolve;
mod site_links;

use rustc_hash::{FxHashMap, FxHashSet};

pub use self::key_links::KeyLink;
use self::made_names::made_names;
use self::resolve::{Resolver, key_targets};
use super::Level;
use crate::check::ByName;
use crate::check::tree::Expr;
use crate::flow::Flow;
use crate::program::{FnId, InputId, KeyId, OutputId, PlacedId};
use crate::syntax::Span;
use crate::value::{ClassId, Text, Value, matches_wildcard};

/// One end of a link.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum End {
    Entity(PlacedId),
    /// A name as written. It may hold `*`, or be special like `!activator`.
    Name(Text),
    /// Every entity of the class whose code this is.
    Class(ClassId),
    /// The entities that are spawned with just this class.
    Spawned(ClassId),
    /// An entity of this class, which only the run will know.
    Some(ClassId),
    /// The very entity that is the source, where the code is a class's.
    Itself,
    Flag(KeyId),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum LinkKind {
    Fire,
    Kill,
    /// The source emits an output of the target, as a part does its owner's.
    Emit(OutputId),
    /// The target is the source's master.
    Master,
    /// The target is the next stop.
    Path,
    /// The source writes the target, or looks it up.
    Edit,
    /// A `when` or a guard of the source reads the target.
    Test,
    /// The text may be a name, and is no mistake if it is not.
    Mention,
}

/// What sets a link off.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Cause {
    Output(OutputId),
    Input(InputId),
    Every,
    When,
    /// A `fn`, or what a library does with a key.
    Other,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Delay {
    None,
    /// More than zero.
    Ticks(i64),
    Computed,
}

impl Delay {
    pub fn of(ticks: i64) -> Self {
        if ticks > 0 { Self::Ticks(ticks) } else { Self::None }
    }
}

/// Where a link is written.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Via {
    /// The first value of this key of the source.
    Key(KeyId),
    /// This handler, or a function that it calls.
    Code(FnId),
}

/// A condition, and how it must come out.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Guard {
    pub test: Span,
    pub wanted: bool,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Link {
    /// For a reaction to another entity's output, that other entity.
    pub source: End,
    pub target: End,
    pub kind: LinkKind,
    pub via: Via,
    pub cause: Cause,
    /// What a `Fire` fires.
    pub input: Option<InputId>,
    /// The target's key that an `Edit` or a `Test` is about, if that is known.
    pub key: Option<KeyId>,
    pub delay: Delay,
    /// Whether a condition stands before it.
    pub is_guarded: bool,
    /// The innermost of those that are the level's own.
    pub guard: Option<Guard>,
    /// Whether it is spent after one or a few times.
    pub is_limited: bool,
    /// Where the source says how many times, unless that is once.
    pub times: Option<Span>,
    pub span: Span,
}

impl Link {
    fn new(source: End, kind: LinkKind, target: End, via: Via, span: Span) -> Self {
        Self {
            source,
            target,
            kind,
            via,
            cause: Cause::Other,
            input: (kind == LinkKind::Fire).then_some(InputId::USE),
            key: None,
            delay: Delay::None,
            is_guarded: false,
            guard: None,
            is_limited: false,
            times: None,
            span,
        }
    }

    /// One that the first value of a key makes.
    fn in_key(source: PlacedId, key: KeyId, kind: LinkKind, target: End, span: Span) -> Self {
        Self::new(End::Entity(source), kind, target, Via::Key(key), span)
    }

    fn limit_to(&mut self, times: &Expr) {
        self.is_limited = true;
        self.times = (times.as_constant() != Some(&Value::Int(1))).then_some(times.span);
    }
}

/// The links in the level's code and in its entities' keys.
#[derive(Debug, Default)]
pub struct Wiring {
    pub links: Vec<Link>,
    /// Names that no placed entity has but that mean something in the run. They may hold `*`.
    made_names: Vec<Text>,
    /// Those of them that do.
    made_patterns: Vec<Text>,
    /// Where in `links` those in each entity's keys start, and where the last one's end.
    key_link_starts: Vec<usize>,
    /// By name, the keys that another entity reads or rewrites, as a map spells them in lower case.
    pub(super) accessed: FxHashMap<Text, FxHashSet<Vec<u8>>>,
    pub(super) by_name: ByName,
    by_class: FxHashMap<ClassId, Vec<PlacedId>>,
}

impl Wiring {
    pub fn new(level: Level) -> Self {
        Self::from_flow(level, &level.flow(&[]))
    }

    pub(super) fn from_flow(level: Level, flow: &Flow) -> Self {
        let mut wiring = Self { by_name: level.by_name(), ..Self::default() };
        for entity in level.entities() {
            for class in level.schema.lineage(level.class_of(entity)) {
                wiring.by_class.entry(class).or_default().push(entity);
            }
        }
        let targets = Vec::from_iter(level.declared().map(|entity| key_targets(level, entity)));
        let sites = site_links::links(level, flow, &Resolver::new(level, &wiring, &targets));
        key_links::add(level, &targets, &sites.in_keys, &mut wiring);
        wiring.links.extend(sites.in_code);
        wiring.made_names = made_names(level, flow, &targets);
        let patterns = wiring.made_names.iter().filter(|name| is_pattern(name));
        wiring.made_patterns = patterns.cloned().collect();
        wiring
    }

    /// The placed entities that a name or a pattern matches, by name and then in order of creation.
    pub fn named<'a>(&'a self, pattern: &'a Text) -> impl Iterator<Item = PlacedId> + 'a {
        self.by_name.named(pattern.as_bytes())
    }

    /// The placed entities of a class and of its subclasses.
    pub fn instances(&self, class: ClassId) -> &[PlacedId] {
        self.by_class.get(&class).map_or(&[], Vec::as_slice)
    }

    /// The placed entities that an end surely stands for.
    pub fn entities(&self, end: &End) -> Vec<PlacedId> {
        match end {
            End::Entity(entity) => vec![*entity],
            End::Name(name) => self.named(name).collect(),
            End::Class(class) => self.instances(*class).to_vec(),
            End::Spawned(_) | End::Some(_) | End::Itself | End::Flag(_) => vec![],
        }
    }

    /// The placed entities that any of these links' targets may stand for.
    pub fn reached_by<'a>(&self, links: impl Iterator<Item = &'a Link>) -> FxHashSet<PlacedId> {
        let targets: FxHashSet<_> = links.map(|link| &link.target).collect();
        let entities = |end: &End| match *end {
            End::Some(class) if class != ClassId::ENTITY => self.instances(class).to_vec(),
            _ => self.entities(end),
        };
        targets.into_iter().flat_map(entities).collect()
    }

    /// Whether an entity may be given just this name in the run.
    pub fn is_made(&self, name: &Text) -> bool {
        self.made_names.binary_search(name).is_ok()
    }

    pub fn names(&self) -> impl Iterator<Item = &Text> {
        self.by_name.names()
    }

    /// Whether a name matches nothing, neither at the start nor, as far as can be told, later.
    pub fn is_broken(&self, name: &Text) -> bool {
        let bytes = name.as_bytes();
        let may_meet = |made: &Text| {
            matches_wildcard(made.as_bytes(), bytes) || matches_wildcard(bytes, made.as_bytes())
        };
        let made = if is_pattern(name) { &self.made_names } else { &self.made_patterns };
        !bytes.starts_with(b"!")
            && self.named(name).next().is_none()
            && !self.is_made(name)
            && !made.iter().any(may_meet)
    }
}

pub fn is_pattern(name: &Text) -> bool {
    name.as_bytes().contains(&b'*')
}
