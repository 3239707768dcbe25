//! The winning bid's official score, recomputed from the signed orders and their fee policies.

use std::collections::BTreeMap;

use alloy_primitives::U256;

use crate::certify::data::FindingData;
use crate::certify::finding::{Check, Finding, Verdict};
use crate::certify::gather::Case;
use crate::certify::money::candidates;
use crate::facts::policies::{Candidates, PolicySource};
use crate::facts::score::{BidScore, ScoreJudgement};
use crate::facts::settlement::link::AuctionLink;
use crate::protocol::fee_schedule::Policies;
use crate::protocol::order::OrderUid;
use crate::protocol::score::total;
use crate::text::Decimal;
use crate::wire::competition::{Record, Solution};

/// Each winning bid's reported and recomputed score, or why they cannot be compared.
pub(crate) struct Scores(Vec<Result<(U256, BidScore), &'static str>>);

pub(crate) fn scores(case: &Case<'_>) -> Scores {
    let of_link = |link: &AuctionLink<'_>| match link.matched() {
        Some(matched) if !matched.bids.is_empty() => {
            matched.bids.iter().map(|bid| score(case, matched.record, bid)).collect()
        }
        _ => vec![Err("there is no winning bid on record")],
    };
    Scores(case.links.iter().flat_map(of_link).collect())
}

/// The score is that of the amounts bid. Whether they were delivered is another check.
fn score(
    case: &Case<'_>,
    record: &Record,
    bid: &Solution,
) -> Result<(U256, BidScore), &'static str> {
    let reported = bid.score.ok_or("the record has no readable score")?;
    if bid.orders.is_empty() {
        return Err("the bid lists no orders");
    }
    let mut known = BTreeMap::new();
    for fill in &case.fills {
        if let Some(order) = &fill.order {
            known.entry(fill.trade.uid).or_insert_with(|| (order, candidates(case, fill, order)));
        }
    }
    let known = |uid| known.get(&uid).map(|(order, candidates)| (*order, candidates));
    let score = BidScore::of(case.network, record, bid, known);
    Ok((reported, score.ok_or("an order of the bid is unreadable")?))
}

impl Scores {
    /// The candidate under which the order's bid gives its official score.
    pub(crate) fn confirmed_policies(
        &self,
        uid: OrderUid,
        candidates: &Candidates,
    ) -> Option<Policies> {
        self.0.iter().flatten().find_map(|(_, score)| score.confirmed_policies(uid, candidates))
    }
}

/// The finding on a bid whose recorded score cannot be right, if this is one.
fn refutation(judgement: ScoreJudgement) -> Option<Finding> {
    let fault = match judgement {
        ScoreJudgement::Differs { recomputed, reported } => {
            format!(
                "The published fee policies give {recomputed} wei, not the official {reported}."
            )
        }
        ScoreJudgement::BelowBound { bound, reported } => format!(
            "The official score is {reported} wei, but the traders' surplus alone scores {bound}, and fees only add to that."
        ),
        _ => return None,
    };
    Some(Check::Score.uncertain(format!(
        "{fault} That points at the record or the auctioneer; it does not show that a trader lost anything."
    )))
}

pub(super) fn check(scores: &Scores) -> Finding {
    let check = Check::Score;
    let refuted = scores.0.iter().flatten().find_map(|(_, score)| refutation(score.judgement));
    let scores = match scores.0.iter().map(|score| score.as_ref()).collect::<Result<Vec<_>, _>>() {
        Ok(scores) => scores,
        Err(reason) => {
            return refuted.unwrap_or_else(|| {
                check.info(format!("The score cannot be recomputed: {reason}."))
            });
        }
    };
    let reported = total(scores.iter().map(|(reported, _)| *reported));
    let source = scores.iter().map(|(_, score)| score.source).max().unwrap_or(PolicySource::None);
    let recomputed =
        scores.iter().map(|(_, score)| score.score).collect::<Result<Vec<_>, _>>().map(total);
    let lower_bound =
        scores.iter().map(|(_, score)| score.lower_bound).collect::<Result<Vec<_>, _>>().map(total);
    let finding = refuted.unwrap_or_else(|| match recomputed {
        Ok(_) if scores.iter().all(|(_, score)| score.is_reproduced()) => {
            let policies = match source {
                PolicySource::Published => "the fee policies that the API publishes",
                PolicySource::Derived => "fee policies derived from the fee schedule, the quote and the app data",
                PolicySource::None => "no fees",
            };
            check.pass(format!("The official score, {reported} wei, recomputes exactly with {policies}."))
        }
        Ok(recomputed) => check.info(format!(
            "The fee policies are not published, and those of the usual schedule give {recomputed} wei, not the official {reported}."
        )),
        Err(reason) => check.info(format!("The score cannot be recomputed: {reason}.")),
    });
    let mut finding = finding.with(FindingData::Score {
        recomputed_score: recomputed.ok().map(Decimal),
        reported_score: Decimal(reported),
        policy_source: source,
        lower_bound: lower_bound.ok().map(Decimal),
    });
    if let Ok(bound) = lower_bound
        && finding.verdict == Verdict::Info
    {
        finding = finding.noting(&format!("Without any fees it is at least {bound} wei."));
    }
    finding
}
