//! A payout statement as text and as HTML.

mod by_day;
mod worst;

use alloy_primitives::{Address, I256};

use super::document::{Block, Document, Facts, Line, Section, Tone};
use super::terminal::Terminal;
use crate::payout::Statement;
use crate::payout::figures::{Account, as_signed, sum_known, wei};
use crate::payout::lines::{self, Basis};
use crate::protocol::payout::{PARTNER_CUT, after_cut};
use crate::scan::{Blocks, readable_moment};
use crate::text::amount::{self, Atoms, Coin};
use crate::text::{count, excerpt};

/// The most gaps that are spelt out. The JSON has all.
const MAX_GAPS: usize = 10;

const NOT_PUBLIC: [&str; 4] = [
    "The rate of COW to the native coin, which CoW takes from Dune's mean prices on the week's Monday.",
    "Whether the team owes a service fee, and the reward for its quotes.",
    "The hourly prices at which CoW values slippage, and the transactions that it leaves out.",
    "Prices that CoW corrects afterwards, auctions that it excludes, and periods without penalties.",
];

fn cow(atoms: impl Atoms) -> String {
    amount::of_token(atoms, Some(18), "COW")
}

fn label(name: &str) -> &str {
    match name {
        "performance" => "Performance",
        "penalties" => "of which penalties",
        "consistency" => "Consistency",
        "network_fees" => "Network fees",
        "slippage" => "Slippage",
        "gas" => "Gas paid",
        "service_fee" => "Service fee",
        "quote_rewards" => "Quote rewards",
        "profit" => "Profit",
        other => other,
    }
}

impl Statement {
    fn coin(&self) -> Coin {
        Coin::of(self.books.network)
    }

    fn title(&self) -> String {
        let labels: Vec<_> = self.books.solvers.iter().map(|it| self.names.label(*it)).collect();
        format!("Payout of {} on {}", labels.join(", "), self.books.network.title())
    }

    fn subtitle(&self) -> String {
        let period = self.books.period;
        let Blocks(first, last) = period.blocks;
        let [start, end] = period.times.map(readable_moment);
        let when = match period.week {
            Some(week) => format!("The week from Tuesday {}", readable_moment(week)),
            None => format!("From {start} to {end}"),
        };
        let auctions = usize::try_from(self.books.field.auctions).unwrap_or(usize::MAX);
        let auctions = count(auctions, &format!("{} auction", self.books.env));
        format!("{when}: blocks {first} to {last}, with {auctions}.")
    }

    fn top(&self) -> Section {
        let team = &self.figures.team;
        let missed = self.books.auctions.iter().flat_map(|row| &row.wins);
        let missed = missed.filter(|win| win.fate.is_missed()).count();
        let profit = self.coin().fixed(team.profit_wei);
        let mut sentence =
            format!("{}, {missed} missed. Estimated profit: {profit}.", count(team.wins, "win"));
        let verdict = if self.is_complete() {
            Block::verdict(Tone::Good, "COMPLETE", sentence)
        } else {
            sentence += " The totals leave out what is named below.";
            Block::verdict(Tone::Doubt, "PARTIAL", sentence)
        };
        let gaps = &self.books.gaps;
        let mut warnings: Vec<_> =
            gaps.iter().take(MAX_GAPS).map(|it| excerpt(&it.detail, 400)).collect();
        if gaps.len() > MAX_GAPS {
            warnings.push(format!("The JSON names {} more.", gaps.len() - MAX_GAPS));
        }
        if let Some(Blocks(first, last)) = self.books.period.shard_of {
            warnings.push(format!("This is one shard of blocks {first} to {last}. Merge them all with `cowitness payout --merge`."));
        }
        let is_absent = |it: &&Address| {
            self.books.field.auctions > 0 && !self.books.field.solvers.contains_key(*it)
        };
        warnings.extend(self.books.solvers.iter().filter(is_absent).map(|solver| {
            format!("{solver:#x} bid on no order that was executed. Is it the address that CoW's records name?")
        }));
        Section::untitled([verdict].into_iter().chain(warnings.into_iter().map(Block::warning)))
    }

    fn line(&self, line: &lines::Line) -> Line {
        let is_cost = matches!(line.name, "penalties" | "gas" | "service_fee");
        let signed =
            wei(line.wei).and_then(|wei| if is_cost { wei.checked_neg() } else { Some(wei) });
        let note = format!("  {}", line.note);
        match line.basis {
            Basis::NotPublic => Line::default().badge(Tone::Info, line.basis.words()).soft(note),
            basis => {
                let tone = if basis == Basis::Exact { Tone::Good } else { Tone::Doubt };
                let amount = Line::default().strong(self.coin().amount(signed)).plain("  ");
                amount.badge(tone, basis.words()).soft(note)
            }
        }
    }

    fn earnings(&self) -> Section {
        let team = &self.figures.team;
        let mut facts = Facts::default();
        for line in &self.figures.lines {
            facts.add(label(line.name), self.line(line));
            if line.name == "consistency" && team.consistency_in_market_wei != team.consistency_wei
            {
                let other = team.consistency_in_market_wei.map(|wei| self.coin().amount(wei));
                let other = other
                    .map(|it| format!("{it} if only orders in market count, as a revision has it"));
                facts.add_below(other.map(|text| Line::default().soft(text)));
            }
        }
        Section::new("Earnings", [Block::Facts(facts), Block::paragraph(self.fees_raised())])
    }

    /// What the team's settlements raised for others, which caps its rewards.
    fn fees_raised(&self) -> Option<Line> {
        let settled = || self.books.transactions.iter().filter(|row| row.may_settle());
        settled().next()?;
        let protocol = sum_known(settled().map(|row| as_signed(row.protocol_fees_wei)))?;
        let at_least =
            if settled().all(|it| it.protocol_fees_wei.is_some()) { "" } else { "at least " };
        let mut text = format!(
            "Your settlements raised {at_least}{} for the protocol",
            self.coin().fixed(protocol)
        );
        let partners = sum_known(settled().map(|row| as_signed(row.partner_fees_wei)));
        if let Some(partners) = wei(partners).filter(|wei| !wei.is_zero()) {
            let [all, kept] = [Some(partners), after_cut(partners, PARTNER_CUT).ok()];
            let [all, kept] = [all, kept].map(|wei| self.coin().fixed(wei));
            text += &format!(", and {all} for partners, who get {kept} at the usual cut");
        }
        Some(Line::default().soft(text + "."))
    }

    fn due(&self) -> Section {
        let team = &self.figures.team;
        let mut facts = Facts::default();
        facts.add(&format!("In {}", self.coin().symbol), self.coin().amount(team.due_native_wei));
        let in_cow = match (team.due_cow, self.books.terms.cow_rate) {
            (None, None) => {
                format!("not public: give --cow-rate, the COW that 1 {} buys", self.coin().symbol)
            }
            (due, Some(rate)) => {
                format!("{}, at {rate} COW for 1 {}", cow(due), self.coin().symbol)
            }
            (due, None) => cow(due),
        };
        facts.add("In COW", in_cow);
        facts.add("For quotes", self.figures.quote_cow.map(cow));
        let overdraft = team.overdraft_wei.filter(|wei| !wei.0.is_zero());
        facts.add(
            "You owe",
            overdraft.map(|wei| format!("{}, as an overdraft", self.coin().amount(wei))),
        );
        let fee =
            if self.books.terms.service_fee.is_none() { ", before any service fee" } else { "" };
        let note = format!(
            "Estimated{fee}. Rewards are paid in COW, and network fees and slippage in the native coin. A loss in one is taken from the other."
        );
        Section::new("Due", [Block::Facts(facts), Block::note(note)])
    }

    fn paid(&self) -> Option<Section> {
        let payment = self.books.payment.as_ref()?;
        let difference = self.figures.paid_less_due.as_ref()?;
        let row = |name: &str, amounts: [Option<I256>; 3]| {
            [name.to_owned()].into_iter().chain(amounts.map(Coin::cell)).collect::<Vec<_>>()
        };
        let team = &self.figures.team;
        let native = [
            wei(team.due_native_wei),
            as_signed(payment.paid_native_wei),
            wei(difference.native_wei),
        ];
        let in_cow = [self.figures.all_cow(), as_signed(payment.paid_cow), wei(difference.cow)];
        let rows = [row(self.coin().symbol, native), row("COW", in_cow)];
        let table = Block::table(["In", "Due", "Paid", "Paid less due"], 1, rows);
        let quotes =
            "the COW that was paid includes any quote reward, and any other chain's rewards";
        let notes =
            payment.notes.iter().map(String::as_str).chain(payment.paid_cow.and(Some(quotes)));
        let notes = notes.map(|note| Block::note(format!("Note: {}.", excerpt(note, 200))));
        Some(Section::new("Paid against due", [table].into_iter().chain(notes)))
    }

    fn addresses(&self) -> Section {
        let row = |(solver, it): (&Address, &Account)| {
            let figures = [
                it.performance_wei,
                it.consistency_wei,
                it.network_fees_wei,
                it.slippage_wei,
                it.gas_wei,
                it.profit_wei,
            ];
            [self.names.label(*solver), it.wins.to_string()]
                .into_iter()
                .chain(figures.map(Coin::cell))
                .collect::<Vec<_>>()
        };
        let addresses = &self.figures.addresses;
        let rows = addresses.iter().filter(|_| addresses.len() > 1).map(row);
        let head = [
            "Address",
            "Wins",
            "Performance",
            "Consistency",
            "Network fees",
            "Slippage",
            "Gas",
            "Profit",
        ];
        Section::new(
            format!("By address, in {}", self.coin().symbol),
            [Block::table(head, 1, rows)],
        )
    }

    fn document(&self) -> Document {
        Document::new(self.title(), self.subtitle())
            .with_all([self.top(), self.earnings(), self.due()])
            .with_all(self.paid())
            .with_all([
                self.addresses(),
                self.by_day(),
                self.worst_penalties(),
                self.worst_slippage(),
            ])
            .with(Section::new("Not public", [Block::list(NOT_PUBLIC)]))
            .with_disclaimer()
    }

    /// The statement for a terminal.
    pub fn to_text(&self, terminal: Terminal) -> String {
        self.document().to_text(terminal)
    }

    /// The statement as one HTML file that loads nothing.
    pub fn to_html(&self) -> String {
        self.document().to_html()
    }

    /// The content of [`Self::to_html`], for a page that has the report stylesheet.
    pub fn to_html_fragment(&self) -> String {
        self.document().to_html_fragment()
    }
}
