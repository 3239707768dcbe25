//! A statement day by day.

use std::collections::BTreeMap;

use alloy_primitives::I256;

use crate::payout::Statement;
use crate::payout::figures::{as_signed, sum_known, wei};
use crate::payout::rows::{RewardRow, SignedWei, TransactionRow};
use crate::report::document::{Bar, Block, Chart, Color, Section};
use crate::scan::readable_moment;
use crate::text::amount::Coin;

const DAY_SECONDS: u64 = 86_400;

/// A figure of a day, with its name and its colour in a chart. A cost is negative.
type Measure = (&'static str, Color, fn(&Day<'_>) -> Option<SignedWei>);

const REWARDS: [Measure; 2] = [
    ("Performance", Color::Green, |day| sum_known(day.rewards())),
    ("Penalties", Color::Red, |day| sum_known(day.rewards().map(|it| Some(it?.min(I256::ZERO))))),
];
const COSTS: [Measure; 3] = [
    ("Network fees", Color::Blue, |day| {
        sum_known(day.settled().map(|it| wei(it.network_fees_wei)))
    }),
    ("Slippage", Color::Orange, |day| sum_known(day.settled().map(|it| wei(it.slippage_wei)))),
    ("Gas", Color::Grey, |day| {
        sum_known(day.sent.iter().map(|it| as_signed(it.gas_wei)?.checked_neg()))
    }),
];

#[derive(Default)]
struct Day<'a> {
    won: Vec<&'a RewardRow>,
    sent: Vec<&'a TransactionRow>,
}

impl Day<'_> {
    fn rewards(&self) -> impl Iterator<Item = Option<I256>> {
        self.won.iter().map(|row| wei(row.reward_wei))
    }

    fn settled(&self) -> impl Iterator<Item = &TransactionRow> {
        self.sent.iter().copied().filter(|row| row.may_settle())
    }
}

/// The time of a block, from the nearest ones on both sides whose time is known.
fn time_of(times: &BTreeMap<u64, u64>, block: u64) -> Option<u64> {
    let (first, start) = times.range(..=block).next_back()?;
    let (last, end) = times.range(block..).next()?;
    let part = u128::from(end.saturating_sub(*start)) * u128::from(block - first);
    start.checked_add(u64::try_from(part / u128::from((last - first).max(1))).ok()?)
}

fn chart(title: &str, days: &BTreeMap<u64, Day<'_>>, measures: &[Measure]) -> Block {
    let group = |(start, day): (&u64, &Day<'_>)| {
        let bar = |(_, color, figure): &Measure| {
            let amount = figure(day);
            Bar { color: *color, value: amount.map(SignedWei::to_f64), label: Coin::cell(amount) }
        };
        (readable_moment(*start), measures.iter().map(bar).collect())
    };
    Block::Chart(Chart::Bars {
        title: title.to_owned(),
        legend: measures.iter().map(|(name, color, _)| ((*name).to_owned(), *color)).collect(),
        groups: days.iter().map(group).collect(),
        reference: None,
    })
}

impl Statement {
    /// By the start of each day. A transaction goes with its auction, if it has one.
    fn days(&self) -> BTreeMap<u64, Day<'_>> {
        let period = self.books.period;
        let won = &self.books.auctions;
        let known = won.iter().filter_map(|row| Some((row.deadline_block, row.time?)));
        let ends = [period.blocks.0, period.blocks.1].into_iter().zip(period.times);
        let times: BTreeMap<u64, u64> = known.chain(ends).collect();
        let deadlines: BTreeMap<_, _> =
            won.iter().map(|it| (it.auction_id, it.deadline_block)).collect();
        let day_of = |block: Option<u64>| {
            let time = block.and_then(|block| time_of(&times, block)).unwrap_or(period.times[0]);
            time - time % DAY_SECONDS
        };
        let mut days = BTreeMap::<u64, Day<'_>>::new();
        for row in won {
            days.entry(day_of(Some(row.deadline_block))).or_default().won.push(row);
        }
        for row in &self.books.transactions {
            let deadline = row.auction_id.and_then(|id| deadlines.get(&id).copied());
            days.entry(day_of(deadline.or(row.block))).or_default().sent.push(row);
        }
        days
    }

    pub(super) fn by_day(&self) -> Section {
        let days = self.days();
        let charts = [
            chart("Performance, and the penalties in it, by day", &days, &REWARDS),
            chart("Network fees, slippage and gas by day", &days, &COSTS),
        ];
        let measures = || REWARDS.iter().chain(&COSTS);
        let row = |(start, day): (&u64, &Day<'_>)| {
            let wins = || day.won.iter().flat_map(|row| &row.wins);
            let counts = [wins().count(), wins().filter(|win| win.fate.is_missed()).count()];
            let mut cells = vec![readable_moment(*start)];
            cells.extend(counts.map(|count| count.to_string()));
            cells.extend(measures().map(|(.., figure)| Coin::cell(figure(day))));
            cells
        };
        let head = ["Day", "Wins", "Missed"].into_iter().chain(measures().map(|(name, ..)| *name));
        let table = Block::table(head, 1, days.iter().map(row));
        let charts = charts.into_iter().filter(|_| !days.is_empty());
        Section::new(format!("By day, in {}", self.coin().symbol), charts.chain([table]))
    }
}
