//! `tickwire import`

use std::path::PathBuf;

use super::options::LoadOptions;
use super::{Failure, Outcome, Output, Status, files, level};
use crate::{convert, maps};

#[derive(clap::Args)]
pub struct Args {
    /// A `.map`, `.bsp` or `.ent` file
    map: PathBuf,
    /// Write the Wire source here [default: standard output]
    #[arg(short, long, value_name = "FILE")]
    output: Option<PathBuf>,
    #[command(flatten)]
    options: LoadOptions,
}

pub fn run(Args { map, output, options }: Args, out: &mut Output) -> Outcome {
    if !maps::is_map(&map) {
        let name = map.display();
        return Err(Failure::wrong_call(format_args!("{name} is not a `.map`, `.bsp` or `.ent`")));
    }
    let draft = level::sound_draft(&options.recipe(&map), out)?;
    out.diagnostics(&draft.loaded.sources, &draft.loaded.diagnostics);
    let name = map.file_name().unwrap_or_default().to_string_lossy();
    let source = convert::import(&draft.loaded, &draft.checked, &name);
    files::write_result(output.as_deref(), &source, out)?;
    Ok(Status::Fine)
}
