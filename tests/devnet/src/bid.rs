//! A solver's proposal: prices, and the fills that follow from them.

use std::collections::BTreeMap;

use alloy_primitives::{Address, U256};
use anyhow::Result;

use crate::Devnet;
use crate::addresses::wrapped;
use crate::fees::{Execution, Policy};
use crate::math::{add_bps, mul_div_up};
use crate::order::{Kind, Order};

/// One solution of one solver. Change a copy to settle something other than what was bid.
#[derive(Clone, Debug)]
pub struct Bid {
    /// Who bids.
    pub solver: Address,
    /// The trades, in calldata order.
    pub fills: Vec<Fill>,
    /// Uniform prices before fees. Native buys use the price of WETH.
    pub prices: BTreeMap<Address, U256>,
    /// Whether fills go through a pool where there is one. The rest come from the buffers.
    pub uses_pools: bool,
}

/// One trade, with the fees charged on it.
#[derive(Clone, Debug)]
pub struct Fill {
    /// The order filled.
    pub order: Order,
    /// What leaves the owner, fees included.
    pub sold: U256,
    /// What is paid out, after fees.
    pub received: U256,
    /// In the surplus token: the buy token of a sell order, the sell token of a buy order.
    pub protocol_fee: U256,
    /// In the surplus token.
    pub partner_fee: U256,
    /// In the sell token.
    pub network_fee: U256,
}

impl Fill {
    /// A fill of exactly these amounts, on which nothing is charged.
    pub fn without_fees(order: &Order, sold: U256, received: U256) -> Self {
        let (protocol_fee, partner_fee, network_fee) = Default::default();
        Self { order: order.clone(), sold, received, protocol_fee, partner_fee, network_fee }
    }

    pub(crate) fn at_prices(
        order: &Order,
        amount: U256,
        (sell_price, buy_price): (U256, U256),
        network_fee: U256,
    ) -> Self {
        let (sold, received) = match order.request.kind {
            Kind::Sell => (amount, mul_div_up(amount - network_fee, sell_price, buy_price)),
            Kind::Buy => (amount * buy_price / sell_price + network_fee, amount),
        };
        let mut execution = Execution { order, sold, received };
        let fees = execution.charge();
        let mut fill = Self::without_fees(order, execution.sold, execution.received);
        fill.network_fee = network_fee;
        for (policy, fee) in order.policies.iter().zip(fees) {
            match policy {
                Policy::Partner(_) => fill.partner_fee += fee,
                _ => fill.protocol_fee += fee,
            }
        }
        fill
    }

    /// The amount on the order's exact side.
    pub fn executed(&self) -> U256 {
        match self.order.request.kind {
            Kind::Sell => self.sold,
            Kind::Buy => self.received,
        }
    }

    pub(crate) fn execution(&self) -> Execution<'_> {
        Execution { order: &self.order, sold: self.sold, received: self.received }
    }
}

impl Bid {
    /// One entry for each order, as a competition record has them.
    pub(crate) fn totals(&self) -> Vec<Execution<'_>> {
        let mut totals: Vec<Execution> = Vec::new();
        for fill in &self.fills {
            match totals.iter_mut().find(|total| total.order.uid == fill.order.uid) {
                Some(total) => {
                    total.sold += fill.sold;
                    total.received += fill.received;
                }
                None => totals.push(fill.execution()),
            }
        }
        totals
    }
}

impl Devnet {
    /// Bids to fill each order by the given amount of its exact side, `margin_bps` worse than the
    /// market. The first order that trades a token sets its price.
    pub fn bid(&self, solver: Address, parts: &[(&Order, U256)], margin_bps: i32) -> Result<Bid> {
        let mut bid = Bid { solver, fills: Vec::new(), prices: BTreeMap::new(), uses_pools: true };
        for &(order, amount) in parts {
            let (sell, buy) = (order.request.sell_token, wrapped(order.request.buy_token));
            let (put, got) = self.market.swap_amounts((sell, buy), order.request.kind, amount)?;
            let got = add_bps(got, -margin_bps);
            let sell_price = match (bid.prices.get(&sell), bid.prices.get(&buy)) {
                (Some(&sell_price), _) => sell_price,
                (None, Some(&buy_price)) => buy_price * got / put,
                (None, None) => self.market.native_price(sell)?,
            };
            bid.prices.insert(sell, sell_price);
            let buy_price = *bid.prices.entry(buy).or_insert(mul_div_up(sell_price, put, got));
            bid.fills.push(Fill::at_prices(
                order,
                amount,
                (sell_price, buy_price),
                order.quote.fee,
            ));
        }
        Ok(bid)
    }
}
