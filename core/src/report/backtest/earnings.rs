//! The headline of a solver's report: what it would have won, and earned by it.

use super::readiness::verdict_word;
use crate::backtest::Report;
use crate::backtest::earnings::{Account, Earnings, FailureBasis, FailureRate, Weekly};
use crate::backtest::figures::{Figures, OfficialFigures};
use crate::backtest::numbers::Signed;
use crate::backtest::official::report::Fate;
use crate::backtest::readiness::Readiness;
use crate::backtest::tally::Tally;
use crate::facts::dollars::Usd;
use crate::report::document::{Block, Facts, Line, Section, Tone};
use crate::text::amount::{Coin, UNKNOWN, percentage};
use crate::text::{count, excerpt};

/// `0.001200 ETH ($3.00)`, or without the dollars if they are unknown.
pub(super) fn money(coin: Coin, wei: Option<Signed>, usd_per_native: Option<Usd>) -> String {
    match usd_per_native.and_then(|rate| rate.for_wei(wei)) {
        Some(usd) => format!("{} ({})", coin.fixed(wei), Usd::readable(usd)),
        None => coin.fixed(wei),
    }
}

/// The rate of failure behind the penalties, and where it comes from.
pub(super) fn failures(rate: FailureRate) -> String {
    let basis = match rate.basis {
        FailureBasis::Given => "",
        FailureBasis::Own => ", that of your real wins here (see --failure-rate)",
        FailureBasis::Field => {
            ", that of the real wins here (too low, since only settled auctions are seen; see --failure-rate)"
        }
        FailureBasis::None => " (see --failure-rate)",
    };
    format!("at a failure rate of {}{basis}", percentage(rate.percent))
}

/// An account's net earnings, or their bounds if some rewards are unknown.
fn net(coin: Coin, it: &Account, usd_per_native: Option<Usd>) -> String {
    let least = money(coin, it.net_wei, usd_per_native);
    match it.net_wei.filter(|_| it.without_reward > 0) {
        Some(mut most) => {
            most += it.unknown_rewards_at_most_wei;
            format!("between {least} and {}", money(coin, Some(most), usd_per_native))
        }
        None => least,
    }
}

/// What stands before a figure that leaves out some rewards.
fn at_least(it: &Account) -> &'static str {
    if it.without_reward > 0 { "at least " } else { "" }
}

fn wins(number: u64) -> String {
    count(number as usize, "win")
}

fn sentence(coin: Coin, earnings: &Earnings) -> (Tone, String) {
    let it = &earnings.executed;
    let auctions = count(earnings.auctions as usize, "auction");
    let net = net(coin, it, earnings.usd_per_native);
    let apart =
        if earnings.unexecuted.wins > 0 { " on orders that were really executed" } else { "" };
    let won = format!("Wins {} of {auctions}{apart}", it.wins);
    let tone = match it.net_wei {
        Some(net) if net.0.saturating_add(it.unknown_rewards_at_most_wei.0).is_negative() => {
            Tone::Bad
        }
        Some(net)
            if net.0.is_positive() && it.priced == it.wins && earnings.unchecked_wins == 0 =>
        {
            Tone::Good
        }
        _ => Tone::Doubt,
    };
    let sentence = match it.priced {
        _ if it.wins == 0 => format!("{won}, and so earns nothing there."),
        0 => format!("{won}; its net earnings are unknown."),
        some if some < it.wins => {
            format!("{won}, and nets {net} on the {some} that can be priced.")
        }
        _ => format!("{won}, and nets {net}."),
    };
    (tone, sentence)
}

fn weekly(coin: Coin, it: &Weekly) -> String {
    let dollars = it.net_usd.zip(it.interval_usd).map(|(net, [low, high])| {
        let [net, low, high] = [net, low, high].map(Usd::readable);
        format!("; {net} ({low} to {high})")
    });
    format!(
        "{} (95% interval {} to {}){}, scaled up from {}",
        coin.fixed(it.net_wei),
        Coin::cell(it.interval_wei[0]),
        Coin::cell(it.interval_wei[1]),
        dollars.as_deref().unwrap_or(""),
        if it.window_hours < 1.0 {
            format!("only {:.1} minutes", it.window_hours * 60.0)
        } else {
            format!("{:.1} hours", it.window_hours)
        },
    )
}

fn account(coin: Coin, earnings: &Earnings, facts: &mut Facts) {
    let it = &earnings.executed;
    let money = |wei| money(coin, Some(wei), earnings.usd_per_native);
    let gas = match it.simulated {
        0 => "as the engine declares it".to_owned(),
        all if all == it.priced => "as simulated".to_owned(),
        some => format!("simulated for {}, and as declared for the rest", wins(some)),
    };
    facts.add("rewards", format!("{}{}", at_least(it), coin.fixed(it.reward_wei)));
    facts.add("plus own fees", coin.fixed(it.network_fee_wei));
    facts.add("less gas", format!("{}, {gas}", coin.fixed(it.gas_cost_wei)));
    facts.add_if(!it.slippage_wei.0.is_zero(), "less slippage", coin.fixed(it.slippage_wei));
    let penalties = coin.fixed(it.expected_penalty_wei);
    facts.add("less penalties", format!("{penalties}, {}", failures(earnings.failure_rate)));
    facts.add("net earnings", Line::default().strong(net(coin, it, earnings.usd_per_native)));
    facts.add(
        "a week",
        earnings.weekly.as_ref().map(|week| format!("{}{}", at_least(it), weekly(coin, week))),
    );
    let mut losing = format!("{} of {}", it.losing_wins, it.priced);
    if it.losing_wins > 0 {
        losing += &format!(", {}{} in all", at_least(it), coin.fixed(it.losing_wei));
    }
    if it.doubtful_wins > 0 {
        losing += &format!("; {} more may, depending on their rewards", it.doubtful_wins);
    }
    facts.add("wins that lose money", losing);
    let largest = it.largest.filter(|_| it.priced > 1).map(|largest| {
        let net = it.net_wei.filter(|net| net.0.is_positive());
        let share = net.map(|net| percentage(100.0 * largest.net_wei.to_f64() / net.to_f64()));
        format!(
            "auction {} nets {}{}{}; without it, {}{}",
            largest.auction_id,
            at_least(it),
            coin.fixed(largest.net_wei),
            share.map_or(String::new(), |share| format!(", {share} of the total")),
            at_least(it),
            money(largest.rest_wei)
        )
    });
    facts.add("largest win", largest);
}

/// Why some wins are doubtful, in no amount, or only between bounds.
fn gaps(earnings: &Earnings) -> Vec<Block> {
    let it = &earnings.executed;
    let gap = |number: u64, text: fn(String) -> String| {
        (number > 0).then(|| Block::warning(text(wins(number))))
    };
    let all = [
        gap(earnings.unchecked_wins, |wins| {
            format!("Only the engine's word backs the prices of {wins}; --simulate checks them.")
        }),
        gap(it.without_fee, |wins| {
            format!(
                "The fee of {wins} is unknown: its token has no price, or the row is from version 0.1.0, which kept neither fee nor gas."
            )
        }),
        gap(it.without_gas, |wins| {
            format!(
                "The gas of {wins} is unknown. It is known if the engine declares `gas`, or with --simulate."
            )
        }),
        gap(it.without_reward, |wins| {
            format!(
                "The reward for {wins} is unknown, since the protocol fees that cap it are. It lies between none and an uncapped one."
            )
        }),
    ];
    all.into_iter().flatten().collect()
}

fn set_apart(coin: Coin, official: &OfficialFigures, facts: &mut Facts) {
    if let Some(earnings) = official.earnings.as_ref().filter(|it| it.unexecuted.wins > 0) {
        let it = &earnings.unexecuted;
        let net = net(coin, it, earnings.usd_per_native);
        let net = match it.priced {
            0 => "its net earnings are unknown".to_owned(),
            some if some < it.wins => format!("it nets {net} on the {some} that can be priced"),
            _ => format!("it nets {net}"),
        };
        let text = format!(
            "{} on orders that nobody really executed, with a score of {}; {net}. Such an order may not be fillable, so it is in no figure above",
            wins(it.wins),
            coin.fixed(it.score_wei),
        );
        facts.add("shown apart", text);
    }
    let repeats = official.results.auctions(Fate::AlreadyWon) as usize;
    let text = format!(
        "{} in which it bid only on orders that it had already won",
        count(repeats, "auction")
    );
    facts.add_if(repeats > 0, "not counted", text);
    let advice = "such a bid takes the place of its other solutions; --max-solutions-to-propose 3 lets those compete";
    facts.add_if(repeats > 0 && official.rulings.orders_not_proposed > 0, "", advice);
}

/// Why an engine that seldom bids may be silent.
fn silence(figures: &Figures, tally: &Tally) -> Vec<Block> {
    if figures.answered == 0 || figures.bids * 2 >= figures.answered {
        return Vec::new();
    }
    let causes = tally.silences.likely_causes().into_iter();
    causes.map(|cause| Block::warning(format!("A likely cause: {cause}."))).collect()
}

/// With `verdict`, it also tells whether the solver is ready.
pub(super) fn section(
    report: &Report<'_>,
    (readiness, tally): (&Readiness, &Tally),
    verdict: bool,
) -> Section {
    let coin = report.coin();
    let figures = &readiness.figures;
    let mut facts = Facts::default();
    let mut blocks = Vec::new();
    let earnings = figures.official.as_ref().and_then(|official| official.earnings.as_ref());
    if let Some(earnings) = earnings {
        let (tone, sentence) = sentence(coin, earnings);
        blocks.push(Block::verdict(tone, "", sentence));
        if earnings.executed.priced > 0 {
            account(coin, earnings, &mut facts);
        }
    } else if figures.official.is_some() && figures.auctions_attempted > 0 {
        let advice =
            "Wins and earnings are unknown without the competition records; see --compete.";
        blocks.push(Block::warning(advice));
    }
    figures.official.as_ref().inspect(|official| set_apart(coin, official, &mut facts));
    if verdict {
        let (tone, word) = verdict_word(readiness.verdict);
        let reason = readiness.assessment().reason;
        facts.add("readiness", Line::default().badge(tone, word).plain(" ").plain(reason));
    }
    blocks.push(Block::Facts(facts));
    blocks.extend(earnings.into_iter().flat_map(gaps));
    if !report.has_verdicts() && !verdict {
        blocks.extend(silence(figures, tally));
    }
    Section::new(format!("Wins and earnings — {}", figures.solver), blocks)
}

/// A solver's wins and net earnings, in large figures.
pub(super) fn tiles(report: &Report<'_>, figures: &Figures) -> Vec<(String, String)> {
    let Some(earnings) = figures.official.as_ref().and_then(|it| it.earnings.as_ref()) else {
        return Vec::new();
    };
    let it = &earnings.executed;
    let name = excerpt(&figures.solver, 32);
    let amount = |wei: Option<Signed>, usd: Option<Usd>| match (wei, usd) {
        (None, _) => UNKNOWN.to_owned(),
        (_, Some(usd)) if usd.abs().to_f64() >= 0.01 => {
            format!("{}{}", at_least(it), Usd::readable(usd))
        }
        _ => format!("{}{}", at_least(it), report.coin().fixed(wei)),
    };
    let covered = if (1..it.wins).contains(&it.priced) {
        format!(", on {} of its wins", it.priced)
    } else {
        String::new()
    };
    let week = earnings
        .weekly
        .map(|it| ("a week, at that rate".to_owned(), amount(Some(it.net_wei), it.net_usd)));
    let tiles = [
        (format!("auctions won by {name}"), format!("{} of {}", it.wins, earnings.auctions)),
        (format!("net earnings{covered}"), amount(it.net_wei, it.net_usd)),
    ];
    let losing = (it.priced > 0).then(|| {
        (
            "wins that lose money".to_owned(),
            format!("{}{}", if it.doubtful_wins > 0 { "at least " } else { "" }, it.losing_wins),
        )
    });
    tiles.into_iter().chain(week).chain(losing).collect()
}
