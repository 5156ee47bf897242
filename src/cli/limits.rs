//! `--limit NAME=VALUE`, and the hint that points to it.

use crate::limits::Limits;
use crate::session::Recipe;

#[derive(Clone, Default, clap::Args)]
#[command(next_help_heading = "Limits")]
pub struct LimitOptions {
    /// Change a limit, as in `entities=5000`, `heap_size=64MB` or `trace_size=none`; may be repeated
    #[arg(long = "limit", value_name = "NAME=VALUE", value_parser = choice, long_help = long_help())]
    choices: Vec<(&'static Limit, usize)>,
}

impl LimitOptions {
    pub fn apply(&self, recipe: &mut Recipe) {
        self.choices.iter().for_each(|(limit, value)| (limit.set)(recipe, *value));
    }

    /// Those on a level and its files.
    pub fn limits(&self) -> Limits {
        let mut recipe = Recipe::default();
        self.apply(&mut recipe);
        recipe.load.limits
    }
}

struct Limit {
    name: &'static str,
    /// The greatest value that it can hold.
    most: usize,
    set: fn(&mut Recipe, usize),
    /// A message that has one of these says that it was met.
    phrases: &'static [&'static str],
}

/// Each row is where in a [`Recipe`] a limit is, its name, its type, and its phrases.
macro_rules! limits {
    ($($($place:ident).+, $name:ident: $ty:ty, $phrases:expr;)*) => {
        &[$(Limit {
            name: stringify!($name),
            most: <$ty>::MAX as usize,
            set: |recipe, value| recipe.$($place).+.$name = value as $ty,
            phrases: &$phrases,
        }),*]
    };
}

const LIMITS: &[Limit] = limits! {
    load.limits, file_size: usize, ["this file is too large", "the limit for a file"];
    load.limits, tokens: usize, ["this file is too long"];
    load.limits, nesting: usize, ["is nested too deeply"];
    load.limits, operators: usize, ["this expression is too long"];
    load.limits, chain_depth: u16, ["this chain of fires", "this chain of state changes"];
    load.limits, call_depth: usize, ["this chain of calls"];
    load.limits, steps_per_tick: u32, ["over its budget of"];
    load.limits, entities: usize, ["too many entities: "];
    load.limits, pending_fires: usize, ["too many delayed fires"];
    load.limits, waiting_handlers: usize, ["too many waiting handlers"];
    load.limits, wires: usize, ["too many run-time wires"];
    load.limits, contacts: usize, ["too many overlapping pairs"];
    load.limits, string_size: usize, ["too many bytes in one string"];
    load.limits, list_size: usize, ["too many items in one", "too many parts in one"];
    load.limits, heap_size: usize, ["too many bytes in keys"];
    limits, history_size: usize, [];
    limits, trace_size: usize, ["the trace has reached its limit"];
};

const UNITS: [(&str, usize); 4] = [("", 1), ("KB", 1 << 10), ("MB", 1 << 20), ("GB", 1 << 30)];

/// How to change the limit that a message is about, if it is about one.
pub fn hint(message: &str) -> Option<String> {
    let is_met = |limit: &&Limit| limit.phrases.iter().any(|phrase| message.contains(phrase));
    // A map's own limit on entities is fixed, and a repeated fault has had its hint.
    let is_other = ["this map", "this fault came"].iter().any(|start| message.starts_with(start));
    let limit = LIMITS.iter().find(is_met).filter(|_| !is_other)?;
    Some(format!("`--limit {}=N` changes the limit", limit.name))
}

/// A message with its [`hint`], if it has one.
pub fn hinted(message: String) -> String {
    match hint(&message) {
        Some(hint) => format!("{message}; {hint}"),
        None => message,
    }
}

fn choice(text: &str) -> Result<(&'static Limit, usize), String> {
    let (name, value) = text.split_once('=').ok_or("write it as in `--limit entities=5000`")?;
    let limit = LIMITS.iter().find(|limit| limit.name == name);
    let limit = limit.ok_or_else(|| format!("the limits are {}", names()))?;
    if value == "none" {
        return Ok((limit, limit.most));
    }
    let digits = value.trim_end_matches(char::is_alphabetic);
    let unit = UNITS.iter().find(|unit| value[digits.len()..].eq_ignore_ascii_case(unit.0));
    let (number, (_, unit)) = (digits.parse::<usize>().ok().zip(unit))
        .ok_or("the value is a whole number, perhaps with KB, MB or GB, or `none`")?;
    let value = number.checked_mul(*unit).filter(|&value| value <= limit.most);
    Ok((limit, value.ok_or_else(|| format!("`{name}` can be {} at most", limit.most))?))
}

fn names() -> String {
    Vec::from_iter(LIMITS.iter().map(|limit| limit.name)).join(", ")
}

fn long_help() -> String {
    format!(
        "Change a limit; may be repeated\n\n\
         The value is a whole number, perhaps with KB, MB or GB, or `none`. The names are {}.",
        names()
    )
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_value_has_a_unit_and_must_fit() {
        let value = |text| choice(text).map(|choice| choice.1);
        assert_eq!(value("heap_size=64MB"), Ok(64 << 20));
        assert_eq!(value("heap_size=2kb"), Ok(2048));
        assert_eq!(value("chain_depth=none"), Ok(65_535));
        assert_eq!(value("chain_depth=65535"), Ok(65_535));
        assert_eq!(value("chain_depth=65536"), Err("`chain_depth` can be 65535 at most".into()));
        for wrong in ["wires", "wires=", "wires=-1", "wires=1.5", "wires=MB", "wires=1é", "wire=1"]
        {
            assert!(value(wrong).is_err(), "{wrong}");
        }
    }

    /// A default that the manual states wrongly would change the recipe.
    #[test]
    fn the_manual_states_every_default() {
        let (manual, default) = (include_str!("../../docs/limits.md"), Recipe::default());
        let mut recipe = default.clone();
        for Limit { name, set, .. } in LIMITS {
            let row = manual.lines().find_map(|line| line.strip_prefix(&format!("| `{name}` | ")));
            let stated = row.expect(name).split('|').next().unwrap().replace([',', ' '], "");
            set(&mut recipe, choice(&format!("{name}={stated}")).unwrap().1);
        }
        assert_eq!(format!("{recipe:?}"), format!("{default:?}"));
        let fields = format!("{:?}{:?}", default.load.limits, default.limits);
        assert_eq!(fields.matches(':').count(), LIMITS.len());
    }
}
