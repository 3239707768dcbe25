//! Running a solution against the chain as it stood when its auction began.
//!
//! Success alone proves nothing, since the buffers pay for any price that they can afford. So the
//! balances are read before and after.

use std::collections::BTreeSet;

use alloy_primitives::{Address, U256};

use super::candidate::Candidate;
use super::encode::settle_call;
use super::ledger::Ledger;
use super::probe;
use super::report::{BalanceChange, Proof, Simulated};
use crate::backtest::facts::Services;
use crate::backtest::market::Market;
use crate::backtest::numbers::Signed;
use crate::fetch::Session;
use crate::fetch::evidence::Outcome;
use crate::protocol::contracts::NATIVE_MARKER;
use crate::protocol::revert::RevertReason;
use crate::text::Decimal;
use crate::wire::node::CallOutcome;

/// A balance to watch: its token and its holder.
type Watched = (Address, Address);

/// A node's answer to the simulation of one solution.
pub(crate) struct Simulation {
    pub(super) position: usize,
    block: u64,
    calldata: Vec<u8>,
    watched: Vec<Watched>,
    output: Result<Vec<u8>, String>,
}

/// The traders' balances, and the contract's in every known token that the call so much as names.
fn watched(market: &Market<'_>, candidate: &Candidate, calldata: &[u8]) -> Vec<Watched> {
    let named = calldata.windows(20).filter_map(|bytes| Address::try_from(bytes).ok());
    let named = named.filter(|token| market.body.token(*token).is_some());
    let orders = || candidate.trades.iter().map(|trade| (&trade.leg.order, trade.leg.uid.owner()));
    let traded = orders().flat_map(|(order, _)| [order.sell_token, order.buy_token]);
    let tokens = named.chain(traded).chain([NATIVE_MARKER]);
    let buffers = tokens.map(|token| (token, market.contract.address()));
    let traders =
        orders().flat_map(|(it, owner)| [(it.sell_token, owner), (it.buy_token, it.payee(owner))]);
    buffers.chain(traders).collect::<BTreeSet<_>>().into_iter().collect()
}

pub(super) fn start(
    market: &Market<'_>,
    services: &Services,
    (position, candidate): (usize, &Candidate),
) -> Result<Session<Simulation>, &'static str> {
    let block = market.record.and_then(|record| record.start_block);
    let block = block.ok_or("without the competition record the start block is unknown")?;
    let calldata = settle_call(market, candidate)?;
    let watched = watched(market, candidate, &calldata);
    let reads = || watched.iter().map(|(token, holder)| probe::balance_of(*token, *holder));
    let settle = (market.contract.address(), calldata.clone());
    let calls: Vec<_> = reads().chain([settle]).chain(reads()).collect();
    let origin = market.settings.self_address.unwrap_or(Address::repeat_byte(0xc0));
    let (sources, nodes) = services.node();
    let need = nodes.rpc::<CallOutcome>("eth_call", probe::params(&calls, origin, block));
    Ok(Session::new(sources, move |evidence| {
        let output = match evidence.ask(&need)? {
            Outcome::Found(CallOutcome::Returned(output)) => Ok(output.to_vec()),
            Outcome::Found(CallOutcome::Reverted { .. }) | Outcome::Absent => Ok(Vec::new()),
            Outcome::Unavailable(cause) => Err(format!(
                "the node gave no eth_call with state overrides at an old block, as an archive node does ({cause})"
            )),
        };
        Ok(Simulation {
            position,
            block,
            calldata: calldata.clone(),
            watched: watched.clone(),
            output,
        })
    }))
}

fn intrinsic_gas(calldata: &[u8]) -> u64 {
    21_000 + calldata.iter().map(|byte| if *byte == 0 { 4 } else { 16 }).sum::<u64>()
}

impl Simulation {
    /// Gives the candidate its proof. The error says why the node, not the solver, fell short.
    pub(super) fn apply(
        self,
        market: &Market<'_>,
        candidate: &mut Candidate,
    ) -> Result<(), String> {
        let output = self.output?;
        let results = probe::results(&output);
        let parts = results.split_at_checked(self.watched.len());
        let Some((before, [settle, after @ ..])) = parts.filter(|(a, b)| a.len() + 1 == b.len())
        else {
            return Err("the node ignores state overrides, or its gas cap is too low".to_owned());
        };
        let mut report = Simulated {
            block: self.block,
            succeeded: settle.succeeded,
            gas: settle.gas.saturating_add(intrinsic_gas(&self.calldata)),
            calldata: self.calldata.into(),
            ..Simulated::default()
        };
        let fault = if settle.succeeded {
            let balances =
                before.iter().zip(after).map(|(old, new)| old.amount().zip(new.amount()));
            let balances: Vec<_> = self.watched.into_iter().zip(balances).collect();
            account(market, candidate, &balances, &mut report)?
        } else {
            let reason = RevertReason::decode(settle.data).map(|reason| reason.message);
            let reason = reason.unwrap_or_else(|| "no reason given".to_owned());
            if reason.contains("GPv2: not a solver") {
                return Err("the node did not apply the override that admits a solver".to_owned());
            }
            report.revert_reason = Some(reason.clone());
            Some(("reverted", reason))
        };
        candidate.set_proof(Proof::Simulated, fault);
        candidate.result.simulation = Some(report);
        Ok(())
    }
}

fn account(
    market: &Market<'_>,
    candidate: &Candidate,
    balances: &[(Watched, Option<(U256, U256)>)],
    report: &mut Simulated,
) -> Result<Option<super::candidate::Fault>, String> {
    let mut ledger = Ledger::new(market, candidate.trades.len());
    for &((token, holder), balances) in balances {
        let is_traded = || {
            let mut pairs = candidate.bid.pairs.iter();
            pairs.any(|pair| token == pair.sell || token == pair.buy)
        };
        let Some((old, new)) = balances else {
            if is_traded() {
                return Err("the node has no balances of a traded token".to_owned());
            }
            continue;
        };
        if holder == market.contract.address() {
            ledger.post(token, new, old);
        }
        let change = Signed::difference(new, old);
        report.balance_changes.extend((new != old).then_some(BalanceChange {
            holder,
            token,
            change,
        }));
    }
    // Protocol fees stay in the contract, but they are not the solver's to spend.
    for trade in &candidate.trades {
        let order = &trade.leg.order;
        let paid = trade.fill.executed;
        let owed = trade.owed();
        ledger.post(order.sell_token, owed.sell, paid.sell);
        ledger.post(order.buy_token, paid.buy, owed.buy);
    }
    let (loss, fault) = ledger.loss().unzip();
    report.buffer_loss_wei = Decimal(loss.unwrap_or_default());
    Ok(fault)
}
