//! Amount arithmetic. Devnet amounts are far too small to overflow.

use alloy_primitives::U256;

/// The scale of native prices and fee factors.
pub(crate) const WAD: U256 = U256::from_limbs([1_000_000_000_000_000_000, 0, 0, 0]);

/// A number of whole tokens in atoms, to a millionth of a token: `units(1.5, 18)`.
pub fn units(tokens: f64, decimals: u8) -> U256 {
    let millionths = U256::from((tokens * 1e6).round() as u128);
    millionths * U256::from(10).pow(U256::from(decimals)) / U256::from(1_000_000)
}

pub(crate) fn mul_div_up(a: U256, b: U256, divisor: U256) -> U256 {
    (a * b).div_ceil(divisor)
}

/// Multiplies by a fee factor as the protocol does: rounded to 18 decimals, then down.
pub(crate) fn mul_factor(amount: U256, factor: f64) -> U256 {
    amount * U256::from((factor * 1e18).round_ties_even() as u128) / WAD
}

/// Adds a signed number of basis points.
pub(crate) fn add_bps(amount: U256, bps: i32) -> U256 {
    amount * U256::from((10_000 + bps).max(0)) / U256::from(10_000)
}
