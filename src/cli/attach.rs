//! `tickwire attach`

use std::path::{Path, PathBuf};

use super::run::Format;
use super::{Failure, Outcome, Output, repl};
use crate::live::{Address, Client, games_folder, running_games};
use crate::load::Disk;
use crate::tools::session::{Console, NoConsole, Session, Settings};

#[derive(clap::Args)]
pub struct Args {
    /// The game's process id, its port or its level's name, if several are running
    game: Option<String>,
    /// Where the paths of the level's files start, for `reload` [default: the game's own folder]
    #[arg(long, value_name = "FOLDER")]
    folder: Option<PathBuf>,
    /// Reload whenever a file of the level is saved
    #[arg(long)]
    watch: bool,
    /// How to print the trace and the answers
    #[arg(long, value_enum, default_value_t)]
    format: Format,
}

pub fn run(args: Args, out: &mut Output) -> Outcome {
    let game = find(args.game.as_deref())?;
    let folder = args.folder.unwrap_or_else(|| game.folder.clone().into());
    let keyboard = repl::Keyboard::take(out);
    let mut session = open(&game, &folder, args.format == Format::Jsonl, out)?;
    let greeting = format!("attached to {} at tick {}", describe(&game), session.now());
    session.console().note(&greeting);
    let watched = args.watch.then_some(folder);
    repl::converse(session, keyboard, watched, crate::Limits::default().file_size)
}

/// A session that has caught up with the game, and has shown nothing of its past.
pub fn open<'a>(
    game: &Address,
    folder: &Path,
    is_json: bool,
    console: &'a mut dyn Console,
) -> Outcome<Session<'a>> {
    let (client, replay) = Client::connect(game, folder.into())?;
    let (settings, mut silent) =
        (Settings { is_json, ..Settings::for_prompt(replay.level()) }, NoConsole);
    let mut session = Session::replay(replay, settings, &mut silent, &Disk).connect(console, &Disk);
    if session.failures().failed_commands > 0 {
        return Err(Failure::wrong_call("the game's past cannot be played again here"));
    }
    session.attach(Box::new(client));
    Ok(session)
}

pub fn find(wanted: Option<&str>) -> Outcome<Address> {
    let folder = games_folder().map_err(Failure::wrong_call)?;
    let mut games = running_games(&folder);
    let all = Vec::from_iter(games.iter().map(describe)).join("; ");
    games.retain(|game| {
        let stem = Path::new(&game.level).file_stem().unwrap_or_default().to_string_lossy();
        let names = [&game.process.to_string(), &game.port.to_string(), &game.level, &*stem];
        wanted.is_none_or(|wanted| names.contains(&wanted))
    });
    Err(Failure::wrong_call(match games.len() {
        1 => return Ok(games.remove(0)),
        0 if all.is_empty() => format!(
            "no game is listening, by what is in {}; a game does so after `Simulation::listen`",
            folder.display()
        ),
        0 => format!("there is no such game; these are listening: {all}"),
        _ => format!("name one of these games by its level, process or port: {all}"),
    }))
}

fn describe(game: &Address) -> String {
    format!("{} (process {}, port {})", game.level, game.process, game.port)
}
