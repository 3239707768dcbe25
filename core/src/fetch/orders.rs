//! Looking up several orders in as few requests as the orderbook allows.

use std::collections::{BTreeMap, BTreeSet};

use serde::de::DeserializeOwned;

use super::evidence::{Evidence, Outcome, Pending, together};
use super::need::Orderbook;
use crate::protocol::order::OrderUid;
use crate::wire::orderbook::{ApiOrder, OrderEntry};

/// The orderbook's limit on one request.
pub(crate) const UIDS_PER_REQUEST: usize = 128;

/// What the orderbook says of each order.
pub(crate) type Lookups<'a, T = ApiOrder> = BTreeMap<OrderUid, Outcome<'a, T>>;

/// Takes the orders that the run has already. It asks for the others in bulk, and one by one
/// wherever that fails.
pub(crate) fn look_up<'a>(
    evidence: &Evidence<'a>,
    book: Orderbook,
    uids: &BTreeSet<OrderUid>,
) -> Result<Lookups<'a>, Pending> {
    let excerpts = together(uids.iter().map(|uid| evidence.excerpt(&book.order_excerpt(*uid))))?;
    let given = uids.iter().zip(excerpts);
    let mut lookups: Lookups<'a> =
        given.filter_map(|(uid, entries)| Some((*uid, entry_of(*uid, entries?)))).collect();
    let others = uids.iter().copied().filter(|uid| !lookups.contains_key(uid)).collect();
    lookups.extend(look_up_as(evidence, book, &others)?);
    Ok(lookups)
}

/// The same, with each order read as a `T`.
pub(crate) fn look_up_as<'a, T: AsRef<ApiOrder> + DeserializeOwned + Send + Sync + 'static>(
    evidence: &Evidence<'a>,
    book: Orderbook,
    uids: &BTreeSet<OrderUid>,
) -> Result<Lookups<'a, T>, Pending> {
    let uids: Vec<OrderUid> = uids.iter().copied().collect();
    let outcomes = together(uids.chunks(UIDS_PER_REQUEST).map(|chunk| {
        if chunk.len() > 1
            && let Outcome::Found(entries) = evidence.ask(&book.orders_as::<Vec<_>>(chunk))?
        {
            return Ok(chunk.iter().map(|uid| entry_of(*uid, entries)).collect());
        }
        // One order that the API chokes on must not take the others with it.
        evidence.ask_each(chunk.iter().map(|uid| book.order_as(*uid)))
    }))?;
    Ok(uids.into_iter().zip(outcomes.into_iter().flatten()).collect())
}

pub(crate) fn entry_of<T: AsRef<ApiOrder>>(
    uid: OrderUid,
    entries: &[OrderEntry<T>],
) -> Outcome<'_, T> {
    let refused =
        || entries.iter().filter_map(|entry| entry.error.as_ref()).any(|error| error.uid == uid);
    match entries
        .iter()
        .filter_map(|entry| entry.order.as_ref())
        .find(|order| order.as_ref().uid.0 == Some(uid))
    {
        Some(order) => Outcome::Found(order),
        None if refused() => Outcome::Unavailable("the API could not load it"),
        None => Outcome::Absent,
    }
}
