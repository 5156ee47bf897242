//! The words for a way, and for what holds it up.

use rustc_hash::FxHashSet;

use super::graph::{Kind, Obstacle};
use super::past::Time;
use super::{Explainer, handler_name};
use crate::flow::Site;
use crate::program::FnKind;
use crate::session::trace;

/// How many claims, and how many values, one line has.
const MOST_CLAIMS: usize = 4;
const MOST_FACTS: usize = 6;

impl Explainer<'_, '_> {
    /// "`emit OnLimit` in seals.count_to (std.logic:160)"
    pub(super) fn site_name(&self, site: &Site, label: &str) -> String {
        let (function, span) = (&self.schema().functions[site.run.function], site.code.span);
        let code = trace::quote_code(&self.level.sources, function, site.code);
        let mut handler = handler_name(self.level, site.handler.function, label);
        if function.kind == FnKind::Plain && site.run != site.handler {
            let is_own = site.run.this == site.handler.this;
            let owner = if is_own { label.into() } else { self.index.name(site.run.this) };
            handler =
                format!("{} for {handler}", handler_name(self.level, site.run.function, &owner));
        }
        format!("{code} in {handler} ({})", trace::place(&self.level.sources, span))
    }

    /// `ran` is `None` where it is not known on which entity the code would run.
    pub(super) fn status(&self, ran: Option<Option<Time>>, obstacles: &[&Obstacle]) -> String {
        let waits = of_kinds(obstacles, &[Kind::Wait]);
        if let Some(wait) = waits.first() {
            let facts = facts(&waits, &[]);
            return if facts.is_empty() {
                wait.claim.clone()
            } else {
                format!("{}: {facts}", wait.claim)
            };
        }
        let states = of_kinds(obstacles, &[Kind::State]);
        let guards = of_kinds(obstacles, &[Kind::Guard, Kind::Setting]);
        let triggers = of_kinds(obstacles, &[Kind::Trigger]);
        let causes = claims(if states.is_empty() { &triggers } else { &states });
        let held = claims(&[&states[..], &guards].concat());
        let hindrance = if obstacles.iter().any(|one| one.kind == Kind::Spent) {
            Some("is spent".into())
        } else {
            (!guards.is_empty()).then(|| format!("is held: {held}"))
        };
        let since = self.past.since.map_or(String::new(), |tick| format!(" since tick {tick}"));
        let mut text = match (ran.map(|ran| ran.map(|time| time.tick)), hindrance) {
            (Some(Some(tick)), Some(hindrance)) => {
                format!("last ran at tick {tick}, and {hindrance}")
            }
            (_, Some(hindrance)) => hindrance,
            (Some(Some(tick)), None) if states.is_empty() => format!("last ran at tick {tick}"),
            (Some(Some(tick)), None) => format!("last ran at tick {tick}, and {held}"),
            (Some(None), None) if causes.is_empty() => format!("has not run{since}"),
            (Some(None), None) => format!("has not run{since}: {causes}"),
            (None, None) if causes.is_empty() => "could run".into(),
            (None, None) => format!("cannot run now: {causes}"),
        };
        if let Some(doubt) =
            of_kinds(obstacles, &[Kind::Undecided]).pop().filter(|_| guards.is_empty())
        {
            text += &format!("; it depends on {}", claims(&[doubt]));
        }
        text
    }
}

pub fn of_kinds<'r>(obstacles: &[&'r Obstacle], kinds: &[Kind]) -> Vec<&'r Obstacle> {
    obstacles.iter().copied().filter(|obstacle| kinds.contains(&obstacle.kind)).collect()
}

pub fn player(command: &str, obstacles: &[&Obstacle]) -> String {
    let sure = of_kinds(obstacles, &[Kind::State, Kind::Guard, Kind::Setting]);
    match obstacles {
        [] => format!("a player can {command}"),
        _ if sure.is_empty() => {
            format!("whether a player may {command} depends on {}", claims(obstacles))
        }
        _ => format!("a player cannot {command}: {}", claims(&sure)),
    }
}

/// Each claim once, with the values behind them unless that says it all.
pub fn claims(obstacles: &[&Obstacle]) -> String {
    let claims = distinct(obstacles.iter().map(|obstacle| &obstacle.claim), MOST_CLAIMS);
    claims.join(", ") + &in_brackets(&facts(obstacles, &claims))
}

/// The values behind some obstacles, but for those that would repeat a claim word for word.
pub fn facts(obstacles: &[&Obstacle], claims: &[&str]) -> String {
    let is_new = |fact: &&String| claims.iter().all(|claim| claim.replace('`', "") != **fact);
    distinct(obstacles.iter().flat_map(|one| &one.facts).filter(is_new), MOST_FACTS).join(", ")
}

pub fn in_brackets(text: &str) -> String {
    if text.is_empty() { String::new() } else { format!(" ({text})") }
}

fn distinct<'t>(texts: impl Iterator<Item = &'t String>, most: usize) -> Vec<&'t str> {
    let mut seen = FxHashSet::default();
    texts.filter(|text| seen.insert(*text)).take(most).map(String::as_str).collect()
}
