//! That a save changes nothing, that edits do what the manual says, and that no save can do harm.

mod damage;
mod edits;
mod kept;
mod parts;
mod rows;

use std::path::{Path, PathBuf};

use super::{Restored, Save, SaveError};
use crate::compile::Level;
use crate::compile::tests::level;
use crate::limits::Limits;
use crate::runtime::{Event, EventKind, Observer, World};
use crate::{check, load};

const V1_LEVEL: &str = include_str!("../../../tests/saves/v1.wire");
const V1_SAVE: &str = include_str!("../../../tests/saves/v1.save");
/// Of the same level at the same moment.
const V2_SAVE: &str = include_str!("../../../tests/saves/v2.save");
const V1_PRINTS: &str = include_str!("../../../tests/saves/v1.prints");

/// Handles differ between worlds, so events are kept as text, without them.
#[derive(Default)]
struct Trace {
    events: Vec<String>,
    prints: Vec<String>,
}

impl Observer for Trace {
    fn is_tracing(&self) -> bool {
        true
    }

    fn event(&mut self, event: Event) {
        match &event.kind {
            EventKind::Print(text) => self.prints.push(text.to_string()),
            EventKind::Fault { message, .. } => self.prints.push(format!("fault: {message}")),
            _ => {}
        }
        let text = format!("{event:?}");
        let parts = text.split("handle: ").map(|part| part.trim_start_matches(char::is_numeric));
        self.events.push(parts.collect());
    }
}

#[derive(Clone)]
struct Run {
    level: Level,
    world: World,
}

impl Run {
    fn start(level: Level) -> Self {
        let mut limits = Limits::default();
        limits.steps_per_tick = 20_000;
        limits.chain_depth = 200;
        let mut world = World::new(&level.program, 7, limits);
        world.driver(&level.program, &mut vec![]).load();
        Self { level, world }
    }

    fn after(source: &str, ticks: u64) -> Self {
        let mut run = Self::start(level(source));
        run.tick(ticks);
        run
    }

    fn tick(&mut self, ticks: u64) -> Trace {
        let mut trace = Trace::default();
        self.world.driver(&self.level.program, &mut trace).tick(ticks);
        trace
    }

    fn save(&self) -> String {
        let bytes = Save::of(&self.level, &self.world).unwrap().to_bytes(self.world.limits());
        String::from_utf8(bytes.unwrap()).unwrap()
    }

    fn load(&self, save: &str) -> Result<Self, SaveError> {
        let (limits, mut level) = (self.world.limits().clone(), self.level.clone());
        let mut trace = Trace::default();
        let save = Save::read(save.as_bytes(), &limits)?;
        let Restored { world, .. } = save.restore(&mut level, limits, false, &mut trace)?;
        Ok(Self { level, world })
    }
}

fn assert_saves_change_nothing(mut run: Run, stops: &[u64], name: &str) {
    for &ticks in stops {
        let saved = run.save();
        let mut loaded =
            run.load(&saved).unwrap_or_else(|error| panic!("{name}: {error}\n{saved}"));
        assert_eq!(loaded.save(), saved, "{name}");
        assert_eq!(loaded.tick(ticks).events, run.tick(ticks).events, "{name}\n{saved}");
        assert_eq!(loaded.save(), run.save(), "{name}");
    }
}

#[test]
fn a_save_at_any_tick_leaves_the_rest_of_the_trace_the_same() {
    assert_saves_change_nothing(Run::after(V1_LEVEL, 0), &[1; 50], "v1");
}

fn wire_files(folder: &Path) -> Vec<PathBuf> {
    let mut paths: Vec<_> = folder.read_dir().unwrap().map(|entry| entry.unwrap().path()).collect();
    paths.sort();
    let inside = |path: PathBuf| if path.is_dir() { wire_files(&path) } else { vec![path] };
    let all = paths.into_iter().flat_map(inside);
    all.filter(|path| path.extension().is_some_and(|extension| extension == "wire")).collect()
}

#[test]
fn so_it_does_in_every_example_and_every_test_of_the_language() {
    let root = Path::new(env!("CARGO_MANIFEST_DIR"));
    let mut count = 0;
    for path in ["examples", "tests/lang"].iter().flat_map(|folder| wire_files(&root.join(folder)))
    {
        let loaded = crate::build::BuildConfig::new(Some(&path), &Default::default())
            .load(&load::Disk)
            .unwrap();
        let checked = check::check(&loaded, &check::Options::default());
        if loaded.diagnostics.iter().chain(&checked.diagnostics).any(|found| found.is_error()) {
            continue;
        }
        let Ok(level) = Level::compile(loaded.sources, checked) else { continue };
        assert_saves_change_nothing(Run::start(level), &[2, 30], &path.to_string_lossy());
        count += 1;
    }
    assert!(count > 100, "only {count} levels ran");
}

#[test]
fn a_file_of_each_version_opens() {
    for save in [V1_SAVE, V2_SAVE] {
        let mut run = Run::after(V1_LEVEL, 0).load(save).unwrap();
        assert_eq!(run.world.now(), 12);
        assert_eq!(run.tick(50).prints, Vec::from_iter(V1_PRINTS.lines()));
    }
}

#[test]
fn the_latest_version_is_written_as_it_is_pinned() {
    assert_eq!(Run::after(V1_LEVEL, 12).save(), V2_SAVE.replace('\r', ""));
}

#[test]
fn a_value_that_shares_its_parts_is_saved_and_loaded_at_the_size_of_its_heap() {
    let source = r#"
        flag vast: list<list<list<list<string>>>>
        OnSpawn {
            var a: list<string> = []; var b: list<list<string>> = []
            var c: list<list<list<string>>> = []
            for i in 0..200 { a.push("x") }
            for i in 0..200 { b.push(a) }
            for i in 0..200 { c.push(b) }
            for i in 0..200 { vast.push(c) }
        }"#;
    let run = Run::after(source, 0);
    let saved = run.save();
    assert!(saved.len() < 12_000, "{} bytes", saved.len());
    assert!(run.load(&saved).unwrap().world.heap_size() <= run.world.heap_size());
}

#[test]
fn a_condition_that_has_faulted_does_not_fault_again_after_a_load() {
    let source = "flag n: int = 0\nwhen 1 / n > 0 { print 1 }";
    assert_saves_change_nothing(Run::after(source, 1), &[2], "fault");
}
