//! Rows: many entities from one declaration, such as `entity torch[i in 0..8]`.

use super::{FnId, KeyId, KeyRole, Placed, PlacedId, Schema};
use crate::value::{ClassId, Type, Value};

/// What the class of a row has. All its members share that class.
#[derive(Clone, Debug, Default)]
pub struct Row {
    /// Its identifier, without an index.
    pub word: String,
    /// The class of its first declaration. A row that is a part may be declared again.
    pub first: ClassId,
    /// The key that lists the members. It is the owner's, or at top level `world`'s.
    pub list: KeyId,
    /// A member's own keys: the row's variable, and its index in that list.
    pub variable: KeyId,
    pub index: KeyId,
    pub members: Vec<RowMember>,
}

#[derive(Clone, Debug)]
pub struct RowMember {
    /// Of the variable. One that holds entities is no constant, and `setup` assigns it.
    pub value: Value,
    pub setup: Option<FnId>,
    /// The row's `if`, with this value for the variable.
    pub condition: Option<FnId>,
}

impl Schema {
    /// The row whose body a class is.
    pub fn row(&self, class: ClassId) -> Option<&Row> {
        self.classes[class].row.as_deref()
    }

    /// The row whose members a key lists.
    pub fn row_in(&self, key: KeyId) -> Option<&Row> {
        let key = Some(&self.keys[key]).filter(|key| key.role == KeyRole::Part)?;
        let Type::List(item) = self.types[key.ty] else { return None };
        self.row(self.types.entity_class(item)?)
    }

    /// Those that a placed entity has, in order. The rows at top level are `world`'s.
    pub fn members(&self, owner: PlacedId, row: &Row) -> &[PlacedId] {
        self.placed_rows.get(&(owner, row.first)).map_or(&[], Vec::as_slice)
    }

    /// Whether it is a part or a member of a row, whose declaration serves other entities too.
    pub fn shares_declaration(&self, placed: &Placed) -> bool {
        placed.owner.is_some() || self.row(placed.class).is_some()
    }

    /// How many entities the declaration of a part gives each owner.
    pub fn copies(&self, part: ClassId) -> u32 {
        self.row(part).map_or(1, |row| row.members.len() as u32)
    }

    /// The class and the index of each part that an entity has. Outside a row the index is 0.
    pub fn each_part(&self, owner: ClassId) -> impl DoubleEndedIterator<Item = (ClassId, u32)> {
        let parts = self.classes[owner].parts.iter();
        parts.flat_map(|&part| (0..self.copies(part)).map(move |index| (part, index)))
    }

    /// `gate` or `lamp[2]`.
    pub fn part_word(&self, class: ClassId, index: u32) -> String {
        let word = self.part(class).map_or("", |part| &part.word);
        if self.row(class).is_some() { format!("{word}[{index}]") } else { word.into() }
    }

    /// The `if` of a part, or of one member of a row.
    pub fn part_condition(&self, class: ClassId, index: u32) -> Option<FnId> {
        match self.row(class) {
            Some(row) => row.members[index as usize].condition,
            None => self.part(class)?.condition,
        }
    }
}
