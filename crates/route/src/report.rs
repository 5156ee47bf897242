//! What `route` has found, as data and as text.

use std::fmt::{self, Display, Formatter};

use serde::Serialize;
use tickwire_vm::program::PlacedId;
use tickwire_vm::value::escape::one_line;

use crate::page::Picture;
use crate::space::Point;

/// The most things of one kind that the text lists.
const MOST_LISTED: usize = 10;

/// Whether a map can be finished.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Verdict {
    /// A play has been found that leads to an exit.
    Finishable,
    /// There is none, for a player who moves as is assumed.
    Unfinishable,
    /// None has been found, but the report's `reasons` may hide one.
    #[default]
    Inconclusive,
}

/// All that was found. A position is that of the player's origin.
#[derive(Debug, Default, Serialize)]
#[non_exhaustive]
pub struct Report {
    pub verdict: Verdict,
    /// One for each map that this one leads to.
    pub exits: Vec<Exit>,
    /// A way to the nearest exit.
    pub steps: Vec<Step>,
    /// The worst first.
    pub traps: Vec<Trap>,
    /// Where the way ends, if it reaches no exit.
    pub blocked: Option<Blocked>,
    pub unreachable: Vec<Thing>,
    /// Why the verdict is `inconclusive`.
    pub reasons: Vec<String>,
    pub assumptions: Vec<String>,
    /// The steps as commands, which play the map's logic to the change of level.
    #[serde(skip)]
    pub script: Option<Vec<String>>,
    /// The exits and the movers in the player's way, if the map is `unfinishable`.
    #[serde(skip)]
    #[doc(hidden)]
    pub obstacles: Vec<PlacedId>,
    /// What makes it `inconclusive`, if such an entity has a say over one of those.
    #[serde(skip)]
    #[doc(hidden)]
    pub doubts: Vec<(PlacedId, String)>,
    #[serde(skip)]
    pub(crate) picture: Picture,
}

/// The way to another map.
#[derive(Debug, Serialize)]
#[non_exhaustive]
pub struct Exit {
    pub map: String,
    pub reached: bool,
    pub at: Point,
}

/// One thing to do.
#[derive(Debug, Serialize)]
#[non_exhaustive]
pub struct Step {
    /// Such as `take the silver key`.
    pub text: String,
    /// The entity's number, as commands take it after `#`.
    pub entity: u32,
    pub classname: String,
    /// From where it is done.
    pub at: Point,
}

/// Where the player can be left with no way to an exit.
#[derive(Debug, Serialize)]
#[non_exhaustive]
pub struct Trap {
    pub message: String,
    pub at: Point,
    /// How many of the steps have been taken by then.
    pub after_steps: usize,
    /// The floor that is left to the player's origin, in square units.
    pub area: f64,
    /// Whether there is lava or the like, so that the player can at least die and start again.
    pub can_die: bool,
}

/// The end of the way.
#[derive(Debug, Serialize)]
#[non_exhaustive]
pub struct Blocked {
    pub message: String,
    /// The last place reached on the way to an exit, or else the nearest to one.
    pub nearest: Point,
}

/// A secret, an item or a button.
#[derive(Debug, Serialize)]
#[non_exhaustive]
pub struct Thing {
    /// `secret`, `item` or `button`.
    pub kind: &'static str,
    pub text: String,
    pub entity: u32,
    pub at: Point,
}

impl Display for Verdict {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Self::Finishable => "finishable",
            Self::Unfinishable => "unfinishable",
            Self::Inconclusive => "inconclusive",
        })
    }
}

impl Report {
    /// All that comes before the verdict.
    pub fn body(&self) -> impl Display {
        fmt::from_fn(|f| {
            for (number, step) in (1..).zip(&self.steps) {
                writeln!(f, "{number:>3}. {}, at {}", one_line(&step.text), step.at)?;
            }
            for exit in self.exits.iter().filter(|exit| !exit.reached) {
                writeln!(f, "not reached: the exit to {}, at {}", one_line(&exit.map), exit.at)?;
            }
            list(f, "blocked", self.blocked.iter().map(|it| it.message.clone()))?;
            list(f, "trap", self.traps.iter().map(|it| it.message.clone()))?;
            for kind in ["button", "secret", "item"] {
                let things = self.unreachable.iter().filter(|it| it.kind == kind);
                list(f, "not reached", things.map(|it| format!("{}, at {}", it.text, it.at)))?;
            }
            list(f, "not modelled", self.reasons.iter().cloned())?;
            list(f, "assumed", self.assumptions.iter().cloned())
        })
    }

    /// All that comes after it.
    pub fn summary(&self) -> String {
        let counted =
            |count: usize, noun| format!("{count} {noun}{}", if count == 1 { "" } else { "s" });
        let reached = self.exits.iter().filter(|exit| exit.reached).count();
        let exits = format!("{reached} of {} reached", counted(self.exits.len(), "exit"));
        if self.verdict != Verdict::Finishable {
            return exits;
        }
        format!(
            "{exits}, {}, {}",
            counted(self.steps.len(), "step"),
            counted(self.traps.len(), "trap")
        )
    }
}

fn list(
    f: &mut Formatter<'_>,
    label: &str,
    mut lines: impl Iterator<Item = String>,
) -> fmt::Result {
    for line in lines.by_ref().take(MOST_LISTED) {
        writeln!(f, "{label}: {}", one_line(&line))?;
    }
    match lines.count() {
        0 => Ok(()),
        more => writeln!(f, "{label}: {more} more, which `--format json` lists"),
    }
}
