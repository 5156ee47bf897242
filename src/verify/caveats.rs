//! What a verdict rests on, and why a search could not reach one.

use std::collections::BTreeSet;

use super::chooser::{Gap, WIDEST_RANGE};
use super::methods::BUG;
use super::report::{Growth, MOST_ITEMS, listed};
use super::rules::Rules;
use super::runner::Runner;
use super::search::{StateSpace, Stop};
use super::sets::Halt;
use crate::check::counted;
use crate::program::{Builtin, Candidate, Choices, Home, KeyId, PlacedId, Schema};
use crate::runtime::snapshot::{EntityCells, Origin, Part, cell};
use crate::syntax::Span;
use crate::value::{ClassId, Value};

/// How many cells are blamed for a search that did not end.
const MOST_GROWTHS: usize = 5;

pub fn reasons(rules: &Rules, space: &StateSpace) -> Vec<String> {
    let stop = space.stop.iter().map(|stop| match stop {
        Stop::States(limit) => format!("the limit of {} was reached", counted(*limit, "state")),
        Stop::Patience => "the states are too many to list".into(),
        Stop::Memory => "the limit on memory was reached".into(),
        Stop::Growth => "a value keeps growing, and may never repeat".into(),
        Stop::Interrupt => "the search was interrupted".into(),
        Stop::Overruns => "steps keep taking too long".into(),
        Stop::Failure(why) => why.clone(),
    });
    let schema = &rules.program.schema;
    let gaps = space.gaps.iter().take(MOST_ITEMS).map(|gap| match *gap {
        Gap::Draw(span) => {
            let (file, line) = rules.level.sources.place(span);
            format!(
                "the draw at {file}:{line} has too many outcomes to try them all: \
                 use `chance` or a range of up to {WIDEST_RANGE} ints, and few of them in one step"
            )
        }
        Gap::Host(host) => format!(
            "the results of host fn `{}` matter, and cannot all be tried: list a few with `@tries(...)`",
            schema.hosts[host].name
        ),
        Gap::Action(input) => format!(
            "the arguments of action `{}` matter, and cannot all be tried: list a few with `@tries(...)`",
            schema.inputs[input].name
        ),
    });
    stop.chain(gaps).collect()
}

/// The cells with the most values.
pub fn growth(runner: &Runner, space: &StateSpace) -> Vec<Growth> {
    let Some(last) = space.keys.len().checked_sub(1).filter(|_| space.stop.is_some()) else {
        return vec![];
    };
    let (level, slice) = (runner.rules.level, runner.rules.slice);
    let (schema, plan) = (&level.program.schema, &slice.plan);
    let risk = |part, home| slice.risks.get(&(part, home)).copied();
    let mut names = vec![(String::new(), None, None); cell::FIRST_ENTITY];
    let spawned = (plan.placed().count()..plan.parts.len()).find_map(|part| risk(part, None));
    names[cell::SPAWNED] = ("the set of spawned entities".into(), None, spawned);
    names[cell::FIRES].0 = "the delayed fires".into();
    names[cell::SPACE].0 = "the overlaps".into();
    names[cell::NOW].0 = "now".into();
    names[cell::LEVEL].0 = "the next id".into();
    let spawned_set = runner.codec.cell(space.keys.get(last), cell::SPAWNED);
    for EntityCells { part: index, first } in plan.layout(&runner.pool, spawned_set) {
        let Part { origin, class, ref keys, .. } = plan.parts[index];
        let owner = owner_name(schema, origin, class);
        for what in ["the state", "the waits and wires"] {
            names.push((
                format!("{what} of {owner}"),
                declaration(schema, origin, class),
                risk(index, None),
            ));
        }
        for kept in keys {
            let name = key_name(schema, origin, class, kept.key);
            names.resize(
                first + kept.cells.end,
                (name, schema.keys[kept.key].about.span, risk(index, Some(kept.home))),
            );
        }
    }
    let mut all = Vec::from_iter(names.into_iter().zip(runner.codec.variety()));
    all.sort_by_key(|cell| std::cmp::Reverse(cell.1));
    let (most, mut grew) = (all[0].1, Vec::<Growth>::new());
    for ((name, declared, risk), values) in
        all.into_iter().filter(|cell| cell.1 > 1 && cell.1 * 100 >= most)
    {
        if grew.len() < MOST_GROWTHS && grew.iter().all(|known| known.name != name) {
            let [place, kept_for] =
                [declared, risk].map(|span| span.map(|span| line(runner.rules, span)));
            grew.push(Growth { name, values, place, kept_for });
        }
    }
    grew
}

fn line(rules: &Rules, span: Span) -> String {
    let (file, line) = rules.level.sources.place(span);
    format!("{file}:{line}")
}

fn declaration(schema: &Schema, origin: Origin, class: ClassId) -> Option<Span> {
    match origin {
        Origin::Placed(PlacedId::WORLD) => None,
        Origin::Placed(id) => Some(schema.placed[id].span),
        Origin::Spawned => schema.classes[class].about.span,
    }
}

fn owner_name(schema: &Schema, origin: Origin, class: ClassId) -> String {
    let class = &schema.classes[class].name;
    let Origin::Placed(id) = origin else { return class.clone() };
    if id == PlacedId::WORLD {
        return "world".into();
    }
    let placed = &schema.placed[id];
    let name =
        placed.constants.iter().find_map(|(key, value)| match (schema.keys[*key].home, value) {
            (Home::Builtin(Builtin::Name), Value::Text(name)) => Some(name.to_string()),
            _ => None,
        });
    placed.identifier.clone().or(name).unwrap_or_else(|| format!("{class}#{}", id.0))
}

fn key_name(schema: &Schema, origin: Origin, class: ClassId, key: KeyId) -> String {
    match origin {
        Origin::Placed(PlacedId::WORLD) => schema.keys[key].name.clone(),
        _ => format!("{}.{}", owner_name(schema, origin, class), schema.keys[key].name),
    }
}

pub fn assumptions(rules: &Rules, has_map: bool) -> Vec<String> {
    let (schema, slice) = (&rules.program.schema, rules.slice);
    let mut all = vec![];
    if has_map {
        all.push(
            "walls and distances were ignored: the player can get to everything at any time".into(),
        );
    }
    let (total, kept) = (schema.placed.len(), slice.plan.placed().count());
    if !rules.covers(None) && kept < total {
        all.push(format!(
            "the game's classes were not searched for faults of their own: {} of {total} entities \
             cannot affect the verdict, short of using up a limit",
            total - kept
        ));
    }
    if rules.grain > 1 {
        all.push(format!(
            "the player acts only once time has passed in grains of {} ticks",
            rules.grain
        ));
    }
    let mut lists = BTreeSet::new();
    for host in slice.hosts.iter().map(|&host| &schema.hosts[host]) {
        if let Some(values) = host.results.as_ref().and_then(|results| tried(schema, results)) {
            lists.insert(format!("host fn `{}` only gives {values}, or its default", host.name));
        }
    }
    for (part, inputs) in slice.plan.parts.iter().zip(&slice.actions) {
        for &(input, _) in inputs.iter().filter(|tried| tried.1) {
            let actions = schema.actions(part.class, input);
            let name = &schema.inputs[input].name;
            let choices = actions.flat_map(|action| &action.choices).flatten();
            for values in choices.filter_map(|choices| tried(schema, choices)) {
                lists.insert(format!("the player does `{name}` only with {values}"));
            }
        }
    }
    all.extend(lists);
    all
}

/// The values of an `@tries`.
fn tried(schema: &Schema, choices: &Choices) -> Option<String> {
    let values = choices.values.iter().map(|candidate| match *candidate {
        Candidate::Value(ref value) => value.quoted().to_string(),
        Candidate::Entity(id) => owner_name(schema, Origin::Placed(id), schema.placed[id].class),
        Candidate::Each(class) => schema.classes[class].name.clone(),
    });
    (!choices.is_complete).then(|| listed(&Vec::from_iter(values)))
}

/// Why a search of sets has not decided everything, after it found so many states.
pub fn halt(rules: &Rules, halt: &Halt, states: u64) -> String {
    let schema = &rules.program.schema;
    let owners = |parts: &[usize]| {
        let parts =
            BTreeSet::from_iter(parts).into_iter().filter_map(|&it| rules.slice.plan.parts.get(it));
        listed(&Vec::from_iter(parts.map(|&Part { origin, class, .. }| {
            let place =
                declaration(schema, origin, class).map(|span| format!(" ({})", line(rules, span)));
            owner_name(schema, origin, class) + &place.unwrap_or_default()
        })))
    };
    let why = match halt {
        Halt::Unsupported(why) => return format!("sets of states cannot be searched, since {why}"),
        Halt::Variable(function, name) => {
            let place = schema.functions[*function].about.span.map(|span| line(rules, span));
            return format!(
                "sets of states cannot be searched, since the variable `{name}` holds a moment: \
                 make it a key ({})",
                place.unwrap_or_default()
            );
        }
        Halt::Interrupt => return "the search was interrupted".into(),
        Halt::Diverged => return BUG.into(),
        Halt::Effort => "took too long".into(),
        Halt::Memory => "reached the limit on memory".into(),
        Halt::Values => "met something that takes too many values".into(),
        Halt::Pile(parts) => format!("found timers or entities piling up in {}", owners(parts)),
        Halt::Undecided(why) => match why.parts.iter().find(|parts| !parts.is_empty()) {
            Some(parts) => format!(
                "could not show {}, which turns on the timers of {}",
                why.what,
                owners(parts)
            ),
            None => format!("could not show {}", why.what),
        },
    };
    format!("after {}, a search of sets {why}", counted(states as usize, "state"))
}
