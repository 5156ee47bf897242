//! Every event of every play in the suite must be an edge in the flow.

use std::collections::BTreeSet;
use std::fs;
use std::path::{Path, PathBuf};

use rustc_hash::{FxHashMap, FxHashSet};
use serde_json::Value as Json;

use super::{Effect, Flow, Object, Port};
use crate::build::BuildConfig;
use crate::compile::Level;
use crate::id::enumerate;
use crate::load::Disk;
use crate::maps::Game;
use crate::program::{Builtin, Home, InputId, OutputId, Pc};
use crate::runtime::{Event, EventKind, Handle, World};
use crate::scenario::Scenario;
use crate::session::{Hosting, Listener, NoConsole, Script, Session, Settings};
use crate::syntax::Span;

#[test]
fn the_flow_has_every_event_of_the_scenarios() {
    let paths = [files("examples", ".test.yaml"), files("tests", ".test.yaml")].concat();
    let plays = paths.iter().map(|path| {
        let Scenario { config, script } = Scenario::read(path, &read(path)).unwrap();
        Play { path, config, script }
    });
    assert_eq!(check(plays), EVERY_KIND.into());
}

#[test]
fn the_flow_has_every_event_of_the_language_fixtures() {
    let paths = files("tests/lang", ".wire");
    let plays = paths.iter().filter_map(|path| {
        let source = read(path);
        let marks =
            |mark| source.lines().filter_map(move |linear| Some(linear.split_once(mark)?.1));
        let is_about_lints = path.starts_with("tests/lang/lints");
        if source.contains("// error:") || is_about_lints && !source.contains("// prints:") {
            return None;
        }
        let ticks = marks("// ticks:").map(|ticks| format!("tick {ticks}"));
        let commands = Vec::from_iter(marks("// run:").map(String::from).chain(ticks));
        let config = BuildConfig { path: Some(path.clone()), ..BuildConfig::default() };
        Some(Play { path, config, script: Script::new("run", commands.join("\n")) })
    });
    assert_eq!(check(plays), EVERY_KIND.into());
}

#[test]
fn the_flow_has_every_event_of_the_conformance_maps() {
    let paths = files("tests/conformance", "case.json");
    let plays = paths.iter().map(|path| {
        let case: Json = serde_json::from_str(&read(path)).unwrap();
        let mut config =
            BuildConfig { path: Some(path.with_file_name("level.ent")), ..BuildConfig::default() };
        config.options.game = Game::ALL.into_iter().find(|game| case["game"] == game.name());
        config.options.tickrate = Some(100);
        Play { path, config, script: Script::new("case", stimuli(&case)) }
    });
    assert!(check(plays).is_superset(&["fire", "write", "goto", "remove"].into()));
}

/// The commands that play a conformance case.
fn stimuli(case: &Json) -> String {
    let (mut commands, mut now) = (String::new(), 0);
    for stimulus in case["stimuli"].as_array().unwrap() {
        let (name, input) = match stimulus["use"].as_str() {
            Some(mode) => ("fire", format!("Use({}{})", mode[..1].to_uppercase(), &mode[1..])),
            None if stimulus["touch"].is_string() => ("touch", "Touch".into()),
            None => ("press", "Press".into()),
        };
        let tick = stimulus["tick"].as_u64().unwrap();
        commands += &format!("tick {}\nfire {}.{input} by player\n", tick - now, stimulus[name]);
        now = tick;
    }
    commands + &format!("tick {}", case["ticks"].as_u64().unwrap() - now)
}

fn read(path: &Path) -> String {
    fs::read_to_string(path).unwrap()
}

fn files(folder: impl AsRef<Path>, ending: &str) -> Vec<PathBuf> {
    let mut found = vec![];
    for entry in fs::read_dir(folder).unwrap() {
        let path = entry.unwrap().path();
        if path.is_dir() && !path.ends_with("node_modules") {
            found.extend(files(path, ending));
        } else if path.to_string_lossy().ends_with(ending) {
            found.push(path);
        }
    }
    found.sort();
    found
}

struct Play<'a> {
    path: &'a Path,
    config: BuildConfig,
    /// Without commands, the level runs until nothing is pending.
    script: Script,
}

impl Play<'_> {
    /// Gives the level, with the commands added to it, and what happened.
    fn run(mut self) -> (Level, FxHashSet<Edge>) {
        self.config.options.roots.push(".".into());
        let Ok(level) = self.config.check(&Disk).unwrap().compile() else {
            panic!("{} has errors", self.path.display());
        };
        let settings = Settings { is_quiet: true, ..Settings::for_scripts([&self.script]) };
        let (mut recorder, mut console) = (Recorder::default(), NoConsole);
        let mut session = Session::open(
            level,
            settings,
            &mut console,
            &Disk,
            Hosting::default(),
            Some(&mut recorder),
        );
        session.execute(&self.script);
        if self.script.commands.is_empty() {
            session.run_to_rest();
        }
        assert_eq!(session.failures().failed_commands, 0, "in {}", self.path.display());
        let (level, world) = (session.level().clone(), session.world().clone());
        recorder.identify(&level, &world);
        (level, recorder.edges)
    }
}

/// Fails if the flow lacks an edge. Gives the kinds of those that nothing but a site explains, so
/// that a test can tell that it would miss each kind of site.
fn check<'a>(plays: impl Iterator<Item = Play<'a>>) -> BTreeSet<&'static str> {
    let (mut kinds, mut missing) = (BTreeSet::new(), BTreeSet::new());
    for play in plays {
        let path = play.path.display();
        let (level, edges) = play.run();
        let flow = Flow::new(level.code());
        for edge in edges.iter().filter(|edge| !edge.is_the_engines(&flow)) {
            kinds.insert(edge.change.kind());
            if !edge.has_site(&flow) {
                let class = &flow.code.schema.classes[flow.code.class_of(edge.subject)].name;
                let place = edge.span.map(|span| level.sources.place(span));
                missing.insert(format!("{path}: {:?} of a {class} at {place:?}\n", edge.change));
            }
        }
    }
    assert!(missing.is_empty(), "the flow lacks:\n{}", String::from_iter(missing));
    kinds
}

/// What an event did to one entity, in the names that a trace uses.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
enum Change {
    Fire(String),
    Emit(String),
    Write(String),
    Goto(String),
    Spawn,
    Remove,
}

const EVERY_KIND: [&str; 6] = ["fire", "emit", "write", "goto", "spawn", "remove"];

impl Change {
    fn kind(&self) -> &'static str {
        match self {
            Self::Fire(_) => "fire",
            Self::Emit(_) => "emit",
            Self::Write(_) => "write",
            Self::Goto(_) => "goto",
            Self::Spawn => "spawn",
            Self::Remove => "remove",
        }
    }
}

#[derive(PartialEq, Eq, Hash)]
struct Edge {
    span: Option<Span>,
    change: Change,
    subject: Object,
}

impl Edge {
    fn has_site(&self, flow: &Flow) -> bool {
        let mut sites = flow.sites_on(self.subject).filter(|site| !site.is_dead);
        sites.any(|site| Some(site.code.span) == self.span && self.is(site.effect, flow))
    }

    fn is(&self, effect: Effect, flow: &Flow) -> bool {
        let (code, schema) = (flow.code, flow.code.schema);
        match (&self.change, effect) {
            (Change::Fire(name), Effect::Fire(input)) => schema.inputs[input].name == *name,
            (Change::Emit(name), Effect::Emit(output)) => schema.outputs[output].name == *name,
            (Change::Write(name), Effect::Write(home)) => {
                schema.keys[code.key_at(self.subject, home)].name == *name
            }
            (Change::Goto(path), Effect::Goto(state)) => {
                let leaf = code.leaf(self.subject, Some(state));
                let mut ends = code.recalled(self.subject, state).into_iter().chain(leaf);
                ends.any(|end| schema.states[end].path == *path)
            }
            (Change::Spawn, Effect::Spawn) | (Change::Remove, Effect::Remove) => true,
            _ => false,
        }
    }

    /// Whether the engine does it without a site, and the flow knows that it may.
    fn is_the_engines(&self, flow: &Flow) -> bool {
        let is_from_outside = |(input, _): (InputId, _)| {
            self.is(Effect::Fire(input), flow) && flow.may_pass(self.subject, Port::Input(input))
        };
        let is_overlap = |output: OutputId| {
            self.is(Effect::Emit(output), flow) && flow.may_pass(self.subject, Port::Output(output))
        };
        match self.span {
            Some(span) => self.follows_parent(span, flow),
            None => {
                enumerate(&flow.code.schema.inputs).any(is_from_outside)
                    || OutputId::ON_TRIGGERS.into_iter().any(is_overlap)
            }
        }
    }

    /// Whether it moves a child, where the code moves some entity or gives it a parent.
    fn follows_parent(&self, span: Span, flow: &Flow) -> bool {
        let [offset, parent] = [Builtin::Offset, Builtin::Parent].map(Home::Builtin);
        let moves = [Home::ORIGIN, offset, parent].map(Effect::Write);
        let mut sites = flow.sites().iter().filter(|site| !site.is_dead);
        self.is(Effect::Write(Home::ORIGIN), flow)
            && flow.may_change(self.subject, Home::ORIGIN)
            && flow.may_change(self.subject, parent)
            && sites.any(|site| site.code.span == span && moves.contains(&site.effect))
    }
}

#[derive(Default)]
struct Recorder {
    edges: FxHashSet<Edge>,
    /// An event comes without the world, which alone knows what its subject is.
    unidentified: Vec<(Option<Span>, Change, Handle)>,
    /// It outlasts their removal.
    spawned: FxHashMap<Handle, Object>,
}

impl Recorder {
    fn identify(&mut self, level: &Level, world: &World) {
        for (span, change, entity) in self.unidentified.drain(..) {
            let subject = match world.placed_id(entity) {
                Some(placed) => placed.into(),
                None => {
                    if world.is_readable(entity) {
                        let class = world.class_of(&level.program, entity);
                        self.spawned.insert(entity, level.code().spawned(class));
                    }
                    self.spawned[&entity]
                }
            };
            self.edges.insert(Edge { span, change, subject });
        }
    }
}

impl Listener for Recorder {
    fn event(&mut self, _: &Level, event: &Event) {
        let one = std::slice::from_ref;
        let (change, subjects) = match &event.kind {
            EventKind::Fire { input, matches, caller, .. } => {
                assert!(event.span.is_some() || caller.is_none(), "{event:?} has no code");
                (Change::Fire(input.clone()), &matches[..])
            }
            EventKind::Emit { entity, output, .. } => (Change::Emit(output.clone()), one(entity)),
            EventKind::Set { entity, key, .. } => (Change::Write(key.clone()), one(entity)),
            EventKind::State { entity, new, .. } => (Change::Goto(new.clone()), one(entity)),
            EventKind::Spawn { entity, .. } => (Change::Spawn, one(entity)),
            EventKind::Remove { entity, .. } => (Change::Remove, one(entity)),
            EventKind::Print(_) | EventKind::Host { .. } | EventKind::Fault { .. } => return,
            other => panic!("the flow knows nothing of {other:?}"),
        };
        for subject in subjects {
            self.unidentified.push((event.span, change.clone(), Handle(subject.handle)));
        }
    }

    fn instruction(&mut self, level: &Level, world: &World, _: Pc) -> bool {
        self.identify(level, world);
        false
    }
}

impl Flow<'_> {
    fn is_written(&self, place: super::Place) -> bool {
        self.cells.get(&place).is_some_and(|cell| cell.is_written)
    }

    /// Whether anything may go through a port. An overlap does so without a site.
    fn may_pass(&self, object: Object, port: Port) -> bool {
        self.is_written(object.port(port, super::Pin::Entry))
    }

    /// Whether a key may change. A parent moves its child without a site.
    fn may_change(&self, object: Object, home: Home) -> bool {
        self.is_written(object.at(super::Aspect::Key(home)))
    }
}
