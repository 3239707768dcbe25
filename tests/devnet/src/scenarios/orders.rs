//! Honest settlements of each kind of order.

use alloy_primitives::Address;
use anyhow::Result;

use super::stage::Stage;
use super::{Scenario, Script};
use crate::addresses::{DAI, NATIVE, USDC, WETH};
use crate::{Environment, Fill, OrderRequest, Signing, Transaction, abi, units};

pub(super) const SCRIPTS: &[Script] = &[
    ("direct", |stage| stage.trade(OrderRequest { partner_fee_bps: 50, ..stage.sell_weth(1.5) })),
    ("buy-order", buy_order),
    ("presign", presign),
    ("eip1271", eip1271),
    ("zero-receiver", zero_receiver),
    ("partial-fill-1", |stage| partial_fill(stage, 1.5)),
    ("partial-fill-2", |stage| partial_fill(stage, 2.5)),
    ("repeated-uid", repeated_uid),
    ("native-buy", native_buy),
    ("eth-flow", eth_flow),
    ("jit", jit),
    ("hooks", hooks),
    ("hook-reverts", hook_reverts),
];

fn buy_order(stage: &Stage) -> Result<Scenario> {
    stage.trade(OrderRequest {
        signing: Signing::EthSign,
        receiver: Some(stage.devnet.node.account("carol")?.address),
        ..OrderRequest::buy(&stage.bob, units(2.0, 18), WETH, USDC)
    })
}

fn presign(stage: &Stage) -> Result<Scenario> {
    let request = OrderRequest::sell(&stage.bob, units(5_000.0, 18), DAI, WETH);
    stage.trade(OrderRequest { signing: Signing::PreSign, ..request })
}

fn eip1271(stage: &Stage) -> Result<Scenario> {
    let wallet = stage.devnet.deploy_stand_in(&stage.alice, "SmartWallet")?;
    let (amount, spender) = (units(2_500.0, 6), Environment::Production.vault_relayer());
    let funding = Transaction::call(USDC, abi::mintAndApproveCall { to: wallet, amount, spender });
    stage.devnet.node.execute(&stage.alice, &funding)?;
    let request = OrderRequest::sell(&stage.alice, amount, USDC, WETH);
    stage.trade(OrderRequest { signing: Signing::Eip1271(wallet), ..request })
}

fn zero_receiver(stage: &Stage) -> Result<Scenario> {
    stage.trade(OrderRequest { receiver: Some(Address::ZERO), ..stage.sell_weth(0.75) })
}

fn partial_fill(stage: &Stage, ether: f64) -> Result<Scenario> {
    let parts = [(&stage.partial_order, units(ether, 18))];
    stage.settle(&stage.contest(stage.solver.address, &parts, 0)?)
}

fn repeated_uid(stage: &Stage) -> Result<Scenario> {
    let request = OrderRequest { partially_fillable: true, ..stage.sell_weth(3.0) };
    let order = stage.devnet.place_order(request)?;
    let parts = [(&order, units(1.25, 18)), (&order, units(0.5, 18))];
    stage.settle(&stage.contest(stage.solver.address, &parts, 0)?)
}

fn native_buy(stage: &Stage) -> Result<Scenario> {
    stage.trade(OrderRequest::sell(&stage.bob, units(3_000.0, 6), USDC, NATIVE))
}

fn eth_flow(stage: &Stage) -> Result<Scenario> {
    stage.trade(OrderRequest { signing: Signing::EthFlow, ..stage.sell_weth(0.8) })
}

/// A market maker takes the other side, at exactly the solver's uniform price.
fn jit(stage: &Stage) -> Result<Scenario> {
    let devnet = stage.devnet;
    let maker = devnet.node.account("market maker")?;
    devnet.market.fund(&maker, USDC, units(1e5, 6), Environment::Production.vault_relayer())?;
    let order = devnet.place_order(stage.sell_weth(1.0))?;
    let mut bids = stage.bids(stage.solver.address, &[(&order, order.amount())], 0)?;

    let fill = &bids[0].fills[0];
    let (usdc, weth) = (fill.received + fill.protocol_fee, fill.sold - fill.network_fee);
    let request =
        OrderRequest { market_class: true, ..OrderRequest::sell(&maker, usdc, USDC, WETH) };
    let jit_order = devnet.sign_order(request, Some(weth))?;
    bids[0].fills.push(Fill::without_fees(&jit_order, usdc, weth));
    bids[0].uses_pools = false;
    stage.settle(&stage.publish(vec![order], bids)?)
}

fn hooks(stage: &Stage) -> Result<Scenario> {
    stage.trade(OrderRequest {
        pre_hooks: vec![stage.note_hook("before the trade")],
        post_hooks: vec![stage.note_hook("after the trade")],
        ..stage.sell_weth(0.6)
    })
}

fn hook_reverts(stage: &Stage) -> Result<Scenario> {
    let post_hooks = vec![stage.hook(abi::failCall {})];
    stage.trade(OrderRequest { post_hooks, ..stage.sell_weth(0.4) })
}
