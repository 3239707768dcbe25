//! Running winner selection again on nothing but the record.
//!
//! Scores are taken as published. The fairness filter needs scores by pair, which a record lacks,
//! so it is tested only as far as totals decide it.

use std::collections::BTreeSet;

use alloy_primitives::{Address, U256};

use crate::protocol::network::Network;
use crate::protocol::order::Pair;
use crate::protocol::score::total;
use crate::protocol::winners::{Baselines, Bid, Placement, Ranking, Rules};
use crate::wire::competition::{BidOrder, Record, Solution};

/// Far above any real auction. Reference scores take time in proportion to their product.
const MAX_SOLUTIONS: usize = 10_000;
const MAX_WINNERS: usize = 500;

/// Why a record cannot be replayed.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
pub(crate) enum Unreplayable {
    #[error("the record lists no solutions")]
    Empty,
    #[error("a solution in the record has no readable {0}")]
    Missing(&'static str),
    #[error("the record has over {MAX_SOLUTIONS} solutions or {MAX_WINNERS} winners")]
    TooLarge,
}

/// A claim of the record that the rules do not give. Solutions are named by their recorded rank.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
pub(crate) enum Discrepancy {
    #[error("solution #{rank} is marked as a winner, but does not win in the replay")]
    ShouldLose { rank: u64 },
    #[error("solution #{rank} wins in the replay, but is not marked as a winner")]
    ShouldWin { rank: u64 },
    #[error("solution #{rank} ranks #{replayed} in the replay")]
    Rank { rank: u64, replayed: u64 },
    #[error(
        "the reference score of {solver:#x} is recorded as {recorded} but replays as {replayed}"
    )]
    ReferenceScore { solver: Address, recorded: U256, replayed: U256 },
    #[error("solution #{rank} is filtered out, although it is fair")]
    ShouldBeFair { rank: u64 },
    #[error(
        "solution #{rank} is not filtered out, although a bid on one of its pairs alone does better"
    )]
    ShouldBeFiltered { rank: u64 },
}

/// A solution of the record.
pub(crate) struct Entry<'a> {
    pub(crate) solution: &'a Solution,
    /// As recorded.
    pub(crate) rank: u64,
    /// The pairs of orders that the auction is known to have held, which certainly score.
    pub(crate) scoring_pairs: BTreeSet<Pair>,
    /// Whether the fairness filter must remove it, if the record alone decides that.
    pub(crate) is_unfair: Option<bool>,
}

impl Entry<'_> {
    /// The discrepancy, if the record filters this solution otherwise than it should.
    pub(super) fn misfiltered(&self, is_unfair: Option<bool>) -> Option<Discrepancy> {
        match (self.solution.filtered_out, is_unfair?) {
            (true, false) => Some(Discrepancy::ShouldBeFair { rank: self.rank }),
            (false, true) => Some(Discrepancy::ShouldBeFiltered { rank: self.rank }),
            _ => None,
        }
    }
}

/// Winner selection run again, and where the record departs from it.
pub(crate) struct Replay<'a> {
    /// In recorded order of rank, which also repeats the autopilot's random tie-breaks.
    pub(crate) entries: Vec<Entry<'a>>,
    /// One for each entry. Only a bid on a single pair has its `pair_scores`.
    pub(crate) bids: Vec<Bid>,
    pub(crate) rules: Rules,
    pub(crate) ranking: Ranking,
    /// Empty if the record agrees with the replay.
    pub(crate) discrepancies: Vec<Discrepancy>,
    /// Solvers with a win for which the record gives no reference score to compare.
    pub(crate) unchecked_references: usize,
    /// Solutions whose filtering the record alone neither confirms nor refutes.
    pub(crate) unchecked_filters: usize,
}

pub(crate) fn pair_of(order: &BidOrder) -> Option<Pair> {
    Some(Pair { sell: order.sell_token?, buy: order.buy_token? })
}

fn read<'a>(record: &Record, solution: &'a Solution) -> Result<(Entry<'a>, Bid), Unreplayable> {
    use Unreplayable::Missing;
    let pairs = solution.orders.iter().map(pair_of).collect::<Option<Vec<_>>>();
    let pairs = pairs.filter(|pairs| !pairs.is_empty()).ok_or(Missing("token pairs"))?;
    let pairs: BTreeSet<_> = pairs.into_iter().collect();
    let score = solution.score.ok_or(Missing("score"))?;
    let only_pair = pairs.first().filter(|_| pairs.len() == 1);
    let pair_scores = only_pair.map(|pair| (*pair, score)).into_iter().collect();
    let is_listed = |order: &&BidOrder| order.uid.and_then(|uid| record.lists(uid)) == Some(true);
    let entry = Entry {
        solution,
        rank: solution.ranking.ok_or(Missing("ranking"))?,
        scoring_pairs: solution.orders.iter().filter(is_listed).filter_map(pair_of).collect(),
        is_unfair: None,
    };
    Ok((
        entry,
        Bid { solver: solution.solver.ok_or(Missing("solver"))?, score, pairs, pair_scores },
    ))
}

/// Runs the selection on the record's scores and its fairness filter, and compares the results.
pub(crate) fn replay(record: &Record, network: Network) -> Result<Replay<'_>, Unreplayable> {
    let winners = record.winners().count();
    match record.solutions.len() {
        _ if record.unreadable_solutions > 0 => return Err(Unreplayable::Missing("content")),
        0 => return Err(Unreplayable::Empty),
        count if count > MAX_SOLUTIONS || winners > MAX_WINNERS => {
            return Err(Unreplayable::TooLarge);
        }
        _ => {}
    }
    let solutions = record.solutions.iter().map(|solution| read(record, solution));
    let mut solutions = solutions.collect::<Result<Vec<_>, _>>()?;
    solutions.sort_by_key(|(entry, _)| entry.rank);
    let (entries, bids): (Vec<_>, Vec<_>) = solutions.into_iter().unzip();

    let mut rules = Rules::of(network);
    // The deployed limit is not public, so a record with more winners raises it.
    rules.max_winners = rules.max_winners.max(winners);
    let is_filtered =
        |index, _: &Bid| entries.get(index).is_some_and(|e: &Entry<'_>| e.solution.filtered_out);
    let ranking = rules.rank(&bids, is_filtered);
    let mut replay = Replay {
        entries,
        bids,
        rules,
        ranking,
        discrepancies: Vec::new(),
        unchecked_references: 0,
        unchecked_filters: 0,
    };
    replay.compare_places();
    replay.compare_reference_scores(record);
    replay.compare_filter();
    Ok(replay)
}

impl Replay<'_> {
    fn compare_places(&mut self) {
        for (replayed, (index, placement)) in (1..).zip(&self.ranking.places) {
            let Some(&Entry { solution, rank, .. }) = self.entries.get(*index) else { continue };
            self.discrepancies.extend(match (solution.is_winner, *placement == Placement::Won) {
                (true, false) => Some(Discrepancy::ShouldLose { rank }),
                (false, true) => Some(Discrepancy::ShouldWin { rank }),
                _ => (rank != replayed).then_some(Discrepancy::Rank { rank, replayed }),
            });
        }
    }

    fn compare_reference_scores(&mut self, record: &Record) {
        for (&solver, &replayed) in &self.ranking.reference_scores {
            let own = record.solutions.iter().filter(|solution| solution.solver == Some(solver));
            let claims: BTreeSet<U256> = own
                .filter_map(|solution| solution.reference_score)
                .chain(record.reference_scores.get(&solver).copied())
                .collect();
            self.unchecked_references += usize::from(claims.is_empty());
            let wrong = claims.into_iter().find(|recorded| *recorded != replayed);
            let discrepancy = |recorded| Discrepancy::ReferenceScore { solver, recorded, replayed };
            self.discrepancies.extend(wrong.map(discrepancy));
        }
    }

    fn compare_filter(&mut self) {
        let baselines = Baselines::of(&self.bids);
        // Where a baseline may exist: orders from outside the auction may or may not score.
        let mut contested = BTreeSet::<Pair>::new();
        for (entry, bid) in self.entries.iter().zip(&self.bids) {
            match entry.scoring_pairs.len() {
                0 => contested.extend(&bid.pairs),
                1 => contested.extend(&entry.scoring_pairs),
                _ => {}
            }
        }
        for (entry, bid) in self.entries.iter_mut().zip(&self.bids) {
            let floors = entry.scoring_pairs.iter().filter_map(|pair| baselines.get(*pair));
            let is_fair = bid.pairs.len() == 1 || bid.pairs.is_disjoint(&contested);
            let is_unfair = entry.scoring_pairs.len() > 1
                && bid.score < total(floors.map(|baseline| baseline.score));
            entry.is_unfair = (is_fair || is_unfair).then_some(is_unfair);
            self.unchecked_filters += usize::from(entry.is_unfair.is_none());
            self.discrepancies.extend(entry.misfiltered(entry.is_unfair));
        }
    }
}
