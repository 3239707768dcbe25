//! One line of an audit or a watch.

use alloy_primitives::I256;
use serde::{Deserialize, Serialize};

use super::row::Row;
use crate::facts::fate::FateKind;
use crate::protocol::network::Network;
use crate::text::Decimal;

/// That of rows and summaries.
pub(super) const FORMAT_VERSION: u32 = 1;

/// One line of an audit's or a watch's JSON Lines.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[cfg_attr(feature = "schemas", derive(schemars::JsonSchema))]
pub struct Event {
    pub(crate) kind: EventKind,
    audit_version: u32,
    /// In a watch it counts from 1, and so tells a repeated delivery from a new event.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(crate) sequence: Option<u64>,
    pub(super) alert: bool,
    /// For an event about a solver's win.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(super) win: Option<WinNews>,
    #[serde(flatten)]
    pub(crate) row: Row,
}

/// The figures of an event about a solver's win. Its sentence is the row's `summary`.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[cfg_attr(feature = "schemas", derive(schemars::JsonSchema))]
pub(crate) struct WinNews {
    pub(crate) why: Option<FateKind>,
    pub(crate) penalty_wei: Option<Decimal>,
    pub(crate) slippage_wei: Option<Decimal<I256>>,
    pub(crate) silent_seconds: Option<u64>,
}

/// What happened to a settlement, or to a solver.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
#[cfg_attr(feature = "schemas", derive(schemars::JsonSchema))]
pub(crate) enum EventKind {
    /// It was found.
    Settlement,
    /// A reorganisation took a reported settlement off the chain.
    Dropped,
    /// A reorganisation put a reported settlement into another block.
    Moved,
    /// A win was not settled as bid by its deadline. A later one for the same auction replaces it.
    Missed,
    /// A settlement lost more to slippage than the watch allows.
    Slippage,
    /// The solver has won nothing for longer than the watch allows.
    Silent,
}

impl Event {
    /// A settlement as an audit reports it.
    pub fn settlement(row: Row) -> Self {
        Self {
            kind: EventKind::Settlement,
            audit_version: FORMAT_VERSION,
            sequence: None,
            alert: row.needs_attention(),
            win: None,
            row,
        }
    }

    /// The event of a watch with this place in its sequence.
    pub(super) fn numbered(sequence: u64, kind: EventKind, alert: bool, row: Row) -> Self {
        Self {
            kind,
            audit_version: FORMAT_VERSION,
            sequence: Some(sequence),
            alert,
            win: None,
            row,
        }
    }

    /// Whether both are the same event of a watch, even if different releases wrote them.
    pub(crate) fn is_same_as(&self, other: &Self) -> bool {
        let identity = |event: &Self| (event.sequence, event.kind, event.row.tx_hash);
        identity(self) == identity(other)
    }

    /// One line for a chat, which ends with a link.
    pub fn headline(&self) -> String {
        let Row { network, verdict, summary, .. } = &self.row;
        let news = match (self.kind, verdict) {
            (EventKind::Dropped, _) => {
                "A reorganisation took this settlement off the chain.".to_owned()
            }
            (EventKind::Missed, _) => "MISSED.".to_owned(),
            (EventKind::Slippage, _) => "SLIPPAGE.".to_owned(),
            (EventKind::Silent, _) => "SILENT.".to_owned(),
            (_, Some(verdict)) => format!("{verdict}."),
            (_, None) => "This settlement could not be certified.".to_owned(),
        };
        let auction = self.row.auction_id.filter(|_| self.win.is_none());
        let link = network.and_then(|network| match self.row.tx_hash {
            Some(hash) => Some(network.explorer_page("tx", hash)),
            None => Some(network.explorer_page("address", self.row.solver?)),
        });
        let parts = [
            Some(news),
            summary.clone(),
            self.row.warnings_in_brief().map(|warnings| format!("Warning: {warnings}.")),
            auction.map(|id| format!("Auction {id}.")),
            network.map(Network::title).map(str::to_owned),
            link.or_else(|| self.row.tx_hash()),
        ];
        parts.into_iter().flatten().collect::<Vec<_>>().join(" ")
    }

    /// Whether it is news of a violation, a lasting uncertainty, a warning or a missed win, or takes
    /// such news back. A watch may be told to raise others.
    pub fn is_alert(&self) -> bool {
        self.alert
    }
}
