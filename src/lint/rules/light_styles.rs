//! `light-style`: lights that share a style do not agree, or there are more styles than the game has.
//!
//! The game switches styles, not lights. The compiler gives one to each name, from 32 up.

use indexmap::IndexMap;
use rustc_hash::FxBuildHasher;

use super::Context;
use crate::lint::Level;
use crate::program::{PlacedId, Trait};
use crate::syntax::Diagnostic;
use crate::value::Text;

const FIRST_SWITCHED: i64 = 32;
const SWITCHED_STYLES: usize = 32;

/// How many lights of a style each of the others is compared with.
const COMPARISONS: usize = 8;

#[derive(PartialEq, Eq, Hash)]
enum Style<'a> {
    Number(i64),
    /// The one that the compiler will give to this name.
    Of(&'a Text),
}

pub(super) fn check(Context { level, .. }: Context, found: &mut Vec<Diagnostic>) {
    let mut styles = IndexMap::<_, Vec<_>, FxBuildHasher>::default();
    for entity in level.entities() {
        let Some(keys) = level.attributes(entity).light else { continue };
        let Some(name) = level.name(entity) else { continue };
        let number = level.number(entity, keys.style);
        let style = if number >= FIRST_SWITCHED { Style::Number(number) } else { Style::Of(name) };
        styles.entry(style).or_default().push(entity);
    }
    found.extend(styles.values().filter_map(|lights| clash(level, lights)));
    let to_be_given =
        Vec::from_iter(styles.iter().filter(|(style, _)| matches!(style, Style::Of(_))));
    if let Some((_, lights)) = to_be_given.get(SWITCHED_STYLES) {
        let (light, count) = (lights[0], to_be_given.len());
        let fact = format!(
            "gets no style: lights have {count} names, and the game can switch {SWITCHED_STYLES}"
        );
        let warning = level.warning("light-style", level.head_of(light), light, &fact);
        found.push(warning.hint("give one name to the lights that switch together"));
    }
}

fn clash(level: Level, lights: &[PlacedId]) -> Option<Diagnostic> {
    let is_dark = |light| level.has(light, Trait::StartsOff);
    let pattern = |light| level.text(light, level.attributes(light).light?.pattern?);
    for &light in lights {
        for &other in lights.iter().take(COMPARISONS) {
            if other >= light || !level.exist_together(light, other) {
                continue;
            }
            let (difference, hint) = if level.name(light) != level.name(other) {
                let hint = "give them one name, or leave `style` to the compiler";
                ("has another name, so each switches both", hint)
            } else if is_dark(light) != is_dark(other) {
                ("only one of them starts dark", "start them alike, or give them two names")
            } else if pattern(light) != pattern(other) {
                ("has another pattern", "give them one pattern, or two names")
            } else {
                continue;
            };
            let fact = format!("shares its style with {}, but {difference}", level.describe(other));
            let warning = level.warning("light-style", level.head_of(light), light, &fact);
            return Some(warning.hint(hint).note(level.head_of(other), "the other light"));
        }
    }
    None
}
