//! C21: whether each trade did as well as the public pools of its day (CIP-11, CIP-52).
//!
//! It has its own entry point, so that a program that only certifies does not carry the search.
//! [`terms`] lays out one trade, [`judge`] compares it with the pools at both ends of its auction,
//! and [`window`] confirms a gap at every state in between.

mod dollars;
mod judge;
pub(crate) mod price_check;
mod terms;
pub(crate) mod totals;
mod window;
mod wording;

use std::collections::BTreeSet;

use serde::{Deserialize, Serialize};

use self::price_check::{PriceCheck, PriceOutcome};
use self::terms::{Terms, Unchecked};
use super::data::FindingData;
use super::error::Stop;
use super::finding::{Check, Finding, Verdict};
use super::gather::{self, Case};
use super::{Bundle, Certificate, Error, Request, Sources, Subject, Target, checks, ledger};
use crate::facts::pools::BalancerPool;
use crate::facts::pools::batch::State;
use crate::facts::settlement::link::AuctionLink;
use crate::fetch::evidence::{Evidence, Pending, together, unless_pending};
use crate::fetch::need::{Need, Orderbook};
use crate::protocol::exchanges::{Exchanges, Protocol};
use crate::protocol::network::{Env, Network};
use crate::wire::balancer_pools::Liquidity;

/// The most trades of one transaction that are compared with the pools.
const MAX_TRADES: usize = 16;
/// The most Balancer pools that are quoted for one transaction.
const MAX_BALANCER_POOLS: usize = 256;

/// What the search covers beyond the pools that a chain's table gives.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[cfg_attr(feature = "schemas", derive(schemars::JsonSchema))]
#[cfg_attr(feature = "schemas", schemars(rename = "BestPriceScope"))]
pub(super) struct Scope {
    /// Those of the auction's body that could serve a route, or null if it names none at all. They
    /// stand here in place of the body, which is megabytes long.
    balancer_pools: Option<Vec<BalancerPool>>,
}

/// As [`super::job`], with C21.
pub(crate) fn job(
    evidence: &Evidence<'_>,
    sources: &Sources,
    subject: Subject,
) -> Result<Result<Bundle, Error>, Pending> {
    unless_pending(Request::new(evidence, sources, subject).and_then(|mut request| {
        let case = gather::case(evidence, &request);
        prefetch_body(evidence, &request);
        let case = case?;
        let scope = Scope::read(evidence, &case)?;
        let certificate = certify(evidence, &request, &scope, case)?;
        request.best_price = Some(scope);
        Ok(Bundle::new(request, certificate, evidence))
    }))
}

/// The certificate that a stored request asks for, with C21 or without.
pub(super) fn certificate(request: &Request, evidence: &Evidence<'_>) -> Result<Certificate, Stop> {
    match &request.best_price {
        Some(scope) => Ok(certify(evidence, request, scope, gather::case(evidence, request)?)?),
        None => request.certificate(evidence),
    }
}

fn body(network: Network, env: Env, auction_id: u64) -> Option<Need<Liquidity>> {
    let has_balancer = Exchanges::of(network)?.has_balancer;
    has_balancer.then(|| Orderbook { network, env }.auction_json(auction_id).optional())
}

/// The record comes with the first round trip, so the body can come with the second.
fn prefetch_body(evidence: &Evidence<'_>, request: &Request) -> Option<()> {
    let (network, env) = (request.network, Env::Prod);
    let tx = match request.target {
        Target::Transaction { tx } | Target::Fill { tx, .. } => tx,
        Target::Order { order } => gather::newest_fill(evidence, network, order).ok()?.0,
    };
    let record = evidence.peek(&Orderbook { network, env }.record_by_tx(tx)).ok()?.found()?;
    evidence.prefetch(&body(network, env, record.auction_id?)?);
    Some(())
}

impl Scope {
    fn read(evidence: &Evidence<'_>, case: &Case<'_>) -> Result<Self, Pending> {
        let network = case.network;
        let records =
            case.links.iter().filter_map(AuctionLink::matched).filter(|_| !case.fills.is_empty());
        let needs = records.filter_map(|it| body(network, it.env, it.record.auction_id?));
        let bodies = together(needs.map(|need| evidence.peek(&need)))?;
        let listed =
            bodies.into_iter().filter_map(|body| body.found()).flat_map(Liquidity::balancer_pools);
        let listed: BTreeSet<_> = listed.map(|(id, tokens)| BalancerPool { id, tokens }).collect();
        if listed.is_empty() {
            return Ok(Self::default());
        }
        let traded =
            case.fills.iter().flat_map(|fill| [fill.trade.sell_token, fill.trade.buy_token]);
        let traded: BTreeSet<_> = traded.map(|token| network.wrap(token)).collect();
        let bases = Exchanges::of(network).map_or(&[][..], |exchanges| exchanges.base_tokens);
        let could_serve = |pool: &BalancerPool| {
            let on_a_route =
                pool.tokens.iter().filter(|it| traded.contains(*it) || bases.contains(it));
            on_a_route.count() >= 2 && pool.tokens.iter().any(|token| traded.contains(token))
        };
        let pools = listed.into_iter().filter(could_serve).take(MAX_BALANCER_POOLS);
        Ok(Self { balancer_pools: Some(pools.collect()) })
    }

    fn balancer(&self) -> &[BalancerPool] {
        let pools = self.balancer_pools.as_deref().unwrap_or(&[]);
        pools.get(..MAX_BALANCER_POOLS).unwrap_or(pools)
    }

    fn protocols(&self, exchanges: &Exchanges) -> Vec<Protocol> {
        let mut all: Vec<_> = exchanges.v2.iter().map(|fork| fork.protocol).collect();
        all.extend(exchanges.v3.as_ref().map(|_| Protocol::UniswapV3));
        all.extend(self.balancer_pools.as_ref().map(|_| Protocol::BalancerV2));
        all.sort();
        all
    }
}

fn certify(
    evidence: &Evidence<'_>,
    request: &Request,
    scope: &Scope,
    mut case: Case<'_>,
) -> Result<Certificate, Pending> {
    let at = |block| State { evidence, nodes: request.nodes(), network: case.network, block };
    let scores = checks::scores(&case);
    let ledger = ledger::entries(&case, &scores);
    let coin_rate = dollars::coin_rate(&case, &ledger, at);

    let mut trades: Vec<_> =
        ledger.iter().filter_map(|entry| Some((case.fills.get(entry.position)?, entry))).collect();
    trades.retain(|(fill, _)| !fill.is_liquidity());
    trades.sort_by_key(|(_, entry)| Some(entry.uid) != request.target.order());
    let judged = together(trades.iter().enumerate().map(|(rank, (fill, entry))| {
        let terms = if rank < MAX_TRADES {
            Terms::new(&case, fill, entry)
        } else {
            Err(Unchecked::TooMany(MAX_TRADES))
        };
        let judgement = match terms {
            Ok(terms) => judge::judge(at(terms.start_block), &case, scope, terms)?,
            Err(reason) => judge::Judgement::NotChecked(reason),
        };
        Ok((entry.position, judgement))
    }))?;

    case.pool_coin_rate = coin_rate?;
    let ledger =
        if case.pool_coin_rate.is_some() { ledger::entries(&case, &scores) } else { ledger };
    let described = judged.iter().filter_map(|(position, judgement)| {
        let entry = ledger.iter().find(|entry| entry.position == *position)?;
        Some(wording::describe(&case, entry, judgement))
    });
    case.best_price = Some(finding(case.network, scope, described.collect()));
    Ok(Certificate::new(&case, evidence))
}

fn finding(network: Network, scope: &Scope, orders: Vec<PriceCheck>) -> Finding {
    let verdict = match orders.iter().map(|order| order.outcome).max() {
        Some(PriceOutcome::Below) => Verdict::Uncertain,
        Some(PriceOutcome::Meets) => Verdict::Pass,
        _ => Verdict::Info,
    };
    let exchanges = Exchanges::of(network).filter(|_| orders.iter().any(|it| it.block.is_some()));
    let protocols = exchanges.map_or_else(Vec::new, |exchanges| scope.protocols(exchanges));
    let lacks_balancer =
        exchanges.is_some_and(|it| it.has_balancer) && scope.balancer_pools.is_none();
    let detail = wording::detail(&orders, &protocols, lacks_balancer);
    Check::BestPrice.finds(verdict, detail).with(FindingData::BestPrice { orders, protocols })
}
