//! The values that something may have, in any state of the level.

use std::rc::Rc;

use crate::program::KeyId;
use crate::value::{Text, Type, TypeId, Types, Value};

/// More numbers or texts than these count as any.
const MOST_NUMBERS: usize = 16;
const MOST_TEXTS: usize = 256;

/// A placed entity, or all the spawned entities of one class.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Object(pub u32);

impl Object {
    pub const WORLD: Self = Self(0);
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Atom {
    AnyNumber,
    AnyText,
    /// `none`, for an entity, a flag or a shape.
    Nobody,
    /// In a key: a moment that was taken from `now`.
    Stamp,
    /// Also a bool, a time, an enum or bits.
    Int(i64),
    Float(u64),
    Text(Rc<[u8]>),
    Flag(KeyId),
    Object(Object),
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
        match types[ty] {
            Type::Bool | Type::Int | Type::Float | Type::Time | Type::Enum(_) | Type::Bits(_) => {
                Self::Number
            }
            Type::Text | Type::Target(_) => Self::Text,
            Type::Entity(_) | Type::FlagRef | Type::Shape => Self::Reference,
            Type::Optional(inner) if types.has_none(inner) => Self::of(types, inner),
            _ => Self::Compound,
        }
    }
}

/// A sorted set.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Maybe(Rc<[Atom]>);

impl From<Atom> for Maybe {
    fn from(atom: Atom) -> Self {
        Self(Rc::new([atom]))
    }
}

impl FromIterator<Atom> for Maybe {
    fn from_iter<I: IntoIterator<Item = Atom>>(atoms: I) -> Self {
        let mut atoms = Vec::from_iter(atoms);
        atoms.sort();
        atoms.dedup();
        let is_number = |atom: &Atom| matches!(atom, Atom::Int(_) | Atom::Float(_));
        widen(&mut atoms, Atom::AnyNumber, MOST_NUMBERS, is_number);
        widen(&mut atoms, Atom::AnyText, MOST_TEXTS, |atom| matches!(atom, Atom::Text(_)));
        Self(atoms.into())
    }
}

fn widen(atoms: &mut Vec<Atom>, any: Atom, most: usize, is_one: impl Fn(&Atom) -> bool) {
    let found = atoms.binary_search(&any);
    if found.is_ok() || atoms.len() > most && atoms.iter().filter(|a| is_one(a)).count() > most {
        found.err().into_iter().for_each(|at| atoms.insert(at, any.clone()));
        atoms.retain(|atom| !is_one(atom));
    }
}

impl Atom {
    pub fn text(bytes: &[u8]) -> Self {
        Self::Text(bytes.into())
    }
}

impl Maybe {
    pub fn constant(types: &Types, ty: TypeId, value: &Value) -> Self {
        let is_float = ty == TypeId::FLOAT;
        match (Sort::of(types, ty), value) {
            (Sort::Number, Value::Float(number)) => Atom::Float(number.to_bits()).into(),
            (Sort::Number, _) if is_float => {
                Atom::Float((value.as_int().unwrap_or(0) as f64).to_bits()).into()
            }
            (Sort::Number, _) => Atom::Int(value.as_int().unwrap_or(0)).into(),
            (Sort::Text, Value::None) => Atom::text(b"").into(),
            (Sort::Reference, Value::None) => Atom::Nobody.into(),
            _ => {
                let mut atoms = vec![];
                gather(value, &mut atoms);
                atoms.into_iter().collect()
            }
        }
    }

    pub fn atoms(&self) -> &[Atom] {
        &self.0
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub fn has(&self, atom: &Atom) -> bool {
        self.0.binary_search(atom).is_ok()
    }

    fn covers(&self, atom: &Atom) -> bool {
        self.has(atom)
            || match atom {
                Atom::Int(_) | Atom::Float(_) => self.has(&Atom::AnyNumber),
                Atom::Text(_) => self.has(&Atom::AnyText),
                _ => false,
            }
    }

    /// Says whether it grew.
    pub fn absorb(&mut self, other: &Self) -> bool {
        if Rc::ptr_eq(&self.0, &other.0) || other.0.iter().all(|atom| self.covers(atom)) {
            return false;
        }
        let both = || self.0.iter().chain(&*other.0).cloned().collect();
        *self = if self.is_empty() { other.clone() } else { both() };
        true
    }

    pub fn or(mut self, other: &Self) -> Self {
        self.absorb(other);
        self
    }

    pub fn filter(&self, keeps: impl Fn(&Atom) -> bool) -> Self {
        if self.0.iter().all(&keeps) {
            return self.clone();
        }
        Self(self.0.iter().filter(|atom| keeps(atom)).cloned().collect())
    }

    /// What a value of some sort may be, if it is put together from these or taken out of them.
    pub fn fitted(&self, sort: Sort) -> Self {
        let is_text = |atom: &Atom| matches!(atom, Atom::Text(_) | Atom::AnyText);
        let is_reference = |atom: &Atom| matches!(atom, Atom::Object(_) | Atom::Flag(_));
        match sort {
            Sort::Number => Atom::AnyNumber.into(),
            Sort::Text => self.filter(is_text).or(&Atom::text(b"").into()),
            // The number stands for a shape.
            Sort::Reference => {
                self.filter(is_reference).or(&[Atom::AnyNumber, Atom::Nobody].into_iter().collect())
            }
            Sort::Compound => self.filter(|atom| is_text(atom) || is_reference(atom)),
        }
    }

    pub fn objects(&self) -> impl Iterator<Item = Object> {
        let start = self.0.partition_point(|atom| !matches!(atom, Atom::Object(_)));
        let object =
            |atom: &Atom| if let Atom::Object(object) = *atom { Some(object) } else { None };
        self.0[start..].iter().filter_map(object)
    }

    /// Each of these is `None` unless all the values are known, and of its kind.
    pub fn ints(&self) -> Option<Vec<i64>> {
        self.all(|atom| if let Atom::Int(int) = *atom { Some(int) } else { None })
    }

    pub fn numbers(&self) -> Option<Vec<f64>> {
        self.all(|atom| match *atom {
            Atom::Int(int) => Some(int as f64),
            Atom::Float(bits) => Some(f64::from_bits(bits)),
            _ => None,
        })
    }

    pub fn texts(&self) -> Option<Vec<&[u8]>> {
        self.all(|atom| if let Atom::Text(text) = atom { Some(&**text) } else { None })
    }

    fn all<'a, T>(&'a self, pick: impl Fn(&'a Atom) -> Option<T>) -> Option<Vec<T>> {
        self.0.iter().map(pick).collect()
    }

    pub fn is_always(&self, holds: impl Fn(f64) -> bool) -> bool {
        self.numbers().is_some_and(|numbers| numbers.into_iter().all(holds))
    }

    /// For a bool. One that has no value yet may be either.
    pub fn may_be(&self, truth: bool) -> bool {
        *self.0 != [Atom::Int((!truth).into())]
    }

    /// Whether nothing that was concluded from these values would be wrong for a zero in their place.
    pub fn admits_zero(&self, sort: Sort) -> bool {
        match sort {
            Sort::Number => self.covers(&Atom::Int(0)) || self.has(&Atom::Float(0)),
            Sort::Text => self.covers(&Atom::text(b"")),
            Sort::Reference => self.has(&Atom::Nobody),
            Sort::Compound => true,
        }
    }

    pub fn names(&self) -> Option<Vec<Text>> {
        let names = self.texts()?.into_iter().filter(|name| !name.is_empty());
        Some(names.map(Text::from).collect())
    }

    /// Applies a function to each pair of known values. Otherwise the result is `unknown`.
    pub fn pairwise<T: Copy>(
        pair: (Option<Vec<T>>, Option<Vec<T>>),
        unknown: Atom,
        apply: impl Fn(T, T) -> Atom,
    ) -> Self {
        match pair {
            (Some(left), Some(right)) if left.len() * right.len() <= MOST_TEXTS => {
                let pairs = left.iter().flat_map(|&a| right.iter().map(move |&b| (a, b)));
                pairs.map(|(a, b)| apply(a, b)).collect()
            }
            _ => unknown.into(),
        }
    }
}

fn gather(value: &Value, atoms: &mut Vec<Atom>) {
    match value {
        Value::Text(text) | Value::Target(text) => atoms.push(Atom::text(text.as_bytes())),
        Value::Shape(_) => atoms.push(Atom::AnyNumber),
        Value::Struct { fields, .. } => fields.iter().for_each(|field| gather(&field.1, atoms)),
        Value::List(items) => items.iter().for_each(|item| gather(item, atoms)),
        Value::Map(pairs) => {
            pairs.iter().flat_map(|(key, value)| [key, value]).for_each(|part| gather(part, atoms));
        }
        _ => {}
    }
}
