//! `--limit NAME=VALUE`

use crate::build::BuildConfig;
use crate::limits::Limits;

#[derive(Clone, Default, clap::Args)]
#[command(next_help_heading = "Limits")]
pub struct LimitOptions {
    /// Change a limit, as in `entities=5000`, `heap_size=64MB` or `trace_size=none`; may be repeated
    #[arg(long = "limit", value_name = "NAME=VALUE", value_parser = choice, long_help = long_help())]
    choices: Vec<(&'static Limit, usize)>,
}

impl LimitOptions {
    pub fn apply(&self, config: &mut BuildConfig) {
        for (limit, value) in &self.choices {
            (limit.set)(config, *value);
        }
    }

    /// Those on a level and its files.
    pub fn limits(&self) -> Limits {
        let mut config = BuildConfig::default();
        self.apply(&mut config);
        config.load.limits
    }
}

struct Limit {
    name: &'static str,
    /// The greatest value that it can hold.
    most: usize,
    set: fn(&mut BuildConfig, usize),
}

/// Each row is where in a [`BuildConfig`] a limit is, its name and its type.
macro_rules! limits {
    ($($($place:ident).+, $name:ident: $ty:ty;)*) => {
        &[$(Limit {
            name: stringify!($name),
            most: <$ty>::MAX as usize,
            set: |config, value| config.$($place).+.$name = value as $ty,
        }),*]
    };
}

const LIMITS: &[Limit] = limits! {
    load.limits, file_size: usize;
    load.limits, tokens: usize;
    load.limits, nesting: usize;
    load.limits, operators: usize;
    load.limits, chain_depth: u16;
    load.limits, call_depth: usize;
    load.limits, steps_per_tick: u32;
    load.limits, entities: usize;
    load.limits, pending_fires: usize;
    load.limits, waiting_handlers: usize;
    load.limits, wires: usize;
    load.limits, contacts: usize;
    load.limits, string_size: usize;
    load.limits, list_size: usize;
    load.limits, heap_size: usize;
    limits, history_size: usize;
    limits, trace_size: usize;
};

const UNITS: [(&str, usize); 4] = [("", 1), ("KB", 1 << 10), ("MB", 1 << 20), ("GB", 1 << 30)];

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

    /// A default that the manual states wrongly would change the config.
    #[test]
    fn the_manual_states_every_default() {
        let (manual, default) = (include_str!("../../docs/limits.md"), BuildConfig::default());
        let mut config = default.clone();
        for Limit { name, set, .. } in LIMITS {
            let row = manual.lines().find_map(|line| line.strip_prefix(&format!("| `{name}` | ")));
            let stated = row.expect(name).split('|').next().unwrap().replace([',', ' '], "");
            set(&mut config, choice(&format!("{name}={stated}")).unwrap().1);
        }
        assert_eq!(format!("{config:?}"), format!("{default:?}"));
        let fields = format!("{:?}{:?}", default.load.limits, default.limits);
        assert_eq!(fields.matches(':').count(), LIMITS.len());
    }
}
