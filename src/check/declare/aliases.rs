//! The names that `as` gives to files.

use tickwire_vm::sort::SharedSort;

use super::Declarer;
use crate::check::index::Symbol;
use crate::syntax::CONTEXT_WORDS;
use crate::syntax::ast::Name;

impl Declarer<'_> {
    /// Each must be the only thing of its name that a file can see, since a dot follows them all.
    pub(super) fn aliases(&mut self) {
        let modules = self.env.names.modules.clone();
        let mut aliases: Vec<_> =
            modules.aliases().filter(|it| self.is_wanted(it.1.span)).collect();
        aliases.shared_sort_by_key(|(word, alias)| (*word, alias.span));
        for namesakes in aliases.chunk_by(|a, b| a.0 == b.0) {
            for (place, &(word, alias)) in namesakes.iter().enumerate() {
                self.env.mention_declaration(alias.span, Symbol::Module(alias.span));
                let (names, span) = (&self.env.names, alias.span);
                let layer = names.layer(span);
                let mut earlier = namesakes[..place].iter().map(|other| other.1);
                let module = earlier.find(|it| {
                    it.file != alias.file
                        && it.levels.meets(alias.levels)
                        && modules.meet(it.span.file, span.file)
                });
                let clash = (module.map(|other| Some(other.span)))
                    .or(names.values.in_layer(word, layer).map(|it| self.env.declared_at(it)))
                    .or(names.types.in_layer(word, layer).map(|it| self.env.type_declared_at(it)))
                    .or((matches!(word, "world" | "std") || CONTEXT_WORDS.contains(&word))
                        .then_some(None));
                if let Some(other) = clash {
                    self.env.report.duplicate(&Name { text: word.into(), span }, other);
                }
            }
        }
    }
}
