//! The state machine of a class, drawn from the `goto`s that the flow finds.

use std::collections::{BTreeMap, BTreeSet};

use rustc_hash::FxHashMap;

use super::labels;
use super::picture::{Edge, EdgeKind, Node, NodeId, NodeKind, Picture};
use crate::check::tree::{Expr, ExprKind};
use crate::flow::{Effect, Flow};
use crate::id;
use crate::lint::Level;
use crate::program::{FnId, FnKind, OutputId, StateId};
use crate::syntax::{Span, deeper};
use crate::value::ClassId;

pub fn draw(level: Level, class: ClassId) -> Picture {
    let schema = level.schema;
    let mut picture = Picture { title: schema.classes[class].name.clone(), ..Picture::default() };
    let mut add = |kind, title: &str| id::push(&mut picture.nodes, Node::new(kind, title, ""));
    let (start, anywhere) =
        (add(NodeKind::Abstract, "start"), add(NodeKind::Abstract, "any state"));
    let states = &schema.classes[class].states;
    let title = |id: StateId| match &*schema.states[id].path {
        "" => schema.level_name(schema.level_of_state(Some(id))).unwrap_or_default(),
        path => path,
    };
    let node_of: FxHashMap<_, NodeId> =
        states.iter().map(|&id| (id, add(NodeKind::State, title(id)))).collect();
    let mut link = |from: NodeId, to: StateId, label| {
        if let Some(&to) = node_of.get(&to) {
            picture.edges.push(Edge::new(from, to, EdgeKind::Fire, label));
        }
    };

    let histories: BTreeSet<_> = schema.histories(class).map(|(state, _)| state).collect();
    let mut first_inside = FxHashMap::default();
    for &state in states {
        let parent = schema.states[state].parent;
        if *first_inside.entry(parent).or_insert(state) == state {
            let from = parent.and_then(|parent| node_of.get(&parent).copied());
            let is_history = parent.is_some_and(|parent| histories.contains(&parent));
            let words = if is_history { "first, then where it was left" } else { "first" };
            let label = from.map(|_| words.to_owned()).into_iter().collect();
            link(from.unwrap_or(start), state, label);
        }
    }

    let flow = Flow::of_class(level.flow_code(), class);
    let this = flow.code.spawned(class);
    let mut gotos = BTreeMap::<FnId, BTreeMap<Span, StateId>>::new();
    // A reaction to an output can run only in the states in which that is emitted.
    let mut emitters = FxHashMap::<OutputId, BTreeSet<Option<StateId>>>::default();
    for site in flow.sites().iter().filter(|site| site.run.this == this) {
        let function = site.run.function;
        if let Effect::Goto(state) = site.effect {
            gotos.entry(function).or_default().insert(site.code.span, state);
        } else if let Effect::Emit(output) = site.effect {
            emitters.entry(output).or_default().insert(schema.functions[function].state);
        }
    }
    for (&id, gotos) in &gotos {
        let function = &schema.functions[id];
        let places = match (function.state, function.kind) {
            (None, FnKind::Reaction(OutputId::ON_SPAWN)) => vec![start],
            (state, kind) => {
                let emitting =
                    if let FnKind::Reaction(output) = kind { emitters.get(&output) } else { None };
                let states =
                    emitting.filter(|_| state.is_none()).cloned().unwrap_or([state].into());
                let place = |state: Option<_>| node_of.get(&state?).copied();
                states.into_iter().map(|state| place(state).unwrap_or(anywhere)).collect()
            }
        };
        let mut labeller = Labeller { level, gotos, words: vec![], labelled: vec![] };
        if function.kind != FnKind::Reaction(OutputId::ON_ENTER) {
            labeller.words.push(labels::trigger(level, id));
        }
        labeller.read(level.code(id));
        for (to, label) in labeller.labelled {
            for &from in &places {
                link(from, to, label.clone());
            }
        }
    }
    picture
}

/// Puts into words the waits before each `goto` of a function, and the conditions around it.
struct Labeller<'a> {
    level: Level<'a>,
    gotos: &'a BTreeMap<Span, StateId>,
    words: Vec<String>,
    labelled: Vec<(StateId, Vec<String>)>,
}

impl Labeller<'_> {
    /// A label keeps what starts the handler, and the last steps before the `goto`.
    const LAST_STEPS: usize = 2;

    fn read(&mut self, expr: &Expr) {
        match &expr.kind {
            ExprKind::Goto(_) => {
                let skipped = self.words.len().saturating_sub(1 + Self::LAST_STEPS);
                let later = self.words.iter().skip(1 + skipped);
                let label = self.words.first().into_iter().chain(later).cloned().collect();
                if let Some(&state) = self.gotos.get(&expr.span) {
                    self.labelled.push((state, label));
                }
            }
            ExprKind::Wait(time) => self.say("after", time),
            ExprKind::WaitUntil { condition, .. } => self.say("until", condition),
            ExprKind::If { branches, otherwise } => {
                let before = self.words.len();
                for (condition, body) in branches {
                    self.say("if", condition);
                    deeper(|| self.read(body));
                    self.words.truncate(before);
                }
                if let Some(body) = otherwise {
                    match &branches[..] {
                        [(condition, _)] => self.say("unless", condition),
                        _ => self.words.push("otherwise".into()),
                    }
                    deeper(|| self.read(body));
                    self.words.truncate(before);
                }
            }
            _ => expr.each_child(&mut |child| deeper(|| self.read(child))),
        }
    }

    fn say(&mut self, word: &str, expr: &Expr) {
        self.words.push(format!("{word} {}", labels::source(self.level, expr.span)));
    }
}
