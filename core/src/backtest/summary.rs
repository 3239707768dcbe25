//! Rows added up. It keeps a few numbers of each auction, and no row.

use std::collections::{BTreeMap, BTreeSet, HashSet};

use alloy_primitives::{Address, U256};
use serde::Serialize;

use super::baseline::EXACT;
use super::losses::RealLosses;
use super::meta::Meta;
use super::numbers::{Counts, sum, tally};
use super::official::real::RealBid;
use super::official::report::{Fate, Standing};
use super::row::{Label, RecordState, Row, Stamp};
use super::tally::Tally;
use crate::facts::dollars::Usd;
use crate::protocol::network::{Env, Network};
use crate::protocol::order::OrderUid;
use crate::scan::Blocks;
use crate::text::{Decimal, count, excerpt};

/// The most auctions that a report shows one by one.
pub(crate) const AUCTIONS_SHOWN: usize = 500;
/// The most real bids that it shows of each.
const BIDS_SHOWN: usize = 20;

/// What is kept of one auction.
#[derive(Clone, Debug)]
pub(crate) struct Point {
    pub(crate) surplus: U256,
    /// The winners' official score. A row of cow-backtester has only their surplus.
    pub(crate) score: U256,
    pub(crate) reference_score: Option<Decimal>,
    pub(crate) quality: &'static str,
    pub(crate) misvalued: bool,
    pub(crate) usd_per_native: Option<Usd>,
    /// That of its last settlement.
    pub(crate) block: u64,
    pub(crate) started: Option<u64>,
    pub(crate) settled: Option<u64>,
    pub(crate) age_hours: Option<f64>,
    pub(crate) budget_bound: Option<f64>,
    /// The start of `body_sha256`, if the row has one.
    pub(crate) digest: Option<[u8; 8]>,
    /// The cycle of the watch that wrote its row.
    cycle: Option<u64>,
}

/// The surplus before fees and the official score on some trades.
#[derive(Clone, Copy, Debug, Default, Serialize)]
#[cfg_attr(feature = "schemas", derive(schemars::JsonSchema))]
pub(crate) struct Sums {
    pub(crate) surplus_wei: Decimal,
    pub(crate) score_wei: Decimal,
}

/// The trades of one pair or one size.
#[derive(Clone, Debug, Default, Serialize)]
#[cfg_attr(feature = "schemas", derive(schemars::JsonSchema))]
pub(crate) struct Group {
    pub(crate) trades: u64,
    pub(crate) winners: Sums,
    pub(crate) solvers: BTreeMap<String, Sums>,
}

/// What a window's `_meta` line takes from its rows, whether or not this process wrote them.
#[derive(Clone, Copy, Default)]
struct RunCounts {
    rows: u64,
    without_record: u64,
    clamped: u64,
    foreign_txs: u64,
}

/// The real bids of an auction that a report shows.
#[derive(Clone, Debug)]
pub(crate) struct Shown {
    pub(crate) bids: Vec<RealBid>,
    pub(crate) more_bids: usize,
    pub(crate) is_unsettled: bool,
}

/// A later line for the same window replaces an earlier one, as after a resume.
type WindowKey = (u64, Option<u64>, u64, Option<Stamp>);

/// Everything that a report needs of the rows and windows added so far.
#[derive(Default)]
pub struct Summary {
    pub(crate) venue: Option<(String, Env)>,
    pub(crate) points: BTreeMap<u64, Point>,
    pub(crate) solvers: Vec<Tally>,
    pub(crate) pairs: BTreeMap<String, Group>,
    pub(crate) sizes: BTreeMap<String, Group>,
    /// Settlements and surplus.
    pub(crate) submitters: BTreeMap<Address, (u64, Decimal)>,
    pub(crate) field: BTreeMap<Address, Standing>,
    /// Every order that a real settlement of these auctions traded.
    pub(crate) executed: HashSet<OrderUid>,
    pub(crate) real_losses: RealLosses,
    /// By whether a solver won the auction, the winners' score and its id. The last are kept.
    pub(crate) shown: BTreeMap<(bool, U256, u64), Shown>,
    /// Auctions that nobody settled, and that were replayed because they were asked for by id.
    pub(crate) unsettled: u64,
    pub(crate) txs_missed_by_scan: u64,
    pub(crate) fee_wei: Decimal,
    pub(crate) trade_exclusions: Counts,
    pub(crate) api_checks: Counts,
    pub(crate) records: BTreeMap<RecordState, u64>,
    pub(crate) clamped: u64,
    pub(crate) open: u64,
    /// Auctions whose bodies were given pools, and the number of those pools.
    pub(crate) pools_added: (u64, u64),
    /// Auctions whose winners' score is not the record's.
    pub(crate) estimated: u64,
    pub(crate) unreadable_lines: u64,
    rows_read: u64,
    /// Stands in for the `_meta` line of a run that was killed.
    unclosed: Meta,
    stamps: BTreeMap<Option<Stamp>, RunCounts>,
    windows: BTreeMap<WindowKey, Meta>,
}

impl Summary {
    /// Whether auction `id` has a row.
    pub fn has(&self, id: u64) -> bool {
        self.points.contains_key(&id)
    }

    /// Whether auction `id` got its row in a cycle of a watch before that of `stamp`.
    pub(crate) fn has_from_earlier_cycle(&self, id: u64, stamp: &Stamp) -> bool {
        self.points.get(&id).is_some_and(|point| point.cycle < stamp.cycle)
    }

    /// Whether neither a row nor a window has been added.
    pub fn is_empty(&self) -> bool {
        self.points.is_empty() && self.windows.is_empty()
    }

    /// Gives solvers their place in the report, even if no row will name them.
    pub fn expect_solvers(&mut self, names: &[String]) {
        for name in names {
            self.tally(name);
        }
    }

    fn tally(&mut self, name: &str) -> Option<&mut Tally> {
        if !self.solvers.iter().any(|tally| tally.name == name) {
            self.solvers.push(Tally { name: name.to_owned(), ..Tally::default() });
        }
        self.solvers.iter_mut().find(|tally| tally.name == name)
    }

    /// Adds a row. Of an auction that is already here, only solvers that are new count.
    pub fn add(&mut self, row: &Row) {
        self.rows_read += 1;
        self.venue.get_or_insert_with(|| (row.chain.clone(), row.env));
        if !self.has(row.auction_id) {
            self.add_auction(row);
        }
        for (name, entry) in &row.solvers {
            if !self.tally(name).is_some_and(|tally| tally.add(row, entry)) {
                continue;
            }
            for trade in &entry.trades {
                self.credit(&trade.order, Some(name), |sums| {
                    sums.surplus_wei += trade.surplus_wei.0
                });
            }
        }
    }

    /// Whether there are solvers, and all their answers were judged by the protocol's rules.
    pub(crate) fn is_official(&self) -> bool {
        !self.solvers.is_empty() && self.solvers.iter().all(Tally::is_official)
    }

    /// The solver of that name, or the only one. The error lists those that there are.
    pub(crate) fn choose(&self, name: Option<&str>) -> Result<&Tally, String> {
        let all = &self.solvers;
        let chosen =
            all.iter().find(|tally| name.map_or(all.len() == 1, |name| tally.name == name));
        chosen.ok_or_else(|| {
            let names: Vec<_> = all.iter().map(|tally| excerpt(&tally.name, 40)).collect();
            if all.is_empty() { "no solver".to_owned() } else { names.join(", ") }
        })
    }

    fn show(&mut self, row: &Row) {
        let Some(winners) = &row.official else { return };
        let mut results = row.solvers.iter().filter_map(|(_, entry)| entry.official.as_ref());
        let key = (results.any(|it| it.outcome == Fate::Won), winners.score_wei.0, row.auction_id);
        let bids = winners.bids.iter().take(BIDS_SHOWN);
        let bids: Vec<_> = bids.map(|bid| RealBid { offers: Vec::new(), ..*bid }).collect();
        let more_bids = winners.more_bids.saturating_add(winners.bids.len() - bids.len());
        self.shown.insert(key, Shown { bids, more_bids, is_unsettled: row.winner_txs.is_empty() });
        if self.shown.len() > AUCTIONS_SHOWN {
            self.shown.pop_first();
        }
    }

    fn groups(&mut self, label: &Label) -> [&mut Group; 2] {
        let pair = self.pairs.entry(label.pair.clone()).or_default();
        [pair, self.sizes.entry(label.size.clone()).or_default()]
    }

    fn credit(&mut self, label: &Label, solver: Option<&String>, add: impl Fn(&mut Sums)) {
        for group in self.groups(label) {
            add(match solver {
                Some(name) => group.solvers.entry(name.clone()).or_default(),
                None => &mut group.winners,
            });
        }
    }

    fn add_auction(&mut self, row: &Row) {
        self.points.insert(row.auction_id, Point::of(row));
        self.executed.extend(row.winner_trades.iter().map(|trade| trade.order.uid));
        self.real_losses.add(row);
        self.txs_missed_by_scan = self.txs_missed_by_scan.saturating_add(row.txs_missed_by_scan);
        self.show(row);
        self.unsettled += u64::from(row.winner_txs.is_empty() && row.official.is_some());
        self.fee_wei += row.winner_fee_wei.0;
        for tx in &row.winner_txs {
            let (settlements, surplus) = self.submitters.entry(tx.submitter).or_default();
            *settlements += 1;
            *surplus += tx.surplus_wei.0;
        }
        for trade in &row.winner_trades {
            self.groups(&trade.order).into_iter().for_each(|group| group.trades += 1);
            self.credit(&trade.order, None, |sums| sums.surplus_wei += trade.surplus_wei.0);
        }
        if let Some(winners) = &row.official {
            for order in winners.orders.iter().filter(|_| !winners.misvalued) {
                self.credit(&order.order, None, |sums| sums.score_wei += order.score_wei.0);
            }
            for (solver, standing) in &winners.field {
                self.field.entry(*solver).or_default().add(standing);
            }
            self.estimated += u64::from(!winners.from_record);
        }
        super::numbers::tally_all(&mut self.trade_exclusions, &row.trade_exclusions);
        row.api_check.iter().for_each(|check| tally(&mut self.api_checks, check, 1));
        let record = row.record.or(row.auction_start_block.map(|_| RecordState::Found));
        record.into_iter().for_each(|state| *self.records.entry(state).or_default() += 1);
        self.clamped += u64::from(row.validto_clamped > 0);
        self.open += u64::from(row.winners_may_be_incomplete);
        if let Some(added) = row.pools_added {
            let (auctions, pools) = self.pools_added;
            self.pools_added = (auctions + 1, pools.saturating_add(added));
        }
        let run = self.stamps.entry(row.run.clone()).or_default();
        run.rows += 1;
        run.without_record += u64::from(record.is_some_and(|state| state != RecordState::Found));
        run.clamped += u64::from(row.validto_clamped > 0);
        run.foreign_txs = run.foreign_txs.saturating_add(row.foreign_txs);

        let (unclosed, block) = (&mut self.unclosed, row.settlement_block);
        unclosed.from_block =
            if self.points.len() == 1 { block } else { unclosed.from_block.min(block) };
        unclosed.to_block = unclosed.to_block.max(block);
        (unclosed.budget_s, unclosed.budget_source) =
            (row.budget_s.unwrap_or(0.0), row.budget_source);
    }

    /// Adds a window as it was saved, but for a watch's position, which no report needs.
    pub(crate) fn add_window(&mut self, meta: Meta) {
        self.venue.get_or_insert_with(|| (meta.chain.clone(), meta.env));
        let cycle = meta.run.as_ref().and_then(|stamp| stamp.cycle);
        self.windows.insert(
            (meta.to_block, cycle, meta.from_block, meta.run.clone()),
            Meta { position: None, taken_up: None, ..meta },
        );
    }

    /// Adds a window of this run, and returns its `_meta` line.
    pub fn close(&mut self, mut meta: Meta) -> String {
        let run = self.stamps.get(&meta.run).copied().unwrap_or_default();
        meta.rows = run.rows;
        meta.competition_missing = run.without_record;
        meta.validto_clamped_auctions = run.clamped;
        meta.skip(super::settled::Skip::TxUidMismatch, run.foreign_txs);
        self.add_window(meta.clone());
        self.report().meta_line(&meta)
    }

    pub(crate) fn network(&self) -> Option<Network> {
        self.venue.as_ref()?.0.parse().ok()
    }

    /// The fingerprints of the settings under which the rows were made.
    pub(crate) fn fingerprints(&self) -> BTreeSet<&str> {
        self.stamps.keys().flatten().map(|stamp| stamp.settings.as_str()).collect()
    }

    /// The first block of any window.
    pub fn first_block(&self) -> Option<u64> {
        self.windows.values().map(|meta| meta.from_block).min()
    }

    /// The last window that was finished.
    pub fn last_finished(&self) -> Option<&Meta> {
        self.windows.values().rfind(|meta| !meta.partial)
    }

    /// The latest run that has rows or a window, and whether it was finished.
    pub fn last_run(&self) -> Option<(&Stamp, bool)> {
        let runs = self.stamps.keys().chain(self.windows.values().map(|meta| &meta.run));
        let last = runs.flatten().max_by_key(|stamp| (stamp.window.1, stamp.cycle))?;
        Some((last, self.windows.values().any(|it| it.run.as_ref() == Some(last) && !it.partial)))
    }

    /// How many blocks were covered in full; `None` if a window is unfinished, or rows are missing.
    pub(crate) fn blocks_covered(&self) -> Option<u64> {
        let windows = || self.windows.values();
        let closed: BTreeSet<_> = windows().map(|meta| &meta.run).collect();
        let is_whole = windows().all(|meta| !meta.partial)
            && self.stamps.keys().all(|stamp| closed.contains(stamp))
            && self.rows_read >= sum(windows().map(|meta| meta.rows));
        let blocks = Blocks::joined(windows().map(|meta| Blocks(meta.from_block, meta.to_block)));
        let gaps = Blocks::joined(windows().flat_map(|meta| meta.failed_ranges.iter().copied()));
        let count = |ranges: Vec<Blocks>| sum(ranges.into_iter().map(|range| range.count()));
        count(blocks).checked_sub(count(gaps)).filter(|blocks| is_whole && *blocks > 0)
    }

    /// All windows as one, and what is missing from them.
    pub(crate) fn coverage(&self) -> (Meta, Option<String>) {
        let mut windows = self.windows.values().rev();
        let mut all = windows.next().unwrap_or(&self.unclosed).clone();
        windows.for_each(|earlier| all.include(earlier));
        let closed: BTreeSet<_> = self.windows.values().map(|meta| &meta.run).collect();
        let sharded = closed.iter().copied().flatten().filter(|stamp| stamp.shard.is_some());
        let shards = sharded.clone().count() as u64;
        let of = sharded.filter_map(|stamp| stamp.shard).map(|(_, of)| of).max().unwrap_or(0);
        let missing = match () {
            () if all.partial => Some("the run was interrupted".to_owned()),
            () if self.stamps.keys().any(|stamp| !closed.contains(stamp)) => {
                Some("a run ended without its _meta line".to_owned())
            }
            () if self.rows_read < all.rows => {
                Some(format!("only {} of {} rows could be read", self.rows_read, all.rows))
            }
            () => (shards < of).then(|| format!("this is {shards} of {of} shards")),
        };
        let settings: BTreeSet<_> =
            self.stamps.keys().map(|it| Some(&it.as_ref()?.settings)).collect();
        if settings.len() > 1 {
            all.notices.push("These rows come from runs with different settings.".to_owned());
        }
        if self.txs_missed_by_scan > 0 {
            all.notices.push(format!(
                "The node's logs left out {} that the records name, so whole auctions may be missing too. Try another --rpc-url.",
                count(self.txs_missed_by_scan as usize, "settlement")
            ));
        }
        if self.unreadable_lines > 0 {
            all.notices.push(format!("Lines that could not be read: {}.", self.unreadable_lines));
        }
        (all, missing)
    }
}

impl Point {
    fn of(row: &Row) -> Self {
        let qualities = [EXACT, "wrapper_lower_bound", "mixed"];
        let digest = row.body_sha256.get(..16).map(alloy_primitives::hex::decode_to_array);
        Self {
            surplus: row.winner_surplus_wei.0,
            score: row.official.as_ref().map_or(row.winner_surplus_wei.0, |it| it.score_wei.0),
            reference_score: row.winner_reference_score,
            quality: qualities
                .into_iter()
                .find(|it| *it == row.baseline_quality)
                .unwrap_or("unknown"),
            misvalued: row.official.as_ref().is_some_and(|winners| winners.misvalued),
            usd_per_native: row.official.as_ref().and_then(|winners| winners.usd_per_native),
            block: row.settlement_block,
            started: row.auction_start_ts.flatten(),
            settled: row.block_ts,
            age_hours: row.age_hours,
            budget_bound: row.original_budget_upper_s,
            cycle: row.run.as_ref().and_then(|stamp| stamp.cycle),
            digest: digest.and_then(Result::ok),
        }
    }
}

impl Standing {
    fn add(&mut self, more: &Self) {
        self.shares += more.shares;
        self.orders_won = self.orders_won.saturating_add(more.orders_won);
        self.settled_in_time = self.settled_in_time.saturating_add(more.settled_in_time);
    }

    /// `None` without a win.
    pub(crate) fn success_rate(&self) -> Option<f64> {
        (self.orders_won > 0).then(|| f64::from(self.settled_in_time) / f64::from(self.orders_won))
    }
}
