//! Attributes become typed data here, and nothing later reads their text.

mod arguments;
mod conditions;
mod placement;
mod table;
mod tries;

use std::sync::Arc;

use super::Checker;
use super::code::{Frame, Role};
use crate::maps::Game;
use crate::program::{Condition, KeyAttributes, KeyId, KeyRole};
use crate::syntax::ast::Attribute;
use crate::value::{ClassId, Type, TypeId};
use arguments::Arguments;
pub use placement::Remarks;
use table::{Entry, Rule};

/// The attributes that the table has, each with its entry. The others have been reported.
fn known(attributes: &[Attribute]) -> impl Iterator<Item = (&'static Entry, &Attribute)> {
    attributes.iter().filter_map(|attribute| Some((table::find(&attribute.name)?, attribute)))
}

impl Checker<'_> {
    /// Checks what has no `self`, but may name the constants of a class.
    fn in_class<T>(&mut self, class: ClassId, check: impl FnOnce(&mut Self) -> T) -> T {
        let frame = Frame::new(class, None, Role::Constant, "attribute".into());
        let outer = std::mem::replace(&mut self.frame, frame);
        let result = check(self);
        self.frame = outer;
        result
    }

    fn read_attribute<T>(
        &mut self,
        class: ClassId,
        (entry, attribute): (&'static Entry, &Attribute),
        game: Option<Game>,
        reader: impl FnOnce(&mut Arguments) -> Option<T>,
    ) -> Option<T> {
        self.in_class(class, |checker| Arguments::new(checker, entry, attribute, game).read(reader))
    }

    /// Its base must have had its turn.
    pub(super) fn class_attributes(&mut self, class: ClassId, attributes: &[Attribute]) {
        let Some(base) = self.schema.classes[class].base else { return };
        let mut all = Arc::clone(&self.schema.classes[base].attributes);
        for said in known(attributes) {
            match said.0.rule {
                Rule::Trait(given) => {
                    let condition = self.read_attribute(class, said, None, |arguments| {
                        if arguments.is_empty() {
                            Some(Condition::Always)
                        } else {
                            arguments.condition()
                        }
                    });
                    if let Some(condition) = condition {
                        let traits = &mut Arc::make_mut(&mut all).traits;
                        traits.retain(|(inherited, _)| *inherited != given);
                        traits.push((given, condition));
                    }
                }
                Rule::Class(read) => {
                    let all = Arc::make_mut(&mut all);
                    self.read_attribute(class, said, None, |arguments| read(arguments, all));
                }
                _ => {}
            }
        }
        self.schema.classes[class].attributes = all;
    }

    pub(super) fn key_attributes(
        &mut self,
        key: KeyId,
        attributes: &[Attribute],
        game: Option<Game>,
    ) {
        let info = &self.schema.keys[key];
        let (class, ty, role) = (info.class, info.ty, info.role);
        let has_link = known(attributes).any(|(entry, _)| matches!(entry.rule, Rule::Link(_)));
        let mut all = KeyAttributes::default();
        for said @ (entry, attribute) in known(attributes) {
            match entry.rule {
                Rule::Link(_) if !self.can_name_entities(ty) => {
                    self.misplaced(attribute, "a key that holds names or entities");
                }
                Rule::LinkCondition(_) if !has_link => {
                    self.misplaced(attribute, "a key that has a link, such as `@fires`");
                }
                Rule::Cues(_) if role != KeyRole::Rest && ty != TypeId::ERROR => {
                    self.misplaced(attribute, "the list that is spelled `as \"*\"`");
                }
                Rule::Link(read) => {
                    all.purposes.extend(self.read_attribute(class, said, game, read))
                }
                Rule::LinkCondition(read) => {
                    all.conditions.extend(self.read_attribute(class, said, game, read));
                }
                Rule::Cues(read) => all.cues = self.read_attribute(class, said, game, read),
                Rule::Key(read) => {
                    self.read_attribute(class, said, game, |arguments| read(arguments, &mut all));
                }
                Rule::Allow | Rule::Fragment | Rule::Tries | Rule::Trait(_) | Rule::Class(_) => {}
            }
        }
        self.schema.keys[key].attributes = all;
    }

    fn can_name_entities(&self, ty: TypeId) -> bool {
        match self.schema.types[ty] {
            Type::Error | Type::Text | Type::Target(_) | Type::Entity(_) => true,
            Type::Optional(inner) | Type::List(inner) => self.can_name_entities(inner),
            _ => false,
        }
    }

    fn misplaced(&mut self, attribute: &Attribute, home: &str) {
        let message = format!("`@{}` belongs on {home}", attribute.name.text);
        self.fail("misplaced", attribute.name.span, message);
    }
}
