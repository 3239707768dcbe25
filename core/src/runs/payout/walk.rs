//! Reading every auction of a range of blocks, id by id. A win that reverted leaves no log, so
//! nothing else finds it.

use std::collections::BTreeMap;
use std::ops::RangeInclusive;

use super::accountant::{Accountant, Reading};
use super::bounds::{Bounds, Mark};
use super::pages::{PAGE_IDS, Page};
use crate::facts::win::{is_overdue, overdue_after};
use crate::payout::books::Gap;
use crate::payout::rows::AuctionRow;
use crate::runs::pace::Progress;
use crate::scan::Blocks;

/// How many ids are asked at a time where no landmark shows the end.
const BLIND_STEP: u64 = 16;
/// Such a search ends after this many ids without a record, or three times the widest gap so far.
const FEWEST_MISSES: u64 = 32;
const MOST_MISSES: u64 = 512;
/// It also ends if it has not come down to the blocks after this many ids.
const LONGEST_APPROACH: u64 = 1024;
/// After this many failures in a row, the API is taken to be down.
const FAILURES_IN_A_ROW: usize = 64;
/// An id this far below the newest is that of an auction that is long over.
const SURELY_OVER: u64 = 256;
/// Bytes after a call that are this far from every id that was read are no auction's id.
const FARTHEST_ID: u64 = 100_000;

const TOO_OLD: &str =
    "No auction of these blocks was found. CoW's API keeps records for about two months.";

/// One pass over the auctions of some blocks.
pub(in crate::runs) struct Walk<'a, 'r, E> {
    accountant: &'a Accountant<'r, E>,
    blocks: Blocks,
    has_cache: bool,
    /// The deadline of each auction that was read.
    deadlines: BTreeMap<u64, u64>,
    failures: BTreeMap<u64, String>,
    gaps: Vec<Gap>,
    /// An id below this that has no record will never get one.
    over_below: u64,
}

impl<'a, 'r, E: 'static> Walk<'a, 'r, E> {
    pub(in crate::runs) fn new(
        accountant: &'a Accountant<'r, E>,
        blocks: Blocks,
        has_cache: bool,
    ) -> Self {
        let (deadlines, failures) = Default::default();
        Self { accountant, blocks, has_cache, deadlines, failures, gaps: Vec::new(), over_below: 0 }
    }

    /// Gives `take` each auction whose deadline is in the blocks, and some on either side.
    pub(in crate::runs) async fn read_all(
        &mut self,
        take: &mut impl FnMut(AuctionRow),
        tell: impl Fn(Progress),
    ) {
        let Bounds { before, within, are_records_gone, after } =
            self.accountant.bounds(self.blocks, self.has_cache).await;
        if are_records_gone && after.is_ok() {
            return self.add_gap(TOO_OLD.to_owned());
        }
        let last = after.as_ref().ok().copied().flatten();
        if let Some(last) = last {
            self.over_below = last.id.saturating_sub(SURELY_OVER);
            self.note_if_over(last);
        }
        let past = |mark: Mark| mark.id.saturating_add(1);
        let Some(first) = before.map(past).or(within.map(|it| it.id)).or(last.map(past)) else {
            let cause = after.err().unwrap_or_else(|| "it has no auction at all".to_owned());
            return self.add_gap(format!("The API gave none of these blocks' auctions ({cause})."));
        };
        self.upwards(first, last.map(|mark| mark.id), take, tell).await;
        if before.is_none() {
            self.downwards(first, take).await;
        }
        if let Err(cause) = after {
            self.add_gap(format!("The API did not tell its newest auction ({cause}), so the last ones may be missing."));
        }
    }

    async fn upwards(
        &mut self,
        first: u64,
        last: Option<u64>,
        take: &mut impl FnMut(AuctionRow),
        tell: impl Fn(Progress),
    ) {
        let beyond = self.blocks.1.saturating_add(overdue_after(self.accountant.view.book.network));
        let mut next = Some(first);
        while let Some(from) = next.filter(|from| last.is_none_or(|last| *from <= last)) {
            if let Some(last) = last {
                tell(Progress::auctions(from - first, (last - first).saturating_add(1)));
            }
            let to = last.unwrap_or(from.saturating_add(BLIND_STEP - 1)).min(from | (PAGE_IDS - 1));
            self.read(from..=to, false, take).await;
            let newest = self.deadlines.last_key_value();
            let newest_id = newest.map_or(first, |(id, _)| *id);
            if self.failures.range(newest_id..).count() >= FAILURES_IN_A_ROW && Some(to) != last {
                return self.add_gap(format!(
                    "The auctions after {to} were not asked for, since the API kept failing."
                ));
            }
            let is_past = newest.is_some_and(|(_, deadline)| *deadline > beyond);
            if is_past || (last.is_none() && to.saturating_sub(newest_id) >= self.patience()) {
                return;
            }
            next = to.checked_add(1);
        }
    }

    /// Goes on below `first` until an auction is before the blocks, or there seem to be no more.
    async fn downwards(&mut self, first: u64, take: &mut impl FnMut(AuctionRow)) {
        let mut lowest = first;
        while let Some(to) = lowest.checked_sub(1) {
            let oldest = self.deadlines.first_key_value().map(|(id, deadline)| (*id, *deadline));
            if oldest.is_some_and(|(_, deadline)| deadline < self.blocks.0)
                || oldest.map_or(first, |(id, _)| id).saturating_sub(lowest) >= self.patience()
            {
                return;
            }
            if oldest.is_some_and(|(_, it)| it > self.blocks.1)
                && first - lowest >= LONGEST_APPROACH
            {
                return self.add_gap(TOO_OLD.to_owned());
            }
            lowest = to.saturating_sub(BLIND_STEP - 1).max(to - to % PAGE_IDS);
            self.read(lowest..=to, false, take).await;
        }
    }

    /// How many ids in a row may lack a record before a blind search ends.
    fn patience(&self) -> u64 {
        let ids = || self.deadlines.keys();
        let widest = ids().zip(ids().skip(1)).map(|(id, next)| next - id).max();
        widest.map_or(0, |gap| gap.saturating_mul(3)).clamp(FEWEST_MISSES, MOST_MISSES)
    }

    fn note_if_over(&mut self, Mark { id, deadline_block }: Mark) {
        let view = &self.accountant.view;
        if is_overdue(view.book.network, deadline_block, view.head) {
            self.over_below = self.over_below.max(id);
        }
    }

    /// Reads ids of one page, from the cache as far as it has them. With `must_exist`, the cache's
    /// word that an id has no record does not count.
    async fn read(
        &mut self,
        ids: RangeInclusive<u64>,
        must_exist: bool,
        take: &mut impl FnMut(AuctionRow),
    ) {
        let accountant = self.accountant;
        let name = (ids.start() - ids.start() % PAGE_IDS).to_string();
        let stored = if self.has_cache { accountant.load(&name).await } else { None };
        let mut page: Page = stored.unwrap_or(Page::new());
        page.retain(|id, row| {
            !ids.contains(id) || row.as_ref().map_or(!must_exist, |it| accountant.can_use(it))
        });
        let missing: Vec<u64> = ids.clone().filter(|id| !page.contains_key(id)).collect();
        let size = page.len();
        let mut rows = Vec::new();
        // From the highest down, since a later auction shows that an earlier id is over.
        for (id, reading) in accountant.read(&missing).await.into_iter().rev() {
            match reading {
                Reading::Row(accounted) if accounted.is_final => {
                    self.over_below = self.over_below.max(id);
                    page.insert(id, Some(accounted.row));
                }
                Reading::Row(accounted) => rows.push(accounted.row),
                Reading::NoRecord => page.extend((id < self.over_below).then_some((id, None))),
                Reading::Failed(cause) => drop(self.failures.insert(id, cause)),
            }
        }
        if self.has_cache && page.len() > size {
            accountant.store(&name, &page).await;
        }
        rows.extend(page.into_iter().filter(|(id, _)| ids.contains(id)).filter_map(|(_, row)| row));
        for row in rows {
            self.note_if_over(Mark { id: row.auction_id, deadline_block: row.deadline_block });
            self.deadlines.insert(row.auction_id, row.deadline_block);
            take(row);
        }
    }

    /// Reads an auction that a settlement in the blocks names, unless it has been read. If it has
    /// no record, that is a gap.
    pub(super) async fn insist_on(&mut self, id: u64, take: &mut impl FnMut(AuctionRow)) {
        if !self.deadlines.contains_key(&id) && !self.failures.contains_key(&id) {
            self.read(id..=id, true, take).await;
        }
        if !self.deadlines.contains_key(&id) {
            let cause = self
                .failures
                .get(&id)
                .map_or("the API has none, though a settlement names it", |it| it);
            self.gaps.push(unread(id, cause));
        }
    }

    /// Whether `id` could be that of one of the blocks' auctions, judging by those that were read.
    pub(super) fn is_plausible(&self, id: u64) -> bool {
        let ends = self.deadlines.first_key_value().zip(self.deadlines.last_key_value());
        ends.is_none_or(|((first, _), (last, _))| {
            (first.saturating_sub(FARTHEST_ID)..=last.saturating_add(FARTHEST_ID)).contains(&id)
        })
    }

    pub(super) fn add_gap(&mut self, detail: String) {
        self.gaps.push(Gap { auction_id: None, detail });
    }

    /// All that could not be read, but for ids that other auctions show to be outside the blocks.
    pub(in crate::runs) fn into_gaps(self) -> Vec<Gap> {
        let Blocks(first, last) = self.blocks;
        let may_be_inside = |id: u64| {
            let next = self.deadlines.range(id..).next();
            let previous = self.deadlines.range(..id).next_back();
            next.is_none_or(|(_, it)| *it >= first) && previous.is_none_or(|(_, it)| *it <= last)
        };
        let failed = self.failures.iter().filter(|(id, _)| may_be_inside(**id));
        let mut gaps: Vec<Gap> = failed.map(|(id, cause)| unread(*id, cause)).collect();
        gaps.extend(self.gaps);
        gaps
    }
}

fn unread(id: u64, cause: &str) -> Gap {
    let detail = format!("The record of auction {id} could not be had: {cause}.");
    Gap { auction_id: Some(id), detail }
}
