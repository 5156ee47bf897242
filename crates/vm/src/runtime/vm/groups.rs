//! A quiet run's shortcut through a crowd of `OnTick`s. The entities that share a handler run it
//! together: each instruction is dispatched once, and then done for all of them.
//!
//! Only local instructions run so. An entity stops before any other, or before a fault, and is
//! resumed in its turn. Even then it cannot use another's keys or change a flag, or it would have no
//! group. So nothing can tell that the order was another.

use std::cell::Cell;
use std::cmp::Reverse;

use super::local::match_local_or;
use super::window::{Window, cells};
use crate::program::{GROUP_REGISTERS, Op, Pc, Program, WINDOW};
use crate::runtime::World;
use crate::runtime::frame::{Frame, FrameKind, Roles};
use crate::runtime::tickers::{Groups, Stopped, Ticker};

/// So many entities run together, and their keys fit in the fastest cache.
const LANES: usize = 64;

/// One of the entities that run together.
#[derive(Clone, Copy)]
struct Lane<'a> {
    r: Window<'a>,
    own: Window<'a>,
    rank: u32,
}

impl World {
    /// Opens the frame of the next handler that has stopped, first running groups until one has.
    /// Says no if the next ticker is in no group.
    #[inline(always)]
    pub(super) fn resume_grouped(&mut self, program: &Program) -> bool {
        (self.tickers.may_group() || !self.tickers.groups.stopped.is_empty())
            && self.resume_stopped(program)
    }

    #[inline(never)]
    fn resume_stopped(&mut self, program: &Program) -> bool {
        let stopped = loop {
            match self.tickers.groups.stopped.pop() {
                Some(stopped) => break stopped as u32 as usize,
                None if self.tickers.may_group() && self.run_groups(program) => {}
                None => return false,
            }
        };
        let Stopped { ticker: Ticker { entity, keys, pc }, registers } =
            &self.tickers.groups.stops[stopped];
        let base = self.top().base;
        self.stack[base as usize..][..GROUP_REGISTERS].copy_from_slice(registers);
        self.frames.push(Frame::new(
            FrameKind::Handler,
            *pc,
            (base, *keys),
            Roles::alone(*entity),
            0,
        ));
        self.budget.chain_start = self.budget.fuel;
        true
    }

    #[inline(never)]
    fn run_groups(&mut self, program: &Program) -> bool {
        if !self.tickers.sort_into_groups() {
            return false;
        }
        let (all, Groups { members, stopped, stops, registers }) =
            (&self.tickers.all, &mut self.tickers.groups);
        registers.resize(LANES * GROUP_REGISTERS + WINDOW, 0);
        let (arena, registers) = (self.arena.cells(), cells(registers));
        let mut lanes: [Lane; LANES] = std::array::from_fn(|lane| {
            let r = Window::at(registers, (lane * GROUP_REGISTERS) as u32);
            Lane { r, own: r, rank: 0 }
        });
        stops.clear();
        let mut stop = |lanes: &[Lane], pc: Pc| {
            for &Lane { r, rank, .. } in lanes {
                let ticker = Ticker { pc, ..all[rank as usize] };
                self.entities.prefetch(ticker.entity.index() as u32);
                stopped.push(u64::from(rank) << 32 | stops.len() as u64);
                stops
                    .push(Stopped { ticker, registers: std::array::from_fn(|at| r.raw(at as u8)) });
            }
        };
        for ranks in members.iter().flat_map(|group| group.chunks(LANES)) {
            for (lane, &rank) in lanes.iter_mut().zip(ranks) {
                (lane.own, lane.rank) = (Window::at(arena, all[rank as usize].keys), rank);
            }
            run_together(
                program,
                all[ranks[0] as usize].pc,
                &mut lanes[..ranks.len()],
                arena,
                &mut stop,
            );
        }
        members.iter_mut().for_each(Vec::clear);
        stopped.sort_unstable_by_key(|&stopped| Reverse(stopped));
        true
    }
}

/// Runs lanes from `pc` until each has returned or been given to `stop`. Those that part at a branch
/// stay apart, so this goes no deeper than there are lanes.
#[inline(never)]
#[rustfmt::skip]
fn run_together(program: &Program, mut pc: Pc, mut lanes: &mut [Lane], arena: &[Cell<u64>], stop: &mut dyn FnMut(&[Lane], Pc)) {
    while !lanes.is_empty() {
        let (mut r, mut own, mut done);
        let here = pc;
        pc += 1;
        'op: {
            macro_rules! for_each_lane {
                ($body:expr) => {{
                    done = 0;
                    while let Some(lane) = lanes.get(done) {
                        (r, own) = (lane.r, lane.own);
                        _ = (r, own);
                        $body;
                        done += 1;
                    }
                }};
            }
            macro_rules! run { ($effect:expr) => { for_each_lane!($effect) } }
            macro_rules! jump_if {
                ($condition:expr, $to:expr) => {{
                    let mut staying = 0;
                    for_each_lane!({
                        let jumps = $condition;
                        if !jumps { lanes.swap(staying, done); staying += 1; }
                    });
                    if staying < lanes.len() {
                        let (stay, jump) = lanes.split_at_mut(staying);
                        run_together(program, pc, stay, arena, stop);
                        (lanes, pc) = (jump, $to);
                    }
                }};
            }
            // The one at fault stops, and so do those that have yet to run the instruction.
            macro_rules! checked {
                ($result:expr) => {{
                    let Ok(value) = $result else {
                        stop(&lanes[done..], here);
                        lanes = &mut lanes[..done];
                        break 'op;
                    };
                    value
                }};
            }
            match_local_or!(program.code[here as usize], program, r, own, arena, {
                Op::Return => return,
                _ => return stop(lanes, here),
            });
        }
    }
}
