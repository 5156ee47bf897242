//! The names that no placed entity need have, but that mean something in the run. They may hold `*`.

use tickwire_vm::sort::SharedSort;

use super::End;
use super::resolve::{KeyTarget, own_key};
use crate::check::tree::{Expr, ExprKind, Intrinsic};
use crate::flow::{Atom, Effect, Flow, Site};
use crate::lint::Level;
use crate::lint::level::text_of;
use crate::program::{Builtin, Home, Part, PlacedId};
use crate::value::{Text, TypeId, Value};

const NAME: Home = Home::Builtin(Builtin::Name);

/// They are sorted.
pub fn made_names(level: Level, flow: &Flow, key_targets: &[Vec<KeyTarget>]) -> Vec<Text> {
    let mut names = vec![];
    for entity in level.entities() {
        names.extend(given_by_class(level, entity));
        for held in &key_targets[entity.index()] {
            if let End::Name(name) = &held.end
                && level.schema.keys[held.key].attributes.gives_name
            {
                names.push(name.clone());
            }
        }
    }
    // The flow takes every pair of a map for one that may be read, so there attributes speak.
    let is_of_a_game = |site: &Site| level.is_game() && level.is_library(site.code.span);
    for site in flow.sites().iter().filter(|site| !is_of_a_game(site)) {
        match (site.effect, site.subjects()) {
            (Effect::Write(NAME), _) if let Some(part) = named_by_path(level, site) => {
                let index = level.schema.row_in(part.key).map_or("", |_| "[*]");
                let name = format!("*.{}{index}", part.word);
                names.extend((!site.is_dead).then(|| name.as_str().into()));
            }
            (Effect::Write(NAME), _) => names.extend(written(level, site)),
            (Effect::Spawn, &[new]) => {
                names.extend(text_of(flow.code.constant(new, NAME)).cloned())
            }
            _ => {}
        }
    }
    names.shared_sort();
    names.dedup();
    names
}

/// The part that a site names after its owner, which only the run knows for a spawned one.
fn named_by_path<'a>(level: Level<'a>, site: &Site) -> Option<&'a Part> {
    let function = &level.schema.functions[site.run.function];
    let class = &level.schema.classes[function.class];
    class.part.as_deref().filter(|_| class.about.span == Some(function.span))
}

/// The names that an entity's class makes special, and the one that a changer gives to others.
fn given_by_class(level: Level<'_>, entity: PlacedId) -> impl Iterator<Item = Text> {
    let attributes = level.attributes(entity);
    let is_name =
        |key: &Text| matches!(&*key.as_bytes().to_ascii_lowercase(), b"targetname" | b"name");
    let renames =
        attributes.change.filter(|keys| level.text(entity, keys.key).is_some_and(is_name));
    let given = renames.and_then(|keys| level.text(entity, keys.value?));
    attributes.special_names.iter().chain(given).cloned()
}

/// The flow leaves out the texts that a game may pass in, so it is asked only about keys.
fn written(level: Level, site: &Site) -> Vec<Text> {
    let (start, value) = match &site.code.kind {
        ExprKind::Assign { op, value, .. } => (if op.is_some() { "*" } else { "" }, &**value),
        ExprKind::Intrinsic { op: Intrinsic::Change, args } => ("", &args[3]),
        _ => ("", site.code),
    };
    if own_key(value).is_none() && !level.is_library(value.span) {
        return vec![[start.as_bytes(), &pattern(value)].concat().into()];
    }
    let name = |atom: &Atom| match atom {
        Atom::Text(text) | Atom::Pattern(text) => Some(Text::from(&**text)),
        Atom::AnyText => Some("*".into()),
        _ => None,
    };
    site.value.atoms().iter().filter_map(name).collect()
}

/// The names that an expression may give, with `*` for each part that is computed.
fn pattern(name: &Expr) -> Vec<u8> {
    let mut pattern = vec![];
    let mut pending = vec![name];
    while let Some(part) = pending.pop() {
        match &part.kind {
            ExprKind::Const(Value::Text(text)) => pattern.extend(text.as_bytes()),
            ExprKind::Concat(parts) => pending.extend(parts.iter().rev()),
            ExprKind::Binary { left, right, .. } if part.ty == TypeId::TEXT => {
                pending.extend([&**right, left])
            }
            _ => pattern.push(b'*'),
        }
    }
    pattern
}
