//! One auction's terms of the consistency metric (CIP-85): each executed order is shared among
//! the solvers in proportion to the best surplus that each offered its trader.

use std::collections::{BTreeMap, BTreeSet};

use alloy_primitives::Address;

use super::candidate::Priced;
use super::report::{Consistency, FeeSource};
use crate::backtest::numbers::{ratio, round};
use crate::facts::field::{Rival, RivalOrder};
use crate::protocol::order::OrderUid;

/// The surplus that the trader would keep after fees.
///
/// Where the fees are unknown, the trader is taken to keep the same part of the score as in the
/// best rival's bid. Rivals' amounts are after fees, so ours before fees would look too good.
fn kept(trade: &Priced, rivals: &[(Address, &RivalOrder)]) -> Option<f64> {
    let surplus = f64::from(trade.fill.surplus().ok()?);
    let best = rivals.iter().map(|(_, order)| order).max_by_key(|order| order.score);
    let like_rival = best.filter(|_| trade.source == FeeSource::Unknown).and_then(|rival| {
        Some(f64::from(rival.fill?.surplus().ok()?) * ratio(trade.score?, rival.score)?)
    });
    Some(like_rival.map_or(surplus, |estimate| estimate.min(surplus)))
}

pub(super) fn shares<'a>(
    executed: impl IntoIterator<Item = OrderUid>,
    fair: impl Iterator<Item = &'a Rival<'a>>,
    own: &[&Priced],
) -> Consistency {
    let mut offers = BTreeMap::<OrderUid, Vec<(Address, &RivalOrder)>>::new();
    for rival in fair {
        for order in &rival.orders {
            offers.entry(order.uid).or_default().push((rival.bid.solver, order));
        }
    }
    let mut terms = Consistency::default();
    for uid in executed.into_iter().collect::<BTreeSet<_>>() {
        let offers = offers.remove(&uid).unwrap_or_default();
        let mut best = BTreeMap::<Address, f64>::new();
        for (solver, order) in &offers {
            let surplus = order.fill.and_then(|fill| fill.surplus().ok()).map_or(0.0, f64::from);
            let best = best.entry(*solver).or_default();
            *best = best.max(surplus);
        }
        let trades = || own.iter().filter(|trade| trade.leg.uid == uid);
        let ours = trades().filter_map(|trade| kept(trade, &offers)).fold(0.0, f64::max);
        let all = ours + best.values().sum::<f64>();
        if all > 0.0 {
            terms.shares += ours / all;
            terms.by_order.insert(uid, round(ours / all, 6));
            terms.orders_bid += u32::from(ours > 0.0);
            terms.estimated |= trades().any(|trade| trade.source == FeeSource::Unknown);
            for (solver, surplus) in best {
                *terms.field.entry(solver).or_default() += surplus / all;
            }
        }
    }
    for shares in terms.field.values_mut().chain([&mut terms.shares]) {
        *shares = round(*shares, 6);
    }
    terms
}
