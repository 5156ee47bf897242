//! `manager-use-type` and `junk-value`: part of a manager's entry is not read as it was meant.
//!
//! `"lamp#on" "1"` sends Toggle, since the game cuts a key at its `#`. Sven Co-op and Featureful
//! read a use type, but only after the value: `"lamp" "1#1"`. A delay such as `0,5` is read up to the comma.

use super::Context;
use crate::lint::managers::{Entry, Manager};
use crate::syntax::Diagnostic;
use crate::value::escape::Shown;
use crate::value::map_text::{FloatText, read_float};

/// In the order of their numbers.
const MODES: [&str; 3] = ["off", "on", "kill"];

pub(super) fn check(Context { level, .. }: Context, found: &mut Vec<Diagnostic>) {
    for (manager, list) in Manager::all(level) {
        for entry in &list.entries {
            let name = Shown(entry.names);
            let mut parts = entry.value.splitn(2, |&byte| byte == b'#');
            let delay = read_float(parts.next().unwrap_or_default());
            if let Some(hint) = misplaced_mode(entry, parts.next().is_some(), list.has_modes) {
                let fact = format!("sends Toggle to {name}, whatever follows this `#`");
                found
                    .push(level.warning("manager-use-type", entry.span, manager, &fact).hint(hint));
            }
            if delay.is_junk() {
                let (text, read) = (Shown(entry.value), FloatText(delay.value));
                let fact = format!("reads the delay {text} of {name} as {read}");
                found.push(level.warning("junk-value", entry.span, manager, &fact));
            }
        }
    }
}

/// What to write instead, if the entry has a use type where the game reads none.
fn misplaced_mode(entry: &Entry, is_in_value: bool, has_modes: bool) -> Option<String> {
    let in_key = MODES.iter().position(|mode| entry.suffix.eq_ignore_ascii_case(mode.as_bytes()));
    match (has_modes, in_key, is_in_value) {
        (true, Some(mode), false) => Some(format!("put `#{mode}` after the value instead")),
        (false, Some(_), _) | (false, _, true) => {
            Some("fire a trigger_relay that has a `triggerstate`".into())
        }
        _ => None,
    }
}
