//! Groups of options that several subcommands share.

use std::path::{Path, PathBuf};

use clap::builder::{PossibleValuesParser, TypedValueParser};
use clap::value_parser;

use super::limits::LimitOptions;
use crate::limits::TICKRATE;
use crate::tools::BuildConfig;
use crate::{Game, Mode, Options};

/// How a level's files are read.
#[derive(Clone, Default, clap::Args)]
#[command(next_help_heading = "Maps")]
pub struct LoadOptions {
    /// The game whose classes a map uses [default: detected from the file]
    #[arg(long, value_parser = games(), ignore_case = true)]
    game: Option<Game>,
    /// Add a mod's classes from an FGD file
    #[arg(long, value_name = "FILE")]
    fgd: Vec<PathBuf>,
    #[command(flatten)]
    roots: RootOptions,
    #[command(flatten)]
    limits: LimitOptions,
}

#[derive(Clone, Default, clap::Args)]
#[command(next_help_heading = "Files")]
pub struct RootOptions {
    /// Let levels use the files in this folder, besides their own and the present one; may be repeated
    #[arg(long, value_name = "FOLDER", value_parser = folder)]
    root: Vec<PathBuf>,
}

impl RootOptions {
    pub fn folders(&self) -> Vec<PathBuf> {
        [&[".".into()], &self.root[..]].concat()
    }
}

/// How a level starts.
#[derive(Clone, Default, clap::Args)]
#[command(next_help_heading = "Level")]
pub struct LevelOptions {
    /// Give a flag another first value
    #[arg(long, value_name = "FLAG=VALUE", value_parser = setting)]
    set: Vec<(String, String)>,
    /// How a map is played, which decides what entities it has [default: single]
    #[arg(long, value_parser = modes(), ignore_case = true)]
    mode: Option<Mode>,
    /// Seed `random` and `chance`
    #[arg(long, value_name = "N")]
    seed: Option<u64>,
    /// Ticks in a second, in place of the level's own
    #[arg(long, value_name = "N", value_parser = value_parser!(u32).range(1..=i64::from(TICKRATE)))]
    tickrate: Option<u32>,
    #[command(flatten)]
    load: LoadOptions,
}

impl LoadOptions {
    pub fn config(&self, level: &Path) -> BuildConfig {
        self.over(BuildConfig::new(Some(level), &Options::default()))
    }

    fn over(&self, mut config: BuildConfig) -> BuildConfig {
        config.options.game = self.game.or(config.options.game);
        config.options.fgd.extend(self.fgd.iter().cloned());
        config.options.roots = self.roots.folders();
        config.options.limits = self.limits.limits();
        config
    }
}

impl LevelOptions {
    pub fn config(&self, level: Option<&Path>) -> BuildConfig {
        self.over(BuildConfig::new(level, &Options::default()))
    }

    /// A scenario's config, with what the command line says in place of its own.
    pub fn over(&self, mut config: BuildConfig) -> BuildConfig {
        for given in self.set.iter().cloned().chain(self.mode.map(Mode::setting)) {
            config.options.flags.retain(|own| own.0 != given.0);
            config.options.flags.push(given);
        }
        config.options.tickrate = self.tickrate.or(config.options.tickrate);
        config.options.seed = self.seed.unwrap_or(config.options.seed);
        self.load.over(config)
    }

    pub fn roots(&self) -> Vec<PathBuf> {
        self.load.roots.folders()
    }

    pub fn file_size(&self) -> usize {
        self.load.limits.limits().file_size
    }
}

#[derive(Clone, Copy, Default, PartialEq, Eq, clap::ValueEnum)]
pub enum Format {
    #[default]
    Text,
    Json,
}

fn setting(text: &str) -> Result<(String, String), &'static str> {
    let (flag, value) = text.split_once('=').ok_or("write it as in `--set coins=5`")?;
    Ok((flag.trim().to_owned(), value.to_owned()))
}

fn folder(text: &str) -> Result<PathBuf, &'static str> {
    if Path::new(text).is_dir() { Ok(text.into()) } else { Err("there is no such folder") }
}

fn modes() -> impl TypedValueParser<Value = Mode> {
    PossibleValuesParser::new(Mode::ALL.map(Mode::name)).try_map(|name| name.parse::<Mode>())
}

fn games() -> impl TypedValueParser<Value = Game> {
    PossibleValuesParser::new(Game::ALL.map(Game::name)).try_map(|name| name.parse::<Game>())
}
