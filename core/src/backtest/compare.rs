//! Two solvers on the auctions that both were given.

use std::cmp::Reverse;
use std::collections::BTreeSet;

use alloy_primitives::U256;
use serde::{Deserialize, Serialize};

use super::earnings::FailureRate;
use super::figures::Paired;
use super::numbers::{Signed, percent, round};
use super::official::report::Fate;
use super::settings_diff::settings_differences;
use super::stats::{self, Judgement, Test};
use super::summary::Summary;
use super::tally::Tally;
use super::winnings::{Orders, Winnings};
use crate::facts::dollars::Usd;
use crate::protocol::network::Network;
use crate::text::Decimal;

/// How many of the auctions that differ a run's `_meta` line lists.
const LISTED_IN_META: usize = 20;

/// What decides between two solvers.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
#[cfg_attr(feature = "schemas", derive(schemars::JsonSchema))]
pub enum Metric {
    /// The protocol's score, which is what traders and the protocol get.
    #[default]
    Score,
    /// Net earnings, which is what the solver gets.
    Net,
}

/// How two runs are compared.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct CompareOptions {
    /// What gives the verdict. Both metrics are always worked out.
    pub metric: Metric,
    /// The percentage of wins that is taken not to settle; `None` for the baseline's rate.
    pub failure_rate_pct: Option<f64>,
    /// The gate fails if the verdict rests on a smaller percentage of the baseline's auctions.
    pub min_coverage_pct: f64,
}

impl Default for CompareOptions {
    fn default() -> Self {
        Self { metric: Metric::Score, failure_rate_pct: None, min_coverage_pct: 90.0 }
    }
}

/// The two solvers under one metric.
#[derive(Clone, Copy, Debug, Serialize)]
#[cfg_attr(feature = "schemas", derive(schemars::JsonSchema))]
pub(crate) struct Measure {
    /// The auctions in which it is known for both.
    pub(crate) auctions: usize,
    pub(crate) baseline_wei: Signed,
    pub(crate) candidate_wei: Signed,
    pub(crate) difference_wei: Signed,
    #[serde(flatten)]
    pub(crate) test: Test,
}

impl Measure {
    fn of(pairs: impl Iterator<Item = (Signed, Signed)>) -> Self {
        let mut baseline_wei = Signed::default();
        let mut candidate_wei = Signed::default();
        let mut differences = Vec::new();
        for (baseline, candidate) in pairs {
            baseline_wei += baseline;
            candidate_wei += candidate;
            differences.push(Decimal(candidate.0.saturating_sub(baseline.0)).to_f64());
        }
        Self {
            auctions: differences.len(),
            baseline_wei,
            candidate_wei,
            difference_wei: Decimal(candidate_wei.0.saturating_sub(baseline_wei.0)),
            test: stats::test(&differences),
        }
    }
}

/// One solver's result in one auction.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[cfg_attr(feature = "schemas", derive(schemars::JsonSchema))]
pub(crate) struct Side {
    /// `None` for a row of cow-backtester.
    pub(crate) outcome: Option<Fate>,
    pub(crate) score_wei: Decimal,
    /// Without a reward that is unknown.
    pub(crate) net_wei: Option<Signed>,
    /// The most that such a reward can be.
    pub(crate) unknown_reward_at_most_wei: Option<Signed>,
}

/// An auction with both solvers' results.
#[derive(Clone, Copy, Debug, Serialize)]
#[cfg_attr(feature = "schemas", derive(schemars::JsonSchema))]
pub(crate) struct BothSides {
    pub(crate) auction_id: u64,
    pub(crate) baseline: Side,
    pub(crate) candidate: Side,
}

impl BothSides {
    fn under(&self, metric: Metric) -> Option<(Signed, Signed)> {
        let value = |side: Side| match metric {
            Metric::Score => Some(Signed::difference(side.score_wei.0, U256::ZERO)),
            Metric::Net => side.net_wei,
        };
        value(self.baseline).zip(value(self.candidate))
    }

    /// By how much the candidate is ahead.
    pub(crate) fn difference(&self, metric: Metric) -> Option<Signed> {
        self.under(metric)
            .map(|(baseline, candidate)| Decimal(candidate.0.saturating_sub(baseline.0)))
    }
}

/// A candidate against a baseline. It serializes as JSON.
#[derive(Clone, Debug, Serialize)]
#[cfg_attr(feature = "schemas", derive(schemars::JsonSchema))]
pub struct Comparison {
    format: u32,
    pub(crate) baseline: String,
    pub(crate) candidate: String,
    pub(crate) metric: Metric,
    /// What the verdict rests on: `official_score`; `surplus` where a run has no official scores;
    /// or `net`.
    pub(crate) basis: &'static str,
    #[serde(flatten)]
    pub(crate) deciding: Measure,
    /// Auctions that only one had, whose bodies differ, or that are artefacts.
    pub(crate) left_out: usize,
    /// The baseline's auctions, without artefacts.
    pub(crate) baseline_auctions: usize,
    /// The percentage of them on which the verdict rests.
    pub(crate) coverage_pct: f64,
    pub(crate) min_coverage_pct: f64,
    pub(crate) score: Measure,
    /// `None` if it is known for no auction.
    pub(crate) net: Option<Measure>,
    /// The auctions of `net` in which a reward is unknown, and so is left out of it.
    pub(crate) auctions_without_reward: usize,
    /// The difference in `net`, were those rewards paid without a cap.
    pub(crate) uncapped_net_difference_wei: Option<Signed>,
    /// The two metrics have different verdicts, or point in opposite directions.
    pub(crate) metrics_differ: bool,
    /// Outcome, score and net earnings are the same in every auction that both had.
    pub(crate) identical: bool,
    pub(crate) auctions_differing: usize,
    /// Those auctions, the largest difference first. A `_meta` line lists only the first 20.
    pub(crate) differing: Vec<BothSides>,
    /// How the two runs' settings differ, if they do.
    pub(crate) settings_differences: Vec<String>,
    pub(crate) failure_rate: FailureRate,
    pub(crate) usd_per_native: Option<Usd>,
    #[serde(skip)]
    pub(crate) is_official: bool,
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
    /// The metric is net earnings, and they are unknown.
    #[error(
        "net earnings are known for no auction of both runs; run both with this version and --compete, and with --simulate unless the engines declare `gas`"
    )]
    NoEarnings,
}

/// The results in the auctions that both had, and the number of the baseline's auctions.
fn both_sides(
    first: (&Summary, &Tally),
    second: (&Summary, &Tally),
    rate: FailureRate,
) -> (Vec<BothSides>, usize) {
    let is_official = first.1.is_official() && second.1.is_official();
    let paired = Paired::new(first.0, first.1);
    let is_shared = |id: &u64, digest| {
        second.1.attempts.contains_key(id)
            && second.0.points.get(id).is_some_and(|other| other.digest == digest)
    };
    let shared = paired.sound().filter(|(id, point, _)| is_shared(id, point.digest));
    let shared: BTreeSet<u64> = shared.map(|(id, ..)| *id).collect();
    // A win in an auction that the other never had must not use an order up.
    let [baseline, candidate] = [first, second].map(|(summary, tally)| {
        let winnings = Winnings::within(summary, tally, Some(&shared));
        let side = |id| match winnings.0.get(id).filter(|_| is_official) {
            Some(auction) => Some(Side {
                outcome: Some(auction.outcome),
                score_wei: Decimal(auction.score()),
                unknown_reward_at_most_wei: auction
                    .win(Orders::All)
                    .and_then(|it| it.unknown_reward()),
                net_wei: rate
                    .net_in(auction, Orders::All)
                    .filter(|_| auction.judged.has_rivals)
                    .map(Decimal),
            }),
            None => {
                let surplus = tally.attempts.get(id)?.surplus;
                Some(Side {
                    outcome: None,
                    score_wei: Decimal(surplus),
                    net_wei: None,
                    unknown_reward_at_most_wei: None,
                })
            }
        };
        shared.iter().map(side).collect::<Vec<_>>()
    });
    let both = shared.iter().zip(baseline.into_iter().zip(candidate));
    let both = both.filter_map(|(id, (baseline, candidate))| {
        Some(BothSides { auction_id: *id, baseline: baseline?, candidate: candidate? })
    });
    (both.collect(), paired.sound().count())
}

/// Net earnings, the number of auctions in which they lack a reward, and the difference if those
/// rewards have no cap. There is no verdict if that would turn the difference round.
fn measure_net(both: &[BothSides]) -> (Measure, usize, Option<Signed>) {
    let mut net = Measure::of(both.iter().filter_map(|it| it.under(Metric::Net)));
    let priced = both.iter().filter(|it| it.under(Metric::Net).is_some());
    let unknown =
        priced.map(|it| [it.baseline, it.candidate].map(|it| it.unknown_reward_at_most_wei));
    let unknown: Vec<_> = unknown.filter(|rewards| *rewards != [None, None]).collect();
    let mut uncapped = net.difference_wei;
    for [baseline, candidate] in &unknown {
        baseline.inspect(|it| uncapped += Decimal(it.0.saturating_neg()));
        candidate.inspect(|it| uncapped += *it);
    }
    // An uncapped reward gives back about what a lower fee gave up, so near zero is only level.
    if uncapped.to_f64() / net.difference_wei.to_f64() < -0.1 {
        net.test.verdict = Judgement::CannotTellYet;
    }
    (net, unknown.len(), (!unknown.is_empty()).then_some(uncapped))
}

impl Comparison {
    /// Compares one solver of each run by score. A name is needed only where a run has several.
    pub fn new(
        baseline: (&Summary, Option<&str>),
        candidate: (&Summary, Option<&str>),
    ) -> Result<Self, CompareError> {
        Self::with_options(baseline, candidate, CompareOptions::default())
    }

    /// The same under other options.
    pub fn with_options(
        (baseline, baseline_solver): (&Summary, Option<&str>),
        (candidate, candidate_solver): (&Summary, Option<&str>),
        options: CompareOptions,
    ) -> Result<Self, CompareError> {
        let unclear = |run| move |found| CompareError::Solver { run, found };
        let first = baseline.choose(baseline_solver).map_err(unclear("baseline"))?;
        let second = candidate.choose(candidate_solver).map_err(unclear("candidate"))?;
        let comparison = Self::between((baseline, first), (candidate, second), options);
        if baseline.venue != candidate.venue || comparison.score.auctions == 0 {
            Err(CompareError::NothingInCommon)
        } else if comparison.auctions() == 0 {
            Err(CompareError::NoEarnings)
        } else {
            Ok(comparison)
        }
    }

    /// A failed answer counts as zero, as it would in production.
    pub(super) fn between(
        first: (&Summary, &Tally),
        second: (&Summary, &Tally),
        CompareOptions { metric, failure_rate_pct, min_coverage_pct }: CompareOptions,
    ) -> Self {
        let mut saved = first.0.coverage().0.options;
        saved.failure_rate_pct = failure_rate_pct.or(saved.failure_rate_pct);
        let failure_rate = FailureRate::new(first.0, &saved);
        let (mut both, baseline_auctions) = both_sides(first, second, failure_rate);
        let score = Measure::of(both.iter().filter_map(|it| it.under(Metric::Score)));
        let (net, auctions_without_reward, uncapped) = measure_net(&both);
        let is_official = first.1.is_official() && second.1.is_official();
        let (basis, deciding) = match metric {
            Metric::Score if is_official => ("official_score", score),
            Metric::Score => ("surplus", score),
            Metric::Net => ("net", net),
        };
        let net = Some(net).filter(|net| net.auctions > 0);
        both.retain(|it| it.baseline != it.candidate);
        both.sort_by_key(|it| {
            Reverse(
                [metric, Metric::Score].map(|by| it.difference(by).map(|it| it.0.unsigned_abs())),
            )
        });
        let ids: BTreeSet<_> = first.1.attempts.keys().chain(second.1.attempts.keys()).collect();
        let coverage = percent(deciding.auctions as u64, baseline_auctions as u64);
        Self {
            format: super::row::FORMAT,
            baseline: first.1.name.clone(),
            candidate: second.1.name.clone(),
            metric,
            basis,
            deciding,
            left_out: ids.len() - score.auctions,
            baseline_auctions,
            coverage_pct: round(coverage.unwrap_or(0.0), 2),
            min_coverage_pct,
            score,
            net,
            auctions_without_reward,
            uncapped_net_difference_wei: uncapped,
            metrics_differ: net.is_some_and(|net| score.disagrees_with(&net)),
            identical: both.is_empty() && score.auctions > 0,
            auctions_differing: both.len(),
            differing: both,
            settings_differences: settings_differences(first.0, second.0),
            failure_rate,
            usd_per_native: first.0.usd_per_native().or_else(|| second.0.usd_per_native()),
            is_official,
            network: first.0.network(),
        }
    }

    /// The same without the list that grows with the run.
    pub(super) fn brief(mut self) -> Self {
        self.differing.truncate(LISTED_IN_META);
        self
    }

    /// The number of auctions that its verdict rests on.
    pub fn auctions(&self) -> usize {
        self.deciding.auctions
    }

    /// Whether the candidate is better, worse or neither yet.
    pub fn judgement(&self) -> Judgement {
        self.deciding.test.verdict
    }

    pub(crate) fn covers_too_few(&self) -> bool {
        self.coverage_pct < self.min_coverage_pct
    }

    /// Whether a gate should fail: the candidate is worse, or was judged on too few of the
    /// baseline's auctions for that to show.
    pub fn is_regression(&self) -> bool {
        self.judgement() == Judgement::Worse || self.covers_too_few()
    }
}

impl Measure {
    fn disagrees_with(&self, other: &Self) -> bool {
        let [own, others] = [self, other].map(|it| it.difference_wei.0);
        let is_opposite =
            own.is_positive() && others.is_negative() || own.is_negative() && others.is_positive();
        is_opposite || self.test.verdict != other.test.verdict
    }
}
