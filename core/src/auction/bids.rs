//! Each bid's score, recomputed from the signed orders.

use alloy_primitives::U256;

use super::gather::Facts;
use super::landing::landing;
use super::model::{Bid, BidOrder, Landing, Outcome, ScoreCheck};
use crate::competition::NotComputable;
use crate::competition::policies::{Candidates, PolicySource};
use crate::competition::scoring::{OrderScore, SolutionScore, Traded, score_solution};
use crate::text::Decimal;
use crate::wire::competition::{self as wire, Solution};

pub(super) struct Scored<'a> {
    pub(super) solution: &'a Solution,
    /// `None` if the record garbles one of its orders.
    score: Option<SolutionScore>,
    pub(super) landing: Option<Landing>,
}

impl Scored<'_> {
    /// Each order with its score, if together they give the reported one.
    pub(super) fn confirmed(&self) -> Option<impl Iterator<Item = (&wire::BidOrder, &OrderScore)>> {
        let score = self.score.as_ref().filter(|score| score.is_reproduced)?;
        Some(self.solution.orders.iter().zip(&score.orders))
    }
}

/// In order of rank, as a replay has them.
pub(super) fn score_all<'a>(facts: &Facts<'a>) -> Vec<Scored<'a>> {
    let traded = |order: &wire::BidOrder| {
        let known = facts.orders.get(&order.uid?);
        let candidates = known.map_or(&Candidates::NONE, |(_, candidates)| candidates);
        let signed = known.map(|(order, _)| order);
        Some(Traded { uid: order.uid?, order: signed, executed: order.executed?, candidates })
    };
    let scored = |solution: &'a Solution| {
        let trades: Option<Vec<_>> = solution.orders.iter().map(traded).collect();
        let trades = trades.filter(|trades| !trades.is_empty());
        Scored {
            solution,
            score: trades.map(|trades| score_solution(facts.record, &trades, solution.score)),
            landing: solution.is_winner.then(|| landing(facts, solution)),
        }
    };
    let mut all: Vec<_> = facts.record.solutions.iter().map(scored).collect();
    all.sort_by_key(|scored| scored.solution.ranking.unwrap_or(u64::MAX));
    all
}

fn figure(amount: Result<U256, NotComputable>) -> Option<Decimal> {
    amount.ok().map(Decimal)
}

pub(super) fn describe(facts: &Facts<'_>, scored: &Scored<'_>, reason: String) -> Bid {
    let (solution, score) = (scored.solution, scored.score.as_ref());
    let (score_check, score_detail) = check(facts, solution, score);
    let order = |(index, order)| {
        describe_order(facts, order, score.and_then(|score| score.orders.get::<usize>(index)))
    };
    Bid {
        rank: solution.ranking,
        solver: solution.solver,
        outcome: match solution {
            Solution { is_winner: true, .. } => Outcome::Won,
            Solution { filtered_out: true, .. } => Outcome::Filtered,
            _ => Outcome::Lost,
        },
        reason,
        reported_score: solution.score.map(Decimal),
        recomputed_score: score.and_then(|score| figure(score.score)),
        score_lower_bound: score.and_then(|score| figure(score.lower_bound)),
        score_check,
        score_detail,
        policy_source: score.map_or(PolicySource::None, |score| score.source),
        landing: scored.landing.clone(),
        orders: solution.orders.iter().enumerate().map(order).collect(),
    }
}

fn why(facts: &Facts<'_>, reason: NotComputable) -> String {
    match facts.orders_failure {
        Some(failure) if reason == NotComputable::UnknownOrder => format!("{reason} ({failure})"),
        _ => reason.to_string(),
    }
}

fn check(
    facts: &Facts<'_>,
    solution: &Solution,
    score: Option<&SolutionScore>,
) -> (ScoreCheck, String) {
    let not_computable =
        |reason: &str| (ScoreCheck::NotComputable, format!("not computable: {reason}"));
    let Some(score) = score else { return not_computable("the record garbles the bid's orders") };
    let recomputed = match score.score {
        Ok(recomputed) => recomputed,
        Err(reason) => return not_computable(&why(facts, reason)),
    };
    let Some(reported) = solution.score else {
        return (
            ScoreCheck::Unconfirmed,
            format!("recomputes as {recomputed} wei, but the record gives no score"),
        );
    };
    if score.is_reproduced {
        return (
            ScoreCheck::Reproduced,
            match score.source {
                PolicySource::Published => "reproduced to the wei under the published fee policies",
                PolicySource::Derived => {
                    "reproduced to the wei under fee policies derived from the schedule"
                }
                PolicySource::None => "reproduced to the wei; no order pays fees",
            }
            .to_owned(),
        );
    }
    // An order from outside the auction may score or not, and the record does not say which.
    let is_certain = |order: &OrderScore| {
        order.source == Some(PolicySource::Published) && facts.record.lists(order.uid) == Some(true)
    };
    match score.lower_bound {
        _ if score.orders.iter().all(is_certain) => (
            ScoreCheck::Differs,
            format!(
                "recomputes as {recomputed} wei under the published fee policies, not {reported}"
            ),
        ),
        Ok(least) if least > reported && facts.record.auction_orders.is_some() => (
            ScoreCheck::Differs,
            format!("is at least {least} wei under any fee policies, not {reported}"),
        ),
        _ => (
            ScoreCheck::Unconfirmed,
            format!(
                "not confirmed: the likeliest fee policies give {recomputed} wei, but those in force are not public"
            ),
        ),
    }
}

fn describe_order(
    facts: &Facts<'_>,
    order: &wire::BidOrder,
    score: Option<&OrderScore>,
) -> BidOrder {
    let fees = score.and_then(|score| score.fees.as_ref().ok());
    let failure = match score {
        Some(score) => score.score.err().map(|reason| why(facts, reason)),
        None => Some("the record garbles the bid's orders".to_owned()),
    };
    BidOrder {
        uid: order.uid,
        kind: order.uid.and_then(|uid| facts.orders.get(&uid)).map(|(signed, _)| signed.kind),
        sell_token: order.sell_token.map(|token| facts.tokens.get(token)),
        buy_token: order.buy_token.map(|token| facts.tokens.get(token)),
        sell_amount: order.executed.map(|executed| Decimal(executed.sell)),
        buy_amount: order.executed.map(|executed| Decimal(executed.buy)),
        scores: score.map(|score| score.counts),
        surplus: score.and_then(|score| figure(score.surplus)),
        fees: fees.map(|fees| Decimal(fees.total)),
        protocol_fee: fees.and_then(|fees| fees.protocol()).map(Decimal),
        partner_fee: fees.and_then(|fees| fees.partner).map(Decimal),
        score: score.and_then(|score| figure(score.score)),
        policy_source: score.and_then(|score| score.source),
        not_computable: failure,
    }
}
