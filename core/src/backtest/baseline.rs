//! What an auction's winners gave: surplus before fees over the signed limit, at uniform prices.

use std::sync::Arc;

use alloy_primitives::{B256, U256};

use super::market::Market;
use super::numbers::{Wei, tally};
use super::row::{Label, Row, TradeSurplus, WinnerTx};
use super::settled::{Settled, Terms};
use crate::protocol::events::Trade;
use crate::protocol::fees::surplus_at;
use crate::protocol::math::MathError;
use crate::protocol::order::{Amounts, Kind, Pair};
use crate::protocol::settle::Prices;
use crate::protocol::swap_logs::SwappedPool;
use crate::text::Decimal;

pub(crate) const EXACT: &str = "exact_uniform";

/// A winning trade that scores.
pub(super) struct Won {
    pub(super) label: Label,
    pub(super) pair: Pair,
    pub(super) terms: Terms,
    pub(super) executed: Amounts,
    /// In the surplus token, before fees.
    pub(super) surplus: U256,
    pub(super) submitter: alloy_primitives::Address,
    pub(super) tx: B256,
    /// Every pool that its transaction swapped through.
    pub(super) pools: Arc<[SwappedPool]>,
}

/// In atoms of the surplus token; `None` if the prices are worse than the limit.
pub(super) fn surplus(kind: Kind, limits: Amounts, filled: U256, prices: Prices) -> Option<U256> {
    if [limits.sell, limits.buy, filled, prices.sell, prices.buy].contains(&U256::ZERO) {
        return Some(U256::ZERO);
    }
    match surplus_at(kind, limits, filled, prices) {
        Ok(atoms) => Some(atoms),
        Err(MathError::Negative) => None,
        Err(_) => Some(U256::MAX),
    }
}

/// Whether a transaction belongs to the auction that it names: it trades one of the auction's
/// orders, or only those of owners who capture surplus.
pub(super) fn proves_itself(market: &Market<'_>, settled: &Settled) -> bool {
    let trades = || settled.trades.iter().map(|(trade, _)| trade);
    trades().any(|trade| market.holds(trade.uid))
        || (trades().all(|trade| market.body.captures_surplus(trade.owner)) && trades().count() > 0)
}

/// The terms of a trade whose `settle()` call is hidden. The amounts delivered stand in for the
/// prices, so the surplus is that after fees, a lower bound.
fn delivered(market: &Market<'_>, trade: &Trade) -> Option<Terms> {
    let order = market.body.order(trade.uid)?;
    let kind = order.kind;
    let prices = Prices { sell: trade.executed.buy, buy: trade.executed.sell };
    let filled = trade.executed.fixed_side(kind);
    Some(Terms { kind, limits: order.limits(), filled, uniform: prices, custom: prices })
}

/// Fills in the row's winners, and returns their trades that score.
pub(super) fn describe(market: &Market<'_>, settlements: &[Settled], row: &mut Row) -> Vec<Won> {
    let mut won = Vec::new();
    for same_tx in settlements.chunk_by(|a, b| a.place == b.place) {
        let Some(first) = same_tx.first() else { continue };
        let mut tx = WinnerTx {
            tx: first.place.tx,
            block: first.place.block,
            submitter: first.submitter,
            entry: if first.is_direct { "direct" } else { "wrapper" }.to_owned(),
            ..WinnerTx::default()
        };
        for (trade, terms) in same_tx.iter().flat_map(|settled| &settled.trades) {
            match terms.or_else(|| delivered(market, trade)).filter(|_| market.scores(trade.uid)) {
                Some(terms) => won.push(add_trade(market, (trade, terms), first, &mut tx, row)),
                None => tally(&mut row.trade_exclusions, "jit_excluded", 1),
            }
        }
        row.settlement_block = row.settlement_block.max(tx.block);
        row.winner_txs.push(tx);
    }
    row.winner_surplus_wei = row.winner_txs.iter().map(|tx| tx.surplus_wei.0).sum();
    row.winner_fee_wei = row.winner_txs.iter().map(|tx| tx.fee_wei.0).sum::<Wei>();
    let trades = || settlements.iter().flat_map(|settled| &settled.trades);
    row.baseline_quality = match trades().filter(|(_, terms)| terms.is_none()).count() {
        0 => EXACT,
        hidden if hidden == trades().count() => "wrapper_lower_bound",
        _ => "mixed",
    }
    .to_owned();
    won
}

fn add_trade(
    market: &Market<'_>,
    (trade, terms): (&Trade, Terms),
    settled: &Settled,
    tx: &mut WinnerTx,
    row: &mut Row,
) -> Won {
    let Terms { kind, limits, filled, uniform, custom } = terms;
    let pair = Pair { sell: trade.sell_token, buy: trade.buy_token };
    let gross = surplus(kind, limits, filled, uniform);
    let fee = gross.and_then(|gross| gross.checked_sub(surplus(kind, limits, filled, custom)?));
    if fee.is_none() {
        tally(&mut row.trade_exclusions, "uniform_anomalies", 1);
    }
    let wei =
        |atoms: Option<U256>| market.value(pair.surplus_token(kind), atoms.unwrap_or_default());
    if wei(gross).is_none() {
        tally(&mut row.trade_exclusions, "no_refprice", 1);
    }
    let label = market.label(trade.uid, pair, kind, filled);
    let surplus_wei = wei(gross);
    tx.trades += 1;
    tx.surplus_wei += surplus_wei.unwrap_or_default();
    tx.fee_wei += wei(fee).unwrap_or_default();
    let surplus_wei = Decimal(surplus_wei.unwrap_or_default());
    row.winner_trades.push(TradeSurplus { order: label.clone(), surplus_wei });
    // Prices worse than the limit give no surplus. They were counted as an anomaly above.
    let surplus = gross.unwrap_or(U256::ZERO);
    Won {
        label,
        pair,
        terms,
        executed: trade.executed,
        surplus,
        submitter: tx.submitter,
        tx: tx.tx,
        pools: Arc::clone(&settled.pools),
    }
}
