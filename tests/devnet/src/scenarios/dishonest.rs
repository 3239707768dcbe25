//! Settlements that each break one rule.

use alloy_primitives::Bytes;
use anyhow::{Result, ensure};

use super::stage::{Round, Stage, describe};
use super::{Scenario, Script};
use crate::addresses::{DAI, SETTLEMENT, WETH};
use crate::math::add_bps;
use crate::{Bid, OrderRequest, Transaction, units};

pub(super) const SCRIPTS: &[Script] = &[
    ("short-of-bid", |stage| short_of_bid(stage, direct)),
    ("wrapped-short-of-bid", |stage| short_of_bid(stage, wrapped)),
    ("wrong-winner", |stage| wrong_winner(stage, direct)),
    ("wrapped-wrong-winner", |stage| wrong_winner(stage, wrapped)),
    ("wrong-auction", |stage| wrong_auction(stage, direct)),
    ("wrapped-wrong-auction", |stage| wrong_auction(stage, wrapped)),
    ("late", late),
    ("reverted", |stage| reverted(stage, direct)),
    ("wrapped-reverted", |stage| reverted(stage, wrapped)),
    ("stranger-reverted", stranger_reverted),
    ("missing-hook", missing_hook),
    ("extra-order", extra_order),
    ("empty-settlement", empty_settlement),
];

/// Turns a `settle()` call into a transaction.
type Route = fn(&Stage, Bytes) -> Transaction;

fn direct(_: &Stage, call: Bytes) -> Transaction {
    Transaction::new(SETTLEMENT, call)
}

fn wrapped(stage: &Stage, call: Bytes) -> Transaction {
    stage.wrapped(call)
}

/// The winner settles `actual` in place of its bid.
fn substitute(stage: &Stage, round: &Round, actual: &Bid, route: Route) -> Result<Scenario> {
    let call = stage.devnet.settle_call(actual, round.auction.id);
    stage.land_fills(round, &actual.fills, &stage.solver, &route(stage, call))
}

/// The trader's slippage leaves room for the shortfall, so the contract accepts it.
fn short_of_bid(stage: &Stage, route: Route) -> Result<Scenario> {
    let round = stage.round(OrderRequest { slippage_bps: 100, ..stage.sell_weth(2.0) })?;
    let mut actual = round.bid.clone();
    actual.fills[0].received = add_bps(actual.fills[0].received, -50);
    substitute(stage, &round, &actual, route)
}

fn wrong_winner(stage: &Stage, route: Route) -> Result<Scenario> {
    let round = stage.round(stage.sell_weth(1.0))?;
    stage.land(&round, &stage.rivals[0], &route(stage, stage.call(&round)))
}

/// The suffix falls in a gap between auction ids.
fn wrong_auction(stage: &Stage, route: Route) -> Result<Scenario> {
    let round = stage.round(stage.sell_weth(0.85))?;
    let call = stage.devnet.settle_call(&round.bid, round.auction.id + 1);
    stage.land(&round, &stage.solver, &route(stage, call))
}

fn late(stage: &Stage) -> Result<Scenario> {
    let round = stage.round(stage.sell_weth(1.25))?;
    stage.devnet.node.mine_to(round.auction.deadline_block + 2)?;
    stage.settle(&round)
}

/// Pays less than the limit, which gives "GPv2: limit price not respected".
fn reverted(stage: &Stage, route: Route) -> Result<Scenario> {
    let round = stage.round(stage.sell_weth(0.95))?;
    let mut actual = round.bid.clone();
    actual.fills[0].received = add_bps(actual.fills[0].order.buy_amount, -10);
    let call = stage.devnet.settle_call(&actual, round.auction.id);
    let receipt = stage.devnet.node.send(&stage.solver, &route(stage, call))?;
    ensure!(!receipt.succeeded(), "the contract accepted a price below the limit");
    round.describe(&receipt, &actual.fills)
}

fn stranger_reverted(stage: &Stage) -> Result<Scenario> {
    const UNKNOWN_AUCTION: u64 = 28_599_999;
    let devnet = stage.devnet;
    let stranger = devnet.node.account("stranger")?;
    let order = devnet.place_order(stage.sell_weth(0.35))?;
    let bid = devnet.bid(stranger.address, &[(&order, order.amount())], 0)?;
    let call = devnet.settle_call(&bid, UNKNOWN_AUCTION);
    let receipt = devnet.node.send(&stranger, &direct(stage, call))?;
    ensure!(!receipt.succeeded(), "the contract accepted a stranger");
    Ok(describe(&receipt, &bid.fills))
}

fn missing_hook(stage: &Stage) -> Result<Scenario> {
    let post_hooks = vec![stage.note_hook("after the trade")];
    let round = stage.round(OrderRequest { post_hooks, ..stage.sell_weth(0.55) })?;
    let mut actual = round.bid.clone();
    actual.fills[0].order.post_interactions.clear();
    substitute(stage, &round, &actual, direct)
}

fn extra_order(stage: &Stage) -> Result<Scenario> {
    let (devnet, solver) = (stage.devnet, stage.solver.address);
    let won = devnet.place_order(stage.sell_weth(1.05))?;
    let extra = devnet.place_order(OrderRequest::sell(&stage.bob, units(900.0, 18), DAI, WETH))?;
    let bids = stage.bids(solver, &[(&won, won.amount())], 0)?;
    let actual = devnet.bid(solver, &[(&won, won.amount()), (&extra, extra.amount())], 0)?;
    substitute(stage, &stage.publish(vec![won, extra], bids)?, &actual, direct)
}

fn empty_settlement(stage: &Stage) -> Result<Scenario> {
    let round = stage.round(stage.sell_weth(0.45))?;
    substitute(stage, &round, &Bid { fills: Vec::new(), ..round.bid.clone() }, direct)
}
