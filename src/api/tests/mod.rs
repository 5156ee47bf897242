//! The interface as a game uses it.

mod limits;
mod rows;

use std::io;
use std::path::Path;

use crate::{
    Disk, Error, EventKind, FileSystem, Fire, Host, IfChanged, Level, NoFiles, Options, SaveError,
    Shape, Simulation, Snapshot, Value, Vec3,
};

type Log = Vec<String>;

fn level(source: &str) -> Level {
    Level::from_text(source, &Options::default()).unwrap()
}

/// It keeps prints, faults and outputs.
fn host() -> Host<Log> {
    Host::new(vec![]).on_event(|log, event| match &event.kind {
        EventKind::Print(text) => log.push(text.to_string()),
        EventKind::Fault { message, .. } => log.push(format!("fault: {message}")),
        EventKind::Emit { entity, output, .. } => log.push(format!("{} {output}", entity.label())),
        _ => {}
    })
}

fn start(source: &str) -> Simulation<Log> {
    Simulation::start(&level(source), host()).unwrap()
}

fn message<T: std::fmt::Debug>(result: Result<T, Error>) -> String {
    result.unwrap_err().to_string()
}

const DOORS: &str = r#"
enum Speed { Slow, Fast }
flag opened: int = 0
class Door {
    speed: Speed
    travel: time = 2t
    hint: string as "m_iszHint"
    output OnOpened
    input Use(mode: UseType) { print "{name} {mode} by {activator}" }
    input Say(text: string, times: int) { print "{text} {times}" }
    state Closed { action Open if opened < 1 { print "by {activator}"; goto Opening } }
    state Opening { OnEnter { wait travel; opened += 1; emit OnOpened } }
}
entity player { }
entity front: Door { }
entity back: Door { name = "rear" }
when opened == 5 { print "five" }
"#;

#[test]
fn everything_can_cross_threads() {
    fn is_send<T: Send>() {}
    fn is_shared<T: Send + Sync>() {}
    is_send::<Simulation<Log>>();
    is_shared::<(Level, Snapshot, Error, Fire, Value)>();
}

#[test]
fn keys_and_flags_are_read_and_written_by_name() {
    let mut simulation = start(DOORS);
    let back = simulation.entity("back").unwrap();
    assert_eq!((back.label(), simulation.find("*r*").len()), ("rear", 4));
    simulation.set(&back, "speed", "Fast").unwrap();
    simulation.set(&back, "M_ISZHINT", "push").unwrap();
    simulation.set(&back, "origin", Vec3::new(1.0, 2.0, 3.0)).unwrap();
    let get = |key| simulation.get(&back, key).unwrap().to_string();
    assert_eq!(["speed", "hint", "origin"].map(get), ["Fast", "push", "(1, 2, 3)"]);
    simulation.set_flag("opened", 5).unwrap();
    assert_eq!(simulation.game(), &["five"]);
}

#[test]
fn a_wrong_call_is_an_error_and_changes_nothing() {
    let mut simulation = start(DOORS);
    let (front, before) = (simulation.entity("front").unwrap(), simulation.save().unwrap());
    let say = || Fire::new(&front, "Say");
    let messages = [
        message(simulation.entity("side")),
        message(simulation.get(&front, "sped")),
        message(simulation.set_flag("opened", "many")),
        message(simulation.set(&front, "speed", "Warp")),
        message(simulation.set(&front, "id", 9)),
        message(simulation.set(&front, "parent", &front)),
        message(simulation.set(&front, "origin", Vec3::new(f64::NAN, 0.0, 0.0)))
            .replace("NaN", "nan"),
        message(simulation.set(&front, "shape", Shape::Sphere { radius: -1.0 })),
        message(simulation.fire(Fire::new("front", "Shut"))),
        message(simulation.fire(Fire::new(7, "Use"))),
        message(simulation.fire(say().arg("hi"))),
        message(simulation.fire(say().arg("hi").arg(0.5))),
        message(simulation.perform(&front, "Say", &[])),
    ];
    let expected = [
        "there is no entity `side`",
        "front has no key `sped`; did you mean `speed`?",
        r#""many" is not a value of type `int`"#,
        r#""Warp" is not a value of type `Speed`"#,
        "`id` cannot be changed",
        "an entity cannot be its own parent, or its child's child",
        "(nan, 0, 0) is not a value of type `vec3`",
        "sphere(-1) is not a value of type `shape`",
        r#""front" has no input `Shut`"#,
        "7 is neither an entity nor a name",
        "`Say` takes 2 arguments, not 1",
        "0.5 is not a value of type `int`",
        "front has no action `Say`",
    ];
    assert_eq!(messages, expected);
    assert_eq!(simulation.save().unwrap(), before);
}

#[test]
fn a_fire_goes_to_an_entity_or_to_the_matches_of_a_name() {
    let mut simulation = start(DOORS);
    let [player, front] = ["player", "front"].map(|name| simulation.entity(name).unwrap());
    simulation.fire(Fire::new(&front, "Use").by(&player)).unwrap();
    simulation.fire(Fire::new("*r", "Use").arg("Off")).unwrap();
    simulation.fire(Fire::new("nobody", "Use")).unwrap();
    assert_eq!(simulation.game(), &["front Toggle by player", "rear Off by none"]);
}

#[test]
fn an_action_obeys_its_guard_and_its_state_and_outputs_are_heard_while_tracing() {
    let mut simulation = Simulation::start(&level(DOORS), host().tracing()).unwrap();
    let [front, back] = ["front", "back"].map(|name| simulation.entity(name).unwrap());
    assert!(simulation.perform(&front, "Open", &[]).unwrap());
    assert!(!simulation.perform(&front, "Open", &[]).unwrap());
    assert_eq!(simulation.state(&front).unwrap(), "Opening");
    while !simulation.is_idle() {
        simulation.tick();
    }
    assert!(!simulation.perform(&back, "Open", &[]).unwrap());
    assert_eq!(
        (simulation.now(), &simulation.game()[..]),
        (2, &["by player".into(), "front OnOpened".into()][..])
    );
}

#[test]
fn an_action_is_by_the_same_player_as_at_the_prompt() {
    let mut simulation = start(
        r#"entity decoy { name = "player" }; entity player { name = "hero" }
        action Wave { print activator }"#,
    );
    simulation.perform(&simulation.world(), "Wave", &[]).unwrap();
    assert_eq!(simulation.game(), &["hero"]);
}

const HOSTED: &str = r#"
host fn ask(about: map<string, int>, who: Entity?) -> int { return -1 }
host fn echo(depth: int)
input Ask { print ask(["a": 1], self) }
input Echo(depth: int) { echo(depth); print depth }
"#;

#[test]
fn a_missing_or_wrong_host_function_is_an_error_at_the_start() {
    let start = |host| message(Simulation::start(&level(HOSTED), host));
    assert_eq!(
        start(host()),
        "the level needs `host fn echo(int)`, which the host does not supply"
    );
    assert_eq!(
        start(host().function("echo(depth:float)->int", |_, _| Ok(1))),
        "the level declares `host fn echo(int)`, but the host supplies `echo(float) -> int`"
    );
}

#[test]
fn a_host_function_replaces_the_default_body_and_its_failure_is_a_fault() {
    let ask = |host: Host<Log>| {
        let host = host.function("echo(int)", |_, _| Ok(()));
        let mut simulation = Simulation::start(&level(HOSTED), host).unwrap();
        simulation.fire(Fire::new(simulation.world(), "Ask")).unwrap();
        simulation.game().join("")
    };
    let signature = "ask(about: map<string,int>, who: Entity?) -> int";
    assert_eq!(ask(host()), "-1");
    assert_eq!(ask(host().function(signature, |_, call| Ok(call.args().len() as i64))), "2");
    assert_eq!(
        ask(host().function(signature, |_, call| Ok(call.arg::<i64>(1)?))),
        "fault: host fn `ask`: world is not an int"
    );
    assert_eq!(
        ask(host().function(signature, |_, _| Ok("two"))),
        r#"fault: host fn `ask`: "two" is not a value of type `int`"#
    );
}

fn echoes(deepest: i64, copies: usize) -> Log {
    let host = host().function("echo(int)", move |_, call| {
        let depth = call.arg::<i64>(0)? + 1;
        for _ in (0..copies).filter(|_| depth <= deepest) {
            call.queue(Fire::new("world", "Echo").arg(depth));
        }
        Ok(())
    });
    let mut options = Options::default();
    options.limits.steps_per_tick = 10_000;
    let mut simulation =
        Simulation::start(&Level::from_text(HOSTED, &options).unwrap(), host).unwrap();
    simulation.fire(Fire::new("world", "Echo").arg(0)).unwrap();
    simulation.into_host().game
}

#[test]
fn queued_fires_wait_for_their_handler_to_end_and_a_ring_of_them_is_a_fault() {
    assert_eq!(echoes(2, 2), ["0", "1", "1", "2", "2", "2", "2"]);
    let ring = echoes(i64::MAX, 2);
    assert!(ring.len() < 110 && ring.last().unwrap().ends_with("over the budget of 10000 steps"));
}

#[test]
fn a_reference_outlasts_a_load_but_not_its_entity() {
    let source = "class Pet { pal: Pet?; input Go { remove self } }
        OnSpawn { remove spawn Pet { }; wait 1t; spawn Pet { name = \"a\" }; spawn Pet { name = \"b\" }
        fire \"b\".Go after 2t; remove first }
        entity first { }";
    let mut simulation = start(source);
    simulation.tick();
    let [a, b] = ["a", "b"].map(|name| simulation.entity(name).unwrap());
    simulation.load(&simulation.save().unwrap(), IfChanged::Refuse).unwrap();
    simulation.set(&a, "pal", &b).unwrap();
    assert_eq!(simulation.get(&a, "pal").unwrap(), Value::from(&b));
    simulation.tick();
    simulation.tick();
    assert_eq!(message(simulation.get(&b, "name")), "b has been removed");
}

#[test]
fn a_load_or_reload_that_fails_changes_nothing() {
    let mut simulation = start(DOORS);
    simulation.perform(&simulation.entity("front").unwrap(), "Open", &[]).unwrap();
    let (before, edited) = (simulation.save().unwrap(), level(&DOORS.replace("+= 1", "+= 5")));
    let refusal = simulation.reload(&edited, IfChanged::Refuse);
    assert!(matches!(refusal, Err(Error::Save(SaveError::Changed(_)))));
    assert!(matches!(simulation.reload(&level(HOSTED), IfChanged::Drop), Err(Error::Host(_))));
    assert_eq!(message(simulation.load(&before[..99], IfChanged::Drop)), "this save is cut short");
    assert!(simulation.restore(&start(DOORS).snapshot()).is_err());
    assert_eq!(simulation.save().unwrap(), before);

    assert_eq!(simulation.reload(&edited, IfChanged::Drop).unwrap().len(), 1);
    simulation.tick();
    simulation.tick();
    assert_eq!(simulation.game(), &["by player", "five"]);
}

#[test]
fn a_level_reads_only_through_the_file_system_that_it_is_given() {
    struct Archive;

    impl FileSystem for Archive {
        fn read(&self, path: &Path, _: usize) -> io::Result<Vec<u8>> {
            match path.to_str().map(|path| path.replace('\\', "/")).as_deref() {
                Some("maps/a.wire") => Ok(br#"use "../common.wire""#.into()),
                Some("common.wire") => Ok(b"tickrate 20".into()),
                _ => Err(io::ErrorKind::NotFound.into()),
            }
        }
    }

    let confined = message(Level::load("maps/a.wire", &Options::default(), &Archive));
    assert!(confined.contains("common.wire is outside the folders"), "{confined}");
    let options = Options { roots: vec![".".into()], ..Options::default() };
    assert_eq!(Level::load("maps/a.wire", &options, &Archive).unwrap().tickrate(), 20);
    assert_eq!(message(Level::load("b.wire", &options, &Archive)), "cannot read b.wire");
    let source = br#"use "examples/vault/vault.wire""#;
    assert!(Level::from_bytes("mod.wire", source, &options, &Disk).is_ok());
    let denied = message(Level::from_bytes("mod.wire", source, &options, &NoFiles));
    assert!(
        denied.starts_with("mod.wire:1:5: ") && denied.contains("may not use files"),
        "{denied}"
    );
}

#[test]
fn options_reach_the_level() {
    let run = |change: fn(&mut Options)| {
        let mut options = Options::default();
        change(&mut options);
        let source = r#"flag n: int = 1; OnSpawn { print "{n} {1s} {random(0..1000000)}" }"#;
        let level = Level::from_text(source, &options).map_err(|error| error.to_string())?;
        Ok::<_, String>(Simulation::start(&level, host()).unwrap().game().join(""))
    };
    assert_ne!(run(|_| {}), run(|options| options.seed = 1));
    assert!(run(|options| options.tickrate = Some(10)).unwrap().starts_with("1 10t"));
    assert!(
        run(|options| options.flags = vec![("n".into(), "2".into())]).unwrap().starts_with('2')
    );
    assert!(run(|options| options.flags = vec![("m".into(), "2".into())]).is_err());
    assert!(run(|options| options.tickrate = Some(0)).is_err());
}

#[test]
fn a_change_that_must_fail_is_an_error_before_the_run() {
    let source = r#"entity a { speed: float }; OnSpawn { change(a, "speed", Or, "1") }"#;
    let Err(Error::Invalid(errors)) = Level::from_text(source, &Options::default()) else {
        panic!("it has compiled")
    };
    assert_eq!(Vec::from_iter(errors.iter().map(|error| error.code)), ["bad-changevalue"]);
}

#[test]
fn a_fault_can_be_located() {
    let level = level("flag n: int = 0\nOnTick { n = 1 / n }");
    let host = Host::new(vec![]).on_event(|events, event| events.push(event.clone()));
    let mut simulation = Simulation::start(&level, host).unwrap();
    simulation.tick();
    assert_eq!(level.locate(&simulation.game()[0]).unwrap().to_string(), "level.wire:2:14");
}
