//! Why each bid won, lost or was filtered, and whether the record has that right.

use alloy_primitives::U256;

use super::Verdict;
use super::bids::ScoredBid;
use super::gather::AuctionEvidence;
use super::model::Selection;
use crate::facts::field::{Fairness, rivals};
use crate::facts::replay::{Replay, Unreplayable};
use crate::fetch::tokens::Token;
use crate::protocol::order::Pair;
use crate::protocol::winners::{Placement, SelectionRule, Shortfall};
use crate::text::count;

/// The verdict on the selection, and a reason for each of `scored`.
pub(super) fn explain(
    gathered: &AuctionEvidence<'_>,
    replay: &Result<Replay<'_>, Unreplayable>,
    scored: &[ScoredBid<'_>],
) -> (Selection, Vec<String>) {
    let replay = match replay {
        Ok(replay) => replay,
        Err(reason) => {
            let detail = format!("the selection cannot be replayed: {reason}");
            let selection = Selection {
                verdict: Verdict::Incomplete,
                rule: None,
                detail,
                discrepancies: Vec::new(),
            };
            return (selection, vec!["as recorded; not replayed".to_owned(); scored.len()]);
        }
    };
    let rivals = rivals(replay, |index, solution| {
        let score = scored.get(index).and_then(|bid| bid.score.as_ref());
        score.map_or_else(Vec::new, |score| score.exact_orders(solution))
    });
    let fairness = Fairness::new(replay, &rivals);
    let narrator = Narrator { gathered, replay };
    let reason = |(index, placement)| narrator.reason(index, placement, fairness.shortfall(index));
    let reasons = replay.ranking.by_bid().into_iter().enumerate().map(reason).collect();
    (selection(replay, &fairness), reasons)
}

fn selection(replay: &Replay<'_>, fairness: &Fairness<'_>) -> Selection {
    let discrepancies: Vec<_> = fairness.discrepancies().iter().map(ToString::to_string).collect();
    let rule = replay.rule.name();
    let (verdict, detail) = if !discrepancies.is_empty() {
        let detail = format!(
            "rule unknown: the record differs from the replay under {rule} and fits no other rule of its day, which is a question for the auctioneer"
        );
        (Verdict::Disagrees, detail)
    } else if let Some(doubt) = replay.presumption() {
        (Verdict::Incomplete, format!("rule unknown: {doubt}"))
    } else if replay.rule == SelectionRule::FastPath {
        let detail = "the order took the fast path, where the winner is the solver whose quote won, so there is no selection to replay";
        (Verdict::Incomplete, detail.to_owned())
    } else if fairness.unchecked() > 0 {
        let bids = count(fairness.unchecked(), "bid");
        let detail = format!(
            "the winners replay under {rule}, but the fairness filter cannot be checked for {bids} without scores by order"
        );
        (Verdict::Incomplete, detail)
    } else if replay.unchecked_references > 0 {
        let solvers = count(replay.unchecked_references, "solver");
        let detail = format!(
            "the winners replay under {rule}, but the record lacks the reference score of {solvers}"
        );
        (Verdict::Incomplete, detail)
    } else {
        let filter = if replay.rule.has_fairness_filter() { "the fairness filter, " } else { "" };
        let detail = format!(
            "{filter}the winners, the ranking and the reference scores all replay under {rule}"
        );
        (Verdict::Agrees, detail)
    };
    let fits = discrepancies.is_empty() && !replay.is_presumed;
    Selection { verdict, rule: fits.then(|| replay.rule.id()), detail, discrepancies }
}

/// Puts the reason for a bid's place into words.
struct Narrator<'a> {
    gathered: &'a AuctionEvidence<'a>,
    replay: &'a Replay<'a>,
}

impl Narrator<'_> {
    fn pair(&self, pair: Pair) -> String {
        let name = |token| self.gathered.tokens.get(token).name();
        format!("{} → {}", name(pair.sell), name(pair.buy))
    }

    fn native(&self, wei: U256) -> String {
        Token::native(self.gathered.book.network).amount(wei)
    }

    fn rank(&self, index: usize) -> u64 {
        self.replay.entries.get(index).map_or(0, |entry| entry.rank)
    }

    fn score(&self, index: usize) -> U256 {
        self.replay.bids.get(index).map_or(U256::ZERO, |bid| bid.score)
    }

    fn reason(&self, index: usize, placement: Placement, shortfall: Option<Shortfall>) -> String {
        let reason = match (self.replay.rule, placement) {
            (SelectionRule::FastPath, Placement::Won) => "its quote won".to_owned(),
            (SelectionRule::FastPath, Placement::Filtered) => {
                "its quote was below the order's limit".to_owned()
            }
            (SelectionRule::FastPath, _) => "another solver's quote won".to_owned(),
            (SelectionRule::SingleWinner, Placement::Won) => "it has the highest score".to_owned(),
            (SelectionRule::SingleWinner, _) => "only the highest score won".to_owned(),
            _ => self.combinatorial_reason(index, placement, shortfall),
        };
        let is_winner =
            self.replay.entries.get(index).is_some_and(|entry| entry.solution.is_winner);
        if is_winner == (placement == Placement::Won) {
            reason
        } else {
            format!("the replay gives another outcome: {reason}")
        }
    }

    fn combinatorial_reason(
        &self,
        index: usize,
        placement: Placement,
        shortfall: Option<Shortfall>,
    ) -> String {
        match (placement, shortfall) {
            (Placement::Won, _) => {
                let pairs = self.replay.bids.get(index).into_iter().flat_map(|bid| &bid.pairs);
                let pairs: Vec<_> = pairs.map(|pair| self.pair(*pair)).collect();
                format!("no better winning bid trades {}", pairs.join(" or "))
            }
            (Placement::Outbid { by, pair }, _) => {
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
            (Placement::NoRoom, _) => {
                format!("the auction already had {} winners", self.replay.rules.max_winners)
            }
            (Placement::Filtered, Some(Shortfall { pair, score, baseline })) => format!(
                "it scores {} on {}, where #{} alone scores {}",
                self.native(score),
                self.pair(pair),
                self.rank(baseline.bid),
                self.native(baseline.score),
            ),
            (Placement::Filtered, None) => {
                "recorded as unfair; the pair on which it falls short could not be found".to_owned()
            }
        }
    }
}
