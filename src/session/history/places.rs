//! Going back to the middle of a tick or of a command.

use super::replay::{Entry, Executor, Listener, Move};
use super::{History, Moment};
use crate::compile::Level;
use crate::program::Pc;
use crate::runtime::World;
use crate::session::Console;
use crate::session::lines::Finder;

/// An instruction of the past.
#[derive(Clone, Copy)]
pub struct Place {
    /// Just before the tick or the entry in which it lies.
    moment: Moment,
    is_in_entry: bool,
    /// Its number in that, from 1.
    count: u64,
}

impl History {
    /// The last instruction before the present that the finder accepts.
    pub fn find_last(&self, finder: &mut Finder, console: &dyn Console) -> Option<Place> {
        let mut entries = self.played;
        for segment in self.segments().take_while(|_| !console.is_interrupted()) {
            entries -= segment.entries.len();
            let (mut world, mut calls) = (segment.world.clone(), segment.calls);
            // Each move, as the place of its instruction 0.
            let mut starts = vec![];
            finder.begin_segment();
            let mut next = 0;
            while next < segment.entries.len() || world.now() < segment.last_tick {
                let tick = Entry { action: Move::Tick, tick: world.now() + 1, paused_after: None };
                let entry = segment.entries.get(next).filter(|entry| entry.start() <= world.now());
                let action = &entry.unwrap_or(&tick).action;
                let moment = Moment { entries: entries + next, tick: world.now() };
                starts.push(Place { moment, is_in_entry: entry.is_some(), count: finder.count });
                finder.is_on =
                    action.may_pause() && world.is_paused() == matches!(action, Move::Resume);
                let mut executor = Executor::new(segment.level, finder, segment.log, calls);
                executor.replay(&mut world, entry.unwrap_or(&tick));
                calls = executor.calls;
                next += usize::from(entry.is_some());
            }
            if let Some(number) = finder.found {
                let start = starts.into_iter().rfind(|start| start.count < number)?;
                return Some(Place { count: number - start.count, ..start });
            }
        }
        None
    }

    /// Goes back to a place, and forgets what came after it.
    pub fn pause_at(&mut self, Place { moment, is_in_entry, count }: Place) {
        let action = if is_in_entry { self.log[moment.entries].action.clone() } else { Move::Tick };
        let is_marked = is_in_entry && self.marks.binary_search(&moment.entries).is_ok();
        self.go_to(moment);
        self.begin_command();
        if is_marked {
            self.mark();
        }
        self.perform(action, &mut Countdown(count));
    }
}

struct Countdown(u64);

impl Listener for Countdown {
    fn instruction(&mut self, _: &Level, _: &World, _: Pc) -> bool {
        self.0 = self.0.saturating_sub(1);
        self.0 == 0
    }
}
