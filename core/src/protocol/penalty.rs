//! The cap on an order's penalty (CIP-87): a share of its volume, within a bound in dollars.
//!
//! This follows the autopilot where it departs from the CIP's text: the volume is the signed amount
//! on the order's own side, at the auction's prices.

use alloy_primitives::{Address, U256, address, uint};

use super::math::{E18, mul_div_down, wide_mul_div_up};
use super::network::Network;

pub(crate) const MILLION: U256 = uint!(1_000_000_U256);
pub(crate) const CORRELATED_PPM: u32 = 10;
pub(crate) const BOUND_USD: f64 = 20.0;
/// The version of the autopilot whose rule this is.
pub(crate) const REFERENCE_COMMIT: &str =
    "cowprotocol/services@d4bc7947eb49992ed1d71bb93514211f546c7ca9";

/// What CIP-87 sets for one chain.
pub(crate) struct Defaults {
    pub(crate) ppm: u32,
    /// Whether a published cap has borne the factor out.
    pub(crate) is_verified: bool,
    /// The dollar token whose price converts the bound. Only Ethereum's is known for certain.
    pub(crate) usd_token: Address,
    pub(crate) usd_decimals: u8,
}

impl Defaults {
    pub(crate) fn of(network: Network) -> Option<Self> {
        use Network::*;
        let (ppm, is_verified, usd_token) = match network {
            Mainnet => (400, false, address!("0xa0b86991c6218b36c1d19d4a2e9eb0ce3606eb48")),
            Arbitrum => (100, true, address!("0xaf88d065e77c8cc2239327c5edb3a432268e5831")),
            Base => (200, true, address!("0x833589fcd6edb6e08f4c7c32d4f71b54bda02913")),
            Gnosis => (300, true, address!("0xddafbb505ad214d7b80b1f830fccc89b60fb7a83")),
            Polygon => (300, false, address!("0x3c499c542cef5e3811e1192ce70d8cc03d5c3359")),
            Avalanche => (200, true, address!("0xb97ef9ef8734c71904d8002f8b6bc66dd9c48a6e")),
            Bnb => (100, true, address!("0x8ac76a51cc950d9822d68b83fe1ad97b32cd580d")),
            Linea => (200, false, address!("0x176211869ca2b568f2a7d4ee941e073a821ee1ff")),
            Ink => (100, false, address!("0x2d270e6886d130d724215a266106e6832161eaed")),
            Plasma => (100, false, address!("0xb8ce59fc3717ada4c02eadf9682a9e934f625ebb")),
            Sepolia => return None,
        };
        Some(Self {
            ppm,
            is_verified,
            usd_token,
            usd_decimals: if network == Bnb { 18 } else { 6 },
        })
    }
}

/// A sum of dollars in atoms of a dollar token, worked out in doubles.
pub(crate) fn usd_atoms(usd: f64, decimals: u8) -> U256 {
    U256::saturating_from(
        (usd * f64::from(U256::from(10).saturating_pow(U256::from(decimals)))).round(),
    )
}

/// The bound in wei.
pub(crate) fn bound(usd_atoms: U256, usd_price: U256) -> U256 {
    mul_div_down(usd_atoms, usd_price, E18).unwrap_or(U256::MAX)
}

/// An order's worth in wei, unless that overflows.
pub(crate) fn volume(amount: U256, price: U256) -> Option<U256> {
    mul_div_down(amount, price, E18).ok()
}

/// The cap before the bound, unless that overflows.
pub(crate) fn volume_cap(volume: U256, ppm: u32) -> Option<U256> {
    mul_div_down(volume, U256::from(ppm), MILLION).ok()
}

/// The lower of the two. An order that cannot be valued gets the bound, not zero.
pub(crate) fn cap(volume_cap: Option<U256>, bound: Option<U256>) -> Option<U256> {
    volume_cap.into_iter().chain(bound).min()
}

/// The lowest price of the dollar token at which the bound allows `cap`.
pub(crate) fn minimum_usd_price(cap: U256, usd_atoms: U256) -> Option<U256> {
    wide_mul_div_up(cap, E18, usd_atoms).ok()
}
