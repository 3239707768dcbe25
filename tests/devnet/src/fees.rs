//! Fee policies: which apply, charging them, reading them back, and the score (CIP-38).

use alloy_primitives::U256;

use crate::math::{WAD, mul_div_up, mul_factor};
use crate::order::{Kind, Order};

pub(crate) const GAS_PER_TRADE: u64 = 210_000;
pub(crate) const GAS_PRICE: u64 = 48_000_000;
pub(crate) const SURPLUS_FACTOR: f64 = 0.5;
pub(crate) const MAX_VOLUME_FACTOR: f64 = 0.0098;
const VOLUME_FACTOR: f64 = 0.0002;

/// The price a trader was shown.
#[derive(Clone, Copy, Debug)]
pub struct Quote {
    /// The amount in.
    pub sell_amount: U256,
    /// The amount out, before the network fee.
    pub buy_amount: U256,
    /// The network fee, in the sell token.
    pub fee: U256,
    /// The sell token's native price.
    pub sell_token_price: U256,
}

impl Quote {
    pub(crate) fn new((sell_amount, buy_amount): (U256, U256), sell_token_price: U256) -> Self {
        let fee = U256::from(GAS_PER_TRADE * GAS_PRICE) * WAD / sell_token_price;
        Self { sell_amount, buy_amount, fee, sell_token_price }
    }

    /// The amounts in and out with the network fee taken on the side that is not exact.
    fn after_fee(&self, kind: Kind) -> (U256, U256) {
        let Self { sell_amount, buy_amount, fee, .. } = *self;
        match kind {
            Kind::Sell => (sell_amount, buy_amount - fee * buy_amount / sell_amount),
            Kind::Buy => (sell_amount + fee, buy_amount),
        }
    }
}

/// A rule for one fee. The first two take half the gain, up to 0.98 % of the volume.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Policy {
    /// On the gain over the limit.
    Surplus,
    /// On the gain over the quote.
    PriceImprovement,
    /// The protocol's share of the volume.
    Volume(f64),
    /// The partner's share of the volume.
    Partner(f64),
}

/// The policies of the published fee schedule.
pub(crate) fn schedule(order: &Order) -> Vec<Policy> {
    let mut policies = Vec::new();
    if !order.request.market_class {
        let (quoted_in, quoted_out) = order.quote.after_fee(order.request.kind);
        let out_of_market = order.sell_amount * quoted_out < quoted_in * order.buy_amount;
        policies.push(if out_of_market { Policy::Surplus } else { Policy::PriceImprovement });
        policies.push(Policy::Volume(VOLUME_FACTOR));
    }
    if order.request.partner_fee_bps > 0 {
        policies.push(Policy::Partner(f64::from(order.request.partner_fee_bps) / 10_000.0));
    }
    policies
}

/// An order with the amounts it trades.
#[derive(Clone, Copy)]
pub(crate) struct Execution<'a> {
    pub(crate) order: &'a Order,
    pub(crate) sold: U256,
    pub(crate) received: U256,
}

impl Execution<'_> {
    /// Takes each policy's fee from the trader, first to last, and returns the fees.
    pub(crate) fn charge(&mut self) -> Vec<U256> {
        let mut fees = Vec::new();
        for &policy in &self.order.policies {
            let fee = self.fee(policy, |factor| factor, |factor| factor);
            match self.order.request.kind {
                Kind::Sell => self.received -= fee,
                Kind::Buy => self.sold += fee,
            }
            fees.push(fee);
        }
        fees
    }

    /// The fees that amounts after fees imply, in the order of the policies.
    pub(crate) fn read_back(mut self) -> Vec<U256> {
        let kind = self.order.request.kind;
        let of_net_gain = |factor: f64| factor / (1.0 - factor);
        let of_net_volume = |factor: f64| match kind {
            Kind::Sell => factor / (1.0 - factor),
            Kind::Buy => factor / (1.0 + factor),
        };
        let mut fees = Vec::new();
        for &policy in self.order.policies.iter().rev() {
            let fee = self.fee(policy, of_net_gain, of_net_volume);
            match kind {
                Kind::Sell => self.received += fee,
                Kind::Buy => self.sold -= fee,
            }
            fees.insert(0, fee);
        }
        fees
    }

    /// Surplus plus fees, in wei.
    pub(crate) fn score(self, buy_token_price: U256) -> U256 {
        let total = self.surplus() + self.read_back().into_iter().sum::<U256>();
        let in_buy_token = match self.order.request.kind {
            Kind::Sell => total,
            Kind::Buy => total * self.order.buy_amount / self.order.sell_amount,
        };
        in_buy_token * buy_token_price / WAD
    }

    pub(crate) fn surplus(self) -> U256 {
        self.gain_over((self.order.sell_amount, self.order.buy_amount))
    }

    fn fee(
        self,
        policy: Policy,
        gain_factor: impl Fn(f64) -> f64,
        volume_factor: impl Fn(f64) -> f64,
    ) -> U256 {
        let volume = match self.order.request.kind {
            Kind::Sell => self.received,
            Kind::Buy => self.sold,
        };
        let gain = match policy {
            Policy::Volume(factor) | Policy::Partner(factor) => {
                return mul_factor(volume, volume_factor(factor));
            }
            Policy::Surplus => self.surplus(),
            Policy::PriceImprovement => self.gain_over(self.quoted_limits()),
        };
        let cap = mul_factor(volume, volume_factor(MAX_VOLUME_FACTOR));
        mul_factor(gain, gain_factor(SURPLUS_FACTOR)).min(cap)
    }

    fn gain_over(self, (sell, buy): (U256, U256)) -> U256 {
        match self.order.request.kind {
            Kind::Sell => self.received.saturating_sub(mul_div_up(self.sold, buy, sell)),
            Kind::Buy => (sell * self.received / buy).saturating_sub(self.sold),
        }
    }

    /// The signed limits, tightened to the quote where that is better.
    fn quoted_limits(self) -> (U256, U256) {
        let Order { sell_amount, buy_amount, ref quote, ref request, .. } = *self.order;
        let (quoted_in, quoted_out) = quote.after_fee(request.kind);
        match request.kind {
            Kind::Sell => (sell_amount, buy_amount.max(quoted_out * sell_amount / quoted_in)),
            Kind::Buy => (sell_amount.min(quoted_in * buy_amount / quoted_out), buy_amount),
        }
    }
}
