//! Running a solution against the chain as it stood when its auction began, and judging the result.
//!
//! Success alone proves nothing, since the buffers pay for any price that they can afford. So the
//! balances are read before and after.

use std::collections::BTreeSet;

use alloy_primitives::{Address, U256};

use super::candidate::{Candidate, Fault, Priced};
use super::dry_run::{DryRun, Effects, ExactGas, Observed, Watched};
use super::encode::{self, Draft, Obstacle, Steps};
use super::ledger::{Ledger, is_slippage};
use super::report::{Access, BalanceChange, Proof, Simulated};
use super::route::{Backing, is_unwrap};
use crate::backtest::facts::Services;
use crate::backtest::market::Market;
use crate::backtest::numbers::Signed;
use crate::fetch::Session;
use crate::fetch::evidence::unless_pending;
use crate::protocol::contracts::NATIVE_MARKER;
use crate::protocol::score::total;
use crate::text::Decimal;
use crate::wire::solve_response::Step;

/// It sends the transaction of a solver that gave no address.
const NEWCOMER: Address = Address::repeat_byte(0xc0);

/// A node's answers on one solution.
pub(crate) struct Simulation {
    pub(super) position: usize,
    block: u64,
    observed: Result<Observed, String>,
}

/// The traders' balances, and the contract's in every known token that the call so much as names.
fn watched(market: &Market<'_>, candidate: &Candidate, draft: &Draft) -> Vec<Watched> {
    let (_, calldata) = draft.transaction(Steps::All, Vec::new());
    let named = calldata.windows(20).filter_map(|bytes| Address::try_from(bytes).ok());
    let approved = draft.allowances(Steps::All).into_keys().map(|(token, _)| token);
    let named = named.chain(approved).filter(|token| market.body.token(*token).is_some());
    let orders = || candidate.trades.iter().map(|trade| (&trade.leg.order, trade.leg.uid.owner()));
    let traded = orders().flat_map(|(order, _)| [order.sell_token, order.buy_token]);
    let tokens = named.chain(traded).chain([NATIVE_MARKER]);
    let buffers = tokens.map(|token| (token, market.contract.address()));
    let traders =
        orders().flat_map(|(it, owner)| [(it.sell_token, owner), (it.buy_token, it.payee(owner))]);
    buffers.chain(traders).collect::<BTreeSet<_>>().into_iter().collect()
}

fn internalized(candidate: &Candidate) -> impl Iterator<Item = (&Step, Backing)> {
    candidate.steps().filter(|(step, _)| step.is_internalized())
}

pub(super) fn start(
    market: &Market<'_>,
    services: &Services,
    (position, candidate): (usize, &Candidate),
) -> Result<Session<Simulation>, Obstacle> {
    let block = market.record.and_then(|record| record.start_block);
    let block = block.ok_or("without the competition record the start block is unknown")?;
    let draft = Draft::of(market, candidate)?;
    let receiver = |trade: &Priced| trade.leg.order.payee(trade.leg.uid.owner());
    let (sources, nodes) = services.node();
    let dry_run = DryRun {
        nodes,
        block,
        sender: market.settings.self_address.unwrap_or(NEWCOMER),
        watched: watched(market, candidate, &draft),
        draft,
        native_receivers: encode::native_buys(candidate).map(receiver).collect(),
        payer: market.network.chain().wrapped_native,
        tests_internalized: internalized(candidate).any(|(_, backing)| backing != Backing::Pool),
    };
    Ok(Session::new(sources, move |evidence| {
        Ok(Simulation { position, block, observed: unless_pending(dry_run.observe(evidence))? })
    }))
}

/// What a transaction costs before it runs (EIP-2028, EIP-2930).
fn intrinsic_gas(calldata: &[u8], access_list: &[Access]) -> u64 {
    let bytes = calldata.iter().map(|byte| if *byte == 0 { 4 } else { 16 });
    let listed = access_list.iter().map(|entry| 2_400 + 1_900 * entry.storage_keys.len() as u64);
    21_000 + bytes.chain(listed).sum::<u64>()
}

impl Simulation {
    /// Gives the candidate its proof. The error says why the node, not the solver, fell short.
    pub(super) fn apply(
        self,
        market: &Market<'_>,
        candidate: &mut Candidate,
    ) -> Result<(), String> {
        let Observed {
            transaction: (to, calldata),
            access_list,
            effects,
            exact_gas,
            with_internalized,
        } = self.observed?;
        let estimate = effects.execution_gas.saturating_add(intrinsic_gas(&calldata, &access_list));
        let mut report = Simulated {
            block: self.block,
            succeeded: effects.revert.is_none(),
            revert_reason: effects.revert.clone(),
            gas: exact_gas.map_or(estimate, |gas| gas.used),
            gas_is_exact: exact_gas.is_some(),
            balance_changes: balance_changes(&effects),
            to: Some(to),
            calldata: calldata.into(),
            access_list,
            ..Simulated::default()
        };
        let fault = match &effects.revert {
            Some(reason) => Some(("reverted", explained(market, candidate, reason))),
            None => {
                let ledger = best_ledger(market, candidate, &effects, with_internalized.as_ref())?;
                let loss = ledger.loss();
                report.buffer_loss_wei = Decimal(loss.as_ref().map_or(U256::ZERO, |loss| loss.wei));
                report.slippage_wei = Decimal(ledger.slippage(candidate));
                let is_excused = |wei| is_slippage(wei, volume(market, candidate));
                // A route that is exact on the body's pools can only have met pools that moved, and
                // by no more than the driver allows, or it would have reverted.
                let is_exact = candidate.result.recomputed && !candidate.route.is_opaque();
                let loss = loss.filter(|it| !(is_exact || (it.is_priced && is_excused(it.wei))));
                loss.map(|loss| loss.fault).or_else(|| excessive_gas(exact_gas?))
            }
        };
        let proof = if fault.is_some() { Proof::Unproven } else { Proof::Simulated };
        candidate.set_proof(proof, fault);
        candidate.result.simulation = Some(report);
        Ok(())
    }
}

fn balance_changes(effects: &Effects) -> Vec<BalanceChange> {
    let changes = effects.balances.iter().filter_map(|&((token, holder), balances)| {
        let (old, new) = balances.filter(|(old, new)| old != new)?;
        Some(BalanceChange { holder, token, change: Signed::difference(new, old) })
    });
    changes.collect()
}

/// The worth of what users get, in wei. Each of their buy tokens has a price, or it would not score.
fn volume(market: &Market<'_>, candidate: &Candidate) -> U256 {
    let scoring = candidate.trades.iter().filter(|trade| trade.leg.scores);
    total(scoring.filter_map(|trade| market.value(trade.leg.order.buy_token, trade.gross.buy)))
}

fn excessive_gas(ExactGas { used, block_limit }: ExactGas) -> Option<Fault> {
    let most = block_limit? / 2;
    let detail = format!("it uses {used} gas, and the driver allows half a block, {most}");
    (used > most).then_some(("too_much_gas", detail))
}

/// A revert's reason, with the setting that may be its cause where ours need not be the solver's.
fn explained(market: &Market<'_>, candidate: &Candidate, reason: &str) -> String {
    let Candidate { solution, route, .. } = candidate;
    let settings = market.settings;
    let unwraps = solution.interactions.iter().any(|step| match step {
        Step::Custom(call, declared) => !declared.internalize && is_unwrap(market, &call.into()),
        Step::Liquidity(_) => false,
    });
    let has_inserted_unwrap = encode::inserted_unwrap(market, candidate).is_some();
    let may_unwrap = route.runs_opaque_calls(solution);
    let lacks_unwrap =
        !settings.driver.insert_unwraps && encode::native_buys(candidate).count() > 0;
    let hints = [
        (
            has_inserted_unwrap && (unwraps || may_unwrap),
            "if the engine unwraps by itself, give --no-insert-unwraps",
        ),
        (lacks_unwrap && !unwraps, "under --no-insert-unwraps the engine must unwrap"),
        (
            settings.self_address.is_none() && route.runs_opaque_calls(solution),
            "if the route checks its sender, give --self-address",
        ),
        (
            !solution.wrappers.is_empty() && reason.contains("not a solver"),
            "each wrapper must be on the allow-list",
        ),
    ];
    let hints = hints.into_iter().filter(|(applies, _)| *applies).map(|(_, hint)| hint);
    [reason].into_iter().chain(hints).collect::<Vec<_>>().join("; ")
}

/// The account of the buffers that is kindest to the solver. Where they stand in for internalized
/// steps, the price is fair if the reference prices say so, or if those steps would really give it.
fn best_ledger<'a>(
    market: &'a Market<'a>,
    candidate: &Candidate,
    sent: &Effects,
    with_internalized: Option<&Effects>,
) -> Result<Ledger<'a>, String> {
    let measured = ledger(market, candidate, sent)?;
    let mut recomputed = measured.clone();
    let on_pools = internalized(candidate).filter(|(_, backing)| *backing == Backing::Pool);
    on_pools.for_each(|(step, _)| recomputed.post_step(step));
    let run = with_internalized.filter(|effects| effects.revert.is_none());
    let run = run.map(|effects| ledger(market, candidate, effects)).transpose()?;
    let cost = |it: &Ledger<'_>| (it.loss().map(|loss| loss.wei), it.slippage(candidate));
    let others = [Some(recomputed), run].into_iter().flatten();
    Ok(others.fold(measured, |best, other| std::cmp::min_by_key(best, other, cost)))
}

fn ledger<'a>(
    market: &'a Market<'a>,
    candidate: &Candidate,
    effects: &Effects,
) -> Result<Ledger<'a>, String> {
    let mut ledger = Ledger::new(market, candidate.trades.len());
    let is_traded =
        |token| candidate.bid.pairs.iter().any(|it| token == it.sell || token == it.buy);
    for &((token, holder), balances) in &effects.balances {
        match balances {
            Some((old, new)) if holder == market.contract.address() => ledger.post(token, new, old),
            None if is_traded(token) => {
                return Err("the node has no balances of a traded token".to_owned());
            }
            _ => {}
        }
    }
    // Protocol fees stay in the contract, but they are not the solver's to spend.
    for trade in &candidate.trades {
        let order = &trade.leg.order;
        let paid = trade.fill.executed;
        let owed = trade.owed();
        ledger.post(order.sell_token, owed.sell, paid.sell);
        ledger.post(order.buy_token, paid.buy, owed.buy);
    }
    Ok(ledger)
}
