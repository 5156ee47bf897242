//! The games that have a library, and telling from a map which one it is for.

use std::fmt;
use std::str::FromStr;

use rustc_hash::FxHashSet;

use super::{CLASSNAME, Map};

/// The classnames and keys that give each game away.
const SIGNS: &str = include_str!("../std/signs.txt");

/// A game whose maps can be loaded.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Game {
    /// Half-Life.
    HalfLife,
    /// Half-Life Featureful, a base for mods.
    Featureful,
    /// Sven Co-op.
    Sven,
    /// Quake.
    Quake,
}

impl Game {
    pub(crate) const ALL: [Self; 4] = [Self::HalfLife, Self::Featureful, Self::Sven, Self::Quake];

    /// As `--game` spells it.
    pub(crate) fn name(self) -> &'static str {
        match self {
            Self::HalfLife => "halflife",
            Self::Featureful => "featureful",
            Self::Sven => "sven",
            Self::Quake => "quake",
        }
    }

    /// Quake's engine minds the letter case of a key but not spaces after it, and keeps an empty value.
    pub(crate) fn reads_pairs_exactly(self) -> bool {
        self == Self::Quake
    }

    /// As `use` spells its library.
    pub(crate) fn library(self) -> &'static str {
        match self {
            Self::HalfLife => "std.goldsrc",
            Self::Featureful => "std.featureful",
            Self::Sven => "std.sven",
            Self::Quake => "std.quake",
        }
    }

    pub(super) fn detect(map: &Map) -> Self {
        let pairs = map.blocks.iter().flat_map(|block| &block.pairs);
        let words: FxHashSet<&[u8]> = pairs
            .map(|pair| if pair.key.bytes == CLASSNAME { &pair.value } else { &pair.key })
            .map(|word| &word.bytes[..])
            .collect();
        let [half_life, featureful, sven, quake] = Self::ALL.map(|game| game.count_signs(&words));
        let is_quake = match map.engine.or_else(|| engine_in_heading(&map.text.bytes)) {
            Some(engine) => engine == Self::Quake,
            None => quake > half_life + featureful + sven,
        };
        match (is_quake, featureful, sven) {
            (true, ..) => Self::Quake,
            (_, 0, 0) => Self::HalfLife,
            _ if featureful > sven => Self::Featureful,
            _ => Self::Sven,
        }
    }

    fn count_signs(self, words: &FxHashSet<&[u8]>) -> usize {
        let lines = SIGNS.lines().filter_map(|line| line.strip_prefix(self.name()));
        let is_present = |sign: &&str| match sign.strip_suffix('*') {
            Some(prefix) => words.iter().any(|word| word.starts_with(prefix.as_bytes())),
            None => words.contains(sign.as_bytes()),
        };
        lines.flat_map(str::split_whitespace).filter(is_present).count()
    }
}

/// TrenchBroom names the game on a map's first line.
fn engine_in_heading(text: &[u8]) -> Option<Game> {
    let line = text.strip_prefix(b"// Game: ")?.split(|&byte| byte == b'\n').next()?;
    match line.trim_ascii() {
        b"Quake" => Some(Game::Quake),
        b"Half-Life" => Some(Game::HalfLife),
        _ => None,
    }
}

impl fmt::Display for Game {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.name())
    }
}

impl FromStr for Game {
    type Err = String;

    fn from_str(name: &str) -> Result<Self, String> {
        let found = Self::ALL.into_iter().find(|game| game.name().eq_ignore_ascii_case(name));
        found.ok_or_else(|| format!("the games are {}", Self::ALL.map(Self::name).join(", ")))
    }
}
