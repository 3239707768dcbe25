//! What a statement is to cover, and why there may be none.

use std::collections::BTreeSet;
use std::str::FromStr;

use alloy_primitives::{Address, B256};

use crate::fetch::Millis;
use crate::payout::{BadInput, Terms, Week};
use crate::protocol::network::{Env, Network};
use crate::runs::pace::Progress;
use crate::scan::{Blocks, Dates, NodeError};

/// Whose statement to make, and for when.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Plan {
    /// The chain. Each is accounted alone.
    pub network: Network,
    /// The deployment.
    pub env: Env,
    /// The team's addresses, as the auctions' records name them.
    pub solvers: BTreeSet<Address>,
    /// The period.
    pub span: Span,
    /// Only this part of the period's blocks.
    pub shard: Option<Shard>,
    /// The inputs that are not public.
    pub terms: Terms,
    /// The transactions that paid the team, to be held against what is due.
    pub payments: BTreeSet<B256>,
    /// Further addresses to which the team is paid.
    pub reward_targets: BTreeSet<Address>,
    /// Wait for the period to end, and fill the cache this often until it has.
    pub watch_interval: Option<Millis>,
}

impl Plan {
    /// A plan for all of `span`, with no terms and no payment.
    pub fn new(network: Network, solvers: impl IntoIterator<Item = Address>, span: Span) -> Self {
        Self {
            network,
            env: Env::Prod,
            solvers: solvers.into_iter().collect(),
            span,
            shard: None,
            terms: Terms::default(),
            payments: BTreeSet::new(),
            reward_targets: BTreeSet::new(),
            watch_interval: None,
        }
    }
}

/// The period of a statement.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub enum Span {
    /// An accounting week.
    Week(Week),
    /// Any stretch of time.
    Dates(Dates),
    /// From the first block to the last, or else to the newest.
    Blocks(u64, Option<u64>),
}

/// One of several equal parts of a period's blocks. It parses from `2/8`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Shard {
    number: u16,
    of: u16,
}

impl FromStr for Shard {
    type Err = BadInput;

    fn from_str(text: &str) -> Result<Self, BadInput> {
        let parts = text.split_once('/');
        let parts = parts.and_then(|(k, n)| k.trim().parse().ok().zip(n.trim().parse().ok()));
        let shard =
            parts.filter(|(k, n)| (1..=*n).contains(k)).map(|(number, of)| Self { number, of });
        shard.ok_or(BadInput("write it as K/N with K from 1 to N, such as 2/8"))
    }
}

impl Shard {
    /// Its blocks. `None` if there are more shards than blocks.
    pub(super) fn part_of(self, whole: Blocks) -> Option<Blocks> {
        let start = |index: u16| {
            let offset = u128::from(whole.count()) * u128::from(index) / u128::from(self.of);
            whole.0.checked_add(u64::try_from(offset).ok()?)
        };
        let blocks = Blocks(start(self.number - 1)?, start(self.number)?.checked_sub(1)?);
        (whole.count() >= u64::from(self.of)).then_some(blocks)
    }
}

/// What a payout tells on its way.
#[derive(Debug)]
#[non_exhaustive]
pub enum News {
    /// How far it has got.
    Progress(Progress),
    /// A remark for whoever runs it.
    Note(String),
}

/// Why there is no statement.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs, reason = "each variant is described by its message")]
pub enum Error {
    #[error(transparent)]
    Node(#[from] NodeError),
    #[error(
        "the chain has no block in that period; check the dates, and that the node is up to date"
    )]
    NoBlocks,
    #[error(
        "--to-block {last} is past the node's newest block, {head}; lower it, or wait for it with --watch"
    )]
    PastHead { last: u64, head: u64 },
    #[error("--from-block {} is after the last block, {}; lower it", .0.0, .0.1)]
    Backwards(Blocks),
    #[error(
        "shards need a period that has ended and has a block for each; give its end, or fewer shards"
    )]
    BadShard,
    #[error("a watch needs a period with an end; give --week, --until with a date, or --to-block")]
    NoEnd,
    #[error("the node gave no logs for these blocks ({0}); name another with --rpc-url")]
    NoLogs(String),
    #[error("{0}")]
    Payment(String),
    #[error("the run was stopped before the statement was ready")]
    Stopped,
}
