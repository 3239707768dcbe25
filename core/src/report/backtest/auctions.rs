//! The table of auctions, each of which opens to its bids.

use std::cmp::Reverse;

use super::losses::basis_points;
use crate::backtest::Report;
use crate::backtest::losses::Bidder;
use crate::backtest::official::report::{Fate, Win};
use crate::backtest::summary::Shown;
use crate::backtest::winnings::{Counted, CountedOrder, Orders};
use crate::report::document::{Block, Item, Line, Section, Tone};
use crate::text::amount::Coin;
use crate::text::{Decimal, count, excerpt, short};

/// How many of an auction's orders are listed for each solver.
const ORDERS_SHOWN: usize = 20;

pub(super) fn badge(outcome: Fate) -> Line {
    let tone = match outcome {
        Fate::Won => Tone::Good,
        Fate::Rejected | Fate::Dropped => Tone::Bad,
        Fate::Filtered | Fate::Unproven => Tone::Doubt,
        _ => Tone::Info,
    };
    Line::default().badge(tone, outcome.words())
}

/// Each solver's name, and its result in one auction.
type Own<'a> = [(String, Option<&'a Counted<'a>>)];

fn net(win: &Win) -> String {
    match (win.net_wei, win.least_net()) {
        (None, Some(least)) => format!("at least {}", Coin::cell(least)),
        (net, _) => Coin::cell(net),
    }
}

fn bids(report: &Report<'_>, shown: &Shown, own: &Own<'_>) -> Block {
    let real = shown.bids.iter().map(|bid| {
        let outcome = Line::default().soft(format!("really {}", bid.outcome.words()));
        (Some(bid.score_wei), Line::from(report.name(bid.solver)), outcome)
    });
    let own = own.iter().flat_map(|(name, auction)| {
        let solutions = auction.iter().flat_map(|auction| &auction.judged.solutions);
        solutions
            .map(move |(score, outcome)| (*score, Line::default().strong(name), badge(*outcome)))
    });
    let mut all: Vec<(Option<Decimal>, Line, Line)> = real.chain(own).collect();
    all.sort_by_key(|(score, ..)| Reverse(*score));
    let rows =
        all.into_iter().map(|(score, who, outcome)| vec![who, outcome, Coin::cell(score).into()]);
    Block::table(["bid of", "outcome", &format!("score, {}", report.coin().symbol)], 2, rows)
}

fn order(report: &Report<'_>, counted: &CountedOrder<'_>) -> Vec<String> {
    let order = counted.order;
    let loss = order.loss.as_deref().filter(|_| !counted.part.is_none());
    let result = match loss {
        Some(loss) => format!("lost: {}", loss.cause.words(Bidder::Engine)),
        None if counted.part.is_none() => Fate::AlreadyWon.words().to_owned(),
        None => order.outcome.words().to_owned(),
    };
    vec![
        format!("{} {}", short(order.label.uid), excerpt(&order.label.pair, 50)),
        excerpt(&order.label.size, 20),
        result,
        loss.and_then(|loss| loss.rival).map_or(String::new(), |rival| report.name(rival)),
        basis_points(loss.and_then(|loss| loss.gap_bps)),
    ]
}

fn detail(report: &Report<'_>, shown: &Shown, own: &Own<'_>) -> Item {
    let more = format!("And {} that ranked lower.", count(shown.more_bids, "real bid"));
    let mut blocks = vec![bids(report, shown, own)];
    blocks.extend((shown.more_bids > 0).then(|| Block::note(more)));
    blocks.extend(shown.is_unsettled.then(|| Block::note("Nobody settled this auction.")));
    for (name, auction) in own.iter().filter_map(|(name, it)| Some((name, (*it)?))) {
        let rows = auction.orders.iter().take(ORDERS_SHOWN).map(|it| order(report, it));
        blocks.push(Block::table(["order", "size", name, "lost to", "gap, bps"], 4, rows));
        blocks.extend(auction.judged.fault.iter().map(|it| Block::note(format!("{name}: {it}"))));
    }
    Item::new(Line::default().soft("Bids and orders"), blocks)
}

pub(super) fn section(report: &Report<'_>) -> Section {
    let summary = report.summary;
    let symbol = report.coin().symbol;
    let names = || summary.solvers.iter().map(|tally| excerpt(&tally.name, 32));
    let mut shown: Vec<_> = summary.shown.iter().collect();
    shown.sort_by_key(|((.., id), _)| *id);
    let rows = shown.into_iter().map(|((_, score, id), shown)| {
        let own: Vec<_> = names().zip(report.winnings.iter().map(|it| it.0.get(id))).collect();
        let outcomes = own.iter().map(|(_, it)| Line::from(it.map(|it| badge(it.outcome))));
        let nets = own
            .iter()
            .map(|(_, it)| Line::from(it.and_then(|it| it.win(Orders::All)).map(|win| net(&win))));
        let cells = [Line::from(id.to_string())].into_iter().chain(outcomes);
        let cells = cells.chain([Coin::cell(*score).into()]).chain(nets);
        (cells.collect(), detail(report, shown, &own))
    });
    let head = ["auction".to_owned()].into_iter().chain(names());
    let head = head.chain([format!("winners' score, {symbol}")]);
    let head = head.chain(names().map(|name| format!("net of {name}, {symbol}")));
    let all = summary.points.len();
    let cut = (1..all).contains(&summary.shown.len()).then(|| {
        let shown = summary.shown.len();
        Block::note(format!(
            "These are {shown} of the {all} auctions: the wins first, then the largest."
        ))
    });
    let table = Block::opening_table(head, 1 + summary.solvers.len(), rows);
    Section::new("Auctions", cut.into_iter().chain([table]))
}
