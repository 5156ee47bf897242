//! `tickwire view`

use std::io::IsTerminal;
use std::path::PathBuf;

use super::files::WriteOptions;
use super::graph::Narrowing;
use super::run::{self, Format, Play};
use super::{Failure, Outcome, Output, level};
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
        args.narrowing.floor_plan(&opened.level)?
    } else {
        args.narrowing.wiring(&level::check(opened.level.config().clone())?)?
    };

    let file = args.output.map(|path| args.write.to(&path, &opened.inputs()));
    out.is_mute = true;
    let session = run::play(opened, true, Format::Text, out);
    let (failures, page) = (session.failures(), session.page(&picture)?);
    drop(session);
    out.write_to(file, Kind::Page, page.html.as_bytes())?;
    if !page.notice.is_empty() {
        out.note(page.notice);
    }
    Ok(failures.into())
}
