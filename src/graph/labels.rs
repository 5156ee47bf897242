//! The words on labels.

use super::measure::LONGEST_LINE;
use crate::check::tree::ExprKind;
use crate::lint::Level;
use crate::lint::wiring::{Cause, Delay, End, Link, LinkKind, Via};
use crate::program::{FnId, FnKind, Function, InputId, KeyId, KeyRole};
use crate::syntax::{Span, on_one_line};
use crate::value::map_text::TimeText;

/// A wire's output and input, then its guard, then its delay.
pub fn link(level: Level, link: &Link, with_cause: bool) -> Vec<String> {
    let schema = level.schema;
    let from = match link.via {
        Via::Code(function) => with_cause.then(|| cause(level, link.cause, function)),
        Via::Key(key) => change(level, link).or_else(|| key_name(level, key)),
    };
    let to = match (link.kind, &link.target, link.via) {
        // In a map, nearly every fire is a `Use`.
        (LinkKind::Fire, _, Via::Key(_)) if level.is_game() && link.input == Some(InputId::USE) => {
            None
        }
        (LinkKind::Fire, ..) => link.input.map(|input| schema.inputs[input].name.clone()),
        (LinkKind::Emit(output), ..) => Some(format!("emit {}", schema.outputs[output].name)),
        (LinkKind::Kill, _, Via::Code(_)) => Some("remove".into()),
        (LinkKind::Edit | LinkKind::Test, End::Entity(_), _) => {
            link.key.map(|key| schema.keys[key].name.clone())
        }
        _ => None,
    };
    let mut ends: Vec<_> = from.into_iter().chain(to).collect();
    if link.kind == LinkKind::Test {
        ends.reverse();
    }
    let mut lines = vec![ends.join(" → ")];
    if let [from, to] = &ends[..]
        && lines[0].len() > LONGEST_LINE
    {
        lines = vec![from.clone(), format!("→ {to}")];
    }
    let is_sent = matches!(link.kind, LinkKind::Fire | LinkKind::Kill | LinkKind::Emit(_));
    let guard = link.guard.filter(|_| is_sent).map(|guard| {
        format!("{} {}", if guard.wanted { "if" } else { "unless" }, source(level, guard.test))
    });
    lines.into_iter().chain(guard).chain([timing(level, link)]).filter(|l| !l.is_empty()).collect()
}

/// Such as `after 0.5s once`.
fn timing(level: Level, link: &Link) -> String {
    let delay = match link.delay {
        Delay::None => None,
        Delay::Ticks(ticks) => Some(format!("after {}", duration(ticks, level.schema.tickrate))),
        Delay::Computed => Some("after a delay".into()),
    };
    // The class of a map entity already says whether it is spent.
    let limit = (link.is_limited && matches!(link.via, Via::Code(_))).then(|| {
        link.times.map_or("once".into(), |times| format!("{} times", source(level, times)))
    });
    delay.into_iter().chain(limit).collect::<Vec<_>>().join(" ")
}

/// In seconds, unless that takes more than two decimals.
pub fn duration(ticks: i64, rate: u32) -> String {
    let is_round = i128::from(ticks) * 100 % i128::from(rate) == 0;
    if is_round { format!("{}s", TimeText { ticks, rate }) } else { format!("{ticks}t") }
}

/// A plain `target` and a manager's list go without saying.
fn key_name(level: Level, key: KeyId) -> Option<String> {
    let key = &level.schema.keys[key];
    if key.role == KeyRole::Rest || key.name == "target" && level.is_game() {
        return None;
    }
    let spelling = key.spelling.as_ref().filter(|_| level.is_game());
    Some(spelling.map_or_else(|| key.name.clone(), ToString::to_string))
}

/// What a `trigger_changevalue` does to its target, such as `health Add 25`.
fn change(level: Level, link: &Link) -> Option<String> {
    let (&End::Entity(entity), Via::Key(key)) = (&link.source, link.via) else { return None };
    let keys = level.attributes(entity).change?;
    let word = |(key, unset): (Option<KeyId>, &str)| {
        Some(level.value(entity, key?).map_or(unset.into(), ToString::to_string))
    };
    let parts = [(Some(keys.key), "?"), (Some(keys.action), "Replace"), (keys.value, "\"\"")];
    let words: Vec<_> = parts.into_iter().filter_map(word).collect();
    (level.own_key(entity, keys.target) == key).then(|| words.join(" "))
}

/// A wire that is made at run time has a cause of its own, rather than its function's.
pub fn cause(level: Level, cause: Cause, function: FnId) -> String {
    match cause {
        Cause::Output(output) => level.schema.outputs[output].name.clone(),
        _ => trigger(level, function),
    }
}

/// What makes a function run: an output, an input, or its `when` or `every`.
pub fn trigger(level: Level, id: FnId) -> String {
    let function = &level.schema.functions[id];
    match (function.kind, &level.code(id).kind) {
        (FnKind::Input(input), _) => level.schema.inputs[input].name.clone(),
        (FnKind::Reaction(output), _) => level.schema.outputs[output].name.clone(),
        (FnKind::Plain, _) => format!("{}()", function_name(function)),
        (_, ExprKind::Every { period, .. }) => format!("every {}", source(level, period.span)),
        (_, ExprKind::When { condition, .. }) => format!("when {}", source(level, condition.span)),
        _ => function.name.clone(),
    }
}

/// Without its class.
pub fn function_name(function: &Function) -> &str {
    function.name.rsplit('.').next().unwrap_or_default()
}

/// The start of a piece of source on one line, which is all that a label has room for.
pub fn source(level: Level, span: Span) -> String {
    const MOST_READ: usize = 1000;
    const MOST_WORDS: usize = 30;
    let start = String::from_iter(level.loaded.sources.text(span).chars().take(MOST_READ));
    Vec::from_iter(on_one_line(&start).split_whitespace().take(MOST_WORDS)).join(" ")
}
