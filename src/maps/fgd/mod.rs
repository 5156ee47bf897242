//! A mod's classes, from the FGD files that describe them to an editor.
//!
//! An FGD gives keys their types and marks the links, but has no behaviour. Its defaults are what
//! an editor writes, not what an absent key means, so they are left out.

mod build;
mod library;
mod parse;
#[cfg(test)]
mod tests;

use indexmap::IndexMap;
use rustc_hash::{FxBuildHasher, FxHashMap};

use super::text::{MapText, without_encoding};
use crate::limits::FGD_ITEMS;
use crate::syntax::{Diagnostic, FileId, FileKind, Sources, Span, ast, deeper};
use build::Builder;
use library::Library;

/// A file that is wrong throughout needs no warning for each of its classes.
const MOST_ERRORS: usize = 20;

/// Keys by their names in lower case.
type Keys<'a> = IndexMap<String, Key<'a>, FxBuildHasher>;

#[derive(Clone, Copy)]
struct Key<'a> {
    spelling: &'a str,
    /// As the FGD has it, in lower case.
    ty: &'a str,
    span: Span,
}

/// One FGD file that was read.
pub struct Fgd {
    text: MapText,
    definitions: parse::Definitions,
    pub warnings: Vec<Diagnostic>,
}

impl Fgd {
    /// Editors forgive much, so a file is refused only if nothing in it can be read.
    pub fn read(name: &str, bytes: &[u8], sources: &mut Sources) -> Result<Self, Box<Diagnostic>> {
        let text = MapText::new(name, FileKind::Library, without_encoding(bytes).into(), sources);
        let mut definitions = parse::definitions(&text.bytes);
        let mut errors = std::mem::take(&mut definitions.errors).into_iter().take(MOST_ERRORS);
        if definitions.classes.is_empty()
            && definitions.includes.is_empty()
            && let Some(error) = errors.next()
        {
            return Err(Diagnostic { code: "damaged-fgd", ..text.error(error) }.into());
        }
        let warning = |error| Diagnostic { code: "fgd-slip", ..text.warning(error) };
        let warnings = errors.map(|error| warning(error).hint("the rest of the file is read"));
        Ok(Self { warnings: warnings.collect(), text, definitions })
    }

    pub fn file(&self) -> FileId {
        self.text.file
    }

    /// The files that it asks for with `@include`.
    pub fn includes(&self) -> impl Iterator<Item = (&str, Span)> {
        self.definitions.includes.iter().map(|word| (&word.text[..], self.text.span(&word.range)))
    }

    /// The classes of these files, each after those that it includes, on top of a game's library.
    /// Without such a library there is nothing to build on.
    pub fn classes<'a>(
        files: &[Self],
        libraries: impl IntoIterator<Item = &'a ast::File>,
    ) -> Result<Option<ast::File>, Box<Diagnostic>> {
        let library = Library::new(libraries);
        let Some(builder) = Builder::new(&library) else { return Ok(None) };
        let mut inheritance = Inheritance::new(files);
        let mut decls = IndexMap::<_, _, FxBuildHasher>::default();
        for at in 0..inheritance.classes.len() {
            inheritance.gather(at)?;
            let (file, class) = inheritance.classes[at];
            if let Some(keys) = inheritance.keys[at].as_ref().filter(|_| !class.is_base) {
                let span = file.text.span(&class.name.range);
                decls.insert(&class.name.text, builder.class(&class.name.text, span, keys));
            }
        }
        Ok(Some(ast::File { decls: decls.into_values().flatten().collect() }))
    }
}

/// Gives each class the keys of its bases.
struct Inheritance<'a> {
    classes: Vec<(&'a Fgd, &'a parse::Class)>,
    /// Where each name is defined, by that name in lower case.
    places: FxHashMap<String, Vec<usize>>,
    keys: Vec<Option<Keys<'a>>>,
    count: usize,
}

impl<'a> Inheritance<'a> {
    fn new(files: &'a [Fgd]) -> Self {
        let own = |file: &'a Fgd| file.definitions.classes.iter().map(move |class| (file, class));
        let classes = Vec::from_iter(files.iter().flat_map(own));
        let mut places = FxHashMap::<_, Vec<_>>::default();
        for (at, (_, class)) in classes.iter().enumerate() {
            places.entry(class.name.text.to_ascii_lowercase()).or_default().push(at);
        }
        Self { keys: vec![None; classes.len()], classes, places, count: 0 }
    }

    /// The nearest class of a name above a place, or else the first below it.
    fn base(&self, name: &str, subclass: usize) -> Option<usize> {
        let places = self.places.get(&name.to_ascii_lowercase())?;
        let (above, below) = places.split_at(places.partition_point(|&at| at < subclass));
        above.last().or(below.iter().find(|&&at| at != subclass)).copied()
    }

    fn gather(&mut self, at: usize) -> Result<(), Box<Diagnostic>> {
        if self.keys[at].is_some() {
            return Ok(());
        }
        // A ring of bases ends here.
        self.keys[at] = Some(Keys::default());
        let ((file, class), mut keys) = (self.classes[at], Keys::default());
        self.count(1 + class.keys.len(), at)?;
        for name in &class.bases {
            let Some(base) = self.base(name, at) else { continue };
            deeper(|| self.gather(base))?;
            let inherited = self.keys[base].clone().unwrap_or_default();
            self.count(inherited.len(), at)?;
            keys.extend(inherited);
        }
        for parse::Key { name, ty } in &class.keys {
            let key = Key { spelling: &name.text, ty, span: file.text.span(&name.range) };
            keys.insert(name.text.to_ascii_lowercase(), key);
        }
        self.keys[at] = Some(keys);
        Ok(())
    }

    fn count(&mut self, items: usize, at: usize) -> Result<(), Box<Diagnostic>> {
        self.count += items;
        if self.count <= FGD_ITEMS {
            return Ok(());
        }
        let (file, class) = self.classes[at];
        let message = format!("too many classes and keys: the limit is {FGD_ITEMS}");
        Err(Diagnostic::error("limit", file.text.span(&class.name.range), message).into())
    }
}
