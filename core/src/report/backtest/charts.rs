//! Charts as inline SVG. They take their colours from classes, so that they need no inline style.

use maud::{Markup, html};

use super::layout::{Block, Section};
use super::{Coin, field, percentage};
use crate::backtest::Report;
use crate::backtest::figures::Paired;
use crate::backtest::numbers::{Sorted, ratio};
use crate::backtest::summary::Group;
use crate::backtest::tally::Tally;
use crate::text::excerpt;

const WIDTH: f64 = 600.0;
const HEIGHT: f64 = 200.0;
/// A line has at most about this many points, however long the run.
const POINTS: usize = 200;
const SOLVER_CLASSES: [&str; 3] = ["series-2", "series-3", "series-1"];
const REFERENCE_CLASS: &str = "series-4";

struct Series {
    name: String,
    class: &'static str,
    values: Vec<f64>,
}

fn solvers<'a>(report: &'a Report<'_>) -> impl Iterator<Item = (&'a Tally, &'static str)> {
    report.summary.solvers.iter().zip(SOLVER_CLASSES.into_iter().cycle())
}

fn legend<'a>(entries: impl Iterator<Item = (&'a str, &'static str)>) -> Markup {
    html! {
        p.legend {
            @for (name, class) in entries { span { span.swatch.(class) {} (excerpt(name, 32)) } }
        }
    }
}

fn polyline(values: &[f64], top: f64) -> String {
    let last = values.len().saturating_sub(1).max(1);
    let kept =
        values.iter().enumerate().filter(|(at, _)| at % last.div_ceil(POINTS) == 0 || *at == last);
    let point = |(at, value): (usize, &f64)| {
        format!("{:.1},{:.1} ", WIDTH * at as f64 / last as f64, HEIGHT * (1.0 - value / top))
    };
    kept.map(point).collect()
}

/// The labels are HTML, so that they keep their size when the drawing is stretched.
fn lines(title: &str, series: &[Series], unit: impl Fn(f64) -> String, ends: [String; 2]) -> Block {
    let top = series.iter().flat_map(|it| &it.values).copied().fold(f64::MIN_POSITIVE, f64::max);
    Block::Figure(html! {
        figure.chart {
            figcaption { (title) }
            (legend(series.iter().map(|it| (it.name.as_str(), it.class))))
            div.plot {
                div.axis.soft { span { (unit(top)) } span { (unit(top / 2.0)) } span { "0" } }
                svg viewBox=(format!("0 0 {WIDTH} {HEIGHT}")) preserveAspectRatio="none" role="img" aria-label=(title) {
                    path.grid d=(format!("M0 0H{WIDTH}M0 {}H{WIDTH}M0 {HEIGHT}H{WIDTH}", HEIGHT / 2.0)) {}
                    @for it in series { polyline.(it.class) points=(polyline(&it.values, top)) {} }
                }
                div.ends.soft { @for end in &ends { span { (end) } } }
            }
        }
    })
}

fn cumulative(report: &Report<'_>) -> Option<Block> {
    let summary = report.summary;
    let is_official = summary.solvers.iter().all(Tally::is_official) && !summary.solvers.is_empty();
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
    let winners = Series {
        name: "winners".to_owned(),
        class: REFERENCE_CLASS,
        values: running(&mut winners),
    };
    let own = solvers(report).map(|(tally, class)| {
        let value = |id| {
            tally.attempts.get(id).map(|it| it.score.filter(|_| is_official).unwrap_or(it.surplus))
        };
        let mut values = auctions.iter().map(|(id, _)| value(id).map_or(0.0, f64::from));
        Series { name: tally.name.clone(), class, values: running(&mut values) }
    });
    let what =
        if is_official { "surplus as the protocol scores it" } else { "surplus before fees" };
    let ends = [auctions.first()?, auctions.last()?].map(|(id, _)| format!("auction {id}"));
    let series: Vec<_> = [winners].into_iter().chain(own).collect();
    Some(lines(&format!("Cumulative {what}, in {}", report.coin().0), &series, Coin::number, ends))
}

fn latency(report: &Report<'_>) -> Option<Block> {
    let own = solvers(report).map(|(tally, class)| {
        let latencies: Sorted =
            tally.attempts.values().filter_map(|it| Some(it.latency_ms? as f64)).collect();
        let values = (0..=100).filter_map(|step| latencies.percentile(f64::from(step) / 100.0));
        Series { name: tally.name.clone(), class, values: values.collect() }
    });
    let mut series: Vec<_> = own.filter(|series| !series.values.is_empty()).collect();
    series.first()?;
    let values = vec![report.meta.budget_s * 1000.0; 2];
    series.insert(0, Series { name: "budget".to_owned(), class: REFERENCE_CLASS, values });
    let ends = ["fastest answer", "slowest"].map(str::to_owned);
    Some(lines("Latency against the budget", &series, |ms| format!("{ms:.0} ms"), ends))
}

fn captures(report: &Report<'_>, title: &str, groups: &[(&String, &Group)]) -> Option<Block> {
    groups.first().zip(report.summary.solvers.first())?;
    let capture = |group: &Group, tally: &Tally| {
        let ours = group.solvers.get(&tally.name).copied().unwrap_or_default();
        ratio(ours.score_wei.0, group.winners.score_wei.0).map(|ratio| 100.0 * ratio)
    };
    let all =
        groups.iter().flat_map(|(_, group)| solvers(report).filter_map(|it| capture(group, it.0)));
    // One outlier must not flatten every other bar.
    let top = all.fold(100.0, f64::max).min(200.0);
    let along = |share: f64| format!("{:.1}", 100.0 * share.min(top) / top);
    Some(Block::Figure(html! {
        figure.chart {
            figcaption { (title) }
            (legend(solvers(report).map(|(it, class)| (it.name.as_str(), class)).chain([("winners", REFERENCE_CLASS)])))
            div.bars { @for (name, group) in groups {
                span { (excerpt(name, 50)) }
                div { @for (tally, class) in solvers(report) {
                    @let share = capture(group, tally);
                    svg viewBox="0 0 100 10" preserveAspectRatio="none" role="img" aria-label=(tally.name) {
                        rect.(class) width=(along(share.unwrap_or(0.0))) y="1" height="8" {}
                        path.(REFERENCE_CLASS) d=(format!("M{} 0V10", along(100.0))) {}
                    }
                    span.number { (percentage(share)) }
                } }
            } }
        }
    }))
}

pub(super) fn section(report: &Report<'_>) -> Section {
    let charts = [
        cumulative(report),
        latency(report),
        captures(report, "Score captured by pair", &report.top_pairs()),
        captures(report, "Score captured by size", &field::sized(report)),
    ];
    Section::new("Charts", charts.into_iter().flatten())
}
