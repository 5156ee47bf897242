//! `tickwire run`

use std::path::PathBuf;

use super::level::{self, Opened};
use super::options::LevelOptions;
use super::terminal::Terminal;
use super::{Outcome, Output, files};
use crate::load::Disk;
use crate::session::{Script, Session, Settings};

#[derive(clap::Args)]
pub struct Args {
    /// How to print the trace
    #[arg(long, value_enum, default_value_t)]
    format: Format,
    /// Print only what `print` prints, and faults
    #[arg(long, short)]
    quiet: bool,
    #[command(flatten)]
    play: Play,
}

#[derive(Clone, Copy, Default, PartialEq, clap::ValueEnum)]
pub enum Format {
    #[default]
    Text,
    /// One JSON object for each event
    #[value(alias = "json")]
    Jsonl,
}

/// A level, and what to do with it.
#[derive(clap::Args)]
pub struct Play {
    /// A `.wire`, `.map`, `.bsp` or `.ent` file, or a scenario whose steps run first
    level: PathBuf,
    /// Run a command; may be repeated
    #[arg(short = 'e', long = "exec", value_name = "COMMAND", allow_hyphen_values = true)]
    commands: Vec<String>,
    /// Run the commands in a file, after those of `-e`; `-` is standard input
    #[arg(long, value_name = "FILE")]
    script: Option<PathBuf>,
    /// Then run this many ticks [default with no commands: until nothing is pending]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(i64).range(0..))]
    ticks: Option<i64>,
    #[command(flatten)]
    options: LevelOptions,
}

impl Play {
    /// Opens the level, with every script that is to run.
    pub fn open(&self, out: &mut Output) -> Outcome<Opened> {
        let given = self.commands.iter().map(|command| Script::new("-e", command.clone()));
        let mut scripts: Vec<_> = given.collect();
        if let Some(path) = &self.script {
            let file_size = self.options.file_size();
            scripts.push(if level::is_yaml(path) {
                level::scenario(path, file_size)?.script
            } else {
                let text = files::read_text(path, file_size)?;
                Script { path: Some(path.clone()), ..Script::new(files::name_of(path), text) }
            });
        }
        if let Some(ticks) = self.ticks {
            scripts.push(Script::new("--ticks", format!("tick {ticks}")));
        }
        let mut opened = level::open(Some(&self.level), &self.options, out)?;
        opened.scripts.extend(scripts);
        Ok(opened)
    }
}

/// Runs the scripts, or without any, runs until nothing is pending.
pub fn play<'a>(opened: Opened, settings: Settings, terminal: &'a mut Terminal) -> Session<'a> {
    let mut session = Session::start(opened.build, settings, terminal, &Disk);
    for script in &opened.scripts {
        session.execute(script);
    }
    if opened.scripts.is_empty() {
        session.run_to_rest();
    }
    session.summarise();
    session
}

pub fn run(args: Args, out: &mut Output) -> Outcome {
    let opened = args.play.open(out)?;
    let settings = Settings {
        is_json: args.format == Format::Jsonl,
        is_quiet: args.quiet,
        ..Settings::for_scripts(&opened.scripts)
    };
    let mut terminal = Terminal::new(out);
    let session = play(opened, settings, &mut terminal);
    let failures = session.failures();
    // The process is about to end, and freeing a large world piece by piece takes time.
    std::mem::forget(session);
    Ok(failures.into())
}
