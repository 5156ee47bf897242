//! The library's data as Wire values, so that a binding needs only one decoder. docs/c.md lists the
//! fields.

use std::path::Path;

use serde_json::Value as Json;
use tickwire::tools::search::{Outlook, Prospect};
use tickwire::tools::{Converted, Output};
use tickwire::{Diagnostic, Event, EventKind, FaultKind, Location, Value};

/// A struct's fields.
macro_rules! fields {
    ($($name:ident: $value:expr),* $(,)?) => {
        vec![$((String::from(stringify!($name)), tickwire::Value::from($value))),*]
    };
}

macro_rules! record {
    ($name:ident { $($fields:tt)* }) => {
        tickwire::Value::Struct {
            name: stringify!($name).into(),
            fields: $crate::records::fields!($($fields)*),
        }
    };
}

pub(crate) use {fields, record};

pub fn list(items: impl IntoIterator<Item: Into<Value>>) -> Value {
    Value::List(items.into_iter().map(Into::into).collect())
}

pub fn bytes(bytes: &[u8]) -> Value {
    Value::Text(bytes.into())
}

pub fn path(path: &Path) -> Value {
    path.to_string_lossy().as_ref().into()
}

pub fn count(count: usize) -> i64 {
    count.try_into().unwrap_or(i64::MAX)
}

pub fn location(at: &Location) -> Value {
    record!(Location { file: &*at.file, line: count(at.line), column: count(at.column) })
}

pub fn diagnostics(all: &[Diagnostic]) -> Value {
    list(all.iter().map(|it| {
        let note =
            |(at, text): &(_, String)| record!(Note { location: location(at), text: &**text });
        record!(Diagnostic {
            text: it.to_string(),
            severity: it.severity.to_string(),
            code: it.code,
            message: &*it.message,
            hint: it.hint.clone(),
            location: location(&it.location),
            end: location(&it.end),
            notes: list(it.notes.iter().map(note)),
            limit: it.limit.map(|limit| limit.name()),
        })
    }))
}

pub fn event(event: &Event, at: Option<&Location>) -> Value {
    let (kind, own) = match event.kind.clone() {
        EventKind::Fire { target, by_name, input, args, caller, activator, matches, .. } => {
            let own = fields!(
                target: target, by_name: by_name, input: input, args: args,
                caller: caller, activator: activator, matches: list(matches),
            );
            ("fire", own)
        }
        EventKind::Emit { entity, output, args, .. } => {
            ("emit", fields!(entity: entity, output: output, args: args))
        }
        EventKind::Set { entity, key, old, new, .. } => {
            ("set", fields!(entity: entity, key: key, old: old, new: new))
        }
        EventKind::State { entity, old, new, .. } => {
            ("state", fields!(entity: entity, old: old, new: new))
        }
        EventKind::Spawn { entity, class, .. } => ("spawn", fields!(entity: entity, class: class)),
        EventKind::Remove { entity, class, .. } => {
            ("remove", fields!(entity: entity, class: class))
        }
        EventKind::Print(message) => ("print", fields!(message: message)),
        EventKind::Host { name, args, .. } => ("host", fields!(name: name, args: args)),
        EventKind::Fault { kind, message, chain, omitted, .. } => {
            let (cause, limit) = match kind {
                FaultKind::Limit(limit) => ("limit", Some(limit.name())),
                FaultKind::Flood => ("flood", None),
                _ => ("code", None),
            };
            let links = chain.into_iter();
            let chain =
                list(links.map(|it| record!(Link { entity: it.entity, function: it.function })));
            let own = fields!(
                message: message, cause: cause, limit: limit, chain: chain, omitted: count(omitted),
            );
            ("fault", own)
        }
        _ => ("other", vec![]),
    };
    let mut fields = fields!(
        kind: kind, tick: event.tick, depth: i64::from(event.depth),
        text: event.kind.to_string(), location: at.map(location),
    );
    fields.extend(own);
    Value::Struct { name: "Event".into(), fields }
}

pub fn output(output: &Output) -> Value {
    let stops = output.stops.iter().map(|stop| {
        let at = stop.location.as_ref().map(location);
        record!(Stop { number: count(stop.number), tick: stop.tick, location: at })
    });
    let files = output.files.iter().map(|(name, content)| (path(name), bytes(content)));
    record!(Output {
        text: &*output.text,
        events: list(output.events.iter().map(|it| event(&it.event, it.location.as_ref()))),
        answer: list(output.answer.clone()),
        stops: list(stops),
        diagnostics: diagnostics(&output.diagnostics),
        notes: list(output.notes.clone()),
        files: Value::Map(files.collect()),
    })
}

pub fn converted(file: &Converted) -> Value {
    record!(Converted { bytes: bytes(&file.bytes), diagnostics: diagnostics(&file.diagnostics) })
}

pub fn outlook(outlook: &Outlook) -> Value {
    let (prospect, steps, reasons) = match &outlook.prospect {
        Prospect::Winnable(win) => ("winnable", &win.steps[..], vec![]),
        Prospect::Lost => ("lost", &[][..], vec![]),
        Prospect::Unknown(reasons) => ("unknown", &[][..], reasons.clone()),
    };
    record!(Outlook {
        text: outlook.to_string(),
        goal: &*outlook.goal,
        prospect: prospect,
        steps: list(steps.iter().map(|step| &*step.command)),
        reasons: list(reasons),
        assumptions: list(outlook.assumptions.clone()),
    })
}

/// An object becomes a struct without a name.
pub fn json(json: Json) -> Value {
    match json {
        Json::Null => Value::None,
        Json::Bool(value) => value.into(),
        Json::Number(number) => number.as_i64().map_or_else(|| number.as_f64().into(), Value::Int),
        Json::String(text) => text.into(),
        Json::Array(items) => list(items.into_iter().map(self::json)),
        Json::Object(fields) => {
            let fields = fields.into_iter().map(|(name, value)| (name, self::json(value)));
            Value::Struct { name: String::new(), fields: fields.collect() }
        }
    }
}
