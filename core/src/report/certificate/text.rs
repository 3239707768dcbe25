//! A certificate in a terminal.

use anstyle::Style;

use super::lead::Remedy;
use super::shares::Share;
use crate::certify::finding::Finding;
use crate::certify::ledger::Entry;
use crate::certify::money::Money;
use crate::certify::{Certificate, Verdict};
use crate::report::Terminal;
use crate::report::terminal::{BOLD, DIM, PLAIN, Screen};
use crate::report::tone::Tone;
use crate::report::trader::SOLVER;
use crate::text::{count, short};

/// Without `-v`, an order's other fills are cut off here.
const FILLS_SHOWN: usize = 5;

fn row(screen: &mut Screen, label: &str, style: Style, text: &str) {
    screen.entry(&[(DIM, &format!("  {label:<13}"))], style, text);
}

fn finding(screen: &mut Screen, finding: &Finding) {
    let verdict = finding.verdict;
    let id = format!(" {:<25}", finding.check.id());
    let style = if verdict == Verdict::Info { DIM } else { PLAIN };
    screen.entry(
        &[(PLAIN, "  "), (verdict.tone().style(), verdict.tone().glyph()), (style, &id)],
        style,
        &finding.detail,
    );
}

impl Certificate {
    /// The certificate as lines of text. `verbose` adds each order's prices, terms and addresses.
    pub fn to_text(&self, terminal: Terminal, verbose: bool) -> String {
        let mut screen = Screen::new(terminal);
        let is_order_asked = self.subject.order_uid.is_some();
        if is_order_asked {
            self.lead_text(&mut screen);
        }
        screen.entry(
            &[(self.overall.tone().style(), &format!("{}  ", self.overall.marked()))],
            BOLD,
            &self.summary,
        );
        for cause in self
            .checks
            .iter()
            .filter(|cause| cause.verdict == self.overall && self.overall != Verdict::Pass)
            .take(1)
        {
            screen.entry(&[(PLAIN, "  ")], PLAIN, &cause.detail);
        }
        if !is_order_asked {
            self.lead_text(&mut screen);
        }
        for warning in &self.warnings {
            screen.entry(&[(Tone::Doubt.style(), "! ")], PLAIN, &warning.sentence);
        }
        if let Some(Remedy { cost, advice, command }) = self.remedy() {
            screen.gap();
            screen.entry(
                &[(BOLD, "What to do  ")],
                PLAIN,
                &format!("{cost} {advice} This writes the file:"),
            );
            screen.unbroken(&[(PLAIN, "  "), (PLAIN, &command)]);
        }
        screen.gap();
        self.place_text(&mut screen);
        self.other_fills_text(&mut screen, verbose);
        for entry in self.receipts() {
            screen.gap();
            self.receipt_text(&mut screen, entry, verbose);
        }

        screen.gap();
        screen.entry(&[(BOLD, "Checks  ")], PLAIN, &self.tally());
        self.checks.iter().for_each(|check| finding(&mut screen, check));
        if !self.not_verifiable.is_empty() {
            screen.gap();
            screen.line(BOLD, "Not verified");
            self.not_verifiable.iter().for_each(|note| screen.entry(&[(DIM, "  - ")], DIM, note));
        }
        screen.gap();
        let own: Vec<&str> = self.custom_endpoints.iter().map(String::as_str).collect();
        let own =
            if own.is_empty() { String::new() } else { format!(", using {}", own.join(", ")) };
        screen.line(
            DIM,
            &format!("From {}{own}. To repeat it:", count(self.evidence.len(), "response")),
        );
        screen.unbroken(&[(PLAIN, "  "), (PLAIN, &self.reproduce)]);
        let version = self.tool_version;
        let schema = self.schema_version;
        let chain = self.subject.chain_id;
        screen.line(
            DIM,
            &format!(
                "cowitness {version}, schema {schema}, {} (chain {chain}). {}",
                self.network(),
                crate::DISCLAIMER
            ),
        );
        screen.finish()
    }

    fn lead_text(&self, screen: &mut Screen) {
        let Some(outcome) = self.main_outcome() else { return };
        let tone = self.tone_of(outcome);
        screen.entry(&[(tone.style(), tone.glyph()), (PLAIN, " ")], BOLD, &outcome.sentence);
        if let Some(cost) = self.whole_cost(outcome.uid) {
            screen.entry(&[(PLAIN, "  ")], PLAIN, &cost);
        }
    }

    fn place_text(&self, screen: &mut Screen) {
        row(screen, "Transaction", PLAIN, &self.tx_hash());
        row(screen, "On", PLAIN, &self.place());
        if let Some((name, address)) = self.solver() {
            let name = name.map_or_else(String::new, |name| format!("{name}, "));
            row(screen, "Solver", PLAIN, &format!("{name}{address}: {SOLVER}"));
        }
    }

    fn other_fills_text(&self, screen: &mut Screen, verbose: bool) {
        let others: Vec<_> = self
            .subject
            .order_fills
            .iter()
            .filter(|fill| fill.tx_hash != self.subject.tx_hash)
            .collect();
        let shown = if verbose { others.len() } else { FILLS_SHOWN };
        for (index, fill) in others.iter().take(shown).enumerate() {
            let block =
                fill.block_number.map_or(String::new(), |number| format!(" (block {number})"));
            row(
                screen,
                if index == 0 { "Other fills" } else { "" },
                PLAIN,
                &format!("{}{block}", fill.tx_hash),
            );
        }
        if others.len() > shown {
            row(screen, "", DIM, &format!("and {} more; -v lists all", others.len() - shown));
        }
    }

    fn receipt_text(&self, screen: &mut Screen, entry: &Entry, verbose: bool) {
        let is_asked = self.ledger.len() > 1 && self.subject.order_uid == Some(entry.uid);
        let note = format!(
            "  {}{}",
            short(entry.uid),
            if is_asked { ", the order asked about" } else { "" }
        );
        screen.entry(&[(BOLD, &entry.heading())], DIM, &note);
        if let Some(outcome) = self.side_outcome(entry) {
            row(screen, "Outcome", PLAIN, &outcome.sentence);
        }
        row(screen, "Sold", BOLD, &entry.sold());
        row(screen, "Received", BOLD, &entry.received());
        let particulars = if verbose { entry.particulars() } else { Vec::new() };
        for (label, text) in entry.terms().iter().chain(&particulars) {
            row(screen, label, PLAIN, text);
        }
        if let Some(money) = entry.traders_money() {
            self.money_text(screen, entry, money);
        }
    }

    fn money_text(&self, screen: &mut Screen, entry: &Entry, money: &Money) {
        for (index, text) in money.against_quote().iter().enumerate() {
            row(screen, if index == 0 { "Quote" } else { "" }, PLAIN, text);
        }
        if let Some(text) = money.against_gas(self.network()) {
            row(screen, "Gas", PLAIN, &text);
        }
        for (index, (solver, offer)) in money.rivals(&self.names).iter().enumerate() {
            row(
                screen,
                if index == 0 { "Rival bids" } else { "" },
                PLAIN,
                &format!("{solver}: {offer}"),
            );
        }
        screen.line(PLAIN, "  Where your money went");
        let shares = money.shares(self.network());
        let widest = |width: &dyn Fn(&Share) -> usize| shares.iter().map(width).fold(0, usize::max);
        let labels = widest(&|share| share.label.len());
        let amounts =
            widest(&|share| share.amount.as_ref().map_or(0, |amount| amount.chars().count()));
        let worths = widest(&|share| share.worth.as_ref().map_or(0, |worth| worth.chars().count()));
        for share in &shares {
            let text = match &share.amount {
                Ok(amount) => {
                    let worth = share.worth.as_deref().unwrap_or("");
                    let percent = share
                        .of_trade
                        .as_ref()
                        .map_or(String::new(), |it| format!("{it} of the trade"));
                    let worth =
                        if worths == 0 { String::new() } else { format!("{worth:<worths$}  ") };
                    format!("{amount:<amounts$}  {worth}{percent}").trim_end().to_owned()
                }
                Err(reason) => format!("not computable: {reason}"),
            };
            screen.entry(&[(DIM, &format!("    {:<labels$}  ", share.label))], PLAIN, &text);
        }
        let caveat = money.caveat(entry, self.network());
        if !caveat.is_empty() {
            screen.entry(&[(PLAIN, "    ")], DIM, &caveat);
        }
    }
}
