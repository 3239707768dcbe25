//! The cast, and the steps that scenarios share.

use alloy_primitives::{Address, Bytes, U256};
use alloy_sol_types::SolCall;
use anyhow::Result;

use super::{Scenario, Trade};
use crate::abi::{self, Hook};
use crate::addresses::{COW, USDC, WETH};
use crate::{
    Account, Auction, Bid, Devnet, Environment, Fill, Order, OrderRequest, Receipt, Transaction,
    units,
};

/// How much worse than the winner each rival bids.
const RIVAL_MARGINS_BPS: [i32; 3] = [3, 9, 17];

pub(super) struct Stage<'a> {
    pub(super) devnet: &'a Devnet,
    pub(super) alice: Account,
    pub(super) bob: Account,
    pub(super) solver: Account,
    pub(super) rivals: [Account; 3],
    /// Sends for `solver_contract`, and is not allow-listed.
    pub(super) relayer: Account,
    pub(super) solver_contract: Address,
    pub(super) wrappers: [Address; 2],
    hook_target: Address,
    /// Far from the market: in every production auction, and never bid on.
    resting_order: Order,
    /// Filled over two auctions.
    pub(super) partial_order: Order,
}

/// An auction, and the winning bid that a scenario is about.
pub(super) struct Round {
    pub(super) auction: Auction,
    pub(super) bid: Bid,
}

impl<'a> Stage<'a> {
    pub(super) fn set(devnet: &'a Devnet) -> Result<Self> {
        let (alice, bob) = (devnet.trader("alice")?, devnet.trader("bob")?);
        let relayer = devnet.node.account("relayer")?;
        let allow_listed = |contract| -> Result<Address> {
            let address = devnet.deploy_stand_in(&relayer, contract)?;
            devnet.allow_solver(address)?;
            Ok(address)
        };
        let limit_order = |ether, buy_token, slippage_bps| {
            devnet.place_order(OrderRequest {
                partially_fillable: true,
                slippage_bps,
                quote_lag_bps: 200,
                ..OrderRequest::sell(&bob, units(ether, 18), WETH, buy_token)
            })
        };
        Ok(Self {
            devnet,
            solver: devnet.solver("solver")?,
            rivals: [devnet.solver("heron")?, devnet.solver("lynx")?, devnet.solver("newt")?],
            solver_contract: allow_listed("SolverContract")?,
            wrappers: [allow_listed("Wrapper")?, allow_listed("Wrapper")?],
            hook_target: devnet.deploy_stand_in(&relayer, "HookTarget")?,
            resting_order: limit_order(120.0, COW, -1500)?,
            partial_order: limit_order(4.0, USDC, 70)?,
            relayer,
            alice,
            bob,
        })
    }

    /// Alice's request to sell WETH for USDC.
    pub(super) fn sell_weth(&self, ether: f64) -> OrderRequest {
        OrderRequest::sell(&self.alice, units(ether, 18), WETH, USDC)
    }

    pub(super) fn hook(&self, call: impl SolCall) -> Hook {
        let gas_limit = U256::from(80_000);
        Hook { target: self.hook_target, callData: call.abi_encode().into(), gasLimit: gas_limit }
    }

    pub(super) fn note_hook(&self, text: &str) -> Hook {
        self.hook(abi::noteCall { text: text.into() })
    }

    /// Places an order, which the usual solver wins.
    pub(super) fn round(&self, request: OrderRequest) -> Result<Round> {
        self.round_won_by(self.solver.address, request)
    }

    pub(super) fn round_won_by(&self, winner: Address, request: OrderRequest) -> Result<Round> {
        let order = self.devnet.place_order(request)?;
        self.contest(winner, &[(&order, order.amount())], 0)
    }

    pub(super) fn contest(
        &self,
        winner: Address,
        parts: &[(&Order, U256)],
        margin_bps: i32,
    ) -> Result<Round> {
        let bids = self.bids(winner, parts, margin_bps)?;
        let mut orders: Vec<_> = parts.iter().map(|&(order, _)| order.clone()).collect();
        orders.dedup_by_key(|order| order.uid);
        self.publish(orders, bids)
    }

    /// The winner's bid, then the rivals' worse ones.
    pub(super) fn bids(
        &self,
        winner: Address,
        parts: &[(&Order, U256)],
        margin_bps: i32,
    ) -> Result<Vec<Bid>> {
        let mut bids = vec![self.devnet.bid(winner, parts, margin_bps)?];
        for (rival, extra_bps) in self.rivals.iter().zip(RIVAL_MARGINS_BPS) {
            bids.push(self.devnet.bid(rival.address, parts, margin_bps + extra_bps)?);
        }
        Ok(bids)
    }

    /// Publishes an auction, as a round about the first of its bids.
    pub(super) fn publish(&self, mut orders: Vec<Order>, bids: Vec<Bid>) -> Result<Round> {
        if orders[0].request.environment == Environment::Production {
            orders.push(self.resting_order.clone());
        }
        let bid = bids[0].clone();
        Ok(Round { auction: self.devnet.publish_auction(orders, bids)?, bid })
    }

    pub(super) fn call(&self, round: &Round) -> Bytes {
        self.devnet.settle_call(&round.bid, round.auction.id)
    }

    /// The transaction that takes the round's bid straight to its settlement contract.
    pub(super) fn direct(&self, round: &Round) -> Transaction {
        Transaction::new(round.auction.environment.settlement(), self.call(round))
    }

    /// The transaction that takes a `settle()` call through one wrapper.
    pub(super) fn wrapped(&self, call: Bytes) -> Transaction {
        let chain = Bytes::from_static(&[0, 0]);
        Transaction::call(self.wrappers[0], abi::wrappedSettleCall { settleCall: call, chain })
    }

    /// Places an order, which the usual solver wins and settles directly.
    pub(super) fn trade(&self, request: OrderRequest) -> Result<Scenario> {
        self.settle(&self.round(request)?)
    }

    pub(super) fn settle(&self, round: &Round) -> Result<Scenario> {
        self.land(round, &self.solver, &self.direct(round))
    }

    /// Sends a transaction that executes the round's bid, and lets the API index it.
    pub(super) fn land(&self, round: &Round, from: &Account, tx: &Transaction) -> Result<Scenario> {
        self.land_fills(round, &round.bid.fills, from, tx)
    }

    /// The same for a transaction that executes `fills`, whatever the bid was.
    pub(super) fn land_fills(
        &self,
        round: &Round,
        fills: &[Fill],
        from: &Account,
        tx: &Transaction,
    ) -> Result<Scenario> {
        let receipt = self.devnet.node.execute(from, tx)?;
        self.devnet.index_trades(&receipt, fills)?;
        self.devnet.link_settlement(&round.auction, &round.bid, receipt.transaction_hash)?;
        round.describe(&receipt, fills)
    }
}

impl Round {
    pub(super) fn describe(&self, receipt: &Receipt, fills: &[Fill]) -> Result<Scenario> {
        Ok(Scenario {
            winner: Some(self.bid.solver),
            auction_id: Some(self.auction.id),
            score: Some(self.auction.ranking[self.auction.position(&self.bid)?].score),
            ..describe(receipt, fills)
        })
    }
}

/// A scenario with no competition record. The table of scripts supplies its name and honesty.
pub(super) fn describe(receipt: &Receipt, fills: &[Fill]) -> Scenario {
    let mut order_uids: Vec<_> = fills.iter().map(|fill| fill.order.uid).collect();
    order_uids.dedup();
    Scenario {
        name: "",
        honest: true,
        tx: receipt.transaction_hash,
        block: receipt.block(),
        succeeded: receipt.succeeded(),
        sender: receipt.from,
        winner: None,
        auction_id: None,
        score: None,
        order_uids,
        trades: fills.iter().filter(|_| receipt.succeeded()).map(Trade::from).collect(),
    }
}
