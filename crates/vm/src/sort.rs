//! Stable sorts that all share one copy of the algorithm.
//!
//! Each call of a standard sort with a new type or closure compiles to about 10 KB. These cost an
//! indirect call for each comparison instead, so keep the standard ones for inner loops.

use std::cmp::Ordering;

pub trait SharedSort<T> {
    fn shared_sort_by(&mut self, compare: impl Fn(&T, &T) -> Ordering);

    fn shared_sort_by_key<K: Ord>(&mut self, key: impl Fn(&T) -> K) {
        self.shared_sort_by(|a, b| key(a).cmp(&key(b)));
    }

    fn shared_sort(&mut self)
    where
        T: Ord,
    {
        self.shared_sort_by(T::cmp);
    }
}

impl<T> SharedSort<T> for [T] {
    fn shared_sort_by(&mut self, compare: impl Fn(&T, &T) -> Ordering) {
        let swaps = swaps(self.len(), &|a, b| compare(&self[a], &self[b]));
        for (at, &other) in swaps.iter().enumerate() {
            self.swap(at, other);
        }
    }
}

/// For each index in turn, the one to swap it with. Empty if the items are in order already.
fn swaps(count: usize, compare: &dyn Fn(usize, usize) -> Ordering) -> Vec<usize> {
    if (1..count).all(|at| compare(at - 1, at).is_le()) {
        return vec![];
    }
    let mut order = Vec::from_iter(0..count);
    order.sort_by(|&a, &b| compare(a, b));
    for at in 0..count {
        // An earlier swap may have moved the item that belongs here.
        while order[at] < at {
            order[at] = order[order[at]];
        }
    }
    order
}

#[cfg(test)]
proptest::proptest! {
    #![proptest_config(crate::value::seeded(200))]

    #[test]
    fn it_agrees_with_the_standard_stable_sort(mut items: Vec<(u8, u8)>) {
        let mut expected = items.clone();
        expected.sort_by_key(|item| item.0 % 8);
        items.shared_sort_by_key(|item| item.0 % 8);
        proptest::prop_assert_eq!(items, expected);
    }
}
