//! `tickwire run`

use std::path::PathBuf;

use super::level::{self, Opened};
use super::options::LevelOptions;
use super::{Outcome, Output, files};
use crate::tools::session::{Script, Session, Settings};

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
    /// A `.wire`, `.map`, `.bsp` or `.ent` file, or a scenario or recording whose steps run first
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
                let mut script = Script::new(files::name_of(path), text);
                script.path = Some(path.clone());
                script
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
pub fn play(opened: Opened, is_quiet: bool, format: Format, out: &mut Output) -> Session<'_> {
    let mut settings = Settings::for_scripts(&opened.scripts);
    (settings.is_quiet, settings.is_json) = (is_quiet, format == Format::Jsonl);
    let has_steps = !opened.scripts.is_empty() || opened.replay.is_some();
    let mut session = opened.play(settings, out);
    if !has_steps {
        session.run_to_rest();
    }
    session.summarise();
    session
}

pub fn run(args: Args, out: &mut Output) -> Outcome {
    let session = play(args.play.open(out)?, args.quiet, args.format, out);
    let failures = session.failures();
    // The process is about to end, and freeing a large world piece by piece takes time.
    std::mem::forget(session);
    Ok(failures.into())
}
