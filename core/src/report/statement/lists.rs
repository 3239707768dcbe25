//! The trades and orders that a statement names one by one.

use std::cmp::Reverse;

use super::Form;
use crate::audit::figures::Destination;
use crate::audit::statement::ROWS_SHOWN;
use crate::audit::statement::figures::NotableFill;
use crate::audit::{Row, Statement};
use crate::certify::Verdict;
use crate::facts::dollars::Usd;
use crate::report::document::{Block, Facts, Item, Line, Section};
use crate::text::{BasisPoints, count, readable_time, short};

const EXPIRED_SHOWN: usize = 20;

const HOW_IT_WORKS: &str = "On CoW Protocol, independent firms called solvers bid in an auction to carry out each order. The winner then sends the transaction, which is called a settlement. Each one here was checked against the signed order and the winning bid.";

impl Statement {
    /// `2026-07-01, Treasury: 1 ETH for 2,000 USDC on Base (0x12…34)`.
    fn fill_line(&self, lead: String, fill: &NotableFill, form: Form) -> Line {
        let day = fill.time.as_deref().and_then(|time| time.split('T').next()).map(str::to_owned);
        let wallet =
            fill.wallet.filter(|_| self.wallets().len() > 1).map(|it| self.wallet_name(it));
        let chain = (self.chains.len() > 1).then(|| fill.network.title().to_owned());
        let place: String =
            [day, wallet, chain].into_iter().flatten().map(|it| it + ", ").collect();
        let link = form.links().to(fill.network, fill.tx_hash, Some(fill.trade.uid));
        let hash =
            if let Form::Text = form { fill.tx_hash.to_string() } else { short(fill.tx_hash) };
        let line = Line::default().strong(lead).plain(format!(": {}", fill.trade.describe()));
        line.soft(format!(" ({place}")).link(hash, link).soft(")")
    }

    pub(super) fn worst(&self, form: Form) -> Section {
        let in_dollars = |usd: Option<Usd>| {
            usd.map_or(String::new(), |usd| format!(" ({})", Usd::readable(usd.abs())))
        };
        let below_quote = self.figures.worst.iter().filter_map(|fill| {
            let worth = &fill.trade.worth;
            let bps = worth.vs_quote_bps.filter(|bps| *bps < BasisPoints::whole(0))?;
            let lead =
                format!("{} worse than quoted{}", bps.percent(), in_dollars(worth.vs_quote_usd));
            Some(self.fill_line(lead, fill, form))
        });
        let dearest = self.figures.dearest.iter().filter_map(|fill| {
            let worth = &fill.trade.worth;
            let bps = worth.fees_bps.filter(|bps| *bps > BasisPoints::whole(0))?;
            let lead = format!("{} in fees{}", bps.percent(), in_dollars(worth.fees_usd));
            Some(self.fill_line(lead, fill, form))
        });
        Section::new("Worst trades", [Block::list(below_quote), Block::list(dearest)])
    }

    pub(super) fn shortfalls(&self, form: Form) -> Section {
        let figures = &self.figures;
        let all = &figures.all;
        let compared: usize = self
            .tally()
            .totals
            .values()
            .flat_map(|it| it.by_token.values())
            .map(|it| it.covered.get(Destination::Shortfall))
            .sum();
        let mut sentence = match figures.short_fills {
            0 if compared == 0 => {
                "Unknown: CoW has no record of what these trades were promised.".to_owned()
            }
            0 if compared == all.fills => {
                "None: no trade got less than it was promised.".to_owned()
            }
            0 => "None was found.".to_owned(),
            short => format!(
                "{} got less than the price that was promised to CoW for it. That is no fee, and you can ask CoW to have it repaid: `cowitness certify` with the hash says how.",
                count(short, "trade")
            ),
        };
        if (1..all.fills).contains(&compared) {
            let unknown = count(all.fills - compared, "trade");
            sentence += &format!(" For {unknown} there is no promise on record to compare with.");
        }
        let line = |fill: &NotableFill| {
            let trade = &fill.trade;
            let amount = trade.surplus_token()?.amount(trade.atoms.get(Destination::Shortfall));
            let usd = trade.worth.shortfall_usd.map(|usd| format!(" ({})", Usd::readable(usd)));
            Some(self.fill_line(
                format!("{amount} short{}", usd.as_deref().unwrap_or("")),
                fill,
                form,
            ))
        };
        let total = (figures.short_fills > 1).then(|| {
            Block::paragraph(format!(
                "Together: {}. The ledger has each.",
                all.shortfall.of(all.fills)
            ))
        });
        let list = Block::list(figures.shortfalls.iter().filter_map(line));
        let blocks = [Block::paragraph(sentence), list].into_iter().chain(total);
        Section::new("Shortfalls", blocks.filter(|_| all.fills > 0))
    }

    pub(super) fn expired(&self) -> Section {
        let of_chains = self.chains.iter().map(|chain| (chain.audit.network, &chain.period));
        let unknown = of_chains.clone().filter_map(|(network, period)| {
            let cause = period.expired_unknown.as_ref()?;
            Some(Block::paragraph(format!(
                "Not known in full on {}, since {cause}.",
                network.title()
            )))
        });
        let unknown: Vec<_> = unknown.collect();
        let orders =
            of_chains.flat_map(|(network, it)| it.expired.iter().map(move |it| (network, it)));
        let mut orders: Vec<_> = orders.collect();
        orders.sort_by_key(|(_, order)| Reverse(&order.expired_at));
        let sentence = match orders.len() {
            0 if unknown.is_empty() => "None, by CoW's list of orders.".to_owned(),
            0 => String::new(),
            all => format!(
                "{} ran out with nothing traded and nothing paid. `cowitness order` with an order's id says why.{}",
                count(all, "order"),
                if all > EXPIRED_SHOWN {
                    " These are the newest; the JSON has them all."
                } else {
                    ""
                }
            ),
        };
        let lines = orders.iter().take(EXPIRED_SHOWN).map(|(network, order)| {
            let (sell, buy) = (
                order.sell_token.amount(order.sell_amount),
                order.buy_token.amount(order.buy_amount),
            );
            let (time, wallet) = (readable_time(&order.expired_at), self.wallet_name(order.wallet));
            Line::from(format!("{sell} for {buy}"))
                .soft(format!(" ({time}, {wallet}, {}) ", network.title()))
                .code(order.order_uid.to_string())
        });
        let blocks = [Block::paragraph(sentence), Block::list(lines)];
        Section::new("Orders that expired unfilled", unknown.into_iter().chain(blocks))
    }

    pub(super) fn checks(&self, form: Form) -> Section {
        let tally = self.tally();
        let figures = &self.figures;
        let transactions = |number| count(number, "transaction");
        let mut facts = Facts::default();
        for (label, number) in [
            ("As promised (PASS)", tally.count(Verdict::Pass)),
            ("Not fully checked (UNCERTAIN)", tally.count(Verdict::Uncertain)),
            ("Broke a rule (VIOLATION)", tally.count(Verdict::Violation)),
            ("Data was missing (ERROR)", tally.errors()),
        ] {
            facts.add_if(number > 0, label, transactions(number));
        }
        let doubts = figures
            .doubts
            .iter()
            .map(|(reason, number)| format!("{}: {reason}", transactions(*number)));
        let hidden = figures.all_to_look_at - figures.to_look_at.len();
        let more =
            (hidden > 0).then(|| Block::note(format!("The ledger has {hidden} more to look at.")));
        let blocks = [
            Block::note(HOW_IT_WORKS),
            Block::Facts(facts),
            Block::list(doubts),
            Block::items(figures.to_look_at.iter().map(|row| row.item(form.links()))),
        ];
        let has_any = self.audits().any(|audit| audit.settlements > 0);
        Section::new("Checks", blocks.into_iter().chain(more).filter(|_| has_any))
    }

    /// The newest transactions, each with its verdict.
    pub(super) fn newest(&self, form: Form) -> Section {
        let mut rows: Vec<&Row> =
            self.audits().flat_map(|it| it.rows().rev().take(ROWS_SHOWN)).collect();
        rows.sort_by_key(|row| Reverse(&row.block_time));
        rows.truncate(ROWS_SHOWN);
        let all: usize = self.audits().map(|audit| audit.settlements).sum();
        let more = (all > rows.len()).then(|| {
            Block::note(format!(
                "These are the newest {} of {all}. The ledger has them all.",
                rows.len()
            ))
        });
        let items: Vec<Item> = rows.iter().map(|row| row.item(form.links())).collect();
        Section::new("Transactions, newest first", more.into_iter().chain([Block::items(items)]))
    }
}
