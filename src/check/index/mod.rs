//! What each word in the source stands for. It is recorded only for an editor.

#[cfg(feature = "cli")]
mod entry;
#[cfg(feature = "cli")]
mod finish;
mod offer;

#[cfg(feature = "cli")]
pub use finish::{Entry, EntryKind, Index, Mention};
#[cfg(feature = "cli")]
pub use offer::CURSOR;
pub(super) use offer::Wanted;

use super::Env;
use super::names::{FnName, TypeName, ValueName};
use crate::program::{InputId, OutputId, StateId};
use crate::syntax::Span;
use crate::value::{ClassId, StructId, TypeId};

/// What a name that is built in stands for.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) enum BuiltIn {
    PlainType,
    Field,
    Local,
    Function,
    Method,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) enum Symbol {
    Type(TypeName),
    Variant(TypeId, usize),
    Field(StructId, usize),
    Value(ValueName),
    /// The name with which this entity starts.
    #[cfg(feature = "cli")]
    NameOf(crate::program::PlacedId),
    /// Where it was bound, and its type.
    Local(Span, TypeId),
    Fn(FnName),
    /// A `fn` of a class, and all its overrides.
    #[cfg(feature = "cli")]
    Method(crate::program::MethodId),
    /// Each with the class that first declares it, where that is known.
    Input(InputId, Option<ClassId>),
    Output(OutputId, Option<ClassId>),
    State(StateId),
    /// By the name after its `as`.
    Module(Span),
    BuiltIn(&'static str, BuiltIn),
}

#[derive(Debug, Default)]
pub(super) struct Recorder {
    /// Each with whether it declares. A span may cover more than the name.
    mentions: Vec<(Span, Symbol, bool)>,
    /// Strings that are used as names. Whose they are is known only at the end.
    names: Vec<(Span, Vec<u8>)>,
    /// Paths and strings, each with the modules that its first words name.
    paths: Vec<(Span, Vec<Symbol>)>,
    offers: Vec<Symbol>,
}

impl Env {
    pub fn mention(&mut self, at: Span, symbol: Symbol) {
        if let Some(recorder) = &mut self.recorder {
            recorder.mentions.push((at, symbol, false));
        }
    }

    pub fn mention_declaration(&mut self, at: Span, symbol: Symbol) {
        if let Some(recorder) = &mut self.recorder {
            recorder.mentions.push((at, symbol, true));
        }
    }

    /// Notes the modules that a path such as `crypt.tomb.gate` starts with.
    pub fn mention_modules(&mut self, path: &str, at: Span) {
        if let Some(recorder) = &mut self.recorder {
            let module = |(dot, _)| self.names.module_named(&path[..dot], self.names.layer(at));
            let modules = path.match_indices('.').map_while(module);
            recorder.paths.push((at, modules.map(|alias| Symbol::Module(alias.span)).collect()));
        }
    }

    /// Notes a string that names entities.
    pub fn mention_name(&mut self, at: Span, name: &[u8]) {
        if let Some(recorder) = &mut self.recorder {
            recorder.names.push((at, name.into()));
        }
    }
}
