//! From a mined transaction to the trades that it settled and the auction that it names.

use std::sync::Arc;

use alloy_primitives::{Address, B256, U256};
use serde::{Deserialize, Serialize};

use super::mined::Mined;
use super::settings::Settings;
use crate::facts::settlement::execution::{Execution, Status};
use crate::facts::settlement::route::{Route, Settlement};
use crate::protocol::contracts::Contract;
use crate::protocol::events::Trade;
use crate::protocol::order::{Amounts, Kind};
use crate::protocol::settle::Prices;
use crate::protocol::swap_logs::{SwappedPool, swapped_pools};
use crate::scan::Sighting;
use crate::wire::transaction::Proof;

/// Why a transaction or an auction has no row.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub(crate) enum Skip {
    /// No node gave the transaction and its receipt.
    RpcFetchFailed,
    /// The transaction failed.
    Reverted,
    /// The transaction traded nothing on the settlement contract.
    NonSettleEntrypoint,
    /// Neither the calldata nor the API names the auction.
    WrapperUnattributed,
    /// The `settle()` call does not decode.
    DecodeFailed,
    /// The call carries no auction id.
    NoAuctionIdSuffix,
    /// The receipt or its logs contradict the transaction.
    TradeEventMismatch,
    /// The transaction trades no order of the auction that it names.
    TxUidMismatch,
    /// That holds for all of an auction's transactions.
    BodyUidMismatch,
    /// The bucket has no body.
    S3NotFound,
    /// The bucket did not answer.
    S3FetchError,
    /// The body is damaged, too large, or not a `/solve` request.
    BadBody,
    /// The body is empty.
    BodyMissing,
    /// The body is that of another auction.
    BodyIdMismatch,
    /// The archive has no body.
    BodyNotArchived,
    /// The archived body is not the one that the manifest names.
    BodyDigestMismatch,
    /// The fork could not be set to the auction's start block.
    ForkFailed,
    /// The pools that were to be added to its body could not be read.
    PoolsUnavailable,
    /// No node gave a copy of the transaction that matches its hash and its signature.
    TxHashMismatch,
    /// A settlement on the contract that staging once shared, and not of a staging auction.
    OtherEnvironment,
    /// The order took the fast path, so no auction was held and the bucket has no body.
    FastPath,
}

impl Skip {
    /// Its key in `skipped`.
    pub(crate) fn key(self) -> &'static str {
        match self {
            Self::RpcFetchFailed => "rpc_fetch_failed",
            Self::Reverted => "settlement_reverted",
            Self::NonSettleEntrypoint => "non_settle_entrypoint",
            Self::WrapperUnattributed => "wrapper_unattributed",
            Self::DecodeFailed => "decode_failed",
            Self::NoAuctionIdSuffix => "no_auction_id_suffix",
            Self::TradeEventMismatch => "trade_event_mismatch",
            Self::TxUidMismatch => "tx_uid_mismatch",
            Self::BodyUidMismatch => "body_uid_mismatch",
            Self::S3NotFound => "s3_404",
            Self::S3FetchError => "s3_fetch_error",
            Self::BadBody => "s3_bad_body",
            Self::BodyMissing => "s3_body_missing",
            Self::BodyIdMismatch => "body_id_mismatch",
            Self::BodyNotArchived => "body_not_archived",
            Self::BodyDigestMismatch => "body_digest_mismatch",
            Self::ForkFailed => "fork_failed",
            Self::PoolsUnavailable => "pools_unavailable",
            Self::TxHashMismatch => "tx_hash_mismatch",
            Self::OtherEnvironment => "other_environment",
            Self::FastPath => "fast_path",
        }
    }

    /// Whether asking again later may help.
    pub(crate) fn may_pass(self) -> bool {
        use Skip::{ForkFailed, S3FetchError, S3NotFound, WrapperUnattributed};
        self.blames_the_copy()
            || self == Self::PoolsUnavailable
            || matches!(self, WrapperUnattributed | S3NotFound | S3FetchError | ForkFailed)
    }

    /// Whether the fault lies with a node's or a store's copy, and not with the transaction.
    pub(crate) fn blames_the_copy(self) -> bool {
        use Skip::{DecodeFailed, RpcFetchFailed, TradeEventMismatch, TxHashMismatch};
        matches!(self, RpcFetchFailed | TxHashMismatch | DecodeFailed | TradeEventMismatch)
    }
}

/// What the API says of a transaction, under the keys of cow-backtester's cache.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub(crate) struct Attribution {
    /// The auction.
    pub(crate) aid: u64,
    /// The solver that won with it.
    pub(crate) solver: Option<Address>,
}

/// What the calldata says of a trade.
#[derive(Clone, Copy, Debug)]
pub(super) struct Terms {
    pub(super) kind: Kind,
    pub(super) limits: Amounts,
    pub(super) filled: U256,
    pub(super) uniform: Prices,
    pub(super) custom: Prices,
}

/// The trades of one transaction for one auction.
#[derive(Clone, Debug)]
pub(crate) struct Settled {
    /// The transaction.
    pub(crate) place: Sighting,
    /// `None` until the API is asked, where the calldata does not say for certain.
    pub(crate) auction: Option<u64>,
    /// Bytes after the call that may be the auction id.
    likely_auction: Option<u64>,
    contract: Contract,
    /// It is on a contract that the run's environment shared, so only the API's link shows whose it is.
    needs_link: bool,
    pub(super) is_direct: bool,
    /// Who called the contract itself. For a wrapped call, the winner on record, or else the contract called.
    pub(super) submitter: Address,
    /// Every address that may count as having sent it.
    pub(super) senders: Vec<Address>,
    /// The terms are missing where a wrapper hides its call.
    pub(super) trades: Vec<(Trade, Option<Terms>)>,
    /// Every pool that the transaction swapped through.
    pub(super) pools: Arc<[SwappedPool]>,
}

impl Settled {
    /// One for each `settle()` call of a transaction on a contract of the run's environment.
    pub(crate) fn read(settings: &Settings, tx: B256, mined: &Mined) -> Result<Vec<Self>, Skip> {
        let mut all = mined.settlements(settings.network, tx)?;
        all.retain(|settled| settings.env.contracts().contains(&settled.contract));
        for settled in &mut all {
            if settled.contract != settings.env.contract() {
                settled.needs_link = true;
                settled.likely_auction = settled.auction.take();
            } else if settled.is_direct && settled.likely_auction.is_none() {
                return Err(Skip::NoAuctionIdSuffix);
            }
        }
        if all.is_empty() { Err(Skip::NonSettleEntrypoint) } else { Ok(all) }
    }

    /// The settlements of a transaction on any contract, unless its copy cannot be believed.
    pub(super) fn all(execution: &Execution<'_>, route: &Route<'_>) -> Result<Vec<Self>, Skip> {
        if execution.proof == Proof::Forged {
            return Err(Skip::TxHashMismatch);
        }
        let block = match (&execution.status, execution.block()) {
            (Status::Succeeded, Some(block)) => block,
            (Status::Reverted(_), _) => return Err(Skip::Reverted),
            _ => return Err(Skip::RpcFetchFailed),
        };
        if route.is_direct && execution.tx.calls().is_empty() {
            return Err(Skip::DecodeFailed);
        }
        if route.conflict(execution).is_some() {
            return Err(Skip::TradeEventMismatch);
        }
        let tx = execution.tx;
        let pools: Arc<[_]> = swapped_pools(execution.receipt.map_or(&[], |it| &it.logs)).into();
        let settled = |settlement: &Settlement<'_>| Self {
            place: Sighting { block, tx: execution.hash },
            auction: settlement.auction_id(),
            likely_auction: settlement.named_auction(),
            contract: settlement.contract,
            needs_link: false,
            is_direct: route.is_direct,
            submitter: tx.to.filter(|to| Contract::at(*to).is_none()).unwrap_or(tx.from),
            senders: route.senders(execution),
            trades: with_terms(settlement),
            pools: Arc::clone(&pools),
        };
        let traded = route.settlements.iter().filter(|it| route.is_direct || !it.trades.is_empty());
        Ok(traded.map(settled).collect())
    }

    /// Fills in the auction from the API's answer, or else from the likely bytes.
    pub(crate) fn attribute(&mut self, answer: Option<Attribution>) {
        let linked = answer.map(|answer| answer.aid);
        let found = if self.needs_link {
            // The link shows whose transaction it is. Its call still names the auction.
            linked.map(|linked| self.likely_auction.unwrap_or(linked))
        } else {
            linked.or(self.likely_auction)
        };
        self.auction = self.auction.or(found);
        if let Some(solver) = answer.and_then(|answer| answer.solver).filter(|_| !self.is_direct) {
            self.submitter = solver;
        }
    }

    /// Why it has no auction even after [`Self::attribute`]. `api_said_absent` is whether the API
    /// answered that it links the transaction to none.
    pub(crate) fn why_unattributed(&self, api_said_absent: bool) -> Skip {
        if self.needs_link && api_said_absent {
            Skip::OtherEnvironment
        } else {
            Skip::WrapperUnattributed
        }
    }

    /// Whether only the record can name its solver.
    pub(crate) fn is_wrapped(&self) -> bool {
        !self.is_direct
    }
}

fn with_terms(settlement: &Settlement<'_>) -> Vec<(Trade, Option<Terms>)> {
    let mut terms =
        settlement.call().into_iter().flat_map(|call| &call.trades).map(|trade| Terms {
            kind: trade.order.kind,
            limits: trade.order.limits,
            filled: trade.filled(),
            uniform: trade.uniform_prices,
            custom: trade.prices,
        });
    settlement.trades.iter().map(|trade| (trade.clone(), terms.next())).collect()
}
