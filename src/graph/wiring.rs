//! The picture of a level's wiring. Entities that share a name are one node, since wires go to names.

use indexmap::IndexMap;
use rustc_hash::{FxBuildHasher, FxHashMap, FxHashSet};
use tickwire_vm::sort::SharedSort;

use super::groups::Grouper;
use super::picture::{Edge, EdgeKind, GroupId, Node, NodeId, NodeKind, Picture};
use super::{labels, levels};
use crate::id;
use crate::lint::wiring::{Cause, Delay, End, Link, LinkKind, Via};
use crate::lint::{self, Level, Wiring};
use crate::program::{Builtin, FnId, LevelId, LevelSet, PlacedId};
use crate::value::{ClassId, matches_wildcard};

/// A pattern or a class that stands for more nodes than this is drawn as one.
const WIDEST_FAN: usize = 12;

/// Every entity has a node, wired or not.
pub fn draw(level: Level) -> Picture {
    let wiring = Wiring::new(level);
    let mut builder = Builder {
        level,
        wiring: &wiring,
        picture: Picture::default(),
        grouper: Grouper::new(level),
        node_of: FxHashMap::default(),
        ends: FxHashMap::default(),
        rules: FxHashMap::default(),
        unknowns: FxHashMap::default(),
        exits: FxHashMap::default(),
    };
    builder.add_entities();
    // A manager's wires then read from the top down, as a timeline.
    let mut links: Vec<_> = wiring.links.iter().collect();
    links.shared_sort_by_key(|link| if let Delay::Ticks(ticks) = link.delay { ticks } else { 0 });
    let is_excused = lint::excused(level, &wiring);
    for link in links {
        builder.add_link(link, &is_excused);
    }
    Picture { groups: builder.grouper.groups, ..builder.picture }
}

struct Builder<'a> {
    level: Level<'a>,
    wiring: &'a Wiring,
    picture: Picture,
    grouper: Grouper<'a>,
    node_of: FxHashMap<PlacedId, NodeId>,
    ends: FxHashMap<End, Vec<NodeId>>,
    rules: FxHashMap<(FnId, Cause), NodeId>,
    /// Targets that only the run will know, by source and title.
    unknowns: FxHashMap<(NodeId, String), NodeId>,
    exits: FxHashMap<LevelId, NodeId>,
}

impl Builder<'_> {
    fn add_entities(&mut self) {
        let (level, nodes) = (self.level, &mut self.picture.nodes);
        let mut by_name = FxHashMap::default();
        for entity in level.entities() {
            let mut add = |kind, title: String| id::push(nodes, Node::new(kind, title, ""));
            let node: NodeId = match level.name(entity) {
                Some(name) => *by_name
                    .entry((level.schema.levels_of(entity), name))
                    .or_insert_with(|| add(NodeKind::Entity, name.to_string())),
                None => add(NodeKind::Unnamed, classname(level, entity)),
            };
            // Namesakes in several boxes are drawn outside them all.
            let (group, is_first) =
                (self.grouper.of_entity(entity), nodes[node].entities.is_empty());
            nodes[node].group = group.filter(|_| is_first || nodes[node].group == group);
            nodes[node].entities.push(entity.0);
            self.node_of.insert(entity, node);
        }
        for node in nodes {
            node.detail = match node.kind {
                NodeKind::Unnamed => format!("#{}", node.entities[0]),
                _ => classes(level, &node.entities),
            };
            if let Some(home) =
                levels::sole_name(level, level.schema.levels_of(PlacedId(node.entities[0])))
            {
                node.detail = format!("{} in {home}", node.detail);
            }
        }
    }

    fn add_link(&mut self, link: &Link, is_excused: &impl Fn(&Link) -> bool) {
        let is_unknown = matches!(link.target, End::Some(_));
        let kind = match link.kind {
            LinkKind::Mention => return,
            LinkKind::Edit if is_unknown => return,
            LinkKind::Fire | LinkKind::Emit(_) => EdgeKind::Fire,
            LinkKind::Kill => EdgeKind::Kill,
            LinkKind::Master => EdgeKind::Master,
            LinkKind::Path => EdgeKind::Path,
            LinkKind::Edit | LinkKind::Test => EdgeKind::Data,
        };
        let is_exit = levels::exit(self.level, link).is_some();
        let kind = if is_exit { EdgeKind::Path } else { kind };
        let rule = self.rule(link);
        let label = labels::link(self.level, link, rule.is_none());
        for source in rule.map_or_else(|| self.nodes(&link.source), |rule| vec![rule]) {
            let targets = match levels::exit(self.level, link) {
                Some(next) => vec![self.exit(next)],
                None => self.targets(&link.target, source),
            };
            for target in targets {
                if !self.may_meet(link, [source, target]) {
                    continue;
                }
                let is_missing = self.picture.nodes[target].kind == NodeKind::Missing;
                // What an entity does with its own keys is no wiring.
                if kind == EdgeKind::Data && source == target || is_missing && is_excused(link) {
                    continue;
                }
                let points_back = matches!(link.kind, LinkKind::Master | LinkKind::Test);
                let (from, to) = if points_back { (target, source) } else { (source, target) };
                let kind = if is_missing { EdgeKind::Broken } else { kind };
                self.picture.edges.push(Edge::new(from, to, kind, label.clone()));
            }
        }
    }

    fn exit(&mut self, next: LevelId) -> NodeId {
        let node = levels::node(self.level, next);
        *self.exits.entry(next).or_insert_with(|| id::push(&mut self.picture.nodes, node))
    }

    /// Whether some level of a campaign has a link and both its ends. Another may have their names.
    fn may_meet(&self, link: &Link, ends: [NodeId; 2]) -> bool {
        let schema = self.level.schema;
        let [from, to] = ends.map(|end| match self.picture.nodes[end].entities[..] {
            [only] => schema.levels_of(PlacedId(only)),
            ref all if self.picture.nodes[end].kind == NodeKind::Entity => {
                schema.levels_of(PlacedId(all[0]))
            }
            _ => LevelSet::ALL,
        });
        let written = schema.levels_at(link.span);
        from.meets(to) && written.meets(from) && written.meets(to)
    }

    /// Each rule of the top level is a node, or else `world` would be a hub that says nothing.
    fn rule(&mut self, link: &Link) -> Option<NodeId> {
        let (End::Entity(PlacedId::WORLD), Via::Code(function)) = (&link.source, link.via) else {
            return None;
        };
        let title = labels::cause(self.level, link.cause, function);
        let span = Some(self.level.schema.functions[function].span);
        let home =
            span.and_then(|at| levels::sole_name(self.level, self.level.schema.levels_at(at)));
        let detail = home.map(|home| format!("in {home}")).unwrap_or_default();
        let group = span.and_then(|span| self.grouper.of_source(span));
        let node =
            Node { entities: vec![0], span, group, ..Node::new(NodeKind::Rule, title, detail) };
        let entry = self.rules.entry((function, link.cause));
        Some(*entry.or_insert_with(|| id::push(&mut self.picture.nodes, node)))
    }

    /// Each source has its own node for a target that only the run will know, so that `!activator`
    /// does not tie unrelated groups together.
    fn targets(&mut self, end: &End, source: NodeId) -> Vec<NodeId> {
        let title = match end {
            End::Itself => return vec![],
            End::Name(name) if name.as_bytes() == b"!self" => return vec![source],
            End::Name(name) if name.as_bytes().starts_with(b"!") => name.to_string(),
            End::Some(class) if self.level.schema.row(*class).is_some() => {
                return self.nodes(&End::Class(*class));
            }
            End::Some(class) => some(self.level, *class),
            End::Entity(_) | End::Name(_) | End::Class(_) | End::Spawned(_) | End::Flag(_) => {
                return self.nodes(end);
            }
        };
        let node = Node::new(NodeKind::Abstract, &title, "");
        let entry = self.unknowns.entry((source, title));
        vec![*entry.or_insert_with(|| id::push(&mut self.picture.nodes, node))]
    }

    fn nodes(&mut self, end: &End) -> Vec<NodeId> {
        if let End::Class(class) = *end
            && self.wiring.instances(class).is_empty()
        {
            return self.nodes(&End::Spawned(class));
        }
        if let Some(known) = self.ends.get(end) {
            return known.clone();
        }
        let entities = self.wiring.entities(end);
        let mut seen = FxHashSet::default();
        let nodes = entities.iter().filter_map(|entity| self.node_of.get(entity).copied());
        let mut nodes: Vec<_> = nodes.filter(|node| seen.insert(*node)).collect();
        if nodes.is_empty() || nodes.len() > WIDEST_FAN {
            let mut node = self.stand_in(end, entities.iter().map(|entity| entity.0).collect());
            node.group = match *end {
                End::Flag(key) => {
                    self.level.schema.keys[key].about.span.and_then(|at| self.grouper.of_source(at))
                }
                _ => self.shared_group(&nodes),
            };
            nodes = vec![id::push(&mut self.picture.nodes, node)];
        }
        self.ends.insert(end.clone(), nodes.clone());
        nodes
    }

    /// The innermost box that holds all these nodes.
    fn shared_group(&self, nodes: &[NodeId]) -> Option<GroupId> {
        let groups = &self.grouper.groups;
        let around = |node: NodeId| {
            std::iter::successors(self.picture.nodes[node].group, |&group| groups[group].parent)
        };
        let holds_all = |&group: &GroupId| nodes.iter().all(|&it| around(it).any(|it| it == group));
        around(*nodes.first()?).find(holds_all)
    }

    /// The node for an end that has no placed entity, or too many.
    fn stand_in(&self, end: &End, entities: Vec<u32>) -> Node {
        let count = |none: &str| match entities.len() {
            0 => none.to_owned(),
            count => format!("{count} entities"),
        };
        let schema = self.level.schema;
        let (kind, title, detail) = match end {
            End::Flag(key) => (NodeKind::Flag, schema.keys[*key].name.clone(), String::new()),
            End::Name(name) if self.wiring.is_broken(name) => {
                (NodeKind::Missing, name.to_string(), "no such name".into())
            }
            End::Name(name) => (NodeKind::Abstract, name.to_string(), count("named later")),
            End::Some(class) => (NodeKind::Abstract, some(self.level, *class), String::new()),
            End::Class(class) | End::Spawned(class) => {
                (NodeKind::Class, schema.class_label(*class).into(), count("spawned"))
            }
            End::Entity(_) | End::Itself => (NodeKind::Abstract, "itself".into(), String::new()),
        };
        Node { entities, ..Node::new(kind, title, detail) }
    }
}

fn some(level: Level, class: ClassId) -> String {
    let name = if class == ClassId::ENTITY { "entity" } else { level.schema.class_label(class) };
    format!("some {name}")
}

pub fn classname(level: Level, entity: PlacedId) -> String {
    let written = level.value(entity, Builtin::Classname.key()).map(ToString::to_string);
    written.unwrap_or_else(|| level.schema.classes[level.class_of(entity)].name.clone())
}

/// Such as `func_door ×2, light`.
fn classes(level: Level, entities: &[u32]) -> String {
    let mut counts = IndexMap::<_, usize, FxBuildHasher>::default();
    for &entity in entities {
        *counts.entry(classname(level, PlacedId(entity))).or_default() += 1;
    }
    let part = |(class, count)| if count > 1 { format!("{class} ×{count}") } else { class };
    counts.into_iter().map(part).collect::<Vec<_>>().join(", ")
}

/// Marks the nodes that a name, a pattern, an identifier or a `#12` stands for, and tells if any did.
pub fn focus(picture: &mut Picture, level: Level, wanted: &str) -> bool {
    let fits = |name: &str| matches_wildcard(wanted.as_bytes(), name.as_bytes());
    let id = wanted.rsplit_once('#').and_then(|(_, id)| id.parse().ok());
    let is_wanted = |&entity: &u32| {
        let identifier = &level.schema.placed[PlacedId(entity)].identifier;
        let name = level.name(PlacedId(entity));
        id == Some(entity)
            || identifier.as_deref() == Some(wanted)
            || name.is_some_and(|n| fits(&n.to_str()))
    };
    let mut is_found = false;
    for id in (0..picture.nodes.len()).map(NodeId::from) {
        let is_in_box = picture.boxes_of(id).any(|group| picture.groups[group].title == wanted);
        let node = &mut picture.nodes[id];
        if is_in_box || fits(&node.title) || node.entities.iter().any(is_wanted) {
            node.is_focus = true;
            is_found = true;
        }
    }
    is_found
}
