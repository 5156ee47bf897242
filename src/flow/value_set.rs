//! The values that something may have, in any state of the level.

use std::rc::Rc;

use super::Object;
use super::bound::Bound;
use super::set::Set;
use crate::program::KeyId;
use crate::value::{Text, Type, TypeId, Types, Value, matches_wildcard};

/// More numbers or texts than these count as any.
pub const MOST_NUMBERS: usize = 16;
const MOST_TEXTS: usize = 256;

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Atom {
    /// Also any shape.
    AnyNumber,
    AnyText,
    /// Beside entities: they are all that there are of their kind, for want of a closer guess.
    AnyEntity,
    /// `none`, for an entity, a flag or a shape.
    None,
    /// In a key: a moment that was taken from `now`.
    Stamp,
    /// Also a bool, a time, an enum or bits.
    Int(i64),
    Float(u64),
    Text(Rc<[u8]>),
    /// Any text that fits this pattern.
    Pattern(Rc<[u8]>),
    Flag(KeyId),
}

impl Atom {
    pub fn text(bytes: &[u8]) -> Self {
        Self::Text(bytes.into())
    }

    fn number(&self) -> Option<f64> {
        if let Self::Float(bits) = *self {
            return Some(f64::from_bits(bits));
        }
        self.int().map(|int| int as f64)
    }

    fn int(&self) -> Option<i64> {
        if let Self::Int(int) = *self { Some(int) } else { None }
    }

    fn is_text(&self) -> bool {
        matches!(self, Self::Text(_) | Self::Pattern(_) | Self::AnyText)
    }
}

/// How the values of a type are told apart.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Sort {
    Number,
    Text,
    Reference,
    /// It is known by the texts and references that may be anywhere inside it.
    Compound,
}

impl Sort {
    pub fn of(types: &Types, ty: TypeId) -> Self {
        use Type::*;
        match types[ty] {
            Bool | Int | Float | Time | Enum(_) | Bits(_) => Self::Number,
            Text | Target(_) => Self::Text,
            Entity(_) | FlagRef | Shape => Self::Reference,
            Optional(inner) if types.has_none(inner) => Self::of(types, inner),
            Optional(_) | Vec3 | Struct(_) | List(_) | Map(..) | Tuple(_) | Void | Error => {
                Self::Compound
            }
        }
    }
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct ValueSet {
    atoms: Set<Atom>,
    pub(super) objects: Set<Object>,
    /// Of any number in it.
    pub(super) size: Bound,
    /// Of any string, list or map in it.
    pub(super) length: Bound,
}

impl From<Object> for ValueSet {
    fn from(object: Object) -> Self {
        Set::One(object).into()
    }
}

impl From<Set<Object>> for ValueSet {
    fn from(objects: Set<Object>) -> Self {
        Self { objects, ..Self::default() }
    }
}

impl From<Atom> for ValueSet {
    fn from(atom: Atom) -> Self {
        Self::from_iter([atom])
    }
}

impl FromIterator<Atom> for ValueSet {
    fn from_iter<I: IntoIterator<Item = Atom>>(atoms: I) -> Self {
        let mut values = Self { atoms: atoms.into_iter().collect(), ..Self::default() };
        for atom in values.atoms.iter() {
            match atom {
                Atom::AnyNumber | Atom::Stamp => values.size = Bound::NONE,
                Atom::AnyText | Atom::Pattern(_) => values.length = Bound::NONE,
                Atom::Int(_) | Atom::Float(_) => {
                    values.size = values.size.max(Bound::of(atom.number().unwrap_or_default()));
                }
                Atom::Text(text) => values.length = values.length.max(Bound::of(text.len() as f64)),
                Atom::AnyEntity | Atom::None | Atom::Flag(_) => {}
            }
        }
        values.widen();
        values
    }
}

impl ValueSet {
    pub(super) fn number(size: Bound) -> Self {
        Self { atoms: Set::One(Atom::AnyNumber), size, ..Self::default() }
    }

    pub(super) fn any_text(length: Bound) -> Self {
        Self { atoms: Set::One(Atom::AnyText), length, ..Self::default() }
    }

    pub(super) fn constant(types: &Types, ty: TypeId, value: &Value) -> Self {
        let int = value.as_int().unwrap_or(0);
        match (Sort::of(types, ty), value) {
            (Sort::Number, Value::Float(number)) => Atom::Float(number.to_bits()).into(),
            (Sort::Number, _) if ty == TypeId::FLOAT => Atom::Float((int as f64).to_bits()).into(),
            (Sort::Number, _) => Atom::Int(int).into(),
            (Sort::Text, Value::None) => Atom::text(b"").into(),
            (Sort::Reference, Value::None) => Atom::None.into(),
            (Sort::Text | Sort::Reference | Sort::Compound, _) => {
                let mut contents = Contents::default();
                contents.add(value);
                let Contents { atoms, size, length } = contents;
                Self { size, length, ..Self::from_iter(atoms) }
            }
        }
    }

    /// Too many values of a kind count as any.
    fn widen(&mut self) {
        if self.atoms.len() < 2 {
            return;
        }
        let is_number: fn(&Atom) -> bool = |atom| atom.number().is_some();
        let kinds = [
            (Atom::AnyNumber, MOST_NUMBERS, is_number),
            (Atom::AnyText, MOST_TEXTS, Atom::is_text),
        ];
        for (any, most, is_one) in kinds {
            let count = || self.atoms.iter().filter(|atom| is_one(atom)).count();
            if self.has(&any) || count() > most {
                let others = self.atoms.iter().filter(|atom| !is_one(atom)).cloned();
                self.atoms = others.chain([any]).collect();
            }
        }
    }

    pub fn atoms(&self) -> &[Atom] {
        &self.atoms
    }

    pub fn objects(&self) -> &[Object] {
        &self.objects
    }

    pub fn is_empty(&self) -> bool {
        self.atoms.is_empty() && self.objects.is_empty()
    }

    pub fn has(&self, atom: &Atom) -> bool {
        self.atoms.has(atom)
    }

    pub fn covers(&self, atom: &Atom) -> bool {
        self.has(atom)
            || atom.number().is_some() && self.has(&Atom::AnyNumber)
            || atom.is_text() && self.has(&Atom::AnyText)
    }

    /// Whether it may be a text that is not empty.
    pub fn has_text(&self) -> bool {
        let is_empty = |atom: &Atom| matches!(atom, Atom::Text(text) if text.is_empty());
        self.atoms.iter().any(|atom| atom.is_text() && !is_empty(atom))
    }

    pub fn may_be_text(&self, text: &[u8]) -> bool {
        self.atoms.iter().any(|atom| {
            *atom == Atom::AnyText
                || matches!(atom, Atom::Text(own) if **own == *text)
                || matches!(atom, Atom::Pattern(pattern) if matches_wildcard(pattern, text))
        })
    }

    /// Says whether it has more values now. Its bounds may have risen either way.
    pub(super) fn absorb(&mut self, other: &Self) -> bool {
        (self.size, self.length) = (self.size.max(other.size), self.length.max(other.length));
        let has_new_atoms = !other.atoms.iter().all(|atom| self.covers(atom));
        if has_new_atoms {
            self.atoms.absorb(&other.atoms);
            self.widen();
        }
        self.objects.absorb(&other.objects) || has_new_atoms
    }

    /// The same for a variable, whose bounds must settle. Says whether anything grew. `has_risen`
    /// is told the degree of a bound that rises by arithmetic, and says whether to widen it.
    pub(super) fn store(&mut self, other: &Self, mut has_risen: impl FnMut(u8) -> bool) -> bool {
        let before = [self.size, self.length];
        let grew = self.absorb(other);
        if before == [self.size, self.length] {
            return grew;
        }
        let is_computed = [other.atoms.first().is_none_or(|atom| atom.number().is_none()), true];
        let bounds = [&mut self.size, &mut self.length].into_iter().zip(before).zip(is_computed);
        for ((bound, old), is_computed) in bounds {
            let rose = *bound != old && bound.degree() == old.degree();
            if rose && is_computed && has_risen(old.degree()) {
                *bound = bound.widened();
            }
        }
        true
    }

    pub(super) fn or(mut self, other: &Self) -> Self {
        self.absorb(other);
        self
    }

    pub(super) fn or_none(self) -> Self {
        self.or(&Atom::None.into())
    }

    pub(super) fn sized(self, size: Bound) -> Self {
        Self { size, ..self }
    }

    pub(super) fn with_length(self, length: Bound) -> Self {
        Self { length, ..self }
    }

    pub(super) fn with_objects(&self, objects: Set<Object>) -> Self {
        Self { objects, ..self.clone() }
    }

    pub fn without(&self, atom: &Atom) -> Self {
        Self { atoms: self.atoms.filter(|own| own != atom), ..self.clone() }
    }

    /// What a value of some sort may be, if it is put together from these or taken out of them.
    pub(super) fn fitted(&self, sort: Sort) -> Self {
        let is_reference = |atom: &Atom| matches!(atom, Atom::Flag(_) | Atom::AnyEntity);
        let only = |keeps: &dyn Fn(&Atom) -> bool| Self {
            atoms: self.atoms.filter(keeps),
            ..self.clone()
        };
        match sort {
            Sort::Number => Self::number(self.size),
            Sort::Text => {
                let texts = only(&Atom::is_text).with_objects(Set::Empty).sized(Bound::ZERO);
                texts.or(&Atom::text(b"").into())
            }
            Sort::Reference => {
                let references = only(&is_reference).with_length(Bound::ZERO);
                references.or(&Self::number(self.size)).or_none()
            }
            Sort::Compound => only(&|atom| atom.is_text() || is_reference(atom)),
        }
    }

    /// Each of these is `None` unless all the values are known, and of its kind.
    pub fn ints(&self) -> Option<Vec<i64>> {
        self.all(Atom::int)
    }

    pub fn numbers(&self) -> Option<Vec<f64>> {
        self.all(Atom::number)
    }

    pub fn texts(&self) -> Option<Vec<&[u8]>> {
        self.all(|atom| if let Atom::Text(text) = atom { Some(&**text) } else { None })
    }

    /// Texts, or patterns that stand for them.
    pub fn patterns(&self) -> Option<Vec<&[u8]>> {
        use Atom::{Pattern, Text};
        self.all(|atom| if let Text(text) | Pattern(text) = atom { Some(&**text) } else { None })
    }

    /// The texts that are not empty.
    pub fn names(&self) -> Option<Vec<Text>> {
        let names = self.texts()?.into_iter().filter(|name| !name.is_empty());
        Some(names.map(Text::from).collect())
    }

    fn all<'a, T>(&'a self, pick: impl Fn(&'a Atom) -> Option<T>) -> Option<Vec<T>> {
        self.atoms.iter().map(pick).collect::<Option<_>>().filter(|_| self.objects.is_empty())
    }

    pub fn is_always(&self, holds: impl Fn(f64) -> bool) -> bool {
        self.atoms.iter().all(|atom| atom.number().is_some_and(&holds))
    }

    /// For a bool. One that has no value yet may be either.
    pub fn may_be(&self, truth: bool) -> bool {
        *self.atoms != [Atom::Int((!truth).into())]
    }

    /// Whether nothing that was concluded from these values would be wrong for a zero in their place.
    pub fn admits_zero(&self, sort: Sort) -> bool {
        match sort {
            Sort::Number => self.covers(&Atom::Int(0)) || self.has(&Atom::Float(0)),
            Sort::Text => self.may_be_text(b""),
            Sort::Reference => self.has(&Atom::None),
            Sort::Compound => true,
        }
    }

    /// Applies a function to each pair of values, if all are known and they are not too many.
    pub(super) fn pairwise<T: Copy>(
        pair: (Option<Vec<T>>, Option<Vec<T>>),
        apply: impl Fn(T, T) -> Atom,
    ) -> Option<Self> {
        let (left, right) = (pair.0?, pair.1?);
        let pairs = left.iter().flat_map(|&a| right.iter().map(move |&b| (a, b)));
        (left.len() * right.len() <= MOST_TEXTS).then(|| pairs.map(|(a, b)| apply(a, b)).collect())
    }
}

/// All that is inside a constant.
#[derive(Default)]
struct Contents {
    atoms: Vec<Atom>,
    size: Bound,
    length: Bound,
}

impl Contents {
    fn add(&mut self, value: &Value) {
        let (size, length) = match value {
            Value::None | Value::Entity(_) | Value::Flag(_) => (0.0, 0),
            Value::Bool(truth) => (u8::from(*truth).into(), 0),
            Value::Int(number) | Value::Time(number) => (*number as f64, 0),
            Value::Enum { number, .. } | Value::Bits { number, .. } => (*number as f64, 0),
            Value::Float(number) => (*number, 0),
            Value::Vec3(vector) => (vector.length(), 0),
            Value::Text(text) | Value::Target(text) => {
                self.atoms.push(Atom::text(text.as_bytes()));
                (0.0, text.as_bytes().len())
            }
            Value::Shape(shape) => {
                self.atoms.push(Atom::AnyNumber);
                let corners = shape.to_slots().map(|slot| f64::from_bits(slot).abs());
                (corners.into_iter().fold(0.0, f64::max), 0)
            }
            Value::Struct { fields, .. } => {
                for field in fields {
                    self.add(&field.1);
                }
                (0.0, 0)
            }
            Value::List(items) => {
                for item in items {
                    self.add(item);
                }
                (0.0, items.len())
            }
            Value::Map(pairs) => {
                for (key, value) in pairs {
                    self.add(key);
                    self.add(value);
                }
                (0.0, pairs.len())
            }
            // The type is open to games, so a new kind counts as unbounded until it is named here.
            _ => {
                self.atoms.push(Atom::AnyNumber);
                (f64::INFINITY, usize::MAX)
            }
        };
        self.size = self.size.max(Bound::of(size));
        self.length = self.length.max(Bound::of(length as f64));
    }
}
