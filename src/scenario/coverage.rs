//! Which of a level's wires, inputs and states its scenarios have run.

use std::collections::BTreeMap;

use crate::build::CheckedLevel;
use crate::check::tree::{Expr, ExprKind};
use crate::compile::Level;
use crate::lint::wiring::{End, LinkKind, Via};
use crate::lint::{self, Wiring};
use crate::program::{FnId, FnKind, Pc, VtableId};
use crate::runtime::{Event, EventKind, Handle, World};
use crate::session::{Listener, Numbering, trace};
use crate::syntax::{FileKind, Sources, Span};
use crate::value::Text;

/// What an [`Item`] is.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Kind {
    Wire,
    Input,
    State,
}

impl Kind {
    pub const ALL: [Self; 3] = [Self::Wire, Self::Input, Self::State];

    pub fn name(self) -> &'static str {
        match self {
            Self::Wire => "wire",
            Self::Input => "input",
            Self::State => "state",
        }
    }
}

/// Something in the level's own files. The same in every scenario that uses them.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Item {
    pub file: String,
    pub line: usize,
    offset: u32,
    pub kind: Kind,
    pub name: String,
}

/// Each item, with whether any scenario has run it.
#[derive(Default)]
pub struct Coverage {
    pub items: BTreeMap<Item, bool>,
    /// What the scenario in hand has yet to run, by where it is written.
    awaited: BTreeMap<(Span, Kind), Item>,
    /// A map's wires, which are keys, by their entity's number and their target.
    awaited_keys: BTreeMap<(u32, Text), Vec<Item>>,
    /// The entities that are on their way into a state.
    moving: Vec<Handle>,
    numbers: Numbering,
}

impl Coverage {
    /// Starts on a scenario's level, which must have no errors.
    pub(crate) fn begin(&mut self, checked: &CheckedLevel) {
        let level = lint::Level::new(&checked.loaded, &checked.checked);
        let sources = &checked.loaded.sources;
        *self = Self { items: std::mem::take(&mut self.items), ..Self::default() };
        for (_, function, body) in level.functions() {
            if let FnKind::Input(_) = function.kind {
                self.await_code(sources, function.span, Kind::Input, function.name.clone());
            }
            body.code.walk(&mut |code| {
                if let ExprKind::Fire(_) = code.kind {
                    let name = trace::quote_code(sources, function, code);
                    self.await_code(sources, code.span, Kind::Wire, name);
                }
            });
        }
        for state in &level.schema.states {
            let name = format!("{}.{}", level.schema.class_label(state.class), state.path);
            if let Some(span) = state.about.span {
                self.await_code(sources, span, Kind::State, name);
            }
        }
        for link in Wiring::new(level).links.iter().filter(|link| link.kind == LinkKind::Fire) {
            if let (End::Entity(source), End::Name(target), Via::Key(_)) =
                (&link.source, &link.target, link.via)
            {
                let name = format!("{} -> {target}", level.label(*source));
                let item = self.add(sources, link.span, Kind::Wire, name);
                self.awaited_keys.entry((source.0, target.clone())).or_default().extend(item);
            }
        }
    }

    fn await_code(&mut self, sources: &Sources, span: Span, kind: Kind, name: String) {
        if let Some(item) = self.add(sources, span, kind, name) {
            self.awaited.insert((span, kind), item);
        }
    }

    fn add(&mut self, sources: &Sources, span: Span, kind: Kind, name: String) -> Option<Item> {
        let (file, line) = sources.place(span);
        let item = Item { file: file.to_owned(), line, offset: span.start, kind, name };
        matches!(sources.file(span.file).kind, FileKind::Wire | FileKind::Map).then(|| {
            self.items.entry(item.clone()).or_default();
            item
        })
    }

    fn cover(&mut self, span: Span, kind: Kind) {
        if let Some(item) = self.awaited.remove(&(span, kind)) {
            self.items.insert(item, true);
        }
    }

    fn cover_states(&mut self, level: &Level, vtable: VtableId) {
        let (program, schema) = (&level.program, &level.program.schema);
        let states = schema.enclosing(program.vtables[vtable].state);
        for span in states.filter_map(|state| schema.states[state].about.span) {
            self.cover(span, Kind::State);
        }
    }

    /// An input counts once it gets past its guard.
    fn cover_input(&mut self, level: &Level, function: FnId, span: Span) {
        let declared = &level.program.schema.functions[function];
        let body = match &level.bodies[function.index()].code.kind {
            ExprKind::If { branches, .. } => branches.first().map(|branch| &branch.1),
            _ => None,
        };
        // An empty block has no instruction that could show that it ran.
        let is_inside = |body: &Expr| {
            body.span.start <= span.start && span.start + 1 < body.span.end
                || matches!(&body.kind, ExprKind::Block(all) if all.is_empty())
        };
        if matches!(declared.kind, FnKind::Input(_)) && body.is_none_or(is_inside) {
            self.cover(declared.span, Kind::Input);
        }
    }
}

impl Listener for Coverage {
    fn event(&mut self, _: &Level, event: &Event) {
        match &event.kind {
            EventKind::Fire { target, caller, .. } => {
                let key =
                    caller.as_ref().map(|caller| (self.numbers.of(caller.id()), target.clone()));
                let items = key.and_then(|key| self.awaited_keys.remove(&key));
                self.items.extend(items.into_iter().flatten().map(|item| (item, true)));
                if let Some(span) = event.span {
                    self.cover(span, Kind::Wire);
                }
            }
            EventKind::State { entity, .. } | EventKind::Spawn { entity, .. } => {
                self.moving.push(Handle(entity.handle));
            }
            _ => {}
        }
    }

    fn instruction(&mut self, level: &Level, world: &World, pc: Pc) -> bool {
        self.numbers.follow(&level.program.schema, world);
        if let Some(site) = level.program.site(pc) {
            self.cover_input(level, site.function, site.span);
        }
        // A state may have no code at all. The root frames run once a chain has come to rest.
        let running = world.top_frame();
        let is_at_rest = running.is_some_and(|(_, depth)| depth == 0);
        let mut entities = if is_at_rest { std::mem::take(&mut self.moving) } else { vec![] };
        entities.extend(running.map(|(this, _)| this));
        for entity in entities.into_iter().filter(|&entity| world.exists(entity)) {
            self.cover_states(level, world.vtable(entity));
        }
        false
    }
}
