//! `manager-use-type` and `junk-value`: part of a manager's entry is not read as it was meant.
//!
//! `"lamp#on" "1"` sends Toggle, since the game cuts a key at its `#`. Sven Co-op and Featureful
//! read a use type, but only after the value: `"lamp" "1#1"`. A delay such as `0,5` is read up to the comma.

use crate::lint::cues::{Cue, Cues};
use crate::lint::{Level, Wiring};
use crate::syntax::Diagnostic;
use crate::value::escape::Shown;
use crate::value::map_text::{FloatText, read_float};

/// In the order of their numbers.
const MODES: [&str; 3] = ["off", "on", "kill"];

pub(super) fn check(level: Level, _: &Wiring) -> Vec<Diagnostic> {
    let mut found = vec![];
    for (manager, cues) in Cues::all(level) {
        for cue in &cues.all {
            let (manager, name) = (|| level.describe(manager), Shown(cue.names));
            let mut parts = cue.value.splitn(2, |&byte| byte == b'#');
            let delay = read_float(parts.next().unwrap_or_default());
            if let Some(hint) = misplaced_mode(cue, parts.next().is_some(), cues.has_modes) {
                let message =
                    format!("{} sends Toggle to {name}, whatever follows this `#`", manager());
                found.push(Diagnostic::warning("manager-use-type", cue.span, message).hint(hint));
            }
            if delay.is_junk() {
                let (text, read) = (Shown(cue.value), FloatText(delay.value));
                let message = format!("{} reads the delay {text} of {name} as {read}", manager());
                found.push(Diagnostic::warning("junk-value", cue.span, message));
            }
        }
    }
    found
}

/// What to write instead, if the entry has a use type where the game reads none.
fn misplaced_mode(cue: &Cue, is_in_value: bool, has_modes: bool) -> Option<String> {
    let in_key = MODES.iter().position(|mode| cue.suffix.eq_ignore_ascii_case(mode.as_bytes()));
    match (has_modes, in_key, is_in_value) {
        (true, Some(mode), false) => Some(format!("put `#{mode}` after the value instead")),
        (false, Some(_), _) | (false, _, true) => {
            Some("fire a trigger_relay that has a `triggerstate`".into())
        }
        _ => None,
    }
}
