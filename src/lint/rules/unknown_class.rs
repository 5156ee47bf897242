//! `unknown-class`: the game's library has no such class. It is reported once for each classname.
//!
//! The entity loads and keeps its keys, but does nothing, and its links are not checked.

use indexmap::IndexMap;
use rustc_hash::FxBuildHasher;

use super::Context;
use crate::lint::SUGGESTIONS;
use crate::syntax::{Diagnostic, did_you_mean};
use crate::value::Text;

pub(super) fn check(Context { level, .. }: Context, found: &mut Vec<Diagnostic>) {
    let mut unknown = IndexMap::<_, _, FxBuildHasher>::default();
    for entity in level.entities().filter(|&entity| level.is_unknown(entity)) {
        unknown.entry(level.classname(entity)).or_insert((entity, 0)).1 += 1;
    }
    let spellings = level.schema.classes.iter().flat_map(|class| &class.spellings);
    let known: Vec<_> = spellings.map(Text::to_str).filter(|known| !known.contains('*')).collect();
    for (place, (classname, (first, count))) in unknown.into_iter().enumerate() {
        let others = if count > 1 { format!(" (and {} more)", count - 1) } else { String::new() };
        let (problem, hint) = match classname {
            None => ("has no classname", "the game skips it".into()),
            // The class would have been found, had the key been spelled as the game reads it.
            Some(classname) if known.contains(&classname.to_str()) => (
                "has no classname",
                "the game reads that key only as `classname`, in lower case".into(),
            ),
            Some(classname) => {
                let known = known.iter().map(AsRef::as_ref).take_while(|_| place < SUGGESTIONS);
                let hint = did_you_mean(&classname.to_str(), known);
                let hint =
                    hint.unwrap_or("if a mod adds it, `--fgd` gives its keys and links".into());
                ("is of a class that the game's library lacks", hint)
            }
        };
        let message = format!("{}{others} {problem}", level.describe(first));
        found.push(Diagnostic::warning("unknown-class", level.head_of(first), message).hint(hint));
    }
}
