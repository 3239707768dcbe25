//! Two solvers on the auctions that both were given.

use std::collections::BTreeSet;

use serde::Serialize;

use super::figures::Paired;
use super::numbers::Signed;
use super::stats::{self, Judgement, Test};
use super::summary::Summary;
use super::tally::{Attempt, Tally};
use crate::protocol::network::Network;
use crate::text::Decimal;

/// A candidate against a baseline. It serializes as JSON.
#[derive(Clone, Debug, Serialize)]
#[cfg_attr(feature = "schemas", derive(schemars::JsonSchema))]
pub struct Comparison {
    format: u32,
    pub(crate) baseline: String,
    pub(crate) candidate: String,
    /// `official_score`, or `surplus` where a run has no official scores.
    pub(crate) basis: &'static str,
    pub(crate) auctions: usize,
    /// Auctions that only one had, whose bodies differ, or that are artefacts.
    pub(crate) left_out: usize,
    pub(crate) baseline_wei: Decimal,
    pub(crate) candidate_wei: Decimal,
    pub(crate) difference_wei: Signed,
    #[serde(flatten)]
    pub(crate) test: Test,
    #[serde(skip)]
    pub(crate) network: Option<Network>,
}

/// Why two runs cannot be compared.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum CompareError {
    /// The solver to compare is not clear.
    #[error("the {run} run has {found}; name the solver to compare with --{run}-solver")]
    Solver {
        /// `baseline` or `candidate`.
        run: &'static str,
        /// The solvers that it has.
        found: String,
    },
    /// They cover different auctions.
    #[error("the runs have no auction in common; run both on the same chain and blocks")]
    NothingInCommon,
}

fn choose<'a>(
    run: &'static str,
    summary: &'a Summary,
    name: Option<&str>,
) -> Result<&'a Tally, CompareError> {
    let all = &summary.solvers;
    let chosen = all.iter().find(|tally| name.map_or(all.len() == 1, |name| tally.name == name));
    chosen.ok_or_else(|| {
        let names: Vec<_> = all.iter().map(|tally| crate::text::excerpt(&tally.name, 40)).collect();
        let found = if all.is_empty() { "no solver".to_owned() } else { names.join(", ") };
        CompareError::Solver { run, found }
    })
}

impl Comparison {
    /// Compares one solver of each run. A name is needed only where a run has several.
    pub fn new(
        (baseline, baseline_solver): (&Summary, Option<&str>),
        (candidate, candidate_solver): (&Summary, Option<&str>),
    ) -> Result<Self, CompareError> {
        let first = (baseline, choose("baseline", baseline, baseline_solver)?);
        let comparison =
            Self::between(first, (candidate, choose("candidate", candidate, candidate_solver)?));
        let has_common = baseline.venue == candidate.venue && comparison.auctions > 0;
        has_common.then_some(comparison).ok_or(CompareError::NothingInCommon)
    }

    /// A failed answer counts as zero, as it would in production.
    pub(super) fn between(first: (&Summary, &Tally), second: (&Summary, &Tally)) -> Self {
        let is_official = first.1.is_official() && second.1.is_official();
        let value =
            |attempt: &Attempt| attempt.score.filter(|_| is_official).unwrap_or(attempt.surplus);
        let paired = Paired::new(first.0, first.1);
        let pairs = paired.sound().filter_map(|(id, point, attempt)| {
            second.0.points.get(id).filter(|other| other.digest == point.digest)?;
            Some((value(attempt), value(second.1.attempts.get(id)?)))
        });
        let pairs: Vec<_> = pairs.collect();
        let differences: Vec<f64> =
            pairs.iter().map(|(a, b)| Signed::difference(*b, *a).to_f64()).collect();
        let baseline_wei: Decimal = pairs.iter().map(|(first, _)| *first).sum();
        let candidate_wei: Decimal = pairs.iter().map(|(_, second)| *second).sum();
        let ids: BTreeSet<_> = first.1.attempts.keys().chain(second.1.attempts.keys()).collect();
        Self {
            format: super::row::FORMAT,
            baseline: first.1.name.clone(),
            candidate: second.1.name.clone(),
            basis: if is_official { "official_score" } else { "surplus" },
            auctions: pairs.len(),
            left_out: ids.len() - pairs.len(),
            baseline_wei,
            candidate_wei,
            difference_wei: Signed::difference(candidate_wei.0, baseline_wei.0),
            test: stats::test(&differences),
            network: first.0.network(),
        }
    }

    /// The number of auctions that it rests on.
    pub fn auctions(&self) -> usize {
        self.auctions
    }

    /// Whether the candidate is better, worse or neither yet.
    pub fn judgement(&self) -> Judgement {
        self.test.verdict
    }
}
