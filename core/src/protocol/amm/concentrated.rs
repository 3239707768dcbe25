//! Uniswap V3: a constant product within each range of prices, whose depth changes at its ticks.
//!
//! With `s` the root of the price and `L` the depth, a move from `s` to `s'` takes or gives
//! `L·|s − s'|` of the second token and `L·|1/s − 1/s'|` of the first (the whitepaper, §6.2).

use std::collections::BTreeMap;

use alloy_primitives::{U256, uint};

use crate::protocol::math::{E18, wide_mul_div_down, wide_mul_div_up};

/// Roots of prices have 96 binary places.
const Q96: U256 = uint!(0x1_0000_0000_0000_0000_0000_0000_U256);
/// Ticks run from minus this to this.
pub(crate) const MAX_TICK: i32 = 887_272;

/// A pool's state.
#[derive(Clone, Debug)]
pub(crate) struct Concentrated {
    pub(crate) fee: U256,
    pub(crate) sqrt_price: U256,
    pub(crate) liquidity: u128,
    pub(crate) tick: i32,
    /// What crossing each tick upwards adds to the depth.
    pub(crate) liquidity_net: BTreeMap<i32, i128>,
}

/// `√1.0001^tick`, by repeated squaring with 128 binary places.
fn sqrt_price_at(tick: i32) -> Option<U256> {
    const ONE: U256 = uint!(0x1_0000_0000_0000_0000_0000_0000_0000_0000_U256);
    const ROOT_OF_A_TICK: U256 = uint!(0x1000346d6ff11672ae55ad00f5c38565c_U256);
    let mut power = ONE;
    let mut square = ROOT_OF_A_TICK;
    let mut exponent = tick.unsigned_abs();
    while exponent > 0 {
        if exponent % 2 == 1 {
            power = wide_mul_div_down(power, square, ONE).ok()?;
        }
        square = wide_mul_div_down(square, square, ONE).ok()?;
        exponent /= 2;
    }
    let (above, below) = if tick < 0 { (ONE, power) } else { (power, ONE) };
    wide_mul_div_up(above, Q96, below).ok()
}

impl Concentrated {
    /// The output for `input` of the first token if `is_falling`, and else of the second.
    pub(super) fn swap(&mut self, is_falling: bool, input: U256) -> Option<U256> {
        let mut left = wide_mul_div_down(input, E18.checked_sub(self.fee)?, E18).ok()?;
        let mut output = U256::ZERO;
        loop {
            let next = self.next_tick(is_falling);
            let last = if is_falling { -MAX_TICK } else { MAX_TICK };
            let edge = sqrt_price_at(next.map_or(last, |(tick, _)| tick))?;
            let (room, _) = self.amounts_until(edge, is_falling)?;
            let end = if left < room { self.price_after(left, is_falling)? } else { edge };
            output = output.checked_add(self.amounts_until(end, is_falling)?.1)?;
            self.sqrt_price = end;
            let Some((tick, net)) = next.filter(|_| left >= room) else { return Some(output) };
            left -= room;
            let change = if is_falling { net.checked_neg()? } else { net };
            self.liquidity = self.liquidity.checked_add_signed(change)?;
            self.tick = if is_falling { tick.checked_sub(1)? } else { tick };
        }
    }

    fn next_tick(&self, is_falling: bool) -> Option<(i32, i128)> {
        let next = if is_falling {
            self.liquidity_net.range(..=self.tick).next_back()
        } else {
            self.liquidity_net.range(self.tick.checked_add(1)?..).next()
        };
        next.map(|(tick, net)| (*tick, *net))
    }

    /// The input and the output of a move to `end` at the present depth. Both round down.
    fn amounts_until(&self, end: U256, is_falling: bool) -> Option<(U256, U256)> {
        let depth = U256::from(self.liquidity);
        let (low, high) = (self.sqrt_price.min(end), self.sqrt_price.max(end));
        let first = wide_mul_div_down(depth * Q96, high - low, high).ok()?.checked_div(low)?;
        let second = wide_mul_div_down(depth, high - low, Q96).ok()?;
        Some(if is_falling { (first, second) } else { (second, first) })
    }

    /// The root of the price after an input that stays within the range.
    fn price_after(&self, input: U256, is_falling: bool) -> Option<U256> {
        let depth = U256::from(self.liquidity);
        if is_falling {
            let below = (depth * Q96).checked_add(input.checked_mul(self.sqrt_price)?)?;
            wide_mul_div_up(depth * Q96, self.sqrt_price, below).ok()
        } else {
            self.sqrt_price.checked_add(wide_mul_div_down(input, Q96, depth).ok()?)
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_lowest_and_the_highest_price_are_the_contracts() {
        assert_eq!(sqrt_price_at(0), Some(Q96));
        assert_eq!(sqrt_price_at(-MAX_TICK), Some(U256::from(4_295_128_739_u64)));
        let highest = uint!(1461446703485210103287273052203988822378723970342_U256);
        // The contract inverts the lowest price, of which it has only 64 bits.
        assert!(sqrt_price_at(MAX_TICK).unwrap().abs_diff(highest) < highest >> 60);
        assert_eq!(sqrt_price_at(i32::MAX), None);
    }
}
