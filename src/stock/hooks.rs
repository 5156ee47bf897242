//! Makes the map's entities fire a circuit. An output is Tickwire's; the game has only keys.

use std::collections::BTreeMap;

use indexmap::IndexMap;
use rustc_hash::{FxBuildHasher, FxHashSet};

use super::circuit::{Circuit, Field, Gate, GroupId, Label, Rewire};
use super::logic::Logic;
use super::pieces::{Input, TOGGLE};
use super::{MapEntities, Refusal, refuse};
use crate::program::{KeyId, KeyRole, OutputId, PlacedId};
use crate::syntax::Span;
use crate::value::{Text, Value};

/// Spawnflags: of a button or a door, of a door, and of a `game_counter`.
const TOGGLES: i64 = 32;
const STARTS_OPEN: i64 = 1;
const RESETS: i64 = 2;

pub fn can_hear(logic: &Logic, entity: PlacedId, output: OutputId) -> bool {
    match logic.schema.outputs[output].name.as_str() {
        "OnPressed" | "OnReleased" => logic.is_a(entity, "ButtonBase"),
        "OnOpened" | "OnClosed" => logic.is_a(entity, "DoorBase"),
        _ => false,
    }
}

/// The ticks that pass at least between two of an input, if that is known.
pub fn least_gap(logic: &Logic, input: &Input) -> Option<i64> {
    let sender = input.sender();
    let is_plain =
        logic.is_a(sender, "ButtonBase") && logic.number(sender, "spawnflags") & TOGGLES == 0;
    is_plain.then(|| Some(logic.number(sender, "wait")).filter(|&it| it > 0).unwrap_or(i64::MAX))
}

pub struct Hooks<'a> {
    pub logic: &'a Logic<'a>,
    pub map: &'a MapEntities,
    /// The names that the logic fires.
    pub fired: &'a FxHashSet<Text>,
    pub at: Span,
    pub circuit: &'a mut Circuit,
}

impl Hooks<'_> {
    pub fn connect(&mut self, entries: &[(Input, GroupId)]) -> Result<(), Refusal> {
        let mut uses = IndexMap::<_, Vec<_>, FxBuildHasher>::default();
        let mut outputs = BTreeMap::<_, BTreeMap<_, _>>::new();
        for &(ref input, body) in entries {
            match input {
                Input::Use { sender, key, name, .. } => {
                    uses.entry(name).or_default().push((*sender, *key, body))
                }
                &Input::Output(entity, output) => {
                    let name = self.logic.schema.outputs[output].name.as_str();
                    outputs.entry(entity).or_default().insert(name, body);
                }
            }
        }
        for (name, senders) in uses {
            self.take_name(name, senders)?;
        }
        for (entity, bodies) in outputs {
            let call = |name: &str| Vec::from_iter(bodies.get(name).copied().map(Gate::call));
            if self.logic.is_a(entity, "ButtonBase") {
                self.button(entity, call("OnPressed"), call("OnReleased"))?;
            } else {
                self.door(entity, call("OnOpened"), call("OnClosed"))?;
            }
        }
        Ok(())
    }

    /// No entity can tell its callers or use types apart, so senders that differ get other names.
    fn take_name(
        &mut self,
        name: &Text,
        mut senders: Vec<(PlacedId, KeyId, GroupId)>,
    ) -> Result<(), Refusal> {
        let (logic, keys) = (self.logic, &self.logic.schema.keys);
        senders.sort_by_key(|sender| keys[sender.1].role != KeyRole::Rest);
        let first = senders[0].2;
        self.circuit.add(Label::Own(name.clone()), vec![Gate::call(first)]);
        for (entity, key, body) in senders.into_iter().filter(|sender| sender.2 != first) {
            let is_shared = logic.named(name).iter().any(|&other| logic.is_in_map(other));
            let key = keys[key]
                .spelling
                .clone()
                .filter(|_| keys[key].role != KeyRole::Rest && !is_shared);
            let Some(key) = key else {
                let message = format!("the game cannot tell who has fired `{name}`, or how");
                let hint = "put a `trigger_relay` between each sender and the level's entity";
                return Err(refuse(self.at, message).hint(hint).into());
            };
            let label = Label::Fixed(format!("{name}.by.{}", logic.label(entity)));
            let value = Field::Means(self.circuit.add(label, vec![Gate::call(body)]));
            self.circuit.rewires.push(Rewire { entity, key, value });
        }
        Ok(())
    }

    fn button(
        &mut self,
        entity: PlacedId,
        mut pressed: Vec<Gate>,
        released: Vec<Gate>,
    ) -> Result<(), Refusal> {
        let (logic, name) = (self.logic, self.logic.label(entity));
        let wait = logic.number(entity, "wait");
        if logic.number(entity, "spawnflags") & TOGGLES != 0 {
            // It fires at both ends.
            let switch = self.circuit.switch(format!("{name}.side"), Field::nothing());
            let [is_in, is_out] = [("in", pressed), ("out", released)].map(|(side, gates)| {
                self.circuit.add(Label::Free(format!("{name}.{side}")), gates)
            });
            self.lead(switch, &[is_in, is_out, is_in]);
            return self.tap(entity, "target", vec![Gate::call(switch)]);
        }
        if wait > 0 && !released.is_empty() {
            // It fires nothing on its return.
            let way = match ["home", "away", "speed"].map(|key| logic.value(entity, key)) {
                [Value::Vec3(home), Value::Vec3(away), Value::Float(speed)] => {
                    (away - home).length() / speed.abs()
                }
                _ => 0.0,
            };
            let ticks = (way * f64::from(logic.schema.tickrate)).round() as i64;
            let ticks = if way > 0.0 { ticks.max(1) } else { 0 };
            let group = self.circuit.add(Label::Free(format!("{name}.Released")), released);
            pressed.push(Gate::later(group, wait.saturating_add(ticks)));
        }
        self.tap(entity, "target", pressed)
    }

    /// A door fires `target` at both ends, and `netname` at one. That one puts the count right if
    /// something has blocked the door.
    fn door(
        &mut self,
        entity: PlacedId,
        opened: Vec<Gate>,
        closed: Vec<Gate>,
    ) -> Result<(), Refusal> {
        let name = self.logic.label(entity);
        let starts_open = self.logic.number(entity, "spawnflags") & STARTS_OPEN != 0;
        let (mut named, other) = if starts_open { (opened, closed) } else { (closed, opened) };
        if !other.is_empty() {
            let switch = self.circuit.switch(format!("{name}.side"), Field::nothing());
            let other = self.circuit.add(Label::Free(format!("{name}.arrived")), other);
            self.circuit.groups[other].gates.insert(0, Gate::point(switch, Field::nothing()));
            let next = if starts_open {
                // Here `netname` comes first, so the `target` that follows it is skipped.
                let arm = vec![Gate::point(switch, Field::Fires(other))];
                self.circuit.add(Label::Free(format!("{name}.skip")), arm)
            } else {
                self.circuit.groups[switch].gates = vec![Gate::call(other)];
                other
            };
            named.insert(0, Gate::point(switch, Field::Fires(next)));
            self.tap(entity, "target", vec![Gate::call(switch)])?;
        }
        self.tap(entity, "netname", named)
    }

    /// Has a switch fire the first group, and each group point it at the next.
    fn lead(&mut self, switch: GroupId, groups: &[GroupId]) {
        self.circuit.groups[switch].gates = vec![Gate::call(groups[0])];
        for pair in groups.windows(2) {
            self.circuit.groups[pair[0]]
                .gates
                .insert(0, Gate::point(switch, Field::Fires(pair[1])));
        }
    }

    /// Has a key set off some gates, after all that it did before.
    fn tap(&mut self, entity: PlacedId, key: &str, gates: Vec<Gate>) -> Result<(), Refusal> {
        let (logic, name) = (self.logic, format!("{}.{key}", self.logic.label(entity)));
        if gates.is_empty() {
            return Ok(());
        }
        let id = logic.source.key_named(logic.schema.placed[entity].class, key);
        if id.is_some_and(|id| logic.is_changed_by_game(entity, id)) {
            let message = format!("the map changes `{name}`, which the logic needs to hear it by");
            return Err(refuse(self.at, message).into());
        }
        let delay = if key == "target" { logic.number(entity, "delay") } else { 0 };
        let is_this =
            |rewire: &Rewire| rewire.entity == entity && rewire.key.as_bytes() == key.as_bytes();
        let old = match self.circuit.rewires.iter().position(is_this) {
            Some(earlier) => self.circuit.rewires.remove(earlier).value,
            None => Field::Text(self.map.value(entity, key)),
        };
        if let Field::Text(old) = &old
            && delay == 0
            && self.map.mentions(old) == 1
            && !self.fired.contains(old)
        {
            // Nothing else fires that name, so the map can stay as it is.
            self.circuit.add(Label::Given(old.clone()), gates);
            return Ok(());
        }
        let mut before = vec![];
        let mut rewire =
            |key: &str, value| self.circuit.rewires.push(Rewire { entity, key: key.into(), value });
        if delay != 0 {
            let victim = Field::Text(self.map.value(entity, "killtarget"));
            if victim != Field::nothing() {
                let seconds = Field::Text(self.map.value(entity, "delay"));
                before.push(Gate::other(
                    "trigger_relay",
                    [("killtarget", victim), ("delay", seconds)],
                ));
                rewire("killtarget", Field::nothing());
            }
            rewire("delay", Field::text(0));
            before.push(Gate::Relay { target: old, mode: TOGGLE, delay: delay.max(1) });
        } else if old != Field::nothing() {
            // Unlike a relay, a counter passes the activator on.
            let keys =
                [("target", old), ("health", Field::text(1)), ("spawnflags", Field::text(RESETS))];
            before.push(Gate::other("game_counter", keys));
        }
        let has_use_type = ["usetype", "use_type"]
            .iter()
            .any(|key| self.map.value(entity, key) != Text::default());
        let label = if has_use_type { Label::Fixed(name) } else { Label::Free(name) };
        let value = Field::Fires(self.circuit.add(label, [before, gates].concat()));
        self.circuit.rewires.push(Rewire { entity, key: key.into(), value });
        Ok(())
    }
}
