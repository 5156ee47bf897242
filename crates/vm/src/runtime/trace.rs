//! What an event says, in words and in JSON. Its place in the source is for the caller to add.

use std::fmt::{self, Display, Formatter};

use serde_json::{Value as Json, json};

use super::EventKind;
use crate::value::{EntityRef, Value};

/// The bytes of one value in a line of text.
const WIDEST: usize = 1000;

/// As a trace words it, such as `gate: Closed => Opening`.
impl Display for EventKind {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        f.write_str(&describe(self))
    }
}

pub fn describe(event: &EventKind) -> String {
    match event {
        EventKind::Fire { target, input, args, caller, matches, .. } => {
            let caller = caller.as_ref().map_or(String::new(), |caller| format!("{caller} "));
            let count = match matches.len() {
                0 => " (no match)".into(),
                1 => String::new(),
                count => format!(" ({count} matches)"),
            };
            format!("{caller}-> {target}.{input}{}{count}", Arguments(args))
        }
        EventKind::Emit { entity, output, args } => format!("{entity} {output}{}", Arguments(args)),
        EventKind::Set { entity, key, old, new } => {
            format!("{}: {} => {}", key_name(entity, key), brief(old), brief(new))
        }
        EventKind::State { entity, old, new } if old.is_empty() => format!("{entity}: => {new}"),
        EventKind::State { entity, old, new } => format!("{entity}: {old} => {new}"),
        EventKind::Spawn { entity, class }
            if entity.label() == format!("{class}#{}", entity.id())
                && !class.as_bytes().is_empty() =>
        {
            format!("spawn {entity}")
        }
        EventKind::Spawn { entity, class } => format!("spawn {entity} ({class}#{})", entity.id()),
        EventKind::Remove { entity, .. } => format!("remove {entity}"),
        EventKind::Print(text) => format!("print: {text}"),
        EventKind::Host { name, args } if args.is_empty() => format!("host {name}()"),
        EventKind::Host { name, args } => format!("host {name}{}", Arguments(args)),
        EventKind::Fault { message, .. } => format!("fault: {message}"),
    }
}

/// `gate.travel`, or the bare name of a flag.
pub fn key_name(entity: &EntityRef, key: &str) -> String {
    if entity.id() == 0 { key.to_owned() } else { format!("{entity}.{key}") }
}

/// A value as Wire writes it, cut short if it is very long.
pub fn brief(value: &Value) -> String {
    match value {
        Value::Text(text) if text.as_bytes().len() > WIDEST => {
            let start = Value::Text(text.as_bytes()[..WIDEST].into());
            format!("{}... ({} bytes)", start.quoted(), text.as_bytes().len())
        }
        _ => clip(value.quoted().to_string(), 2 * WIDEST),
    }
}

pub fn clip(mut text: String, width: usize) -> String {
    if let Some((end, _)) = text.char_indices().nth(width) {
        text.replace_range(end.., "...");
    }
    text
}

/// In brackets, unless there are none.
pub struct Arguments<'a>(pub &'a [Value]);

impl Display for Arguments<'_> {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let all: Vec<_> = self.0.iter().map(brief).collect();
        if all.is_empty() { Ok(()) } else { write!(f, "({})", all.join(", ")) }
    }
}

pub fn kind(event: &EventKind) -> &'static str {
    match event {
        EventKind::Fire { .. } => "fire",
        EventKind::Emit { .. } => "emit",
        EventKind::Set { .. } => "set",
        EventKind::State { .. } => "state",
        EventKind::Spawn { .. } => "spawn",
        EventKind::Remove { .. } => "remove",
        EventKind::Print(_) => "print",
        EventKind::Host { .. } => "host",
        EventKind::Fault { .. } => "fault",
    }
}

pub fn fields(event: &EventKind) -> Json {
    let list = |args: &[Value]| args.iter().map(Value::to_json).collect::<Json>();
    let label = |entity: &Option<EntityRef>| json!(entity.as_ref().map(EntityRef::label));
    match event {
        EventKind::Fire { target, by_name, input, args, caller, activator, matches } => json!({
            "target": target.to_str(), "input": input, "args": list(args),
            "caller": label(caller), "activator": label(activator),
            "matched": matches.len(), "by_name": by_name,
        }),
        EventKind::Emit { entity, output, args } => {
            json!({ "entity": entity.label(), "output": output, "args": list(args) })
        }
        EventKind::Set { entity, key, old, new } => {
            let (old, new) = (old.to_json(), new.to_json());
            json!({ "entity": entity.label(), "key": key, "old": old, "new": new })
        }
        EventKind::State { entity, old, new } => {
            json!({ "entity": entity.label(), "old": old, "new": new })
        }
        EventKind::Spawn { entity, class } | EventKind::Remove { entity, class } => {
            json!({ "entity": entity.label(), "id": entity.id(), "class": class.to_str() })
        }
        EventKind::Print(text) => json!({ "text": text.to_str() }),
        EventKind::Host { name, args } => json!({ "name": name, "args": list(args) }),
        EventKind::Fault { message, .. } => json!({ "message": message }),
    }
}

/// The entities that an event happens to, and the name of its input, output, key, state or function.
pub fn subjects(event: &EventKind) -> (&[EntityRef], &str) {
    let one = std::slice::from_ref;
    match event {
        EventKind::Fire { matches, input, .. } => (matches, input),
        EventKind::Emit { entity, output: name, .. }
        | EventKind::Set { entity, key: name, .. }
        | EventKind::State { entity, new: name, .. } => (one(entity), name),
        EventKind::Spawn { entity, .. } | EventKind::Remove { entity, .. } => (one(entity), ""),
        EventKind::Host { name, .. } => (&[], name),
        EventKind::Print(_) | EventKind::Fault { .. } => (&[], ""),
    }
}
