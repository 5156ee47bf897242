//! What restoring a save has to know about a level beyond its schema.

use super::Names;
use super::names::{Layer, TypeName};
use crate::program::{PlacedId, Schema};
use crate::syntax::Span;
use crate::syntax::ast::Name;
use crate::value::{StructId, TypeId, Value};

/// An entity whose class a test can show, since nothing can assign it.
#[derive(Clone, Debug)]
pub enum Subject {
    This,
    Caller,
    Activator,
    Placed(PlacedId),
    /// `shadowed` counts the later locals of that name.
    Local {
        name: String,
        shadowed: usize,
    },
}

/// From `@resumes`: a library's code of an earlier release, and where its waits are now.
#[derive(Clone, Debug)]
pub struct Resumed {
    pub name: String,
    pub fingerprint: String,
    /// The declaration that has the attribute.
    pub handler: Span,
    /// For each wait of the old code, the number of a wait in the handler.
    pub waits: Vec<usize>,
}

impl Names {
    /// The files after these are commands.
    pub fn declared_files(&self) -> usize {
        self.layers.len()
    }

    pub fn struct_first_value(&self, id: StructId) -> Option<&Value> {
        self.structs[id.index()].first_value.as_ref()
    }

    /// A type that one word names, other than a class.
    pub fn plain_type(&self, schema: &Schema, name: &str) -> Option<TypeId> {
        match self.types.get(name, Layer::LEVEL) {
            Some(TypeName::Enum(ty)) => Some(ty),
            Some(TypeName::Struct(id)) => self.structs[id.index()].ty,
            _ => (TypeId::BOOL.0..=TypeId::FLAG_REF.0)
                .map(TypeId)
                .find(|&ty| schema.type_name(ty) == name),
        }
    }
}

/// Declares a variable as `let` or `var` does at the prompt, if there is room for it.
pub fn declare_variable(
    schema: &mut Schema,
    names: &mut Names,
    name: &str,
    ty: TypeId,
    mutable: bool,
) {
    let (first_key, variables) = (schema.keys.len(), names.variables.clone());
    let name = Name { text: name.into(), span: Span::default() };
    super::command::variable_key(schema, names, &name, mutable, ty);
    super::command::adopt_variables(schema, names, first_key, variables.into_values());
}
