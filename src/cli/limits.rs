//! `--limit NAME=VALUE`

use crate::{Limit, Limits};

#[derive(Clone, Default, clap::Args)]
#[command(next_help_heading = "Limits")]
pub struct LimitOptions {
    /// Change a limit, as in `entities=5000`, `heap_size=64MB` or `trace_size=none`; may be repeated
    #[arg(long = "limit", value_name = "NAME=VALUE", value_parser = choice, long_help = long_help())]
    choices: Vec<(Limit, usize)>,
}

impl LimitOptions {
    pub fn limits(&self) -> Limits {
        let mut limits = Limits::default();
        for &(limit, value) in &self.choices {
            limits.set(limit, value);
        }
        limits
    }
}

const UNITS: [(&str, usize); 4] = [("", 1), ("KB", 1 << 10), ("MB", 1 << 20), ("GB", 1 << 30)];

fn choice(text: &str) -> Result<(Limit, usize), String> {
    let (name, value) = text.split_once('=').ok_or("write it as in `--limit entities=5000`")?;
    let limit = Limit::named(name).ok_or_else(|| format!("the limits are {}", names()))?;
    let most = limit.most();
    if value == "none" {
        return Ok((limit, most));
    }
    let digits = value.trim_end_matches(char::is_alphabetic);
    let unit = UNITS.iter().find(|unit| value[digits.len()..].eq_ignore_ascii_case(unit.0));
    let (number, (_, unit)) = (digits.parse::<usize>().ok().zip(unit))
        .ok_or("the value is a whole number, perhaps with KB, MB or GB, or `none`")?;
    let value = number.checked_mul(*unit).filter(|&value| value <= most);
    Ok((limit, value.ok_or_else(|| format!("`{name}` can be {most} at most"))?))
}

fn names() -> String {
    Vec::from_iter(Limit::ALL.iter().map(|limit| limit.name())).join(", ")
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

    /// A default that the manual states wrongly would change the limits.
    #[test]
    fn the_manual_states_every_default() {
        let (manual, default) = (include_str!("../../docs/limits.md"), Limits::default());
        let mut limits = default.clone();
        for &limit in Limit::ALL {
            let name = limit.name();
            let row = manual.lines().find_map(|line| line.strip_prefix(&format!("| `{name}` | ")));
            let stated = row.expect(name).split('|').next().unwrap().replace([',', ' '], "");
            limits.set(limit, choice(&format!("{name}={stated}")).unwrap().1);
        }
        assert_eq!(limits, default);
    }
}
