//! What a level declares, with every name resolved. The checker fills it in.

use std::sync::Arc;

use rustc_hash::FxHashMap;

use super::{Campaign, ClassAttributes, KeyAttributes, Row};
use crate::id::define_id;
use crate::span::Span;
use crate::value::{ClassId, Text, TypeId, Types, Value};

define_id!(KeyId => Key);
define_id!(StateId => State);
define_id!(InputId => Signature);
define_id!(OutputId => Signature);
define_id!(
    /// A `fn` of a class, shared by all its overrides.
    MethodId
);
define_id!(FnId => Function);
define_id!(
    /// Reactions are numbered in the order written.
    ReactionId => Reaction
);
define_id!(HostId => Host);
define_id!(PlacedId => Placed);

crate::index_by_id!(ClassId => Class);

#[derive(Clone, Debug, Default)]
pub struct Schema {
    pub tickrate: u32,
    /// By file: what the paths of its declarations start with, such as `std.logic`.
    pub scopes: Vec<Option<String>>,
    pub types: Types,
    /// A base may come after its subclass. No class is its own ancestor.
    pub classes: Vec<Class>,
    pub keys: Vec<Key>,
    pub states: Vec<State>,
    pub inputs: Vec<Signature>,
    pub outputs: Vec<Signature>,
    pub functions: Vec<Function>,
    pub reactions: Vec<Reaction>,
    pub hosts: Vec<Host>,
    /// In order of creation. The first is `world`.
    pub placed: Vec<Placed>,
    /// The members of each row, by their owner and the row's first class.
    pub placed_rows: FxHashMap<(PlacedId, ClassId), Vec<PlacedId>>,
    /// The first values of flags that need no entity but `world`. They run before the others
    /// are created, so that an entity's `if` can read them.
    pub early_setup: Vec<FnId>,
    pub goals: Vec<Property>,
    pub invariants: Vec<Property>,
    pub campaign: Option<Campaign>,
}

/// Where something was declared, and what was said about it there.
#[derive(Clone, Debug, Default)]
pub struct About {
    /// Of its name. `None` for what is built in.
    pub span: Option<Span>,
    pub docs: String,
}

#[derive(Clone, Debug, Default)]
pub struct Class {
    /// The class of one entity alone has its base's name.
    pub name: String,
    /// Only `Entity` has none.
    pub base: Option<ClassId>,
    /// The entity whose body this is, if it is no class that the source names.
    pub only_for: Option<PlacedId>,
    /// The same for the body of a part, which all instances of its owner share.
    pub part: Option<Box<Part>>,
    /// And for the body of a row, which may be a part too.
    pub row: Option<Box<Row>>,
    /// The class of each part, the base's first. One that is declared again keeps its place.
    pub parts: Vec<ClassId>,
    /// The classnames by which a map asks for it. They may hold `*`.
    pub spellings: Vec<Text>,
    /// Every key: the built-in ones, the base's, then its own. One that is spelled anew takes the
    /// inherited one's place.
    pub keys: Vec<KeyId>,
    /// The slots that an entity takes, `origin` included.
    pub size: u32,
    /// Constant first values, inherited ones included. `classname` is among them.
    pub constants: Vec<(KeyId, Value)>,
    /// What sets up a new entity, inherited steps included: computed first values in the order
    /// of their keys, then listeners. Each is a [`FnKind::Setup`].
    pub setup: Vec<FnId>,
    /// Every state, the base's first, in the order written.
    pub states: Vec<StateId>,
    /// Its own inputs.
    pub handlers: Vec<Handler>,
    /// Its own reactions to its own outputs. Those made by `Listen` are not among them.
    pub reactions: Vec<ReactionId>,
    /// The `for ... then` of its own states, each a reaction to `OnEnter` that waits and leaves.
    pub timeouts: Vec<ReactionId>,
    /// Its own `fn`s.
    pub methods: Vec<(MethodId, FnId)>,
    /// The outputs that it declares itself.
    pub outputs: Vec<OutputId>,
    pub attributes: Arc<ClassAttributes>,
    pub about: About,
}

impl Class {
    /// Whether `class` declares it, rather than the body of an entity or a part.
    pub fn is_named(&self) -> bool {
        self.only_for.is_none() && self.part.is_none() && self.row.is_none()
    }
}

/// An `entity` in the body of a class or of another entity.
#[derive(Clone, Debug, Default)]
pub struct Part {
    /// The class in whose body it stands.
    pub owner: ClassId,
    /// Its identifier there, or for `entity _` a word such as `Lamp#2`.
    pub word: String,
    /// `Gatehouse.gate`
    pub path: String,
    /// The owner's key that holds it, and its own that holds the owner.
    pub key: KeyId,
    pub outer: KeyId,
    /// Its `if`, which runs on its owner.
    pub condition: Option<FnId>,
}

#[derive(Clone, Debug)]
pub struct Key {
    pub name: String,
    /// How a map spells it, if it can.
    pub spelling: Option<Text>,
    pub ty: TypeId,
    pub home: Home,
    pub role: KeyRole,
    /// The class that declared it.
    pub class: ClassId,
    pub attributes: KeyAttributes,
    pub about: About,
}

impl Key {
    /// Whether a map spells it so, in any letter case.
    pub fn is_spelled(&self, word: &[u8]) -> bool {
        self.spelling.as_ref().is_some_and(|own| own.as_bytes().eq_ignore_ascii_case(word))
    }

    /// The same for its name in Wire.
    pub fn is_named(&self, word: &[u8]) -> bool {
        self.name.as_bytes().eq_ignore_ascii_case(word)
    }
}

/// Where a key's value lives. Two keys of one class with the same home are the same key.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Home {
    /// This many slots into the entity. Below 65,536 in every class but `world`'s.
    Slot(u32),
    Builtin(Builtin),
}

impl Home {
    pub const ORIGIN: Self = Self::Slot(0);
}

/// The keys that every entity has, but for `origin`. Few entities set them, so they lie apart.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Builtin {
    /// It cannot be assigned.
    Id,
    Name,
    Classname,
    Parent,
    Offset,
    Tags,
    Shape,
    Trigger,
    Solid,
    Paused,
}

impl Builtin {
    /// Each with its name and type. The keys of `Entity` are `origin` and then these.
    pub const ALL: [(Self, &str, TypeId); 10] = [
        (Self::Id, "id", TypeId::INT),
        (Self::Name, "name", TypeId::TEXT),
        (Self::Classname, "classname", TypeId::TEXT),
        (Self::Parent, "parent", TypeId::MAYBE_ENTITY),
        (Self::Offset, "offset", TypeId::VEC3),
        (Self::Tags, "tags", TypeId::TEXT_LIST),
        (Self::Shape, "shape", TypeId::SHAPE),
        (Self::Trigger, "trigger", TypeId::BOOL),
        (Self::Solid, "solid", TypeId::BOOL),
        (Self::Paused, "paused", TypeId::BOOL),
    ];

    pub fn key(self) -> KeyId {
        KeyId(self as u32 + 1)
    }
}

impl KeyId {
    pub const ORIGIN: Self = Self(0);
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum KeyRole {
    Plain,
    /// A key of `world` that outlasts `reenter()`, unless it is regional.
    Flag {
        regional: bool,
    },
    /// The `as "*"` list: structs of two fields, for the pairs that no key spells.
    Rest,
    /// How often a `once` or `3 times` has been spent. No source can name it, no trace shows it,
    /// and its name is stable under edits elsewhere, since saves use it.
    Spent,
    /// Where an entity last was in this history state. No source can name it.
    History(StateId),
    /// A `let` or `var` typed at the prompt. It is a key of `world`, in [`PROMPT_SLOTS`].
    Variable,
    /// It holds one of the entity's parts, or lists the members of a row.
    Part,
    /// It holds the owner of a part.
    Outer,
    /// The variable of a row, or a member's index in it.
    RowVariable,
}

impl KeyRole {
    /// Whether it is set as a part is made, and never again.
    pub fn is_link(self) -> bool {
        matches!(self, Self::Part | Self::Outer)
    }

    pub fn is_read_only(self) -> bool {
        self.is_link() || self == Self::RowVariable
    }
}

impl KeyRole {
    /// Whether it is a flag that keeps its value through `reenter()` and `leave`.
    pub fn carries_over(self) -> bool {
        self == Self::Flag { regional: false }
    }

    /// The same, or a variable of the prompt.
    pub fn outlasts_reentry(self) -> bool {
        self.carries_over() || self == Self::Variable
    }

    /// Whether the checker made the key up, so that nothing should show it.
    pub fn is_internal(self) -> bool {
        matches!(self, Self::Spent | Self::History(_) | Self::RowVariable)
    }
}

/// The slots that `world` keeps spare after its [`Class::size`], for variables at the prompt.
pub const PROMPT_SLOTS: u32 = 256;

#[derive(Clone, Debug)]
pub struct State {
    /// `Fall.Bounce`
    pub path: String,
    pub parent: Option<StateId>,
    /// The class that first declared it. A subclass may add to it.
    pub class: ClassId,
    pub about: About,
}

/// An input or an output.
#[derive(Clone, Debug)]
pub struct Signature {
    pub name: String,
    /// A tuple.
    pub params: TypeId,
    pub param_names: Vec<String>,
    pub about: About,
}

impl InputId {
    /// `Use(mode: UseType)`
    pub const USE: Self = Self(0);
}

impl OutputId {
    pub const ON_SPAWN: Self = Self(0);
    pub const ON_REMOVE: Self = Self(1);
    pub const ON_TICK: Self = Self(2);
    pub const ON_ENTER: Self = Self(3);
    pub const ON_EXIT: Self = Self(4);
    pub const ON_TRIGGER_ENTER: Self = Self(5);
    pub const ON_TRIGGER_STAY: Self = Self(6);
    pub const ON_TRIGGER_EXIT: Self = Self(7);
    pub const ON_TRIGGERS: [Self; 3] =
        [Self::ON_TRIGGER_ENTER, Self::ON_TRIGGER_STAY, Self::ON_TRIGGER_EXIT];
    /// The names of the constants above, in order.
    pub const BUILT_IN: [&str; 8] = [
        "OnSpawn",
        "OnRemove",
        "OnTick",
        "OnEnter",
        "OnExit",
        "OnTriggerEnter",
        "OnTriggerStay",
        "OnTriggerExit",
    ];
}

/// Anything that has code. Its parameters are the first locals of its body.
#[derive(Clone, Debug)]
pub struct Function {
    /// Such as `Door.Opening.OnEnter`, with `#2` after it if that is taken.
    pub name: String,
    pub kind: FnKind,
    /// The class of `self`.
    pub class: ClassId,
    /// The state in which it is written.
    pub state: Option<StateId>,
    /// A tuple. A reaction takes all its output's parameters, named or not.
    pub params: TypeId,
    pub result: TypeId,
    /// The whole declaration.
    pub span: Span,
    pub about: About,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum FnKind {
    /// A `fn`. One at top level belongs to `world`.
    Plain,
    Input(InputId),
    Reaction(OutputId),
    /// A reaction to `OnSpawn`, or in a state to `OnEnter`, whose whole body is an `Every`.
    Every,
    /// The same for a `When`.
    When,
    /// It assigns this key its first value, or without a key is a `Listen`.
    Setup(Option<KeyId>),
    /// Pure, and gives a bool: a goal, an invariant, an action's guard, an entity's `if`.
    Condition,
    /// The guard and arguments of a run-time wire.
    Wire,
    Command,
}

/// An `input` or `action` as one class or state defines it.
#[derive(Clone, Debug)]
pub struct Handler {
    pub input: InputId,
    /// It tests its own guard, so a fire is held by the guard too.
    pub function: FnId,
    pub action: Option<Action>,
}

#[derive(Clone, Debug)]
pub struct Action {
    /// It takes the input's parameters.
    pub guard: Option<FnId>,
    /// One for each parameter. `None` if one cannot be listed, or they make too many combinations.
    pub choices: Option<Vec<Choices>>,
}

impl Action {
    /// Each parameter's choices, if all of them are constants.
    pub fn constants(&self) -> Option<Vec<Vec<Value>>> {
        let constants = |choices: &Choices| {
            choices.values.iter().map(|candidate| candidate.as_value().cloned()).collect()
        };
        self.choices.as_ref()?.iter().map(constants).collect()
    }
}

/// The values that an action's parameter, or the result of a `host fn`, is taken to have.
#[derive(Clone, Debug, PartialEq)]
pub struct Choices {
    pub values: Vec<Candidate>,
    /// Whether there can be no others, as with a bool. A list from `@tries` is not complete.
    pub is_complete: bool,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Candidate {
    Value(Value),
    /// Where an entity, an optional one or a target is wanted.
    Entity(PlacedId),
    /// Each entity of a class that exists at the time.
    Each(ClassId),
}

impl Candidate {
    pub fn as_value(&self) -> Option<&Value> {
        if let Self::Value(value) = self { Some(value) } else { None }
    }
}

/// Every way to pick one value for each of an action's parameters.
pub fn combinations(choices: &[Vec<Value>]) -> Vec<Vec<Value>> {
    choices.iter().fold(vec![vec![]], |starts, values| {
        let pairs = starts.iter().flat_map(|start| values.iter().map(move |value| (start, value)));
        pairs.map(|(start, value)| start.iter().chain([value]).cloned().collect()).collect()
    })
}

#[derive(Clone, Debug)]
pub struct Reaction {
    pub output: OutputId,
    /// It tests its own guard and spends its own `once`.
    pub function: FnId,
}

#[derive(Clone, Debug)]
pub struct Host {
    pub name: String,
    pub params: TypeId,
    /// The members of `params`, if all are [plain](crate::value::Plain).
    pub plain_params: Option<Vec<TypeId>>,
    pub result: TypeId,
    /// What runs without a host.
    pub default: Option<FnId>,
    /// What it may give, if that can be listed.
    pub results: Option<Choices>,
    pub about: About,
}

/// An entity that exists when the level starts.
#[derive(Clone, Debug, Default)]
pub struct Placed {
    /// `None` for `entity _` and for a map's entities.
    pub identifier: Option<String>,
    pub class: ClassId,
    /// What it is a part of. A part follows its owner, and its identifier is its path.
    pub owner: Option<PlacedId>,
    pub parts: Vec<PlacedId>,
    /// Its place in its row, if its class is one.
    pub index: u32,
    /// Its `if`, which runs on its owner, or else on `world`.
    pub condition: Option<FnId>,
    /// Whether that is `if false`, as it is in a map's omitted layer.
    pub is_absent: bool,
    /// Written over its class's, in order. `name` is among them.
    pub constants: Vec<(KeyId, Value)>,
    /// All of its set-up: its class's, less what it overrides, and its own.
    pub setup: Vec<FnId>,
    /// The whole declaration.
    pub span: Span,
    pub about: About,
}

impl PlacedId {
    pub const WORLD: Self = Self(0);
}

/// A goal or an invariant.
#[derive(Clone, Debug)]
pub struct Property {
    pub name: String,
    /// It runs on `world`.
    pub condition: FnId,
    /// Whose it is, if a class declares it. Its name then starts with that entity's path.
    pub instance: Option<PlacedId>,
}

impl Schema {
    pub fn type_name(&self, ty: TypeId) -> String {
        self.types.name(ty, &|class| self.classes[class].name.clone(), &|name, _| name.into())
    }

    /// The entities that are declared as `player`, those of modules last. A level's first is the
    /// one by which actions are performed.
    pub fn players(&self) -> Vec<PlacedId> {
        let player = |(id, placed): (PlacedId, &Placed)| {
            let path = placed.identifier.as_deref().filter(|_| placed.owner.is_none())?;
            (path.rsplit('.').next() == Some("player")).then_some((path != "player", id))
        };
        let mut all = Vec::from_iter(crate::id::enumerate(&self.placed).filter_map(player));
        all.sort_unstable();
        all.into_iter().map(|(_, id)| id).collect()
    }

    /// The part whose body a class is.
    pub fn part(&self, class: ClassId) -> Option<&Part> {
        self.classes[class].part.as_deref()
    }

    /// A placed entity, its owner, and so on outwards.
    pub fn with_owners(&self, placed: PlacedId) -> impl Iterator<Item = PlacedId> {
        std::iter::successors(Some(placed), |&placed| self.placed[placed].owner)
    }

    /// Whether an `if` may leave it out: its own, or an owner's.
    pub fn is_conditional(&self, placed: PlacedId) -> bool {
        self.with_owners(placed).any(|placed| self.placed[placed].condition.is_some())
    }

    /// The flags and variables, after the built-in keys.
    pub fn world_keys(&self) -> impl Iterator<Item = (KeyId, &Key)> {
        self.classes[ClassId::WORLD].keys.iter().map(|&key| (key, &self.keys[key]))
    }

    /// The flag that a reference's slot means.
    pub fn flag_at(&self, slot: u64) -> Option<KeyId> {
        self.world_keys().find(|(_, key)| key.home == Home::Slot(slot as u32)).map(|(id, _)| id)
    }

    /// The constant first values that an entity lacks when it has just been made: its class's for
    /// built-in keys other than `classname`, and then its own.
    pub fn later_constants(
        &self,
        class: ClassId,
        placed: Option<PlacedId>,
    ) -> impl Iterator<Item = &(KeyId, Value)> {
        let is_later = |key: KeyId| matches!(self.keys[key].home, Home::Builtin(key) if key != Builtin::Classname);
        let inherited = self.classes[class].constants.iter().filter(move |(key, _)| is_later(*key));
        inherited.chain(placed.into_iter().flat_map(|placed| &self.placed[placed].constants))
    }

    /// Every function that a call of each method may run.
    pub fn overrides(&self) -> FxHashMap<MethodId, Vec<FnId>> {
        let mut overrides = FxHashMap::<_, Vec<_>>::default();
        for &(method, function) in self.classes.iter().flat_map(|class| &class.methods) {
            overrides.entry(method).or_default().push(function);
        }
        overrides
    }

    /// The override that a class has.
    pub fn method(&self, class: ClassId, method: MethodId) -> Option<FnId> {
        let mut methods = self.lineage(class).flat_map(|class| &self.classes[class].methods);
        methods.find(|found| found.0 == method).map(|found| found.1)
    }

    /// Those of a class and then of its bases, for any input and in any state.
    pub fn all_handlers(&self, class: ClassId) -> impl Iterator<Item = &Handler> {
        self.lineage(class).flat_map(|class| &self.classes[class].handlers)
    }

    /// Each time that a class or a base declares an input as an action, in any state.
    pub fn actions(&self, class: ClassId, input: InputId) -> impl Iterator<Item = &Action> {
        let handlers = self.all_handlers(class);
        handlers.filter(move |handler| handler.input == input).flat_map(|handler| &handler.action)
    }

    /// The one of those that counts in a state. An input that overrides an action is one too.
    pub fn action(
        &self,
        class: ClassId,
        state: Option<StateId>,
        input: InputId,
    ) -> Option<&Action> {
        self.handlers(class, state, input).find_map(|handler| handler.action.as_ref())
    }

    /// A class, its base, and so on up to `Entity`.
    pub fn lineage(&self, class: ClassId) -> impl Iterator<Item = ClassId> {
        std::iter::successors(Some(class), |&class| self.classes[class].base)
    }

    pub fn is_subclass(&self, class: ClassId, ancestor: ClassId) -> bool {
        self.lineage(class).any(|class| class == ancestor)
    }

    /// Whether it is, or is built on, the class that takes any classname.
    pub fn is_foreign(&self, class: ClassId) -> bool {
        let mut spellings = self.lineage(class).flat_map(|class| &self.classes[class].spellings);
        spellings.any(|spelling| spelling.as_bytes() == b"*")
    }

    /// A state and those around it, the innermost first.
    pub fn enclosing(&self, state: Option<StateId>) -> impl Iterator<Item = StateId> {
        std::iter::successors(state, |&state| self.states[state].parent)
    }

    /// What may handle an input, the one that wins first and then each one's `super`: the most
    /// derived class first, and within a class the innermost state.
    pub fn handlers(
        &self,
        class: ClassId,
        state: Option<StateId>,
        input: InputId,
    ) -> impl Iterator<Item = &Handler> {
        let level = self.level_of_state(state);
        self.lineage(class).flat_map(move |class| {
            self.enclosing(state).map(Some).chain([None]).filter_map(move |state| {
                self.classes[class].handlers.iter().find(|handler| {
                    handler.input == input
                        && self.functions[handler.function].state == state
                        && self.has_function(level, handler.function)
                })
            })
        })
    }
}
