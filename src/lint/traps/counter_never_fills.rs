//! `never-fills`: on some skill, all that fires a counter cannot fire it as often as it needs.
//!
//! An entity that is `@once` fires one time, and a relay or a manager as often as it is fired.
//! Anything else is taken to fire without end.

use rustc_hash::FxHashMap;

use crate::lint::Level;
use crate::lint::cues::Cues;
use crate::lint::senders::{Mode, Senders};
use crate::lint::skills::{Skill, on_skills};
use crate::program::{CounterKeys, PlacedId, Trait};
use crate::syntax::{Diagnostic, deeper};
use crate::value::Text;

const WITHOUT_END: u64 = u64::MAX;

pub(super) fn check(level: Level, senders: &Senders) -> Vec<Diagnostic> {
    let mut tally = Tally { level, senders, known: FxHashMap::default() };
    let warn = |counter: PlacedId| {
        let keys = level.attributes(counter).counter?;
        let (needed, against) = steps(level, counter, keys)?;
        let counts =
            level.skills_of(counter).map(|skill| (skill, tally.uses(counter, skill, against)));
        // With no sender at all, `never-fired` or `skill-gap` has the word.
        let is_fired = |skill| {
            senders
                .of(counter)
                .is_some_and(|all| all.iter().any(|it| level.exists_on(it.source, skill)))
        };
        let short = counts.filter(|&(skill, count)| count < needed && is_fired(skill));
        let (skills, counts): (Vec<_>, Vec<_>) = short.unzip();
        let (most, when) = (counts.into_iter().max()?, on_skills(&skills));
        let message = format!(
            "{} must count {needed}, but what fires it counts at most {most}{when}",
            level.describe(counter)
        );
        let hint = against.map(|mode| {
            let way = if mode == Mode::Off {
                "up, and Off counts down"
            } else {
                "down, which only Off does"
            };
            format!("it must count {way}")
        });
        let warning =
            Diagnostic::warning("never-fills", level.span_of(counter, keys.limit), message);
        Some(Diagnostic { hint, ..warning })
    };
    level.entities().filter_map(warn).collect()
}

/// How far a counter has to go, and the use type that takes it the other way.
fn steps(level: Level, counter: PlacedId, keys: CounterKeys) -> Option<(u64, Option<Mode>)> {
    if [Some(keys.limit), keys.start]
        .into_iter()
        .flatten()
        .any(|key| level.is_computed(counter, key))
    {
        return None;
    }
    let limit = Some(level.number(counter, keys.limit)).filter(|&it| it != 0).unwrap_or(keys.usual);
    let Some(start) = keys.start else { return Some((limit.try_into().ok()?, None)) };
    let start = level.number(counter, start);
    Some((limit.abs_diff(start), Some(if limit > start { Mode::Off } else { Mode::On })))
}

struct Tally<'a> {
    level: Level<'a>,
    senders: &'a Senders<'a>,
    known: FxHashMap<(&'a Text, Skill, Option<Mode>), u64>,
}

impl Tally<'_> {
    /// How often an entity is fired at most, with any use type but one.
    fn uses(&mut self, entity: PlacedId, skill: Skill, except: Option<Mode>) -> u64 {
        let (level, senders) = (self.level, self.senders);
        let Some(fires) = senders.of(entity) else { return WITHOUT_END };
        let Some(name) = level.name(entity) else { return 0 };
        if let Some(&count) = self.known.get(&(name, skill, except)) {
            return count;
        }
        // A ring that comes back here has no end.
        self.known.insert((name, skill, except), WITHOUT_END);
        let counts = fires.iter().filter(|link| level.exists_on(link.source, skill)).map(|&link| {
            match senders.mode(link) {
                Mode::Set => WITHOUT_END,
                mode if Some(mode) == except => 0,
                _ => deeper(|| self.fires(link.source, skill)),
            }
        });
        let count = counts.fold(0, u64::saturating_add);
        self.known.insert((name, skill, except), count);
        count
    }

    /// How often an entity fires each of its keys at most.
    fn fires(&mut self, sender: PlacedId, skill: Skill) -> u64 {
        let level = self.level;
        let times = level.attributes(sender).times.map_or(0, |key| level.number(sender, key));
        if self.senders.is_changed(sender) || !level.is_stock(sender) {
            WITHOUT_END
        } else if level.has(sender, Trait::Once) {
            1
        } else if times > 0 {
            times.unsigned_abs()
        } else if level.has(sender, Trait::Relays) || Cues::of(level, sender).is_some() {
            // One that nothing is seen to fire may be a script's, and has a warning of its own.
            let is_fired = self.senders.of(sender).is_none_or(|fires| !fires.is_empty());
            if is_fired { self.uses(sender, skill, None) } else { WITHOUT_END }
        } else {
            WITHOUT_END
        }
    }
}
