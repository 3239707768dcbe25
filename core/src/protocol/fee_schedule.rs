//! The policies that an order gets under the published fee schedule.
//!
//! The schedule is that of CoW's documentation ("Fees"). In the order charged, a limit order pays:
//!
//! 1. Half of its improvement over the quote, or of its surplus if it was placed out of market, but
//!    at most 0.98 % of its volume.
//! 2. 2 basis points of its volume, or 0.3 between correlated tokens.
//! 3. The partner fees that its app data names.
//!
//! The configuration in force is private, so a derived list is a candidate until a score confirms it.

use alloy_primitives::U256;
use serde::Deserialize;

use super::fees::{Policy, Quote};
use super::math::wide_mul;
use super::network::Network;
use super::order::{Amounts, Kind, Order};

const GAIN_FACTOR: f64 = 0.5;
const GAIN_MAX_VOLUME_FACTOR: f64 = 0.0098;
/// The standard factor, and the one for the private sets of correlated tokens.
const VOLUME_FACTORS: [f64; 2] = [0.0002, 0.00003];
const MAX_PARTNER_BPS: u64 = 100;
const BPS: f64 = 10_000.0;

/// Only limit orders pay the protocol's own fees. Every order placed today is one.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "lowercase")]
pub(crate) enum Class {
    #[default]
    Limit,
    Market,
    Liquidity,
}

/// A fee that an order's app data grants to the integrator.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum PartnerFee {
    Volume { bps: u64 },
    Surplus { bps: u64, max_volume_bps: u64 },
    PriceImprovement { bps: u64, max_volume_bps: u64 },
}

/// An order's policies in the order charged: the protocol's, then its partners'.
#[derive(Clone, Debug, Default, PartialEq)]
pub(crate) struct Policies {
    pub(crate) list: Vec<Policy>,
    /// How many at the end are partners'. Only the app data tells.
    pub(crate) partners: Option<usize>,
}

/// The lists that the schedule allows for an order, the likeliest first.
///
/// `partner_fees` is `None` where the app data is unknown.
pub(crate) fn derive(
    network: Network,
    order: &Order,
    class: Class,
    quote: Option<Quote>,
    partner_fees: Option<&[PartnerFee]>,
) -> Vec<Policies> {
    // What the autopilot uses for an order without a stored quote.
    let stand_in = Quote { sell: order.limits.sell, buy: U256::ZERO, fee: order.fee_amount };
    let partner_policies = partner_policies(
        partner_fees.unwrap_or_default(),
        quote.unwrap_or(stand_in),
        MAX_PARTNER_BPS,
    );
    let with_partners = |own: &[Policy]| Policies {
        list: [own, &partner_policies].concat(),
        partners: partner_fees.map(<[_]>::len),
    };
    if class != Class::Limit {
        return vec![with_partners(&[])];
    }
    let factor = GAIN_FACTOR;
    let max_volume_factor = GAIN_MAX_VOLUME_FACTOR;
    let of_gain = match quote.filter(|quote| is_in_market(order.kind, order.limits, quote)) {
        Some(quote) => Policy::PriceImprovement { factor, max_volume_factor, quote },
        None => Policy::Surplus { factor, max_volume_factor },
    };
    // By default an order that sells and buys one token pays no volume fee.
    let is_same_token = network.wrap(order.sell_token) == network.wrap(order.buy_token);
    let with_volume_fee =
        VOLUME_FACTORS.map(|factor| with_partners(&[of_gain, Policy::Volume { factor }]));
    is_same_token.then(|| with_partners(&[of_gain])).into_iter().chain(with_volume_fee).collect()
}

/// Whether the quote, after its network fee, met the order's limit:
/// `limit sell · quoted buy ≥ quoted sell · limit buy`.
fn is_in_market(kind: Kind, limits: Amounts, quote: &Quote) -> bool {
    quote
        .net(kind)
        .is_ok_and(|net| wide_mul(limits.sell, net.buy) >= wide_mul(net.sell, limits.buy))
}

/// The policies for an order's partner fees.
///
/// Their volume factors are cut so that together they compound to no more than `cap_bps`: each is
/// `min(asked, (1 + cap) / (1 + granted so far) − 1)`.
pub(super) fn partner_policies(fees: &[PartnerFee], quote: Quote, cap_bps: u64) -> Vec<Policy> {
    let mut granted = 0;
    let mut capped = |bps: u64| {
        let room = cap_bps - granted;
        let factor = (bps as f64 / BPS).min(room as f64 / (BPS + granted as f64));
        granted += bps.min(room);
        factor
    };
    let share = |bps: u64| bps.min(9999) as f64 / BPS;
    let policy = |fee: &PartnerFee| match *fee {
        PartnerFee::Volume { bps } => Policy::Volume { factor: capped(bps) },
        PartnerFee::Surplus { bps, max_volume_bps } => {
            Policy::Surplus { factor: share(bps), max_volume_factor: capped(max_volume_bps) }
        }
        PartnerFee::PriceImprovement { bps, max_volume_bps } => Policy::PriceImprovement {
            factor: share(bps),
            max_volume_factor: capped(max_volume_bps),
            quote,
        },
    };
    fees.iter().map(policy).collect()
}
