//! Putting things in order with little code. The standard library compiles a whole sort for each
//! use, also for each `collect` into a `BTreeMap` or `BTreeSet`, and the page downloads them all.

use std::cmp::Ordering;

/// Sorts as `sort_by_key` does: equal items keep their order.
pub(crate) fn sort_by_key<T, K: Ord>(items: &mut [T], key: impl Fn(&T) -> K) {
    let compare = |a: usize, b: usize| items.get(a).map(&key).cmp(&items.get(b).map(&key));
    for (a, b) in swaps(items.len(), &compare) {
        items.swap(a, b);
    }
}

/// The swaps that sort so many items.
#[inline(never)]
fn swaps(count: usize, compare: &dyn Fn(usize, usize) -> Ordering) -> Vec<(usize, usize)> {
    let mut sources: Vec<usize> = (0..count).collect();
    sources.sort_unstable_by(|a, b| compare(*a, *b).then(a.cmp(b)));
    let mut swaps = Vec::new();
    for start in 0..count {
        // Each cycle is followed once, since every place visited becomes its own source.
        let mut place = start;
        while let Some(source) = sources.get_mut(place).map(|it| std::mem::replace(it, place)) {
            if source == start || source == place {
                break;
            }
            swaps.push((place, source));
            place = source;
        }
    }
    swaps
}

pub(crate) trait InOrder: Iterator + Sized {
    /// Collects a `BTreeMap` or `BTreeSet`, one item at a time.
    fn in_order<C: Default + Extend<Self::Item>>(self) -> C {
        let mut collection = C::default();
        collection.extend(self);
        collection
    }
}

impl<I: Iterator> InOrder for I {}

#[cfg(test)]
mod tests {
    use proptest::collection::vec;
    use proptest::prelude::*;

    proptest! {
        #![proptest_config(crate::random::seeded(500))]
        #[test]
        fn the_order_is_that_of_a_stable_sort(mut items in vec((0..9u8, any::<u8>()), 0..60)) {
            let mut expected = items.clone();
            expected.sort_by_key(|item| item.0);
            super::sort_by_key(&mut items, |item| item.0);
            prop_assert_eq!(items, expected);
        }
    }
}
