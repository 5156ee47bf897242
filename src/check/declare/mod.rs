//! From declarations to a schema. They may come in any order, so each step finishes for the whole
//! level before the next begins.

mod classes;
mod constants;
mod handlers;
mod keys;
mod layout;
mod members;
mod outline;
mod pairs;
mod prelude;
mod presets;
mod settings;
mod signatures;

pub(super) use constants::Pending;
pub use settings::Written;

use super::{Checker, Options};
use crate::id;
use crate::load::Loaded;
use crate::maps::Game;
use crate::program::About;
use crate::syntax::Span;
use crate::syntax::ast::Decl;
use outline::Outline;

impl Checker<'_> {
    /// Gives what each entity's body sets, and what is wrong with the options.
    pub(super) fn level(
        &mut self,
        loaded: &Loaded,
        options: &Options,
    ) -> (Vec<Vec<Written>>, Vec<String>) {
        self.prelude();
        let mut outline = self.outline(loaded);
        self.classes(&mut outline, &loaded.sources);
        self.resolve_structs(&outline);
        self.members(&mut outline);
        let mut bad_options = Vec::from_iter(self.tickrate(&outline, options.tickrate).err());
        self.resolve_constants(&outline);
        let mut written = self.settings(&mut outline, loaded.game);
        for (name, value) in &options.set {
            bad_options.extend(self.set_flag(name, value, &mut outline).err());
        }
        self.attributes(&outline, loaded.game);
        self.handlers(&mut outline);
        self.lay_out(&outline);
        self.order_setups(&outline);
        written.resize_with(self.schema.placed.len(), Vec::new);
        (written, bad_options)
    }

    /// Reads what is said of classes, keys and hosts. An action's turn comes with its code.
    fn attributes(&mut self, outline: &Outline, game: Option<Game>) {
        for &class in &outline.base_first {
            let own = outline.class_attributes.get(&class);
            self.class_attributes(class, own.copied().unwrap_or_default());
        }
        for &(key, attributes) in &outline.key_attributes {
            self.key_attributes(key, attributes, game);
        }
        for (host, &(class, decl)) in id::enumerate(&outline.hosts) {
            self.host_results(host, class, decl);
        }
    }
}

fn about(decl: &Decl, name: Span) -> About {
    About { span: Some(name), docs: decl.docs.clone() }
}
