//! A backtest as text and as HTML. Both are drawn from one list of sections.

mod charts;
mod comparison;
mod field;
mod layout;
mod readiness;
mod response;
mod solver;

use alloy_primitives::{Address, U256};
use maud::{Markup, html};

use self::layout::{Block, Section, Tone};
use super::Terminal;
use super::page::document;
use crate::backtest::Report;
use crate::backtest::meta::caveats;
use crate::backtest::numbers::Signed;
use crate::protocol::network::Network;
use crate::text::{excerpt, short};

/// Writes wei as the chain's own coin.
#[derive(Clone, Copy)]
struct Coin(&'static str);

impl Coin {
    fn of(network: Option<Network>) -> Self {
        Self(network.map_or("native", |network| network.chain().native_symbol))
    }

    /// Six decimals, or scientific form where those would show too little.
    fn number(wei: f64) -> String {
        match wei / 1e18 {
            coins if coins != 0.0 && !(1e-4..1e12).contains(&coins.abs()) => format!("{coins:.3e}"),
            coins => format!("{coins:.6}"),
        }
    }

    fn bare(wei: U256) -> String {
        Self::number(f64::from(wei))
    }

    fn amount(self, wei: U256) -> String {
        format!("{} {}", Self::bare(wei), self.0)
    }

    fn signed(self, wei: Signed) -> String {
        format!("{} {}", Self::number(wei.to_f64()), self.0)
    }
}

fn percentage(value: Option<f64>) -> String {
    match value {
        None => "n/a".to_owned(),
        Some(value) if value >= 1e6 => format!("{value:.2e}%"),
        Some(value) if value < 10.0 => format!("{value:.2}%"),
        Some(value) => format!("{value:.1}%"),
    }
}

impl Report<'_> {
    fn coin(&self) -> Coin {
        Coin::of(self.summary.network())
    }

    fn name(&self, solver: Address) -> String {
        self.names.get(&solver).map_or_else(|| short(solver), |name| excerpt(name, 32))
    }

    fn scope(&self) -> String {
        let meta = &self.meta;
        format!("{} · {} · blocks {}..{}", meta.chain, meta.env, meta.from_block, meta.to_block)
    }

    fn has_verdicts(&self) -> bool {
        self.meta.options.readiness && !self.solvers.is_empty()
    }

    fn notices(&self) -> Section {
        let partial =
            self.missing.iter().map(|why| format!("PARTIAL RUN: {why}. It cannot be READY."));
        let notes = partial.chain(self.meta.notices.iter().cloned());
        Section::new("", notes.map(|note| Block::Note(Tone::Doubt, note)))
    }

    fn verdicts(&self) -> impl Iterator<Item = Section> {
        self.solvers
            .iter()
            .filter(|_| self.has_verdicts())
            .map(|solver| readiness::section(self, solver))
    }

    fn scorecard(&self) -> Vec<Section> {
        let solvers = || self.solvers.iter().zip(&self.summary.solvers);
        let official = solvers().map(|(solver, _)| solver::official(self, &solver.figures));
        let claimed =
            solvers().map(|(solver, tally)| solver::claimed(self, &solver.figures, tally));
        let field = [field::coverage(self), field::sizes(self), field::submitters(self)];
        let closing =
            [field::consistency(self), comparison::head_to_head(self), field::pairs(self)];
        official.chain(field).chain(claimed).chain(closing).collect()
    }

    /// The readiness screen if a verdict was asked for, or else the scorecard.
    pub fn text(&self, terminal: Terminal) -> String {
        let mut sections = vec![self.notices()];
        match self.has_verdicts() {
            true => sections.extend(self.verdicts().chain([
                field::consistency(self),
                comparison::head_to_head(self),
                readiness::repeat(self),
            ])),
            false => sections.extend(self.scorecard()),
        }
        layout::text(&sections, terminal)
    }

    /// Only what the protocol's rules make of each solver, and the comparison of two.
    pub fn brief_text(&self, terminal: Terminal) -> String {
        let official = self.solvers.iter().map(|solver| solver::official(self, &solver.figures));
        let sections: Vec<_> = official.chain([comparison::head_to_head(self)]).collect();
        layout::text(&sections, terminal)
    }

    fn markup(&self) -> Markup {
        let caveats =
            caveats(&self.meta.options).map(|text| Block::Note(Tone::Plain, text.to_owned()));
        let sections = self.verdicts().chain([charts::section(self)]).chain(self.scorecard());
        let sections: Vec<_> =
            sections.chain([readiness::repeat(self), Section::new("Caveats", caveats)]).collect();
        html! {
            h1 { "Backtest" }
            p.soft { (self.scope()) }
            (layout::markup(&[self.notices()]))
            div.tiles {
                @for (label, value) in self.tiles() {
                    div.card { strong { (value) } span.soft { (label) } }
                }
            }
            (layout::markup(&sections))
        }
    }

    fn tiles(&self) -> Vec<(String, String)> {
        let (summary, coin) = (self.summary, self.coin());
        let surplus = crate::protocol::score::total(summary.points.values().map(|it| it.surplus));
        let captures = self.solvers.iter().map(|solver| {
            let it = &solver.figures;
            let capture =
                it.official.as_ref().map_or(it.capture_pct, |official| official.capture_pct);
            (format!("captured by {}", excerpt(&it.solver, 32)), percentage(capture))
        });
        let field = [
            ("auctions".to_owned(), summary.points.len().to_string()),
            (format!("winners' surplus, {}", coin.0), Coin::bare(surplus)),
            (format!("winners' fees, {}", coin.0), Coin::bare(summary.fee_wei.0)),
        ];
        field.into_iter().chain(captures).collect()
    }

    /// The report as HTML for a page that has the reports' stylesheet. It has no inline styles.
    pub fn html_fragment(&self) -> String {
        self.markup().into_string()
    }

    /// The report as one self-contained page.
    pub fn html(&self) -> String {
        document(&format!("Backtest · {}", self.scope()), &self.markup())
    }
}
