//! Which blocks a run covers.

use super::BacktestError;
use super::runner::Runner;
use crate::backtest::facts::Fetched;
use crate::backtest::row::Stamp;
use crate::scan::{self, Blocks, Dates, NodeError};

const DEFAULT_BLOCKS: u64 = 2000;

fn refused<T>(message: String) -> Result<T, BacktestError> {
    Err(BacktestError::Window(message))
}

impl Runner {
    pub(super) async fn refresh_head(&self) -> Result<u64, NodeError> {
        let fetcher = &self.gatherer.fetcher;
        let head =
            fetcher.run(scan::head(&fetcher.sources, self.gatherer.settings.network)).await?;
        self.gatherer.head.set(head);
        Ok(head)
    }

    /// The newest block. No node is asked if the archive being replayed has scanned all of `needed`.
    async fn find_head(&self, needed: Option<Blocks>) -> Result<u64, BacktestError> {
        let archived = Blocks::joined(self.gatherer.store.archived_scans().await);
        let covers = |range: &&Blocks| needed.is_some_and(|it| range.overlap(it) == Some(it));
        if let Some(range) = archived.iter().find(covers) {
            self.gatherer.head.set(range.1);
            return Ok(range.1);
        }
        match (self.refresh_head().await, archived.last()) {
            (Err(error @ NodeError::Silent { .. }), Some(Blocks(from, to))) => refused(format!(
                "{error}; or replay the archive alone, with --from-block and --to-block within {from}..{to}"
            )),
            (head, _) => Ok(head?),
        }
    }

    fn stamp(&self, window: Blocks) -> Stamp {
        Stamp {
            settings: self.gatherer.settings.fingerprint(),
            window,
            shard: self.window.shard,
            cycle: self.window.watch.map(|_| 1),
        }
    }

    /// The window of the run being continued, or else the one that was asked for.
    pub(super) async fn choose_window(
        &self,
        earlier: Option<Stamp>,
    ) -> Result<Stamp, BacktestError> {
        if let Some(earlier) = earlier {
            return self.continue_window(earlier).await;
        }
        let ends = self.window.from_block.zip(self.window.to_block);
        let head =
            self.find_head(ends.map(|(from, to)| self.stamp(Blocks(from, to)).blocks())).await?;
        let stamp = self.stamp(self.asked_blocks(head).await?);
        let Blocks(from, to) = stamp.blocks();
        if from > head {
            return refused(format!(
                "block {from} is past the head, {head}; correct --from-block or --rpc-url"
            ));
        }
        if to <= head {
            return Ok(stamp);
        }
        // Shards must agree on the window, so theirs is never cut.
        if stamp.shard.is_some() {
            return refused(format!("block {to} is past the head, {head}; lower --to-block"));
        }
        self.note(format!("--to-block is past the head, so the window ends at {head}"));
        Ok(self.stamp(Blocks(from, head)))
    }

    async fn continue_window(&self, earlier: Stamp) -> Result<Stamp, BacktestError> {
        let Blocks(from, to) = earlier.window;
        let is_same = self.window.from_block.is_none_or(|own| own == from)
            && self.window.to_block.is_none_or(|own| own >= to)
            && self.window.shard == earlier.shard;
        if !is_same {
            return refused(format!(
                "the run in --json-out covers blocks {from}..{to}; repeat its flags, or drop --resume"
            ));
        }
        self.find_head(earlier.cycle.is_none().then(|| earlier.blocks())).await?;
        Ok(earlier)
    }

    /// The blocks within `--since` and `--until`; `None` if neither is given.
    async fn dated_blocks(&self, head: u64) -> Result<Option<Blocks>, BacktestError> {
        let dates = self.window.dates;
        if dates == Dates::default() {
            return Ok(None);
        }
        let fetcher = &self.gatherer.fetcher;
        let search =
            scan::blocks_within(&fetcher.sources, self.gatherer.settings.network, head, dates);
        match fetcher.run(search).await? {
            None => refused(format!(
                "no block up to the head, {head}, lies between those times; correct --since or --until"
            )),
            Some(blocks) if self.window.shard.is_some() && blocks.1 == head => refused(
                "--until has not passed yet, so the shards would not agree on the window".into(),
            ),
            blocks => Ok(blocks),
        }
    }

    async fn asked_blocks(&self, head: u64) -> Result<Blocks, BacktestError> {
        let window = &self.window;
        let settings = &self.gatherer.settings;
        let dated = self.dated_blocks(head).await?;
        let head = dated.map_or(head, |blocks| blocks.1);
        if let Some(from) = window.from_block {
            if dated.is_some() && from > head {
                return refused(format!(
                    "block {from} is not before --until, which ends at block {head}"
                ));
            }
            return Ok(Blocks(from, window.to_block.unwrap_or(head)));
        }
        if let Some(blocks) = dated.filter(|_| window.dates.since.is_some()) {
            return Ok(blocks);
        }
        let ids = settings.selection.ids.iter().flat_map(|ids| [*ids.start(), *ids.end()]);
        let selected = ids.clone().min().zip(ids.max());
        if let Some((first, last)) = selected
            && window.last_blocks.is_none()
            && window.watch.is_none()
        {
            let from = self.blocks_of_auction(first).await?.0;
            let deadline = self.blocks_of_auction(last).await?.1;
            let blocks = Blocks(from, deadline.saturating_add(settings.settling_blocks()));
            let mined = blocks.overlap(Blocks(0, head));
            return mined.map_or_else(|| refused("the node is behind those auctions".into()), Ok);
        }
        let count = window.last_blocks.unwrap_or(DEFAULT_BLOCKS);
        Ok(Blocks(head.saturating_add(1).saturating_sub(count), head))
    }

    async fn blocks_of_auction(&self, id: u64) -> Result<Blocks, BacktestError> {
        if let Fetched::Found(record) = self.gatherer.record(id, &[]).await
            && let Some(blocks) = record.blocks()
        {
            return Ok(blocks);
        }
        refused(format!("the API gave no blocks for auction {id}; add --from-block or --since"))
    }
}
