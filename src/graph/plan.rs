//! The floor plan: rooms, the ways between them, and what each room holds.
//!
//! Parts and rows compute where things are, so the plan is read from a level that has been loaded.

use std::collections::VecDeque;

use indexmap::{IndexMap, IndexSet};
use rustc_hash::{FxBuildHasher, FxHashMap};
use tickwire_vm::sort::SharedSort;

use super::picture::{Edge, EdgeKind, Group, Node, NodeId, NodeKind, Picture};
use super::{labels, unknown};
use crate::Error;
use crate::build::Build;
use crate::check::tree::ExprKind;
use crate::compile::Level;
use crate::id;
use crate::program::{Key, KeyId, LevelSet, PlanRole, Purpose};
use crate::runtime::{Handle, World};
use crate::session::{Numbering, result_of, trace};
use crate::syntax::did_you_mean;
use crate::value::{ClassId, Value, matches_wildcard};

/// A room lists this many things, and counts the rest.
const MOST_CONTENTS: usize = 8;

/// The rooms within `depth` ways of any of the names, or all of them if there are none. Each level
/// of a campaign is a box.
pub fn floor_plan(build: &Build, around: &[&str], depth: usize) -> Result<Picture, Error> {
    let (level, mut first) = (&build.level, build.empty_world());
    let (program, schema) = (&level.program, &level.program.schema);
    first.driver(program, &mut vec![]).load();
    let mut picture = Picture { title: level.name().into(), ..Picture::default() };
    for id in schema.each_level(LevelSet::ALL) {
        let mut world = first.clone();
        if let Some((campaign, next)) = schema.campaign.as_ref().zip(id)
            && world.level(program) != id
        {
            world.builder(program).request_reenter();
            let (next, mut events) = (Value::Int(next.0.into()), vec![]);
            let left =
                world.driver(program, &mut events).set_key(Handle::WORLD, campaign.flag, &next);
            left.map_err(Error::Value)?;
        }
        // A level may leave as soon as it has loaded.
        if world.level(program) == id {
            let mut numbers = Numbering::default();
            numbers.follow(schema, &world);
            Plan { level, world: &world, numbers }.draw(&mut picture, schema.level_name(id));
        }
    }
    if picture.nodes.is_empty() {
        return Err(Error::NotFound(
            "the level has no rooms to draw; `use std.rooms` brings them in".into(),
        ));
    }
    if !around.is_empty() {
        let starts = focus(&mut picture.nodes, around)?;
        let steps = steps_from(starts, picture.nodes.len(), &picture.edges);
        let is_near = |steps| steps < usize::MAX && steps <= depth;
        picture.keep_near(&Vec::from_iter(steps.into_iter().map(is_near)));
    }
    Ok(picture)
}

type Rooms = IndexMap<Handle, Node, FxBuildHasher>;
type Notes = Vec<(PlanRole, String)>;

struct Plan<'a> {
    level: &'a Level,
    world: &'a World,
    numbers: Numbering,
}

impl Plan<'_> {
    fn draw(&self, picture: &mut Picture, level: Option<&str>) {
        let mut rooms = self.rooms();
        let mut ways: Vec<_> =
            self.world.handles().filter_map(|way| self.way(way, &rooms)).collect();
        let start =
            self.entity(Handle::WORLD, PlanRole::Here).and_then(|it| rooms.get_index_of(&it));
        if let Some(start) = start {
            (rooms[start].kind, rooms[start].detail) = (NodeKind::Start, "(start)".into());
        }
        // The layout follows the edges, so the plan then spreads out from the start.
        let steps = steps_from(start, rooms.len(), &ways);
        for way in ways.iter_mut().filter(|way| way.is_two_way) {
            if steps[way.to.index()] < steps[way.from.index()] {
                (way.from, way.to) = (way.to, way.from);
            }
        }
        ways.shared_sort_by_key(|way| steps[way.from.index()]);
        let earlier = picture.nodes.len();
        let moved = |room: NodeId| NodeId::from(earlier + room.index());
        let ways =
            ways.into_iter().map(|way| Edge { from: moved(way.from), to: moved(way.to), ..way });
        picture.edges.extend(ways);
        let group = level.map(|name| {
            let group = Group { title: name.into(), detail: "level".into(), ..Group::default() };
            id::push(&mut picture.groups, group)
        });
        picture.nodes.extend(rooms.into_values().map(|room| Node { group, ..room }));
        let flag = |role| self.key(Handle::WORLD, role).map(|(_, flag)| flag.name.clone());
        picture.player_flags =
            [PlanRole::Here, PlanRole::Crossing].into_iter().filter_map(flag).collect();
    }

    fn rooms(&self) -> Rooms {
        let (program, world) = (&self.level.program, self.world);
        let here = self.key(Handle::WORLD, PlanRole::Here);
        let class = here.and_then(|(_, flag)| program.schema.types.entity_class(flag.ty));
        let is_room = |&entity: &Handle| {
            class.is_some_and(|class| program.is_subclass(world.class_of(program, entity), class))
        };
        let node = |room| Node::new(NodeKind::Room, self.label(room), "");
        let mut rooms: Rooms = world.handles().filter(is_room).map(|it| (it, node(it))).collect();
        let mut held = FxHashMap::<_, Vec<_>>::default();
        for thing in world.handles() {
            if let Some(room) = self.entity(thing, PlanRole::Room) {
                held.entry(room).or_default().push(thing);
            }
        }
        for (&room, node) in &mut rooms {
            let things = held.remove(&room).unwrap_or_default();
            node.contents = self.contents(room, &things);
            node.entities =
                [room].into_iter().chain(things).map(|it| self.numbers.of(it.id())).collect();
        }
        rooms
    }

    /// Things that differ only in their place in a row share a line.
    fn contents(&self, room: Handle, things: &[Handle]) -> Vec<String> {
        let mut groups = IndexMap::<_, Vec<_>, FxBuildHasher>::default();
        for &thing in things {
            let name = self.name_in(room, thing).unwrap_or_else(|| self.classname(thing));
            let row = name.strip_suffix(']').and_then(|name| name.rsplit_once('['));
            let row = row.map_or(&*name, |(row, _)| row).to_owned();
            groups.entry((row, self.notes(thing))).or_default().push(name);
        }
        let line = |((row, notes), names): ((String, Notes), Vec<String>)| {
            let name = match &names[..] {
                [name] => name.clone(),
                _ => format!("{row} ×{}", names.len()),
            };
            let notes = Vec::from_iter(notes.into_iter().map(|(_, text)| text));
            if notes.is_empty() { name } else { format!("{name} ({})", notes.join(", ")) }
        };
        let mut lines: Vec<_> = groups.into_iter().map(line).collect();
        if lines.len() > MOST_CONTENTS {
            let rest = lines.drain(MOST_CONTENTS - 1..).count();
            lines.push(format!("+{rest} more"));
        }
        lines
    }

    fn way(&self, way: Handle, rooms: &Rooms) -> Option<Edge> {
        let (from, to) = (self.entity(way, PlanRole::From)?, self.entity(way, PlanRole::To)?);
        let mut notes = self.notes(way);
        notes.extend(self.condition(way).into_iter().map(|text| (PlanRole::Condition, text)));
        let kind = |role| match role {
            PlanRole::Lock => EdgeKind::Locked,
            PlanRole::Condition => EdgeKind::Conditional,
            PlanRole::Timer => EdgeKind::Timed,
            PlanRole::Door => EdgeKind::Door,
            _ => EdgeKind::Way,
        };
        let door = self.key(way, PlanRole::Door).map(|_| PlanRole::Door);
        let kind = notes.iter().map(|note| note.0).chain(door).map(kind).max();
        let kind = kind.unwrap_or(EdgeKind::Way);
        // A way that can always be passed needs no name.
        let name = self.name_in(from, way).filter(|_| kind != EdgeKind::Way);
        let label = name.into_iter().chain(notes.into_iter().map(|note| note.1)).collect();
        let one_way = self.key(way, PlanRole::OneWay);
        let is_two_way = one_way.is_none_or(|(key, _)| self.value(way, key).is_none());
        let (from, to) = (rooms.get_index_of(&from)?.into(), rooms.get_index_of(&to)?.into());
        Some(Edge { from, to, kind, label, is_two_way, entity: Some(self.numbers.of(way.id())) })
    }

    /// What is said of a way or a thing, such as `hold 3s`. A lock is told once, by its first key.
    fn notes(&self, entity: Handle) -> Notes {
        use PlanRole::*;
        let mut notes = Notes::new();
        for (id, key) in self.keys(entity) {
            let master = key.attributes.has(Purpose::Master).then_some(Condition);
            match key.attributes.plan.or(master) {
                Some(Lock) if notes.iter().any(|note| note.0 == Lock) => {}
                Some(role @ (Door | Lock | Condition | Timer | Note)) => {
                    notes.extend(self.setting(entity, id).map(|text| (role, text)));
                }
                Some(Here | Crossing | Room | From | To | OneWay) | None => {}
            }
        }
        notes
    }

    /// The test of a way that has its own, and the way's keys that this reads.
    fn condition(&self, way: Handle) -> Vec<String> {
        let (schema, class) = (&self.level.program.schema, self.class(way));
        let method = schema.classes[class].attributes.passable_if;
        let Some(function) = method.and_then(|it| schema.method(class, it)) else { return vec![] };
        let body = &self.level.bodies[function.index()];
        let is_one_statement = matches!(&body.code.kind, ExprKind::Block(all) if all.len() == 1);
        let test = match result_of(body).filter(|_| is_one_statement) {
            Some(test) if test.as_constant() == Some(&Value::Bool(true)) => return vec![],
            Some(test) => trace::excerpt(&self.level.sources, test.span),
            None => format!("{}()", labels::function_name(&schema.functions[function])),
        };
        let mut read = IndexSet::<_, FxBuildHasher>::default();
        body.code.walk(&mut |code| {
            if let ExprKind::Key { entity, key } = &code.kind
                && matches!(entity.kind, ExprKind::This)
            {
                read.insert(*key);
            }
        });
        let settings = read.into_iter().filter_map(|key| self.setting(way, key));
        [format!("if {test}")].into_iter().chain(settings).collect()
    }

    fn setting(&self, entity: Handle, key: KeyId) -> Option<String> {
        let schema = &self.level.program.schema;
        let name = &schema.keys[key].name;
        Some(match self.value(entity, key)? {
            Value::Bool(_) => name.clone(),
            Value::Time(ticks) => format!("{name} {}", labels::duration(ticks, schema.tickrate)),
            value => format!("{name} {value}"),
        })
    }

    /// Unless it is not set. An enum always is.
    fn value(&self, entity: Handle, key: KeyId) -> Option<Value> {
        match self.world.key_value(&self.level.program, entity, key) {
            Value::None | Value::Bool(false) | Value::Int(0) | Value::Time(0) => None,
            Value::Text(text) | Value::Target(text) if text.as_bytes().is_empty() => None,
            value => Some(value),
        }
    }

    fn entity(&self, owner: Handle, role: PlanRole) -> Option<Handle> {
        let Value::Entity(entity) = self.value(owner, self.key(owner, role)?.0)? else {
            return None;
        };
        Some(Handle(entity.handle))
    }

    fn key(&self, entity: Handle, role: PlanRole) -> Option<(KeyId, &Key)> {
        self.keys(entity).find(|(_, key)| key.attributes.plan == Some(role))
    }

    fn keys(&self, entity: Handle) -> impl Iterator<Item = (KeyId, &Key)> {
        let schema = &self.level.program.schema;
        schema.classes[self.class(entity)].keys.iter().map(|&key| (key, &schema.keys[key]))
    }

    fn class(&self, entity: Handle) -> ClassId {
        self.world.class_of(&self.level.program, entity)
    }

    fn classname(&self, entity: Handle) -> String {
        self.world.name_text(self.world.classname(&self.level.program, entity)).to_string()
    }

    fn label(&self, entity: Handle) -> String {
        self.world.entity_ref(&self.level.program, entity).label
    }

    /// An entity's name, without the steps of its path that the room's has too.
    fn name_in(&self, room: Handle, entity: Handle) -> Option<String> {
        let (name, room) = (self.world.name_text(self.world.name_of(entity)), self.label(room));
        let name = name.to_str();
        let (owner, _) = name.rsplit_once('.').unwrap_or_default();
        let shared = owner.split('.').zip(room.split('.')).take_while(|(a, b)| a == b).count();
        name.splitn(shared + 1, '.').last().filter(|name| !name.is_empty()).map(String::from)
    }
}

/// For each room, the fewest ways from one of the starts, whichever way they lead.
fn steps_from(starts: impl IntoIterator<Item = usize>, rooms: usize, ways: &[Edge]) -> Vec<usize> {
    let mut neighbours = vec![vec![]; rooms];
    for way in ways {
        neighbours[way.from.index()].push(way.to.index());
        neighbours[way.to.index()].push(way.from.index());
    }
    let mut steps = vec![usize::MAX; rooms];
    let mut queue: VecDeque<_> = starts.into_iter().map(|room| (room, 0)).collect();
    while let Some((room, count)) = queue.pop_front() {
        if steps[room] == usize::MAX {
            steps[room] = count;
            queue.extend(neighbours[room].iter().map(|&next| (next, count + 1)));
        }
    }
    steps
}

/// Marks the rooms that names, patterns or ids such as `#12` stand for, and gives their indices.
fn focus(rooms: &mut [Node], names: &[&str]) -> Result<Vec<usize>, Error> {
    let mut found = vec![];
    for &name in names {
        let (before, id) = (found.len(), name.strip_prefix('#').and_then(|id| id.parse().ok()));
        for (index, room) in rooms.iter_mut().enumerate() {
            let fits = matches_wildcard(name.as_bytes(), room.title.as_bytes());
            if fits || id == Some(room.entities[0]) {
                room.is_focus = true;
                found.push(index);
            }
        }
        if found.len() == before {
            let hint = did_you_mean(name, rooms.iter().map(|room| room.title.as_str()));
            return Err(unknown("room", name, hint));
        }
    }
    Ok(found)
}
