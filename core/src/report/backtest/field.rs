//! The sections on the window and its real winners.

use std::cmp::Reverse;

use alloy_primitives::U256;

use crate::backtest::Report;
use crate::backtest::checks::listed;
use crate::backtest::market::{SIZES, UNKNOWN_SIZE};
use crate::backtest::numbers::Sorted;
use crate::backtest::row::RecordState;
use crate::backtest::summary::{Group, Sums};
use crate::protocol::score::total;
use crate::report::document::{Block, Facts, Section};
use crate::text::amount::{Coin, percentage};
use crate::text::excerpt;

pub(super) fn coverage(report: &Report<'_>) -> Section {
    let meta = &report.meta;
    let summary = report.summary;
    let mut facts = Facts::default();
    let found = meta.settlement_txs_found;
    let formed = meta.auctions_formed;
    let scored = summary.points.len();
    facts.add("window", report.scope());
    facts.add(
        "settlements",
        format!("{found} found, in {formed} auctions, of which {scored} are scored"),
    );
    let unsettled = format!("{} of them, replayed from the record alone", summary.unsettled);
    facts.add_if(summary.unsettled > 0, "never settled", unsettled);
    facts.add("skipped", listed(&meta.skipped, usize::MAX));
    facts.add_if(
        meta.not_selected > 0,
        "filtered",
        format!("{} auctions left out", meta.not_selected),
    );
    facts.add_if(meta.max_auctions > 0, "capped", format!("at the newest {}", meta.max_auctions));
    facts.add("odd trades", listed(&summary.trade_exclusions, usize::MAX));
    let gaps: Vec<_> =
        meta.failed_ranges.iter().take(5).map(|gap| format!("{}..{}", gap.0, gap.1)).collect();
    facts.add_if(
        !gaps.is_empty(),
        "NOT SCANNED",
        format!("{} blocks ({})", meta.unscanned_blocks, gaps.join(", ")),
    );
    let [found, absent, failed] =
        [RecordState::Found, RecordState::Absent, RecordState::Unavailable]
            .map(|state| summary.records.get(&state).copied().unwrap_or(0));
    let records = format!("{found} fetched, {absent} absent, {failed} that the API failed to give");
    facts.add_if(!summary.records.is_empty(), "records", records);
    facts.add_if(
        summary.clamped > 0,
        "modified",
        format!("validTo extended in {} auctions", summary.clamped),
    );
    let open = format!("{} auctions are so new that another winner may yet settle", summary.open);
    facts.add_if(summary.open > 0, "open", open);
    let waiting = format!("{} settlements are kept for the next cycle", meta.deferred.len());
    facts.add_if(!meta.deferred.is_empty(), "waiting", waiting);
    let ages: Sorted = summary.points.values().filter_map(|point| point.age_hours).collect();
    if let [Some(min), Some(median), Some(max)] = [0.0, 0.5, 1.0].map(|q| ages.percentile(q)) {
        facts.add("age", format!("{min:.1} to {max:.1} hours, median {median:.1}"));
    }
    facts.add("API check", listed(&summary.api_checks, usize::MAX));
    if let Some([hits, misses, writes]) = meta.cache {
        facts.add("cache", format!("{hits} hits, {misses} misses, {writes} writes"));
    }
    facts.add("concurrency", concurrency(report));
    let limit =
        meta.options.max_age_hours.filter(|_| !report.solvers.is_empty() && !meta.options.fork);
    let stale = limit.filter(|limit| ages.percentile(1.0) > Some(*limit)).map(|limit| {
        format!("Some auctions are over {limit} hours old, and live liquidity has moved since. See --fork-rpc.")
    });
    Section::new("Coverage", [Block::Facts(facts)].into_iter().chain(stale.map(Block::warning)))
}

pub(super) fn concurrency(report: &Report<'_>) -> String {
    match report.meta.options.concurrency {
        0 | 1 => String::new(),
        several => format!("{several} auctions at once, so latency is measured under that load"),
    }
}

/// The size buckets that hold a winning trade, from small to large.
pub(super) fn sized<'a>(report: &'a Report<'_>) -> Vec<(&'a String, &'a Group)> {
    let names = SIZES.iter().map(|(name, _)| *name).chain([UNKNOWN_SIZE]);
    names.filter_map(|name| report.sizes.get_key_value(name)).filter(|it| it.1.trades > 0).collect()
}

pub(super) fn sizes(report: &Report<'_>) -> Section {
    let summary = report.summary;
    let coin = report.coin();
    let row =
        |name: &str, trades: String, surplus| vec![name.to_owned(), trades, Coin::cell(surplus)];
    let groups = sized(report);
    let trades = groups.iter().map(|(_, group)| group.trades).fold(0, u64::saturating_add);
    let surplus = total(summary.points.values().map(|point| point.surplus));
    let all = row("total", trades.to_string(), surplus);
    let rows =
        groups.iter().map(|(name, it)| row(name, it.trades.to_string(), it.winners.surplus_wei.0));
    let table = Block::table(
        ["size", "trades", &format!("surplus, {}", coin.symbol)],
        1,
        rows.chain([all]),
    );
    let fees = format!(
        "Before fees, over the signed limits. Fees took {} of it.",
        coin.fixed(summary.fee_wei.0)
    );
    Section::new(
        "Field surplus",
        [table, Block::note(fees)].into_iter().filter(|_| !summary.points.is_empty()),
    )
}

pub(super) fn submitters(report: &Report<'_>) -> Section {
    let mut all: Vec<_> = report.summary.submitters.iter().collect();
    all.sort_by_key(|(_, (_, surplus))| Reverse(*surplus));
    let rows = all.into_iter().take(10).map(|(address, (settlements, surplus))| {
        let name =
            report.names.get(address).map_or_else(|| format!("{address:#x}"), |it| excerpt(it, 42));
        vec![name, settlements.to_string(), Coin::cell(surplus.0)]
    });
    let head = ["submitter", "settlements", &format!("surplus, {}", report.coin().symbol)];
    Section::new("Winning submitters", [Block::table(head, 1, rows)])
}

pub(super) fn consistency(report: &Report<'_>) -> Section {
    let options = &report.meta.options;
    let leaders = report.leaders.iter().enumerate().filter(|_| options.reward_ev);
    let shown = leaders.filter(|(place, it)| *place < 8 || Some(it.solver) == options.self_address);
    let rows = shown.map(|(_, it)| {
        let own = if Some(it.solver) == options.self_address { " (you)" } else { "" };
        vec![
            format!("{}{own}", report.name(it.solver)),
            format!("{:.4}", it.shares),
            percentage(Some(100.0 * it.success_rate)),
            format!("{:.4}", it.metric),
            percentage(it.share_pct),
        ]
    });
    let head = ["solver", "surplus shares", "success", "metric", "of the pool"];
    Section::new("Field consistency — CIP-85, as it really went", [Block::table(head, 1, rows)])
}

pub(super) fn pairs(report: &Report<'_>) -> Section {
    let solvers = || report.summary.solvers.iter().map(|tally| &tally.name);
    let is_official = report.summary.is_official();
    let amount = |sums: &Sums| if is_official { sums.score_wei.0 } else { sums.surplus_wei.0 };
    let rows = report.top_pairs().into_iter().map(|(pair, group)| {
        // A solver is listed in a group only once it has scored there.
        let own = solvers().map(|name| group.solvers.get(name).map_or(U256::ZERO, amount));
        let surpluses = [amount(&group.winners)].into_iter().chain(own).map(Coin::cell);
        [excerpt(pair, 50), group.trades.to_string()].into_iter().chain(surpluses).collect()
    });
    let head =
        ["pair", "trades", "winners"].map(str::to_owned).into_iter().chain(solvers().cloned());
    Section::new(
        format!(
            "Top pairs — {} in {}",
            if is_official { "score" } else { "surplus" },
            report.coin().symbol
        ),
        [Block::table(head, 1, rows)],
    )
}
