//! The report on an order or a TWAP, for its trader.

use alloy_primitives::B256;

use super::audit::Links;
use super::document::{Block, Document, Facts, Item, Line, Section, Tone};
use super::page::explorer_link;
use super::terminal::Terminal;
use super::trader::{SOLVER, complaint, evidence_command};
use crate::certify::{Outcome, Verdict};
use crate::facts::dollars::Usd;
use crate::order::model::{Cost, Fill, Part, PartStatus, TwapTerms};
use crate::order::{Report, Status};
use crate::protocol::network::Env;
use crate::protocol::order::Kind;
use crate::text::{count, readable_time, short};

/// Unless asked for all, a terminal shows this many fills or parts.
const ROWS_SHOWN: usize = 30;
/// The most fills that each get a note of their own in a terminal.
const NOTES_SHOWN: usize = 5;

impl Report {
    /// The report as lines of text. `verbose` lists every fill and part, with its whole hash or uid.
    pub fn to_text(&self, terminal: Terminal, verbose: bool) -> String {
        self.document(if verbose { Detail::Whole } else { Detail::Brief }).to_text(terminal)
    }

    /// The report as one HTML file, with no scripts and nothing to load.
    pub fn to_html(&self) -> String {
        self.document(Detail::Linked(Links::ToExplorer)).to_html()
    }

    /// The same without a document around it, for a page. Each fill links to `?net=&tx=&order=`.
    pub fn to_html_fragment(&self) -> String {
        self.document(Detail::Linked(Links::WithinPage)).to_html_fragment()
    }

    fn document(&self, detail: Detail) -> Document {
        let title = match &self.twap {
            Some(twap) => format!("TWAP {}", short(twap.id)),
            None => format!("Order {}", short(self.uid)),
        };
        let staging = if self.env == Env::Staging { " staging" } else { "" };
        let reasons = self.unfilled_causes.iter().map(|reason| Block::paragraph(&reason.sentence));
        let why = match self.status {
            _ if self.twap.is_some() => "Why not all of it filled",
            Status::Open | Status::PresignaturePending => "Why it has not filled",
            _ => "Why it did not fill",
        };
        Document::new(title, format!("{}{staging}", self.network.title()))
            .with(Section::untitled(self.lead()))
            .with(Section::new(why, reasons))
            .with(Section::new("Result", self.result()))
            .with_all(self.against_pools())
            .with(self.remedy())
            .with(Section::new("Parts", self.parts_table(detail)))
            .with(Section::new("Fills", self.fills_table(detail)))
            .with(Section::new("Terms", [Block::Facts(self.terms_facts())]))
            .with(Section::new("Also looked at", [Block::list(&self.looked_at)]))
            .with(Section::new("Not looked at", [Block::list(&self.not_looked_at)]))
            .with(Section::new("To repeat it", [Block::Code(self.reproduce.clone())]))
            .with_disclaimer()
    }

    fn lead(&self) -> Vec<Block> {
        let (tone, word) = match self.status {
            Status::Fulfilled if self.verdict == Some(Verdict::Pass) => (Tone::Good, "FILLED"),
            Status::Fulfilled => (Tone::Info, "FILLED"),
            Status::Open => (Tone::Info, "OPEN"),
            Status::PresignaturePending => (Tone::Doubt, "NOT SIGNED"),
            Status::Cancelled => (Tone::Info, "CANCELLED"),
            Status::Expired if self.twap.is_some() => (Tone::Info, "ENDED"),
            Status::Expired => (Tone::Info, "EXPIRED"),
            Status::Unknown => (Tone::Doubt, "UNKNOWN"),
        };
        let mut blocks = vec![Block::verdict(tone, word, &self.summary)];
        blocks.extend(self.promise());
        let is_below = self.best_price.as_ref().is_some_and(|prices| prices.below > 0);
        blocks.extend(
            is_below.then(|| Block::warning("But public pools offered a better price; see below.")),
        );
        blocks.extend(self.warnings.iter().map(Block::warning));
        blocks
    }

    /// Whether the fills gave what they were promised.
    fn promise(&self) -> Option<Block> {
        let fills = self.fills.len();
        let with = |outcome| self.fills.iter().filter(|fill| fill.outcome == outcome).count();
        let some = |number| {
            if fills == 1 {
                "Its fill".to_owned()
            } else {
                format!("{number} of its {fills} fills")
            }
        };
        let (kept, short) = (with(Outcome::AsPromised), with(Outcome::Short));
        let other = with(Outcome::HookLeftOut) + with(Outcome::SmallerFill);
        let (tone, sentence) = if let Some(loss) = self.totals.costs.shortfall.filter(|_| short > 0)
        {
            let loss = self.totals.token.priced(loss.atoms, loss.usd);
            (
                Tone::Bad,
                format!("{} got a worse price than was promised, which cost {loss}.", some(short)),
            )
        } else if other > 0 {
            (
                Tone::Bad,
                format!(
                    "{} got the promised price, but not all else that was promised.",
                    some(other)
                ),
            )
        } else if kept < fills {
            (
                Tone::Doubt,
                format!("{} could not be compared with what was promised.", some(fills - kept)),
            )
        } else if fills > 0 {
            (
                Tone::Good,
                format!(
                    "{} got all that was promised.",
                    if fills == 1 { "It" } else { "Every fill" }
                ),
            )
        } else {
            return None;
        };
        Some(Block::Banner(tone, sentence))
    }

    fn result(&self) -> Vec<Block> {
        let terms = &self.terms;
        let mut facts = Facts::default();
        facts.add("Parts", self.twap.as_ref().map(part_counts));
        if self.fills.is_empty() && self.sold.is_some_and(|sold| sold.0.is_zero()) {
            return vec![Block::Facts(facts)];
        }
        facts.add("Sold", Line::default().strong(terms.sell_token.amount(self.sold)));
        facts.add("Received", Line::default().strong(terms.buy_token.amount(self.received)));
        facts.add(
            "Worth",
            self.totals.value_usd.map(|usd| format!("{} when traded", Usd::readable(usd))),
        );
        facts.add("Average price", self.average_price.as_ref().map(|price| self.per(price)));
        let (costs, token) = (&self.totals.costs, &self.totals.token);
        let fills = self.fills.len();
        let words = |cost: Cost| cost.share_of_trade(token) + &cost.coverage(fills);
        let all = costs.total_fee.map_or_else(|| "unknown".to_owned(), words);
        facts.add("All fees", Line::default().strong(all));
        let is_charged = |cost: &Cost| !cost.atoms.0.is_zero();
        facts.add("  to CoW Protocol", costs.protocol_fee.filter(is_charged).map(words));
        facts.add("  to the app", costs.partner_fee.filter(is_charged).map(words));
        facts.add("  for gas", costs.network_fee.filter(is_charged).map(words));
        facts.add("Less than promised", costs.shortfall.filter(is_charged).map(words));
        for (index, line) in costs.quote_lines(token, fills).into_iter().enumerate() {
            facts.add(if index == 0 { "Against the quote" } else { "" }, line);
        }
        let estimate = "Some protocol and partner fees are estimates, which no record confirms.";
        [Block::Facts(facts)]
            .into_iter()
            .chain(costs.fees_estimated.then(|| Block::note(estimate)))
            .collect()
    }

    /// With a single fill, the whole comparison is told.
    fn against_pools(&self) -> Option<Section> {
        let only = match self.fills.as_slice() {
            [only] => only.best_price.as_ref().filter(|check| check.block.is_some()),
            _ => None,
        };
        Some(self.best_price.as_ref()?.section(only.map(|check| Block::paragraph(&check.sentence))))
    }

    fn per(&self, price: &str) -> String {
        format!("{price} {} per {}", self.terms.buy_token.name(), self.terms.sell_token.name())
    }

    fn remedy(&self) -> Section {
        let mut violated: Vec<_> =
            self.fills.iter().filter(|it| it.verdict == Some(Verdict::Violation)).collect();
        violated.dedup_by_key(|fill| fill.tx_hash);
        let has_loss = violated.iter().any(|fill| fill.outcome == Outcome::Short);
        let is_harmless = violated.iter().all(|fill| fill.outcome == Outcome::AsPromised);
        let harmless =
            if is_harmless { "A rule was broken, but it cost this order nothing. " } else { "" };
        let advice = (!violated.is_empty()).then(|| {
            Block::paragraph(format!("{harmless}{} This writes the file:", complaint(has_loss)))
        });
        let command = |fill: &&Fill| {
            Block::Code(evidence_command(self.network, fill.tx_hash, Some(fill.order_uid)))
        };
        Section::new("What to do", advice.into_iter().chain(violated.iter().map(command)))
    }

    fn transaction(&self, hash: B256, detail: Detail) -> Line {
        let text = if detail == Detail::Whole { hash.to_string() } else { short(hash) };
        Line::default().link(text, explorer_link(self.network, hash))
    }

    /// A fill's transaction, which on a page leads to the fill's certificate.
    fn fill_link(&self, fill: &Fill, detail: Detail) -> Line {
        let Detail::Linked(links) = detail else { return self.transaction(fill.tx_hash, detail) };
        let order = Some(fill.order_uid);
        Line::default().link(short(fill.tx_hash), links.to(self.network, fill.tx_hash, order))
    }

    fn fills_table(&self, detail: Detail) -> Vec<Block> {
        let row = |fill: &Fill| {
            let fee = fill.costs.as_ref().and_then(|costs| costs.total_fee?.bps);
            vec![
                fill.time.as_deref().map_or_else(|| "unknown".to_owned(), minute).into(),
                self.fill_link(fill, detail),
                match fill.verdict {
                    Some(verdict) => Line::default().badge(verdict.tone(), verdict.to_string()),
                    None => Line::default().soft("not checked"),
                },
                self.terms.sell_token.amount(fill.sold).into(),
                self.terms.buy_token.amount(fill.received).into(),
                fee.map_or_else(|| "unknown".to_owned(), |bps| bps.percent()).into(),
            ]
        };
        let hidden = self.fills.len().saturating_sub(detail.limit(ROWS_SHOWN));
        let head = ["Time (UTC)", "Transaction", "Verdict", "Sold", "Received", "Fees"];
        let mut blocks = vec![Block::table(head, 3, self.fills.iter().skip(hidden).map(row))];
        blocks.extend((hidden > 0).then(|| {
            Block::note(format!("{} not shown; -v lists all.", count(hidden, "older fill")))
        }));
        blocks.extend(self.solvers().map(Block::note));
        let is_noted = |fill: &&Fill| {
            fill.verdict.is_some_and(|it| it != Verdict::Pass) || !fill.warnings.is_empty()
        };
        let mut noted: Vec<_> = self.fills.iter().filter(is_noted).collect();
        noted.dedup_by_key(|fill| fill.tx_hash);
        noted.sort_by_key(|fill| {
            std::cmp::Reverse((fill.verdict == Some(Verdict::Violation), fill.warnings.len()))
        });
        let note = |fill: &&Fill| {
            let summary =
                (fill.verdict != Some(Verdict::Pass)).then(|| Block::paragraph(&fill.summary));
            let blocks = summary.into_iter().chain(fill.warnings.iter().map(Block::warning));
            Item::new(Line::default().code(fill.tx_hash.to_string()), blocks)
        };
        let shown = detail.limit(NOTES_SHOWN);
        blocks.push(Block::items(noted.iter().take(shown).map(note)));
        let hidden = noted.len().saturating_sub(shown);
        blocks.extend((hidden > 0).then(|| {
            Block::note(format!(
                "Notes on {} more are not shown; -v lists all.",
                count(hidden, "fill")
            ))
        }));
        blocks
    }

    fn solvers(&self) -> Option<String> {
        let name = |fill: &Fill| fill.solver_name.clone().or_else(|| fill.solver.map(short));
        let mut names: Vec<_> = self.fills.iter().filter_map(name).collect();
        names.sort();
        names.dedup();
        (!names.is_empty()).then(|| {
            format!(
                "Filled by {}. A verdict is on the whole transaction of a solver, {SOLVER}.",
                names.join(", ")
            )
        })
    }

    fn parts_table(&self, detail: Detail) -> Vec<Block> {
        let row = |part: &Part| {
            let (tone, word) = match part.status {
                PartStatus::Filled => (Tone::Good, "filled"),
                PartStatus::Missed if part.posted == Some(false) => {
                    (Tone::Doubt, "missed, never posted")
                }
                PartStatus::Missed => (Tone::Doubt, "missed"),
                PartStatus::Open => (Tone::Info, "open"),
                PartStatus::ToCome => (Tone::Info, "to come"),
                PartStatus::Cancelled => (Tone::Info, "cancelled"),
                PartStatus::Unknown => (Tone::Doubt, "unknown"),
            };
            let uid = if detail == Detail::Whole { part.uid.to_string() } else { short(part.uid) };
            let is_filled = part.status == PartStatus::Filled;
            vec![
                part.number.map_or_else(|| "?".to_owned(), |number| number.to_string()).into(),
                minute(&part.opens).into(),
                Line::default().code(uid),
                Line::default().badge(tone, word),
                is_filled.then(|| self.terms.buy_token.amount(part.received)).into(),
            ]
        };
        // The newest parts that have opened matter most, and then the next.
        let shown = detail.limit(ROWS_SHOWN);
        let next = self.parts.iter().position(|part| part.status == PartStatus::ToCome);
        let skipped = next.map_or(self.parts.len(), |next| next + 1).saturating_sub(shown);
        let head = ["Part", "Opens (UTC)", "Order", "State", "Received"];
        let table = Block::table(head, 4, self.parts.iter().skip(skipped).take(shown).map(row));
        let hidden = self.parts.len().saturating_sub(shown);
        let note = (hidden > 0)
            .then(|| Block::note(format!("{} not shown; -v lists all.", count(hidden, "part"))));
        [table].into_iter().chain(note).collect()
    }

    fn terms_facts(&self) -> Facts {
        let terms = &self.terms;
        let sell = terms.sell_token.amount(terms.sell_amount);
        let buy = terms.buy_token.amount(terms.buy_amount);
        let deal = match terms.kind {
            Kind::Sell => format!("Sell {sell} for at least {buy}"),
            Kind::Buy => format!("Buy {buy} for at most {sell}"),
        };
        let manner = match &self.twap {
            Some(twap) => {
                let part = terms.sell_token.amount(twap.part_sell_amount);
                format!(
                    "in {} parts of {part}, one every {}",
                    twap.parts,
                    duration(twap.interval_seconds)
                )
            }
            None if terms.partially_fillable => "in as many fills as it takes".to_owned(),
            None => "all at once or not at all".to_owned(),
        };
        let address = |address| Line::default().code(format!("{address:#x}"));
        let mut facts = Facts::default();
        facts.add("Order", format!("{deal}, {manner}"));
        facts.add("Limit price", terms.limit_price.as_ref().map(|price| self.per(price)));
        facts.add(
            if self.twap.is_some() { "Start" } else { "Placed" },
            terms.created.as_deref().map(readable_time),
        );
        facts.add("Valid until", terms.expires.as_deref().map(readable_time));
        let through = if terms.eth_flow { " (through EthFlow, as the API reports)" } else { "" };
        facts.add("Trader", terms.trader.map(|trader| address(trader).plain(through)));
        facts.add_if(Some(terms.receiver) != terms.trader, "Receiver", address(terms.receiver));
        facts.add("App", terms.app_code.as_ref());
        facts
    }
}

/// How much of its lists a report shows.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Detail {
    Brief,
    /// Every row, with shortened hashes that are links.
    Linked(Links),
    /// Every row, with whole hashes.
    Whole,
}

impl Detail {
    fn limit(self, if_brief: usize) -> usize {
        if self == Self::Brief { if_brief } else { usize::MAX }
    }
}

/// `3 filled, 1 missed, 2 to come`.
fn part_counts(twap: &TwapTerms) -> String {
    let counts = [
        (twap.missed, "missed"),
        (twap.open, "open"),
        (twap.to_come, "to come"),
        (twap.cancelled, "cancelled"),
        (twap.unknown, "unknown"),
    ];
    let others = counts.iter().filter(|(number, _)| *number > 0);
    others.fold(format!("{} filled", twap.filled), |text, (number, word)| {
        format!("{text}, {number} {word}")
    })
}

/// `2026-08-13 07:45`, of a time in UTC.
fn minute(utc: &str) -> String {
    utc.chars().take("2026-08-13T07:45".len()).collect::<String>().replace('T', " ")
}

/// Seconds in the largest unit that divides them: `2 hours`, `384 seconds`.
fn duration(seconds: u32) -> String {
    let units = [(86_400, "day"), (3_600, "hour"), (60, "minute")];
    let (size, unit) =
        units.into_iter().find(|(size, _)| seconds.is_multiple_of(*size)).unwrap_or((1, "second"));
    if seconds == size { unit.to_owned() } else { count((seconds / size) as usize, unit) }
}
