//! A solution as `settle()` calldata, laid out as the reference driver does.

use std::collections::BTreeMap;

use alloy_primitives::{Address, U256};
use alloy_sol_types::SolCall;

use super::candidate::{Candidate, Priced, borrows};
use crate::backtest::market::Market;
use crate::protocol::contracts::NATIVE_MARKER;
use crate::protocol::order::{Balance, Kind, Scheme};
use crate::protocol::score::total;
use crate::protocol::settle::{Interaction, abi};
use crate::wire::solve_response::{Step, Swap};

alloy_sol_types::sol! {
    function approve(address spender, uint256 amount);
    function withdraw(uint256 amount);
    function swapTokensForExactTokens(
        uint256 amountOut, uint256 amountInMax, address[] path, address to, uint256 deadline
    );
}

/// Completes "not simulated: …".
type Obstacle = &'static str;

fn call(target: Address, call: &impl SolCall) -> Interaction {
    Interaction { target, value: U256::ZERO, data: call.abi_encode().into() }
}

/// Internalized steps are included, since they are what proves the price.
pub(super) fn settle_call(market: &Market<'_>, candidate: &Candidate) -> Result<Vec<u8>, Obstacle> {
    let Candidate { solution, trades, .. } = candidate;
    if !solution.wrappers.is_empty() || borrows(solution, trades.iter().map(|trade| &trade.leg)) {
        return Err("flash loans and wrappers are not encoded");
    }
    let (mut tokens, mut prices): (Vec<_>, Vec<_>) =
        solution.prices.iter().map(|(token, price)| (token.0, price.0)).unzip();
    let mut encoded = Vec::new();
    let mut pre: Vec<Interaction> = solution.pre_interactions.iter().map(Into::into).collect();
    let mut post: Vec<Interaction> = solution.post_interactions.iter().map(Into::into).collect();
    for trade in trades {
        let leg = &trade.leg;
        let executed = trade.fill.executed;
        if !leg.order.hashes_to(leg.uid, market.domain) {
            return Err("an order in the body does not hash to its uid");
        }
        encoded.push(encode_trade(trade, tokens.len())?);
        tokens.extend([leg.order.sell_token, leg.order.buy_token]);
        let paid = if leg.scores { executed } else { leg.order.limits };
        prices.extend([paid.buy, paid.sell]);
        let Some(shown) = &leg.shown else { continue };
        for (stage, hooks) in
            [(&mut pre, &shown.pre_interactions), (&mut post, &shown.post_interactions)]
        {
            let hooks = hooks.as_ref().map_or(Some(&[][..]), |hooks| hooks.0.as_deref());
            stage.extend(hooks.ok_or("an order's hooks are unreadable")?.iter().map(Into::into));
        }
    }
    let interactions = [pre, main_interactions(market, candidate)?, post].map(|stage| {
        let encode = |Interaction { target, value, data }| abi::Interaction {
            target,
            value,
            callData: data,
        };
        stage.into_iter().map(encode).collect()
    });
    let call = abi::settleCall { tokens, clearingPrices: prices, trades: encoded, interactions };
    // The contract ignores the auction id after the call, so any will do for a body without one.
    let auction_id = market.body.id().unwrap_or(0);
    Ok([call.abi_encode(), auction_id.to_be_bytes().into()].concat())
}

fn encode_trade(trade: &Priced, index: usize) -> Result<abi::Trade, Obstacle> {
    let order = &trade.leg.order;
    let executed = trade.fill.executed;
    let (scheme, signature) = trade.leg.signature.clone().ok_or("an order has no signature")?;
    let source = match order.sell_balance {
        Balance::Erc20 => 0,
        Balance::External => 2,
        Balance::Internal => 3,
    };
    let scheme = match scheme {
        Scheme::Eip712 => 0,
        Scheme::EthSign => 1,
        Scheme::Eip1271 => 2,
        Scheme::PreSign => 3,
    };
    let flags = u8::from(order.kind == Kind::Buy)
        | u8::from(order.partially_fillable) << 1
        | source << 2
        | u8::from(order.buy_balance == Balance::Internal) << 4
        | scheme << 5;
    Ok(abi::Trade {
        sellTokenIndex: U256::from(index),
        buyTokenIndex: U256::from(index + 1),
        receiver: order.receiver,
        sellAmount: order.limits.sell,
        buyAmount: order.limits.buy,
        validTo: order.valid_to,
        appData: order.app_data,
        feeAmount: order.fee_amount,
        flags: U256::from(flags),
        executedAmount: executed.fixed_side(order.kind),
        signature,
    })
}

fn main_interactions(
    market: &Market<'_>,
    candidate: &Candidate,
) -> Result<Vec<Interaction>, Obstacle> {
    let mut allowances = BTreeMap::<(Address, Address), U256>::new();
    let mut steps = Vec::new();
    let mut allow = |token, spender, amount| {
        let allowed = allowances.entry((token, spender)).or_default();
        *allowed = allowed.saturating_add(amount);
    };
    for step in &candidate.solution.interactions {
        match step {
            Step::Custom(call, declared) => {
                declared
                    .allowances
                    .iter()
                    .for_each(|it| allow(it.token.0, it.spender.0, it.amount.0));
                steps.push(call.into());
            }
            Step::Liquidity(swap) => {
                let swap_call = pool_swap(market, swap)?;
                allow(swap.input_token.0, swap_call.target, swap.input_amount.0);
                steps.push(swap_call);
            }
        }
    }
    // Some tokens refuse to change an allowance unless it is zero first.
    let approvals = allowances.into_iter().flat_map(|((token, spender), amount)| {
        [U256::ZERO, amount].map(|amount| call(token, &approveCall { spender, amount }))
    });
    let native = candidate.trades.iter().filter(|trade| trade.leg.order.buy_token == NATIVE_MARKER);
    let amount = total(native.map(|trade| trade.fill.executed.buy));
    let unwrap = call(market.network.chain().wrapped_native, &withdrawCall { amount });
    Ok(approvals.chain(steps).chain((!amount.is_zero()).then_some(unwrap)).collect())
}

fn pool_swap(market: &Market<'_>, swap: &Swap) -> Result<Interaction, Obstacle> {
    let pool = market.body.pool(&swap.id).filter(|pool| pool.kind == "constantProduct");
    let router = pool.and_then(|pool| pool.router);
    let swap = swapTokensForExactTokensCall {
        amountOut: swap.output_amount.0,
        amountInMax: swap.input_amount.0,
        path: vec![swap.input_token.0, swap.output_token.0],
        to: market.contract.address(),
        deadline: U256::MAX,
    };
    Ok(call(router.ok_or("of the body's pools, only constant-product ones are encoded")?, &swap))
}
