//! The entities that a command names, and the input or output that it names on them.

use super::command::Word;
use super::{Result, Session};
use crate::id::enumerate;
use crate::program::{FnKind, Handler, InputId, LevelId, OutputId, PlacedId};
use crate::runtime::Handle;
use crate::syntax::{Diagnostic, Span, Token, TokenKind, did_you_mean, is_name, tokenize};
use crate::value::escape::Literal;
use crate::value::{ClassId, EntityRef, Text, Value, matches_wildcard};

/// `gate.Open`, `"lamp_*".Use(Off)` or `TakeKey`.
pub struct Message {
    pub subject: Option<Word>,
    pub name: Word,
    /// The name with its arguments.
    pub call: Span,
}

impl Session<'_> {
    /// Those of a name, a pattern, an id or an identifier, in order of creation.
    pub(super) fn lookup(&self, word: &Word) -> Vec<Handle> {
        self.bearers(&word.name(), word.is_quoted)
    }

    fn bearers(&self, name: &Text, is_quoted: bool) -> Vec<Handle> {
        let (world, text) = (self.world(), &*name.to_str());
        let named = self.named(name);
        let id = text.rsplit_once('#').and_then(|(_, id)| world.by_id(id.parse().ok()?));
        let own = self.placed(text).or(id).filter(|&entity| world.exists(entity));
        match own {
            Some(own) if named.is_empty() || !is_quoted && !named.contains(&own) => vec![own],
            _ => named,
        }
    }

    /// Those that a delayed fire would reach now.
    pub(super) fn matches_of(&self, target: &Text) -> Vec<Handle> {
        self.bearers(target, true)
    }

    /// A name from an old map may be in Windows-1252.
    fn named(&self, name: &Text) -> Vec<Handle> {
        let found = self.world().named(name.as_bytes());
        if !found.is_empty() || name.as_bytes().is_ascii() {
            return found;
        }
        self.world().named(&encoding_rs::WINDOWS_1252.encode(&name.to_str()).0)
    }

    /// The same, or else those that the word gives as an expression. None is an error.
    pub(super) fn find(&mut self, word: &Word) -> Result<Vec<Handle>> {
        let mut found = self.lookup(word);
        if found.is_empty() {
            // A string may have values in it, as in `"lamp_{n}"`.
            let span = if word.is_quoted {
                self.add_typed(format!("\"{}\"", word.text))
            } else {
                word.span
            };
            let value = self.evaluate(span, None).unwrap_or(Value::None);
            found = self.entities_in(&value);
        }
        if found.is_empty() { Err(self.no_entity(word).into()) } else { Ok(found) }
    }

    pub(super) fn entities_in(&self, value: &Value) -> Vec<Handle> {
        match value {
            Value::Entity(entity) if self.world().exists(handle(entity)) => {
                vec![handle(entity)]
            }
            Value::Target(name) | Value::Text(name) => self.world().named(name.as_bytes()),
            Value::List(items) => items.iter().flat_map(|item| self.entities_in(item)).collect(),
            _ => vec![],
        }
    }

    pub(super) fn no_entity(&self, word: &Word) -> Diagnostic {
        let mut labels: Vec<_> = self.world().handles().map(|entity| self.label(entity)).collect();
        labels.extend(self.identifiers());
        let schema = &self.level().program.schema;
        let namesake =
            schema.placed.iter().position(|it| it.identifier.as_ref() == Some(&word.text));
        let home = namesake.and_then(|id| schema.each_level(schema.levels_of(id.into())).next());
        let home =
            schema.level_name(home.flatten()).map(|it| format!("it belongs to the level `{it}`"));
        let (message, hint) = match self.placed(&word.text) {
            Some(_) => (format!("`{}` has been removed, or was left out", word.text), None),
            None => (
                format!("no entity matches `{}`", word.text),
                home.or_else(|| did_you_mean(&word.text, labels.iter().map(String::as_str)))
                    .or_else(|| Some("`list` shows them all".into())),
            ),
        };
        Diagnostic { hint, ..Diagnostic::error("unknown-name", word.span, message) }
    }

    /// The placed entity with this identifier, which may be gone.
    pub(super) fn placed(&self, identifier: &str) -> Option<Handle> {
        if identifier == "world" {
            return Some(Handle::WORLD);
        }
        let mut all = enumerate::<PlacedId, _>(&self.level().program.schema.placed);
        let (id, _) = all.find(|&(id, placed)| {
            placed.identifier.as_deref() == Some(identifier) && self.is_here(id)
        })?;
        Some(self.world().placed(id))
    }

    /// The level of a campaign that the player is in.
    pub(super) fn current_level(&self) -> Option<LevelId> {
        self.world().level(&self.level().program)
    }

    pub(super) fn is_here(&self, placed: PlacedId) -> bool {
        self.level().program.schema.levels_of(placed).has(self.current_level())
    }

    /// Those of the placed entities of the current level.
    pub(super) fn identifiers(&self) -> impl Iterator<Item = String> {
        let all = enumerate(&self.level().program.schema.placed);
        all.filter(|&(id, _)| self.is_here(id)).filter_map(|(_, placed)| placed.identifier.clone())
    }

    /// Those of a class, less what `world` has only in other levels.
    pub(super) fn handlers(&self, class: ClassId) -> impl Iterator<Item = &Handler> {
        let schema = &self.level().program.schema;
        schema
            .all_handlers(class)
            .filter(|it| schema.has_function(self.current_level(), it.function))
    }

    pub(super) fn input_of(&self, entity: Handle, name: &str) -> Option<InputId> {
        let mut inputs = self.handlers(self.class_of(entity)).map(|handler| handler.input);
        inputs.find(|&input| self.level().program.schema.inputs[input].name == name)
    }

    pub(super) fn output_of(&self, entity: Handle, name: &str) -> Option<OutputId> {
        let schema = &self.level().program.schema;
        let own = schema.lineage(self.class_of(entity)).flat_map(|it| &schema.classes[it].outputs);
        let mut outputs = own.copied().chain((0..OutputId::BUILT_IN.len()).map(OutputId::from));
        outputs.find(|&output| schema.outputs[output].name == name)
    }

    pub(super) fn no_message(&self, entity: Handle, name: &Word) -> Diagnostic {
        let message = format!("{} has no input or output `{}`", self.label(entity), name.text);
        Diagnostic::error("unknown-input", name.span, message)
    }

    /// Whether a fire at this name or pattern would reach the entity.
    pub(super) fn bears(&self, entity: Handle, name: &Text) -> bool {
        let own = self.world().name_text(self.world().name_of(entity));
        !own.as_bytes().is_empty() && matches_wildcard(name.as_bytes(), own.as_bytes())
    }

    pub(super) fn entity_ref(&self, entity: Handle) -> EntityRef {
        self.world().entity_ref(&self.level().program, entity)
    }

    pub(super) fn label(&self, entity: Handle) -> String {
        self.entity_ref(entity).label
    }

    pub(super) fn class_of(&self, entity: Handle) -> ClassId {
        self.world().class_of(&self.level().program, entity)
    }

    pub(super) fn state_of(&self, entity: Handle) -> &str {
        self.world().state_path(&self.level().program, entity)
    }

    pub(super) fn identifier(&self, entity: Handle) -> Option<&str> {
        self.level().program.schema.placed[self.world().placed_id(entity)?].identifier.as_deref()
    }

    /// What to type for just this entity.
    pub(super) fn spelling(&self, entity: Handle) -> String {
        let label = self.label(entity);
        let is_unique = self.world().named(label.as_bytes()) == [entity];
        let class = &self.level().program.schema.classes[self.class_of(entity)];
        let is_path = (class.part.is_some() || class.row.is_some())
            && label.split('.').map(without_index).all(is_name);
        let is_plain = is_name(&label) || self.identifier(entity) == Some(label.as_str());
        if is_unique && (is_plain || is_path) {
            label
        } else if is_unique && !label.contains(['"', '\\', '{', '}']) {
            Literal(label.as_bytes()).to_string()
        } else {
            format!("#{}", entity.id())
        }
    }

    /// Whether the level, or the handler at a stop, gives this word a meaning.
    pub(super) fn is_name(&self, word: &str) -> bool {
        let schema = &self.level().program.schema;
        let frame = self.frame();
        let classes = [Some(ClassId::WORLD), frame.as_ref().map(|frame| self.class_of(frame.this))];
        let mut keys = classes.into_iter().flatten().flat_map(|class| &schema.classes[class].keys);
        keys.any(|&key| schema.keys[key].name == word)
            || self.placed(word).is_some()
            || self.level().names.is_module(word)
            || schema.functions.iter().any(|f| f.kind == FnKind::Plain && f.name == word)
            || frame.is_some_and(|frame| self.locals_of(&frame).iter().any(|local| local.0 == word))
    }

    /// Reads a text that ends in a capitalised word, perhaps with arguments, and has no operator.
    pub(super) fn message(&self, span: Span) -> Option<Message> {
        let text = &self.level().sources.file(span.file).text;
        let mut tokens = tokenize(text, span.start as usize..span.end as usize);
        tokens.retain(|token| token.is_code());
        let span_of = |start, end| Span { start, end, ..span };
        let (mut depth, mut outer) = (0, Vec::<&Token>::new());
        for token in &tokens {
            depth -= i32::from(matches!(token.kind, TokenKind::Close(_)));
            if depth == 0 {
                outer.push(token);
            }
            depth += i32::from(matches!(token.kind, TokenKind::Open(_)));
        }
        let has_args = outer.last()?.text(text) == ")";
        let (name, before) =
            outer[..outer.len().checked_sub(2 * usize::from(has_args))?].split_last()?;
        let mut neighbours = before.iter().zip(&outer[1..]);
        let is_joined =
            neighbours.all(|(a, b)| a.end == b.start || matches!(a.kind, TokenKind::Open(_)));
        let has_operator = before.iter().any(|token| {
            token.text(text).contains(['=', '<', '>', '&', '|']) && token.kind == TokenKind::Symbol
        });
        let is_capital = name.text(text).starts_with(char::is_uppercase);
        if !is_capital || !is_joined || has_operator {
            return None;
        }
        let subject = match before {
            [] => None,
            [first, .., dot] if dot.text(text) == "." => {
                Some(self.word(span_of(first.start, dot.start)))
            }
            _ => return None,
        };
        let call = span_of(name.start, tokens.last()?.end);
        let name = self.word(span_of(name.start, name.end));
        let module = subject.as_ref().filter(|subject| !subject.is_quoted).map(|it| &*it.text);
        let names = &self.level().names;
        let Some(module) = module.filter(|module| names.is_module(module)) else {
            return Some(Message { subject, name, call });
        };
        // What is at the top level of a module belongs to `world`, under its path.
        let path = format!("{module}.{}", name.text);
        let name = Word { text: names.signal_path(&path).unwrap_or(path), ..name };
        Some(Message { subject: None, name, call })
    }

    pub(super) fn word(&self, span: Span) -> Word {
        let text = self.text(span);
        let inside = text.strip_prefix('"').and_then(|rest| rest.strip_suffix('"'));
        Word { text: inside.unwrap_or(text).to_owned(), is_quoted: inside.is_some(), span }
    }
}

pub fn handle(entity: &EntityRef) -> Handle {
    Handle(entity.handle)
}

/// `torch`, of `torch[3]`.
pub(super) fn without_index(step: &str) -> &str {
    let indexed = step.strip_suffix(']').and_then(|rest| rest.split_once('['));
    let is_plain = |index: &str| index.chars().all(|c| c.is_alphanumeric() || c == '_');
    indexed.filter(|(_, index)| is_plain(index)).map_or(step, |(word, _)| word)
}
