//! The charts of a backtest.

use alloy_primitives::U256;

use super::field;
use crate::backtest::Report;
use crate::backtest::figures::Paired;
use crate::backtest::numbers::{Sorted, ratio};
use crate::backtest::summary::Group;
use crate::backtest::tally::Tally;
use crate::report::document::{Bar, Block, Chart, Color, Section, Series};
use crate::text::amount::{Coin, percentage};

fn solvers<'a>(report: &'a Report<'_>) -> impl Iterator<Item = (&'a Tally, Color)> {
    report.summary.solvers.iter().zip(Color::DISTINCT.into_iter().cycle())
}

fn cumulative(report: &Report<'_>) -> Option<Chart> {
    let summary = report.summary;
    let is_official = summary.is_official();
    let auctions: Vec<_> = match summary.solvers.first() {
        Some(tally) => {
            Paired::new(summary, tally).sound().map(|(id, point, _)| (*id, *point)).collect()
        }
        None => summary.points.iter().map(|(id, point)| (*id, point)).collect(),
    };
    let running = |values: &mut dyn Iterator<Item = f64>| {
        let sums = [0.0].into_iter().chain(values).scan(0.0, |sum, value| {
            *sum += value;
            Some(*sum)
        });
        sums.collect()
    };
    let mut winners =
        auctions.iter().map(|(_, it)| f64::from(if is_official { it.score } else { it.surplus }));
    let winners =
        Series { name: "winners".to_owned(), color: Color::Grey, values: running(&mut winners) };
    let own = solvers(report).zip(&report.winnings).map(|((tally, color), winnings)| {
        let value = |id| {
            let score = winnings.0.get(id).filter(|_| is_official).map(|it| it.captured());
            score.or(tally.attempts.get(id).map(|it| it.surplus))
        };
        let mut values = auctions.iter().map(|(id, _)| value(id).map_or(0.0, f64::from));
        Series { name: tally.name.clone(), color, values: running(&mut values) }
    });
    let what =
        if is_official { "surplus as the protocol scores it" } else { "surplus before fees" };
    let ends = [auctions.first()?, auctions.last()?].map(|(id, _)| format!("auction {id}"));
    let series: Vec<_> = [winners].into_iter().chain(own).collect();
    let title = format!("Cumulative {what}, in {}", report.coin().symbol);
    Some(Chart::Lines { title, series, unit: Coin::number, ends })
}

fn latency(report: &Report<'_>) -> Option<Chart> {
    let own = solvers(report).map(|(tally, color)| {
        let latencies: Sorted =
            tally.attempts.values().filter_map(|it| Some(it.latency_ms? as f64)).collect();
        let values = (0..=100).filter_map(|step| latencies.percentile(f64::from(step) / 100.0));
        Series { name: tally.name.clone(), color, values: values.collect() }
    });
    let mut series: Vec<_> = own.filter(|series| !series.values.is_empty()).collect();
    series.first()?;
    let values = vec![report.meta.budget_s * 1000.0; 2];
    series.insert(0, Series { name: "budget".to_owned(), color: Color::Grey, values });
    let ends = ["fastest answer", "slowest"].map(str::to_owned);
    let title = "Latency against the budget".to_owned();
    Some(Chart::Lines { title, series, unit: |ms| format!("{ms:.0} ms"), ends })
}

fn captures(report: &Report<'_>, title: &str, groups: &[(&String, &Group)]) -> Option<Chart> {
    groups.first().zip(report.summary.solvers.first())?;
    let bar = |group: &Group, tally: &Tally, color| {
        // A solver is listed in a group only once it has scored there.
        let ours = group.solvers.get(&tally.name).map_or(U256::ZERO, |it| it.score_wei.0);
        let value = ratio(ours, group.winners.score_wei.0).map(|ratio| 100.0 * ratio);
        Bar { color, value, label: percentage(value) }
    };
    let bars = |group| solvers(report).map(|(tally, color)| bar(group, tally, color)).collect();
    let legend = solvers(report).map(|(tally, color)| (tally.name.clone(), color));
    Some(Chart::Bars {
        title: title.to_owned(),
        legend: legend.chain([("winners".to_owned(), Color::Grey)]).collect(),
        groups: groups.iter().map(|&(name, group)| (name.clone(), bars(group))).collect(),
        reference: Some(100.0),
    })
}

pub(super) fn section(report: &Report<'_>) -> Section {
    let charts = [
        cumulative(report),
        latency(report),
        captures(report, "Score captured by pair", &report.top_pairs()),
        captures(report, "Score captured by size", &field::sized(report)),
    ];
    Section::new("Charts", charts.into_iter().flatten().map(Block::Chart))
}
