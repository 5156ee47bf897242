//! `tickwire export`

use std::path::{Path, PathBuf};

use super::files::WriteOptions;
use super::options::LoadOptions;
use super::{Failure, Outcome, Output, files, level};
use crate::maps::Format;
use crate::write::Kind;

#[derive(clap::Args)]
pub struct Args {
    /// Wire on a game's library, as `import` writes it, or a map
    level: PathBuf,
    /// Write a copy of this `.map`, with its brushes and the level's entities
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
    refuse_wrong_formats(into.as_deref(), &output)?;

    let config = options.config(&level);
    let file_size = config.options.limits.file_size;
    let level = level::check_without_errors(config, out)?;
    let bytes = into.as_deref().map(|path| files::read(path, file_size)).transpose()?;
    let name = into.as_deref().map(Path::to_string_lossy);
    let exported = level.export(name.as_deref().zip(bytes.as_deref()))?;
    let inputs = [level.paths(), into.as_slice()].concat();
    let kind = into.as_deref().map_or(Kind::Entities, Kind::CopyOf);
    out.write_converted(Some(write.to(&output, &inputs)), kind, &exported)
}

pub fn refuse_wrong_formats(into: Option<&Path>, output: &Path) -> Outcome<()> {
    into.into_iter().chain([output]).try_for_each(files::refuse_editor_file)?;
    let problem = match (into.map(Format::of), Format::of(output)) {
        (Some(None), _) => "`--into` takes a `.map` or an `.ent`",
        (Some(Some(Format::Bsp)), _) | (_, Some(Format::Bsp)) => {
            "a `.bsp` cannot be written; export an `.ent`, and put it in with `ripent`"
        }
        (None, Some(Format::Map)) => "a `.map` needs its brushes; name their file with `--into`",
        (Some(Some(Format::Ent)), Some(Format::Map)) => {
            "a `.map` needs its brushes, and an `.ent` has none to give it"
        }
        (Some(Some(Format::Map)), Some(Format::Ent)) => {
            "an `.ent` cannot hold a map's brushes; write a `.map`, or leave out `--into`"
        }
        _ => return Ok(()),
    };
    Err(Failure::wrong_call(problem))
}
