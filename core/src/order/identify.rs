//! From a uid or a transaction to the signed order, and to the TWAP of which it is a part.

use alloy_primitives::B256;

use super::error::{Error, Stop};
use super::found::Place;
use super::schedule;
use crate::certify::{self, Target};
use crate::facts::settlement::execution::{Execution, SecondOpinion, Unobserved};
use crate::facts::settlement::route::Route;
use crate::fetch::evidence::{Evidence, Outcome, Pending, unless_pending};
use crate::fetch::need::Orderbook;
use crate::protocol::contracts::Contract;
use crate::protocol::network::Env;
use crate::protocol::order::{Order, OrderUid, Scheme};
use crate::protocol::placement;
use crate::protocol::twap::Twap;
use crate::wire::orderbook::ApiOrder;

/// The order or TWAP that a subject leads to.
pub(super) struct Identity {
    /// The orderbook that knows it.
    pub(super) env: Env,
    /// The contract for which it is signed.
    pub(super) contract: Contract,
    pub(super) asked: Asked,
    /// The transaction that was given and filled it, with its block.
    pub(super) given_fill: Option<(B256, Option<u64>)>,
}

/// What was asked about.
pub(super) enum Asked {
    Order {
        uid: OrderUid,
        order: Box<Order>,
        twap: Option<Twap>,
    },
    /// The transaction in `block` created this TWAP.
    Creation {
        twap: Twap,
        block: Option<u64>,
    },
}

/// An order that a transaction places or fills.
struct Seen {
    uid: OrderUid,
    /// With its contract, if the transaction spells the order out.
    signed: Option<(Order, Contract)>,
    twap: Option<Twap>,
    is_filled: bool,
}

pub(super) fn identify(
    evidence: &Evidence<'_>,
    place: Place,
    target: Target,
) -> Result<Identity, Stop> {
    match target {
        Target::Order { order } => by_uid(evidence, place, order),
        Target::Transaction { tx } => by_transaction(evidence, place, tx, None),
        Target::Fill { tx, order } => by_transaction(evidence, place, tx, Some(order)),
    }
}

/// The order as production lists it, or else staging.
pub(super) fn listed<'a>(
    evidence: &Evidence<'a>,
    place: Place,
    uid: OrderUid,
) -> Result<(Env, Outcome<'a, ApiOrder>), Pending> {
    let need = |env| Orderbook { network: place.network, env }.order(uid);
    let production = evidence.ask(&need(Env::Prod))?;
    if production.found().is_none()
        && let staged @ Outcome::Found(_) = evidence.ask(&need(Env::Staging).optional())?
    {
        return Ok((Env::Staging, staged));
    }
    Ok((Env::Prod, production))
}

fn by_uid(evidence: &Evidence<'_>, place: Place, uid: OrderUid) -> Result<Identity, Stop> {
    let network = place.network;
    let (env, listed) = match listed(evidence, place, uid)? {
        (env, Outcome::Found(listed)) => (env, listed),
        (_, Outcome::Unavailable(cause)) => {
            return Err(certify::Error::ApiUnreachable(cause.to_owned()).into());
        }
        (env, Outcome::Absent) => {
            let cause = format!("the orderbook of {network} has no such order");
            let twap = schedule::of_unposted_part(evidence, place, uid)?;
            let twap = twap.ok_or(certify::Error::UnknownOrder(cause))?;
            let asked = Asked::Order {
                uid,
                order: twap.part_until(uid.valid_to()).into(),
                twap: Some(twap),
            };
            return Ok(Identity { env, contract: Contract::Production, asked, given_fill: None });
        }
    };
    let verified =
        |contract: &Contract| Some((listed.verified(uid, contract.domain(network))?, *contract));
    let (order, contract) = env.contracts().iter().find_map(verified).ok_or(Error::Mismatch)?;
    let signature = listed.signature.0.as_ref();
    let twap = signature.and_then(|signature| twap_of(uid, &order, signature));
    Ok(Identity {
        env,
        contract,
        asked: Asked::Order { uid, order: order.into(), twap },
        given_fill: None,
    })
}

/// The TWAP in an order's signature, if the order really is one of its parts.
fn twap_of(uid: OrderUid, order: &Order, signature: &[u8]) -> Option<Twap> {
    Twap::in_signature(uid.owner(), signature).filter(|it| it.part_until(order.valid_to) == *order)
}

fn by_transaction(
    evidence: &Evidence<'_>,
    place: Place,
    hash: B256,
    wanted: Option<OrderUid>,
) -> Result<Identity, Stop> {
    let execution = observe(evidence, place, hash)?;
    let logs = execution.receipt.iter().flat_map(|receipt| &receipt.logs);
    let mut created: Vec<_> = logs.filter_map(Twap::created_in).collect();
    if wanted.is_none() && !created.is_empty() {
        let block = execution.block();
        if created.len() > 1 {
            let first_parts = schedule::first_parts(evidence, place, &created, block)?;
            return Err(Error::SeveralOrders(first_parts).into());
        }
        let asked = Asked::Creation { twap: created.remove(0), block };
        return Ok(Identity {
            env: Env::Prod,
            contract: Contract::Production,
            asked,
            given_fill: None,
        });
    }
    let mut seen = orders_in(place, &execution);
    seen.retain(|it| wanted.is_none_or(|uid| uid == it.uid));
    if seen.len() > 1 {
        return Err(Error::SeveralOrders(seen.iter().map(|it| it.uid).collect()).into());
    }
    let Seen { uid, signed, twap, is_filled } = seen.pop().ok_or_else(|| match wanted {
        Some(_) => certify::Error::OrderNotInTransaction { tx: hash.to_string() }.into(),
        None => Error::NoOrder,
    })?;
    let given_fill = is_filled.then(|| (hash, execution.block()));
    let Some((order, contract)) = signed else {
        return Ok(Identity { given_fill, ..by_uid(evidence, place, uid)? });
    };
    let (env, listed) = listed(evidence, place, uid)?;
    let env = if listed.found().is_some() { env } else { contract.env() };
    Ok(Identity {
        env,
        contract,
        asked: Asked::Order { uid, order: order.into(), twap },
        given_fill,
    })
}

fn observe<'a>(evidence: &Evidence<'a>, place: Place, hash: B256) -> Result<Execution<'a>, Stop> {
    let Place { network, nodes, .. } = place;
    let observed = Execution::observe(evidence, network, nodes, hash, SecondOpinion::BuiltInNodes);
    Ok(unless_pending(observed)?.map_err(|unobserved| match unobserved {
        Unobserved::WrongChain(served) => certify::Error::WrongChain { served, expected: network },
        Unobserved::Unreachable(cause) => certify::Error::NodeUnreachable(cause.to_owned()),
        Unobserved::Unknown => certify::Error::UnknownTransaction(format!(
            "no node of {network} knows transaction {hash}"
        )),
    })?)
}

/// Each order that the transaction fills, tries to fill, pre-signs or deposits for, once.
fn orders_in(place: Place, execution: &Execution<'_>) -> Vec<Seen> {
    let mut seen = Vec::new();
    for settlement in &Route::follow(execution, None).settlements {
        for uid in settlement.uids() {
            let mut trades = settlement.call().into_iter().flat_map(|call| &call.trades);
            let encoded = trades.find(|trade| trade.order.hashes_to(uid, settlement.domain));
            let twap = encoded.filter(|trade| trade.scheme == Scheme::Eip1271).and_then(|trade| {
                // In a call, the owner's address comes before the signature itself.
                twap_of(uid, &trade.order, trade.signature.get(20..)?)
            });
            let signed = encoded.map(|trade| (trade.order.clone(), settlement.contract));
            seen.push(Seen { uid, signed, twap, is_filled: execution.succeeded() });
        }
    }
    for log in execution.receipt.iter().flat_map(|receipt| &receipt.logs) {
        let domain = Contract::Production.domain(place.network);
        let deposited = placement::deposited(log).map(|order| order.uid(log.address, domain));
        let placed = deposited.or_else(|| placement::presigned(log).map(OrderUid));
        seen.extend(placed.map(|uid| Seen { uid, signed: None, twap: None, is_filled: false }));
    }
    seen.sort_by_key(|it| (it.uid, !it.is_filled));
    seen.dedup_by_key(|it| it.uid);
    seen
}
