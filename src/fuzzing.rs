//! What the targets in fuzz/ do with their bytes. Whatever those are, none of these may panic.

use std::cell::Cell;
use std::io;
use std::path::Path;
use std::sync::LazyLock;

use crate::level::Level;
use crate::limits::Limits;
use crate::load::{self, FileSystem, Loaded, NoFiles};
use crate::maps::{self, Fgd};
use crate::runtime::{Event, Observer, World};
use crate::save::Save;
use crate::session::{Console, Edition, Recipe, Script, Session, Settings};
use crate::syntax::{Diagnostic, FileId, Sources};
use crate::{check, convert, fmt, lint, scenario};

/// It has one of everything that a save can hold.
const LEVEL: &str = include_str!("../tests/saves/v1.wire");

/// Small, so that each is reached often and no input takes long.
fn options() -> load::Options {
    let limits = Limits {
        chain_depth: 32,
        call_depth: 100,
        steps_per_tick: 5000,
        entities: 200,
        pending_fires: 100,
        waiting_handlers: 200,
        wires: 100,
        contacts: 100,
        string_size: 10_000,
        list_size: 1000,
        heap_size: 1 << 20,
        ..Limits::default()
    };
    load::Options { limits, ..load::Options::default() }
}

/// Checking a game's library takes a thousand times as long as reading a small file.
fn is_sampled(bytes: &[u8]) -> bool {
    bytes.iter().fold(0u8, |sum, &byte| sum.wrapping_add(byte)) % 64 == 0
}

/// Formats, checks, lints, compiles, runs, saves and loads Wire source.
pub fn wire(bytes: &[u8]) {
    _ = fmt::format(&load::text::decode(bytes), FileId::default());
    play(load::load_bytes(Path::new("fuzz.wire"), bytes, &options(), &NoFiles));
}

/// Reads a `.bsp`, a `.map` and an `.ent` file, and imports and runs some.
pub fn map(bytes: &[u8]) {
    for name in ["fuzz.bsp", "fuzz.map", "fuzz.ent"] {
        maps::open(name, bytes, None, &mut Sources::default());
    }
    if is_sampled(bytes) {
        let name =
            if bytes.iter().take(4).any(|&byte| byte == 0) { "fuzz.bsp" } else { "fuzz.map" };
        let loaded = load::load_bytes(Path::new(name), bytes, &options(), &NoFiles);
        if !loaded.has_gaps {
            convert::import(&loaded, &check::check(&loaded, &check::Options::default()), name);
        }
        play(loaded);
    }
}

/// Reads an FGD file, and checks the classes of some.
pub fn fgd(bytes: &[u8]) {
    struct OneFile<'a>(&'a [u8]);

    impl FileSystem for OneFile<'_> {
        fn read(&self, _: &Path, _: usize) -> io::Result<Vec<u8>> {
            Ok(self.0.into())
        }
    }

    if Fgd::read("fuzz.fgd", bytes, &mut Sources::default()).is_ok() && is_sampled(bytes) {
        let options = load::Options { fgd: vec!["fuzz.fgd".into()], ..options() };
        play(load::load_bytes(
            Path::new("fuzz.wire"),
            b"use std.goldsrc",
            &options,
            &OneFile(bytes),
        ));
    }
}

/// Restores a save into its own level and into an edited one, and runs what fits.
pub fn save(bytes: &[u8]) {
    static LEVELS: LazyLock<[Level; 2]> = LazyLock::new(|| {
        let edited = LEVEL.replace("gate", "door").replace("within 30t", "within 9t");
        [LEVEL, &edited].map(|text| {
            let loaded =
                load::load_bytes(Path::new("v1.wire"), text.as_bytes(), &options(), &NoFiles);
            compile(loaded).expect("the level has no errors")
        })
    });
    let Ok(save) = Save::read(bytes, &options().limits) else { return };
    for mut level in LEVELS.clone() {
        if let Ok(restored) = save.restore(&mut level, options().limits, true, &mut Tracer) {
            run(&level, restored.world, 30);
        }
    }
}

/// Runs a script, unless it may `use` a file, which would come from the disk.
pub fn command(bytes: &[u8]) {
    let text = load::text::decode(bytes);
    if text.split(|c: char| !c.is_alphabetic()).any(|word| word == "use") {
        return;
    }
    let recipe = Recipe { load: options(), declarations: vec![LEVEL.into()], ..Recipe::default() };
    let draft = recipe.draft(&NoFiles).expect("it has no file to read");
    let edition = Edition::compile(recipe, draft).expect("the level has no errors");
    let (script, mut console) = (Script::new("fuzz", text), Impatient::default());
    let mut session = Session::start(edition, Settings::for_scripts([&script]), &mut console);
    session.execute(&script);
    session.summarise();
}

fn compile(loaded: Loaded) -> Option<Level> {
    let checked = check::check(&loaded, &check::Options::default());
    let is_sound = !lint::findings(&loaded, &checked, &[]).iter().any(Diagnostic::is_error);
    is_sound.then(|| Level::compile(loaded.sources, checked).ok())?
}

fn play(loaded: Loaded) {
    if let Some(level) = compile(loaded) {
        let mut world = World::new(&level.program, 0, options().limits);
        world.begin_load();
        world.run(&level.program, &mut vec![]);
        run(&level, world, 4);
    }
}

/// Any world can be saved, and any save that was not tampered with can be loaded.
fn run(level: &Level, mut world: World, ticks: u64) {
    world.begin_ticks(ticks);
    world.run(&level.program, &mut Tracer);
    let limits = Limits::default();
    let bytes = Save::of(level, &world).and_then(|save| save.to_bytes(&limits));
    let save = bytes.and_then(|bytes| Save::read(&bytes, &limits)).expect("a save can be read");
    let restored = save.restore(&mut level.clone(), limits, false, &mut Tracer);
    let mut world = restored.expect("a save fits its own level").world;
    world.limits = options().limits;
    world.begin_ticks(ticks);
    world.run(&level.program, &mut vec![]);
}

struct Tracer;

impl Observer for Tracer {
    fn is_tracing(&self) -> bool {
        true
    }

    fn event(&mut self, _: Event) {}
}

/// It shows nothing, has one file in memory, and soon presses Ctrl-C.
#[derive(Default)]
struct Impatient {
    asked: Cell<u32>,
    file: Vec<u8>,
}

impl Console for Impatient {
    fn result(&mut self, text: &str) {
        assert!(!text.contains('\u{1b}'), "an escape reaches the terminal: {text:?}");
    }

    fn aside(&mut self, text: &str) {
        self.result(text);
    }

    fn note(&mut self, _: &str) {}

    fn diagnostics(&mut self, _: &Sources, _: &[Diagnostic]) {}

    fn is_interrupted(&self) -> bool {
        self.asked.replace(self.asked.get() + 1) > 300
    }

    fn read(&mut self, _: &Path) -> Result<Vec<u8>, String> {
        Ok(self.file.clone())
    }

    fn write(&mut self, _: &Path, bytes: &[u8]) -> Result<(), String> {
        self.file = bytes.into();
        Ok(())
    }

    fn record(&mut self, path: &Path, recipe: &Recipe, steps: &[String]) -> Result<String, String> {
        scenario::write(recipe, steps, path);
        Ok(String::new())
    }
}

#[test]
fn each_target_takes_a_sound_input() {
    wire(LEVEL.as_bytes());
    map(include_bytes!("../examples/lockdown/lockdown.map"));
    fgd(b"@PointClass = lamp [ hue(integer) ]");
    save(include_bytes!("../tests/saves/v1.save"));
    command(b"tick 12\nsave a\nload a\nwhy rings");
}
