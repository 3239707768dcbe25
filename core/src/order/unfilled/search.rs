//! Finding the auctions of an order's life, with a bounded number of requests.
//!
//! The API has no list of auctions, and their ids have gaps. So the id at a block is estimated from
//! the records seen so far, and the ids around it are asked for. The search dwells on both ends of
//! the order's life: a market order is won at once or not at all, and the end shows how it stood last.

use std::collections::{BTreeMap, BTreeSet};

use super::{Life, Unfilled};
use crate::fetch::evidence::{Evidence, Outcome, Pending, together};
use crate::fetch::need::Orderbook;
use crate::protocol::order::OrderUid;
use crate::scan::{Blocks, Filter};
use crate::wire::competition::Record;
use crate::wire::logs::Logs;

const ROUNDS: usize = 8;
/// For each end of the order's life.
const IDS_PER_ROUND: usize = 3;
/// How far from a block a settlement is looked for, whose record shows the ids of that time.
const NEARBY_BLOCKS: u64 = 100;

/// The records that were found of an order's life.
pub(super) struct Sample<'a> {
    /// Oldest first.
    pub(super) records: Vec<&'a Record>,
    /// Every id of the order's life was asked for, and answered.
    pub(super) is_complete: bool,
    /// How many ids were asked for.
    pub(super) asked: usize,
    /// Why the API stopped answering, if it did.
    pub(super) failure: Option<&'a str>,
}

/// The ids asked for so far.
#[derive(Default)]
struct Survey {
    /// The block at which each known auction began.
    starts: BTreeMap<u64, u64>,
    asked: BTreeSet<u64>,
}

impl Survey {
    /// The ids between which every auction of `life` lies, neither included.
    fn bounds(&self, life: Life) -> (u64, u64) {
        let before = self.starts.iter().rfind(|(_, start)| **start < life.first);
        let after = self.starts.iter().find(|(_, start)| **start > life.last);
        let past_newest = self.starts.last_key_value().map_or(0, |(id, _)| id.saturating_add(1));
        (before.map_or(0, |(id, _)| *id), after.map_or(past_newest, |(id, _)| *id))
    }

    /// The likeliest id of an auction that began at `block`.
    fn estimate(&self, block: u64) -> Option<u64> {
        let pair = |(id, start): (&u64, &u64)| (*id, *start);
        let newest = self.starts.last_key_value().map(pair)?;
        let Some(above) = self.starts.iter().map(pair).find(|(_, start)| *start > block) else {
            return Some(newest.0);
        };
        let below = self.starts.range(..above.0).next_back().map(pair);
        let (low, high) = below.map_or((above, newest), |below| (below, above));
        // With one record alone, an auction a block is assumed.
        let ids_per_block = match high.1.saturating_sub(low.1) {
            0 => 1.0,
            blocks => (high.0 - low.0) as f64 / blocks as f64,
        };
        let guess = above.0.saturating_sub(((above.1 - block) as f64 * ids_per_block) as u64);
        // Ids that gave nothing, below every known one, may be older than the API keeps.
        let barren = self.asked.range(..above.0).next_back().filter(|_| below.is_none());
        Some(barren.map_or(guess, |barren| guess.max(barren.midpoint(above.0))))
    }

    /// The next ids to ask for. There are none once all within the bounds have been asked.
    fn next_ids(&self, life: Life) -> BTreeSet<u64> {
        let (low, high) = self.bounds(life);
        let mut ids = BTreeSet::new();
        for guess in [life.first, life.last].into_iter().filter_map(|block| self.estimate(block)) {
            let guess = guess.max(low).min(high);
            let reach = (self.asked.len() + 2 * IDS_PER_ROUND) as u64;
            let outward = (0..=reach)
                .flat_map(|step| [guess.saturating_sub(step), guess.saturating_add(step)]);
            let mut fresh =
                outward.filter(|id| low < *id && *id < high && !self.asked.contains(id));
            for _ in 0..IDS_PER_ROUND {
                let next = fresh.find(|id| !ids.contains(id));
                ids.extend(next);
            }
        }
        ids
    }
}

/// Searches the auctions of the order's life. If its blocks are unknown, the newest auctions stand in.
pub(super) fn sample<'a>(
    evidence: &Evidence<'a>,
    unfilled: &Unfilled,
    life: Option<Life>,
) -> Result<Sample<'a>, Pending> {
    let book = Orderbook { network: unfilled.found.place.network, env: unfilled.found.env };
    let newest = evidence.ask(&book.latest_record())?;
    let newest_start = newest.found().and_then(|record| record.start_block);
    let ends = life.into_iter().flat_map(|life| [life.first, life.last]);
    let is_distant =
        |block: &u64| newest_start.is_none_or(|it| it > block.saturating_add(NEARBY_BLOCKS));
    let near = together(
        ends.filter(is_distant).map(|block| record_near(evidence, unfilled, book, block)),
    )?;

    let recent = newest_start.map_or(0, |start| start.saturating_sub(NEARBY_BLOCKS));
    let mut search =
        Search::new(unfilled.piece.uid, life.unwrap_or(Life { first: recent, last: u64::MAX }));
    search.take_in([newest].into_iter().chain(near));
    for _ in 0..if life.is_some() { ROUNDS } else { 2 } {
        if search.failure.is_none() {
            let ids = search.survey.next_ids(search.life);
            search.take_in(evidence.ask_each(ids.iter().map(|id| book.record(*id)))?);
            search.survey.asked.extend(ids);
        }
    }
    let is_of_life = |record: &&Record| match (life, record.start_block) {
        _ if record.lists(search.uid) == Some(true) => true,
        // An auction that was cut in the block before the order came may not have held it.
        (Some(life), Some(start)) => life.first < start && start <= life.last,
        _ => false,
    };
    let is_exhausted = search.failure.is_none() && search.survey.next_ids(search.life).is_empty();
    Ok(Sample {
        records: search.records.values().copied().filter(is_of_life).collect(),
        is_complete: is_exhausted && life.is_some() && newest_start.is_some(),
        asked: search.survey.asked.len(),
        failure: search.failure,
    })
}

/// The answers so far.
struct Search<'a> {
    uid: OrderUid,
    /// The blocks to search. They grow to hold any auction that lists the order, since the API's
    /// clock and the chain's may differ.
    life: Life,
    survey: Survey,
    records: BTreeMap<u64, &'a Record>,
    failure: Option<&'a str>,
}

impl<'a> Search<'a> {
    fn new(uid: OrderUid, life: Life) -> Self {
        Self { uid, life, survey: Survey::default(), records: BTreeMap::new(), failure: None }
    }

    fn take_in(&mut self, outcomes: impl IntoIterator<Item = Outcome<'a, Record>>) {
        for outcome in outcomes {
            if let Outcome::Unavailable(cause) = outcome {
                self.failure = Some(cause);
            }
            let Some((id, record)) = outcome.found().and_then(|it| Some((it.auction_id?, it)))
            else {
                continue;
            };
            self.survey.asked.insert(id);
            self.records.insert(id, record);
            let Some(start) = record.start_block else { continue };
            self.survey.starts.insert(id, start);
            if record.lists(self.uid) == Some(true) {
                self.life =
                    Life { first: self.life.first.min(start), last: self.life.last.max(start) };
            }
        }
    }
}

/// The record of the settlement that is nearest to `block`, if there is one nearby.
fn record_near<'a>(
    evidence: &Evidence<'a>,
    unfilled: &Unfilled,
    book: Orderbook,
    block: u64,
) -> Result<Outcome<'a, Record>, Pending> {
    let filter = Filter::settlements(book.env, None);
    let blocks = Blocks(block.saturating_sub(NEARBY_BLOCKS), block.saturating_add(NEARBY_BLOCKS));
    let need = filter.logs(unfilled.found.place.nodes, blocks).optional();
    let Some(Logs::Found(logs)) = evidence.ask(&need)?.found() else { return Ok(Outcome::Absent) };
    match filter.sightings(logs, blocks).into_iter().min_by_key(|seen| seen.block.abs_diff(block)) {
        Some(nearest) => evidence.ask(&book.record_by_tx(nearest.tx)),
        None => Ok(Outcome::Absent),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Searches auctions that exist at every third id, two blocks an id, from id 1,000,000 on.
    fn surveyed(life: Life) -> Survey {
        let start = |id: u64| (id >= 1_000_000 && id.is_multiple_of(3)).then_some(2 * id);
        let mut survey = Survey::default();
        let mut ids = BTreeSet::from([3_000_000]);
        for _ in 0..=ROUNDS {
            survey.starts.extend(ids.iter().filter_map(|id| Some((*id, start(*id)?))));
            survey.asked.extend(ids);
            ids = survey.next_ids(life);
        }
        survey
    }

    #[test]
    fn a_short_life_is_searched_in_full_however_long_ago_it_was() {
        let life = Life { first: 4_500_000, last: 4_500_030 };
        let survey = surveyed(life);
        assert!(survey.next_ids(life).is_empty());
        let within =
            survey.starts.values().filter(|start| (life.first..=life.last).contains(start));
        assert_eq!(within.count(), 6);
    }

    #[test]
    fn a_long_life_is_sampled_at_both_ends_within_the_bound() {
        let life = Life { first: 4_500_000, last: 5_500_000 };
        let survey = surveyed(life);
        assert!(survey.asked.len() <= 1 + ROUNDS * 2 * IDS_PER_ROUND);
        assert!(!survey.next_ids(life).is_empty());
        for end in [life.first, life.last] {
            assert!(survey.starts.values().filter(|start| start.abs_diff(end) < 60).count() >= 4);
        }
    }
}
