//! The calls that quote a swap on a pool, and those that carry it out.

use alloy_primitives::aliases::{U24, U160};
use alloy_primitives::{Address, Bytes, U256};
use alloy_sol_types::SolCall;

use super::{Pool, Swap};
use crate::protocol::contracts::BALANCER_VAULT;
use crate::protocol::order::Kind;

alloy_sol_types::sol! {
    function balanceOf(address holder);
    function approve(address spender, uint256 amount);
    function deposit();

    function getReserves();
    function swapFee();
    function getAmountsOut(uint256 amount, address[] path);
    function getAmountsIn(uint256 amount, address[] path);
    function swapExactTokensForTokens(uint256 amount, uint256 limit, address[] path, address to, uint256 deadline);
    function swapTokensForExactTokens(uint256 amount, uint256 limit, address[] path, address to, uint256 deadline);
    event Sync(uint112 reserve0, uint112 reserve1);

    struct V3Quote { address sell; address buy; uint256 amount; uint24 fee; uint160 priceLimit; }
    struct V3Swap { address sell; address buy; uint24 fee; address to; uint256 amount; uint256 limit; uint160 priceLimit; }
    function slot0();
    function quoteExactInputSingle(V3Quote quote);
    function quoteExactOutputSingle(V3Quote quote);
    function exactInputSingle(V3Swap swap);
    function exactOutputSingle(V3Swap swap);

    struct Funds { address sender; bool fromInternal; address recipient; bool toInternal; }
    struct VaultStep { bytes32 pool; uint256 sell; uint256 buy; uint256 amount; bytes data; }
    struct VaultSwap { bytes32 pool; uint8 kind; address sell; address buy; uint256 amount; bytes data; }
    function queryBatchSwap(uint8 kind, VaultStep[] steps, address[] tokens, Funds funds);
    function swap(VaultSwap swap, Funds funds, uint256 limit, uint256 deadline);
}

/// The word at `index` of what a call returned.
pub(super) fn word(returned: &[u8], index: usize) -> Option<U256> {
    Some(U256::from_be_bytes(*returned.as_chunks::<32>().0.get(index)?))
}

/// A vault swap that `trader` pays for and receives, in plain tokens.
pub(crate) fn funds(trader: Address) -> Funds {
    Funds { sender: trader, fromInternal: false, recipient: trader, toInternal: false }
}

impl Pool {
    /// The contract that quotes a swap, and the call to make on it.
    pub(crate) fn quote_call(self, Swap { sell, buy, kind, amount }: Swap) -> (Address, Vec<u8>) {
        let path = vec![sell, buy];
        match (self, kind) {
            (Self::V2 { fork, .. }, Kind::Sell) => {
                (fork.router, getAmountsOutCall { amount, path }.abi_encode())
            }
            (Self::V2 { fork, .. }, Kind::Buy) => {
                (fork.router, getAmountsInCall { amount, path }.abi_encode())
            }
            (Self::V3 { fee, deployment, .. }, _) => {
                let quote = V3Quote {
                    sell,
                    buy,
                    amount,
                    fee: U24::saturating_from(fee),
                    priceLimit: U160::ZERO,
                };
                let data = match kind {
                    Kind::Sell => quoteExactInputSingleCall { quote }.abi_encode(),
                    Kind::Buy => quoteExactOutputSingleCall { quote }.abi_encode(),
                };
                (deployment.quoter, data)
            }
            (Self::Balancer { id }, _) => {
                let step = VaultStep {
                    pool: id,
                    sell: U256::ZERO,
                    buy: U256::ONE,
                    amount,
                    data: Bytes::new(),
                };
                let call = queryBatchSwapCall {
                    kind: u8::from(kind == Kind::Buy),
                    steps: vec![step],
                    tokens: path,
                    funds: funds(Address::ZERO),
                };
                (BALANCER_VAULT, call.abi_encode())
            }
        }
    }

    /// The contract that carries out a swap, and the call with which `trader` has it do so at any
    /// price. That contract needs the trader's approval.
    pub(super) fn swap_call(
        self,
        Swap { sell, buy, kind, amount }: Swap,
        trader: Address,
    ) -> (Address, Vec<u8>) {
        let limit = if kind == Kind::Sell { U256::ZERO } else { U256::MAX };
        match self {
            Self::V2 { fork, .. } => {
                let arguments = (amount, limit, vec![sell, buy], trader, U256::MAX);
                let data = match kind {
                    Kind::Sell => swapExactTokensForTokensCall::new(arguments).abi_encode(),
                    Kind::Buy => swapTokensForExactTokensCall::new(arguments).abi_encode(),
                };
                (fork.router, data)
            }
            Self::V3 { fee, deployment, .. } => {
                let fee = U24::saturating_from(fee);
                let swap =
                    V3Swap { sell, buy, fee, to: trader, amount, limit, priceLimit: U160::ZERO };
                let data = match kind {
                    Kind::Sell => exactInputSingleCall { swap }.abi_encode(),
                    Kind::Buy => exactOutputSingleCall { swap }.abi_encode(),
                };
                (deployment.router, data)
            }
            Self::Balancer { id } => {
                let kind = u8::from(kind == Kind::Buy);
                let swap = VaultSwap { pool: id, kind, sell, buy, amount, data: Bytes::new() };
                let call = swapCall { swap, funds: funds(trader), limit, deadline: U256::MAX };
                (BALANCER_VAULT, call.abi_encode())
            }
        }
    }
}
