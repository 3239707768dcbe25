//! The winning bid's official score, recomputed from the signed orders and their fee policies.

use std::collections::{BTreeMap, BTreeSet};

use alloy_primitives::U256;

use crate::certify::data::FindingData;
use crate::certify::finding::{Check, Finding, Verdict};
use crate::certify::gather::Case;
use crate::facts::paid_fees::{PaidFees, SettledTrade};
use crate::facts::policies::{Candidates, PolicySource};
use crate::facts::score::{BidScore, ScoreJudgement};
use crate::facts::settlement::fills::Fill;
use crate::facts::settlement::link::AuctionLink;
use crate::protocol::eras::Era;
use crate::protocol::order::{Order, OrderUid};
use crate::protocol::score::{self, total};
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
    let era = case.era(Some(record));
    let mut known = BTreeMap::new();
    for fill in &case.fills {
        if let Some(order) = &fill.order {
            known
                .entry(fill.trade.uid)
                .or_insert_with(|| (order, candidates(case, era, fill, order)));
        }
    }
    let known = |uid| known.get(&uid).map(|(order, candidates)| (*order, candidates));
    let score = BidScore::of(era, record, bid, known);
    Ok((reported, score.ok_or("an order of the bid is unreadable")?))
}

fn candidates(case: &Case<'_>, era: Era<'_>, fill: &Fill<'_>, order: &Order) -> Candidates {
    let trades = fill.history.unwrap_or(&[]);
    Candidates::find(era, order, fill.listed.found(), trades, &[case.hash])
}

impl Scores {
    /// Whether an official score that recomputes has this order's surplus in it.
    pub(crate) fn counts(&self, uid: OrderUid) -> bool {
        let reproduced = self.0.iter().flatten().filter(|(_, score)| score.is_reproduced());
        reproduced
            .flat_map(|(_, score)| &score.orders)
            .any(|order| order.uid == uid && order.counts)
    }

    /// The protocol and partner fees that a trade of `order` paid.
    pub(in crate::certify) fn paid_fees(
        &self,
        case: &Case<'_>,
        fill: &Fill<'_>,
        order: &Order,
    ) -> PaidFees {
        let uid = fill.trade.uid;
        let mut bids = self.0.iter().flatten().map(|(_, score)| score);
        let trade = SettledTrade {
            uid,
            fill: score::Fill::of(order, fill.trade.net()),
            encoded: fill.encoded,
            bid: bids.find(|bid| bid.orders.iter().any(|order| order.uid == uid)),
        };
        let era = case.era(fill.record);
        PaidFees::find(era, &trade, &candidates(case, era, fill, order))
    }
}

/// The finding on a bid whose recorded score no rule can give, if this is one.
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
        ScoreJudgement::RuleUnknown { reported } => format!(
            "Rule unknown: no rule of its day gives the official score of {reported} wei. Until December 2025 the record held the solver's own figure."
        ),
        _ => return None,
    };
    Some(Check::Score.uncertain(format!(
        "{fault} That points at the record; it does not show that a trader lost anything."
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
    let rules = scores.iter().map(|(_, score)| score.rule_name()).collect::<Option<BTreeSet<_>>>();
    let rule = rules.map(|rules| Vec::from_iter(rules).join("; and "));
    let finding = refuted.unwrap_or_else(|| match (&rule, recomputed) {
        (Some(rule), _) => {
            check.pass(format!("The official score, {reported} wei, recomputes exactly with {rule}."))
        }
        (None, Ok(recomputed)) => check.info(format!(
            "Rule unknown: the fee policies are not published, and no known fee schedule gives the official score of {reported} wei. The likeliest gives {recomputed}. A new schedule can be added with --fee-schedule."
        )),
        (None, Err(reason)) => check.info(format!("The score cannot be recomputed: {reason}.")),
    });
    let mut finding = finding.with(FindingData::Score {
        recomputed_score: recomputed.ok().map(Decimal),
        reported_score: Decimal(reported),
        policy_source: source,
        rule,
        lower_bound: lower_bound.ok().map(Decimal),
    });
    if let Ok(bound) = lower_bound
        && finding.verdict == Verdict::Info
    {
        finding = finding.noting(&format!("Without any fees it is at least {bound} wei."));
    }
    finding
}
