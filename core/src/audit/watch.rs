//! Following a chain: what has been seen, what is still to be told, and what a reorganisation undid.

use std::collections::{BTreeMap, BTreeSet};

use alloy_primitives::B256;
use serde::{Deserialize, Serialize};

use super::{Examined, FORMAT_VERSION, Row, Scope};
use crate::certify::Verdict;
use crate::certify::finding::Check;
use crate::fetch::{Millis, Session, Sources};
use crate::protocol::network::{Env, Network};
pub use crate::scan::Sweep;
use crate::scan::{Blocks, NodeError, Position, Sighting};

const STATE_VERSION: u32 = 1;
const FIRST_RETRY: Millis = 1_000;

/// The state of a watch. Save it as JSON after every change, and it carries on where it was.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Watch {
    #[serde(deserialize_with = "known_version")]
    watch_version: u32,
    network: Network,
    env: Env,
    scope: Scope,
    #[serde(flatten)]
    pub(crate) position: Position,
    seen: BTreeMap<B256, Seen>,
    /// The number of events so far.
    events: u64,
}

fn known_version<'de, D: serde::Deserializer<'de>>(deserializer: D) -> Result<u32, D::Error> {
    let version = u32::deserialize(deserializer)?;
    let newer = || {
        serde::de::Error::custom(format!("its format version {version} needs a newer cowitness"))
    };
    (version == STATE_VERSION).then_some(version).ok_or_else(newer)
}

#[derive(Clone, Debug, Serialize, Deserialize)]
struct Seen {
    block: u64,
    /// Found in the node's logs, and not only in the API's list.
    is_logged: bool,
    /// It was in a block that is no longer part of the chain.
    is_dropped: bool,
    /// Since when it has waited for a verdict that will last, and when to look next.
    waiting: Option<(Millis, Millis)>,
    is_reported: bool,
    verdict: Option<Verdict>,
}

/// One line of an audit's or a watch's JSON Lines.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Event {
    pub(crate) kind: Kind,
    audit_version: u32,
    /// In a watch it counts from 1, and so tells a repeated delivery from a new event.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    sequence: Option<u64>,
    alert: bool,
    #[serde(flatten)]
    pub(crate) row: Row,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub(crate) enum Kind {
    Settlement,
    /// A reorganisation took a reported settlement off the chain.
    Dropped,
    /// A reorganisation put a reported settlement into another block.
    Moved,
}

impl Event {
    /// A settlement as an audit reports it.
    pub fn settlement(row: Row) -> Self {
        let alert = row.verdict != Some(Verdict::Pass);
        Self { kind: Kind::Settlement, audit_version: FORMAT_VERSION, sequence: None, alert, row }
    }

    /// One sentence for a chat, with no outside text in it.
    pub fn headline(&self) -> String {
        let Row { network, verdict, summary, .. } = &self.row;
        let news = match (self.kind, verdict) {
            (Kind::Dropped, _) => "A reorganisation took this settlement off the chain.".to_owned(),
            (_, Some(verdict)) => format!("{verdict}. {}", summary.as_deref().unwrap_or_default()),
            (_, None) => "This settlement could not be certified.".to_owned(),
        };
        format!(
            "{news} {} {}",
            network.map_or("", Network::title),
            self.row.tx_hash().unwrap_or_default()
        )
    }

    /// Whether it is news of a violation or a lasting uncertainty, or takes such news back.
    pub fn is_alert(&self) -> bool {
        self.alert
    }
}

impl Watch {
    /// A watch that starts at `first_block`.
    pub fn new(network: Network, env: Env, scope: Scope, first_block: u64) -> Self {
        Self {
            watch_version: STATE_VERSION,
            network,
            env,
            scope,
            position: Position::new(first_block),
            seen: BTreeMap::new(),
            events: 0,
        }
    }

    /// Whether a saved watch is the one that is being asked for.
    pub fn is_of(&self, network: Network, env: Env, scope: Scope) -> bool {
        (self.network, self.env, self.scope) == (network, env, scope)
    }

    /// The first block that has not been scanned.
    pub fn next_block(&self) -> u64 {
        self.position.next_block()
    }

    /// Works out what to scan, up to block `last`. It is `None` while there is nothing new.
    pub fn plan(&self, sources: &Sources, last: u64) -> Session<Result<Option<Sweep>, NodeError>> {
        self.position.plan(sources, self.network, last)
    }

    /// The blocks in which a settlement that the API lists late can still be taken in.
    pub fn remembered(&self, sweep: Sweep) -> Blocks {
        Blocks(self.position.horizon(), sweep.blocks().1)
    }

    /// Takes in all that a whole sweep found and what the API lists, and tells which reported
    /// settlements are gone.
    pub fn advance(
        &mut self,
        sweep: Sweep,
        found: &BTreeSet<Sighting>,
        listed: &[Sighting],
        now: Millis,
    ) -> Vec<Event> {
        let mut blocks: BTreeMap<B256, u64> =
            found.iter().map(|seen| (seen.tx, seen.block)).collect();
        // The API lags behind a reorganisation, so it only adds what no log has shown.
        let is_unlogged = |tx: &B256| {
            !found.iter().any(|seen| seen.tx == *tx)
                && self.seen.get(tx).is_none_or(|seen| !seen.is_logged)
        };
        blocks.extend(
            listed.iter().filter(|seen| is_unlogged(&seen.tx)).map(|seen| (seen.tx, seen.block)),
        );

        let mut dropped = Vec::new();
        for (tx, seen) in self.seen.iter_mut() {
            let is_undone = sweep.first_undone().is_some_and(|first| seen.block >= first);
            if !seen.is_dropped && is_undone && !blocks.contains_key(tx) {
                (seen.is_dropped, seen.waiting) = (true, None);
                let row = Row {
                    network: Some(self.network),
                    tx_hash: Some(*tx),
                    block_number: Some(seen.block),
                    ..Row::default()
                };
                let was_alarming = seen.verdict.replace(Verdict::Pass) != Some(Verdict::Pass);
                dropped.extend(seen.is_reported.then_some((was_alarming, row)));
            }
        }
        for (tx, block) in blocks {
            let is_logged = found.contains(&Sighting { block, tx });
            let fresh = Seen {
                block,
                is_logged,
                is_dropped: false,
                waiting: Some((now, now)),
                is_reported: false,
                verdict: None,
            };
            let seen = self.seen.entry(tx).or_insert(fresh.clone());
            if seen.is_dropped || seen.block != block {
                *seen = Seen { is_reported: seen.is_reported, verdict: seen.verdict, ..fresh };
            }
        }
        self.position.advance(sweep);
        let horizon = self.position.horizon();
        self.seen.retain(|_, seen| seen.block >= horizon || seen.waiting.is_some());
        dropped.into_iter().map(|(alert, row)| self.event(Kind::Dropped, alert, row)).collect()
    }

    /// The transactions to examine now, oldest first.
    pub fn due(&self, now: Millis) -> BTreeSet<Sighting> {
        let is_due = |(_, seen): &(&B256, &Seen)| seen.waiting.is_some_and(|(_, next)| next <= now);
        self.seen
            .iter()
            .filter(is_due)
            .map(|(tx, seen)| Sighting { block: seen.block, tx: *tx })
            .collect()
    }

    /// Takes in a result. A doubt is held back, and looked at again, until it is `patience` old.
    pub fn conclude(
        &mut self,
        sighting: Sighting,
        examined: Examined,
        now: Millis,
        patience: Millis,
    ) -> Option<Event> {
        let seen = self.seen.get_mut(&sighting.tx)?;
        let (since, _) = seen.waiting.take()?;
        let row = examined.row?;
        let age = now.saturating_sub(since);
        if may_change(&row) && age < patience {
            seen.waiting =
                Some((since, now.saturating_add(age.max(FIRST_RETRY).min(patience - age))));
            return None;
        }
        let is_known = std::mem::replace(&mut seen.is_reported, true);
        let earlier = std::mem::replace(&mut seen.verdict, row.verdict);
        Some(match is_known {
            true => self.event(Kind::Moved, row.verdict != earlier, row),
            false => self.event(Kind::Settlement, row.verdict != Some(Verdict::Pass), row),
        })
    }

    fn event(&mut self, kind: Kind, alert: bool, row: Row) -> Event {
        self.events = self.events.saturating_add(1);
        Event { kind, alert, sequence: Some(self.events), ..Event::settlement(row) }
    }
}

/// Lateness is the one doubt that no later look can lift.
fn may_change(row: &Row) -> bool {
    match row.verdict {
        Some(Verdict::Uncertain) => {
            row.late_by_blocks.is_none()
                || row.flagged.iter().any(|flag| flag.check != Check::Timeliness.id())
        }
        verdict => verdict.is_none(),
    }
}
