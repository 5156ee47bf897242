//! The one file that knows serde_yaml.

use std::fmt;
use std::ops::RangeInclusive;
use std::path::Path;

use indexmap::IndexMap;
use serde::de::{self, Deserialize, Deserializer, IgnoredAny, MapAccess, Visitor};

use super::Mistake;
use crate::build::BuildConfig;
use crate::limits::TICKRATE;
use crate::load;
use crate::maps::Mode;
use crate::value::escape::Literal;

#[derive(serde::Deserialize)]
#[serde(deny_unknown_fields, expecting = "a scenario, with `level:` and `steps:`")]
struct Document {
    level: Option<Text>,
    #[serde(default)]
    set: Settings,
    seed: Option<Text>,
    tickrate: Option<Text>,
    game: Option<Text>,
    mode: Option<Text>,
    #[serde(default)]
    fgd: Vec<Text>,
    steps: Vec<Step>,
}

/// Reads text that [`super::protect`] has made safe, and gives each step as a command.
pub fn read(text: &str, path: &Path) -> Result<(BuildConfig, Vec<String>), Mistake> {
    let document: Document = serde_yaml::from_str(text).map_err(|error| {
        let message = error.to_string();
        let message = if is_about_steps_that_are_no_list(text, &error) {
            "steps: each one starts with a `-` and a space".into()
        } else {
            message.split(" at line ").next().unwrap_or(&message).to_owned()
        };
        Mistake { line: error.location().map_or(1, |place| place.line()), message }
    })?;
    let mistake = |field: &str, message: String| {
        let line = text.lines().position(|line| line.starts_with(field)).unwrap_or(0) + 1;
        Mistake { line, message: format!("{field}: {message}") }
    };
    let number = |field: &str, text: Option<Text>, range: RangeInclusive<u64>| {
        let Some(Text(text)) = text else { return Ok(None) };
        // Only a plain word may reach the parser unprotected.
        let is_plain = text.trim().chars().all(|c| c.is_ascii_alphanumeric() || c == '+');
        match is_plain.then(|| serde_yaml::from_str(&text)) {
            Some(Ok(number)) if range.contains(&number) => Ok(Some(number)),
            _ => {
                Err(mistake(field, format!("it must be from {} to {}", range.start(), range.end())))
            }
        }
    };
    let file = |Text(written)| load::resolve(path, &written);
    let mut config = BuildConfig {
        path: document.level.map(file),
        scenario: Some(path.into()),
        ..BuildConfig::default()
    };
    config.options.seed = number("seed", document.seed, 0..=u64::MAX)?.unwrap_or(0);
    let mode =
        document.mode.map(|mode| mode.0.parse()).transpose().map_err(|why| mistake("mode", why))?;
    config.options.flags = document.set.0.into_iter().chain(mode.map(Mode::setting)).collect();
    if mode.is_some() && config.options.flags.iter().filter(|set| set.0 == Mode::FLAG).count() > 1 {
        return Err(mistake("mode", format!("`set` has `{}` too; keep one", Mode::FLAG)));
    }
    config.options.tickrate =
        number("tickrate", document.tickrate, 1..=TICKRATE.into())?.map(|rate| rate as u32);
    config.options.fgd = document.fgd.into_iter().map(file).collect();
    // Errors quote the lines of a file, so a scenario must not be able to name just any file.
    if config.path.as_deref().is_some_and(|level| !load::is_level_file(level)) {
        return Err(mistake("level", "it must be a `.wire`, `.map`, `.bsp` or `.ent` file".into()));
    }
    if !config.options.fgd.iter().all(|fgd| load::has_ending(fgd, "fgd")) {
        return Err(mistake("fgd", "each must be an `.fgd` file".into()));
    }
    config.options.game =
        document.game.map(|game| game.0.parse()).transpose().map_err(|why| mistake("game", why))?;
    Ok((config, document.steps.into_iter().map(|step| step.0).collect()))
}

fn is_about_steps_that_are_no_list(text: &str, error: &serde_yaml::Error) -> bool {
    #[derive(serde::Deserialize)]
    struct Outline<T> {
        #[serde(rename = "steps")]
        _steps: T,
    }
    let place = |error: &serde_yaml::Error| error.location().map(|place| place.index());
    serde_yaml::from_str::<Outline<IgnoredAny>>(text).is_ok()
        && serde_yaml::from_str::<Outline<Vec<IgnoredAny>>>(text)
            .is_err_and(|own| place(&own) == place(error))
}

/// Any scalar, as it was spelled: `1.10` and `no` are not a number and a bool here.
struct Text(String);

impl<'de> Deserialize<'de> for Text {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_str(Text(String::new()))
    }
}

impl Visitor<'_> for Text {
    type Value = Self;

    fn expecting(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str("text; quote it")
    }

    fn visit_str<E>(self, text: &str) -> Result<Self, E> {
        Ok(Self(text.to_owned()))
    }
}

#[derive(Default)]
struct Settings(IndexMap<String, String, rustc_hash::FxBuildHasher>);

impl<'de> Deserialize<'de> for Settings {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_map(Self::default())
    }
}

impl<'de> Visitor<'de> for Settings {
    type Value = Self;

    fn expecting(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str("flags with their values, as in `{ coins: 5 }`")
    }

    fn visit_map<A: MapAccess<'de>>(mut self, mut map: A) -> Result<Self, A::Error> {
        while let Some((Text(flag), Text(value))) = map.next_entry()? {
            if self.0.insert(flag.clone(), value).is_some() {
                return Err(de::Error::custom(format_args!("`{flag}` is set twice")));
            }
        }
        Ok(self)
    }
}

struct Step(String);

impl<'de> Deserialize<'de> for Step {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_any(Step(String::new()))
    }
}

impl<'de> Visitor<'de> for Step {
    type Value = Self;

    fn expecting(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str("a command or `verb: argument`; quote it")
    }

    fn visit_str<E>(self, command: &str) -> Result<Self, E> {
        Ok(Self(command.to_owned()))
    }

    fn visit_map<A: MapAccess<'de>>(self, mut map: A) -> Result<Self, A::Error> {
        let Some((Text(verb), Text(argument))) = map.next_entry()? else {
            return Err(de::Error::custom("this step is empty"));
        };
        if let Some(Text(next)) = map.next_key()? {
            return Err(de::Error::custom(format_args!("`{next}` needs a `-` of its own")));
        }
        if !super::protect::is_verb(&verb) {
            return Err(de::Error::custom(format_args!("`{verb}` is not a verb; quote the step")));
        }
        // The argument of `expect fault:` is the text itself, and YAML has taken its quotes.
        Ok(Self(match (verb.as_str(), argument.as_str()) {
            ("expect fault" | "expect trace", _) => {
                format!("{verb} {}", Literal(argument.as_bytes()))
            }
            ("draw", "True" | "TRUE" | "False" | "FALSE") => {
                format!("draw {}", argument.to_lowercase())
            }
            _ => format!("{verb} {argument}"),
        }))
    }
}
