//! Small settlements on demand, for tests and benchmarks that need many or need them later.

use alloy_primitives::{B256, U256};
use anyhow::Result;

use crate::addresses::{SETTLEMENT, USDC, WETH};
use crate::math::add_bps;
use crate::{Account, Devnet, Fill, Order, OrderRequest, Transaction, units};

impl Devnet {
    /// Has `solver` win and settle `amount` of an order that has been placed.
    pub fn fill(&self, solver: &Account, order: &Order, amount: U256) -> Result<Fill> {
        let bid = self.bid(solver.address, &[(order, amount)], 0)?;
        let auction = self.publish_auction(vec![order.clone()], vec![bid.clone()])?;
        let call = Transaction::new(SETTLEMENT, self.settle_call(&bid, auction.id));
        let receipt = self.node.execute(solver, &call)?;
        self.index_trades(&receipt, &bid.fills)?;
        self.link_settlement(&auction, &bid, receipt.transaction_hash)?;
        Ok(bid.fills[0].clone())
    }

    /// Wins and settles an auction of one order, paying `short_bps` less than the bid.
    pub fn settle_plain(&self, short_bps: i32) -> Result<B256> {
        let cast = || anyhow::Ok((self.trader("regular")?, self.solver("regular solver")?));
        let (trader, solver) = match self.regulars.get() {
            Some(regulars) => regulars,
            None => cast().map(|regulars| self.regulars.get_or_init(|| regulars))?,
        };
        let request = OrderRequest::sell(trader, units(0.01, 18), WETH, USDC);
        let order = self.place_order(OrderRequest { slippage_bps: 100, ..request })?;
        let bid = self.bid(solver.address, &[(&order, order.amount())], 0)?;
        let auction = self.publish_auction(vec![order], vec![bid.clone()])?;
        let mut actual = bid.clone();
        actual.fills[0].received = add_bps(actual.fills[0].received, -short_bps);
        let call = Transaction::new(SETTLEMENT, self.settle_call(&actual, auction.id));
        let receipt = self.node.execute(solver, &call)?;
        self.index_trades(&receipt, &actual.fills)?;
        self.link_settlement(&auction, &bid, receipt.transaction_hash)?;
        Ok(receipt.transaction_hash)
    }
}
