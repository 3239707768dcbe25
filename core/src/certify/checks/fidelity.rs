//! What was settled, against what the winning bid promised.

use std::collections::{BTreeMap, BTreeSet};

use alloy_primitives::U256;

use super::{list, withdrawn};
use crate::certify::data::FindingData;
use crate::certify::finding::{Check, Finding, Verdict};
use crate::certify::gather::Case;
use crate::facts::settlement::fills::Fill;
use crate::facts::settlement::link::{AuctionLink, MatchedRecord};
use crate::protocol::order::{Amounts, OrderUid};
use crate::protocol::score::total;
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
    /// Worse by the totals, but for a reason that may not be the solver's.
    ambiguous: Vec<(OrderUid, &'static str)>,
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

/// Why an order's totals may fall short of the bid although the solver kept to it.
fn ambiguity(
    uid: OrderUid,
    bid: &[&BidOrder],
    fills: &[&Fill<'_>],
    are_sizes_sure: bool,
) -> Option<&'static str> {
    let entries: Vec<_> = bid.iter().filter(|order| order.uid == Some(uid)).collect();
    let [entry] = entries.as_slice() else {
        return Some("the record lists it more than once");
    };
    let promise = entry.executed?;
    let own: Vec<_> = fills.iter().filter(|fill| fill.trade.uid == uid).collect();
    // A bid's orders are keyed by uid, so of several trades the record may keep only one.
    let keeps_promise = |real: Amounts| real.sell <= promise.sell && real.buy >= promise.buy;
    if own.len() > 1 && own.iter().any(|fill| keeps_promise(fill.trade.executed)) {
        return Some("it was filled in several trades, and the record lists just one of them");
    }
    let order = own.first()?.order.as_ref().filter(|order| order.partially_fillable)?;
    let size = total(own.iter().map(|fill| fill.trade.executed.fixed_side(order.kind)));
    (!are_sizes_sure && size != promise.fixed_side(order.kind))
        .then_some("the bid is for another size, and may be that of another fill of the same order")
}

fn orders(uids: &[OrderUid]) -> String {
    format!("{} ({})", count(uids.len(), "order"), list(uids.iter().map(short)))
}

/// A score is computed from a bid's orders, so `is_score_reproduced` shows that the record lists
/// them as they were bid.
pub(super) fn check(
    case: &Case<'_>,
    link: &AuctionLink<'_>,
    is_score_reproduced: bool,
) -> Option<Finding> {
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
    let mut comparison = compare(&promised, &settled);
    // The API links only a bid of the size that settled, so a linked one of another size is suspect.
    let is_linked = matched.bids.iter().any(|bid| bid.tx_hash.is_some());
    let are_sizes_sure = matched.is_named && (!is_linked || is_score_reproduced);
    for (uid, loss) in std::mem::take(&mut comparison.worse) {
        match ambiguity(uid, &bid, &fills, are_sizes_sure) {
            Some(why) => comparison.ambiguous.push((uid, why)),
            None => comparison.worse.push((uid, loss)),
        }
    }
    let is_bid_whole = bid.iter().all(|order| order.uid.is_some());
    let (extra, unlisted): (Vec<_>, Vec<_>) =
        comparison.added.iter().partition(|uid| matched.record.lists(**uid) == Some(true));
    let is_list_sure = is_bid_whole && is_score_reproduced;
    let of_order_sets =
        order_sets(case, link, matched, &comparison, &extra, is_list_sure).map(|finding| {
            finding.with(FindingData::OrderSets {
                extra_uids: extra.clone(),
                missing_uids: comparison.missing.clone(),
                unlisted_uids: unlisted.clone(),
            })
        });
    let mut of_amounts = amounts(case, &fills, &comparison, &unlisted, is_bid_whole);
    if of_amounts.verdict == Verdict::Violation && !are_trades_sure(case, link) {
        of_amounts =
            withdrawn(of_amounts, "the receipt's logs are incomplete or mixed with others");
    }
    let of_amounts =
        of_amounts.with(FindingData::Amounts { orders: settled.len(), unlisted_uids: unlisted });
    Some(match of_order_sets {
        Some(finding) if finding.verdict >= of_amounts.verdict => finding,
        _ => of_amounts,
    })
}

/// Whether the logged trades are all that settled: the calls say so, or no log seems to be lost.
fn are_trades_sure(case: &Case<'_>, link: &AuctionLink<'_>) -> bool {
    case.settlements_of(link).iter().all(|settlement| settlement.fitting_call().is_some())
        || case.execution.receipt.is_some_and(|receipt| !receipt.may_lack_logs)
}

fn order_sets(
    case: &Case<'_>,
    link: &AuctionLink<'_>,
    matched: &MatchedRecord<'_>,
    comparison: &Comparison,
    extra: &[OrderUid],
    is_list_sure: bool,
) -> Option<Finding> {
    let missing = comparison.missing.as_slice();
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
    let is_in_a_call = |uid: &OrderUid| {
        let mut trades = case.execution.tx.calls().iter().flat_map(|call| &call.trades);
        trades.any(|it| settlements.iter().any(|own| it.order.hashes_to(*uid, own.domain)))
    };
    // An order that the auction never held, in place of one that settled, is the record's slip.
    let is_stand_in =
        |uid: &OrderUid| !comparison.added.is_empty() && matched.record.lists(*uid) != Some(true);
    let is_left_out =
        |uid: &OrderUid| !anywhere.contains(uid) && !is_in_a_call(uid) && !is_stand_in(uid);
    // Logs without trades could also be logs that a node has lost.
    let is_missing_proven =
        (are_calls_read || !anywhere.is_empty()) && missing.iter().any(is_left_out);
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
    // A settlement that shares no order with these bids may answer one that the record has lost.
    let has_a_bid_each =
        settlements.iter().all(|it| it.uids().iter().any(|uid| !comparison.added.contains(uid)));
    let is_extra_proven = is_list_sure
        && has_a_bid_each
        && is_assigned
        && matched.record.unreadable_solutions == 0
        && !extra.iter().all(is_won_elsewhere);
    Some(if (is_missing_proven || is_extra_proven) && are_trades_sure(case, link) {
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
    } else if let Some((uid, why)) = comparison.ambiguous.first() {
        check.uncertain(format!("Order {} cannot be compared with the bid: {why}.", short(uid)))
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
