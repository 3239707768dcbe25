use alloy_primitives::{Bytes, U256};
use serde_json::{Value, json};

use super::{cases, int, read, read_back};
use crate::facts::replay::replay;
use crate::protocol::eras::{Era, day};
use crate::protocol::fee_schedule::{Class, Modes, Payer};
use crate::protocol::fees::{Policy, in_sell_token, surplus_at};
use crate::protocol::math::native_value;
use crate::protocol::network::{Env, Network};
use crate::protocol::score::{Fill, total};
use crate::protocol::settle::{EncodedTrade, SettleCall};
use crate::reference;
use crate::wire::app_data::AppData;
use crate::wire::competition::Record;
use crate::wire::policy::ApiQuote;

struct Settlement<'a> {
    case: &'a Value,
    network: Network,
    call: SettleCall,
}

impl<'a> Settlement<'a> {
    fn of(case: &'a Value) -> Self {
        let network = Network::from_chain_id(read(&case["chainId"])).unwrap();
        Self { case, network, call: SettleCall::decode(&read::<Bytes>(&case["calldata"])).unwrap() }
    }

    fn event(&self, trade: &EncodedTrade) -> crate::protocol::events::Trade {
        trade.replay(Env::Prod.contract().domain(self.network)).unwrap()
    }

    fn fill(&self, trade: &EncodedTrade) -> Fill {
        Fill {
            kind: trade.order.kind,
            limits: trade.order.limits,
            executed: self.event(trade).executed,
        }
    }

    fn price(&self, token: alloy_primitives::Address) -> U256 {
        int(&self.case["nativePrices"][format!("{token:#x}")])
    }

    fn score(&self, trade: &EncodedTrade, policies: &[Policy]) -> U256 {
        let fill = self.fill(trade);
        fill.score(total(read_back(&fill, policies).unwrap()), self.price(trade.order.buy_token))
            .unwrap()
    }

    /// One of upstream's figures for a trade.
    fn figure(&self, index: usize, name: &str) -> Value {
        let trade @ EncodedTrade { order, .. } = &self.call.trades[index];
        let native = |atoms| native_value(atoms, self.price(order.surplus_token())).unwrap();
        let listed = self.case["auctionOrders"]
            .as_array()
            .unwrap()
            .iter()
            .find(|order| order["tradeIndex"] == index);
        let policies: Vec<Policy> =
            listed.map(|order| read(&order["feePolicies"])).unwrap_or_default();
        let amount = match name {
            "uid" => return json!(self.event(trade).uid),
            "executedSellEqualsSignedSell" => {
                return json!(self.fill(trade).executed.sell == order.limits.sell);
            }
            "surplusNative" => {
                native(surplus_at(order.kind, order.limits, trade.filled(), trade.prices).unwrap())
            }
            "totalFeeNative" => native(trade.total_fee().unwrap()),
            "score" => self.score(trade, &policies),
            other => panic!("unknown figure {other}"),
        };
        json!(amount.to_string())
    }
}

#[test]
#[cfg_attr(not(has_reference), ignore = "needs the reference folder")]
fn settlements_give_upstreams_figures() {
    let vectors = reference::vectors("settlement_scores.json");
    let mut checked = 0;
    for case in cases(&vectors["cases"]) {
        let (settlement, expected) = (Settlement::of(case), &case["expected"]);
        let id = settlement.call.suffix.auction_id();
        assert_eq!(id.is_some(), expected["hasAuctionId"] != false, "{}", case["name"]);
        if let Some(expected) = expected.get("auctionId") {
            assert_eq!(id, Some(int(expected).to()));
        }
        // A trade with `protocolFees` is plain liquidity, which upstream books as zeros unread.
        let trades = expected["trades"].as_array().into_iter().flatten();
        for trade in trades.filter(|trade| trade.get("protocolFees").is_none()) {
            for (name, value) in
                trade.as_object().unwrap().iter().filter(|(name, _)| *name != "tradeIndex")
            {
                assert_eq!(
                    &settlement.figure(read(&trade["tradeIndex"]), name),
                    value,
                    "{}: {name}",
                    case["name"]
                );
                checked += 1;
            }
        }
    }
    assert!(checked >= 7);
}

#[test]
#[cfg_attr(not(has_reference), ignore = "needs the reference folder")]
fn the_official_scores_of_base_and_arbitrum_come_out_exactly() {
    let vectors = reference::vectors("recordings.json");
    let official = [(38_539_326_719_360_u64, 0), (769_523_899_186, 1)];
    assert_eq!(cases(&vectors["cases"]).len(), official.len());
    for (case, (score, candidate)) in cases(&vectors["cases"]).iter().zip(official) {
        let settlement = Settlement::of(case);
        let trade = &settlement.call.trades[0];
        let quote = case.get("orderQuote").map(|quote| read::<ApiQuote>(quote).0);
        let app_data =
            case["fullAppData"].as_str().map(|document| AppData::parse(document).unwrap());
        let partner_fees = app_data.as_ref().map(|data| &data.partner_fees[..]);
        let network = settlement.network;
        let order = &trade.order;
        let payer =
            Payer { network, order, class: Class::Limit, quote, partner_fees, modes: Modes::NONE };
        let schedule = Era::new(network, Some(day(2026, 8, 6)), []).fee_schedules()[0];
        let policies = &payer.policies(&schedule)[candidate].list;
        assert_eq!(*policies, read::<Vec<Policy>>(&case["derivedFeePolicies"]));
        assert_eq!(settlement.score(trade, policies), U256::from(score));
    }
}

#[test]
#[cfg_attr(not(has_reference), ignore = "needs the reference folder")]
fn the_base_trade_splits_into_its_fees() {
    let vectors = reference::vectors("recordings.json");
    let case = &vectors["cases"][0];
    let settlement = Settlement::of(case);
    let trade = &settlement.call.trades[0];
    let fill = settlement.fill(trade);
    let fees = read_back(&fill, &read::<Vec<Policy>>(&case["derivedFeePolicies"])).unwrap();
    assert_eq!(fill.surplus(), Ok(U256::from(2342)));
    assert_eq!(fees, [23_188, 1101, 46_816].map(U256::from));
    let total_fee = trade.total_fee().unwrap();
    let in_sell = in_sell_token(fill.kind, total_fee, trade.uniform_prices);
    assert_eq!(in_sell, Ok(int(&case["expected"]["totalFeeSellToken"])));
    assert_eq!(trade.network_fee(U256::from(71_000)), Ok(total_fee - U256::from(71_000)));
    assert_eq!(trade.network_fee(total_fee + U256::ONE), Ok(U256::ZERO));
    assert!(trade.network_fee(total_fee * U256::from(2)).is_err());
}

#[test]
#[cfg_attr(not(has_reference), ignore = "needs the reference folder")]
fn the_base_competition_replays() {
    let vectors = reference::vectors("recordings.json");
    let record: Record = read(&vectors["cases"][0]["competition"]);
    let replay = replay(&record, Network::Base).unwrap();
    assert_eq!(replay.discrepancies, []);
    assert_eq!(replay.ranking.winners().count(), 2);
    assert_eq!(replay.ranking.reference_scores, record.reference_scores);
}
