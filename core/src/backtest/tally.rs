//! One solver's entries added up.

use std::collections::BTreeMap;

use alloy_primitives::{Address, U256};
use serde::Serialize;

use super::numbers::{Counts, Signed, tally, tally_all};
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
    /// `None` in a row of cow-backtester.
    pub(crate) score: Option<U256>,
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
    /// Auctions by outcome.
    pub(crate) outcomes: BTreeMap<Fate, u64>,
    /// Auctions lost to a bid of the very same score.
    pub(crate) ties: u64,
    /// Answers that came in time and as a list of solutions, yet that the driver refuses.
    pub(crate) rejected: u64,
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
    pub(crate) won_score_wei: Decimal,
    /// Over the wins whose cap is known.
    pub(crate) reward_wei: Signed,
    pub(crate) wins_without_cap: u64,
    pub(crate) uncapped_reward_wei: Signed,
    pub(crate) penalty_at_stake_wei: Decimal,
    /// For each kind of fault, the first auction that showed it and what was wrong.
    pub(crate) examples: BTreeMap<String, (u64, String)>,
    pub(crate) largest_losses: Vec<Loss>,
}

#[derive(Clone, Debug, Serialize)]
#[cfg_attr(feature = "schemas", derive(schemars::JsonSchema))]
pub(crate) struct Loss {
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

#[derive(Clone, Debug, Default)]
pub(crate) struct Tally {
    pub(crate) name: String,
    pub(crate) attempts: BTreeMap<u64, Attempt>,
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
        let is_answered = entry.solve_error.is_none();
        let attempt = Attempt {
            surplus: entry.best_surplus_wei.unwrap_or_default().0,
            score: entry.official.as_ref().map(|official| official.score_wei.0),
            is_answered,
            has_bid: entry.n_solutions > Some(0),
            is_flagged: !entry.flags.is_empty(),
            latency_ms: (is_answered || entry.is_late()).then_some(entry.latency_ms),
        };
        self.attempts.insert(row.auction_id, attempt);
        self.claims.add(row, entry, attempt);
        let rejection = entry.official.as_ref().and_then(|official| official.rejection.as_ref());
        let official = rejection.map(|it| (it.driver_result.as_str(), it.reason.as_str()));
        if let Some((label, reason)) =
            official.or(entry.driver_result.as_deref().zip(entry.error_key()))
        {
            tally(self.errors.entry(label.to_owned()).or_default(), reason, 1);
        }
        if let Some(official) = &entry.official {
            self.rulings.add(row.auction_id, official, is_answered);
            self.shares.add(official);
        }
        true
    }

    /// Whether every answer was judged by the protocol's rules, which cow-backtester's were not.
    pub(crate) fn is_official(&self) -> bool {
        self.attempts.values().all(|attempt| attempt.score.is_some())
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
        *self.outcomes.entry(official.outcome).or_default() += 1;
        self.rejected += u64::from(is_answered && official.rejection.is_some());
        self.valid += u64::from(official.n_valid > 0);
        add(&mut self.solutions, Some(official.n_solutions));
        add(&mut self.valid_solutions, Some(official.n_valid));
        add(&mut self.implausible, Some(official.implausible));
        tally_all(&mut self.dropped, &official.dropped);
        tally_all(&mut self.proofs, &official.proofs);
        official.not_simulated.iter().for_each(|reason| tally(&mut self.not_simulated, reason, 1));
        if let Some(win) = &official.win {
            self.won_score_wei += win.score_wei.0;
            self.reward_wei.0 =
                self.reward_wei.0.saturating_add(win.reward_wei.unwrap_or_default().0);
            self.wins_without_cap += u64::from(win.reward_wei.is_none());
            self.uncapped_reward_wei.0 =
                self.uncapped_reward_wei.0.saturating_add(win.uncapped_reward_wei.0);
            self.penalty_at_stake_wei += win.penalty_at_stake_wei.0;
        }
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
        let is_level = |it: &OrderResult| {
            it.outcome == Fate::Lost && it.behind_wei == Some(Decimal::default())
        };
        self.ties += u64::from(official.outcome == Fate::Lost && orders().any(is_level));
        let unknown = orders().filter(|order| order.fee_policies == Some(FeeSource::Unknown));
        self.orders_without_policies += unknown.count() as u64;
        self.orders_not_proposed +=
            orders().filter(|it| it.outcome == Fate::NotProposed).count() as u64;
        let lost = orders().filter(|order| order.behind_wei > Some(Decimal::default()));
        self.largest_losses.extend(lost.map(|result| Loss { auction_id, result: result.clone() }));
        self.largest_losses.sort_by_key(|loss| std::cmp::Reverse(loss.result.behind_wei));
        self.largest_losses.truncate(LOSSES_KEPT);
    }

    pub(crate) fn auctions(&self, outcome: Fate) -> u64 {
        self.outcomes.get(&outcome).copied().unwrap_or_default()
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
