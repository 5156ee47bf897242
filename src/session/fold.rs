//! Folds a chain that repeats, such as a ring of fires, into its first round, a count and its last.

use std::hash::BuildHasher;

use rustc_hash::FxBuildHasher;

use super::{Console, trace};
use crate::check::counted;
use crate::runtime::Event;
use crate::value::EntityRef;

/// A fold that would hide fewer lines is not worth the loss of them.
const FEWEST_HIDDEN: usize = 50;
/// The lines in one round.
const LONGEST_ROUND: usize = 1024;
/// How many later lines like the first are tried as the start of the second round.
const ROUNDS_TRIED: usize = 8;
/// More lines than this are folded in several parts.
const MOST_HELD: usize = 100_000;

/// The lines of a deep chain, which wait for its end.
#[derive(Default)]
pub struct Folder(Vec<Line>);

struct Line {
    text: String,
    tick: i64,
    depth: u16,
    /// The same for events in which the same code does the same to the same entity.
    signature: u64,
}

impl Folder {
    /// Prints the line of an event, now or at the next [`Self::flush`].
    pub fn add(&mut self, console: &mut dyn Console, event: &Event, text: &str) {
        if event.depth <= trace::DEEPEST || self.0.len() == MOST_HELD {
            self.flush(console);
            return console.result(text);
        }
        let Event { tick, depth, .. } = *event;
        self.0.push(Line { text: text.into(), tick, depth, signature: signature(event) });
    }

    pub fn flush(&mut self, console: &mut dyn Console) {
        let mut rest = &self.0[..];
        while let Some(first) = rest.first() {
            let Some((length, rounds)) = repetition(rest) else {
                console.result(&first.text);
                rest = &rest[1..];
                continue;
            };
            let (repeated, after) = rest.split_at(length * rounds);
            for line in &repeated[..length] {
                console.result(&line.text);
            }
            let (lines, times) = (counted(length, "line"), rounds - 2);
            let count = format!("... {times} more rounds like the {lines} above ...");
            console.result(&trace::indented(first.tick, trace::DEEPEST, &count));
            for line in &repeated[length * (rounds - 1)..] {
                console.result(&line.text);
            }
            rest = after;
        }
        self.0.clear();
    }
}

/// The length of a round with which the lines start, and how many whole rounds there are. Each is
/// deeper than the last, or each is shallower: the turns of a loop are no chain.
fn repetition(lines: &[Line]) -> Option<(usize, usize)> {
    let lengths = 1..lines.len().min(LONGEST_ROUND + 1);
    let lengths = lengths.filter(|&length| lines[length].signature == lines[0].signature);
    lengths.take(ROUNDS_TRIED).find_map(|length| {
        let descent = |from: &Line, to: &Line| i32::from(to.depth) - i32::from(from.depth);
        let step = descent(&lines[0], &lines[length]);
        let repeats = |(a, b): &(&Line, &Line)| {
            step != 0 && a.signature == b.signature && descent(a, b) == step
        };
        let rounds = 1 + lines.iter().zip(&lines[length..]).take_while(repeats).count() / length;
        (rounds > 3 && (rounds - 2) * length >= FEWEST_HIDDEN).then_some((length, rounds))
    })
}

fn signature(event: &Event) -> u64 {
    let (entities, name) = trace::subjects(&event.kind);
    let entity = entities.first().filter(|_| !name.is_empty());
    FxBuildHasher.hash_one((trace::kind(&event.kind), event.span, entity.map(EntityRef::id), name))
}
