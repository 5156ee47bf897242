//! A tiny terminal game with Tickwire inside: `cargo run --example crypt --no-default-features`.
//!
//! The game owns the loop, the player's movement and the screen. All else is in crypt.wire.

use std::error::Error;
use std::io::{self, BufRead, Write};
use std::path::Path;
use std::{env, fs};

use tickwire::{EntityRef, EventKind, Host, IfChanged, Level, Options, Simulation, Vec3};

type Result<T = ()> = std::result::Result<T, Box<dyn Error>>;

const HELP: &str = "a left, d right, e pull, . wait, s save, l load, q quit; then Enter";
const WIDTH: usize = 10;

/// What the level's calls and events can change.
#[derive(Default)]
struct Game {
    strength: i64,
    messages: Vec<String>,
    has_won: bool,
}

fn host() -> Host<Game> {
    Host::new(Game { strength: 2, ..Game::default() })
        .function("sound(name: string)", |game, call| {
            game.messages.push(format!("*{}*", call.arg::<String>(0)?));
            Ok(())
        })
        .function("strength() -> int", |game, _| Ok(game.strength))
        .tracing()
        .on_event(|game, event| match &event.kind {
            EventKind::Emit { output, .. } => match output.as_str() {
                "OnOpened" => game.messages.push("The gate rises.".into()),
                "OnClosed" => game.messages.push("The gate falls.".into()),
                "OnWon" => game.has_won = true,
                _ => {}
            },
            EventKind::Fault { message, .. } => game.messages.push(format!("fault: {message}")),
            _ => {}
        })
}

fn main() -> Result {
    play(io::stdin().lock(), io::stdout(), &env::temp_dir().join("crypt.save"))
}

fn play(keys: impl BufRead, mut screen: impl Write, save: &Path) -> Result {
    let level = Level::from_text(include_str!("crypt.wire"), &Options::default())?;
    let mut simulation = Simulation::start(&level, host())?;
    writeln!(screen, "{HELP}\n{}", draw(&mut simulation)?)?;
    for line in keys.lines() {
        for key in line?.chars() {
            if key == 'q' {
                return Ok(());
            }
            if let Err(error) = press(&mut simulation, key, save) {
                simulation.game_mut().messages.push(error.to_string());
            }
            if simulation.game().has_won {
                return Ok(writeln!(screen, "{} You have the gem!", draw(&mut simulation)?)?);
            }
        }
        writeln!(screen, "{}", draw(&mut simulation)?)?;
    }
    Ok(())
}

/// Each move takes one tick.
fn press(simulation: &mut Simulation<Game>, key: char, save: &Path) -> Result {
    match key {
        'a' => walk(simulation, -1.0)?,
        'd' => walk(simulation, 1.0)?,
        'e' if simulation.perform(&simulation.entity("lever")?, "Pull", &[])? => {}
        'e' => return Err("There is nothing to pull here.".into()),
        '.' => {}
        's' => return write_whole(save, &simulation.save()?),
        'l' => {
            let notes = simulation.load(&fs::read(save)?, IfChanged::Drop)?;
            simulation.game_mut().messages.extend(notes);
            return Ok(());
        }
        _ => return Err(HELP.into()),
    }
    simulation.tick();
    Ok(())
}

/// Tickwire has no physics, so it is the game that keeps the player out of walls.
fn walk(simulation: &mut Simulation<Game>, step: f64) -> Result {
    let player = simulation.entity("player")?;
    let x = (position(simulation, &player)? + step).clamp(0.0, WIDTH as f64 - 1.0);
    for thing in simulation.find("*") {
        if position(simulation, &thing)? == x && simulation.get(&thing, "solid")?.try_into()? {
            return Ok(());
        }
    }
    Ok(simulation.set(&player, "origin", Vec3::new(x, 0.0, 0.0))?)
}

fn position(simulation: &Simulation<Game>, entity: &EntityRef) -> Result<f64> {
    Ok(Vec3::try_from(simulation.get(entity, "origin")?)?.x)
}

/// The corridor, with the player in front, and what has happened since it was last drawn.
fn draw(simulation: &mut Simulation<Game>) -> Result<String> {
    let mut cells = vec![".".to_owned(); WIDTH];
    for thing in simulation.find("*").iter().rev() {
        if let Ok(glyph) = simulation.get(thing, "glyph") {
            cells[position(simulation, thing)? as usize] = glyph.try_into()?;
        }
    }
    let messages = std::mem::take(&mut simulation.game_mut().messages);
    Ok([vec![format!("[{}]", cells.concat())], messages].concat().join(" "))
}

/// A failure half way leaves the old save as it was.
fn write_whole(path: &Path, bytes: &[u8]) -> Result {
    let draft = path.with_extension("draft");
    fs::write(&draft, bytes)?;
    Ok(fs::rename(draft, path)?)
}

#[test]
fn a_player_who_is_too_slow_loads_and_wins() -> Result {
    let (folder, mut screen) = (tempfile::tempdir()?, vec![]);
    let keys = "e\nddddddd\naaae\nds\n......\nddd\nl\nddddd\n";
    play(keys.as_bytes(), &mut screen, &folder.path().join("crypt.save"))?;
    let expected = [
        HELP,
        "[@./...#.*.]",
        "[@./...#.*.] There is nothing to pull here.",
        "[../..@#.*.]",
        "[..@..._.*.] *clank* The gate rises.",
        "[../@.._.*.]",
        "[../@..#.*.] The gate falls.",
        "[../..@#.*.]",
        "[../@.._.*.]",
        "[../..._.@.] *fanfare* You have the gem!",
    ];
    assert_eq!(Vec::from_iter(String::from_utf8(screen)?.lines()), expected);
    Ok(())
}
