//! The built map spells out what the logic fires, so a lint may see in it what the level hid, as
//! behind a computed name. That is a finding about the level, and is reported there.

use rustc_hash::FxHashMap;

use super::Part;
use super::logic::Logic;
use crate::compile::Level;
use crate::lint;
use crate::program::PlacedId;
use crate::syntax::Diagnostic;

pub fn in_source(
    logic: &Logic,
    built: &Level,
    findings: Vec<Diagnostic>,
    twins: &FxHashMap<PlacedId, PlacedId>,
    parts: &[Part],
) -> Vec<Diagnostic> {
    if findings.is_empty() {
        return findings;
    }
    let known = lint::findings(logic.source.loaded, logic.source.checked);
    let originals: FxHashMap<_, _> = twins.iter().map(|(&own, twin)| (twin.index(), own)).collect();
    let mut all = vec![];
    for Diagnostic { code, message, span, .. } in findings {
        let entity = built.program.schema.placed.iter().rposition(|it| it.span.contains(span));
        let mut known = known.iter().filter(|known| known.code == code);
        let at = match entity.and_then(|entity| originals.get(&entity)) {
            Some(&own) if known.any(|it| logic.schema.placed[own].span.contains(it.span)) => None,
            Some(&own) => Some(logic.source.head_of(own)),
            // A key of the map, or a wire, may have moved to a new entity with its warning.
            None if known.next().is_some() => None,
            None => {
                let part =
                    parts.iter().find(|part| entity.is_some_and(|it| part.made.contains(&it)));
                part.map(|part| part.piece.span)
            }
        };
        let hint = "running the level's logic has shown this, and the built map has it too";
        all.extend(at.map(|at| Diagnostic::warning(code, at, message).hint(hint)));
    }
    all
}
