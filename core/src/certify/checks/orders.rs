//! The trades against the orders that their owners signed.

use std::collections::BTreeMap;

use alloy_primitives::U256;

use super::list;
use crate::certify::data::{FindingData, Mismatch};
use crate::certify::finding::{Check, Finding};
use crate::certify::gather::Case;
use crate::facts::settlement::fills::Fill;
use crate::fetch::evidence::Outcome;
use crate::protocol::network::Env;
use crate::protocol::order::Scheme;
use crate::protocol::settle::EncodedTrade;
use crate::text::{count, short};
use crate::wire::orderbook::ApiOrder;

pub(super) fn limits(case: &Case<'_>) -> Finding {
    let check = Check::Limits;
    let covered: Vec<_> =
        case.fills.iter().filter_map(|fill| Some((fill.order.as_ref()?, &fill.trade))).collect();
    let breached: Vec<_> = covered
        .iter()
        .filter(|(order, trade)| !order.limits.allows(trade.net()))
        .map(|(_, trade)| trade.uid)
        .collect();
    if !breached.is_empty() {
        let detail = format!(
            "The logs put {} below the signed limit. The contract cannot do that, so the logs are in doubt, not the solver.",
            list(breached.iter().map(short))
        );
        return check.uncertain(detail).with(FindingData::Limits { violating_uids: breached });
    }
    match covered.len() {
        0 => {
            check.uncertain("No signed order could be read from the call or verified from the API.")
        }
        all if all == case.fills.len() => {
            check.pass("Every trade is at its signed limit or better.")
        }
        some => check.pass(format!(
            "{some} of {} are at their signed limit or better; the other orders are unknown.",
            count(case.fills.len(), "trade")
        )),
    }
}

pub(super) fn authenticity(case: &Case<'_>) -> Finding {
    let check = Check::Authenticity;
    let orders: BTreeMap<_, _> = case.fills.iter().map(|fill| (fill.trade.uid, fill)).collect();
    let mut mismatches = Vec::new();
    let mut unknown = 0;
    let mut failure = None;
    for (uid, fill) in &orders {
        match fill.listed {
            Outcome::Found(listed) => {
                let fields = differing_fields(fill, listed);
                mismatches.extend((!fields.is_empty()).then_some(Mismatch { uid: *uid, fields }));
            }
            Outcome::Unavailable(cause) if fill.env == Env::Prod => failure = Some(cause),
            _ => unknown += 1,
        }
    }
    if !mismatches.is_empty() {
        let named = mismatches
            .iter()
            .map(|Mismatch { uid, fields }| format!("{} ({})", short(uid), fields.join(", ")));
        let detail = format!(
            "The API's copy differs from the order that settled: {}. What the uid commits to is used.",
            list(named)
        );
        return check.uncertain(detail).with(FindingData::Authenticity { mismatches });
    }
    match (failure, unknown) {
        (Some(cause), _) => check.uncertain(format!("An order could not be fetched from the API ({cause}).")).with(FindingData::Authenticity { mismatches }),
        (None, 0) => check.pass("Every order that settled is the one that the orderbook holds."),
        (None, unknown) => check.info(format!(
            "The orderbook has no copy of {unknown} of {}, as is usual for a solver's own liquidity. Any others match.",
            count(orders.len(), "order")
        )),
    }
}

/// The fields in which the API's copy differs from the order that settled. One that the API
/// leaves out does not count.
fn differing_fields(fill: &Fill<'_>, listed: &ApiOrder) -> Vec<&'static str> {
    fn differs<T: PartialEq>(reported: Option<T>, real: T) -> bool {
        reported.is_some_and(|reported| reported != real)
    }
    let trade = &fill.trade;
    let mut fields = vec![
        ("sellToken", differs(listed.sell_token.0, trade.sell_token)),
        ("buyToken", differs(listed.buy_token.0, trade.buy_token)),
        ("owner", differs(listed.owner.0, trade.owner)),
        ("uid", differs(listed.uid.0, trade.uid) || fill.order.is_none()),
    ];
    if let Some(order) = &fill.order {
        let payee = listed
            .receiver
            .0
            .map(|receiver| if receiver.is_zero() { trade.owner } else { receiver });
        let is_other_document =
            listed.full_app_data.0.is_some() && listed.verified_app_data(order).is_none();
        fields.extend([
            ("sellAmount", differs(listed.sell_amount.amount(), order.limits.sell)),
            ("buyAmount", differs(listed.buy_amount.amount(), order.limits.buy)),
            ("kind", differs(listed.kind.0, order.kind)),
            ("validTo", differs(listed.valid_to.amount(), U256::from(order.valid_to))),
            ("appData", differs(listed.app_data.0, order.app_data)),
            ("receiver", differs(payee, order.payee(trade.owner))),
            ("feeAmount", differs(listed.fee_amount.amount(), order.fee_amount)),
            ("partiallyFillable", differs(listed.partially_fillable.0, order.partially_fillable)),
            ("sellTokenBalance", differs(listed.sell_token_balance.0, order.sell_balance)),
            ("buyTokenBalance", differs(listed.buy_token_balance.0, order.buy_balance)),
            ("fullAppData", is_other_document),
            ("signature", is_other_signature(fill, listed)),
        ]);
    }
    fields.extend(
        fill.encoded
            .as_ref()
            .map(|encoded| ("signingScheme", differs(listed.signing_scheme.0, encoded.scheme))),
    );
    let mut fields: Vec<_> =
        fields.into_iter().filter(|(_, differs)| *differs).map(|(name, _)| name).collect();
    // A copy that does not even name its tokens must not pass as a match.
    if fields.is_empty() && (listed.sell_token.0.is_none() || listed.buy_token.0.is_none()) {
        fields.extend(["sellToken", "buyToken"]);
    }
    fields
}

fn is_other_signature(fill: &Fill<'_>, listed: &ApiOrder) -> bool {
    let (Some(reported), Some(order)) = (&listed.signature.0, &fill.order) else { return false };
    match (&fill.encoded, listed.signing_scheme.0) {
        (Some(EncodedTrade { signature, .. }), _) if signature == reported => false,
        // The API leaves out the owner that the call puts first.
        (Some(EncodedTrade { scheme: Scheme::Eip1271, signature, .. }), _) => {
            signature.get(20..) != Some(reported)
        }
        (_, Some(scheme)) if scheme.is_ecdsa() => {
            scheme.owner(order.digest(fill.domain), reported) != Some(fill.trade.owner)
        }
        _ => false,
    }
}
