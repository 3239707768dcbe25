//! The settlement against its auction's record: which auction, who won, and when.

use std::collections::BTreeSet;

use super::list;
use crate::certify::data::FindingData;
use crate::certify::finding::{Check, Finding};
use crate::certify::gather::{Case, RecordAbsence};
use crate::facts::settlement::link::{AuctionLink, MatchedRecord, RecordLookup};
use crate::facts::settlement::route::{CallSource, Settlement};
use crate::facts::win::{Landing, LandingDoubt};
use crate::protocol::math::difference;
use crate::protocol::settle::Suffix;
use crate::text::{Decimal, count, short};
use crate::wire::competition::Solution;

pub(super) fn binding(case: &Case<'_>, link: &AuctionLink<'_>) -> Option<Finding> {
    let check = Check::Binding;
    let settlements = case.settlements_of(link);
    let written = settlements.iter().find_map(|settlement| settlement.auction_id());
    let unbound = match &link.lookup {
        RecordLookup::Recorded(matched) => {
            let Some(recorded) = matched.record.auction_id else {
                let data = FindingData::UnreadableBinding { auction_id: written };
                return Some(check.uncertain("The record has no readable auction id.").with(data));
            };
            return Finding::gravest(settlements.iter().map(|settlement| binding_of(case, matched, settlement, recorded)));
        }
        RecordLookup::Unmatched(_) => {
            "The API does not link this transaction to an auction, and no winning bid of the auction that it names is this settlement.".to_owned()
        }
        RecordLookup::Mislinked(record) => {
            let detail = "The API links this transaction to an auction that its call does not name, and that has no winning bid on its orders. The fault is the API's, not a solver's.";
            return Some(check.uncertain(detail).with(auction_ids(written, record.auction_id)));
        }
        RecordLookup::Missing => absent(case.record_absence(link)).to_owned(),
        RecordLookup::Unreachable(cause) => format!("The auction's record could not be fetched ({cause})."),
    };
    Some(check.uncertain(unbound).with(FindingData::Binding {
        auction_id: written,
        api_auction_id: None,
        suffix_len: None,
        record_absence: case.record_absence(link),
    }))
}

fn absent(absence: Option<RecordAbsence>) -> &'static str {
    match absence {
        Some(RecordAbsence::TooOld) => {
            "CoW's API keeps auction records for about two months, so the bids behind this trade can no longer be checked. That says nothing against it."
        }
        Some(RecordAbsence::NotOutYet) => {
            "CoW's API may hold a record back until the auction's deadline. Try again in a minute or two."
        }
        Some(RecordAbsence::NoAuction) => {
            "The call carries no auction id, and the API links it to no auction. It may be from none, like a withdrawal of fees."
        }
        Some(RecordAbsence::Unexplained) => {
            "The API has no record, although the settlement is neither too new nor too old for one. The API may be behind, or the settlement may not come from an auction."
        }
        Some(RecordAbsence::AgeUnknown) | None => {
            "The API has no auction record for this transaction. It may be too new or too old, or not from an auction at all, like a fee withdrawal."
        }
    }
}

fn auction_ids(written: Option<u64>, recorded: Option<u64>) -> FindingData {
    FindingData::Binding {
        auction_id: written,
        api_auction_id: recorded,
        suffix_len: None,
        record_absence: None,
    }
}

fn binding_of(
    case: &Case<'_>,
    matched: &MatchedRecord<'_>,
    settlement: &Settlement<'_>,
    recorded: u64,
) -> Finding {
    let check = Check::Binding;
    let tie = if matched.found_by_id { "It fits a winning bid of" } else { "The API links it to" };
    let uncompared = |finding: Finding| {
        finding
            .noting(&format!("{tie} auction {recorded}."))
            .with(auction_ids(None, Some(recorded)))
    };
    let Some((call, origin)) = &settlement.call else {
        return uncompared(if case.route.is_direct {
            check.uncertain("The calldata does not decode, so it names no auction.")
        } else {
            check.info("There is no readable settle() call to take an auction id from.")
        });
    };
    let names_it = |suffix: &Suffix| suffix.may_name(recorded);
    // Copies in the input that disagree leave it open which one ran, unless a trace clears the solver.
    let is_disputed = match origin {
        CallSource::Trace => {
            !names_it(&call.suffix) && settlement.embedded_suffixes.iter().any(names_it)
        }
        _ => settlement
            .embedded_suffixes
            .iter()
            .any(|other| names_it(other) != names_it(&call.suffix)),
    };
    match call.suffix {
        _ if is_disputed => uncompared(check.uncertain("The copies of the settle() call name different auctions.")),
        suffix if names_it(&suffix) => {
            let how = if matched.found_by_id {
                "whose record the API serves but does not link to this transaction"
            } else {
                "as does the API"
            };
            check.pass(format!("The call names auction {recorded}, {how}.")).with(auction_ids(Some(recorded), None))
        }
        Suffix::AuctionId(written) => check
            .uncertain(format!(
                "The call names auction {written}, but the API links it to auction {recorded}. The API links by that very id, so its answer is in doubt, and not the solver."
            ))
            .with(auction_ids(Some(written), Some(recorded))),
        Suffix::None => uncompared(check.info("The call carries no auction id.")),
        Suffix::Unbounded(_) => uncompared(check.uncertain(
            "Without a trace, the bytes after the inner call may be another auction's id or the wrapper's own data.",
        )),
        Suffix::Unreadable { len } => {
            let detail = "The call is not laid out as usual, so no auction id can be read from it with certainty.";
            uncompared(check.uncertain(detail)).with(FindingData::Binding {
                auction_id: None,
                api_auction_id: Some(recorded),
                suffix_len: Some(len),
                record_absence: None,
            })
        }
    }
}

pub(super) fn winner(case: &Case<'_>, link: &AuctionLink<'_>) -> Option<Finding> {
    let check = Check::Winner;
    let matched = match &link.lookup {
        RecordLookup::Recorded(matched) => matched,
        RecordLookup::Unmatched(record) => {
            let winners = list(
                record
                    .winners()
                    .filter_map(|bid| bid.solver)
                    .collect::<BTreeSet<_>>()
                    .into_iter()
                    .map(short),
            );
            let winners = if winners.is_empty() { "no known solver".to_owned() } else { winners };
            return Some(check.uncertain(format!("The auction that the call names was won by {winners}, with no bid that matches this settlement.")));
        }
        _ => return None,
    };
    let settlements = case.settlements_of(link);
    let findings = matched.bids.iter().map(|bid| winner_of(case, &settlements, bid));
    Finding::gravest(findings).or_else(|| {
        Some(check.uncertain("No winning bid in the record can be tied to this transaction."))
    })
}

fn winner_of(case: &Case<'_>, settlements: &[&Settlement<'_>], bid: &Solution) -> Finding {
    let check = Check::Winner;
    let tx = case.execution.tx;
    let Some(winner) = bid.solver else {
        return check.uncertain("The record does not name the solver of the winning bid.");
    };
    if bid.filtered_out {
        return check.uncertain("The record contradicts itself: the bid is marked both as a winner and as filtered out.");
    }
    // The bid may be carried out by any settlement of the transaction.
    let known = case.route.senders(&case.execution);
    if known.contains(&winner) {
        let role = if winner == tx.from { "sent the transaction" } else { "made the call" };
        return check.pass(format!("The winner, {}, {role}.", short(winner)));
    }
    // The protocol holds the outermost authorised caller to be the solver.
    let is_outer_solver = |address| {
        case.allow_list_entry(address).is_some_and(|reading| reading.is_solver && reading.is_pinned)
    };
    let is_whole_path_known = |settlement: &&Settlement<'_>| {
        case.route.is_direct
            || settlement.traced.is_some()
            || tx.to == Some(settlement.contract.address())
            || (settlement.caller.is_some() && settlement.caller == tx.to)
            || [tx.from].into_iter().chain(tx.to).any(is_outer_solver)
    };
    let detail = format!("{} won, but {} sent the transaction", short(winner), short(tx.from));
    if !settlements.is_empty() && settlements.iter().all(is_whole_path_known) {
        check.violation(format!("{detail}, and the winner is not the solver that settled it."))
    } else {
        check.uncertain(format!(
            "{detail}. Without a trace, the winner may be a contract in between."
        ))
    }
}

pub(crate) fn is_late(case: &Case<'_>) -> bool {
    let Some(landed) = case.execution.block() else { return false };
    let mut records = case.links.iter().filter_map(|link| Some(link.matched()?.record));
    records.any(|record| Landing::in_block(record, landed).is_late())
}

pub(super) fn timeliness(case: &Case<'_>, link: &AuctionLink<'_>) -> Option<Finding> {
    let check = Check::Timeliness;
    let record = link.matched()?.record;
    let Some(deadline) = record.deadline_block else {
        return Some(check.uncertain("The record has no readable deadline block."));
    };
    let Some(landed) = case.execution.block() else {
        return Some(check.uncertain("Without a receipt, it is not confirmed when it landed."));
    };
    let (finding, late_by_blocks) = match Landing::in_block(record, landed) {
        Landing::OnTime => {
            (check.pass(format!("It landed in block {landed}; the deadline was {deadline}.")), None)
        }
        Landing::Late { by_blocks } => {
            let blocks = count(usize::try_from(by_blocks).unwrap_or(usize::MAX), "block");
            let detail = format!(
                "It landed in block {landed}, {blocks} after the deadline. The delay may be the network's, and the trades stand."
            );
            (check.uncertain(detail), Some(by_blocks))
        }
        Landing::Unknown(LandingDoubt::BeforeStart { start }) => {
            let detail = format!(
                "The record contradicts the chain: its auction starts at block {start}, after the settlement landed in {landed}."
            );
            (check.uncertain(detail), None)
        }
        _ => (check.uncertain("Whether it landed by the deadline is unknown."), None),
    };
    Some(finding.with(FindingData::Timeliness {
        landed_block: landed,
        deadline_block: deadline,
        late_by_blocks,
    }))
}

pub(super) fn competition(_: &Case<'_>, link: &AuctionLink<'_>) -> Option<Finding> {
    let MatchedRecord { record, bids, .. } = link.matched()?;
    let fair = || record.solutions.iter().filter(|bid| !bid.filtered_out);
    let solvers = fair().filter_map(|bid| bid.solver).collect::<BTreeSet<_>>().len();
    let all = record.solutions.len();
    let winners = record.winners().count();
    let filtered = all - fair().count();
    let detail = format!(
        "{} from {}, with {} and {filtered} filtered out as unfair.",
        count(all, "bid"),
        count(solvers, "solver"),
        count(winners, "winner")
    );
    let mut finding = Check::Competition.info(detail);
    let score = bids.first().and_then(|bid| bid.score);
    let scores = score.zip(bids.first().and_then(|bid| record.reference_score(bid)));
    let margin = scores.and_then(|(score, reference)| difference(score, reference).ok());
    let scores = scores.filter(|_| margin.is_some());
    if let Some((score, reference)) = scores {
        finding = finding.noting(&format!("This bid scored {score} wei; without its solver, the auction would have scored {reference}."));
    }
    Some(finding.with(FindingData::Competition {
        solutions: all,
        distinct_solvers: solvers,
        filtered_out: filtered,
        winners,
        score: score.map(Decimal),
        reference_score: scores.map(|(_, reference)| Decimal(reference)),
        margin: margin.map(Decimal),
    }))
}
