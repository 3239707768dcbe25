//! Lists of settlements: a batch's tally, an audit, and a watch's lines.

use std::cmp::Reverse;

use alloy_primitives::U256;
use maud::{Markup, html};

use super::page::document;
use super::terminal::{BOLD, DIM, DOUBTFUL, PLAIN, Screen, Terminal};
use crate::audit::row::{Split, TradeRow};
use crate::audit::tally::Totals;
use crate::audit::{Audit, Event, EventKind, Row, Scope, Tally, Win};
use crate::certify::Verdict;
use crate::fetch::tokens::Token;
use crate::protocol::network::Network;
use crate::text::{Decimal, count, short};

/// The totals of more tokens than this are left to the JSON.
const TOKENS_SHOWN: usize = 8;
const TRADES_SHOWN: usize = 2;

impl Row {
    fn trades_in_brief(&self) -> String {
        let mut trades: Vec<_> =
            self.trades.iter().take(TRADES_SHOWN).map(TradeRow::describe).collect();
        trades.extend(
            (self.trades.len() > TRADES_SHOWN)
                .then(|| format!("{} more", self.trades.len() - TRADES_SHOWN)),
        );
        if trades.is_empty() && self.verdict.is_some() {
            "no trades".to_owned()
        } else {
            trades.join("; ")
        }
    }

    /// Why it is no plain PASS.
    fn concern(&self) -> Option<&str> {
        let gravest = self.flagged.iter().find(|flag| Some(flag.verdict) == self.verdict);
        self.error.as_deref().or(gravest.map(|flag| flag.detail.as_str()))
    }
}

impl Event {
    /// The event as one line, and a second with its cause if it has one.
    pub fn to_text(&self, terminal: Terminal) -> String {
        let (mut screen, row) = (Screen::new(terminal), &self.row);
        let (style, label) = match (self.kind, row.verdict) {
            (EventKind::Dropped, _) => (DOUBTFUL, "! DROPPED".to_owned()),
            (_, Some(verdict)) => (verdict.style(), format!("{} {verdict}", verdict.glyph())),
            (_, None) => (DOUBTFUL, "! ERROR".to_owned()),
        };
        let place = format!(
            "{:>9}  {}  ",
            row.block_number.unwrap_or_default(),
            row.tx_hash().unwrap_or_default()
        );
        let what = match self.kind {
            EventKind::Settlement => row.trades_in_brief(),
            EventKind::Dropped => "taken off the chain by a reorganisation".to_owned(),
            EventKind::Moved => "moved to this block by a reorganisation".to_owned(),
        };
        screen.entry(&[(style, &format!("{label:<12}")), (DIM, &place)], PLAIN, &what);
        row.concern()
            .into_iter()
            .for_each(|concern| screen.entry(&[(PLAIN, "  ")], PLAIN, concern));
        screen.finish()
    }
}

fn amount(token: &Token, sum: Option<Decimal<U256>>) -> String {
    sum.map_or_else(|| "too large to add up".to_owned(), |sum| token.amount(sum.0))
}

impl Totals {
    /// For each destination: its name, its total in the chain's coin, and the tokens that make it up.
    fn lines(&self, network: Network) -> Vec<(&'static str, String, String)> {
        let line = |(index, (label, native))| {
            let sums = self
                .by_token
                .values()
                .filter_map(|totals| Some((&totals.token, *totals.atoms.parts().get(index)?)));
            let tokens: Vec<_> = sums
                .filter(|(_, sum): &(_, Option<Decimal<U256>>)| *sum != Some(Decimal(U256::ZERO)))
                .map(|(token, sum)| amount(token, sum))
                .collect();
            let tokens = if tokens.len() > TOKENS_SHOWN {
                count(tokens.len(), "token")
            } else {
                tokens.join(", ")
            };
            (label, amount(&Token::native(network), native), tokens)
        };
        Split::<()>::LABELS.into_iter().zip(self.native.parts()).enumerate().map(line).collect()
    }

    fn fees(&self) -> Option<Decimal<U256>> {
        let mut fees = self.native.parts().into_iter().skip(1);
        fees.try_fold(U256::ZERO, |sum, fee| sum.checked_add(fee?.0)).map(Decimal)
    }
}

impl Tally {
    fn counts(&self) -> String {
        let verdicts = [Verdict::Pass, Verdict::Uncertain, Verdict::Violation]
            .map(|verdict| format!("{} {verdict}", self.count(verdict)));
        format!(
            "{} certified: {}; {}",
            self.certified,
            verdicts.join(", "),
            count(self.errors(), "error")
        )
    }

    fn write(&self, screen: &mut Screen) {
        screen.line(BOLD, &self.counts());
        let mut flagged: Vec<_> = self.flagged.iter().collect();
        flagged.sort_by_key(|(_, rows)| Reverse(**rows));
        flagged.iter().for_each(|(flag, rows)| {
            screen.entry(&[(PLAIN, &format!("{rows:>7}  "))], PLAIN, flag)
        });
        for (network, totals) in &self.totals {
            screen.blank();
            screen.line(
                BOLD,
                &format!("Where the money went on {}, at each auction's prices", network.title()),
            );
            for (label, native, tokens) in totals.lines(*network) {
                let tokens = if tokens.is_empty() { tokens } else { format!("  ({tokens})") };
                screen.entry(&[(DIM, &format!("  {label:<15}")), (PLAIN, &native)], DIM, &tokens);
            }
            screen.entry(
                &[(DIM, &format!("  {:<15}", "All fees"))],
                BOLD,
                &amount(&Token::native(*network), totals.fees()),
            );
        }
    }

    /// The counts, the checks that were flagged most, and the totals.
    pub fn to_text(&self, terminal: Terminal) -> String {
        let mut screen = Screen::new(terminal);
        self.write(&mut screen);
        if self.incomplete_trades > 0 {
            screen.line(
                DIM,
                &format!(
                    "  The totals lack a figure for {}.",
                    count(self.incomplete_trades, "trade")
                ),
            );
        }
        screen.finish()
    }
}

impl Win {
    fn describe(&self) -> String {
        format!(
            "auction {}: {}, due by block {}",
            self.auction_id,
            count(self.orders.len(), "order"),
            self.deadline_block
        )
    }
}

impl Audit {
    fn title(&self) -> String {
        let whose = match self.scope {
            Scope::Everything => "All settlements".to_owned(),
            Scope::Owner(wallet) => format!("Trades of {wallet:#x}"),
            Scope::Solver(solver) => format!("Settlements of solver {solver:#x}"),
        };
        let blocks = self
            .blocks
            .map(|blocks| format!(", blocks {} to {}", blocks.0, blocks.1))
            .unwrap_or_default();
        format!("{whose} on {}{blocks}", self.network.title())
    }

    /// For a solver: the count of late and unsettled wins, and a line on each.
    fn wins(&self) -> Option<(String, Vec<String>)> {
        let late = |row: &Row| {
            let blocks = usize::try_from(row.late_by_blocks?).ok()?;
            Some(format!(
                "Late: auction {}, by {} ({})",
                row.auction_id?,
                count(blocks, "block"),
                short(row.tx_hash?)
            ))
        };
        let unsettled = self.unsettled_wins();
        let heading = format!(
            "In {} seen: {} and {} with no settlement on record",
            count(self.auctions_seen(), "auction"),
            count(self.late_rows().count(), "late win"),
            count(unsettled.len(), "win"),
        );
        let lines = self
            .late_rows()
            .filter_map(late)
            .chain(unsettled.iter().map(|win| format!("Unsettled: {}", win.describe())));
        matches!(self.scope, Scope::Solver(_)).then(|| (heading, lines.collect()))
    }

    /// The summary, without the rows.
    pub fn to_text(&self, terminal: Terminal) -> String {
        let mut screen = Screen::new(terminal);
        screen.line(BOLD, &self.title());
        self.tally.write(&mut screen);
        if let Some((heading, lines)) = self.wins() {
            screen.blank();
            screen.line(BOLD, &heading);
            lines.iter().for_each(|line| screen.entry(&[(PLAIN, "  ")], PLAIN, line));
        }
        screen.blank();
        screen.line(BOLD, "Not covered");
        self.not_covered().iter().for_each(|note| screen.entry(&[(DIM, "  - ")], DIM, note));
        screen.finish()
    }

    /// The audit as one HTML file, with no scripts and nothing to load.
    pub fn to_html(&self) -> String {
        let explorer = self.network.chain().explorers.first().unwrap_or(&"");
        document(&self.title(), &self.markup(&format!("https://{explorer}/tx/")))
    }

    /// The same without a document around it, for a page. Each row links to `?net=&tx=`.
    pub fn to_html_fragment(&self) -> String {
        self.markup(&format!("?net={}&tx=", self.network)).into_string()
    }

    fn markup(&self, link: &str) -> Markup {
        let tally = &self.tally;
        let tone = match () {
            () if tally.count(Verdict::Violation) > 0 => Verdict::Violation,
            () if tally.count(Verdict::Uncertain) + tally.errors() > 0 => Verdict::Uncertain,
            () if tally.certified > 0 => Verdict::Pass,
            () => Verdict::Info,
        };
        let all = count(self.rows().count(), "settlement");
        let headline = match tone {
            Verdict::Violation => format!("{} of {all} broke a rule.", tally.count(tone)),
            Verdict::Uncertain => format!(
                "No rule is shown to be broken in {all}, but not everything could be confirmed."
            ),
            Verdict::Pass => format!("{all} passed every check."),
            Verdict::Info => "No settlement was found.".to_owned(),
        };
        html! {
            h1 { "Audit" }
            p.soft { (self.title()) }
            section.verdict.(tone.tone()) {
                span.mark aria-hidden="true" { (tone.glyph()) }
                div {
                    p.lead { (headline) }
                    p { (tally.counts()) "." }
                }
            }
            @if let Some(totals) = tally.totals.get(&self.network) {
                h2 { "Where the money went" }
                div.card {
                    table.shares { tbody {
                        @for (label, native, tokens) in totals.lines(self.network) {
                            tr { th scope="row" { (label) } td.number { (native) " " span.soft { (tokens) } } }
                        }
                        tr { th scope="row" { b { "All fees" } } td.number { b { (amount(&Token::native(self.network), totals.fees())) } } }
                    } }
                    p.soft { "Each trade is valued at its own auction's prices. Network fees rest on the solvers' own prices." }
                }
            }
            @if let Some((heading, lines)) = self.wins() {
                h2 { "Wins" }
                div.card { p { (heading) "." } @for line in lines { p.soft { (line) } } }
            }
            @if self.rows().next().is_some() {
                h2 { "Settlements, newest first" }
                ul.rows.card.linked { @for row in self.rows().rev() { (row_markup(row, link)) } }
            }
            h2 { "Not covered" }
            ul.rows.card { @for note in self.not_covered() { li { (note) } } }
        }
    }
}

fn row_markup(row: &Row, link: &str) -> Markup {
    let (tone, label) = row.verdict.map_or(("doubt", "! ERROR".to_owned()), |verdict| {
        (verdict.tone(), format!("{} {verdict}", verdict.glyph()))
    });
    let trades = row.trades_in_brief();
    html! { li {
        div.titled {
            a href={ (link) (row.tx_hash().unwrap_or_default()) } rel="noreferrer" {
                @if trades.is_empty() { "No trades to show" } @else { (trades) }
            }
            span.badge.(tone) { (label) }
        }
        @if let Some(concern) = row.concern() { p { (concern) } }
        p.soft {
            @if let Some(time) = &row.block_time { (time.replace('T', " ").replace('Z', " UTC")) ", " }
            @if let Some(block) = row.block_number { "block " (block) ", " }
            @if let Some(hash) = row.tx_hash { code { (short(hash)) } }
        }
    } }
}
