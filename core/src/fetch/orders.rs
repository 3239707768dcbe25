//! Looking up several orders in as few requests as the orderbook allows.

use std::collections::{BTreeMap, BTreeSet};

use super::evidence::{Evidence, Outcome, Pending, together};
use super::need::Orderbook;
use crate::protocol::order::OrderUid;
use crate::wire::orderbook::{ApiOrder, OrderEntry};

const UIDS_PER_REQUEST: usize = 128;

pub(crate) type Lookups<'a> = BTreeMap<OrderUid, Outcome<'a, ApiOrder>>;

pub(crate) fn look_up<'a>(
    evidence: &Evidence<'a>,
    book: Orderbook,
    uids: &BTreeSet<OrderUid>,
) -> Result<Lookups<'a>, Pending> {
    let uids: Vec<OrderUid> = uids.iter().copied().collect();
    let outcomes = together(uids.chunks(UIDS_PER_REQUEST).map(|chunk| {
        if chunk.len() > 1
            && let Outcome::Found(entries) = evidence.ask(&book.orders(chunk))?
        {
            return Ok(chunk.iter().map(|uid| entry_of(*uid, entries)).collect());
        }
        // One order that the API chokes on must not take the others with it.
        evidence.ask_each(chunk.iter().map(|uid| book.order(*uid)))
    }))?;
    Ok(uids.into_iter().zip(outcomes.into_iter().flatten()).collect())
}

fn entry_of(uid: OrderUid, entries: &[OrderEntry]) -> Outcome<'_, ApiOrder> {
    let refused =
        || entries.iter().filter_map(|entry| entry.error.as_ref()).any(|error| error.uid == uid);
    match entries
        .iter()
        .filter_map(|entry| entry.order.as_ref())
        .find(|order| order.uid.0 == Some(uid))
    {
        Some(order) => Outcome::Found(order),
        None if refused() => Outcome::Unavailable("the API could not load it"),
        None => Outcome::Absent,
    }
}
