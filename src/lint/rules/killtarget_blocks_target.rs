//! `killtarget-blocks-target`: in Quake, an entity with a `killtarget` never fires its `target`.

use super::Context;
use crate::lint::wiring::{KeyLink, LinkKind};
use crate::syntax::Diagnostic;
use crate::value::escape::Shown;

pub(super) fn check(Context { level, wiring, .. }: Context, found: &mut Vec<Diagnostic>) {
    for kill in wiring.key_links(LinkKind::Kill).filter(|kill| kill.replaces_fire(level)) {
        // Firing what has just been removed would do nothing anyway.
        let is_lost = |fire: &KeyLink| fire.kind == LinkKind::Fire && fire.names != kill.names;
        let Some(fire) = wiring.key_links_from(kill.source).find(is_lost) else { continue };
        let fact =
            format!("never fires {}, since it has a `killtarget`", Shown(fire.names.as_bytes()));
        let warning = level.warning("killtarget-blocks-target", fire.span, kill.source, &fact);
        found.push(warning.hint("move the `killtarget` to a trigger_relay with the target's name"));
    }
}
