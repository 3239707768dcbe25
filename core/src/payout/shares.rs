//! One auction's terms of the consistency metric (CIP-85).

use std::collections::{BTreeMap, BTreeSet};

use alloy_primitives::{Address, U256};

use super::auction::Orders;
use super::rows::OrderShares;
use crate::protocol::order::OrderUid;
use crate::protocol::payout::surplus_shares;
use crate::protocol::score::Fill;
use crate::text::Decimal;
use crate::wire::competition::Record;

/// Each bidder's shares of the `executed` orders, and the number of those that are unknown.
pub(super) fn of(
    record: &Record,
    orders: &Orders,
    executed: &BTreeSet<OrderUid>,
) -> (BTreeMap<Address, OrderShares>, u64) {
    let mut best = BTreeMap::<OrderUid, BTreeMap<Address, U256>>::new();
    for bid in record.solutions.iter().filter(|bid| !bid.filtered_out) {
        for offer in &bid.orders {
            if let Some(uid) = offer.uid.filter(|uid| executed.contains(uid))
                && let (Some(solver), Some(known), Some(amounts)) =
                    (bid.solver, orders.get(&uid), offer.executed)
            {
                // An offer below the limit leaves the trader no surplus.
                let surplus = Fill::of(&known.order, amounts).surplus().unwrap_or(U256::ZERO);
                let best = best.entry(uid).or_default().entry(solver).or_default();
                *best = surplus.max(*best);
            }
        }
    }
    let mut shares = BTreeMap::<Address, OrderShares>::new();
    for (uid, offers) in &best {
        let is_in_market = orders.get(uid).is_some_and(|known| known.is_in_market());
        let of_order = surplus_shares(offers);
        for solver in offers.keys() {
            let share = of_order.get(solver).copied().unwrap_or(U256::ZERO);
            let in_market = Decimal(if is_in_market { share } else { U256::ZERO });
            let share = OrderShares { all: Decimal(share), in_market, orders: 1 };
            shares.entry(*solver).or_default().add(share);
        }
    }
    (shares, executed.len().saturating_sub(best.len()) as u64)
}
