//! The fair combinatorial auction (CIP-67): the fairness filter, winners, ranks and reference scores.
//!
//! 1. A pair's baseline is the highest score of a bid that scores on that pair alone.
//! 2. A bid on several pairs is filtered out if it scores less than the baseline on any of them.
//! 3. From the highest score down, a bid wins unless an earlier winner trades one of its pairs.
//! 4. A solver's reference score is the winners' total when step 3 runs without its bids.
//!
//! Bids are named by their index. Of two equal scores, the earlier bid goes first.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};

use alloy_primitives::{Address, U256};

use super::contracts::NATIVE_MARKER;
use super::network::Network;
use super::order::Pair;
use super::score::total;

/// How an auction's winners were picked.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum SelectionRule {
    /// Before CIP-67 the highest score alone won, and the second was its reference score.
    SingleWinner,
    /// CIP-67, where a bid claims the pairs of all its orders.
    AllPairs,
    /// CIP-67, where a bid claims only the pairs of orders that score.
    ScoringPairs,
    /// No auction took place. The solver whose quote won was given the order.
    FastPath,
}

impl SelectionRule {
    /// The name that JSON uses.
    pub(crate) fn id(self) -> &'static str {
        match self {
            Self::SingleWinner => "single_winner",
            Self::AllPairs => "cip67_all_pairs",
            Self::ScoringPairs => "cip67_scoring_pairs",
            Self::FastPath => "fast_path",
        }
    }

    /// The name that sentences use.
    pub(crate) fn name(self) -> &'static str {
        match self {
            Self::SingleWinner => "the single-winner rule from before CIP-67",
            Self::AllPairs => "CIP-67",
            Self::ScoringPairs => "CIP-67 as of October 2026",
            Self::FastPath => "the fast path",
        }
    }

    pub(crate) fn has_fairness_filter(self) -> bool {
        matches!(self, Self::AllPairs | Self::ScoringPairs)
    }
}

/// A scored solution. Its tokens are as signed, so the native marker is not yet wrapped.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub(crate) struct Bid {
    pub(crate) solver: Address,
    pub(crate) score: U256,
    /// The pairs that it claims, which depend on the [`SelectionRule`].
    pub(crate) pairs: BTreeSet<Pair>,
    /// The score on each pair that has a scoring order. Only the fairness filter reads it.
    pub(crate) pair_scores: BTreeMap<Pair, U256>,
}

impl Bid {
    /// A bid from each order's pair and, if the order scores, its score.
    pub(crate) fn new(
        solver: Address,
        orders: impl IntoIterator<Item = (Pair, Option<U256>)>,
    ) -> Self {
        let mut bid = Self { solver, ..Self::default() };
        for (pair, score) in orders {
            bid.pairs.insert(pair);
            if let Some(score) = score {
                let on_pair = bid.pair_scores.entry(pair).or_default();
                *on_pair = on_pair.saturating_add(score);
                bid.score = bid.score.saturating_add(score);
            }
        }
        bid
    }

    /// The same bid, claiming only the pairs that `rule` lets it claim.
    pub(crate) fn under(mut self, rule: SelectionRule) -> Self {
        if rule == SelectionRule::ScoringPairs {
            self.pairs.retain(|pair| self.pair_scores.contains_key(pair));
        }
        self
    }
}

/// The best bid on one pair alone.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Baseline {
    pub(crate) bid: usize,
    pub(crate) score: U256,
}

/// A pair on which a batch gives less than the baseline.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Shortfall {
    pub(crate) pair: Pair,
    pub(crate) score: U256,
    pub(crate) baseline: Baseline,
}

/// The baseline of each pair that has one.
pub(crate) struct Baselines(BTreeMap<Pair, Baseline>);

impl Baselines {
    pub(crate) fn of(bids: &[Bid]) -> Self {
        let mut best = BTreeMap::new();
        for (index, bid) in bids.iter().enumerate().filter(|(_, bid)| bid.pair_scores.len() == 1) {
            for (&pair, &score) in &bid.pair_scores {
                let candidate = Baseline { bid: index, score };
                let baseline = best.entry(pair).or_insert(candidate);
                if score > baseline.score {
                    *baseline = candidate;
                }
            }
        }
        Self(best)
    }

    pub(crate) fn get(&self, pair: Pair) -> Option<Baseline> {
        self.0.get(&pair).copied()
    }

    /// Why the fairness filter removes a bid, if it does.
    pub(crate) fn shortfall(&self, bid: &Bid) -> Option<Shortfall> {
        if bid.pair_scores.len() == 1 {
            return None;
        }
        bid.pair_scores.iter().find_map(|(&pair, &score)| {
            let baseline = self.get(pair).filter(|baseline| score < baseline.score)?;
            Some(Shortfall { pair, score, baseline })
        })
    }
}

/// Whether a bid won, or why it did not.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Placement {
    Won,
    /// The winner `by` took one of its pairs, given here with the native marker wrapped.
    Outbid {
        by: usize,
        pair: Pair,
    },
    /// The auction had its full number of winners.
    NoRoom,
    Filtered,
}

/// The result of an auction.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Ranking {
    /// Every bid from first place to last: winners, other fair bids, then filtered ones.
    pub(crate) places: Vec<(usize, Placement)>,
    /// For each solver with a win, the winners' total had it not taken part.
    pub(crate) reference_scores: BTreeMap<Address, U256>,
    /// The winners' scores together.
    pub(crate) total: U256,
}

impl Ranking {
    /// Each bid's placement, in the order in which the bids were given.
    pub(crate) fn by_bid(&self) -> Vec<Placement> {
        let mut places = self.places.clone();
        places.sort_by_key(|(index, _)| *index);
        places.into_iter().map(|(_, placement)| placement).collect()
    }

    pub(crate) fn winners(&self) -> impl Iterator<Item = usize> {
        self.places
            .iter()
            .filter(|(_, placement)| *placement == Placement::Won)
            .map(|(index, _)| *index)
    }
}

/// The autopilot's settings for picking winners.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Rules {
    pub(crate) wrapped_native: Address,
    pub(crate) max_winners: usize,
}

type Numbered<'a> = (usize, &'a Bid);

impl Rules {
    /// With the autopilot's default number of winners. The deployed number is not public.
    pub(crate) fn of(network: Network) -> Self {
        Self { wrapped_native: network.chain().wrapped_native, max_winners: 20 }
    }

    /// Runs the selection after a fairness filter whose result is given.
    pub(crate) fn rank(&self, bids: &[Bid], is_filtered: impl Fn(usize, &Bid) -> bool) -> Ranking {
        let mut sorted: Vec<Numbered<'_>> = bids.iter().enumerate().collect();
        sorted.sort_by_key(|(_, bid)| Reverse(bid.score));
        let (filtered, fair): (Vec<_>, Vec<_>) =
            sorted.into_iter().partition(|(index, bid)| is_filtered(*index, bid));
        let mut ranked: Vec<_> = self.pick(fair.into_iter()).collect();
        ranked.sort_by_key(|(_, placement)| *placement != Placement::Won);

        let winners = || {
            ranked
                .iter()
                .filter(|(_, placement)| *placement == Placement::Won)
                .map(|(bid, _)| bid.1)
        };
        // As in the autopilot, the other bids are tried by rank and not by score, so the other
        // winners come first.
        let reference_score = |solver: Address| {
            let others = ranked.iter().map(|(bid, _)| *bid).filter(|(_, bid)| bid.solver != solver);
            let picked = self.pick(others).filter(|(_, placement)| *placement == Placement::Won);
            (solver, total(picked.map(|((_, bid), _)| bid.score)))
        };
        let solvers: BTreeSet<Address> = winners().map(|bid| bid.solver).collect();
        let fair = ranked.iter().map(|((index, _), placement)| (*index, *placement));
        Ranking {
            places: fair
                .chain(filtered.iter().map(|(index, _)| (*index, Placement::Filtered)))
                .collect(),
            reference_scores: solvers.into_iter().map(reference_score).collect(),
            total: total(winners().map(|bid| bid.score)),
        }
    }

    /// The selection before CIP-67: the highest score wins, and the second highest is its reference
    /// score, even if it is the same solver's.
    pub(crate) fn rank_for_one_winner(&self, bids: &[Bid]) -> Ranking {
        let mut ranking = Self { max_winners: 1, ..*self }.rank(bids, |_, _| false);
        let second = ranking.places.get(1).and_then(|(index, _)| bids.get(*index));
        for reference_score in ranking.reference_scores.values_mut() {
            *reference_score = second.map_or(U256::ZERO, |bid| bid.score);
        }
        ranking
    }

    /// Takes each bid in turn unless an earlier winner has one of its pairs.
    fn pick<'a>(
        self,
        bids: impl Iterator<Item = Numbered<'a>>,
    ) -> impl Iterator<Item = (Numbered<'a>, Placement)> {
        let wrap = move |token| if token == NATIVE_MARKER { self.wrapped_native } else { token };
        let mut taken = BTreeMap::new();
        let mut winners = 0;
        bids.map(move |(index, bid)| {
            let pairs =
                bid.pairs.iter().map(|pair| Pair { sell: wrap(pair.sell), buy: wrap(pair.buy) });
            let placement = match pairs.clone().find_map(|pair| Some((*taken.get(&pair)?, pair))) {
                Some((by, pair)) => Placement::Outbid { by, pair },
                None if winners == self.max_winners => Placement::NoRoom,
                None => {
                    taken.extend(pairs.map(|pair| (pair, index)));
                    winners += 1;
                    Placement::Won
                }
            };
            ((index, bid), placement)
        })
    }
}
