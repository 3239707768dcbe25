//! The auction's winners, picked again from its record under the rules of its day.

use super::list;
use crate::certify::data::FindingData;
use crate::certify::finding::{Check, Finding};
use crate::certify::gather::Case;
use crate::facts::fast_path::FastPath;
use crate::facts::replay::{Replay, Unreplayable, replay_in};
use crate::facts::settlement::link::AuctionLink;
use crate::protocol::order::OrderUid;
use crate::protocol::winners::SelectionRule;
use crate::text::count;
use crate::wire::competition::Record;

pub(super) fn check(case: &Case<'_>, link: &AuctionLink<'_>) -> Option<Finding> {
    let check = Check::Selection;
    let Some(matched) = link.matched() else {
        return Some(check.info("Without the auction's record, its winners cannot be replayed."));
    };
    let record = matched.record;
    let era = case.era(Some(record));
    let known = |uid: OrderUid| {
        let fill = case.fills.iter().find(|fill| fill.trade.uid == uid)?;
        Some((fill.order.as_ref()?, fill.listed.found()?))
    };
    let fast_path = FastPath::of(record, era, start_time(case, record), known);
    Some(match replay_in(record, era, fast_path) {
        Ok(replay) => judge(&replay),
        Err(reason @ Unreplayable::TooLarge) => check.uncertain(format!(
            "The winners cannot be replayed: {reason}, which is far more than any real auction."
        )),
        Err(reason) => check.info(format!("The winners cannot be replayed: {reason}.")),
    })
}

/// The time of the auction's start block, counted back from the settlement at the chain's usual pace.
fn start_time(case: &Case<'_>, record: &Record) -> Option<u64> {
    let blocks = case.execution.block()?.checked_sub(record.start_block?)?;
    let millis = blocks.checked_mul(case.network.chain().block_millis)?;
    case.block.timestamp?.checked_sub(millis / 1000)
}

fn judge(replay: &Replay<'_>) -> Finding {
    let check = Check::Selection;
    let rule = replay.rule.name();
    if !replay.discrepancies.is_empty() {
        let discrepancies: Vec<_> = replay.discrepancies.iter().map(ToString::to_string).collect();
        let detail = format!(
            "Rule unknown: the record does not follow from its own bids under any rule of its day. Under {rule}, {}. That is a question for the auctioneer, not for the solver.",
            list(discrepancies.clone())
        );
        return check.uncertain(detail).with(FindingData::Selection { discrepancies, rule: None });
    }
    if let Some(doubt) = replay.presumption() {
        let data = FindingData::Selection { discrepancies: Vec::new(), rule: None };
        return check.uncertain(format!("Rule unknown: {doubt}.")).with(data);
    }
    let data = FindingData::Selection { discrepancies: Vec::new(), rule: Some(replay.rule.id()) };
    if replay.rule == SelectionRule::FastPath {
        let detail = "The order took the fast path: the solver whose quote won filled it, so there are no winners to replay.";
        return check.info(detail).with(data);
    }
    let mut finding = check.pass(format!(
        "Replaying the {} under {rule} gives the recorded winners, ranks and reference scores.",
        count(replay.entries.len(), "bid")
    ));
    if replay.unchecked_references > 0 {
        finding = finding.noting(&format!(
            "The record gives no reference score for {}.",
            count(replay.unchecked_references, "winner")
        ));
    }
    if replay.unchecked_filters > 0 {
        finding = finding.noting(&format!(
            "The fairness of {} on several pairs is taken as recorded.",
            count(replay.unchecked_filters, "bid")
        ));
    }
    finding.with(data)
}
