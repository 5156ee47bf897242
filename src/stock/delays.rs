//! A machine's timers as entities.
//!
//! A timer is a relay with a `delay`. No game can take its fire back, so a counter or a switch
//! swallows that. The handlers in a queue are alike, so a counter stands for all but the first.

use super::circuit::{Circuit, Field, Gate, GroupId, Label};
use super::machine::{Machine, Turn};
use super::pieces::{OFF, ON};

/// The groups of one timer. Those that nothing fires are dropped later.
pub struct Delay {
    /// These two are for the moves of `Cause::Timer` and `Cause::Next`.
    pub done: GroupId,
    pub next: GroupId,
    /// The others are for the acts of their names.
    pub start: GroupId,
    pub cancel: GroupId,
    pub join: GroupId,
    pub leave: GroupId,
    pub wake: GroupId,
    pub serve: GroupId,
}

/// A count that is tested for zero.
struct Tally {
    /// It takes one away and fires one thing, or at zero fires another.
    take: GroupId,
    add: GroupId,
    reset: Gate,
}

fn count(counter: GroupId, mode: i64, delay: i64) -> Gate {
    Gate::Relay { target: Field::Means(counter), mode, delay }
}

impl Tally {
    fn new(circuit: &mut Circuit, name: &str, [taken, empty]: [Field; 2]) -> Self {
        let take = circuit.switch(format!("{name}.take"), empty.clone());
        let zero = circuit.add(Label::Free(format!("{name}.zero")), vec![Gate::point(take, empty)]);
        let counter = vec![Gate::counter(0, 0, Field::Fires(zero))];
        let counter = circuit.add(Label::Fixed(name.into()), counter);
        let less = vec![count(counter, OFF, 0), Gate::fire(taken)];
        let less = circuit.add(Label::Free(format!("{name}.less")), less);
        let add = vec![count(counter, ON, 0), Gate::point(take, Field::Fires(less))];
        let add = circuit.add(Label::Free(format!("{name}.more")), add);
        Self {
            take,
            add,
            reset: Gate::other("game_counter_set", [("target", Field::Means(counter))]),
        }
    }
}

impl Delay {
    pub fn new(circuit: &mut Circuit, machine: &Machine, timer: usize, name: &str) -> Self {
        let (ticks, overlaps) = (machine.delays[timer].ticks, machine.delays[timer].overlaps);
        let moves = || machine.moves.values().flat_map(|moves| moves.values());
        let cancelling = || moves().filter(|step| step.cancels.contains(&timer));
        let has = |turn| moves().chain([&machine.opening]).any(|step| step.turns.contains(&turn));
        let [done, next, start, cancel, leave, go, open] =
            ["done", "next", "start", "cancel", "leave", "go", "open"]
                .map(|role| circuit.add(Label::Free(format!("{name}.{role}")), vec![]));
        let (mut due, mut resets) = (done, vec![]);

        let queue =
            Tally::new(circuit, &format!("{name}.queue"), [Field::Fires(next), Field::nothing()]);
        let serve = circuit.switch(format!("{name}.serve"), Field::nothing());
        circuit.groups[leave].gates = vec![Gate::point(serve, Field::Fires(go))];
        circuit.groups[go].gates =
            vec![Gate::point(serve, Field::nothing()), Gate::call(queue.take)];
        resets.extend(has(Turn::Join(timer)).then_some(queue.reset));
        // The oldest wakes first, so the fires that are no longer wanted are the first to come.
        let woken =
            Tally::new(circuit, &format!("{name}.woken"), [Field::nothing(), Field::Fires(done)]);
        if has(Turn::Wake(timer)) {
            due = woken.take;
            resets.push(woken.reset);
        }

        let mut counter = |group| {
            let gates = vec![Gate::counter(0, 0, Field::Fires(group))];
            circuit.add(Label::Fixed(format!("{name}.count")), gates)
        };
        let (starting, cancelling) = if ticks == 0 || cancelling().next().is_none() {
            (vec![Gate::later(due, ticks)], vec![])
        } else if overlaps {
            // The gate is shut while a cancel is younger than the delay.
            let counter = counter(open);
            let gate = circuit.switch(format!("{name}.gate"), Field::Fires(due));
            circuit.groups[open].gates = vec![Gate::point(gate, Field::Fires(due))];
            let shut = Gate::point(gate, Field::nothing());
            let cancelling = vec![shut, count(counter, ON, 0), count(counter, OFF, ticks - 1)];
            (vec![Gate::later(gate, ticks)], cancelling)
        } else {
            // The count of the runs that are under way comes to zero as the last one ends.
            let counter = counter(due);
            let is_only_restarted = cancelling().all(|step| step.starts.contains(&timer));
            let arm = (!is_only_restarted).then(|| Gate::point(counter, Field::Fires(due)));
            let starting =
                arm.into_iter().chain([count(counter, ON, 0), count(counter, OFF, ticks)]);
            (starting.collect(), vec![Gate::point(counter, Field::nothing())])
        };
        circuit.groups[start].gates = starting;
        circuit.groups[cancel].gates = [cancelling, resets].concat();
        Self { done, next, start, cancel, join: queue.add, leave, wake: woken.add, serve }
    }
}
