//! A summary worked out into figures and verdicts.

use std::collections::BTreeMap;

use alloy_primitives::Address;
use serde::Serialize;

use super::artefacts::{self, Artefact};
use super::checks::Verdict;
use super::compare::Comparison;
use super::figures::{Figures, Leader, leaderboard};
use super::meta::{Meta, Options, caveats};
use super::readiness::Readiness;
use super::summary::{Group, Summary};

/// What a backtest found. It renders as text or HTML.
pub struct Report<'a> {
    pub(crate) summary: &'a Summary,
    /// All windows as one.
    pub(crate) meta: Meta,
    /// Why the run is partial, if it is.
    pub(crate) missing: Option<String>,
    pub(crate) solvers: Vec<Readiness>,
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
        let judge = |numbered| Readiness::new(self, numbered, &meta, missing.as_deref());
        Report {
            summary: self,
            solvers: self.solvers.iter().enumerate().map(judge).collect(),
            leaders: leaderboard(self),
            comparison: match self.solvers.as_slice() {
                [first, second] => Some(Comparison::between((self, first), (self, second))),
                _ => None,
            },
            names: BTreeMap::new(),
            meta,
            missing,
        }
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

    /// The second solver against the first, where there are just two.
    pub fn comparison(&self) -> Option<&Comparison> {
        self.comparison.as_ref()
    }

    /// The pairs with the most surplus, the largest first.
    pub(crate) fn top_pairs(&self) -> Vec<(&String, &Group)> {
        let mut pairs: Vec<_> = self.summary.pairs.iter().filter(|(_, it)| it.trades > 0).collect();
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
                sizes: &summary.sizes,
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
