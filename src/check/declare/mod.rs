//! From declarations to a schema. They may come in any order, so each step finishes for the whole
//! level before the next begins.

mod aliases;
mod campaign;
mod carried;
mod classes;
mod constants;
mod early_reads;
mod handlers;
mod keys;
mod layout;
mod members;
mod outline;
mod pairs;
mod parts;
mod prelude;
mod presets;
mod properties;
mod row_members;
mod rows;
mod settings;
mod signatures;

pub(super) use constants::Pending;
pub use settings::Written;

use super::code::{BodyChecker, Role};
use super::{Env, Options, attributes};
use crate::id;
use crate::load::Loaded;

use crate::program::{About, LevelId, StateId};
use crate::syntax::Span;
use crate::syntax::ast::Decl;
use crate::value::ClassId;
use outline::Outline;
use pairs::KeySpellings;

/// Walks the declarations of a level. For the code in them it makes a `BodyChecker` each.
struct Declarer<'a> {
    env: &'a mut Env,
    loaded: &'a Loaded,
    outline: Outline<'a>,
    key_spellings: KeySpellings,
    only_level: Option<LevelId>,
}

/// A declaration in a body, and where that is. The top level is the body of `world`.
#[derive(Clone, Copy)]
struct Member<'a> {
    class: ClassId,
    state: Option<StateId>,
    decl: &'a Decl,
}

impl Member<'_> {
    /// For a function of its code, which is named after its class and state.
    fn checker<'e>(self, env: &'e mut Env, role: Role, name: &str) -> BodyChecker<'e> {
        let module = env.names.modules.path(self.decl.span.file);
        let path = module.filter(|_| self.class == ClassId::WORLD).map(|it| format!("{it}.{name}"));
        let mut body = BodyChecker::member(env, self.class, self.state, role, name);
        if let Some(path) = path {
            body.frame.name = path;
        }
        body
    }
}

/// Gives what each entity's body sets, and what is wrong with the options.
pub(super) fn level(
    env: &mut Env,
    loaded: &Loaded,
    options: &Options,
) -> (Vec<Vec<Written>>, Vec<String>) {
    let mut declarer = Declarer::new(env, loaded, options, rows::lengths(loaded, options));
    declarer.names();
    declarer.aliases();
    let mut bad_options = Vec::from_iter(declarer.tickrate(options.tickrate).err());
    declarer.resolve_constants();
    declarer.compare_joined_flags();
    let written = declarer.settings();
    for (name, value) in &options.set {
        bad_options.extend(declarer.set_flag(name, value).err());
    }
    declarer.attributes();
    declarer.handlers();
    declarer.confine_to_levels();
    declarer.lay_out();
    declarer.order_setups();
    declarer.require_early_conditions();
    (written, bad_options)
}

impl<'a> Declarer<'a> {
    fn new(
        env: &'a mut Env,
        loaded: &'a Loaded,
        options: &Options,
        lengths: rows::Lengths,
    ) -> Self {
        let outline = Outline { lengths, ..Outline::default() };
        Self {
            env,
            loaded,
            outline,
            key_spellings: KeySpellings::new(loaded.game),
            only_level: options.only_level,
        }
    }

    /// Declares everything that has a name, without looking at any code.
    fn names(&mut self) {
        self.prelude();
        self.top_level();
        self.classes();
        self.resolve_structs();
        self.members();
    }

    /// Reads what is said of classes, keys and hosts. An action's turn comes with its code.
    fn attributes(&mut self) {
        for &class in &self.outline.base_first {
            let own = self.outline.class_attributes.get(&class);
            attributes::of_class(self.env, class, own.copied().unwrap_or_default());
        }
        for &(key, own) in &self.outline.key_attributes {
            attributes::of_key(self.env, key, own, self.loaded.game);
        }
        for (host, &(class, decl)) in id::enumerate(&self.outline.hosts) {
            attributes::host_results(self.env, host, class, decl);
        }
    }
}

fn about(decl: &Decl, name: Span) -> About {
    About { span: Some(name), docs: decl.docs.clone() }
}
