//! A statement's volume by day, by week or by month.

use std::collections::BTreeMap;

use jiff::ToSpan;
use jiff::civil::Date;

use super::Form;
use crate::audit::Statement;
use crate::audit::statement::sums::Sums;
use crate::report::document::{Bar, Block, Chart, Color, Section};

/// The longest bar of the text's chart, in characters.
const BAR_WIDTH: f64 = 20.0;
/// Further empty months are not drawn.
const MOST_STEPS: usize = 120;

/// How much time one bar stands for.
#[derive(Clone, Copy)]
enum Step {
    Day,
    Week,
    Month,
}

impl Step {
    fn for_days(days: i32) -> Self {
        match days {
            ..=31 => Self::Day,
            32..=190 => Self::Week,
            _ => Self::Month,
        }
    }

    fn name(self) -> &'static str {
        match self {
            Self::Day => "Day",
            Self::Week => "Week from",
            Self::Month => "Month",
        }
    }

    /// The first day of the step that holds `day`. Weeks begin on Monday.
    fn start(self, day: Date) -> Date {
        match self {
            Self::Day => day,
            Self::Week => day.saturating_sub(day.weekday().to_monday_zero_offset().days()),
            Self::Month => day.first_of_month(),
        }
    }

    fn after(self, start: Date) -> Date {
        start.saturating_add(match self {
            Self::Day => 1.day(),
            Self::Week => 7.days(),
            Self::Month => 1.month(),
        })
    }

    fn label(self, start: Date) -> String {
        match self {
            Self::Month => format!("{}-{:02}", start.year(), start.month()),
            _ => start.to_string(),
        }
    }
}

impl Statement {
    /// The totals of each step from the first trade to the last, the empty ones too.
    fn steps(&self) -> Option<(Step, BTreeMap<Date, Sums>)> {
        let days =
            self.figures.by_day.iter().filter_map(|(day, sums)| Some((day.parse().ok()?, sums)));
        let days: Vec<(Date, &Sums)> = days.collect();
        let (first, last) = (days.first()?.0, days.last()?.0);
        let step = Step::for_days(last.since(first).ok()?.get_days());
        let starts =
            std::iter::successors(Some(step.start(first)), |start| Some(step.after(*start)));
        let starts = starts.take(MOST_STEPS).take_while(|start| *start <= last);
        let mut steps: BTreeMap<_, _> = starts.map(|start| (start, Sums::default())).collect();
        for (day, sums) in days {
            steps.entry(step.start(day)).or_default().absorb(sums);
        }
        Some((step, steps))
    }

    pub(super) fn over_time(&self, form: Form) -> Section {
        let title = "Over time";
        let Some((step, steps)) = self.steps() else { return Section::new(title, []) };
        let volume = |sums: &Sums| sums.volume.usd.map(|usd| usd.to_f64());
        if let Form::Html(_) = form {
            let bar = |sums: &Sums| Bar {
                color: Color::Blue,
                value: volume(sums),
                label: sums.volume.cell(sums.fills),
            };
            let chart = Chart::Bars {
                title: "Volume".to_owned(),
                legend: Vec::new(),
                groups: steps
                    .iter()
                    .map(|(start, sums)| (step.label(*start), vec![bar(sums)]))
                    .collect(),
                reference: None,
            };
            let groups = steps.iter().map(|(start, sums)| (vec![step.label(*start)], Some(sums)));
            let table = self.totals_table(&[step.name()], groups.collect());
            return Section::new(title, [Block::Chart(chart)].into_iter().chain(table));
        }
        let largest = steps.values().filter_map(volume).fold(f64::MIN_POSITIVE, f64::max);
        let bar = |sums| {
            volume(sums)
                .map_or(String::new(), |it| "█".repeat((it / largest * BAR_WIDTH).ceil() as usize))
        };
        let groups =
            steps.iter().map(|(start, sums)| (vec![step.label(*start), bar(sums)], Some(sums)));
        Section::new(title, self.totals_table(&[step.name(), ""], groups.collect()))
    }
}
