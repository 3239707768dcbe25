//! Finding the reading of each order under which a bid gives its recorded score.

use std::collections::BTreeMap;

use alloy_primitives::U256;

/// How many partial sums one search may hold, and all the searches for one bid.
const SUMS_PER_SEARCH: usize = 20_000;
pub(super) const SUMS_PER_BID: usize = 100_000;

/// How the search for a recorded score ended.
#[derive(PartialEq)]
pub(super) enum Fit {
    /// The index of one reading for each order.
    Found(Vec<usize>),
    None,
    /// There were too many combinations to try them all.
    GaveUp,
}

/// Looks for one reading of each order, such that their scores add up to `target`. A reading is
/// `None` if it has no score. The partial sums are taken from `allowance`.
pub(super) fn search(readings: &[Vec<Option<U256>>], target: U256, allowance: &mut usize) -> Fit {
    fn scores(readings: &[Option<U256>]) -> impl Iterator<Item = (usize, U256)> {
        readings.iter().enumerate().filter_map(|(index, score)| Some((index, (*score)?)))
    }
    // The least and the most that the orders after each one can add.
    let mut least = U256::ZERO;
    let mut most = U256::ZERO;
    let mut rest = Vec::new();
    for order in readings.iter().rev() {
        rest.push((least, most));
        let own = || scores(order).map(|(_, score)| score);
        let Some((lowest, highest)) = own().min().zip(own().max()) else { return Fit::None };
        least = least.saturating_add(lowest);
        most = most.saturating_add(highest);
    }
    // For each order: the sums that can still reach the target, and the step that led to each.
    let mut layers: Vec<BTreeMap<U256, (U256, usize)>> = Vec::new();
    let mut sums = vec![U256::ZERO];
    let mut budget = SUMS_PER_SEARCH.min(*allowance) + readings.len();
    for (order, (least, most)) in readings.iter().zip(rest.into_iter().rev()) {
        let mut layer = BTreeMap::new();
        for before in sums {
            for (index, score) in scores(order) {
                let sum = before.saturating_add(score);
                if (sum.saturating_add(least)..=sum.saturating_add(most)).contains(&target) {
                    layer.entry(sum).or_insert((before, index));
                }
            }
        }
        *allowance = allowance.saturating_sub(layer.len());
        let Some(left) = budget.checked_sub(layer.len()) else { return Fit::GaveUp };
        budget = left;
        sums = layer.keys().copied().collect();
        layers.push(layer);
    }
    // Walks the steps back from the target.
    let mut sum = target;
    let mut choice = Vec::new();
    for layer in layers.iter().rev() {
        let Some(&(before, index)) = layer.get(&sum) else { return Fit::None };
        choice.push(index);
        sum = before;
    }
    choice.reverse();
    if sum.is_zero() { Fit::Found(choice) } else { Fit::None }
}
