//! Splits the logic into pieces that share no changing value and no input. Each becomes a machine.

use indexmap::{IndexMap, IndexSet};
use rustc_hash::{FxBuildHasher, FxHashSet};

use super::logic::{Logic, Run};
use super::{Refusal, hooks, refuse};
use crate::check::tree::{Expr, ExprKind};
use crate::flow::{Aspect, MOST_NUMBERS, Object, Pin, Place, Port};
use crate::lint::wiring::KeyLink;
use crate::lint::{Mode, Senders};
use crate::program::{FnKind, KeyId, OutputId, PlacedId, Purpose};
use crate::syntax::Span;
use crate::value::Text;

/// The numbers of `UseType`.
pub const OFF: i64 = 0;
pub const ON: i64 = 1;
pub const SET: i64 = 2;
pub const TOGGLE: i64 = 3;

/// Something that the map does, and that the logic hears.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Input {
    Output(PlacedId, OutputId),
    /// A key of the sender fires a name that an entity of the logic has.
    Use {
        sender: PlacedId,
        key: KeyId,
        name: Text,
        mode: i64,
    },
}

impl Input {
    pub fn sender(&self) -> PlacedId {
        let (Self::Output(sender, _) | Self::Use { sender, .. }) = self;
        *sender
    }
}

#[derive(Default)]
pub struct Piece {
    pub name: String,
    pub span: Span,
    pub runs: Vec<Run>,
    pub inputs: Vec<Input>,
}

pub struct Pieces {
    /// The first has no code. It stands for what the load does to the map.
    pub all: Vec<Piece>,
    sets: Sets,
    /// The leader of each piece but the first.
    leaders: IndexSet<usize, FxBuildHasher>,
}

/// Disjoint sets of places.
#[derive(Default)]
struct Sets(IndexMap<Place, usize, FxBuildHasher>);

impl Sets {
    fn leader(&mut self, place: Place) -> usize {
        let count = self.0.len();
        let mut at = *self.0.entry(place).or_insert(count);
        while self.0[at] != at {
            let above = self.0[self.0[at]];
            self.0[at] = above;
            at = above;
        }
        at
    }

    fn join(&mut self, a: Place, b: Place) {
        let (a, b) = (self.leader(a), self.leader(b));
        self.0[a.max(b)] = a.min(b);
    }
}

/// What stands for an aspect in the sets. Only `world` is ever divided among pieces.
fn anchor(object: Object, aspect: Aspect) -> Place {
    object.at(match aspect {
        _ if object != Object::WORLD => Aspect::State,
        Aspect::Port(Port::Enter(_), _) => Aspect::State,
        Aspect::Port(port, _) => Aspect::Port(port, Pin::Entry),
        Aspect::Extent(home) => Aspect::Key(home),
        _ => aspect,
    })
}

fn anchor_of((entity, function): Run) -> Place {
    anchor(entity.into(), Aspect::Port(Port::Function(function), Pin::Entry))
}

/// Whether all that it does is over once the level has loaded.
fn ends_with_load(logic: &Logic, (_, function): Run) -> bool {
    use ExprKind::{Call, Fire, Listen, Method, Wait, WaitUntil, Wire};
    let may_last = |expr: &Expr| match &expr.kind {
        Fire(fire) => fire.delay.is_some(),
        Wait(_) | WaitUntil { .. } | Wire(_) | Listen { .. } | Call { .. } | Method { .. } => true,
        _ => false,
    };
    let kind = logic.schema.functions[function].kind;
    matches!(kind, FnKind::Setup(Some(_)))
        || kind == FnKind::Reaction(OutputId::ON_SPAWN)
            && !logic.level.bodies[function.index()].code.contains(may_last)
}

impl Pieces {
    pub fn new(logic: &Logic) -> Result<Self, Refusal> {
        let runs =
            Vec::from_iter(logic.runs.iter().copied().filter(|&it| !ends_with_load(logic, it)));
        let written: FxHashSet<_> =
            runs.iter().flat_map(|&run| logic.written(run)).map(|cell| cell.0).collect();
        let (mut sets, mut inputs) = (Sets::default(), IndexSet::<_, FxBuildHasher>::default());
        link_uses(logic, &mut sets, &mut inputs);
        let mut wide = vec![];
        for &run in &runs {
            link_ports(logic, run, &mut sets);
            let mut objects = FxHashSet::default();
            for (place, _) in logic.used(run) {
                let Place::Of(object, aspect) = place else { continue };
                let Some(entity) = logic.placed(object) else { continue };
                objects.insert(entity);
                let is_heard = logic.is_in_map(entity) && !logic.watched.contains(&entity);
                let is_shared = match aspect {
                    Aspect::Port(Port::Output(output), _) if is_heard => {
                        // A `remove` goes through these ports too.
                        let is_input = !written.contains(&place);
                        if is_input && !hooks::can_hear(logic, entity, output) {
                            return Err(unheard(logic, run, entity, output));
                        }
                        inputs.extend(is_input.then_some(Input::Output(entity, output)));
                        true
                    }
                    Aspect::Port(..) => !is_heard,
                    Aspect::State => true,
                    _ => written.contains(&place) || logic.watched.contains(&entity),
                };
                let is_private = matches!(aspect, Aspect::Local(..) | Aspect::Wait(_));
                if is_shared && !is_private {
                    sets.join(anchor_of(run), anchor(object, aspect));
                }
            }
            wide.extend((objects.len() > MOST_NUMBERS).then_some(run));
        }
        // The analysis lists a large set of entities only for the first that uses it.
        if let Some(&first) = wide.first().filter(|_| runs.iter().any(|&it| logic.is_partial(it))) {
            for &run in wide.iter().chain(runs.iter().filter(|&&run| logic.is_partial(run))) {
                sets.join(anchor_of(first), anchor_of(run));
            }
        }

        let start = Piece { name: "start".into(), span: first_span(logic), ..Piece::default() };
        let mut pieces = Self { all: vec![start], sets, leaders: IndexSet::default() };
        for run in runs {
            let (index, is_new) = pieces.leaders.insert_full(pieces.sets.leader(anchor_of(run)));
            pieces.all.extend(is_new.then(Piece::default));
            pieces.all[index + 1].runs.push(run);
        }
        for input in inputs {
            let piece = pieces.find(input.sender(), Aspect::State).unwrap_or(0);
            pieces.all[piece].inputs.push(input);
        }
        pieces.all[1..].iter_mut().for_each(|piece| name(logic, piece));
        Ok(pieces)
    }

    /// The piece that has an aspect of an entity.
    pub fn find(&mut self, entity: PlacedId, aspect: Aspect) -> Option<usize> {
        let leader = self.sets.leader(anchor(entity.into(), aspect));
        Some(self.leaders.get_index_of(&leader)? + 1)
    }
}

/// The start of the level's own file.
fn first_span(logic: &Logic) -> Span {
    let file = logic.source.loaded.files.last().map(|file| file.id).unwrap_or_default();
    Span { file, start: 0, end: 0 }
}

/// Joins one of the top level's handlers to whatever can start it.
fn link_ports(logic: &Logic, run @ (entity, function): Run, sets: &mut Sets) {
    if entity != PlacedId::WORLD {
        return;
    }
    let (code, class) = (&logic.schema.functions[function], logic.schema.placed[entity].class);
    let is_own = || logic.schema.own_reactions(class).any(|it| it.function == function);
    let mut link = |aspect| sets.join(anchor_of(run), anchor(Object::WORLD, aspect));
    match code.kind {
        FnKind::Input(input) => link(Aspect::Port(Port::Input(input), Pin::Entry)),
        FnKind::Reaction(output) if output != OutputId::ON_SPAWN && is_own() => {
            link(Aspect::Port(Port::Output(output), Pin::Entry));
        }
        _ => {}
    }
    if code.state.is_some() {
        link(Aspect::State);
    }
}

/// Finds the keys of the map that fire at the logic.
fn link_uses(logic: &Logic, sets: &mut Sets, inputs: &mut IndexSet<Input, FxBuildHasher>) {
    let senders = Senders::new(logic.source, &logic.wiring);
    let fires =
        senders.fires.iter().flat_map(|(&name, links)| links.iter().map(move |&it| (it, name)));
    // Whoever is given the name as its new `target` fires it too.
    let gives_target = |link: &KeyLink| {
        let mut purposes = logic.schema.keys[link.key].attributes.purposes.iter();
        purposes.any(|purpose| matches!(purpose, Purpose::Retargets { .. }))
    };
    let given = logic.wiring.all_key_links().filter(gives_target).map(|link| (link, link.names));
    let mut links = Vec::from_iter(fires.chain(given).filter(|it| logic.is_in_map(it.0.source)));
    links.sort_by_key(|(link, name)| (link.source, link.span, name.as_bytes()));
    for (link, name) in links {
        for &receiver in logic.named(name).iter().filter(|&&it| !logic.is_in_map(it)) {
            let mode = match senders.mode(link) {
                Mode::Off => OFF,
                Mode::On => ON,
                Mode::Set => SET,
                Mode::Other => TOGGLE,
            };
            let (sender, key, name) = (link.source, link.key, name.clone());
            inputs.insert(Input::Use { sender, key, name, mode });
            sets.join(anchor(sender.into(), Aspect::State), anchor(receiver.into(), Aspect::State));
        }
    }
}

fn unheard(logic: &Logic, run: Run, entity: PlacedId, output: OutputId) -> Refusal {
    let (entity, output) = (logic.label(entity), &logic.schema.outputs[output].name);
    let hint = "in the map, make an entity of the level its `target`, and give that an `input Use`";
    let message = format!("no key of the game's reports `{entity}.{output}`");
    refuse(logic.span_of(run), message).hint(hint).into()
}

/// A piece is named for its first entity, or else for a flag or an input.
fn name(logic: &Logic, piece: &mut Piece) {
    let entity = piece.runs.iter().map(|run| run.0).find(|&it| it != PlacedId::WORLD);
    let flag = piece.runs.iter().flat_map(|&run| logic.written(run)).find_map(|cell| {
        let Place::Of(Object::WORLD, Aspect::Key(home)) = cell.0 else { return None };
        Some(&logic.schema.keys[logic.key(PlacedId::WORLD, home)])
            .filter(|it| !it.role.is_internal())
    });
    let first = piece.runs.iter().map(|&run| logic.span_of(run)).min().unwrap_or_default();
    (piece.name, piece.span) = match (entity, flag, piece.inputs.first()) {
        (Some(entity), ..) => (logic.label(entity), logic.schema.placed[entity].span),
        (_, Some(flag), _) => (flag.name.clone(), first),
        (.., Some(input)) => (logic.label(input.sender()), first),
        _ => (format!("line{}", logic.level.sources.place(first).1), first),
    };
}
