//! Attributes become typed data here, and nothing later reads their text.

mod arguments;
mod conditions;
mod placement;
mod plan;
mod table;
mod tries;

use std::sync::Arc;

use super::Env;
use crate::maps::Game;
use crate::program::{KeyAttributes, KeyId, KeyRole};
use crate::syntax::ast::Attribute;
use crate::value::{ClassId, Type, TypeId};
use arguments::Arguments;
pub use placement::Remarks;
pub(super) use placement::check_placement;
use table::{Entry, Rule};
pub(super) use tries::{action_choices, host_results};

/// The attributes that the table has, each with its entry. The others have been reported.
fn known(attributes: &[Attribute]) -> impl Iterator<Item = (&'static Entry, &Attribute)> {
    attributes.iter().filter_map(|attribute| Some((table::find(&attribute.name)?, attribute)))
}

/// Its base must have had its turn.
pub(super) fn of_class(env: &mut Env, class: ClassId, attributes: &[Attribute]) {
    let Some(base) = env.schema.classes[class].base else { return };
    let mut all = Arc::clone(&env.schema.classes[base].attributes);
    for (entry, attribute) in known(attributes) {
        let arguments = Arguments::new(env, class, entry, attribute, None);
        if let Rule::Class(read) = entry.rule {
            let all = Arc::make_mut(&mut all);
            arguments.read(|arguments| read(arguments, all));
        } else if let Rule::Trait(given) = entry.rule
            && let Some(condition) = arguments.read(Arguments::optional_condition)
        {
            let traits = &mut Arc::make_mut(&mut all).traits;
            traits.retain(|(inherited, _)| *inherited != given);
            traits.push((given, condition));
        }
    }
    env.schema.classes[class].attributes = all;
}

pub(super) fn of_key(env: &mut Env, key: KeyId, attributes: &[Attribute], game: Option<Game>) {
    let info = &env.schema.keys[key];
    let (class, ty, role) = (info.class, info.ty, info.role);
    let has_link = known(attributes).any(|(entry, _)| matches!(entry.rule, Rule::Link(_)));
    let mut all = KeyAttributes::default();
    for (entry, attribute) in known(attributes) {
        let arguments = |env| Arguments::new(env, class, entry, attribute, game);
        match entry.rule {
            Rule::Link(_) if !can_name_entities(env, ty) => {
                misplaced(env, attribute, "a key that holds names or entities");
            }
            Rule::LinkCondition(_) if !has_link => {
                misplaced(env, attribute, "a key that has a link, such as `@fires`");
            }
            Rule::Cues(_) if role != KeyRole::Rest && ty != TypeId::ERROR => {
                misplaced(env, attribute, "the list that is spelled `as \"*\"`");
            }
            Rule::Link(read) => all.purposes.extend(arguments(env).read(read)),
            Rule::LinkCondition(read) => {
                all.conditions.extend(arguments(env).read(read));
            }
            Rule::Cues(read) => all.cues = arguments(env).read(read),
            Rule::Key(read) => {
                arguments(env).read(|arguments| read(arguments, &mut all));
            }
            Rule::Plan => all.plan = arguments(env).read(|arguments| plan::role(arguments, key)),
            Rule::Allow
            | Rule::Fragment
            | Rule::Tries
            | Rule::Resumes
            | Rule::Since
            | Rule::Trait(_)
            | Rule::Class(_) => {}
        }
    }
    env.schema.keys[key].attributes = all;
}

fn can_name_entities(env: &Env, ty: TypeId) -> bool {
    match env.schema.types[ty] {
        Type::Error | Type::Text | Type::Target(_) | Type::Entity(_) => true,
        Type::Optional(inner) | Type::List(inner) => can_name_entities(env, inner),
        _ => false,
    }
}

fn misplaced(env: &mut Env, attribute: &Attribute, home: &str) {
    let message = format!("`@{}` belongs on {home}", attribute.name.text);
    env.report.error("misplaced", attribute.name.span, message);
}
