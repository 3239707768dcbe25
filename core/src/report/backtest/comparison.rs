//! Two solvers side by side.

use super::screen;
use crate::backtest::figures::Figures;
use crate::backtest::official::report::Fate;
use crate::backtest::{Comparison, Judgement, Report};
use crate::report::Terminal;
use crate::report::document::{Block, Facts, Section, Tone};
use crate::text::amount::{Coin, percentage};
use crate::text::count;

impl Comparison {
    fn section(&self, table: Option<Block>) -> Section {
        let coin = Coin::of(self.network);
        let test = &self.test;
        let mut facts = Facts::default();
        let (candidate, baseline) = if self.candidate == self.baseline {
            ("the candidate", "the baseline")
        } else {
            (self.candidate.as_str(), self.baseline.as_str())
        };
        let left_out = format!(" ({} left out: not in both runs, or artefacts)", self.left_out);
        let left_out = if self.left_out > 0 { left_out.as_str() } else { "" };
        facts.add("paired on", format!("{}{left_out}", count(self.auctions, "auction")));
        let ours = coin.fixed(self.candidate_wei.0);
        let theirs = coin.fixed(self.baseline_wei.0);
        facts.add(&self.basis.replace('_', " "), format!("{ours} against {theirs}"));
        facts.add(
            "difference",
            format!("{} ({} wei)", coin.fixed(self.difference_wei), self.difference_wei.0),
        );
        let [low, high] = test.interval.map(Coin::number);
        facts.add(
            &format!("{:.0}% interval", 100.0 * test.confidence),
            format!("{low} to {high} {}", coin.symbol),
        );
        let chance = if test.sign_test_p < 1e-4 {
            "p < 0.0001".to_owned()
        } else {
            format!("p = {:.4}", test.sign_test_p)
        };
        facts.add(
            "sign test",
            format!(
                "ahead in {}, behind in {}, level in {}; {chance}",
                test.ahead, test.behind, test.ties
            ),
        );
        let (tone, word, sentence) = match test.verdict {
            Judgement::Better => {
                (Tone::Good, "BETTER", format!("{candidate} is better than {baseline}"))
            }
            Judgement::Worse => {
                (Tone::Bad, "WORSE", format!("{candidate} is worse than {baseline}"))
            }
            Judgement::CannotTellYet => (
                Tone::Doubt,
                "CANNOT TELL YET",
                "cannot tell yet: the interval and the sign test must agree".to_owned(),
            ),
        };
        facts.add("verdict", sentence);
        let title = format!("Head to head — {candidate} against {baseline}");
        Section::new(title, table.into_iter().chain([Block::Facts(facts)])).with_verdict(tone, word)
    }

    /// The comparison for a terminal.
    pub fn text(&self, terminal: Terminal) -> String {
        screen([self.section(None)], terminal)
    }
}

pub(super) fn head_to_head(report: &Report<'_>) -> Section {
    let Some(comparison) = &report.comparison else { return Section::untitled([]) };
    let solvers = || report.solvers.iter().map(|solver| &solver.figures);
    let row = |label: &str, cell: &dyn Fn(&Figures) -> Option<String>| {
        let cells = solvers().map(cell).collect::<Option<Vec<_>>>()?;
        Some([vec![label.to_owned()], cells].concat())
    };
    let rows = [
        row("auctions won", &|it| {
            let official = it.official.as_ref().filter(|it| it.consistency.is_some())?;
            Some(official.rulings.auctions(Fate::Won).to_string())
        }),
        row("score captured", &|it| Some(percentage(it.official.as_ref()?.capture_pct))),
        row("answered", &|it| Some(it.answered.to_string())),
        row("with a solution", &|it| Some(it.bids.to_string())),
        row("valid", &|it| {
            Some(it.official.as_ref().map_or(it.valid, |it| it.rulings.valid).to_string())
        }),
        row(&format!("surplus claimed, {}", report.coin().symbol), &|it| {
            Some(Coin::cell(it.surplus_wei.0))
        }),
        row("of the winners'", &|it| Some(percentage(it.capture_pct))),
        row("transport errors", &|it| Some(it.transport.to_string())),
        row("deadline misses", &|it| Some(it.deadline_miss.to_string())),
        row("latency p50, ms", &|it| Some(it.p50_ms.map_or("n/a".to_owned(), |ms| ms.to_string()))),
    ];
    let head = ["solver".to_owned()].into_iter().chain(solvers().map(|it| it.solver.clone()));
    comparison.section(Some(Block::table(head, 1, rows.into_iter().flatten())))
}
