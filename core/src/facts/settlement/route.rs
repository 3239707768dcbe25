//! The settlements of a transaction: which call made which logs, and who passed it on.

use std::collections::BTreeSet;

use alloy_primitives::Address;

use super::execution::{Execution, Status};
use crate::fetch::evidence::{Evidence, Pending};
use crate::fetch::need::Need;
use crate::protocol::contracts::Contract;
use crate::protocol::events::{self, LoggedSettlement, Trade};
use crate::protocol::network::Network;
use crate::protocol::order::{Domain, OrderUid};
use crate::protocol::settle::{SWAP_SELECTOR, SettleCall, Suffix, auction_of_swap};
use crate::wire::node::{Frame, Receipt, Traced};

/// Where a `settle()` call was read from.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum CallSource {
    /// It is the transaction's whole input.
    Input,
    Trace,
    /// It lies somewhere inside the input of a call to another contract.
    Embedded,
}

/// One run of a settlement contract, or one attempt if the transaction did not succeed.
pub(crate) struct Settlement<'a> {
    pub(crate) contract: Contract,
    pub(crate) domain: Domain,
    /// Who called the contract, by its log or by the trace.
    pub(crate) caller: Option<Address>,
    pub(crate) trades: Vec<Trade>,
    pub(crate) call: Option<(&'a SettleCall, CallSource)>,
    /// The suffixes of every embedded call that fits the logs.
    pub(crate) embedded_suffixes: Vec<Suffix>,
    pub(crate) traced: Option<Traced<'a>>,
    /// The auction that a direct `swap()` names.
    auction_of_swap: Option<u64>,
}

impl<'a> Settlement<'a> {
    fn new(network: Network, logged: LoggedSettlement) -> Self {
        Self {
            contract: logged.contract,
            domain: logged.contract.domain(network),
            caller: logged.caller,
            trades: logged.trades,
            call: None,
            embedded_suffixes: Vec::new(),
            traced: None,
            auction_of_swap: None,
        }
    }

    fn attempt(network: Network, contract: Contract, caller: Option<Address>) -> Self {
        Self::new(network, LoggedSettlement { contract, caller, trades: Vec::new() })
    }

    pub(crate) fn call(&self) -> Option<&'a SettleCall> {
        self.call.map(|(call, _)| call)
    }

    /// The call, if it is the one that made the logs.
    pub(crate) fn fitting_call(&self) -> Option<&'a SettleCall> {
        self.call().filter(|call| call.fits(&self.trades, self.domain))
    }

    /// The auction that the call names beyond doubt: exactly 8 bytes follow its arguments, and no
    /// other copy of it in the input could be the one that ran and name another.
    pub(crate) fn auction_id(&self) -> Option<u64> {
        let (call, source) = self.call?;
        let id = call.suffix.auction_id()?;
        let is_disputed = source == CallSource::Embedded
            && self.embedded_suffixes.iter().any(|other| !other.may_name(id));
        (!is_disputed).then_some(id)
    }

    /// The auction that the call seems to name. Only a record or a body can confirm it.
    pub(crate) fn named_auction(&self) -> Option<u64> {
        self.call().map_or(self.auction_of_swap, |call| call.likely_auction_id)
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

/// How a transaction reached the settlement contracts.
pub(crate) struct Route<'a> {
    /// The transaction itself is the `settle()` call.
    pub(crate) is_direct: bool,
    /// In execution order. Empty if the transaction is no settlement.
    pub(crate) settlements: Vec<Settlement<'a>>,
    pub(crate) trace: Option<&'a Frame>,
    /// How the calls contradict the logs.
    binding_conflict: Option<&'static str>,
}

impl<'a> Route<'a> {
    /// Splits the logs into settlements, and gives each the call that reproduces it.
    pub(crate) fn follow(execution: &Execution<'a>, trace: Option<&'a Frame>) -> Self {
        Self::follow_with(execution, trace, &[])
    }

    /// The same for a stored transaction, of whose trace only the `settle()` calls were kept.
    pub(crate) fn restore(execution: &Execution<'a>, traced_calls: &'a [SettleCall]) -> Self {
        Self::follow_with(execution, None, traced_calls)
    }

    fn follow_with(
        execution: &Execution<'a>,
        trace: Option<&'a Frame>,
        stored_calls: &'a [SettleCall],
    ) -> Self {
        let Execution { network, tx, .. } = *execution;
        let traced =
            trace.map_or_else(Vec::new, |root| root.settlement_calls(execution.succeeded()));
        let logged = events::settlements(execution.logs()).into_iter();
        let mut settlements: Vec<_> = logged.map(|one| Settlement::new(network, one)).collect();
        let mut binding_conflict = None;
        if let Some(contract) = tx.settles_on() {
            if settlements.is_empty() {
                settlements.push(Settlement::attempt(network, contract, None));
            }
            if let Some(first) = settlements.first_mut() {
                first.call = tx.calls().first().map(|call| (call, CallSource::Input));
                first.traced = traced.into_iter().next();
            }
        } else if execution.succeeded() {
            let traced_calls = traced.len();
            let has_spare_call = bind_embedded(&mut settlements, tx.calls());
            bind_traced(&mut settlements, traced);
            bind_stored(&mut settlements, stored_calls);
            binding_conflict = unbound(&settlements, traced_calls, has_spare_call);
            if let [only] = settlements.as_mut_slice()
                && tx.to == Some(only.contract.address())
            {
                only.auction_of_swap = auction_of_swap(&tx.input);
            }
        } else {
            settlements = attempts(network, traced, tx.calls());
        }
        Self { is_direct: tx.settles_on().is_some(), settlements, trace, binding_conflict }
    }

    /// How the node's data contradicts itself, if it does. This recovers the signer of every order,
    /// which is slow, so ask once, after the last wait.
    pub(crate) fn conflict(&self, execution: &Execution<'_>) -> Option<&'static str> {
        let has_false_signer = |settlement: &Settlement<'_>| {
            let call = settlement.fitting_call();
            call.is_some_and(|call| !call.reproduces(&settlement.trades, settlement.domain))
        };
        execution.conflict.or(self.binding_conflict).or_else(|| {
            let is_false = self.settlements.iter().any(has_false_signer);
            is_false.then_some("an order's signature is not that of the owner in its Trade log")
        })
    }

    /// Who needed to be an authorised solver for `settlement` to succeed.
    pub(crate) fn caller(
        &self,
        execution: &Execution<'_>,
        settlement: &Settlement<'_>,
    ) -> Option<Address> {
        if self.is_direct { Some(execution.tx.from) } else { settlement.caller.or(execution.tx.to) }
    }

    /// Every address known to have passed on the call of any settlement.
    pub(crate) fn senders(&self, execution: &Execution<'_>) -> Vec<Address> {
        self.settlements.iter().flat_map(|settlement| senders(execution, settlement)).collect()
    }
}

/// Every address known to have passed a settlement's call on. Its solver is one of them, unless it
/// is a contract in between that only a trace would show.
pub(crate) fn senders(execution: &Execution<'_>, settlement: &Settlement<'_>) -> Vec<Address> {
    let traced = settlement.traced.iter().flat_map(|entry| entry.callers.iter().copied());
    senders_of(execution.tx.from, execution.tx.to, traced.chain(settlement.caller))
}

/// The same from a receipt alone. `None` if it does not say who sent the transaction.
pub(crate) fn senders_by_receipt(receipt: &Receipt) -> Option<Vec<Address>> {
    let callers = events::settlements(&receipt.logs).into_iter().filter_map(|one| one.caller);
    Some(senders_of(receipt.from?, receipt.to, callers))
}

fn senders_of(
    from: Address,
    to: Option<Address>,
    inner: impl Iterator<Item = Address>,
) -> Vec<Address> {
    if to.and_then(Contract::at).is_some() {
        // The sender of a direct call is signed, so a log that names someone else adds nobody.
        return vec![from];
    }
    [from].into_iter().chain(to).chain(inner).collect()
}

/// The trace that `need` asks for, unless it is that of some other call.
pub(crate) fn trace<'a>(
    evidence: &Evidence<'a>,
    need: &Need<Frame>,
    execution: &Execution<'_>,
) -> Result<Option<&'a Frame>, Pending> {
    if matches!(execution.status, Status::Unknown(_)) {
        return Ok(None);
    }
    let tx = execution.tx;
    Ok(evidence.ask(need)?.found().filter(|root| {
        (root.from, root.to, &root.input) == (tx.from, tx.to, &tx.input)
            && root.failed() != execution.succeeded()
    }))
}

/// Gives each settlement the first embedded call that fits its logs. Returns whether some call fits
/// no settlement.
fn bind_embedded<'a>(settlements: &mut [Settlement<'a>], embedded: &'a [SettleCall]) -> bool {
    let mut has_spare_call = false;
    for call in embedded {
        let mut is_used = false;
        for settlement in settlements.iter_mut().filter(|it| call.fits(&it.trades, it.domain)) {
            is_used = true;
            settlement.embedded_suffixes.push(call.suffix);
            settlement.call.get_or_insert((call, CallSource::Embedded));
        }
        has_spare_call |= !is_used;
    }
    has_spare_call
}

/// Pairs settlements with the trace's calls, in order. A traced call that fits replaces an embedded one.
fn bind_traced<'a>(settlements: &mut [Settlement<'a>], traced: Vec<Traced<'a>>) {
    if traced.len() != settlements.len() {
        return;
    }
    for (settlement, entry) in settlements.iter_mut().zip(traced) {
        let frame = entry.frame;
        if Some(frame.from) != settlement.caller || frame.to != Some(settlement.contract.address())
        {
            continue;
        }
        match frame.settle_call() {
            Some(call) if call.fits(&settlement.trades, settlement.domain) => {
                settlement.call = Some((call, CallSource::Trace));
                settlement.traced = Some(entry);
            }
            _ if frame.input.starts_with(&SWAP_SELECTOR) => settlement.traced = Some(entry),
            _ => {}
        }
    }
}

/// Gives each call that was kept from a trace to the next settlement that it fits.
fn bind_stored<'a>(settlements: &mut [Settlement<'a>], stored: &'a [SettleCall]) {
    for call in stored {
        let is_untraced =
            |it: &&mut Settlement<'_>| !matches!(it.call, Some((_, CallSource::Trace)));
        let mut open = settlements.iter_mut().filter(is_untraced);
        if let Some(settlement) = open.find(|it| call.fits(&it.trades, it.domain)) {
            settlement.call = Some((call, CallSource::Trace));
        }
    }
}

/// How the logs contradict the calls that were found. A call that is merely hidden is no conflict.
fn unbound(
    settlements: &[Settlement<'_>],
    traced_calls: usize,
    has_spare_call: bool,
) -> Option<&'static str> {
    if settlements.iter().any(|it| it.caller.is_none()) {
        Some("the receipt has Trade logs without the Settlement log that must follow them")
    } else if traced_calls > 0 && traced_calls != settlements.len() {
        Some("the trace and the logs differ in their number of settlements")
    } else if settlements.iter().any(|it| is_repeated(it, settlements)) {
        Some("the receipt holds the same trades more often than the transaction makes them")
    } else if settlements.iter().all(|it| it.call.is_some() || it.traced.is_some()) {
        None
    } else if traced_calls > 0 {
        Some("the Trade logs are not those that the traced calls produce")
    } else {
        has_spare_call.then_some(
            "the Trade logs are not those of the embedded settle() call, and there is no trace to show whether a wrapper changed it",
        )
    }
}

/// Whether a settlement's trades are logged more often than the calls that were found explain.
fn is_repeated(settlement: &Settlement<'_>, all: &[Settlement<'_>]) -> bool {
    let copies = all.iter().filter(|other| other.trades == settlement.trades).count();
    !settlement.trades.is_empty()
        && !matches!(settlement.call, Some((_, CallSource::Trace)))
        && copies > settlement.embedded_suffixes.len().max(1)
}

/// The settlements that a transaction without logs tried to make: any call that decodes.
fn attempts<'a>(
    network: Network,
    traced: Vec<Traced<'a>>,
    embedded: &'a [SettleCall],
) -> Vec<Settlement<'a>> {
    let from_trace = |entry: Traced<'a>| {
        let frame = entry.frame;
        Some(Settlement {
            call: Some((frame.settle_call()?, CallSource::Trace)),
            embedded_suffixes: embedded.iter().map(|call| call.suffix).collect(),
            traced: Some(entry),
            ..Settlement::attempt(network, Contract::at(frame.to?)?, Some(frame.from))
        })
    };
    let attempts: Vec<_> = traced.into_iter().filter_map(from_trace).collect();
    if !attempts.is_empty() {
        return attempts;
    }
    let from_input = |call| Settlement {
        call: Some((call, CallSource::Embedded)),
        ..Settlement::attempt(network, Contract::Production, None)
    };
    embedded.iter().map(from_input).collect()
}
