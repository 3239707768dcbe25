//! What a certificate does not and cannot show.

use crate::certify::gather::Case;
use crate::facts::settlement::link::RecordLookup;
use crate::facts::settlement::route::CallSource;
use crate::protocol::contracts::NATIVE_MARKER;
use crate::wire::transaction::Proof;

pub(super) fn notes(case: &Case<'_>) -> Vec<String> {
    let settlements = &case.route.settlements;
    let fills = &case.fills;
    let records = || case.links.iter().filter_map(|link| Some(link.matched()?.record));
    let origins =
        || settlements.iter().map(|settlement| settlement.call.as_ref().map(|(_, origin)| *origin));
    let has_baseline = case.price_checks().iter().any(|check| check.block.is_some());
    let notes = [
        (!fills.is_empty() && !has_baseline, "Whether a better price existed outside the auction."),
        (
            has_baseline,
            "Whether a better price existed outside the pools that were searched, or by splitting the trade.",
        ),
        (
            records().next().is_some(),
            "Whether the record holds every bid that was made, and whether other winners settled theirs.",
        ),
        (
            case.links.iter().any(|link| !matches!(link.lookup, RecordLookup::Recorded(_))),
            "Anything that needs the auction's record: the winner, the promised amounts, the deadline and the score.",
        ),
        (
            records().any(|record| record.auction_orders.is_none()),
            "Which orders were in the auction: the record's list is missing or of an unknown shape.",
        ),
        (
            case.execution.proof == Proof::Unhashable,
            "That the node's copy of the transaction is authentic, so no violation is concluded from it.",
        ),
        (
            origins().any(|origin| origin == Some(CallSource::Embedded)),
            "That the wrapper passed on the auction id and the interactions unchanged; only a trace shows that.",
        ),
        (
            origins().any(|origin| origin.is_none()),
            "The auction id, prices and interactions of a settle() call that could not be read. Its trades rest on the node's logs.",
        ),
        (
            fills.iter().any(|fill| fill.order.is_none()),
            "The limit and the receiver of an order that is neither in a readable call nor in the orderbook.",
        ),
        (
            fills.iter().any(|fill| fill.trade.buy_token == NATIVE_MARKER),
            "Native payouts in logs, since they leave none; they rest on the call's success.",
        ),
        (
            fills.iter().any(|fill| fill.is_eth_flow()),
            "Who stands behind an EthFlow order; that is the API's word.",
        ),
        (
            fills.iter().any(|fill| !fill.is_liquidity() && fill.app_data().is_none()),
            "The hooks and wrappers of an order whose app data is unknown.",
        ),
        (
            case.asked_public_witnesses,
            "The revert on the given node's word alone, so the hash was also sent to built-in public nodes (--no-public-endpoints prevents that).",
        ),
    ];
    notes.into_iter().filter(|(applies, _)| *applies).map(|(_, note)| note.to_owned()).collect()
}
