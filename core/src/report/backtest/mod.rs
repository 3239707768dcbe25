//! A backtest as text and as HTML. Both are drawn from one list of sections.

mod auctions;
mod charts;
mod comparison;
mod earnings;
mod field;
mod losses;
mod readiness;
mod response;
mod single;
mod solver;

use std::collections::BTreeMap;

use alloy_primitives::Address;

use self::losses::LossesView;
use super::Terminal;
use super::document::{Block, Document, Section};
use crate::backtest::Report;
use crate::backtest::meta::caveats;
use crate::text::amount::Coin;
use crate::text::{count, excerpt, short};

/// Sections in a terminal. As on cow-backtester's screens, which scripts read, a heading is in
/// capitals up to its dash and an empty line follows each section.
fn screen(sections: impl IntoIterator<Item = Section>, terminal: Terminal) -> String {
    let in_capitals = |mut section: Section| {
        section.title = match section.title.split_once(" — ") {
            Some((kind, subject)) => format!("{} — {subject}", kind.to_uppercase()),
            None => section.title.to_uppercase(),
        };
        section
    };
    let text =
        Document::default().with_all(sections.into_iter().map(in_capitals)).to_text(terminal);
    if text.is_empty() { text } else { text + "\n" }
}

/// How many rows a table of lost pairs, rivals or pools has within a backtest's report.
const LOSS_ROWS: usize = 5;

fn name_of(names: &BTreeMap<Address, String>, solver: Address) -> String {
    names.get(&solver).map_or_else(|| short(solver), |name| excerpt(name, 32))
}

/// What `--liquidity baseline` did.
fn added_pools(bodies: u64, pools: u64) -> String {
    format!(
        "--liquidity baseline added {} to {} that had none: those of Uniswap V2, its copies and Uniswap V3 at the start block, for the executed orders' tokens and the base tokens. Balancer was not searched.",
        count(pools as usize, "pool"),
        count(bodies as usize, "auction")
    )
}

impl Report<'_> {
    fn coin(&self) -> Coin {
        Coin::of(self.summary.network())
    }

    fn name(&self, solver: Address) -> String {
        name_of(&self.names, solver)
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
        let (auctions, pools) = self.summary.pools_added;
        let added = (auctions > 0).then(|| added_pools(auctions, pools));
        let notes = partial.chain(added).chain(self.meta.notices.iter().cloned());
        Section::untitled(notes.map(Block::warning))
    }

    fn verdicts(&self) -> impl Iterator<Item = Section> {
        self.solvers
            .iter()
            .filter(|_| self.has_verdicts())
            .map(|solver| readiness::section(self, solver))
    }

    /// With `verdicts`, each also tells whether its solver is ready.
    fn headlines(&self, verdicts: bool) -> impl Iterator<Item = Section> {
        let solvers = self.solvers.iter().zip(&self.summary.solvers);
        solvers.map(move |solver| earnings::section(self, solver, verdicts))
    }

    fn loss_sections(&self) -> impl Iterator<Item = Section> {
        let view = |losses| LossesView { losses, names: &self.names, rows: LOSS_ROWS };
        self.losses.iter().map(move |losses| view(losses).section())
    }

    fn scorecard(&self) -> Vec<Section> {
        let solvers = || self.solvers.iter().zip(&self.summary.solvers);
        let official = solvers().map(|(solver, _)| solver::official(self, &solver.figures));
        let claimed =
            solvers().map(|(solver, tally)| solver::claimed(self, &solver.figures, tally));
        let field = [field::coverage(self), field::sizes(self), field::submitters(self)];
        let closing =
            [field::consistency(self), comparison::head_to_head(self), field::pairs(self)];
        official.chain(self.loss_sections()).chain(field).chain(claimed).chain(closing).collect()
    }

    /// The readiness screen if a verdict was asked for, or else the scorecard.
    pub fn text(&self, terminal: Terminal) -> String {
        let mut sections = vec![self.notices()];
        sections.extend(self.headlines(false));
        if self.has_verdicts() {
            sections.extend(self.verdicts().chain(self.loss_sections()).chain([
                field::consistency(self),
                comparison::head_to_head(self),
                readiness::repeat(self),
            ]))
        } else {
            sections.extend(self.scorecard())
        }
        screen(sections, terminal)
    }

    /// Only each solver's wins and earnings, and the comparison of two.
    pub fn brief_text(&self, terminal: Terminal) -> String {
        screen(self.headlines(false).chain([comparison::head_to_head(self)]), terminal)
    }

    fn document(&self) -> Document {
        Document::new("Backtest", self.scope())
            .with(self.notices())
            .with(Section::untitled(self.tiles()))
            .with_all(self.headlines(!self.has_verdicts()))
            .with_all(self.verdicts())
            .with(charts::section(self))
            .with_all(self.scorecard())
            .with(auctions::section(self))
            .with(readiness::repeat(self))
            .with(Section::new("Caveats", caveats(&self.meta.options).map(Block::note)))
    }

    /// A row of large figures for each solver, or else one for the real winners.
    fn tiles(&self) -> Vec<Block> {
        let own = self.solvers.iter().map(|solver| earnings::tiles(self, &solver.figures));
        let own: Vec<_> = own.filter(|tiles| !tiles.is_empty()).map(Block::Tiles).collect();
        if !own.is_empty() {
            return own;
        }
        let summary = self.summary;
        let coin = self.coin();
        let surplus = crate::protocol::score::total(summary.points.values().map(|it| it.surplus));
        vec![Block::Tiles(vec![
            ("auctions".to_owned(), summary.points.len().to_string()),
            (format!("winners' surplus, {}", coin.symbol), Coin::cell(surplus)),
            (format!("winners' fees, {}", coin.symbol), Coin::cell(summary.fee_wei.0)),
        ])]
    }

    /// The report as HTML for a page that has the reports' stylesheet. It has no inline styles.
    pub fn html_fragment(&self) -> String {
        self.document().to_html_fragment()
    }

    /// The report as one self-contained page.
    pub fn html(&self) -> String {
        self.document().to_html()
    }
}
