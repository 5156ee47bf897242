//! `tickwire build`

use std::io::Write;
use std::path::{Path, PathBuf};

use super::files::WriteOptions;
use super::options::LoadOptions;
use super::{Outcome, Output, Status, export, files, level};
use crate::value::escape::printable;
use crate::write::Kind;
use crate::{Disk, tools};

#[derive(clap::Args)]
pub struct Args {
    /// Wire that uses a map, and adds logic to it
    level: PathBuf,
    /// Write a copy of this `.map`, with the new entities in a layer of their own
    #[arg(long, value_name = "MAP")]
    into: Option<PathBuf>,
    /// The `.ent` or `.map` to write
    #[arg(short, long, value_name = "FILE")]
    output: PathBuf,
    #[command(flatten)]
    write: WriteOptions,
    #[command(flatten)]
    options: LoadOptions,
}

pub fn run(Args { level, into, output, write, options }: Args, out: &mut Output) -> Outcome {
    export::refuse_wrong_formats(into.as_deref(), &output)?;

    let config = options.config(&level);
    let file_size = config.options.limits.file_size;
    let bytes = into.as_deref().map(|path| files::read(path, file_size)).transpose()?;
    let name = into.as_deref().map(Path::to_string_lossy);
    let built = tools::build(config, name.as_deref().zip(bytes.as_deref()), &Disk)?;
    if let Some((map, game)) = &built.detected_game {
        level::note_game(map, *game, out);
    }
    let inputs = [&built.paths[..], into.as_slice()].concat();
    let kind = into.as_deref().map_or(Kind::Entities, Kind::CopyOf);
    let status = out.write_converted(Some(write.to(&output, &inputs)), kind, &built.map)?;
    if status == Status::Fine {
        for line in built.summary.to_string().lines() {
            writeln!(out, "{}", printable(line))?;
        }
    }
    Ok(status)
}
