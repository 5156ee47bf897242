//! `dangling-target`, `dangling-master`, `dangling-path` and `dangling-edit`: a name that no entity
//! has, where one is fired or killed, is a master, is the next stop, or is read or changed.
//!
//! The fire reaches nobody, and a missing master locks nothing. Special names such as `!activator`
//! are not reported, nor is a name that code or a key may give to an entity during the run.

use rustc_hash::FxHashMap;

use super::wiring::{End, Link, LinkKind, Via};
use super::{Level, Wiring};
use crate::syntax::{Diagnostic, did_you_mean};
use crate::value::Text;
use crate::value::escape::Literal;

/// Looking for a likely name reads all the others, so only this many names get one.
const SUGGESTIONS: usize = 200;

pub(super) fn check(level: Level, wiring: &Wiring) -> Vec<Diagnostic> {
    let known: Vec<_> = wiring.names().map(Text::to_str).collect();
    let mut suggested = 0;
    // For each name: if it is broken, the hint.
    let mut verdicts: FxHashMap<&Text, Option<Option<String>>> = FxHashMap::default();
    let mut found = vec![];
    for link in &wiring.links {
        for (end, code) in
            [(&link.source, Some("dangling-target")), (&link.target, code(level, link))]
        {
            let (End::Name(name), Some(code)) = (end, code) else { continue };
            let verdict = verdicts.entry(name).or_insert_with(|| {
                wiring.is_broken(name).then(|| {
                    suggested += 1;
                    let candidates =
                        known.iter().map(AsRef::as_ref).take_while(|_| suggested <= SUGGESTIONS);
                    did_you_mean(&name.to_str(), candidates)
                })
            });
            if let Some(hint) = verdict {
                let warning = Diagnostic::warning(code, link.span, message(name, link.kind));
                found.push(Diagnostic { hint: hint.clone(), ..warning });
            }
        }
    }
    found
}

fn code(level: Level, link: &Link) -> Option<&'static str> {
    Some(match link.kind {
        LinkKind::Master => "dangling-master",
        LinkKind::Path => "dangling-path",
        // `find` is how code asks whether a name is there.
        LinkKind::Edit if matches!(link.via, Via::Code(_)) => return None,
        LinkKind::Edit if level.is_game() => "dangling-edit",
        LinkKind::Fire | LinkKind::Kill | LinkKind::Edit => "dangling-target",
        LinkKind::Test | LinkKind::Mention => return None,
    })
}

fn message(name: &Text, kind: LinkKind) -> String {
    let verb = if name.as_bytes().contains(&b'*') { "matches" } else { "is named" };
    let outcome = if kind == LinkKind::Master { ", so this master locks nothing" } else { "" };
    format!("no entity {verb} {}{outcome}", Literal(name.as_bytes()))
}
