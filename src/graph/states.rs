//! The state machine of a class, read from its `goto`s.

use rustc_hash::FxHashMap;

use super::picture::{Edge, EdgeKind, Node, NodeId, NodeKind, Picture};
use super::words;
use crate::check::tree::{Expr, ExprKind};
use crate::id::{self, enumerate};
use crate::lint::Level;
use crate::program::{FnId, FnKind, Function, OutputId, StateId};
use crate::syntax::deeper;
use crate::value::ClassId;

pub fn draw(level: Level, class: ClassId) -> Picture {
    let schema = level.schema;
    let mut picture = Picture { title: schema.classes[class].name.clone(), ..Picture::default() };
    let mut add = |kind, title: &str| id::push(&mut picture.nodes, Node::new(kind, title, ""));
    let (start, anywhere) =
        (add(NodeKind::Abstract, "start"), add(NodeKind::Abstract, "any state"));
    let states = &schema.classes[class].states;
    let node_of: FxHashMap<_, NodeId> =
        states.iter().map(|&id| (id, add(NodeKind::State, &schema.states[id].path))).collect();
    let mut link = |from: NodeId, to: StateId, kind, label| {
        picture.edges.extend(node_of.get(&to).map(|&to| Edge { from, to, kind, label }));
    };

    let mut first_inside = FxHashMap::default();
    for &state in states {
        let parent = schema.states[state].parent;
        if *first_inside.entry(parent).or_insert(state) == state {
            let from = parent.and_then(|parent| node_of.get(&parent).copied());
            let label = from.map(|_| "first".to_owned()).into_iter().collect();
            link(from.unwrap_or(start), state, EdgeKind::Fire, label);
        }
    }

    let functions: Vec<_> = enumerate(&schema.functions)
        .filter(|(id, function)| {
            schema.is_subclass(class, function.class) && can_run(level, class, *id)
        })
        .collect();
    let emitters = emitters(level, &functions);
    for &(id, function) in &functions {
        let places = match (function.state, function.kind) {
            (None, FnKind::Reaction(OutputId::ON_SPAWN)) => vec![start],
            (state, kind) => {
                let emitting =
                    if let FnKind::Reaction(output) = kind { emitters.get(&output) } else { None };
                let states = emitting.filter(|_| state.is_none()).cloned().unwrap_or(vec![state]);
                let place = |state: Option<_>| node_of.get(&state?).copied();
                states.into_iter().map(|state| place(state).unwrap_or(anywhere)).collect()
            }
        };
        let mut finder = Gotos { level, words: vec![], found: vec![] };
        if function.kind != FnKind::Reaction(OutputId::ON_ENTER) {
            finder.words.push(words::trigger(level, id));
        }
        finder.search(level.code(id));
        for (to, label) in finder.found {
            places.iter().for_each(|&from| link(from, to, EdgeKind::Fire, label.clone()));
        }
    }
    picture
}

/// False for an input that a subclass replaces in the same state, with no `super`.
fn can_run(level: Level, class: ClassId, id: FnId) -> bool {
    let function = &level.schema.functions[id];
    let FnKind::Input(input) = function.kind else { return true };
    let handlers = level.schema.handlers(class, function.state, input);
    let mut overrides = handlers.map(|handler| handler.function).take_while(|&winner| winner != id);
    let is_super = |expr: &Expr| matches!(expr.kind, ExprKind::Super { .. });
    overrides.all(|winner| level.code(winner).contains(is_super))
}

/// The states in which each output is emitted, since a reaction to it can run only there.
fn emitters(
    level: Level,
    functions: &[(FnId, &Function)],
) -> FxHashMap<OutputId, Vec<Option<StateId>>> {
    let mut emitters = FxHashMap::<_, Vec<_>>::default();
    for (id, function) in functions {
        level.code(*id).walk(&mut |expr| {
            if let ExprKind::Emit { output, .. } = expr.kind {
                emitters.entry(output).or_default().push(function.state);
            }
        });
    }
    emitters.values_mut().for_each(Vec::dedup);
    emitters
}

/// Finds each `goto`, with the waits before it and the conditions around it.
struct Gotos<'a> {
    level: Level<'a>,
    words: Vec<String>,
    found: Vec<(StateId, Vec<String>)>,
}

impl Gotos<'_> {
    /// A label keeps what starts the handler, and the last steps before the `goto`.
    const LAST_STEPS: usize = 2;

    fn search(&mut self, expr: &Expr) {
        match &expr.kind {
            ExprKind::Goto(state) => {
                let skipped = self.words.len().saturating_sub(1 + Self::LAST_STEPS);
                let later = self.words.iter().skip(1 + skipped);
                self.found
                    .push((*state, self.words.first().into_iter().chain(later).cloned().collect()));
            }
            ExprKind::Wait(time) => self.say("after", time),
            ExprKind::WaitUntil { condition, .. } => self.say("until", condition),
            ExprKind::If { branches, otherwise } => {
                let before = self.words.len();
                for (condition, body) in branches {
                    self.say("if", condition);
                    deeper(|| self.search(body));
                    self.words.truncate(before);
                }
                if let Some(body) = otherwise {
                    match &branches[..] {
                        [(condition, _)] => self.say("unless", condition),
                        _ => self.words.push("otherwise".into()),
                    }
                    deeper(|| self.search(body));
                    self.words.truncate(before);
                }
            }
            _ => expr.each_child(&mut |child| deeper(|| self.search(child))),
        }
    }

    fn say(&mut self, word: &str, expr: &Expr) {
        self.words.push(format!("{word} {}", words::source(self.level, expr.span)));
    }
}
