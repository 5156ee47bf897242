//! Groups of options that several subcommands share.

use std::path::{Path, PathBuf};

use clap::builder::{PossibleValuesParser, TypedValueParser};

use crate::maps::Game;
use crate::session::Recipe;
use crate::{check, limits, load};

/// How a level's files are read.
#[derive(Clone, clap::Args)]
#[command(next_help_heading = "Maps")]
pub struct MapOptions {
    /// The game whose classes a map uses [default: detected from the file]
    #[arg(long, value_parser = games(), ignore_case = true)]
    pub game: Option<Game>,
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
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u32).range(1..=i64::from(limits::TICKRATE)))]
    pub tickrate: Option<u32>,
    #[command(flatten)]
    pub map: MapOptions,
}

impl MapOptions {
    pub fn recipe(&self, level: Option<&Path>) -> Recipe {
        let load = load::Options { game: self.game, fgd: self.fgd.clone(), ..Default::default() };
        Recipe { path: level.map(Into::into), load, ..Recipe::default() }
    }
}

impl LevelOptions {
    pub fn recipe(&self, level: Option<&Path>) -> Recipe {
        let check = check::Options { set: self.set.clone(), tickrate: self.tickrate };
        Recipe { check, seed: self.seed, ..self.map.recipe(level) }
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

fn games() -> impl TypedValueParser<Value = Game> {
    PossibleValuesParser::new(Game::ALL.map(Game::name)).try_map(|name| name.parse::<Game>())
}
