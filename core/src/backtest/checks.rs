//! The readiness checks, and the verdict that follows from them.

use serde::Serialize;

use super::figures::Figures;
use super::meta::{MIN_EVIDENCE, Meta};
use super::numbers::{Counts, by_frequency, percent, sum};
use super::official::report::Proof;
use super::row::RecordState;
use super::settings::BudgetSource;
use super::summary::Summary;
use super::tally::{Rulings, Silences, Tally};
use crate::text::count;

/// Whether a solver is fit for production. They sort from best to worst.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[cfg_attr(feature = "schemas", derive(schemars::JsonSchema))]
pub enum Verdict {
    /// Every check passed.
    #[serde(rename = "READY")]
    Ready,
    /// A check warned.
    #[serde(rename = "REVIEW")]
    Review,
    /// A check failed.
    #[serde(rename = "NOT READY")]
    NotReady,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "lowercase")]
#[cfg_attr(feature = "schemas", derive(schemars::JsonSchema))]
pub(crate) enum Level {
    Ok,
    Warn,
    Fail,
}

#[derive(Clone, Debug, Serialize)]
#[cfg_attr(feature = "schemas", derive(schemars::JsonSchema))]
pub(crate) struct Check {
    pub(crate) level: Level,
    pub(crate) label: &'static str,
    pub(crate) detail: String,
}

/// A solver's verdict, and why.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
#[cfg_attr(feature = "schemas", derive(schemars::JsonSchema))]
pub struct Assessment {
    /// The solver's name.
    pub solver: String,
    /// Its verdict.
    pub verdict: Verdict,
    /// The checks that decided it, in one line.
    pub reason: String,
}

impl Assessment {
    pub(super) fn new(figures: &Figures, verdict: Verdict, checks: &[Check]) -> Self {
        let worst = checks.iter().map(|check| check.level).max().filter(|it| *it > Level::Ok);
        let deciding = checks.iter().filter(|check| Some(check.level) == worst);
        let deciding: Vec<_> = deciding.map(|it| format!("{}: {}", it.label, it.detail)).collect();
        let reason = if deciding.is_empty() {
            format!(
                "every check passed, over {}",
                count(figures.auctions_attempted as usize, "auction")
            )
        } else {
            deciding.join("; ")
        };
        Self { solver: figures.solver.clone(), verdict, reason }
    }
}

impl Silences {
    /// What may have kept an engine from bidding, each with its remedy.
    pub(crate) fn likely_causes(self) -> Vec<String> {
        let of_all = |some: u64| match self.all {
            1 => "this auction".to_owned(),
            all => format!("{some} of the {all} auctions without a bid"),
        };
        let pools = format!(
            "the body has no pools in {}; an engine that needs them can be given some with --liquidity baseline",
            of_all(self.without_pools)
        );
        let expiry = format!(
            "orders have since expired in {}; if the engine skips those, add --clamp-validto",
            of_all(self.with_expired_orders)
        );
        let causes = [(self.without_pools, pools), (self.with_expired_orders, expiry)];
        causes.into_iter().filter(|(auctions, _)| *auctions > 0).map(|(_, cause)| cause).collect()
    }
}

/// Rates are percentages.
#[derive(Clone, Copy, Debug, Serialize)]
#[cfg_attr(feature = "schemas", derive(schemars::JsonSchema))]
pub(crate) struct Thresholds {
    answer_rate_pass: f64,
    answer_rate_warn: f64,
    transport_warn: f64,
    transport_fail: f64,
    deadline_miss_warn: f64,
    deadline_miss_fail: f64,
    latency_pass_frac: f64,
    latency_warn_frac: f64,
    validity_pass: f64,
    validity_warn: f64,
    capture_pass: f64,
    capture_warn: f64,
    bid_coverage_pass: f64,
    field_coverage_excluded_max_frac: f64,
    pub(crate) min_evidence: u64,
}

impl Thresholds {
    pub(crate) const DEFAULT: Self = Self {
        answer_rate_pass: 90.0,
        answer_rate_warn: 50.0,
        transport_warn: 0.0,
        transport_fail: 1.0,
        deadline_miss_warn: 0.0,
        deadline_miss_fail: 1.0,
        latency_pass_frac: 0.5,
        latency_warn_frac: 1.0,
        validity_pass: 90.0,
        validity_warn: 50.0,
        capture_pass: 50.0,
        capture_warn: 0.0,
        bid_coverage_pass: 50.0,
        field_coverage_excluded_max_frac: 0.05,
        min_evidence: MIN_EVIDENCE,
    };
}

impl std::fmt::Display for Thresholds {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "answers {}/{}%", self.answer_rate_pass, self.answer_rate_warn)?;
        write!(f, " · errors {}/{}%", self.transport_warn, self.transport_fail)?;
        write!(f, " · p95 {}/{}x budget", self.latency_pass_frac, self.latency_warn_frac)?;
        write!(f, " · valid {}/{}%", self.validity_pass, self.validity_warn)?;
        write!(f, " · capture {}/{}%", self.capture_pass, self.capture_warn)?;
        write!(f, " · {} auctions", self.min_evidence)
    }
}

fn level(passes: bool, is_tolerable: bool) -> Level {
    match (passes, is_tolerable) {
        (true, _) => Level::Ok,
        (_, true) => Level::Warn,
        _ => Level::Fail,
    }
}

/// `3 overfill, 1 zero_price`, the most frequent first.
pub(crate) fn listed(counts: &Counts, most: usize) -> String {
    let parts = by_frequency(counts).into_iter().take(most);
    parts.map(|(reason, times)| format!("{times} {reason}")).collect::<Vec<_>>().join(", ")
}

fn because(counts: &Counts) -> String {
    if counts.is_empty() { String::new() } else { format!(" ({})", listed(counts, 3)) }
}

pub(super) struct Checker<'a> {
    pub(super) summary: &'a Summary,
    pub(super) figures: &'a Figures,
    pub(super) tally: &'a Tally,
    pub(super) meta: &'a Meta,
    pub(super) missing: Option<&'a str>,
    pub(super) limits: Thresholds,
    pub(super) checks: Vec<Check>,
}

impl<'a> Checker<'a> {
    fn add(&mut self, label: &'static str, level: Level, detail: String) {
        self.checks.push(Check { level, label, detail });
    }

    fn warn_if(&mut self, applies: bool, label: &'static str, detail: String) {
        self.checks.extend(applies.then_some(Check { level: Level::Warn, label, detail }));
    }

    fn rulings(&self) -> Option<&'a Rulings> {
        self.figures.official.as_ref().map(|official| &official.rulings)
    }

    pub(super) fn run(mut self) -> (Verdict, Vec<Check>) {
        let (attempted, needed) = (self.figures.auctions_attempted, self.limits.min_evidence);
        self.add("reached auctions", level(attempted > 0, false), format!("{attempted} attempted"));
        if attempted > 0 {
            self.answers();
            self.solutions();
            self.prices();
            self.sample();
        }
        let worst = |checks: &[Check]| checks.iter().map(|check| check.level).max();
        let is_thin = attempted < needed && worst(&self.checks) == Some(Level::Ok);
        self.warn_if(
            is_thin,
            "sufficient evidence",
            format!("{attempted} attempted; READY needs {needed}"),
        );
        let verdict = match worst(&self.checks) {
            Some(Level::Ok) => Verdict::Ready,
            Some(Level::Warn) => Verdict::Review,
            _ => Verdict::NotReady,
        };
        (verdict, self.checks)
    }

    fn answers(&mut self) {
        let (it, limits) = (self.figures, self.limits);
        let of_all = |count: u64| format!("{count} of {}", it.auctions_attempted);
        if let Some(rate) = it.transport_rate_pct {
            let transport = level(rate <= limits.transport_warn, rate <= limits.transport_fail);
            self.add("no transport errors", transport, format!("{} failed", of_all(it.transport)));
        }
        if let Some(rate) = it.answer_rate_pct {
            let answers = level(rate >= limits.answer_rate_pass, rate >= limits.answer_rate_warn);
            self.add(
                "answers reliably",
                answers,
                format!("{} answered in time", of_all(it.answered)),
            );
        }
        self.bids();
        if let Some(rate) = it.deadline_miss_rate_pct {
            let misses =
                level(rate <= limits.deadline_miss_warn, rate <= limits.deadline_miss_fail);
            self.add(
                "inside the deadline",
                misses,
                format!("{} missed it", of_all(it.deadline_miss)),
            );
        }
        if let Some(p95) = it.p95_ms {
            let budget = self.meta.budget_s * 1000.0;
            let within = |part: f64| p95 as f64 <= part * budget;
            let headroom =
                level(within(limits.latency_pass_frac), within(limits.latency_warn_frac));
            self.add("latency headroom", headroom, format!("p95 {p95} ms of {budget:.0} ms"));
        }
    }

    fn bids(&mut self) {
        let it = self.figures;
        let Some(rate) = it.bid_rate_pct else { return };
        let coverage = level(rate >= self.limits.bid_coverage_pass, it.bids > 0);
        let mut parts = vec![if it.bids == 0 {
            "it never bid".to_owned()
        } else {
            format!("{rate:.0}% of answers hold a solution")
        }];
        let declined = self.rulings().map(|rulings| rulings.declined).filter(|it| *it > 0);
        parts.extend(declined.map(|times| format!("its own error was the answer in {times}")));
        if coverage > Level::Ok {
            parts.extend(self.tally.silences.likely_causes());
        }
        self.add("bid coverage", coverage, parts.join("; "));
    }

    fn solutions(&mut self) {
        let (it, limits, rulings) = (self.figures, self.limits, self.rulings());
        if let Some(rejected) = rulings.filter(|_| it.answered > 0).map(|rulings| rulings.rejected)
            && let Some(rate) = percent(rejected, it.auctions_attempted)
        {
            let accepted = level(rate <= limits.transport_warn, rate <= limits.transport_fail);
            let errors = it.errors.iter().filter(|_| rejected > 0).flat_map(|(label, reasons)| {
                reasons.iter().map(move |(reason, times)| (format!("{label}: {reason}"), *times))
            });
            let detail = format!(
                "{rejected} of {} rejected whole{}",
                it.answered,
                because(&errors.collect())
            );
            self.add("driver accepts answers", accepted, detail);
        }
        if let Some(rate) = percent(rulings.map_or(it.valid, |rulings| rulings.valid), it.bids) {
            let each = rulings.filter(|rulings| rulings.solutions > 0).map(|rulings| {
                format!("; {} of {} solutions", rulings.valid_solutions, rulings.solutions)
            });
            let reasons =
                because(rulings.map_or(&self.tally.claims.invalid, |rulings| &rulings.dropped));
            let detail = format!(
                "{rate:.0}% of bids hold a valid one{}{reasons}",
                each.as_deref().unwrap_or("")
            );
            let valid = level(rate >= limits.validity_pass, rate >= limits.validity_warn);
            self.add("solutions are valid", valid, detail);
        }
        if it.answered > 0 {
            let (capture, of) = match &it.official {
                Some(official) => (official.capture_pct, "score"),
                None => (it.capture_ex_artefact_pct, "surplus"),
            };
            // With nothing to compare with, the solver neither passes nor fails. The same holds
            // if it bids only on orders that no winner got, and bid coverage judges one that never bids.
            let bids_elsewhere = self
                .tally
                .judged
                .values()
                .flat_map(|it| &it.orders)
                .any(|order| !order.is_awarded && !order.score.is_zero());
            let competitive = capture.map_or(Level::Warn, |share| {
                level(
                    share >= limits.capture_pass,
                    share > limits.capture_warn || it.bids == 0 || bids_elsewhere,
                )
            });
            let detail = capture.map(|share| format!("{share:.2}% of the winners' {of}"));
            self.add(
                "competitive vs winners",
                competitive,
                detail.unwrap_or(format!("the winners have no {of}")),
            );
        }
    }

    fn prices(&mut self) {
        let (it, rulings) = (self.figures, self.rulings());
        if let Some(rulings) = rulings.filter(|rulings| rulings.valid_solutions > 0) {
            let count = |proof: Proof| rulings.proofs.get(proof.key()).copied().unwrap_or(0);
            let (unproven, unchecked) = (count(Proof::Unproven), count(Proof::Unchecked));
            let proven = level(unproven + unchecked == 0, unproven <= rulings.valid_solutions / 2);
            let mut detail = listed(&rulings.proofs, 4).replace('_', " ");
            if unchecked > 0 && !self.meta.options.simulate {
                detail += "; --simulate checks them";
            }
            self.add("prices are proven", proven, detail);
        }
        let implausible = rulings.map_or(it.implausible, |rulings| rulings.implausible);
        let detail = format!("{implausible} claimed far more than the market gave");
        self.warn_if(implausible > 0, "prices look plausible", detail);
        let artefacts = it.artefact_auctions.len();
        let detail = format!("{artefacts} left out of capture for a wrong reference price");
        self.warn_if(artefacts > 0, "winner surplus plausible", detail);
    }

    fn sample(&mut self) {
        let (meta, summary) = (self.meta, self.summary);
        let missed = summary.txs_missed_by_scan;
        let mut detail = format!("{} blocks not scanned", meta.unscanned_blocks);
        if missed > 0 {
            detail +=
                &format!(", and the logs lack {} on record", count(missed as usize, "settlement"));
        }
        self.add(
            "scan coverage",
            level(meta.failed_ranges.is_empty() && missed == 0, true),
            detail,
        );
        let (exclusions, found) = (meta.exclusions(), meta.settlement_txs_found);
        if found > 0 {
            let excluded = sum(exclusions.values().copied());
            let is_covered =
                excluded as f64 <= self.limits.field_coverage_excluded_max_frac * found as f64;
            let detail =
                format!("{excluded} excluded of {found} settlements{}", because(&exclusions));
            self.add("field coverage", level(is_covered, true), detail);
        }
        let lacking = |state| summary.records.get(&state).copied().unwrap_or(0);
        let (absent, failed) = (lacking(RecordState::Absent), lacking(RecordState::Unavailable));
        let detail = format!(
            "no fairness test where the record is absent ({absent}) or the API failed ({failed})"
        );
        self.warn_if(absent + failed > 0, "records fetched", detail);
        let detail = format!("validTo was extended in {} auctions", summary.clamped);
        self.warn_if(summary.clamped > 0, "bodies unmodified", detail);
        let detail = format!("at most the newest {} auctions", meta.max_auctions);
        self.warn_if(meta.max_auctions > 0, "sample capped", detail);
        let detail = format!("filters left out {} auctions", meta.not_selected);
        self.warn_if(meta.options.filtered, "sample filtered", detail);
        let is_assumed = meta.budget_source == Some(BudgetSource::Assumed);
        let detail =
            format!("{} s was assumed for this chain; give --solve-timeout", meta.budget_s);
        self.warn_if(is_assumed, "budget known", detail);
        if let Some(missing) = self.missing {
            self.add("run complete", Level::Warn, missing.to_owned());
        }
    }
}
