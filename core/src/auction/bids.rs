//! Each bid's score, recomputed from the signed orders.

use alloy_primitives::U256;

use super::gather::AuctionEvidence;
use super::landing;
use super::model::{Bid, BidOrder, Outcome, ScoreCheck};
use crate::facts::fate::WinFate;
use crate::facts::not_computable::NotComputable;
use crate::facts::policies::PolicySource;
use crate::facts::score::{BidScore, OrderScore, ScoreJudgement};
use crate::text::Decimal;
use crate::wire::competition::{self as wire, Solution};

/// A bid of the record with what was worked out for it.
pub(super) struct ScoredBid<'a> {
    pub(super) solution: &'a Solution,
    /// `None` if the record garbles one of its orders.
    pub(super) score: Option<BidScore>,
    /// `None` unless it won.
    pub(super) fate: Option<&'a WinFate>,
}

/// In order of rank, as a replay has them.
pub(super) fn score_all<'a>(gathered: &'a AuctionEvidence<'a>) -> Vec<ScoredBid<'a>> {
    let known = |uid| gathered.orders.get(&uid).map(|(order, candidates)| (order, candidates));
    let scored = |solution: &'a Solution| ScoredBid {
        solution,
        score: BidScore::of(gathered.era, gathered.record, solution, known),
        fate: gathered.fate_of(solution),
    };
    let mut all: Vec<_> = gathered.record.solutions.iter().map(scored).collect();
    all.sort_by_key(|scored| scored.solution.ranking.unwrap_or(u64::MAX));
    all
}

fn figure(amount: Result<U256, NotComputable>) -> Option<Decimal> {
    amount.ok().map(Decimal)
}

pub(super) fn describe(
    gathered: &AuctionEvidence<'_>,
    scored: &ScoredBid<'_>,
    reason: String,
) -> Bid {
    let solution = scored.solution;
    let score = scored.score.as_ref();
    let (score_check, score_detail) = check(gathered, score);
    let order = |(index, order)| {
        describe_order(gathered, order, score.and_then(|score| score.orders.get::<usize>(index)))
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
        score_rule: score.and_then(BidScore::rule_name),
        policy_source: score.map_or(PolicySource::None, |score| score.source),
        landing: scored.fate.map(landing::describe),
        orders: solution.orders.iter().enumerate().map(order).collect(),
    }
}

fn why(gathered: &AuctionEvidence<'_>, reason: NotComputable) -> String {
    match gathered.orders_failure {
        Some(failure) if reason == NotComputable::UnknownOrder => format!("{reason} ({failure})"),
        _ => reason.to_string(),
    }
}

/// The judgement of a score in the report's words.
fn check(gathered: &AuctionEvidence<'_>, score: Option<&BidScore>) -> (ScoreCheck, String) {
    let not_computable =
        |reason: &str| (ScoreCheck::NotComputable, format!("not computable: {reason}"));
    if gathered.record.has_chosen_scores(gathered.era) {
        return not_computable(&NotComputable::ChosenScore.to_string());
    }
    let Some(score) = score else { return not_computable("the record garbles the bid's orders") };
    match score.judgement {
        ScoreJudgement::Reproduced => {
            let rule = score.rule_name().map_or_else(String::new, |rule| format!(" with {rule}"));
            (ScoreCheck::Reproduced, format!("reproduced to the wei{rule}"))
        }
        ScoreJudgement::Differs { recomputed, reported } => (
            ScoreCheck::Differs,
            format!(
                "recomputes as {recomputed} wei under the published fee policies, not {reported}"
            ),
        ),
        ScoreJudgement::BelowBound { bound, reported } => (
            ScoreCheck::Differs,
            format!("is at least {bound} wei under any fee policies, not {reported}"),
        ),
        ScoreJudgement::RuleUnknown { .. } => (
            ScoreCheck::Unconfirmed,
            "not confirmed, rule unknown: no rule of its day gives it, and records then held the solver's own figure".to_owned(),
        ),
        ScoreJudgement::Unconfirmed { recomputed } => (
            ScoreCheck::Unconfirmed,
            format!(
                "not confirmed, rule unknown: no known fee schedule gives it, and the likeliest gives {recomputed} wei"
            ),
        ),
        ScoreJudgement::Unreported { recomputed } => (
            ScoreCheck::Unconfirmed,
            format!("recomputes as {recomputed} wei, but the record gives no score"),
        ),
        ScoreJudgement::NotComputable(reason) => not_computable(&why(gathered, reason)),
    }
}

fn describe_order(
    gathered: &AuctionEvidence<'_>,
    order: &wire::BidOrder,
    score: Option<&OrderScore>,
) -> BidOrder {
    let fees = score.and_then(|score| score.fees.as_ref().ok());
    let failure = match score {
        Some(score) => score.score.err().map(|reason| why(gathered, reason)),
        None => Some("the record garbles the bid's orders".to_owned()),
    };
    let signed = order.uid.and_then(|uid| gathered.orders.get(&uid)).map(|(signed, _)| signed);
    // The first form of record names no tokens.
    let sell_token = order.sell_token.or(signed.map(|signed| signed.sell_token));
    let buy_token = order.buy_token.or(signed.map(|signed| signed.buy_token));
    BidOrder {
        uid: order.uid,
        kind: signed.map(|signed| signed.kind),
        sell_token: sell_token.map(|token| gathered.tokens.get(token)),
        buy_token: buy_token.map(|token| gathered.tokens.get(token)),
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
