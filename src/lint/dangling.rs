//! `dangling-target`, `dangling-master`, `dangling-path`, `dangling-edit` and `dangling-name`: a
//! name that no entity has, where one is fired or killed, is a master, is the next stop, is read or
//! changed, or is looked up.
//!
//! The fire reaches nobody, and a missing master locks nothing. Special names such as `!activator`
//! are not reported, nor is a name that code or a key may give to an entity during the run. In a
//! map, neither are placeholders such as `null`, classnames, keys that another entity rewrites or
//! reads as data, and keys that an editor has left on a manager.

use rustc_hash::{FxHashMap, FxHashSet};

use super::cues::Cues;
use super::key_links::KeyLink;
use super::likely_names::Likely;
use super::wiring::{End, Link, LinkKind, Via};
use super::{Level, Wiring};
use crate::flow::Flow;
use crate::syntax::Diagnostic;
use crate::value::Text;
use crate::value::escape::Shown;

/// What mappers write where they mean nothing.
const PLACEHOLDERS: [&str; 5] = ["null", "none", "nothing", "<none>", "0"];

pub(super) fn check(level: Level, wiring: &Wiring, _: &Flow) -> Vec<Diagnostic> {
    let (mut likely, habits) = (Likely::new(level, wiring), Habits::new(level, wiring));
    // For each name, whether it is broken.
    let mut verdicts = FxHashMap::default();
    // One name in one place may have several links.
    let (mut found, mut reported) = (vec![], FxHashSet::default());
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
            let message = match in_map {
                Some(link) if habits.explain(link) => continue,
                Some(link) => format!("{}, but {}", deed(level, link), lack(name, link.kind, true)),
                None => lack(name, link.kind, false),
            };
            let warning = Diagnostic::warning(code, link.span, message);
            found.push(Diagnostic { hint: likely.hint(name, link), ..warning });
        }
    }
    found
}

/// The links to a missing name that are no mistake, which a picture leaves out too.
pub fn excused<'a>(level: Level<'a>, wiring: &'a Wiring) -> impl Fn(&Link) -> bool + 'a {
    let habits = Habits::new(level, wiring);
    move |link| level.is_game() && KeyLink::of(link).is_some_and(|link| habits.explain(link))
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
        LinkKind::Test | LinkKind::Mention => return None,
    })
}

fn deed(level: Level, link: KeyLink) -> String {
    let verb = match link.kind {
        LinkKind::Fire => "fires",
        LinkKind::Kill => "kills",
        LinkKind::Path => "leads to",
        LinkKind::Master => "has the master",
        LinkKind::Mention => "looks for",
        LinkKind::Edit | LinkKind::Test => "acts on",
    };
    format!("{} {verb} {}", level.describe(link.source), Shown(link.names.as_bytes()))
}

fn lack(name: &Text, kind: LinkKind, is_said: bool) -> String {
    let lack = match (name.as_bytes().contains(&b'*'), is_said) {
        (true, true) => "matches that".into(),
        (false, true) => "has that name".into(),
        (true, false) => format!("matches {}", Shown(name.as_bytes())),
        (false, false) => format!("is named {}", Shown(name.as_bytes())),
    };
    let outcome = if kind == LinkKind::Master { ", so this master locks nothing" } else { "" };
    format!("no entity {lack}{outcome}")
}

/// The ways in which a map's key may name nothing on purpose.
struct Habits<'a> {
    level: Level<'a>,
    wiring: &'a Wiring,
    classnames: FxHashSet<&'a Text>,
    /// Those of entities other than managers. An editor leaves them behind when a class is changed.
    plain_keys: FxHashSet<&'a Text>,
}

impl<'a> Habits<'a> {
    fn new(level: Level<'a>, wiring: &'a Wiring) -> Self {
        let placed = level.entities().filter_map(|entity| level.classname(entity));
        let made = level
            .entities()
            .filter_map(|entity| level.text(entity, level.attributes(entity).makes?));
        let classnames = placed.chain(made).collect();
        let managers: FxHashSet<_> = Cues::all(level).map(|(id, _)| id).collect();
        let others = level.entities().filter(|entity| !managers.contains(entity));
        let pairs = others.flat_map(|entity| level.written(entity)).flat_map(|set| &set.pair);
        let spellings = level.schema.keys.iter().flat_map(|key| &key.spelling);
        let plain_keys = pairs.map(|(key, _)| key).chain(spellings).collect();
        Self { level, wiring, classnames, plain_keys }
    }

    fn explain(&self, link: KeyLink) -> bool {
        let name = link.names.as_bytes();
        let is_leftover = || name.starts_with(b"$") || self.plain_keys.contains(link.names);
        PLACEHOLDERS.iter().any(|word| name.eq_ignore_ascii_case(word.as_bytes()))
            || self.classnames.contains(link.names)
            || self.wiring.is_handled(self.level, link.source, link.key)
            || (link.is_cue(self.level) && is_leftover())
            || without_spirit_syntax(name).is_none_or(|bare| !self.wiring.is_broken(&bare.into()))
    }
}

/// Spirit of Half-Life writes `+name`, `-name`, `~name` and `name(locus)`. Its `*alias`, like
/// Featureful's `*player`, is nothing that can be looked up.
pub fn without_spirit_syntax(name: &[u8]) -> Option<&[u8]> {
    let bare = if let [b'+' | b'-' | b'~', rest @ ..] = name { rest } else { name };
    bare.split(|&byte| byte == b'(').next().filter(|bare| !bare.starts_with(b"*"))
}
