//! The trace and the save that every binding must give. README.md describes the inputs.

mod keys;

use std::error::Error;
use std::fs;

use tickwire::{Disk, EntityRef, Fire, Host, IfChanged, Level, Options, Simulation, Value, Vec3};

type Result<T = ()> = std::result::Result<T, Box<dyn Error>>;

fn host(trace: String) -> Host<String> {
    Host::new(trace)
        .function("divide(a: float, n: int) -> float", |_, call| {
            Ok(call.arg::<f64>(0)? / call.arg::<i64>(1)? as f64)
        })
        .function("echo(text: string) -> string", |_, call| Ok(call.arg::<String>(0)?))
        .function("knock(who: Entity)", |_, call| {
            let who: EntityRef = call.arg(0)?;
            call.queue(Fire::new(&who, "Ring").arg(7).by(&who));
            Ok(())
        })
        .function::<()>("refuse()", |_, _| Err("no luck".into()))
        .on_event(|trace, event| {
            *trace += &format!("{} {} {}\n", event.tick, event.depth, event.kind)
        })
        .tracing()
}

fn require(name: &str, actual: &[u8]) -> Result {
    let path = format!("tests/bindings/{name}");
    if std::env::var_os("TICKWIRE_BLESS").is_some() {
        fs::write(&path, actual)?;
    }
    assert_eq!(std::str::from_utf8(actual)?, fs::read_to_string(path)?, "{name} differs");
    Ok(())
}

#[test]
fn rust_gives_the_expected_trace_and_save() -> Result {
    let mut options = Options::default();
    options.seed = 7;
    let level = Level::load("tests/bindings/level.wire", &options, &Disk)?;
    let mut simulation = Simulation::start(&level, host(String::new()))?;
    let int = |word: &str| word.parse::<i64>().map(Value::Int);
    for line in include_str!("inputs.txt").lines() {
        match Vec::from_iter(line.split(' '))[..] {
            ["tick", count] => (0..count.parse()?).for_each(|_: u32| simulation.tick()),
            ["move", who, x, y, z] => {
                let to = Vec3::new(x.parse()?, y.parse()?, z.parse()?);
                simulation.set(&simulation.entity(who)?, "origin", to)?;
            }
            ["flag", name, number] => simulation.set_flag(name, int(number)?)?,
            ["copy", from, key, to] => {
                let value = simulation.get(&simulation.entity(from)?, key)?;
                simulation.set(&simulation.entity(to)?, key, value)?;
            }
            ["fire", name, input] => simulation.fire(Fire::new(name, input))?,
            ["fire", name, input, number] => {
                simulation.fire(Fire::new(name, input).arg(int(number)?))?;
            }
            ["perform", action, number] => {
                let is_allowed =
                    simulation.perform(&simulation.world(), action, &[int(number)?])?;
                *simulation.game_mut() += if is_allowed { "allowed\n" } else { "refused\n" };
            }
            ["save"] => require("expected.save", &simulation.save()?)?,
            ["resume"] => {
                let save = fs::read("tests/bindings/expected.save")?;
                let host = simulation.into_host();
                simulation = Simulation::resume(&level, host, &save, IfChanged::Refuse)?.0;
            }
            _ => panic!("unknown input: {line}"),
        }
    }
    require("expected.trace", simulation.game().as_bytes())
}
