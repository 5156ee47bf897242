//! What a verdict rests on, and why a search could not reach one.

use std::collections::BTreeSet;

use super::dice::WIDEST_RANGE;
use super::report::{Growth, listed};
use super::rules::Rules;
use super::runner::Runner;
use super::search::{Stop, Survey};
use crate::check::counted;
use crate::program::{KeyId, PlacedId, Schema};
use crate::runtime::snapshot::{Origin, Part, cell};
use crate::value::{ClassId, Value};

/// How many cells are blamed for a search that did not end.
const MOST_GROWTHS: usize = 5;

pub fn reasons(rules: &Rules, survey: &Survey) -> Vec<String> {
    let stop = survey.stop.iter().map(|stop| match stop {
        Stop::States(limit) => format!("the limit of {} was reached", counted(*limit, "state")),
        Stop::Memory => "the limit on memory was reached".into(),
        Stop::Growth => "a value keeps growing, and may never repeat".into(),
        Stop::Interrupt => "the search was interrupted".into(),
        Stop::Overruns => "steps keep taking too long".into(),
        Stop::Failure(why) => why.clone(),
    });
    let sampled = survey.sampled.map(|span| {
        let (file, line) = rules.level.sources.place(span);
        format!(
            "the draw at {file}:{line} has too many outcomes to try them all: \
             use `chance` or a range of up to {WIDEST_RANGE} ints, and few of them in one step"
        )
    });
    stop.chain(sampled).collect()
}

/// The cells with the most values.
pub fn growth(runner: &Runner, survey: &Survey) -> Vec<Growth> {
    let Some(last) = survey.keys.len().checked_sub(1).filter(|_| survey.stop.is_some()) else {
        return vec![];
    };
    let (schema, plan) = (&runner.rules.program.schema, &runner.rules.slice.plan);
    let mut names = vec![String::new(); cell::FIRST_ENTITY];
    names[cell::ROSTER] = "the set of spawned entities".into();
    names[cell::FIRES] = "the delayed fires".into();
    names[cell::SPACE] = "the overlaps".into();
    names[cell::NOW] = "now".into();
    names[cell::LEVEL] = "the next id".into();
    for (part, _) in
        plan.seats(&runner.pool, runner.codec.cell(survey.keys.get(last), cell::ROSTER))
    {
        names.extend(cell_names(schema, &plan.parts[part]));
    }
    let mut all = Vec::from_iter(names.into_iter().zip(runner.codec.variety()));
    all.sort_by_key(|cell| std::cmp::Reverse(cell.1));
    let (most, mut grew) = (all[0].1, Vec::<Growth>::new());
    for (name, values) in all.into_iter().filter(|cell| cell.1 > 1 && cell.1 * 100 >= most) {
        if grew.len() < MOST_GROWTHS && grew.iter().all(|known| known.name != name) {
            grew.push(Growth { name, values });
        }
    }
    grew
}

fn cell_names(schema: &Schema, part: &Part) -> Vec<String> {
    let owner = owner_name(schema, part.origin, part.class);
    let mut names =
        vec![format!("the state of {owner}"), format!("the waits and wires of {owner}")];
    for kept in &part.keys {
        names.resize(kept.cells.end, key_name(schema, part.origin, part.class, kept.key));
    }
    names
}

fn owner_name(schema: &Schema, origin: Origin, class: ClassId) -> String {
    let class = &schema.classes[class].name;
    let Origin::Placed(id) = origin else { return class.clone() };
    let name = schema.placed[id].constants.iter().find_map(|(key, value)| match value {
        Value::Text(name) if schema.keys[*key].name == "name" => Some(name.to_string()),
        _ => None,
    });
    match id {
        PlacedId::WORLD => "world".into(),
        _ => schema.placed[id]
            .identifier
            .clone()
            .or(name)
            .unwrap_or_else(|| format!("{class}#{}", id.0)),
    }
}

fn key_name(schema: &Schema, origin: Origin, class: ClassId, key: KeyId) -> String {
    match origin {
        Origin::Placed(PlacedId::WORLD) => schema.keys[key].name.clone(),
        _ => format!("{}.{}", owner_name(schema, origin, class), schema.keys[key].name),
    }
}

pub fn assumptions(rules: &Rules) -> Vec<String> {
    let (schema, slice) = (&rules.program.schema, rules.slice);
    let mut all = vec![];
    if rules.grain > 1 {
        all.push(format!(
            "the player acts only once time has passed in grains of {} ticks",
            rules.grain
        ));
    }
    for &host in &slice.hosts {
        all.push(format!("host fn `{}` does what its default body does", schema.hosts[host].name));
    }
    all.extend(limited_actions(rules));
    all
}

/// The actions that are not tried with every argument.
fn limited_actions(rules: &Rules) -> BTreeSet<String> {
    let (schema, slice) = (&rules.program.schema, rules.slice);
    let mut lines = BTreeSet::new();
    for (part, inputs) in slice.plan.parts.iter().zip(&slice.actions) {
        let handlers = schema.all_handlers(part.class);
        for handler in
            handlers.filter(|handler| inputs.iter().any(|tried| tried.0 == handler.input))
        {
            let Some(action) = &handler.action else { continue };
            let name = &schema.inputs[handler.input].name;
            let Some((choices, constants)) = action.choices.as_ref().zip(action.constants()) else {
                lines.insert(format!(
                    "the player never does `{name}`, whose arguments cannot be listed: give it some with `@tries(...)`"
                ));
                continue;
            };
            for (_, values) in choices.iter().zip(constants).filter(|(it, _)| !it.is_complete) {
                let values = Vec::from_iter(values.iter().map(|value| value.quoted().to_string()));
                lines.insert(format!("the player does `{name}` only with {}", listed(&values)));
            }
        }
    }
    lines
}
