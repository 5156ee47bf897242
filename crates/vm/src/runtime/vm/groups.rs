//! A quiet run's shortcut through a crowd of `OnTick`s: it runs one handler for all the entities that
//! share it, and then the next, so that the processor can foresee each instruction.
//!
//! Only local instructions run out of order. A handler stops before any other, or before a fault, and
//! is resumed in its turn. None of the crowd can see or change another's keys, or change a flag, even
//! then. So the order cannot be told.

use std::cell::Cell;
use std::cmp::Reverse;

use super::local::match_local_or;
use super::window::{Window, cells, put};
use crate::program::{Op, Pc, Program};
use crate::runtime::World;
use crate::runtime::frame::{Frame, FrameKind, Roles};
use crate::runtime::tickers::{Groups, Ticker};

impl World {
    /// Opens the frame of the next handler that has stopped, first running groups until one has.
    /// Says no if the next ticker is in no group.
    #[inline(always)]
    pub(super) fn resume_grouped(&mut self, program: &Program) -> bool {
        let stopped = loop {
            match self.tickers.groups.stopped.pop() {
                Some(stopped) => break stopped,
                None if self.tickers.may_group() && self.run_groups(program) => {}
                None => return false,
            }
        };
        let Ticker { entity, keys, .. } = self.tickers.all[(stopped >> 32) as usize];
        let ((pc, registers), base) =
            (self.tickers.groups.stops[stopped as u32 as usize], self.top().base);
        put(&mut self.stack[base as usize..], registers);
        self.frames.push(Frame::new(FrameKind::Handler, pc, (base, keys), Roles::alone(entity), 0));
        self.budget.chain_start = self.budget.fuel;
        true
    }

    #[inline(never)]
    fn run_groups(&mut self, program: &Program) -> bool {
        if !self.tickers.sort_into_groups(self.arena.all()) {
            return false;
        }
        let base = self.top().base;
        let r = Window::at(cells(&mut self.stack), base);
        let (arena, Groups { members, stopped, stops }) =
            (self.arena.cells(), &mut self.tickers.groups);
        stops.clear();
        for group in members {
            for &rank in group.iter() {
                let Ticker { entity, keys, pc } = self.tickers.all[rank as usize];
                if let Some(pc) = run_locally(program, pc, r, Window::at(arena, keys), arena) {
                    self.entities.prefetch(entity.index() as u32);
                    stopped.push(u64::from(rank) << 32 | stops.len() as u64);
                    stops.push((pc, std::array::from_fn(|at| r.raw(at as u8))));
                }
            }
            group.clear();
        }
        stopped.sort_unstable_by_key(|&stopped| Reverse(stopped));
        true
    }
}

/// Runs a handler to its end, or else says where it has stopped.
#[inline(always)]
#[rustfmt::skip]
fn run_locally(program: &Program, pc: Pc, r: Window, own: Window, arena: &[Cell<u64>]) -> Option<Pc> {
    let code = &program.code[..];
    let mut ahead = code[pc as usize..].iter();
    'op: loop {
        // Most jumps go past a `goto`, to the end.
        macro_rules! jump { ($to:expr) => {{ ahead = code[$to as usize..].iter(); if let [Op::Return, ..] = ahead.as_slice() { return None } }} }
        macro_rules! checked { ($result:expr) => { match $result { Ok(value) => value, Err(_) => break 'op } } }
        let op = ahead.next().expect("code ends with a return");
        match_local_or!(*op, program, r, own, arena, {
            Op::Return => return None,
            _ => break,
        });
    }
    Some((code.len() - ahead.len()) as Pc - 1)
}
