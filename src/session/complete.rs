//! What may follow at the prompt.

use tickwire_vm::sort::SharedSort;

use super::Session;
use super::command::verbs::Argument;
use super::command::{Word, first_word, verbs};
use super::subject::without_index;
use crate::program::{FnKind, KeyRole, OutputId};
use crate::runtime::Handle;
use crate::syntax::{STATEMENT_WORDS, is_name};
use crate::value::ClassId;

/// What may follow the text before a cursor.
#[derive(Debug)]
pub enum Completion {
    /// A file's name, which is for the caller to find.
    Path,
    /// Each may replace the text from `start` on.
    Words { start: usize, words: Vec<String> },
}

impl Session<'_> {
    /// `line` is the text before the cursor.
    pub fn complete(&self, line: &str) -> Completion {
        let before = line.trim_end_matches(is_word_part);
        let (start, verb) = (before.len(), first_word(line.trim_start()));
        let argument = verbs::find(verb).map(|verb| verb.argument);
        let is_first = before.trim().is_empty();
        if !is_first && argument == Some(Argument::Path) {
            return Completion::Path;
        }
        if let Some(choices) = self.choices(line).filter(|_| matches!(verb, "do" | "whynot")) {
            return choices;
        }
        let mut words = match before.strip_suffix('.') {
            Some(path) => self.members(path.trim_end_matches('?'), verb),
            None if before.ends_with(" in ") => self.states(&before[..start - " in ".len()]),
            None if before.ends_with('"') => self.names(|_| true),
            None if verb == "help" && !is_first => {
                verbs::all().map(|verb| verb.word.into()).collect()
            }
            None => self.first_words(verb, is_first),
        };
        words.retain(|word| word.starts_with(&line[start..]));
        words.shared_sort();
        words.dedup();
        Completion::Words { start, words }
    }

    /// Those of an action's parameter, if the line ends in an argument with which some of them start.
    fn choices(&self, line: &str) -> Option<Completion> {
        let (call, given) = line.rsplit_once('(')?;
        let (place, typed) = given.split(',').map(str::trim_start).enumerate().last()?;
        let before = call.trim_end_matches(is_word_part);
        let owners =
            before.strip_suffix('.').map_or(vec![Handle::WORLD], |it| self.entities_at(it));
        let mut offers = owners.into_iter().flat_map(|entity| self.actions_of(entity));
        let offer = offers.find(|offer| self.input_name(offer.input) == &call[before.len()..])?;
        let choices = offer.action.choices.as_ref()?.get(place)?;
        let values = self.world().candidates(&self.level().program, choices);
        let mut words = Vec::from_iter(values.iter().map(|value| self.spell_argument(value)));
        words.retain(|word| word.starts_with(typed));
        (!words.is_empty()).then_some(Completion::Words { start: line.len() - typed.len(), words })
    }

    fn names(&self, is_wanted: impl Fn(&str) -> bool) -> Vec<String> {
        let name = |entity| self.world().name_text(self.world().name_of(entity)).to_string();
        let is_safe = |name: &String| !name.is_empty() && !name.contains(char::is_control);
        self.world().handles().map(name).filter(|name| is_safe(name) && is_wanted(name)).collect()
    }

    fn first_words(&self, verb: &str, is_first: bool) -> Vec<String> {
        let schema = &self.level().program.schema;
        let mut words = self.names(is_name);
        let outermost = crate::id::enumerate(&schema.placed)
            .filter(|it| !schema.shares_declaration(it.1) && self.is_here(it.0));
        let rows = schema.world_keys().filter(|(_, key)| key.role == KeyRole::Part);
        words.extend(rows.map(|(_, key)| key.name.clone()).filter(|name| name != "_"));
        words.extend(outermost.filter_map(|it| it.1.identifier.clone()));
        let names = &self.level().names;
        let modules = names.modules.aliases().map(|(word, _)| word);
        words.extend(modules.filter(|word| names.is_module(word)).map(String::from));
        if is_first {
            words.extend(verbs::all().map(|verb| verb.word.into()));
            words.extend(STATEMENT_WORDS.iter().map(|&word| word.into()));
        } else if verb == "do" {
            words.extend(self.inputs(ClassId::WORLD, true));
            return words;
        } else if matches!(verb, "show" | "wires" | "pending" | "list") {
            return words;
        }
        let own = self.keys(ClassId::WORLD).filter(|(_, key)| key.class == ClassId::WORLD);
        words.extend(own.map(|(_, key)| key.name.clone()));
        let functions =
            schema.functions.iter().filter(|f| f.kind == FnKind::Plain && is_name(&f.name));
        words.extend(functions.map(|function| function.name.clone()));
        if let Some(frame) = self.frame() {
            words.extend(self.locals_of(&frame).into_iter().map(|local| local.0));
            words.extend(self.keys(self.class_of(frame.this)).map(|(_, key)| key.name.clone()));
        }
        words
    }

    fn members(&self, path: &str, verb: &str) -> Vec<String> {
        let schema = &self.level().program.schema;
        let module = &path[path.trim_end_matches(|c| is_word_part(c) || c == '.').len()..];
        let mut words = Vec::from_iter(self.level().names.words_after(module).map(String::from));
        for class in self.entities_at(path).into_iter().map(|entity| self.class_of(entity)) {
            words.extend(self.inputs(class, verb == "do"));
            if matches!(verb, "do" | "fire") {
                let parts = self.keys(class).filter(|(_, key)| key.role == KeyRole::Part);
                words.extend(parts.map(|(_, key)| key.name.clone()));
                continue;
            }
            words.extend(self.keys(class).map(|(_, key)| key.name.clone()));
            let outputs = schema.lineage(class).flat_map(|class| &schema.classes[class].outputs);
            words.extend(outputs.map(|&output: &OutputId| schema.outputs[output].name.clone()));
            if !schema.classes[class].states.is_empty() {
                words.push("state".into());
            }
        }
        words
    }

    fn inputs(&self, class: ClassId, only_actions: bool) -> impl Iterator<Item = String> {
        let handlers = self.handlers(class);
        let wanted = handlers.filter(move |handler| handler.action.is_some() || !only_actions);
        wanted.map(|handler| self.input_name(handler.input).to_owned())
    }

    fn states(&self, path: &str) -> Vec<String> {
        let schema = &self.level().program.schema;
        let entities = self.entities_at(path).into_iter();
        let states = entities.flat_map(|entity| &schema.classes[self.class_of(entity)].states);
        states.map(|&state| schema.states[state].path.clone()).collect()
    }

    /// Those that the end of a text names: `gate`, `"lamp_*"`, `#12` or `door.padlock`.
    fn entities_at(&self, text: &str) -> Vec<Handle> {
        let word = |text: &str, is_quoted| Word { text: text.to_owned(), is_quoted, span: self.at };
        if let Some((_, name)) = text.strip_suffix('"').and_then(|rest| rest.rsplit_once('"')) {
            return self.lookup(&word(name, true));
        }
        let path = &text[text.trim_end_matches(|c| is_word_part(c) || ".#?[]".contains(c)).len()..];
        let path = path.trim_start_matches('[');
        let mut steps = path.split('.').map(|step| without_index(step.trim_end_matches('?')));
        let first = match steps.next().unwrap_or("") {
            "self" => Vec::from_iter(self.frame().map(|frame| frame.this)),
            name => Some(self.lookup(&word(name, false)))
                .filter(|found| !found.is_empty())
                .unwrap_or_else(|| self.through_key(&[Handle::WORLD], name)),
        };
        steps.fold(first, |entities, key| self.through_key(&entities, key))
    }

    fn through_key(&self, entities: &[Handle], name: &str) -> Vec<Handle> {
        let value = |&entity: &Handle| {
            let (key, _) = self.keys(self.class_of(entity)).find(|(_, key)| key.name == name)?;
            Some(self.entities_in(&self.key_value(entity, key)))
        };
        entities.iter().filter_map(value).flatten().collect()
    }
}

fn is_word_part(c: char) -> bool {
    c.is_alphanumeric() || c == '_'
}
