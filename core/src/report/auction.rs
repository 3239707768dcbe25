//! An auction audit as text and as HTML.

use alloy_primitives::{Address, I256, U256};
use anstyle::Style;
use maud::{Markup, html};

use super::closing;
use super::page::document;
use super::terminal::{BAD, BOLD, DIM, DOUBTFUL, GOOD, PLAIN, Screen, Terminal};
use crate::auction::model::{Bid, BidOrder, LandingStatus, Outcome, Reward, ScoreCheck};
use crate::auction::{Report, Verdict};
use crate::fetch::tokens::Token;
use crate::text::Decimal;
use crate::text::{count, short};

/// A label, its colour and its CSS class.
type Look = (&'static str, Style, &'static str);

fn verdict_look(verdict: Verdict) -> Look {
    match verdict {
        Verdict::Agrees => (verdict.name(), GOOD, "good"),
        Verdict::Incomplete => (verdict.name(), DOUBTFUL, "doubt"),
        Verdict::Disagrees => (verdict.name(), BAD, "bad"),
    }
}

fn outcome_look(bid: &Bid) -> Look {
    match (bid.outcome, bid.landing.as_ref().map(|landing| landing.status)) {
        (Outcome::Won, Some(LandingStatus::Late)) => ("WON, LATE", BAD, "bad"),
        (Outcome::Won, Some(LandingStatus::Never)) => ("WON, NEVER SETTLED", BAD, "bad"),
        (Outcome::Won, _) => ("WON", GOOD, "good"),
        (Outcome::Lost, _) => ("LOST", PLAIN, "info"),
        (Outcome::Filtered, _) => ("FILTERED", DOUBTFUL, "doubt"),
    }
}

fn score_look(check: ScoreCheck) -> Look {
    match check {
        ScoreCheck::Reproduced => ("✓", GOOD, "good"),
        ScoreCheck::Differs => ("≠", BAD, "bad"),
        ScoreCheck::Unconfirmed | ScoreCheck::NotComputable => ("?", DOUBTFUL, "doubt"),
    }
}

fn rank(bid: &Bid) -> String {
    bid.rank.map_or_else(|| "#?".to_owned(), |rank| format!("#{rank}"))
}

fn solver(address: Option<Address>) -> String {
    address.map_or_else(|| "an unnamed solver".to_owned(), |address| format!("{address:#x}"))
}

fn amount(token: Option<&Token>, atoms: Option<Decimal>) -> String {
    token
        .zip(atoms)
        .map_or_else(|| "an unknown amount".to_owned(), |(token, atoms)| token.amount(atoms.0))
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
    let token = order.kind?.pick(&order.buy_token, &order.sell_token).as_ref()?;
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

    fn native(&self, wei: U256) -> String {
        Token::native(self.subject.network).amount(wei)
    }

    fn signed(&self, Decimal(wei): Decimal<I256>) -> String {
        format!("{}{}", if wei.is_negative() { "−" } else { "" }, self.native(wei.unsigned_abs()))
    }

    fn score(&self, bid: &Bid) -> String {
        bid.reported_score.map_or_else(|| "unknown".to_owned(), |score| self.native(score.0))
    }

    fn overview(&self) -> String {
        let (summary, subject) = (&self.summary, &self.subject);
        let blocks = subject.start_block.zip(subject.deadline_block);
        let blocks = blocks
            .map(|(start, deadline)| format!("; cut at block {start}, due by block {deadline}"));
        format!(
            "{}, {}, {} filtered out{}",
            count(summary.bids, "bid"),
            count(summary.winners, "winner"),
            summary.filtered,
            blocks.unwrap_or_default()
        )
    }

    fn headline(&self) -> String {
        let scores = count(self.summary.bids, "score");
        format!(
            "{} of {scores} reproduced; {}",
            self.summary.scores_reproduced, self.selection.detail
        )
    }

    fn warnings(&self) -> Vec<String> {
        let differing = self.bids.iter().filter(|bid| bid.score_check == ScoreCheck::Differs);
        let missed = [
            (self.summary.late, "landed after the deadline"),
            (self.summary.never_landed, "never landed"),
        ];
        let missed = missed.into_iter().filter(|(wins, _)| *wins > 0);
        (self.selection.discrepancies.iter().cloned())
            .chain(
                differing
                    .map(|bid| format!("the score of solution {} {}", rank(bid), bid.score_detail)),
            )
            .chain(missed.map(|(wins, what)| format!("{} {what}", count(wins, "win"))))
            .collect()
    }

    fn reward_amount(&self, reward: &Reward) -> String {
        reward.reward.map_or_else(|| "unknown".to_owned(), |wei| self.signed(wei))
    }

    fn reward_detail(&self, reward: &Reward) -> String {
        match reward.uncapped_reward.filter(|uncapped| Some(*uncapped) != reward.reward) {
            Some(uncapped) => format!("{}; before caps, {}", reward.detail, self.signed(uncapped)),
            None => reward.detail.clone(),
        }
    }

    /// The report for a terminal.
    pub fn to_text(&self, terminal: Terminal) -> String {
        let mut screen = Screen::new(terminal);
        let (verdict, style, _) = verdict_look(self.overall);
        screen.line(BOLD, &self.title());
        screen.line(PLAIN, &self.overview());
        screen.entry(&[(style, verdict), (PLAIN, "  ")], PLAIN, &self.headline());
        for warning in self.warnings() {
            screen.entry(&[(DOUBTFUL, "warning: ")], PLAIN, &warning);
        }
        for bid in &self.bids {
            screen.blank();
            self.bid_text(&mut screen, bid);
        }
        if !self.rewards.is_empty() {
            screen.blank();
            screen.line(BOLD, "Rewards (estimates)");
        }
        for reward in &self.rewards {
            let lead = format!("  {:#x}  ", reward.solver);
            screen.entry(&[(PLAIN, &lead)], BOLD, &self.reward_amount(reward));
            screen.entry(&[(PLAIN, "    ")], DIM, &self.reward_detail(reward));
        }
        closing::text(screen, &self.not_verifiable, &self.reproduce)
    }

    fn bid_text(&self, screen: &mut Screen, bid: &Bid) {
        let (outcome, style, _) = outcome_look(bid);
        screen.entry(
            &[(BOLD, &rank(bid)), (PLAIN, " "), (style, outcome), (PLAIN, "  ")],
            PLAIN,
            &solver(bid.solver),
        );
        screen.entry(&[(DIM, "  why    ")], PLAIN, &bid.reason);
        let (mark, style, _) = score_look(bid.score_check);
        let score = format!("{}, {}", self.score(bid), bid.score_detail);
        screen.entry(&[(DIM, "  score  "), (style, mark), (PLAIN, " ")], PLAIN, &score);
        let indent = [(PLAIN, "         ")];
        for order in &bid.orders {
            screen.entry(&[(DIM, "  order  ")], PLAIN, &trade(order));
            if let Some(split) = split(bid, order) {
                screen.entry(&indent, DIM, &split);
            }
        }
        if let Some(landing) = &bid.landing {
            screen.entry(&[(DIM, "  result ")], PLAIN, &landing.detail);
            if let Some(hash) = landing.tx_hash {
                screen.entry(&indent, DIM, &hash.to_string());
            }
        }
    }

    /// The report as one HTML file that loads nothing.
    pub fn to_html(&self) -> String {
        document(&self.title(), &self.markup())
    }

    /// The content of [`Self::to_html`], for a page that has the report stylesheet.
    pub fn to_html_fragment(&self) -> String {
        self.markup().into_string()
    }

    fn markup(&self) -> Markup {
        let (verdict, _, tone) = verdict_look(self.overall);
        let best = self.bids.iter().filter_map(|bid| bid.reported_score).max();
        html! {
            h1 { (self.title()) }
            p.soft { (self.overview()) ". Audited " (self.generated_at) "." }
            div.banner.(tone) { strong { (verdict) } p { (self.headline()) "." } }
            @for warning in self.warnings() { p.banner.doubt { "Warning: " (warning) "." } }
            @if !self.rewards.is_empty() { (self.rewards_markup()) }
            h2 { "Bids" }
            @for bid in &self.bids { (self.bid_markup(bid, best)) }
            (closing::markup(&self.not_verifiable, &self.reproduce, &self.evidence))
        }
    }

    fn rewards_markup(&self) -> Markup {
        html! {
            h2 { "Rewards (estimates)" }
            div.card { ul.rows { @for reward in &self.rewards {
                li {
                    p { strong { (self.reward_amount(reward)) } " for " code { (solver(Some(reward.solver))) } }
                    p.soft { (self.reward_detail(reward)) }
                }
            } } }
        }
    }

    fn bid_markup(&self, bid: &Bid, best: Option<Decimal>) -> Markup {
        let ((outcome, _, tone), (mark, _, score_tone)) =
            (outcome_look(bid), score_look(bid.score_check));
        let share =
            |(score, best): (Decimal, Decimal)| f64::from(score.0) / f64::from(best.0).max(1.0);
        let width = format!("{:.1}%", bid.reported_score.zip(best).map_or(0.0, share) * 100.0);
        let series = if bid.outcome == Outcome::Won { "series-2" } else { "series-4" };
        let explorer = self.subject.network.chain().explorers.first().unwrap_or(&"");
        html! {
            section.card {
                h3 { (rank(bid)) " " span.badge.(tone) { (outcome) } " " code { (solver(bid.solver)) } }
                svg.bar aria-hidden="true" { rect.(series) width=(width) height="100%" {} }
                dl.facts {
                    dt { "Score" }
                    dd { strong { (self.score(bid)) } " " span.badge.(score_tone) { (mark) } " " span.soft { (bid.score_detail) } }
                    dt { "Why" } dd { (bid.reason) }
                    @for order in &bid.orders {
                        dt { "Order" }
                        dd { (trade(order)) @if let Some(split) = split(bid, order) { br; span.soft { (split) } } }
                    }
                    @if let Some(landing) = &bid.landing {
                        dt { "Result" }
                        dd {
                            (landing.detail)
                            @if let Some(hash) = landing.tx_hash {
                                " (" a href={ "https://" (explorer) "/tx/" (hash) } rel="noreferrer" { (short(hash)) } ")"
                            }
                        }
                    }
                }
            }
        }
    }
}
