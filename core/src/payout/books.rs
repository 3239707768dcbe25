//! All that was found for a period, in a form that adds up across shards.

use std::collections::{BTreeMap, BTreeSet};

use alloy_primitives::{Address, U256};
use serde::{Deserialize, Serialize};

use super::payment::Payment;
use super::rows::{AuctionRow, OrderShares, RewardRow, TransactionKind, TransactionRow};
use super::{SavedError, Terms};
use crate::facts::fate::FateKind;
use crate::fetch::tokens::Token;
use crate::protocol::math::signed;
use crate::protocol::network::{Env, Network};
use crate::scan::Blocks;
use crate::text::Decimal;

#[derive(Debug, Serialize, Deserialize)]
#[cfg_attr(feature = "schemas", derive(schemars::JsonSchema))]
pub(crate) struct Books {
    pub(crate) network: Network,
    pub(crate) env: Env,
    pub(crate) solvers: BTreeSet<Address>,
    pub(crate) period: Period,
    pub(crate) terms: Terms,
    /// What could not be had. Any entry makes the statement partial.
    pub(crate) gaps: Vec<Gap>,
    pub(crate) payment: Option<Payment>,
    pub(crate) gas_search: GasSearch,
    pub(crate) field: Field,
    /// The tokens of `slippage_by_token`, as far as they tell their symbol and decimals.
    pub(crate) tokens: Vec<Token>,
    /// One for each auction and address of the team that won in it.
    pub(crate) auctions: Vec<RewardRow>,
    pub(crate) transactions: Vec<TransactionRow>,
}

/// The blocks of a statement. An auction counts by its deadline, and a transaction by its block.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
#[cfg_attr(feature = "schemas", derive(schemars::JsonSchema), schemars(rename = "PayoutPeriod"))]
pub(crate) struct Period {
    pub(crate) blocks: Blocks,
    /// The times of the first and the last block, in seconds since 1970.
    pub(crate) times: [u64; 2],
    /// For a shard: the blocks of all the shards together.
    pub(crate) shard_of: Option<Blocks>,
    /// The start of the accounting week, if a week was asked for.
    pub(crate) week: Option<u64>,
}

/// Something that the statement should cover and does not.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[cfg_attr(feature = "schemas", derive(schemars::JsonSchema), schemars(rename = "PayoutGap"))]
pub(crate) struct Gap {
    /// The auction, if it is about one.
    pub(crate) auction_id: Option<u64>,
    pub(crate) detail: String,
}

/// How sure it is that every transaction of the team was found.
#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
#[cfg_attr(feature = "schemas", derive(schemars::JsonSchema))]
pub(crate) struct GasSearch {
    /// Nonces of the team's addresses that were used, by transactions that were not found.
    pub(crate) unfound: u64,
    /// The node told each address's nonce at both ends of the period.
    pub(crate) has_ends: bool,
}

/// The terms of the consistency reward, for every solver.
#[derive(Debug, Default, Serialize, Deserialize)]
#[cfg_attr(feature = "schemas", derive(schemars::JsonSchema), schemars(rename = "PayoutField"))]
pub(crate) struct Field {
    /// The auctions whose record was read.
    pub(crate) auctions: u64,
    /// Σ (upper cap − reward) over all winners.
    pub(crate) budget_wei: Decimal,
    /// Rewards that the budget lacks, and executed orders that the shares lack.
    pub(crate) unknown_rewards: u64,
    pub(crate) unshared_orders: u64,
    pub(crate) solvers: BTreeMap<Address, Standing>,
}

/// One solver's terms of the consistency metric.
#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
#[cfg_attr(feature = "schemas", derive(schemars::JsonSchema), schemars(rename = "PayoutStanding"))]
pub(crate) struct Standing {
    pub(crate) shares: OrderShares,
    pub(crate) won: OrderCount,
    pub(crate) in_time: OrderCount,
}

#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
#[cfg_attr(feature = "schemas", derive(schemars::JsonSchema))]
pub(crate) struct OrderCount {
    pub(crate) all: u64,
    pub(crate) in_market: u64,
}

impl OrderCount {
    fn add(&mut self, other: Self) {
        self.all = self.all.saturating_add(other.all);
        self.in_market = self.in_market.saturating_add(other.in_market);
    }
}

impl Field {
    fn add_reward(&mut self, row: &RewardRow) {
        let unpaid = || signed(row.upper_cap_wei?.0).ok()?.checked_sub(row.reward_wei?.0);
        match unpaid().and_then(|unpaid| U256::try_from(unpaid).ok()) {
            Some(unpaid) => self.budget_wei.0 = self.budget_wei.0.saturating_add(unpaid),
            None => self.unknown_rewards += 1,
        }
        let standing = self.solvers.entry(row.solver).or_default();
        for win in row.wins.iter().filter(|win| win.fate != FateKind::Unknown) {
            let orders =
                OrderCount { all: win.orders.into(), in_market: win.in_market_orders.into() };
            standing.won.add(orders);
            if win.fate == FateKind::OnTime {
                standing.in_time.add(orders);
            }
        }
    }

    fn merge(&mut self, other: Self) {
        self.auctions = self.auctions.saturating_add(other.auctions);
        self.budget_wei.0 = self.budget_wei.0.saturating_add(other.budget_wei.0);
        self.unknown_rewards = self.unknown_rewards.saturating_add(other.unknown_rewards);
        self.unshared_orders = self.unshared_orders.saturating_add(other.unshared_orders);
        for (solver, theirs) in other.solvers {
            let standing = self.solvers.entry(solver).or_default();
            standing.shares.add(theirs.shares);
            standing.won.add(theirs.won);
            standing.in_time.add(theirs.in_time);
        }
    }
}

impl Books {
    pub(crate) fn new(
        network: Network,
        env: Env,
        solvers: BTreeSet<Address>,
        period: Period,
    ) -> Self {
        Self {
            network,
            env,
            solvers,
            period,
            terms: Terms::default(),
            gaps: Vec::new(),
            payment: None,
            gas_search: GasSearch::default(),
            field: Field::default(),
            tokens: Vec::new(),
            auctions: Vec::new(),
            transactions: Vec::new(),
        }
    }

    pub(crate) fn add_gap(&mut self, auction_id: Option<u64>, detail: String) {
        self.gaps.push(Gap { auction_id, detail });
    }

    /// Takes in what belongs to the period of an auction, which may itself lie outside it.
    pub(crate) fn add(&mut self, row: AuctionRow) {
        let is_inside = self.period.blocks.contains(row.deadline_block);
        if is_inside {
            self.field.auctions += 1;
            self.field.unshared_orders += row.unshared_orders;
            for (solver, shares) in row.shares {
                self.field.solvers.entry(solver).or_default().shares.add(shares);
            }
        }
        for winner in row.winners {
            if is_inside {
                self.field.add_reward(&winner.reward);
            }
            if !self.solvers.contains(&winner.reward.solver) {
                continue;
            }
            for transaction in winner.transactions.into_iter().flatten() {
                if transaction.block.map_or(is_inside, |block| self.period.blocks.contains(block)) {
                    self.add_transaction(transaction);
                }
            }
            if is_inside {
                self.add_own(winner.reward);
            }
        }
    }

    fn add_own(&mut self, row: RewardRow) {
        if let Some(doubt) = row.doubt.as_ref().filter(|_| !row.is_not_public) {
            let unknown = row.wins.iter().find(|win| win.fate == FateKind::Unknown);
            let cause = unknown.and_then(|win| win.detail.as_ref()).unwrap_or(doubt);
            let id = row.auction_id;
            self.add_gap(Some(id), format!("The reward of auction {id} is unknown: {cause}."));
        }
        self.auctions.push(row);
    }

    pub(crate) fn add_transaction(&mut self, row: TransactionRow) {
        if let Some(doubt) = row.doubt.as_ref().filter(|_| row.kind == TransactionKind::Unread) {
            let detail = format!("Transaction {} could not be read: {doubt}.", row.tx_hash);
            self.add_gap(row.auction_id, detail);
        }
        self.transactions.push(row);
    }

    /// Puts every list in order, so that a statement does not depend on how it was made.
    pub(crate) fn sort(&mut self) {
        self.auctions.sort_unstable_by_key(|row| (row.auction_id, row.solver));
        self.transactions
            .sort_unstable_by_key(|it| (it.block, it.tx_hash, it.auction_id, it.solver));
        self.transactions.dedup_by_key(|row| row.tx_hash);
        self.tokens.sort_by_key(|token| (token.address, token.decimals.is_none()));
        self.tokens.dedup_by_key(|token| token.address);
        self.gaps.sort();
        self.gaps.dedup();
    }

    pub(super) fn merge(mut parts: Vec<Self>) -> Result<Self, SavedError> {
        parts.sort_by_key(|part| part.period.blocks);
        let covered: Vec<Blocks> = parts.iter().map(|part| part.period.blocks).collect();
        let wholes = parts.iter().filter_map(|part| part.period.shard_of);
        let ends = wholes.chain(covered.iter().copied());
        let whole = ends.reduce(|a, b| Blocks(a.0.min(b.0), a.1.max(b.1)));
        let mut parts = parts.into_iter();
        let (mut all, whole) = parts.next().zip(whole).ok_or(SavedError::Nothing)?;
        for part in parts {
            all.append(part)?;
        }
        for Blocks(first, last) in whole.without(covered) {
            all.add_gap(None, format!("Blocks {first} to {last} are in none of the statements."));
        }
        all.period = Period { blocks: whole, shard_of: None, ..all.period };
        Ok(all)
    }

    /// Takes in the books of later blocks.
    fn append(&mut self, later: Self) -> Result<(), SavedError> {
        if (self.network, self.env) != (later.network, later.env) {
            return Err(SavedError::Mismatch("chains or environments"));
        }
        if self.solvers != later.solvers {
            return Err(SavedError::Mismatch("solvers"));
        }
        if later.period.blocks.0 <= self.period.blocks.1 {
            return Err(SavedError::Overlap(later.period.blocks.0));
        }
        let ([start, _], [_, end]) = (self.period.times, later.period.times);
        self.period.blocks.1 = later.period.blocks.1;
        self.period.times = [start, end];
        self.period.week = self.period.week.filter(|week| Some(*week) == later.period.week);
        self.terms = self.terms.or(later.terms);
        self.payment = self.payment.take().or(later.payment);
        self.gas_search.unfound = self.gas_search.unfound.saturating_add(later.gas_search.unfound);
        self.gas_search.has_ends &= later.gas_search.has_ends;
        self.field.merge(later.field);
        self.gaps.extend(later.gaps);
        self.tokens.extend(later.tokens);
        self.auctions.extend(later.auctions);
        self.transactions.extend(later.transactions);
        Ok(())
    }
}
