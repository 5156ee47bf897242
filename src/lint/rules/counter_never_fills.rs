//! `never-fills`: on some skill, all that fires a counter cannot fire it as often as it needs.
//!
//! An entity that is `@once` fires one time, and a relay or a manager as often as it is fired.
//! Anything else is taken to fire without end.

use rustc_hash::FxHashMap;

use super::Context;
use crate::lint::Level;
use crate::lint::managers::Manager;
use crate::lint::senders::{Mode, Senders};
use crate::lint::skills::{Skill, on_skills};
use crate::program::{CounterKeys, PlacedId, Trait};
use crate::syntax::{Diagnostic, deeper};
use crate::value::Text;

const WITHOUT_END: u64 = u64::MAX;

pub(super) fn check(Context { level, senders, .. }: Context, found: &mut Vec<Diagnostic>) {
    let mut counts = FireCounts { level, senders, known: FxHashMap::default() };
    for counter in level.entities() {
        let Some(keys) = level.attributes(counter).counter else { continue };
        let Some((needed, against)) = steps(level, counter, keys) else { continue };
        let Some(fires) = senders.of(counter) else { continue };
        let (mut skills, mut most) = (vec![], 0);
        for skill in level.skills_of(counter) {
            let count = counts.uses(counter, skill, against);
            // With no sender at all, `never-fired` or `skill-gap` has the word.
            if count < needed && fires.iter().any(|link| level.exists_on(link.source, skill)) {
                skills.push(skill);
                most = most.max(count);
            }
        }
        if skills.is_empty() {
            continue;
        }
        let (at, when) = (level.span_of(counter, keys.limit), on_skills(&skills));
        let fact = format!("must count {needed}, but what fires it counts at most {most}{when}");
        let warning = level.warning("never-fills", at, counter, &fact);
        found.push(match against {
            Some(Mode::Off) => warning.hint("it must count up, and Off counts down"),
            Some(_) => warning.hint("it must count down, which only Off does"),
            None => warning,
        });
    }
}

/// How far a counter has to go, and the use type that takes it the other way.
fn steps(level: Level, counter: PlacedId, keys: CounterKeys) -> Option<(u64, Option<Mode>)> {
    let is_computed = |key| level.is_computed(counter, key);
    if is_computed(keys.limit) || keys.start.is_some_and(is_computed) {
        return None;
    }
    let limit = Some(level.number(counter, keys.limit)).filter(|&it| it != 0).unwrap_or(keys.usual);
    let Some(start) = keys.start else { return Some((limit.try_into().ok()?, None)) };
    let start = level.number(counter, start);
    Some((limit.abs_diff(start), Some(if limit > start { Mode::Off } else { Mode::On })))
}

struct FireCounts<'a> {
    level: Level<'a>,
    senders: &'a Senders<'a>,
    known: FxHashMap<(&'a Text, Skill, Option<Mode>), u64>,
}

impl FireCounts<'_> {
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
        } else if level.has(sender, Trait::Relays) || Manager::of(level, sender).is_some() {
            // One that nothing is seen to fire may be a script's, and has a warning of its own.
            if self.senders.may_fire(sender) { self.uses(sender, skill, None) } else { WITHOUT_END }
        } else {
            WITHOUT_END
        }
    }
}
