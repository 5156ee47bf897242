//! `light-style`: lights that share a style do not agree, or there are more styles than the game has.
//!
//! The game switches styles, not lights. The compiler gives one to each name, from 32 up.

use indexmap::IndexMap;
use rustc_hash::FxBuildHasher;

use super::Context;
use crate::lint::Level;
use crate::program::{LightKeys, PlacedId, Trait};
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

#[derive(Clone, Copy)]
struct Light<'a> {
    entity: PlacedId,
    name: &'a Text,
    is_dark: bool,
    pattern: Option<&'a Text>,
}

pub(super) fn check(Context { level, .. }: Context, found: &mut Vec<Diagnostic>) {
    let mut styles = IndexMap::<_, Vec<_>, FxBuildHasher>::default();
    for entity in level.entities() {
        let Some(LightKeys { style, pattern }) = level.attributes(entity).light else { continue };
        let Some(name) = level.name(entity) else { continue };
        let number = level.number(entity, style);
        let style = if number >= FIRST_SWITCHED { Style::Number(number) } else { Style::Of(name) };
        let is_dark = level.has(entity, Trait::StartsOff);
        let pattern = pattern.and_then(|key| level.text(entity, key));
        styles.entry(style).or_default().push(Light { entity, name, is_dark, pattern });
    }
    found.extend(styles.values().filter_map(|lights| clash(level, lights)));
    let to_be_given =
        Vec::from_iter(styles.iter().filter(|(style, _)| matches!(style, Style::Of(_))));
    if let Some((_, lights)) = to_be_given.get(SWITCHED_STYLES) {
        let (light, count) = (lights[0].entity, to_be_given.len());
        let fact = format!(
            "gets no style: lights have {count} names, and the game can switch {SWITCHED_STYLES}"
        );
        let warning = level.warning("light-style", level.head_of(light), light, &fact);
        found.push(warning.hint("give one name to the lights that switch together"));
    }
}

fn clash(level: Level, lights: &[Light]) -> Option<Diagnostic> {
    for light in lights {
        for other in lights.iter().take(COMPARISONS) {
            if other.entity >= light.entity || !level.exist_together(light.entity, other.entity) {
                continue;
            }
            let (difference, hint) = if light.name != other.name {
                let hint = "give them one name, or leave `style` to the compiler";
                ("has another name, so each switches both", hint)
            } else if light.is_dark != other.is_dark {
                ("only one of them starts dark", "start them alike, or give them two names")
            } else if light.pattern != other.pattern {
                ("has another pattern", "give them one pattern, or two names")
            } else {
                continue;
            };
            let (light, other) = (light.entity, other.entity);
            let fact = format!("shares its style with {}, but {difference}", level.describe(other));
            let warning = level.warning("light-style", level.head_of(light), light, &fact);
            return Some(warning.hint(hint).note(level.head_of(other), "the other light"));
        }
    }
    None
}
