//! `bad-changevalue`: a change that is sure to be refused, because its target, key and action are
//! constants that do not fit. That is an unknown key, an action on the wrong type, or a division
//! by zero.
//!
//! It covers calls of `change`, and the entities of a class that says
//! `@change(target, key, action, value, keep, source)`: the names of its keys in those roles. It is
//! an error, but on a game's library, where it is a warning. A value that is read only in part,
//! such as `0,5`, gets the warning `junk-value`.

use rustc_hash::FxHashMap;
use tickwire_vm::sort::SharedSort;

use super::Level;
use crate::check::ByName;
use crate::check::tree::{Expr, ExprKind, Intrinsic};
use crate::program::{Builtin, ChangeKeys, Home, KeyId, KeyRole, PlacedId, Support};
use crate::syntax::{Diagnostic, Severity, Span, did_you_mean};
use crate::value::change::{self, Change, ChangeError, KeyKind};
use crate::value::escape::Shown;
use crate::value::{ClassId, Text, Type, Value, map_text};

/// What is known of a change before the run. Each part comes with where it is written.
struct KnownChange<'a> {
    key: (&'a Text, Span),
    action: (Option<Change>, Span),
    value: (Option<&'a [u8]>, Span),
    kept_axes: Option<i64>,
}

/// Whether another entity reads or rewrites this key of this one.
type IsAccessed<'a> = &'a dyn Fn(PlacedId, KeyId) -> bool;

pub fn find(level: Level, by_name: &ByName, is_accessed: IsAccessed) -> Vec<Diagnostic> {
    let mut found = vec![];
    for (_, function, body) in level.own_functions() {
        body.code.walk(&mut |expr| {
            if let ExprKind::Intrinsic { op: Intrinsic::Change, args } = &expr.kind {
                found.extend(call(level, function.class, args));
            }
        });
    }
    let mut targets = Targets::default();
    for entity in level.entities() {
        let Some(keys) = level.attributes(entity).change else { continue };
        let Some(mut finding) = changer(level, by_name, is_accessed, entity, keys, &mut targets)
        else {
            continue;
        };
        if level.is_game() {
            finding.message = format!("{}: {}", level.describe(entity), finding.message);
        }
        found.push(finding);
    }
    if level.is_game() {
        for finding in &mut found {
            finding.severity = Severity::Warning;
        }
    }
    found
}

fn call(level: Level, own_class: ClassId, args: &[Expr]) -> Option<Diagnostic> {
    let [entity, key, action, value, axes] = args else { return None };
    let entity = match entity.bare().kind {
        ExprKind::Placed(entity) => entity,
        ExprKind::This => level.schema.classes[own_class].only_for?,
        _ => return None,
    };
    let text =
        |arg| if let Some(Value::Text(text)) = Expr::as_constant(arg) { Some(text) } else { None };
    let known = KnownChange {
        key: (text(key)?, key.span),
        action: (action.as_constant().and_then(action_of), action.span),
        value: (text(value).map(Text::as_bytes), value.span),
        kept_axes: axes.as_constant().and_then(Value::as_int),
    };
    check_change(level, entity, &known)
}

/// For each name, one entity of each class that it matches.
type Targets<'a> = FxHashMap<&'a Text, Vec<PlacedId>>;

fn changer<'a>(
    level: Level<'a>,
    by_name: &ByName,
    is_accessed: IsAccessed,
    entity: PlacedId,
    keys: ChangeKeys,
    targets: &mut Targets<'a>,
) -> Option<Diagnostic> {
    let is_fixed = |&key: &KeyId| {
        !level.is_computed(entity, key) && !is_accessed(entity, level.own_key(entity, key))
    };
    let fixed = |key| Some(key).filter(is_fixed);
    let at = |key| level.span_of(entity, key);
    let action = fixed(keys.action).map(|key| level.value(entity, key));
    if let Some(number) = action.flatten().and_then(|it| unknown_action(level, keys.action, it)) {
        let message = ChangeError::UnknownAction(number).to_string();
        return Some(Diagnostic::error("bad-changevalue", at(keys.action), message));
    }
    let is_literal = keys.source.is_none_or(|key| is_fixed(&key) && level.number(entity, key) == 0);
    let literal = keys.value.filter(|key| is_literal && is_fixed(key));
    let action = action.and_then(|it| it.map_or(Some(Change::Replace), action_of));
    let value = literal.map(|key| level.text(entity, key).map_or(&[][..], Text::as_bytes));
    let known = KnownChange {
        key: (level.text(entity, fixed(keys.key)?)?, at(keys.key)),
        action: (action, at(keys.action)),
        value: (value, keys.value.map_or(level.head_of(entity), at)),
        kept_axes: keys.keep.filter(is_fixed).map(|key| level.number(entity, key)),
    };
    let name = level.text(entity, fixed(keys.target)?)?;
    let matches = targets.entry(name).or_insert_with(|| {
        let mut matches: Vec<_> = by_name.named(name.as_bytes()).collect();
        matches.shared_sort_by_key(|&target| level.class_of(target));
        matches.dedup_by_key(|target| level.class_of(*target));
        matches
    });
    matches.iter().find_map(|&target| check_change(level, target, &known))
}

fn unknown_action(level: Level, key: KeyId, action: &Value) -> Option<i64> {
    let Type::Enum(actions) = level.schema.types[level.schema.keys[key].ty] else { return None };
    let known = &level.schema.types.enums[actions].variants;
    action.as_int().filter(|&number| known.iter().all(|known| known.1 != number))
}

/// Whether a key that no class spells may exist all the same.
fn may_have(level: Level, target: PlacedId, key: &[u8], has_near_miss: bool) -> bool {
    let mut pairs = level.written(target).iter().flat_map(|set| &set.pair);
    // A library lists every key only for the classes that were recorded.
    let is_complete = level.attributes(target).support == Some(Support::Recorded);
    key.starts_with(b"$")
        || pairs.any(|(spelling, _)| spelling.as_bytes().eq_ignore_ascii_case(key))
        || !(is_complete || has_near_miss)
}

/// A game's own enum names its actions as `Change` does, and may number them otherwise.
pub fn action_of(value: &Value) -> Option<Change> {
    let Value::Enum { name, .. } = value else { return None };
    Change::ALL.into_iter().find(|action| action.to_string() == *name)
}

fn check_change(level: Level, target: PlacedId, known: &KnownChange) -> Option<Diagnostic> {
    let class = &level.schema.classes[level.class_of(target)];
    let keys = || class.keys.iter().map(|&key| &level.schema.keys[key]);
    let (wanted, label) = (known.key.0.as_bytes(), level.label(target));
    let spelled = keys().rfind(|key| key.is_spelled(wanted));
    let error = |at, message: String| Diagnostic::error("bad-changevalue", at, message);
    let Some(key) = spelled.or_else(|| keys().rfind(|key| key.is_named(wanted))) else {
        let spellings =
            keys().filter_map(|key| str::from_utf8(key.spelling.as_ref()?.as_bytes()).ok());
        let hint =
            did_you_mean(&known.key.0.to_str(), keys().map(|key| &key.name[..]).chain(spellings));
        if keys().any(|key| key.role == KeyRole::Rest)
            && may_have(level, target, wanted, hint.is_some())
        {
            return None;
        }
        let message = format!("`{label}` has no key {}", Shown(wanted));
        return Some(Diagnostic { hint, ..error(known.key.1, message) });
    };
    let refusal = |at, why: &dyn std::fmt::Display| {
        error(at, format!("`{label}.{}` cannot be changed so: {why}", key.name))
    };
    if key.home == Home::Builtin(Builtin::Id) {
        return Some(refusal(known.key.1, &"it is the order of creation"));
    }
    let ty = &level.schema.types[key.ty];
    match change::must_fail(ty, known.action.0?, known.value.0, known.kept_axes) {
        Some(why @ ChangeError::Unchangeable) => Some(refusal(known.key.1, &why)),
        Some(why @ ChangeError::Mismatch(..)) => Some(refusal(known.action.1, &why)),
        Some(why) => Some(refusal(known.value.1, &why)),
        None => junk(KeyKind::of(ty)?, known.value.0?, known.value.1),
    }
}

fn junk(kind: KeyKind, text: &[u8], at: Span) -> Option<Diagnostic> {
    let is_junk = match kind {
        KeyKind::Int => map_text::read_int(text).is_junk(),
        KeyKind::Float | KeyKind::Time => map_text::read_float(text).is_junk(),
        KeyKind::Vec3 => map_text::read_vec3(text).is_junk(),
        KeyKind::Bool => map_text::read_bool(text).is_junk(),
        KeyKind::Text => false,
    };
    let message = || format!("{} is read as {kind}, and part of it is ignored", Shown(text));
    is_junk.then(|| Diagnostic::warning("junk-value", at, message()))
}
