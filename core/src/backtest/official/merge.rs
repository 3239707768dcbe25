//! The driver's optional merging of an engine's solutions, each with those before it.

use alloy_primitives::U256;

use super::driver::{self, Charged};
use crate::backtest::market::Market;
use crate::protocol::math::{wide_mul, wide_mul_div_down};

/// With merging on, the driver keeps only this many of an answer's solutions.
pub(super) const MAX_MERGED_SOLUTIONS: usize = 10;

/// The solutions, and every merge of them that succeeds.
pub(super) fn with_merges(market: &Market<'_>, solutions: Vec<Charged>) -> Vec<Charged> {
    let mut all: Vec<Charged> = Vec::new();
    for solution in solutions {
        let merges: Vec<_> = all.iter().filter_map(|it| merge(market, &solution, it)).collect();
        all.extend(merges);
        all.push(solution);
    }
    all
}

/// The one fraction, as numerator and denominator, by which `b`'s prices become `a`'s.
fn price_ratio(a: &Charged, b: &Charged) -> Option<(U256, U256)> {
    let mut shared = (a.solution.prices.iter())
        .filter_map(|(token, price)| Some((price.0, b.solution.prices.get(token)?.0)));
    let (above, below) = shared.next().unwrap_or((U256::ONE, U256::ONE));
    let agree = shared.all(|(ours, theirs)| wide_mul(ours, below) == wide_mul(theirs, above));
    (agree && !above.is_zero() && !below.is_zero()).then_some((above, below))
}

fn merge(market: &Market<'_>, a: &Charged, b: &Charged) -> Option<Charged> {
    let most = market.settings.driver.max_orders_per_merged_solution;
    let mut scoring = a.trades.iter().filter(|trade| trade.leg.scores);
    if a.trades.len() + b.trades.len() > most
        || scoring.any(|ours| b.trades.iter().any(|theirs| theirs.leg.uid == ours.leg.uid))
    {
        return None;
    }
    // The side with the larger prices keeps them, so that scaling loses little to rounding.
    let (above, below) = price_ratio(a, b)?;
    if above < below {
        join(market, b, a, (below, above))
    } else {
        join(market, a, b, (above, below))
    }
}

fn join(
    market: &Market<'_>,
    first: &Charged,
    second: &Charged,
    (above, below): (U256, U256),
) -> Option<Charged> {
    let mut solution = first.solution.clone();
    let added = second.solution.clone();
    for (token, mut price) in added.prices {
        price.0 = wide_mul_div_down(price.0, above, below).ok()?;
        solution.prices.entry(token).or_insert(price);
    }
    solution.pre_interactions.extend(added.pre_interactions);
    solution.interactions.extend(added.interactions);
    solution.post_interactions.extend(added.post_interactions);
    solution.gas = solution.gas.zip(added.gas).and_then(|(ours, theirs)| ours.checked_add(theirs));
    let loans = |it: &Charged| driver::flashloans(&it.solution, it.trades.iter().map(|it| &it.leg));
    solution.flashloans =
        loans(first).zip(loans(second)).map(|(a, b)| a.into_iter().chain(b).collect());

    let mut trades = [first.trades.as_slice(), &second.trades].concat();
    for trade in trades.iter_mut().filter(|trade| trade.leg.scores) {
        let prices = driver::prices(market, &solution, &trade.leg.order).ok()?;
        trade.leg.proposal.prices = prices;
        trade.net.prices = prices;
    }
    let ids = |it: &Charged| match it.merged_ids.as_slice() {
        [] => vec![it.solution.id],
        ids => ids.to_vec(),
    };
    let mut merged_ids = [ids(first), ids(second)].concat();
    merged_ids.sort_unstable();
    Some(Charged { solution, trades, merged_ids })
}
