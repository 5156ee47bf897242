//! What sets off what without a delay, from the sites of the flow.

use indexmap::IndexSet;
use rustc_hash::{FxBuildHasher, FxHashMap};

use super::reads::Reads;
use crate::check::tree::{Expr, ExprKind};
use crate::flow::{Atom, Effect, Flow, Object, Port, Run, SAMPLE, Site};
use crate::lint::wiring::{Delay, KeyLink, LinkKind};
use crate::lint::{Level, Wiring};
use crate::program::{FnKind, InputId, KeyId, OutputId, StateId, Trait};
use crate::syntax::Span;
use crate::value::{Text, matches_wildcard};

/// The graph is not grown past this many nodes, which bounds the time that the lint takes.
const NODES: usize = 2_000_000;
/// A site behind more conditions than this is taken to depend on more than keys.
const MOST_GUARDS: usize = 64;

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Node {
    /// With the entity's state, where a `goto` on the way here has settled that.
    Port(Object, Port, Option<StateId>),
    /// The same for the entity whose port led here.
    Run(Run, Option<(Object, StateId)>),
    /// An input of every entity of a name.
    Name(Text, InputId),
    /// An output of any of the many entities of a name.
    Heard(Text, OutputId),
}

impl Node {
    pub fn object(&self) -> Option<Object> {
        match self {
            Self::Port(object, ..) => Some(*object),
            Self::Run(run, _) => Some(run.this),
            Self::Name(..) | Self::Heard(..) => None,
        }
    }
}

#[derive(Clone, Default)]
pub struct Edge {
    pub to: usize,
    /// From a handler: the place of the site among its others.
    pub site: Option<usize>,
    /// Where it is written, if it is a fire, an emit, a `goto` or a `spawn`.
    pub span: Option<Span>,
    /// The keys on which it depends. `None` if it may depend on more.
    pub tested: Option<Vec<KeyId>>,
}

pub struct Graph<'a> {
    level: Level<'a>,
    wiring: &'a Wiring,
    pub flow: &'a Flow<'a>,
    pub nodes: IndexSet<Node, FxBuildHasher>,
    /// Those from each node.
    pub edges: Vec<Vec<Edge>>,
    pub reads: Reads<'a>,
    /// Who else reacts to each output, and whether that is sure.
    listeners: FxHashMap<(Object, OutputId), Vec<(Run, bool)>>,
    /// Those who listen to a name that many entities have, and the names by which each is heard.
    name_listeners: FxHashMap<(Text, OutputId), Vec<Run>>,
    heard_as: FxHashMap<(Object, OutputId), Vec<Text>>,
}

impl<'a> Graph<'a> {
    pub fn new(level: Level<'a>, wiring: &'a Wiring, flow: &'a Flow<'a>) -> Self {
        let (nodes, listeners, name_listeners, heard_as) = Default::default();
        let mut graph = Self {
            level,
            wiring,
            flow,
            nodes,
            edges: vec![],
            reads: Reads::new(level),
            listeners,
            name_listeners,
            heard_as,
        };
        for site in flow.sites().iter().filter(|site| !site.is_dead) {
            graph.add_listener(site);
            let leads_on = matches!(
                site.effect,
                Effect::Fire(_) | Effect::Emit(_) | Effect::Goto(_) | Effect::Spawn
            );
            if leads_on && site.is_certain {
                graph.nodes.insert(Node::Run(site.handler, None));
            }
        }
        for manager in level.entities_with(Trait::Relays) {
            graph.nodes.insert(Node::Port(manager.into(), Port::Input(InputId::USE), None));
        }
        while let Some(node) = graph.nodes.get_index(graph.edges.len()).cloned() {
            graph.edges.push(vec![]);
            if graph.nodes.len() < NODES {
                graph.add_successors(node);
            }
        }
        graph
    }

    fn add_listener(&mut self, site: &Site) {
        let (output, run, is_sure) = match (site.effect, &site.code.kind) {
            (Effect::Listen(output, function), _) => (output, Run { function, ..site.run }, true),
            (Effect::Wire(output), ExprKind::Wire(wire)) => {
                let closure =
                    wire.closure.as_ref().map(|&(function, _)| Run { function, ..site.run });
                (output, closure.unwrap_or(site.handler), false)
            }
            _ => return,
        };
        if let Some(name) = sole_name(site).filter(|_| is_sure && site.subjects().len() >= SAMPLE) {
            let name = Text::from(name);
            let runs = self.name_listeners.entry((name.clone(), output)).or_default();
            if runs.is_empty() {
                for source in self.wiring.named(&name) {
                    self.heard_as.entry((source.into(), output)).or_default().push(name.clone());
                }
            }
            return runs.push(run);
        }
        for &source in site.subjects().iter().filter(|_| !site.is_wild()) {
            let is_sure = is_sure && self.is_sure_subject(site, source);
            self.listeners.entry((source, output)).or_default().push((run, is_sure));
        }
    }

    /// Adds one from the node whose turn it is.
    fn add_edge(&mut self, to: Node, edge: Edge) {
        let to = self.nodes.insert_full(to).0;
        if let Some(edges) = self.edges.last_mut() {
            edges.push(Edge { to, ..edge });
        }
    }

    fn add_step(&mut self, to: Node, is_steady: bool) {
        self.add_edge(to, Edge { tested: is_steady.then(Vec::new), ..Edge::default() });
    }

    fn add_successors(&mut self, node: Node) {
        match node {
            Node::Name(name, input) => {
                for entity in self.wiring.named(&name) {
                    self.add_step(Node::Port(entity.into(), Port::Input(input), None), true);
                }
            }
            Node::Heard(name, output) => {
                for run in self.name_listeners.remove(&(name, output)).unwrap_or_default() {
                    let is_stateless = self.level.schema.functions[run.function].state.is_none();
                    self.add_step(Node::Run(run, None), is_stateless);
                }
            }
            Node::Port(object, Port::Input(input), state) => {
                self.add_handlers(object, input, state)
            }
            Node::Port(object, port, state) => self.add_reactions(object, port, state),
            Node::Run(run, known) => {
                for (place, site) in self.flow.sites_of(run).iter().enumerate() {
                    if site.is_instant && !site.is_dead && !site.is_wild() {
                        self.add_site(place, site, known);
                    }
                }
            }
        }
    }

    fn add_handlers(&mut self, this: Object, input: InputId, state: Option<StateId>) {
        let schema = self.level.schema;
        if let Some(state) = state {
            let class = self.flow.code.class_of(this);
            if let Some(winner) = schema.handlers(class, Some(state), input).next() {
                let run = Run { this, function: winner.function };
                self.add_step(Node::Run(run, Some((this, state))), true);
            }
            return;
        }
        let flow = self.flow;
        let all = || flow.handlers(this, Port::Input(input));
        let is_steady = all().all(|run| schema.functions[run.function].state.is_none());
        let is_relay = all().all(|run| self.is_relay(run));
        for run in all() {
            self.add_step(Node::Run(run, None), is_steady || is_relay);
        }
        if is_relay && all().next().is_some() {
            self.add_entries(this);
        }
    }

    /// Whether it is a library's `Use` that `@relays` vouches for. The code must still show that it
    /// may fire at once, but the attribute says that none of its conditions will stop it.
    fn is_relay(&self, handler: Run) -> bool {
        let function = &self.level.schema.functions[handler.function];
        let entity = self.flow.code.placed_id(handler.this);
        function.kind == FnKind::Input(InputId::USE)
            && self.level.is_library(function.span)
            && entity.is_some_and(|it| self.level.has(it, Trait::Relays))
    }

    /// The flow knows a manager's list only as so many texts, and not which delay goes with which.
    fn add_entries(&mut self, manager: Object) {
        let Some(manager) = self.flow.code.placed_id(manager) else { return };
        for link in self.wiring.key_links_from(manager) {
            let is_at_once = link.kind == LinkKind::Fire && link.delay == Delay::None;
            if is_at_once && link.is_entry(self.level) {
                let edge = Edge { span: Some(link.span), tested: Some(vec![]), ..Edge::default() };
                self.add_edge(Node::Name(link.names.clone(), InputId::USE), edge);
            }
        }
    }

    fn add_reactions(&mut self, object: Object, port: Port, state: Option<StateId>) {
        let schema = self.level.schema;
        let mut runs = Vec::from_iter(self.flow.handlers(object, port).map(|run| (run, true)));
        if let Port::Output(output) = port {
            runs.extend(self.listeners.get(&(object, output)).into_iter().flatten());
            for name in self.heard_as.get(&(object, output)).cloned().unwrap_or_default() {
                self.add_step(Node::Heard(name, output), true);
            }
        }
        for (run, is_sure) in runs {
            let needed = schema.functions[run.function].state;
            let is_active = match (needed, state.filter(|_| run.this == object)) {
                (None, _) => Some(true),
                (Some(needed), Some(_)) => Some(schema.enclosing(state).any(|it| it == needed)),
                (Some(_), None) => None,
            };
            if is_active != Some(false) {
                let next = Node::Run(run, state.map(|state| (object, state)));
                self.add_step(next, is_sure && is_active.is_some());
            }
        }
    }

    fn add_site(&mut self, place: usize, site: &'a Site<'a>, known: Option<(Object, StateId)>) {
        let state_of = |object| known.filter(|known| known.0 == object).map(|known| known.1);
        let span = Some(self.key_link(site).map_or(site.code.span, |link| link.span));
        let edge = |span, tested| Edge { to: 0, site: Some(place), span, tested };
        let port = match site.effect {
            Effect::Fire(input) if site.value.covers(&Atom::Int(0)) => Port::Input(input),
            Effect::Emit(output) => Port::Output(output),
            Effect::Spawn => Port::Output(OutputId::ON_SPAWN),
            Effect::Remove => Port::Output(OutputId::ON_REMOVE),
            Effect::Call(function) => Port::Function(function),
            Effect::Goto(state) => {
                let (this, tested) = (site.run.this, self.tested(site));
                let exit = Node::Port(this, Port::Output(OutputId::ON_EXIT), None);
                self.add_edge(exit, edge(None, None));
                let code = self.flow.code;
                let from = state_of(this).or(code.schema.functions[site.run.function].state);
                let inward = code.schema.enclosing(code.leaf(this, Some(state)));
                // A ring that leads on from a remembered state has just been in it.
                let entered = inward.filter(|&it| !code.stays_in(it, from, state));
                let entered: IndexSet<_, FxBuildHasher> =
                    entered.chain(code.recalled(this, state)).collect();
                for entered in entered {
                    let node = Node::Port(this, Port::Enter(entered), Some(entered));
                    self.add_edge(node, edge(span, tested.clone()));
                }
                return;
            }
            Effect::Fire(_) | Effect::Write(_) | Effect::Find | Effect::Cancel => return,
            Effect::Listen(..) | Effect::Wire(_) | Effect::Unwire(_) => return,
        };
        let tested = self.tested(site);
        if site.subjects().len() >= SAMPLE {
            if let (Port::Input(input), Some(name)) = (port, sole_name(site)) {
                self.add_edge(Node::Name(name.into(), input), edge(span, tested));
            }
            return;
        }
        let span = span.filter(|_| !matches!(port, Port::Function(_)));
        for &subject in site.subjects() {
            let tested = tested.clone().filter(|_| self.is_sure_subject(site, subject));
            let state = state_of(subject).filter(|_| site.effect != Effect::Spawn);
            self.add_edge(Node::Port(subject, port, state), edge(span, tested));
        }
    }

    /// The keys that decide whether a site is reached, and whom it reaches.
    fn tested(&mut self, site: &'a Site<'a>) -> Option<Vec<KeyId>> {
        let operand: Option<&Expr> = match &site.code.kind {
            ExprKind::Fire(fire) if site.value.is_always(|ticks| ticks == 0.0) => {
                Some(&fire.target)
            }
            ExprKind::Emit { source, .. } => Some(source),
            ExprKind::Call { receiver, .. } | ExprKind::Method { receiver, .. } => Some(receiver),
            ExprKind::Goto(_) | ExprKind::Spawn { .. } => None,
            _ => return None,
        };
        let link = self.key_link(site);
        if link.is_some_and(|link| self.wiring.is_accessed(self.level, link.source, link.key)) {
            return None;
        }
        if self.is_relay(site.handler) && link.is_some() {
            return Some(vec![]);
        }
        if !site.is_certain || site.guards().nth(MOST_GUARDS).is_some() {
            return None;
        }
        let may_vary = site.aim.atoms().len() + site.aim.objects().len() > 1;
        let mut keys = vec![];
        for expr in site.guards().map(|guard| guard.test).chain(operand.filter(|_| may_vary)) {
            keys.extend_from_slice(&self.reads.keys(expr)?);
        }
        Some(keys)
    }

    /// Whether a site that is reached at all is done to this one of its subjects.
    fn is_sure_subject(&self, site: &Site, subject: Object) -> bool {
        let placed = self.flow.code.placed_id(subject);
        if let Some(name) = sole_name(site) {
            let first_name = placed.and_then(|entity| self.level.name(entity));
            return name == b"!self"
                || first_name.is_some_and(|it| matches_wildcard(name, it.as_bytes()));
        }
        // The spawned entities of a class are one subject, but another of them need not go on.
        let is_itself = match &site.code.kind {
            ExprKind::Fire(fire) => matches!(fire.target.bare().kind, ExprKind::This),
            ExprKind::Emit { source, .. } | ExprKind::Listen { source, .. } => {
                matches!(source.bare().kind, ExprKind::This)
            }
            _ => site.effect == Effect::Spawn,
        };
        site.subjects().len() == 1 && !site.aim.has_text() && (placed.is_some() || is_itself)
    }

    /// The key that holds the name which a site fires, if one does.
    fn key_link(&self, site: &Site) -> Option<KeyLink<'a>> {
        let ExprKind::Fire(fire) = &site.code.kind else { return None };
        let name = sole_name(site).filter(|_| fire.target.as_constant().is_none())?;
        let mut links = self.wiring.key_links_from(self.flow.code.placed_id(site.run.this)?);
        links.find(|link| link.kind == LinkKind::Fire && link.names.as_bytes() == name)
    }

    /// The edges from a node that depend on nothing but keys.
    pub fn steady(&self, node: usize) -> impl Iterator<Item = &Edge> {
        self.edges[node].iter().filter(|edge| edge.tested.is_some())
    }
}

/// The name at which a site is aimed, if it can be aimed at no other.
fn sole_name<'s>(site: &'s Site) -> Option<&'s [u8]> {
    let mut names = site.aim.texts()?.into_iter().filter(|name| !name.is_empty());
    names.next().filter(|_| names.next().is_none())
}
