//! `dangling-target`, `dangling-master`, `dangling-path`, `dangling-edit` and `dangling-name`: a
//! name that no entity has, where one is fired or killed, is a master, is the next stop, is read or
//! changed, or is looked up.
//!
//! The fire reaches nobody, and a missing master locks nothing. Special names such as `!activator`
//! are not reported, nor is a name that code or a key may give to an entity during the run. In a
//! map, neither are placeholders such as `null`, classnames, keys that another entity rewrites or
//! reads as data, and keys that an editor has left on a manager.

use rustc_hash::{FxHashMap, FxHashSet};

use super::Context;
use crate::lint::managers::Manager;
use crate::lint::suggestions::NameSuggestions;
use crate::lint::wiring::{End, KeyLink, Link, LinkKind, Via, is_pattern};
use crate::lint::{Level, Wiring};
use crate::syntax::Diagnostic;
use crate::value::Text;
use crate::value::escape::Shown;

/// What mappers write where they mean nothing.
const PLACEHOLDERS: [&str; 5] = ["null", "none", "nothing", "<none>", "0"];

pub(super) fn check(Context { level, wiring, .. }: Context, found: &mut Vec<Diagnostic>) {
    let (mut suggestions, exemptions) =
        (NameSuggestions::new(level, wiring), Exemptions::new(level, wiring));
    // For each name, whether it is broken.
    let mut verdicts = FxHashMap::default();
    // One name in one place may have several links.
    let mut reported = FxHashSet::default();
    for link in &wiring.links {
        let in_map = KeyLink::of(link).filter(|_| level.is_game());
        // Each name that is listened to has such a link, whatever the listener does.
        let source_code = (link.kind == LinkKind::Mention).then_some("dangling-target");
        for (end, code) in [(&link.source, source_code), (&link.target, code(level, link))] {
            let (End::Name(name), Some(code)) = (end, code) else { continue };
            let is_broken = *verdicts.entry(name).or_insert_with(|| wiring.is_broken(name));
            if !is_broken || !reported.insert((link.span, name, in_map.map(|link| link.source))) {
                continue;
            }
            let outcome =
                if link.kind == LinkKind::Master { ", so this master locks nothing" } else { "" };
            let message = match in_map {
                Some(link) if exemptions.cover(link) => continue,
                Some(link) => {
                    let lack = if is_pattern(name) { "matches that" } else { "has that name" };
                    format!("{}, but no entity {lack}{outcome}", describe_link(level, link))
                }
                None => {
                    let lack = if is_pattern(name) { "matches" } else { "is named" };
                    format!("no entity {lack} {}{outcome}", Shown(name.as_bytes()))
                }
            };
            let warning = Diagnostic::warning(code, link.span, message);
            found.push(Diagnostic { hint: suggestions.hint(name, link), ..warning });
        }
    }
}

/// The links to a missing name that are no mistake, which a picture leaves out too.
pub fn excused<'a>(level: Level<'a>, wiring: &'a Wiring) -> impl Fn(&Link) -> bool + 'a {
    let exemptions = Exemptions::new(level, wiring);
    move |link| level.is_game() && KeyLink::of(link).is_some_and(|link| exemptions.cover(link))
}

fn code(level: Level, link: &Link) -> Option<&'static str> {
    Some(match link.kind {
        LinkKind::Master => "dangling-master",
        LinkKind::Path => "dangling-path",
        // `find` is how code asks whether a name is there.
        LinkKind::Edit if matches!(link.via, Via::Code(_)) => return None,
        LinkKind::Edit if level.is_game() => "dangling-edit",
        LinkKind::Fire | LinkKind::Kill | LinkKind::Edit => "dangling-target",
        LinkKind::Mention if KeyLink::of(link).is_some_and(|link| link.is_needed(level)) => {
            "dangling-name"
        }
        LinkKind::Test | LinkKind::Mention | LinkKind::Emit(_) => return None,
    })
}

fn describe_link(level: Level, link: KeyLink) -> String {
    let verb = match link.kind {
        LinkKind::Fire => "fires",
        LinkKind::Kill => "kills",
        LinkKind::Path => "leads to",
        LinkKind::Master => "has the master",
        LinkKind::Mention => "looks for",
        LinkKind::Edit | LinkKind::Test | LinkKind::Emit(_) => "acts on",
    };
    format!("{} {verb} {}", level.describe(link.source), Shown(link.names.as_bytes()))
}

/// The ways in which a map's key may name nothing on purpose.
struct Exemptions<'a> {
    level: Level<'a>,
    wiring: &'a Wiring,
    classnames: FxHashSet<&'a Text>,
    /// Those of entities other than managers. An editor leaves them behind when a class is changed.
    plain_keys: FxHashSet<&'a Text>,
}

impl<'a> Exemptions<'a> {
    fn new(level: Level<'a>, wiring: &'a Wiring) -> Self {
        let placed = level.entities().filter_map(|entity| level.classname(entity));
        let made = level.entities().filter_map(|it| level.text(it, level.attributes(it).makes?));
        let classnames = placed.chain(made).collect();
        let managers: FxHashSet<_> = Manager::all(level).map(|(id, _)| id).collect();
        let others = level.entities().filter(|entity| !managers.contains(entity));
        let pairs = others.flat_map(|entity| level.written(entity)).flat_map(|set| &set.pair);
        let spellings = level.schema.keys.iter().flat_map(|key| &key.spelling);
        let plain_keys = pairs.map(|(key, _)| key).chain(spellings).collect();
        Self { level, wiring, classnames, plain_keys }
    }

    fn cover(&self, link: KeyLink) -> bool {
        let name = link.names.as_bytes();
        let is_leftover = || name.starts_with(b"$") || self.plain_keys.contains(link.names);
        PLACEHOLDERS.iter().any(|word| name.eq_ignore_ascii_case(word.as_bytes()))
            || self.classnames.contains(link.names)
            || self.wiring.is_accessed(self.level, link.source, link.key)
            || (link.is_entry(self.level) && is_leftover())
            || without_spirit_syntax(name).is_none_or(|bare| !self.wiring.is_broken(&bare.into()))
    }
}

/// Spirit of Half-Life writes `+name`, `-name`, `~name` and `name(locus)`. Its `*alias`, like
/// Featureful's `*player`, is nothing that can be looked up.
pub fn without_spirit_syntax(name: &[u8]) -> Option<&[u8]> {
    let bare = if let [b'+' | b'-' | b'~', rest @ ..] = name { rest } else { name };
    bare.split(|&byte| byte == b'(').next().filter(|bare| !bare.starts_with(b"*"))
}
