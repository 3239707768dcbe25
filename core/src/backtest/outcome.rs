//! A summary worked out into figures and verdicts.

use std::collections::BTreeMap;

use alloy_primitives::Address;
use serde::Serialize;

use super::artefacts::{self, Artefact};
use super::checks::{Assessment, Verdict};
use super::compare::{CompareOptions, Comparison};
use super::figures::{Figures, Leader, leaderboard};
use super::losses::Losses;
use super::meta::{Meta, Options, caveats};
use super::readiness::Readiness;
use super::summary::{Group, Summary};
use super::winnings::Winnings;

/// What a backtest found. It renders as text or HTML.
pub struct Report<'a> {
    pub(crate) summary: &'a Summary,
    /// All windows as one.
    pub(crate) meta: Meta,
    /// Why the run is partial, if it is.
    pub(crate) missing: Option<String>,
    pub(crate) solvers: Vec<Readiness>,
    /// One for each solver.
    pub(crate) winnings: Vec<Winnings<'a>>,
    /// Of each solver that met the real bids, or else of the real bids of `--self-address`.
    pub(crate) losses: Vec<Losses>,
    pub(crate) pairs: BTreeMap<String, Group>,
    pub(crate) sizes: BTreeMap<String, Group>,
    pub(crate) leaders: Vec<Leader>,
    /// Of the second solver with the first, where there are just two.
    pub(crate) comparison: Option<Comparison>,
    pub(crate) names: BTreeMap<Address, String>,
}

impl Summary {
    /// The report under the options of the last window.
    pub fn report(&self) -> Report<'_> {
        self.report_with(|_| ())
    }

    /// The same after a change to those options.
    pub fn report_with(&self, change: impl FnOnce(&mut Options)) -> Report<'_> {
        let (mut meta, missing) = self.coverage();
        (meta.chain, meta.env) = self.venue.clone().unwrap_or_default();
        change(&mut meta.options);
        let winnings: Vec<_> = self.solvers.iter().map(|it| Winnings::of(self, it)).collect();
        let solvers = || self.solvers.iter().zip(&winnings);
        let judge = |(position, (tally, winnings))| {
            Readiness::new(self, (position, tally), winnings, &meta, missing.as_deref())
        };
        let losses = solvers().filter_map(|(tally, it)| Losses::of_engine(self, tally, it));
        let [pairs, sizes] = self.groups_with_scores(&winnings);
        let options = CompareOptions {
            metric: meta.options.metric,
            failure_rate_pct: meta.options.failure_rate_pct,
            ..CompareOptions::default()
        };
        Report {
            summary: self,
            solvers: solvers().enumerate().map(judge).collect(),
            losses: losses.chain(Losses::of_real_bids(self)).map(Losses::brief).collect(),
            pairs,
            sizes,
            leaders: leaderboard(self),
            comparison: match self.solvers.as_slice() {
                [first, second] => {
                    Some(Comparison::between((self, first), (self, second), options).brief())
                }
                _ => None,
            },
            winnings,
            names: BTreeMap::new(),
            meta,
            missing,
        }
    }

    /// The pairs and the sizes, with the score that each solver captured in them.
    fn groups_with_scores(&self, winnings: &[Winnings<'_>]) -> [BTreeMap<String, Group>; 2] {
        let mut pairs = self.pairs.clone();
        let mut sizes = self.sizes.clone();
        let is_sound = |id| self.points.get(id).is_some_and(|point| !point.misvalued);
        for (tally, winnings) in self.solvers.iter().zip(winnings) {
            let auctions = winnings.0.iter().filter(|(id, _)| is_sound(*id));
            for counted in auctions.flat_map(|(_, auction)| &auction.orders) {
                let label = &counted.order.label;
                for group in
                    [pairs.get_mut(&label.pair), sizes.get_mut(&label.size)].into_iter().flatten()
                {
                    group.solvers.entry(tally.name.clone()).or_default().score_wei +=
                        counted.captured();
                }
            }
        }
        [pairs, sizes]
    }
}

#[derive(Serialize)]
#[cfg_attr(feature = "schemas", derive(schemars::JsonSchema))]
pub(crate) struct Line<'a> {
    _meta: Closing<'a>,
}

#[derive(Serialize)]
#[cfg_attr(feature = "schemas", derive(schemars::JsonSchema))]
struct Closing<'a> {
    #[serde(flatten)]
    window: &'a Meta,
    winner_surplus_artefacts: Vec<Artefact>,
    caveats: [&'static str; 5],
    readiness: Option<&'a [Readiness]>,
    scorecard: Scorecard<'a>,
}

#[derive(Serialize)]
#[cfg_attr(feature = "schemas", derive(schemars::JsonSchema))]
struct Scorecard<'a> {
    /// Empty where `readiness` holds the same figures.
    solvers: Vec<&'a Figures>,
    /// Each solver's verdict, whether or not `--readiness` was given.
    verdicts: Vec<Assessment>,
    losses: &'a [Losses],
    sizes: &'a BTreeMap<String, Group>,
    pairs: BTreeMap<&'a String, &'a Group>,
    field_consistency: &'a [Leader],
    head_to_head: Option<&'a Comparison>,
}

/// How many pairs a report lists.
const TOP_PAIRS: usize = 12;

impl Report<'_> {
    /// Shows these names in place of addresses.
    pub fn with_names(self, names: BTreeMap<Address, String>) -> Self {
        Self { names, ..self }
    }

    /// The worst of the solvers' verdicts; `None` without a solver.
    pub fn verdict(&self) -> Option<Verdict> {
        self.solvers.iter().map(|solver| solver.verdict).max()
    }

    /// Each solver's verdict with its reason, whether or not the run asked for one.
    pub fn assessments(&self) -> Vec<Assessment> {
        self.solvers.iter().map(Readiness::assessment).collect()
    }

    /// The second solver against the first, where there are just two.
    pub fn comparison(&self) -> Option<&Comparison> {
        self.comparison.as_ref()
    }

    /// The pairs with the most surplus, the largest first.
    pub(crate) fn top_pairs(&self) -> Vec<(&String, &Group)> {
        let mut pairs: Vec<_> = self.pairs.iter().filter(|(_, it)| it.trades > 0).collect();
        pairs.sort_by_key(|(_, group)| std::cmp::Reverse(group.winners.surplus_wei));
        pairs.truncate(TOP_PAIRS);
        pairs
    }

    /// One `_meta` line for all the windows together.
    pub fn merged_meta_line(&self) -> String {
        let records = self.summary.records.iter();
        let lacking = records.filter(|(state, _)| **state != super::row::RecordState::Found);
        self.meta_line(&Meta {
            run: None,
            partial: self.missing.is_some(),
            rows: self.summary.points.len() as u64,
            competition_missing: lacking.map(|(_, count)| count).sum(),
            validto_clamped_auctions: self.summary.clamped,
            ..self.meta.clone()
        })
    }

    /// The counts are the window's own; the reports cover every window so far.
    pub(super) fn meta_line(&self, window: &Meta) -> String {
        let (summary, has_verdicts) = (self.summary, self.meta.options.readiness);
        let figures = self.solvers.iter().filter(|_| !has_verdicts).map(|solver| &solver.figures);
        let closing = Closing {
            window,
            winner_surplus_artefacts: artefacts::by_shape(
                summary.points.iter().map(|(id, it)| (*id, it.surplus)),
            ),
            caveats: caveats(&window.options),
            readiness: has_verdicts.then_some(&self.solvers),
            scorecard: Scorecard {
                solvers: figures.collect(),
                verdicts: self.assessments(),
                losses: &self.losses,
                sizes: &self.sizes,
                pairs: self.top_pairs().into_iter().collect(),
                field_consistency: &self.leaders,
                head_to_head: self.comparison.as_ref(),
            },
        };
        // A line that no reader accepts is safer than an empty one, which all of them skip.
        serde_json::to_string(&Line { _meta: closing })
            .unwrap_or_else(|error| format!("cowitness could not write this summary: {error}"))
    }
}
