//! One solver's entries added up.

use std::collections::BTreeMap;

use alloy_primitives::{Address, U256};
use serde::Serialize;

use super::judged::Judged;
use super::numbers::{Counts, tally, tally_all};
use super::official::driver::CUSTOM_ERROR;
use super::official::report::{Fate, FeeSource, Official, OrderResult};
use super::row::{Entry, Fairness, Outcome, Row};
use crate::text::Decimal;

/// How many of the largest losses are kept for the report.
const LOSSES_KEPT: usize = 5;
/// How many kinds of fault are kept with an example.
const EXAMPLES_KEPT: usize = 24;

/// What is kept of one answer.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Attempt {
    pub(crate) surplus: U256,
    pub(crate) is_answered: bool,
    pub(crate) has_bid: bool,
    pub(crate) is_flagged: bool,
    /// `None` unless a whole answer came, in time or not.
    pub(crate) latency_ms: Option<u64>,
}

/// Numbers of auctions and solutions, under cow-backtester's rules.
#[derive(Clone, Debug, Default)]
pub(crate) struct Claims {
    pub(crate) answered: u64,
    pub(crate) bids: u64,
    pub(crate) valid: u64,
    pub(crate) positive: u64,
    pub(crate) beat: u64,
    pub(crate) transport: u64,
    pub(crate) deadline_miss: u64,
    pub(crate) implausible: u64,
    pub(crate) fairness_filtered: u64,
    pub(crate) fairness_evaluated: u64,
    pub(crate) valid_zero_surplus: u64,
    pub(crate) udcp_checked: u64,
    pub(crate) udcp_violations: u64,
    pub(crate) invalid: Counts,
    /// Answers with a record but no valid solution.
    pub(crate) unranked: u64,
    /// The rank, the leader and the gap to it.
    pub(crate) ranks: Vec<(usize, Option<Address>, Option<f64>)>,
}

/// The same under the protocol's own rules.
#[derive(Clone, Debug, Default, Serialize)]
#[cfg_attr(feature = "schemas", derive(schemars::JsonSchema))]
pub(crate) struct Rulings {
    /// Answers that came in time and as a list of solutions, yet that the driver refuses.
    pub(crate) rejected: u64,
    /// Answers that were the engine's own, well-formed `error`.
    pub(crate) declined: u64,
    /// Auctions with a solution that the driver keeps.
    pub(crate) valid: u64,
    pub(crate) solutions: u64,
    pub(crate) valid_solutions: u64,
    pub(crate) dropped: Counts,
    pub(crate) proofs: Counts,
    pub(crate) implausible: u64,
    /// Auctions by the reason why a simulation did not take place.
    pub(crate) not_simulated: Counts,
    /// Orders that were scored without their fee policies.
    pub(crate) orders_without_policies: u64,
    /// Executed orders that only a solution past the driver's limit would have filled.
    pub(crate) orders_not_proposed: u64,
    /// For each kind of fault, the first auction that showed it and what was wrong.
    pub(crate) examples: BTreeMap<String, (u64, String)>,
    /// Those on which the solver bid come first.
    pub(crate) largest_losses: Vec<LargestLoss>,
}

#[derive(Clone, Debug, Serialize)]
#[cfg_attr(feature = "schemas", derive(schemars::JsonSchema))]
pub(crate) struct LargestLoss {
    pub(crate) auction_id: u64,
    pub(crate) result: OrderResult,
}

/// The terms of the consistency metric, with the solver in the field.
#[derive(Clone, Debug, Default)]
pub(crate) struct Shares {
    pub(crate) auctions: u64,
    pub(crate) own: f64,
    pub(crate) orders_bid: u64,
    pub(crate) estimated: bool,
    pub(crate) field: BTreeMap<Address, f64>,
}

/// Auctions that were answered with no solution, by what may have kept the engine from bidding.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Silences {
    pub(crate) all: u64,
    pub(crate) without_pools: u64,
    /// Some of their orders had expired by the clock, and were not extended.
    pub(crate) with_expired_orders: u64,
}

#[derive(Clone, Debug, Default)]
pub(crate) struct Tally {
    pub(crate) name: String,
    pub(crate) attempts: BTreeMap<u64, Attempt>,
    /// Without the rows of cow-backtester.
    pub(crate) judged: BTreeMap<u64, Judged>,
    pub(crate) silences: Silences,
    /// The driver's label, then the reason.
    pub(crate) errors: BTreeMap<String, Counts>,
    pub(crate) claims: Claims,
    pub(crate) rulings: Rulings,
    pub(crate) shares: Shares,
}

fn add(count: &mut u64, more: Option<u64>) {
    *count = count.saturating_add(more.unwrap_or_default());
}

impl Tally {
    /// Returns false if the auction has been counted before.
    pub(super) fn add(&mut self, row: &Row, entry: &Entry) -> bool {
        if self.attempts.contains_key(&row.auction_id) {
            return false;
        }
        let rejection = entry.official.as_ref().and_then(|official| official.rejection.as_ref());
        // A row counts it as a failure, as cow-backtester does, but it is an answer with no bid.
        let is_declined = rejection.is_some_and(|it| it.driver_result == CUSTOM_ERROR);
        let is_answered = entry.solve_error.is_none() || is_declined;
        let attempt = Attempt {
            surplus: entry.best_surplus_wei.unwrap_or_default().0,
            is_answered,
            has_bid: entry.n_solutions > Some(0),
            is_flagged: !entry.flags.is_empty(),
            latency_ms: (is_answered || entry.is_late()).then_some(entry.latency_ms),
        };
        self.attempts.insert(row.auction_id, attempt);
        self.claims.add(row, entry, attempt);
        if is_answered && !attempt.has_bid {
            self.silences.add(row);
        }
        let official = rejection.map(|it| (it.driver_result.as_str(), it.reason.as_str()));
        if let Some((label, reason)) =
            official.or(entry.driver_result.as_deref().zip(entry.error_key()))
        {
            tally(self.errors.entry(label.to_owned()).or_default(), reason, 1);
        }
        if let Some(official) = &entry.official {
            self.rulings.declined += u64::from(is_declined);
            self.rulings.add(row.auction_id, official, is_answered && !is_declined);
            self.judged.insert(row.auction_id, Judged::of(row, entry, official));
            self.shares.add(official);
        }
        true
    }

    /// Whether every answer was judged by the protocol's rules, which cow-backtester's were not.
    pub(crate) fn is_official(&self) -> bool {
        self.judged.len() == self.attempts.len()
    }
}

impl Silences {
    pub(super) fn add(&mut self, row: &Row) {
        let has_expired = row.expired_orders_pct > Some(0.0) && row.validto_clamped == 0;
        self.all += 1;
        self.without_pools += u64::from(row.body_pools == Some(0));
        self.with_expired_orders += u64::from(has_expired);
    }
}

impl Claims {
    fn add(&mut self, row: &Row, entry: &Entry, attempt: Attempt) {
        if !attempt.is_answered {
            let is_late = entry.outcome == Outcome::DeadlineMiss;
            return *(if is_late { &mut self.deadline_miss } else { &mut self.transport }) += 1;
        }
        let (is_valid, has_record) =
            (entry.n_valid > Some(0), entry.fairness == Some(Fairness::Evaluated));
        self.answered += 1;
        self.bids += u64::from(attempt.has_bid);
        self.valid += u64::from(is_valid);
        self.positive += u64::from(!attempt.surplus.is_zero());
        self.beat += u64::from(attempt.surplus > row.winner_surplus_wei.0);
        self.implausible += u64::from(attempt.is_flagged);
        self.fairness_evaluated += u64::from(attempt.has_bid && has_record);
        self.unranked += u64::from(has_record && !is_valid);
        add(&mut self.fairness_filtered, entry.fairness_filtered);
        add(&mut self.valid_zero_surplus, entry.valid_zero_surplus);
        add(&mut self.udcp_checked, entry.udcp_checked);
        add(&mut self.udcp_violations, entry.udcp_violations);
        entry.invalid.iter().for_each(|invalid| tally_all(&mut self.invalid, invalid));
        let rank = entry.field_rank.as_ref();
        self.ranks.extend(rank.map(|it| (it.rank, it.winner_solver, it.gap_to_winner_bps)));
    }
}

impl Rulings {
    fn add(&mut self, auction_id: u64, official: &Official, is_answered: bool) {
        self.rejected += u64::from(is_answered && official.rejection.is_some());
        self.valid += u64::from(official.n_valid > 0);
        add(&mut self.solutions, Some(official.n_solutions));
        add(&mut self.valid_solutions, Some(official.n_valid));
        add(&mut self.implausible, Some(official.implausible));
        tally_all(&mut self.dropped, &official.dropped);
        tally_all(&mut self.proofs, &official.proofs);
        official.not_simulated.iter().for_each(|reason| tally(&mut self.not_simulated, reason, 1));
        let faults =
            official.solutions.iter().filter_map(|it| it.reason.as_ref().zip(it.detail.as_ref()));
        let rejection = official.rejection.iter().filter(|it| !it.detail.is_empty());
        for (reason, detail) in faults.chain(rejection.map(|it| (&it.reason, &it.detail))) {
            if self.examples.len() < EXAMPLES_KEPT {
                self.examples.entry(reason.clone()).or_insert_with(|| (auction_id, detail.clone()));
            }
        }
        self.add_orders(auction_id, official);
    }

    fn add_orders(&mut self, auction_id: u64, official: &Official) {
        let orders = || official.orders.iter();
        let unknown = orders().filter(|order| order.fee_policies == Some(FeeSource::Unknown));
        self.orders_without_policies += unknown.count() as u64;
        self.orders_not_proposed +=
            orders().filter(|it| it.outcome == Fate::NotProposed).count() as u64;
        let lost = orders().filter(|order| order.behind_wei > Some(Decimal::default()));
        self.largest_losses
            .extend(lost.map(|result| LargestLoss { auction_id, result: result.clone() }));
        self.largest_losses.sort_by_key(|LargestLoss { result, auction_id }| {
            let has_bid = matches!(result.outcome, Fate::Lost | Fate::Filtered);
            (std::cmp::Reverse((has_bid, result.behind_wei)), *auction_id)
        });
        self.largest_losses.truncate(LOSSES_KEPT);
    }
}

impl Shares {
    fn add(&mut self, official: &Official) {
        let Some(terms) = &official.consistency else { return };
        self.auctions += 1;
        self.own += terms.shares;
        self.orders_bid += u64::from(terms.orders_bid);
        self.estimated |= terms.estimated;
        for (solver, shares) in &terms.field {
            *self.field.entry(*solver).or_default() += shares;
        }
    }
}
