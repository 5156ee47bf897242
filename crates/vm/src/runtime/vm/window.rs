//! Untagged slots, read as the types that instructions know them to have.

use std::cell::Cell;

use crate::program::{DIRTY_SLOT, DirtyMask, WINDOW};
use crate::runtime::Handle;
use crate::value::Vec3;

/// A frame's registers, or the first keys of an entity. No byte can index beyond it.
#[derive(Clone, Copy)]
pub struct Window<'a>(&'a [Cell<u64>; WINDOW]);

impl<'a> Window<'a> {
    #[inline(always)]
    pub fn at(slots: &'a [Cell<u64>], start: u32) -> Self {
        let slots = &slots[start as usize..start as usize + WINDOW];
        Self(slots.try_into().expect("it has just this length"))
    }

    #[inline(always)]
    pub fn all(self) -> &'a [Cell<u64>; WINDOW] {
        self.0
    }

    /// The same slots, from a later one on.
    #[inline(always)]
    pub fn cells(self, at: u8) -> &'a [Cell<u64>] {
        &self.0[usize::from(at)..]
    }

    #[inline(always)]
    pub fn raw(self, at: u8) -> u64 {
        self.cells(at)[0].get()
    }

    #[inline(always)]
    pub fn int(self, at: u8) -> i64 {
        self.raw(at) as i64
    }

    #[inline(always)]
    pub fn float(self, at: u8) -> f64 {
        f64::from_bits(self.raw(at))
    }

    #[inline(always)]
    pub fn entity(self, at: u8) -> Handle {
        Handle(self.raw(at))
    }

    #[inline(always)]
    pub fn vector(self, at: u8) -> Vec3 {
        vector(self.cells(at))
    }

    #[inline(always)]
    pub fn set(self, at: u8, value: impl Store) {
        value.store(self.cells(at));
    }

    /// The same for a key.
    #[inline(always)]
    pub fn write(self, at: u8, value: impl Store, dirty: DirtyMask) {
        self.set(at, value);
        self.mark(dirty);
    }

    #[inline(always)]
    pub fn mark(self, dirty: DirtyMask) {
        mark(self.0, dirty);
    }
}

/// The registers of a frame, and of anything that it can call.
#[derive(Clone, Copy)]
pub struct Registers<'a>(&'a [Cell<u64>; 2 * WINDOW]);

impl<'a> Registers<'a> {
    #[inline(always)]
    pub fn at(stack: &'a [Cell<u64>], base: u32) -> Self {
        let slots = &stack[base as usize..base as usize + 2 * WINDOW];
        Self(slots.try_into().expect("it has just this length"))
    }

    #[inline(always)]
    pub fn window(self, first: u8) -> Window<'a> {
        Window::at(self.0, first.into())
    }
}

#[inline(always)]
pub fn cells(slots: &mut [u64]) -> &[Cell<u64>] {
    Cell::from_mut(slots).as_slice_of_cells()
}

/// Sets dirty bits of the entity whose keys these are.
#[inline(always)]
pub fn mark(keys: &[Cell<u64>], dirty: DirtyMask) {
    keys[usize::from(DIRTY_SLOT)].update(|bits| bits | u64::from(dirty));
}

#[inline(always)]
pub fn vector(cells: &[Cell<u64>]) -> Vec3 {
    let axis = |at: usize| f64::from_bits(cells[at].get());
    Vec3::new(axis(0), axis(1), axis(2))
}

/// A value that can be written to the start of some slots.
pub trait Store {
    fn store(self, cells: &[Cell<u64>]);
}

impl Store for u64 {
    #[inline(always)]
    fn store(self, cells: &[Cell<u64>]) {
        cells[0].set(self);
    }
}

impl Store for i64 {
    #[inline(always)]
    fn store(self, cells: &[Cell<u64>]) {
        cells[0].set(self as u64);
    }
}

impl Store for f64 {
    #[inline(always)]
    fn store(self, cells: &[Cell<u64>]) {
        cells[0].set(self.to_bits());
    }
}

/// An optional number.
impl Store for Option<u64> {
    #[inline(always)]
    fn store(self, cells: &[Cell<u64>]) {
        cells[0].set(self.is_some().into());
        cells[1].set(self.unwrap_or(0));
    }
}

impl Store for Vec3 {
    #[inline(always)]
    fn store(self, cells: &[Cell<u64>]) {
        self.x.store(cells);
        self.y.store(&cells[1..]);
        self.z.store(&cells[2..]);
    }
}

#[inline(always)]
pub fn put<const N: usize>(to: &mut [u64], slots: [u64; N]) {
    to[..N].copy_from_slice(&slots);
}

/// Most values are one slot, which a call of `memcpy` would be slow for.
#[inline(always)]
pub fn copy_slots(to: &mut [u64], from: &[u64]) {
    match *from {
        [slot] => to[0] = slot,
        _ => to[..from.len()].copy_from_slice(from),
    }
}
