//! From a subject to a chain and a transaction.

use std::cmp::Reverse;
use std::collections::BTreeSet;

use alloy_primitives::B256;

use crate::certify::certificate::OrderFill;
use crate::certify::error::{Error, Stop};
use crate::certify::subject::Target;
use crate::fetch::NO_NODE;
use crate::fetch::evidence::{Evidence, Outcome, Pending, together};
use crate::fetch::need::{Nodes, Orderbook, TRADES_PER_PAGE};
use crate::protocol::network::{Env, Network};
use crate::protocol::order::OrderUid;
use crate::text::excerpt;
use crate::wire::orderbook::{ApiOrder, ApiTrade};

const MAX_PAGES: usize = 10;

/// Finds the chain of a subject that names none. The search leaves no mark in the evidence.
pub(crate) fn network(
    evidence: &Evidence<'_>,
    target: Target,
    own_node: bool,
) -> Result<Network, Stop> {
    match target {
        Target::Transaction { tx } | Target::Fill { tx, .. } if own_node => {
            evidence.prefetch(&Nodes::Given.receipt(tx));
            let transaction = evidence.peek(&Nodes::Given.transaction(tx));
            let signed = || match transaction? {
                Outcome::Unavailable(cause) => Err(Error::NodeUnreachable(cause.to_owned()).into()),
                outcome => outcome.found().and_then(|tx| tx.chain_id).ok_or_else(|| {
                    let cause = "the node names neither its own chain nor the transaction's";
                    Stop::from(Error::UnknownTransaction(cause.to_owned()))
                }),
            };
            supported(served_chain(evidence)?.map_or_else(signed, Ok)?)
        }
        Target::Transaction { tx } | Target::Fill { tx, .. } => {
            for network in Network::ALL {
                evidence.prefetch(&Nodes::Of(*network).receipt(tx));
            }
            search_transaction(evidence, tx)?.map_err(|misses| misses.of_transaction().into())
        }
        Target::Order { order } => {
            let found = search_order(evidence, order);
            match own_node.then(|| served_chain(evidence)).transpose()?.flatten() {
                Some(chain) => supported(chain),
                None => found,
            }
        }
    }
}

fn served_chain(evidence: &Evidence<'_>) -> Result<Option<u64>, Pending> {
    Ok(evidence.peek(&Nodes::Given.chain_id().optional())?.found().and_then(|id| id.small()))
}

fn supported(chain: u64) -> Result<Network, Stop> {
    Ok(Network::from_chain_id(chain).ok_or(Error::UnsupportedChain(chain))?)
}

/// The chains that could not be searched, when no other had the subject.
#[derive(Default)]
struct Misses {
    /// Each with the cause.
    unsearched: Vec<(Network, String)>,
}

impl Misses {
    /// Where the search came up empty. `None` if nothing answered at all.
    fn summary(&self) -> Option<String> {
        let names: Vec<_> = self.unsearched.iter().map(|(network, _)| network.name()).collect();
        match names.len() {
            0 => Some("on every supported chain".to_owned()),
            count if count == Network::ALL.len() => None,
            _ => Some(format!("on the chains that answered ({} did not)", names.join(", "))),
        }
    }

    fn first_cause(self) -> String {
        self.unsearched.into_iter().next().map_or_else(String::new, |(_, cause)| cause)
    }

    /// A chain whose nodes are down may well have the transaction, so the outage is the news. A
    /// chain with no node set was left out by the user's own choice.
    fn of_transaction(mut self) -> Error {
        let searched = self.summary();
        self.unsearched.retain(|(_, cause)| cause != NO_NODE);
        match (self.unsearched.is_empty(), searched) {
            (true, Some(place)) => {
                Error::UnknownTransaction(format!("the transaction is unknown {place}"))
            }
            (true, None) => Error::NodeUnreachable(NO_NODE.to_owned()),
            (false, _) => Error::ChainsUnreachable {
                networks: self.unsearched.iter().map(|(network, _)| *network).collect(),
                cause: self.first_cause(),
            },
        }
    }
}

/// Asks every chain at once, and takes the first hit without waiting for the others.
fn search<'a>(
    probe: impl Fn(Network) -> Result<Result<bool, &'a str>, Pending>,
) -> Result<Result<Network, Misses>, Pending> {
    let probes: Vec<_> = Network::ALL.iter().map(|network| (*network, probe(*network))).collect();
    if let Some((network, _)) = probes.iter().find(|(_, probe)| matches!(probe, Ok(Ok(true)))) {
        return Ok(Ok(*network));
    }
    let mut misses = Misses::default();
    for (network, probe) in probes {
        misses.unsearched.extend(probe?.err().map(|cause| (network, cause.to_owned())));
    }
    Ok(Err(misses))
}

fn hit<'a, T>(outcome: Outcome<'a, T>, counts: impl Fn(&T) -> bool) -> Result<bool, &'a str> {
    match outcome {
        Outcome::Unavailable(cause) => Err(cause),
        outcome => Ok(outcome.found().is_some_and(counts)),
    }
}

fn search_transaction(
    evidence: &Evidence<'_>,
    tx: B256,
) -> Result<Result<Network, Misses>, Pending> {
    search(|network| {
        let outcome = evidence.peek(&Nodes::Of(network).transaction(tx))?;
        Ok(hit(outcome, |tx| tx.chain_id.is_none_or(|id| id == network.chain_id())))
    })
}

/// The error for a transaction that the nodes of `network` do not know. It names the chain that
/// has it, if one does.
pub(super) fn unknown_transaction(
    evidence: &Evidence<'_>,
    network: Network,
    nodes: Nodes,
    hash: B256,
) -> Result<Error, Pending> {
    if nodes != Nodes::Given
        && let Ok(found) = search_transaction(evidence, hash)?
    {
        return Ok(Error::OtherNetwork { asked: network, found });
    }
    Ok(Error::UnknownTransaction(format!("no node of {network} knows transaction {hash}")))
}

fn search_order(evidence: &Evidence<'_>, uid: OrderUid) -> Result<Network, Stop> {
    let filled = |env| {
        search(|network| {
            let trades = evidence.peek(&Orderbook { network, env }.trades(uid, 0))?;
            Ok(hit(trades, |trades| !trades.is_empty()))
        })
    };
    let misses = match filled(Env::Prod)? {
        Ok(network) => return Ok(network),
        Err(misses) => misses,
    };
    let placed = search(|network| {
        Ok(hit(
            evidence.peek(&Orderbook { network, env: Env::Prod }.order(uid).optional())?,
            |_| true,
        ))
    });
    match (together([filled(Env::Staging), placed])?.into_iter().flatten().next(), misses.summary())
    {
        (Some(network), _) => Ok(network),
        (None, Some(place)) => {
            Err(Error::UnknownOrder(format!("the order is unknown {place}")).into())
        }
        (None, None) => Err(Error::ApiUnreachable(misses.first_cause()).into()),
    }
}

/// An order's newest settlement, and all of them.
pub(in crate::certify) fn newest_fill(
    evidence: &Evidence<'_>,
    network: Network,
    uid: OrderUid,
) -> Result<(B256, Vec<OrderFill>), Stop> {
    let [production, staging] = Env::ALL.map(|env| Orderbook { network, env });
    let listed = trades(evidence, production, uid)?;
    let mut trades = listed.clone().unwrap_or_default();
    if trades.is_empty() {
        let staged = evidence.ask(&staging.trades(uid, 0).optional())?;
        trades.extend(staged.found().into_iter().flatten());
    }
    let fills = fills(uid, trades.iter().copied());
    if let Some(newest) = fills.first() {
        return Ok((newest.tx_hash, fills));
    }
    if !trades.is_empty() {
        let cause = "the API lists a trade but not yet its transaction; try again in a minute";
        return Err(Error::Unfilled(cause.to_owned()).into());
    }
    listed.map_err(|cause| Error::ApiUnreachable(cause.to_owned()))?;
    let orders = evidence.ask_each([production.order(uid), staging.order(uid).optional()])?;
    Err(match (orders.iter().find_map(|order| order.found()), orders.first()) {
        (Some(order), _) => Error::Unfilled(why_unfilled(order)),
        (None, Some(Outcome::Unavailable(cause))) => Error::ApiUnreachable((*cause).to_owned()),
        (None, _) => Error::UnknownOrder(format!("the orderbook of {network} has no such order")),
    }
    .into())
}

/// What the API says of an order that has no trades.
fn why_unfilled(order: &ApiOrder) -> String {
    let mut cause = "it has no trades".to_owned();
    if let Some(status) = &order.status.0 {
        cause += &format!(", and its status is \"{}\"", excerpt(status, 30));
    }
    if let Some(refund) = order.ethflow_data.0.and_then(|data| data.refund_tx_hash.0) {
        cause +=
            &format!("; the API reports that its deposit was refunded in transaction {refund}");
    }
    cause
}

fn trades<'a>(
    evidence: &Evidence<'a>,
    book: Orderbook,
    uid: OrderUid,
) -> Result<Result<Vec<&'a ApiTrade>, &'a str>, Pending> {
    let mut all = Vec::new();
    for page in 0..MAX_PAGES {
        match evidence.ask(&book.trades(uid, page))? {
            Outcome::Found(trades) => all.extend(trades),
            Outcome::Unavailable(cause) if page == 0 => return Ok(Err(cause)),
            _ => {}
        }
        if all.len() < (page + 1) * TRADES_PER_PAGE {
            break;
        }
    }
    Ok(Ok(all))
}

/// The transactions that filled an order, newest first, whatever order the API gave.
pub(super) fn fills<'a>(
    uid: OrderUid,
    trades: impl IntoIterator<Item = &'a ApiTrade>,
) -> Vec<OrderFill> {
    let of_order = |trade: &&ApiTrade| trade.order_uid.0.is_none_or(|listed| listed == uid);
    let mut trades: Vec<_> = trades.into_iter().filter(of_order).collect();
    trades.sort_by_key(|trade| Reverse((trade.block_number.small(), trade.log_index.small())));
    let mut seen = BTreeSet::new();
    let fill = |trade: &ApiTrade| {
        let tx_hash = trade.tx_hash.0.filter(|hash| seen.insert(*hash))?;
        Some(OrderFill { tx_hash, block_number: trade.block_number.small() })
    };
    trades.into_iter().filter_map(fill).collect()
}
