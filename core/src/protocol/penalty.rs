//! The cap on an order's penalty (CIP-87): a share of its volume, within a bound in dollars.
//!
//! ```text
//! cap = min(⌊volume · ppm / 10^6⌋, bound)
//! ```
//!
//! This follows the autopilot where it departs from the CIP's text: the volume is the signed amount
//! on the order's own side, at the auction's prices.

use alloy_primitives::{Address, U256, uint};

use super::math::{E18, MathError, mul_div_down, wide_mul_div_down, wide_mul_div_up};
use super::network::Network;
use super::score::Fill;

pub(crate) const MILLION: U256 = uint!(1_000_000_U256);
/// The share for a pair of correlated tokens, in millionths.
pub(crate) const CORRELATED_PPM: u32 = 10;
/// No order's cap is above this many dollars.
pub(crate) const BOUND_USD: f64 = 20.0;
/// The version of the autopilot whose rule this is.
pub(crate) const REFERENCE_COMMIT: &str =
    "cowprotocol/services@d4bc7947eb49992ed1d71bb93514211f546c7ca9";

/// What CIP-87 sets for one chain.
pub(crate) struct Defaults {
    /// The share of an order's volume, in millionths.
    pub(crate) ppm: u32,
    /// Whether a published cap has borne the factor out.
    pub(crate) is_verified: bool,
    /// The dollar token whose price converts the bound. Only Ethereum's is known for certain.
    pub(crate) usd_token: Address,
    pub(crate) usd_decimals: u8,
}

impl Defaults {
    pub(crate) fn of(network: Network) -> Option<Self> {
        let chain = network.chain();
        let incentives = chain.incentives?;
        let usd = chain.stablecoins.first()?;
        Some(Self {
            ppm: incentives.order_cap_ppm,
            is_verified: incentives.is_order_cap_verified,
            usd_token: usd.token,
            usd_decimals: usd.decimals,
        })
    }
}

/// A sum of dollars in atoms of a dollar token, worked out in doubles: `round(usd · 10^decimals)`.
pub(crate) fn usd_atoms(usd: f64, decimals: u8) -> U256 {
    U256::saturating_from(
        (usd * f64::from(U256::from(10).saturating_pow(U256::from(decimals)))).round(),
    )
}

/// The bound in wei: `⌊usd_atoms · usd_price / 10^18⌋`, or 2^256 − 1 if that overflows.
pub(crate) fn bound(usd_atoms: U256, usd_price: U256) -> U256 {
    mul_div_down(usd_atoms, usd_price, E18).unwrap_or(U256::MAX)
}

/// An order's worth in wei, `⌊amount · price / 10^18⌋`, unless that overflows.
pub(crate) fn volume(amount: U256, price: U256) -> Option<U256> {
    mul_div_down(amount, price, E18).ok()
}

/// The cap before the bound, `⌊volume · ppm / 10^6⌋`, unless that overflows.
pub(crate) fn volume_cap(volume: U256, ppm: u32) -> Option<U256> {
    mul_div_down(volume, U256::from(ppm), MILLION).ok()
}

/// The lower of the two. An order that cannot be valued gets the bound, not zero.
pub(crate) fn cap(volume_cap: Option<U256>, bound: Option<U256>) -> Option<U256> {
    volume_cap.into_iter().chain(bound).min()
}

/// An order's cap for a bid that fills a part of it: `⌊cap · filled / signed⌋`, on its fixed side.
pub(crate) fn scaled(cap: U256, fill: &Fill) -> Result<U256, MathError> {
    let whole = fill.limits.fixed_side(fill.kind);
    wide_mul_div_down(cap, fill.executed.fixed_side(fill.kind).min(whole), whole)
}

/// The lowest price of the dollar token at which the bound allows `cap`: `⌈cap · 10^18 / usd_atoms⌉`.
pub(crate) fn minimum_usd_price(cap: U256, usd_atoms: U256) -> Option<U256> {
    wide_mul_div_up(cap, E18, usd_atoms).ok()
}
