//! A TWAP's parts: when it began, whether it was cancelled, and what the orderbook knows of each.

use std::collections::BTreeSet;

use alloy_primitives::{Address, B256, U256};
use alloy_sol_types::SolEvent;
use serde::Deserialize;
use serde_json::json;

use super::error::{Error, Stop};
use super::found::{Piece, Place};
use crate::fetch::evidence::{Evidence, Outcome, Pending, together};
use crate::fetch::need::Orderbook;
use crate::fetch::orders;
use crate::protocol::contracts::Contract;
use crate::protocol::events::Log;
use crate::protocol::network::Env;
use crate::protocol::order::{Domain, OrderUid};
use crate::protocol::twap::{COMPOSABLE_COW, Twap, abi};
use crate::wire::lenient::{Maybe, Number};
use crate::wire::orderbook::ApiOrder;

/// The most parts of one TWAP that are followed.
const MAX_PARTS: u32 = 2_000;

/// A TWAP and what the chain says of it.
#[derive(Clone, Debug)]
pub(crate) struct Schedule {
    pub(crate) twap: Twap,
    /// `None` if neither the chain nor the posted parts tell.
    pub(crate) start: Option<u64>,
    /// Whether its owner has cancelled it, if the registry answered.
    pub(crate) is_removed: Option<bool>,
}

/// What ties a TWAP to the clock.
#[derive(Clone, Copy)]
pub(super) enum Anchor {
    /// One of its parts is valid until this time.
    Part(u32),
    /// It was created in this block.
    Creation(Option<u64>),
}

/// The TWAP's schedule, and its parts in order. If its start is unknown, those are only the parts
/// from the first that was posted to the last. `now` is in seconds since 1970.
pub(super) fn follow(
    evidence: &Evidence<'_>,
    place: Place,
    (book, domain): (Orderbook, Domain),
    twap: Twap,
    anchor: Anchor,
    now: u64,
) -> Result<(Schedule, Vec<Piece>), Stop> {
    if twap.parts > MAX_PARTS {
        return Err(Error::TooManyParts { parts: twap.parts, limit: MAX_PARTS }.into());
    }
    let is_live = place.word(
        evidence,
        COMPOSABLE_COW,
        abi::singleOrdersCall { owner: twap.owner, id: twap.id },
        None,
    );
    let mut start = start(evidence, place, &twap, anchor)?;
    let expiries: Vec<u32> = match (start, anchor) {
        (Some(start), _) => {
            (0..twap.parts).filter_map(|index| twap.valid_to(start, index)).collect()
        }
        (None, Anchor::Part(known)) => {
            let reach = i64::from(twap.parts) - 1;
            let expiry =
                |step| u32::try_from(i64::from(known) + step * i64::from(twap.interval)).ok();
            (-reach..=reach).filter_map(expiry).collect()
        }
        (None, Anchor::Creation(_)) => return Err(Error::UnknownStart.into()),
    };
    let mut pieces = pieces(evidence, (book, domain), &twap, &expiries, now)?;
    if let (None, Anchor::Part(known)) = (start, anchor) {
        let is_known = |piece: &Piece| piece.listed.is_some() || piece.order.valid_to == known;
        pieces.truncate(pieces.iter().rposition(is_known).map_or(0, |last| last + 1));
        pieces.drain(..pieces.iter().position(is_known).unwrap_or(0));
        pieces.truncate(twap.parts as usize);
        // A full row of parts can only begin with the first.
        let first = pieces.first().filter(|_| pieces.len() == twap.parts as usize);
        start = first.map(|piece| twap.opens(piece.order.valid_to));
    }
    let is_removed = is_live?.filter(|_| !twap.is_under_root).map(|word| word.is_zero());
    Ok((Schedule { twap, start, is_removed }, pieces))
}

/// The parts with these expiries. The orderbook is asked only for those that have opened.
fn pieces(
    evidence: &Evidence<'_>,
    (book, domain): (Orderbook, Domain),
    twap: &Twap,
    expiries: &[u32],
    now: u64,
) -> Result<Vec<Piece>, Pending> {
    /// The node's newest block may be this many seconds behind the orderbook.
    const LAG: u64 = 600;
    let orders = expiries.iter().map(|valid_to| twap.part_until(*valid_to));
    let orders: Vec<_> = orders.map(|order| (order.uid(twap.owner, domain), order)).collect();
    let due =
        orders.iter().filter(|(_, order)| twap.opens(order.valid_to) <= now.saturating_add(LAG));
    let due: BTreeSet<_> = due.map(|(uid, _)| *uid).collect();
    let listed = orders::look_up(evidence, book, &due)?;
    let piece =
        |(uid, order)| Piece::new(uid, order, listed.get(&uid).copied().unwrap_or(Outcome::Absent));
    Ok(orders.into_iter().map(piece).collect())
}

/// When the TWAP began: by its own terms, else by the registry's cabinet. Cancelling empties the
/// cabinet, and it is then the time of the block that created it.
fn start(
    evidence: &Evidence<'_>,
    place: Place,
    twap: &Twap,
    anchor: Anchor,
) -> Result<Option<u64>, Pending> {
    let fits = |start: &u64| match anchor {
        Anchor::Part(valid_to) => twap.has_part(*start, valid_to),
        Anchor::Creation(_) => *start > 0,
    };
    if twap.start.is_some() {
        return Ok(twap.start.filter(fits));
    }
    let id = if twap.is_under_root { B256::ZERO } else { twap.id };
    let stored =
        place.word(evidence, COMPOSABLE_COW, abi::cabinetCall { owner: twap.owner, id }, None)?;
    if let Some(start) = stored.and_then(|word: U256| u64::try_from(word).ok()).filter(fits) {
        return Ok(Some(start));
    }
    let blocks = match anchor {
        Anchor::Creation(block) => Vec::from_iter(block),
        Anchor::Part(_) => {
            let created = creations(evidence, place, twap.owner)?.into_iter().rev();
            created
                .filter(|(other, _)| other.id == twap.id)
                .map(|(_, block)| block)
                .take(4)
                .collect()
        }
    };
    let times = together(blocks.into_iter().map(|block| place.time_of(evidence, block)))?;
    Ok(times.into_iter().flatten().find(fits))
}

/// A log of the registry, with its block.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct RegistryLog {
    address: Address,
    topics: Vec<B256>,
    data: alloy_primitives::Bytes,
    block_number: Number,
}

/// Each TWAP that `owner` created, with its block. Many nodes refuse a search of all blocks, and
/// then there are none.
fn creations(
    evidence: &Evidence<'_>,
    place: Place,
    owner: Address,
) -> Result<Vec<(Twap, u64)>, Pending> {
    let topics = [abi::ConditionalOrderCreated::SIGNATURE_HASH, owner.into_word()];
    let filter = json!({ "address": COMPOSABLE_COW, "topics": topics, "fromBlock": "0x0", "toBlock": "latest" });
    let need = place.nodes.rpc::<Maybe<Vec<RegistryLog>>>("eth_getLogs", json!([filter]));
    let logs = evidence.ask(&need.optional())?.found().and_then(|logs| logs.0.as_ref());
    let creation = |it: &RegistryLog| {
        let log = Log { address: it.address, topics: it.topics.clone(), data: it.data.clone() };
        Some((Twap::created_in(&log)?, it.block_number.small()?))
    };
    Ok(logs.into_iter().flatten().filter_map(creation).collect())
}

/// The TWAP of a part that the orderbook does not know, because it was never posted or is still to
/// come. The owner's other orders may carry it, or else the registry's logs.
pub(super) fn of_unposted_part(
    evidence: &Evidence<'_>,
    place: Place,
    uid: OrderUid,
) -> Result<Option<Twap>, Pending> {
    let owner = uid.owner();
    let book = Orderbook { network: place.network, env: Env::Prod };
    let orders = evidence.ask(&book.orders_of::<ApiOrder>(owner, 0).optional());
    let created = creations(evidence, place, owner);
    let signatures = orders?.found().into_iter().flatten().filter_map(|it| it.signature.0.as_ref());
    let signed = signatures.filter_map(|signature| Twap::in_signature(owner, signature));
    let mut twaps = signed.chain(created?.into_iter().map(|(twap, _)| twap));
    let domain = Contract::Production.domain(place.network);
    Ok(twaps.find(|twap| twap.part_until(uid.valid_to()).hashes_to(uid, domain)))
}

/// The uid of the first part of each of the TWAPs that were created in `block`.
pub(super) fn first_parts(
    evidence: &Evidence<'_>,
    place: Place,
    twaps: &[Twap],
    block: Option<u64>,
) -> Result<Vec<OrderUid>, Pending> {
    let domain = Contract::Production.domain(place.network);
    let first = |twap: &Twap| {
        let start = start(evidence, place, twap, Anchor::Creation(block))?;
        let valid_to = start.and_then(|start| twap.valid_to(start, 0));
        Ok(valid_to.map(|valid_to| twap.part_until(valid_to).uid(twap.owner, domain)))
    };
    Ok(together(twaps.iter().take(20).map(first))?.into_iter().flatten().collect())
}
