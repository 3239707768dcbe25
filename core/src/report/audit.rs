//! Lists of settlements: a batch's tally, an audit, and a watch's lines.

use std::cmp::Reverse;

use alloy_primitives::B256;

use super::document::{Block, Document, Item, Line, Section, Tone};
use super::page::explorer_link;
use super::terminal::{DIM, PLAIN, Screen, Terminal};
use crate::audit::row::TradeRow;
use crate::audit::{Audit, Event, EventKind, Row, Scope, Tally, Win};
use crate::certify::Verdict;
use crate::text::amount::UNKNOWN;
use crate::text::{count, readable_time, short};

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

    /// Why it is no PASS, if it is none, and then each of its warnings.
    fn remarks(&self) -> impl Iterator<Item = &str> {
        let gravest = self.flagged.iter().find(|flag| Some(flag.verdict) == self.verdict);
        let concern = self.error.as_deref().or(gravest.map(|flag| flag.detail.as_str()));
        concern.into_iter().chain(self.warnings.iter().map(|warning| warning.sentence.as_str()))
    }

    fn badge(&self) -> (Tone, String) {
        match self.verdict {
            Some(verdict) => (verdict.tone(), verdict.marked()),
            None => (Tone::Doubt, "! ERROR".to_owned()),
        }
    }

    /// The row in a list of settlements. `link` gives the address of a transaction's page.
    fn item(&self, link: &dyn Fn(B256) -> String) -> Item {
        let (tone, label) = self.badge();
        let trades = self.trades_in_brief();
        let trades = if trades.is_empty() { "No trades to show".to_owned() } else { trades };
        let heading = Line::default().badge(tone, label).plain(" ");
        let heading = match self.tx_hash {
            Some(hash) => heading.link(trades, link(hash)),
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
            _ => row.badge(),
        };
        let block = row.block_number.map_or(UNKNOWN.to_owned(), |block| block.to_string());
        let place = format!("{block:>9}  {}  ", row.tx_hash().as_deref().unwrap_or(UNKNOWN));
        let what = match self.kind {
            EventKind::Settlement => row.trades_in_brief(),
            EventKind::Dropped => "taken off the chain by a reorganisation".to_owned(),
            EventKind::Moved => "moved to this block by a reorganisation".to_owned(),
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
    fn warning_counts(&self) -> impl Iterator<Item = Block> {
        self.warnings.iter().map(|(kind, rows)| {
            Block::warning(format!(
                "Warning: {} in {}.",
                kind.replace('_', " "),
                count(*rows, "settlement")
            ))
        })
    }

    fn money(&self) -> impl Iterator<Item = Section> {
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
            "In {} seen: {} and {} with no settlement on record.",
            count(self.auctions_seen(), "auction"),
            count(self.late_rows().count(), "late win"),
            count(unsettled.len(), "win"),
        );
        let lines = self
            .late_rows()
            .filter_map(late)
            .chain(unsettled.iter().map(|win| format!("Unsettled: {}", win.describe())));
        matches!(self.scope, Scope::Solver(_))
            .then(|| Section::new("Wins", [Block::paragraph(heading), Block::list(lines)]))
    }

    fn verdict(&self) -> Block {
        let tally = &self.tally;
        let all = count(self.rows().count(), "settlement");
        let violations = tally.count(Verdict::Violation);
        let (tone, sentence) = if violations > 0 {
            (Tone::Bad, format!("{violations} of {all} broke a rule."))
        } else if tally.count(Verdict::Uncertain) + tally.errors() > 0 {
            let doubt = "but not everything could be confirmed";
            (Tone::Doubt, format!("No rule is shown to be broken in {all}, {doubt}."))
        } else if tally.certified > 0 {
            (Tone::Good, format!("{all} passed every check."))
        } else {
            (Tone::Info, "No settlement was found.".to_owned())
        };
        Block::verdict(tone, "", sentence)
    }

    /// With `link`, it lists every settlement and links it there, in place of counting the checks
    /// that were flagged.
    fn document(&self, link: Option<&dyn Fn(B256) -> String>) -> Document {
        let rows = link.map(|link| Block::items(self.rows().rev().map(|row| row.item(link))));
        let overview = match link {
            Some(_) => vec![Block::paragraph(self.tally.counts())],
            None => self.tally.overview(),
        };
        Document::new("Audit", self.title())
            .with(Section::untitled(
                [self.verdict()].into_iter().chain(overview).chain(self.tally.warning_counts()),
            ))
            .with_all(self.tally.money())
            .with_all(self.wins())
            .with(Section::new("Settlements, newest first", rows))
            .with(Section::new("Not covered", [Block::list(self.not_covered())]))
    }

    /// The summary, without the rows.
    pub fn to_text(&self, terminal: Terminal) -> String {
        self.document(None).to_text(terminal)
    }

    /// The audit as one HTML file, with no scripts and nothing to load.
    pub fn to_html(&self) -> String {
        self.document(Some(&|tx| explorer_link(self.network, tx))).to_html()
    }

    /// The same without a document around it, for a page. Each row links to `?net=&tx=`.
    pub fn to_html_fragment(&self) -> String {
        self.document(Some(&|tx| format!("?net={}&tx={tx}", self.network))).to_html_fragment()
    }
}
