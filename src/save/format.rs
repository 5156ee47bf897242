//! What a save holds. Every later release must read this, so a change needs a new version, and an
//! upgrade like [`super::v1`].

use serde::{Deserialize, Serialize};

use super::datum::{Datum, Fields};

/// An entity's place in the order of creation.
pub type Id = u32;

fn is_default<T: Default + PartialEq>(value: &T) -> bool {
    *value == T::default()
}

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Save {
    pub(super) format: String,
    pub(super) version: u64,
    pub(super) level: LevelInfo,
    pub(super) tick: i64,
    /// Its 128 bits, in hexadecimal.
    pub(super) generator: String,
    pub(super) next_id: Id,
    pub(super) next_serial: u64,
    #[serde(default, skip_serializing_if = "is_default")]
    pub(super) draws: Vec<Datum>,
    #[serde(default, skip_serializing_if = "is_default")]
    pub(super) reenter: bool,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(super) overruns: Option<Overruns>,
    /// Those typed at the prompt. Whoever restores the save builds the level with them.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub declarations: Vec<String>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub(super) variables: Vec<Variable>,
    pub(super) placed: Vec<Placed>,
    pub(super) entities: Vec<Entity>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub(super) removed: Vec<Removed>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub(super) pending: Vec<Pending>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub(super) wires: Vec<Wire>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub(super) listeners: Vec<Listener>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub(super) overlaps: Vec<(Id, Id)>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub(super) ignores: Vec<(Id, Id)>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub(super) code: Vec<Code>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub(super) shared: Vec<Datum>,
    /// Whether it has never been a file, and so cannot be another level's.
    #[serde(skip)]
    pub(super) is_reload: bool,
    /// The version that it was read as, if it has been upgraded.
    #[serde(skip)]
    pub(super) upgraded_from: Option<usize>,
}

/// The level that a save was made from.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct LevelInfo {
    /// Its file's, without the folder.
    pub name: String,
    /// Any edit changes it.
    pub edition: String,
    pub tickrate: u32,
    /// In a campaign, the level that the player is in. All but the flags is of that level alone.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub current: Option<String>,
    pub flags: Vec<String>,
    /// The classes whose names another has taken.
    #[serde(default, skip_serializing_if = "is_default")]
    pub shadowed: Vec<String>,
}

/// A level that keeps going over its step budget has a smaller one.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Overruns {
    pub count: u32,
    pub in_last_tick: bool,
    pub steps_needed: u32,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Variable {
    pub name: String,
    #[serde(rename = "type")]
    pub ty: TypeName,
    pub mutable: bool,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum TypeName {
    /// A built-in type, an enum, bits or a struct.
    Named(String),
    Entity(String),
    Target(String),
    Optional(Box<TypeName>),
    List(Box<TypeName>),
    Map(Box<TypeName>, Box<TypeName>),
}

/// An entity of the source, whether or not it exists.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Placed {
    /// Its path, or else its class and its first name.
    pub label: String,
    /// Of the declaration of one that has no identifier.
    #[serde(default, skip_serializing_if = "is_default")]
    pub fingerprint: String,
    /// `None` if its `if` left it out.
    pub id: Option<Id>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Entity {
    pub id: Id,
    pub class: String,
    /// What traces call it, if it has a name.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub name: Option<Datum>,
    #[serde(default, skip_serializing_if = "is_default")]
    pub state: String,
    /// For each history state that it has been inside, the inner state that it was last in.
    #[serde(default, skip_serializing_if = "is_default")]
    pub history: Vec<(String, String)>,
    /// All but those that were never written and have their constant first values.
    #[serde(default, skip_serializing_if = "is_default")]
    pub keys: Fields,
    /// Those that are to take their new first values in an edited level.
    #[serde(default, skip_serializing_if = "is_default")]
    pub untouched: Vec<String>,
    /// The others that play has not written, such as a number drawn at set-up.
    #[serde(default, skip_serializing_if = "is_default")]
    pub unwritten: Vec<String>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub counters: Vec<Counter>,
    /// Those of a spawned entity, by their words. One that its `if` left out has no id.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub parts: Vec<(String, Option<Id>)>,
}

impl Entity {
    pub fn has_saved_values(&self) -> bool {
        self.keys.0.len() > self.untouched.len()
            || !self.counters.is_empty()
            || !self.state.is_empty()
    }
}

/// How often a fire with a `once` or a `3 times` has been sent.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Counter {
    /// Such as `bell.OnRung -> ada.Rouse`.
    pub name: String,
    /// The fingerprints of the fire, and of the declaration that holds it.
    pub fire: String,
    pub code: String,
    pub spent: i64,
}

/// An entity that is gone, but that a trace may still have to name.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Removed {
    pub id: Id,
    pub name: Datum,
    pub classname: Datum,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Pending {
    pub serial: u64,
    /// Who waits, or who can cancel the fire.
    pub owner: Option<Id>,
    /// Ticks.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub left: Option<i64>,
    pub what: Work,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "snake_case", deny_unknown_fields)]
pub enum Work {
    Wait(Handler),
    Every { code: usize },
    When { code: usize, was_true: bool },
    Fire(Box<Fire>),
}

/// One that stands at a `wait` or a `wait until`.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Handler {
    pub caller: Option<Id>,
    pub activator: Option<Id>,
    /// The outermost first. All but the last stand at a `super`.
    pub frames: Vec<Frame>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Frame {
    pub at: Site,
    #[serde(default, skip_serializing_if = "is_default")]
    pub locals: Locals,
}

/// The outermost first. One that the source does not name has an empty name.
pub type Locals = Vec<(String, Datum)>;

/// An index into [`Save::code`], and the number of a `wait`, `super` or `fire` in that code.
pub type Site = (usize, usize);

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Fire {
    pub caller: Option<Id>,
    pub activator: Option<Id>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub name: Option<Datum>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub entity: Option<Id>,
    /// What the matches of the name must be.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub class: Option<String>,
    pub input: String,
    #[serde(default, skip_serializing_if = "is_default")]
    pub args: Vec<Datum>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub at: Option<Site>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Wire {
    pub source: Id,
    pub output: String,
    /// An entity or a name.
    pub target: Datum,
    pub input: String,
    #[serde(default, skip_serializing_if = "is_default")]
    pub delay: i64,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub times: Option<i64>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub at: Option<Site>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub closure: Option<Closure>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Closure {
    pub code: usize,
    pub maker: Id,
    pub locals: Locals,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Listener {
    pub owner: Id,
    pub code: usize,
    pub sources: Vec<Id>,
}

/// A handler, an `every`, a `when`, or the guard and arguments of a wire.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Code {
    /// Its path.
    pub name: String,
    pub fingerprint: String,
    /// How many with the same name and fingerprint its class has before it.
    #[serde(default, skip_serializing_if = "is_default")]
    pub twin: usize,
    /// The fingerprint of the period of an `every`, or of the condition of a `when`.
    #[serde(default, skip_serializing_if = "is_default")]
    pub head: String,
    /// The line that holds it, if that was typed at the prompt.
    #[serde(default, skip_serializing_if = "is_default")]
    pub command: String,
}
