//! The policies that an order gets under a fee schedule.
//!
//! In the order charged, a limit order pays:
//!
//! 1. A share of its improvement over the quote, or of its surplus if it was placed out of market,
//!    but at most a share of its volume.
//! 2. A share of its volume, which is lower between correlated tokens.
//! 3. The partner fees that its app data names.
//!
//! The shares of each date are in `eras`. The configuration in force is private, so a derived list
//! is a candidate until a score confirms it.

use std::fmt;

use alloy_primitives::U256;
use serde::{Deserialize, Serialize};

use super::fees::{Policy, Quote};
use super::math::wide_mul;
use super::network::Network;
use super::order::{Amounts, Kind, Order};

const MAX_PARTNER_BPS: u64 = 100;
const BPS: f64 = 10_000.0;

/// A fee of `factor` times a trader's gain, but at most `max_volume_factor` times the volume.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
#[cfg_attr(feature = "schemas", derive(schemars::JsonSchema))]
pub(crate) struct GainFee {
    pub(crate) factor: f64,
    pub(crate) max_volume_factor: f64,
}

/// The protocol's own fees at some date.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Schedule<'a> {
    pub(crate) name: &'a str,
    /// Whether a user gave it.
    pub(crate) is_added: bool,
    /// On the surplus of an order whose quote did not meet its limit.
    pub(crate) out_of_market: Option<GainFee>,
    /// On any other order's improvement over its quote.
    pub(crate) in_market: Option<GainFee>,
    /// Each rate that a pair may pay, the usual one first. Which pairs pay which is private.
    pub(crate) volume_factors: &'a [f64],
}

/// Where a list of policies comes from. Its text completes "recomputes with …".
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) enum FeeRule {
    Published,
    /// No chain had a protocol fee yet.
    BeforeFees,
    /// The order signed a fee for gas, and such orders paid no other.
    SignedFee,
    Schedule {
        name: String,
        is_added: bool,
    },
    /// A fill on the fast path keeps only the policies on volume.
    FastPath,
    /// The owner is on the protocol's private list of exemptions, which does not bind partners.
    Exempt,
    NoFees,
}

impl FeeRule {
    /// Whether the list holds without a score to confirm it.
    pub(crate) fn is_certain(&self) -> bool {
        matches!(self, Self::Published | Self::BeforeFees | Self::SignedFee)
    }

    /// Whether it departs from the schedule, so that only a score can show that it applied.
    pub(crate) fn is_exception(&self) -> bool {
        matches!(self, Self::FastPath | Self::Exempt | Self::NoFees)
    }
}

impl fmt::Display for FeeRule {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Published => f.write_str("the fee policies that the API publishes"),
            Self::BeforeFees => f.write_str("no protocol fee, as before January 2024"),
            Self::SignedFee => f.write_str("no protocol fee, as for any order with a signed fee"),
            Self::Schedule { name, is_added: false } => write!(f, "the fee schedule of {name}"),
            Self::Schedule { name, .. } => write!(f, "the added fee schedule \"{name}\""),
            Self::FastPath => f.write_str("fees on volume alone, as on the fast path"),
            Self::Exempt => f.write_str("partner fees alone"),
            Self::NoFees => f.write_str("no fees"),
        }
    }
}

/// Only limit orders pay the protocol's own fees. An order without a class is one.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "lowercase")]
pub(crate) enum Class {
    #[default]
    Limit,
    Market,
    Liquidity,
}

/// The ways of trading that an order's app data asks for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Modes {
    /// The quote's winner may fill it before any auction.
    pub(crate) fast_path: bool,
    /// It waits for a common batch, and pays the protocol no fee on volume.
    pub(crate) wait_for_cow: bool,
}

impl Modes {
    pub(crate) const NONE: Self = Self { fast_path: false, wait_for_cow: false };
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

impl Policies {
    /// No fee of any kind.
    pub(crate) const NONE: Self = Self { list: Vec::new(), partners: Some(0) };

    /// What a fill on the fast path pays of these.
    pub(crate) fn on_volume_only(&self) -> Self {
        let is_on_volume = |policy: &&Policy| matches!(policy, Policy::Volume { .. });
        let partners = |count| self.list.iter().rev().take(count).filter(is_on_volume).count();
        Self {
            list: self.list.iter().filter(is_on_volume).copied().collect(),
            partners: self.partners.map(partners),
        }
    }
}

/// All that decides an order's policies under a schedule.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Payer<'a> {
    pub(crate) network: Network,
    pub(crate) order: &'a Order,
    pub(crate) class: Class,
    pub(crate) quote: Option<Quote>,
    /// `None` where the app data is unknown.
    pub(crate) partner_fees: Option<&'a [PartnerFee]>,
    pub(crate) modes: Modes,
}

impl Payer<'_> {
    /// The lists that a schedule allows, the likeliest first.
    pub(crate) fn policies(&self, schedule: &Schedule<'_>) -> Vec<Policies> {
        let order = self.order;
        if self.class != Class::Limit {
            return vec![self.with_partners([])];
        }
        let on_gain = match self.quote.filter(|it| is_in_market(order.kind, order.limits, it)) {
            Some(quote) => schedule.in_market.map(|GainFee { factor, max_volume_factor }| {
                Policy::PriceImprovement { factor, max_volume_factor, quote }
            }),
            None => schedule.out_of_market.map(|GainFee { factor, max_volume_factor }| {
                Policy::Surplus { factor, max_volume_factor }
            }),
        };
        // By default an order that sells and buys one token pays no volume fee.
        let is_same_token =
            self.network.wrap(order.sell_token) == self.network.wrap(order.buy_token);
        let is_free =
            is_same_token || self.modes.wait_for_cow || schedule.volume_factors.is_empty();
        let factors =
            is_free.then_some(0.0).into_iter().chain(schedule.volume_factors.iter().copied());
        let with_factor = |factor: f64| {
            let on_volume = (factor > 0.0).then_some(Policy::Volume { factor });
            self.with_partners(on_gain.into_iter().chain(on_volume))
        };
        factors.map(with_factor).collect()
    }

    /// The protocol's `own` policies, followed by the partners'.
    pub(crate) fn with_partners(&self, own: impl IntoIterator<Item = Policy>) -> Policies {
        // What the autopilot uses for an order without a stored quote.
        let stand_in =
            Quote { sell: self.order.limits.sell, buy: U256::ZERO, fee: self.order.fee_amount };
        let granted = self.partner_fees.unwrap_or(&[]);
        let partners = partner_policies(granted, self.quote.unwrap_or(stand_in), MAX_PARTNER_BPS);
        Policies {
            list: own.into_iter().chain(partners).collect(),
            partners: self.partner_fees.map(<[_]>::len),
        }
    }
}

/// Whether the quote, after its network fee, met the order's limit:
/// `limit sell · quoted buy ≥ quoted sell · limit buy`.
pub(crate) fn is_in_market(kind: Kind, limits: Amounts, quote: &Quote) -> bool {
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
