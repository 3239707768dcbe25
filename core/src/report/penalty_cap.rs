//! A penalty-cap replay as text and as HTML.

use alloy_primitives::{Address, U256};

use super::document::{Block, Document, Facts, Item, Line, Section, Tone};
use super::terminal::Terminal;
use crate::fetch::evidence::Citation;
use crate::penalty_cap::order::Replayed;
use crate::penalty_cap::{Report, Verdict};
use crate::text::amount::{Coin, in_atoms};
use crate::text::{count, excerpt, readable_time, short};

const ORDERS_IN_TEXT: usize = 40;
const ORDERS_IN_HTML: usize = 500;

/// A verdict's tone, and its mark as cow-certify has it.
fn badge(verdict: Verdict) -> (Tone, &'static str) {
    match verdict {
        Verdict::Match => (Tone::Good, "✓"),
        Verdict::Difference => (Tone::Bad, "≠"),
        Verdict::NoPublishedCap => (Tone::Info, "·"),
        Verdict::NotComputable => (Tone::Doubt, "?"),
    }
}

fn uid(order: &Replayed) -> String {
    order.uid().map_or_else(|| "no uid".to_owned(), |uid| excerpt(uid, 114))
}

fn regime(order: &Replayed) -> Option<String> {
    let name = order.regime()?.in_words();
    Some(if order.is_inferred() { format!("{name}, inferred") } else { name.to_owned() })
}

fn left_out(orders: usize, shown: usize) -> Option<String> {
    (orders > shown).then(|| {
        format!("{} left out; the JSON report has every one.", count(orders - shown, "more order"))
    })
}

impl Report {
    fn coin(&self) -> Coin {
        Coin::of(self.config.network)
    }

    /// A cap in the chain's coin. One that differs is given to the wei too, as it may differ by little.
    fn cap(&self, order: &Replayed, wei: Option<U256>) -> String {
        let amount = self.coin().amount(wei);
        match wei.filter(|_| order.verdict() == Verdict::Difference) {
            Some(wei) => format!("{amount} ({} wei)", in_atoms(wei)),
            None => amount,
        }
    }

    fn token_name(&self, token: Option<Address>) -> String {
        let Some(token) = token else { return "?".to_owned() };
        let symbol = self.tokens.0.get(&token).and_then(|token| token.symbol.0.as_deref());
        symbol.map_or_else(|| short(token), |symbol| excerpt(symbol, 16))
    }

    /// `sell WETH → USDC, volume 0.015 ETH`.
    fn trade(&self, replayed: &Replayed) -> String {
        let order = &replayed.order;
        let kind = excerpt(order.kind.0.as_deref().unwrap_or("?"), 10);
        let sell = self.token_name(order.sell_token.0);
        let buy = self.token_name(order.buy_token.0);
        let volume = replayed.figures.as_ref().and_then(|figures| figures.volume);
        let volume = self.coin().amount(volume);
        format!("{kind} {sell} → {buy}, volume {volume}")
    }

    /// What else was tried for a cap that differs.
    fn candidates(&self, order: &Replayed) -> Option<String> {
        let figures = order.figures.as_ref().filter(|_| order.verdict() == Verdict::Difference)?;
        let tried = [
            (format!("{} bps", figures.factor.bps()), figures.volume_cap),
            (format!("{} bps", self.config.correlated.bps()), figures.correlated),
            ("the bound".to_owned(), self.reference.bound),
            (
                "the retained bound".to_owned(),
                self.reference.retained.map(|retained| retained.bound),
            ),
        ];
        let tried = tried
            .into_iter()
            .filter_map(|(name, cap)| Some(format!("{} at {name}", self.coin().amount(cap?))));
        Some(format!("Also tried: {}", tried.collect::<Vec<_>>().join(", ")))
    }

    fn retained(&self) -> Option<String> {
        let retained = self.reference.retained?;
        Some(format!(
            "auction {} last priced the reference token, for a bound of {}",
            retained.auction_id,
            self.coin().amount(retained.bound)
        ))
    }

    fn order(&self, position: usize, order: &Replayed) -> Item {
        let (tone, mark) = badge(order.verdict());
        let tone = if order.flags.is_empty() { tone } else { Tone::Doubt };
        let mut heading =
            Line::default().badge(tone, mark).plain(format!(" {position}. {}", self.trade(order)));
        if order.verdict() != Verdict::Match {
            heading = heading.plain("  ").badge(tone, order.verdict().title());
        }
        let published = order.published().map(|wei| self.cap(order, Some(wei)));
        let mut caps = Line::from("Published: ")
            .strong(published.unwrap_or_else(|| "none".to_owned()))
            .plain(". Expected: ")
            .strong(self.cap(order, order.expected()));
        if let Some(regime) = regime(order) {
            caps = caps.plain(format!(", which is {regime}"));
        }
        let caps = caps.plain(".");
        let detail = self.needs_explaining(order).then(|| self.detail(order).into_owned());
        let notes = detail.into_iter().chain(self.candidates(order)).map(Block::note);
        Item::new(
            heading,
            [Block::Code(uid(order)), Block::Paragraph(caps)].into_iter().chain(notes),
        )
    }

    /// The report with at most `shown` orders.
    fn document(&self, shown: usize, evidence: &[Citation]) -> Document {
        let overall = self.overall();
        let verdict = Block::verdict(badge(overall).0, overall.title(), self.headline());
        let warnings =
            self.warnings().into_iter().map(|it| Block::warning(format!("Warning: {it}.")));
        let mut facts = Facts::default();
        facts.add("Assumed", self.assumptions());
        facts.add("Caps set by", self.regimes());
        facts.add("Retained", self.retained());
        let orders = self.worst_first().into_iter().take(shown);
        let orders = Block::items(orders.map(|(position, order)| self.order(position, order)));
        let left_out = left_out(self.summary.orders, shown).map(Block::note);
        let subtitle = format!(
            "A cap is the most that a winning solver pays if it fails to settle the order. Replayed {}.",
            readable_time(&self.generated_at)
        );
        Document::new(self.title(), subtitle)
            .with(Section::untitled(
                [verdict].into_iter().chain(warnings).chain([Block::Facts(facts)]),
            ))
            .with(Section::new("Orders, problems first", [orders]))
            .with(Section::untitled(left_out))
            .closed(&self.limits(), &self.reproduce(), evidence)
    }

    /// The report for a terminal. It lists 40 orders, problems first.
    pub fn to_text(&self, terminal: Terminal) -> String {
        // A terminal shows no evidence, and citing it would hash megabytes.
        self.document(ORDERS_IN_TEXT, &[]).to_text(terminal)
    }

    /// The report as one HTML file that loads nothing. It lists 500 orders, problems first.
    pub fn to_html(&self) -> String {
        self.document(ORDERS_IN_HTML, &self.citations()).to_html()
    }

    /// The content of [`Self::to_html`], for a page that has the report stylesheet.
    pub fn to_html_fragment(&self) -> String {
        self.document(ORDERS_IN_HTML, &self.citations()).to_html_fragment()
    }
}
