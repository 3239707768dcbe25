//! Running winner selection again on nothing but the record.
//!
//! Scores are taken as published. The fairness filter needs scores by pair, which a record lacks,
//! so it is tested only as far as totals decide it. Each rule of the record's era is tried.

use std::collections::{BTreeMap, BTreeSet};

use alloy_primitives::{Address, U256};

use super::fast_path::FastPath;
use crate::protocol::eras::Era;
use crate::protocol::network::Network;
use crate::protocol::order::Pair;
use crate::protocol::score::total;
use crate::protocol::winners::{Baselines, Bid, Placement, Ranking, Rules, SelectionRule};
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
    /// The rule that the record fits, or the likeliest if it fits none.
    pub(crate) rule: SelectionRule,
    /// The record fits `rule` alone, but nothing shows that `rule` applied to this auction.
    pub(crate) is_presumed: bool,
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

fn read<'a>(
    record: &Record,
    solution: &'a Solution,
    rule: SelectionRule,
) -> Result<(Entry<'a>, Bid), Unreplayable> {
    use Unreplayable::Missing;
    let has_pairs =
        !solution.orders.is_empty() && solution.orders.iter().all(|it| pair_of(it).is_some());
    if rule.has_fairness_filter() && !has_pairs {
        return Err(Missing("token pairs"));
    }
    let is_listed = |order: &BidOrder| order.uid.and_then(|uid| record.lists(uid));
    let claims_pair =
        |order: &&BidOrder| rule != SelectionRule::ScoringPairs || is_listed(order) != Some(false);
    let pairs: BTreeSet<_> =
        solution.orders.iter().filter(claims_pair).filter_map(pair_of).collect();
    let score = solution.score.ok_or(Missing("score"))?;
    let only_pair = pairs.first().filter(|_| pairs.len() == 1);
    let pair_scores = only_pair.map(|pair| (*pair, score)).into_iter().collect();
    let listed = solution.orders.iter().filter(|order| is_listed(order) == Some(true));
    let entry = Entry {
        solution,
        rank: solution.ranking.ok_or(Missing("ranking"))?,
        scoring_pairs: listed.filter_map(pair_of).collect(),
        is_unfair: None,
    };
    let solver = solution.solver.ok_or(Missing("solver"))?;
    Ok((entry, Bid { solver, score, pairs, pair_scores }))
}

/// Replays a recent record, of which nothing else is known.
pub(crate) fn replay(record: &Record, network: Network) -> Result<Replay<'_>, Unreplayable> {
    let era = record.era(network, None).recent();
    replay_in(record, era, FastPath::of(record, era, None, |_| None))
}

/// Runs the selection on the record's scores and its fairness filter, under each rule of `era`
/// until one gives what the record says.
pub(crate) fn replay_in<'a>(
    record: &'a Record,
    era: Era<'_>,
    fast_path: FastPath,
) -> Result<Replay<'a>, Unreplayable> {
    match record.solutions.len() {
        count if count > MAX_SOLUTIONS || record.winners().count() > MAX_WINNERS => {
            return Err(Unreplayable::TooLarge);
        }
        _ if record.unreadable_solutions > 0 => return Err(Unreplayable::Missing("content")),
        0 => return Err(Unreplayable::Empty),
        _ => {}
    }
    let rules = match fast_path {
        FastPath::No => era.selection_rules(),
        FastPath::Possible => [era.selection_rules(), vec![SelectionRule::FastPath]].concat(),
        FastPath::Yes => vec![SelectionRule::FastPath],
    };
    let mut likeliest = None;
    for rule in rules {
        match Replay::under(rule, record, era) {
            Ok(mut replay) if replay.discrepancies.is_empty() => {
                replay.is_presumed = match rule {
                    SelectionRule::SingleWinner => !era.confirms_single_winners(),
                    SelectionRule::FastPath => fast_path != FastPath::Yes,
                    _ => false,
                };
                return Ok(replay);
            }
            other => likeliest = likeliest.or(Some(other)),
        }
    }
    likeliest.unwrap_or(Err(Unreplayable::Empty))
}

/// The places that a fast-path record gives. They follow from quotes, which are not public.
fn as_recorded(entries: &[Entry<'_>], bids: &[Bid]) -> Ranking {
    let placement = |entry: &Entry<'_>| match entry.solution {
        Solution { is_winner: true, .. } => Placement::Won,
        Solution { filtered_out: true, .. } => Placement::Filtered,
        _ => Placement::NoRoom,
    };
    let won = entries.iter().zip(bids).filter(|(entry, _)| entry.solution.is_winner);
    Ranking {
        places: entries.iter().map(placement).enumerate().collect(),
        reference_scores: BTreeMap::new(),
        total: total(won.map(|(_, bid)| bid.score)),
    }
}

impl<'a> Replay<'a> {
    fn under(rule: SelectionRule, record: &'a Record, era: Era<'_>) -> Result<Self, Unreplayable> {
        let solutions = record.solutions.iter().map(|solution| read(record, solution, rule));
        let mut solutions = solutions.collect::<Result<Vec<_>, _>>()?;
        solutions.sort_by_key(|(entry, _)| entry.rank);
        let (entries, bids): (Vec<_>, Vec<_>) = solutions.into_iter().unzip();

        let mut rules = Rules::of(era.network);
        // The deployed limit is not public, so a record with more winners raises it.
        let most_winners = rules.max_winners.max(record.winners().count());
        rules.max_winners = if rule.has_fairness_filter() { most_winners } else { 1 };
        let ranking = match rule {
            SelectionRule::SingleWinner => rules.rank_for_one_winner(&bids),
            SelectionRule::FastPath => as_recorded(&entries, &bids),
            _ => rules.rank(&bids, |index, _| {
                entries.get(index).is_some_and(|entry| entry.solution.filtered_out)
            }),
        };
        let mut replay = Self {
            entries,
            bids,
            rule,
            is_presumed: false,
            rules,
            ranking,
            discrepancies: Vec::new(),
            unchecked_references: 0,
            unchecked_filters: 0,
        };
        if rule != SelectionRule::FastPath {
            replay.compare_places(!(rule.has_fairness_filter() && era.has_unordered_winners()));
            replay.compare_reference_scores(record);
            replay.compare_filter();
        }
        Ok(replay)
    }

    /// Why it is unknown whether the rule that fits is the right one.
    pub(crate) fn presumption(&self) -> Option<&'static str> {
        self.is_presumed.then_some(match self.rule {
            SelectionRule::FastPath => {
                "the record fits only the fast path, on which the best score need not win, but nothing confirms that the order took it"
            }
            _ => {
                "the record fits only the single-winner rule that ended in 2025, and no node gave its date"
            }
        })
    }

    fn compare_places(&mut self, with_ranks: bool) {
        for (replayed, (index, placement)) in (1..).zip(&self.ranking.places) {
            let Some(&Entry { solution, rank, .. }) = self.entries.get(*index) else { continue };
            self.discrepancies.extend(match (solution.is_winner, *placement == Placement::Won) {
                (true, false) => Some(Discrepancy::ShouldLose { rank }),
                (false, true) => Some(Discrepancy::ShouldWin { rank }),
                _ => {
                    (with_ranks && rank != replayed).then_some(Discrepancy::Rank { rank, replayed })
                }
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
            let has_filter = self.rule.has_fairness_filter();
            let is_fair = !has_filter || bid.pairs.len() == 1 || bid.pairs.is_disjoint(&contested);
            let is_unfair = has_filter
                && entry.scoring_pairs.len() > 1
                && bid.score < total(floors.map(|baseline| baseline.score));
            entry.is_unfair = (is_fair || is_unfair).then_some(is_unfair);
            self.unchecked_filters += usize::from(entry.is_unfair.is_none());
            self.discrepancies.extend(entry.misfiltered(entry.is_unfair));
        }
    }
}
