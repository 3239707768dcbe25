//! What became of a winning bid, by the chain.
//!
//! A record names a win's transaction only once the API has linked it, and never one that reverted
//! or that departs from the bid. So a win without one is looked for on the chain ([`search`]), and
//! whichever transaction is found is held against the bid ([`compare`]).

mod compare;
mod search;

use alloy_primitives::{Address, B256};
use serde::{Deserialize, Serialize};

use self::compare::{Relation, fills_the_bid, relation};
pub(crate) use self::search::{block_with_transactions, grace_blocks};
use super::settlement::route::senders_by_receipt;
use super::win::{Departure, Inclusion, Landing, LandingDoubt};
use crate::fetch::evidence::{Evidence, Outcome, Pending};
use crate::fetch::need::{Nodes, Orderbook};
use crate::protocol::events::{self, Trade};
use crate::protocol::network::Network;
use crate::text::count;
use crate::wire::competition::{Record, Solution};
use crate::wire::lenient::Number;

/// A win's fate in one word.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[cfg_attr(feature = "schemas", derive(schemars::JsonSchema))]
pub(crate) enum FateKind {
    OnTime,
    Late,
    /// Its settlement is on the chain, and failed.
    Reverted,
    /// A settlement answers it with other orders or amounts, or comes from another solver.
    SettledOtherwise,
    /// Its auction's blocks hold no attempt at it. One that no block included looks the same.
    NeverSent,
    /// It did not settle, and whether it was tried is unknown.
    Unsettled,
    Unknown,
}

impl FateKind {
    /// Whether the win is known not to have been settled as bid by the deadline.
    pub(crate) fn is_missed(self) -> bool {
        !matches!(self, Self::OnTime | Self::Unknown)
    }

    /// Its name in JSON and CSV.
    pub(crate) fn key(self) -> &'static str {
        match self {
            Self::OnTime => "on_time",
            Self::Late => "late",
            Self::Reverted => "reverted",
            Self::SettledOtherwise => "settled_otherwise",
            Self::NeverSent => "never_sent",
            Self::Unsettled => "unsettled",
            Self::Unknown => "unknown",
        }
    }
}

/// What became of one win, and the transactions that show it.
#[derive(Clone, Debug)]
pub(crate) struct WinFate {
    pub(crate) landing: Landing,
    /// The transaction that the record names, or else the successful one that answers the bid.
    pub(crate) tx: Option<B256>,
    pub(crate) block: Option<u64>,
    /// The trades that a node shows for `tx`.
    pub(crate) trades: Option<Vec<Trade>>,
    pub(crate) is_linked: bool,
    /// Attempts that reverted, oldest first. They are sought only where the record names no `tx`.
    pub(crate) failed: Vec<FailedAttempt>,
    /// Every block of the auction was read, and nothing in them may be a hidden attempt.
    is_search_whole: bool,
    /// What a node did instead of answering, if that left something open.
    pub(crate) node_fault: Option<String>,
}

/// A settlement that reverted.
#[derive(Clone, Debug)]
pub(crate) struct FailedAttempt {
    pub(crate) tx: B256,
    pub(crate) block: Option<u64>,
    /// The contract's message, and its meaning if it is known.
    pub(crate) reason: Option<String>,
}

/// How to look for the wins of one auction.
#[derive(Clone, Copy)]
pub(crate) struct Lookout<'a> {
    pub(crate) book: Orderbook,
    pub(crate) record: &'a Record,
    /// The newest block, or why no node can be asked. Only a win without a transaction needs it.
    pub(crate) head: Result<u64, &'a str>,
    /// How many blocks past the deadline a win of which nothing is seen may still land late.
    pub(crate) wait_blocks: u64,
    /// Whether to read the auction's blocks whole, which alone shows a revert.
    pub(crate) reads_blocks: bool,
}

impl Lookout<'_> {
    /// The fate of one of the record's winners. `api_block` is that of its trades in the API.
    pub(crate) fn fate(
        &self,
        evidence: &Evidence<'_>,
        winner: &Solution,
        api_block: Option<u64>,
    ) -> Result<WinFate, Pending> {
        match winner.tx_hash {
            Some(hash) => self.linked(evidence, winner, hash, api_block),
            None => search::unlinked(self, evidence, winner),
        }
    }

    fn linked(
        &self,
        evidence: &Evidence<'_>,
        winner: &Solution,
        hash: B256,
        api_block: Option<u64>,
    ) -> Result<WinFate, Pending> {
        let need = Nodes::Of(self.book.network).receipt(hash);
        let outcome = evidence.ask(&if api_block.is_some() { need.optional() } else { need })?;
        let receipt = outcome.found().filter(|it| it.transaction_hash.is_none_or(|it| it == hash));
        let inclusion = Inclusion {
            is_reverted: receipt.is_some_and(|receipt| receipt.succeeded() == Some(false)),
            node_block: receipt.and_then(|receipt| receipt.block_number()),
            api_block,
        };
        let mut fate = WinFate::linked(self.record, hash, inclusion);
        if let Outcome::Unavailable(cause) = outcome {
            fate.node_fault = Some(cause.to_owned());
        }
        let Some(receipt) = receipt.filter(|_| fate.block.is_some()) else { return Ok(fate) };
        let trades: Vec<Trade> =
            events::settlements(&receipt.logs).into_iter().flat_map(|it| it.trades).collect();
        // The receipt is enough to agree with the API. To contradict it takes the transaction too.
        if !bears_out(self.record, winner, senders_by_receipt(receipt).as_deref(), &trades) {
            match relation(self, evidence, winner, hash)? {
                Relation::Settles { departure: None, .. } => {}
                Relation::Settles { departure: Some(it), .. } => {
                    fate.landing = Landing::Otherwise(it);
                }
                _ => fate.landing = Landing::Unknown(LandingDoubt::DoubtfulLink),
            }
        }
        fate.trades = Some(trades);
        Ok(fate)
    }
}

/// Whether a transaction that may have come from `senders`, and made `trades`, is the settlement
/// of `winner` that the record takes it for.
pub(crate) fn bears_out(
    record: &Record,
    winner: &Solution,
    senders: Option<&[Address]>,
    trades: &[Trade],
) -> bool {
    senders.zip(winner.solver).is_none_or(|(senders, solver)| senders.contains(&solver))
        && fills_the_bid(record, winner, trades).is_ok()
}

impl WinFate {
    fn new(landing: Landing) -> Self {
        Self {
            landing,
            tx: None,
            block: None,
            trades: None,
            is_linked: false,
            failed: Vec::new(),
            is_search_whole: false,
            node_fault: None,
        }
    }

    /// The fate of a win on the record's word that `hash` settled it.
    pub(crate) fn linked(record: &Record, hash: B256, inclusion: Inclusion) -> Self {
        let block = inclusion.block();
        let landing = block.map_or_else(Landing::Unknown, |it| Landing::in_block(record, it));
        Self { tx: Some(hash), block: block.ok(), is_linked: true, ..Self::new(landing) }
    }

    pub(crate) fn kind(&self) -> FateKind {
        match self.landing {
            Landing::OnTime => FateKind::OnTime,
            Landing::Late { .. } => FateKind::Late,
            Landing::Otherwise(_) => FateKind::SettledOtherwise,
            Landing::Never if !self.failed.is_empty() => FateKind::Reverted,
            Landing::Never if self.is_search_whole => FateKind::NeverSent,
            Landing::Never => FateKind::Unsettled,
            Landing::Unknown(_) => FateKind::Unknown,
        }
    }

    /// The transaction to show: the settlement, or else the last attempt at it.
    pub(crate) fn shown_tx(&self) -> Option<B256> {
        self.tx.or(self.failed.last().map(|attempt| attempt.tx))
    }

    /// Who settled it in its solver's place, if someone did.
    pub(crate) fn settled_by(&self) -> Option<Address> {
        match self.landing {
            Landing::Otherwise(Departure::Sender(sender)) => Some(sender),
            _ => None,
        }
    }

    /// The fate in words, such as `settled 2 blocks late in block 7, as read from the chain`.
    pub(crate) fn sentence(&self) -> String {
        let source = match (&self.trades, self.is_linked) {
            (None, _) => "as the API reports",
            (Some(_), true) => "as read from the chain",
            (Some(_), false) => "as read from the chain; the record names no transaction for it",
        };
        let place = in_block(self.block);
        match self.landing {
            Landing::OnTime => format!("settled on time{place}, {source}"),
            Landing::Late { by_blocks } => {
                let blocks = count(usize::try_from(by_blocks).unwrap_or(usize::MAX), "block");
                format!("settled {blocks} late{place}, {source}")
            }
            Landing::Otherwise(how) => format!("settled otherwise than bid{place}: {how}"),
            Landing::Never => self.why_never(),
            Landing::Unknown(doubt) => match &self.node_fault {
                Some(fault) => format!("{doubt} ({fault})"),
                None => doubt.to_string(),
            },
        }
    }

    fn why_never(&self) -> String {
        match self.failed.last() {
            Some(FailedAttempt { block, reason, .. }) => {
                let reason = reason.as_deref().unwrap_or("no node gave the reason");
                format!("reverted{}: {reason}", in_block(*block))
            }
            None if self.is_search_whole => {
                "never sent: its auction's blocks hold no attempt to settle it".to_owned()
            }
            None => "never settled; whether it was sent and reverted is unknown".to_owned(),
        }
    }
}

fn in_block(block: Option<u64>) -> String {
    block.map_or_else(String::new, |block| format!(" in block {block}"))
}

/// Why a chain's nodes cannot be asked about a win.
#[derive(Clone, Copy, Debug)]
pub(crate) enum NodeFault<'a> {
    /// One of them serves the chain with this id.
    WrongChain(u64),
    /// None answered, for this reason.
    Silent(&'a str),
}

/// Checks that the nodes answer, and that each serves `network`. Another chain's node would show
/// every win as missing.
pub(crate) fn check_nodes<'a>(
    evidence: &Evidence<'a>,
    network: Network,
) -> Result<Result<(), NodeFault<'a>>, Pending> {
    let need = Nodes::Of(network).chain_id().optional().of_every_prompt_node();
    let outcome = evidence.ask(&need)?;
    let mut ids = evidence.replies(&need).0.iter().filter_map(|it| it.fact::<Number>()?.small());
    Ok(match (ids.find(|id| *id != network.chain_id()), outcome) {
        (Some(other), _) => Err(NodeFault::WrongChain(other)),
        (None, Outcome::Found(_)) => Ok(()),
        (None, Outcome::Absent) => Err(NodeFault::Silent("the node did not tell its chain")),
        (None, Outcome::Unavailable(cause)) => Err(NodeFault::Silent(cause)),
    })
}
