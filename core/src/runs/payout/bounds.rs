//! Which auction ids belong to a range of blocks.
//!
//! The API lists no auctions, and its ids have gaps. But ids grow with time, so the auctions of the
//! settlements just before and just after the blocks enclose all of theirs.

use std::collections::BTreeSet;

use serde::{Deserialize, Serialize};

use super::accountant::Accountant;
use crate::facts::win::{is_overdue, overdue_after};
use crate::fetch::evidence::Outcome;
use crate::fetch::need::Orderbook;
use crate::runs::fetching::Fetcher;
use crate::scan::{Blocks, Filter, Scan, Sighting};
use crate::wire::competition::Record;

/// How far from the blocks a settlement is sought, in times that a win takes to be overdue.
const REACHES: [u64; 2] = [4, 64];
/// How many settlements are tried at each end, since the API links not every one.
const TRIES: usize = 4;

/// An auction, as a landmark among the ids.
#[derive(Clone, Copy, Serialize, Deserialize)]
pub(in crate::runs) struct Mark {
    pub(in crate::runs) id: u64,
    pub(super) deadline_block: u64,
}

impl Mark {
    fn of(record: &Record) -> Option<Self> {
        Some(Self { id: record.auction_id?, deadline_block: record.deadline_block? })
    }
}

pub(super) struct Bounds {
    /// An auction before the blocks.
    pub(super) before: Option<Mark>,
    /// One of the first that settled in them, if there is none before.
    pub(super) within: Option<Mark>,
    /// Several settled in them, and the API has the record of none that was tried.
    pub(super) are_records_gone: bool,
    /// One after them or else the newest, or why the API named none.
    pub(super) after: Result<Option<Mark>, String>,
}

/// The settlements near both ends of `blocks`, outside them.
pub(in crate::runs) async fn settlements_around<E: 'static>(
    fetcher: &Fetcher<E>,
    book: Orderbook,
    Blocks(first, last): Blocks,
    head: u64,
) -> BTreeSet<Sighting> {
    let margin = overdue_after(book.network);
    let mut found = BTreeSet::new();
    for is_before in [true, false] {
        let mut done = 0;
        for reach in REACHES.map(|times| times * margin) {
            let blocks = match first.checked_sub(done + 1) {
                Some(nearest) if is_before => Blocks(first.saturating_sub(reach), nearest),
                None if is_before => break,
                _ => Blocks(last.saturating_add(done + 1), head.min(last.saturating_add(reach))),
            };
            let filter = Filter::settlements(book.env, None);
            let scan = Scan::new(&fetcher.sources, book.network, filter, &[blocks]);
            let near = fetcher.scan(scan, 1, |_| ()).await.found;
            let edge = if is_before { first } else { last };
            let has_landmark = near.iter().any(|seen| seen.block.abs_diff(edge) > margin);
            found.extend(near);
            done = reach;
            if has_landmark {
                break;
            }
        }
    }
    found
}

impl<E: 'static> Accountant<'_, E> {
    pub(super) async fn bounds(&self, Blocks(first, last): Blocks, has_cache: bool) -> Bounds {
        let margin = overdue_after(self.view.book.network);
        let landed = self.view.landed.iter().map(|(tx, block)| Sighting { block: *block, tx: *tx });
        let all: BTreeSet<Sighting> = landed.collect();
        let earlier = all.iter().rev().filter(|seen| seen.block.saturating_add(margin) < first);
        let before = self.landmark(earlier, has_cache, |deadline| deadline < first).await;
        let mut within = None;
        if before.is_none() {
            let near = all.iter().filter(|seen| seen.block.saturating_add(margin) >= first);
            within = self.landmark(near, has_cache, |_| true).await;
        }
        let later = all.iter().filter(|seen| seen.block > last.saturating_add(margin));
        let after = match self.landmark(later, has_cache, |deadline| deadline > last).await {
            Some(mark) => Ok(Some(mark)),
            None => self.newest(last, has_cache).await,
        };
        let inside = || all.iter().filter(|seen| (first..=last).contains(&seen.block));
        let are_records_gone = before.or(within).is_none()
            && inside().count() > 2 * TRIES
            && self.landmark(inside().rev(), has_cache, |_| true).await.is_none();
        Bounds { before, within, are_records_gone, after }
    }

    /// The auction of the first of these settlements that has a record with a fitting deadline.
    async fn landmark(
        &self,
        settlements: impl Iterator<Item = &Sighting>,
        has_cache: bool,
        fits: impl Fn(u64) -> bool,
    ) -> Option<Mark> {
        let book = self.view.book;
        for &Sighting { tx, .. } in settlements.take(TRIES) {
            let name = format!("of-{tx}");
            let mut mark: Option<Mark> = if has_cache { self.load(&name).await } else { None };
            if mark.is_none() {
                let found = self
                    .ask(move |it| Ok(it.ask(&book.record_by_tx(tx))?.found().and_then(Mark::of)));
                mark = found.await;
                if has_cache && mark.is_some() {
                    self.store(&name, &mark).await;
                }
            }
            if let Some(mark) = mark.filter(|mark| fits(mark.deadline_block)) {
                return Some(mark);
            }
        }
        None
    }

    /// The API's newest auction. Once block `last` is well past, that stays a bound for it.
    async fn newest(&self, last: u64, has_cache: bool) -> Result<Option<Mark>, String> {
        let name = format!("after-{last}");
        if has_cache && let Some(mark) = self.load(&name).await {
            return Ok(Some(mark));
        }
        let newest = self.newest_auction().await?;
        if has_cache && newest.is_some() && is_overdue(self.view.book.network, last, self.view.head)
        {
            self.store(&name, &newest).await;
        }
        Ok(newest)
    }

    pub(in crate::runs) async fn newest_auction(&self) -> Result<Option<Mark>, String> {
        let book = self.view.book;
        self.ask(move |evidence| {
            Ok(match evidence.ask(&book.latest_record())? {
                Outcome::Found(record) => Ok(Mark::of(record)),
                Outcome::Absent => Ok(None),
                Outcome::Unavailable(cause) => Err(cause.to_owned()),
            })
        })
        .await
    }
}
