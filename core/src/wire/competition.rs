//! The orderbook's record of one solver competition.
//!
//! Every field may be missing: a check that needs one says so, and the others still run.

use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};

use alloy_primitives::{Address, B256, U256};
use serde::Deserialize;
use serde::de::IgnoredAny;

use super::lenient::{Maybe, Number};
use crate::protocol::order::{Amounts, OrderUid};

/// One answer of `/api/v2/solver_competition`, or a saved one of `v1`. What follows from it is in
/// `facts`.
#[derive(Clone, Debug, Deserialize)]
#[serde(try_from = "RecordFields")]
pub(crate) struct Record {
    pub(crate) auction_id: Option<u64>,
    pub(crate) start_block: Option<u64>,
    pub(crate) deadline_block: Option<u64>,
    pub(crate) transaction_hashes: Vec<B256>,
    pub(crate) reference_scores: BTreeMap<Address, U256>,
    /// `None` if the list is absent or of an unknown shape.
    pub(crate) auction_orders: Option<HashSet<OrderUid>>,
    /// Wei per 10^18 atoms. Malformed and zero prices are left out.
    pub(crate) prices: HashMap<Address, U256>,
    pub(crate) solutions: Vec<Solution>,
    /// Entries of `solutions` that were not objects.
    pub(crate) unreadable_solutions: usize,
    /// The first form, which has no deadline, no reference scores and no tokens on orders.
    pub(crate) is_v1: bool,
}

/// One solver's bid, and how the autopilot ranked it.
#[derive(Clone, Debug, Deserialize)]
#[serde(from = "SolutionFields")]
pub(crate) struct Solution {
    pub(crate) solver: Option<Address>,
    pub(crate) score: Option<U256>,
    pub(crate) reference_score: Option<U256>,
    pub(crate) ranking: Option<u64>,
    pub(crate) is_winner: bool,
    pub(crate) filtered_out: bool,
    pub(crate) tx_hash: Option<B256>,
    pub(crate) orders: Vec<BidOrder>,
    /// How many tokens have a clearing price. Since June 2026 only a fast-path bid gives any.
    pub(crate) clearing_prices: usize,
    /// The solver chose its score, net of gas and risk (CIP-20).
    pub(crate) has_chosen_score: bool,
    /// Whether the record has an `isWinner` for it. Before December 2024 none did.
    is_marked: bool,
}

/// One order of a bid, with the amounts promised after all fees.
#[derive(Clone, Debug, Default, Deserialize)]
#[serde(from = "BidOrderFields")]
pub(crate) struct BidOrder {
    pub(crate) uid: Option<OrderUid>,
    pub(crate) sell_token: Option<Address>,
    pub(crate) buy_token: Option<Address>,
    pub(crate) executed: Option<Amounts>,
}

impl Solution {
    /// The uids of the bid, unless one is unreadable.
    pub(crate) fn uids(&self) -> Option<BTreeSet<OrderUid>> {
        let uids = || self.orders.iter().map(|order| order.uid);
        uids().all(|uid| uid.is_some()).then(|| uids().flatten().collect())
    }
}

impl Record {
    pub(crate) fn winners(&self) -> impl Iterator<Item = &Solution> {
        self.solutions.iter().filter(|solution| solution.is_winner)
    }

    /// Whether the auction held the order; `None` if the record does not say.
    pub(crate) fn lists(&self, uid: OrderUid) -> Option<bool> {
        self.auction_orders.as_ref().map(|orders| orders.contains(&uid))
    }
}

#[derive(Deserialize)]
struct NumbersByAddress(#[serde(with = "super::in_order")] Vec<(String, Maybe<Number>)>);

fn readable(numbers: Maybe<NumbersByAddress>) -> impl Iterator<Item = (Address, U256)> {
    numbers
        .0
        .into_iter()
        .flat_map(|numbers| numbers.0)
        .filter_map(|(key, number)| Some((key.parse().ok()?, number.amount()?)))
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct RecordFields {
    auction_id: Maybe<Number>,
    auction_start_block: Maybe<Number>,
    auction_deadline_block: Maybe<Number>,
    transaction_hashes: Maybe<Vec<B256>>,
    transaction_hash: Maybe<B256>,
    competition_simulation_block: Maybe<Number>,
    reference_scores: Maybe<NumbersByAddress>,
    auction: Maybe<AuctionFields>,
    solutions: Maybe<Vec<Maybe<Solution>>>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct AuctionFields {
    orders: Maybe<Vec<OrderUid>>,
    prices: Maybe<NumbersByAddress>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct SolutionFields {
    solver_address: Maybe<Address>,
    score: Maybe<Number>,
    reference_score: Maybe<Number>,
    ranking: Maybe<Number>,
    is_winner: Maybe<bool>,
    filtered_out: Maybe<bool>,
    tx_hash: Maybe<B256>,
    orders: Maybe<Vec<Maybe<BidOrder>>>,
    clearing_prices: Maybe<BTreeMap<String, IgnoredAny>>,
    objective: Option<IgnoredAny>,
    score_protocol: Maybe<Number>,
    score_protocol_with_solver_risk: Maybe<Number>,
    score_discounted: Maybe<Number>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct BidOrderFields {
    id: Maybe<OrderUid>,
    sell_token: Maybe<Address>,
    buy_token: Maybe<Address>,
    sell_amount: Maybe<Number>,
    buy_amount: Maybe<Number>,
}

impl TryFrom<RecordFields> for Record {
    type Error = &'static str;

    fn try_from(fields: RecordFields) -> Result<Self, Self::Error> {
        if fields.auction_id.0.is_none() && fields.solutions.0.is_none() {
            return Err("not a competition record");
        }
        let auction = fields.auction.0.unwrap_or_default();
        let solutions = fields.solutions.0.unwrap_or_default();
        let hashes = fields.transaction_hashes.0.into_iter().flatten();
        let mut record = Self {
            auction_id: fields.auction_id.small(),
            start_block: fields.auction_start_block.small(),
            deadline_block: fields.auction_deadline_block.small(),
            transaction_hashes: hashes.collect(),
            reference_scores: readable(fields.reference_scores).collect(),
            auction_orders: auction.orders.0.map(|uids| uids.into_iter().collect()),
            prices: readable(auction.prices).filter(|(_, price)| !price.is_zero()).collect(),
            unreadable_solutions: solutions.iter().filter(|solution| solution.0.is_none()).count(),
            solutions: solutions.into_iter().filter_map(|solution| solution.0).collect(),
            is_v1: fields.competition_simulation_block.0.is_some(),
        };
        if record.is_v1 {
            record.complete_v1(fields.transaction_hash.0);
        }
        Ok(record)
    }
}

impl Record {
    /// Spells out what the first form leaves unsaid: rank 1 won, and the transaction is its.
    fn complete_v1(&mut self, only_hash: Option<B256>) {
        if self.transaction_hashes.is_empty() {
            self.transaction_hashes.extend(only_hash);
        }
        if !self.solutions.iter().any(|solution| solution.is_marked) {
            for solution in &mut self.solutions {
                solution.is_winner = solution.ranking == Some(1);
            }
        }
        let mut winners = self.solutions.iter_mut().filter(|solution| solution.is_winner);
        if let (Some(winner), None, [hash]) =
            (winners.next(), winners.next(), self.transaction_hashes.as_slice())
        {
            winner.tx_hash.get_or_insert(*hash);
        }
    }
}

impl From<SolutionFields> for Solution {
    fn from(fields: SolutionFields) -> Self {
        let older_keys = [
            fields.score_protocol,
            fields.score_protocol_with_solver_risk,
            fields.score_discounted,
        ];
        let chosen_score = older_keys.into_iter().find_map(|score| score.amount());
        Self {
            solver: fields.solver_address.0,
            score: fields.score.amount().or(chosen_score),
            clearing_prices: fields.clearing_prices.0.map_or(0, |prices| prices.len()),
            has_chosen_score: chosen_score.is_some() || fields.objective.is_some(),
            is_marked: fields.is_winner.0.is_some(),
            reference_score: fields.reference_score.amount(),
            ranking: fields.ranking.small(),
            is_winner: fields.is_winner.0 == Some(true),
            filtered_out: fields.filtered_out.0 == Some(true),
            tx_hash: fields.tx_hash.0,
            orders: fields
                .orders
                .0
                .into_iter()
                .flatten()
                .map(|order| order.0.unwrap_or_default())
                .collect(),
        }
    }
}

impl From<BidOrderFields> for BidOrder {
    fn from(fields: BidOrderFields) -> Self {
        let executed = fields.sell_amount.amount().zip(fields.buy_amount.amount());
        Self {
            uid: fields.id.0,
            sell_token: fields.sell_token.0,
            buy_token: fields.buy_token.0,
            executed: executed.map(|(sell, buy)| Amounts { sell, buy }),
        }
    }
}
