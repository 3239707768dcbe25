//! Auctions whose winners' surplus comes from a wrong reference price, and would drown all others.

use std::cmp::Reverse;

use alloy_primitives::U256;
use serde::Serialize;

use super::numbers::{Wei, ratio, round};
use super::summary::Point;
use crate::protocol::score::total;

const MIN_AUCTIONS: usize = 20;
const RATIO: u64 = 100;
const GROUP_GAP: u64 = 1_000_000_000;

#[derive(Clone, Copy, Debug, Serialize)]
#[cfg_attr(feature = "schemas", derive(schemars::JsonSchema))]
pub(crate) struct Artefact {
    pub(crate) auction_id: u64,
    pub(crate) winner_surplus_wei: Wei,
    /// Its surplus as a multiple of that of all sound auctions.
    pub(crate) ratio: Option<f64>,
    #[serde(skip)]
    pub(crate) rest_wei: Wei,
}

/// The rule that finds artefacts, as a report states it.
#[derive(Clone, Debug, Serialize)]
#[cfg_attr(feature = "schemas", derive(schemars::JsonSchema))]
pub(super) struct Rule {
    ratio: u64,
    min_attempted: usize,
    group_gap: u64,
    evaluated: bool,
    basis: &'static str,
}

/// The rule for a window of this many auctions.
pub(super) fn rule(auctions: usize) -> Rule {
    Rule {
        ratio: RATIO,
        min_attempted: MIN_AUCTIONS,
        group_gap: GROUP_GAP,
        evaluated: auctions >= MIN_AUCTIONS,
        basis: "the winners' surplus against the rest of the window, or a trade's two sides",
    }
}

fn describe(flagged: &[(u64, U256)], rest: U256) -> Vec<Artefact> {
    let artefact = |&(auction_id, surplus): &(u64, U256)| Artefact {
        auction_id,
        winner_surplus_wei: Wei(surplus),
        ratio: ratio(surplus, rest).map(|ratio| round(ratio, 1)),
        rest_wei: Wei(rest),
    };
    flagged.iter().map(artefact).collect()
}

/// Those that stand out of the window: the largest few, if each dwarfs all the rest together.
pub(super) fn by_shape(surpluses: impl Iterator<Item = (u64, U256)>) -> Vec<Artefact> {
    let mut sorted: Vec<_> = surpluses.collect();
    sorted.sort_by_key(|(_, surplus)| Reverse(*surplus));
    let most = if sorted.len() < MIN_AUCTIONS { 0 } else { (sorted.len() - 1) / 2 };
    let mut rest = total(sorted.iter().skip(most).map(|(_, surplus)| *surplus));
    for count in (1..=most).rev() {
        let Some((flagged @ [.., (_, last)], [(_, next), ..])) = sorted.split_at_checked(count)
        else {
            break;
        };
        let dwarfs = |other: U256, times: u64| *last > other.saturating_mul(U256::from(times));
        if !rest.is_zero() && dwarfs(rest, RATIO) && (count == 1 || dwarfs(*next, GROUP_GAP)) {
            return describe(flagged, rest);
        }
        rest = rest.saturating_add(*last);
    }
    Vec::new()
}

/// Those, and every auction with a trade whose two sides are valued far apart. The largest first.
pub(super) fn all<'a>(points: impl Iterator<Item = (u64, &'a Point)> + Clone) -> Vec<Artefact> {
    let standing_out = by_shape(points.clone().map(|(id, point)| (id, point.surplus)));
    let ids: std::collections::BTreeSet<u64> =
        standing_out.iter().map(|it| it.auction_id).collect();
    let (flagged, sound): (Vec<_>, Vec<_>) =
        points.partition(|(id, it)| it.misvalued || ids.contains(id));
    let mut flagged: Vec<_> = flagged.into_iter().map(|(id, point)| (id, point.surplus)).collect();
    flagged.sort_by_key(|(_, surplus)| Reverse(*surplus));
    describe(&flagged, total(sound.into_iter().map(|(_, point)| point.surplus)))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn flagged(groups: &[(usize, u128)]) -> Vec<u128> {
        let surpluses =
            groups.iter().flat_map(|&(times, wei)| std::iter::repeat_n(U256::from(wei), times));
        by_shape((0..).zip(surpluses)).iter().map(|it| it.winner_surplus_wei.0.to()).collect()
    }

    #[test]
    fn one_auction_must_pass_a_hundred_times_the_rest() {
        assert_eq!(flagged(&[(19, 10), (1, 19_001)]), [19_001]);
        assert_eq!(flagged(&[(19, 10), (1, 19_000)]), [0; 0]);
    }

    #[test]
    fn a_small_window_or_one_of_zeros_has_none() {
        assert_eq!(flagged(&[(18, 10), (1, 1 << 100)]), [0; 0]);
        assert_eq!(flagged(&[(30, 0), (1, 1 << 100)]), [0; 0]);
    }

    #[test]
    fn a_group_is_flagged_only_across_a_wide_gap() {
        let huge = 74 * 10_u128.pow(31);
        assert_eq!(flagged(&[(30, 10_u128.pow(18)), (3, huge)]), [huge; 3]);
        assert_eq!(flagged(&[(30, 10_u128.pow(10)), (3, 10_u128.pow(18))]), [0; 0]);
    }
}
