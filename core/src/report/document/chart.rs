//! Charts as inline SVG. Their labels are HTML, so that they keep their size on any screen.

use maud::{Markup, html};

use crate::text::excerpt;

const WIDTH: f64 = 600.0;
const HEIGHT: f64 = 200.0;
/// A line has at most about this many points, however many values it has.
const POINTS: usize = 200;

/// The colour of a line or a bar.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Color {
    Green,
    Blue,
    Orange,
    Purple,
    Teal,
    Pink,
    /// For a loss.
    Red,
    /// For what the others are measured against. Such a line is dashed.
    Grey,
}

impl Color {
    /// For things that only need telling apart, such as solvers.
    pub(crate) const DISTINCT: [Self; 6] =
        [Self::Blue, Self::Orange, Self::Green, Self::Purple, Self::Teal, Self::Pink];

    pub(crate) fn class(self) -> &'static str {
        match self {
            Self::Green => "series-1",
            Self::Blue => "series-2",
            Self::Orange => "series-3",
            Self::Grey => "series-4",
            Self::Red => "series-5",
            Self::Purple => "series-6",
            Self::Teal => "series-7",
            Self::Pink => "series-8",
        }
    }
}

/// One line of a chart. Its values are evenly spaced.
pub(crate) struct Series {
    pub(crate) name: String,
    pub(crate) color: Color,
    pub(crate) values: Vec<f64>,
}

/// One bar of a chart.
pub(crate) struct Bar {
    pub(crate) color: Color,
    /// `None` draws nothing.
    pub(crate) value: Option<f64>,
    /// The value in words.
    pub(crate) label: String,
}

/// A drawing of figures. Values may be negative.
pub(crate) enum Chart {
    /// Lines from left to right.
    Lines {
        title: String,
        series: Vec<Series>,
        /// Prints a value on the axis.
        unit: fn(f64) -> String,
        /// The labels of the first and the last value.
        ends: [String; 2],
    },
    /// Horizontal bars, in named groups.
    Bars {
        title: String,
        legend: Vec<(String, Color)>,
        groups: Vec<(String, Vec<Bar>)>,
        /// A value that is marked on every bar, in grey.
        reference: Option<f64>,
    },
    /// One bar without words, filled to a fraction of 1.
    Meter(Color, f64),
}

/// The range of an axis. It always holds zero.
#[derive(Clone, Copy)]
struct Scale {
    bottom: f64,
    top: f64,
}

impl Scale {
    fn of(values: impl Iterator<Item = f64>) -> Self {
        let widen = |Self { bottom, top }, value: f64| Self {
            bottom: bottom.min(value),
            top: top.max(value),
        };
        let scale =
            values.filter(|value| value.is_finite()).fold(Self { bottom: 0.0, top: 0.0 }, widen);
        if scale.top > scale.bottom { scale } else { Self { top: f64::MIN_POSITIVE, ..scale } }
    }

    /// How far along the axis a value stands, from 0 to 1.
    fn place(self, value: f64) -> f64 {
        (value.max(self.bottom).min(self.top) - self.bottom) / (self.top - self.bottom)
    }
}

impl Chart {
    pub(super) fn markup(&self) -> Markup {
        match self {
            Self::Lines { title, series, unit, ends } => {
                let names = series.iter().map(|it| (it.name.as_str(), it.color));
                figure(title, names, &lines(title, series, *unit, ends))
            }
            Self::Bars { title, legend, groups, reference } => {
                let names = legend.iter().map(|(name, color)| (name.as_str(), *color));
                figure(title, names, &bars(groups, *reference))
            }
            Self::Meter(color, fraction) => html! {
                svg.bar aria-hidden="true" {
                    rect.(color.class()) width=(format!("{:.1}%", 100.0 * fraction)) height="100%" {}
                }
            },
        }
    }
}

fn figure<'a>(
    title: &str,
    legend: impl Iterator<Item = (&'a str, Color)>,
    plot: &Markup,
) -> Markup {
    html! {
        figure.chart {
            figcaption { (title) }
            p.legend {
                @for (name, color) in legend { span { span.swatch.(color.class()) {} (excerpt(name, 32)) } }
            }
            (plot)
        }
    }
}

fn polyline(values: &[f64], scale: Scale) -> String {
    let last = values.len().saturating_sub(1).max(1);
    let is_kept = |(at, _): &(usize, &f64)| at % last.div_ceil(POINTS) == 0 || *at == last;
    let point = |(at, value): (usize, &f64)| {
        format!(
            "{:.1},{:.1} ",
            WIDTH * at as f64 / last as f64,
            HEIGHT * (1.0 - scale.place(*value))
        )
    };
    values.iter().enumerate().filter(is_kept).map(point).collect()
}

fn lines(title: &str, series: &[Series], unit: fn(f64) -> String, ends: &[String]) -> Markup {
    let scale = Scale::of(series.iter().flat_map(|it| &it.values).copied());
    let ticks = [scale.top, scale.top.midpoint(scale.bottom), scale.bottom];
    let tick =
        |value: f64| if value.abs() <= f64::MIN_POSITIVE { "0".to_owned() } else { unit(value) };
    html! {
        div.plot {
            div.axis.soft { @for value in ticks { span { (tick(value)) } } }
            svg viewBox=(format!("0 0 {WIDTH} {HEIGHT}")) preserveAspectRatio="none" role="img" aria-label=(title) {
                path.grid d=(format!("M0 0H{WIDTH}M0 {}H{WIDTH}M0 {HEIGHT}H{WIDTH}", HEIGHT / 2.0)) {}
                @for it in series { polyline.(it.color.class()) points=(polyline(&it.values, scale)) {} }
            }
            div.ends.soft { @for end in ends { span { (end) } } }
        }
    }
}

fn bars(groups: &[(String, Vec<Bar>)], reference: Option<f64>) -> Markup {
    let values = groups.iter().flat_map(|(_, bars)| bars).filter_map(|bar| bar.value);
    // Bars end at twice the reference, so that one outlier does not flatten all the others.
    let longest = reference.map_or(f64::MAX, |reference| 2.0 * reference.abs());
    let scale = Scale::of(values.map(|value| value.min(longest)).chain(reference));
    let along = |value: f64| 100.0 * scale.place(value);
    html! {
        div.bars { @for (name, bars) in groups {
            span { (excerpt(name, 50)) }
            div { @for bar in bars {
                svg viewBox="0 0 100 10" preserveAspectRatio="none" aria-hidden="true" {
                    @if let Some(value) = bar.value {
                        rect.(bar.color.class()) x=(format!("{:.1}", along(value.min(0.0)))) y="1"
                            width=(format!("{:.1}", (along(value) - along(0.0)).abs())) height="8" {}
                    }
                    @if let Some(reference) = reference {
                        path.(Color::Grey.class()) d=(format!("M{:.1} 0V10", along(reference))) {}
                    }
                }
                span.number { (bar.label) }
            } }
        } }
    }
}
