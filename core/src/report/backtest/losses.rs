//! Why a solver lost orders, and what would have won them.

use std::collections::BTreeMap;

use alloy_primitives::Address;

use super::{name_of, screen};
use crate::backtest::Losses;
use crate::backtest::checks::listed;
use crate::backtest::losses::breakdown::{ByCause, ByPool, Change, LossTotal, NEAR_MISS_BPS};
use crate::backtest::losses::{Bidder, Cause, LostOrder};
use crate::report::Terminal;
use crate::report::document::{Block, Document, Facts, Section};
use crate::text::amount::Coin;
use crate::text::{count, excerpt, short};

/// How many rows a table of pairs, rivals or pools has in the report of the losses alone.
const ROWS_ALONE: usize = 12;

impl Cause {
    pub(super) fn words(self, bidder: Bidder) -> &'static str {
        match self {
            Self::OwnFee => "own fee",
            Self::Route if bidder == Bidder::RealBids => "route or own fee",
            Self::Route => "route",
            Self::SmallerFill => "smaller fill",
            Self::Tie => "tie",
            Self::OtherOrders => "other orders",
            Self::Filtered => "filtered",
            Self::NotProposed => "not proposed",
            Self::Unproven => "unproven",
            Self::Rejected => "rejected",
            Self::Deadline => "deadline",
            Self::NoBid => "no bid",
        }
    }
}

impl Change {
    fn words(self) -> &'static str {
        match self {
            Self::FeeAtCost => "keep only the cost of gas",
            Self::NoFee => "keep no fee, and pay the gas yourself",
            Self::OneBpsBetter => "prices better by 1 bps",
            Self::FiveBpsBetter => "prices better by 5 bps",
            Self::TwentyFiveBpsBetter => "prices better by 25 bps",
            Self::SplitBatches => "also bid on each order alone",
            Self::ProposeMore => "raise --max-solutions-to-propose",
            Self::ProvePrices => "back the prices with a route",
        }
    }
}

pub(super) fn basis_points(bps: Option<f64>) -> String {
    match bps {
        None => "n/a".to_owned(),
        Some(bps) if bps != 0.0 && bps.abs() < 0.01 => format!("{bps:.4}"),
        Some(bps) => format!("{:.2}", bps + 0.0),
    }
}

/// The losses, with all that is needed to put them in words.
pub(super) struct LossesView<'a> {
    pub(super) losses: &'a Losses,
    pub(super) names: &'a BTreeMap<Address, String>,
    /// How many rows a table of pairs, rivals or pools has.
    pub(super) rows: usize,
}

impl LossesView<'_> {
    fn coin(&self) -> Coin {
        Coin::of(self.losses.network)
    }

    fn at_stake(&self) -> String {
        format!("score at stake, {}", self.coin().symbol)
    }

    fn cause(&self, cause: Cause) -> String {
        cause.words(self.losses.basis).to_owned()
    }

    fn explanation(&self, it: &ByCause) -> String {
        let coin = self.coin();
        let short = coin.fixed(it.total.short_wei);
        let text = match it.cause {
            Cause::OwnFee => format!(
                "it kept {}, and lacked only {short} of score; without the fee it wins",
                coin.fixed(it.own_fee_wei)
            ),
            Cause::Route if self.losses.basis == Bidder::RealBids => {
                format!(
                    "it lacked {short} of score; a record does not tell a bid's route from its fee"
                )
            }
            Cause::Route => format!("it lacked {short} of score, and would lose even with no fee"),
            Cause::SmallerFill => "its price was as good, but the winner filled more".to_owned(),
            Cause::Tie => "the winner scored as much, and a tie is drawn by lot".to_owned(),
            Cause::OtherOrders => {
                "a worse order in its own bid, or a rival's order on that pair, decided it"
                    .to_owned()
            }
            Cause::Filtered => {
                "its batch gave some pair less than a bid on that pair alone".to_owned()
            }
            Cause::NotProposed => {
                "it had a solution, past the driver's limit of proposals".to_owned()
            }
            Cause::Unproven => "its route does not back its prices".to_owned(),
            Cause::Rejected => "its answer failed, or the driver refused it".to_owned(),
            Cause::Deadline => "its answer came too late, or never".to_owned(),
            Cause::NoBid => "none of its solutions held the order".to_owned(),
        };
        if it.reasons.is_empty() { text } else { format!("{text} ({})", listed(&it.reasons, 3)) }
    }

    fn causes(&self) -> [Block; 2] {
        let causes = &self.losses.breakdown.causes;
        let rows = causes.iter().map(|it| [vec![self.cause(it.cause)], cells(&it.total)].concat());
        let mut facts = Facts::default();
        causes.iter().for_each(|it| facts.add(&self.cause(it.cause), self.explanation(it)));
        let head = ["cause", "orders", &self.at_stake(), "median gap, bps"];
        [Block::table(head, 1, rows), Block::Facts(facts)]
    }

    fn changes(&self) -> Block {
        let rows = self.losses.breakdown.changes.iter().map(|it| {
            vec![it.change.words().to_owned(), it.orders.to_string(), Coin::cell(it.score_wei)]
        });
        Block::table(["one change", "would win", &self.at_stake()], 1, rows)
    }

    fn groups<'g>(&self, by: &str, all: impl Iterator<Item = (String, &'g LossTotal)>) -> Block {
        let rows = all.take(self.rows).map(|(name, total)| {
            let cause = total.main_cause.map_or(String::new(), |cause| self.cause(cause));
            [vec![name, cause], cells(total)].concat()
        });
        Block::table([by, "main cause", "orders", &self.at_stake(), "median gap, bps"], 2, rows)
    }

    fn orders(&self, title: &str, orders: &[LostOrder]) -> Block {
        let rows = orders.iter().map(|LostOrder { auction_id, order, loss }| {
            vec![
                format!("auction {auction_id}"),
                format!("{} {}", short(order.uid), excerpt(&order.pair, 50)),
                self.cause(loss.cause),
                loss.rival.map_or(String::new(), |rival| name_of(self.names, rival)),
                Coin::cell(loss.score_wei),
                basis_points(loss.gap_bps),
            ]
        });
        Block::table([title, "order", "cause", "lost to", &self.at_stake(), "gap, bps"], 4, rows)
    }

    fn pools(&self) -> Vec<Block> {
        let pools = || self.losses.breakdown.pools.iter().take(self.rows);
        let row = |it: &ByPool| {
            vec![
                it.pool.pool.to_string(),
                excerpt(&it.pool.protocol, 24),
                if it.pool.in_body { "yes" } else { "no" }.to_owned(),
                it.total.orders.to_string(),
                Coin::cell(it.total.score_wei),
            ]
        };
        let title = match self.losses.basis {
            Bidder::Engine => "pools that the winners used, and it did not",
            Bidder::RealBids => "pools that the winners used",
        };
        let head = [title, "kind", "in the body", "orders", &self.at_stake()];
        let doubt =
            "The engine's own calls may reach some of these through a router, without naming them.";
        let doubt = pools().any(|it| it.may_be_used).then(|| Block::note(doubt));
        [Block::table(head, 3, pools().map(row))].into_iter().chain(doubt).collect()
    }

    fn overview(&self) -> String {
        let it = self.losses;
        let lost = &it.breakdown.lost;
        let mut text = format!(
            "Won {} and lost {} in {}",
            count(it.orders_won as usize, "order"),
            lost.orders,
            count(it.auctions as usize, "auction")
        );
        if lost.orders > 0 {
            text += &format!(", with {} of score at stake", self.coin().fixed(lost.score_wei));
        }
        let near = &it.breakdown.near_misses;
        if near.orders > 0 {
            text +=
                &format!(". Near misses, by under {NEAR_MISS_BPS} bps of price: {}", near.orders);
        }
        if it.auctions_left_out > 0 {
            let left_out = count(it.auctions_left_out as usize, "auction");
            text +=
                &format!(". Left out for lack of a record, or a wrong reference price: {left_out}");
        }
        text + "."
    }

    /// The overview, the causes and the changes.
    pub(super) fn brief(&self) -> Vec<Block> {
        let notices = self.losses.notices.iter().map(Block::warning);
        let blocks = notices.chain([Block::paragraph(self.overview())]).chain(self.causes());
        blocks.chain([self.changes()]).collect()
    }

    pub(super) fn section(&self) -> Section {
        let it = &self.losses.breakdown;
        let mut blocks = self.brief();
        blocks.extend([
            self.groups("pair", it.pairs.iter().map(|it| (excerpt(&it.name, 50), &it.total))),
            self.groups("size", it.sizes.iter().map(|it| (excerpt(&it.name, 20), &it.total))),
            self.groups(
                "rival",
                it.rivals.iter().map(|it| (name_of(self.names, it.solver), &it.total)),
            ),
            self.orders("largest losses", &it.largest),
            self.orders("near misses", &it.nearest),
        ]);
        blocks.extend(self.pools());
        let subject = match self.losses.basis {
            Bidder::Engine => self.losses.solver.clone(),
            Bidder::RealBids => format!("the real bids of {}", self.losses.solver),
        };
        Section::new(format!("Losses — {subject}"), blocks)
    }
}

fn cells(total: &LossTotal) -> Vec<String> {
    vec![total.orders.to_string(), Coin::cell(total.score_wei), basis_points(total.median_gap_bps)]
}

impl Losses {
    fn view(&self) -> LossesView<'_> {
        LossesView { losses: self, names: &self.names, rows: ROWS_ALONE }
    }

    fn document(&self) -> Document {
        let chain = self.network.map_or("", |network| network.title());
        Document::new("Lost orders", chain).with(self.view().section())
    }

    /// The losses for a terminal, added up.
    pub fn text(&self, terminal: Terminal) -> String {
        screen([self.view().section()], terminal)
    }

    /// A table of every lost order, for a terminal.
    pub fn list_text(&self, terminal: Terminal) -> String {
        let orders = self.orders.as_deref().unwrap_or(&[]);
        screen([Section::new("Every lost order", [self.view().orders("in", orders)])], terminal)
    }

    /// The losses as one self-contained page.
    pub fn html(&self) -> String {
        self.document().to_html()
    }

    /// The losses as HTML for a page that has the reports' stylesheet.
    pub fn html_fragment(&self) -> String {
        self.document().to_html_fragment()
    }
}
