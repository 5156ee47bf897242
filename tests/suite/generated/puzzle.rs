//! Random small puzzles: actions with guards, states, waits, wires, counters and doors.
//!
//! Each statement of a block has a line to itself, and first prints `ran ENTITY LINE`.

use super::dice::Dice;

pub const FLAGS: [&str; 3] = ["lit", "wet", "shut"];
pub const THINGS: [&str; 3] = ["a", "b", "c"];
pub const STATES: [&str; 3] = ["Idle", "Busy", "Done"];
pub const ROOMS: [&str; 3] = ["Hall", "Cave", "Loft"];
pub const INPUTS: [&str; 2] = ["Poke", "Prod"];

const COMMON: &str = "use std.logic
enum Room { Hall, Cave, Loft }
flag lit
flag wet
flag shut
flag keys: int
flag room: Room
fn is_near(place: Room) -> bool { if shut { return false }; return room == place }
class Thing {
n: int
on: bool
output OnDone
input Poke { }
input Prod { }
state Idle { }
state Busy { }
state Done { }
}
";

struct Writer(Dice);

pub fn source(seed: u64) -> String {
    let writer = Writer(Dice::new(seed));
    let parts = [COMMON.into(), THINGS.map(|name| writer.thing(name)).concat(), writer.rest()];
    let numbered = |(line, text): (usize, &str)| text.replace('@', &line.to_string()) + "\n";
    (1..).zip(parts.concat().lines()).map(numbered).collect()
}

impl Writer {
    fn thing(&self, name: &str) -> String {
        let state = |state| {
            let entry =
                format!("OnEnter {{\nwait {}t\n{}}}\n", 1 + self.0.below(4), self.statements(true));
            let entry = if self.0.one_in(2) { entry.as_str() } else { "" };
            format!("state {state} {{\n{entry}{}}}\n", self.members(&format!("Use{state}")))
        };
        let wires: String =
            (0..self.0.below(3)).map(|_| format!("OnDone {}\n", self.wire())).collect();
        format!(
            "entity {name}: Thing {{\n{wires}{}{}}}\n",
            self.members("Push"),
            STATES.map(state).concat()
        )
    }

    fn members(&self, action: &str) -> String {
        let mut members = vec![];
        for input in INPUTS.into_iter().filter(|_| self.0.one_in(3)) {
            members.push(format!("input {input}"));
        }
        if self.0.one_in(2) {
            members.push(format!("action {action}{}", self.guard()));
        }
        if self.0.one_in(6) {
            members.push(format!("when {}", self.test(1)));
        }
        members.iter().map(|head| format!("{head} {{\n{}}}\n", self.statements(true))).collect()
    }

    fn rest(&self) -> String {
        let body = || self.statements(false);
        [
            format!("entity gate: Door {{ travel = 3t; OnOpened {} }}\n", self.wire()),
            format!("entity tally: Counter {{ limit = 3; OnLimit {} }}\n", self.wire()),
            format!("entity knob: Button {{ hold = 2t; OnPressed {} }}\n", self.wire()),
            format!(
                "action Walk(to: Room) if to != room && (to == Hall || {}) {{\n{}}}\n",
                self.test(0),
                line("room = to")
            ),
            format!(
                "action Pay(sum: 1..3) if keys >= sum {{\n{}{}}}\n",
                line("keys -= sum"),
                body()
            ),
            format!("action Try{} {{\n{}}}\n", self.guard(), body()),
            format!("when {} {{\n{}}}\n", self.test(1), body()),
        ]
        .concat()
    }

    fn guard(&self) -> String {
        if self.0.one_in(3) { String::new() } else { format!(" if {}", self.test(1)) }
    }

    /// What may lead back to its sender takes time, so that every tick ends.
    fn message(&self) -> String {
        let dice = &self.0;
        match dice.below(3) {
            0 => dice
                .pick(&["gate.Open", "gate.Close", "tally.Disable", "tally.Enable", "knob.Disable"])
                .into(),
            1 if dice.one_in(2) => "tally.Add(1) after 1t".into(),
            _ => format!(
                "{}.{} after {}t",
                dice.pick(&THINGS),
                dice.pick(&INPUTS),
                1 + dice.below(5)
            ),
        }
    }

    fn wire(&self) -> String {
        format!("-> {}{}", self.message(), self.0.pick(&["", "", " once"]))
    }

    fn statements(&self, is_thing: bool) -> String {
        let dice = &self.0;
        let statement = |_| match dice.below(8) {
            0 => format!("if {} {{\n{}}}\n", self.test(1), self.effect(is_thing)),
            1 if dice.one_in(2) => format!("if {} {{ return }}\n", self.test(0)),
            2 if dice.one_in(2) => format!("wait {}t\n", 1 + dice.below(4)),
            3 if dice.one_in(3) => format!("wait until {}\n", self.test(0)),
            _ => self.effect(is_thing),
        };
        let mut code: String = (0..=dice.below(3)).map(statement).collect();
        if is_thing && dice.one_in(2) {
            code += &format!("wait 1t\n{}", line(&format!("goto {}", dice.pick(&STATES))));
        }
        code
    }

    fn effect(&self, is_thing: bool) -> String {
        let dice = &self.0;
        line(&match dice.below(if is_thing { 10 } else { 7 }) {
            0 | 1 => format!(
                "{} = {}",
                dice.pick(&FLAGS),
                dice.pick(&["true", "true", "false", "wet", "!lit"])
            ),
            2 => dice.pick(&["keys += 1", "keys += 2", "keys = 0", "room = Hall"]).into(),
            3 => format!(
                "{}.{}",
                dice.pick(&THINGS),
                dice.pick(&["n += 1", "on = true", "on = false"])
            ),
            4 if dice.one_in(3) => {
                format!("wire {}.OnDone -> {}", dice.pick(&THINGS), self.message())
            }
            4..7 => format!("fire {}", self.message()),
            7 => "cancel".into(),
            _ => "emit OnDone".into(),
        })
    }

    fn test(&self, depth: usize) -> String {
        let dice = &self.0;
        match dice.below(if depth == 0 { 7 } else { 10 }) {
            0 | 1 => format!("{}{}", dice.pick(&["", "!"]), dice.pick(&FLAGS)),
            2 => format!("keys {} {}", dice.pick(&["<", ">", "=="]), 1 + dice.below(2)),
            3 => format!("is_near({})", dice.pick(&ROOMS)),
            4 => format!("{} in {}", dice.pick(&THINGS), dice.pick(&STATES)),
            5 => format!("{}.{}", dice.pick(&THINGS), dice.pick(&["on", "n > 1"])),
            6 => dice
                .pick(&[
                    "gate in Opened",
                    "all(Thing).any(|t| t.on)",
                    "all(Thing).all(|t| t.n < 2)",
                ])
                .into(),
            _ => format!("({} {} {})", self.test(0), dice.pick(&["&&", "||"]), self.test(0)),
        }
    }
}

fn line(statement: &str) -> String {
    format!("print \"ran {{self}} @\"; {statement}\n")
}
