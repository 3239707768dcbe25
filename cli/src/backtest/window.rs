//! Which blocks a run covers.

use anyhow::{Context, bail, ensure};
use cowitness_core::backtest::engine::{Fetched, Stamp};
use cowitness_core::scan::{self, Blocks, NodeError};

use super::Run;

const DEFAULT_BLOCKS: u64 = 2000;

impl Run<'_> {
    pub(super) async fn refresh_head(&self) -> Result<u64, NodeError> {
        let (gatherer, transport) = (&self.gatherer, &self.gatherer.transport);
        let head = transport.run(scan::head(&transport.sources, gatherer.settings.network)).await?;
        gatherer.head.set(head);
        Ok(head)
    }

    /// Asks no node if the archive being replayed has scanned all of `known`.
    async fn find_head(&self, known: Option<Blocks>) -> anyhow::Result<u64> {
        let archived = self.gatherer.store.scanned();
        let covering =
            archived.iter().find(|range| known.is_some_and(|it| range.overlap(it) == Some(it)));
        if let Some(range) = covering {
            self.gatherer.head.set(range.1);
            return Ok(range.1);
        }
        match (self.refresh_head().await, archived.last()) {
            (Err(error @ NodeError::Silent { .. }), Some(Blocks(from, to))) => {
                bail!(
                    "{error}; or replay the archive alone, with --from-block and --to-block within {from}..{to}"
                )
            }
            (head, _) => Ok(head?),
        }
    }

    /// The window that the flags ask for, or that of the run being continued.
    pub(super) async fn choose_window(&self, earlier: Option<Stamp>) -> anyhow::Result<Stamp> {
        let args = &self.args.window;
        let stamp = |window| Stamp {
            settings: self.gatherer.settings.fingerprint(),
            window,
            shard: args.shard,
            cycle: (args.watch > 0).then_some(1),
        };
        if let Some(earlier) = earlier {
            let Blocks(from, to) = earlier.window;
            ensure!(
                args.from_block.is_none_or(|own| own == from)
                    && args.to_block.is_none_or(|own| own >= to)
                    && args.shard == earlier.shard,
                "the run in --json-out covers blocks {from}..{to}; repeat its flags, or drop --resume"
            );
            self.find_head(earlier.cycle.is_none().then(|| earlier.blocks())).await?;
            return Ok(earlier);
        }
        let given = args.from_block.zip(args.to_block).map(|(from, to)| stamp(Blocks(from, to)));
        let head = self.find_head(given.as_ref().map(Stamp::blocks)).await?;
        let window = match (args.from_block, args.since) {
            (Some(from), _) => Blocks(from, args.to_block.unwrap_or(head)),
            (None, Some(period)) => {
                let (transport, network) =
                    (&self.gatherer.transport, self.gatherer.settings.network);
                Blocks(
                    transport
                        .run(scan::first_block_since(&transport.sources, network, head, period))
                        .await?,
                    head,
                )
            }
            _ if args.blocks.is_none() && args.watch == 0 && !args.auction_id.is_empty() => self
                .blocks_of_auctions()
                .await?
                .overlap(Blocks(0, head))
                .context("the node is behind those auctions")?,
            _ => Blocks(
                (head.saturating_add(1)).saturating_sub(args.blocks.unwrap_or(DEFAULT_BLOCKS)),
                head,
            ),
        };
        let Blocks(from, to) = stamp(window).blocks();
        ensure!(
            from <= head,
            "block {from} is past the head, {head}; correct --from-block or --rpc-url"
        );
        // Shards must agree on the window, so theirs is never cut.
        ensure!(
            to <= head || args.shard.is_none(),
            "block {to} is past the head, {head}; lower --to-block"
        );
        if to > head {
            self.say(&format!("--to-block is past the head, so the window ends at {head}"));
        }
        Ok(stamp(if to > head { Blocks(from, head) } else { window }))
    }

    async fn blocks_of_auctions(&self) -> anyhow::Result<Blocks> {
        let ids = || self.args.window.auction_id.iter().flat_map(|ids| [*ids.start(), *ids.end()]);
        let blocks = async |id: Option<u64>| {
            let id = id.unwrap_or_default();
            let blocks = match self.gatherer.record(id, &[]).await {
                Fetched::Found(record) => record.blocks(),
                _ => None,
            };
            blocks.with_context(|| {
                format!("the API gave no blocks for auction {id}; add --from-block or --since")
            })
        };
        let (first, last) = (blocks(ids().min()).await?, blocks(ids().max()).await?);
        Ok(Blocks(first.0, last.1.saturating_add(self.gatherer.settings.settling_blocks())))
    }
}
