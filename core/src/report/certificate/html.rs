//! A certificate as HTML.

use alloy_primitives::B256;
use maud::{Markup, html};

use super::receipt::{Row, Share};
use crate::certify::finding::{Basis, Check, Finding};
use crate::certify::ledger::Entry;
use crate::certify::money::Money;
use crate::certify::{Certificate, Verdict};
use crate::report::page::document;
use crate::text::{count, short};

impl Verdict {
    /// The class that colours it.
    pub(crate) fn tone(self) -> &'static str {
        match self {
            Self::Pass => "good",
            Self::Violation => "bad",
            Self::Uncertain => "doubt",
            Self::Info => "info",
        }
    }
}

impl Certificate {
    /// The certificate as one HTML file, with no scripts and nothing to load.
    pub fn to_html(&self) -> String {
        let title = format!("{}: settlement {}", self.overall, short(self.subject.tx_hash));
        let content =
            html! { h1 { "Settlement certificate" } (self.markup(&|tx| self.explorer_link(tx))) };
        document(&title, &content)
    }

    /// The same without a document around it, for a page. Other fills link to `?net=&tx=&order=`.
    pub fn to_html_fragment(&self) -> String {
        let order = self.subject.order_uid.map(|uid| format!("&order={uid}")).unwrap_or_default();
        self.markup(&|tx| format!("?net={}&tx={tx}{order}", self.network())).into_string()
    }

    fn explorer_link(&self, tx: B256) -> String {
        format!("https://{}/tx/{tx}", self.network().chain().explorers.first().unwrap_or(&""))
    }

    fn markup(&self, link_to_fill: &dyn Fn(B256) -> String) -> Markup {
        let subject = &self.subject;
        let is_context = |finding: &&Finding| finding.verdict == Verdict::Info;
        let mut judged: Vec<_> =
            self.checks.iter().filter(|finding| !is_context(finding)).collect();
        judged.sort_by_key(|finding| std::cmp::Reverse(finding.verdict));
        let context =
            self.checks.iter().filter(is_context).filter(|finding| finding.check != Check::Ledger);
        let others: Vec<_> =
            subject.order_fills.iter().filter(|fill| fill.tx_hash != subject.tx_hash).collect();
        html! {
            section.banner.(self.overall.tone()) data-verdict=(self.overall) {
                strong { span aria-hidden="true" { (self.overall.glyph()) " " } (self.overall) }
                p { (self.summary) }
                @if let Some(cause) = judged.first().filter(|cause| cause.verdict != Verdict::Pass) {
                    p { (cause.detail) }
                }
                p.soft { "Checks: " (self.tally()) }
            }
            @for warning in &self.warnings { p.banner.doubt { (warning) } }
            dl.facts.card {
                dt { "Transaction" }
                dd { a href=(self.explorer_link(subject.tx_hash)) rel="noreferrer" { code { (subject.tx_hash) } } }
                dt { "On" } dd { (self.place()) }
                @if let Some(solver) = subject.solver { dt { "Solver" } dd { code { (format!("{solver:#x}")) } } }
                @if !others.is_empty() {
                    dt { "Other fills" }
                    dd { @for fill in others {
                        p { a href=(link_to_fill(fill.tx_hash)) rel="noreferrer" { code { (short(fill.tx_hash)) } }
                            @if let Some(block) = fill.block_number { " in block " (block) } }
                    } }
                }
                @if !self.custom_endpoints.is_empty() {
                    dt { "Custom endpoints" }
                    dd { (self.custom_endpoints.iter().cloned().collect::<Vec<_>>().join(", ")) }
                }
            }
            @if !self.ledger.is_empty() {
                h2 { @if self.ledger.len() == 1 { "Receipt" } @else { "Receipts" } }
                @for entry in self.receipts() { (self.receipt(entry)) }
            }
            h2 { "Checks" }
            ul.rows.card { @for finding in judged { (check(finding)) } }
            @if context.clone().next().is_some() {
                details.card { summary { "For information" } ul.rows { @for finding in context { (check(finding)) } } }
            }
            @if !self.not_verifiable.is_empty() {
                h2 { "Not verified" }
                ul.rows.card { @for note in &self.not_verifiable { li { (note) } } }
            }
            (self.evidence_markup())
        }
    }

    fn receipt(&self, entry: &Entry) -> Markup {
        html! {
            article.card {
                h3 { (entry.heading()) @if self.ledger.len() > 1 && self.subject.order_uid == Some(entry.uid) {
                    " " span.badge.info { "the order asked about" }
                } }
                div.swap {
                    p { span.soft { "Sold" } b { (entry.sold()) } }
                    p { span.soft { "Received" } b { (entry.received()) } }
                }
                (facts(entry.terms()))
                @if let Some(money) = &entry.money { (self.money(money)) }
                details.more { summary { "Order details" } (facts(entry.particulars())) }
            }
        }
    }

    fn money(&self, money: &Money) -> Markup {
        let (shares, rivals) = (money.shares(self.network()), money.rivals());
        let has_native = shares.iter().any(|share| share.native.is_some());
        html! {
            h4 { "Where your money went" }
            (bar(&shares))
            table.shares { tbody { @for share in &shares { tr {
                th scope="row" { span.swatch.{ "series-" (share.series) } {} (share.label) }
                @match &share.amount {
                    Ok(amount) => {
                        td.number { (amount) @if has_native { br; span.soft { @if let Some(native) = &share.native { "≈ " (native) } } } }
                        td.number { (share.percent()) }
                    }
                    Err(reason) => td.soft colspan="2" { "Not computable: " (reason) }
                }
            } } } }
            p.soft { (money.caveat()) }
            @if let Some(quote) = money.against_quote() { h4 { "Against the quote" } p { (quote) "." } }
            @if !rivals.is_empty() {
                h4 { "Best rival bids" }
                dl.facts { @for (solver, offer) in rivals { dt { code { (solver) } } dd { (offer) } } }
            }
        }
    }

    fn evidence_markup(&self) -> Markup {
        html! {
            h2 { "Evidence" }
            details.card {
                summary { (count(self.evidence.len(), "response"))
                    @if let Some(last) = self.evidence.iter().map(|cited| &cited.fetched_at).max() {
                        ", fetched " (last.replace('T', " ").replace('Z', " UTC"))
                    } }
                ul.rows { @for cited in &self.evidence { li {
                    b { (cited.kind) } " " span.soft { (cited.bytes) " bytes" }
                    p.soft { code { (cited.reference) } }
                    p.soft { "SHA-256 " code { (cited.sha256) } }
                } } }
            }
            p.soft { "To repeat it: " code { (self.reproduce) } }
        }
    }
}

fn facts(rows: Vec<Row>) -> Markup {
    html! { dl.facts { @for (label, text) in rows {
        dt { (label) }
        dd { @match text.split_once(' ').unwrap_or((&text, "")) {
            (id, rest) if id.starts_with("0x") => { code { (id) } " " (rest) }
            _ => (text)
        } }
    } } }
}

/// The table beside it says the same in words.
fn bar(shares: &[Share]) -> Markup {
    let starts = shares.iter().scan(0, |end, share| {
        *end += share.permille;
        Some(*end - share.permille)
    });
    html! { @if shares.iter().any(|share| share.permille > 0) {
        svg.bar viewBox="0 0 1000 10" preserveAspectRatio="none" aria-hidden="true" {
            @for (share, start) in shares.iter().zip(starts) {
                rect.{ "series-" (share.series) } x=(start) width=(share.permille) height="10" {}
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
            div.titled {
                h3 { (title) }
                span.badge.(finding.verdict.tone()) { span aria-hidden="true" { (finding.verdict.glyph()) " " } (finding.verdict) }
            }
            p { (finding.detail) }
            p.soft { (meaning) " Rests on: " (bases.collect::<Vec<_>>().join(", ")) ". " code { (finding.check.id()) } }
        }
    }
}
