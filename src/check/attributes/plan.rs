//! The attributes from which a floor plan is drawn.

use super::arguments::{Arguments, word_of};
use crate::check::names::FnName;
use crate::program::{ClassAttributes, KeyId, PlanRole};
use crate::syntax::Diagnostic;
use crate::value::{ClassId, TypeId};

const ROLES: [(&str, PlanRole); 11] = [
    ("here", PlanRole::Here),
    ("crossing", PlanRole::Crossing),
    ("room", PlanRole::Room),
    ("from", PlanRole::From),
    ("to", PlanRole::To),
    ("one_way", PlanRole::OneWay),
    ("door", PlanRole::Door),
    ("lock", PlanRole::Lock),
    ("condition", PlanRole::Condition),
    ("timer", PlanRole::Timer),
    ("note", PlanRole::Note),
];

/// `@plan(room)`
pub(super) fn role(arguments: &mut Arguments, key: KeyId) -> Option<PlanRole> {
    use PlanRole::*;
    let (role, env) = (arguments.word(&ROLES)?, &arguments.checker.env);
    let key = &env.schema.keys[key];
    let is_entity = key.ty == TypeId::ERROR || env.schema.types.entity_class(key.ty).is_some();
    let home = match role {
        Here | Crossing if !is_entity || key.class != ClassId::WORLD => "a flag",
        Room | From | To if !is_entity => "a key",
        Here | Crossing | Room | From | To | OneWay | Door | Lock | Condition | Timer | Note => {
            return Some(role);
        }
    };
    let message = format!("this `@plan` belongs on {home} that holds an entity");
    arguments.fail(Diagnostic::error("misplaced", arguments.span, message))
}

/// `@passable_if(is_clear)`
pub(super) fn passable_if(arguments: &mut Arguments, class: &mut ClassAttributes) -> Option<()> {
    let (argument, checker) = (arguments.next()?, &arguments.checker);
    let named = word_of(argument).and_then(|name| checker.env.fn_named(checker.frame.class, name));
    if let Some(FnName::Method(method, function)) = named
        && checker.env.schema.functions[function].result == TypeId::BOOL
    {
        class.passable_if = Some(method);
        return Some(());
    }
    let message = "expected the name of a `fn` of this class that gives a bool";
    arguments.fail(Diagnostic::error("type-mismatch", argument.span, message))
}
