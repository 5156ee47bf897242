//! A level's entities as the pairs of a map. Whatever a map cannot hold is an error.

use rustc_hash::FxHashMap;

use super::{Declared, entities, own_decls};
use crate::check::{Checked, Written};
use crate::load::Loaded;
use crate::maps::write::{Entity, Pair};
use crate::program::{Builtin, Home, KeyId, KeyRole, Schema};
use crate::syntax::ast::{BinaryOp, Decl, DeclKind, Expr, ExprKind, TimeUnit, UnaryOp};
use crate::syntax::{Diagnostic, FileKind, Span, deeper};
use crate::value::map_text::{FloatText, TimeText, Vec3Text};
use crate::value::{ClassId, Text, TypeId, Value};

/// Keys, each with its text.
type Pairs = Vec<(Vec<u8>, Vec<u8>)>;

/// The entities of a level on a game's library, for [`crate::maps::write`].
pub fn export(loaded: &Loaded, checked: &Checked, errors: &mut Vec<Diagnostic>) -> Vec<Entity> {
    let entities = entities(loaded, checked);
    let consts = own_decls(loaded).filter_map(|decl| match &decl.kind {
        DeclKind::Const { name, value, .. } => Some((&name.text[..], value)),
        _ => None,
    });
    let names = entities.iter().filter_map(|entity| {
        Some((entity.placed.identifier.as_deref()?, constant(entity, Builtin::Name.key())?))
    });
    let exporter = Exporter {
        loaded,
        schema: &checked.schema,
        consts: consts.collect(),
        names: names.collect(),
    };

    let members = entities.iter().flat_map(|entity| &entity.syntax.members);
    errors.extend(own_decls(loaded).filter_map(|decl| unexportable(decl, true)));
    errors.extend(members.filter_map(|decl| unexportable(decl, false)));
    let exported = entities.iter().map(|entity| exporter.entity(entity, errors)).collect();
    errors.sort_by_key(|error| error.span);
    exported
}

fn cannot_hold(what: impl std::fmt::Display, span: Span) -> Diagnostic {
    Diagnostic::error("cannot-export", span, format!("a map cannot hold {what}"))
}

/// Tests and constants leave no trace in a map, and need none.
fn unexportable(decl: &Decl, is_top_level: bool) -> Option<Diagnostic> {
    const USE_ENTITIES: &str = "build this from the game's entities, such as `trigger_relay`";
    let (kind, name) = match &decl.kind {
        DeclKind::Class(class) => ("the class", &class.name),
        DeclKind::Flag { name, .. } => ("the flag", name),
        DeclKind::Fn(function) => ("the function", &function.name),
        DeclKind::Key { name, .. } => ("the new key", name),
        DeclKind::Input(input) if input.is_action => ("the action", &input.name),
        DeclKind::Input(input) => ("the input handler", &input.name),
        DeclKind::Output { name, .. } => ("the output", name),
        DeclKind::Reaction { trigger, .. } => ("the handler for", &trigger.output),
        DeclKind::State { name, .. } => ("the state", name),
        DeclKind::Every { .. } => {
            return Some(cannot_hold("an `every`", decl.span).hint(USE_ENTITIES));
        }
        DeclKind::When { .. } => {
            return Some(cannot_hold("a `when`", decl.span).hint(USE_ENTITIES));
        }
        DeclKind::Set { .. } | DeclKind::Pair { .. } if is_top_level => {
            let error = cannot_hold("a key that stands outside any entity", decl.span);
            return Some(error.hint("move it into `entity world: worldspawn { }`"));
        }
        _ => return None,
    };
    Some(cannot_hold(format_args!("{kind} `{}`", name.text), name.span).hint(USE_ENTITIES))
}

fn constant<'a>(entity: &Declared<'a>, key: KeyId) -> Option<&'a Value> {
    entity.placed.constants.iter().find(|constant| constant.0 == key).map(|constant| &constant.1)
}

struct Exporter<'a> {
    loaded: &'a Loaded,
    schema: &'a Schema,
    consts: FxHashMap<&'a str, &'a Expr>,
    /// Each entity's name, by its identifier.
    names: FxHashMap<&'a str, &'a Value>,
}

impl Exporter<'_> {
    fn entity(&self, entity: &Declared, errors: &mut Vec<Diagnostic>) -> Entity {
        let span = entity.syntax.name.span;
        errors.extend(
            entity.syntax.condition.iter().map(|test| cannot_hold("an entity's `if`", test.span)),
        );
        let values = entity.syntax.members.iter().filter_map(|member| match &member.kind {
            DeclKind::Set { value, .. } | DeclKind::Pair { value, .. } => {
                Some((member.span, value))
            }
            _ => None,
        });
        let values: FxHashMap<_, _> = values.collect();

        let mut pairs = vec![];
        let mut add = |found: Result<Pairs, Box<Diagnostic>>, span| match found {
            Ok(found) => {
                let is_string =
                    values.get(&span).is_some_and(|value| matches!(value.kind, ExprKind::Text(_)));
                let pair = |(key, value)| Pair { key, value, is_string, span };
                pairs.extend(found.into_iter().map(pair));
            }
            Err(error) => errors.push(*error),
        };
        add(self.heading(entity), span);
        for written in entity.written {
            if let Some((key, value)) = &written.pair {
                add(Ok(vec![(key.as_bytes().into(), value.as_bytes().into())]), written.span);
            } else if let (Some(key), Some(value)) = (written.key, values.get(&written.span)) {
                add(self.setting(entity, key, value), written.span);
            }
        }
        Entity { pairs, span }
    }

    /// The pairs that the head of a declaration stands for.
    fn heading(&self, entity: &Declared) -> Result<Pairs, Box<Diagnostic>> {
        let sets = |builtin, verbatim_too: bool| {
            entity.written.iter().any(|Written { key, pair, .. }| {
                key.is_some_and(|key| self.schema.keys[key].home == Home::Builtin(builtin))
                    && (verbatim_too || pair.is_none())
            })
        };
        let mut pairs = vec![];
        if !sets(Builtin::Classname, false) {
            let classname = self.classname(entity)?;
            pairs.extend((!classname.is_empty()).then(|| (b"classname".into(), classname)));
        }
        let identifier = &entity.syntax.name.text;
        if !sets(Builtin::Name, true) && identifier != "_" && identifier != "world" {
            pairs.push((b"targetname".into(), identifier.clone().into()));
        }
        Ok(pairs)
    }

    fn classname(&self, entity: &Declared) -> Result<Vec<u8>, Box<Diagnostic>> {
        let name = &entity.syntax.name;
        let refuse = |what: String| {
            let error = match &name.text[..] {
                "_" => cannot_hold(format_args!("this entity, {what}"), name.span),
                word => cannot_hold(format_args!("`{word}`, {what}"), name.span),
            };
            error.hint("give it one of the game's classes, such as `info_target`").into()
        };
        let Some(written) = &entity.syntax.class else {
            let is_world = entity.placed.class == ClassId::WORLD;
            return if is_world {
                Ok(b"worldspawn".into())
            } else {
                Err(refuse("which has no class".into()))
            };
        };
        let mut lineage =
            self.schema.lineage(entity.placed.class).map(|id| &self.schema.classes[id]);
        let class = lineage.find(|class| class.only_for.is_none());
        let file =
            class.and_then(|class| class.about.span).map(|at| self.loaded.sources.file(at.file));
        let text = Text::decode(&written.bytes);
        if file.is_none_or(|file| file.kind != FileKind::Library || file.name == "std.logic") {
            return Err(refuse(format!("since the game has no class `{text}`")));
        }
        let is_quoted = self.loaded.sources.text(written.span).starts_with('"');
        let is_helper =
            |name: &str| !is_quoted && name == text && name.starts_with(char::is_uppercase);
        if class.is_some_and(|class| is_helper(&class.name)) {
            return Err(refuse(format!("since `{text}` stands for many classnames")));
        }
        Ok(written.bytes.clone())
    }

    fn setting(
        &self,
        entity: &Declared,
        id: KeyId,
        source: &Expr,
    ) -> Result<Pairs, Box<Diagnostic>> {
        let key = &self.schema.keys[id];
        let refuse = |what: &str| cannot_hold(format_args!("{what} `{}`", key.name), source.span);
        if key.spelling.is_none() && key.role != KeyRole::Rest {
            return Err(refuse("the key").hint("the game has no such key").into());
        }
        let named = || match &source.kind {
            ExprKind::Name(identifier) => self.names.get(&identifier[..]).copied(),
            _ => None,
        };
        let value = constant(entity, id).or_else(named);
        let unrounded = (key.ty == TypeId::TIME).then(|| self.seconds(source)).flatten();
        let pairs = match (&key.spelling, unrounded) {
            (Some(spelling), Some(seconds)) => {
                Some(vec![(spelling.as_bytes().into(), FloatText(seconds).to_string().into())])
            }
            (Some(spelling), None) => value
                .and_then(|value| self.text(value))
                .map(|text| vec![(spelling.as_bytes().into(), text)]),
            (None, _) => value.and_then(|value| self.other_pairs(value)),
        };
        pairs.ok_or_else(|| refuse("a computed value for").hint("write a constant").into())
    }

    fn other_pairs(&self, list: &Value) -> Option<Pairs> {
        let Value::List(items) = list else { return None };
        let pair = |item: &Value| match item {
            Value::Struct { fields, .. } => {
                Some((self.text(&fields[0].1)?, self.text(&fields[1].1)?))
            }
            _ => None,
        };
        items.iter().map(pair).collect()
    }

    fn text(&self, value: &Value) -> Option<Vec<u8>> {
        let text = match value {
            Value::Text(text) | Value::Target(text) => return Some(text.as_bytes().into()),
            Value::None => String::new(),
            Value::Bool(truth) => u8::from(*truth).to_string(),
            Value::Int(number) | Value::Enum { number, .. } | Value::Bits { number, .. } => {
                number.to_string()
            }
            Value::Float(number) => FloatText(*number).to_string(),
            Value::Vec3(vector) => Vec3Text(*vector).to_string(),
            Value::Time(ticks) => {
                TimeText { ticks: *ticks, rate: self.schema.tickrate }.to_string()
            }
            _ => return None,
        };
        Some(text.into())
    }

    /// A time or a factor as the source has it, before any rounding to ticks.
    fn seconds(&self, expr: &Expr) -> Option<f64> {
        self.evaluate(expr, &mut 10_000)
    }

    /// Constants that each use the one before twice would take for ever without the budget.
    fn evaluate(&self, expr: &Expr, budget: &mut u32) -> Option<f64> {
        *budget = budget.checked_sub(1)?;
        let mut inner = |expr| deeper(|| self.evaluate(expr, budget));
        let exact = match &expr.kind {
            ExprKind::Int(number) => *number as f64,
            ExprKind::Float(number) => *number,
            ExprKind::Time { amount, unit } => match unit {
                TimeUnit::Seconds => amount.parse().ok()?,
                TimeUnit::Milliseconds => format!("{amount}e-3").parse().ok()?,
                TimeUnit::Ticks => amount.parse::<f64>().ok()? / f64::from(self.schema.tickrate),
            },
            ExprKind::Name(name) => inner(self.consts.get(&name[..])?)?,
            ExprKind::Call { name, args } if name.text == "seconds" => inner(args.first()?)?,
            ExprKind::Unary { op: UnaryOp::Negate, operand } => -inner(operand)?,
            ExprKind::Binary { op, left, right } => {
                let are_whole = [left, right].map(|side| matches!(side.kind, ExprKind::Int(_)));
                let (left, right) = (inner(left)?, inner(right)?);
                let result = match op {
                    BinaryOp::Add => left + right,
                    BinaryOp::Sub => left - right,
                    BinaryOp::Mul => left * right,
                    BinaryOp::Div if are_whole != [true; 2] => left / right,
                    _ => return None,
                };
                // To the nanosecond, so that `0.1s + 0.2s` is 0.3.
                (result * 1e9).round() / 1e9
            }
            _ => return None,
        };
        Some(exact).filter(|exact| exact.is_finite())
    }
}
