//! Scenarios: a level, the commands to give it, and the trace that they should leave.

pub mod coverage;
mod protect;
#[cfg(test)]
mod tests;
mod yaml;

use std::fmt::Write;
use std::path::{Path, PathBuf};

use crate::build::BuildConfig;
use crate::load::FileSystem;
use crate::session::{Script, Step};

/// What a `.test.yaml` file says.
#[derive(Debug, Default)]
#[non_exhaustive]
pub struct Scenario {
    /// Its level, and how that starts.
    pub config: BuildConfig,
    /// Each step lies on the line that it has in the file.
    pub script: Script,
}

/// Why a file is not a scenario.
#[derive(Debug, PartialEq)]
pub struct Mistake {
    pub line: usize,
    pub message: String,
}

impl Scenario {
    pub(crate) fn read(path: &Path, text: &str) -> Result<Self, Mistake> {
        let blame = |mistake| protect::mixed_margins(text, &mistake).unwrap_or(mistake);
        let safe = protect::protect(text).map_err(blame)?;
        let (config, steps) = yaml::read(&safe.text, path).map_err(blame)?;
        let mut script = Script {
            name: path.to_string_lossy().into(),
            path: Some(path.into()),
            scenario_folder: Some(path.parent().unwrap_or(path).into()),
            ..Script::default()
        };
        let mut line = 1;
        for (index, step) in steps.into_iter().enumerate() {
            // Steps in brackets have no line of their own, and follow `steps:`.
            let wanted = *safe.lines.get(index + 1).unwrap_or(&safe.lines[0]);
            script.text += &"\n".repeat(wanted.saturating_sub(line));
            let (start, step) = (script.text.len(), Script::new("", step));
            script.commands.extend(step.commands.iter().map(|c| start + c.start..start + c.end));
            let text = step.text.trim_end();
            script.text.extend([text, "\n"]);
            line = line.max(wanted) + text.matches('\n').count() + 1;
        }
        Ok(Self { config, script })
    }
}

/// The text of a scenario that is to be saved at `path`. Its paths, that of a `load "FILE"`
/// included, are rewritten to start there.
pub fn write(config: &BuildConfig, steps: &[Step], path: &Path, files: &dyn FileSystem) -> String {
    let file = |file: &PathBuf| word(&relative(file, path, files));
    let mut text = String::new();
    let mut field = |name: &str, value: Option<String>| {
        if let Some(value) = value {
            let _ = writeln!(text, "{name}: {value}");
        }
    };
    let list = |items: Vec<String>| (!items.is_empty()).then(|| items.join(", "));
    let (options, flags) = (&config.options, config.options.for_checker().set);
    let pairs = flags.iter().map(|(flag, value)| format!("{}: {}", word(flag), word(value)));
    field("level", config.path.as_ref().map(file));
    field("game", options.game.map(|game| game.name().into()));
    field("fgd", list(options.fgd.iter().map(file).collect()).map(|l| format!("[{l}]")));
    field("set", list(pairs.collect()).map(|pairs| format!("{{ {pairs} }}")));
    field("seed", (options.seed != 0).then(|| options.seed.to_string()));
    field("tickrate", options.tickrate.map(|rate| rate.to_string()));
    text += if steps.is_empty() { "steps: []\n" } else { "steps:\n" };
    for step in steps {
        let step = &match step {
            Step::Command(command) => command.clone(),
            Step::Load(save) => format!("load \"{}\"", relative(save, path, files)),
        };
        let is_plain = step.starts_with(|c: char| c.is_ascii_alphabetic())
            && step.trim_end() == step
            && !step.contains(|c: char| c.is_control() || ":#".contains(c));
        let _ = writeln!(text, "  - {}", if is_plain { step.clone() } else { quoted(step) });
    }
    text
}

/// The way from a scenario to a file, with the slashes that work everywhere.
fn relative(file: &Path, scenario: &Path, files: &dyn FileSystem) -> String {
    let (file, folder) =
        (files.identify(file), files.identify(scenario.parent().unwrap_or(scenario)));
    let shared = file.iter().zip(&folder).take_while(|(a, b)| a == b).count();
    if shared == 0 {
        return file.to_string_lossy().into_owned();
    }
    let up = folder.iter().skip(shared).map(|_| "..".into());
    up.chain(file.iter().skip(shared).map(|part| part.to_string_lossy()))
        .collect::<Vec<_>>()
        .join("/")
}

fn word(text: &str) -> String {
    let is_plain = text.chars().all(|c| c.is_ascii_alphanumeric() || "_./".contains(c));
    if is_plain && !text.is_empty() { text.to_owned() } else { quoted(text) }
}

/// A JSON string is a YAML string too.
fn quoted(text: &str) -> String {
    serde_json::Value::from(text).to_string()
}

/// `NAME.trace`, for `NAME.test.yaml`.
pub fn golden_path(scenario: &Path) -> PathBuf {
    let stem = scenario.with_extension("");
    if stem.extension().is_some_and(|word| word.eq_ignore_ascii_case("test")) {
        stem.with_extension("trace")
    } else {
        scenario.with_extension("trace")
    }
}

/// The first line, from 1, at which a trace is not the golden one.
pub fn first_difference(golden: &str, actual: &str) -> Option<usize> {
    let [golden, actual] = [golden, actual].map(significant_lines);
    let alike = golden.iter().zip(&actual).take_while(|(a, b)| a == b).count();
    (alike < golden.len().max(actual.len())).then_some(alike + 1)
}

/// Line endings, and blanks at the end of a line or of the file, do not count: editors and
/// checkouts change those.
pub fn significant_lines(trace: &str) -> Vec<&str> {
    trace.trim_end().lines().map(str::trim_end).collect()
}
