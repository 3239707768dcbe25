//! Balancer V2's pools. The input is that after the fee.

use std::collections::BTreeMap;

use alloy_primitives::{Address, U256};

use super::Reserve;
use crate::protocol::math::{E18, wide_mul_div_down};

/// A weighted pool refuses an input over this percentage of its balance (`BAL#304`).
const MAX_INPUT_PERCENT: u64 = 30;
/// Newton's method gets as many rounds as the contract gives it.
const MAX_ROUNDS: usize = 255;
/// A stable pool has at most this many tokens.
const MAX_STABLE_TOKENS: usize = 5;

/// `WeightedMath`: `Bo · (1 − (Bi / (Bi + x))^(wi / wo))`.
///
/// The power is taken in doubles, which are good to 15 digits. The contract's own is good to 14.
pub(super) fn weighted(from: &Reserve, to: &Reserve, input: U256) -> Option<U256> {
    let most = wide_mul_div_down(from.balance, U256::from(MAX_INPUT_PERCENT), U256::from(100));
    let growth = f64::from(input.min(most.ok()?)) / f64::from(from.balance);
    let exponent = f64::from(from.weight?) / f64::from(to.weight?);
    let share = -(-exponent * growth.ln_1p()).exp_m1();
    U256::try_from((f64::from(to.balance) * share).floor().abs()).ok()
}

/// `StableMath`: the output that keeps `D` in `A·n·Σx + D = A·n·D + D^(n+1) / (n^n · Πx)`.
pub(super) fn stable(
    reserves: &BTreeMap<Address, Reserve>,
    amplification: U256,
    (from, to): (Address, Address),
    input: U256,
) -> Option<U256> {
    if reserves.len() > MAX_STABLE_TOKENS {
        return None;
    }
    let scaled = |amount, reserve: &Reserve| wide_mul_div_down(amount, reserve.scale, E18).ok();
    let before = reserves.values().map(|reserve| scaled(reserve.balance, reserve));
    let before: Vec<U256> = before.collect::<Option<_>>()?;
    let leverage = amplification.checked_mul(U256::from(before.len()))?;
    let others = reserves.iter().filter(|(token, _)| **token != to).map(|(token, reserve)| {
        let added = if *token == from { input } else { U256::ZERO };
        scaled(reserve.balance.checked_add(added)?, reserve)
    });
    let others: Vec<U256> = others.collect::<Option<_>>()?;
    let left = last_balance(&others, leverage, invariant(&before, leverage)?)?;
    let target = reserves.get(&to)?;
    let output = scaled(target.balance, target)?.saturating_sub(left);
    wide_mul_div_down(output, E18, target.scale).ok()
}

fn sum(balances: &[U256]) -> Option<U256> {
    balances.iter().try_fold(U256::ZERO, |sum, balance| sum.checked_add(*balance))
}

/// `D · Π (D / (n·x))` over `balances`.
fn product_term(invariant: U256, balances: &[U256], count: U256) -> Option<U256> {
    balances.iter().try_fold(invariant, |term, balance| {
        wide_mul_div_down(term, invariant, balance.checked_mul(count)?).ok()
    })
}

/// Repeats `step` until it moves its value by at most one.
fn converge(start: U256, step: impl Fn(U256) -> Option<U256>) -> Option<U256> {
    let mut value = start;
    for _ in 0..MAX_ROUNDS {
        let next = step(value)?;
        if next.abs_diff(value) <= U256::ONE {
            return Some(next);
        }
        value = next;
    }
    None
}

/// `D`, where `leverage` is `A·n`.
fn invariant(balances: &[U256], leverage: U256) -> Option<U256> {
    let count = U256::from(balances.len());
    let total = sum(balances)?;
    let levered_total = wide_mul_div_down(leverage, total, E18).ok()?;
    converge(total, |guess| {
        let term = product_term(guess, balances, count)?;
        let above = levered_total.checked_add(term.checked_mul(count)?)?;
        let levered = wide_mul_div_down(leverage.checked_sub(E18)?, guess, E18).ok()?;
        let below = levered.checked_add(term.checked_mul(count + U256::ONE)?)?;
        wide_mul_div_down(above, guess, below).ok()
    })
}

/// The balance `y` that gives `invariant` beside `others`: the root of `y² + (b − D)·y = c`.
fn last_balance(others: &[U256], leverage: U256, invariant: U256) -> Option<U256> {
    let count = U256::from(others.len() + 1);
    let term = product_term(invariant, others, count)?.checked_mul(invariant)?;
    let c = wide_mul_div_down(term, E18, leverage.checked_mul(count)?).ok()?;
    let b = sum(others)?.checked_add(wide_mul_div_down(invariant, E18, leverage).ok()?)?;
    converge(invariant, |guess| {
        let above = guess.checked_mul(guess)?.checked_add(c)?;
        let below = guess.checked_add(guess)?.checked_add(b)?.checked_sub(invariant)?;
        above.checked_div(below)
    })
}
