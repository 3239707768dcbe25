//! From a converted solution to a bid: fees, the driver's reasons to drop it, and its score.

use std::collections::BTreeMap;

use alloy_primitives::{Address, U256};

use super::driver::{self, Charged, ChargedLeg, Leg};
use super::merge::{MAX_MERGED_SOLUTIONS, with_merges};
use super::report::{Fate, FeeSource, Proof, SolutionResult, TradeResult};
use super::route::{Backing, Route};
use crate::backtest::market::Market;
use crate::backtest::row::Label;
use crate::facts::fees::Fees;
use crate::facts::not_computable::NotComputable;
use crate::protocol::math::{self, MathError};
use crate::protocol::order::{Amounts, Kind};
use crate::protocol::score::{Fill, total};
use crate::protocol::winners::Bid;
use crate::text::Decimal;
use crate::text::short;
use crate::wire::solve_response::{Solution, Step};

/// Why a solution is dropped or unproven: its label in a row, and a sentence.
pub(super) type Fault = (&'static str, String);

/// One trade of a solution, with its fees and its score.
pub(super) struct Priced {
    pub(super) leg: Leg,
    pub(super) label: Label,
    /// What the route must deliver: the amounts before the driver takes protocol fees.
    pub(super) gross: Amounts,
    pub(super) fill: Fill,
    /// `None` for liquidity that does not score.
    pub(super) score: Option<U256>,
    pub(super) fees: Fees,
    pub(super) source: FeeSource,
}

impl Priced {
    /// The amounts with every protocol fee counted as paid out, since none is the solver's to spend.
    pub(super) fn owed(&self) -> Amounts {
        let Amounts { sell, buy } = self.gross;
        let fees = self.fees.total;
        // A solver that is told the policies has taken the fees out of its own amounts.
        match (self.source, self.fill.kind) {
            (FeeSource::Body, Kind::Sell) => Amounts { sell, buy: buy.saturating_add(fees) },
            (FeeSource::Body, Kind::Buy) => Amounts { sell: sell.saturating_sub(fees), buy },
            _ => self.gross,
        }
    }
}

/// A solution that the driver keeps.
pub(super) struct Candidate {
    pub(super) solution: Solution,
    pub(super) trades: Vec<Priced>,
    pub(super) bid: Bid,
    pub(super) result: SolutionResult,
    pub(super) route: Route,
}

impl Candidate {
    /// Each step, with what stands behind its amounts.
    pub(super) fn steps(&self) -> impl Iterator<Item = (&Step, Backing)> {
        self.solution.interactions.iter().zip(self.route.steps.iter().copied())
    }

    /// Records what stands behind its prices, and what is lacking. Only an unproven one is held back.
    pub(super) fn set_proof(&mut self, proof: Proof, lack: Option<Fault>) {
        self.result.proof = Some(proof);
        self.result.outcome =
            if proof == Proof::Unproven { Fate::Unproven } else { Fate::NotProposed };
        (self.result.reason, self.result.detail) =
            lack.map(|(reason, detail)| (reason.to_owned(), detail)).unzip();
    }
}

pub(super) fn arithmetic(error: MathError) -> Fault {
    match error {
        MathError::DivisionByZero => ("zero_price", "a price or an amount is zero".to_owned()),
        _ => ("overflow", error.to_string()),
    }
}

/// The contract's own test, which also fails where a product does not fit.
fn respects(limits: Amounts, executed: Amounts) -> Result<bool, Fault> {
    let product = |a, b| math::mul(a, b).map_err(arithmetic);
    Ok(product(limits.sell, executed.buy)? >= product(limits.buy, executed.sell)?)
}

fn price(market: &Market<'_>, trade: &ChargedLeg) -> Result<Priced, Fault> {
    let ChargedLeg { leg, terms, net } = trade.clone();
    let gross = leg.proposal.fill().map_err(arithmetic)?.executed;
    let gives = || format!("order {} gets {} for {}", short(leg.uid), gross.buy, gross.sell);
    if !respects(leg.order.limits, gross)? {
        return Err(("limit_violation", format!("{}, less than it signed for", gives())));
    }
    let fill = net.fill().map_err(arithmetic)?;
    // Where the fees are unknown, the limit that the body presents stands for the volume fees.
    let presented = leg.shown.as_ref().filter(|_| terms.source == FeeSource::Unknown);
    if !respects(leg.order.limits, fill.executed)?
        || presented.is_some_and(|shown| !shown.presented().allows(gross))
    {
        return Err(("limit_after_fees", format!("{}, too little to pay the volume fee", gives())));
    }
    let (score, fees) = if leg.scores {
        let fault = |cause| match cause {
            NotComputable::NoPrice(token) => {
                ("no_reference_price", format!("{} has none", market.symbol(token)))
            }
            _ => ("unscorable", "its score has no value".to_owned()),
        };
        let (score, fees) = market.score(&fill, leg.pair(), &terms.policies).map_err(fault)?;
        (Some(score), fees)
    } else {
        (None, Fees::NONE)
    };
    let kind = leg.order.kind;
    let label = market.label(leg.uid, leg.pair(), kind, gross.fixed_side(kind));
    Ok(Priced { leg, label, gross, fill, score, fees, source: terms.source })
}

/// The faults for which the contract would refuse the trades, whatever their prices.
fn check_trades(trades: &[ChargedLeg]) -> Result<(), Fault> {
    let mut filled = BTreeMap::new();
    for ChargedLeg { leg, .. } in trades.iter().filter(|trade| trade.leg.shown.is_none()) {
        let uid = short(leg.uid);
        if let Some((scheme, signature)) = &leg.signature
            && driver::with_contracts_v(*scheme, signature) != **signature
        {
            let detail =
                format!("JIT order {uid} has a v of 0 or 1, and the contract wants 27 or 28");
            return Err(("bad_jit_signature", detail));
        }
        let before: Option<U256> = filled.get(&leg.uid).copied();
        let now = before.unwrap_or(U256::ZERO).saturating_add(leg.proposal.executed);
        // A bid has one entry for each order, so one that scores cannot stand in it twice.
        if now > leg.order.limits.fixed_side(leg.order.kind) || (leg.scores && before.is_some()) {
            return Err(("duplicate_trade", format!("it fills JIT order {uid} twice")));
        }
        filled.insert(leg.uid, now);
    }
    Ok(())
}

/// The faults for which the driver would not encode the steps.
fn check_steps(
    market: &Market<'_>,
    Charged { solution, trades, .. }: &Charged,
) -> Result<(), Fault> {
    let internalized = solution.interactions.iter().filter(|step| step.is_internalized());
    let is_trusted = |token| market.body.token(token).is_some_and(|it| it.trusted.0 == Some(true));
    if let Some(input) =
        internalized.flat_map(|step| step.flows().0).find(|it| !is_trusted(it.token.0))
    {
        let token = market.symbol(input.token.0);
        return Err(("untrusted_internalization", format!("the buffers may not take in {token}")));
    }
    let loans = driver::flashloans(solution, trades.iter().map(|trade| &trade.leg));
    if loans.is_none_or(|loans| !loans.is_empty()) && !solution.wrappers.is_empty() {
        return Err(("flashloans_with_wrappers", "the two cannot be combined".to_owned()));
    }
    for step in &solution.interactions {
        let Step::Liquidity(swap) = step else { continue };
        let (input, output) = (swap.input_token.0, swap.output_token.0);
        if market.body.pool(&swap.id).and_then(|pool| pool.swaps(input, output)) == Some(false) {
            let [input, output] = [input, output].map(|token| market.symbol(token));
            let detail = format!("pool {} does not swap {input} for {output}", swap.id);
            return Err(("wrong_pool_tokens", detail));
        }
    }
    Ok(())
}

/// The result of a dropped solution. Its score before protocol fees helps to understand it.
fn dropped(market: &Market<'_>, charged: Charged, (reason, detail): Fault) -> SolutionResult {
    let legs = || charged.trades.iter().map(|trade| &trade.leg);
    let score = |leg: &Leg| {
        leg.proposal.fill().ok()?.score(U256::ZERO, market.price(leg.order.buy_token)?).ok()
    };
    let scores = legs().filter(|leg| leg.scores).map(score).collect::<Option<Vec<_>>>();
    SolutionResult {
        id: charged.solution.id,
        outcome: Fate::Dropped,
        score_wei: scores.map(total).map(Decimal),
        reason: Some(reason.to_owned()),
        detail: Some(detail),
        uids: legs().map(|leg| leg.uid).collect(),
        merged_ids: charged.merged_ids,
        ..SolutionResult::default()
    }
}

/// The solutions that the driver keeps, the best first, and the results of those that it drops.
pub(super) fn sift(
    market: &Market<'_>,
    all: Vec<Charged>,
) -> (Vec<Candidate>, Vec<SolutionResult>) {
    let (mut all, empty): (Vec<_>, Vec<_>) =
        all.into_iter().partition(|it| it.trades.iter().any(|trade| trade.leg.scores));
    let is_empty = || ("no_scoring_trade", "it trades no order of the auction".to_owned());
    let mut results: Vec<_> = empty.into_iter().map(|it| dropped(market, it, is_empty())).collect();
    if market.settings.driver.merge_solutions {
        let detail =
            format!("a driver that merges keeps the first {MAX_MERGED_SOLUTIONS} solutions");
        let late = all.split_off(all.len().min(MAX_MERGED_SOLUTIONS)).into_iter();
        results.extend(late.map(|it| dropped(market, it, ("past_merge_limit", detail.clone()))));
        all = with_merges(market, all);
    }
    let mut kept = Vec::new();
    for charged in all {
        let shape = check_trades(&charged.trades).and_then(|()| check_steps(market, &charged));
        match shape.and_then(|()| charged.trades.iter().map(|it| price(market, it)).collect()) {
            Ok(trades) => kept.push(candidate(market, charged, trades)),
            Err(fault) => results.push(dropped(market, charged, fault)),
        }
    }
    kept.sort_by_key(|candidate| std::cmp::Reverse(candidate.bid.score));
    (kept, results)
}

fn candidate(market: &Market<'_>, charged: Charged, trades: Vec<Priced>) -> Candidate {
    let Charged { solution, merged_ids, .. } = charged;
    // A newcomer has no address yet, and no real solver has this one.
    let solver = market.settings.self_address.unwrap_or(Address::ZERO);
    let bid = Bid::new(solver, trades.iter().map(|trade| (trade.leg.pair(), trade.score)));
    let describe = |trade: &Priced| TradeResult {
        order: trade.label.clone(),
        sold: Decimal(trade.fill.executed.sell),
        bought: Decimal(trade.fill.executed.buy),
        score_wei: trade.score.map(Decimal),
        fee_policies: trade.source,
    };
    let result = SolutionResult {
        id: solution.id,
        merged_ids,
        score_wei: Some(Decimal(bid.score)),
        trades: trades.iter().map(describe).collect(),
        uids: trades.iter().map(|trade| trade.leg.uid).collect(),
        ..SolutionResult::default()
    };
    let route = Route::of(market, &solution);
    Candidate { solution, trades, bid, result, route }
}
