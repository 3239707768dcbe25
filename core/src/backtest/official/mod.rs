//! An answer under the protocol's own rules: the driver's, then the autopilot's.
//!
//! A [`Review`] goes through its methods in the order written. Between them a host may fetch the
//! orders' listings and run the simulations.

mod candidate;
mod consistency;
pub(super) mod driver;
mod dry_run;
mod encode;
mod fees;
mod field;
pub(crate) mod ledger;
mod merge;
pub(crate) mod orders;
mod probe;
mod published;
pub(crate) mod real;
pub(crate) mod report;
mod rerun;
mod route;
mod simulate;
pub(crate) mod steps;
mod swaps;
mod takings;

use std::collections::BTreeSet;

use self::candidate::Candidate;
use self::driver::Converted;
use self::fees::FeeBook;
use self::ledger::Precedent;
pub(crate) use self::published::OrderTrades;
use self::report::{Fate, FeeSource, Official, Proof, Rejection, SolutionResult, Winners};
use self::rerun::Rerun;
pub(crate) use self::simulate::Simulation;
use super::baseline::Won;
use super::facts::{Listings, Services};
use super::market::Market;
use super::numbers::tally;
use crate::facts::fate::FateKind;
use crate::facts::field::Rival;
use crate::fetch::Session;
use crate::protocol::order::OrderUid;
use crate::text::Decimal;
use crate::wire::solve_request::BodyOrder;

/// How many solutions of one answer are simulated, the best first.
const MAX_SIMULATED: usize = 32;
/// How many a row describes. All are judged and counted.
const MAX_IN_A_ROW: usize = 32;
/// How many the check of a single response describes.
pub(crate) const MAX_IN_A_CHECK: usize = 1_000;

/// One solver's answer on its way from JSON to a result.
#[derive(Default)]
pub(super) struct Review {
    converted: Vec<Converted>,
    /// The best first.
    candidates: Vec<Candidate>,
    dropped: Vec<SolutionResult>,
    report: Official,
}

impl Review {
    pub(super) fn rejected(rejection: Rejection) -> Self {
        let report = Official { rejection: Some(rejection), ..Official::default() };
        Self { report, ..Self::default() }
    }

    pub(super) fn read(market: &Market<'_>, json: &[u8]) -> Self {
        match driver::convert(market, json) {
            Ok(converted) => Self { converted, ..Self::default() },
            Err(rejection) => Self::rejected(rejection),
        }
    }

    /// Adds the words of an answer that is nothing the driver knows, such as a crash's message.
    pub(super) fn quoting(mut self, text: &str) -> Self {
        let is_unreadable = |it: &&mut Rejection| it.driver_result == driver::DESERIALIZE_ERROR;
        if let Some(rejection) = self.report.rejection.as_mut().filter(is_unreadable) {
            rejection.detail +=
                &format!("; it answered: {}", if text.is_empty() { "nothing" } else { text });
        }
        self
    }

    /// The traded orders whose fee policies only their listing can tell.
    pub(super) fn unlisted(&self, market: &Market<'_>) -> BTreeSet<OrderUid> {
        let none = Listings::new();
        let book = FeeBook::new(market, &none);
        let unknown =
            self.traded().filter(|shown| book.policies(shown).source == FeeSource::Unknown);
        unknown.map(|shown| shown.uid).collect()
    }

    /// The traded orders that a real winner settled, and whose fee policies only the API's
    /// record of that trade can tell.
    pub(super) fn unexplained(
        &self,
        market: &Market<'_>,
        listings: &Listings,
        won: &[Won],
    ) -> BTreeSet<OrderUid> {
        let book = FeeBook::new(market, listings);
        let settled =
            self.traded().filter(|shown| won.iter().any(|won| won.label.uid == shown.uid));
        settled.filter(|shown| book.needs_published(shown)).map(|shown| shown.uid).collect()
    }

    /// The auction's orders that the answer trades.
    fn traded(&self) -> impl Iterator<Item = &BodyOrder> {
        self.converted.iter().flat_map(|it| &it.legs).filter_map(|leg| leg.shown.as_ref())
    }

    pub(super) fn price(
        &mut self,
        market: &Market<'_>,
        listings: &Listings,
        precedent: &Precedent,
    ) {
        let converted = std::mem::take(&mut self.converted);
        match driver::charge(&FeeBook::new(market, listings), converted) {
            Ok(charged) => (self.candidates, self.dropped) = candidate::sift(market, charged),
            Err(rejection) => self.report.rejection = Some(rejection),
        }
        self.report.n_solutions = (self.candidates.len() + self.dropped.len()) as u64;
        for candidate in &mut self.candidates {
            let (proof, lack) = ledger::proof(market, precedent, candidate);
            candidate.result.recomputed = ledger::is_paid_by_pools(market, candidate);
            candidate.set_proof(proof, lack);
        }
    }

    pub(super) fn simulations(
        &mut self,
        market: &Market<'_>,
        services: &Services,
    ) -> Vec<Session<Simulation>> {
        let mut sessions = Vec::new();
        for numbered in self.candidates.iter().enumerate().take(MAX_SIMULATED) {
            match simulate::start(market, services, numbered) {
                Ok(session) => sessions.push(session),
                Err(obstacle) => self.report.not_simulated = Some(obstacle.to_owned()),
            }
        }
        sessions
    }

    pub(super) fn absorb(&mut self, market: &Market<'_>, simulation: Simulation) {
        if let Some(candidate) = self.candidates.get_mut(simulation.position)
            && let Err(obstacle) = simulation.apply(market, candidate)
        {
            self.report.not_simulated = Some(obstacle);
        }
    }

    /// Takes back the proof of proposals that `--simulate` was to run and did not, unless it rests
    /// on the body's pools and not on the engine's word.
    fn doubt_unsimulated(&mut self, room: usize) {
        let sound = self.candidates.iter_mut().enumerate().filter(|(_, it)| is_sound(&it.result));
        for (position, proposal) in sound.take(room) {
            if position >= MAX_SIMULATED {
                self.report.not_simulated =
                    Some(format!("only the best {MAX_SIMULATED} solutions of an answer are run"));
            }
            let result = &proposal.result;
            if result.proof == Some(Proof::ConsistentAsDeclared) && !result.recomputed {
                let detail = "its route was not run, so only the engine vouches for it".to_owned();
                proposal.set_proof(Proof::Unchecked, Some(("not_simulated", detail)));
            }
        }
    }

    fn finish(
        mut self,
        market: &Market<'_>,
        won: &[Won],
        rivals: Option<&[Rival<'_>]>,
    ) -> Official {
        let limits = market.settings.limits;
        let room = limits.max_solutions_to_propose.min(limits.max_solutions_per_solver);
        if market.settings.simulate {
            self.doubt_unsimulated(room);
        }
        let Self { mut candidates, dropped, mut report, .. } = self;
        for (position, candidate) in candidates.iter_mut().enumerate() {
            candidate.result.declared_gas = candidate.solution.gas;
            if market.settings.is_detailed && position < MAX_IN_A_ROW {
                candidate.result.route = steps::describe(market, candidate);
            }
        }
        let proposals = candidates.iter().filter(|it| is_sound(&it.result)).take(room).collect();
        let rerun = Rerun::run(market, rivals, proposals);
        report.score_wei = Decimal(rerun.score());
        report.win = rerun.win();
        report.consistency = rerun.consistency(won);
        report.rank = rerun.rank();
        report.orders = rerun.orders(won, &candidates);
        for order in &mut report.orders {
            let shares = report.consistency.as_ref().map(|terms| &terms.by_order);
            order.share = shares.and_then(|it| it.get(&order.order.uid).copied()).unwrap_or(0.0);
        }
        report.n_valid = candidates.len() as u64;
        let reasons = candidates.iter().filter_map(|it| it.result.reason.as_deref());
        report.implausible = reasons.filter(|it| *it == ledger::IMPLAUSIBLE).count() as u64;
        let outcomes = rerun.outcomes();

        let mut results: Vec<_> =
            candidates.into_iter().map(|it| it.result).chain(dropped).collect();
        for (result, outcome) in results.iter_mut().filter(|it| is_sound(it)).zip(outcomes) {
            result.outcome = outcome;
        }
        for result in &results {
            if let Some(proof) = result.proof {
                tally(&mut report.proofs, proof.key(), 1);
            } else if let Some(reason) = &result.reason {
                tally(&mut report.dropped, reason, 1);
            }
        }
        let without = if report.rejection.is_some() { Fate::Rejected } else { Fate::NoBid };
        report.outcome = results.iter().map(|result| result.outcome).min().unwrap_or(without);
        for order in report.orders.iter_mut().filter(|order| order.outcome == Fate::NoBid) {
            let holding = results.iter().filter(|result| result.uids.contains(&order.order.uid));
            order.outcome = holding.map(|result| result.outcome).min().unwrap_or(without);
        }
        Official { solutions: results, ..report }
    }

    /// The result where nothing is known of the auction but its body.
    pub(super) fn finish_alone(self, market: &Market<'_>) -> Official {
        self.finish(market, &[], None).listing(MAX_IN_A_CHECK)
    }
}

/// Whether a solution may be proposed, if there is room for it.
fn is_sound(result: &SolutionResult) -> bool {
    result.outcome == Fate::NotProposed
}

impl Official {
    /// The same with at most `most` solutions described. Proposals are kept before all others.
    fn listing(mut self, most: usize) -> Self {
        if self.solutions.len() > most {
            self.solutions.sort_by_key(|result| result.outcome > Fate::Proposed);
            self.solutions_not_listed = self.solutions.split_off(most).len() as u64;
        }
        self
    }
}

/// The real winners, and each review's result against them.
pub(super) fn conclude(
    market: &Market<'_>,
    listings: &Listings,
    (won, fates): (&[Won], &[Option<FateKind>]),
    reviews: Vec<Review>,
) -> (Winners, Vec<Official>) {
    let rivals = field::rivals(&FeeBook::new(market, listings));
    let results = reviews
        .into_iter()
        .map(|review| review.finish(market, won, rivals.as_deref()).listing(MAX_IN_A_ROW));
    (field::winners(market, won, fates, rivals.as_deref()), results.collect())
}
