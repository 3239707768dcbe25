//! What was settled, against what the winning bid promised.

use std::collections::{BTreeMap, BTreeSet};

use alloy_primitives::U256;

use super::list;
use crate::certify::data::FindingData;
use crate::certify::finding::{Check, Finding};
use crate::certify::gather::Case;
use crate::facts::settlement::fills::Fill;
use crate::facts::settlement::link::{AuctionLink, MatchedRecord};
use crate::protocol::order::{Amounts, OrderUid};
use crate::text::{count, short};
use crate::wire::competition::BidOrder;

/// A shortfall up to this may be rounding.
const ROUNDING_ATOMS: u64 = 2;

/// What each order sold and bought in all. `None` where an amount is unreadable or the sum overflows.
type Totals = BTreeMap<OrderUid, Option<Amounts>>;

fn totals(amounts: impl IntoIterator<Item = (OrderUid, Option<Amounts>)>) -> Totals {
    let mut totals = Totals::new();
    for (uid, amounts) in amounts {
        let total = totals.entry(uid).or_insert(Some(Amounts::default()));
        *total = total.zip(amounts).and_then(|(total, amounts)| total.plus(amounts).ok());
    }
    totals
}

/// How the orders that settled differ from those of the winning bid.
#[derive(Debug, Default, PartialEq)]
struct Comparison {
    /// In the bid, but not settled.
    missing: Vec<OrderUid>,
    /// Settled, but not in the bid.
    added: Vec<OrderUid>,
    unreadable: Vec<OrderUid>,
    /// How much more was taken, and how much less was paid, than promised.
    worse: Vec<(OrderUid, Amounts)>,
    better: Vec<OrderUid>,
}

fn compare(promised: &Totals, settled: &Totals) -> Comparison {
    let added = settled.keys().filter(|uid| !promised.contains_key(uid)).copied().collect();
    let mut comparison = Comparison { added, ..Comparison::default() };
    for (&uid, promise) in promised {
        match (promise, settled.get(&uid)) {
            (_, None) => comparison.missing.push(uid),
            (Some(promise), Some(Some(real))) if promise == real => {}
            (Some(promise), Some(Some(real))) => {
                let loss = Amounts {
                    sell: real.sell.saturating_sub(promise.sell),
                    buy: promise.buy.saturating_sub(real.buy),
                };
                if loss == Amounts::default() {
                    comparison.better.push(uid)
                } else {
                    comparison.worse.push((uid, loss))
                }
            }
            _ => comparison.unreadable.push(uid),
        }
    }
    comparison
}

fn orders(uids: &[OrderUid]) -> String {
    format!("{} ({})", count(uids.len(), "order"), list(uids.iter().map(short)))
}

pub(super) fn check(case: &Case<'_>, link: &AuctionLink<'_>) -> Option<Finding> {
    let check = Check::Fidelity;
    let matched = link.matched()?;
    let fills = case.fills_of(link);
    let bid: Vec<&BidOrder> = matched.bids.iter().flat_map(|bid| &bid.orders).collect();
    let mut promised = totals(bid.iter().filter_map(|order| Some((order.uid?, order.executed))));
    if promised.is_empty() {
        return Some(check.uncertain(if bid.is_empty() {
            "The record has no winning bid with orders for this transaction."
        } else {
            "The winning bid's orders have no readable uids."
        }));
    }
    // Amounts of other tokens are not comparable.
    for fill in &fills {
        let differs = |named: Option<_>, real| {
            named.is_some_and(|named| case.network.wrap(named) != case.network.wrap(real))
        };
        let is_contradicted = |order: &&BidOrder| {
            order.uid == Some(fill.trade.uid)
                && (differs(order.sell_token, fill.trade.sell_token)
                    || differs(order.buy_token, fill.trade.buy_token))
        };
        if bid.iter().any(is_contradicted) {
            promised.insert(fill.trade.uid, None);
        }
    }
    let settled = totals(fills.iter().map(|fill| (fill.trade.uid, Some(fill.trade.executed))));
    let comparison = compare(&promised, &settled);
    let is_bid_whole = bid.iter().all(|order| order.uid.is_some());
    let (extra, unlisted): (Vec<_>, Vec<_>) =
        comparison.added.iter().partition(|uid| matched.record.lists(**uid) == Some(true));
    let of_order_sets = order_sets(case, link, matched, &comparison.missing, &extra, is_bid_whole)
        .map(|finding| {
            finding.with(FindingData::OrderSets {
                extra_uids: extra.clone(),
                missing_uids: comparison.missing.clone(),
                unlisted_uids: unlisted.clone(),
            })
        });
    let of_amounts = amounts(case, &fills, &comparison, &unlisted, is_bid_whole)
        .with(FindingData::Amounts { orders: settled.len(), unlisted_uids: unlisted });
    Some(match of_order_sets {
        Some(finding) if finding.verdict >= of_amounts.verdict => finding,
        _ => of_amounts,
    })
}

fn order_sets(
    case: &Case<'_>,
    link: &AuctionLink<'_>,
    matched: &MatchedRecord<'_>,
    missing: &[OrderUid],
    extra: &[OrderUid],
    is_bid_whole: bool,
) -> Option<Finding> {
    let mut sentences = Vec::new();
    sentences.extend(
        (!missing.is_empty())
            .then(|| format!("The winning bid has {} that did not settle.", orders(missing))),
    );
    sentences.extend((!extra.is_empty()).then(|| {
        format!("It settled {} of the auction that the bid does not have.", orders(extra))
    }));
    if sentences.is_empty() {
        return None;
    }
    let settlements = case.settlements_of(link);
    let are_calls_read = settlements.iter().all(|settlement| settlement.fitting_call().is_some());
    let anywhere: BTreeSet<_> = case.fills.iter().map(|fill| fill.trade.uid).collect();
    // Logs without trades could also be logs that a node has lost.
    let is_missing_proven = missing.iter().any(|uid| !anywhere.contains(uid))
        && (are_calls_read || !anywhere.is_empty());
    // A settlement whose call is unread may belong to another auction.
    let is_assigned = case.route.settlements.len() == 1
        || settlements.iter().all(|settlement| settlement.named_auction().is_some());
    let is_won_elsewhere = |uid: &OrderUid| {
        let is_own = |solver| matched.bids.iter().any(|bid| bid.solver == solver);
        let mut unlinked = matched
            .record
            .winners()
            .filter(|bid| bid.tx_hash.is_none() && (bid.solver.is_none() || is_own(bid.solver)));
        unlinked.any(|bid| bid.orders.iter().any(|order| order.uid == Some(*uid)))
    };
    let is_extra_proven = is_bid_whole
        && is_assigned
        && matched.record.unreadable_solutions == 0
        && !extra.iter().all(is_won_elsewhere);
    Some(if is_missing_proven || is_extra_proven {
        Check::Fidelity.violation(sentences.join(" "))
    } else {
        Check::Fidelity
            .uncertain(sentences.join(" "))
            .noting("The data is too incomplete to hold that against the solver.")
    })
}

fn amounts(
    case: &Case<'_>,
    fills: &[&Fill<'_>],
    comparison: &Comparison,
    unlisted: &[OrderUid],
    is_bid_whole: bool,
) -> Finding {
    let check = Check::Fidelity;
    let tell = |(uid, loss): &(OrderUid, Amounts)| {
        let trade = &fills.iter().find(|fill| fill.trade.uid == *uid)?.trade;
        let sides = [
            ("received", loss.buy, trade.buy_token, "less"),
            ("paid", loss.sell, trade.sell_token, "more"),
        ];
        let sides = sides.into_iter().filter(|(_, atoms, ..)| !atoms.is_zero());
        let losses = sides.map(|(verb, atoms, token, how)| {
            format!("{verb} {} {how}", case.tokens.get(token).amount(atoms))
        });
        Some(format!("order {} {}", short(uid), list(losses)))
    };
    let losses = list(comparison.worse.iter().filter_map(tell));
    if comparison.worse.iter().any(|(_, loss)| loss.sell.max(loss.buy) > U256::from(ROUNDING_ATOMS))
    {
        check.violation(format!("Against the winning bid, {losses}."))
    } else if !unlisted.is_empty() {
        check.uncertain(format!(
            "It also settled {} that neither the bid nor the auction lists, probably the solver's own liquidity.",
            orders(unlisted)
        ))
    } else if !comparison.unreadable.is_empty() {
        check.uncertain(format!(
            "For {}, the record's amounts are unreadable or in other tokens.",
            orders(&comparison.unreadable)
        ))
    } else if !is_bid_whole {
        check.uncertain("An order of the winning bid has no readable uid.")
    } else if !comparison.worse.is_empty() {
        check.uncertain(format!("Against the winning bid, {losses}, which may be rounding."))
    } else if !comparison.better.is_empty() {
        check.pass(format!(
            "Every order got what the winning bid promised, and {} got more. CoW's own watchdog expects the exact amounts.",
            orders(&comparison.better)
        ))
    } else {
        check.pass("Every order got exactly what the winning bid promised.")
    }
}

#[cfg(test)]
mod tests {
    use alloy_primitives::FixedBytes;
    use serde_json::Value;

    use super::*;

    fn read(orders: &Value) -> Totals {
        let order = |order: &Value| {
            let uid = OrderUid(FixedBytes::left_padding_from(
                &alloy_primitives::hex::decode(order["uid"].as_str().unwrap()).unwrap(),
            ));
            let amount = |key: &str| order[key].as_str().map(|atoms| atoms.parse().unwrap());
            (
                uid,
                amount("sellAmount")
                    .zip(amount("buyAmount"))
                    .map(|(sell, buy)| Amounts { sell, buy }),
            )
        };
        totals(orders.as_array().unwrap().iter().map(order))
    }

    #[test]
    #[cfg_attr(not(has_reference), ignore = "needs the reference folder")]
    fn every_difference_that_the_watchdog_sees_is_seen() {
        let vectors = crate::reference::vectors("watchdog.json");
        for case in vectors["orders"].as_array().unwrap() {
            let is_exact = compare(&read(&case["proposed"]), &read(&case["executed"]))
                == Comparison::default();
            assert_eq!(is_exact, case["expectedPass"], "{}", case["name"]);
        }
    }
}
