//! An answer judged as cow-backtester judges it: leniently, one solution at a time, and at the
//! prices that it claims. These rules keep that tool's keys meaning what they did.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};

use alloy_primitives::U256;
use serde_json::value::RawValue;

use super::baseline::surplus;
use super::market::Market;
use super::numbers::{Counts, Wei, tally};
use super::row::{Entry, Fairness, TradeSurplus};
use super::solve_error::SolveError;
use crate::protocol::math::{wide_mul_div_down, wide_mul_div_up};
use crate::protocol::order::{Kind, OrderUid, Pair};
use crate::protocol::score::total;
use crate::protocol::settle::Prices;
use crate::text::Decimal;
use crate::wire::lenient::Number;
use crate::wire::solve_request::BodyOrder;

/// Up to this many solutions, the best combination is searched for.
const MAX_EXACT: usize = 20;

type Object<'a> = BTreeMap<String, &'a RawValue>;
type Reason = &'static str;

/// In the order written, since the last price of a token counts.
#[derive(serde::Deserialize)]
struct PriceList<'a>(#[serde(borrow, with = "crate::wire::in_order")] Vec<(String, &'a RawValue)>);

fn read<'a, T: serde::Deserialize<'a>>(value: Option<&&'a RawValue>) -> Option<T> {
    serde_json::from_str(value?.get()).ok()
}

fn number(value: &RawValue) -> Option<U256> {
    let text = read::<String>(Some(&value)).unwrap_or_else(|| value.get().to_owned());
    Number::parse(text.trim()).map(|number| number.0)
}

/// The solutions of an answer, or the `solve_error` of one that has no list of them.
pub(super) fn solutions(json: &[u8]) -> Result<Vec<&RawValue>, SolveError<'static>> {
    let answer: Object<'_> = serde_json::from_slice(json).map_err(|_| SolveError::BadJson)?;
    read(answer.get("solutions")).ok_or(SolveError::BadSchema)
}

#[derive(Default)]
struct Feasible {
    total: U256,
    by_pair: BTreeMap<Pair, U256>,
    trades: Vec<TradeSurplus>,
}

struct Checker<'a> {
    market: &'a Market<'a>,
    prices: BTreeMap<String, U256>,
    traded: BTreeSet<OrderUid>,
    feasible: Feasible,
}

impl Checker<'_> {
    fn trade(&mut self, trade: &RawValue) -> Result<(), Reason> {
        let trade: Object<'_> = read(Some(&trade)).ok_or("malformed")?;
        match read::<String>(trade.get("kind")).as_deref() {
            Some("fulfillment") => {}
            Some("jit") => return Ok(()),
            _ => return Err("unknown_trade_kind"),
        }
        let uid = read::<String>(trade.get("order")).map(|uid| uid.to_ascii_lowercase());
        let uid = uid.filter(|uid| uid.starts_with("0x")).and_then(|uid| uid.parse().ok());
        let order = uid.and_then(|uid| self.market.body.order(uid)).ok_or("unknown_order")?;
        let executed = trade.get("executedAmount").filter(|amount| amount.get() != "null");
        let executed = number(executed.ok_or("missing_executed")?).ok_or("bad_numeric")?;
        let is_empty =
            |fee: &RawValue| ["null", "\"\"", "false", "0.0", "[]", "{}"].contains(&fee.get());
        let fee = trade.get("fee").filter(|fee| !is_empty(fee));
        let fee = fee.map_or(Some(U256::ZERO), |fee| number(fee)).ok_or("bad_numeric")?;
        if !self.traded.insert(order.uid) {
            return Err("duplicate_trade");
        }
        let price = |token| {
            let price = self.prices.get(&format!("{token:#x}")).filter(|price| !price.is_zero());
            price.copied().ok_or("missing_price")
        };
        let prices = Prices { sell: price(order.sell_token)?, buy: price(order.buy_token)? };
        let filled = check_amounts(&order, executed, fee, prices)?;
        self.score(&order, filled, prices);
        Ok(())
    }

    fn score(&mut self, order: &BodyOrder, filled: U256, prices: Prices) {
        let pair = Pair { sell: order.sell_token, buy: order.buy_token };
        // The limit has been tested, so `None` is only a difference in rounding.
        let atoms = surplus(order.kind, order.limits(), filled, prices).unwrap_or(U256::ZERO);
        let Some(wei) = self.market.value(pair.surplus_token(order.kind), atoms) else {
            return;
        };
        let on_pair = self.feasible.by_pair.entry(pair).or_default();
        *on_pair = on_pair.saturating_add(wei);
        self.feasible.total = self.feasible.total.saturating_add(wei);
        let order = self.market.label(order.uid, pair, order.kind, filled);
        self.feasible.trades.push(TradeSurplus { order, surplus_wei: Decimal(wei) });
    }
}

/// The amount filled on the order's own side.
fn check_amounts(order: &BodyOrder, executed: U256, fee: U256, at: Prices) -> Result<U256, Reason> {
    let limits = order.limits();
    let open = order.presented();
    let filled = match order.kind {
        Kind::Sell => executed.saturating_add(fee),
        Kind::Buy => executed,
    };
    match (order.partially_fillable, filled.cmp(&open.fixed_side(order.kind))) {
        (true, std::cmp::Ordering::Greater) => return Err("overfill"),
        (false, ordering) if ordering.is_ne() => return Err("fok_mismatch"),
        _ => {}
    }
    let or_huge = |amount: Result<U256, _>| amount.unwrap_or(U256::MAX);
    let is_within = match order.kind {
        Kind::Sell => {
            or_huge(wide_mul_div_up(executed, at.sell, at.buy))
                >= or_huge(wide_mul_div_up(filled, limits.buy, limits.sell))
        }
        Kind::Buy => {
            or_huge(wide_mul_div_down(executed, at.buy, at.sell)).saturating_add(fee)
                <= or_huge(wide_mul_div_down(executed, limits.sell, limits.buy))
        }
    };
    if is_within { Ok(filled) } else { Err("limit_violation") }
}

/// A solution's scored trades, or its reasons for being void.
fn check(
    market: &Market<'_>,
    solution: &RawValue,
    priced: &mut u64,
) -> Result<Feasible, BTreeSet<Reason>> {
    let sole = |reason| BTreeSet::from([reason]);
    let solution: Object<'_> = read(Some(&solution)).ok_or(sole("malformed"))?;
    let (PriceList(prices), trades): (_, Vec<&RawValue>) =
        read(solution.get("prices")).zip(read(solution.get("trades"))).ok_or(sole("malformed"))?;
    let lower = prices.iter().map(|(token, price)| Some((token.to_lowercase(), number(price)?)));
    let lower: BTreeMap<_, _> = lower.collect::<Option<_>>().ok_or(sole("bad_numeric"))?;
    *priced += 1;
    let spellings = prices.iter().map(|(token, _)| token).collect::<BTreeSet<_>>().len();
    let mut reasons = BTreeSet::from_iter((lower.len() < spellings).then_some("udcp_violation"));
    let mut checker =
        Checker { market, prices: lower, traded: BTreeSet::new(), feasible: Feasible::default() };
    reasons.extend(trades.into_iter().filter_map(|trade| checker.trade(trade).err()));
    if reasons.is_empty() { Ok(checker.feasible) } else { Err(reasons) }
}

/// The best score on each pair alone, among the record's solutions and the solver's own.
fn baselines(market: &Market<'_>, own: &[Feasible]) -> BTreeMap<Pair, U256> {
    let recorded =
        market.record.iter().flat_map(|record| &record.solutions).filter_map(|solution| {
            let pairs = solution.orders.iter().map(|order| {
                let order = market.body.order(order.uid?)?;
                Some(Pair { sell: order.sell_token, buy: order.buy_token })
            });
            Some((pairs.collect::<Option<BTreeSet<_>>>()?, solution.score?))
        });
    let own =
        own.iter().map(|solution| (solution.by_pair.keys().copied().collect(), solution.total));
    let mut best = BTreeMap::<Pair, U256>::new();
    for (pairs, score) in recorded.chain(own).filter(|(pairs, _)| pairs.len() == 1) {
        for pair in pairs {
            best.entry(pair).and_modify(|best| *best = score.max(*best)).or_insert(score);
        }
    }
    best
}

fn overlap(a: &Feasible, b: &Feasible) -> bool {
    a.by_pair.keys().any(|pair| b.by_pair.contains_key(pair))
}

/// The greatest sum of solutions with no pair in common. `sorted` runs from the best down.
fn best_combination(sorted: &[Feasible]) -> Vec<&Feasible> {
    fn sum(solutions: &[&Feasible]) -> U256 {
        total(solutions.iter().map(|solution| solution.total))
    }
    fn search<'a>(rest: &[&'a Feasible], taken: &[&'a Feasible], best: &mut Vec<&'a Feasible>) {
        match rest {
            _ if sum(taken).saturating_add(sum(rest)) <= sum(best) => {}
            [] => *best = taken.to_vec(),
            [next, rest @ ..] => {
                let fitting: Vec<_> = rest.iter().copied().filter(|s| !overlap(s, next)).collect();
                search(&fitting, &[taken, &[next]].concat(), best);
                search(rest, taken, best);
            }
        }
    }
    let (mut best, mut used) = (Vec::new(), BTreeSet::<&Pair>::new());
    for solution in sorted {
        if solution.by_pair.keys().all(|pair| !used.contains(pair)) {
            used.extend(solution.by_pair.keys());
            best.push(solution);
        }
    }
    if sorted.len() <= MAX_EXACT {
        search(&sorted.iter().collect::<Vec<_>>(), &[], &mut best);
    }
    best
}

/// The entry of an answer that came in time.
pub(super) fn judge(market: &Market<'_>, solutions: &[&RawValue]) -> Entry {
    let (mut invalid, mut priced, mut valid) = (Counts::new(), 0, Vec::new());
    for solution in solutions {
        match check(market, solution, &mut priced) {
            Ok(feasible) => valid.extend(Some(feasible).filter(|it| !it.trades.is_empty())),
            Err(reasons) => reasons.into_iter().for_each(|reason| tally(&mut invalid, reason, 1)),
        }
    }
    let (feasible, zero) = (valid.len(), valid.iter().filter(|it| it.total.is_zero()).count());
    let is_evaluated = market.record.is_some();
    if is_evaluated && valid.iter().any(|solution| solution.by_pair.len() > 1) {
        let baselines = baselines(market, &valid);
        let reaches = |(pair, score): (&Pair, &U256)| Some(score) >= baselines.get(pair);
        valid.retain(|it| it.by_pair.len() == 1 || it.by_pair.iter().all(reaches));
    }
    valid.sort_by_key(|solution| Reverse(solution.total));
    let best = best_combination(&valid);
    Entry {
        best_surplus_wei: Some(best.iter().map(|solution| solution.total).sum()),
        best_single_wei: Some(Wei(valid.first().map_or(U256::ZERO, |best| best.total))),
        n_solutions: Some(solutions.len() as u64),
        n_valid: Some(valid.len() as u64),
        fairness: Some(if is_evaluated { Fairness::Evaluated } else { Fairness::NotEvaluated }),
        fairness_filtered: Some((feasible - valid.len()) as u64),
        valid_zero_surplus: Some(zero as u64),
        udcp_checked: Some(priced),
        udcp_violations: Some(invalid.get("udcp_violation").copied().unwrap_or(0)),
        invalid: Some(invalid),
        trades: best.iter().flat_map(|solution| solution.trades.clone()).collect(),
        ..Entry::default()
    }
}

/// Whether a claim is too far above the winners' to be believed.
pub(super) fn is_outsized(ours: U256, winners: U256) -> bool {
    if winners.is_zero() {
        ours > U256::from(1_000_000_000_000_000_u64)
    } else {
        ours > winners.saturating_mul(U256::from(10))
    }
}
