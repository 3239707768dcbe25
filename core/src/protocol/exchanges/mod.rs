//! The public exchanges against which CoW Protocol measures a price (CIP-11, CIP-52), and where
//! their pools are.

mod table;

use alloy_primitives::{Address, B256, U256, address, b256, keccak256};
use alloy_sol_types::SolValue;
use serde::{Deserialize, Serialize};

use super::math::{self, mul_div_down};
use super::order::Kind;

/// Multicall3, which has one address on every chain.
pub(crate) const MULTICALL3: Address = address!("0xca11bde05977b3631167028862be2a173976ca11");

const V3_CODE_HASH: B256 =
    b256!("0xe34f199b19b2b4f47f68442619d555527d244f78a3297ea89325f843f87b8b54");

/// The exchanges of one chain.
pub(crate) struct Exchanges {
    /// Whether CoW's rules hold solvers to these prices. Otherwise they serve backtests only.
    pub(crate) is_baseline: bool,
    /// The tokens through which a route may pass.
    pub(crate) base_tokens: &'static [Address],
    /// Their symbols, in the same order.
    base_symbols: &'static [&'static str],
    pub(crate) v2: &'static [V2Fork],
    pub(crate) v3: Option<V3Deployment>,
    pub(crate) has_balancer: bool,
}

impl Exchanges {
    pub(crate) fn base_symbol(&self, token: Address) -> Option<&'static str> {
        self.base_symbols.get(self.base_tokens.iter().position(|base| *base == token)?).copied()
    }
}

/// An exchange, by the name that its users know.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[cfg_attr(feature = "schemas", derive(schemars::JsonSchema))]
#[cfg_attr(feature = "schemas", schemars(rename = "PoolProtocol"))]
pub(crate) enum Protocol {
    UniswapV2,
    UniswapV3,
    Sushi,
    Pancake,
    Swapr,
    Honeyswap,
    Baoswap,
    BalancerV2,
}

impl Protocol {
    pub(crate) fn title(self) -> &'static str {
        match self {
            Self::UniswapV2 => "Uniswap V2",
            Self::UniswapV3 => "Uniswap V3",
            Self::Sushi => "SushiSwap",
            Self::Pancake => "PancakeSwap V2",
            Self::Swapr => "Swapr",
            Self::Honeyswap => "Honeyswap",
            Self::Baoswap => "Baoswap",
            Self::BalancerV2 => "Balancer V2",
        }
    }

    /// The gas of one swap, as CoW's driver tells it to solvers.
    pub(crate) fn swap_gas(self) -> u64 {
        match self {
            Self::UniswapV3 => 108_163,
            Self::BalancerV2 => 88_892,
            _ => 90_171,
        }
    }
}

/// Uniswap V2, or a copy of it, on one chain.
#[derive(Debug, PartialEq, Eq)]
pub(crate) struct V2Fork {
    pub(crate) protocol: Protocol,
    /// `None` where each pair has its own, which `swapFee()` gives.
    pub(crate) fee_bps: Option<u16>,
    code_hash: B256,
    factory: Address,
    pub(crate) router: Address,
}

impl V2Fork {
    /// Where the pair of two tokens is, if it exists: CREATE2, salted with the packed tokens.
    pub(crate) fn pair(&self, a: Address, b: Address) -> Address {
        self.factory.create2(keccak256((a.min(b), a.max(b)).abi_encode_packed()), self.code_hash)
    }
}

/// Uniswap V3 on one chain.
#[derive(Debug, PartialEq, Eq)]
pub(crate) struct V3Deployment {
    factory: Address,
    /// QuoterV2.
    pub(crate) quoter: Address,
    /// SwapRouter02.
    pub(crate) router: Address,
    /// Uniswap's own multicall, which limits the gas of each call.
    pub(crate) multicall: Option<Address>,
    pub(crate) tick_lens: Option<Address>,
    /// The fees that a pool may have, in millionths.
    pub(crate) tiers: &'static [u32],
}

impl V3Deployment {
    /// Where the pool of two tokens and a fee is, if it exists: CREATE2, salted with all three.
    pub(crate) fn pool(&self, a: Address, b: Address, fee: u32) -> Address {
        self.factory.create2(keccak256((a.min(b), a.max(b), fee).abi_encode()), V3_CODE_HASH)
    }
}

/// A V2 pair as one direction of trade meets it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Reserves {
    /// Of the token that goes in.
    pub(crate) input: U256,
    /// Of the token that comes out.
    pub(crate) output: U256,
    pub(crate) fee_bps: u16,
}

impl Reserves {
    /// What selling exactly `amount` gives, or what buying exactly that costs. `None` if the pair
    /// cannot do it. With `k` = 10000 − the fee, and rounding down (`UniswapV2Library.sol`):
    /// `out = x·k·Ro / (Ri·10000 + x·k)` and `in = Ri·y·10000 / ((Ro − y)·k) + 1`.
    pub(crate) fn quote(self, kind: Kind, amount: U256) -> Option<U256> {
        if self.input.is_zero() || self.output.is_zero() {
            return None;
        }
        let kept = U256::from(10_000_u16.checked_sub(self.fee_bps)?);
        let scaled_input = self.input.checked_mul(U256::from(10_000))?;
        match kind {
            Kind::Sell => {
                let after_fee = amount.checked_mul(kept)?;
                mul_div_down(after_fee, self.output, scaled_input.checked_add(after_fee)?)
            }
            Kind::Buy => {
                let left = self.output.checked_sub(amount)?.checked_mul(kept)?;
                mul_div_down(scaled_input, amount, left).and_then(|it| math::add(it, U256::ONE))
            }
        }
        .ok()
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::protocol::network::Network;

    #[test]
    fn pools_are_found_at_their_well_known_addresses() {
        let pools = |network: Network| {
            let (chain, exchanges) = (network.chain(), Exchanges::of(network).unwrap());
            let (weth, usdc) = (chain.wrapped_native, chain.stablecoins[0].token);
            [exchanges.v2[0].pair(usdc, weth), exchanges.v3.as_ref().unwrap().pool(weth, usdc, 500)]
        };
        let on_base = [
            address!("0x88a43bbdf9d098eec7bceda4e2494615dfd9bb9c"),
            address!("0xd0b53d9277642d899df5c87a3966a349a798f224"),
        ];
        let on_ethereum = [
            address!("0xb4e16d0168e52d35cacd2c6185b44281ec28c9dc"),
            address!("0x88e6a0c2ddd26feeb64f039a2c41296fcb3f5640"),
        ];
        assert_eq!((pools(Network::Base), pools(Network::Mainnet)), (on_base, on_ethereum));
    }

    #[test]
    fn nine_chains_have_a_baseline_through_their_own_coin() {
        let all = Network::ALL.iter().filter_map(|it| Some((it, Exchanges::of(*it)?)));
        let baselines: Vec<_> = all.filter(|(_, exchanges)| exchanges.is_baseline).collect();
        assert_eq!(baselines.len(), 9);
        for (network, exchanges) in baselines {
            let coin = format!("W{}", network.chain().native_symbol.to_uppercase());
            assert_eq!(exchanges.base_symbol(network.chain().wrapped_native), Some(coin.as_str()));
            assert_eq!(exchanges.base_symbols.len(), exchanges.base_tokens.len(), "{network}");
        }
    }

    #[test]
    fn a_pair_rounds_against_the_trader_and_cannot_be_emptied() {
        let pair = Reserves { input: U256::from(1000), output: U256::from(2000), fee_bps: 30 };
        let quote = |kind, amount: u64| pair.quote(kind, U256::from(amount));
        assert_eq!(quote(Kind::Sell, 100), Some(U256::from(181)));
        assert_eq!(quote(Kind::Buy, 181), Some(U256::from(100)));
        assert_eq!((quote(Kind::Buy, 2000), pair.quote(Kind::Sell, U256::MAX)), (None, None));
    }
}
