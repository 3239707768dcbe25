//! An auction audit as text and as HTML.

use alloy_primitives::Address;

use super::document::{Block, Chart, Color, Document, Facts, Item, Line, Section, Tone};
use super::page::explorer_link;
use super::terminal::Terminal;
use crate::auction::model::{Bid, BidOrder, Outcome, Reward, ScoreCheck};
use crate::auction::{Report, Verdict};
use crate::facts::fate::FateKind;
use crate::fetch::tokens::Token;
use crate::protocol::order::Kind;
use crate::text::amount::Coin;
use crate::text::{Decimal, count, readable_time, short};

fn tone(verdict: Verdict) -> Tone {
    match verdict {
        Verdict::Agrees => Tone::Good,
        Verdict::Incomplete => Tone::Doubt,
        Verdict::Disagrees => Tone::Bad,
    }
}

fn outcome_badge(bid: &Bid) -> (Tone, &'static str) {
    match (bid.outcome, bid.landing.as_ref().map(|landing| landing.fate)) {
        (Outcome::Won, Some(FateKind::Late)) => (Tone::Bad, "WON, LATE"),
        (Outcome::Won, Some(FateKind::Reverted)) => (Tone::Bad, "WON, REVERTED"),
        (Outcome::Won, Some(FateKind::SettledOtherwise)) => (Tone::Bad, "WON, NOT SETTLED AS BID"),
        (Outcome::Won, Some(fate)) if fate.is_missed() => (Tone::Bad, "WON, NEVER SETTLED"),
        (Outcome::Won, _) => (Tone::Good, "WON"),
        (Outcome::Lost, _) => (Tone::Info, "LOST"),
        (Outcome::Filtered, _) => (Tone::Doubt, "FILTERED"),
    }
}

fn score_badge(check: ScoreCheck) -> (Tone, &'static str) {
    match check {
        ScoreCheck::Reproduced => (Tone::Good, "✓"),
        ScoreCheck::Differs => (Tone::Bad, "≠"),
        ScoreCheck::Unconfirmed | ScoreCheck::NotComputable => (Tone::Doubt, "?"),
    }
}

fn rank(bid: &Bid) -> String {
    bid.rank.map_or_else(|| "#?".to_owned(), |rank| format!("#{rank}"))
}

fn solver(address: Option<Address>) -> String {
    address.map_or_else(|| "an unnamed solver".to_owned(), |address| format!("{address:#x}"))
}

fn amount(token: Option<&Token>, atoms: Option<Decimal>) -> String {
    token.map_or_else(|| "an unknown amount".to_owned(), |token| token.amount(atoms))
}

fn trade(order: &BidOrder) -> String {
    let sold = amount(order.sell_token.as_ref(), order.sell_amount);
    let bought = amount(order.buy_token.as_ref(), order.buy_amount);
    format!("{} {sold} → {bought}", order.uid.map_or_else(|| "?".to_owned(), short))
}

/// What an order's score is made of, as far as that is known.
fn split(bid: &Bid, order: &BidOrder) -> Option<String> {
    if order.scores == Some(false) {
        return Some(
            "from outside the auction, and counted as liquidity without a score".to_owned(),
        );
    }
    let token = match order.kind? {
        Kind::Sell => order.buy_token.as_ref()?,
        Kind::Buy => order.sell_token.as_ref()?,
    };
    let parts = [
        ("surplus", order.surplus),
        ("protocol fee", order.protocol_fee),
        ("partner fee", order.partner_fee.filter(|fee| !fee.0.is_zero())),
        ("protocol and partner fees", order.fees.filter(|_| order.protocol_fee.is_none())),
    ];
    let parts = parts.map(|(name, atoms)| Some(format!("{name} {}", token.amount(atoms?.0))));
    let parts = parts.into_iter().flatten().collect::<Vec<_>>().join(", ");
    let is_guess = bid.score_check != ScoreCheck::Reproduced && order.fees.is_some();
    (!parts.is_empty()).then(|| if is_guess { format!("{parts} (fees estimated)") } else { parts })
}

impl Report {
    fn title(&self) -> String {
        let subject = &self.subject;
        format!(
            "{} {} auction {}",
            subject.network.title(),
            subject.env,
            subject.auction_id.as_deref().unwrap_or("of unknown id")
        )
    }

    fn coin(&self) -> Coin {
        Coin::of(self.subject.network)
    }

    /// Adds a solver to a line: its name, its address, and a mark if it is the user's own.
    fn bidder(&self, line: Line, address: Option<Address>) -> Line {
        let line = match address.and_then(|address| self.solver_names.get(&address)) {
            Some(name) => line.strong(name).plain(" "),
            None => line,
        };
        let line = line.code(solver(address));
        if address.is_some() && address == self.self_address {
            line.plain(" ").badge(Tone::Info, "YOU")
        } else {
            line
        }
    }

    fn overview(&self) -> String {
        let summary = &self.summary;
        let subject = &self.subject;
        let blocks = subject.start_block.zip(subject.deadline_block);
        let blocks = blocks
            .map(|(start, deadline)| format!("; cut at block {start}, due by block {deadline}"));
        format!(
            "{}, {}, {} filtered out{}. Audited {}.",
            count(summary.bids, "bid"),
            count(summary.winners, "winner"),
            summary.filtered,
            blocks.as_deref().unwrap_or(""),
            readable_time(&self.generated_at)
        )
    }

    fn headline(&self) -> String {
        let scores = count(self.summary.bids, "score");
        format!(
            "{} of {scores} reproduced; {}.",
            self.summary.scores_reproduced, self.selection.detail
        )
    }

    fn warnings(&self) -> Vec<String> {
        let differing = self.bids.iter().filter(|bid| bid.score_check == ScoreCheck::Differs);
        let missed = [
            (self.summary.late, "landed after the deadline"),
            (self.summary.never_landed, "never landed as bid"),
        ];
        let missed = missed.into_iter().filter(|(wins, _)| *wins > 0);
        let node_fault = self.node_fault.iter().map(|fault| {
            format!(
                "no node answered ({fault}), so nothing was read from the chain; check --rpc-url"
            )
        });
        let has_bid = |own: &Address| self.bids.iter().any(|bid| bid.solver == Some(*own));
        let no_bid = self.self_address.filter(|own| !has_bid(own));
        node_fault
            .chain(no_bid.map(|own| format!("your address, {own:#x}, has no bid in this auction")))
            .chain(self.selection.discrepancies.iter().cloned())
            .chain(
                differing
                    .map(|bid| format!("the score of solution {} {}", rank(bid), bid.score_detail)),
            )
            .chain(missed.map(|(wins, what)| format!("{} {what}", count(wins, "win"))))
            .collect()
    }

    fn reward(&self, reward: &Reward) -> Item {
        let amount = self.coin().amount(reward.reward);
        let heading = self.bidder(Line::default(), Some(reward.solver)).plain("  ").strong(amount);
        let uncapped = reward.uncapped_reward.filter(|uncapped| Some(*uncapped) != reward.reward);
        let detail = match uncapped {
            Some(wei) => format!("{}; before caps, {}", reward.detail, self.coin().amount(wei)),
            None => reward.detail.clone(),
        };
        Item::new(heading, [Block::note(detail)])
    }

    /// `best` is the auction's highest score.
    fn bid(&self, bid: &Bid, best: Option<Decimal>) -> Item {
        let (tone, outcome) = outcome_badge(bid);
        let heading = Line::default().strong(rank(bid)).plain(" ").badge(tone, outcome);
        let color = if bid.outcome == Outcome::Won { Color::Blue } else { Color::Grey };
        let meter = bid.reported_score.zip(best).map(|(score, best)| {
            Block::Chart(Chart::Meter(color, f64::from(score.0) / f64::from(best.0).max(1.0)))
        });
        let blocks = meter.into_iter().chain([Block::Facts(self.bid_facts(bid))]);
        Item::new(self.bidder(heading.plain("  "), bid.solver), blocks)
    }

    fn bid_facts(&self, bid: &Bid) -> Facts {
        let mut facts = Facts::default();
        facts.add("Why", &bid.reason);
        let (tone, mark) = score_badge(bid.score_check);
        let score = self.coin().amount(bid.reported_score);
        let score = Line::default().badge(tone, mark).plain(" ").strong(score);
        facts.add("Score", score.soft(format!(", {}", bid.score_detail)));
        for order in &bid.orders {
            facts.add("Order", trade(order));
            facts.add_below(split(bid, order).map(|split| Line::default().soft(split)));
        }
        if let Some(landing) = &bid.landing {
            facts.add("Result", &landing.detail);
            let reverted = landing.reverted.iter().map(|attempt| attempt.tx_hash);
            for hash in reverted.chain(landing.tx_hash) {
                let link = explorer_link(self.subject.network, hash);
                facts.add_below(Line::default().link(hash.to_string(), link));
            }
        }
        facts
    }

    pub(super) fn document(&self) -> Document {
        let verdict = Block::verdict(tone(self.overall), self.overall.name(), self.headline());
        let warnings =
            self.warnings().into_iter().map(|it| Block::warning(format!("Warning: {it}.")));
        let rewards = self.rewards.iter().map(|reward| self.reward(reward));
        let best = self.bids.iter().filter_map(|bid| bid.reported_score).max();
        let bids = self.bids.iter().map(|bid| self.bid(bid, best));
        Document::new(self.title(), self.overview())
            .with(Section::untitled([verdict].into_iter().chain(warnings)))
            .with(Section::new("Rewards (estimates)", [Block::items(rewards)]))
            .with(Section::new("Bids", [Block::items(bids)]))
            .closed(&self.not_verifiable, &self.reproduce, &self.evidence)
    }

    /// The report for a terminal.
    pub fn to_text(&self, terminal: Terminal) -> String {
        self.document().to_text(terminal)
    }

    /// The report as one HTML file that loads nothing.
    pub fn to_html(&self) -> String {
        self.document().to_html()
    }

    /// The content of [`Self::to_html`], for a page that has the report stylesheet.
    pub fn to_html_fragment(&self) -> String {
        self.document().to_html_fragment()
    }
}
