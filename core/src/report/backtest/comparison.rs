//! Two solvers side by side.

use super::earnings::{failures, money};
use super::screen;
use crate::backtest::compare::{BothSides, Measure, Side};
use crate::backtest::figures::Figures;
use crate::backtest::official::report::Fate;
use crate::backtest::{Comparison, Judgement, Metric, Report};
use crate::report::Terminal;
use crate::report::document::{Block, Document, Facts, Section, Tone};
use crate::text::amount::{Coin, percentage};
use crate::text::count;

/// How many of the auctions that differ are listed.
const DIFFERENCES_SHOWN: usize = 10;

impl Measure {
    /// Its text completes "the candidate is …".
    fn standing(&self) -> &'static str {
        match self.test.verdict {
            Judgement::Better => "better",
            Judgement::Worse => "worse",
            Judgement::CannotTellYet if self.difference_wei.0.is_positive() => {
                "ahead, but not clearly,"
            }
            Judgement::CannotTellYet if self.difference_wei.0.is_negative() => {
                "behind, but not clearly,"
            }
            Judgement::CannotTellYet => "level",
        }
    }
}

impl Comparison {
    /// The candidate and the baseline, as sentences call them.
    fn subjects(&self) -> (&str, &str) {
        if self.candidate == self.baseline {
            ("the candidate", "the baseline")
        } else {
            (&self.candidate, &self.baseline)
        }
    }

    fn metric_name(&self, metric: Metric) -> &'static str {
        match metric {
            Metric::Score if self.is_official => "score",
            Metric::Score => "surplus",
            Metric::Net => "net earnings",
        }
    }

    fn verdict(&self) -> (Tone, &'static str, String) {
        let (candidate, baseline) = self.subjects();
        let metric = self.metric_name(self.metric);
        match self.judgement() {
            Judgement::Worse => {
                (Tone::Bad, "WORSE", format!("{candidate} is worse than {baseline} on {metric}"))
            }
            _ if self.covers_too_few() => {
                let sentence = format!(
                    "the verdict on {metric} covers only {} of the baseline's {} ({}), and the gate needs {}",
                    self.auctions(),
                    count(self.baseline_auctions, "auction"),
                    percentage(self.coverage_pct),
                    percentage(self.min_coverage_pct)
                );
                (Tone::Bad, "TOO FEW AUCTIONS", sentence)
            }
            Judgement::Better => {
                (Tone::Good, "BETTER", format!("{candidate} is better than {baseline} on {metric}"))
            }
            _ if self.identical => (
                Tone::Info,
                "IDENTICAL",
                "the two have identical results in every auction".to_owned(),
            ),
            Judgement::CannotTellYet => {
                let sentence = format!(
                    "cannot tell yet on {metric}: the interval and the sign test must agree"
                );
                (Tone::Doubt, "CANNOT TELL YET", sentence)
            }
        }
    }

    fn measure(&self, metric: Metric, it: &Measure, facts: &mut Facts) {
        let coin = Coin::of(self.network);
        let test = &it.test;
        let usd = self.usd_per_native.filter(|_| metric == Metric::Net);
        let [ours, theirs] =
            [it.candidate_wei, it.baseline_wei].map(|it| money(coin, Some(it), usd));
        let standing = it.standing().trim_end_matches(',');
        facts.add(self.metric_name(metric), format!("{standing}: {ours} against {theirs}"));
        if test.ahead + test.behind > 0 {
            let [low, high] = test.interval.map(Coin::number);
            facts.add_below(format!(
                "difference {} ({} wei), {:.0}% interval {low} to {high}",
                coin.fixed(it.difference_wei),
                it.difference_wei.0,
                100.0 * test.confidence
            ));
            let chance = if test.sign_test_p < 1e-4 {
                "p < 0.0001".to_owned()
            } else {
                format!("p = {:.4}", test.sign_test_p)
            };
            facts.add_below(format!(
                "ahead in {}, behind in {}, level in {}; sign test {chance}",
                test.ahead, test.behind, test.ties
            ));
        }
    }

    fn facts(&self, verdict: String) -> Facts {
        let mut facts = Facts::default();
        facts.add("verdict", verdict);
        let left_out = format!(" ({} left out: not in both runs, or artefacts)", self.left_out);
        let left_out = if self.left_out > 0 { left_out.as_str() } else { "" };
        facts.add("paired on", format!("{}{left_out}", count(self.score.auctions, "auction")));
        self.measure(Metric::Score, &self.score, &mut facts);
        let needs = "they need --compete, and gas that is declared or simulated";
        let Some(net) = &self.net else {
            facts.add("net earnings", format!("unknown: {needs}"));
            return facts;
        };
        self.measure(Metric::Net, net, &mut facts);
        facts.add_below(format!("with penalties {}", failures(self.failure_rate)));
        facts.add_below(self.uncapped_net_difference_wei.map(|uncapped| {
            format!(
                "without the rewards of {}, whose caps are unknown; with no cap on those, the difference is {}",
                count(self.auctions_without_reward, "auction"),
                Coin::of(self.network).fixed(uncapped)
            )
        }));
        let unknown = count(self.score.auctions - net.auctions, "auction");
        let unknown = format!("unknown in {unknown}, which this leaves out: {needs}");
        facts.add_if(net.auctions < self.score.auctions, "", unknown);
        facts
    }

    fn warnings(&self) -> Vec<Block> {
        let (candidate, _) = self.subjects();
        let metrics = self.net.filter(|_| self.metrics_differ).map(|net| {
            format!(
                "The metrics differ: {candidate} is {} on score, and {} on net earnings.",
                self.score.standing(),
                net.standing()
            )
        });
        let settings = (!self.settings_differences.is_empty()).then(|| {
            format!(
                "The runs' settings differ, which may explain the result: {}.",
                self.settings_differences.join("; ")
            )
        });
        metrics.into_iter().chain(settings).map(Block::warning).collect()
    }

    fn differences(&self) -> Vec<Block> {
        let symbol = Coin::of(self.network).symbol;
        let outcome = |side: Side| side.outcome.map_or("", Fate::words).to_owned();
        let row = |it: &BothSides| {
            vec![
                it.auction_id.to_string(),
                outcome(it.baseline),
                outcome(it.candidate),
                Coin::cell(it.difference(Metric::Score)),
                Coin::cell(it.difference(Metric::Net)),
            ]
        };
        let score = format!("{} gained, {symbol}", self.metric_name(Metric::Score));
        let head = [
            "auctions that differ",
            "baseline",
            "candidate",
            &score,
            &format!("net gained, {symbol}"),
        ];
        let table = Block::table(head, 3, self.differing.iter().take(DIFFERENCES_SHOWN).map(row));
        let more = self.auctions_differing.saturating_sub(DIFFERENCES_SHOWN);
        let note =
            format!("And {more} with smaller differences; `cowitness compare --json` lists all.");
        [table].into_iter().chain((more > 0).then(|| Block::note(note))).collect()
    }

    fn section(&self, table: Option<Block>) -> Section {
        let (candidate, baseline) = self.subjects();
        let (tone, word, sentence) = self.verdict();
        let blocks = table.into_iter().chain([Block::Facts(self.facts(sentence))]);
        let blocks = blocks.chain(self.warnings()).chain(self.differences());
        Section::new(format!("Head to head — {candidate} against {baseline}"), blocks)
            .with_verdict(tone, word)
    }

    fn document(&self) -> Document {
        let chain = self.network.map_or("", |network| network.title());
        Document::new("Two backtests compared", chain).with(self.section(None))
    }

    /// The comparison for a terminal.
    pub fn text(&self, terminal: Terminal) -> String {
        screen([self.section(None)], terminal)
    }

    /// The comparison as Markdown, for a comment on a pull request.
    pub fn markdown(&self) -> String {
        self.document().to_markdown()
    }

    /// The comparison as HTML for a page that has the reports' stylesheet.
    pub fn html_fragment(&self) -> String {
        self.document().to_html_fragment()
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
            Some(official.results.auctions(Fate::Won).to_string())
        }),
        row("score captured", &|it| Some(percentage(it.official.as_ref()?.capture_pct))),
        row("answered", &|it| Some(it.answered.to_string())),
        row("with a solution", &|it| Some(it.bids.to_string())),
        row("valid", &|it| {
            Some(it.official.as_ref().map_or(it.valid, |it| it.rulings.valid).to_string())
        }),
        row("transport errors", &|it| Some(it.transport.to_string())),
        row("deadline misses", &|it| Some(it.deadline_miss.to_string())),
        row("latency p50, ms", &|it| Some(it.p50_ms.map_or("n/a".to_owned(), |ms| ms.to_string()))),
    ];
    let head = ["solver".to_owned()].into_iter().chain(solvers().map(|it| it.solver.clone()));
    comparison.section(Some(Block::table(head, 1, rows.into_iter().flatten())))
}
