//! The options of a level and of a search, as JavaScript gives them.

use std::collections::BTreeMap;
use std::path::PathBuf;

use serde::Deserialize;
use tickwire::tools::{CheckedLevel, search};
use tickwire::{Limit, Options};

use crate::host::Files;
use crate::results::{Failure, Result};

/// A level's file, which is read unless its bytes come with the request.
#[derive(Deserialize)]
pub struct Source {
    path: PathBuf,
    has_bytes: bool,
    options: GivenOptions,
}

impl Source {
    pub fn check(self, bytes: &[u8]) -> Result<CheckedLevel> {
        let options = self.options.read()?;
        Ok(if self.has_bytes {
            CheckedLevel::from_bytes(self.path, bytes, &options, &Files)?
        } else {
            CheckedLevel::load(self.path, &options, &Files)?
        })
    }
}

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct GivenOptions {
    flags: Vec<(String, String)>,
    /// In digits, since it has 64 bits.
    seed: Option<String>,
    tickrate: Option<u32>,
    game: Option<String>,
    mode: Option<String>,
    fgd: Vec<PathBuf>,
    roots: Vec<PathBuf>,
    limits: BTreeMap<String, u64>,
}

impl GivenOptions {
    pub fn read(self) -> Result<Options> {
        let (wrong, mut options) = (|why: String| Failure::new("Options", why), Options::default());
        if let Some(seed) = self.seed {
            let parsed = seed.parse().map_err(|_| format!("the seed {seed} is no 64-bit count"));
            options.seed = parsed.map_err(wrong)?;
        }
        options.game = self.game.map(|name| name.parse()).transpose().map_err(wrong)?;
        options.mode = self.mode.map(|name| name.parse()).transpose().map_err(wrong)?;
        (options.flags, options.tickrate) = (self.flags, self.tickrate);
        (options.fgd, options.roots) = (self.fgd, self.roots);
        for (name, value) in self.limits {
            let limit = Limit::named(&name).ok_or_else(|| format!("there is no limit `{name}`"));
            options.limits.set(limit.map_err(wrong)?, value.try_into().unwrap_or(usize::MAX));
        }
        Ok(options)
    }
}

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields, rename_all = "camelCase")]
pub struct GivenSearch {
    goals: Vec<String>,
    grain: Option<u64>,
    reduction: Option<Reduction>,
    max_states: Option<usize>,
    max_memory: Option<usize>,
}

#[derive(Deserialize)]
#[serde(rename_all = "lowercase")]
enum Reduction {
    Auto,
    Slice,
    Sets,
    None,
}

impl From<GivenSearch> for search::Options {
    fn from(given: GivenSearch) -> Self {
        let mut options = Self::default();
        (options.goals, options.max_states) = (given.goals, given.max_states);
        options.grain = given.grain.unwrap_or(options.grain);
        options.max_memory = given.max_memory.unwrap_or(options.max_memory);
        options.reduction = match given.reduction {
            Some(Reduction::Auto) => search::Reduction::Auto,
            Some(Reduction::Slice) => search::Reduction::Slice,
            Some(Reduction::Sets) => search::Reduction::Sets,
            Some(Reduction::None) => search::Reduction::None,
            None => options.reduction,
        };
        options
    }
}
