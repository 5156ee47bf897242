//! A game's recording as a scenario: each step as a command, and the host's results as `answer`s.
//!
//! Commands cannot say all that a game can do, so they are tried, and their end is compared.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::sync::Arc;

use indexmap::IndexMap;
use rustc_hash::FxBuildHasher;

use super::files::file_error;
use super::{Build, Destination, NoConsole, Result, Script, Session, Settings};
use crate::api::supplier;
use crate::replay::{Exact, Step, checksum, key_named};
use crate::save::Save;
use crate::syntax::Span;
use crate::value::{Type, TypeId, Value};

impl Session<'_> {
    /// Gives the level's file and the steps. It writes what else the scenario needs beside it: the
    /// save from which it starts, and a level that is not on the disk.
    pub(super) fn transcribe(
        &mut self,
        to: &Destination,
        at: Span,
    ) -> Result<(Option<PathBuf>, Vec<super::Step>)> {
        let Some(tape) = &self.tape else { return Ok((None, vec![])) };
        let end = tape.left_at.map_or(self.history.now(), |left| left.min(self.history.now()));
        let (played, since) = self.history.marks_before(end);
        let is_cue = |step: &Step| {
            !matches!(step, Step::Tick(_) | Step::Answer(..) | Step::Failure(..) | Step::End(_))
        };
        let cues = Vec::from_iter(
            (0..tape.steps.len()).filter(|&at| is_cue(&tape.steps[at])).take(played),
        );
        let is_load =
            |&at: &usize| matches!(*tape.steps[at], Step::Load { .. } | Step::Reload { .. });
        let last_load = cues.iter().rposition(is_load);
        let (first, after) =
            (last_load.map_or(0, |cue| cues[cue] + 1), cues.last().map_or(0, |at| at + 1));

        let beside = |ending: &str| {
            let path = crate::scenario::golden_path(&to.path).with_extension(ending);
            Destination { path, ..to.clone() }
        };
        let write = |to: Destination, bytes: &[u8]| {
            self.files.save(&to, bytes).map(|()| to.path).map_err(|why| file_error(at, why))
        };
        let Build { config, files, .. } = self.history.build();
        let mut level = config.path.clone();
        if let Some(path) = config.path.as_ref().filter(|path| !self.files.is_file(path)) {
            let mut all = files.contents.values();
            let (Some(only), None) = (all.next(), all.next()) else {
                let error = file_error(
                    at,
                    format!("the scenario needs {}, which is not here", path.display()),
                );
                return Err(error.hint("start in the folder in which the game ran").into());
            };
            let to = beside(&path.extension().unwrap_or_default().to_string_lossy());
            let is_there =
                self.files.read(&to.path, only.0.len() + 1).is_ok_and(|old| old == *only.0);
            level = Some(if is_there { to.path } else { write(to, &only.0)? });
        }
        let save = last_load.map(|cue| -> Result<_> {
            let lost =
                || self.error("history", "the history no longer reaches the game's last load");
            let (level, world) = self.history.after_mark(cue).ok_or_else(lost)?;
            let bytes = Save::of(level, world).and_then(|save| save.to_bytes(world.limits()));
            Ok(write(beside("save"), &bytes.map_err(|error| self.refused(error))?)?)
        });

        let (mut console, settings) =
            (NoConsole, Settings { is_quiet: true, ..Settings::default() });
        let compiled = crate::Level::of(self.history.build().clone());
        let session = Session::start(compiled, settings, &mut console, self.files);
        let mut writer = Transcriber { session, calls: vec![], answers: BTreeMap::new(), ticks: 0 };
        if let Some(path) = save.transpose()? {
            writer.follow(&super::Step::Load(path));
        }
        tape.steps[first..after].iter().for_each(|step| _ = writer.step(step, i64::MAX));
        let mut left = end.tick - since;
        for step in tape.steps[after..].iter().take_while(|step| !is_cue(step)) {
            left -= writer.step(step, left);
        }
        writer.ticks += left;
        self.journal.steps.iter().for_each(|step| writer.follow(step));
        writer.pass_ticks();

        let Transcriber { mut session, .. } = writer;
        let is_same =
            checksum(session.level(), session.world()) == checksum(self.level(), self.world());
        let steps = std::mem::take(&mut session.journal.steps);
        if !is_same && !self.is_paused() {
            self.console.note(
                "the scenario ends in another state than this, since no command can say all that the \
                 game did; keep the recording",
            );
        }
        Ok((level, steps))
    }
}

/// It runs each command as it words it, so its session's journal is the scenario.
struct Transcriber<'a> {
    session: Session<'a>,
    /// The answers that the next step was given.
    calls: Vec<Arc<Step>>,
    /// What each call gives as things stand.
    answers: BTreeMap<String, String>,
    /// Those that have yet to run, as one command.
    ticks: i64,
}

impl Transcriber<'_> {
    fn run(&mut self, command: String) {
        self.pass_ticks();
        self.session.execute(&Script::typed(command));
    }

    fn pass_ticks(&mut self) {
        let ticks = std::mem::take(&mut self.ticks);
        if ticks > 0 {
            self.run(format!("tick {ticks}"));
        }
    }

    /// A step of the prompt's own journal. The faults are expected anew.
    fn follow(&mut self, step: &super::Step) {
        match step {
            super::Step::Load(path) => self.run(format!("load \"{}\"", path.display())),
            super::Step::Command(text) if text.starts_with("expect fault \"") => {}
            super::Step::Command(text) => self.run(text.clone()),
        }
    }

    /// Gives the ticks that it has let pass, which are no more than `most`.
    fn step(&mut self, step: &Arc<Step>, most: i64) -> i64 {
        match &**step {
            Step::Answer(..) => self.calls.push(step.clone()),
            Step::Tick(count) if most > 0 => {
                self.fix_answers();
                self.ticks += most.min((*count).into());
                return most.min((*count).into());
            }
            // Only `restart` lets the answers decide the load.
            Step::Start if self.fix_answers() => self.run("restart".into()),
            Step::Fire { .. } | Step::Set(..) | Step::Do(_) | Step::Leave(_) | Step::Command(_) => {
                self.fix_answers();
                self.pass_ticks();
                if let Some(command) = self.command(step) {
                    self.run(command);
                }
            }
            Step::Ask(_) => drop(self.fix_answers()),
            _ => {}
        }
        0
    }

    /// True if any has changed.
    fn fix_answers(&mut self) -> bool {
        let calls = std::mem::take(&mut self.calls);
        let mut results: IndexMap<String, Vec<String>, FxBuildHasher> = IndexMap::default();
        for call in &calls {
            let Step::Answer(name, args, result) = &**call else { continue };
            let hosts = self.session.level().program.schema.hosts.iter();
            let hosts = hosts.filter(|it| supplier(std::slice::from_ref(name), &it.name).is_some());
            for host in hosts.filter(|host| host.result != TypeId::VOID) {
                let question = format!("{}{}", host.name, self.arguments(args, host.params, true));
                results.entry(question).or_default().push(self.value(&result.0, host.result, true));
            }
        }
        let mut has_changed = false;
        for (question, mut results) in results {
            // The last one stays.
            while results.len() > 1 && results[results.len() - 2] == results[results.len() - 1] {
                results.pop();
            }
            let last = results[results.len() - 1].clone();
            if self.answers.insert(question.clone(), last.clone()) != Some(last)
                || results.len() > 1
            {
                self.run(format!("answer {question} = {}", results.join(", ")));
                has_changed = true;
            }
        }
        has_changed
    }

    fn command(&self, step: &Step) -> Option<String> {
        let (program, world) = (&self.session.level().program, self.session.world());
        Some(match step {
            Step::Set(id, name, value) => {
                let (_, key) = key_named(program, world, *id, name)?;
                let value = self.value(&value.0, program.schema.keys[key].ty, false);
                let owner = if *id == 0 { String::new() } else { format!("{}.", self.entity(*id)) };
                format!("{owner}{name} = {value}")
            }
            Step::Do(action) => {
                let (entity, input) = action.find(program, world)?;
                let args = self.arguments(&action.args, program.schema.inputs[input].params, false);
                format!("do {}{args}", self.session.action_name(entity, input))
            }
            Step::Fire { target, input, args, by } => {
                let mut inputs = program.schema.inputs.iter();
                let found =
                    inputs.rfind(|one| one.name == *input && one.param_names.len() == args.len());
                let args =
                    self.arguments(args, found.map_or(TypeId::NO_PARAMS, |one| one.params), false);
                let [target, by] = [target, by].map(|it| self.value(&it.0, TypeId::VOID, false));
                let by = if by == "none" { String::new() } else { format!(" by {by}") };
                format!("fire {target}.{input}{args}{by}")
            }
            Step::Command(text) => text.clone(),
            Step::Leave(level) => {
                format!("leave {level}")
            }
            _ => return None,
        })
    }

    fn entity(&self, id: u32) -> String {
        let spelling = self.session.world().by_id(id).map(|entity| {
            self.session.spell_argument(&Value::Entity(self.session.entity_ref(entity)))
        });
        spelling.filter(|spelling| !spelling.starts_with('"')).unwrap_or_else(|| format!("#{id}"))
    }

    fn arguments(&self, args: &[Exact], params: TypeId, is_early: bool) -> String {
        let types = self.session.level().program.schema.types.members(params);
        let all = args.iter().zip(types).map(|(arg, (_, ty))| self.value(&arg.0, ty, is_early));
        let all = Vec::from_iter(all).join(", ");
        if all.is_empty() { all } else { format!("({all})") }
    }

    /// A game may give an enum by its name or number, and a time as an int. `is_early` says that
    /// it is worded before the ticks that lead up to it, so that only an id is sure to fit.
    fn value(&self, value: &Value, ty: TypeId, is_early: bool) -> String {
        let types = &self.session.level().program.schema.types;
        let inner = |value: &Value, ty| self.value(value, ty, is_early);
        let list = |all: Vec<String>| all.join(", ");
        match (&types[types.required(ty)], value) {
            (_, Value::Entity(entity)) if is_early => format!("#{}", entity.id()),
            (_, Value::Entity(entity)) => self.entity(entity.id()),
            (Type::Time, Value::Int(ticks)) => format!("{ticks}t"),
            (Type::Enum(_), Value::Text(name)) => name.to_string(),
            (&Type::Enum(id), &Value::Int(number)) => {
                types.enums[id].enum_value(number).to_string()
            }
            (&Type::Bits(id), &Value::Int(number)) => {
                types.enums[id].bits_value(number).to_string()
            }
            (Type::Int, Value::Enum { number, .. } | Value::Bits { number, .. }) => {
                number.to_string()
            }
            (&Type::List(item), Value::List(items)) => {
                format!("[{}]", list(items.iter().map(|one| inner(one, item)).collect()))
            }
            (&Type::Map(key, item), Value::Map(pairs)) if !pairs.is_empty() => {
                let pair = |(k, v): &(_, _)| format!("{}: {}", inner(k, key), inner(v, item));
                format!("[{}]", list(pairs.iter().map(pair).collect()))
            }
            (&Type::Struct(id), Value::Struct { fields, .. }) => {
                let all = types.structs[id].fields.iter().zip(fields);
                let all =
                    all.map(|((name, ty), (_, value))| format!("{name} = {}", inner(value, *ty)));
                format!("{} {{ {} }}", types.structs[id].name, list(all.collect()))
            }
            _ => value.quoted().to_string(),
        }
    }
}
