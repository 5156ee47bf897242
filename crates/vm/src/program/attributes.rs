//! What the attributes of keys and classes say, once the checker has read them.

use std::cmp::Ordering;
use std::sync::Arc;

use super::{KeyId, MethodId};
use crate::value::{Text, Value};

/// A subclass that declares a key again starts afresh.
#[derive(Clone, Debug, Default)]
pub struct KeyAttributes {
    pub purposes: Vec<Purpose>,
    /// From `@if` and `@within`. The purposes count only where all of these hold.
    pub conditions: Vec<Condition>,
    /// `@names`: it holds a name that an entity gets in the run.
    pub gives_name: bool,
    /// `@ignored`, unless the level's game is excepted.
    pub is_ignored: bool,
    /// `@untraced`: a trace leaves out its changes.
    pub is_untraced: bool,
    pub cues: Option<CueFormat>,
    /// `@expects`: patterns for the classnames that it may name. With none, any will do.
    pub expected: Vec<Text>,
    /// `@prefix`: a sign before the name that the code reads, in the level's game.
    pub prefix: Option<Text>,
    pub crossing: Option<Crossing>,
    pub from_mod: Option<ModKey>,
    pub plan: Option<PlanRole>,
}

/// What a key or a flag means on a floor plan.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum PlanRole {
    /// The flag that holds the player's room. The entities of its class are the rooms.
    Here,
    /// The flag that holds the way that the player is on.
    Crossing,
    /// The room in which the entity is.
    Room,
    /// The two rooms that it joins.
    From,
    To,
    OneWay,
    /// A way that has this key is a door.
    Door,
    /// While it is set, a way is locked, conditional or timed.
    Lock,
    Condition,
    Timer,
    /// It is only shown.
    Note,
}

/// What the code does with a key that a mod has added.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ModKey {
    Unread,
    /// What most mods do with it.
    Followed,
}

/// What becomes of the entities that a key names.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Purpose {
    Fires {
        delay: Option<KeyId>,
    },
    Kills {
        delay: Option<KeyId>,
        /// Whether the entity then fires nothing.
        instead: bool,
    },
    Master,
    Path,
    Edits {
        /// It holds the name of the key that is read or written.
        key: Option<KeyId>,
    },
    /// The name goes into the key spelled like `target`, of the entities that `target` names.
    Retargets {
        target: KeyId,
    },
    Mentions,
    /// They are looked up, as a script's actor or a beam's end is.
    Needs,
}

impl KeyAttributes {
    pub fn has(&self, purpose: Purpose) -> bool {
        self.purposes.contains(&purpose)
    }
}

/// What a key says about a game's other maps.
#[derive(Clone, Debug)]
pub enum Crossing {
    NextMap,
    /// Both this map and the next need an entity of that name.
    Landmark {
        class: Text,
    },
    ReadsGlobal,
    SetsGlobal,
}

/// How a manager reads its list of names and delays.
#[derive(Clone, Copy, Debug)]
pub struct CueFormat {
    /// How many the game keeps.
    pub limit: Option<usize>,
    /// Whether a value may end in a use type.
    pub has_modes: bool,
}

/// A test of the first values of an entity's keys.
#[derive(Clone, Debug)]
pub enum Condition {
    Always,
    /// The key is neither zero nor empty.
    Set(KeyId),
    /// The key is written, with an empty text.
    Blank(KeyId),
    AnyBits(KeyId, i64),
    AllBits(KeyId, i64),
    Compares(KeyId, Ordering, Value),
    Fact(Fact),
    Not(Box<Condition>),
    All(Vec<Condition>),
    Any(Vec<Condition>),
}

impl std::ops::Not for Condition {
    type Output = Self;

    fn not(self) -> Self {
        Self::Not(self.into())
    }
}

/// What a condition may ask about the rest of the level.
#[derive(Clone, Debug)]
pub enum Fact {
    /// Something may fire the entity.
    Fired,
    /// An entity has this classname.
    Placed(Text),
}

/// A way to set an entity up that the game does not bear.
#[derive(Clone, Debug)]
pub struct Flaw {
    pub harm: Harm,
    pub condition: Condition,
    /// It goes on from the entity's description.
    pub text: Text,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Harm {
    /// The game stops with an error.
    Fatal,
    /// The entity cannot do its job.
    Broken,
    /// An empty text is taken for a name.
    EmptyName,
}

/// A class has those of its base, but for those that it gives itself.
#[derive(Clone, Debug, Default)]
pub struct ClassAttributes {
    pub support: Option<Support>,
    pub traits: Vec<(Trait, Condition)>,
    pub change: Option<ChangeKeys>,
    /// Names that mean something to the game while an entity of the class exists.
    pub special_names: Arc<[Text]>,
    /// If `player` is of the class, the ticks that pass before it can act.
    pub arrival: u64,
    /// The classnames that need brushes. They may hold `*`.
    pub brush_classes: Arc<[Text]>,
    /// In the game it acts on other entities in ways that its code here does not.
    pub is_unmodelled: bool,
    /// The spellings of keys that may name an entity, and yet play no part in logic. They may hold `*`.
    pub passive_keys: Arc<[Text]>,
    /// Those of keys that name a function of the game's.
    pub function_keys: Arc<[Text]>,
    pub absence: Option<Absence>,
    pub flaws: Vec<Flaw>,
    /// This key holds the classname of the entities that it makes.
    pub makes: Option<KeyId>,
    pub counter: Option<CounterKeys>,
    pub light: Option<LightKeys>,
    /// If it is above zero, this key holds how often the entity fires at most.
    pub times: Option<KeyId>,
    /// As a way on a floor plan, it can be passed only while this function gives true.
    pub passable_if: Option<MethodId>,
}

impl ClassAttributes {
    /// When an entity of the class has a trait, if ever.
    pub fn condition(&self, wanted: Trait) -> Option<&Condition> {
        self.traits.iter().find(|(found, _)| *found == wanted).map(|(_, condition)| condition)
    }
}

/// How well a class is known to match the game's.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Support {
    Recorded,
    Documented,
    Loaded,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Trait {
    /// It does nothing until it is fired.
    NeedsFire,
    /// It passes a `Use` on at once, even while it is doing so.
    Relays,
    /// It fires at most once.
    Once,
    /// It may be a master.
    Lock,
    /// It knows its inputs as a `multisource` does.
    Gate,
    /// The game leaves it out in deathmatch.
    NotInDeathmatch,
    StaysShut,
    Toggles,
    Jams,
    FiresTwice,
    /// It obeys `On` and `Off`, and starts off.
    StartsOff,
    StartsOn,
    SendsOff,
    SendsOn,
    /// It sends `Set`, with a number.
    Sets,
    /// The game stops with an error if its path ends.
    Endless,
    /// What follows a path goes no further than this stop.
    Halts,
    /// It is removed as the map loads.
    Vanishes,
    /// It takes the next door that touches it into its team.
    Linked,
}

/// The keys of a class that works as a `trigger_changevalue`.
#[derive(Clone, Copy, Debug)]
pub struct ChangeKeys {
    pub target: KeyId,
    pub key: KeyId,
    pub action: KeyId,
    pub value: Option<KeyId>,
    /// The axes of a vector that are left alone.
    pub keep: Option<KeyId>,
    /// Unless it is zero, the value is no literal.
    pub source: Option<KeyId>,
}

/// The bits of a key that leave an entity out on easy, normal and hard.
#[derive(Clone, Copy, Debug)]
pub struct Absence {
    pub key: KeyId,
    pub masks: [i64; 3],
}

/// The keys of a class that fires once it has been used often enough.
#[derive(Clone, Copy, Debug)]
pub struct CounterKeys {
    pub limit: KeyId,
    /// The limit where that key is zero.
    pub usual: i64,
    /// The first count, in a counter that `Off` counts down.
    pub start: Option<KeyId>,
}

/// The keys of a light that can be switched.
#[derive(Clone, Copy, Debug)]
pub struct LightKeys {
    pub style: KeyId,
    pub pattern: Option<KeyId>,
}
