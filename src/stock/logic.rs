//! Divides a level into the map, which the game plays, and the logic, which has to be built.

use rustc_hash::{FxHashMap, FxHashSet};

use super::{Refusal, refuse};
use crate::compile::Level;
use crate::digraph::{Graph, Node};
use crate::flow::{Aspect, Cell, Dependences, Object, Pin, Place, Port, Scope};
use crate::limits::Limits;
use crate::lint::wiring::LinkKind;
use crate::lint::{self, Wiring};
use crate::load::library;
use crate::maps::Game;
use crate::program::{Builtin, FnId, FnKind, Home, InputId, OutputId, PlacedId, Schema};
use crate::program::{KeyId, combinations};
use crate::runtime::World;
use crate::syntax::{Sources, Span};
use crate::value::{ClassId, Text, Value};

/// A function as one entity runs it.
pub type Run = (PlacedId, FnId);

pub struct Logic<'a> {
    pub source: lint::Level<'a>,
    pub level: &'a Level,
    pub schema: &'a Schema,
    pub limits: &'a Limits,
    pub game: Game,
    pub wiring: Wiring,
    pub graph: Dependences,
    needs: Graph,
    /// By node: whether it can affect the map, or decide a fault.
    pub matters: Vec<bool>,
    /// The level once it has loaded.
    pub world: World,
    /// Each entity's first name.
    pub names: Vec<Text>,
    by_name: FxHashMap<Text, Vec<PlacedId>>,
    is_in_map: Vec<bool>,
    /// The code that is not the game's, in order.
    pub runs: Vec<Run>,
    /// What the game's code may write after the load.
    changed_by_game: FxHashSet<Place>,
    /// The map's entities whose use may reach other entities.
    active: FxHashSet<PlacedId>,
    /// The map's entities whose state the logic reads. The machines keep a copy of each.
    pub watched: Vec<PlacedId>,
}

/// Whether some code or declaration is a part of a game's library.
pub fn is_of_game(sources: &Sources, span: Span) -> bool {
    library::is_of_game(sources.file(span.file))
}

impl<'a> Logic<'a> {
    pub fn new(
        source: lint::Level<'a>,
        level: &'a Level,
        limits: &'a Limits,
        game: Game,
    ) -> Result<Self, Refusal> {
        let (program, schema) = (&level.program, &level.program.schema);
        let is_games = |class: ClassId| {
            schema.classes[class].about.span.is_some_and(|span| is_of_game(&level.sources, span))
        };
        let is_in_map = Vec::from_iter(schema.placed.iter().map(|placed| {
            placed.class != ClassId::WORLD && schema.lineage(placed.class).any(is_games)
        }));
        let fresh = crate::save::set_up(program, schema.start_level(), limits.clone(), &mut vec![]);
        let names =
            Vec::from_iter(fresh.all_placed().map(|it| fresh.name_text(fresh.name_of(it.1))));
        let mut by_name = FxHashMap::<_, Vec<_>>::default();
        for (entity, name) in crate::id::enumerate::<PlacedId, _>(&names) {
            if !name.as_bytes().is_empty() {
                by_name.entry(name.clone()).or_default().push(entity);
            }
        }
        let mut world = World::new(program, 0, limits.clone());
        world.driver(program, &mut vec![]).load();

        // What fires at the logic may itself be set off by something that no library plays.
        let wiring = Wiring::new(source);
        let fired = wiring.all_key_links().filter(|link| is_in_map[link.source.index()]);
        let fired = fired.filter_map(|link| by_name.get(link.names)).flatten();
        let open = fired.filter(|entity| !is_in_map[entity.index()]).map(|&it| Object::from(it));
        let scope = Scope { limits, has_libraries: false };
        let graph = crate::verify::dependences(level, &[], scope, open);
        let mut logic = Self {
            needs: Graph::from_edges(graph.nodes, &graph.notes.needs),
            source,
            level,
            schema,
            limits,
            game,
            wiring,
            graph,
            world,
            names,
            by_name,
            is_in_map,
            runs: vec![],
            changed_by_game: FxHashSet::default(),
            active: FxHashSet::default(),
            watched: vec![],
            matters: vec![],
        };
        logic.matters = logic.find_what_matters();
        logic.sort_runs();
        for run in logic.runs.clone() {
            logic.require_what_game_has(run)?;
            logic.note_watched(run)?;
        }
        logic.require_fired_actions()?;
        logic.require_only_fires_from_map()?;
        Ok(logic)
    }

    fn find_what_matters(&self) -> Vec<bool> {
        let is_maps = |place: &Place| matches!(*place, Place::Of(object, _) if self.placed(object).is_some_and(|it| self.is_in_map(it)));
        let in_map = self.graph.cells.iter().filter(|it| is_maps(it.0)).map(|it| it.1.node);
        self.needed_by(in_map.chain(self.graph.notes.faults.iter().map(|fault| fault.0)))
    }

    /// Whether the very number of the tick may affect the map.
    pub fn needs_exact_time(&self) -> bool {
        self.graph.cells.get(&Place::ExactTime).is_some_and(|it| self.matters[it.node as usize])
    }

    pub fn needs_time(&self) -> bool {
        let mut demands = self.graph.notes.demands.iter();
        self.needs_exact_time() || demands.any(|demand| self.matters[demand.0 as usize])
    }

    fn sort_runs(&mut self) {
        let (mut runs, mut changed, mut active) = (vec![], vec![], vec![]);
        for (&(object, function), accesses) in &self.graph.notes.accesses {
            let (code, entity) = (&self.schema.functions[function], self.placed(object));
            if !self.is_of_game(code.span) {
                runs.extend(entity.map(|entity| (entity, function)));
            } else if !matches!(code.kind, FnKind::Setup(_) | FnKind::Reaction(OutputId::ON_SPAWN))
            {
                for (place, _) in self.cells(&accesses.written) {
                    changed.push(place);
                    if matches!(place, Place::Of(other, _) if other != object) {
                        active.extend(entity);
                    }
                }
            }
        }
        runs.sort_unstable();
        self.runs = runs;
        self.changed_by_game.extend(changed);
        self.active.extend(active);
    }

    fn require_what_game_has(&self, run: Run) -> Result<(), Refusal> {
        const SPACE: &str =
            "draw a trigger in the map, and make an entity of the level its `target`";
        let lack = |what: &str, hint: &str| {
            Err(refuse(self.span_of(run), format!("the game has {what}")).hint(hint).into())
        };
        if let FnKind::Reaction(output) = self.schema.functions[run.1].kind {
            if output == OutputId::ON_TICK {
                return lack("no way to hear another entity's `OnTick`", "use `every 1t`");
            } else if OutputId::ON_TRIGGERS.contains(&output) {
                return lack("no shapes for the level's own entities", SPACE);
            }
        }
        if self.used(run).any(|cell| cell.0 == Place::Solids) {
            return lack("no entity that casts a ray", SPACE);
        }
        for (place, _) in self.written(run) {
            if place == Place::Reenter {
                return lack("no way to load the level again", "use a `trigger_changelevel`");
            } else if let Place::Of(_, Aspect::Key(Home::Builtin(Builtin::Paused))) = place {
                return lack("no way to pause a delay", "leave the state that waits");
            } else if let Place::Of(Object::WORLD, Aspect::Key(home)) = place
                && let key = self.key(PlacedId::WORLD, home)
                && self.is_games_key(key)
            {
                let what = format!("no entity that writes `{}`", self.schema.keys[key].name);
                return lack(&what, "fire an entity of the map that has this effect");
            }
        }
        Ok(())
    }

    /// The game does not tell an entity's state, so the logic can know only what it has caused.
    fn note_watched(&mut self, run: Run) -> Result<(), Refusal> {
        for place in Vec::from_iter(self.used(run).map(|cell| cell.0)) {
            let Place::Of(object, aspect @ (Aspect::State | Aspect::Key(_))) = place else {
                continue;
            };
            let Some(entity) = self.placed(object).filter(|it| !self.watched.contains(it)) else {
                continue;
            };
            let is_games = self.is_in_map(entity) || entity == PlacedId::WORLD;
            if !is_games
                || !self.changed_by_game.contains(&place)
                || aspect == Aspect::Key(Home::Builtin(Builtin::Name))
            {
                continue;
            }
            let name = &self.names[entity.index()];
            let is_fired = self.wiring.all_key_links().any(|link| {
                link.names == name && self.is_in_map(link.source) && link.source != entity
            });
            if is_fired || entity == PlacedId::WORLD || !self.allowed(entity).is_empty() {
                let what = match aspect {
                    Aspect::Key(home) => &self.schema.keys[self.key(entity, home)].name,
                    _ => "state",
                };
                let message =
                    format!("the game cannot tell the logic `{}.{what}`", self.label(entity));
                let hint = "the player or the map changes it; keep what its outputs say in a flag";
                return Err(refuse(self.span_of(run), message).hint(hint).into());
            }
            self.watched.push(entity);
        }
        Ok(())
    }

    fn require_fired_actions(&self) -> Result<(), Refusal> {
        let fired: FxHashSet<_> =
            self.runs.iter().flat_map(|&run| self.written(run)).map(|cell| cell.0).collect();
        for &run @ (entity, function) in &self.runs {
            let FnKind::Input(input) = self.schema.functions[function].kind else { continue };
            let class = self.schema.placed[entity].class;
            let port = Object::from(entity).port(Port::Input(input), Pin::Entry);
            if self.schema.actions(class, input).next().is_some() && !fired.contains(&port) {
                let name = &self.schema.inputs[input].name;
                let message = format!("in the game, no player can do the action `{name}`");
                let hint = "fire it from a button or a trigger of the map";
                return Err(refuse(self.span_of(run), message).hint(hint).into());
            }
        }
        Ok(())
    }

    /// An entity of the logic is not in the game, where only a fire at its name can stand for it.
    fn require_only_fires_from_map(&self) -> Result<(), Refusal> {
        for link in self.wiring.all_key_links().filter(|link| self.is_in_map(link.source)) {
            let named = self.named(link.names);
            let is_logic = !named.is_empty() && named.iter().all(|&it| !self.is_in_map(it));
            if is_logic && !matches!(link.kind, LinkKind::Fire | LinkKind::Mention) {
                let message =
                    format!("in the game, the map can do nothing to `{}` but fire it", link.names);
                let hint = "make it the `target` of a relay, and do the rest in its `input Use`";
                return Err(refuse(link.span, message).hint(hint).into());
            }
        }
        Ok(())
    }

    /// The actions of one of the map's entities that a player can do at first.
    fn allowed(&self, entity: PlacedId) -> Vec<InputId> {
        let (program, mut world) = (&self.level.program, self.world.clone());
        let handle = world.placed(entity);
        let mut actions = self.actions(entity);
        actions.retain(|(input, args)| {
            world.driver(program, &mut vec![]).allows(handle, *input, args).unwrap_or(false)
        });
        actions.into_iter().map(|action| action.0).collect()
    }

    /// An entity's actions, with each choice of arguments.
    pub fn actions(&self, entity: PlacedId) -> Vec<(InputId, Vec<Value>)> {
        let mut all = vec![];
        for handler in self.schema.all_handlers(self.schema.placed[entity].class) {
            let choices = handler.action.as_ref().and_then(|action| action.constants());
            for args in choices.iter().flat_map(|choices| combinations(choices)) {
                if !all.contains(&(handler.input, args.clone())) {
                    all.push((handler.input, args));
                }
            }
        }
        all
    }

    fn cells<'s>(&'s self, indices: &'s [usize]) -> impl Iterator<Item = (Place, &'s Cell)> {
        indices.iter().filter_map(|&at| self.graph.cells.get_index(at)).map(|it| (*it.0, it.1))
    }

    pub fn used(&self, (entity, function): Run) -> impl Iterator<Item = (Place, &Cell)> {
        let accesses = self.graph.notes.accesses.get(&(entity.into(), function));
        self.cells(accesses.map_or(&[], |accesses| &accesses.used))
    }

    pub fn written(&self, (entity, function): Run) -> impl Iterator<Item = (Place, &Cell)> {
        let accesses = self.graph.notes.accesses.get(&(entity.into(), function));
        self.cells(accesses.map_or(&[], |accesses| &accesses.written))
    }

    /// Whether it asks for its caller or activator, or uses more entities than are listed.
    pub fn is_partial(&self, (entity, function): Run) -> bool {
        self.graph.notes.accesses.get(&(entity.into(), function)).is_some_and(|it| it.is_partial)
    }

    /// By node: whether one of these depends on it.
    pub fn needed_by(&self, roots: impl IntoIterator<Item = Node>) -> Vec<bool> {
        self.needs.reachable(self.graph.nodes, roots, |_| true)
    }

    pub fn placed(&self, object: Object) -> Option<PlacedId> {
        self.level.code().placed_id(object)
    }

    pub fn key(&self, entity: PlacedId, home: Home) -> KeyId {
        self.level.code().key_at(entity.into(), home)
    }

    pub fn is_games_key(&self, key: KeyId) -> bool {
        self.schema.keys[key].about.span.is_some_and(|span| self.is_of_game(span))
    }

    pub fn is_of_game(&self, span: Span) -> bool {
        is_of_game(&self.level.sources, span)
    }

    pub fn is_in_map(&self, entity: PlacedId) -> bool {
        self.is_in_map[entity.index()]
    }

    pub fn is_active(&self, entity: PlacedId) -> bool {
        self.active.contains(&entity)
    }

    pub fn is_changed_by_game(&self, entity: PlacedId, key: KeyId) -> bool {
        let place = Object::from(entity).at(Aspect::Key(self.schema.keys[key].home));
        self.changed_by_game.contains(&place)
    }

    pub fn named(&self, name: &Text) -> &[PlacedId] {
        self.by_name.get(name).map_or(&[], Vec::as_slice)
    }

    /// Whether an entity is of the library's class of this name.
    pub fn is_a(&self, entity: PlacedId, name: &str) -> bool {
        let lineage = self.schema.lineage(self.schema.placed[entity].class);
        lineage.map(|class| &self.schema.classes[class]).any(|class| class.name == name)
    }

    /// A key's value after the load.
    pub fn value(&self, entity: PlacedId, name: &str) -> Value {
        let (handle, class) = (self.world.placed(entity), self.schema.placed[entity].class);
        let key = self.source.key_named(class, name).filter(|_| self.world.exists(handle));
        key.map_or(Value::None, |key| self.world.key_value(&self.level.program, handle, key))
    }

    pub fn number(&self, entity: PlacedId, name: &str) -> i64 {
        self.value(entity, name).as_int().unwrap_or(0)
    }

    pub fn label(&self, entity: PlacedId) -> String {
        match &self.schema.placed[entity].identifier {
            Some(identifier) => identifier.clone(),
            None => self.source.label(entity),
        }
    }

    /// Where the level has some code, or else the entity whose library has it.
    pub fn span_of(&self, (entity, function): Run) -> Span {
        self.own_span(entity, self.schema.functions[function].span)
    }

    pub fn own_span(&self, entity: PlacedId, span: Span) -> Span {
        if self.source.is_library(span) { self.schema.placed[entity].span } else { span }
    }

    pub fn startup(&self) -> i64 {
        startup(self.schema.tickrate)
    }
}

/// The tick at which a `trigger_auto` fires. Nothing in a map happens before it.
pub fn startup(tickrate: u32) -> i64 {
    (i64::from(tickrate + 5) / 10).max(1)
}
