//! Everything that the checks read, fetched in as few dependent steps as the data allows.

mod auctions;
mod authority;
mod block;
mod fills;
mod landing;
mod locate;
mod revert;
mod route;

use alloy_primitives::{Address, B256};

pub(super) use self::auctions::{Claim, Contest, Link, senders};
pub(super) use self::authority::Reading;
pub(super) use self::block::{Block, Finality};
pub(super) use self::fills::Fill;
pub(super) use self::landing::{Landing, Proof, Status};
pub(super) use self::locate::network as find_network;
pub(super) use self::revert::Cause;
pub(super) use self::route::{Origin, Part, Route};
use super::certificate::OrderFill;
use super::error::{Error, Stop};
use super::{Request, Target};
use crate::fetch::evidence::{Evidence, Pending, together};
use crate::fetch::need::Orderbook;
use crate::fetch::tokens::Tokens;
use crate::protocol::network::{Env, Network};
use crate::protocol::order::OrderUid;

/// Blocks have room for a few hundred.
const MAX_TRADES: usize = 2_000;

/// The evidence on one transaction.
pub(super) struct Case<'a> {
    pub(super) network: Network,
    pub(super) hash: B256,
    /// The order that was asked about, and all its fills.
    pub(super) order: Option<(OrderUid, Vec<OrderFill>)>,
    pub(super) landing: Landing<'a>,
    pub(super) asked_public_witnesses: bool,
    pub(super) route: Route<'a>,
    /// How the node's data contradicts itself.
    pub(super) conflict: Option<&'static str>,
    pub(super) claims: Vec<Claim<'a>>,
    pub(super) fills: Vec<Fill<'a>>,
    pub(super) tokens: Tokens,
    pub(super) block: Block,
    /// The allow-list's word on addresses that the logs do not vouch for.
    pub(super) readings: Vec<(Address, Reading)>,
    pub(super) cause: Option<Cause>,
}

impl<'a> Case<'a> {
    pub(super) fn parts_of(&self, claim: &Claim<'_>) -> Vec<&Part<'a>> {
        claim.parts.iter().filter_map(|position| self.route.parts.get(*position)).collect()
    }

    pub(super) fn fills_of(&self, claim: &Claim<'_>) -> Vec<&Fill<'a>> {
        self.fills.iter().filter(|fill| claim.parts.contains(&fill.part)).collect()
    }

    pub(super) fn reading(&self, address: Address) -> Option<Reading> {
        self.readings.iter().find(|(read, _)| *read == address).map(|(_, reading)| *reading)
    }

    /// Who needed to be an authorised solver for `part` to succeed.
    pub(super) fn caller(&self, part: &Part<'_>) -> Option<Address> {
        caller(&self.landing, &self.route, part)
    }

    /// Why the production API left a settlement without its record.
    pub(super) fn api_failure(&self) -> Option<&'a str> {
        self.claims.iter().find_map(|claim| match claim.link {
            Link::Unreachable(cause) => {
                self.parts_of(claim).iter().any(|part| part.contract == Env::Prod).then_some(cause)
            }
            _ => None,
        })
    }
}

fn caller(landing: &Landing<'_>, route: &Route<'_>, part: &Part<'_>) -> Option<Address> {
    if route.is_direct { Some(landing.tx.from) } else { part.caller.or(landing.tx.to) }
}

pub(super) fn case<'a>(evidence: &Evidence<'a>, request: &Request) -> Result<Case<'a>, Stop> {
    let (network, nodes) = (request.network, request.nodes());
    let production = Orderbook { network, env: Env::Prod };
    if request.own_node {
        evidence.prefetch(&nodes.chain_id().optional());
    }
    let (hash, known_fills) = match request.target {
        Target::Transaction { tx } | Target::Fill { tx, .. } => (tx, None),
        Target::Order { order } => locate::newest_fill(evidence, network, order)
            .map(|(newest, fills)| (newest, Some(fills)))?,
    };
    evidence.prefetch(&production.record_by_tx(hash));
    let landing = landing::observe(evidence, network, nodes, hash)?;

    // Whatever the trace will add, the rest can be asked on what is known without it.
    let untraced = route::follow(network, &landing, None);
    let sizes = untraced.parts.iter().map(|part| part.trades.len().max(1));
    if sizes.sum::<usize>() > MAX_TRADES {
        return Err(Error::TooManyTrades(MAX_TRADES).into());
    }
    let needs_trace = match landing.succeeded() {
        true => !untraced.is_direct && !untraced.parts.is_empty(),
        false => true,
    };
    let trace = || route::trace(evidence, nodes, hash, &landing);
    let early_trace = if needs_trace { trace() } else { Ok(None) };
    let mut route = match early_trace {
        Ok(Some(root)) => route::follow(network, &landing, Some(root)),
        _ => untraced,
    };
    if !needs_trace && route.parts.iter().any(may_carry_hooks) {
        evidence.prefetch(&nodes.trace(hash).optional());
    }

    let is_settlement = !route.parts.is_empty();
    let claims = match is_settlement {
        true => auctions::claims(evidence, network, hash, &landing, &route.parts),
        false => Ok(Vec::new()),
    };
    let fills =
        fills::look_up(evidence, network, &route.parts, claims.as_deref().unwrap_or_default());
    let trades = route.parts.iter().flat_map(|part| &part.trades);
    let traded = trades.flat_map(|trade| [trade.sell_token, trade.buy_token]);
    let tokens = Tokens::look_up(evidence, network, nodes, traded);
    let block =
        if is_settlement { block::read(evidence, nodes, &landing) } else { Ok(Block::default()) };
    let readings =
        readings(evidence, request, &landing, &route, claims.as_deref().unwrap_or_default());
    let cause =
        if is_settlement { revert::cause(evidence, nodes, &landing, &route) } else { Ok(None) };
    early_trace?;
    let (claims, fills, tokens, block, readings, cause) =
        (claims?, fills?, tokens?, block?, readings?, cause?);

    if !needs_trace
        && fills.iter().any(|fill| fill.hooks().is_some_and(|hooks| hooks != Default::default()))
    {
        route = route::follow(network, &landing, trace()?);
    }
    let order = request.target.order().map(|uid| {
        let listed = fills.iter().find(|fill| fill.trade.uid == uid).and_then(|fill| fill.history);
        (uid, known_fills.unwrap_or_else(|| locate::fills(uid, listed.unwrap_or_default())))
    });
    if let Some((uid, _)) = order
        && !matches!(landing.status, Status::Unknown(_))
        && !route.parts.iter().any(|part| part.uids().contains(&uid))
    {
        return Err(Error::OrderNotInTransaction { tx: hash.to_string() }.into());
    }
    Ok(Case {
        network,
        hash,
        order,
        asked_public_witnesses: landing.sought_witness && request.public_witnesses,
        conflict: landing.conflict.or(route.conflict).or_else(|| false_signer(&route)),
        landing,
        route,
        claims,
        fills,
        tokens,
        block,
        readings,
        cause,
    })
}

fn may_carry_hooks(part: &Part<'_>) -> bool {
    part.call().is_some_and(
        |call| matches!(&call.interactions, [pre, _, post] if pre.len() + post.len() > 0),
    )
}

fn false_signer(route: &Route<'_>) -> Option<&'static str> {
    let is_false = |part: &Part<'_>| {
        part.fitting_call().is_some_and(|call| !call.reproduces(&part.trades, part.domain))
    };
    route
        .parts
        .iter()
        .any(is_false)
        .then_some("an order's signature is not that of the owner in its Trade log")
}

/// Reads the allow-list for a caller that did not succeed, and for the outer callers of a
/// settlement that its winner seems to have had no part in.
fn readings(
    evidence: &Evidence<'_>,
    request: &Request,
    landing: &Landing<'_>,
    route: &Route<'_>,
    claims: &[Claim<'_>],
) -> Result<Vec<(Address, Reading)>, Pending> {
    let mut asked = Vec::new();
    if !landing.succeeded() {
        asked.extend(
            route
                .parts
                .iter()
                .filter_map(|part| Some((part.contract, caller(landing, route, part)?))),
        );
    } else if !route.is_direct && route.trace.is_none() {
        let known: Vec<_> = route.parts.iter().flat_map(|part| senders(landing, part)).collect();
        let bids = claims.iter().filter_map(Claim::contest).flat_map(|contest| &contest.bids);
        if let Some(part) = route.parts.first()
            && bids.filter_map(|bid| bid.solver).any(|winner| !known.contains(&winner))
        {
            let outer = [landing.tx.from].into_iter().chain(landing.tx.to);
            asked.extend(outer.map(|address| (part.contract, address)));
        }
    }
    let read = |(contract, address)| {
        let reading =
            authority::read(evidence, request.nodes(), contract, address, landing.block())?;
        Ok(reading.map(|reading| (address, reading)))
    };
    Ok(together(asked.into_iter().map(read))?.into_iter().flatten().collect())
}
