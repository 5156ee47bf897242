//! How a map is played. What that changes is up to the game's library, which reads a flag.

use std::str::FromStr;

use crate::value::Value;

/// How a map is played, which decides what entities it has.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Mode {
    /// One player.
    #[default]
    Single,
    /// Players together, against the monsters.
    Coop,
    /// Players against one another.
    Deathmatch,
}

impl Mode {
    pub(crate) const ALL: [Self; 3] = [Self::Single, Self::Coop, Self::Deathmatch];
    pub(crate) const FLAG: &str = "game_mode";

    /// As `--mode` spells it.
    pub(crate) fn name(self) -> &'static str {
        match self {
            Self::Single => "single",
            Self::Coop => "coop",
            Self::Deathmatch => "deathmatch",
        }
    }

    /// Whether the flag has this value.
    pub(crate) fn is(self, value: &Value) -> bool {
        matches!(value, Value::Enum { name, .. } if name.eq_ignore_ascii_case(self.name()))
    }

    /// The flag that the libraries read, and its value in Wire.
    pub(crate) fn setting(self) -> (String, String) {
        (Self::FLAG.into(), format!("{self:?}"))
    }
}

impl FromStr for Mode {
    type Err = String;

    fn from_str(name: &str) -> Result<Self, String> {
        let found = Self::ALL.into_iter().find(|mode| mode.name().eq_ignore_ascii_case(name));
        found.ok_or_else(|| format!("the modes are {}", Self::ALL.map(Self::name).join(", ")))
    }
}
