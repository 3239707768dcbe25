//! An engine inside one auction.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use super::auctions::badge;
use super::earnings::money;
use super::losses::basis_points;
use super::{added_pools, name_of, response};
use crate::backtest::AuctionReplay;
use crate::backtest::losses::{Bidder, LostOrder};
use crate::backtest::official::report::{Fate, GasSource, SolutionResult, Win};
use crate::backtest::official::steps::{RouteAmount, RouteStep};
use crate::backtest::single::Entrant;
use crate::report::Terminal;
use crate::report::document::{Block, Document, Facts, Line, Section, Tone};
use crate::text::amount::{Coin, UNKNOWN, of_token};
use crate::text::{excerpt, short};

/// How many real bids are listed below the engine's last, beside all that are above it.
const BIDS_BELOW: usize = 3;

fn step(step: &RouteStep) -> String {
    let side = |amounts: &[RouteAmount]| {
        let all = amounts.iter().map(|it| of_token(it.atoms, it.decimals, &it.symbol));
        let text = all.collect::<Vec<_>>().join(" + ");
        if text.is_empty() { "nothing declared".to_owned() } else { text }
    };
    let address = step.address.map_or(String::new(), |address| format!(" {address:#x}"));
    let venue = match &step.pool_id {
        Some(id) => format!("pool {id}{address}"),
        None => format!("a call to{address}"),
    };
    let internalized = if step.internalized { ", internalized" } else { "" };
    format!("{} → {}, through {venue}{internalized}", side(&step.inputs), side(&step.outputs))
}

/// Adds a solution's route, its gas and the result of its simulation, as far as it has them.
pub(super) fn add_route(result: &SolutionResult, facts: &mut Facts) {
    for (position, it) in result.route.iter().enumerate() {
        facts.add(if position == 0 { "route" } else { "" }, step(it));
    }
    let simulation = result.simulation.as_ref();
    let gas = [
        simulation.filter(|it| it.succeeded).map(|it| format!("{} simulated", it.gas)),
        result.declared_gas.map(|gas| format!("{gas} declared")),
    ];
    facts.add("gas", gas.into_iter().flatten().collect::<Vec<_>>().join(", "));
    let outcome = simulation.map(|it| match &it.revert_reason {
        Some(reason) => format!("reverts at block {}: {}", it.block, excerpt(reason, 400)),
        None => format!("succeeds at block {}", it.block),
    });
    facts.add("simulation", outcome);
}

impl Entrant {
    fn coin(&self) -> Coin {
        Coin::of(self.network)
    }

    fn verdict(&self) -> Block {
        let it = &self.official;
        let score = self.coin().fixed(
            it.solutions.iter().find(|own| own.outcome == it.outcome).and_then(|it| it.score_wei),
        );
        let place = it.rank.map_or(String::new(), |rank| format!(", in place {rank}"));
        let (tone, sentence) = match (&it.rejection, it.outcome) {
            (Some(why), _) => {
                let cause = [why.reason.as_str(), &why.detail].join(": ");
                let cause = cause.trim_end_matches([':', ' ']);
                (
                    Tone::Bad,
                    format!(
                        "Your engine made no bid. To the driver this is {} ({cause}).",
                        why.driver_result
                    ),
                )
            }
            (_, Fate::Won) => {
                (Tone::Good, format!("Your engine would have won, with a score of {score}{place}."))
            }
            (_, Fate::Lost) => (
                Tone::Info,
                format!("Your engine would have lost, with a score of {score}{place}."),
            ),
            (_, Fate::Filtered) => (
                Tone::Doubt,
                "The fairness filter would have removed your engine's bid.".to_owned(),
            ),
            (_, Fate::Proposed) => (
                Tone::Doubt,
                format!(
                    "Your engine would have bid a score of {score}. Without a record that can be run again, whether it wins is unknown."
                ),
            ),
            (_, Fate::NoBid) => (Tone::Doubt, "Your engine answered with no solution.".to_owned()),
            (_, Fate::Dropped) => {
                (Tone::Bad, "The driver drops every solution of your engine.".to_owned())
            }
            _ => (
                Tone::Bad,
                "No solution of your engine has prices that its route backs.".to_owned(),
            ),
        };
        Block::verdict(tone, it.outcome.words().to_uppercase(), sentence)
    }

    fn add_earnings(&self, win: &Win, facts: &mut Facts) {
        let coin = self.coin();
        let source = match win.gas_source {
            Some(GasSource::Simulated) => "simulated",
            _ => "declared",
        };
        let gas = match win.gas {
            Some(gas) => format!("{}, for {gas} gas as {source}", coin.fixed(win.gas_cost_wei)),
            None => format!("{UNKNOWN}: have the engine declare `gas`, or add --simulate"),
        };
        let uncapped = coin.fixed(win.uncapped_reward_wei);
        facts.add("reward", format!("{} ({uncapped} before the cap)", coin.fixed(win.reward_wei)));
        facts.add("plus own fee", coin.fixed(win.network_fee_wei));
        facts.add("less gas", gas);
        facts.add("less slippage", win.slippage_wei.map(|wei| coin.fixed(wei)));
        facts.add(
            "net earnings",
            Line::default().strong(money(coin, win.net_wei, self.usd_per_native)),
        );
        let least = win.least_net().filter(|_| win.net_wei.is_none());
        facts.add_below(least.map(|least| {
            format!("without the reward, {}", money(coin, Some(least), self.usd_per_native))
        }));
        facts.add("penalty at stake", coin.fixed(win.penalty_at_stake_wei));
    }

    fn bids(&self) -> Block {
        let own = self.official.solutions.iter().filter(|it| it.outcome < Fate::Proposed);
        let own = own.map(|it| {
            (
                it.score_wei,
                Line::default().strong(format!("yours, solution {}", it.id)),
                badge(it.outcome),
            )
        });
        let lowest = own.clone().map(|(score, ..)| score).min().flatten();
        let above = self.rivals.iter().filter(|bid| Some(bid.score_wei) >= lowest);
        let below = self.rivals.iter().filter(|bid| Some(bid.score_wei) < lowest).take(BIDS_BELOW);
        let real = above.chain(below).filter(|_| lowest.is_some()).map(|bid| {
            let outcome = Line::default().soft(format!("really {}", bid.outcome.words()));
            (Some(bid.score_wei), Line::from(format!("{:#x}", bid.solver)), outcome)
        });
        let mut all: Vec<_> = real.chain(own).collect();
        all.sort_by_key(|(score, ..)| Reverse(*score));
        let coin = self.coin();
        let rows = all
            .into_iter()
            .map(|(score, who, outcome)| vec![who, outcome, coin.amount(score).into()]);
        Block::table(["bid of", "outcome", "score"], 2, rows)
    }

    fn lost_orders(&self) -> Block {
        let rows = self.lost_orders.iter().map(|LostOrder { order, loss, .. }| {
            vec![
                format!("{} {}", short(order.uid), excerpt(&order.pair, 50)),
                loss.cause.words(Bidder::Engine).to_owned(),
                loss.rival.map_or(String::new(), |rival| name_of(&BTreeMap::new(), rival)),
                basis_points(loss.gap_bps),
                loss.short_wei.map_or("n/a".to_owned(), Coin::cell),
                loss.own_fee_wei.map_or("n/a".to_owned(), Coin::cell),
            ]
        });
        let [short, kept] =
            ["short by", "own fee"].map(|it| format!("{it}, {}", self.coin().symbol));
        Block::table(["lost order", "cause", "to", "gap, bps", &short, &kept], 3, rows)
    }

    fn sections(&self) -> Vec<Section> {
        let it = &self.official;
        let mut facts = Facts::default();
        facts.add("answered in", self.latency_ms.map(|ms| format!("{ms} ms")));
        it.win.as_ref().inspect(|win| self.add_earnings(win, &mut facts));
        let causes = self.likely_causes.iter().map(|cause| format!("A likely cause: {cause}."));
        let obstacle = it.not_simulated.iter().map(|why| format!("Not simulated: {why}."));
        let added = self.pools_added.map(|pools| added_pools(1, pools));
        let warnings = added.into_iter().chain(causes).chain(obstacle);
        let blocks = [self.verdict()].into_iter().chain(warnings.map(Block::warning));
        let blocks = blocks.chain([Block::Facts(facts), self.bids(), self.lost_orders()]);
        let solutions = it.solutions.iter().map(|it| response::solution(self.coin(), it));
        [Section::new("Your engine", blocks)].into_iter().chain(solutions).collect()
    }
}

impl AuctionReplay {
    fn document(&self) -> Document {
        let engine = &self.engine;
        match &self.audit {
            Some(audit) => audit.document().with_after_first(engine.sections()),
            None => Document::new(
                format!("{} auction {}", engine.network.title(), engine.auction_id),
                "",
            )
            .with_all(engine.sections()),
        }
    }

    /// The report for a terminal.
    pub fn to_text(&self, terminal: Terminal) -> String {
        self.document().to_text(terminal)
    }

    /// The report as one HTML file that loads nothing.
    pub fn to_html(&self) -> String {
        self.document().to_html()
    }

    /// The content of [`Self::to_html`], for a page that has the reports' stylesheet.
    pub fn to_html_fragment(&self) -> String {
        self.document().to_html_fragment()
    }
}
