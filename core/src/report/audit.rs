//! Lists of settlements: a batch's tally, an audit, and a watch's lines.

use std::cmp::Reverse;

use alloy_primitives::B256;

use super::document::{Block, Document, Item, Line, Section, Tone};
use super::page::explorer_link;
use super::terminal::{DIM, PLAIN, Screen, Terminal};
use crate::audit::row::{TradeRow, warning_in_words};
use crate::audit::{Audit, Event, EventKind, Row, Scope, Tally, Win};
use crate::certify::Verdict;
use crate::certify::best_price::price_check::PriceOutcome;
use crate::protocol::network::Network;
use crate::protocol::order::OrderUid;
use crate::text::amount::Coin;
use crate::text::amount::UNKNOWN;
use crate::text::{count, readable_time, short};

const TRADES_SHOWN: usize = 2;

/// Where a settlement's link leads.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Links {
    ToExplorer,
    /// To its certificate, on the page that shows the report.
    WithinPage,
}

impl Links {
    pub(super) fn to(self, network: Network, tx: B256, order: Option<OrderUid>) -> String {
        match (self, order) {
            (Self::ToExplorer, _) => explorer_link(network, tx),
            (Self::WithinPage, None) => format!("?net={network}&tx={tx}"),
            (Self::WithinPage, Some(order)) => format!("?net={network}&tx={tx}&order={order}"),
        }
    }
}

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

    /// Why it is no PASS, if it is none, each of its warnings, and any price that was left open.
    fn remarks(&self) -> impl Iterator<Item = &str> {
        let gravest = self.flagged.iter().find(|flag| Some(flag.verdict) == self.verdict);
        let concern = self.error.as_deref().or(gravest.map(|flag| flag.detail.as_str()));
        let prices = self.trades.iter().filter_map(|trade| trade.best_price.as_ref());
        let open_prices = prices.filter_map(|check| match check.outcome {
            PriceOutcome::Uncertain => Some(check.sentence.as_str()),
            PriceOutcome::NotChecked => Some("Its price could not be compared with public pools."),
            PriceOutcome::Meets | PriceOutcome::Below => None,
        });
        let warnings = self.warnings.iter().map(|warning| warning.sentence.as_str());
        concern.into_iter().chain(warnings).chain(open_prices)
    }

    fn badge(&self) -> (Tone, String) {
        match self.verdict {
            Some(verdict) => (verdict.tone(), verdict.marked()),
            None => (Tone::Doubt, "! ERROR".to_owned()),
        }
    }

    /// The order to show first on the settlement's page, unless the row counts several wallets' orders.
    fn own_order(&self) -> Option<OrderUid> {
        let first = self.trades.first()?.uid;
        self.trades.iter().all(|trade| trade.uid.owner() == first.owner()).then_some(first)
    }

    /// The row in a list of settlements.
    pub(super) fn item(&self, links: Links) -> Item {
        let (tone, label) = self.badge();
        let trades = self.trades_in_brief();
        let trades = if trades.is_empty() { "No trades to show".to_owned() } else { trades };
        let heading = Line::default().badge(tone, label).plain(" ");
        let heading = match self.network.zip(self.tx_hash) {
            Some((network, tx)) => heading.link(trades, links.to(network, tx, self.own_order())),
            None => heading.plain(trades),
        };
        let place = [
            self.block_time.as_deref().map(readable_time),
            self.block_number.map(|block| format!("block {block}")),
            self.tx_hash.map(short),
        ];
        let place = place.into_iter().flatten().collect::<Vec<_>>().join(", ");
        Item::new(heading, self.remarks().map(Block::paragraph).chain([Block::note(place)]))
    }
}

impl Event {
    /// The event as one line, and one more for its cause and for each warning.
    pub fn to_text(&self, terminal: Terminal) -> String {
        let mut screen = Screen::new(terminal);
        let row = &self.row;
        let (tone, label) = match self.kind {
            EventKind::Dropped => (Tone::Doubt, "! DROPPED".to_owned()),
            EventKind::Missed => (Tone::Bad, "! MISSED".to_owned()),
            EventKind::Slippage => (Tone::Doubt, "! SLIPPAGE".to_owned()),
            EventKind::Silent => (Tone::Doubt, "! SILENT".to_owned()),
            _ => row.badge(),
        };
        let block = row.block_number.map_or(UNKNOWN.to_owned(), |block| block.to_string());
        if matches!(self.kind, EventKind::Missed | EventKind::Slippage | EventKind::Silent) {
            let words: Vec<_> = row.summary.clone().into_iter().chain(row.tx_hash()).collect();
            let head = [(tone.style(), &*format!("{label:<12}")), (DIM, &*format!("{block:>9}  "))];
            screen.entry(&head, PLAIN, &words.join(" "));
            return screen.finish();
        }
        let place = format!("{block:>9}  {}  ", row.tx_hash().as_deref().unwrap_or(UNKNOWN));
        let what = match self.kind {
            EventKind::Dropped => "taken off the chain by a reorganisation".to_owned(),
            EventKind::Moved => "moved to this block by a reorganisation".to_owned(),
            _ => row.trades_in_brief(),
        };
        screen.entry(&[(tone.style(), &format!("{label:<12}")), (DIM, &place)], PLAIN, &what);
        for remark in row.remarks() {
            screen.entry(&[(PLAIN, "  ")], PLAIN, remark);
        }
        screen.finish()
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

    /// The counts, and a line for each check that was flagged, the most frequent first.
    fn overview(&self) -> Vec<Block> {
        let mut flagged: Vec<_> = self.flagged.iter().collect();
        flagged.sort_by_key(|(_, rows)| Reverse(**rows));
        let flagged = flagged.into_iter().map(|(flag, rows)| format!("{rows:>7}  {flag}"));
        [self.counts()].into_iter().chain(flagged).map(Block::paragraph).collect()
    }

    /// A line for each kind of warning.
    pub(super) fn warning_counts(&self) -> impl Iterator<Item = Block> {
        self.warnings.iter().map(|(kind, rows)| {
            Block::warning(format!(
                "Warning: {} in {}.",
                warning_in_words(kind),
                count(*rows, "settlement")
            ))
        })
    }

    pub(super) fn against_pools(&self) -> Option<Section> {
        self.best_price.as_ref().map(|prices| prices.section(None))
    }

    pub(super) fn money(&self) -> impl Iterator<Item = Section> {
        self.totals.iter().map(|(network, totals)| totals.section(*network))
    }

    /// The counts, the checks that were flagged most, and the totals.
    pub fn to_text(&self, terminal: Terminal) -> String {
        let estimated = (self.estimated_trades > 0).then(|| {
            let trades = count(self.estimated_trades, "trade");
            format!("The protocol and partner fees of {trades} are estimates.")
        });
        Document::default()
            .with(Section::untitled(self.overview().into_iter().chain(self.warning_counts())))
            .with_all(self.money())
            .with(Section::untitled(estimated.map(Block::note)))
            .to_text(terminal)
    }
}

impl Win {
    fn describe(&self, coin: Coin) -> String {
        let orders = count(self.orders.len(), "order");
        let due =
            format!("auction {}: {orders}, due by block {}", self.auction_id, self.deadline_block);
        let Some(detail) = &self.detail else { return due };
        let transaction = self.tx_hash.map_or_else(String::new, |hash| format!(" ({hash})"));
        format!("{due}; {detail}{transaction}. Penalty: {}", coin.fixed(self.penalty_wei))
    }
}

impl Audit {
    pub(super) fn title(&self) -> String {
        let others = self.parties.others().iter().map(|other| format!(", {other:#x}"));
        let others: String = others.collect();
        let whose = match self.scope {
            Scope::Everything => "All settlements".to_owned(),
            Scope::Owner(wallet) => format!("Trades of {wallet:#x}{others}"),
            Scope::Solver(solver) => format!("Settlements of solver {solver:#x}{others}"),
            Scope::Partner(partner) => format!("Trades with a fee for {partner:#x}"),
        };
        let blocks =
            self.blocks.map_or(String::new(), |it| format!(", blocks {} to {}", it.0, it.1));
        format!("{whose} on {}{blocks}", self.network.title())
    }

    /// For a solver: the count of late and unsettled wins, and a line on each.
    fn wins(&self) -> Option<Section> {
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
            "In {} seen: {} and {} not settled as bid.",
            count(self.auctions_seen(), "auction"),
            count(self.late_rows().count(), "late win"),
            count(unsettled.len(), "win"),
        );
        let lines = self.late_rows().filter_map(late).chain(
            unsettled
                .iter()
                .map(|win| format!("Unsettled: {}", win.describe(Coin::of(self.network)))),
        );
        matches!(self.scope, Scope::Solver(_))
            .then(|| Section::new("Wins", [Block::paragraph(heading), Block::list(lines)]))
    }

    fn verdict(&self) -> Block {
        let tally = &self.tally;
        let all = count(self.settlements, "settlement");
        let violations = tally.count(Verdict::Violation);
        let (tone, sentence) = if violations > 0 {
            (Tone::Bad, format!("{violations} of {all} broke a rule."))
        } else if tally.certified == 0 && !self.is_complete() {
            (Tone::Doubt, "Nothing could be checked.".to_owned())
        } else if tally.count(Verdict::Uncertain) > 0 || !self.is_complete() {
            let doubt = "but not everything could be confirmed";
            (Tone::Doubt, format!("No rule is shown to be broken in {all}, {doubt}."))
        } else if tally.certified > 0 {
            (Tone::Good, format!("{all} passed every check."))
        } else {
            (Tone::Info, "No settlement was found.".to_owned())
        };
        Block::verdict(tone, "", sentence)
    }

    /// With `links`, it lists every settlement, in place of counting the checks that were flagged.
    pub(super) fn sections(&self, links: Option<Links>) -> Vec<Section> {
        let rows = links.map(|links| Block::items(self.rows().rev().map(|row| row.item(links))));
        let overview = match links {
            Some(_) => vec![Block::paragraph(self.tally.counts())],
            None => self.tally.overview(),
        };
        let limit = self.limit.map(|limit| {
            Block::warning(format!(
                "Every figure here covers only the newest {}.",
                count(limit, "settlement")
            ))
        });
        let top = [self.verdict()].into_iter().chain(limit).chain(overview);
        let mut sections = vec![Section::untitled(top.chain(self.tally.warning_counts()))];
        sections.extend(self.tally.against_pools());
        sections.extend(self.tally.money());
        sections.extend(self.wins());
        sections.push(Section::new("Settlements, newest first", rows));
        sections.push(Section::new("Not covered", [Block::list(self.not_covered())]));
        sections
    }

    fn document(&self, links: Option<Links>) -> Document {
        Document::new("Audit", self.title()).with_all(self.sections(links))
    }

    /// The summary, without the rows.
    pub fn to_text(&self, terminal: Terminal) -> String {
        self.document(None).to_text(terminal)
    }

    /// The audit as one HTML file, with no scripts and nothing to load.
    pub fn to_html(&self) -> String {
        self.document(Some(Links::ToExplorer)).to_html()
    }

    /// The same without a document around it, for a page. Each row links to `?net=&tx=&order=`.
    pub fn to_html_fragment(&self) -> String {
        self.document(Some(Links::WithinPage)).to_html_fragment()
    }
}
