//! `tickwire view`

use std::io::IsTerminal;
use std::path::PathBuf;

use super::files::WriteOptions;
use super::graph::Narrowing;
use super::run::{self, Play};
use super::terminal::Terminal;
use super::{Failure, Outcome, Output, level};
use crate::check::counted;
use crate::graph;
use crate::session::{Failures, Recording, Settings};
use crate::write::Kind;

#[derive(clap::Args)]
pub struct Args {
    /// Write to this file instead of standard output
    #[arg(short, long, value_name = "FILE")]
    output: Option<PathBuf>,
    #[command(flatten)]
    write: WriteOptions,
    #[command(flatten)]
    narrowing: Narrowing,
    #[command(flatten)]
    play: Play,
}

pub fn run(args: Args, out: &mut Output) -> Outcome {
    if args.output.is_none() && std::io::stdout().is_terminal() {
        return Err(Failure::wrong_call("name a file for the page, as in `-o run.html`"));
    }
    let opened = args.play.open(out)?;
    let picture = if args.narrowing.rooms {
        args.narrowing.floor_plan(&opened.build)?
    } else {
        args.narrowing.wiring(&level::check(opened.build.config.clone())?)?
    };

    let file = args.output.map(|path| args.write.to(&path, &opened.inputs()));
    let settings = Settings { is_quiet: true, ..Settings::for_scripts(&opened.scripts) };
    let mut terminal = Terminal::new(out);
    terminal.is_mute = true;
    let session = run::play(opened, settings, &mut terminal);
    let (failures, recording) = (session.failures(), session.recording());
    drop(session);

    let notice = notice(failures, &recording);
    let page = graph::page(&picture.0, &recording, &notice).map_err(Failure::wrong_call)?;
    out.write_to(file, Kind::Page, page.as_bytes())?;
    if !notice.is_empty() {
        out.note(notice);
    }
    Ok(failures.into())
}

fn notice(failures: Failures, recording: &Recording) -> String {
    let Failures { failed_commands: failed, faults, breaches, .. } = failures;
    let cut = format!("the page is full at tick {}, and leaves out the rest", recording.last_tick);
    let parts = [
        (failed > 0).then(|| format!("{} failed", counted(failed, "command"))),
        (faults > 0).then(|| format!("the run had {}", counted(faults, "fault"))),
        (breaches > 0).then(|| format!("the run broke {}", counted(breaches, "invariant"))),
        recording.is_cut.then_some(cut),
    ];
    parts.into_iter().flatten().collect::<Vec<_>>().join("; ")
}
