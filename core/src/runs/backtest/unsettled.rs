//! Auctions that were asked for by id, and that no scan can find because nobody settled them.

use std::collections::BTreeSet;

use futures_util::{StreamExt, stream};

use super::plan::Task;
use super::runner::Runner;
use crate::backtest::facts::Fetched;
use crate::backtest::meta::Meta;
use crate::backtest::row::Stamp;
use crate::backtest::settled::Skip;

/// The most ids that are looked up in one window. Each costs a request to the API.
const MAX_LOOKUPS: usize = 1000;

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
        let look_up = |id| async move { (id, self.is_unsettled(id, stamp).await) };
        let ids = BTreeSet::from_iter(missing);
        let found: Vec<_> = stream::iter(ids).map(look_up).buffered(self.workers).collect().await;
        let unknown = found.iter().filter(|(_, it)| it.is_none()).count();
        if unknown > 0 {
            meta.notices.push(format!(
                "For {unknown} of the ids, the API or the nodes did not say whether there was such an auction."
            ));
        }
        let unsettled = found.into_iter().filter(|(_, it)| *it == Some(true));
        unsettled.map(|(id, _)| Task::without_settlements(id)).collect()
    }

    /// `None` if that cannot be told.
    async fn is_unsettled(&self, id: u64, stamp: &Stamp) -> Option<bool> {
        let record = match self.gatherer.record(id, &[]).await {
            Fetched::Found(record) => record,
            Fetched::Absent => return Some(false),
            Fetched::Unavailable(_) => return None,
        };
        if !stamp.blocks().contains(record.start_block()?) {
            return Some(false);
        }
        for tx in record.settlements() {
            match self.gatherer.settlements(tx).await {
                Err(Skip::Reverted) => {}
                Err(skip) if skip.may_pass() => return None,
                _ => return Some(false),
            }
        }
        Some(true)
    }
}
