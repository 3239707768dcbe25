//! Figures that give context and judge nothing: surplus, the ledger, prices and buffers.

use std::collections::BTreeMap;

use alloy_primitives::{I256, U256};

use super::list;
use crate::certify::data::{FindingData, OrderPrice};
use crate::certify::finding::{Check, Finding};
use crate::certify::gather::Case;
use crate::certify::ledger::{self, Entry};
use crate::facts::settlement::fills::Fill;
use crate::facts::settlement::flows;
use crate::facts::settlement::link::AuctionLink;
use crate::fetch::tokens::Token;
use crate::protocol::contracts::NATIVE_MARKER;
use crate::protocol::math::{self, E18, difference};
use crate::text::{Decimal, count};

/// The surplus of a fill in wei, rounded down.
fn native_surplus(case: &Case<'_>, fill: &Fill<'_>) -> Option<I256> {
    let order = fill.order.as_ref()?;
    let price = fill.price(case.network, order.surplus_token())?;
    let surplus = ledger::surplus(order, fill.trade.net())?;
    if surplus.is_negative() {
        difference(U256::ZERO, math::wide_mul_div_up(surplus.unsigned_abs(), price, E18).ok()?).ok()
    } else {
        I256::try_from(math::native_value(surplus.unsigned_abs(), price).ok()?).ok()
    }
}

pub(super) fn surplus(case: &Case<'_>, link: &AuctionLink<'_>) -> Option<Finding> {
    let check = Check::Surplus;
    let matched = link.matched().filter(|matched| !matched.bids.is_empty())?;
    let fills: Vec<_> =
        case.fills_of(link).into_iter().filter(|fill| !fill.is_liquidity()).collect();
    let valued: Vec<I256> = fills.iter().filter_map(|fill| native_surplus(case, fill)).collect();
    let sum = valued
        .iter()
        .try_fold(I256::ZERO, |sum, wei| sum.checked_add(*wei))
        .filter(|_| !valued.is_empty());
    let Some(sum) = sum else {
        return Some(check.info("No surplus could be valued, for want of a trader's order with known limits and a price."));
    };
    let coin = Token::native(case.network);
    let mut finding = check.info(format!("Traders got {} beyond their limits.", coin.amount(sum)));
    if valued.len() < fills.len() {
        finding = finding.noting(&format!(
            "That leaves out {} with no known limits or price.",
            count(fills.len() - valued.len(), "trade")
        ));
    }
    Some(match matched.bids.iter().try_fold(U256::ZERO, |sum, bid| sum.checked_add(bid.score?)) {
        Some(score) => finding
            .noting(&format!("The bid's score, which also counts fees, is {}.", coin.amount(score)))
            .with(FindingData::Surplus {
                delivered_surplus_native: Decimal(sum),
                reported_score: Decimal(score),
            }),
        None => finding,
    })
}

pub(super) fn ledger(entries: &[Entry]) -> Finding {
    let trade = |entry: &Entry| {
        format!(
            "{} for {}",
            entry.sold_token.amount(entry.executed_sell),
            entry.buy_token.amount(entry.executed_buy)
        )
    };
    let detail = format!("{}: {}.", count(entries.len(), "trade"), list(entries.iter().map(trade)));
    Check::Ledger.info(detail).with(FindingData::Ledger { orders: entries.to_vec() })
}

pub(super) fn price(entries: &[Entry]) -> Finding {
    let priced: Vec<_> =
        entries.iter().filter_map(|entry| Some((entry.uid, entry.reference_bps?))).collect();
    let all = || priced.iter().map(|(_, bps)| *bps);
    let range = match all().min().zip(all().max()) {
        None => {
            return Check::Price.info("There are no reference prices to compare the trades with.");
        }
        Some((worst, best)) if worst == best => format!("{worst}"),
        Some((worst, best)) => format!("from {worst} to {best}"),
    };
    let per_order: Vec<_> = priced.iter().map(|&(uid, bps)| OrderPrice { uid, bps }).collect();
    let detail = format!(
        "At the auction's reference prices, what was received differs from what was sold by {range}, after all fees."
    );
    Check::Price.info(detail).with(FindingData::Price { per_order })
}

pub(super) fn buffer(case: &Case<'_>) -> Option<Finding> {
    let deltas = flows::buffer_changes(&case.execution);
    if deltas.is_empty() {
        return None;
    }
    let known: BTreeMap<_, _> =
        deltas.iter().filter_map(|(token, delta)| Some((*token, Decimal((*delta)?)))).collect();
    let moved = |is_gain: bool| {
        let of_sign = known
            .iter()
            .filter(|(_, delta)| !delta.0.is_zero() && delta.0.is_positive() == is_gain);
        list(of_sign.map(|(token, delta)| case.tokens.get(*token).amount(delta.0.unsigned_abs())))
    };
    let detail = match (moved(true).as_str(), moved(false).as_str()) {
        ("", "") => "By the tokens' logs, the contract's own balances did not change.".to_owned(),
        (kept, "") => format!("The contract kept {kept}."),
        ("", drawn) => format!("The contract paid {drawn} from its own balance, which is allowed."),
        (kept, drawn) => format!(
            "The contract kept {kept}. It paid {drawn} from its own balance, which is allowed."
        ),
    };
    let mut finding = Check::Buffer.info(detail);
    let pays_coin = case.fills.iter().any(|fill| fill.trade.buy_token == NATIVE_MARKER);
    if pays_coin || flows::wraps_or_unwraps(&case.execution) {
        finding = finding.noting(&format!(
            "Wrapping and unwrapping are counted, but {} itself leaves no log.",
            case.network.chain().native_symbol
        ));
    }
    if known.len() < deltas.len() {
        finding = finding.noting("A token whose logs overflow is left out.");
    }
    Some(finding.with(FindingData::Buffer { net_deltas: known }))
}
