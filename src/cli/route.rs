//! `tickwire route`

use std::cell::Cell;
use std::io::Write;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use indicatif::{HumanCount, ProgressBar};

use super::files::{self, WriteOptions};
use super::options::{Format, LevelOptions};
use super::output::{BAD, DOUBTFUL, GOOD};
use super::{Failure, Outcome, Output, Status, level};
use crate::load::has_ending;
use crate::tools::route::{Error, Progress, Report, Verdict, route};
use crate::tools::scenario::{self, Step};
use crate::write::Kind;
use crate::{Disk, Game, Level};

/// How often progress is shown. A shorter run shows none.
const PROGRESS_PERIOD: Duration = Duration::from_millis(250);

#[derive(clap::Args)]
pub struct Args {
    /// A `.map` or `.bsp` file
    map: PathBuf,
    /// Quake's skill, from 0 for easy to 3 for nightmare [default: 1]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u8).range(0..=3))]
    skill: Option<u8>,
    /// Count only the exit to this map
    #[arg(long, value_name = "MAP")]
    exit: Option<String>,
    /// Write a page (`.html`, with a `.pts` beside it), a point file (`.pts`, `.lin`) or a scenario
    /// (`.test.yaml`); may be repeated
    #[arg(short, long, visible_alias = "out", value_name = "FILE")]
    output: Vec<PathBuf>,
    #[command(flatten)]
    write: WriteOptions,
    /// How to print the result
    #[arg(long, value_enum, default_value_t)]
    format: Format,
    #[command(flatten)]
    options: LevelOptions,
}

#[derive(Clone, Copy)]
enum Product {
    Page,
    Points,
    Scenario,
}

pub fn run(args: Args, out: &mut Output) -> Outcome {
    let products = products(&args.output)?;
    let level = open(&args, out)?;
    let file = files::read(&args.map, args.options.file_size())?;

    // It draws nothing unless standard error is a terminal.
    let (bar, last) = (ProgressBar::new_spinner(), Cell::new(Instant::now()));
    let report = route(&level, &file, args.exit.as_deref(), &|progress| {
        if last.get().elapsed() >= PROGRESS_PERIOD {
            last.set(Instant::now());
            bar.set_message(match progress {
                Progress::Places(count) => format!("{} places found", HumanCount(count as u64)),
                Progress::Plays(count) => format!("{} plays tried", HumanCount(count as u64)),
            });
            bar.tick();
        }
    });
    bar.finish_and_clear();
    let report = report.map_err(|error| {
        let status =
            if matches!(error, Error::Damaged(_)) { Status::Failed } else { Status::WrongCall };
        Failure::Message(status, format!("{}: {error}", args.map.display()))
    })?;

    let (status, style) = match report.verdict {
        Verdict::Finishable => (Status::Fine, out.style(GOOD)),
        Verdict::Unfinishable => (Status::Failed, out.style(BAD)),
        Verdict::Inconclusive => (Status::Undecided, out.style(DOUBTFUL)),
    };
    match args.format {
        Format::Json => out.json(&report)?,
        Format::Text => {
            writeln!(
                out,
                "{}{style}{}{style:#}: {}",
                report.body(),
                report.verdict,
                report.summary()
            )?;
        }
    }
    for (path, product) in products {
        match make(product, &report, &level, &path) {
            Some((kind, text)) => {
                out.write_to(Some(args.write.to(&path, level.paths())), kind, text.as_bytes())?;
                out.note(format_args!("wrote {}", path.display()));
            }
            None => out.note(format_args!("there are no steps to write to {}", path.display())),
        }
    }
    Ok(status)
}

/// Only Quake's library has a skill, and the game may have to be detected first.
fn open(args: &Args, out: &mut Output) -> Outcome<Level> {
    let mut config = args.options.config(Some(&args.map));
    if let Some(skill) = args.skill {
        let detected =
            || Ok::<_, Failure>(level::check(config.clone())?.detected_game().map(|it| it.1));
        let game = config.options.game.map_or_else(detected, |game| Ok(Some(game)))?;
        if game == Some(Game::Quake) {
            config.options.flags.retain(|flag| flag.0 != "skill");
            config.options.flags.push(("skill".into(), skill.to_string()));
        }
    }
    Ok(level::check_without_errors(config, out)?.compile()?)
}

fn products(paths: &[PathBuf]) -> Outcome<Vec<(PathBuf, Product)>> {
    let mut products = vec![];
    for path in paths {
        if has_ending(path, "html") || has_ending(path, "htm") {
            products.extend([
                (path.clone(), Product::Page),
                (path.with_extension("pts"), Product::Points),
            ]);
        } else if has_ending(path, "pts") || has_ending(path, "lin") {
            products.push((path.clone(), Product::Points));
        } else if level::is_yaml(path) {
            products.push((path.clone(), Product::Scenario));
        } else {
            let name = path.display();
            return Err(Failure::wrong_call(format_args!(
                "{name} is no name for a route; end it in `.html`, `.pts` or `.test.yaml`"
            )));
        }
    }
    Ok(products)
}

fn make(
    product: Product,
    report: &Report,
    level: &Level,
    path: &Path,
) -> Option<(Kind<'static>, String)> {
    Some(match product {
        Product::Page => {
            let name = level.config().path.as_deref().and_then(Path::file_name).unwrap_or_default();
            (Kind::Page, report.page(&name.to_string_lossy()))
        }
        Product::Points => (Kind::Points, report.point_file()),
        Product::Scenario => {
            let steps = Vec::from_iter(report.script.as_ref()?.iter().cloned().map(Step::Command));
            (Kind::Route, scenario::write(level.config(), &steps, path, &Disk))
        }
    })
}
