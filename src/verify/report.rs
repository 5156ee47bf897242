//! What a search has to say, as text and as JSON.

use std::fmt::{self, Display, Formatter};

use serde::{Serialize, Serializer};

use super::Reduction;
use crate::check::counted;
use crate::unmodelled::{self, Description};
use crate::value::escape::one_line;

/// The most items in one list of a description.
pub const MOST_ITEMS: usize = 8;

/// Only `Proved` rules out a softlock, a broken invariant and a fault.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Verdict {
    Proved,
    Violated,
    Inconclusive,
}

/// What a search has found. It prints as `tickwire verify` does, and serializes as its JSON.
#[derive(Debug, Serialize)]
#[non_exhaustive]
pub struct Report {
    pub verdict: Verdict,
    pub states: usize,
    pub stuck_states: usize,
    pub findings: Vec<Finding>,
    /// For each goal that is proved to stay in reach.
    pub wins: Vec<Win>,
    /// Why the graph is not whole.
    pub reasons: Vec<String>,
    /// The links that could change a result.
    pub unmodelled: Vec<Description>,
    pub grew: Vec<Growth>,
    pub assumptions: Vec<String>,
    /// The verdict holds for a player who acts only every so many ticks.
    pub grain: u64,
    /// Whether the level has a map, whose geometry plays no part.
    pub ignores_walls: bool,
    /// That of the search which gave the verdict.
    pub reduction: Reduction,
}

/// What is wrong.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum Kind {
    Softlock,
    Unreachable,
    Invariant,
    Fault,
}

/// Something that is wrong, with a way to it.
#[derive(Debug, Serialize)]
#[non_exhaustive]
pub struct Finding {
    pub kind: Kind,
    /// Of the goal or the invariant. A fault's is its message.
    pub name: String,
    pub steps: Vec<Step>,
    /// Whether it is known that no fewer steps lead there.
    pub is_shortest: bool,
    pub file: Option<String>,
    pub line: Option<usize>,
    /// How things stand after the steps, or the chain of handlers that faulted.
    pub details: Vec<String>,
    /// Whether wiring that is not modelled could change it.
    pub is_doubted: bool,
    /// The steps with what a scenario must expect of them.
    #[serde(skip)]
    pub script: Vec<String>,
}

/// A way to a goal.
#[derive(Debug, Serialize)]
#[non_exhaustive]
pub struct Win {
    pub name: String,
    pub steps: Vec<Step>,
    /// Whether it is known that no fewer steps lead there.
    pub is_shortest: bool,
    pub is_doubted: bool,
    #[serde(skip)]
    pub script: Vec<String>,
}

/// A key or flag that has taken many values.
#[derive(Debug, Serialize)]
#[non_exhaustive]
pub struct Growth {
    pub name: String,
    /// How many different ones it has had.
    pub values: usize,
    /// Where it is declared, as `FILE:LINE`.
    pub place: Option<String>,
    /// If it is kept only because some code may fault or grow without end: where that stands.
    pub kept_for: Option<String>,
}

/// One command on the way to a finding or a win.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Step {
    pub command: String,
    /// What the entity is, if the command has only its number.
    pub note: Option<String>,
    /// The messages of those that it causes.
    pub faults: Vec<String>,
}

impl Step {
    pub(super) fn new(command: String) -> Self {
        Self { command, note: None, faults: vec![] }
    }
}

impl Serialize for Step {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_str(&self.command)
    }
}

pub fn listed(items: &[String]) -> String {
    match items.split_at_checked(MOST_ITEMS) {
        Some((first, rest @ [_, ..])) => format!("{} and {} more", first.join(", "), rest.len()),
        _ => items.join(", "),
    }
}

impl Report {
    pub(super) fn inconclusive(reduction: Reduction) -> Self {
        Self {
            verdict: Verdict::Inconclusive,
            states: 0,
            stuck_states: 0,
            findings: vec![],
            wins: vec![],
            reasons: vec![],
            unmodelled: vec![],
            grew: vec![],
            assumptions: vec![],
            grain: 1,
            ignores_walls: false,
            reduction,
        }
    }

    /// That of the first finding, or else of the first win.
    pub fn script(&self) -> Option<&[String]> {
        let findings = self.findings.iter().map(|finding| &finding.script[..]);
        findings.chain(self.wins.iter().map(|win| &win.script[..])).next()
    }

    /// All that comes before the verdict.
    pub fn body(&self) -> impl Display {
        fmt::from_fn(|f| self.write_body(f))
    }

    /// All that comes after it.
    pub fn summary(&self) -> String {
        let mut summary = counted(self.states, "state");
        if self.reduction == Reduction::Sets {
            summary += ", with times as ranges";
        }
        if self.stuck_states > 0 {
            summary += &format!(", {} of them stuck", self.stuck_states);
        }
        if self.grain > 1 {
            summary += &format!(", for a grain of {} ticks", self.grain);
        }
        if self.ignores_walls {
            summary += ", with walls ignored";
        }
        summary
    }

    fn write_body(&self, f: &mut Formatter<'_>) -> fmt::Result {
        self.findings.iter().try_for_each(|finding| writeln!(f, "{finding}"))?;
        for win in &self.wins {
            let (name, proviso) = (one_line(&win.name), proviso(win.is_doubted));
            writeln!(f, "goal `{name}` can always be reached{proviso}")?;
            if win.steps.is_empty() {
                writeln!(f, "  It holds from the start.")?;
            } else {
                write_steps(f, ("win", win.is_shortest), &win.steps, None)?;
            }
            writeln!(f)?;
        }
        for reason in &self.reasons {
            writeln!(f, "incomplete: {}", one_line(reason))?;
        }
        for Growth { name, values, place, kept_for } in &self.grew {
            write!(f, "  {} took {values} values", one_line(name))?;
            if let Some(place) = place {
                write!(f, " ({})", one_line(place))?;
            }
            if let Some(place) = kept_for {
                write!(f, "; it counts because {} may fault or grow without end", one_line(place))?;
            }
            writeln!(f)?;
        }
        for line in unmodelled::lines(&self.unmodelled) {
            writeln!(f, "{}", one_line(&line))?;
        }
        self.assumptions.iter().try_for_each(|text| writeln!(f, "assumed: {}", one_line(text)))
    }
}

impl Display for Verdict {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Proved => "proved",
            Self::Violated => "violated",
            Self::Inconclusive => "inconclusive",
        })
    }
}

impl Display for Report {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        write!(f, "{}{}: {}", self.body(), self.verdict, self.summary())
    }
}

impl Display for Finding {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let name = one_line(&self.name);
        match self.kind {
            Kind::Softlock => write!(f, "softlock: goal `{name}` can be put out of reach")?,
            Kind::Unreachable if self.is_doubted => {
                write!(f, "unreachable: goal `{name}` is not reached")?;
            }
            Kind::Unreachable => write!(f, "unreachable: goal `{name}` can never be reached")?,
            Kind::Invariant => write!(f, "invariant: `{name}` can be broken")?,
            Kind::Fault => write!(f, "fault: {name}")?,
        }
        f.write_str(proviso(self.is_doubted))?;
        if let Some((file, line)) = self.file.as_ref().zip(self.line) {
            write!(f, " ({}:{line})", one_line(file))?;
        }
        writeln!(f)?;
        match self.kind {
            Kind::Unreachable => {}
            _ if self.steps.is_empty() => writeln!(f, "  It happens as the level loads.")?,
            kind => {
                let last = if self.is_shortest {
                    "the step of no return"
                } else {
                    "no way back from here"
                };
                let last = (kind == Kind::Softlock).then_some(last);
                write_steps(f, ("way", self.is_shortest), &self.steps, last)?;
            }
        }
        if !self.details.is_empty() {
            let title = match self.kind {
                Kind::Softlock => "Where it ends, if the player waits:",
                Kind::Fault => "In:",
                _ => "Then:",
            };
            writeln!(f, "  {title}")?;
        }
        self.details.iter().try_for_each(|line| writeln!(f, "    {}", one_line(line)))
    }
}

fn proviso(is_doubted: bool) -> &'static str {
    if is_doubted { ", as far as the level is modelled" } else { "" }
}

/// The notes are comments, so that the steps can be pasted at the prompt.
pub fn write_steps(
    f: &mut Formatter<'_>,
    (what, is_shortest): (&str, bool),
    steps: &[Step],
    last: Option<&str>,
) -> fmt::Result {
    if is_shortest {
        writeln!(f, "  The shortest {what}:")?;
    } else {
        writeln!(f, "  One {what}, which may not be the shortest:")?;
    }
    for (index, step) in steps.iter().enumerate() {
        let notes =
            step.note.as_deref().into_iter().chain(last.filter(|_| index + 1 == steps.len()));
        match Vec::from_iter(notes).join(": ") {
            notes if notes.is_empty() => writeln!(f, "    {}", one_line(&step.command))?,
            notes => writeln!(f, "    {}  // {}", one_line(&step.command), one_line(&notes))?,
        }
    }
    Ok(())
}
