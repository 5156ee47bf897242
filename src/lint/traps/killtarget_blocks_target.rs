//! `killtarget-blocks-target`: in Quake, an entity with a `killtarget` never fires its `target`.

use crate::lint::key_links::KeyLink;
use crate::lint::wiring::LinkKind;
use crate::lint::{Level, Wiring};
use crate::syntax::Diagnostic;
use crate::value::escape::Shown;

pub(super) fn check(level: Level, wiring: &Wiring) -> Vec<Diagnostic> {
    let warn = |kill: KeyLink| {
        // Firing what has just been removed would do nothing anyway.
        let is_lost = |fire: &KeyLink| fire.kind == LinkKind::Fire && fire.names != kill.names;
        let fire = wiring.key_links_from(kill.source).find(is_lost)?;
        let (source, name) = (level.describe(kill.source), Shown(fire.names.as_bytes()));
        let message = format!("{source} never fires {name}, since it has a `killtarget`");
        let warning = Diagnostic::warning("killtarget-blocks-target", fire.span, message);
        Some(warning.hint("move the `killtarget` to a trigger_relay with the target's name"))
    };
    wiring
        .key_links(LinkKind::Kill)
        .filter(|kill| kill.replaces_fire(level))
        .filter_map(warn)
        .collect()
}
