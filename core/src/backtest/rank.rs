//! Where an answer's claimed surplus stands among the record's scores.

use std::cmp::Reverse;
use std::collections::BTreeSet;

use alloy_primitives::Address;

use super::numbers::{Signed, Wei, round};
use super::row::{Entry, FieldRank, HistoricalBid};
use crate::wire::competition::Record;

/// The rank as cow-backtester defines it, in which a tie goes against the solver. It is `None` for
/// an answer without a valid solution, or a record without a fair bid.
pub(super) fn field_rank(
    record: &Record,
    entry: &Entry,
    own: Option<Address>,
) -> Option<FieldRank> {
    entry.n_valid.filter(|valid| *valid > 0)?;
    let single = entry.best_single_wei?;
    let combined = entry.best_surplus_wei?;
    let mut scored: Vec<_> = record.solutions.iter().filter_map(|s| Some((s.score?, s))).collect();
    scored.sort_by_key(|(score, _)| Reverse(*score));
    let field: Vec<_> = scored.iter().filter(|(_, solution)| !solution.filtered_out).collect();
    let &&(top, leader) = field.first()?;
    let rank = |ours| 1 + field.iter().filter(|(score, _)| *score >= ours).count();
    let gap = Signed::difference(top, single.0).to_f64() / f64::from(top) * 1e4;
    let own = scored.iter().find(|(_, solution)| own.is_some() && solution.solver == own);
    let combined = Some(combined).filter(|combined| *combined != single);
    Some(FieldRank {
        rank: rank(single.0),
        field_size: field.len(),
        winner_solver: leader.solver,
        winner_score_wei: Wei(top),
        gap_to_winner_bps: (!top.is_zero()).then(|| round(gap, 2)),
        beats_winner: single.0 > top,
        filtered_out_bids: record.solutions.iter().filter(|solution| solution.filtered_out).count(),
        field_solvers: field.iter().map(|(_, s)| s.solver).collect::<BTreeSet<_>>().len(),
        rank_basis: "best_single_solution_vs_field_scores".to_owned(),
        historical_self: own.map(|(score, solution)| HistoricalBid {
            score_wei: Wei(*score),
            ranking: solution.ranking,
            is_winner: solution.is_winner,
            filtered_out: solution.filtered_out,
        }),
        score_wei: single,
        rank_combined: combined.map(|combined| rank(combined.0)),
        combined_score_wei: combined,
    })
}
