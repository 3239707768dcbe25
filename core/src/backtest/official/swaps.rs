//! A step on one of the body's pools, as the driver encodes it: a swap for exactly its output.

use alloy_primitives::aliases::{U24, U160};
use alloy_primitives::{Bytes, U256};

use super::encode::{Obstacle, call};
use crate::backtest::market::Market;
use crate::protocol::contracts::BALANCER_VAULT;
use crate::protocol::math::{E18, mul_factor, native_value, wide_mul_div_down};
use crate::protocol::settle::Interaction;
use crate::wire::solve_pool::{Pool, PoolKind};
use crate::wire::solve_response::Swap;

alloy_sol_types::sol! {
    function swapTokensForExactTokens(
        uint256 amountOut, uint256 amountInMax, address[] path, address to, uint256 deadline
    );

    struct ExactOutput {
        address tokenIn;
        address tokenOut;
        uint24 fee;
        address recipient;
        uint256 amountOut;
        uint256 amountInMax;
        uint160 priceLimit;
    }
    function exactOutputSingle(ExactOutput swap);

    struct VaultSwap {
        bytes32 poolId;
        uint8 kind;
        address assetIn;
        address assetOut;
        uint256 amount;
        bytes userData;
    }
    struct VaultFunds {
        address sender;
        bool fromInternalBalance;
        address recipient;
        bool toInternalBalance;
    }
    function swap(VaultSwap swap, VaultFunds funds, uint256 limit, uint256 deadline);
}

/// The vault's `SwapKind` for an exact output.
const GIVEN_OUT: u8 = 1;
const INCOMPLETE: Obstacle = "the body lacks a pool's kind, router, fee or id";

pub(super) fn encode(market: &Market<'_>, step: &Swap) -> Result<Interaction, Obstacle> {
    let pool = market.body.pool(&step.id).ok_or(INCOMPLETE)?;
    let contract = market.contract.address();
    let (input, output) = (step.input_token.0, step.output_token.0);
    let bought = step.output_amount.0;
    let extra = extra_input(market, step).ok_or("a step's amounts overflow")?;
    let most = step.input_amount.0.saturating_add(extra);
    Ok(match pool.kind.0.ok_or(INCOMPLETE)? {
        PoolKind::ConstantProduct => {
            let swap = swapTokensForExactTokensCall {
                amountOut: bought,
                amountInMax: most,
                path: vec![input, output],
                to: contract,
                deadline: U256::MAX,
            };
            call(pool.router.0.ok_or(INCOMPLETE)?, &swap)
        }
        PoolKind::ConcentratedLiquidity => {
            let swap = ExactOutput {
                tokenIn: input,
                tokenOut: output,
                fee: fee_tier(&pool).ok_or(INCOMPLETE)?,
                recipient: contract,
                amountOut: bought,
                amountInMax: most,
                priceLimit: U160::ZERO,
            };
            call(pool.router.0.ok_or(INCOMPLETE)?, &exactOutputSingleCall { swap })
        }
        PoolKind::WeightedProduct | PoolKind::Stable => {
            let swap = VaultSwap {
                poolId: pool.balancer_pool_id.0.ok_or(INCOMPLETE)?,
                kind: GIVEN_OUT,
                assetIn: input,
                assetOut: output,
                amount: bought,
                userData: Bytes::new(),
            };
            let funds = VaultFunds {
                sender: contract,
                fromInternalBalance: false,
                recipient: contract,
                toInternalBalance: false,
            };
            call(BALANCER_VAULT, &swapCall { swap, funds, limit: most, deadline: U256::ONE << 255 })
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
