//! What the attributes of keys and classes say, once the checker has read them.

use std::sync::Arc;

use super::KeyId;
use crate::value::Text;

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
    pub cues: Option<CueFormat>,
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
}

impl KeyAttributes {
    pub fn has(&self, purpose: Purpose) -> bool {
        self.purposes.contains(&purpose)
    }
}

/// How a manager reads its list of names and delays.
#[derive(Clone, Copy, Debug)]
pub struct CueFormat {
    /// How many the game keeps.
    pub limit: Option<usize>,
    /// Whether a value may end in a use type.
    pub has_modes: bool,
}

/// A test of the first value of one of an entity's keys.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Condition {
    Always,
    /// Whether the key has all the bits of `mask`, or without a mask is not zero, equals `is_set`.
    Bits {
        key: KeyId,
        mask: Option<i64>,
        is_set: bool,
    },
    AtLeast {
        key: KeyId,
        least: i64,
    },
}

/// A class has those of its base, but for those that it gives itself.
#[derive(Clone, Debug, Default)]
pub struct ClassAttributes {
    pub support: Option<Support>,
    pub traits: Vec<(Trait, Condition)>,
    pub change: Option<ChangeKeys>,
    /// Names that mean something to the game while an entity of the class exists.
    pub special_names: Arc<[Text]>,
    pub absence: Option<Absence>,
}

impl ClassAttributes {
    /// When an entity of the class has a trait, if ever.
    pub fn condition(&self, wanted: Trait) -> Option<Condition> {
        self.traits.iter().find(|(found, _)| *found == wanted).map(|(_, condition)| *condition)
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
    StaysShut,
    Toggles,
    Jams,
    FiresTwice,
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
