//! `tickwire import`

use std::path::PathBuf;

use super::files::WriteOptions;
use super::options::LoadOptions;
use super::{Failure, Outcome, Output, files, level};
use crate::maps;
use crate::write::Kind;

#[derive(clap::Args)]
pub struct Args {
    /// A `.map`, `.bsp` or `.ent` file
    map: PathBuf,
    /// Write the Wire source here [default: standard output]
    #[arg(short, long, value_name = "FILE")]
    output: Option<PathBuf>,
    #[command(flatten)]
    write: WriteOptions,
    #[command(flatten)]
    options: LoadOptions,
}

pub fn run(Args { map, output, write, options }: Args, out: &mut Output) -> Outcome {
    files::refuse_editor_file(&map)?;
    if !maps::is_map(&map) {
        let name = map.display();
        return Err(Failure::wrong_call(format_args!("{name} is not a `.map`, `.bsp` or `.ent`")));
    }
    let level = level::check_without_errors(options.config(&map), out)?;
    let file = output.map(|path| write.to(&path, level.paths()));
    out.write_converted(file, Kind::Import, &level.import()?)
}
