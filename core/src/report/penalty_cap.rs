//! A penalty-cap replay as text and as HTML.

use alloy_primitives::{Address, U256};
use anstyle::Style;
use maud::{Markup, html};

use super::page::document;
use super::terminal::{BAD, BOLD, DIM, DOUBTFUL, GOOD, PLAIN, Screen, Terminal};
use crate::penalty_cap::order::Replayed;
use crate::penalty_cap::{Report, Verdict};
use crate::text::{count, excerpt, readable_units, short};

const ORDERS_IN_TEXT: usize = 40;
const ORDERS_IN_HTML: usize = 500;

/// A verdict's mark, its colour and its CSS class.
fn look(verdict: Verdict) -> (&'static str, Style, &'static str) {
    match verdict {
        Verdict::Match => ("✓", GOOD, "good"),
        Verdict::Difference => ("≠", BAD, "bad"),
        Verdict::NoPublishedCap => ("·", DIM, "info"),
        Verdict::NotComputable => ("?", DOUBTFUL, "doubt"),
    }
}

fn wei(amount: Option<U256>) -> String {
    amount.map_or_else(|| "none".to_owned(), |amount| amount.to_string())
}

fn expected(order: &Replayed) -> Option<U256> {
    order.figures.as_ref()?.expected
}

fn uid(order: &Replayed) -> String {
    order.uid().map_or_else(|| "no uid".to_owned(), |uid| excerpt(uid, 114))
}

fn regime(order: &Replayed) -> Option<String> {
    let name: &str = order.regime()?.into();
    Some(if order.is_inferred() { format!("{name}, inferred") } else { name.to_owned() })
}

fn left_out(orders: usize, shown: usize) -> Option<String> {
    (orders > shown).then(|| {
        format!("{} left out; the JSON report has every one.", count(orders - shown, "more order"))
    })
}

impl Report {
    fn token_name(&self, token: Option<Address>) -> String {
        let Some(token) = token else { return "?".to_owned() };
        let symbol = self.tokens.0.get(&token).and_then(|token| token.symbol.0.as_deref());
        symbol.map_or_else(|| short(token), |symbol| excerpt(symbol, 16))
    }

    /// `sell WETH → USDC, volume 0.015 ETH`.
    fn trade(&self, replayed: &Replayed) -> String {
        let order = &replayed.order;
        let kind = excerpt(order.kind.0.as_deref().unwrap_or("?"), 10);
        let (sell, buy) = (self.token_name(order.sell_token.0), self.token_name(order.buy_token.0));
        let symbol = self.config.network.chain().native_symbol;
        let volume = replayed.figures.as_ref().and_then(|figures| figures.volume);
        let volume = volume
            .map_or("unknown".to_owned(), |wei| format!("{} {symbol}", readable_units(wei, 18)));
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
        let tried = tried.into_iter().filter_map(|(name, cap)| Some(format!("{} at {name}", cap?)));
        Some(format!("candidates: {}", tried.collect::<Vec<_>>().join(", ")))
    }

    fn retained(&self) -> Option<String> {
        let retained = self.reference.retained?;
        Some(format!(
            "auction {} last priced the reference token, for a bound of {} wei",
            retained.auction_id, retained.bound
        ))
    }

    /// The report for a terminal. It lists 40 orders, problems first.
    pub fn to_text(&self, terminal: Terminal) -> String {
        let mut screen = Screen::new(terminal);
        let overall = self.overall();
        screen.line(BOLD, &self.title());
        screen.entry(&[(look(overall).1, overall.name()), (PLAIN, "  ")], PLAIN, &self.headline());
        screen.entry(&[(DIM, "assumed:  ")], PLAIN, &self.assumptions());
        screen.entry(&[(DIM, "regimes:  ")], PLAIN, &self.regimes());
        if let Some(retained) = self.retained() {
            screen.entry(&[(DIM, "retained: ")], PLAIN, &retained);
        }
        for warning in self.warnings() {
            screen.entry(&[(DOUBTFUL, "warning:  ")], PLAIN, &warning);
        }
        screen.blank();
        for (position, order) in self.worst_first().into_iter().take(ORDERS_IN_TEXT) {
            self.order_text(&mut screen, position, order);
        }
        if let Some(note) = left_out(self.summary.orders, ORDERS_IN_TEXT) {
            screen.line(DIM, &note);
        }
        super::closing::text(screen, &self.limits(), &self.reproduce())
    }

    fn order_text(&self, screen: &mut Screen, position: usize, order: &Replayed) {
        let (mark, style, _) = look(order.verdict());
        let (indent, number) = ([(PLAIN, "    ")], format!(" {position}. "));
        screen.entry(&[(style, mark), (PLAIN, &number)], PLAIN, &self.trade(order));
        screen.unbroken(DIM, &format!("    {}", uid(order)));
        let regime = regime(order).map(|regime| format!(" [{regime}]")).unwrap_or_default();
        let caps = format!(
            "published {}, expected {}{regime}",
            wei(order.published()),
            wei(expected(order))
        );
        screen.entry(&indent, PLAIN, &caps);
        if self.needs_explaining(order) {
            screen.entry(&indent, PLAIN, &self.detail(order));
        }
        if let Some(candidates) = self.candidates(order) {
            screen.entry(&indent, DIM, &candidates);
        }
    }

    /// The report as one HTML file that loads nothing. It lists 500 orders, problems first.
    pub fn to_html(&self) -> String {
        document(&self.title(), &self.markup())
    }

    /// The content of [`Self::to_html`], for a page that has the report stylesheet.
    pub fn to_html_fragment(&self) -> String {
        self.markup().into_string()
    }

    fn markup(&self) -> Markup {
        let overall = self.overall();
        html! {
            h1 { (self.title()) }
            p.soft { "Replayed " (self.generated_at) ". Caps are in wei." }
            div.banner.(look(overall).2) { strong { (overall.name()) } p { (self.headline()) } }
            @for warning in self.warnings() { p.banner.doubt { "Warning: " (warning) "." } }
            div.card { dl.facts {
                dt { "Assumed" } dd { (self.assumptions()) }
                dt { "Regimes" } dd { (self.regimes()) }
                @if let Some(retained) = self.retained() { dt { "Retained" } dd { (retained) } }
            } }
            @if self.summary.orders > 0 {
                h2 { "Orders, problems first" }
                div.card { ul.rows {
                    @for (position, order) in self.worst_first().into_iter().take(ORDERS_IN_HTML) {
                        (self.order_markup(position, order))
                    }
                } }
            }
            @if let Some(note) = left_out(self.summary.orders, ORDERS_IN_HTML) { p.soft { (note) } }
            (super::closing::markup(&self.limits(), &self.reproduce(), &self.citations()))
        }
    }

    fn order_markup(&self, position: usize, order: &Replayed) -> Markup {
        let tone = if order.flags.is_empty() { look(order.verdict()).2 } else { "doubt" };
        html! {
            li {
                h3 { span.badge.(tone) { (order.verdict().name()) } " " (position) ". " (self.trade(order)) }
                p.soft { code { (uid(order)) } }
                p {
                    "Published " code { (wei(order.published())) } ", expected " code { (wei(expected(order))) }
                    @if let Some(regime) = regime(order) { " (" (regime) ")" }
                }
                @if self.needs_explaining(order) { p.soft { (self.detail(order)) } }
                @if let Some(candidates) = self.candidates(order) { p.soft { (candidates) } }
            }
        }
    }
}
