//! Why each bid won, lost or was filtered, and whether the record has that right.
//!
//! With scores by order, the fairness filter can be run in full, which the record alone does not allow.

use alloy_primitives::U256;

use super::Verdict;
use super::bids::Scored;
use super::gather::Facts;
use super::model::Selection;
use crate::competition::replay::{Discrepancy, Replay, Unreplayable, pair_of};
use crate::fetch::tokens::Token;
use crate::protocol::winners::{Baselines, Bid, Fate, Pair, Shortfall};
use crate::text::count;

/// The verdict on the selection, and a reason for each of `scored`.
pub(super) fn explain(
    facts: &Facts<'_>,
    replay: &Result<Replay<'_>, Unreplayable>,
    scored: &[Scored<'_>],
) -> (Selection, Vec<String>) {
    let replay = match replay {
        Ok(replay) => replay,
        Err(reason) => {
            let detail = format!("the selection cannot be replayed: {reason}");
            let selection =
                Selection { verdict: Verdict::Incomplete, detail, discrepancies: Vec::new() };
            return (selection, vec!["as recorded; not replayed".to_owned(); scored.len()]);
        }
    };
    let filter = Filter::new(replay, scored);
    let mut places = replay.ranking.places.clone();
    places.sort_by_key(|(index, _)| *index);
    let reason =
        |(index, fate)| Narrator { facts, replay }.reason(index, fate, filter.shortfall(index));
    (filter.selection(), places.into_iter().map(reason).collect())
}

struct Filter<'a> {
    replay: &'a Replay<'a>,
    /// With `pair_scores` wherever they are known.
    bids: Vec<Bid>,
    baselines: Baselines,
    /// False if a bid whose pair scores are unknown might score on one pair only.
    has_every_baseline: bool,
}

impl<'a> Filter<'a> {
    fn new(replay: &'a Replay<'a>, scored: &[Scored<'_>]) -> Self {
        let by_order = |(bid, scored): (&Bid, &Scored<'_>)| match scored.confirmed() {
            Some(orders) => Bid::new(
                bid.solver,
                orders.filter_map(|(order, score)| {
                    Some((pair_of(order)?, score.score.ok().filter(|_| score.counts)))
                }),
            ),
            None => bid.clone(),
        };
        let bids: Vec<Bid> = replay.bids.iter().zip(scored).map(by_order).collect();
        let has_every_baseline = (bids.iter().zip(&replay.entries))
            .all(|(bid, entry)| !bid.pair_scores.is_empty() || entry.scoring_pairs.len() > 1);
        Self { replay, baselines: Baselines::of(&bids), bids, has_every_baseline }
    }

    fn shortfall(&self, index: usize) -> Option<Shortfall> {
        self.baselines.shortfall(self.bids.get(index)?)
    }

    /// Whether the filter removes a bid, if that is known.
    fn removes(&self, index: usize) -> Option<bool> {
        match self.bids.get(index)?.pair_scores.len() {
            _ if self.shortfall(index).is_some() => Some(true),
            1 => Some(false),
            2.. if self.has_every_baseline => Some(false),
            _ => self.replay.entries.get(index)?.is_unfair,
        }
    }

    fn selection(&self) -> Selection {
        let is_about_filter = |found: &&Discrepancy| {
            matches!(found, Discrepancy::ShouldBeFair { .. } | Discrepancy::ShouldBeFiltered { .. })
        };
        let mut discrepancies: Vec<_> = self
            .replay
            .discrepancies
            .iter()
            .filter(|found| !is_about_filter(found))
            .copied()
            .collect();
        let mut unchecked = 0;
        for (index, entry) in self.replay.entries.iter().enumerate() {
            let removes = self.removes(index);
            unchecked += usize::from(removes.is_none());
            discrepancies.extend(entry.misfiltered(removes));
        }
        let (verdict, detail) = match (
            discrepancies.len(),
            unchecked,
            self.replay.unchecked_references,
        ) {
            (1.., ..) => (
                Verdict::Disagrees,
                "the record differs from the replay, which is a question for the auctioneer"
                    .to_owned(),
            ),
            (_, 0, 0) => (
                Verdict::Agrees,
                "the fairness filter, the winners, the ranking and the reference scores all replay"
                    .to_owned(),
            ),
            (_, 0, solvers) => (
                Verdict::Incomplete,
                format!(
                    "the winners replay, but the record lacks the reference score of {}",
                    count(solvers, "solver")
                ),
            ),
            (_, bids, _) => (
                Verdict::Incomplete,
                format!(
                    "the winners replay, but the fairness filter cannot be checked for {} without scores by order",
                    count(bids, "bid")
                ),
            ),
        };
        Selection {
            verdict,
            detail,
            discrepancies: discrepancies.iter().map(ToString::to_string).collect(),
        }
    }
}

struct Narrator<'a> {
    facts: &'a Facts<'a>,
    replay: &'a Replay<'a>,
}

impl Narrator<'_> {
    fn pair(&self, pair: Pair) -> String {
        let name = |token| self.facts.tokens.get(token).name();
        format!("{} → {}", name(pair.sell), name(pair.buy))
    }

    fn native(&self, wei: U256) -> String {
        Token::native(self.facts.book.network).amount(wei)
    }

    fn rank(&self, index: usize) -> u64 {
        self.replay.entries.get(index).map_or(0, |entry| entry.rank)
    }

    fn score(&self, index: usize) -> U256 {
        self.replay.bids.get(index).map_or(U256::ZERO, |bid| bid.score)
    }

    fn reason(&self, index: usize, fate: Fate, shortfall: Option<Shortfall>) -> String {
        let reason = match (fate, shortfall) {
            (Fate::Won, _) => {
                let pairs = self.replay.bids.get(index).into_iter().flat_map(|bid| &bid.pairs);
                let pairs: Vec<_> = pairs.map(|pair| self.pair(*pair)).collect();
                format!("no better winning bid trades {}", pairs.join(" or "))
            }
            (Fate::Outbid { by, pair }, _) => {
                match self.score(by).saturating_sub(self.score(index)) {
                    U256::ZERO => format!(
                        "#{} won {} with the same score; ties are drawn at random",
                        self.rank(by),
                        self.pair(pair)
                    ),
                    margin => format!(
                        "#{} won {} with {} more",
                        self.rank(by),
                        self.pair(pair),
                        self.native(margin)
                    ),
                }
            }
            (Fate::NoRoom, _) => {
                format!("the auction already had {} winners", self.replay.rules.max_winners)
            }
            (Fate::Filtered, Some(Shortfall { pair, score, baseline })) => format!(
                "it scores {} on {}, where #{} alone scores {}",
                self.native(score),
                self.pair(pair),
                self.rank(baseline.bid),
                self.native(baseline.score),
            ),
            (Fate::Filtered, None) => {
                "recorded as unfair; the pair on which it falls short could not be found".to_owned()
            }
        };
        let is_winner =
            self.replay.entries.get(index).is_some_and(|entry| entry.solution.is_winner);
        match is_winner == (fate == Fate::Won) {
            true => reason,
            false => format!("the replay gives another outcome: {reason}"),
        }
    }
}
