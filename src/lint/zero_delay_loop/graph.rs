//! What sets off what among the placed entities, without a delay.

use std::rc::Rc;

use indexmap::IndexSet;
use rustc_hash::{FxBuildHasher, FxHashMap, FxHashSet};

use super::steps::{Effects, Reader, Tested};
use crate::check::tree::{Expr, ExprKind};
use crate::lint::code_links::{delay, listened_sources, own_key};
use crate::lint::wiring::{Cause, Delay, End, LinkKind, Via};
use crate::lint::{Level, Wiring};
use crate::program::{FnId, FnKind, InputId, KeyId, MethodId, OutputId, PlacedId, Trait};
use crate::syntax::Span;
use crate::value::{ClassId, Text, Value};

/// The graph is not grown past this many nodes, which bounds the time that the lint takes.
const NODES: usize = 2_000_000;

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Node {
    Input(PlacedId, InputId),
    Output(PlacedId, OutputId),
    /// A function that runs with this entity as `self`.
    Code(PlacedId, FnId),
    /// An input of every entity of a name.
    Name(Text, InputId),
    /// An output of any entity of a name.
    Heard(Text, OutputId),
}

impl Node {
    pub fn entity(&self) -> Option<PlacedId> {
        match self {
            Self::Input(entity, _) | Self::Output(entity, _) | Self::Code(entity, _) => {
                Some(*entity)
            }
            Self::Name(..) | Self::Heard(..) => None,
        }
    }
}

pub struct Edge {
    pub to: usize,
    /// Of the fire or emit, if it is one.
    pub span: Option<Span>,
    /// The keys on which it depends.
    pub tested: Rc<[KeyId]>,
    /// Whether it depends on nothing else.
    is_steady: bool,
}

pub struct Graph<'a> {
    level: Level<'a>,
    nodes: IndexSet<Node, FxBuildHasher>,
    edges: Vec<Vec<Edge>>,
    effects: FxHashMap<FnId, Rc<Effects<'a>>>,
    /// The edges that do not follow from a node's own class: listeners, and links in keys.
    given: FxHashMap<Node, Vec<(Node, Option<Span>)>>,
    handlers: FxHashMap<(ClassId, InputId), Vec<FnId>>,
    reactions: FxHashMap<(ClassId, OutputId), Vec<FnId>>,
    methods: FxHashMap<(ClassId, MethodId), FnId>,
    overrides: FxHashMap<MethodId, Vec<FnId>>,
}

impl<'a> Graph<'a> {
    pub fn new(level: Level<'a>, wiring: &Wiring) -> Self {
        let mut graph = Self {
            level,
            nodes: IndexSet::default(),
            edges: vec![],
            effects: FxHashMap::default(),
            given: FxHashMap::default(),
            handlers: FxHashMap::default(),
            reactions: FxHashMap::default(),
            methods: FxHashMap::default(),
            overrides: FxHashMap::default(),
        };
        graph.index_classes();
        graph.add_listeners(wiring);
        graph.add_links(wiring);
        while let Some(node) = graph.nodes.get_index(graph.edges.len()).cloned() {
            let next =
                if graph.nodes.len() < NODES { graph.successors(&node, wiring) } else { vec![] };
            let edge = |(node, span, tested): (Node, _, Tested)| Edge {
                to: graph.nodes.insert_full(node).0,
                span,
                is_steady: tested.is_some(),
                tested: tested.unwrap_or_default(),
            };
            let edges = next.into_iter().map(edge).collect();
            graph.edges.push(edges);
        }
        graph
    }

    fn index_classes(&mut self) {
        let schema = self.level.schema;
        for (id, class) in crate::id::enumerate::<ClassId, _>(&schema.classes) {
            for handler in &class.handlers {
                self.handlers.entry((id, handler.input)).or_default().push(handler.function);
            }
            for reaction in class.reactions.iter().map(|&reaction| &schema.reactions[reaction]) {
                self.reactions.entry((id, reaction.output)).or_default().push(reaction.function);
            }
            for &(method, function) in &class.methods {
                self.methods.insert((id, method), function);
                self.overrides.entry(method).or_default().push(function);
            }
        }
    }

    fn add_listeners(&mut self, wiring: &Wiring) {
        let mut listeners: Vec<_> = listened_sources(self.level).into_iter().collect();
        listeners.sort_by_key(|listener| listener.0);
        for (id, source) in listeners {
            let function = &self.level.schema.functions[id];
            let FnKind::Reaction(output) = function.kind else { continue };
            for &owner in wiring.instances(function.class) {
                let heard = match self.end(source, owner) {
                    Some(End::Entity(source)) => Node::Output(source, output),
                    Some(End::Name(name)) => self.heard(name, output, wiring),
                    _ => continue,
                };
                self.given.entry(heard).or_default().push((Node::Code(owner, id), None));
            }
        }
    }

    fn heard(&mut self, name: Text, output: OutputId, wiring: &Wiring) -> Node {
        let heard = Node::Heard(name.clone(), output);
        if !self.given.contains_key(&heard) {
            for source in wiring.named(&name) {
                self.given
                    .entry(Node::Output(source, output))
                    .or_default()
                    .push((heard.clone(), None));
            }
        }
        heard
    }

    /// Every ring has a fire that is a link, so the search starts from what those fire.
    fn add_links(&mut self, wiring: &Wiring) {
        let level = self.level;
        let kills = wiring.key_links(LinkKind::Kill).filter(|kill| kill.replaces_fire(level));
        let only_kill: FxHashSet<_> = kills.map(|kill| kill.source).collect();
        for link in wiring
            .links
            .iter()
            .filter(|link| link.kind == LinkKind::Fire && link.delay == Delay::None)
        {
            let input = link.input.unwrap_or(InputId::USE);
            match (link.via, &link.source, &link.target) {
                (Via::Key(key), &End::Entity(source), End::Name(name))
                    if level.is_game() || level.has(source, Trait::Relays) =>
                {
                    // An entity that removes itself does so only after its fire has returned.
                    let is_sure =
                        !wiring.is_handled(level, source, key) && !only_kill.contains(&source);
                    if link.cause == Cause::Input(InputId::USE) && is_sure {
                        let from = Node::Input(source, InputId::USE);
                        self.nodes.insert(from.clone());
                        self.given
                            .entry(from)
                            .or_default()
                            .push((Node::Name(name.clone(), input), Some(link.span)));
                    }
                }
                (_, &End::Class(class), End::Itself) => {
                    self.nodes.extend(
                        wiring.instances(class).iter().map(|&entity| Node::Input(entity, input)),
                    );
                }
                (_, _, target) => self.nodes.extend(fired(target.clone(), input)),
            }
        }
    }

    /// What an entity or a name in code stands for when `this` runs it, if that is known.
    fn end(&self, expr: &Expr, this: PlacedId) -> Option<End> {
        let held = |value: &Value| match value {
            Value::Target(name) if name.as_bytes() == b"!self" => Some(End::Entity(this)),
            Value::Target(name) => Some(End::Name(name.clone())),
            _ => None,
        };
        match &expr.bare().kind {
            ExprKind::This => Some(End::Entity(this)),
            ExprKind::Placed(entity) => Some(End::Entity(*entity)),
            ExprKind::Const(value) => held(value),
            _ => held(self.level.value(this, own_key(expr)?)?),
        }
    }

    fn successors(&mut self, node: &Node, wiring: &Wiring) -> Vec<(Node, Option<Span>, Tested)> {
        let schema = self.level.schema;
        let lineage = |entity| schema.lineage(self.level.class_of(entity));
        let own = match *node {
            Node::Code(entity, function) => return self.steps(entity, function),
            Node::Heard(..) => vec![],
            Node::Name(ref name, input) => {
                wiring.named(name).map(|entity| Node::Input(entity, input)).collect()
            }
            Node::Input(entity, input) => {
                let nearest = lineage(entity).find_map(|class| self.handlers.get(&(class, input)));
                nearest
                    .into_iter()
                    .flatten()
                    .map(|&function| Node::Code(entity, function))
                    .collect()
            }
            Node::Output(entity, output) => {
                let all = lineage(entity).filter_map(|class| self.reactions.get(&(class, output)));
                all.flatten().map(|&function| Node::Code(entity, function)).collect::<Vec<_>>()
            }
        };
        let has_state = |node: &Node| matches!(node, Node::Code(_, function) if schema.functions[*function].state.is_some());
        // A game's class says by an attribute whether it passes a fire on, whatever its states.
        let depends_on_state =
            matches!(node, Node::Input(..)) && !self.level.is_game() && own.iter().any(has_state);
        let all = own
            .into_iter()
            .map(|next| (next, None))
            .chain(self.given.remove(node).unwrap_or_default());
        all.map(|(next, span)| {
            let is_steady = !depends_on_state && !has_state(&next);
            (next, span, is_steady.then(Rc::default))
        })
        .collect()
    }

    fn steps(&mut self, this: PlacedId, function: FnId) -> Vec<(Node, Option<Span>, Tested)> {
        // What a game's classes do is known by their attributes.
        if self.level.is_game() && self.level.is_library(self.level.schema.functions[function].span)
        {
            return vec![];
        }
        let callees = |expr: &Expr| match expr.kind {
            ExprKind::Call { function, .. } => vec![function],
            ExprKind::Method { method, .. } => {
                self.overrides.get(&method).cloned().unwrap_or_default()
            }
            _ => vec![],
        };
        let reader = Reader { level: self.level, callees: &callees };
        let effects = Rc::clone(
            self.effects.entry(function).or_insert_with(|| reader.effects(function).into()),
        );
        let step = |(expr, tested): &(&Expr, Tested)| {
            let is_send = matches!(expr.kind, ExprKind::Fire(_) | ExprKind::Emit { .. });
            let at =
                if let ExprKind::Fire(fire) = &expr.kind { own_key(&fire.target) } else { None };
            let at = at.map_or(expr.span, |key| self.level.span_of(this, key));
            Some((self.step(expr, this, function)?, is_send.then_some(at), tested.clone()))
        };
        effects.steps.iter().filter_map(step).collect()
    }

    fn step(&self, expr: &Expr, this: PlacedId, within: FnId) -> Option<Node> {
        let schema = self.level.schema;
        let entity = |expr| {
            if let End::Entity(entity) = self.end(expr, this)? { Some(entity) } else { None }
        };
        match &expr.kind {
            ExprKind::Fire(fire) if delay(fire.delay.as_ref()) == Delay::None => {
                fired(self.end(&fire.target, this)?, fire.input)
            }
            ExprKind::Emit { source, output, .. } => Some(Node::Output(entity(source)?, *output)),
            ExprKind::Call { receiver, function, .. } => {
                Some(Node::Code(entity(receiver)?, *function))
            }
            ExprKind::Method { receiver, method, .. } => {
                let receiver = entity(receiver)?;
                let mut lineage = schema.lineage(self.level.class_of(receiver));
                Some(Node::Code(
                    receiver,
                    *lineage.find_map(|class| self.methods.get(&(class, *method)))?,
                ))
            }
            ExprKind::Super { input, .. } => {
                let mut bases = schema.lineage(schema.functions[within].class).skip(1);
                let [inherited] = bases.find_map(|class| self.handlers.get(&(class, *input)))?[..]
                else {
                    return None;
                };
                schema.functions[inherited].state.is_none().then_some(Node::Code(this, inherited))
            }
            _ => None,
        }
    }

    pub fn node(&self, index: usize) -> &Node {
        &self.nodes[index]
    }

    /// The effects of all the code that a node may set off, each with its entity.
    pub fn effects_from(&self, start: usize) -> impl Iterator<Item = (PlacedId, &Effects<'a>)> {
        let (mut pending, mut seen) = (vec![start], FxHashSet::from_iter([start]));
        let nodes = std::iter::from_fn(move || {
            let node = pending.pop()?;
            pending.extend(
                self.edges[node].iter().map(|edge| edge.to).filter(|&next| seen.insert(next)),
            );
            Some(&self.nodes[node])
        });
        nodes.filter_map(|node| match node {
            Node::Code(entity, function) => Some((*entity, &**self.effects.get(function)?)),
            _ => None,
        })
    }

    pub fn len(&self) -> usize {
        self.nodes.len()
    }

    /// The edges from a node that depend on nothing but keys.
    pub fn steady(&self, node: usize) -> impl Iterator<Item = &Edge> {
        self.edges[node].iter().filter(|edge| edge.is_steady)
    }
}

fn fired(target: End, input: InputId) -> Option<Node> {
    match target {
        End::Entity(entity) => Some(Node::Input(entity, input)),
        End::Name(name) => Some(Node::Name(name, input)),
        _ => None,
    }
}
