//! Whether a record is that of a fast-path fill.
//!
//! On the fast path the solver whose quote won gets a few blocks alone to fill one order. The API
//! keeps an ordinary record of it, whose bids are the quotes, and no field says so.

use crate::protocol::eras::Era;
use crate::protocol::fee_schedule::Modes;
use crate::protocol::order::{Order, OrderUid};
use crate::wire::competition::{Record, Solution};
use crate::wire::orderbook::ApiOrder;

/// How sure it is that a record is of the fast path.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum FastPath {
    No,
    /// It has the looks of one, but the order's app data is unknown or no sign decides.
    Possible,
    /// The order asked for it, and the record has a sign that no ordinary auction has.
    Yes,
}

impl FastPath {
    /// `start_time` is that of the auction's start block. `known` gives a verified order with its
    /// listing.
    pub(crate) fn of<'a>(
        record: &Record,
        era: Era<'_>,
        start_time: Option<u64>,
        known: impl Fn(OrderUid) -> Option<(&'a Order, &'a ApiOrder)>,
    ) -> Self {
        let Some(uid) = only_order(record).filter(|_| era.has_fast_path()) else { return Self::No };
        let known = known(uid);
        let document = known.and_then(|(order, listed)| listed.verified_app_data(order));
        // An order that asks for the fast path often falls back to an ordinary auction.
        let valid_from = known.and_then(|(_, listed)| listed.valid_from.small());
        let is_held_back = valid_from.is_some() && valid_from == hold_end(record, era, start_time);
        let is_quote = |bid: &Solution| bid.filtered_out || bid.clearing_prices == 2;
        let has_sign = is_held_back || record.solutions.iter().any(is_quote);
        let is_alone = record.auction_orders.as_ref().is_some_and(|orders| orders.len() == 1);
        match document.map(|document| Modes::of(document).fast_path) {
            Some(true) if has_sign => Self::Yes,
            Some(true) if is_alone => Self::Possible,
            None if has_sign => Self::Possible,
            _ => Self::No,
        }
    }
}

/// The one order that every bid holds alone, if the record also has one winner.
fn only_order(record: &Record) -> Option<OrderUid> {
    let uid = record.solutions.first()?.orders.first()?.uid?;
    let holds_it =
        |bid: &Solution| matches!(bid.orders.as_slice(), [only] if only.uid == Some(uid));
    (record.winners().count() == 1 && record.solutions.iter().all(holds_it)).then_some(uid)
}

/// Until when the fast path would keep the order out of auctions: the start time, plus the blocks
/// up to the deadline at the chain's usual pace, rounded up to a second.
fn hold_end(record: &Record, era: Era<'_>, start_time: Option<u64>) -> Option<u64> {
    let blocks = record.deadline_block?.checked_sub(record.start_block?)?;
    start_time?.checked_add(blocks.checked_mul(era.network.chain().block_millis)?.div_ceil(1000))
}
