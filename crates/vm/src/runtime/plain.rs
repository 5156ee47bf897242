//! A quiet run's shortcuts between a game's [`Plain`] values and the slots, with no [`Value`] between.

use std::cell::Cell;

use super::heap::Heap;
use crate::program::{DirtyBit, Home, KeyId, Schema, WINDOW};
use crate::value::{ClassId, Plain, TypeId, Value, Vec3};

/// Where the entities of one class keep a key that can be assigned.
#[derive(Clone, Copy, Debug)]
pub struct PlainKey {
    pub(super) ty: TypeId,
    pub(super) at: u32,
    /// The slot of its dirty bit, and its mask there.
    pub(super) dirty: (u32, u64),
}

impl PlainKey {
    pub fn new(schema: &Schema, class: ClassId, key: KeyId) -> Option<Self> {
        let key = &schema.keys[key];
        let Home::Slot(at) = key.home else { return None };
        let dirty = DirtyBit::from(key.home).place(schema, || class);
        (!key.role.is_read_only()).then_some(Self { ty: key.ty, at, dirty })
    }
}

/// A call of a host function whose parameters are all plain. Whoever makes it takes the arguments
/// once, and then gives a result.
pub struct PlainCall<'a> {
    pub(super) params: &'a [TypeId],
    pub(super) result: TypeId,
    /// They hold the arguments, and then the result.
    pub(super) slots: &'a [Cell<u64>; WINDOW],
    pub(super) heap: &'a mut Heap,
}

/// How far a [`PlainCall`] has come.
#[must_use]
pub enum Shortcut {
    /// It is untouched.
    Declined,
    Done,
    /// It has been made, and has left a failure, or a result that it takes the whole world to store.
    Left(Box<Result<Value, String>>),
}

impl PlainCall<'_> {
    #[inline(always)]
    pub fn count(&self) -> usize {
        self.params.len()
    }

    /// Hands each argument to `put`, with its place in `out`, which must have enough of them.
    #[inline(always)]
    pub fn take_args<T>(&mut self, out: &mut [T], mut put: impl FnMut(Plain, &mut T)) {
        for (at, &ty) in self.params.iter().enumerate() {
            if !put_scalar(ty, self.slots[at].get(), |arg| put(arg, &mut out[at])) {
                return self.take_args_from(at, out, put);
            }
        }
    }

    /// It stands apart, so that the loop above has the processor's registers to itself.
    #[inline(never)]
    fn take_args_from<T>(
        &mut self,
        first: usize,
        out: &mut [T],
        mut put: impl FnMut(Plain, &mut T),
    ) {
        let mut slots = self.slots[first..].iter().map(Cell::get);
        let mut next = || slots.next().unwrap_or(0);
        for (&ty, out) in self.params.iter().zip(out).skip(first) {
            let slot = next();
            match ty {
                TypeId::VEC3 => put(Plain::Vec3(Vec3::from_slots(&[slot, next(), next()])), out),
                TypeId::TEXT => {
                    put(Plain::Text(self.heap.text(slot)), out);
                    self.heap.release_text(slot);
                }
                _ => _ = put_scalar(ty, slot, |arg| put(arg, out)),
            }
        }
    }

    /// It says whether that has ended the call. If not, [`Self::give`] will.
    #[inline(always)]
    pub fn give_plain(&mut self, value: Plain) -> bool {
        self.result == TypeId::VOID || value.store(self.result, self.slots)
    }

    /// An error is a fault.
    #[inline(always)]
    pub fn give(&mut self, result: Result<Value, String>) -> Shortcut {
        match result.as_ref().ok().and_then(Plain::of) {
            Some(plain) if self.give_plain(plain) => Shortcut::Done,
            _ => Shortcut::Left(Box::new(result)),
        }
    }
}

/// It says whether the type is a number or a bool.
#[inline(always)]
fn put_scalar(ty: TypeId, slot: u64, put: impl FnOnce(Plain)) -> bool {
    match ty {
        TypeId::FLOAT => put(Plain::Float(f64::from_bits(slot))),
        TypeId::INT => put(Plain::Int(slot as i64)),
        TypeId::BOOL => put(Plain::Bool(slot != 0)),
        _ => return false,
    }
    true
}
