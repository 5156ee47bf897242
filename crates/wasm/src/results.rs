//! Errors, diagnostics, events and reports as JSON, in the forms of `web/package/types.ts`.

use std::path::PathBuf;

use serde_json::{Value as Json, json};
use tickwire::tools::Output;
use tickwire::tools::search::{Report, Step};
use tickwire::{Diagnostic, Error, Event, EventKind, FaultKind, Location};
use tickwire_vm::runtime::trace;

use crate::values::{write, write_all, write_entity};

pub type Result<T> = std::result::Result<T, Failure>;

/// It is thrown as a `TickwireError`.
pub struct Failure(pub Json);

impl Failure {
    pub fn new(kind: &str, message: impl ToString) -> Self {
        Self(json!({ "kind": kind, "message": message.to_string(), "diagnostics": [] }))
    }
}

impl From<Error> for Failure {
    fn from(error: Error) -> Self {
        let kind = match &error {
            Error::Unreadable { cause, .. } => {
                return Self::new("Unreadable", format_args!("{error}: {cause}"));
            }
            Error::Invalid(errors) => {
                let mut failure = Self::new("Invalid", &error);
                failure.0["diagnostics"] = diagnostics(errors);
                return failure;
            }
            Error::Options(_) => "Options",
            Error::Foreign(_) => "Foreign",
            Error::Host(_) => "Host",
            Error::NotFound(_) => "NotFound",
            Error::Value(_) => "Value",
            Error::Save(_) => "Save",
            _ => "Usage",
        };
        Self::new(kind, error)
    }
}

/// An argument of the wrong type. Its place in the request would mean nothing to the caller.
impl From<serde_json::Error> for Failure {
    fn from(error: serde_json::Error) -> Self {
        let message = error.to_string();
        Self::new("Usage", message.rsplit_once(" at line ").map_or(&*message, |parts| parts.0))
    }
}

pub fn location(Location { file, line, column, .. }: &Location) -> Json {
    json!({ "file": file, "line": line, "column": column })
}

pub fn paths(all: &[PathBuf]) -> Json {
    all.iter().map(|path| path.to_string_lossy()).collect()
}

pub fn diagnostics(all: &[Diagnostic]) -> Json {
    all.iter().map(diagnostic).collect()
}

fn diagnostic(one: &Diagnostic) -> Json {
    let notes =
        one.notes.iter().map(|(at, text)| json!({ "location": location(at), "text": text }));
    let site = one.site.as_ref().map(|site| {
        json!({ "entity": site.entity, "classname": site.classname, "key": site.key, "value": site.value })
    });
    json!({
        "severity": one.severity.to_string(), "code": one.code, "message": one.message,
        "hint": one.hint, "location": location(&one.location), "end": location(&one.end),
        "notes": Json::from_iter(notes),
        "excerpts": Json::from_iter(one.excerpts.iter().map(|excerpt| json!(excerpt.parts()))),
        "kind": format!("{:?}", one.kind), "limit": one.limit.map(|limit| limit.name()), "site": site,
    })
}

/// The fields that hold values are apart, since JavaScript has to convert those.
pub fn event(event: &Event) -> Json {
    let (mut plain, values) = match &event.kind {
        EventKind::Fire { target, by_name, input, args, caller, activator, matches, .. } => (
            json!({ "target": target.to_str(), "byName": by_name, "input": input }),
            json!({
                "args": write_all(args), "caller": caller.as_ref().map(write_entity),
                "activator": activator.as_ref().map(write_entity),
                "matches": Json::from_iter(matches.iter().map(write_entity)),
            }),
        ),
        EventKind::Emit { entity, output, args, .. } => (
            json!({ "output": output }),
            json!({ "entity": write_entity(entity), "args": write_all(args) }),
        ),
        EventKind::Set { entity, key, old, new, .. } => (
            json!({ "key": key }),
            json!({ "entity": write_entity(entity), "old": write(old), "new": write(new) }),
        ),
        EventKind::State { entity, old, new, .. } => {
            (json!({ "old": old, "new": new }), json!({ "entity": write_entity(entity) }))
        }
        EventKind::Spawn { entity, class, .. } | EventKind::Remove { entity, class, .. } => {
            (json!({ "class": class.to_str() }), json!({ "entity": write_entity(entity) }))
        }
        EventKind::Host { name, args, .. } => {
            (json!({ "name": name }), json!({ "args": write_all(args) }))
        }
        EventKind::Fault { kind, message, chain, omitted, .. } => {
            let (cause, limit) = match kind {
                FaultKind::Limit(limit) => ("Limit".into(), Some(limit.name())),
                other => (format!("{other:?}"), None),
            };
            let chain =
                chain.iter().map(|it| json!({ "entity": it.entity, "function": it.function }));
            let plain = json!({
                "cause": cause, "limit": limit, "message": message,
                "chain": Json::from_iter(chain), "omitted": omitted,
            });
            (plain, json!({}))
        }
        plain => (trace::fields(plain), json!({})),
    };
    plain["kind"] = trace::kind(&event.kind).into();
    plain["tick"] = event.tick.into();
    plain["depth"] = event.depth.into();
    plain["description"] = event.kind.to_string().into();
    plain["span"] = json!(event.span.map(|span| [span.file.0, span.start, span.end]));
    json!([plain, values])
}

pub fn output(output: &Output) -> Json {
    let events = output.events.iter().map(|traced| {
        let at = traced.location.as_ref().map(location);
        json!({ "event": event(&traced.event), "location": at, "line": traced.line })
    });
    let stops = output.stops.iter().map(|stop| {
        let at = stop.location.as_ref().map(location);
        json!({ "number": stop.number, "tick": stop.tick, "location": at })
    });
    let files = output.files.iter().map(|(path, bytes)| json!([path.to_string_lossy(), bytes]));
    json!({
        "events": Json::from_iter(events), "answer": output.answer, "text": output.text,
        "stops": Json::from_iter(stops), "diagnostics": diagnostics(&output.diagnostics),
        "notes": output.notes, "files": Json::from_iter(files),
    })
}

pub fn report(report: &Report) -> Json {
    let steps = |steps: &[Step]| {
        let step =
            |it: &Step| json!({ "command": it.command, "note": it.note, "faults": it.faults });
        Json::from_iter(steps.iter().map(step))
    };
    let findings = report.findings.iter().map(|it| {
        json!({
            "kind": it.kind, "name": it.name, "steps": steps(&it.steps), "file": it.file,
            "line": it.line, "details": it.details, "isDoubted": it.is_doubted,
            "isShortest": it.is_shortest, "script": it.script, "text": it.to_string(),
        })
    });
    let wins = report.wins.iter().map(|it| {
        json!({
            "name": it.name, "steps": steps(&it.steps), "isDoubted": it.is_doubted,
            "isShortest": it.is_shortest, "script": it.script,
        })
    });
    let grew = (report.grew.iter())
        .map(|it| json!({ "name": it.name, "values": it.values, "place": it.place, "keptFor": it.kept_for }));
    json!({
        "verdict": report.verdict, "states": report.states, "stuckStates": report.stuck_states,
        "findings": Json::from_iter(findings), "wins": Json::from_iter(wins),
        "reasons": report.reasons, "unmodelled": report.unmodelled, "grew": Json::from_iter(grew),
        "assumptions": report.assumptions, "grain": report.grain,
        "ignoresWalls": report.ignores_walls, "reduction": report.reduction,
        "summary": report.summary(), "text": report.to_string(),
    })
}
