//! What a row keeps of the real bids, and of the pools that the winners used.

use alloy_primitives::{Address, Bytes, U256};
use serde::{Deserialize, Serialize};

use super::report::{Fate, WonOrder};
use crate::backtest::baseline::Won;
use crate::backtest::market::Market;
use crate::backtest::numbers::round;
use crate::backtest::row::is_default;
use crate::facts::field::{Rival, RivalOrder};
use crate::protocol::order::{OrderUid, Pair};
use crate::protocol::score::Fill;
use crate::text::Decimal;

/// How many of the best bids a row lists beside an engine's answer, apart from the winners.
const BIDS_BESIDE_AN_ENGINE: usize = 10;
/// The same where the real bids are the subject.
const BIDS_ALONE: usize = 500;

/// A bid of the record.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[cfg_attr(feature = "schemas", derive(schemars::JsonSchema))]
pub(crate) struct RealBid {
    pub(crate) solver: Address,
    pub(crate) score_wei: Decimal,
    /// How it really fared: `won`, `lost` or `filtered`.
    pub(crate) outcome: Fate,
    /// What it offered for those of its orders that some bid won.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub(crate) offers: Vec<RealOffer>,
}

/// A real bid's part in one order.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[cfg_attr(feature = "schemas", derive(schemars::JsonSchema))]
pub(crate) struct RealOffer {
    /// The order's position in `official.orders`.
    pub(crate) order: usize,
    pub(crate) score_wei: Decimal,
    /// How much better the winner's price was.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(crate) gap_bps: Option<f64>,
}

/// The pools that one winning transaction swapped through, for any of its orders.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[cfg_attr(feature = "schemas", derive(schemars::JsonSchema))]
pub(crate) struct WinnerRoute {
    pub(crate) orders: Vec<OrderUid>,
    pub(crate) pools: Vec<UsedPool>,
}

/// A pool that a winner swapped through.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[cfg_attr(feature = "schemas", derive(schemars::JsonSchema))]
pub(crate) struct UsedPool {
    /// Its address, or the id of a Uniswap V4 pool.
    #[cfg_attr(feature = "schemas", schemars(with = "crate::schemas::Hex"))]
    pub(crate) pool: Bytes,
    /// Whose event it logged. A fork of that protocol has the same name.
    pub(crate) protocol: String,
    /// Whether the auction's body offered it to the engine.
    #[serde(default, skip_serializing_if = "is_default")]
    pub(crate) in_body: bool,
}

/// By how many basis points one fill's price, protocol fees included, is better than another's.
///
/// It compares scores for each atom filled, so the two fills may differ in size.
pub(super) fn price_gap(
    market: &Market<'_>,
    pair: Pair,
    better: (U256, Fill),
    worse: (U256, Fill),
) -> Option<f64> {
    let per_atom =
        |wei: U256, fill: Fill| f64::from(wei) / f64::from(fill.executed.fixed_side(fill.kind));
    let volume = market.value(pair.buy, better.1.executed.buy)?;
    let gap = per_atom(better.0, better.1) - per_atom(worse.0, worse.1);
    Some(round(1e4 * gap / per_atom(volume, better.1), 4)).filter(|bps| bps.is_finite())
}

fn outcome(rival: &Rival<'_>) -> Fate {
    if rival.solution.is_winner {
        Fate::Won
    } else if rival.solution.filtered_out {
        Fate::Filtered
    } else {
        Fate::Lost
    }
}

/// The bids to list, in their order of rank. Those of `--self-address` are always among them.
pub(super) fn bids(market: &Market<'_>, rivals: &[Rival<'_>], won: &[WonOrder]) -> Vec<RealBid> {
    let settings = market.settings;
    let room = if settings.solvers.is_empty() || settings.is_detailed {
        BIDS_ALONE
    } else {
        BIDS_BESIDE_AN_ENGINE
    };
    let winners = rivals.iter().filter(|rival| rival.solution.is_winner);
    let winning: Vec<&RivalOrder> = winners.flat_map(|rival| &rival.orders).collect();
    let offer = |own: &RivalOrder| {
        let best = winning.iter().find(|order| order.uid == own.uid)?;
        let gap = || price_gap(market, own.pair, (best.score, best.fill?), (own.score, own.fill?));
        Some(RealOffer {
            order: won.iter().position(|won| won.order.uid == own.uid)?,
            score_wei: Decimal(own.score),
            gap_bps: (!std::ptr::eq(*best, own)).then(gap).flatten(),
        })
    };
    let listed = rivals.iter().enumerate().filter(|(place, rival)| {
        *place < room || rival.solution.is_winner || Some(rival.bid.solver) == settings.self_address
    });
    let describe = |(_, rival): (usize, &Rival<'_>)| RealBid {
        solver: rival.bid.solver,
        score_wei: Decimal(rival.bid.score),
        outcome: outcome(rival),
        offers: rival.orders.iter().filter_map(offer).collect(),
    };
    listed.map(describe).collect()
}

/// One route for each winning transaction that logged a swap.
pub(super) fn routes(market: &Market<'_>, won: &[Won]) -> Vec<WinnerRoute> {
    let route = |trades: &[Won]| {
        let pools = trades.first()?.pools.iter().map(|it| UsedPool {
            pool: it.pool.clone(),
            protocol: it.protocol.to_owned(),
            in_body: Address::try_from(&it.pool[..]).is_ok_and(|it| market.body.has_pool_at(it)),
        });
        let orders = trades.iter().map(|won| won.label.uid).collect();
        Some(WinnerRoute { orders, pools: pools.collect() }).filter(|it| !it.pools.is_empty())
    };
    won.chunk_by(|a, b| a.tx == b.tx).filter_map(route).collect()
}
