//! A step on one of the body's pools, as the driver encodes it: a swap for exactly its output.

use alloy_primitives::aliases::{U24, U160};
use alloy_primitives::{Bytes, U256};

use super::encode::{Obstacle, call};
use crate::backtest::market::Market;
use crate::facts::pools::abi;
use crate::protocol::contracts::BALANCER_VAULT;
use crate::protocol::math::{E18, mul_factor, native_value, wide_mul_div_down};
use crate::protocol::settle::Interaction;
use crate::wire::solve_pool::{Pool, PoolKind};
use crate::wire::solve_response::Swap;

/// The vault's `SwapKind` for an exact output.
const GIVEN_OUT: u8 = 1;
const INCOMPLETE: Obstacle = "the body lacks a pool's kind, router, fee or id";

pub(super) fn encode(market: &Market<'_>, step: &Swap) -> Result<Interaction, Obstacle> {
    let pool = market.body.pool(&step.id).ok_or(INCOMPLETE)?;
    let to = market.contract.address();
    let (sell, buy) = (step.input_token.0, step.output_token.0);
    let amount = step.output_amount.0;
    let extra = extra_input(market, step).ok_or("a step's amounts overflow")?;
    let limit = step.input_amount.0.saturating_add(extra);
    Ok(match pool.kind.0.ok_or(INCOMPLETE)? {
        PoolKind::ConstantProduct => {
            let path = vec![sell, buy];
            let swap =
                abi::swapTokensForExactTokensCall { amount, limit, path, to, deadline: U256::MAX };
            call(pool.router.0.ok_or(INCOMPLETE)?, &swap)
        }
        PoolKind::ConcentratedLiquidity => {
            let fee = fee_tier(&pool).ok_or(INCOMPLETE)?;
            let swap = abi::V3Swap { sell, buy, fee, to, amount, limit, priceLimit: U160::ZERO };
            call(pool.router.0.ok_or(INCOMPLETE)?, &abi::exactOutputSingleCall { swap })
        }
        PoolKind::WeightedProduct | PoolKind::Stable => {
            let pool = pool.balancer_pool_id.0.ok_or(INCOMPLETE)?;
            let swap =
                abi::VaultSwap { pool, kind: GIVEN_OUT, sell, buy, amount, data: Bytes::new() };
            let deadline = U256::ONE << 255;
            call(BALANCER_VAULT, &abi::swapCall { swap, funds: abi::funds(to), limit, deadline })
        }
        PoolKind::LimitOrder => return Err("the body lacks the signature of a 0x order"),
    })
}

/// A Uniswap V3 pool's fee in millionths.
fn fee_tier(pool: &Pool) -> Option<U24> {
    let millionths = wide_mul_div_down(pool.fee.0?.0, U256::from(1_000_000), E18).ok()?;
    U24::try_from(u32::try_from(millionths).ok()?).ok()
}

/// How much more than its stated input a step may take. The buffers pay for that.
///
/// It is the relative slippage of the input's worth, up to the absolute slippage. An input without
/// a price is valued through the output, and if neither has one, only the relative slippage applies.
fn extra_input(market: &Market<'_>, step: &Swap) -> Option<U256> {
    let options = market.settings.driver;
    let slack = |atoms, price| {
        let wei = mul_factor(native_value(atoms, price).ok()?, options.relative_slippage).ok()?;
        wide_mul_div_down(wei.min(options.absolute_slippage.unwrap_or(wei)), E18, price).ok()
    };
    let (input, output) = (step.input_amount.0, step.output_amount.0);
    match (market.price(step.input_token.0), market.price(step.output_token.0)) {
        (Some(price), _) => slack(input, price),
        (_, Some(price)) => wide_mul_div_down(slack(output, price)?, input, output).ok(),
        _ => mul_factor(input, options.relative_slippage).ok(),
    }
}
