//! One line of an audit or a watch.

use serde::{Deserialize, Serialize};

use super::row::Row;
use crate::protocol::network::Network;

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
    alert: bool,
    #[serde(flatten)]
    pub(crate) row: Row,
}

/// What happened to a settlement.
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
}

impl Event {
    /// A settlement as an audit reports it.
    pub fn settlement(row: Row) -> Self {
        Self {
            kind: EventKind::Settlement,
            audit_version: FORMAT_VERSION,
            sequence: None,
            alert: row.needs_attention(),
            row,
        }
    }

    /// The event of a watch with this place in its sequence.
    pub(super) fn numbered(sequence: u64, kind: EventKind, alert: bool, row: Row) -> Self {
        Self { kind, audit_version: FORMAT_VERSION, sequence: Some(sequence), alert, row }
    }

    /// Whether both are the same event of a watch, even if different releases wrote them.
    pub(crate) fn is_same_as(&self, other: &Self) -> bool {
        let identity = |event: &Self| (event.sequence, event.kind, event.row.tx_hash);
        identity(self) == identity(other)
    }

    /// One line for a chat, with no outside text in it.
    pub fn headline(&self) -> String {
        let Row { network, verdict, summary, .. } = &self.row;
        let news = match (self.kind, verdict) {
            (EventKind::Dropped, _) => {
                "A reorganisation took this settlement off the chain.".to_owned()
            }
            (_, Some(verdict)) => format!("{verdict}."),
            (_, None) => "This settlement could not be certified.".to_owned(),
        };
        let parts = [
            Some(news),
            summary.clone(),
            self.row.warnings_in_brief().map(|warnings| format!("Warning: {warnings}.")),
            network.map(Network::title).map(str::to_owned),
            self.row.tx_hash(),
        ];
        parts.into_iter().flatten().collect::<Vec<_>>().join(" ")
    }

    /// Whether it is news of a violation, a lasting uncertainty or a warning, or takes such news
    /// back.
    pub fn is_alert(&self) -> bool {
        self.alert
    }
}
