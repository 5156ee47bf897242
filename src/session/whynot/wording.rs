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
            let owner = if site.run.this == site.handler.this {
                label.into()
            } else {
                self.index.name(site.run.this)
            };
            handler =
                format!("{} for {handler}", handler_name(self.level, site.run.function, &owner));
        }
        format!("{code} in {handler} ({})", trace::place(&self.level.sources, span))
    }

    /// `ran` is `None` where it is not known on which entity the code would run.
    pub(super) fn status(&self, ran: Option<Option<Time>>, obstacles: &[&Obstacle]) -> String {
        let waits = of_kinds(obstacles, &[Kind::Wait]);
        if let Some(wait) = waits.first() {
            let facts = facts(&waits, "");
            let facts = facts.strip_prefix(" (").and_then(|rest| rest.strip_suffix(')'));
            return facts.map_or(wait.claim.clone(), |facts| format!("{}: {facts}", wait.claim));
        }
        let (states, guards) = (
            of_kinds(obstacles, &[Kind::State]),
            of_kinds(obstacles, &[Kind::Guard, Kind::Setting]),
        );
        let causes =
            if states.is_empty() { of_kinds(obstacles, &[Kind::Trigger]) } else { states.clone() };
        let held = || claims(&[states.clone(), guards.clone()].concat());
        let not_run = self
            .past
            .since
            .map_or("has not run".into(), |tick| format!("has not run since tick {tick}"));
        let mut text = match ran {
            Some(Some(Time { tick, .. })) if !of_kinds(obstacles, &[Kind::Spent]).is_empty() => {
                format!("last ran at tick {tick}, and is spent")
            }
            _ if !of_kinds(obstacles, &[Kind::Spent]).is_empty() => "is spent".into(),
            Some(Some(Time { tick, .. })) if !guards.is_empty() => {
                format!("last ran at tick {tick}, and is held: {}", held())
            }
            _ if !guards.is_empty() => format!("is held: {}", held()),
            Some(Some(Time { tick, .. })) if !states.is_empty() => {
                format!("last ran at tick {tick}, and {}", held())
            }
            Some(Some(Time { tick, .. })) => format!("last ran at tick {tick}"),
            Some(None) if causes.is_empty() => not_run,
            Some(None) => format!("{not_run}: {}", claims(&causes)),
            None if causes.is_empty() => "could run".into(),
            None => format!("cannot run now: {}", claims(&causes)),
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
    let claims = distinct(obstacles.iter().map(|obstacle| &obstacle.claim), MOST_CLAIMS).join(", ");
    let facts = facts(obstacles, &claims);
    claims + &facts
}

pub fn facts(obstacles: &[&Obstacle], claims: &str) -> String {
    let said = claims.replace('`', "");
    let is_new = |fact: &&String| !said.split(", ").any(|claim| claim == *fact);
    let facts =
        distinct(obstacles.iter().flat_map(|obstacle| &obstacle.facts).filter(is_new), MOST_FACTS);
    if facts.is_empty() { String::new() } else { format!(" ({})", facts.join(", ")) }
}

fn distinct<'t>(texts: impl Iterator<Item = &'t String>, most: usize) -> Vec<&'t str> {
    let mut seen = FxHashSet::default();
    texts.filter(|text| seen.insert(*text)).take(most).map(String::as_str).collect()
}
