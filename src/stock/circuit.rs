//! New entities, in groups that share a name. Firing a name uses its entities in the map's order,
//! each to the end of all that it fires, so a group is a sequence and needs no manager.

use super::pieces::TOGGLE;
use crate::program::PlacedId;
use crate::value::Text;

pub type GroupId = usize;

/// The value of a key.
#[derive(Clone, PartialEq)]
pub enum Field {
    /// A key whose text is empty is left out.
    Text(Text),
    /// A group that is sent `Toggle`. Any name that has the same effect will do.
    Fires(GroupId),
    /// This very group.
    Means(GroupId),
}

impl Field {
    pub fn text(text: impl ToString) -> Self {
        Self::Text(text.to_string().into())
    }

    pub fn nothing() -> Self {
        Self::Text(Text::default())
    }

    fn group(&self) -> Option<GroupId> {
        match *self {
            Self::Text(_) => None,
            Self::Fires(group) | Self::Means(group) => Some(group),
        }
    }
}

#[derive(Clone)]
pub enum Gate {
    /// A `trigger_relay`. Its delay is in ticks.
    Relay {
        target: Field,
        mode: i64,
        delay: i64,
    },
    Other {
        class: &'static str,
        keys: Vec<(&'static str, Field)>,
    },
}

impl Gate {
    pub fn call(group: GroupId) -> Self {
        Self::later(group, 0)
    }

    pub fn fire(target: Field) -> Self {
        Self::Relay { target, mode: TOGGLE, delay: 0 }
    }

    pub fn later(group: GroupId, delay: i64) -> Self {
        Self::Relay { target: Field::Fires(group), mode: TOGGLE, delay }
    }

    pub fn other<const N: usize>(class: &'static str, keys: [(&'static str, Field); N]) -> Self {
        Self::Other { class, keys: keys.into() }
    }

    /// Changes what a switch fires.
    pub fn point(switch: GroupId, at: Field) -> Self {
        Self::other(
            "trigger_changetarget",
            [("target", Field::Means(switch)), ("m_iszNewTarget", at)],
        )
    }

    pub fn counter(count: i64, limit: i64, target: Field) -> Self {
        let (count, limit) = (Field::text(count), Field::text(limit));
        Self::other("game_counter", [("target", target), ("frags", count), ("health", limit)])
    }

    fn fields(&mut self) -> Vec<&mut Field> {
        match self {
            Self::Relay { target, .. } => vec![target],
            Self::Other { keys, .. } => keys.iter_mut().map(|key| &mut key.1).collect(),
        }
    }
}

#[derive(Clone, PartialEq)]
pub enum Label {
    /// It gets a name like this, unless it is merged into another group.
    Free(String),
    /// The same, but it holds a state, or must be reached by its name.
    Fixed(String),
    /// The map fires this name. With an empty one, the group needs no fire.
    Given(Text),
    /// The same, for the name of an entity of the logic.
    Own(Text),
}

pub struct Group {
    pub label: Label,
    pub gates: Vec<Gate>,
}

/// A new value for a key of one of the map's entities.
pub struct Rewire {
    pub entity: PlacedId,
    pub key: Text,
    pub value: Field,
}

#[derive(Default)]
pub struct Circuit {
    pub groups: Vec<Group>,
    pub rewires: Vec<Rewire>,
}

impl Circuit {
    pub fn add(&mut self, label: Label, gates: Vec<Gate>) -> GroupId {
        self.groups.push(Group { label, gates });
        self.groups.len() - 1
    }

    /// A relay whose `target` is its state.
    pub fn switch(&mut self, name: String, target: Field) -> GroupId {
        self.add(Label::Fixed(name), vec![Gate::fire(target)])
    }

    pub fn entities(&self) -> usize {
        self.groups.iter().map(|group| group.gates.len()).sum()
    }

    /// Removes the relays that only pass a fire on, and all that nothing reaches.
    pub fn tidy(&mut self) {
        let mut has_changed = true;
        while std::mem::take(&mut has_changed) {
            let references = self.sweep();
            for group in 0..self.groups.len() {
                let (label, mut gates) = (self.groups[group].label.clone(), vec![]);
                // A switch has to stay the first of its name, and a mere call gives way to its target.
                let is_call = matches!(
                    self.groups[group].gates[..],
                    [Gate::Relay { mode: TOGGLE, delay: 0, .. }]
                );
                let is_fixed = match label {
                    Label::Free(_) => is_call,
                    Label::Fixed(_) => true,
                    Label::Given(_) | Label::Own(_) => false,
                };
                for mut gate in self.groups[group].gates.clone() {
                    gate.fields().into_iter().for_each(|field| has_changed |= self.shorten(field));
                    let shorter =
                        self.replacement(&gate, &label, &references).filter(|_| !is_fixed);
                    has_changed |= shorter.is_some();
                    gates.extend(shorter.unwrap_or(vec![gate]));
                }
                self.groups[group].gates = gates;
            }
            let mut rewires = std::mem::take(&mut self.rewires);
            rewires.iter_mut().for_each(|rewire| has_changed |= self.shorten(&mut rewire.value));
            self.rewires = rewires;
        }
        // The map's fire must still find something.
        for group in self.groups.iter_mut().filter(|group| group.gates.is_empty()) {
            if matches!(group.label, Label::Own(_)) {
                group.gates.push(Gate::other("info_target", []));
            }
        }
    }

    /// Empties the groups that nothing reaches, and counts the keys that name each of the others.
    fn sweep(&mut self) -> Vec<usize> {
        let is_given =
            |&group: &GroupId| matches!(self.groups[group].label, Label::Given(_) | Label::Own(_));
        let given = (0..self.groups.len()).filter(is_given);
        let mut pending =
            Vec::from_iter(given.chain(self.rewires.iter().filter_map(|it| it.value.group())));
        let mut references = vec![0; self.groups.len()];
        while let Some(group) = pending.pop() {
            references[group] += 1;
            if references[group] == 1 {
                let fields = self.groups[group].gates.iter_mut().flat_map(Gate::fields);
                pending.extend(fields.filter_map(|field| field.group()));
            }
        }
        for (group, _) in self.groups.iter_mut().zip(&references).filter(|it| *it.1 == 0) {
            group.gates.clear();
        }
        references
    }

    fn free_gates(&self, field: &Field) -> Option<&[Gate]> {
        let &Field::Fires(group) = field else { return None };
        let Group { label, gates } = &self.groups[group];
        matches!(label, Label::Free(_)).then_some(&gates[..])
    }

    fn shorten(&self, field: &mut Field) -> bool {
        *field = match self.free_gates(field) {
            Some([]) => Field::nothing(),
            Some([Gate::Relay { target, mode: TOGGLE, delay: 0 }]) => target.clone(),
            _ => return false,
        };
        true
    }

    fn replacement(&self, gate: &Gate, host: &Label, references: &[usize]) -> Option<Vec<Gate>> {
        let Gate::Relay { target, delay, .. } = gate else { return None };
        if *target == Field::nothing() {
            return Some(vec![]);
        }
        match self.free_gates(target)? {
            [Gate::Relay { target, mode, delay: 0 }] => {
                Some(vec![Gate::Relay { target: target.clone(), mode: *mode, delay: *delay }])
            }
            gates if *delay == 0 && (gates.len() == 1 || references[target.group()?] == 1) => {
                // The map may send `Off`, which a condition ignores.
                let is_condition =
                    |it: &Gate| matches!(it, Gate::Other { class: "trigger_condition", .. });
                (matches!(host, Label::Free(_)) || !gates.iter().any(is_condition))
                    .then(|| gates.to_vec())
            }
            _ => None,
        }
    }
}
