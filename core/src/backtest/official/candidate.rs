//! From a converted solution to a bid: fees, the driver's reasons to drop it, and its score.

use std::collections::BTreeSet;

use alloy_primitives::U256;

use super::driver::{Converted, Leg};
use super::fees::{FeeBook, OrderPolicies};
use super::report::{Fate, FeeSource, Proof, SolutionResult, TradeResult};
use crate::backtest::market::Market;
use crate::backtest::row::Label;
use crate::facts::fees::Fees;
use crate::facts::score::score_under;
use crate::protocol::math::{self, MathError};
use crate::protocol::order::{Amounts, Kind};
use crate::protocol::score::{Fill, total};
use crate::protocol::winners::Bid;
use crate::text::Decimal;
use crate::text::short;
use crate::wire::solve_response::Solution;

/// A short key, and the facts behind it.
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
    /// It is unproven because its price is too good to believe.
    pub(super) is_implausible: bool,
}

impl Candidate {
    pub(super) fn set_proof(&mut self, proof: Proof, fault: Option<Fault>) {
        self.is_implausible = false;
        self.result.proof = Some(if fault.is_some() { Proof::Unproven } else { proof });
        self.result.outcome = if fault.is_some() { Fate::Unproven } else { Fate::NotProposed };
        (self.result.reason, self.result.detail) =
            fault.map(|(reason, detail)| (reason.to_owned(), detail)).unzip();
    }
}

fn arithmetic(error: MathError) -> Fault {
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

fn price(book: &FeeBook<'_>, leg: Leg) -> Result<Priced, Fault> {
    let terms = leg.shown.as_ref().map_or(OrderPolicies::EXEMPT, |shown| book.policies(shown));
    let gross = leg.proposal.charge(&[]).map_err(arithmetic)?.executed;
    let gives = || format!("order {} gets {} for {}", short(leg.uid), gross.buy, gross.sell);
    if !respects(leg.order.limits, gross)? {
        return Err(("limit_violation", format!("{}, less than it signed for", gives())));
    }
    let fill = leg.proposal.charge(terms.charged_by_driver()).map_err(arithmetic)?;
    // Where the fees are unknown, the limit that the body presents stands for the volume fees.
    let presented = leg.shown.as_ref().filter(|_| terms.source == FeeSource::Unknown);
    if !respects(leg.order.limits, fill.executed)?
        || presented.is_some_and(|shown| !shown.presented().allows(gross))
    {
        return Err(("limit_after_fees", format!("{}, too little to pay the volume fee", gives())));
    }
    let market = book.market;
    let (score, fees) = if leg.scores {
        let token = leg.order.buy_token;
        let missing = || ("no_reference_price", format!("{} has none", market.symbol(token)));
        let price = market.price(token).ok_or_else(missing)?;
        let (score, fees) = score_under(&fill, &terms.policies, price)
            .map_err(|_| ("unscorable", "its score has no value".to_owned()))?;
        (Some(score), fees)
    } else {
        (None, Fees::NONE)
    };
    let kind = leg.order.kind;
    let label = market.label(leg.uid, leg.pair(), kind, gross.fixed_side(kind));
    Ok(Priced { leg, label, gross, fill, score, fees, source: terms.source })
}

fn check_shape(market: &Market<'_>, Converted { solution, legs }: &Converted) -> Result<(), Fault> {
    if !legs.iter().any(|leg| leg.scores) {
        return Err(("no_scoring_trade", "it trades no order of the auction".to_owned()));
    }
    if legs.iter().map(|leg| leg.uid).collect::<BTreeSet<_>>().len() < legs.len() {
        return Err(("duplicate_trade", "it trades one order twice".to_owned()));
    }
    let internalized = solution.interactions.iter().filter(|step| step.is_internalized());
    let is_trusted = |token| market.body.token(token).is_some_and(|it| it.trusted.0 == Some(true));
    if let Some(input) =
        internalized.flat_map(|step| step.flows().0).find(|it| !is_trusted(it.token.0))
    {
        let token = market.symbol(input.token.0);
        return Err(("untrusted_internalization", format!("the buffers may not take in {token}")));
    }
    if borrows(solution, legs.iter()) && !solution.wrappers.is_empty() {
        return Err(("flashloans_with_wrappers", "the two cannot be combined".to_owned()));
    }
    Ok(())
}

/// Whether it takes a flash loan: its own, or else those that its orders hint at.
pub(super) fn borrows<'a>(solution: &Solution, mut legs: impl Iterator<Item = &'a Leg>) -> bool {
    match &solution.flashloans {
        Some(loans) => !loans.is_empty(),
        None => legs.any(|leg| leg.shown.as_ref().is_some_and(|it| it.flashloan_hint.is_some())),
    }
}

/// What a solution scores before protocol fees, which helps to understand one that is dropped.
fn score_before_fees(market: &Market<'_>, legs: &[Leg]) -> Option<U256> {
    let score = |leg: &Leg| {
        leg.proposal.charge(&[]).ok()?.score(U256::ZERO, market.price(leg.order.buy_token)?).ok()
    };
    legs.iter().filter(|leg| leg.scores).map(score).collect::<Option<Vec<_>>>().map(total)
}

/// The solutions that the driver keeps, and the results of those that it drops.
pub(super) fn sift(
    book: &FeeBook<'_>,
    all: Vec<Converted>,
) -> (Vec<Candidate>, Vec<SolutionResult>) {
    let mut kept = Vec::new();
    let mut dropped = Vec::new();
    let mut ids = BTreeSet::new();
    for converted in all {
        let id = converted.solution.id;
        let before_fees = score_before_fees(book.market, &converted.legs);
        let shape = if ids.insert(id) {
            check_shape(book.market, &converted)
        } else {
            Err(("duplicate_id", "an earlier solution has this id".to_owned()))
        };
        let Converted { solution, legs } = converted;
        let uids = legs.iter().map(|leg| leg.uid).collect();
        match shape.and_then(|()| legs.into_iter().map(|leg| price(book, leg)).collect()) {
            Ok(trades) => kept.push(candidate(book.market, solution, trades)),
            Err((reason, detail)) => dropped.push(SolutionResult {
                id,
                outcome: Fate::Dropped,
                score_wei: before_fees.map(Decimal),
                reason: Some(reason.to_owned()),
                detail: Some(detail),
                uids,
                ..SolutionResult::default()
            }),
        }
    }
    kept.sort_by_key(|candidate| std::cmp::Reverse(candidate.bid.score));
    (kept, dropped)
}

fn candidate(market: &Market<'_>, solution: Solution, trades: Vec<Priced>) -> Candidate {
    let solver = market.settings.self_address.unwrap_or_default();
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
        score_wei: Some(Decimal(bid.score)),
        trades: trades.iter().map(describe).collect(),
        uids: trades.iter().map(|trade| trade.leg.uid).collect(),
        ..SolutionResult::default()
    };
    Candidate { solution, trades, bid, result, is_implausible: false }
}
