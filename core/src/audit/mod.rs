//! Certifying many settlements: a wallet's, a solver's, or all in a range of blocks.
//!
//! [`crate::runs::audit`] does all of it as one run. Its parts are here: find the transactions with
//! [`crate::scan`] and [`wallet_trades`], run [`examine`] on each, and add the results to an
//! [`Audit`]. A [`Watch`] remembers what has been seen while following the chain.

mod alerts;
mod cut;
mod event;
mod examine;
pub(crate) mod expired;
pub(crate) mod figures;
pub(crate) mod folder;
mod lasting;
pub(crate) mod ledger;
pub(crate) mod listing;
mod named;
mod parties;
mod pasted;
pub(crate) mod row;
pub(crate) mod statement;
pub(crate) mod table;
mod tally;
pub(crate) mod totals;
mod wallet;
mod watch;
pub(crate) mod wins;
mod worth;

use std::collections::{BTreeMap, BTreeSet};

use alloy_primitives::{Address, B256};
use serde::{Deserialize, Serialize};

pub use self::alerts::{AlertOn, BadAlert};
pub use self::cut::{PartnerCut, PartnerCutError};
pub use self::event::Event;
pub(crate) use self::event::EventKind;
use self::event::FORMAT_VERSION;
pub use self::examine::{Examined, examine};
pub(crate) use self::examine::{Win, examine_among};
pub(crate) use self::named::{Named, Whereabouts};
pub(crate) use self::parties::Parties;
pub use self::pasted::{Wallet, WalletError};
pub use self::row::Row;
pub use self::statement::Statement;
pub use self::tally::Tally;
pub use self::wallet::{WalletTrades, wallet_trades};
pub use self::watch::Watch;
pub(crate) use self::watch::WatchChange;
use crate::facts::win::is_overdue;
use crate::protocol::network::{Env, Network};
pub use crate::scan::Sweep;
use crate::scan::{Blocks, Filter, Scanned};
use crate::text::count;

/// Whose settlements to look at.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
#[cfg_attr(feature = "schemas", derive(schemars::JsonSchema))]
pub enum Scope {
    /// Every settlement.
    Everything,
    /// Those that filled an order of this wallet. Only its own trades are added up.
    Owner(Address),
    /// Those that this solver sent or passed on.
    Solver(Address),
    /// Those that filled an order with a fee for this partner. Only such trades are added up.
    Partner(Address),
}

/// Text that is no address.
#[derive(Debug, thiserror::Error)]
#[error("an address is 0x and 40 hex digits; ENS names are not resolved")]
#[non_exhaustive]
pub struct AddressError;

fn address(text: &str) -> Result<Address, AddressError> {
    text.parse().map(|wallet: Wallet| wallet.address).map_err(|_| AddressError)
}

impl Scope {
    /// A wallet, from its address in any form that a [`Wallet`] takes.
    pub fn owner(text: &str) -> Result<Self, AddressError> {
        address(text).map(Self::Owner)
    }

    /// A solver, from its address in any letter case.
    pub fn solver(text: &str) -> Result<Self, AddressError> {
        address(text).map(Self::Solver)
    }

    /// The address that it is about, unless it takes everything.
    pub fn address(self) -> Option<Address> {
        match self {
            Self::Everything => None,
            Self::Owner(address) | Self::Solver(address) | Self::Partner(address) => Some(address),
        }
    }

    /// The wallet, if it is one.
    pub(crate) fn wallet(self) -> Option<Address> {
        match self {
            Self::Owner(wallet) => Some(wallet),
            _ => None,
        }
    }

    /// The logs to scan for. A solver behind a wrapper is named in none, so its scan takes all.
    pub fn filter(self, env: Env) -> Filter {
        match self {
            Self::Owner(owner) => Filter::trades(env, Some(owner)),
            _ => Filter::settlements(env, None),
        }
    }
}

/// The findings on many settlements. It serializes as the summary, without the rows.
#[derive(Clone, Debug)]
#[cfg_attr(feature = "schemas", derive(schemars::JsonSchema))]
#[cfg_attr(feature = "schemas", schemars(with = "Summary<'static>"))]
pub struct Audit {
    pub(crate) network: Network,
    pub(crate) scope: Scope,
    pub(crate) parties: Parties,
    pub(crate) blocks: Option<Blocks>,
    /// By block and hash.
    rows: BTreeMap<(Option<u64>, String), Row>,
    /// The oldest rows past this many are dropped, once they have been counted.
    rows_kept: usize,
    /// The number of rows, the dropped ones too.
    pub(crate) settlements: usize,
    /// The hashes of all those rows.
    transactions: BTreeSet<B256>,
    pub(crate) tally: Tally,
    auctions: BTreeSet<u64>,
    wins: BTreeSet<Win>,
    /// What a walk of the auctions' ids found. It replaces `auctions` and `wins`.
    walked: Option<Walked>,
    unread_records: usize,
    gaps: Vec<String>,
    /// The wallets whose trades the API did not list at all.
    pub(crate) unlisted_wallets: Vec<Address>,
    /// Blocks that only one of several nodes called empty.
    unconfirmed: Vec<Blocks>,
    pub(crate) limit: Option<usize>,
}

/// A solver's wins, from every auction of an audit's blocks.
#[derive(Clone, Debug)]
struct Walked {
    auctions: usize,
    unsettled: Vec<Win>,
    /// Wins that may yet land.
    undecided: usize,
}

impl Audit {
    /// An empty audit of `blocks`, or of a wallet's whole history.
    pub fn new(network: Network, scope: Scope, blocks: Option<Blocks>) -> Self {
        Self::among(network, scope.into(), blocks)
    }

    pub(crate) fn among(network: Network, parties: Parties, blocks: Option<Blocks>) -> Self {
        let (rows, tally, auctions, wins) = Default::default();
        Self {
            network,
            scope: parties.scope,
            parties,
            rows_kept: usize::MAX,
            settlements: 0,
            blocks,
            rows,
            transactions: BTreeSet::new(),
            tally,
            auctions,
            wins,
            walked: None,
            unread_records: 0,
            gaps: Vec::new(),
            unlisted_wallets: Vec::new(),
            unconfirmed: Vec::new(),
            limit: None,
        }
    }

    /// Takes in one transaction, unless it has a row already.
    pub fn add(&mut self, examined: Examined) {
        let hash = examined.row.as_ref().and_then(|row| row.tx_hash);
        if hash.is_some_and(|hash| !self.transactions.insert(hash)) {
            return;
        }
        self.auctions.extend(examined.auction_id);
        self.wins.extend(examined.unlinked_wins);
        self.unread_records += usize::from(examined.is_record_unread);
        if let Some(row) = examined.row {
            self.tally.add(&row);
            self.tally.forget_trades();
            self.settlements += 1;
            self.rows.insert((row.block_number, row.tx_hash().unwrap_or_default()), row);
            if self.rows.len() > self.rows_kept {
                self.rows.pop_first();
            }
        }
    }

    /// Notes the blocks that a scan could not read.
    pub fn add_gaps(&mut self, scanned: &Scanned) {
        self.unconfirmed.extend(&scanned.unconfirmed);
        if !scanned.gaps.is_empty() {
            let ranges = listed(&scanned.gaps);
            let cause = scanned.gap_cause();
            self.add_gap(format!("Blocks {ranges} could not be scanned ({cause})."));
        }
    }

    /// Notes anything else that was meant to be covered and was not, as a sentence.
    pub fn add_gap(&mut self, sentence: String) {
        self.gaps.push(sentence);
    }

    /// Notes that all but the newest `limit` settlements were left out on purpose.
    pub fn set_limit(&mut self, limit: usize) {
        self.limit = Some(limit);
    }

    /// Each settlement, oldest first.
    pub fn rows(&self) -> impl DoubleEndedIterator<Item = &Row> {
        self.rows.values()
    }

    /// The cells of its CSV: a header, and a row for each settlement.
    pub fn table(&self) -> impl Iterator<Item = Vec<String>> {
        table::of_audits(vec![self])
    }

    /// The counts and totals.
    pub fn tally(&self) -> &Tally {
        &self.tally
    }

    /// Whether all that was asked for could be looked at.
    pub fn is_complete(&self) -> bool {
        self.gaps.is_empty() && self.tally.errors() == 0
    }

    /// The solver's wins that no transaction is known to have settled.
    pub(crate) fn unsettled_wins(&self) -> Vec<&Win> {
        if let Some(walked) = &self.walked {
            return walked.unsettled.iter().collect();
        }
        let is_due = |win: &&Win| {
            self.blocks.is_some_and(|blocks| is_overdue(self.network, win.deadline_block, blocks.1))
        };
        self.open_wins().filter(is_due).collect()
    }

    pub(crate) fn set_walked(&mut self, auctions: usize, unsettled: Vec<Win>, undecided: usize) {
        self.walked = Some(Walked { auctions, unsettled, undecided });
    }

    fn undecided_wins(&self) -> usize {
        match &self.walked {
            Some(walked) => walked.undecided,
            None => self.open_wins().count() - self.unsettled_wins().len(),
        }
    }

    /// The API may lag behind a settlement that the audit has seen for itself.
    fn open_wins(&self) -> impl Iterator<Item = &Win> {
        let settled: BTreeSet<_> = self
            .rows()
            .flat_map(|row| row.trades.iter().map(|trade| (row.auction_id, trade.uid)))
            .collect();
        self.wins.iter().filter(move |win| {
            !win.orders.iter().any(|uid| settled.contains(&(Some(win.auction_id), *uid)))
        })
    }

    pub(crate) fn auctions_seen(&self) -> usize {
        self.walked.as_ref().map_or(self.auctions.len(), |walked| walked.auctions)
    }

    pub(crate) fn late_rows(&self) -> impl Iterator<Item = &Row> {
        self.rows().filter(|row| row.late_by_blocks.is_some())
    }

    pub(crate) fn not_covered(&self) -> Vec<String> {
        let mut notes = self.gaps.clone();
        if !self.unconfirmed.is_empty() {
            notes.push(format!(
                "A second look at blocks {}: one node has no settlement in them, and no other could confirm that.",
                listed(&self.unconfirmed)
            ));
        }
        notes.extend(self.limit.map(|limit| format!("Settlements before the newest {limit}.")));
        let mut note = |number: usize, noun: &str, rest: &str| {
            notes.extend((number > 0).then(|| format!("{} {rest}", count(number, noun))));
        };
        note(self.tally.errors(), "settlement", "could not be fully certified; each says why.");
        note(
            self.tally.incomplete_trades,
            "trade",
            "with a fee or price that is not known; each total says what it covers.",
        );
        note(
            self.tally.estimated_trades,
            "trade",
            "with fees that are estimates from the published schedule.",
        );
        note(
            self.unread_records,
            "settlement",
            "without a readable auction record, in which no win could be seen.",
        );
        note(self.undecided_wins(), "win", "too close to the last block to call unsettled.");
        notes.push(match self.walked {
            Some(_) => "Attempts that reverted before a win's settlement landed; `payout` counts their gas.",
            None if matches!(self.scope, Scope::Owner(_) | Scope::Partner(_)) => {
                "Transactions that failed, which trade nothing and cost a trader nothing."
            }
            None => "Settlements that reverted, since they leave no logs to find them by.",
        }.to_owned());
        match self.scope {
            Scope::Solver(_) if self.walked.is_none() => {
                notes.push("Auctions of which no winner settled anything.".to_owned())
            }
            Scope::Owner(_) if self.blocks.is_none() => {
                notes.push("Trades that CoW's API does not list for a wallet. A scan of the chain would find them.".to_owned())
            }
            _ => {}
        }
        notes
    }
}

#[derive(Serialize)]
#[cfg_attr(feature = "schemas", derive(schemars::JsonSchema))]
struct Summary<'a> {
    #[cfg_attr(feature = "schemas", schemars(extend("const" = "summary")))]
    kind: &'static str,
    audit_version: u32,
    tool_version: &'static str,
    network: Network,
    scope: Scope,
    /// Further addresses of the same kind as that of `scope`.
    others: &'a [Address],
    blocks: Option<Blocks>,
    complete: bool,
    #[serde(flatten)]
    tally: &'a Tally,
    #[serde(flatten)]
    wins: Option<Wins<'a>>,
    not_covered: Vec<String>,
}

#[derive(Serialize)]
#[cfg_attr(feature = "schemas", derive(schemars::JsonSchema))]
struct Wins<'a> {
    auctions_seen: usize,
    late_wins: Vec<Option<String>>,
    unsettled_wins: Vec<&'a Win>,
}

fn listed(ranges: &[Blocks]) -> String {
    let ranges: Vec<_> = ranges.iter().map(|it| format!("{} to {}", it.0, it.1)).collect();
    ranges.join(", ")
}

impl Serialize for Audit {
    fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let wins = matches!(self.scope, Scope::Solver(_)).then(|| Wins {
            auctions_seen: self.auctions_seen(),
            late_wins: self.late_rows().map(Row::tx_hash).collect(),
            unsettled_wins: self.unsettled_wins(),
        });
        let summary = Summary {
            kind: "summary",
            audit_version: FORMAT_VERSION,
            tool_version: crate::VERSION,
            network: self.network,
            scope: self.scope,
            others: self.parties.others(),
            blocks: self.blocks,
            complete: self.is_complete(),
            tally: &self.tally,
            wins,
            not_covered: self.not_covered(),
        };
        summary.serialize(serializer)
    }
}
