//! `tickwire graph`

use std::path::{Path, PathBuf};

use super::files::WriteOptions;
use super::options::LevelOptions;
use super::{Failure, Outcome, Output, Status, level};
use crate::Level;
use crate::tools::{CheckedLevel, Graph};
use crate::write::Kind;

#[derive(clap::Args)]
pub struct Args {
    /// A `.wire`, `.map`, `.bsp` or `.ent` file
    level: PathBuf,
    /// [default: by the output's extension, or else svg]
    #[arg(long, value_enum)]
    format: Option<Format>,
    /// Write to this file instead of standard output
    #[arg(short, long, value_name = "FILE")]
    output: Option<PathBuf>,
    /// Draw the state machine of a class or an entity, instead of the wiring
    #[arg(long, value_name = "CLASS", conflicts_with_all = ["around", "depth", "rooms", "fold"])]
    states: Option<String>,
    /// Draw the levels of a campaign and the ways between them, instead of the wiring
    #[arg(long, conflicts_with_all = ["around", "depth", "rooms", "states"])]
    levels: bool,
    #[command(flatten)]
    write: WriteOptions,
    #[command(flatten)]
    narrowing: Narrowing,
    #[command(flatten)]
    options: LevelOptions,
}

#[derive(clap::Args)]
pub struct Narrowing {
    /// Draw the floor plan of the rooms, instead of the wiring
    #[arg(long)]
    pub rooms: bool,
    /// Show only what leads to this entity or flag, and what follows from it. `lamp_*` and `#12` work too
    #[arg(long, value_name = "NAME")]
    around: Vec<String>,
    /// Draw this module, row or entity with parts as one node. `*` folds them all
    #[arg(long, value_name = "NAME", conflicts_with = "rooms")]
    fold: Vec<String>,
    /// How many links from there to follow
    #[arg(long, value_name = "N", default_value_t = 2, requires = "around")]
    depth: usize,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Format {
    Svg,
    Dot,
    Mermaid,
}

impl Format {
    fn of(output: Option<&Path>) -> Outcome<Self> {
        let extension = output.and_then(Path::extension).unwrap_or_default();
        match extension.to_string_lossy().to_lowercase().as_str() {
            "dot" | "gv" => Ok(Self::Dot),
            "mmd" | "mermaid" => Ok(Self::Mermaid),
            other @ ("png" | "jpg" | "jpeg" | "gif" | "webp" | "pdf") => Err(Failure::wrong_call(
                format_args!("a `.{other}` cannot be written; name an `.svg`, `.dot` or `.mmd`"),
            )),
            _ => Ok(Self::Svg),
        }
    }
}

impl Narrowing {
    pub fn wiring(&self, level: &CheckedLevel) -> Outcome<Graph> {
        let around: Vec<_> = self.around.iter().map(String::as_str).collect();
        let mut graph = level.wiring(&around, self.depth)?;
        for name in &self.fold {
            graph.fold(name)?;
        }
        Ok(graph)
    }

    pub fn floor_plan(&self, level: &Level) -> Outcome<Graph> {
        let around: Vec<_> = self.around.iter().map(String::as_str).collect();
        Ok(level.floor_plan(&around, self.depth)?)
    }
}

pub fn run(args: Args, out: &mut Output) -> Outcome {
    let format = args.format.map_or_else(|| Format::of(args.output.as_deref()), Ok)?;
    let level = level::check_without_errors(args.options.config(Some(&args.level)), out)?;
    let file = args.output.map(|path| args.write.to(&path, level.paths()));
    let graph = match &args.states {
        Some(class) => level.states(class)?,
        None if args.levels => level.levels()?,
        None if args.narrowing.rooms => args.narrowing.floor_plan(&level.compile()?)?,
        None => args.narrowing.wiring(&level)?,
    };
    if !graph.is_wired() && !args.narrowing.rooms {
        out.note("nothing here is wired");
    }
    let text = match format {
        Format::Dot => graph.dot(),
        Format::Mermaid => {
            if let Some(excess) = graph.mermaid_excess() {
                out.note(format_args!("{excess}; narrow it with `--around NAME`, or write SVG"));
            }
            graph.mermaid()
        }
        Format::Svg => graph.svg()?,
    };
    out.write_to(file, Kind::Picture, text.as_bytes())?;
    Ok(Status::Fine)
}
