//! Auctions that were asked for by id, and that the scan did not find, mostly because nobody
//! settled them.

use std::collections::BTreeSet;

use futures_util::{StreamExt, stream};

use super::plan::Task;
use super::runner::Runner;
use crate::backtest::facts::Fetched;
use crate::backtest::meta::Meta;
use crate::backtest::row::Stamp;
use crate::backtest::settled::Settled;
use crate::facts::fate::FateKind;

/// The most ids that are looked up in one window. Each costs a request to the API.
const MAX_LOOKUPS: usize = 1000;

/// Where an auction belongs that the scan did not find.
enum Lookup {
    /// It began in this window, and nobody settled it, or the scan missed that.
    Here(Task),
    /// There is no such auction, or it is another window's.
    Elsewhere,
    Unknown,
}

impl Runner {
    /// The selected auctions that began in this window, and are not among those `settled` in it.
    pub(super) async fn unsettled(
        &self,
        stamp: &Stamp,
        settled: &BTreeSet<u64>,
        meta: &mut Meta,
    ) -> Vec<Task> {
        if stamp.cycle.is_some() {
            return Vec::new();
        }
        let ranges = self.gatherer.settings.selection.ids.iter().cloned();
        let missing = ranges.flatten().filter(|id| !settled.contains(id));
        let missing: Vec<u64> = missing.take(MAX_LOOKUPS + 1).collect();
        if missing.len() > MAX_LOOKUPS {
            meta.notices.push(format!(
                "Over {MAX_LOOKUPS} of the ids have no settlement here, so only settled auctions were replayed."
            ));
            return Vec::new();
        }
        let look_up = |id| self.look_up(id, stamp);
        let ids = BTreeSet::from_iter(missing);
        let found: Vec<_> = stream::iter(ids).map(look_up).buffered(self.workers).collect().await;
        let unknown = found.iter().filter(|it| matches!(it, Lookup::Unknown)).count();
        if unknown > 0 {
            meta.notices.push(format!(
                "For {unknown} of the ids, the API or the nodes did not say whether there was such an auction."
            ));
        }
        let tasks = found.into_iter().filter_map(|it| match it {
            Lookup::Here(task) => Some(task),
            Lookup::Elsewhere | Lookup::Unknown => None,
        });
        let tasks: Vec<_> = tasks.collect();
        let open = tasks.iter().filter(|task| task.is_open).count();
        meta.notices.extend((open > 0).then(|| format!(
            "For {open} of the ids, it is too early to tell whether the winner settled, or no node could say."
        )));
        tasks
    }

    async fn look_up(&self, id: u64, stamp: &Stamp) -> Lookup {
        let record = match self.gatherer.record(id, &[]).await {
            Fetched::Found(record) => record,
            Fetched::Absent => return Lookup::Elsewhere,
            Fetched::Unavailable(_) => return Lookup::Unknown,
        };
        match record.start_block() {
            Some(start) if stamp.blocks().contains(start) => {}
            Some(_) => return Lookup::Elsewhere,
            None => return Lookup::Unknown,
        }
        let wins = record.wins();
        let fates = self.gatherer.fates(id, &wins).await;
        let mut unknown = wins.iter().zip(&fates).filter(|(_, it)| it.kind == FateKind::Unknown);
        let is_open = unknown.clone().next().is_some();
        if unknown.any(|(win, _)| win.is_linked()) {
            return Lookup::Unknown;
        }
        let mut task = Task { is_open, ..Task::without_settlements(id) };
        for tx in BTreeSet::from_iter(fates.iter().filter_map(|fate| fate.traded_in)) {
            match self.gatherer.settlements(tx).await {
                Ok(all) => {
                    let own = all.into_iter().filter(|(named, _)| *named == id);
                    task.settlements.extend(own.map(|(_, settled)| settled));
                }
                Err(skip) if skip.may_pass() => return Lookup::Unknown,
                // It names no auction, so it settles none.
                Err(_) => {}
            }
        }
        let is_here = |settled: &Settled| stamp.blocks().contains(settled.place.block);
        if task.settlements.is_empty() || task.settlements.iter().any(is_here) {
            Lookup::Here(task)
        } else {
            Lookup::Elsewhere
        }
    }
}
