//! The JSON shapes of the CoW API.

use std::collections::{BTreeMap, BTreeSet};

use alloy_primitives::{Address, B256, U256};
use jiff::Timestamp;
use serde_json::{Value, json};

use crate::abi::Interaction;
use crate::auction::Auction;
use crate::bid::Fill;
use crate::fees::{
    Execution, GAS_PER_TRADE, GAS_PRICE, MAX_VOLUME_FACTOR, Policy, Quote, SURPLUS_FACTOR,
};
use crate::math::WAD;
use crate::order::{Kind, Order};
use crate::orderbook::IndexedTrade;
use crate::ranking;

/// `settlements` maps a position in the ranking to the transaction that settled that bid.
pub(crate) fn competition(auction: &Auction, settlements: &BTreeMap<usize, B256>) -> Value {
    let reference_scores = decimal_values(&ranking::reference_scores(&auction.ranking));
    let worst_first = auction.ranking.iter().enumerate().rev();
    let solutions = worst_first.map(|(position, entry)| {
        json!({
            "solverAddress": entry.bid.solver,
            "score": entry.score.to_string(),
            "ranking": position + 1,
            "clearingPrices": {},
            "orders": entry.bid.totals().into_iter().map(bid_order).collect::<Value>(),
            "isWinner": entry.is_winner,
            "filteredOut": entry.filtered_out,
            "txHash": settlements.get(&position),
            "referenceScore": reference_scores.get(&entry.bid.solver),
        })
    });
    json!({
        "auctionId": auction.id,
        "auctionStartBlock": auction.start_block,
        "auctionDeadlineBlock": auction.deadline_block,
        "transactionHashes": settlements.values().collect::<BTreeSet<_>>(),
        "referenceScores": reference_scores,
        "auction": {
            "orders": auction.orders.iter().map(|order| order.uid).collect::<Vec<_>>(),
            "prices": decimal_values(&auction.prices),
        },
        "solutions": solutions.collect::<Value>(),
    })
}

fn decimal_values(amounts: &BTreeMap<Address, U256>) -> BTreeMap<Address, String> {
    amounts.iter().map(|(key, amount)| (*key, amount.to_string())).collect()
}

fn bid_order(total: Execution) -> Value {
    json!({
        "id": total.order.uid,
        "sellAmount": total.sold.to_string(),
        "buyAmount": total.received.to_string(),
        "buyToken": total.order.request.buy_token,
        "sellToken": total.order.request.sell_token,
    })
}

pub(crate) fn order(order: &Order, fills: &[&Fill]) -> Value {
    let request = &order.request;
    let total = |amount: fn(&Fill) -> U256| fills.iter().copied().map(amount).sum::<U256>();
    let mut json = json!({
        "creationDate": rfc3339(order.created),
        "owner": order.owner,
        "uid": order.uid,
        "availableBalance": null,
        "executedBuyAmount": total(|fill| fill.received).to_string(),
        "executedSellAmount": total(|fill| fill.sold).to_string(),
        "executedSellAmountBeforeFees": total(|fill| fill.sold).to_string(),
        "executedFeeAmount": "0",
        "executedFee": total(fees_in_sell_token).to_string(),
        "executedFeeToken": request.sell_token,
        "invalidated": false,
        "status": if total(Fill::executed) >= order.amount() { "fulfilled" } else { "open" },
        "class": if request.market_class { "market" } else { "limit" },
        "settlementContract": request.environment.settlement(),
        "isLiquidityOrder": false,
        "fullAppData": order.full_app_data,
        "quote": quote(&order.quote),
        "sellToken": request.sell_token,
        "buyToken": request.buy_token,
        "receiver": Some(order.receiver()).filter(|receiver| !receiver.is_zero()),
        "sellAmount": order.sell_amount.to_string(),
        "buyAmount": order.buy_amount.to_string(),
        "validTo": order.valid_to(),
        "appData": order.app_data(),
        "feeAmount": "0",
        "kind": request.kind.name(),
        "partiallyFillable": request.partially_fillable,
        "sellTokenBalance": "erc20",
        "buyTokenBalance": "erc20",
        "signingScheme": request.signing.scheme().0,
        "signature": order.signature,
        "interactions": {
            "pre": interactions(&order.pre_interactions),
            "post": interactions(&order.post_interactions),
        },
    });
    if order.is_eth_flow() {
        json["onchainUser"] = json!(order.trader());
        json["onchainOrderData"] = json!({ "sender": order.trader(), "placementError": null });
        json["ethflowData"] = json!({ "userValidTo": order.expires, "refundTxHash": null });
    }
    json
}

fn fees_in_sell_token(fill: &Fill) -> U256 {
    let policy_fees = fill.protocol_fee + fill.partner_fee;
    let swapped = fill.sold - fill.network_fee;
    match fill.order.request.kind {
        Kind::Sell => fill.network_fee + policy_fees * swapped / (fill.received + policy_fees),
        Kind::Buy => fill.network_fee + policy_fees,
    }
}

fn quote(quote: &Quote) -> Value {
    let (whole, fraction) = quote.sell_token_price.div_rem(WAD);
    json!({
        "gasAmount": GAS_PER_TRADE.to_string(),
        "gasPrice": GAS_PRICE.to_string(),
        "sellTokenPrice": format!("{whole}.{:018}", fraction.to::<u64>()),
        "sellAmount": quote.sell_amount.to_string(),
        "buyAmount": quote.buy_amount.to_string(),
        // The API rounds this field up, while fee policies use the value rounded down.
        "feeAmount": (quote.fee + U256::ONE).to_string(),
        "solver": Address::ZERO,
        "verified": true,
        "metadata": {},
    })
}

pub(crate) fn trade(trade: &IndexedTrade, fees_known: bool) -> Value {
    let (fill, order) = (&trade.fill, &trade.fill.order);
    let amounts = if fees_known { fill.execution().read_back() } else { Vec::new() };
    let fees = order.policies.iter().zip(amounts).map(|(&rule, amount)| {
        let policy = policy(rule, &order.quote);
        json!({ "policy": policy, "amount": amount.to_string(), "token": order.surplus_token() })
    });
    json!({
        "blockNumber": trade.block,
        "logIndex": trade.log_index,
        "orderUid": order.uid,
        "buyAmount": fill.received.to_string(),
        "sellAmount": fill.sold.to_string(),
        "sellAmountBeforeFees": fill.sold.to_string(),
        "owner": order.owner,
        "buyToken": order.request.buy_token,
        "sellToken": order.request.sell_token,
        "txHash": trade.tx,
        "executedProtocolFees": fees.collect::<Value>(),
    })
}

fn policy(policy: Policy, quote: &Quote) -> Value {
    let mut share = json!({ "factor": SURPLUS_FACTOR, "maxVolumeFactor": MAX_VOLUME_FACTOR });
    match policy {
        Policy::Volume(factor) | Policy::Partner(factor) => {
            json!({ "volume": { "factor": factor } })
        }
        Policy::Surplus => json!({ "surplus": share }),
        Policy::PriceImprovement => {
            share["quote"] = json!({
                "sellAmount": quote.sell_amount.to_string(),
                "buyAmount": quote.buy_amount.to_string(),
                "fee": quote.fee.to_string(),
            });
            json!({ "priceImprovement": share })
        }
    }
}

pub(crate) fn interactions(calls: &[Interaction]) -> Value {
    let entry = |call: &Interaction| json!({ "target": call.target, "value": call.value.to_string(), "callData": call.callData });
    calls.iter().map(entry).collect()
}

pub(crate) fn rfc3339(unix_seconds: u64) -> String {
    let time = i64::try_from(unix_seconds).ok().and_then(|s| Timestamp::from_second(s).ok());
    time.unwrap_or(Timestamp::MAX).to_string()
}
