//! Typed indices, so that a class cannot be looked up with a key's number.

/// Declares an index type, and lets it index a `Vec` of the item that it names.
#[macro_export]
macro_rules! define_id {
    ($(#[$doc:meta])* $name:ident $(=> $item:ty)?) => {
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
        pub struct $name(pub u32);

        impl $name {
            #[inline]
            pub fn index(self) -> usize {
                self.0 as usize
            }
        }

        impl From<usize> for $name {
            fn from(index: usize) -> Self {
                Self(index as u32)
            }
        }

        $($crate::index_by_id!($name => $item);)?
    };
}

/// The second half of [`define_id`], for an id that is declared apart from its item.
#[macro_export]
macro_rules! index_by_id {
    ($name:ident => $item:ty) => {
        impl std::ops::Index<$name> for Vec<$item> {
            type Output = $item;

            #[inline]
            fn index(&self, id: $name) -> &$item {
                &self[id.index()]
            }
        }

        impl std::ops::IndexMut<$name> for Vec<$item> {
            #[inline]
            fn index_mut(&mut self, id: $name) -> &mut $item {
                &mut self[id.index()]
            }
        }
    };
}

pub use define_id;

/// Appends an item and gives its id.
pub fn push<I: From<usize>, T>(items: &mut Vec<T>, item: T) -> I {
    items.push(item);
    I::from(items.len() - 1)
}

/// The items, each with its id.
pub fn enumerate<I: From<usize>, T>(items: &[T]) -> impl Iterator<Item = (I, &T)> {
    items.iter().enumerate().map(|(index, item)| (I::from(index), item))
}
