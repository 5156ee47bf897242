//! A sorted set that is cheap to copy, since most hold one item and the large ones are shared.

use std::rc::Rc;

#[derive(Clone, Debug, Default, PartialEq)]
pub enum Set<T> {
    #[default]
    Empty,
    One(T),
    Many(Rc<Vec<T>>),
}

impl<T> std::ops::Deref for Set<T> {
    type Target = [T];

    fn deref(&self) -> &[T] {
        match self {
            Self::Empty => &[],
            Self::One(only) => std::slice::from_ref(only),
            Self::Many(all) => all,
        }
    }
}

impl<T: Ord> FromIterator<T> for Set<T> {
    fn from_iter<I: IntoIterator<Item = T>>(items: I) -> Self {
        let mut items = items.into_iter();
        let Some(first) = items.next() else { return Self::Empty };
        let Some(second) = items.next() else { return Self::One(first) };
        let mut all = Vec::from_iter([first, second].into_iter().chain(items));
        all.sort();
        all.dedup();
        Self::Many(all.into())
    }
}

impl<T: Ord + Clone> Set<T> {
    pub fn has(&self, item: &T) -> bool {
        self.binary_search(item).is_ok()
    }

    fn includes(&self, other: &Self) -> bool {
        let is_shared = matches!((self, other), (Self::Many(a), Self::Many(b)) if Rc::ptr_eq(a, b));
        is_shared || other.len() <= self.len() && other.iter().all(|item| self.has(item))
    }

    /// Says whether it grew.
    pub fn absorb(&mut self, other: &Self) -> bool {
        if self.includes(other) {
            return false;
        }
        if other.includes(self) {
            self.clone_from(other);
        } else if let (Self::Many(all), Self::One(item)) = (&mut *self, other) {
            let at = all.partition_point(|known| known < item);
            Rc::make_mut(all).insert(at, item.clone());
        } else {
            *self = self.iter().chain(other.iter()).cloned().collect();
        }
        true
    }

    pub fn filter(&self, keeps: impl Fn(&T) -> bool) -> Self {
        if self.iter().all(&keeps) {
            return self.clone();
        }
        self.iter().filter(|item| keeps(item)).cloned().collect()
    }
}
