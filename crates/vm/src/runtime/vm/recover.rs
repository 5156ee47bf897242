//! Reporting a fault, and getting the level going again.

use super::Machine;
use crate::program::Pc;
use crate::runtime::entities::StatePhase;
use crate::runtime::fault::{Fault, Unwind};
use crate::runtime::frame::{FrameKind, Task};
use crate::runtime::{EventKind, FaultKind, Handle, Link};

/// A chain that is longer keeps this many links at each end.
const CHAIN_ENDS: usize = 6;
/// One tick or command reports no more faults than this.
pub const MAX_FAULTS: u32 = 1000;
/// The message of the last of them.
const FLOOD: &str = "this tick has had 1000 faults, and no more of them are reported";

impl Machine<'_> {
    #[cold]
    pub(super) fn recover(&mut self, fault: Fault) {
        let unwind = fault.unwind();

        self.world.heap.work = 0;
        self.report_fault(fault);
        match unwind {
            // A batch's tasks are no handler's code.
            Unwind::Handler if self.world.top().kind == FrameKind::Batch => {}
            Unwind::Handler => self.end_handler(),
            Unwind::Chain => self.abandon_chain(),
        }
        self.fail_test();
    }

    pub(super) fn report_fault(&mut self, fault: Fault) {
        let running = self.world.running(self.program).next();
        self.report_fault_at(fault, running.map_or(0, |frame| frame.pc + 1));
    }

    /// `pc` is just after the instruction to blame.
    #[cold]
    pub(super) fn report_fault_at(&mut self, fault: Fault, pc: Pc) {
        let faults = &mut self.world.budget.faults;
        *faults = faults.saturating_add(1);
        let (kind, message) = match (*faults).cmp(&MAX_FAULTS) {
            std::cmp::Ordering::Less => (fault.kind(), fault.into_message()),
            std::cmp::Ordering::Equal => (FaultKind::Flood, FLOOD.into()),
            std::cmp::Ordering::Greater => return,
        };
        let (program, world) = (self.program, &*self.world);
        let count = world.running(program).count();
        let omitted = count.saturating_sub(2 * CHAIN_ENDS);
        let middle = CHAIN_ENDS..CHAIN_ENDS + omitted;
        let ends = world.running(program).enumerate().filter(|(at, _)| !middle.contains(at));
        let chain = ends.map(|(_, frame)| Link {
            entity: world.entity_ref(program, frame.this).label,
            function: program.schema.functions[frame.function].name.clone(),
            kind: program.schema.functions[frame.function].kind,
            span: program.sites[frame.pc as usize].span,
        });
        let kind = EventKind::Fault { kind, message, chain: chain.collect(), omitted };
        self.report_at(self.depth(), pc, kind);
    }

    /// Drops every frame down to the batch that began the chain.
    fn abandon_chain(&mut self) {
        loop {
            let frame = *self.world.top();
            if frame.kind != FrameKind::Batch {
                self.end_top_frame();
                continue;
            }
            if frame.depth == 0 {
                return;
            }
            while self.world.agenda.len() > frame.mark as usize {
                let task = self.world.agenda.pop().unwrap_or(Task::Nothing);
                self.abandon_task(task, frame.this);
            }
            self.discard(frame.args, frame.base);
            self.world.frames.pop();
        }
    }

    /// No entity may be left half way, so what has begun is finished without running its code.
    fn abandon_task(&mut self, task: Task, this: Handle) {
        match task {
            Task::Transit { leaf, keep } => self.cut_short(this, leaf, keep),
            Task::EnterFirstState if self.world.entities[this].phase == StatePhase::Unentered => {
                self.world.entities[this].phase = StatePhase::Inside;
            }
            Task::Part { owner, class, index, step } => {
                self.abandon_part(owner, (class, index), step)
            }
            Task::EndOverlaps => self.end_overlaps(this),
            Task::Overlap(overlap) => _ = self.world.space.claim(&overlap),
            Task::FinishRemoval => self.finish_removal(this),
            Task::Nothing
            | Task::Call { .. }
            | Task::CallOn { .. }
            | Task::Deliver { .. }
            | Task::Fire { .. }
            | Task::Announce(_)
            | Task::Start(_)
            | Task::EnterFirstState
            | Task::Descend(_)
            | Task::Remove(_)
            | Task::Load
            | Task::Place { .. }
            | Task::StartAll
            | Task::Settle
            | Task::Refuel(_) => {}
        }
    }
}
