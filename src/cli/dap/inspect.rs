//! The stack, the variables and the values of expressions.

use serde_json::{Value as Json, json};

use super::{Adapter, Answer};
use crate::tools::session::{Completion, brief};
use crate::{EntityRef, Error, Value};

/// Something that the editor can unfold.
#[derive(Clone)]
pub enum Container {
    /// By its place in the stack.
    Frame(usize),
    Entities,
    /// With the Wire that names it, if it can be assigned.
    Value(Value, Option<String>),
}

/// A name, its value, and the Wire that names it.
type Child = (String, Value, Option<String>);

impl Adapter {
    /// Between handlers it has one frame, so that the editor still shows the variables.
    pub(super) fn stack(&mut self, args: &Json) -> Json {
        let frames = self.session.frames();
        let (total, mut shown) = (frames.len() + 1, vec![]);
        let range = range(&args["startFrame"], &args["levels"]);
        for (id, frame) in frames.iter().enumerate().filter(|(id, _)| range.contains(id)) {
            shown.push(json!({
                "id": id,
                "name": frame.name,
                "source": self.source(&frame.location.file),
                "line": frame.location.line - 1 + self.origin.line,
                "column": frame.location.column - 1 + self.origin.column,
            }));
        }
        if range.contains(&frames.len()) {
            let name = format!("tick {}", self.session.now());
            shown.push(json!({ "id": frames.len(), "name": name, "line": 0, "column": 0 }));
        }
        json!({ "stackFrames": shown, "totalFrames": total })
    }

    pub(super) fn scopes(&mut self, args: &Json) -> Json {
        let (id, mut scopes) = (args["frameId"].as_u64().unwrap_or(0) as usize, vec![]);
        if let Some(frame) = self.session.frames().get(id) {
            scopes.push(("Locals", Container::Frame(id)));
            scopes.extend(
                frame
                    .variables
                    .first()
                    .map(|this| ("Self", Container::Value(this.1.clone(), None))),
            );
        }
        let world = self.session.entities().into_iter().next();
        scopes.extend(world.map(|world| ("Flags", Container::Value(Value::Entity(world), None))));
        scopes.push(("Entities", Container::Entities));
        let describe = |(name, container)| json!({ "name": name, "variablesReference": self.refer_to(container), "expensive": name == "Entities" });
        json!({ "scopes": Json::from_iter(scopes.into_iter().map(describe)) })
    }

    fn refer_to(&mut self, container: Container) -> usize {
        self.containers.push(container);
        self.containers.len()
    }

    /// 0 for one that has nothing inside.
    fn refer_to_value(&mut self, value: Value, path: Option<String>) -> usize {
        match value {
            Value::Entity(_) | Value::List(_) | Value::Map(_) | Value::Struct { .. } => {
                self.refer_to(Container::Value(value, path))
            }
            _ => 0,
        }
    }

    fn children(&self, args: &Json) -> Result<Vec<Child>, String> {
        let index = args["variablesReference"].as_u64().and_then(|it| it.checked_sub(1));
        let container = index.and_then(|index| self.containers.get(index as usize));
        Ok(match container.ok_or("the level has moved on since")? {
            Container::Frame(id) => {
                let frame = self.session.frames().into_iter().nth(*id);
                frame
                    .into_iter()
                    .flat_map(|it| it.variables)
                    .map(|(name, value)| (name, value, None))
                    .collect()
            }
            Container::Entities => {
                let child =
                    |entity: EntityRef| (entity.label().into(), Value::Entity(entity), None);
                self.session.entities().into_iter().skip(1).map(child).collect()
            }
            Container::Value(value, path) => self.parts_of(value, path.as_deref()),
        })
    }

    fn parts_of(&self, value: &Value, path: Option<&str>) -> Vec<Child> {
        let child = |name: String, step: String, value: &Value| {
            (name, value.clone(), path.map(|path| format!("{path}{step}")))
        };
        let item = |key: String, value| child(format!("[{key}]"), format!("[{key}]"), value);
        match value {
            Value::Entity(entity) => {
                let owner =
                    if entity.id() == 0 { "world".into() } else { format!("#{}", entity.id()) };
                let key = |(name, value): (String, _)| {
                    (name.clone(), value, Some(format!("{owner}.{name}")))
                };
                self.session.keys_of(entity).into_iter().map(key).collect()
            }
            Value::List(items) => {
                items.iter().enumerate().map(|(at, one)| item(at.to_string(), one)).collect()
            }
            Value::Map(pairs) => {
                pairs.iter().map(|(key, one)| item(key.quoted().to_string(), one)).collect()
            }
            Value::Struct { fields, .. } => fields
                .iter()
                .map(|(name, one)| child(name.clone(), format!(".{name}"), one))
                .collect(),
            _ => vec![],
        }
    }

    pub(super) fn variables(&mut self, args: &Json) -> Answer {
        let (children, range) = (self.children(args)?, range(&args["start"], &args["count"]));
        let describe = |(name, value, path): Child| json!({ "name": name, "value": brief(&value), "variablesReference": self.refer_to_value(value, path) });
        let wanted = children.into_iter().take(range.end).skip(range.start);
        Ok(json!({ "variables": Json::from_iter(wanted.map(describe)) }))
    }

    pub(super) fn set_variable(&mut self, args: &Json) -> Answer {
        let child = self.children(args)?.into_iter().find(|child| args["name"] == child.0);
        let path = child.and_then(|child| child.2).ok_or("only keys and flags can be assigned")?;
        self.execute(format!("{path} = {}", args["value"].as_str().unwrap_or("")))?;
        // A game takes it in its own present, and a stop may be reached on the way.
        self.has_moved = self.session.is_attached() || self.has_reached_stop();
        let value = self.value_of(&path)?;
        Ok(
            json!({ "value": brief(&value), "variablesReference": self.refer_to_value(value, Some(path)) }),
        )
    }

    pub(super) fn evaluate(&mut self, args: &Json) -> Answer {
        let value = self.value_of(args["expression"].as_str().unwrap_or(""))?;
        Ok(
            json!({ "result": brief(&value), "variablesReference": self.refer_to_value(value, None) }),
        )
    }

    fn value_of(&mut self, expression: &str) -> Result<Value, String> {
        self.session.value_of(expression).map_err(|error| match error {
            Error::Invalid(errors) => {
                errors.into_iter().take(1).map(|error| error.message).collect()
            }
            error => error.to_string(),
        })
    }

    pub(super) fn completions(&self, args: &Json) -> Json {
        let column =
            (args["column"].as_u64().unwrap_or(0) as usize).saturating_sub(self.origin.column);
        let units = Vec::from_iter(args["text"].as_str().unwrap_or("").encode_utf16().take(column));
        let line = String::from_utf16_lossy(&units);
        let Completion::Words { start, words } = self.session.complete(&line) else {
            return json!({ "targets": [] });
        };
        let length = line[start..].encode_utf16().count();
        let target = |word| json!({ "label": word, "length": length });
        json!({ "targets": Json::from_iter(words.into_iter().map(target)) })
    }
}

/// A count of 0 stands for all.
fn range(start: &Json, count: &Json) -> std::ops::Range<usize> {
    let [start, count] = [start, count].map(|it| it.as_u64().unwrap_or(0) as usize);
    start..if count == 0 { usize::MAX } else { start.saturating_add(count) }
}
