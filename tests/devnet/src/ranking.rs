//! Winner selection (CIP-67).

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};

use alloy_primitives::{Address, U256};

use crate::addresses::wrapped;
use crate::bid::Bid;
use crate::order::Order;

type Pair = (Address, Address);

/// A bid with its outcome.
#[derive(Clone, Debug)]
pub struct RankedBid {
    /// The bid.
    pub bid: Bid,
    /// Its score in wei.
    pub score: U256,
    /// Whether it won.
    pub is_winner: bool,
    /// Whether it gave some pair less than a bid on that pair alone.
    pub filtered_out: bool,
}

/// Ranks bids, best first. Only fills of `orders` score, and `prices` holds their buy tokens.
pub(crate) fn rank(
    bids: Vec<Bid>,
    orders: &[Order],
    prices: &BTreeMap<Address, U256>,
) -> Vec<RankedBid> {
    let scores: Vec<_> = bids.iter().map(|bid| pair_scores(bid, orders, prices)).collect();
    let baseline = |pair| {
        let single_pair = scores.iter().filter(|scores| scores.len() == 1);
        single_pair.filter_map(|scores| scores.get(pair)).max()
    };
    let mut ranked = Vec::new();
    for (bid, scores) in bids.into_iter().zip(&scores) {
        let below_baseline = scores.iter().any(|(pair, score)| Some(score) < baseline(pair));
        let filtered_out = scores.len() > 1 && below_baseline;
        ranked.push(RankedBid {
            bid,
            score: scores.values().sum(),
            is_winner: false,
            filtered_out,
        });
    }
    ranked.sort_by_key(|entry| Reverse(entry.score));
    let mut taken = BTreeSet::new();
    for entry in &mut ranked {
        entry.is_winner = !entry.filtered_out && claim_pairs(&entry.bid, &mut taken);
    }
    ranked.sort_by_key(|entry| (!entry.is_winner, entry.filtered_out));
    ranked
}

/// For each winning solver, the total score that the auction would have had without it.
pub(crate) fn reference_scores(ranked: &[RankedBid]) -> BTreeMap<Address, U256> {
    let without = |solver| {
        let mut taken = BTreeSet::new();
        let others =
            ranked.iter().filter(|entry| !entry.filtered_out && entry.bid.solver != solver);
        others.filter(|entry| claim_pairs(&entry.bid, &mut taken)).map(|entry| entry.score).sum()
    };
    let winners = ranked.iter().filter(|entry| entry.is_winner);
    winners.map(|winner| (winner.bid.solver, without(winner.bid.solver))).collect()
}

fn pair_scores(
    bid: &Bid,
    orders: &[Order],
    prices: &BTreeMap<Address, U256>,
) -> BTreeMap<Pair, U256> {
    let mut scores = BTreeMap::<Pair, U256>::new();
    for total in bid.totals() {
        if orders.iter().any(|order| order.uid == total.order.uid) {
            let price = prices[&total.order.request.buy_token];
            *scores.entry(total.order.pair()).or_default() += total.score(price);
        }
    }
    scores
}

/// Takes the bid's directed pairs, unless one of them is taken already.
fn claim_pairs(bid: &Bid, taken: &mut BTreeSet<Pair>) -> bool {
    let signed = bid.fills.iter().map(|fill| fill.order.pair());
    let pairs: BTreeSet<Pair> = signed.map(|(sell, buy)| (sell, wrapped(buy))).collect();
    let free = taken.is_disjoint(&pairs);
    if free {
        taken.extend(pairs);
    }
    free
}
