//! Whether records, trades and auction bodies hold the fields that cowitness reads.

use serde::Deserialize;
use serde::de::IgnoredAny;

use super::{Probe, Trial};
use crate::text::count;
use crate::wire::competition::Record;
use crate::wire::lenient::{Maybe, Number};
use crate::wire::orderbook::ApiTrade;

/// Succeeds if every field is there, and else names those that are not.
fn has_all(what: &str, fields: &[(&str, bool)]) -> Trial {
    let missing: Vec<_> = fields.iter().filter(|(_, has)| !has).map(|(name, _)| *name).collect();
    if missing.is_empty() {
        Ok(format!("{what} has every field that is read"))
    } else {
        Err(format!("{what} has no readable {}", missing.join(", ")))
    }
}

/// The record of an auction that has been settled.
pub(super) fn record(record: &Record) -> Probe {
    let orders = || record.solutions.iter().flat_map(|bid| &bid.orders);
    let fields = [
        ("auctionStartBlock", record.start_block.is_some()),
        ("auctionDeadlineBlock", record.deadline_block.is_some()),
        ("transactionHashes", !record.transaction_hashes.is_empty()),
        ("referenceScores", !record.reference_scores.is_empty()),
        ("winner with a txHash", record.winners().any(|bid| bid.tx_hash.is_some())),
        ("score", record.solutions.iter().all(|bid| bid.score.is_some())),
        ("order id", orders().all(|order| order.uid.is_some())),
        ("sellAmount or buyAmount", orders().all(|order| order.executed.is_some())),
    ];
    Probe::required("record fields", has_all("a settled auction's record", &fields))
}

pub(super) fn trades(trades: &[ApiTrade]) -> Probe {
    if trades.is_empty() {
        return Probe::untried("trade fields", "the order tried has no trade yet");
    }
    let any = |has: fn(&ApiTrade) -> bool| trades.iter().any(has);
    let fields = [
        ("orderUid", any(|it| it.order_uid.0.is_some())),
        ("blockNumber", any(|it| it.block_number.0.is_some())),
        ("logIndex", any(|it| it.log_index.0.is_some())),
        ("txHash", any(|it| it.tx_hash.0.is_some())),
        ("sellAmount", any(|it| it.sell_amount.0.is_some())),
        ("buyAmount", any(|it| it.buy_amount.0.is_some())),
    ];
    Probe::required("trade fields", has_all("a trade", &fields))
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Body {
    liquidity: Maybe<Vec<IgnoredAny>>,
    orders: Maybe<Vec<BodyOrder>>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct BodyOrder {
    penalty_cap_native: Maybe<Number>,
}

/// Whether an auction's body holds pools, and penalty caps.
pub(super) fn body(json: &[u8]) -> [Probe; 2] {
    let body = serde_json::from_slice::<Body>(json).map_err(|_| "the body is not JSON".to_owned());
    let pools = body.as_ref().map_err(String::clone).and_then(|body| match &body.liquidity.0 {
        Some(pools) if !pools.is_empty() => Ok(format!("it holds {}", count(pools.len(), "pool"))),
        _ => Err("the body holds no pools".to_owned()),
    });
    let caps = body.and_then(|body| {
        let orders = || body.orders.0.iter().flatten();
        match orders().filter(|order| order.penalty_cap_native.0.is_some()).count() {
            0 => Err("no order in the body has one".to_owned()),
            capped => Ok(format!("on {capped} of its {}", count(orders().count(), "order"))),
        }
    });
    [
        Probe::optional("pools", pools, "a solver in a backtest must find its own liquidity"),
        Probe::optional("penalty caps", caps, "there are no published caps to check"),
    ]
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::doctor::Status::{Broken, Lacking, Works};

    #[test]
    fn pools_and_caps_are_told_apart_from_their_absence() {
        let statuses = |json: &str| body(json.as_bytes()).map(|probe| probe.status);
        let capped = r#"{"liquidity":[],"orders":[{},{"penaltyCapNative":"5"}]}"#;
        assert_eq!(statuses(capped), [Lacking, Works]);
        assert_eq!(statuses(r#"{"liquidity":[{}],"orders":[{}]}"#), [Works, Lacking]);
    }

    #[test]
    fn a_renamed_field_is_named() {
        let json = r#"[{"block":1,"logIndex":0,"sellAmount":"1","buyAmount":"2"}]"#;
        let probe = trades(&serde_json::from_str::<Vec<ApiTrade>>(json).unwrap());
        assert_eq!(probe.status, Broken);
        assert_eq!(probe.detail, "a trade has no readable orderUid, blockNumber, txHash");
    }
}
