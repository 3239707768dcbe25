//! A watch's memory: which settlements it has seen, which are still to be told, and which of them
//! a reorganisation undid.

use std::collections::{BTreeMap, BTreeSet};

use std::mem::discriminant;

use alloy_primitives::{Address, B256};
use serde::{Deserialize, Serialize};

use super::event::{Event, EventKind};
use super::wins::{Finding, WinWatch};
use super::{Examined, Row, Scope};
use crate::certify::Verdict;
use crate::certify::finding::Check;
use crate::fetch::{Millis, Session, Sources};
use crate::protocol::network::{Env, Network};
use crate::scan::{Advance, Blocks, NodeError, Position, Sighting, Sweep};

const STATE_VERSION: u32 = 1;
const FIRST_RETRY: Millis = 1_000;

/// The state of a watch. Save it as JSON after every change, and it carries on where it was.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[cfg_attr(feature = "schemas", derive(schemars::JsonSchema))]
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
    /// The team's further addresses, which count as one with that of `scope`.
    #[serde(default, skip_serializing_if = "BTreeSet::is_empty")]
    pub(crate) others: BTreeSet<Address>,
    /// For a solver: how far its auctions have been read.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(crate) wins: Option<WinWatch>,
    /// The last sweep, and the transactions that have changed, since [`Self::take_change`].
    #[serde(skip)]
    unsaved_advance: Option<Advance>,
    #[serde(skip)]
    unsaved: BTreeSet<B256>,
}

/// What has changed in a [`Watch`], over at most one sweep. It is far smaller than the whole.
#[derive(Serialize, Deserialize)]
pub(crate) struct WatchChange {
    #[serde(default, skip_serializing_if = "Option::is_none")]
    advance: Option<Advance>,
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    seen: BTreeMap<B256, Seen>,
    events: u64,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    wins: Option<WinWatch>,
}

fn known_version<'de, D: serde::Deserializer<'de>>(deserializer: D) -> Result<u32, D::Error> {
    let version = u32::deserialize(deserializer)?;
    let newer = || {
        serde::de::Error::custom(format!("its format version {version} needs a newer cowitness"))
    };
    (version == STATE_VERSION).then_some(version).ok_or_else(newer)
}

/// What a watch remembers of one transaction.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[cfg_attr(feature = "schemas", derive(schemars::JsonSchema))]
struct Seen {
    block: u64,
    /// Found in the node's logs, and not only in the API's list.
    is_logged: bool,
    /// It was in a block that is no longer part of the chain.
    is_dropped: bool,
    /// Since when it has waited for a verdict that will last, and when to look next.
    waiting: Option<(Millis, Millis)>,
    is_reported: bool,
    /// The verdict that was last told. Once that has been taken back it is PASS.
    verdict: Option<Verdict>,
    /// Whether what was last told had a warning.
    #[serde(default)]
    has_warning: bool,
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
            others: BTreeSet::new(),
            wins: None,
            unsaved_advance: None,
            unsaved: BTreeSet::new(),
        }
    }

    /// What has changed since the last call.
    pub(crate) fn take_change(&mut self) -> WatchChange {
        let changed = std::mem::take(&mut self.unsaved).into_iter();
        let seen = changed.filter_map(|tx| Some((tx, self.seen.get(&tx)?.clone()))).collect();
        WatchChange {
            advance: self.unsaved_advance.take(),
            seen,
            events: self.events,
            wins: self.wins.clone(),
        }
    }

    /// Makes a saved change again.
    pub(crate) fn apply(&mut self, change: WatchChange) {
        self.seen.extend(change.seen);
        self.events = change.events;
        self.wins = change.wins;
        if let Some(advance) = change.advance {
            self.move_on(advance);
        }
    }

    /// Makes all that is waiting due. Its times may come from a clock that has been set back since.
    pub(crate) fn resume_at(&mut self, now: Millis) {
        for (since, next) in self.seen.values_mut().filter_map(|seen| seen.waiting.as_mut()) {
            *since = now.min(*since);
            *next = now.min(*next);
        }
    }

    /// Gives a finding about a solver's wins its place among the events.
    pub(crate) fn number(&mut self, Finding { kind, is_alert, mut row, news }: Finding) -> Event {
        self.events = self.events.saturating_add(1);
        row.solver = row.solver.or(self.scope.address());
        let mut event = Event::numbered(self.events, kind, is_alert, row);
        event.win = Some(news);
        event
    }

    /// Whether it is a watch of the same addresses, in whichever order they were given.
    pub(crate) fn is_of_all(
        &self,
        network: Network,
        env: Env,
        scope: Scope,
        others: &[Address],
    ) -> bool {
        let own: BTreeSet<_> = self.others.iter().copied().chain(self.scope.address()).collect();
        (self.network, self.env) == (network, env)
            && discriminant(&self.scope) == discriminant(&scope)
            && own == others.iter().copied().chain(scope.address()).collect()
    }

    pub(crate) fn has_seen(&self, tx: B256) -> bool {
        self.seen.contains_key(&tx)
    }

    /// Takes in a settlement that the logs left out.
    pub(crate) fn add_unlogged(&mut self, Sighting { block, tx }: Sighting, now: Millis) {
        self.seen.entry(tx).or_insert(Seen { block, waiting: Some((now, now)), ..Seen::default() });
        self.unsaved.insert(tx);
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
        for Sighting { block, tx } in listed {
            if self.seen.get(tx).is_none_or(|seen| !seen.is_logged) {
                blocks.entry(*tx).or_insert(*block);
            }
        }
        let dropped =
            sweep.first_undone().map_or_else(Vec::new, |first| self.drop_missing(first, &blocks));
        for (tx, block) in blocks {
            let is_new =
                self.seen.get(&tx).is_none_or(|seen| seen.is_dropped || seen.block != block);
            if is_new {
                let seen = self.seen.entry(tx).or_default();
                seen.block = block;
                seen.is_logged = found.contains(&Sighting { block, tx });
                seen.is_dropped = false;
                seen.waiting = Some((now, now));
                self.unsaved.insert(tx);
            }
        }
        self.unsaved_advance = Some(sweep.advance());
        self.move_on(sweep.advance());
        dropped
    }

    /// Moves the position, and forgets what no sweep will cover again.
    fn move_on(&mut self, advance: Advance) {
        self.position.apply(advance);
        let horizon = self.position.horizon();
        self.seen.retain(|_, seen| seen.block >= horizon || seen.waiting.is_some());
        self.unsaved.retain(|tx| self.seen.contains_key(tx));
    }

    /// Marks as dropped what was seen from `first_undone` on and is not among `found`. Gives an
    /// event for each that had been reported, which is an alert if it takes one back.
    fn drop_missing(&mut self, first_undone: u64, found: &BTreeMap<B256, u64>) -> Vec<Event> {
        let mut events = Vec::new();
        for (tx, seen) in &mut self.seen {
            if seen.is_dropped || seen.block < first_undone || found.contains_key(tx) {
                continue;
            }
            let was_alert = seen.verdict != Some(Verdict::Pass) || seen.has_warning;
            self.unsaved.insert(*tx);
            seen.is_dropped = true;
            seen.waiting = None;
            seen.verdict = Some(Verdict::Pass);
            seen.has_warning = false;
            if seen.is_reported {
                let row = Row {
                    network: Some(self.network),
                    tx_hash: Some(*tx),
                    block_number: Some(seen.block),
                    ..Row::default()
                };
                self.events = self.events.saturating_add(1);
                events.push(Event::numbered(self.events, EventKind::Dropped, was_alert, row));
            }
        }
        events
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

    /// Whether an earlier look at this transaction left a doubt.
    pub(crate) fn is_doubted(&self, sighting: Sighting) -> bool {
        let waiting = self.seen.get(&sighting.tx).and_then(|seen| seen.waiting);
        waiting.is_some_and(|(since, next)| since < next)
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
        self.unsaved.insert(sighting.tx);
        let row = examined.row?;
        let age = now.saturating_sub(since);
        if may_change(&row) && age < patience {
            let pause = age.max(FIRST_RETRY).min(patience - age);
            seen.waiting = Some((since, now.saturating_add(pause)));
            return None;
        }
        let has_warning = !row.warnings.is_empty();
        let (kind, alert) = if seen.is_reported {
            (EventKind::Moved, row.verdict != seen.verdict || has_warning != seen.has_warning)
        } else {
            (EventKind::Settlement, row.needs_attention())
        };
        seen.is_reported = true;
        seen.verdict = row.verdict;
        seen.has_warning = has_warning;
        self.events = self.events.saturating_add(1);
        Some(Event::numbered(self.events, kind, alert, row))
    }
}

/// Whether a later look could give another verdict. Lateness is the one doubt that none can lift.
fn may_change(row: &Row) -> bool {
    let prices = || row.trades.iter().filter_map(|trade| trade.best_price.as_ref());
    match row.verdict {
        // An ordinary node soon forgets the state that shows it, so a later look could only lose it.
        _ if row.flagged.iter().any(|flag| flag.check == Check::BestPrice.id()) => false,
        Some(Verdict::Pass) => prices().any(|check| check.awaits_fees),
        Some(Verdict::Uncertain) => {
            row.late_by_blocks.is_none()
                || row.flagged.iter().any(|flag| flag.check != Check::Timeliness.id())
        }
        verdict => verdict.is_none(),
    }
}
