//! What every kind of audit shares: its plan, its news, its errors and its steps.

use alloy_primitives::Address;

use crate::audit::listing::Clock;
use crate::audit::{
    Event, Examined, Named, Parties, Scope, WalletTrades, Whereabouts, examine_among, wallet_trades,
};
use crate::certify;
use crate::fetch::need::Orderbook;
use crate::fetch::{Millis, Session};
use crate::protocol::network::{Env, Network};
use crate::runs::context::Context;
use crate::runs::fetching::Fetcher;
use crate::runs::pace::{Access, Pace, Progress};
use crate::scan::{self, Blocks, Dates, DatesError, Moment, NodeError, Period, Sighting};

/// Nodes that give nothing in this time are taken to be down.
const FIRST_ANSWER_WITHIN: Millis = 10_000;

/// What to audit.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Plan {
    /// The chain.
    pub network: Network,
    /// The deployment.
    pub env: Env,
    /// Whose settlements.
    pub scope: Scope,
    /// Further addresses of the same kind as that of `scope`, which count as one with it.
    pub others: Vec<Address>,
    /// Without it, an audit of a wallet takes its whole history, and a watch starts from now.
    pub start: Option<Start>,
    /// The last block, if not the newest. A watch has none.
    pub last_block: Option<u64>,
    /// The first moment that is left out, in place of a last block.
    pub until: Option<Moment>,
    /// Whether a wallet's dates are also searched in the chain's logs, and not only in the API's
    /// list. A range of blocks always is, and so is a period such as `6h` that has no `until`.
    pub scans: bool,
    /// Only the newest so many settlements. A watch has no limit.
    pub limit: Option<usize>,
}

impl Plan {
    /// A plan with no start, end or limit.
    pub fn new(network: Network, env: Env, scope: Scope) -> Self {
        Self {
            network,
            env,
            scope,
            others: Vec::new(),
            start: None,
            last_block: None,
            until: None,
            scans: false,
            limit: None,
        }
    }

    pub(super) fn parties(&self) -> Parties {
        Parties::new(self.scope, &self.others)
    }
}

/// Where an audit starts.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub enum Start {
    /// At this block.
    Block(u64),
    /// This long before its last block.
    Ago(Period),
    /// At the first block of this time or later, in seconds since 1970.
    At(u64),
}

impl From<Moment> for Start {
    fn from(moment: Moment) -> Self {
        match moment {
            Moment::At(time) => Self::At(time),
            Moment::Ago(period) => Self::Ago(period),
        }
    }
}

/// What an audit tells on its way.
#[derive(Debug)]
#[non_exhaustive]
pub enum News {
    /// Nothing can refuse the plan any more, so output files may now be changed.
    Started,
    /// How far it has got.
    Progress(Progress),
    /// One line of its result.
    Event(Box<Event>),
    /// The next line of the ledger's CSV, without its line break. The first is the header.
    Ledger(String),
    /// A remark for whoever runs it, which is no part of the result.
    Note(String),
}

/// Why an audit has no result, or a watch cannot go on.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// The plan has no start and needs one.
    #[error(
        "say where to start, with --since 2026-07-01, --since 6h or --from-block N, or follow the chain with --watch"
    )]
    NoStart,
    /// The last block does not exist yet.
    #[error("--to-block {last} is past the node's newest block, {head}; lower it, or leave it out")]
    PastHead {
        /// The block that was asked for.
        last: u64,
        /// The node's newest.
        head: u64,
    },
    /// The first block is after the last.
    #[error("--from-block {} is after the last block, {}; lower it", .0.0, .0.1)]
    Backwards(Blocks),
    /// The dates are backwards.
    #[error(transparent)]
    Dates(#[from] DatesError),
    /// The chain has no block within the dates. The text says where its blocks lie.
    #[error("{0}; correct the dates, or check that the node is up to date")]
    NoBlocks(String),
    /// The plan cannot be carried out on any chain, for this reason.
    #[error("{0}")]
    Impossible(String),
    /// A file of the evidence cannot be written. The text names the file and the cause.
    #[error("{0}")]
    Evidence(String),
    /// The nodes cannot be used.
    #[error(transparent)]
    Node(#[from] NodeError),
    /// The API did not list a wallet's trades, and there are no blocks to scan instead.
    #[error("{0}; or scan the chain instead, with --since and --scan")]
    Unlisted(certify::Error),
    /// The API knows no trade of the wallet in the place that is named.
    #[error("CoW's API lists no trade of this address on {0}")]
    NoTrades(String),
    /// A watch's position cannot be read, used or saved. The text names the file and the cause.
    #[error("{0}")]
    Position(String),
    /// The host stopped the run before it had anything to show.
    #[error("the run was stopped before any settlement was looked at")]
    Stopped,
}

impl Error {
    /// A name for the kind of error that never changes.
    pub fn code(&self) -> &'static str {
        match self {
            Self::Node(NodeError::WrongChain { .. }) => "wrong_chain",
            Self::Node(_) => "node_unreachable",
            Self::Unlisted(error) => error.code(),
            Self::NoTrades(_) => "no_trades",
            Self::NoStart | Self::PastHead { .. } | Self::Backwards(_) => "bad_period",
            Self::Dates(_) | Self::NoBlocks(_) => "bad_period",
            Self::Impossible(_) => "nothing_covered",
            Self::Position(_) | Self::Evidence(_) => "unwritable",
            Self::Stopped => "stopped",
        }
    }
}

/// A plan, and the means to carry it out.
pub(super) struct Auditor {
    pub(super) context: Context<News>,
    pub(super) fetcher: Fetcher<News>,
    pub(super) pace: Pace,
    pub(super) certifier: certify::Certifier,
    pub(super) plan: Plan,
}

impl Auditor {
    pub(super) fn new(context: Context<News>, access: &Access, plan: Plan) -> Self {
        let fetcher = access.fetcher(&context, plan.network);
        Self { context, fetcher, pace: access.pace, certifier: access.certifier, plan }
    }

    /// An auditor of blocks that are already there.
    pub(super) fn of_the_past(context: Context<News>, access: &Access, plan: Plan) -> Self {
        let auditor = Self::new(context, access, plan);
        Self { fetcher: auditor.fetcher.of_the_past(), ..auditor }
    }

    pub(super) fn book(&self) -> Orderbook {
        Orderbook { network: self.plan.network, env: self.plan.env }
    }

    /// Finds out soon whether the chain's nodes answer at all, so that an outage is one error and
    /// not one for each settlement.
    pub(super) async fn clock(&self) -> Result<Option<Clock>, NodeError> {
        let clock = Clock::read(&self.fetcher.sources, self.plan.network);
        self.fetcher.hurried(FIRST_ANSWER_WITHIN).run(clock).await
    }

    /// The result of `work`, unless the host stops the run first.
    pub(super) async fn unless_stopped<T>(
        &self,
        work: impl Future<Output = T>,
    ) -> Result<T, Error> {
        self.context.unless_stopped(work).await.ok_or(Error::Stopped)
    }

    pub(super) async fn head(&self) -> Result<u64, NodeError> {
        self.fetcher.run(scan::head(&self.fetcher.sources, self.plan.network)).await
    }

    /// The block that `start` means, for an audit that ends at `last`.
    pub(super) async fn first_block(&self, start: Start, last: u64) -> Result<u64, NodeError> {
        match start {
            Start::Block(block) => Ok(block),
            Start::Ago(period) => {
                let sources = &self.fetcher.sources;
                let search = scan::first_block_since(sources, self.plan.network, last, period);
                self.fetcher.run(search).await
            }
            Start::At(time) => {
                let dates = Dates { since: Some(Moment::At(time)), until: None };
                let sources = &self.fetcher.sources;
                let search = scan::blocks_within(sources, self.plan.network, last, dates);
                Ok(self.fetcher.run(search).await?.map_or(last.saturating_add(1), |it| it.0))
            }
        }
    }

    /// What the API lists for a wallet, which alone shows its EthFlow trades. Other scopes have none.
    pub(super) async fn listed(
        &self,
        blocks: Option<Blocks>,
        limit: usize,
    ) -> Result<WalletTrades, certify::Error> {
        let Plan { network, env, scope, .. } = self.plan;
        let listing = wallet_trades(&self.fetcher.sources, network, env, scope, blocks, limit);
        self.fetcher.run(listing).await
    }

    /// Whether a scan of `blocks` should have found a settlement that a record names.
    pub(super) async fn locate(&self, named: Named, blocks: Blocks) -> Whereabouts {
        let Plan { network, env, .. } = self.plan;
        self.fetcher.run(named.locate(&self.fetcher.sources, network, env, blocks)).await
    }

    pub(super) fn examination(&self, seen: Sighting) -> Session<Examined> {
        let Plan { network, env, .. } = self.plan;
        examine_among(
            &self.fetcher.sources,
            network,
            env,
            self.plan.parties(),
            seen,
            self.certifier,
            false,
        )
    }
}
