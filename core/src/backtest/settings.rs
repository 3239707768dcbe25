//! What a run was asked to do, and what differs between chains.

use alloy_primitives::{Address, address};
use serde::{Deserialize, Serialize};

use crate::fetch::evidence::sha256;
use crate::protocol::network::{Env, Network};

/// The limits of the driver and the autopilot. The default is theirs.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Limits {
    /// The driver proposes this many of a solver's best solutions.
    pub max_solutions_to_propose: usize,
    /// The autopilot admits this many solutions of one solver.
    pub max_solutions_per_solver: usize,
    /// An auction has at most this many winners.
    pub max_winners: usize,
    /// The driver refuses a longer response.
    pub max_response_bytes: usize,
}

impl Limits {
    /// The defaults of the official driver and autopilot.
    pub const OFFICIAL: Self = Self {
        max_solutions_to_propose: 1,
        max_solutions_per_solver: 3,
        max_winners: 20,
        max_response_bytes: 30_000_000,
    };
}

impl Default for Limits {
    fn default() -> Self {
        Self::OFFICIAL
    }
}

/// The time that a solver gets for one auction.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
pub struct Budget {
    /// In seconds.
    pub seconds: f64,
    /// Where the figure comes from.
    pub source: BudgetSource,
}

/// Where a [`Budget`] comes from.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum BudgetSource {
    /// The user.
    Override,
    /// Measurements of production, as published by cow-backtester.
    Observed,
    /// Neither, so it is too loose for a verdict.
    Assumed,
}

impl Budget {
    /// The user's figure, or else the chain's.
    pub fn new(network: Network, given: Option<f64>) -> Self {
        let (seconds, source) = match (given, network) {
            (Some(seconds), _) => (seconds, BudgetSource::Override),
            (None, Network::Arbitrum) => (4.84, BudgetSource::Observed),
            (None, Network::Base) => (4.62, BudgetSource::Observed),
            (None, Network::Bnb) => (2.35, BudgetSource::Observed),
            (None, _) => (20.0, BudgetSource::Assumed),
        };
        Self { seconds, source }
    }
}

/// Everything that shapes a row.
#[derive(Clone, Debug, Serialize)]
pub struct Settings {
    /// The chain.
    pub network: Network,
    /// The environment.
    pub env: Env,
    /// The solvers' names.
    pub solvers: Vec<String>,
    /// Their time for one auction.
    pub budget: Budget,
    /// Whether the competition record is used at all.
    pub records: bool,
    /// Whether answers are ranked against the record's bids.
    pub compete: bool,
    /// Whether the winning transactions are compared with the record's.
    pub verify_api: bool,
    /// Whether expired orders are extended in the request.
    pub clamp_valid_to: bool,
    /// Whether solutions are simulated.
    pub simulate: bool,
    /// Whether a fork is reset for each auction.
    pub fork: bool,
    /// The address under which the solver really bid.
    pub self_address: Option<Address>,
    /// The driver's and the autopilot's limits.
    pub limits: Limits,
    /// Which auctions are replayed.
    pub selection: super::selection::Selection,
}

impl Settings {
    /// Settings without solvers or options.
    pub fn new(network: Network, env: Env) -> Self {
        Self {
            network,
            env,
            solvers: Vec::new(),
            budget: Budget::new(network, None),
            records: false,
            compete: false,
            verify_api: false,
            clamp_valid_to: false,
            simulate: false,
            fork: false,
            self_address: None,
            limits: Limits::default(),
            selection: Default::default(),
        }
    }

    /// A short digest, by which a resumed run knows its own rows.
    pub fn fingerprint(&self) -> String {
        sha256(&serde_json::to_vec(self).unwrap_or_default()).chars().take(12).collect()
    }

    /// The chain's name in rows and in the paths of stored files.
    pub fn chain(&self) -> &'static str {
        self.network.chain().bucket_segment.unwrap_or(self.network.name())
    }

    /// How many blocks apart the settlements of one auction may lie: three times its deadline.
    pub fn settling_blocks(&self) -> u64 {
        3 * match self.network {
            Network::Mainnet | Network::Gnosis | Network::Sepolia => 3,
            Network::Base | Network::Linea => 4,
            Network::Bnb | Network::Ink | Network::Plasma => 5,
            Network::Avalanche | Network::Polygon => 8,
            Network::Arbitrum => 11,
        }
    }
}

/// The tokens, with their decimals, whose prices give the native coin's worth in dollars.
pub(super) fn stablecoins(network: Network) -> &'static [(Address, i32)] {
    const MAINNET: &[(Address, i32)] = &[
        (address!("0xa0b86991c6218b36c1d19d4a2e9eb0ce3606eb48"), 6),
        (address!("0xdac17f958d2ee523a2206206994597c13d831ec7"), 6),
        (address!("0x6b175474e89094c44da98b954eedeac495271d0f"), 18),
    ];
    const ARBITRUM: &[(Address, i32)] = &[
        (address!("0xaf88d065e77c8cc2239327c5edb3a432268e5831"), 6),
        (address!("0xfd086bc7cd5c481dcc9c85ebe478a1c0b69fcbb9"), 6),
        (address!("0xda10009cbd5d07dd0cecc66161fc93d7c9000da1"), 18),
    ];
    const GNOSIS: &[(Address, i32)] = &[
        (address!("0xddafbb505ad214d7b80b1f830fccc89b60fb7a83"), 6),
        (address!("0x4ecaba5870353805a9f068101a40e0f32ed605c6"), 6),
    ];
    const POLYGON: &[(Address, i32)] = &[
        (address!("0x3c499c542cef5e3811e1192ce70d8cc03d5c3359"), 6),
        (address!("0xc2132d05d31c914a87c6611c10748aeb04b58e8f"), 6),
    ];
    const BNB: &[(Address, i32)] = &[
        (address!("0x8ac76a51cc950d9822d68b83fe1ad97b32cd580d"), 18),
        (address!("0x55d398326f99059ff775485246999027b3197955"), 18),
    ];
    const AVALANCHE: &[(Address, i32)] = &[
        (address!("0xb97ef9ef8734c71904d8002f8b6bc66dd9c48a6e"), 6),
        (address!("0x9702230a8ea53601f5cd2dc00fdbc13d4df4a8c7"), 6),
    ];
    match network {
        Network::Mainnet => MAINNET,
        Network::Arbitrum => ARBITRUM,
        Network::Gnosis => GNOSIS,
        Network::Polygon => POLYGON,
        Network::Bnb => BNB,
        Network::Avalanche => AVALANCHE,
        Network::Base => &const { [(address!("0x833589fcd6edb6e08f4c7c32d4f71b54bda02913"), 6)] },
        Network::Linea => &const { [(address!("0x176211869ca2b568f2a7d4ee941e073a821ee1ff"), 6)] },
        Network::Ink => &const { [(address!("0x2d270e6886d130d724215a266106e6832161eaed"), 6)] },
        Network::Plasma => &const { [(address!("0xb8ce59fc3717ada4c02eadf9682a9e934f625ebb"), 6)] },
        Network::Sepolia => &[],
    }
}
