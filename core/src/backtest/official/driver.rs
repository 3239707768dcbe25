//! The driver's conversion of an answer. Any fault here loses every solution in it.

use std::collections::{BTreeMap, BTreeSet};

use alloy_primitives::{Address, Bytes, U256};

use super::fees::{FeeBook, OrderPolicies};
use super::report::{FeeSource, Rejection};
use crate::backtest::market::Market;
use crate::protocol::fees::{Policy, Proposal};
use crate::protocol::order::{Amounts, Kind, Order, OrderUid, Pair, Scheme};
use crate::protocol::settle::Prices;
use crate::text::{excerpt, short};
use crate::wire::lenient::Maybe;
use crate::wire::solve_request::BodyOrder;
use crate::wire::solve_response::{
    Account, Execution, Flashloan, Hex, JitOrder, Response, Solution, Step, Trade,
};

pub(crate) const HTTP_ERROR: &str = "SolverHttpError";
pub(crate) const DESERIALIZE_ERROR: &str = "SolverDeserializeError";
pub(crate) const DTO_ERROR: &str = "SolverDtoError";
pub(crate) const CUSTOM_ERROR: &str = "SolverCustomError";

/// One trade of a solution, tied to its order.
#[derive(Clone)]
pub(super) struct Leg {
    pub(super) uid: OrderUid,
    pub(super) order: Order,
    /// `None` for an order that the solver brings itself.
    pub(super) shown: Option<BodyOrder>,
    /// In the form that the contract takes; `None` if the body lacks it.
    pub(super) signature: Option<(Scheme, Bytes)>,
    /// As the engine gave it.
    pub(super) proposal: Proposal,
    pub(super) scores: bool,
}

impl Leg {
    pub(super) fn pair(&self) -> Pair {
        self.order.pair()
    }
}

/// A solution whose trades are tied to their orders.
pub(super) struct Converted {
    pub(super) solution: Solution,
    pub(super) legs: Vec<Leg>,
}

/// A trade from which the driver has taken the protocol's fees.
#[derive(Clone)]
pub(super) struct ChargedLeg {
    pub(super) leg: Leg,
    pub(super) terms: OrderPolicies,
    /// The leg's proposal after those fees.
    pub(super) net: Proposal,
}

/// A solution that has come through the conversion.
#[derive(Clone)]
pub(super) struct Charged {
    pub(super) solution: Solution,
    pub(super) trades: Vec<ChargedLeg>,
    /// The ids of the engine's solutions, if the driver merged it from several.
    pub(super) merged_ids: Vec<u64>,
}

/// A solution's flash loans by order: its own, or else those that its orders hint at. It is `None`
/// if such a hint is unreadable.
pub(super) fn flashloans<'a>(
    solution: &Solution,
    legs: impl Iterator<Item = &'a Leg>,
) -> Option<BTreeMap<Hex<OrderUid>, Flashloan>> {
    let hints = legs.filter_map(|leg| Some((Hex(leg.uid), leg.shown.as_ref()?.flashloan_hint?)));
    solution.flashloans.clone().or_else(|| hints.map(|(uid, hint)| Some((uid, hint.0?))).collect())
}

/// Why the driver rejects a whole answer: its label for that, and a sentence.
type Refusal = (&'static str, String);

impl Rejection {
    pub(crate) fn new(label: &str, reason: &str, detail: &str) -> Self {
        Self {
            driver_result: label.to_owned(),
            reason: reason.to_owned(),
            detail: excerpt(detail, 200),
        }
    }

    fn caused_by(solution: &Solution, (reason, detail): Refusal) -> Self {
        Self::new(DTO_ERROR, reason, &format!("solution {}: {detail}", solution.id))
    }
}

pub(super) fn convert(market: &Market<'_>, json: &[u8]) -> Result<Vec<Converted>, Rejection> {
    let limit = market.settings.limits.max_response_bytes;
    if json.len() > limit {
        let detail = format!("{} bytes, and the driver reads {limit}", json.len());
        return Err(Rejection::new(HTTP_ERROR, "response_too_large", &detail));
    }
    let unreadable = |detail: &str| Rejection::new(DESERIALIZE_ERROR, "unreadable", detail);
    let solutions = match serde_json::from_slice(json) {
        _ if !json.trim_ascii_start().starts_with(b"{") => Err(unreadable("not a JSON object")),
        Ok(Response { solutions: Some(solutions), .. }) => Ok(solutions),
        Ok(Response { error: Maybe(Some(refusal)), .. }) if refusal.is_well_formed() => Err(
            Rejection::new(CUSTOM_ERROR, &refusal.code, refusal.message.as_deref().unwrap_or("")),
        ),
        Ok(_) => Err(unreadable("neither `solutions` nor an `error` with a known code")),
        Err(error) => Err(unreadable(&error.to_string())),
    }?;
    let convert = |solution: Solution| match legs(market, &solution) {
        Ok(legs) => Ok(Converted { solution, legs }),
        Err(refusal) => Err(Rejection::caused_by(&solution, refusal)),
    };
    solutions.into_iter().map(convert).collect()
}

/// The last step of the conversion: taking the protocol's fees from every trade.
pub(super) fn charge(book: &FeeBook<'_>, all: Vec<Converted>) -> Result<Vec<Charged>, Rejection> {
    let charge = |Converted { solution, legs }| match legs
        .into_iter()
        .map(|leg| charge_leg(book, leg))
        .collect()
    {
        Ok(trades) => Ok(Charged { solution, trades, merged_ids: Vec::new() }),
        Err(refusal) => Err(Rejection::caused_by(&solution, refusal)),
    };
    all.into_iter().map(charge).collect()
}

fn charge_leg(book: &FeeBook<'_>, leg: Leg) -> Result<ChargedLeg, Refusal> {
    let terms = leg.shown.as_ref().map_or(OrderPolicies::EXEMPT, |shown| book.policies(shown));
    // A volume fee of unknown size takes nothing here, but fails wherever the real one must.
    let has_unknown_fee = terms.source == FeeSource::Unknown
        && leg.shown.as_ref().is_some_and(BodyOrder::is_tightened);
    let stand_in = [Policy::Volume { factor: 0.0 }];
    let policies = if has_unknown_fee { &stand_in } else { terms.charged_by_driver() };
    let net = leg.proposal.charged(policies).map_err(|error| {
        let (reason, cause) = super::candidate::arithmetic(error);
        (reason, format!("the fees of order {} cannot be taken, as {cause}", short(leg.uid)))
    })?;
    Ok(ChargedLeg { leg, terms, net })
}

fn legs(market: &Market<'_>, solution: &Solution) -> Result<Vec<Leg>, Refusal> {
    for step in &solution.interactions {
        if let Step::Liquidity(swap) = step
            && market.body.pool(&swap.id).is_none()
        {
            return Err(("unknown_liquidity", format!("the auction has no pool {}", swap.id)));
        }
    }
    // One gas fee without the other is ignored.
    if let Some((most, tip)) = solution.max_fee_per_gas.zip(solution.max_priority_fee_per_gas)
        && most.0.max(tip.0).bit_len() > 128
    {
        return Err(("bad_gas_fees", "each of the gas fees must fit in 128 bits".to_owned()));
    }
    let mut fulfilled = BTreeSet::new();
    for trade in &solution.trades {
        if let Trade::Fulfillment(trade) = trade
            && !fulfilled.insert(trade.order.0)
        {
            return Err((
                "duplicate_trade",
                format!("order {} is traded twice", short(trade.order.0)),
            ));
        }
    }
    let leg = |trade: &Trade| match trade {
        Trade::Fulfillment(trade) => fulfillment(market, solution, trade),
        Trade::Jit(trade) => just_in_time(market, solution, trade),
    };
    solution.trades.iter().map(leg).collect()
}

fn fulfillment(
    market: &Market<'_>,
    solution: &Solution,
    trade: &Execution<Hex<OrderUid>>,
) -> Result<Leg, Refusal> {
    let uid = trade.order.0;
    let unknown = || ("unknown_order", format!("order {} is not in the auction", short(uid)));
    let shown = market.body.order(uid).ok_or_else(unknown)?;
    let order = shown.signed(market.domain);
    let proposal = propose(&order, shown.presented(), trade, prices(market, solution, &order))?;
    let signature =
        shown.signing_scheme.zip(shown.signature.as_ref()).map(|(scheme, signature)| {
            let owner = uid.owner();
            let signature = match scheme {
                Scheme::Eip1271 => [owner.as_slice(), signature].concat().into(),
                Scheme::PreSign => owner.to_vec().into(),
                _ => signature.clone(),
            };
            (scheme, signature)
        });
    Ok(Leg { uid, order, shown: Some(shown), signature, proposal, scores: true })
}

fn just_in_time(
    market: &Market<'_>,
    solution: &Solution,
    trade: &Execution<JitOrder>,
) -> Result<Leg, Refusal> {
    let jit = &trade.order;
    let limits = Amounts { sell: jit.sell_amount.0, buy: jit.buy_amount.0 };
    let order = Order {
        sell_token: jit.sell_token.0,
        buy_token: jit.buy_token.0,
        receiver: jit.receiver.0,
        limits,
        valid_to: jit.valid_to,
        app_data: jit.app_data.0,
        fee_amount: U256::ZERO,
        kind: jit.kind,
        partially_fillable: jit.partially_fillable,
        sell_balance: jit.sell_token_balance,
        buy_balance: jit.buy_token_balance,
    };
    let digest = order.digest(market.domain);
    let owner =
        jit.signing_scheme.owner(digest, &with_contracts_v(jit.signing_scheme, &jit.signature.0));
    let owner = owner.ok_or(("bad_jit_signature", "a JIT order names no owner".to_owned()))?;
    let scores = market.body.captures_surplus(owner);
    let at_limit = Ok(Prices { sell: limits.buy, buy: limits.sell });
    let prices = if scores { prices(market, solution, &order) } else { at_limit };
    let mut proposal = propose(&order, limits, trade, prices)?;
    if !scores {
        // Its fee is not encoded, and the contract fills a fill-or-kill order whole regardless.
        proposal.fee = U256::ZERO;
        if !order.partially_fillable {
            proposal.executed = limits.fixed_side(order.kind);
        }
    }
    let uid = OrderUid::new(digest, owner, order.valid_to);
    let signature = Some((jit.signing_scheme, jit.signature.0.clone()));
    Ok(Leg { uid, order, shown: None, signature, proposal, scores })
}

/// The signature with its `v` as the contract wants it, 27 or 28. The driver also reads 0 and 1.
pub(super) fn with_contracts_v(scheme: Scheme, signature: &[u8]) -> Vec<u8> {
    match signature {
        [start @ .., v @ (0 | 1)] if scheme.is_ecdsa() => [start, &[v + 27]].concat(),
        _ => signature.to_vec(),
    }
}

pub(super) fn prices(
    market: &Market<'_>,
    solution: &Solution,
    order: &Order,
) -> Result<Prices, Refusal> {
    let price = |token: Address| {
        let price = solution.prices.get(&Account(market.network.wrap(token)));
        let missing = || ("missing_price", format!("no price for {}", market.symbol(token)));
        price.map(|price| price.0).ok_or_else(missing)
    };
    Ok(Prices { sell: price(order.sell_token)?, buy: price(order.buy_token)? })
}

fn propose<O>(
    order: &Order,
    open: Amounts,
    trade: &Execution<O>,
    prices: Result<Prices, Refusal>,
) -> Result<Proposal, Refusal> {
    let kind = order.kind;
    let executed = trade.executed_amount.0;
    let fee = trade.fee.map_or(U256::ZERO, |fee| fee.0);
    let open = open.fixed_side(kind);
    let filled = match kind {
        Kind::Sell => executed.checked_add(fee),
        Kind::Buy => Some(executed),
    };
    let detail = || format!("the trade fills {} of {open}", filled.unwrap_or(U256::MAX));
    if !order.partially_fillable && filled != Some(open) {
        return Err(("fok_mismatch", detail()));
    }
    if filled.is_none_or(|filled| filled > open) {
        return Err(("overfill", detail()));
    }
    Ok(Proposal { kind, limits: order.limits, executed, fee, prices: prices?, haircut: U256::ZERO })
}
