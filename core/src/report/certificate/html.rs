//! A certificate as HTML.

use alloy_primitives::B256;
use maud::{Markup, html};

use super::lead::Remedy;
use super::receipt::Row;
use super::shares::Share;
use crate::OrderUid;
use crate::certify::finding::{Basis, Check, Finding};
use crate::certify::ledger::Entry;
use crate::certify::money::Money;
use crate::certify::{Certificate, Verdict};
use crate::report::page::{self, explorer_link};
use crate::report::trader::SOLVER;
use crate::text::{count, readable_time, short};

/// Where the markup is shown, which decides where its links lead.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Medium {
    File,
    Page,
}

impl Certificate {
    /// The certificate as one HTML file, with no scripts and nothing to load.
    pub fn to_html(&self) -> String {
        let title = format!("{}: settlement {}", self.overall, short(self.subject.tx_hash));
        page::file(&title, &self.markup(Medium::File))
    }

    /// The same without a document around it, for a page. Other fills link to `?net=&tx=&order=`.
    pub fn to_html_fragment(&self) -> String {
        self.markup(Medium::Page).into_string()
    }

    /// The receipt of the order that was asked about, without the checks, for an app to embed. It
    /// has no scripts, styles or links. If no order was asked about, it holds every receipt.
    pub fn receipt_html_fragment(&self) -> String {
        let is_own = |uid: Option<OrderUid>| {
            uid.zip(self.subject.order_uid).is_none_or(|(it, asked)| it == asked)
        };
        let markup = html! {
            (self.lead_markup())
            @for warning in self.warnings.iter().filter(|it| is_own(it.order_uid)) {
                p.banner.doubt { (warning.sentence) }
            }
            (self.remedy_markup(Medium::File))
            @for entry in self.receipts().into_iter().filter(|entry| is_own(Some(entry.uid))) {
                (self.receipt(entry, Medium::File))
            }
            p.soft { "The whole settlement: " (self.overall) ". " (self.summary) " " (crate::DISCLAIMER) }
        };
        markup.into_string()
    }

    fn lead_markup(&self) -> Markup {
        html! { @if let Some(outcome) = self.main_outcome() {
            p.banner.outcome.(self.tone_of(outcome).class()) {
                b { (outcome.sentence) }
                @if let Some(cost) = self.whole_cost(outcome.uid) { br; (cost) }
            }
        } }
    }

    fn remedy_markup(&self, medium: Medium) -> Markup {
        html! { @if let Some(Remedy { cost, advice, command }) = self.remedy() {
            h2 { "What to do" }
            div.card {
                p { b { (cost) } }
                @match medium {
                    Medium::Page => p { (advice) " The Bundle button saves the file." },
                    Medium::File => { p { (advice) " This writes the file:" } p { code { (command) } } }
                }
            }
        } }
    }

    fn page_link(&self, tx: B256, order: OrderUid) -> String {
        format!("?net={}&tx={tx}&order={order}", self.network())
    }

    fn markup(&self, medium: Medium) -> Markup {
        let is_context = |finding: &&Finding| finding.verdict == Verdict::Info;
        let mut judged: Vec<_> =
            self.checks.iter().filter(|finding| !is_context(finding)).collect();
        judged.sort_by_key(|finding| std::cmp::Reverse(finding.verdict));
        let context =
            self.checks.iter().filter(is_context).filter(|finding| finding.check != Check::Ledger);
        html! {
            h1 { @if self.is_no_settlement() { "This is no CoW Protocol trade" } @else { "Settlement certificate" } }
            p.soft { (self.place()) }
            (self.lead_markup())
            (self.verdict_markup(judged.first().copied()))
            @for warning in &self.warnings { p.banner.doubt {
                @if medium == Medium::Page { (warning.without_flags()) } @else { (warning.sentence) }
            } }
            (self.remedy_markup(medium))
            (self.fills_markup(medium))
            @if !self.ledger.is_empty() {
                h2 { @if self.ledger.len() == 1 { "Receipt" } @else { "Receipts" } }
                @for entry in self.receipts() { (self.receipt(entry, medium)) }
            }
            h2 { "Checks" }
            ul.checks.card { @for finding in judged { (check(finding)) } }
            @if context.clone().next().is_some() {
                details.card {
                    summary { "For information" }
                    ul.checks { @for finding in context { (check(finding)) } }
                }
            }
            @if !self.not_verifiable.is_empty() {
                h2 { "Not verified" }
                ul.rows.card { @for note in &self.not_verifiable { li { (note) } } }
            }
            (self.evidence_markup())
        }
    }

    fn verdict_markup(&self, gravest: Option<&Finding>) -> Markup {
        let endpoints: Vec<_> = self.custom_endpoints.iter().map(String::as_str).collect();
        html! {
            section.verdict.(self.overall.tone().class()) data-verdict=(self.overall) {
                span.mark aria-hidden="true" { (self.overall.tone().glyph()) }
                div {
                    strong { (self.overall) }
                    p.lead { (self.summary) }
                    @if let Some(cause) = gravest.filter(|cause| cause.verdict != Verdict::Pass) {
                        p { (cause.detail) }
                    }
                    p.soft {
                        "Checks: " (self.tally()) "."
                        @if !endpoints.is_empty() {
                            " Custom endpoints were used: " (endpoints.join(", ")) "."
                        }
                    }
                }
            }
        }
    }

    fn fills_markup(&self, medium: Medium) -> Markup {
        let fills = &self.subject.order_fills;
        let this = self.subject.tx_hash;
        let link_to_fill = |tx| match (medium, self.subject.order_uid) {
            (Medium::Page, Some(order)) => self.page_link(tx, order),
            _ => explorer_link(self.network(), tx),
        };
        html! { @if fills.iter().any(|fill| fill.tx_hash != this) {
            h2 { "Fills of this order" }
            ul.chips { @for fill in fills {
                @let name = html! {
                    code { (short(fill.tx_hash)) }
                    @if let Some(block) = fill.block_number { " in block " (block) }
                };
                li { @if fill.tx_hash == this {
                    span aria-current="true" { (name) " (this one)" }
                } @else {
                    a href=(link_to_fill(fill.tx_hash)) rel="noreferrer" { (name) }
                } }
            } }
        } }
    }

    fn receipt(&self, entry: &Entry, medium: Medium) -> Markup {
        let may_have_other_fills = self.subject.order_uid != Some(entry.uid)
            && !entry.liquidity
            && entry.signed.as_ref().is_some_and(|signed| signed.partially_fillable);
        html! {
            article.card {
                h3 { (entry.heading()) @if self.ledger.len() > 1 && self.subject.order_uid == Some(entry.uid) {
                    " " span.badge.info { "the order asked about" }
                } }
                div.swap {
                    p { span.soft { "Sold " } b { (entry.sold()) } }
                    span.arrow aria-hidden="true" { "→" }
                    p { span.soft { "Received " } b { (entry.received()) } }
                }
                @if let Some(outcome) = self.side_outcome(entry) { p { (outcome.sentence) } }
                (facts(entry.terms()))
                @if may_have_other_fills && medium == Medium::Page {
                    p { a href=(self.page_link(self.subject.tx_hash, entry.uid)) { "List this order's fills" } }
                }
                @if let Some(money) = entry.traders_money() { (self.money(entry, money)) }
                details.more { summary { "Order details" } (facts(entry.particulars())) }
            }
        }
    }

    fn money(&self, entry: &Entry, money: &Money) -> Markup {
        let shares = money.shares(self.network());
        let quote = money.against_quote();
        let rivals = money.rivals(&self.names);
        html! {
            h4 { "Where your money went" }
            p.soft { "Each percentage is of the whole trade, before fees." }
            (bar(&shares))
            table.shares { tbody { @for share in &shares { tr {
                th scope="row" { @match share.color {
                    Some(color) => { span.swatch.(color.class()) {} (share.label) }
                    None => b { (share.label) }
                } }
                @match &share.amount {
                    Ok(amount) => {
                        td.number { (amount) @if let Some(worth) = &share.worth { " " span.soft { (worth) } } }
                        td.number { @if let Some(percent) = &share.of_trade { (percent) } }
                    }
                    Err(reason) => td.soft colspan="2" { "Not computable: " (reason) }
                }
            } } } }
            (facts(Vec::from_iter(money.against_gas(self.network()).map(|text| ("Gas", text)))))
            p.soft { (money.caveat(entry, self.network())) }
            @if let Some((quoted, results)) = quote.split_first() {
                h4 { "Against the quote" }
                dl.facts { dt { "Quote" } dd { (quoted) } @for result in results { dd { (result) } } }
            }
            @if !rivals.is_empty() {
                h4 { "Best rival bids" }
                dl.facts { @for (solver, offer) in rivals { dt { code { (solver) } } dd { (offer) } } }
            }
        }
    }

    fn evidence_markup(&self) -> Markup {
        let subject = &self.subject;
        html! {
            h2 { "Evidence" }
            dl.facts.card {
                dt { "Transaction" }
                dd data-copy=(subject.tx_hash) {
                    a href=(explorer_link(self.network(), subject.tx_hash)) rel="noreferrer" { code { (subject.tx_hash) } }
                }
                @if let Some((name, solver)) = self.solver() {
                    dt { "Solver" }
                    dd data-copy=(solver) {
                        @if let Some(name) = name { (name) ", " }
                        code { (solver) } " " span.soft { (SOLVER) }
                    }
                }
                dt { "To repeat it" } dd data-copy=(self.reproduce) { code { (self.reproduce) } }
            }
            details.card {
                summary { (count(self.evidence.len(), "response"))
                    @if let Some(last) = self.evidence.iter().map(|cited| &cited.fetched_at).max() {
                        ", fetched " (readable_time(last))
                    } }
                ul.rows { @for cited in &self.evidence { li {
                    b { (cited.kind) } " " span.soft { (cited.bytes) " bytes" }
                    p.soft { code { (cited.reference) } }
                    p.soft { "SHA-256 " code { (cited.sha256) } }
                } } }
            }
        }
    }
}

/// A page may offer to copy what `data-copy` holds.
fn facts(rows: Vec<Row>) -> Markup {
    html! { @if !rows.is_empty() { dl.facts { @for (label, text) in rows {
        dt { (label) }
        @match text.split_once(' ').unwrap_or((&text, "")) {
            (id, rest) if id.starts_with("0x") => dd data-copy=(id) { code { (id) } " " (rest) },
            _ => dd { (text) }
        }
    } } } }
}

/// The table beside it says the same in words.
fn bar(shares: &[Share]) -> Markup {
    let widths = shares.iter().filter_map(|share| share.color.zip(share.permille));
    let starts = widths.clone().scan(0, |end, (_, width)| {
        *end += width;
        Some(*end - width)
    });
    html! { @if widths.clone().any(|(_, width)| width > 0) {
        svg.bar viewBox="0 0 1000 10" preserveAspectRatio="none" aria-hidden="true" {
            @for ((color, width), start) in widths.clone().zip(starts) {
                rect.(color.class()) x=(start) width=(width) height="10" {}
            }
        }
    } }
}

fn check(finding: &Finding) -> Markup {
    let (title, meaning) = finding.check.explained();
    let bases = finding.rests_on.iter().map(|basis| match basis {
        Basis::Recomputed => "recomputed here",
        Basis::Chain => "read from the chain",
        Basis::Api => "reported by CoW's API",
    });
    html! {
        li data-check=(finding.check.id()) {
            details open[finding.verdict > Verdict::Info] {
                summary {
                    b { (title) } " "
                    span.badge.(finding.verdict.tone().class()) { span aria-hidden="true" { (finding.verdict.tone().glyph()) " " } (finding.verdict) }
                    " " span.detail { (finding.detail) }
                }
                dl.facts {
                    dt { "What it means" } dd { (meaning) }
                    dt { "Rests on" } dd { "What was " (bases.collect::<Vec<_>>().join(" and ")) "." }
                    dt { "Check" } dd { code { (finding.check.id()) } }
                }
            }
        }
    }
}
