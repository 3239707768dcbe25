//! The table of chains: everything that differs from one chain to the next.
//!
//! To add a chain, add one entry to the table at the end of this file.

use alloy_primitives::{Address, address};
use serde::{Deserialize, Serialize};

/// The facts of one chain.
pub(crate) struct Chain {
    /// The name that flags and JSON use.
    pub(super) name: &'static str,
    /// The name that people use.
    pub(super) title: &'static str,
    /// The EIP-155 chain id.
    pub(super) id: u64,
    /// Other names that a user may type.
    pub(super) aliases: &'static [&'static str],
    /// The chain's part of the orderbook's URL.
    pub(crate) api_segment: &'static str,
    /// The chain's folder in the bucket of auction bodies, if it has one.
    pub(crate) bucket_segment: Option<&'static str>,
    pub(crate) native_symbol: &'static str,
    pub(crate) wrapped_native: Address,
    /// Block explorer hosts; reports link to the first.
    pub(crate) explorers: &'static [&'static str],
    /// Public nodes, all under `https://`.
    pub(crate) rpcs: &'static [&'static str],
    /// The usual time between blocks. It sizes waits; the date of a block comes from its header.
    pub(crate) block_millis: u64,
    /// How many blocks a winner has to settle, by CoW's documentation. It sizes searches; the
    /// deadline of an auction comes from its record.
    pub(crate) deadline_blocks: u64,
    /// The time that a solver gets in production, where cow-backtester has published it.
    pub(crate) solve_seconds: Option<f64>,
    /// Tokens worth a dollar, whose prices give the native coin's worth. The first is taken to be
    /// the one in which the autopilot bounds a penalty; only Ethereum's is known for certain.
    pub(crate) stablecoins: &'static [Stablecoin],
    /// `None` on a test network, which pays no rewards and charges no penalties.
    pub(crate) incentives: Option<Incentives>,
}

/// A token that is worth a dollar.
#[derive(Clone, Copy)]
pub(crate) struct Stablecoin {
    pub(crate) token: Address,
    pub(crate) decimals: u8,
}

const fn usd(token: Address, decimals: u8) -> Stablecoin {
    Stablecoin { token, decimals }
}

/// A chain's parameters for solvers' rewards and penalties.
#[derive(Clone, Copy)]
pub(crate) struct Incentives {
    /// A reward is at most this percentage of the protocol fees that the solver earned.
    pub(crate) fee_percent: u8,
    /// The flat cap on a penalty, in millionths of the native coin.
    pub(crate) flat_cap_micros: u64,
    /// The most that one quote earned until October 2026, in millionths of the native coin.
    pub(crate) quote_cap_micros: u64,
    /// The cap on one order's penalty, in millionths of its volume (CIP-87).
    pub(crate) order_cap_ppm: u32,
    /// Whether a published cap has borne `order_cap_ppm` out.
    pub(crate) is_order_cap_verified: bool,
}

/// Makes the enum `Network`, its list and its look-up from one table, so that none can miss a chain.
macro_rules! networks {
    ($($(#[$doc:meta])* $variant:ident => $chain:expr,)*) => {
        /// A chain with a CoW Protocol orderbook.
        ///
        /// It parses from its name, a common alias or its chain id, in any letter case.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
        #[serde(rename_all = "lowercase", try_from = "String")]
        #[non_exhaustive]
        #[cfg_attr(feature = "schemas", derive(schemars::JsonSchema))]
        pub enum Network {
            $($(#[$doc])* $variant,)*
        }

        impl Network {
            /// Every chain.
            pub const ALL: &[Self] = &[$(Self::$variant),*];

            pub(crate) fn chain(self) -> &'static Chain {
                match self {
                    $(Self::$variant => &const { $chain },)*
                }
            }
        }
    };
}

networks! {
    /// Ethereum, chain 1.
    Mainnet => Chain {
        name: "mainnet",
        title: "Ethereum",
        id: 1,
        aliases: &["ethereum", "eth"],
        api_segment: "mainnet",
        bucket_segment: Some("mainnet"),
        native_symbol: "ETH",
        wrapped_native: address!("0xc02aaa39b223fe8d0a0e5c4f27ead9083c756cc2"),
        explorers: &["etherscan.io", "eth.blockscout.com"],
        rpcs: &[
            "ethereum-rpc.publicnode.com",
            "eth.rpc.blxrbdn.com",
            "eth.drpc.org",
        ],
        block_millis: 12_000,
        deadline_blocks: 3,
        solve_seconds: None,
        stablecoins: &[
            usd(address!("0xa0b86991c6218b36c1d19d4a2e9eb0ce3606eb48"), 6),
            usd(address!("0xdac17f958d2ee523a2206206994597c13d831ec7"), 6),
            usd(address!("0x6b175474e89094c44da98b954eedeac495271d0f"), 18),
        ],
        incentives: Some(Incentives {
            fee_percent: 50,
            flat_cap_micros: 10_000,
            quote_cap_micros: 700,
            order_cap_ppm: 400,
            is_order_cap_verified: false,
        }),
    },
    /// Arbitrum One, chain 42161.
    Arbitrum => Chain {
        name: "arbitrum",
        title: "Arbitrum One",
        id: 42161,
        aliases: &["arb1", "arb"],
        api_segment: "arbitrum_one",
        bucket_segment: Some("arbitrum-one"),
        native_symbol: "ETH",
        wrapped_native: address!("0x82af49447d8a07e3bd95bd0d56f35241523fbab1"),
        explorers: &["arbiscan.io", "arbitrum.blockscout.com"],
        rpcs: &["arb1.arbitrum.io/rpc", "arbitrum-one-rpc.publicnode.com"],
        block_millis: 250,
        deadline_blocks: 11,
        solve_seconds: Some(4.84),
        stablecoins: &[
            usd(address!("0xaf88d065e77c8cc2239327c5edb3a432268e5831"), 6),
            usd(address!("0xfd086bc7cd5c481dcc9c85ebe478a1c0b69fcbb9"), 6),
            usd(address!("0xda10009cbd5d07dd0cecc66161fc93d7c9000da1"), 18),
        ],
        incentives: Some(Incentives {
            fee_percent: 50,
            flat_cap_micros: 10_000,
            quote_cap_micros: 240,
            order_cap_ppm: 100,
            is_order_cap_verified: true,
        }),
    },
    /// Base, chain 8453.
    Base => Chain {
        name: "base",
        title: "Base",
        id: 8453,
        aliases: &[],
        api_segment: "base",
        bucket_segment: Some("base"),
        native_symbol: "ETH",
        wrapped_native: address!("0x4200000000000000000000000000000000000006"),
        explorers: &["basescan.org", "base.blockscout.com"],
        rpcs: &[
            "base.rpc.blxrbdn.com",
            "base-rpc.publicnode.com",
            "mainnet.base.org",
        ],
        block_millis: 2_000,
        deadline_blocks: 4,
        solve_seconds: Some(4.62),
        stablecoins: &[usd(address!("0x833589fcd6edb6e08f4c7c32d4f71b54bda02913"), 6)],
        incentives: Some(Incentives {
            fee_percent: 50,
            flat_cap_micros: 10_000,
            quote_cap_micros: 240,
            order_cap_ppm: 200,
            is_order_cap_verified: true,
        }),
    },
    /// Gnosis, chain 100.
    Gnosis => Chain {
        name: "gnosis",
        title: "Gnosis",
        id: 100,
        aliases: &["gc", "gno", "gnosis-chain"],
        api_segment: "xdai",
        bucket_segment: Some("xdai"),
        native_symbol: "xDAI",
        wrapped_native: address!("0xe91d153e0b41518a2ce8dd3d7944fa863463a97d"),
        explorers: &["gnosisscan.io", "gnosis.blockscout.com"],
        rpcs: &["rpc.gnosischain.com", "gnosis-rpc.publicnode.com"],
        block_millis: 5_000,
        deadline_blocks: 3,
        solve_seconds: None,
        stablecoins: &[
            usd(address!("0xddafbb505ad214d7b80b1f830fccc89b60fb7a83"), 6),
            usd(address!("0x4ecaba5870353805a9f068101a40e0f32ed605c6"), 6),
        ],
        incentives: Some(Incentives {
            fee_percent: 100,
            flat_cap_micros: 10_000_000,
            quote_cap_micros: 150_000,
            order_cap_ppm: 300,
            is_order_cap_verified: true,
        }),
    },
    /// Polygon, chain 137.
    Polygon => Chain {
        name: "polygon",
        title: "Polygon",
        id: 137,
        aliases: &["pol", "matic"],
        api_segment: "polygon",
        bucket_segment: Some("polygon"),
        native_symbol: "POL",
        wrapped_native: address!("0x0d500b1d8e8ef31e21c99d1db9a6444d3adf1270"),
        explorers: &["polygonscan.com", "polygon.blockscout.com"],
        rpcs: &["polygon-bor-rpc.publicnode.com", "polygon.drpc.org"],
        block_millis: 2_000,
        deadline_blocks: 8,
        solve_seconds: None,
        stablecoins: &[
            usd(address!("0x3c499c542cef5e3811e1192ce70d8cc03d5c3359"), 6),
            usd(address!("0xc2132d05d31c914a87c6611c10748aeb04b58e8f"), 6),
        ],
        incentives: Some(Incentives {
            fee_percent: 100,
            flat_cap_micros: 30_000_000,
            quote_cap_micros: 600_000,
            order_cap_ppm: 300,
            is_order_cap_verified: false,
        }),
    },
    /// Avalanche, chain 43114.
    Avalanche => Chain {
        name: "avalanche",
        title: "Avalanche",
        id: 43114,
        aliases: &["avax"],
        api_segment: "avalanche",
        bucket_segment: Some("avalanche"),
        native_symbol: "AVAX",
        wrapped_native: address!("0xb31f66aa3c1e785363f0875a1b74e27b85fd66c7"),
        explorers: &["snowtrace.io", "snowscan.xyz"],
        rpcs: &[
            "avalanche-c-chain-rpc.publicnode.com",
            "api.avax.network/ext/bc/C/rpc",
            "avalanche.drpc.org",
        ],
        block_millis: 1_000,
        deadline_blocks: 8,
        solve_seconds: None,
        stablecoins: &[
            usd(address!("0xb97ef9ef8734c71904d8002f8b6bc66dd9c48a6e"), 6),
            usd(address!("0x9702230a8ea53601f5cd2dc00fdbc13d4df4a8c7"), 6),
        ],
        incentives: Some(Incentives {
            fee_percent: 100,
            flat_cap_micros: 300_000,
            quote_cap_micros: 6_000,
            order_cap_ppm: 200,
            is_order_cap_verified: true,
        }),
    },
    /// BNB Chain, chain 56.
    Bnb => Chain {
        name: "bnb",
        title: "BNB Chain",
        id: 56,
        aliases: &["bsc"],
        api_segment: "bnb",
        bucket_segment: Some("bnb"),
        native_symbol: "BNB",
        wrapped_native: address!("0xbb4cdb9cbd36b01bd1cbaebf2de08d9173bc095c"),
        explorers: &["bscscan.com"],
        rpcs: &[
            "bsc-rpc.publicnode.com",
            "bsc-dataseed.bnbchain.org",
            "bsc.drpc.org",
        ],
        block_millis: 450,
        deadline_blocks: 5,
        solve_seconds: Some(2.35),
        stablecoins: &[
            usd(address!("0x8ac76a51cc950d9822d68b83fe1ad97b32cd580d"), 18),
            usd(address!("0x55d398326f99059ff775485246999027b3197955"), 18),
        ],
        incentives: Some(Incentives {
            fee_percent: 100,
            flat_cap_micros: 40_000,
            quote_cap_micros: 1_000,
            order_cap_ppm: 100,
            is_order_cap_verified: true,
        }),
    },
    /// Ink, chain 57073.
    Ink => Chain {
        name: "ink",
        title: "Ink",
        id: 57073,
        aliases: &[],
        api_segment: "ink",
        bucket_segment: Some("ink"),
        native_symbol: "ETH",
        wrapped_native: address!("0x4200000000000000000000000000000000000006"),
        explorers: &["explorer.inkonchain.com"],
        rpcs: &["rpc-gel.inkonchain.com", "ink.drpc.org"],
        block_millis: 1_000,
        deadline_blocks: 5,
        solve_seconds: None,
        stablecoins: &[usd(address!("0x2d270e6886d130d724215a266106e6832161eaed"), 6)],
        incentives: Some(Incentives {
            fee_percent: 100,
            flat_cap_micros: 1_500,
            quote_cap_micros: 30,
            order_cap_ppm: 100,
            is_order_cap_verified: false,
        }),
    },
    /// Linea, chain 59144.
    Linea => Chain {
        name: "linea",
        title: "Linea",
        id: 59144,
        aliases: &[],
        api_segment: "linea",
        bucket_segment: Some("linea"),
        native_symbol: "ETH",
        wrapped_native: address!("0xe5d7c2a44ffddf6b295a15c148167daaaf5cf34f"),
        explorers: &["lineascan.build", "explorer.linea.build"],
        rpcs: &["rpc.linea.build", "linea-rpc.publicnode.com", "1rpc.io/linea"],
        block_millis: 2_000,
        deadline_blocks: 4,
        solve_seconds: None,
        stablecoins: &[usd(address!("0x176211869ca2b568f2a7d4ee941e073a821ee1ff"), 6)],
        incentives: Some(Incentives {
            fee_percent: 100,
            flat_cap_micros: 1_500,
            quote_cap_micros: 30,
            order_cap_ppm: 200,
            is_order_cap_verified: false,
        }),
    },
    /// Plasma, chain 9745.
    Plasma => Chain {
        name: "plasma",
        title: "Plasma",
        id: 9745,
        aliases: &[],
        api_segment: "plasma",
        bucket_segment: Some("plasma"),
        native_symbol: "XPL",
        wrapped_native: address!("0x6100e367285b01f48d07953803a2d8dca5d19873"),
        explorers: &["plasmascan.to"],
        rpcs: &["rpc.plasma.to", "plasma.drpc.org"],
        block_millis: 1_000,
        deadline_blocks: 5,
        solve_seconds: None,
        stablecoins: &[usd(address!("0xb8ce59fc3717ada4c02eadf9682a9e934f625ebb"), 6)],
        incentives: Some(Incentives {
            fee_percent: 100,
            flat_cap_micros: 30_000_000,
            quote_cap_micros: 600_000,
            order_cap_ppm: 100,
            is_order_cap_verified: false,
        }),
    },
    /// Sepolia, chain 11155111.
    Sepolia => Chain {
        name: "sepolia",
        title: "Sepolia",
        id: 11155111,
        aliases: &[],
        api_segment: "sepolia",
        bucket_segment: None,
        native_symbol: "ETH",
        wrapped_native: address!("0xfff9976782d46cc05630d1f6ebab18b2324d6b14"),
        explorers: &["sepolia.etherscan.io", "eth-sepolia.blockscout.com"],
        rpcs: &["ethereum-sepolia-rpc.publicnode.com", "sepolia.drpc.org"],
        block_millis: 12_000,
        deadline_blocks: 3,
        solve_seconds: None,
        stablecoins: &[],
        incentives: None,
    },
}
