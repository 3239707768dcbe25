//! The readiness screen.

use super::{field, solver};
use crate::backtest::BudgetSource;
use crate::backtest::checks::{Check, Level, listed};
use crate::backtest::meta::caveats;
use crate::backtest::readiness::Readiness;
use crate::backtest::{Report, Verdict};
use crate::report::document::{Block, CheckRow, Facts, Section, Tone};
use crate::text::utc;

pub(super) fn verdict_word(verdict: Verdict) -> (Tone, &'static str) {
    match verdict {
        Verdict::Ready => (Tone::Good, "READY"),
        Verdict::Review => (Tone::Doubt, "REVIEW"),
        Verdict::NotReady => (Tone::Bad, "NOT READY"),
    }
}

fn row(check: &Check) -> CheckRow {
    let (tone, mark) = match check.level {
        Level::Ok => (Tone::Good, "PASS"),
        Level::Warn => (Tone::Doubt, "WARN"),
        Level::Fail => (Tone::Bad, "FAIL"),
    };
    CheckRow { tone, mark, label: check.label.to_string(), detail: check.detail.clone() }
}

fn sample(report: &Report<'_>, readiness: &Readiness) -> Facts {
    let meta = &report.meta;
    let it = &readiness.figures;
    let window = &readiness.window;
    let mut facts = Facts::default();
    facts.add("window", report.scope());
    if let (Some(start), Some(end), Some(hours)) =
        (window.span_start_ts, window.span_end_ts, window.span_hours)
    {
        let pace = readiness
            .auctions_per_hour
            .map_or(String::new(), |pace| format!(", {pace} auctions an hour"));
        let [start, end] = [start, end].map(utc);
        facts.add("span", format!("{start} to {end} by {} ({hours} h{pace})", window.ts_basis));
    }
    let counts = format!(
        "settlements found {} / auctions formed {} / attempted {} / replayed {} / returned {}",
        meta.settlement_txs_found,
        meta.auctions_formed,
        it.auctions_attempted,
        it.answered,
        it.bids
    );
    facts.add("counts", counts);
    facts.add("excluded", listed(&meta.exclusions(), 3));
    let source = match meta.budget_source {
        Some(BudgetSource::Override) => "override",
        Some(BudgetSource::Observed) => "observed",
        _ => "assumed",
    };
    facts.add("budget", format!("{:.3} s ({source})", meta.budget_s));
    if let Some(b) = &readiness.original_budget_upper_s {
        let spread =
            format!("p5 {} / p50 {} / p95 {} / p99 {} s", b.p5_s, b.p50_s, b.p95_s, b.p99_s);
        facts.add(
            "real budget",
            format!("at most {spread}, min {} / max {} s, over {}", b.min_s, b.max_s, b.n),
        );
    }
    let own = meta.options.min_evidence.map_or("", |_| " (--min-evidence)");
    facts.add("thresholds", format!("{}{own}", readiness.thresholds));
    let needed = readiness.thresholds.min_evidence;
    let thin = format!("INSUFFICIENT SAMPLE (attempted {} < {needed})", it.auctions_attempted);
    facts.add_if(it.auctions_attempted < needed, "sample", thin);
    facts.add("concurrency", field::concurrency(report));
    facts
}

pub(super) fn section(report: &Report<'_>, readiness: &Readiness) -> Section {
    let it = &readiness.figures;
    let mut results = Facts::default();
    let official = it.official.as_ref().filter(|_| it.answered > 0);
    official.inspect(|official| solver::official_facts(report, official, &mut results));
    let answers = format!(
        "{}/{}, with {} bids, {} transport errors and {} deadline misses",
        it.answered, it.auctions_attempted, it.bids, it.transport, it.deadline_miss
    );
    results.add("answered", answers);
    results.add("latency", solver::latency(it));
    if it.official.is_none() {
        solver::captures(it, &mut results);
    }
    results.add("winner basis", listed(&it.basis_mix, usize::MAX));
    results.add("validity basis", readiness.validity_basis.clone());
    results.add("errors", solver::errors(it));
    let unofficial =
        "These rows have no official scores, so the verdict rests on claimed prices alone.";
    let notes = it.official.as_ref().map(|official| solver::official_notes(&official.rulings));
    let notes = notes.unwrap_or_else(|| vec![Block::warning(unofficial)]);
    let blocks = [
        Block::Facts(sample(report, readiness)),
        Block::Checks(readiness.checks.iter().map(row).collect()),
        Block::Facts(results),
    ];
    let (tone, word) = verdict_word(readiness.verdict);
    Section::new(format!("Readiness — {}", it.solver), blocks.into_iter().chain(notes))
        .with_verdict(tone, word)
}

pub(super) fn repeat(report: &Report<'_>) -> Section {
    let meta = &report.meta;
    let [liquidity, ..] = caveats(&meta.options);
    let blocks = meta.options.reproduce.iter().flat_map(|command| {
        let builds = format!("# cowitness {}; your solver's build: ________", meta.v);
        [Block::Code(command.clone()), Block::note(builds), Block::note(liquidity)]
    });
    Section::new("Reproduce this run", blocks)
}
