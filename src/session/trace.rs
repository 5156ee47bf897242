//! Events as lines of text, and as JSON.

use std::fmt::{self, Display, Formatter};

use serde_json::{Value as Json, json};

use crate::check::tree::{Expr, ExprKind};
use crate::program::Function;
use crate::runtime::{Event, EventKind};
use crate::syntax::{FileKind, Sources, Span};
use crate::value::escape::one_line;
use crate::value::{EntityRef, Text, Value};

/// An event that is deeper shows its depth as a number.
pub const DEEPEST: u16 = 24;
/// The bytes of one value in a line of text.
const WIDEST: usize = 1000;

/// A whole line: the tick, and the event indented under its cause.
pub fn line(event: &Event, sources: &Sources) -> String {
    indented(event.tick, event.depth, &text(event, sources))
}

pub fn indented(tick: i64, depth: u16, text: &str) -> String {
    let indent = 2 * usize::from(depth.min(DEEPEST));
    let depth = if depth > DEEPEST { format!("[{depth}] ") } else { String::new() };
    format!("{tick:>5}  {:indent$}{depth}{text}", "")
}

/// What happened, on one line.
pub fn text(event: &Event, sources: &Sources) -> String {
    let text = match &event.kind {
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
            if entity.label().contains('#') && !class.as_bytes().is_empty() =>
        {
            format!("spawn {entity}")
        }
        EventKind::Spawn { entity, class } => format!("spawn {entity} ({class}#{})", entity.id()),
        EventKind::Remove { entity, .. } => format!("remove {entity}"),
        EventKind::Print(text) => format!("print: {text}"),
        EventKind::Host { name, args } if args.is_empty() => format!("host {name}()"),
        EventKind::Host { name, args } => format!("host {name}{}", Arguments(args)),
        EventKind::Fault { message, .. } => match event.span {
            // A library's lines move from release to release, and must not move a golden trace.
            Some(span) if sources.file(span.file).kind == FileKind::Library => {
                format!("fault: {message} ({})", sources.place(span).0)
            }
            Some(span) => format!("fault: {message} ({})", place(sources, span)),
            None => format!("fault: {message}"),
        },
    };
    match one_line(&text) {
        std::borrow::Cow::Owned(escaped) => escaped,
        std::borrow::Cow::Borrowed(_) => text,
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

/// `vault.wire:12`. It leaves the folder out, so that a trace is the same from anywhere.
pub fn place(sources: &Sources, span: Span) -> String {
    let file = sources.file(span.file);
    format!("{}:{}", file.short_name(), file.line(span.start))
}

/// A piece of source on one line, in backquotes.
pub fn quote(sources: &Sources, span: Span) -> String {
    let words: Vec<_> = sources.text(span).split_whitespace().take(40).collect();
    format!("`{}`", clip(words.join(" "), 70))
}

/// The same for code in a function. A wire gets its arrow, which is no part of its span.
pub fn quote_code(sources: &Sources, function: &Function, code: &Expr) -> String {
    let text = quote(sources, code.span);
    // A wire ends its declaration, where a block has a brace still to come.
    let is_wire = matches!(code.kind, ExprKind::Fire(_)) && code.span.end == function.span.end;
    if is_wire { text.replacen('`', "`-> ", 1) } else { text }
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

pub fn json(event: &Event, sources: &Sources) -> String {
    let list = |args: &[Value]| args.iter().map(Value::to_json).collect::<Json>();
    let label = |entity: &Option<EntityRef>| json!(entity.as_ref().map(EntityRef::label));
    let life = |entity: &EntityRef, class: &Text| {
        let class = class.to_str();
        json!({ "entity": entity.label(), "id": entity.id(), "class": class })
    };
    let fields = match &event.kind {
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
        EventKind::Spawn { entity, class } => life(entity, class),
        EventKind::Remove { entity, class } => life(entity, class),
        EventKind::Print(text) => json!({ "text": text.to_str() }),
        EventKind::Host { name, args } => json!({ "name": name, "args": list(args) }),
        EventKind::Fault { message, .. } => {
            let (file, line) = event.span.map(|span| sources.place(span)).unzip();
            json!({ "message": message, "file": file, "line": line })
        }
    };
    json_line(event.tick, kind(&event.kind), &fields)
}

/// One object, with `tick` and `event` before the fields.
pub fn json_line(tick: i64, event: &str, fields: &Json) -> String {
    let fields = fields.to_string();
    printable_json(format!(r#"{{"tick":{tick},"event":"{event}",{}"#, &fields[1..]))
}

/// JSON lets some control characters stand in a string, and a terminal would obey them.
pub fn printable_json(json: String) -> String {
    if json.bytes().all(|byte| byte < 0x7F) {
        return json;
    }
    let safe = |c: char| match c.is_control() && c != '\n' {
        true => format!("\\u{:04x}", u32::from(c)),
        false => c.to_string(),
    };
    json.chars().map(safe).collect()
}
