//! What each name in a level stands for. It outlives the check, so that commands can use it.

use std::sync::Arc;

use rustc_hash::{FxHashMap, FxHashSet};

use super::effects::Effect;
pub(super) use super::layers::Layer;
use super::layers::{Layered, Rank, Sight};
use crate::id::define_id;
use crate::load::{Modules, View};
use crate::program::{
    FnId, HostId, InputId, KeyId, LevelId, LevelSet, MethodId, OutputId, PlacedId, Schema, StateId,
};
use crate::syntax::Span;
use crate::value::{ClassId, StructId, TypeId, Value};

define_id!(ConstId => Constant);

#[derive(Clone, Debug)]
pub struct Constant {
    pub span: Span,
    /// `None` until it has been worked out.
    pub(super) meaning: Option<(TypeId, ConstValue)>,
}

#[derive(Clone, Debug)]
pub(super) enum ConstValue {
    Folded(Value),
    Computed(FnId),
    Failed,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) enum TypeName {
    Class(ClassId),
    /// An enum or bits.
    Enum(TypeId),
    Struct(StructId),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) enum ValueName {
    Key(KeyId),
    Const(ConstId),
    Entity(PlacedId),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) enum FnName {
    TopLevel(FnId),
    Method(MethodId, FnId),
    Host(HostId),
}

/// What one class declares itself.
#[derive(Clone, Debug, Default)]
pub(super) struct Members {
    /// The type of its entities.
    pub ty: TypeId,
    pub values: FxHashMap<String, ValueName>,
    pub fns: FxHashMap<String, FnName>,
    pub inputs: FxHashMap<String, InputId>,
    pub outputs: FxHashMap<String, OutputId>,
    /// By the last word of their path.
    pub states: FxHashMap<String, Vec<StateId>>,
    /// Its base is in error, so a member that seems to be missing may not be.
    pub is_broken: bool,
    /// Whether a subclass has a `Use`.
    pub is_used_below: bool,
}

/// Picks one kind of member.
pub(super) type Table<T> = fn(&Members) -> &FxHashMap<String, T>;

#[derive(Clone, Debug, Default)]
pub(super) struct StructInfo {
    /// `None` until its fields are known, as is `first_value`.
    pub ty: Option<TypeId>,
    pub first_value: Option<Value>,
}

#[derive(Clone, Debug, Default)]
pub struct Names {
    /// By file. Commands come after these, and belong to the level.
    pub(super) layers: Vec<Layer>,
    pub modules: Arc<Modules>,
    /// What the code sees in which the level has stopped, while a command is checked.
    pub(super) command_view: View,
    pub(super) types: Layered<TypeName>,
    pub(super) values: Layered<ValueName>,
    pub(super) fns: Layered<FnName>,
    pub(super) inputs: Layered<InputId>,
    pub(super) outputs: Layered<OutputId>,
    /// Where each top-level input and output is declared. `world` knows them by their paths.
    pub(super) signals: Layered<Span>,
    pub(super) game: Option<super::campaign::Game>,
    /// The levels whose names the command in hand sees.
    pub(super) command_levels: LevelSet,
    pub(super) states: Layered<StateId>,
    /// By the class that first declares it, the state around it, and its own word.
    pub(super) inner_states: FxHashMap<(ClassId, Option<StateId>, String), StateId>,
    /// Each with its enum's type and its place there.
    pub(super) variants: Layered<(TypeId, usize)>,
    pub(super) variant_places: FxHashMap<(TypeId, String), usize>,

    /// By class.
    pub(super) members: Vec<Members>,
    /// The first declaration of each method.
    pub(super) methods: Vec<FnId>,
    /// The place of each input's function among its class's handlers.
    pub(super) handler_places: FxHashMap<FnId, usize>,
    /// Outputs of the same name and parameters are one output.
    pub(super) output_ids: FxHashMap<(String, TypeId), OutputId>,
    pub(super) consts: Vec<Constant>,
    pub(super) structs: Vec<StructInfo>,
    /// For a key that was declared again, the first declaration.
    pub(super) originals: FxHashMap<KeyId, KeyId>,
    /// Flags whose type has yet to be taken from their value.
    pub(super) untyped_flags: FxHashSet<KeyId>,
    /// The name with which each placed entity starts, where that is certain.
    pub(super) first_names: Vec<Option<Vec<u8>>>,
    /// The same the other way round, for each level. A name that several share has no entity.
    pub(super) entities_by_name: FxHashMap<Option<LevelId>, FxHashMap<Vec<u8>, Option<PlacedId>>>,
    /// The placed entities that have an `if`, in order.
    pub(super) conditional: Vec<PlacedId>,
    /// What each row runs over, by its first class, once that has been worked out.
    pub(super) sequences: FxHashMap<ClassId, super::code::Sequence>,
    /// Variables typed at the prompt, each with whether it may be assigned.
    pub variables: FxHashMap<String, (KeyId, bool)>,
    #[cfg(feature = "tools")]
    pub(super) variable_slots: u32,
    /// The flags to which the options give another first value.
    pub presets: Vec<KeyId>,
    /// The classes that tests have shown at a `wait` or a `super`, on which the code after it relies.
    pub known_at_waits: FxHashMap<Span, Vec<(super::Subject, ClassId)>>,
    /// Each `OnSpawn` that has `@since`, and its version.
    pub since: FxHashMap<Span, usize>,
    pub resumed: Vec<super::Resumed>,
    /// How often each name of a function has been given out.
    name_uses: FxHashMap<(String, Option<LevelId>), u32>,
    pub(super) type_depths: FxHashMap<TypeId, usize>,
    /// Why a function or method may not be called from a condition.
    pub(super) effects: FxHashMap<super::effects::Callee, Effect>,
    /// Declarations that could not be parsed. Their uses are not reported too.
    pub(super) broken: FxHashSet<String>,
    /// A file is missing, so any name might have been declared.
    pub(super) is_incomplete: bool,
    /// The level stands on a game's library, which takes whatever the game would load.
    pub is_game: bool,
}

impl Names {
    pub(super) fn set_files(&mut self, ranks: Vec<Rank>, modules: &Arc<Modules>) {
        let layer = |(file, &rank)| Layer {
            levels: LevelSet::ALL,
            rank,
            file,
            sight: Sight::Code(modules.view(file).unwrap_or(View::PROMPT)),
        };
        self.layers = crate::id::enumerate(&ranks).map(layer).collect();
        for own in [
            &mut self.modules,
            &mut self.types.modules,
            &mut self.values.modules,
            &mut self.fns.modules,
            &mut self.inputs.modules,
            &mut self.outputs.modules,
            &mut self.signals.modules,
            &mut self.states.modules,
            &mut self.variants.modules,
        ] {
            own.clone_from(modules);
        }
    }

    pub(super) fn layer(&self, at: Span) -> Layer {
        let command = Layer {
            sight: Sight::Command(self.command_view),
            levels: self.command_levels,
            ..Layer::LEVEL
        };
        self.layers.get(at.file.index()).copied().unwrap_or(command)
    }

    /// Whether this is in the level's own source or a command, rather than in a library.
    pub(super) fn is_level(&self, at: Span) -> bool {
        self.layer(at).is_level()
    }

    pub(super) fn original(&self, key: KeyId) -> KeyId {
        self.originals.get(&key).copied().unwrap_or(key)
    }

    /// The key of this name in a class. Flags are not among them.
    pub fn key_named(&self, schema: &Schema, class: ClassId, name: &str) -> Option<KeyId> {
        match *schema.lineage(class).find_map(|base| self.members[base.index()].values.get(name))? {
            ValueName::Key(key) => Some(key),
            _ => None,
        }
    }

    /// The name itself the first time, and then `name#2`, `name#3` and so on.
    pub(super) fn unique(&mut self, name: String, at: Span) -> String {
        let uses = self.name_uses.entry((name.clone(), self.levels_at(at).sole())).or_default();
        *uses += 1;
        if *uses == 1 { name } else { format!("{name}#{uses}") }
    }
}

/// The name that `Names::unique` was given.
pub fn without_number(name: &str) -> &str {
    name.split('#').next().unwrap_or(name)
}
