//! The orders of many jobs, fetched together and kept one by one.

use std::collections::{BTreeMap, BTreeSet};

use bytes::Bytes;

use super::fetching::Fetcher;
use crate::fetch::evidence::{Evidence, Outcome, Pending, together};
use crate::fetch::need::Orderbook;
use crate::fetch::orders::{UIDS_PER_REQUEST, entry_of};
use crate::fetch::{Given, Session};
use crate::protocol::order::OrderUid;
use crate::wire::orderbook::{OrderEntry, ServedOrder};

/// Each order as an answer to give to jobs, with [`Session::knowing`]. `fetch::orders::look_up` then
/// asks for nothing. An order is missing if the bulk route failed, and its job asks for itself.
pub(crate) async fn bulk_orders<E: 'static>(
    fetcher: &Fetcher<E>,
    book: Orderbook,
    uids: BTreeSet<OrderUid>,
) -> BTreeMap<OrderUid, Given> {
    let job = move |evidence: &Evidence<'_>| {
        let kept = kept(evidence, book, &uids)?;
        let missing: Vec<_> = uids.iter().copied().filter(|uid| !kept.contains_key(uid)).collect();
        let fetched = missing.chunks(UIDS_PER_REQUEST).map(|chunk| fetch(evidence, book, chunk));
        Ok((kept, together(fetched)?))
    };
    let (mut orders, fetched) = fetcher.run(Session::new(&fetcher.sources, job)).await;
    for (uid, given) in fetched.into_iter().flatten() {
        fetcher.keep(&given).await;
        orders.insert(uid, given);
    }
    orders
}

/// The orders that an earlier job or an earlier run has kept.
fn kept(
    evidence: &Evidence<'_>,
    book: Orderbook,
    uids: &BTreeSet<OrderUid>,
) -> Result<BTreeMap<OrderUid, Given>, Pending> {
    let found = together(uids.iter().map(|uid| {
        let need = book.order_excerpt(*uid);
        let (replies, settled) = evidence.replies(&need);
        settled?;
        Ok(replies.first().map(|reply| (*uid, Given::new(&need, reply, reply.body.clone()))))
    }))?;
    Ok(found.into_iter().flatten().collect())
}

fn fetch(
    evidence: &Evidence<'_>,
    book: Orderbook,
    uids: &[OrderUid],
) -> Result<Vec<(OrderUid, Given)>, Pending> {
    let need = book.orders_as::<Vec<OrderEntry<ServedOrder>>>(uids);
    let entries = evidence.ask(&need)?.found();
    let Some((entries, origin)) = entries.zip(evidence.replies(&need).0.first()) else {
        return Ok(Vec::new());
    };
    let excerpt = |uid: &OrderUid| {
        let body = match entry_of(*uid, entries) {
            Outcome::Found(order) => format!(r#"[{{"order":{}}}]"#, order.json),
            Outcome::Absent => "[]".to_owned(),
            Outcome::Unavailable(_) => return None,
        };
        Some((*uid, Given::new(&book.order_excerpt(*uid), origin, Bytes::from(body))))
    };
    Ok(uids.iter().filter_map(excerpt).collect())
}
