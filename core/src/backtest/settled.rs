//! From a mined transaction to the trades that it settled and the auction that it names.

use alloy_primitives::{Address, B256, U256};
use alloy_sol_types::SolCall;
use serde::{Deserialize, Serialize};

use super::facts::Mined;
use super::settings::Settings;
use crate::fetch::need::Orderbook;
use crate::protocol::events::{self, Trade};
use crate::protocol::inner_call::embedded_calls;
use crate::protocol::order::{Amounts, Domain, Kind};
use crate::protocol::settle::{Prices, SELECTOR, SettleCall, Suffix, abi, decode_bounded};
use crate::scan::Sighting;

/// Why a transaction or an auction has no row.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Skip {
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
    /// The call and the logs differ in their number of trades.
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
}

impl Skip {
    /// Its key in `skipped`.
    pub fn key(self) -> &'static str {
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
        }
    }

    /// Whether asking again later may help.
    pub fn may_pass(self) -> bool {
        use Skip::{ForkFailed, RpcFetchFailed, S3FetchError, S3NotFound, WrapperUnattributed};
        matches!(
            self,
            RpcFetchFailed | WrapperUnattributed | S3NotFound | S3FetchError | ForkFailed
        )
    }
}

/// What the API says of a transaction, under the keys of cow-backtester's cache.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct Attribution {
    /// The auction.
    pub aid: u64,
    /// The solver that won with it.
    pub solver: Option<Address>,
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
pub struct Settled {
    /// The transaction.
    pub place: Sighting,
    /// `None` until the API is asked, where the calldata does not say for certain.
    pub auction: Option<u64>,
    /// Bytes after a wrapped call that may be the auction id.
    likely_auction: Option<u64>,
    pub(super) is_direct: bool,
    /// The best guess without the record.
    pub(super) submitter: Address,
    /// The terms are missing where a wrapper hides its call.
    pub(super) trades: Vec<(Trade, Option<Terms>)>,
}

type Decoded = (Vec<Trade>, Option<SettleCall>);

/// Each settlement in the logs that traded, with the call that reproduces it.
fn wrapped_calls(book: Orderbook, mined: &Mined) -> Vec<Decoded> {
    let domain = Domain::new(book.network, book.env);
    let traced = mined.inner_calls.iter().filter_map(|input| SettleCall::decode(input));
    let mut calls: Vec<_> = traced.chain(embedded_calls(&mined.calldata)).collect();
    let with_call = |trades: Vec<Trade>| {
        let position = calls.iter().position(|call| call.reproduces(&trades, domain));
        (trades, position.map(|position| calls.remove(position)))
    };
    logged(book, mined).map(with_call).collect()
}

fn logged(book: Orderbook, mined: &Mined) -> impl Iterator<Item = Vec<Trade>> {
    let all = events::settlements(&mined.logs().unwrap_or_default()).into_iter();
    all.filter(move |one| one.contract == book.env && !one.trades.is_empty()).map(|one| one.trades)
}

fn is_direct(book: Orderbook, mined: &Mined) -> bool {
    mined.calldata.starts_with(&SELECTOR) && mined.to.is_none_or(|to| to == book.env.settlement())
}

pub(super) fn lacks_call(book: Orderbook, mined: &Mined) -> bool {
    !is_direct(book, mined) && wrapped_calls(book, mined).iter().any(|(_, call)| call.is_none())
}

fn direct_call(book: Orderbook, mined: &Mined) -> Result<Decoded, Skip> {
    let input = &mined.calldata;
    let mut call = SettleCall::decode(input).ok_or(Skip::DecodeFailed)?;
    if call.suffix.auction_id().is_none() {
        // The autopilot takes the last 8 bytes, whatever lies between them and the arguments.
        let arguments = decode_bounded::<abi::settleCall>(input).map(|call| call.abi_encode());
        let tail = arguments.and_then(|arguments| input.strip_prefix(arguments.as_slice()));
        let id = tail.and_then(<[u8]>::last_chunk).ok_or(Skip::NoAuctionIdSuffix)?;
        call.suffix = Suffix::AuctionId(u64::from_be_bytes(*id));
    }
    let trades: Vec<Trade> = logged(book, mined).flatten().collect();
    match trades.len() == call.trades.len() {
        true => Ok((trades, Some(call))),
        false => Err(Skip::TradeEventMismatch),
    }
}

impl Settled {
    /// One for each `settle()` call of a transaction.
    pub fn read(settings: &Settings, tx: B256, mined: &Mined) -> Result<Vec<Self>, Skip> {
        let book = Orderbook { network: settings.network, env: settings.env };
        let is_direct = is_direct(book, mined);
        let decoded = match is_direct {
            _ if mined.status != "0x1" => return Err(Skip::Reverted),
            true => vec![direct_call(book, mined)?],
            false => wrapped_calls(book, mined),
        };
        let settled = |(trades, call): Decoded| {
            let suffix = call.as_ref().map(|call| call.suffix);
            let mut terms = call.iter().flat_map(|call| &call.trades).map(|trade| Terms {
                kind: trade.order.kind,
                limits: trade.order.limits,
                filled: trade.filled(),
                uniform: trade.uniform_prices,
                custom: trade.prices,
            });
            Self {
                place: Sighting { block: mined.block, tx },
                auction: suffix.and_then(Suffix::auction_id),
                likely_auction: match suffix {
                    Some(Suffix::Unbounded(id)) if id > 0 => Some(id),
                    _ => None,
                },
                is_direct,
                submitter: mined.to.filter(|_| !is_direct).unwrap_or(mined.from),
                trades: trades.into_iter().map(|trade| (trade, terms.next())).collect(),
            }
        };
        let all: Vec<Self> = decoded.into_iter().map(settled).collect();
        if all.is_empty() { Err(Skip::NonSettleEntrypoint) } else { Ok(all) }
    }

    /// Fills in the auction from the API's answer, or else from the likely bytes.
    pub fn attribute(&mut self, answer: Option<Attribution>) {
        self.auction = self.auction.or(answer.map(|answer| answer.aid)).or(self.likely_auction);
        self.submitter = answer.and_then(|answer| answer.solver).unwrap_or(self.submitter);
    }

    /// Whether only the record can name its solver.
    pub fn is_wrapped(&self) -> bool {
        !self.is_direct
    }
}
