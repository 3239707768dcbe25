//! Checked 256-bit arithmetic that fails exactly where the protocol's does.

use alloy_primitives::{I256, Sign, U256, U512, ruint::UintTryFrom, uint};

/// The scale of native prices: wei per 10^18 atoms.
pub(crate) const E18: U256 = uint!(1_000_000_000_000_000_000_U256);

#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
pub(crate) enum MathError {
    #[error("an amount overflows 256 bits")]
    Overflow,
    #[error("an amount is negative")]
    Negative,
    #[error("a divisor is zero")]
    DivisionByZero,
    #[error("a fee factor is out of range")]
    BadFactor,
}

pub(crate) fn add(a: U256, b: U256) -> Result<U256, MathError> {
    a.checked_add(b).ok_or(MathError::Overflow)
}

pub(crate) fn sub(a: U256, b: U256) -> Result<U256, MathError> {
    a.checked_sub(b).ok_or(MathError::Negative)
}

pub(crate) fn signed(amount: U256) -> Result<I256, MathError> {
    I256::try_from(amount).map_err(|_| MathError::Overflow)
}

/// `a − b` with its sign.
pub(crate) fn difference(a: U256, b: U256) -> Result<I256, MathError> {
    let sign = if a < b { Sign::Negative } else { Sign::Positive };
    I256::checked_from_sign_and_abs(sign, a.abs_diff(b)).ok_or(MathError::Overflow)
}

pub(crate) fn mul(a: U256, b: U256) -> Result<U256, MathError> {
    a.checked_mul(b).ok_or(MathError::Overflow)
}

fn divisor(c: U256) -> Result<U256, MathError> {
    if c.is_zero() { Err(MathError::DivisionByZero) } else { Ok(c) }
}

fn narrow(wide: U512) -> Result<U256, MathError> {
    U256::uint_try_from(wide).map_err(|_| MathError::Overflow)
}

/// The exact product.
pub(crate) fn wide_mul(a: U256, b: U256) -> U512 {
    a.widening_mul(b)
}

/// `⌊a·b/c⌋`; the product must fit in 256 bits.
pub(crate) fn mul_div_down(a: U256, b: U256, c: U256) -> Result<U256, MathError> {
    Ok(mul(a, b)? / divisor(c)?)
}

/// `⌈a·b/c⌉`; the product must fit in 256 bits.
pub(crate) fn mul_div_up(a: U256, b: U256, c: U256) -> Result<U256, MathError> {
    Ok(mul(a, b)?.div_ceil(divisor(c)?))
}

/// `⌊a·b/c⌋`; only the quotient must fit in 256 bits.
pub(crate) fn wide_mul_div_down(a: U256, b: U256, c: U256) -> Result<U256, MathError> {
    narrow(wide_mul(a, b) / U512::from(divisor(c)?))
}

/// `⌈a·b/c⌉`; only the quotient must fit in 256 bits.
pub(crate) fn wide_mul_div_up(a: U256, b: U256, c: U256) -> Result<U256, MathError> {
    narrow(wide_mul(a, b).div_ceil(U512::from(divisor(c)?)))
}

/// The worth of `atoms` in wei at a native price: `⌊atoms · price / 10^18⌋`.
pub(crate) fn native_value(atoms: U256, price: U256) -> Result<U256, MathError> {
    wide_mul_div_down(atoms, price, E18)
}

/// How a fee factor is brought to 18 decimal places.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Rounding {
    /// To the nearest, ties to even.
    Nearest,
    /// Downwards, as until December 2025.
    CutOff,
}

impl Rounding {
    /// `amount · factor` as the autopilot has it: `⌊amount · k / 10^18⌋`, where `k` is
    /// `factor · 10^18` made a whole number.
    pub(crate) fn mul_factor(self, amount: U256, factor: f64) -> Result<U256, MathError> {
        if !factor.is_finite() || factor.is_sign_negative() {
            return Err(MathError::BadFactor);
        }
        if factor == 1.0 {
            return Ok(amount);
        }
        let scaled = match self {
            Self::Nearest => (factor * 1e18).round_ties_even(),
            Self::CutOff => (factor * 1e18).trunc(),
        };
        mul_div_down(amount, U256::try_from(scaled).map_err(|_| MathError::BadFactor)?, E18)
    }
}

/// `amount · factor` under today's [`Rounding`].
pub(crate) fn mul_factor(amount: U256, factor: f64) -> Result<U256, MathError> {
    Rounding::Nearest.mul_factor(amount, factor)
}
