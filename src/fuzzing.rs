//! What the targets in fuzz/ do with their bytes. Whatever those are, none of these may panic.

use std::cell::Cell;
use std::io;
use std::path::Path;
use std::sync::{LazyLock, Mutex};

use crate::build::{BuildConfig, CheckedLevel};
use crate::compile::Level;
use crate::limits::Limits;
use crate::load::{self, FileSystem, NoFiles};
use crate::maps::{self, Fgd, Game};
use crate::runtime::{Collector, World};
use crate::save::Save;
use crate::session::{Console, Destination, Files, Script, Session, Settings, Step};
use crate::syntax::{FileId, Sources};
use crate::{convert, fmt, lint, scenario};

/// It has one of everything that a save can hold.
const LEVEL: &str = include_str!("../tests/saves/v1.wire");

/// Small, so that each is reached often and no input takes long.
fn options() -> load::Options {
    let mut limits = Limits::default();
    limits.chain_depth = 32;
    limits.call_depth = 100;
    limits.steps_per_tick = 5000;
    limits.entities = 200;
    limits.pending_fires = 100;
    limits.waiting_handlers = 200;
    limits.wires = 100;
    limits.contacts = 100;
    limits.string_size = 10_000;
    limits.list_size = 1000;
    limits.heap_size = 1 << 20;
    load::Options { limits, ..load::Options::default() }
}

/// Picks the inputs for work that is too slow for all. Checking a game's library takes as long as
/// hundreds of small ones.
fn is_one_in(count: usize, bytes: &[u8]) -> bool {
    bytes.iter().map(|&byte| usize::from(byte)).sum::<usize>().is_multiple_of(count)
}

fn may_use_a_game(text: &str) -> bool {
    Game::ALL.iter().any(|game| text.contains(game.library()))
}

/// Formats, checks, lints, compiles, runs, saves and loads Wire source.
pub fn wire(bytes: &[u8]) {
    let text = load::text::decode(bytes).unwrap_or_default();
    _ = fmt::format(&text, FileId::default(), &options().limits);
    if !may_use_a_game(&text) || is_one_in(256, bytes) {
        play(check("fuzz.wire", bytes, options(), &NoFiles));
    }
}

/// Reads a `.bsp`, a `.map` and an `.ent` file, and imports and runs some.
pub fn map(bytes: &[u8]) {
    for name in ["fuzz.bsp", "fuzz.map", "fuzz.ent"] {
        maps::open(name, bytes, None, &mut Sources::default());
    }
    if is_one_in(64, bytes) {
        let name =
            if bytes.iter().take(4).any(|&byte| byte == 0) { "fuzz.bsp" } else { "fuzz.map" };
        let level = check(name, bytes, options(), &NoFiles);
        if !level.loaded.has_gaps {
            convert::import(&level.loaded, &level.checked, name);
        }
        play(level);
    }
}

/// Reads the geometry of a `.bsp` and of a `.map`, and casts segments through it.
pub fn geometry(bytes: &[u8]) {
    tickwire_route::probe(tickwire_route::Geometry::Bsp(bytes));
    tickwire_route::probe(tickwire_route::Geometry::Map(&maps::brushes(bytes)));
}

/// Reads an FGD file, and checks the classes of some.
pub fn fgd(bytes: &[u8]) {
    if Fgd::read("fuzz.fgd", bytes, &mut Sources::default()).is_ok() && is_one_in(256, bytes) {
        let options = load::Options { fgd: vec!["fuzz.fgd".into()], ..options() };
        play(check("fuzz.wire", b"use std.goldsrc", options, &OneFile(Mutex::new(bytes.into()))));
    }
}

/// Restores a save into its own level or into an edited one, and runs what fits.
pub fn save(bytes: &[u8]) {
    static LEVELS: LazyLock<[Level; 2]> = LazyLock::new(|| {
        let edited = LEVEL.replace("gate", "door").replace("within 30t", "within 9t");
        [LEVEL, &edited].map(|text| {
            let checked = check("v1.wire", text.as_bytes(), options(), &NoFiles);
            checked.build().expect("the level has no errors").level
        })
    });
    let Ok(save) = Save::read(bytes, &options().limits) else { return };
    let mut level = LEVELS[usize::from(is_one_in(2, bytes))].clone();
    if let Ok(restored) =
        save.restore(&mut level, options().limits, true, &mut Collector::tracing())
    {
        run(&level, restored.world, 30);
    }
}

/// Runs the first commands of a script.
pub fn command(bytes: &[u8]) {
    /// A declaration, a `reload` or a `wires` checks the whole level again.
    const MOST_COMMANDS: usize = 12;
    static BUILD: LazyLock<crate::Level> = LazyLock::new(|| {
        let declarations = vec![LEVEL.into()];
        let config = BuildConfig { options: options(), declarations, ..BuildConfig::default() };
        let checked = config.check(&NoFiles).expect("it has no file to read");
        checked.compile().expect("the level has no errors")
    });
    let mut script = Script::new("fuzz", load::text::decode(bytes).unwrap_or_default());
    if may_use_a_game(&script.text) && !is_one_in(256, bytes) {
        return;
    }
    script.commands.truncate(MOST_COMMANDS);
    let (mut console, files) = (InterruptingConsole::default(), OneFile::default());
    let settings = Settings::for_scripts([&script]);
    let mut session = Session::start(BUILD.clone(), settings, &mut console, &files);
    session.execute(&script);
    session.summarise();
}

fn check(name: &str, bytes: &[u8], options: load::Options, files: &dyn FileSystem) -> CheckedLevel {
    let (path, contents) = (Some(name.into()), Some(bytes.into()));
    let config = BuildConfig { path, contents, options, ..BuildConfig::default() };
    config.check(files).expect("it has no file to read")
}

fn play(level: CheckedLevel) {
    lint::findings(&level.loaded, &level.checked);
    if let Ok(build) = level.build() {
        let mut world = build.empty_world();
        world.driver(&build.level.program, &mut vec![]).load();
        run(&build.level, world, 4);
    }
}

/// Any world can be saved, and any save that was not tampered with can be loaded.
fn run(level: &Level, mut world: World, ticks: u64) {
    world.driver(&level.program, &mut Collector::tracing()).tick(ticks);
    let limits = Limits::default();
    let bytes = Save::of(level, &world).and_then(|save| save.to_bytes(&limits));
    let save = bytes.and_then(|bytes| Save::read(&bytes, &limits)).expect("a save can be read");
    let restored = save.restore_without_prompt(level, limits, false, &mut Collector::tracing());
    let mut world = restored.expect("a save fits its own level").world;
    world.builder(&level.program).set_limits(options().limits);
    world.driver(&level.program, &mut vec![]).tick(ticks);
}

/// It shows nothing, and soon presses Ctrl-C.
#[derive(Default)]
struct InterruptingConsole {
    asked: Cell<u32>,
}

impl Console for InterruptingConsole {
    fn result(&mut self, text: &str) {
        assert!(!text.contains('\u{1b}'), "an escape reaches the terminal: {text:?}");
    }

    fn aside(&mut self, text: &str) {
        self.result(text);
    }

    fn is_interrupted(&self) -> bool {
        self.asked.replace(self.asked.get() + 1) > 150
    }
}

/// Every path leads to the same bytes in memory.
#[derive(Default)]
struct OneFile(Mutex<Vec<u8>>);

impl FileSystem for OneFile {
    fn read(&self, _: &Path, _: usize) -> io::Result<Vec<u8>> {
        Ok(self.0.lock().expect("nothing has panicked").clone())
    }
}

impl Files for OneFile {
    fn save(&self, _: &Destination, bytes: &[u8]) -> Result<(), String> {
        *self.0.lock().expect("nothing has panicked") = bytes.into();
        Ok(())
    }

    fn record(
        &self,
        to: Destination,
        config: &BuildConfig,
        steps: &[Step],
    ) -> Result<String, String> {
        scenario::write(config, steps, &to.path, self);
        Ok(String::new())
    }
}

#[test]
fn each_target_takes_a_sound_input() {
    wire(LEVEL.as_bytes());
    map(include_bytes!("../examples/lockdown/lockdown.map"));
    geometry(include_bytes!("../examples/cellar/cellar.map"));
    fgd(b"@PointClass = lamp [ hue(integer) ]");
    save(include_bytes!("../tests/saves/v1.save"));
    command(b"tick 12\nsave a\nload a\nwhy rings");
}
