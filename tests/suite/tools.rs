//! The tools as a game or an editor calls them, with every file in memory.

use std::collections::BTreeMap;
use std::io;
use std::path::{Path, PathBuf};

use tickwire::tools::search::{self, Verdict};
use tickwire::tools::{self, CheckedLevel, Debugger, TestResult};
use tickwire::{Error, EventKind, FileSystem, Host, Level, NoFiles, Options, Severity, Simulation};

use crate::support::files;

const VAULT: &str = "use std.logic
flag has_key = true
flag coins: int = 0
entity gate: Door { travel = 3t }
action Drop() if has_key { has_key = false }
action Unlock() if has_key { fire gate.Open }
goal out: gate in Opened
";

#[derive(Default)]
struct Memory(BTreeMap<PathBuf, Vec<u8>>);

impl Memory {
    fn with(mut self, path: &str, text: &str) -> Self {
        self.0.insert(path.into(), text.into());
        self
    }
}

impl FileSystem for Memory {
    fn read(&self, path: &Path, _: usize) -> io::Result<Vec<u8>> {
        self.0.get(path).cloned().ok_or(io::ErrorKind::NotFound.into())
    }
}

fn level(source: &str) -> Level {
    Level::from_text(source, &Options::default()).unwrap()
}

fn debug(source: &str) -> Debugger {
    Debugger::start(&level(source)).0
}

fn test(steps: &str, files: Memory) -> TestResult {
    let scenario = format!("level: v.wire\nsteps: [{steps}]");
    let files = files.with("a/v.wire", VAULT).with("a/v.test.yaml", &scenario);
    tools::test("a/v.test.yaml", &Options::default(), &files, || false).unwrap()
}

#[test]
fn a_level_with_errors_has_diagnostics_but_no_graph() {
    let checked = CheckedLevel::from_text("\nentity gate: Dor { }", &Options::default()).unwrap();
    let [error] = &checked.diagnostics()[..] else { panic!() };
    assert_eq!(error.severity, Severity::Error);
    assert_eq!((error.location.line, error.location.column, error.end.column), (2, 14, 17));
    assert!(matches!(checked.wiring(&[], 0), Err(Error::Invalid(_))));
    assert!(matches!(checked.compile(), Err(Error::Invalid(_))));
    assert!(matches!(tools::format("flag (", &Default::default()), Err(Error::Invalid(_))));
}

#[test]
fn a_graph_is_of_something_that_exists() {
    let checked = CheckedLevel::from_text(VAULT, &Options::default()).unwrap();
    assert!(checked.wiring(&["gate"], 1).unwrap().dot().contains("gate"));
    assert!(matches!(checked.wiring(&["gat"], 1), Err(Error::NotFound(_))));
}

#[test]
fn a_breakpoint_stops_in_the_handler_and_time_goes_back() {
    let mut debugger = debug("flag n: int = 0\nevery 5t {\n    let next = n + 1\n    n = next\n}");
    let output = debugger.execute("break 4\ntick 20", &NoFiles);
    let [stop] = &output.stops[..] else { panic!("{output:?}") };
    assert_eq!((stop.number, stop.tick, stop.location.as_ref().unwrap().line), (1, 5, 4));
    assert_eq!(debugger.location(), stop.location);
    assert_eq!(debugger.evaluate("next").unwrap(), 1.into());

    let output = debugger.execute("delete 1; continue", &NoFiles);
    assert_eq!(Vec::from_iter(output.events.iter().map(|it| it.event.tick)), [5, 10, 15, 20]);
    assert!(matches!(output.events[0].event.kind, EventKind::Set { .. }));
    assert_eq!(output.events[0].location.as_ref().unwrap().line, 4);

    debugger.execute("back 8", &NoFiles);
    assert_eq!((debugger.now(), debugger.location()), (12, None));
    assert_eq!(debugger.evaluate("n").unwrap(), 2.into());
    assert!(matches!(debugger.evaluate("m"), Err(Error::Invalid(_))));
}

#[test]
fn failures_are_diagnostics_and_the_rest_goes_on() {
    let mut debugger = debug(&format!("{VAULT}invariant poor: coins < 5"));
    let output = debugger.execute("tikc\nprint 1 / coins\ncoins = 9\ntick 2", &NoFiles);
    let codes = Vec::from_iter(output.diagnostics.iter().map(|found| found.code));
    assert_eq!((codes, debugger.now()), (vec!["usage", "fault", "invariant"], 2));
}

#[test]
fn a_console_gets_words_and_a_page() {
    let checked = CheckedLevel::from_text(VAULT, &Options::default()).unwrap();
    let wiring = checked.wiring(&[], 0).unwrap();
    let (mut debugger, _) = Debugger::start(&checked.compile().unwrap());
    assert_eq!(debugger.complete("do Unl"), (3, vec!["Unlock".into()]));
    debugger.execute("do Unlock", &NoFiles);
    assert!(debugger.page(&wiring).unwrap().contains("> do Unlock"));
}

#[test]
fn a_long_run_can_be_ended() {
    let mut debugger = debug("flag n: int = 0\nOnTick { n += 1 }");
    let asked = std::sync::atomic::AtomicU32::new(0);
    let is_late = || asked.fetch_add(1, std::sync::atomic::Ordering::Relaxed) > 50;
    debugger.execute_until("tick 1000000", &NoFiles, is_late);
    assert!((1..=50).contains(&debugger.now()));
}

#[test]
fn saves_pass_between_a_game_and_the_debugger() {
    let vault = level(VAULT);
    let mut game = Simulation::start(&vault, Host::new(())).unwrap();
    game.set_flag("coins", 7).unwrap();
    let files = Memory([("game.save".into(), game.save().unwrap())].into());

    let output = Debugger::start(&vault).0.execute("load game.save; coins += 1; save next", &files);
    game.load(&output.files[Path::new("next")], tickwire::IfChanged::Refuse).unwrap();
    assert_eq!(game.flag("coins").unwrap(), 8.into());
}

#[test]
fn a_declaration_and_a_reload_need_no_disk() {
    let mut debugger = debug(VAULT);
    debugger.execute("coins = 2\nflag more: int = 3", &NoFiles);
    assert_eq!(debugger.evaluate("coins + more").unwrap(), 5.into());

    let files = Memory::default().with("v.wire", VAULT);
    let (mut debugger, _) =
        Debugger::start(&Level::load("v.wire", &Options::default(), &files).unwrap());
    debugger.execute("reload", &files.with("v.wire", &format!("{VAULT}flag added = true")));
    assert_eq!(debugger.evaluate("added").unwrap(), true.into());
}

#[test]
fn the_debugger_plays_a_finding_and_says_what_is_in_the_way() {
    let (vault, mut options) = (level(VAULT), search::Options::default());
    let report = tools::verify(&vault, &options, |_| false).unwrap();
    let (mut debugger, _) = Debugger::start(&vault);
    for step in &report.findings[0].steps {
        assert_eq!(debugger.execute(&step.command, &NoFiles).diagnostics, []);
    }
    let answer = debugger.execute("whynot gate.Open", &NoFiles).answer;
    assert!(answer.iter().any(|line| line.contains("has_key")), "{answer:?}");

    options.goals = vec!["!has_key".into()];
    assert_eq!(tools::verify(&vault, &options, |_| false).unwrap().verdict, Verdict::Proved);
    options.goals = vec!["has_kye".into()];
    assert!(matches!(tools::verify(&vault, &options, |_| false), Err(Error::Invalid(_))));
}

#[test]
fn a_scenario_is_held_to_its_steps_and_its_golden_trace() {
    let golden = |text: &str| Memory::default().with("a/v.trace", text);
    let first = test("coins = 1, coins = 2", Memory::default());
    assert!(first.passed && test("coins = 1, coins = 2", golden(&first.output.text)).passed);
    let changed = test("coins = 1, coins = 3", golden(&first.output.text));
    assert_eq!((changed.passed, changed.differs_at), (false, Some(2)));
    let failed = test("expect coins == 1", Memory::default());
    assert_eq!((failed.passed, failed.output.diagnostics[0].code), (false, "expect"));
}

#[test]
fn a_scenario_loads_what_it_saved_but_stays_in_its_folder() {
    let result = test("save s, coins = 1, load s, expect coins == 0", Memory::default());
    assert!(result.passed, "{result:?}");
    assert_eq!(Vec::from_iter(result.output.files.keys()), [Path::new("a/s")]);
    for step in ["save ../s", "save v.wire"] {
        let result = test(step, Memory::default());
        assert!(!result.passed && result.output.files.is_empty(), "{step}");
    }
}

#[test]
fn the_examples_pass_as_they_do_for_the_command() {
    let mut options = Options::default();
    options.roots.push(".".into());
    for path in files("examples", ".test.yaml") {
        let result = tools::test(&path, &options, &tickwire::Disk, || false).unwrap();
        assert!(result.passed, "{}: {:?}", path.display(), result.differs_at);
    }
}

#[test]
fn a_debugger_calls_the_host_once_and_replays_what_it_gave() {
    let source = "host fn roll() -> int { return 0 }\nflag sum: int = 0\nflag big\nevery 2t { sum += roll() }\nwhen sum > 5 { big = true }";
    let host = Host::new(0).function("roll() -> int", |calls: &mut i64, _| {
        *calls += 1;
        Ok(*calls)
    });
    let (mut debugger, _) = Debugger::with_host(&level(source), host).unwrap();
    let mut sum_after = |commands| {
        assert_eq!(debugger.execute(commands, &NoFiles).diagnostics, []);
        (debugger.evaluate("sum").unwrap(), *debugger.game().unwrap())
    };
    assert_eq!(sum_after("tick 8"), (10.into(), 4));
    assert_eq!(sum_after("why big; back 4"), (3.into(), 4));
    assert_eq!(sum_after("seek 6"), (6.into(), 4));
    assert_eq!(sum_after("tick 2"), (11.into(), 5));
    assert_eq!(sum_after("flag more\ntick 2"), (17.into(), 6));
    assert_eq!(sum_after("back 3"), (6.into(), 6));
    assert_eq!(debugger.evaluate("roll()").unwrap(), 7.into());

    let wrong = Host::new(()).function("roll() -> bool", |_, _| Ok(true));
    assert!(matches!(Debugger::with_host(&level(source), wrong), Err(Error::Host(_))));
}

#[test]
fn a_debugger_sends_queued_fires_and_tells_listeners_as_a_simulation_does() {
    let bell = level(
        "host fn ask()\nentity bell { rings: int = 0; input Ring { rings += 1; print now } }\nOnSpawn { ask() }\nevery 3t { ask() }",
    );
    let host = || {
        Host::new(vec![])
            .function("ask()", |_, call| {
                call.queue(tickwire::Fire::new("bell", "Ring"));
                Ok(())
            })
            .on_event(|ticks: &mut Vec<i64>, event| ticks.push(event.tick))
    };
    let mut game = Simulation::start(&bell, host()).unwrap();
    for _ in 0..7 {
        game.tick();
    }
    let (mut debugger, _) = Debugger::with_host(&bell, host()).unwrap();
    assert_eq!(debugger.execute("break bell.Ring; tick 7", &NoFiles).stops[0].tick, 3);
    debugger.execute("delete 1; continue; back 2", &NoFiles);
    assert_eq!(debugger.evaluate("bell.rings").unwrap(), 2.into());
    assert_eq!((&game.game()[..], &debugger.game().unwrap()[..]), (&[0, 3, 6][..], &[0, 3, 6][..]));
}

#[test]
fn a_diagnostic_quotes_its_source() {
    let checked = CheckedLevel::from_text("\nentity gate: Dor { }\n", &Options::default()).unwrap();
    assert_eq!(checked.errors()[0].excerpts[0].parts(), ["entity gate: ", "Dor", " { }"]);
}

#[test]
fn the_command_reaches_into_no_phase_and_no_tool() {
    let inner = "api build check::Checked compile convert flow graph lint program reference runtime save scenario session syntax verify";
    for path in files("src/cli", ".rs") {
        let text = std::fs::read_to_string(&path).unwrap();
        let used = inner.split(' ').find(|module| text.contains(&format!("crate::{module}")));
        assert_eq!(used, None, "{}", path.display());
    }
}

#[test]
fn an_entity_is_an_argument_for_a_console_and_for_a_game() {
    let level = Level::from_text(include_str!("../rooms/ways.wire"), &Options::default()).unwrap();
    let (debugger, _) = Debugger::start(&level);
    assert_eq!(debugger.complete("do Walk(c"), (8, vec!["cellar".into()]));
    assert_eq!(debugger.complete("whynot Walk( ").1.len(), 8);
    assert!(debugger.page(&level.floor_plan(&[], 0).unwrap()).unwrap().contains("(start)"));

    let mut game = tickwire::Simulation::start(&level, tickwire::Host::new(())).unwrap();
    let mut walk = |to| game.perform(&game.world(), "Walk", &[game.entity(to).unwrap().into()]);
    assert!(walk("gloves").is_err());
    assert!(!walk("vault").unwrap());
    assert!(walk("pit").unwrap());
    assert_eq!(game.flag("here").unwrap().to_string(), "pit");
}

#[test]
fn a_debugger_lists_the_actions_and_keeps_the_future_on_its_timeline() {
    let wiring =
        CheckedLevel::from_text(VAULT, &Options::default()).unwrap().wiring(&[], 0).unwrap();
    let (mut debugger, _) = Debugger::start(&level(VAULT));
    assert_eq!(debugger.actions(), ["Drop", "Unlock"]);
    debugger.execute("do Unlock; do Drop", &NoFiles);
    assert!(debugger.actions().is_empty() && !debugger.is_idle());

    debugger.execute("tick 5", &NoFiles);
    let whole = debugger.timeline(&wiring);
    assert!(debugger.is_idle());
    debugger.execute("seek 1", &NoFiles);
    assert_eq!((debugger.timeline(&wiring), &whole["lastTick"]), (whole.clone(), &5.into()));
    assert_eq!((debugger.now(), debugger.evaluate("gate.state").unwrap()), (1, "Opening".into()));

    debugger.execute("coins = 1", &NoFiles);
    assert_eq!(debugger.timeline(&wiring)["lastTick"], 1);
}

#[test]
fn a_structs_fields_go_by_their_names() {
    use tickwire::Value;

    let level = level("struct Pair { a: int, b: int }\nentity e { pair: Pair }");
    let mut simulation = Simulation::start(&level, Host::new(())).unwrap();
    let entity = simulation.entity("e").unwrap();
    let pair = |name: &str, fields: [(&str, i32); 2]| Value::Struct {
        name: name.into(),
        fields: fields.map(|(field, number)| (field.into(), number.into())).into(),
    };
    simulation.set(&entity, "pair", pair("", [("b", 2), ("a", 1)])).unwrap();
    assert_eq!(simulation.get(&entity, "pair").unwrap(), pair("Pair", [("a", 1), ("b", 2)]));
    assert!(simulation.set(&entity, "pair", pair("", [("a", 3), ("bee", 4)])).is_err());
}
