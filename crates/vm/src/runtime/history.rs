//! The memory of history states.
//!
//! It is a key that holds the place of an inner state among the class's vtables. The state that is
//! entered first is zero, so a search takes "never entered" and "left at the start" for one state.
//! The key's dirty bit tells them apart for a save, since an edit may put another state first.

use super::{Handle, World};
use crate::program::{Home, Program, VtableId};

impl World {
    /// The state in which entering this one would end now.
    #[inline]
    pub fn destination(&self, program: &Program, entity: Handle, target: VtableId) -> VtableId {
        let vtable = &program.vtables[target];
        if vtable.has_history { self.recall(program, entity, target) } else { vtable.leaf }
    }

    #[inline(never)]
    fn recall(&self, program: &Program, entity: Handle, mut target: VtableId) -> VtableId {
        loop {
            let (leaf, depth) = (program.vtables[target].leaf, program.vtables[target].depth);
            let entered = program
                .enclosing_vtables(leaf)
                .take_while(|&it| program.vtables[it].depth >= depth);
            let outermost =
                entered.filter_map(|state| self.other_than_first(program, entity, state)).last();
            match outermost {
                Some(inner) => target = inner,
                None => return leaf,
            }
        }
    }

    fn other_than_first(
        &self,
        program: &Program,
        entity: Handle,
        state: VtableId,
    ) -> Option<VtableId> {
        let vtable = &program.vtables[state];
        let slot = program.layouts[vtable.class.index()].memories.get(&state)?;
        let place = self.arena[(self.entities[entity].keys + slot) as usize] as u32;
        (place != 0).then_some(VtableId(vtable.root.0 + place))
    }

    /// Each history state that an entity has been inside, with the inner state that it was last in.
    pub fn memories(&self, program: &Program, entity: Handle) -> Vec<(VtableId, VtableId)> {
        let all = &program.layouts[self.class_of(program, entity).index()].memories;
        let memory = |(&state, &slot): (&VtableId, &u32)| {
            let first = self
                .is_dirty(program, entity, Home::Slot(slot))
                .then_some(program.vtables[state].leaf);
            Some((state, self.other_than_first(program, entity, state).or(first)?))
        };
        let mut found: Vec<_> = all.iter().filter_map(memory).collect();
        found.sort_unstable();
        found
    }

    /// Tells the history states around `entered` of it. One that is only being brought back to
    /// `leaf` keeps that, so an `OnEnter` that leaves on the way makes it forget nothing.
    #[inline(never)]
    pub(super) fn remember(
        &mut self,
        program: &Program,
        entity: Handle,
        entered: VtableId,
        leaf: VtableId,
    ) {
        for state in program.enclosing_vtables(entered).skip(1) {
            let known = self.other_than_first(program, entity, state);
            let is_return = known.unwrap_or(program.vtables[state].leaf) == leaf;
            self.set_memory(program, entity, state, if is_return { leaf } else { entered });
        }
    }

    /// False if `state` is no history state.
    pub(super) fn set_memory(
        &mut self,
        program: &Program,
        entity: Handle,
        state: VtableId,
        inner: VtableId,
    ) -> bool {
        let vtable = &program.vtables[state];
        let Some(&slot) = program.layouts[vtable.class.index()].memories.get(&state) else {
            return false;
        };
        let place = if inner == vtable.leaf { 0 } else { inner.0 - vtable.root.0 };
        self.arena[(self.entities[entity].keys + slot) as usize] = place.into();
        self.mark_dirty(program, entity, Home::Slot(slot));
        true
    }
}
