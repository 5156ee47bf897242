//! `tickwire verify`

use std::io::Write;
use std::path::PathBuf;
use std::sync::atomic::Ordering;
use std::time::{Duration, Instant};

use indicatif::{HumanBytes, HumanCount, ProgressBar};

use super::files::WriteOptions;
use super::options::{Format, LevelOptions};
use super::output::{BAD, DOUBTFUL, GOOD};
use super::{Failure, Outcome, Output, Status, interrupt, level, record};
use crate::Error;
use crate::tools::search::{self, Options, Progress, Reduction, Report, Verdict};
use crate::value::time;

/// How often progress is shown. A shorter search shows none.
const PROGRESS_PERIOD: Duration = Duration::from_millis(250);

#[derive(clap::Args)]
pub struct Args {
    /// A `.wire`, `.map`, `.bsp` or `.ent` file, or a scenario that names one
    level: PathBuf,
    /// A condition that must stay in reach, or the name of one of the level's goals
    ///
    /// It replaces the level's own goals, and only what can affect it is explored.
    #[arg(long, value_name = "EXPR")]
    goal: Vec<String>,
    /// Let time pass in steps this long, such as `0.5s`, `250ms` or `30t`
    #[arg(long, value_name = "TIME")]
    grain: Option<String>,
    /// What the search may leave out
    #[arg(long, value_enum, value_name = "HOW", default_value_t = Reduction::Auto)]
    reduce: Reduction,
    /// Give up at this many states [default: 20000000, or once a value keeps growing]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u32).range(1..))]
    max_states: Option<u32>,
    /// Give up at this many MiB of states and steps [default: 1024, or half of what is free]
    #[arg(long, value_name = "MIB", value_parser = clap::value_parser!(u32).range(1..))]
    max_memory: Option<u32>,
    /// Write the first finding, or else the shortest win, as a scenario
    #[arg(long, short, value_name = "FILE")]
    out: Option<PathBuf>,
    #[command(flatten)]
    write: WriteOptions,
    /// How to print the result
    #[arg(long, value_enum, default_value_t)]
    format: Format,
    #[command(flatten)]
    options: LevelOptions,
}

pub fn run(args: Args, out: &mut Output) -> Outcome {
    if let Some(path) = args.out.as_deref().filter(|path| !level::is_yaml(path)) {
        let message = format!("{} is no name for a scenario; try `NAME.test.yaml`", path.display());
        return Err(Failure::wrong_call(message));
    }
    let opened = level::open(Some(&args.level), &args.options, out)?;
    let file = args.out.map(|path| args.write.to(&path, &opened.inputs()));
    let (level, mut options) = (opened.level, Options::default());
    options.goals = args.goal;
    options.grain = args.grain.map_or(Ok(1), |text| grain(&text, level.tickrate()))?;
    options.reduction = args.reduce;
    options.max_states = args.max_states.map(|states| states as usize);
    options.max_memory =
        args.max_memory.map_or_else(spare_memory, |mib| (mib as usize).saturating_mul(1 << 20));
    if options.goals.is_empty() && !level.has_properties() {
        out.note("there is no goal and no invariant, so only faults are looked for; see `--goal`");
    }

    let mut spinner = Spinner { bar: None, last: Instant::now() };
    let report = search::verify(&level, &options, |progress| spinner.should_stop(progress));
    if let Some(bar) = spinner.bar {
        bar.finish_and_clear();
    }
    let report = report.map_err(|error| match error {
        Error::Invalid(errors) => Failure::Source(Status::WrongCall, errors),
        error => error.into(),
    })?;
    match args.format {
        Format::Json => out.json(&report)?,
        Format::Text => print(&report, out)?,
    }
    if let Some(file) = file {
        record::write_finding(report.script(), &level, file, out)?;
    }
    Ok(match report.verdict {
        Verdict::Proved => Status::Fine,
        Verdict::Violated => Status::Failed,
        Verdict::Inconclusive => Status::Undecided,
    })
}

/// The default limit, or less if Linux says that the machine, the container or the process has
/// not twice as much.
fn spare_memory() -> usize {
    let number = |file: &str, label: &str, unit: usize| {
        let text = std::fs::read_to_string(file).ok()?;
        let rest = text.lines().find_map(|line| line.strip_prefix(label))?;
        rest.split_whitespace().next()?.parse::<usize>().ok()?.checked_mul(unit)
    };
    let in_use = number("/proc/self/status", "VmSize:", 1024).unwrap_or(0);
    let bounds = [
        number("/proc/meminfo", "MemAvailable:", 1024),
        number("/sys/fs/cgroup/memory.max", "", 1),
        number("/proc/self/limits", "Max address space", 1).map(|all| all.saturating_sub(in_use)),
    ];
    bounds
        .into_iter()
        .flatten()
        .map(|bytes| bytes / 2)
        .fold(Options::default().max_memory, usize::min)
}

/// A bare number counts ticks, as it does after `tick`.
fn grain(text: &str, rate: u32) -> Outcome<u64> {
    let (amount, unit) =
        text.split_at(text.find(|c: char| !c.is_ascii_digit() && c != '.').unwrap_or(text.len()));
    let ticks = match unit {
        _ if amount.parse::<f64>().is_err() => None,
        "" | "t" => time::seconds_literal(amount, 1).ok(),
        "s" => time::seconds_literal(amount, rate).ok(),
        "ms" => time::milliseconds_literal(amount, rate).ok(),
        _ => None,
    };
    ticks.filter(|&ticks| ticks > 0).map(|ticks| ticks as u64).ok_or_else(|| {
        Failure::wrong_call(format_args!(
            "`--grain {text}` is no positive time; write it as in `0.5s` or `30t`"
        ))
    })
}

struct Spinner {
    /// It draws nothing unless standard error is a terminal.
    bar: Option<ProgressBar>,
    last: Instant,
}

impl Spinner {
    fn should_stop(&mut self, Progress { explored, found, memory }: Progress) -> bool {
        if self.last.elapsed() >= PROGRESS_PERIOD {
            self.last = Instant::now();
            let [found, waiting] = [found, found - explored].map(|count| HumanCount(count as u64));
            let bar = self.bar.get_or_insert_with(ProgressBar::new_spinner);
            bar.set_message(format!(
                "{found} states, {waiting} to explore, {}",
                HumanBytes(memory as u64)
            ));
            bar.tick();
        }
        interrupt::flag().load(Ordering::Relaxed)
    }
}

fn print(report: &Report, out: &mut Output) -> Outcome<()> {
    let style = out.style(match report.verdict {
        Verdict::Proved => GOOD,
        Verdict::Violated => BAD,
        Verdict::Inconclusive => DOUBTFUL,
    });
    Ok(writeln!(out, "{}{style}{}{style:#}: {}", report.body(), report.verdict, report.summary())?)
}
