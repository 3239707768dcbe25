//! How the transaction reached the settlement contract, and which call made which logs.

use std::collections::BTreeSet;

use alloy_primitives::{Address, B256};

use super::landing::{Landing, Status};
use crate::fetch::evidence::{Evidence, Pending};
use crate::fetch::need::Nodes;
use crate::protocol::events::{self, LoggedSettlement, Trade};
use crate::protocol::inner_call::embedded_calls;
use crate::protocol::network::{Env, Network};
use crate::protocol::order::{Domain, OrderUid};
use crate::protocol::settle::{SELECTOR, SWAP_SELECTOR, SettleCall, Suffix};
use crate::wire::node::{Frame, Receipt, Traced};
use crate::wire::transaction::Transaction;

/// Where a `settle()` call was read from.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Origin {
    Input,
    Trace,
    Embedded,
}

/// One settlement in the transaction, or one attempt if it did not succeed.
pub(crate) struct Part<'a> {
    pub(crate) contract: Env,
    pub(crate) domain: Domain,
    /// Who called the contract.
    pub(crate) caller: Option<Address>,
    pub(crate) trades: Vec<Trade>,
    pub(crate) call: Option<(SettleCall, Origin)>,
    /// The suffixes of every embedded call that fits the logs.
    pub(crate) embedded_suffixes: Vec<Suffix>,
    pub(crate) traced: Option<Traced<'a>>,
}

impl Part<'_> {
    fn new(network: Network, logged: LoggedSettlement) -> Self {
        let LoggedSettlement { contract, caller, trades } = logged;
        let domain = Domain::new(network, contract);
        Self {
            contract,
            domain,
            caller,
            trades,
            call: None,
            embedded_suffixes: Vec::new(),
            traced: None,
        }
    }

    fn attempt(network: Network, contract: Env, caller: Option<Address>) -> Self {
        Self::new(network, LoggedSettlement { contract, caller, trades: Vec::new() })
    }

    pub(crate) fn call(&self) -> Option<&SettleCall> {
        self.call.as_ref().map(|(call, _)| call)
    }

    /// The call, if it is the one that made the logs.
    pub(crate) fn fitting_call(&self) -> Option<&SettleCall> {
        self.call().filter(|call| call.fits(&self.trades, self.domain))
    }

    /// The auction that the call names, however doubtfully.
    pub(crate) fn named_auction(&self) -> Option<u64> {
        match self.call()?.suffix {
            Suffix::AuctionId(id) | Suffix::Unbounded(id) => Some(id),
            _ => None,
        }
    }

    /// The orders that it settled, or else tried to.
    pub(crate) fn uids(&self) -> BTreeSet<OrderUid> {
        match self.call() {
            Some(call) if self.trades.is_empty() => call
                .trades
                .iter()
                .filter_map(|trade| Some(trade.replay(self.domain)?.uid))
                .collect(),
            _ => self.trades.iter().map(|trade| trade.uid).collect(),
        }
    }
}

pub(crate) struct Route<'a> {
    /// The transaction itself is the `settle()` call.
    pub(crate) is_direct: bool,
    /// Empty if the transaction is no settlement.
    pub(crate) parts: Vec<Part<'a>>,
    pub(crate) trace: Option<&'a Frame>,
    /// How the calls contradict the logs.
    pub(crate) conflict: Option<&'static str>,
}

/// The contract that `tx` calls `settle()` on.
fn direct_target(tx: &Transaction) -> Option<Env> {
    tx.to.and_then(Env::of_settlement).filter(|_| tx.input.starts_with(&SELECTOR))
}

/// A direct call that succeeded determines its logs, so any difference is the node's.
pub(super) fn direct_conflict(
    tx: &Transaction,
    receipt: &Receipt,
    network: Network,
) -> Option<&'static str> {
    let contract = direct_target(tx).filter(|_| receipt.succeeded() == Some(true))?;
    let logged = events::settlements(&receipt.logs);
    match (logged.as_slice(), SettleCall::decode(&tx.input)) {
        (_, None) => Some("the receipt reports success for calldata that does not decode"),
        ([only], Some(call)) if only.contract == contract && only.caller == Some(tx.from) => {
            let fits = call.fits(&only.trades, Domain::new(network, contract));
            (!fits).then_some("the Trade logs are not those that the calldata produces")
        }
        _ => Some("the Settlement log does not name the transaction's sender exactly once"),
    }
}

/// The node's trace, unless it is of some other call.
pub(super) fn trace<'a>(
    evidence: &Evidence<'a>,
    nodes: Nodes,
    hash: B256,
    landing: &Landing<'_>,
) -> Result<Option<&'a Frame>, Pending> {
    if matches!(landing.status, Status::Unknown(_)) {
        return Ok(None);
    }
    let tx = landing.tx;
    Ok(evidence.ask(&nodes.trace(hash).optional())?.found().filter(|root| {
        (root.from, root.to, &root.input) == (tx.from, tx.to, &tx.input)
            && root.failed() != landing.succeeded()
    }))
}

pub(super) fn follow<'a>(
    network: Network,
    landing: &Landing<'_>,
    trace: Option<&'a Frame>,
) -> Route<'a> {
    let tx = landing.tx;
    let traced = trace.map(|root| root.settlement_calls(landing.succeeded())).unwrap_or_default();
    let logs =
        landing.receipt.filter(|_| landing.succeeded()).map_or(&[][..], |receipt| &receipt.logs);
    let mut parts: Vec<_> =
        events::settlements(logs).into_iter().map(|logged| Part::new(network, logged)).collect();
    let mut conflict = None;
    if let Some(contract) = direct_target(tx) {
        if parts.is_empty() {
            parts.push(Part::attempt(network, contract, None));
        }
        if let Some(part) = parts.first_mut() {
            part.call = SettleCall::decode(&tx.input).map(|call| (call, Origin::Input));
            part.traced = traced.into_iter().next();
        }
    } else if landing.succeeded() {
        conflict = bind(&mut parts, traced, &embedded_calls(&tx.input));
    } else {
        parts = attempts(network, traced, embedded_calls(&tx.input));
    }
    Route { is_direct: direct_target(tx).is_some(), parts, trace, conflict }
}

/// Gives each logged settlement the call that reproduces it: the trace's, or else an embedded one.
fn bind<'a>(
    parts: &mut [Part<'a>],
    traced: Vec<Traced<'a>>,
    embedded: &[SettleCall],
) -> Option<&'static str> {
    let has_trace = !traced.is_empty();
    let mut traced = (traced.len() == parts.len()).then_some(traced).into_iter().flatten();
    let mut is_used = vec![false; embedded.len()];
    for part in parts.iter_mut() {
        for (call, is_used) in embedded.iter().zip(&mut is_used) {
            if call.fits(&part.trades, part.domain) {
                *is_used = true;
                part.embedded_suffixes.push(call.suffix);
                part.call.get_or_insert_with(|| (call.clone(), Origin::Embedded));
            }
        }
        let is_its_own = |entry: &Traced<'_>| {
            (Some(entry.frame.from), entry.frame.to)
                == (part.caller, Some(part.contract.settlement()))
        };
        let Some(entry) = traced.next().filter(is_its_own) else { continue };
        match SettleCall::decode(&entry.frame.input) {
            Some(call) if call.fits(&part.trades, part.domain) => {
                (part.call, part.traced) = (Some((call, Origin::Trace)), Some(entry));
            }
            _ if entry.frame.input.starts_with(&SWAP_SELECTOR) => part.traced = Some(entry),
            _ => {}
        }
    }
    if parts.iter().any(|part| part.caller.is_none()) {
        Some("the receipt has Trade logs without the Settlement log that must follow them")
    } else if parts.iter().all(|part| part.call.is_some() || part.traced.is_some()) {
        None
    } else if has_trace {
        Some("the Trade logs are not those that the traced calls produce")
    } else {
        is_used.contains(&false).then_some(
            "the Trade logs are not those of the embedded settle() call, and there is no trace to show whether a wrapper changed it",
        )
    }
}

/// Without logs, a call counts as an attempt if it decodes.
fn attempts<'a>(
    network: Network,
    traced: Vec<Traced<'a>>,
    embedded: Vec<SettleCall>,
) -> Vec<Part<'a>> {
    let from_trace = |entry: Traced<'a>| {
        let call = Some((SettleCall::decode(&entry.frame.input)?, Origin::Trace));
        let part =
            Part::attempt(network, Env::of_settlement(entry.frame.to?)?, Some(entry.frame.from));
        let embedded_suffixes = embedded.iter().map(|call| call.suffix).collect();
        Some(Part { call, embedded_suffixes, traced: Some(entry), ..part })
    };
    let parts: Vec<_> = traced.into_iter().filter_map(from_trace).collect();
    if !parts.is_empty() {
        return parts;
    }
    let from_input = |call| Part {
        call: Some((call, Origin::Embedded)),
        ..Part::attempt(network, Env::Prod, None)
    };
    embedded.into_iter().map(from_input).collect()
}
