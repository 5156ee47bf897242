//! The shortcuts for a game's frequent calls do what the general code does, and allocate nothing.

use tickwire::{Host, IfChanged, Key, Level, Limit, Options, Simulation, Value, Vec3};

use crate::Result;

const SOURCE: &str = r#"
    host fn probe(at: vec3, n: int, on: bool, x: float) -> vec3 { return at }
    flag alarm
    flag seen: vec3
    entity hero { armour: int; health: float = 9; shape = sphere(1); when health < 1 { alarm = true } }
    entity hat { parent = hero; offset = (0, 0, 1) }
    entity rat { health: float; shape = sphere(1) }
    entity pit { origin = (9, 0, 0); shape = sphere(1); trigger = true; OnTriggerEnter(who) { remove who } }
    OnTick { seen = probe(hat.origin, hero.armour, alarm, hero.health) }
"#;

fn start(source: &str) -> Result<Simulation> {
    let host = Host::new(()).function("probe(vec3, int, bool, float) -> vec3", |(), call| {
        let (at, on): (Vec3, bool) = (call.arg(0)?, call.arg(2)?);
        Ok(Vec3::new(at.x + call.arg::<i64>(1)? as f64, f64::from(on), call.arg(3)?))
    });
    Ok(Simulation::start(&Level::from_text(source, &Options::default())?, host)?)
}

#[test]
fn a_quiet_run_ends_as_a_traced_one_does() -> Result {
    let mut saves = vec![];
    for is_tracing in [false, true] {
        let mut simulation = start(SOURCE)?;
        simulation.set_tracing(is_tracing);
        let (hero, rat) = (simulation.entity("hero")?.id(), simulation.entity("rat")?.id());
        let [mut health, mut armour, mut origin] = ["health", "armour", "origin"].map(Key::new);
        simulation.set_key(rat, &mut health, &3.into())?;
        simulation.set_key(hero, &mut health, &0.5.into())?;
        assert_eq!(simulation.flag("alarm")?, true.into());
        assert_eq!(simulation.get_key(rat, &mut health)?, 3.0.into());
        assert!(simulation.set_key(hero, &mut health, &f64::NAN.into()).is_err());
        assert!(simulation.set_key(rat, &mut armour, &1.into()).is_err());
        simulation.set_key(hero, &mut armour, &10.into())?;
        simulation.set_key(hero, &mut origin, &Vec3::new(2.0, 0.0, 0.0).into())?;
        simulation.set_key(rat, &mut origin, &Vec3::new(9.0, 0.0, 0.0).into())?;
        simulation.tick();
        assert_eq!(simulation.flag("seen")?, Vec3::new(12.0, 1.0, 0.5).into());
        assert!(simulation.by_id(rat).is_err());
        saves.push(simulation.save()?);
    }
    assert_eq!(saves[0], saves[1]);
    Ok(())
}

#[test]
fn a_key_follows_a_reload() -> Result {
    let mut simulation = start(SOURCE)?;
    let (hero, mut health) = (simulation.entity("hero")?.id(), Key::new("health"));
    simulation.set_key(hero, &mut health, &4.0.into())?;
    let edited = SOURCE.replace("armour: int;", "mana: float = 1; armour: int;");
    simulation.reload(&Level::from_text(&edited, &Options::default())?, IfChanged::Drop)?;
    assert_eq!(simulation.get_key(hero, &mut health)?, 4.0.into());
    Ok(())
}

#[test]
fn a_frame_allocates_nothing() -> Result {
    let mut simulation = start(SOURCE)?;
    let (rat, mut origin) = (simulation.entity("rat")?.id(), Key::new("origin"));
    let mut frame = |y: u8| {
        let to = Value::Vec3(Vec3::new(0.0, y.into(), 0.0));
        assert!(simulation.set_key(rat, &mut origin, &to).is_ok());
        simulation.tick();
    };
    (0..100).for_each(&mut frame);
    assert_eq!(allocation_counter::measure(|| (0..100).for_each(&mut frame)).count_total, 0);
    Ok(())
}

#[test]
fn a_call_lets_go_of_its_strings() -> Result {
    let source = "
        host fn size(n: int, word: string) -> int { return 0 }
        flag total: int = 0
        OnTick { for i in 0..1000 { total += size(1, string(i)) } }
    ";
    let host = Host::new(()).function("size(int, string) -> int", |(), call| {
        Ok(call.arg::<i64>(0)? * call.arg::<String>(1)?.len() as i64)
    });
    let mut options = Options::default();
    options.limits.set(Limit::named("heap_size").ok_or("no such limit")?, 10_000);
    let mut simulation = Simulation::start(&Level::from_text(source, &options)?, host)?;
    simulation.tick();
    assert_eq!(simulation.flag("total")?, (10 + 2 * 90 + 3 * 900).into());
    Ok(())
}

#[test]
fn a_known_key_is_still_recorded_and_still_wakes() -> Result {
    let mut simulation = start(SOURCE)?;
    let (hero, mut health) = (simulation.entity("hero")?.id(), Key::new("health"));
    for (to, is_alarmed) in [(5.0, false), (4.0, false), (0.5, true)] {
        simulation.set_key(hero, &mut health, &to.into())?;
        assert_eq!(simulation.flag("alarm")?, is_alarmed.into());
    }
    simulation.record()?;
    simulation.set_key(hero, &mut health, &7.5.into())?;
    assert!(String::from_utf8(simulation.recording()?)?.contains(r#"{"set":[1,"health",7.5]}"#));
    Ok(())
}
