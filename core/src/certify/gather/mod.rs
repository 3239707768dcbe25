//! Everything that the checks read, fetched in as few dependent steps as the data allows.

mod absence;
mod authority;
mod block;
mod locate;

use alloy_primitives::{Address, B256};

pub(crate) use self::absence::RECORDS_KEPT_SECONDS;
pub(super) use self::absence::RecordAbsence;
pub(super) use self::authority::AllowListEntry;
pub(super) use self::block::{Block, Finality};
pub(super) use self::locate::{network as find_network, newest_fill};
use super::best_price::price_check::PriceCheck;
use super::certificate::OrderFill;
use super::data::FindingData;
use super::error::{Error, Stop};
use super::finding::Finding;
use super::{Request, Target};
use crate::facts::dollars::DollarRate;
use crate::facts::settlement::execution::{Execution, SecondOpinion, Status, Unobserved};
use crate::facts::settlement::fills::{self, Fill};
use crate::facts::settlement::flows;
use crate::facts::settlement::link::{self, AuctionLink, RecordLookup};
pub(super) use crate::facts::settlement::revert::{self, RevertCause};
use crate::facts::settlement::route::{self, Route, Settlement};
use crate::fetch::evidence::{Evidence, Pending, together, unless_pending};
use crate::fetch::need::Orderbook;
use crate::fetch::tokens::Tokens;
use crate::protocol::contracts::Contract;
use crate::protocol::eras::{Era, FeeSchedules};
use crate::protocol::network::{Env, Network};
use crate::protocol::order::OrderUid;
use crate::wire::competition::Record;

/// The most trades that are checked in one transaction. Blocks have room for a few hundred.
const MAX_TRADES: usize = 2_000;

/// The evidence on one transaction.
pub(super) struct Case<'a> {
    pub(super) network: Network,
    pub(super) hash: B256,
    /// The order that was asked about, and all its fills.
    pub(super) order: Option<(OrderUid, Vec<OrderFill>)>,
    pub(super) execution: Execution<'a>,
    pub(super) asked_public_witnesses: bool,
    pub(super) route: Route<'a>,
    /// How the node's data contradicts itself.
    pub(super) conflict: Option<&'static str>,
    pub(super) links: Vec<AuctionLink<'a>>,
    pub(super) fills: Vec<Fill<'a>>,
    pub(super) tokens: Tokens,
    pub(super) block: Block,
    fee_schedules: FeeSchedules,
    /// What the settlement's age says of a record that the API does not have.
    absence_by_age: Option<RecordAbsence>,
    /// The allow-list's word on addresses that the logs do not vouch for.
    allow_list: Vec<(Address, AllowListEntry)>,
    pub(super) cause: Option<RevertCause>,
    /// C21, if it was asked for. It needs the rest of the case, so it is added last.
    pub(super) best_price: Option<Finding>,
    /// With C21, the coin's worth by a pool, where the auction does not tell it.
    pub(super) pool_coin_rate: Option<DollarRate>,
}

impl<'a> Case<'a> {
    pub(super) fn settlements_of(&self, link: &AuctionLink<'_>) -> Vec<&Settlement<'a>> {
        link.positions.iter().filter_map(|position| self.route.settlements.get(*position)).collect()
    }

    pub(super) fn fills_of(&self, link: &AuctionLink<'_>) -> Vec<&Fill<'a>> {
        self.fills.iter().filter(|fill| link.positions.contains(&fill.position)).collect()
    }

    /// When the settlement took place, which chooses the rules to try.
    pub(super) fn era(&self, record: Option<&Record>) -> Era<'_> {
        let time = self.block.timestamp;
        let era = match record {
            Some(record) => record.era(self.network, time),
            None => Era::new(self.network, time, self.fills.iter().map(|fill| fill.trade.uid)),
        };
        era.with(&self.fee_schedules)
    }

    /// What C21 says of each trader's trade, if it was asked for.
    pub(super) fn price_checks(&self) -> &[PriceCheck] {
        match self.best_price.as_ref().and_then(|finding| finding.data.as_ref()) {
            Some(FindingData::BestPrice { orders, .. }) => orders,
            _ => &[],
        }
    }

    /// What the allow-list says of `address`, if it was asked and answered.
    pub(super) fn allow_list_entry(&self, address: Address) -> Option<AllowListEntry> {
        self.allow_list.iter().find(|(asked, _)| *asked == address).map(|(_, entry)| *entry)
    }

    /// Who needed to be an authorised solver for `settlement` to succeed.
    pub(super) fn caller(&self, settlement: &Settlement<'_>) -> Option<Address> {
        self.route.caller(&self.execution, settlement)
    }

    /// Whether the transaction is surely tied to a winning bid of one of its senders.
    pub(super) fn is_a_winners(&self) -> bool {
        let mut records = self.links.iter().filter_map(AuctionLink::matched);
        records.any(|matched| !matched.bids.is_empty() && matched.doubt.is_none())
    }

    /// Why the API has no record for `link`, if it has none.
    pub(super) fn record_absence(&self, link: &AuctionLink<'_>) -> Option<RecordAbsence> {
        let by_age =
            self.absence_by_age.filter(|_| matches!(link.lookup, RecordLookup::Missing))?;
        let has_no_id = |it: &&Settlement<'_>| it.call().is_some() && it.named_auction().is_none();
        // Until late 2023 no call named its auction, so age is the better explanation.
        let is_nameless =
            by_age != RecordAbsence::TooOld && self.settlements_of(link).iter().all(has_no_id);
        Some(if is_nameless { RecordAbsence::NoAuction } else { by_age })
    }

    /// Why the production API left a settlement without its record.
    pub(super) fn api_failure(&self) -> Option<&'a str> {
        let is_production = |it: &&Settlement<'_>| it.contract == Contract::Production;
        self.links.iter().find_map(|link| match link.lookup {
            RecordLookup::Unreachable(cause) => {
                self.settlements_of(link).iter().any(is_production).then_some(cause)
            }
            _ => None,
        })
    }
}

/// Gathers the evidence on the transaction that `request` leads to.
pub(super) fn case<'a>(evidence: &Evidence<'a>, request: &Request) -> Result<Case<'a>, Stop> {
    let network = request.network;
    if request.own_node {
        evidence.prefetch(&request.nodes().chain_id().optional());
    }
    let (hash, known_fills) = match request.target {
        Target::Transaction { tx } | Target::Fill { tx, .. } => (tx, None),
        Target::Order { order } => locate::newest_fill(evidence, network, order)
            .map(|(newest, fills)| (newest, Some(fills)))?,
    };
    evidence.prefetch(&Orderbook { network, env: Env::Prod }.record_by_tx(hash));
    let case = around(evidence, request, observe(evidence, request, hash)?)?;

    let Some(uid) = request.target.order() else { return Ok(case) };
    if !matches!(case.execution.status, Status::Unknown(_))
        && !case.route.settlements.iter().any(|settlement| settlement.uids().contains(&uid))
    {
        return Err(Error::OrderNotInTransaction { tx: hash.to_string() }.into());
    }
    let listed = case.fills.iter().find(|fill| fill.trade.uid == uid).and_then(|fill| fill.history);
    let fills = known_fills.unwrap_or_else(|| locate::fills(uid, listed.into_iter().flatten()));
    Ok(Case { order: Some((uid, fills)), ..case })
}

/// The first round trip: the transaction and its receipt.
fn observe<'a>(
    evidence: &Evidence<'a>,
    request: &Request,
    hash: B256,
) -> Result<Execution<'a>, Stop> {
    let network = request.network;
    let nodes = request.nodes();
    let observed = Execution::observe(evidence, network, nodes, hash, SecondOpinion::BuiltInNodes);
    let error = match unless_pending(observed)? {
        Ok(execution) => return Ok(execution),
        Err(Unobserved::WrongChain(served)) => Error::WrongChain { served, expected: network },
        Err(Unobserved::Unreachable(cause)) => Error::NodeUnreachable(cause.to_owned()),
        Err(Unobserved::Unknown) => locate::unknown_transaction(evidence, network, nodes, hash)?,
    };
    Err(error.into())
}

/// The second round trip: all that the transaction names.
fn around<'a>(
    evidence: &Evidence<'a>,
    request: &Request,
    execution: Execution<'a>,
) -> Result<Case<'a>, Stop> {
    let network = request.network;
    let nodes = request.nodes();
    let mut route = Route::follow(&execution, None);
    if route.settlements.iter().map(|it| it.trades.len().max(1)).sum::<usize>() > MAX_TRADES {
        return Err(Error::TooManyTrades(MAX_TRADES).into());
    }
    // Whatever the trace will add, the rest can be asked on what is known without it.
    let needs_trace = !execution.succeeded() || (!route.is_direct && !route.settlements.is_empty());
    let trace_need = nodes.trace(execution.hash).optional();
    let trace = || route::trace(evidence, &trace_need, &execution);
    let early_trace = if needs_trace { trace() } else { Ok(None) };
    if let Ok(Some(root)) = early_trace {
        route = Route::follow(&execution, Some(root));
    }
    if !needs_trace && route.settlements.iter().any(may_carry_hooks) {
        evidence.prefetch(&trace_need);
    }

    let is_settlement = !route.settlements.is_empty();
    let links = link::find(evidence, &execution, &route.settlements);
    let links_so_far = links.as_deref().unwrap_or(&[]);
    let fills = fills::look_up(evidence, network, &route.settlements, links_so_far);
    let tokens = Tokens::look_up(evidence, network, nodes, flows::tokens(&execution, &route));
    let block =
        if is_settlement { block::read(evidence, nodes, &execution) } else { Ok(Block::default()) };
    let allow_list = read_allow_list(evidence, request, &execution, &route, links_so_far);
    let cause =
        if is_settlement { revert::cause(evidence, nodes, &execution, &route) } else { Ok(None) };
    let is_unrecorded = links_so_far.iter().any(|it| matches!(it.lookup, RecordLookup::Missing));
    let absence_by_age = match &block {
        Ok(block) if is_unrecorded => absence::by_age(evidence, nodes, &execution, block).map(Some),
        _ => Ok(None),
    };
    early_trace?;

    let fills = fills?;
    let has_hooks =
        |fill: &Fill<'_>| fill.app_data().is_some_and(|it| it.hooks != Default::default());
    if !needs_trace && fills.iter().any(has_hooks) {
        route = Route::follow(&execution, trace()?);
    }
    Ok(Case {
        network,
        hash: execution.hash,
        order: None,
        asked_public_witnesses: execution.sought_witness && request.public_witnesses,
        links: links?,
        fills,
        tokens: tokens?,
        block: block?,
        fee_schedules: request.fee_schedules.clone(),
        absence_by_age: absence_by_age?,
        allow_list: allow_list?,
        cause: cause?,
        best_price: None,
        pool_coin_rate: None,
        conflict: route.conflict(&execution),
        execution,
        route,
    })
}

/// Whether the call has interactions before or after its trades, where hooks are run.
fn may_carry_hooks(settlement: &Settlement<'_>) -> bool {
    settlement.call().is_some_and(
        |call| matches!(&call.interactions, [pre, _, post] if pre.len() + post.len() > 0),
    )
}

/// Reads the allow-list for a caller that did not succeed, and for the outer callers of a
/// settlement that its winner seems to have had no part in.
fn read_allow_list(
    evidence: &Evidence<'_>,
    request: &Request,
    execution: &Execution<'_>,
    route: &Route<'_>,
    links: &[AuctionLink<'_>],
) -> Result<Vec<(Address, AllowListEntry)>, Pending> {
    let mut asked = Vec::new();
    if !execution.succeeded() {
        let caller = |it: &Settlement<'_>| Some((it.contract, route.caller(execution, it)?));
        asked.extend(route.settlements.iter().filter_map(caller));
    } else if !route.is_direct && route.trace.is_none() {
        let known = route.senders(execution);
        let bids = links.iter().filter_map(AuctionLink::matched).flat_map(|matched| &matched.bids);
        if let Some(first) = route.settlements.first()
            && bids.filter_map(|bid| bid.solver).any(|winner| !known.contains(&winner))
        {
            let outer = [execution.tx.from].into_iter().chain(execution.tx.to);
            asked.extend(outer.map(|address| (first.contract, address)));
        }
    }
    let read = |(contract, address)| {
        let entry =
            authority::read(evidence, request.nodes(), contract, address, execution.block())?;
        Ok(entry.map(|entry| (address, entry)))
    };
    Ok(together(asked.into_iter().map(read))?.into_iter().flatten().collect())
}
