//! A set of entities in order of creation, from which removal is free.

use super::ids::Handle;

/// It holds removed entities too, until they are half of it. Readers skip them.
#[derive(Clone, Debug, Default)]
pub struct EntitySet {
    handles: Vec<Handle>,
    removed: usize,
}

impl EntitySet {
    #[inline]
    pub fn handles(&self) -> &[Handle] {
        &self.handles
    }

    pub fn insert(&mut self, handle: Handle) {
        if self.handles.last().is_none_or(|&last| last < handle) {
            self.handles.push(handle);
        } else if let Err(at) = self.handles.binary_search(&handle) {
            self.handles.insert(at, handle);
        }
    }

    /// For an entity that goes on existing.
    pub fn withdraw(&mut self, handle: Handle) {
        if let Ok(at) = self.handles.binary_search(&handle) {
            self.handles.remove(at);
        }
    }

    /// Notes that one of its entities has been removed.
    pub fn note_removal(&mut self, exists: impl Fn(Handle) -> bool) {
        self.removed += 1;
        if self.removed * 2 > self.handles.len() {
            self.prune(exists);
        }
    }

    /// Drops the removed entities, and says how many they were.
    pub fn prune(&mut self, exists: impl Fn(Handle) -> bool) -> usize {
        let before = self.handles.len();
        self.handles.retain(|&handle| exists(handle));
        self.removed = 0;
        before - self.handles.len()
    }
}
