//! Honest settlements by each way of reaching the settlement contract.

use alloy_primitives::{Address, B256};
use anyhow::Result;

use super::stage::{Round, Stage};
use super::{Scenario, Script};
use crate::addresses::{BALANCER_VAULT, DAI, FLASH_LOAN_ROUTER, SETTLEMENT, USDC, WETH};
use crate::encoding::swap_call;
use crate::{
    Account, Authorization, Envelope, Environment, Fill, OrderRequest, Transaction, abi, units,
};

pub(super) const SCRIPTS: &[Script] = &[
    ("wrapper", wrapper),
    ("two-wrappers", two_wrappers),
    ("flash-loan", flash_loan),
    ("solver-contract", solver_contract),
    ("opaque-contract", opaque_contract),
    ("eip7702", eip7702),
    ("set-code-tx", set_code_tx),
    ("legacy-tx", |stage| direct_as(stage, Envelope::Legacy)),
    ("access-list-tx", access_list_tx),
    ("two-settlements", two_settlements),
    ("two-auctions", two_auctions),
    ("swap", swap),
    ("staging", staging),
];

fn wrapper(stage: &Stage) -> Result<Scenario> {
    let round = stage.round(stage.sell_weth(1.2))?;
    stage.land(&round, &stage.solver, &stage.wrapped(stage.call(&round)))
}

fn two_wrappers(stage: &Stage) -> Result<Scenario> {
    let round = stage.round(stage.sell_weth(0.9))?;
    let [first, second] = stage.wrappers;
    let chain = [&[0, 3][..], b"one", &second[..], &[0, 3], b"two"].concat().into();
    let call = abi::wrappedSettleCall { settleCall: stage.call(&round), chain };
    stage.land(&round, &stage.solver, &Transaction::call(first, call))
}

fn flash_loan(stage: &Stage) -> Result<Scenario> {
    let loan = abi::Loan {
        amount: units(10_000.0, 18),
        borrower: stage.devnet.deploy_stand_in(&stage.relayer, "FlashBorrower")?,
        lender: stage.devnet.deploy_stand_in(&stage.relayer, "FlashLender")?,
        token: DAI,
    };
    stage.devnet.market.mint(loan.token, loan.lender, loan.amount)?;
    let round = stage.round(stage.sell_weth(2.0))?;
    let call = abi::flashLoanAndSettleCall { loans: vec![loan], settleCall: stage.call(&round) };
    stage.land(&round, &stage.solver, &Transaction::call(FLASH_LOAN_ROUTER, call))
}

fn solver_contract(stage: &Stage) -> Result<Scenario> {
    relay(stage, &[stage.round_won_by(stage.solver_contract, stage.sell_weth(1.1))?])
}

fn opaque_contract(stage: &Stage) -> Result<Scenario> {
    let round = stage.round_won_by(stage.solver_contract, stage.sell_weth(0.7))?;
    let call =
        abi::relayInvertedCall { input: stage.call(&round).iter().map(|byte| !byte).collect() };
    stage.land(&round, &stage.relayer, &Transaction::call(stage.solver_contract, call))
}

/// Settles every round in one transaction of the solver contract.
fn relay(stage: &Stage, rounds: &[Round]) -> Result<Scenario> {
    let call =
        abi::relayCall { settleCalls: rounds.iter().map(|round| stage.call(round)).collect() };
    let fills: Vec<_> = rounds.iter().flat_map(|round| round.bid.fills.clone()).collect();
    let transaction = Transaction::call(stage.solver_contract, call);
    let scenario = stage.land_fills(&rounds[0], &fills, &stage.relayer, &transaction)?;
    for round in &rounds[1..] {
        stage.devnet.link_settlement(&round.auction, &round.bid, scenario.tx)?;
    }
    Ok(scenario)
}

fn eip7702(stage: &Stage) -> Result<Scenario> {
    let solver = stage.devnet.solver("delegating solver")?;
    let auxiliary = stage.devnet.node.account("auxiliary")?;
    let envelope = delegation(stage, &solver, &auxiliary)?;
    let setup = Transaction { envelope, ..Transaction::new(Address::ZERO, []) };
    stage.devnet.node.execute(&auxiliary, &setup)?;

    let round = stage.round_won_by(solver.address, stage.sell_weth(1.3))?;
    let input = [&SETTLEMENT[..], &stage.call(&round)].concat();
    stage.land(&round, &auxiliary, &Transaction::new(solver.address, input))
}

/// A direct settlement that also installs a delegate on an account that takes no part in it.
fn set_code_tx(stage: &Stage) -> Result<Scenario> {
    let spare = stage.devnet.node.account("spare")?;
    direct_as(stage, delegation(stage, &spare, &stage.solver)?)
}

fn delegation(stage: &Stage, authority: &Account, auxiliary: &Account) -> Result<Envelope> {
    let delegate = stage.devnet.deploy_stand_in(auxiliary, "SolverDelegate")?;
    let nonce = stage.devnet.node.nonce(authority.address)?;
    Ok(Envelope::SetCode(Authorization::sign(authority, delegate, nonce)))
}

fn access_list_tx(stage: &Stage) -> Result<Scenario> {
    direct_as(stage, Envelope::AccessList(SETTLEMENT, B256::with_last_byte(1)))
}

fn direct_as(stage: &Stage, envelope: Envelope) -> Result<Scenario> {
    let round = stage.round(stage.sell_weth(0.5))?;
    stage.land(&round, &stage.solver, &Transaction { envelope, ..stage.direct(&round) })
}

fn two_settlements(stage: &Stage) -> Result<Scenario> {
    let first = stage.devnet.place_order(stage.sell_weth(1.0))?;
    let second = stage.devnet.place_order(sell_dai(stage))?;
    let first_bids = stage.bids(stage.solver_contract, &[(&first, first.amount())], 0)?;
    let second_bids = stage.bids(stage.solver_contract, &[(&second, second.amount())], 0)?;
    let bid = second_bids[0].clone();
    let round = stage.publish(vec![first, second], [first_bids, second_bids].concat())?;
    let auction = round.auction.clone();
    relay(stage, &[round, Round { auction, bid }])
}

fn two_auctions(stage: &Stage) -> Result<Scenario> {
    let first = stage.round_won_by(stage.solver_contract, stage.sell_weth(1.4))?;
    relay(stage, &[first, stage.round_won_by(stage.solver_contract, sell_dai(stage))?])
}

fn sell_dai(stage: &Stage) -> OrderRequest {
    OrderRequest::sell(&stage.bob, units(1_800.0, 18), DAI, WETH)
}

/// The vault pays the trader directly, so no fee can be taken: the order is of the fee-free class.
fn swap(stage: &Stage) -> Result<Scenario> {
    let devnet = stage.devnet;
    let request = OrderRequest { market_class: true, ..stage.sell_weth(0.5) };
    devnet.market.mint(USDC, BALANCER_VAULT, units(1e5, 6))?;
    devnet.market.fund(&stage.alice, WETH, request.amount, BALANCER_VAULT)?;
    let order = devnet.place_order(request)?;
    let mut bids = stage.bids(stage.solver.address, &[(&order, order.amount())], 0)?;
    let fill = Fill::without_fees(&order, order.amount(), bids[0].fills[0].received);
    bids[0].fills = vec![fill.clone()];
    let round = stage.publish(vec![order], bids)?;
    let call = swap_call(&fill, round.auction.id);
    stage.land(&round, &stage.solver, &Transaction::new(SETTLEMENT, call))
}

fn staging(stage: &Stage) -> Result<Scenario> {
    let environment = Environment::Staging;
    let request = OrderRequest { environment, ..stage.sell_weth(0.25) };
    stage.devnet.market.fund(&stage.alice, WETH, request.amount, environment.vault_relayer())?;
    stage.trade(request)
}
