//! An answer as a tree of lines, and cutting that down to what can be read.

use indexmap::IndexMap;
use rustc_hash::{FxBuildHasher, FxHashMap};
use tickwire_vm::sort::SharedSort;

use super::graph::NeedId;
use crate::syntax::{Span, deeper};

/// An answer of up to this many lines is told whole.
pub const SHORT: usize = 24;
/// A longer one has at most this many, and only the way to a finding takes it past [`SHORT`].
const MOST_LINES: usize = 60;

#[derive(Clone, Default)]
pub struct Line {
    pub text: String,
    pub under: Vec<Line>,
    /// Whether it may be what the user is looking for.
    pub is_finding: bool,
    /// A dead end, or a library's feature that the entity does not use. It is told only where
    /// there is nothing better to tell.
    pub is_minor: bool,
    /// Whether it tells of the past, rather than of a way.
    pub is_past: bool,
    /// Whether it is a library's code, and so is minor if all that it leads to is.
    pub is_library: bool,
    /// What each of the guards that hold it needs.
    pub guards: Vec<Vec<NeedId>>,
    /// Whether it is a step in a library that nothing holds up, and so gives its place to those under it.
    pub is_pass_through: bool,
    /// Whether it has happened before, so that what lies under it is only about doing so again.
    pub is_repeat: bool,
    /// The code that it is about, and the entity that would run that.
    pub run: Option<(Span, String)>,
    /// Whether there is more under it than is told.
    pub is_cut: bool,
}

impl Line {
    pub fn new(text: String) -> Self {
        Self { text, ..Self::default() }
    }

    pub fn past(text: String, is_finding: bool) -> Self {
        Self { is_past: true, is_finding, ..Self::new(text) }
    }

    fn has_finding(&self) -> bool {
        self.is_finding || self.under.iter().any(|line| deeper(|| line.has_finding()))
    }
}

pub fn count(lines: &[Line]) -> usize {
    lines.iter().map(|line| 1 + deeper(|| count(&line.under))).sum()
}

/// Leaves out what only passes through and what is minor, and joins lines that say the same.
pub fn tidy(lines: Vec<Line>) -> Vec<Line> {
    let mut kept: Vec<Line> = vec![];
    for mut line in lines {
        line.under = deeper(|| tidy(std::mem::take(&mut line.under)));
        let ways = || line.under.iter().filter(|line| !line.is_past);
        let is_dead_end = line.is_library && ways().count() > 0 && ways().all(|line| line.is_minor);
        let is_echo =
            |next: &Line| line.is_library && !line.guards.is_empty() && next.guards == line.guards;
        let echo = line.under.iter().position(is_echo);
        // Alone, a dead end would not say what it is the end of.
        if is_dead_end || line.is_minor {
            kept.push(Line { is_minor: true, is_pass_through: false, ..line });
        } else if let Some(echo) = echo {
            // A library may test one guard at several steps. The first of them is told.
            let mut first = line.under.remove(echo);
            first.under.extend(line.under);
            first.under = join(first.under);
            kept.push(first);
        } else if line.is_pass_through && !line.is_cut {
            kept.extend(line.under);
        } else {
            kept.push(line);
        }
    }
    join(kept)
}

fn join(lines: Vec<Line>) -> Vec<Line> {
    let mut joined = IndexMap::<String, Line, FxBuildHasher>::default();
    for line in lines {
        if let Some(earlier) = joined.get_mut(&line.text) {
            earlier.is_minor &= line.is_minor;
            let both = std::mem::take(&mut earlier.under).into_iter().chain(line.under).collect();
            earlier.under = deeper(|| join(both));
        } else {
            joined.insert(line.text.clone(), line);
        }
    }
    let has_better = joined.values().any(|line| !line.is_minor && !line.is_past);
    joined.retain(|_, line| !has_better || !line.is_minor || line.has_finding());
    joined.into_values().collect()
}

/// Of three or more entities that would run the same code, only the first is told at length.
pub fn fold(lines: &mut Vec<Line>) {
    let code = |line: &Line| Some(line.run.as_ref().filter(|_| !line.has_finding())?.0);
    let mut groups = FxHashMap::<Span, Vec<String>>::default();
    for line in lines.iter() {
        if let (Some(code), Some((_, entity))) = (code(line), &line.run) {
            groups.entry(code).or_default().push(entity.clone());
        }
    }
    groups.retain(|_, entities| entities.len() > 2);
    for mut line in std::mem::take(lines) {
        let others = code(&line).and_then(|code| groups.get_mut(&code)).map(std::mem::take);
        if others.as_ref().is_some_and(Vec::is_empty) {
            continue;
        }
        deeper(|| fold(&mut line.under));
        lines.push(line);
        if let Some(entities) = others {
            let named = &entities[1..entities.len().min(4)];
            let rest = entities.len() - 1 - named.len();
            let rest = if rest > 0 { format!(" and {rest} more") } else { String::new() };
            lines.push(Line::new(format!("... and the same code in {}{rest}", named.join(", "))));
        }
    }
}

struct Row<'l> {
    line: &'l Line,
    depth: usize,
    parent: Option<usize>,
    /// How many repeats lie above it, and how far it is from the top.
    cost: (usize, usize),
    is_kept: bool,
}

fn flatten<'l>(lines: &'l [Line], parent: Option<usize>, rows: &mut Vec<Row<'l>>) {
    let (depth, (repeats, distance)) = parent.map_or((0, (0, 0)), |parent| {
        let Row { line, depth, cost, .. } = rows[parent];
        (depth + 1, (cost.0 + usize::from(line.is_repeat), cost.1 + 1))
    });
    for (place, line) in lines.iter().enumerate() {
        let cost = (repeats, distance + place / 2);
        rows.push(Row { line, depth, parent, cost, is_kept: false });
        deeper(|| flatten(&line.under, Some(rows.len() - 1), rows));
    }
}

/// Keeps the way to each finding, the nearest first, and then the nearest of the rest.
pub fn print(lines: &[Line]) -> Vec<String> {
    let mut rows = vec![];
    flatten(lines, None, &mut rows);
    let is_short = rows.len() <= SHORT;
    let mut order: Vec<_> = (0..rows.len()).collect();
    order.shared_sort_by_key(|&at| (!rows[at].line.is_finding, rows[at].cost));
    let mut kept = 0;
    for at in order {
        let path = std::iter::successors(Some(at), |&at| rows[at].parent);
        let new: Vec<_> = path.take_while(|&at| !rows[at].is_kept).take(MOST_LINES + 1).collect();
        let room = match &rows[at] {
            row if row.line.is_finding => MOST_LINES,
            row if is_short || row.cost.0 <= 1 => SHORT,
            _ => 0,
        };
        if kept + new.len() <= room {
            kept += new.len();
            for at in new {
                rows[at].is_kept = true;
            }
        }
    }
    let mut is_cut: Vec<_> = rows.iter().map(|row| row.line.is_cut).collect();
    for parent in rows.iter().filter(|row| !row.is_kept).filter_map(|row| row.parent) {
        is_cut[parent] = true;
    }
    let text = |(row, is_cut): (&Row, bool)| {
        format!("{}{}{}", "  ".repeat(row.depth), row.line.text, if is_cut { " ..." } else { "" })
    };
    let mut printed: Vec<_> =
        rows.iter().zip(is_cut).filter(|pair| pair.0.is_kept).map(text).collect();
    let untold = rows.iter().filter(|row| !row.is_kept && row.parent.is_none()).count();
    if untold > 0 {
        printed.push(format!("... and {untold} more"));
    }
    printed
}
