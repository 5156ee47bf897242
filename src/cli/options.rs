//! Groups of options that several subcommands share.

use std::path::PathBuf;

/// How a level's files are read.
#[derive(Clone, clap::Args)]
#[command(next_help_heading = "Maps")]
pub struct MapOptions {
    /// The game whose classes a map uses [default: detected from the file]
    #[arg(long, value_parser = ["halflife", "featureful", "sven", "quake"], ignore_case = true)]
    pub game: Option<String>,
    /// Add a mod's classes from an FGD file
    #[arg(long, value_name = "FILE")]
    pub fgd: Vec<PathBuf>,
}

/// How a level starts.
#[derive(Clone, clap::Args)]
#[command(next_help_heading = "Level")]
pub struct LevelOptions {
    /// Give a flag another first value
    #[arg(long, value_name = "FLAG=VALUE", value_parser = setting)]
    pub set: Vec<(String, String)>,
    /// Seed `random` and `chance`
    #[arg(long, value_name = "N")]
    pub seed: Option<u64>,
    /// Ticks in a second, in place of the level's own
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u32).range(1..))]
    pub tickrate: Option<u32>,
    #[command(flatten)]
    pub map: MapOptions,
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
