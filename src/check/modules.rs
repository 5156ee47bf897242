//! What modules add to looking a name up: paths, the names in strings, and advice on what to `use`.

use tickwire_vm::sort::SharedSort;

use super::layers::Layer;
use super::names::Names;
use super::report::sorted;
use super::{ByName, Env};
use crate::id;
use crate::load::Alias;
use crate::program::PlacedId;
use crate::syntax::ast::Name;
use crate::syntax::{Span, suggest};

/// The names with which the placed entities start, as far as they were known when it was made.
#[derive(Default)]
pub(super) struct SortedNames {
    names: ByName,
    /// How many entities there were, and how many of them had a name worked out.
    made_from: (usize, usize),
}

impl Names {
    /// The path of a name that is declared at top level.
    pub(super) fn path_of(&self, name: &Name) -> String {
        self.modules.qualify(name.span.file, &name.text)
    }

    /// The module that a word or a path names.
    pub(super) fn module_named(&self, path: &str, from: Layer) -> Option<Alias> {
        let (layer, word) = from.follow(&self.modules, path)?;
        layer.alias(&self.modules, word)
    }

    #[cfg(feature = "tools")]
    pub fn is_module(&self, path: &str) -> bool {
        self.module_named(path, Layer::LEVEL).is_some()
    }

    /// The name that `world` has for the top-level input or output that a command spells so.
    #[cfg(feature = "tools")]
    pub fn signal_path(&self, path: &str) -> Option<String> {
        self.signal_from(path, Layer::LEVEL)
    }

    fn signal_from(&self, path: &str, from: Layer) -> Option<String> {
        let declared = self.signals.get(path, from)?;
        Some(self.modules.qualify(declared.file, last_word(path)))
    }

    /// The same for a name in code. `None` if it is declared only where that code cannot see it.
    pub(super) fn signal_named(&self, name: &Name) -> Option<String> {
        let from = self.layer(name.span);
        let is_plain = !name.text.contains('.')
            && (!from.is_level() || self.signals.everywhere(&name.text).next().is_none());
        self.signal_from(&name.text, from).or_else(|| is_plain.then(|| name.text.clone()))
    }

    /// Where a word is declared at top level, in any file.
    fn declarers(&self, word: &str) -> impl Iterator<Item = Layer> {
        (self.values.everywhere(word).map(|it| it.0))
            .chain(self.types.everywhere(word).map(|it| it.0))
            .chain(self.fns.everywhere(word).map(|it| it.0))
            .chain(self.variants.everywhere(word).map(|it| it.0))
            .chain(self.signals.everywhere(word).map(|it| it.0))
    }

    /// The words that may follow a module's path and a dot at the prompt.
    #[cfg(feature = "tools")]
    pub fn words_after<'a>(&'a self, module: &str) -> impl Iterator<Item = &'a str> + use<'a> {
        let alias = self.module_named(module, Layer::LEVEL);
        alias.into_iter().flat_map(|alias| self.words_in(Layer::LEVEL.exports(alias)))
    }

    fn words_in(&self, layer: Layer) -> impl Iterator<Item = &str> {
        (self.values.visible_names(layer))
            .chain(self.types.visible_names(layer))
            .chain(self.fns.visible_names(layer))
            .chain(self.variants.visible_names(layer))
            .chain(self.signals.visible_names(layer))
            .chain(self.aliases_in(layer).map(|alias| alias.0))
    }

    pub(super) fn aliases_in(&self, layer: Layer) -> impl Iterator<Item = (&str, Alias)> {
        let all = self.modules.aliases();
        all.filter(move |&(word, alias)| layer.alias(&self.modules, word) == Some(alias))
    }
}

pub fn last_word(path: &str) -> &str {
    path.rsplit('.').next().unwrap_or(path)
}

impl Env {
    /// For a top-level name that stands for nothing where it is written.
    pub fn module_hint(&self, name: &Name) -> Option<String> {
        let (names, from) = (&self.names, self.names.layer(name.span));
        if names.modules.is_empty() || !from.is_level() || !self.report.may_suggest() {
            return None;
        }
        let Some((way, word)) = name.text.rsplit_once('.') else {
            return self.hint_at_declaration(&name.text, from);
        };
        let Some(module) = names.module_named(way, from) else {
            return self.module_hint(&Name { text: way.into(), span: name.span });
        };
        let likely = suggest(word, sorted(&mut names.words_in(from.exports(module))))?;
        Some(format!("did you mean `{way}.{likely}`?"))
    }

    fn hint_at_declaration(&self, word: &str, from: Layer) -> Option<String> {
        let (names, modules) = (&self.names, &self.names.modules);
        let mut declarers: Vec<_> = names.declarers(word).collect();
        if declarers.iter().any(|&declared| from.sees(modules, declared)) {
            return None;
        }
        // Of several, one that is meant to be shared is the likeliest.
        declarers
            .shared_sort_by_key(|declared| (modules.path(declared.file).is_some(), declared.file));
        let has_it =
            |alias: Alias| declarers.iter().any(|&it| from.exports(alias).sees(modules, it));
        let near = names.aliases_in(from).filter(|it| has_it(it.1)).min_by_key(|it| it.1.span);
        let library = declarers.iter().find(|declared| !declared.is_level());
        if let Some(library) = library.filter(|_| near.is_none()) {
            return Some(format!("add `use {}` to this file", modules.library(library.file)?));
        }
        if let Some((module, _)) = near {
            return Some(format!("it is in a module: write `{module}.{word}`"));
        }
        let Some(declared) = declarers.first() else {
            let named = modules.aliases().filter(|it| it.0 == word).min_by_key(|it| it.1.span);
            let file = modules.spelling(from.file, named?.1.file)?;
            let is_known = from.alias(modules, word).is_some();
            return (!is_known).then(|| format!("add `use {file} as {word}` to this file"));
        };
        let (file, module) =
            (modules.spelling(from.file, declared.file), modules.path(declared.file));
        Some(match (file, module) {
            (None, _) => format!("write `{}`", modules.qualify(declared.file, word)),
            (Some(file), Some(module)) => {
                let module = last_word(module);
                format!("add `use {file} as {module}` to this file, and write `{module}.{word}`")
            }
            (Some(file), None) => {
                format!("a file sees only the names that it uses: add `use {file}` to this one")
            }
        })
    }

    /// A name or a pattern in a string means the entities of the module in which it is written, or
    /// of one that it starts with, if it matches any there. This gives the whole path then.
    pub fn name_in_module(&mut self, written: &[u8], at: Span) -> Option<Vec<u8>> {
        let (modules, from) = (self.names.modules.clone(), self.names.layer(at));
        if modules.is_empty() || !from.is_level() || written.is_empty() {
            return None;
        }
        let (mut layer, mut file, mut rest) = (from, at.file, str::from_utf8(written).ok()?);
        while let Some((word, after)) = rest.split_once('.')
            && let Some(alias) = layer.alias(&modules, word)
        {
            (layer, file, rest) = (layer.exports(alias), alias.file, after);
        }
        let path = modules.qualify(file, rest).into_bytes();
        let is_meant = (path != written || rest.len() < written.len()) && self.is_placed(&path);
        if is_meant {
            self.mention_modules(str::from_utf8(written).ok()?, at);
        }
        is_meant.then_some(path)
    }

    fn is_placed(&mut self, pattern: &[u8]) -> bool {
        let (placed, first_names) = (&self.schema.placed, &self.names.first_names);
        let made_from = (placed.len(), first_names.len());
        if self.sorted_names.made_from != made_from {
            let mut names = ByName::default();
            for (id, placed) in id::enumerate::<PlacedId, _>(placed) {
                let identifier = || placed.identifier.clone().map(String::into_bytes);
                if let Some(name) = first_names.get(id.index()).cloned().unwrap_or_else(identifier)
                {
                    names.add(name.into(), id);
                }
            }
            self.sorted_names = SortedNames { names, made_from };
        }
        self.sorted_names.names.named(pattern).next().is_some()
    }
}
