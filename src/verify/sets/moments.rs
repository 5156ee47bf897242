//! A moment that code only compares with a few ages, such as the start of a cool-down, is held as
//! timers: one for each of those *marks* that it has yet to reach. So is `now` itself.

use super::columns::{Column, Columns, NOW};
use crate::program::Pc;
use crate::runtime::TimerKind;
use crate::runtime::snapshot::{Pieces, Timed};

/// The kind of those timers, which is free because a `when` has no time.
pub const MARK: TimerKind = TimerKind::When;

/// A stored moment's cell is minus its age. This goes either way.
fn signed(column: Column, number: i64) -> i64 {
    if column == NOW { number } else { -number }
}

impl<'a> Columns<'a> {
    /// The position, the column and the marks of each such moment.
    fn moments(&self, cells: &[u64]) -> Vec<(usize, Column, &'a [i64])> {
        let mut all = vec![(0, NOW, &self.plan.tick_marks[..])];
        for position in 0..self.positions {
            let Some(part) = self.layout.part(cells, position) else { continue };
            for key in self.plan.parts[part].keys.iter().filter(|key| key.is_stamp) {
                all.push((position, self.layout.key(position, part, key).start, &key.marks));
            }
        }
        all.retain(|moment| !moment.2.is_empty());
        all
    }

    /// The column of the moment that a timer is a mark of. Its `pc` says which of its owner's that is.
    pub fn marked(&self, owner: usize, pc: Pc) -> Column {
        if pc == 0 { NOW } else { self.layout.start(owner) + pc as usize }
    }

    /// Empties the cells of the moments, and starts the timers of those that are new.
    pub fn start_marks(&self, pieces: &mut Pieces, is_new: impl Fn(Column, u64) -> bool) {
        for (position, column, marks) in self.moments(&pieces.cells) {
            let cell = std::mem::take(&mut pieces.cells[column]);
            let age = signed(column, cell as i64);
            let ahead = marks.iter().filter(|&&mark| mark > age && is_new(column, cell));
            pieces.timers.extend(ahead.map(|mark| Timed {
                record: 0,
                kind: MARK,
                pc: column.saturating_sub(self.layout.start(position)) as Pc,
                owner: Some(position),
                left: mark.saturating_sub(age),
                is_frozen: false,
                old: None,
            }));
        }
    }

    /// The reverse, from each mark's moment and the time that it has left.
    pub fn fill_moments(&self, cells: &mut [u64], timers: &[(Column, i64)]) {
        for (_, column, marks) in self.moments(cells) {
            let ahead = timers.iter().filter(|it| it.0 == column && it.1 > 0).map(|it| it.1);
            let next = marks[marks.len() - ahead.clone().count().max(1)];
            cells[column] = signed(column, next - ahead.min().unwrap_or(0)) as u64;
        }
    }
}
