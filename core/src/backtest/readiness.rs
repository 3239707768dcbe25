//! One solver's readiness report, as `_meta` holds it.

use serde::Serialize;

use super::artefacts;
use super::checks::{Assessment, Check, Checker, Thresholds, Verdict};
use super::figures::{Figures, Paired};
use super::meta::{MIN_EVIDENCE, Meta};
use super::numbers::{Counts, Sorted, by_frequency, round, sum};
use super::settings::BudgetSource;
use super::summary::Summary;
use super::tally::{Claims, Tally};
use super::winnings::Winnings;
use crate::protocol::network::Env;

#[derive(Clone, Debug, Serialize)]
#[cfg_attr(feature = "schemas", derive(schemars::JsonSchema))]
pub(crate) struct Readiness {
    #[serde(flatten)]
    pub(crate) figures: Figures,
    url: Option<String>,
    pub(crate) verdict: Verdict,
    chain: String,
    env: Env,
    pub(crate) checks: Vec<Check>,
    reproduce: Option<String>,
    partial: bool,
    concurrency: usize,
    counts: Funnel,
    pub(crate) auctions_per_hour: Option<f64>,
    artefact_rule: artefacts::Rule,
    budget_s: f64,
    budget_source: Option<BudgetSource>,
    pub(crate) original_budget_upper_s: Option<BudgetBound>,
    pub(crate) window: Window,
    pub(crate) validity_basis: String,
    fairness_filtered: u64,
    fairness_evaluated: u64,
    fairness_not_evaluated: u64,
    valid_zero_surplus: u64,
    udcp_checked: u64,
    udcp_violations: u64,
    excluded: Excluded,
    skipped: Counts,
    unscanned_blocks: u64,
    validto_clamped_auctions: u64,
    sample_capped: bool,
    min_evidence: u64,
    threshold_profile: &'static str,
    threshold_sources: ThresholdSources,
    pub(crate) thresholds: Thresholds,
}

/// How many are left at each step, from the settlements found to the auctions with a bid.
#[derive(Clone, Debug, Serialize)]
#[cfg_attr(feature = "schemas", derive(schemars::JsonSchema))]
struct Funnel {
    settlements_found: u64,
    auctions_formed: u64,
    attempted: u64,
    replayed: u64,
    returned: u64,
}

/// How many settlements were left out, with the three most frequent reasons.
#[derive(Clone, Debug, Serialize)]
#[cfg_attr(feature = "schemas", derive(schemars::JsonSchema))]
struct Excluded {
    n: u64,
    top: Vec<(String, u64)>,
}

/// Whether each threshold that a flag can set is the `default` or an `override`.
#[derive(Clone, Debug, Serialize)]
#[cfg_attr(feature = "schemas", derive(schemars::JsonSchema))]
struct ThresholdSources {
    min_evidence: &'static str,
}

/// The time that the real driver had at most.
#[derive(Clone, Debug, Serialize)]
#[cfg_attr(feature = "schemas", derive(schemars::JsonSchema))]
pub(crate) struct BudgetBound {
    pub(crate) p5_s: f64,
    pub(crate) p50_s: f64,
    pub(crate) p95_s: f64,
    pub(crate) p99_s: f64,
    pub(crate) min_s: f64,
    pub(crate) max_s: f64,
    pub(crate) n: usize,
    basis: &'static str,
}

#[derive(Clone, Debug, Serialize)]
#[cfg_attr(feature = "schemas", derive(schemars::JsonSchema))]
pub(crate) struct Window {
    from_block: u64,
    to_block: u64,
    pub(crate) span_start_ts: Option<u64>,
    pub(crate) span_end_ts: Option<u64>,
    pub(crate) span_hours: Option<f64>,
    pub(crate) ts_basis: &'static str,
}

fn budget_bound(paired: &Paired<'_>) -> Option<BudgetBound> {
    let bounds: Sorted =
        paired.rows.iter().filter_map(|(_, point, _)| point.budget_bound).collect();
    Some(BudgetBound {
        p5_s: bounds.percentile(0.05)?,
        p50_s: bounds.percentile(0.5)?,
        p95_s: bounds.percentile(0.95)?,
        p99_s: bounds.percentile(0.99)?,
        min_s: bounds.percentile(0.0)?,
        max_s: bounds.percentile(1.0)?,
        n: bounds.0.len(),
        basis: super::timing::BUDGET_BASIS,
    })
}

fn window(paired: &Paired<'_>, meta: &Meta) -> Window {
    let has_starts = paired.rows.iter().any(|(_, point, _)| point.started.is_some());
    let times = || {
        paired.rows.iter().filter_map(|(_, it, _)| if has_starts { it.started } else { it.settled })
    };
    let (start, end) = (times().min(), times().max());
    Window {
        from_block: meta.from_block,
        to_block: meta.to_block,
        span_start_ts: start,
        span_end_ts: end,
        span_hours: start.zip(end).map(|(start, end)| round((end - start) as f64 / 3600.0, 2)),
        ts_basis: if has_starts { "auction start blocks" } else { "settlement blocks" },
    }
}

fn validity_basis(claims: &Claims) -> String {
    let fairness = match claims.fairness_evaluated {
        evaluated if evaluated == claims.bids && evaluated > 0 => String::new(),
        0 => ":not-evaluated".to_owned(),
        evaluated => format!(":partial({evaluated}/{} evaluated)", claims.bids),
    };
    format!("feasibility+eligibility+udcp+fairness{fairness}")
}

impl Readiness {
    pub(super) fn new(
        summary: &Summary,
        (position, tally): (usize, &Tally),
        winnings: &Winnings<'_>,
        meta: &Meta,
        missing: Option<&str>,
    ) -> Self {
        let (paired, claims, options) = (Paired::new(summary, tally), &tally.claims, &meta.options);
        let figures = Figures::new(summary, tally, (&paired, winnings), meta);
        let mut thresholds = Thresholds::DEFAULT;
        thresholds.min_evidence = options.min_evidence.unwrap_or(MIN_EVIDENCE);
        let (limits, checks) = (thresholds, Vec::new());
        let (verdict, checks) =
            Checker { summary, figures: &figures, tally, meta, missing, limits, checks }.run();
        let (window, attempted, exclusions) =
            (window(&paired, meta), figures.auctions_attempted, meta.exclusions());
        let seconds = window.span_start_ts.zip(window.span_end_ts).map(|(start, end)| end - start);
        let top: Vec<_> = by_frequency(&exclusions).into_iter().take(3).collect();
        Self {
            url: options.solver_urls.get(position).cloned(),
            verdict,
            chain: meta.chain.clone(),
            env: meta.env,
            checks,
            reproduce: options.reproduce.clone(),
            partial: missing.is_some(),
            concurrency: options.concurrency.max(1),
            counts: Funnel {
                settlements_found: meta.settlement_txs_found,
                auctions_formed: meta.auctions_formed,
                attempted,
                replayed: claims.answered,
                returned: claims.bids,
            },
            auctions_per_hour: seconds
                .filter(|s| *s > 0)
                .map(|s| round(attempted as f64 * 3600.0 / s as f64, 2)),
            artefact_rule: artefacts::rule(paired.rows.len()),
            budget_s: meta.budget_s,
            budget_source: meta.budget_source,
            original_budget_upper_s: budget_bound(&paired),
            window,
            validity_basis: validity_basis(claims),
            fairness_filtered: claims.fairness_filtered,
            fairness_evaluated: claims.fairness_evaluated,
            fairness_not_evaluated: claims.bids - claims.fairness_evaluated,
            valid_zero_surplus: claims.valid_zero_surplus,
            udcp_checked: claims.udcp_checked,
            udcp_violations: claims.udcp_violations,
            excluded: Excluded { n: sum(exclusions.values().copied()), top },
            skipped: meta.skipped.clone(),
            unscanned_blocks: meta.unscanned_blocks,
            validto_clamped_auctions: summary.clamped,
            sample_capped: meta.max_auctions > 0,
            min_evidence: thresholds.min_evidence,
            threshold_profile: "default",
            threshold_sources: ThresholdSources {
                min_evidence: options.min_evidence.map_or("default", |_| "override"),
            },
            thresholds,
            figures,
        }
    }
}

impl Readiness {
    pub(crate) fn assessment(&self) -> Assessment {
        Assessment::new(&self.figures, self.verdict, &self.checks)
    }
}
