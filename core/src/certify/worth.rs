//! Which prices may value one trade, in the chain's coin and in dollars.

use alloy_primitives::{Address, U256, U512};

use super::gather::Case;
use crate::facts::dollars::{DollarRate, DollarSource, Usd};
use crate::facts::settlement::fills::Fill;
use crate::protocol::math;
use crate::protocol::network::Network;
use crate::protocol::order::{Amounts, Kind, Order};

/// An auction's prices are not used for a trade if they value one side, before fees, at more than
/// this many times the other.
const MAX_PRICE_MISMATCH: u64 = 3;

/// The prices of one trade's two tokens.
pub(super) struct Worth {
    /// What was traded before any known fee, which is the market's own rate.
    pub(super) before_fees: Amounts,
    /// The auction's prices are far from that rate.
    is_mismatched: bool,
    /// The rates of the sell token and the buy token.
    sell: Option<DollarRate>,
    buy: Option<DollarRate>,
    /// The rate of wei.
    pub(super) coin: Option<DollarRate>,
    value: Option<(Usd, DollarSource)>,
}

impl Worth {
    /// `fees` are all that the fill paid, in its order's surplus token.
    pub(super) fn new(case: &Case<'_>, fill: &Fill<'_>, fees: Option<U256>) -> Self {
        let network = case.network;
        let trade = &fill.trade;
        let mut before_fees = trade.executed;
        match fill.order.as_ref().map(|order| order.kind).zip(fees) {
            Some((Kind::Sell, fees)) => before_fees.buy = before_fees.buy.saturating_add(fees),
            Some((Kind::Buy, fees)) => before_fees.sell = before_fees.sell.saturating_sub(fees),
            None => {}
        }
        let price = |token| fill.price(network, token);
        let prices = price(trade.sell_token).zip(price(trade.buy_token));
        let is_mismatched = prices.is_some_and(|(sell_price, buy_price)| {
            let sold = math::wide_mul(before_fees.sell, sell_price);
            let bought = math::wide_mul(before_fees.buy, buy_price);
            sold.max(bought) / U512::from(MAX_PRICE_MISMATCH) > sold.min(bought)
        });
        let coin = DollarRate::of_coin(network, price).or(case.pool_coin_rate);
        let stable = |token| DollarRate::of_stablecoin(network, token);
        // Of mismatched prices either may be the wrong one, even the dollar token's.
        let has_stable_side = stable(trade.sell_token).or(stable(trade.buy_token)).is_some();
        let coin = coin.filter(|_| !(is_mismatched && has_stable_side));
        let by_auction = |token| {
            let is_trusted = !is_mismatched || is_coin(network, token);
            let of_coin = case.pool_coin_rate.and(is_coin(network, token).then_some(math::E18));
            coin?.at_price(price(token).or(of_coin).filter(|_| is_trusted)?)
        };
        let (sell, buy) = match (by_auction(trade.sell_token), by_auction(trade.buy_token)) {
            (None, None) => (stable(trade.sell_token), stable(trade.buy_token)),
            priced => priced,
        };
        let side = |rate: Option<DollarRate>, atoms| Some((rate?.value(atoms)?, rate?.source));
        Self {
            before_fees,
            is_mismatched,
            // A token without a rate of its own gets that of the trade.
            sell: sell.or_else(|| buy?.exchanged(before_fees.buy, before_fees.sell)),
            buy: buy.or_else(|| sell?.exchanged(before_fees.sell, before_fees.buy)),
            coin,
            value: side(sell, trade.executed.sell).or_else(|| side(buy, trade.executed.buy)),
        }
    }

    /// The size of the trade: what was sold, or if only the other token has a price, what was bought.
    pub(super) fn value(&self) -> Option<(Usd, DollarSource)> {
        self.value
    }

    /// The rate of the token in which the order's surplus and fees are counted.
    pub(super) fn surplus_rate(&self, kind: Kind) -> Option<DollarRate> {
        match kind {
            Kind::Sell => self.buy,
            Kind::Buy => self.sell,
        }
    }

    /// Whether the trade contradicts the auction's price of the order's surplus token.
    pub(super) fn is_price_refuted(&self, network: Network, order: &Order) -> bool {
        // The chain's own coin is the unit, so then it is the other token's price that is wrong.
        self.is_mismatched && !is_coin(network, order.surplus_token())
    }
}

fn is_coin(network: Network, token: Address) -> bool {
    network.wrap(token) == network.chain().wrapped_native
}
