//! What the auctions that were found did with the order.

use super::search::Sample;
use super::{Cause, Diagnosis, Unfilled, market};
use crate::facts::fate::{FateKind, Lookout, WinFate};
use crate::facts::win::{Landing, is_overdue, overdue_after};
use crate::fetch::evidence::{Evidence, Pending, together};
use crate::fetch::need::Orderbook;
use crate::text::{count, excerpt, short};
use crate::wire::competition::{Record, Solution};

/// The most wins whose blocks are read for a failed settlement.
const MAX_WINS: usize = 3;

pub(super) fn judge(
    evidence: &Evidence<'_>,
    unfilled: &Unfilled,
    sample: &Sample<'_>,
    diagnosis: &mut Diagnosis,
) -> Result<(), Pending> {
    let uid = unfilled.piece.uid;
    // A record that holds one of its fills says nothing about the rest.
    let is_fruitless =
        |record: &&Record| !record.settlements().iter().any(|tx| unfilled.fills.contains(tx));
    let records: Vec<_> = sample.records.iter().copied().filter(is_fruitless).collect();
    let holds = |bid: &&Solution| bid.orders.iter().any(|order| order.uid == Some(uid));
    let wins =
        records.iter().flat_map(|record| record.winners().filter(holds).map(|bid| (*record, bid)));
    let wins: Vec<_> = wins.collect();
    let bid_on = records.iter().filter(|it| it.solutions.iter().any(|bid| holds(&bid))).count();
    let offered = records.iter().filter(|record| record.lists(uid) == Some(true)).count();
    failed_wins(evidence, unfilled, &wins, diagnosis)?;
    // The limit of a partly filled order was met once, so only later prices can explain the rest.
    let last_fill = sample.records.iter().rposition(|record| !is_fruitless(record));
    let since_fill = sample.records.get(last_fill.map_or(0, |last| last + 1)..).unwrap_or(&[]);
    market::judge(unfilled, since_fill, bid_on > 0, diagnosis);

    if unfilled.piece.listed.is_none() {
        let sentence = "It was never posted to CoW's orderbook. An outside service, a watch-tower, does that, and the orderbook refuses a part that lacks funds.";
        diagnosis.because(Cause::NotPlaced, sentence);
    } else if bid_on > 0 && wins.is_empty() {
        let auctions = count(bid_on, "auction");
        diagnosis.because(
            Cause::BidsLost,
            format!("Offers to fill it were made in {auctions}, but offers for other orders won."),
        );
    } else if offered > 0 && bid_on == 0 {
        let sentence = format!(
            "It was on offer in {} looked at, and nobody bid to fill it.",
            count(offered, "auction")
        );
        diagnosis.unless_explained(Cause::NoBid, sentence);
    } else if offered == 0 && records.iter().any(|record| record.lists(uid).is_some()) {
        let auctions = count(records.len(), "auction");
        let sentence = format!(
            "It was left out of the {auctions} looked at, as happens when CoW finds no funds, no valid signature or no price for an order."
        );
        diagnosis.unless_explained(Cause::LeftOut, sentence);
    }
    coverage(sample, diagnosis);
    Ok(())
}

/// Says how much of the order's life the sample covers.
fn coverage(sample: &Sample<'_>, diagnosis: &mut Diagnosis) {
    let (found, asked) = (count(sample.records.len(), "auction"), sample.asked);
    match sample.failure {
        Some(cause) => diagnosis.missed(format!("The auctions of its life beyond the {found} found: CoW's API gave no answer ({}).", excerpt(cause, 120))),
        None if sample.is_complete && sample.records.is_empty() => {
            diagnosis.saw("CoW has no auction on record from its life.");
        }
        None if sample.is_complete => diagnosis.saw(format!("Every auction on record of its life was looked at: {found}.")),
        None => diagnosis.missed(format!(
            "The other auctions of its life. The search is bounded: it asked for {asked} ids near the order's start and end, and found {found}. CoW keeps records for about two months."
        )),
    }
}

/// Explains the newest of the wins that held the order and did not fill it.
fn failed_wins(
    evidence: &Evidence<'_>,
    unfilled: &Unfilled,
    wins: &[(&Record, &Solution)],
    diagnosis: &mut Diagnosis,
) -> Result<(), Pending> {
    let found = &unfilled.found;
    let network = found.place.network;
    let book = Orderbook { network, env: found.env };
    let head = found.head.ok_or("no node gave its newest block");
    let newest = || wins.iter().rev().take(MAX_WINS);
    let fates = together(newest().map(|&(record, winner)| {
        let lookout =
            Lookout { book, record, head, wait_blocks: overdue_after(network), reads_blocks: true };
        lookout.fate(evidence, winner, None)
    }))?;
    for ((record, winner), fate) in newest().zip(fates) {
        let is_own_fill = fate.tx.is_some_and(|tx| unfilled.fills.contains(&tx));
        let solver =
            winner.solver.map_or_else(String::new, |solver| format!(" ({})", short(solver)));
        let auction =
            record.auction_id.map_or_else(|| "an auction".to_owned(), |id| format!("auction {id}"));
        let won = format!(
            "A solver{solver}, one of the firms that compete to fill orders, won it in {auction}"
        );
        match failure(unfilled, record, &fate) {
            _ if is_own_fill => {}
            Some(how) => diagnosis.because(
                Cause::SettlementFailed,
                format!("{won}, but its settlement failed: {how}. That cost the trader no fee."),
            ),
            None => diagnosis
                .warnings
                .push(format!("{won}, and no fill of that is listed: {}.", fate.sentence())),
        }
    }
    if wins.len() > MAX_WINS {
        diagnosis.missed(format!(
            "What became of {} that held it.",
            count(wins.len() - MAX_WINS, "earlier winning bid")
        ));
    }
    Ok(())
}

/// How a win failed the order, if it is known that it did.
fn failure(unfilled: &Unfilled, record: &Record, fate: &WinFate) -> Option<String> {
    let found = &unfilled.found;
    let is_past = |(deadline, head)| is_overdue(found.place.network, deadline, head);
    let is_over = !unfilled.is_live() || record.deadline_block.zip(found.head).is_some_and(is_past);
    let lacks_order =
        || Some(fate.trades.as_ref()?.iter().all(|trade| trade.uid != unfilled.piece.uid));
    Some(match (fate.kind(), fate.failed.last()) {
        (FateKind::Reverted, Some(attempt)) => {
            let reason = attempt
                .reason
                .as_ref()
                .map_or_else(String::new, |reason| format!(", because {reason}"));
            format!("transaction {} reverted{reason}", attempt.tx)
        }
        _ if fate.landing == Landing::Never => "no transaction settled it in time".to_owned(),
        (FateKind::SettledOtherwise, _) if lacks_order()? => {
            format!("transaction {} left this order out", fate.tx?)
        }
        // Whatever the chain would show of the attempt, the order is known to have no fill.
        (FateKind::Unknown, _) if is_over && fate.tx.is_none() && unfilled.sold.is_zero() => {
            "no fill followed, and the node did not show whether a transaction was sent".to_owned()
        }
        _ => return None,
    })
}
