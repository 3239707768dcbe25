//! The winning bid's official score, recomputed from the signed orders and their fee policies.

use alloy_primitives::U256;

use crate::certify::data::FindingData;
use crate::certify::finding::{Check, Finding, Verdict};
use crate::certify::gather::{Case, Claim};
use crate::certify::money::candidates;
use crate::competition::policies::{Candidates, PolicySource};
use crate::competition::scoring::{SolutionScore, Traded, score_solution};
use crate::protocol::fee_schedule::Policies;
use crate::protocol::order::OrderUid;
use crate::protocol::score::total;
use crate::text::Decimal;
use crate::wire::competition::{Record, Solution};

/// Each winning bid's reported and recomputed score, or why they cannot be compared.
pub(crate) struct Scores(Vec<Result<(U256, SolutionScore), &'static str>>);

pub(crate) fn scores(case: &Case<'_>) -> Scores {
    let of_claim = |claim: &Claim<'_>| match claim.contest() {
        Some(contest) if !contest.bids.is_empty() => {
            contest.bids.iter().map(|bid| score(case, contest.record, bid)).collect()
        }
        _ => vec![Err("there is no winning bid on record")],
    };
    Scores(case.claims.iter().flat_map(of_claim).collect())
}

/// The score is that of the amounts bid. Whether they were delivered is another check.
fn score(
    case: &Case<'_>,
    record: &Record,
    bid: &Solution,
) -> Result<(U256, SolutionScore), &'static str> {
    let reported = bid.score.ok_or("the record has no readable score")?;
    let mut orders = Vec::new();
    for order in &bid.orders {
        let (uid, executed) =
            order.uid.zip(order.executed).ok_or("an order of the bid is unreadable")?;
        let fill = case.fills.iter().find(|fill| fill.trade.uid == uid);
        let signed = fill.and_then(|fill| fill.order.as_ref());
        let candidates = fill
            .zip(signed)
            .map_or(Candidates::NONE, |(fill, order)| candidates(case, fill, order));
        orders.push((uid, signed, executed, candidates));
    }
    let trades: Vec<_> = orders
        .iter()
        .map(|(uid, order, executed, candidates)| Traded {
            uid: *uid,
            order: *order,
            executed: *executed,
            candidates,
        })
        .collect();
    if trades.is_empty() {
        return Err("the bid lists no orders");
    }
    Ok((reported, score_solution(record, &trades, Some(reported))))
}

impl Scores {
    /// The candidate under which the order's bid gives its official score.
    pub(crate) fn confirmed_policies(
        &self,
        uid: OrderUid,
        candidates: &Candidates,
    ) -> Option<Policies> {
        let reproduced = self.0.iter().flatten().filter(|(_, score)| score.is_reproduced);
        let order =
            reproduced.flat_map(|(_, score)| &score.orders).find(|order| order.uid == uid)?;
        let fees = order.fees.as_ref().ok()?;
        let is_charged = |policies: &&Policies| {
            policies.list.iter().eq(fees.charged.iter().map(|(policy, _)| policy))
        };
        let policies = candidates.lists.as_ref().ok()?.iter().find(is_charged)?;
        Some(Policies {
            partners: policies.partners.or(fees.partner.map(|_| 0)),
            list: policies.list.clone(),
        })
    }
}

pub(super) fn check(scores: &Scores) -> Finding {
    let check = Check::Score;
    let scores = match scores.0.iter().map(|score| score.as_ref()).collect::<Result<Vec<_>, _>>() {
        Ok(scores) => scores,
        Err(reason) => return check.info(format!("The score cannot be recomputed: {reason}.")),
    };
    let reported = total(scores.iter().map(|(reported, _)| *reported));
    let source = scores.iter().map(|(_, score)| score.source).max().unwrap_or(PolicySource::None);
    let recomputed =
        scores.iter().map(|(_, score)| score.score).collect::<Result<Vec<_>, _>>().map(total);
    let lower_bound =
        scores.iter().map(|(_, score)| score.lower_bound).collect::<Result<Vec<_>, _>>().map(total);
    let is_refuted =
        |score: &SolutionScore| !score.is_reproduced && score.source == PolicySource::Published;
    let finding = match recomputed {
        Ok(_) if scores.iter().all(|(_, score)| score.is_reproduced) => {
            let policies = match source {
                PolicySource::Published => "the fee policies that the API publishes",
                PolicySource::Derived => "fee policies derived from the fee schedule, the quote and the app data",
                PolicySource::None => "no fees",
            };
            check.pass(format!("The official score, {reported} wei, recomputes exactly with {policies}."))
        }
        Ok(recomputed) if scores.iter().any(|(_, score)| is_refuted(score)) => check.uncertain(format!(
            "The published fee policies give {recomputed} wei, not the official {reported}. That points at the record or the auctioneer; it does not show that a trader lost anything."
        )),
        Ok(recomputed) => check.info(format!(
            "The fee policies are not published, and those of the usual schedule give {recomputed} wei, not the official {reported}."
        )),
        Err(reason) => check.info(format!("The score cannot be recomputed: {reason}.")),
    };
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
