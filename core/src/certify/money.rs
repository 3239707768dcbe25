//! Where the value of a trade went, and how the trade compares with its quote and with rival bids.

use std::collections::BTreeSet;
use std::fmt::Display;

use alloy_primitives::{Address, I256, U256};
use serde::Serialize;

use super::checks::Scores;
use super::gather::Case;
use crate::facts::fees::{Fees, surplus};
use crate::facts::policies::PolicySource;
use crate::facts::settlement::fills::Fill;
use crate::facts::settlement::link::{AuctionLink, MatchedRecord};
use crate::fetch::tokens::Token;
use crate::protocol::math::{self, native_value};
use crate::protocol::order::{Amounts, Kind};
use crate::protocol::score;
use crate::text::{BasisPoints, Decimal, units};
use crate::wire::competition::Solution;

const RIVALS_SHOWN: usize = 3;

/// Where one trade's value went. Every amount is in the order's surplus token.
#[derive(Clone, Debug, Serialize)]
#[cfg_attr(feature = "schemas", derive(schemars::JsonSchema))]
pub(crate) struct Money {
    pub(crate) token: Token,
    pub(crate) surplus: Figure,
    pub(crate) protocol_fee: Figure,
    pub(crate) partner_fee: Figure,
    /// The two together, which can be known when the split is not.
    pub(crate) policy_fees: Figure,
    /// What the solver kept for gas. It follows from the solver's own prices, which nothing checks.
    pub(crate) network_fee: Figure,
    /// The price was worse than the winning bid's, and the network fee takes in the difference.
    pub(crate) short_of_bid: bool,
    pub(crate) policy_source: PolicySource,
    /// The policies are derived, and the auction's score does not confirm them.
    pub(crate) fees_estimated: bool,
    pub(crate) quote: Option<Comparison>,
    pub(crate) rival_bids: Vec<Rival>,
}

/// An amount, or why there is none.
#[derive(Clone, Debug, Default, Serialize)]
#[cfg_attr(feature = "schemas", derive(schemars::JsonSchema))]
pub(crate) struct Figure {
    pub(crate) atoms: Option<Decimal<U256>>,
    /// In token units, exactly.
    units: Option<String>,
    /// In wei, at the auction's price.
    pub(crate) native: Option<Decimal<U256>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    #[cfg_attr(feature = "schemas", schemars(required))]
    pub(crate) not_computable: Option<String>,
}

/// Another price, applied to this fill's size.
#[derive(Clone, Debug, Serialize)]
#[cfg_attr(feature = "schemas", derive(schemars::JsonSchema))]
pub(crate) struct Comparison {
    /// What a sell order would have received, or a buy order paid.
    pub(crate) atoms: Decimal<U256>,
    /// How much better the real fill was. It is negative if it was worse.
    pub(crate) advantage_atoms: Decimal<I256>,
    pub(crate) advantage_bps: Option<BasisPoints>,
}

#[derive(Clone, Debug, Serialize)]
#[cfg_attr(feature = "schemas", derive(schemars::JsonSchema))]
pub(crate) struct Rival {
    pub(crate) solver: Option<Address>,
    pub(crate) ranking: Option<u64>,
    pub(crate) filtered_out: bool,
    #[serde(flatten)]
    pub(crate) offer: Comparison,
}

impl Comparison {
    fn new(kind: Kind, executed: Amounts, other: Amounts) -> Option<Self> {
        let atoms = other.limit_for(kind, executed).ok()?;
        let real = executed.surplus_side(kind);
        let change = BasisPoints::change(atoms, real);
        // A seller gains by receiving more, a buyer by paying less.
        let (advantage, advantage_bps) = match kind {
            Kind::Sell => (math::difference(real, atoms), change),
            Kind::Buy => (math::difference(atoms, real), change.map(BasisPoints::negated)),
        };
        Some(Self {
            atoms: Decimal(atoms),
            advantage_atoms: Decimal(advantage.ok()?),
            advantage_bps,
        })
    }
}

/// `None` for the solver's own liquidity, and where the signed order is unknown.
pub(super) fn trace(case: &Case<'_>, fill: &Fill<'_>, scores: &Scores) -> Option<Money> {
    let order = fill.order.as_ref().filter(|_| !fill.is_liquidity())?;
    let token = case.tokens.get(order.surplus_token());
    let price = fill.price(case.network, token.address);
    let figure = |amount: Result<U256, &dyn Display>| match amount {
        Ok(atoms) => Figure {
            atoms: Some(Decimal(atoms)),
            units: token.decimals.map(|decimals| units(atoms, decimals)),
            native: price.and_then(|price| native_value(atoms, price).ok()).map(Decimal),
            not_computable: None,
        },
        Err(reason) => Figure { not_computable: Some(reason.to_string()), ..Figure::default() },
    };

    let execution = score::Fill::of(order, fill.trade.net());
    let surplus = surplus(&execution);
    let paid = scores.paid_fees(case, fill, order);
    let fees = paid.fees;
    let of_fees = |settlement: &dyn Fn(&Fees) -> Result<U256, &'static str>| match fees
        .as_ref()
        .map(settlement)
    {
        Ok(Ok(atoms)) => figure(Ok(atoms)),
        Ok(Err(reason)) => figure(Err(&reason)),
        Err(reason) => figure(Err(reason)),
    };
    const NO_SPLIT: &str =
        "without the order's app data, the protocol's and the partner's fees cannot be told apart";
    let matched = case
        .links
        .iter()
        .find(|link| link.positions.contains(&fill.position))
        .and_then(AuctionLink::matched);
    Some(Money {
        surplus: figure(surplus.as_ref().copied().map_err(|reason| reason as &dyn Display)),
        protocol_fee: of_fees(&|fees| fees.protocol().ok_or(NO_SPLIT)),
        partner_fee: of_fees(&|fees| fees.partner.ok_or(NO_SPLIT)),
        policy_fees: of_fees(&|fees| Ok(fees.total)),
        network_fee: of_fees(&|fees| {
            let encoded = fill
                .encoded
                .as_ref()
                .ok_or("the solver's prices are in a call that could not be read")?;
            encoded
                .network_fee(fees.total)
                .map_err(|_| "the solver's own prices leave no room for it")
        }),
        short_of_bid: matched.is_some_and(|matched| is_short(matched, fill, order.kind)),
        policy_source: paid.source,
        fees_estimated: paid.is_estimated,
        quote: fill.listed.found().and_then(|listed| {
            Comparison::new(
                order.kind,
                fill.trade.executed,
                listed.quote.0?.0.net(order.kind).ok()?,
            )
        }),
        rival_bids: matched
            .map(|matched| rivals(case, matched, fill, order.kind))
            .unwrap_or_default(),
        token,
    })
}

fn offer(bid: &Solution, fill: &Fill<'_>, kind: Kind) -> Option<Comparison> {
    let offered = bid.orders.iter().find(|order| order.uid == Some(fill.trade.uid))?.executed?;
    Comparison::new(kind, fill.trade.executed, offered)
}

fn is_short(matched: &MatchedRecord<'_>, fill: &Fill<'_>, kind: Kind) -> bool {
    let mut offers = matched.bids.iter().filter_map(|bid| offer(bid, fill, kind)?.advantage_bps);
    offers.any(|advantage| advantage <= BasisPoints::whole(-1))
}

/// The best offer of each other solver for this order, best first.
fn rivals(case: &Case<'_>, matched: &MatchedRecord<'_>, fill: &Fill<'_>, kind: Kind) -> Vec<Rival> {
    let is_rival = |bid: &&Solution| {
        bid.tx_hash != Some(case.hash) && matched.bids.iter().all(|own| own.solver != bid.solver)
    };
    let rival = |bid: &Solution| {
        let offer = offer(bid, fill, kind)?;
        Some(Rival {
            solver: bid.solver,
            ranking: bid.ranking,
            filtered_out: bid.filtered_out,
            offer,
        })
    };
    let mut rivals: Vec<_> =
        matched.record.solutions.iter().filter(is_rival).filter_map(rival).collect();
    rivals.sort_by_key(|rival| (rival.offer.advantage_atoms.0, rival.filtered_out, rival.ranking));
    let mut seen = BTreeSet::new();
    rivals.into_iter().filter(|rival| seen.insert(rival.solver)).take(RIVALS_SHOWN).collect()
}
