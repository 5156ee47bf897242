//! The jobs of a tick, one at a time, for a search that puts them together by itself. None of these
//! settles, or moves time on. Each has a whole budget.

use super::Machine;
use crate::program::{InputId, Program};
use crate::runtime::fault::Result;
use crate::runtime::frame::{Roles, Task};
use crate::runtime::ids::TimerId;
use crate::runtime::space::Overlap;
use crate::runtime::timers::{Clock, Receiver};
use crate::runtime::{Handle, Observer, World};
use crate::value::Value;

impl World {
    fn run_alone(
        &mut self,
        program: &Program,
        observer: &mut dyn Observer,
        start: impl FnOnce(&mut Machine) -> Result,
    ) {
        self.begin([]);
        let mut machine = self.machine(program, observer);
        if let Err(fault) = start(&mut machine) {
            machine.recover(fault);
        }
        self.run(program, observer);
    }

    /// For an action that is allowed.
    pub(crate) fn act_alone(
        &mut self,
        program: &Program,
        observer: &mut dyn Observer,
        (entity, input): (Handle, InputId),
        args: &[Value],
    ) -> Result {
        let roles = Roles::acted_on(Handle::WORLD, Handle::NONE, self.player(program));
        let task = Task::Fire { to: Receiver::entity(entity), input };
        self.begin_with(program, program.schema.inputs[input].params, args, roles, task)?;
        self.run(program, observer);
        Ok(())
    }

    pub(crate) fn expire_alone(
        &mut self,
        program: &Program,
        observer: &mut dyn Observer,
        id: TimerId,
    ) {
        self.timers.dequeue(id);
        self.timers[id].clock = Clock::Due;
        let timer = self.timers.reference(id);
        self.run_alone(program, observer, |machine| machine.come_due(timer));
    }

    pub(crate) fn tick_alone(
        &mut self,
        program: &Program,
        observer: &mut dyn Observer,
        entity: Handle,
    ) {
        if let Some(ticker) = self.tickers.get(self.entities[entity].rank) {
            self.run_alone(program, observer, |machine| {
                machine.start_ticker(ticker);
                Ok(())
            });
        }
    }

    pub(crate) fn overlap_alone(
        &mut self,
        program: &Program,
        observer: &mut dyn Observer,
        overlap: Overlap,
    ) {
        self.run_alone(program, observer, |machine| machine.overlap(overlap, 0));
    }

    /// As in a sweep, a `when` that has run is tested again at once.
    pub(crate) fn test_alone(
        &mut self,
        program: &Program,
        observer: &mut dyn Observer,
        id: TimerId,
    ) {
        let mut next = Some(self.timers.reference(id));
        while let Some(timer) = next.filter(|&timer| self.timers.is_live(timer)) {
            self.run_alone(program, observer, |machine| {
                let test = program.test_before(machine.world.timers[timer.id].pc);
                machine.test(timer.id, test, None);
                Ok(())
            });
            next = self.conditions.just_run.take();
        }
    }
}
