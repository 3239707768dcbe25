//! Calldata for a bid, laid out as the reference driver does.

use std::collections::BTreeSet;

use alloy_primitives::{Address, B256, Bytes, U256};
use alloy_sol_types::{SolCall, SolValue};

use crate::abi::{self, Interaction, TradeData};
use crate::addresses::{NATIVE, WETH, wrapped};
use crate::bid::{Bid, Fill};
use crate::math::add_bps;
use crate::order::{Kind, Signing};
use crate::{Devnet, lock};

impl Interaction {
    /// An interaction that sends no ether.
    pub fn call(target: Address, call: impl SolCall) -> Self {
        Self { target, value: U256::ZERO, callData: call.abi_encode().into() }
    }
}

impl Devnet {
    /// The `settle()` call that executes a bid, followed by the auction id.
    pub fn settle_call(&self, bid: &Bid, auction_id: u64) -> Bytes {
        let traded: BTreeSet<Address> =
            bid.fills.iter().flat_map(|fill| <[Address; 2]>::from(fill.order.pair())).collect();
        let uniform = |token| Some((token, *bid.prices.get(&wrapped(token))?));
        let (mut tokens, mut prices): (Vec<_>, Vec<_>) =
            traded.into_iter().filter_map(uniform).unzip();
        let mut trades = Vec::new();
        for fill in &bid.fills {
            trades.push(trade_data(fill, tokens.len()));
            tokens.extend(<[Address; 2]>::from(fill.order.pair()));
            prices.extend([fill.received, fill.sold]);
        }
        let interactions = self.interactions(bid);
        let call = abi::settleCall { tokens, clearingPrices: prices, trades, interactions };
        with_auction_id(call, auction_id)
    }

    fn interactions(&self, bid: &Bid) -> [Vec<Interaction>; 3] {
        let [mut pre, mut intra, mut post] = [const { Vec::new() }; 3];
        for order in bid.totals().into_iter().map(|total| total.order) {
            if lock(self.books.of(order.request.environment)).executed(order).is_zero() {
                pre.extend_from_slice(&order.pre_interactions);
            }
            post.extend_from_slice(&order.post_interactions);
        }
        let mut native_payout = U256::ZERO;
        for fill in &bid.fills {
            let (sell, buy) = fill.order.pair();
            if bid.uses_pools && self.market.pool(sell, buy).is_some() {
                intra.extend(pool_swap(fill, self.market.router));
            }
            if buy == NATIVE {
                native_payout += fill.received;
            }
        }
        if !native_payout.is_zero() {
            intra.push(Interaction::call(WETH, abi::withdrawCall { amount: native_payout }));
        }
        [pre, intra, post]
    }
}

/// Swaps all but the fees, which stay in the settlement contract.
fn pool_swap(fill: &Fill, router: Address) -> [Interaction; 2] {
    let (sell, buy) = fill.order.pair();
    let (path, deadline) = (vec![sell, wrapped(buy)], U256::MAX);
    let to = fill.order.request.environment.settlement();
    let swap = match fill.order.request.kind {
        Kind::Sell => {
            let call = abi::swapExactTokensForTokensCall {
                amountIn: fill.sold - fill.network_fee,
                minOut: add_bps(fill.received, -10),
                path,
                to,
                deadline,
            };
            Interaction::call(router, call)
        }
        Kind::Buy => {
            let call = abi::swapTokensForExactTokensCall {
                amountOut: fill.received,
                maxIn: fill.sold,
                path,
                to,
                deadline,
            };
            Interaction::call(router, call)
        }
    };
    [Interaction::call(sell, abi::approveCall { spender: router, amount: fill.sold }), swap]
}

/// The trade for a fill whose sell token is at `index`, with its buy token after it.
fn trade_data(fill: &Fill, index: usize) -> TradeData {
    let (order, request) = (&fill.order, &fill.order.request);
    let flags = u8::from(request.kind == Kind::Buy)
        | u8::from(request.partially_fillable) << 1
        | request.signing.scheme().1 << 5;
    TradeData {
        sellTokenIndex: U256::from(index),
        buyTokenIndex: U256::from(index + 1),
        receiver: order.receiver(),
        sellAmount: order.sell_amount,
        buyAmount: order.buy_amount,
        validTo: order.valid_to(),
        appData: order.app_data(),
        feeAmount: U256::ZERO,
        flags: U256::from(flags),
        executedAmount: fill.executed(),
        signature: match request.signing {
            Signing::Eip712 | Signing::EthSign => order.signature.clone(),
            _ => [&order.owner[..], &order.signature].concat().into(),
        },
    }
}

/// The `swap()` call that fills a sell order against the vault stand-in.
pub(crate) fn swap_call(fill: &Fill, auction_id: u64) -> Bytes {
    let step = abi::SwapStep {
        poolId: B256::ZERO,
        assetInIndex: U256::ZERO,
        assetOutIndex: U256::ONE,
        amount: fill.sold,
        userData: fill.received.abi_encode().into(),
    };
    // swap() reads this field as the least it may pay.
    let trade = TradeData { executedAmount: fill.received, ..trade_data(fill, 0) };
    let tokens = <[Address; 2]>::from(fill.order.pair()).to_vec();
    with_auction_id(abi::swapCall { swaps: vec![step], tokens, trade }, auction_id)
}

fn with_auction_id(call: impl SolCall, auction_id: u64) -> Bytes {
    [call.abi_encode(), auction_id.to_be_bytes().to_vec()].concat().into()
}
