//! `tickwire export`

use std::path::{Path, PathBuf};

use super::files::WriteOptions;
use super::options::LoadOptions;
use super::{Failure, Outcome, Output, Status, files, level};
use crate::build::CheckedLevel;
use crate::convert;
use crate::maps::{Format, write};
use crate::syntax::Diagnostic;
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

    let CheckedLevel { mut loaded, checked, config } =
        level::check_without_errors(options.config(&level), out)?;
    let mut found = vec![];
    let entities = convert::export(&loaded, &checked, &mut found);
    let text = match &into {
        _ if !found.is_empty() => vec![],
        Some(path) => {
            let map =
                (&*path.to_string_lossy(), &*files::read(path, config.load.limits.file_size)?);
            write::write_into(map, &entities, &mut loaded.sources, &mut found)
        }
        None => write::write(&entities, !convert::is_fragment(&loaded, &checked), &mut found),
    };
    out.diagnostics(&loaded.sources, &found);
    if found.iter().any(Diagnostic::is_error) {
        return Ok(Status::Failed);
    }
    loaded.paths.extend(into.clone());
    let kind = into.as_deref().map_or(Kind::Entities, Kind::CopyOf);
    out.write_to(Some(write.to(&output, &loaded.paths)), kind, &text)?;
    Ok(Status::Fine)
}

fn refuse_wrong_formats(into: Option<&Path>, output: &Path) -> Outcome<()> {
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
