//! Looking at the world: `show`, `list`, `flags` and `locals`.

use serde_json::{Value as Json, json};

use super::command::Word;
use super::table::table;
use super::{Result, Session, pattern, trace};
use crate::check::counted;
use crate::program::{Builtin, Home, Key, KeyId, KeyRole};
use crate::runtime::Handle;
use crate::value::{ClassId, Text, Value, Vec3};

impl Session<'_> {
    pub(super) fn show(&mut self, name: &Word) -> Result {
        let entities = match self.find(name) {
            Ok(entities) => entities,
            // Such a name may match nothing, as it may in a fire.
            Err(_) if name.is_quoted || name.text.contains('*') => {
                self.console.note(&self.no_entity(name).message);
                vec![]
            }
            Err(refusal) => return self.show_key(name).ok_or(refusal)?,
        };
        for entity in entities {
            self.reply_as(&self.describe(entity), "show", self.entity_json(entity));
        }
        Ok(())
    }

    /// `show heal.m_iszValueName`
    fn show_key(&mut self, path: &Word) -> Option<Result> {
        let (name, key) = path.text.rsplit_once('.')?;
        let is_quoted = path.is_quoted || name.starts_with('"');
        let name = Word { text: name.trim_matches('"').to_owned(), is_quoted, ..path.clone() };
        let (program, world) = (&self.level().program, self.world());
        let line = |entity| {
            let found = world.find_key(program, entity, key.as_bytes())?;
            let value =
                world.with_named(program, entity, found, |s| world.export(program, found.ty, s));
            Some(format!("{}.{key} = {}", self.label(entity), trace::brief(&value)))
        };
        let lines: Vec<_> = self.lookup(&name).into_iter().filter_map(line).collect();
        (!lines.is_empty()).then(|| self.reply(lines.join("\n")))
    }

    fn entity_json(&self, entity: Handle) -> Json {
        let mut keys = serde_json::Map::new();
        let (program, world) = (&self.level().program, self.world());
        for (key, mut text) in world.keys_as_text(program, entity) {
            // Of two keys with one name, it is the one that `get_key` finds.
            if keys.contains_key(&*key.to_str())
                && let Some(found) = world.find_key(program, entity, key.as_bytes())
            {
                let mut bytes = vec![];
                world.with_named(program, entity, found, |slots| {
                    world.write_map_text(program, found.ty, slots, &mut bytes)
                });
                text = bytes.into();
            }
            keys.insert(key.to_string(), text.to_string().into());
        }
        let state = Some(self.state_of(entity)).filter(|state| !state.is_empty());
        let class = self.classname(entity).to_string();
        json!({ "entity": self.label(entity), "class": class, "state": state, "keys": keys })
    }

    fn describe(&self, entity: Handle) -> String {
        let mut text =
            format!("{}: {} #{}", self.label(entity), self.classname(entity), entity.id());
        if !self.state_of(entity).is_empty() {
            text += &format!(", in {}", self.state_of(entity));
        }
        // A game's entity has some eighty keys, and sets a handful.
        let (is_game, mut hidden) = (self.history.build().loaded.game.is_some(), 0);
        for (id, key) in self.keys(self.class_of(entity)) {
            let value = self.key_value(entity, id);
            let is_unset = matches!(key.home, Home::Builtin(_)) && is_zero(&value);
            if is_in_heading(key) || is_unset || key.role == KeyRole::Variable {
                continue;
            }
            if is_game && is_zero(&value) {
                hidden += 1;
                continue;
            }
            let spelling = key
                .spelling
                .as_ref()
                .filter(|text| !text.as_bytes().eq_ignore_ascii_case(key.name.as_bytes()));
            let spelling = spelling.filter(|_| key.role != KeyRole::Rest);
            let spelling = spelling.map_or(String::new(), |spelling| format!(" ({spelling})"));
            text += &format!("\n  {}{spelling} = {}", key.name, trace::brief(&value));
        }
        let program = &self.level().program;
        for (state, inner) in self.world().memories(program, entity) {
            if program.enclosing_vtables(self.world().vtable(entity)).all(|it| it != state) {
                let [state, inner] = [state, inner].map(|it| program.state_path(it));
                text += &format!("\n  ({state} was left in {inner})");
            }
        }
        if hidden > 0 {
            text += &format!("\n  (and {} that are zero or empty)", counted(hidden, "key"));
        }
        text
    }

    /// Those that source can name.
    pub(super) fn keys(&self, class: ClassId) -> impl Iterator<Item = (KeyId, &Key)> {
        let schema = &self.level().program.schema;
        let all = schema.classes[class].keys.iter().map(|&id| (id, &schema.keys[id]));
        let all = all.filter(|&(id, _)| schema.has_key(self.current_level(), id));
        all.filter(|(_, key)| !key.role.is_internal() && !key.name.contains('#'))
    }

    pub(super) fn key_value(&self, entity: Handle, key: KeyId) -> Value {
        self.world().key_value(&self.level().program, entity, key)
    }

    fn classname(&self, entity: Handle) -> Text {
        self.world().name_text(self.world().classname(&self.level().program, entity))
    }

    pub(super) fn list(&mut self, wanted: Option<&Word>) -> Result {
        let wanted = &wanted.map_or("*".into(), |word| word.name().to_string());
        let test = if wanted.contains('*') { pattern::fits } else { pattern::contains };
        let row = |entity: Handle| {
            let name = self.world().name_text(self.world().name_of(entity)).to_string();
            let class = self.classname(entity).to_string();
            let is_wanted = test(&name, wanted) || test(&class, wanted);
            is_wanted.then(|| {
                vec![format!("#{}", entity.id()), name, class, self.state_of(entity).into()]
            })
        };
        let entities = self.world().handles().filter(|&entity| entity != Handle::WORLD);
        let lines = table(entities.filter_map(row).collect());
        self.reply_lines(lines, "no entity matches")
    }

    pub(super) fn flags(&mut self) -> Result {
        let line = |(id, key): (KeyId, &Key)| {
            let remark = match key.role {
                KeyRole::Flag { regional: false } => "",
                KeyRole::Flag { regional: true } => " (regional)",
                KeyRole::Variable => " (variable)",
                _ => return None,
            };
            let value = trace::brief(&self.key_value(Handle::WORLD, id));
            Some(format!("{} = {value}{remark}", key.name))
        };
        let lines = self.keys(ClassId::WORLD).filter_map(line).collect();
        self.reply_lines(lines, "the level has no flags")
    }

    pub(super) fn locals(&mut self) -> Result {
        let Some(frame) = self.frame() else {
            let error = self.error("usage", "the level has not stopped in a handler");
            return Err(error.hint("`break` and `step` stop it").into());
        };
        let role = |entity| {
            self.world().role_ref(&self.level().program, entity).map_or(Value::None, Value::Entity)
        };
        let roles =
            [("self", frame.this), ("caller", frame.caller), ("activator", frame.activator)];
        let roles = roles.map(|(name, entity)| (name.to_owned(), role(entity)));
        let locals = self.locals_of(&frame).into_iter().map(|(name, _, value)| (name, value));
        let lines: Vec<_> = roles
            .into_iter()
            .chain(locals)
            .map(|(name, value)| format!("{name} = {}", trace::brief(&value)))
            .collect();
        self.reply(lines.join("\n"))
    }

    pub(super) fn reply_lines(&mut self, lines: Vec<String>, if_none: &str) -> Result {
        self.reply(if lines.is_empty() { if_none.to_owned() } else { lines.join("\n") })
    }
}

/// Whether it says which entity this is, and so is not listed with the other keys.
pub(super) fn is_in_heading(key: &Key) -> bool {
    matches!(key.home, Home::Builtin(Builtin::Id | Builtin::Name | Builtin::Classname))
}

pub(super) fn is_zero(value: &Value) -> bool {
    match value {
        Value::None => true,
        Value::Vec3(vector) => *vector == Vec3::splat(0.0),
        Value::Float(number) => *number == 0.0,
        Value::Text(text) => text.as_bytes().is_empty(),
        Value::List(items) => items.is_empty(),
        _ => value.as_int() == Some(0),
    }
}
