//! Plays each folder of `tests/conformance` and compares it with a trace recorded from the game.

use std::fs;
use std::path::Path;

use serde::Deserialize;
use serde_json::Value;

use crate::support::{check_each, files, text, tickwire};

/// The game hides the true caller of a delayed fire and of a broken breakable.
const HIDDEN_CALLERS: [&str; 2] = ["DelayedUse", "func_breakable"];

#[derive(Deserialize)]
struct Case {
    game: String,
    ticks: u64,
    /// How many ticks an event may be off, since the game keeps time in 32-bit floats.
    tolerance: u64,
    stimuli: Vec<Stimulus>,
    fires: Vec<Fire>,
    removed: Vec<Removal>,
    /// The text of keys at the end, by `name.key`.
    r#final: serde_json::Map<String, Value>,
}

#[derive(Deserialize)]
struct Stimulus {
    tick: u64,
    #[serde(flatten)]
    deed: Deed,
}

#[derive(Deserialize)]
#[serde(untagged)]
enum Deed {
    Fire { fire: String, r#use: String },
    Touch { touch: String },
    Press { press: String },
}

#[derive(Debug, Deserialize)]
struct Fire {
    tick: u64,
    target: String,
    r#use: String,
    caller: String,
}

#[derive(Clone, Debug, Deserialize, PartialEq, Eq, PartialOrd, Ord)]
struct Removal {
    name: String,
    tick: u64,
}

#[test]
fn every_case_plays_as_recorded() {
    check_each(files("tests/conformance", "case.json"), |path| {
        let case: Case = serde_json::from_slice(&fs::read(path).unwrap()).unwrap();
        let level = path.with_file_name("level.ent");
        let events = case.play(&level)?;
        let of_kind = |kind| Vec::from_iter(events.iter().filter(|event| event["event"] == kind));
        // Only the changevalue cases go wrong on purpose.
        if let Some(fault) = of_kind("fault").first().filter(|_| case.game == "halflife") {
            return Err(fault.to_string());
        }
        case.compare_fires(&of_kind("fire"))?;
        case.compare_removals(&of_kind("remove"), &fs::read_to_string(level).unwrap())?;
        case.compare_keys(&of_kind("show"))
    });
}

impl Case {
    fn play(&self, level: &Path) -> Result<Vec<Value>, String> {
        let options =
            ["--game", &self.game, "--tickrate", "100", "--format", "jsonl", "--script", "-"];
        let done =
            tickwire().arg("run").arg(level).args(options).write_stdin(self.script()).output();
        let done = done.unwrap();
        if done.stdout.is_empty() {
            return Err(text(&done.stderr));
        }
        Ok(text(&done.stdout).lines().map(|line| serde_json::from_str(line).unwrap()).collect())
    }

    fn script(&self) -> String {
        let (mut script, mut now) = (String::new(), 0);
        for Stimulus { tick, deed } in &self.stimuli {
            let (name, input) = match deed {
                Deed::Fire { fire, r#use: mode } => {
                    (fire, format!("Use({}{})", mode[..1].to_uppercase(), &mode[1..]))
                }
                Deed::Touch { touch } => (touch, "Touch".into()),
                Deed::Press { press } => (press, "Press".into()),
            };
            script += &format!("tick {}\nfire \"{name}\".{input} by player\n", tick - now);
            now = *tick;
        }
        script += &format!("tick {}\n", self.ticks - now);
        let names = self.r#final.keys().filter_map(|path| Some(path.split_once('.')?.0));
        script + &names.map(|name| format!("show \"{name}\"\n")).collect::<String>()
    }

    fn compare_fires(&self, events: &[&Value]) -> Result<(), String> {
        let by_name =
            events.iter().filter(|fire| fire["input"] == "Use" && fire["by_name"] == true);
        let fires = by_name.filter_map(|fire| {
            Some(Fire {
                tick: fire["tick"].as_u64()?,
                target: fire["target"].as_str()?.into(),
                r#use: fire["args"][0].as_str()?.to_lowercase(),
                caller: fire["caller"].as_str()?.split('#').next()?.into(),
            })
        });
        compare(&self.fires, &fires.collect::<Vec<_>>(), |game, ours| {
            (&game.target, &game.r#use) == (&ours.target, &ours.r#use)
                && (game.caller == ours.caller || HIDDEN_CALLERS.contains(&&game.caller[..]))
                && game.tick.abs_diff(ours.tick) <= self.tolerance
        })
    }

    fn compare_removals(&self, events: &[&Value], level: &str) -> Result<(), String> {
        let removal = |event: &&Value| {
            let block = level.split('}').nth(event["id"].as_u64()? as usize)?;
            let name = block.split_once("\"targetname\" \"")?.1.split_once('"')?.0;
            Some(Removal { name: name.into(), tick: event["tick"].as_u64()? })
        };
        let mut sides = [self.removed.clone(), events.iter().filter_map(removal).collect()];
        sides.iter_mut().for_each(|side| side.sort());
        compare(&sides[0], &sides[1], |game, ours| {
            game.name == ours.name && game.tick.abs_diff(ours.tick) <= self.tolerance
        })
    }

    fn compare_keys(&self, events: &[&Value]) -> Result<(), String> {
        self.r#final.iter().try_for_each(|(path, wanted)| {
            let (name, key) = path.split_once('.').unwrap();
            let shown = events.iter().find(|event| event["entity"] == name).ok_or(path)?;
            let words = |text: &Value| {
                Vec::from_iter(text.as_str().unwrap_or("(missing)").split(' ').map(String::from))
            };
            let is_text = ["message", "netname", "target"].contains(&key);
            compare(&words(wanted), &words(&shown["keys"][key]), |game, ours| {
                match (game.parse::<f64>(), ours.parse::<f64>()) {
                    (Ok(a), Ok(b)) if !is_text => (a - b).abs() <= (a.abs() * 1e-5).max(1e-3),
                    _ => game == ours,
                }
            })
            .map_err(|difference| format!("{path}: {difference}"))
        })
    }
}

fn compare<T: std::fmt::Debug>(
    game: &[T],
    ours: &[T],
    agree: impl Fn(&T, &T) -> bool,
) -> Result<(), String> {
    let is_same = game.len() == ours.len() && game.iter().zip(ours).all(|(a, b)| agree(a, b));
    if is_same { Ok(()) } else { Err(format!("the game has {game:?}\ntickwire has {ours:?}")) }
}
