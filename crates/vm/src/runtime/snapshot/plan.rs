//! What a snapshot keeps of a world. All else is as it was at first, each time it is restored.

use std::ops::Range;

use rustc_hash::{FxHashMap, FxHashSet};

use super::cell;
use crate::program::{FnId, Home, InputId, KeyId, PlacedId, Program, Schema};
use crate::runtime::{Handle, World};
use crate::span::Span;
use crate::value::{ClassId, Slot, Text, TypeId, Types};

#[derive(Debug, Default)]
pub struct Plan {
    /// The placed ones first, in order, from `world` on.
    pub parts: Vec<Part>,
    pub clock: Clock,
    /// The same as a moment's [marks](KeptKey::marks), for `now` itself. The last is the horizon.
    pub tick_marks: Vec<i64>,
    /// Whether entities keep their ids.
    pub has_ids: bool,
    /// Whether shapes matter.
    pub has_space: bool,
    pub may_reenter: bool,
    /// By input: the parts to which a fire of it matters.
    pub recipients: FxHashMap<InputId, Vec<Recipient>>,
}

/// A placed entity, or all the spawned entities of one class.
#[derive(Debug, Default)]
pub struct Part {
    pub origin: Origin,
    pub class: ClassId,
    /// The keys that can change, and matter.
    pub keys: Vec<KeptKey>,
    pub has_state: bool,
    /// Whether it matters which delayed fires it has sent.
    pub cancels: bool,
    /// Whether it matters what it overlaps.
    pub overlaps: bool,
    /// The names that it can have, unless they are too many to list.
    pub names: Option<Vec<Text>>,
    /// The handlers that matter.
    pub handlers: FxHashMap<FnId, UsedRoles>,
    /// The named locals that are not kept as they are.
    pub locals: FxHashMap<FnId, Vec<(String, Local)>>,
    /// The waits, `every`s, `when`s and draws on which nothing depends.
    pub idle_waits: Vec<Span>,
    pub idle_draws: FxHashSet<Span>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum Origin {
    Placed(PlacedId),
    #[default]
    Spawned,
}

/// One entity's share of a snapshot: its part of the plan, and its first cell.
#[derive(Clone, Copy)]
pub struct EntityCells {
    pub part: usize,
    pub first: usize,
}

#[derive(Clone, Debug)]
pub struct KeptKey {
    pub key: KeyId,
    pub home: Home,
    pub ty: TypeId,
    /// Counted from the entity's first. Numbers take a cell for each slot, and all else takes one.
    pub cells: Range<usize>,
    pub is_numeric: bool,
    /// Whether it holds a moment, which is kept as its distance from now.
    pub is_stamp: bool,
    /// For a moment: the ages, in order, from one to the next of which no code can tell a difference.
    /// There are none if any age might matter.
    pub marks: Vec<i64>,
    /// Whether a `when` or a `wait until` may read it.
    pub is_watched: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Local {
    Dropped,
    Stamp,
}

/// Which of its roles a handler depends on.
#[derive(Clone, Copy, Debug, Default)]
pub struct UsedRoles {
    pub caller: bool,
    pub activator: bool,
}

#[derive(Debug)]
pub struct Recipient {
    pub part: usize,
    pub needs: UsedRoles,
    /// Whether it depends on each argument.
    pub args: Vec<bool>,
}

/// How much of `now` is kept.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Clock {
    /// From this tick on, no code can tell one tick from the one a period later.
    pub horizon: i64,
    pub period: i64,
    /// Nor can it tell moments apart that lie this far back, or further.
    pub memory: i64,
}

impl Default for Clock {
    fn default() -> Self {
        Self { horizon: 0, period: 1, memory: 0 }
    }
}

impl Clock {
    pub const EXACT: Self = Self { horizon: i64::MAX, period: 1, memory: i64::MAX };

    /// The first tick that is as good as this one.
    pub fn fold(self, now: i64) -> i64 {
        if now < self.horizon { now } else { self.horizon + (now - self.horizon) % self.period }
    }

    pub fn relative(self, stamp: u64, now: i64) -> u64 {
        (stamp as i64).saturating_sub(now).max(-self.memory) as u64
    }
}

impl Part {
    /// It keeps the entity, and nothing about it.
    pub fn new(origin: Origin, class: ClassId) -> Self {
        Self { origin, class, ..Self::default() }
    }

    pub fn is_placed(&self) -> bool {
        self.origin != Origin::Spawned
    }

    pub fn keep(
        &mut self,
        schema: &Schema,
        key: KeyId,
        is_stamp: bool,
        is_watched: bool,
    ) -> &mut KeptKey {
        let (types, found) = (&schema.types, &schema.keys[key]);
        let (home, ty, start) = (found.home, found.ty, self.size());
        let is_numeric = is_numeric(types, ty);
        let cells = start..start + if is_numeric { types.size(ty) } else { 1 };
        let marks = vec![];
        self.keys.push_mut(KeptKey {
            key,
            home,
            ty,
            cells,
            is_numeric,
            is_stamp,
            marks,
            is_watched,
        })
    }

    /// In cells.
    pub fn size(&self) -> usize {
        self.keys.last().map_or(cell::FIRST_KEY, |key| key.cells.end)
    }

    pub(super) fn is_idle_wait(&self, at: Span) -> bool {
        let holds =
            |wait: &Span| wait.file == at.file && (wait.start..wait.end).contains(&at.start);
        self.idle_waits.iter().any(holds)
    }

    pub(super) fn local(&self, function: FnId, name: &str) -> Option<Local> {
        let found = self.locals.get(&function)?.iter().find(|local| local.0 == name);
        found.map(|local| local.1)
    }
}

fn is_numeric(types: &Types, ty: TypeId) -> bool {
    types.layout(ty).slots.iter().all(|slot| matches!(slot, Slot::Int | Slot::Float))
}

impl Plan {
    pub fn placed(&self) -> impl Iterator<Item = (usize, PlacedId)> {
        self.parts.iter().enumerate().map_while(|(at, part)| match part.origin {
            Origin::Placed(placed) => Some((at, placed)),
            Origin::Spawned => None,
        })
    }

    /// The part of an entity that is readable, if it is kept.
    pub fn part_of(&self, program: &Program, world: &World, entity: Handle) -> Option<usize> {
        let placed = self.placed().find(|(_, placed)| world.placed[placed.index()] == entity);
        placed.map(|found| found.0).or_else(|| self.spawned_part(program, world, entity))
    }

    pub(super) fn spawned_part(
        &self,
        program: &Program,
        world: &World,
        entity: Handle,
    ) -> Option<usize> {
        let class = world.class_of(program, entity);
        let spawned = self.parts.iter().enumerate().rev();
        let mut spawned = spawned.take_while(|(_, part)| part.origin == Origin::Spawned);
        let (at, _) = spawned.find(|(_, part)| part.class == class)?;
        Some(at).filter(|_| !world.placed.contains(&entity))
    }

    /// Where each entity's cells lie, for a value of [`cell::SPAWNED`].
    pub fn layout(
        &self,
        pool: &super::Pool,
        spawned_set: u64,
    ) -> impl Iterator<Item = EntityCells> {
        let (mut spawned_set, mut next) = (pool.read(spawned_set), cell::FIRST_ENTITY);
        let spawned =
            std::iter::from_fn(move || (!spawned_set.is_empty()).then(|| spawned_set.index()));
        self.placed().map(|placed| placed.0).chain(spawned).map(move |part| {
            let first = next;
            next += self.parts[part].size();
            EntityCells { part, first }
        })
    }
}
