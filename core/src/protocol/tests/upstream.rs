use std::collections::{BTreeMap, BTreeSet};

use alloy_primitives::{Address, U256};
use serde_json::Value;

use super::{amounts, cases, int, limits, read, read_back};
use crate::protocol::fee_schedule::{PartnerFee, partner_policies};
use crate::protocol::fees::{Policy, Proposal, Quote, in_sell_token, surplus_at};
use crate::protocol::math::mul_factor;
use crate::protocol::order::Pair;
use crate::protocol::order::{Amounts, Kind, OrderUid};
use crate::protocol::score::{Fill, total};
use crate::protocol::settle::Prices;
use crate::protocol::winners::{Bid, Placement, Rules};
use crate::reference;

fn score(fill: &Fill, policies: &[Policy], price: U256) -> Option<U256> {
    fill.score(total(read_back(fill, policies).ok()?), price).ok()
}

fn prices(case: &Value) -> Prices {
    Prices { sell: int(&case["priceSell"]), buy: int(&case["priceBuy"]) }
}

#[test]
#[cfg_attr(not(has_reference), ignore = "needs the reference folder")]
fn factors_and_quotes() {
    let vectors = reference::vectors("arithmetic.json");
    for case in cases(&vectors["mulFactor"]) {
        let expected = (!case["expected"].is_null()).then(|| int(&case["expected"]));
        assert_eq!(
            mul_factor(int(&case["amount"]), read(&case["factor"])).ok(),
            expected,
            "{case}"
        );
    }
    for case in cases(&vectors["quoteLimits"]) {
        let Amounts { sell, buy } = limits(&case["quote"]);
        let quote = Quote { sell, buy, fee: int(&case["quote"]["fee"]) };
        let expected = amounts(case, "expectedLimitSell", "expectedLimitBuy");
        assert_eq!(quote.reference(read(&case["kind"]), limits(case)), Ok(expected), "{case}");
    }
}

#[test]
#[cfg_attr(not(has_reference), ignore = "needs the reference folder")]
fn partner_fees_are_capped_together() {
    let vectors = reference::vectors("arithmetic.json");
    let unused = Quote { sell: U256::ONE, buy: U256::ONE, fee: U256::ZERO };
    for case in cases(&vectors["partnerFees"]) {
        let fees: Vec<_> = read::<Vec<u64>>(&case["volumeBps"])
            .into_iter()
            .map(|bps| PartnerFee::Volume { bps })
            .collect();
        let cap = (read::<f64>(&case["maxPartnerFee"]) * 1e4).round() as u64;
        let expected: Vec<_> = read::<Vec<f64>>(&case["expectedFactors"])
            .into_iter()
            .map(|factor| Policy::Volume { factor })
            .collect();
        assert_eq!(partner_policies(&fees, unused, cap), expected, "{case}");
    }
}

#[test]
#[cfg_attr(not(has_reference), ignore = "needs the reference folder")]
fn buy_orders_and_huge_prices() {
    let vectors = reference::vectors("arithmetic.json");
    for case in cases(&vectors["buyOrderScore"]) {
        let (executed, fee, haircut) = (int(&case["executed"]), U256::ZERO, U256::ZERO);
        let proposal = Proposal {
            kind: Kind::Buy,
            limits: limits(case),
            executed,
            fee,
            prices: prices(case),
            haircut,
        };
        let score = score(&proposal.charge(&[]).unwrap(), &[], int(&case["buyTokenNativePrice"]));
        assert_eq!(score, Some(int(&case["expectedScore"])));
    }
    let [buy, sell] = cases(&vectors["hugePrices"]) else { panic!("a case was added") };
    let surplus = surplus_at(Kind::Buy, limits(buy), int(&buy["executed"]), prices(buy));
    assert_eq!(surplus, Ok(int(&buy["expectedSurplus"])));
    let fee = in_sell_token(Kind::Sell, int(&sell["feeInBuyToken"]), prices(sell));
    assert_eq!(fee, Ok(int(&sell["expectedFeeInSellToken"])));
}

#[test]
#[cfg_attr(not(has_reference), ignore = "needs the reference folder")]
fn fees_are_charged_and_scored_as_the_driver_does() {
    let vectors = reference::vectors("protocol_fees.json");
    let tolerance: f64 = read(&vectors["relativeTolerance"]);
    for case in cases(&vectors["cases"]) {
        let (kind, policies): (Kind, Vec<Policy>) =
            (read(&case["kind"]), read(&case["feePolicies"]));
        let Amounts { sell, buy } = amounts(&case["beforeProtocolFees"], "sell", "buy");
        let (prices, fee, haircut) = (Prices { sell: buy, buy: sell }, U256::ZERO, U256::ZERO);
        let proposal = Proposal {
            kind,
            limits: limits(case),
            executed: Amounts { sell, buy }.fixed_side(kind),
            fee,
            prices,
            haircut,
        };
        let fill =
            proposal.charge(if case["feeHandler"] == "driver" { &policies } else { &[] }).unwrap();
        let after = amounts(&case["expected"]["afterProtocolFees"], "sell", "buy");
        let score = score(&fill, &policies, int(&case["buyTokenNativePrice"])).unwrap();
        for (found, expected) in [
            (fill.executed.sell, after.sell),
            (fill.executed.buy, after.buy),
            (score, int(&case["expected"]["score"])),
        ] {
            let error = f64::from(found.abs_diff(expected));
            assert!(
                error <= f64::from(expected) * tolerance,
                "{}: {found} for {expected}",
                case["name"]
            );
        }
    }
}

#[test]
#[cfg_attr(not(has_reference), ignore = "needs the reference folder")]
fn surplus_is_the_watchdogs() {
    let vectors = reference::vectors("watchdog.json");
    for case in cases(&vectors["surplus"]) {
        let executed = amounts(case, "executedSell", "executedBuy");
        let fill = Fill { kind: read(&case["kind"]), limits: limits(case), executed };
        assert_eq!(fill.surplus(), Ok(int(&case["expected"])));
    }
}

/// `None` for a solution that the autopilot drops.
fn bid(case: &Value, solution: &Value) -> Option<Bid> {
    let listed: BTreeMap<OrderUid, Vec<Policy>> = read(&case["auctionOrders"]);
    let jit_owners: Vec<Address> = read(&case["surplusCapturingJitOrderOwners"]);
    let scored = |order: &Value| {
        let uid: OrderUid = read(&order["uid"]);
        let pair = Pair { sell: read(&order["sellToken"]), buy: read(&order["buyToken"]) };
        let Some(policies) =
            listed.get(&uid).cloned().or(jit_owners.contains(&uid.owner()).then(Vec::new))
        else {
            return Some((pair, None));
        };
        let executed = amounts(order, "executedSell", "executedBuy");
        let fill = Fill { kind: read(&order["kind"]), limits: limits(order), executed };
        let price = int(case["nativePrices"].get(format!("{:#x}", pair.buy))?);
        Some((pair, Some(score(&fill, &policies, price)?)))
    };
    let orders: Option<Vec<_>> = solution["orders"].as_array()?.iter().map(scored).collect();
    Some(Bid::new(read(&solution["solver"]), orders?)).filter(|bid| !bid.pair_scores.is_empty())
}

#[test]
#[cfg_attr(not(has_reference), ignore = "needs the reference folder")]
fn winners_are_selected_as_the_autopilot_does() {
    let vectors = reference::vectors("winner_selection.json");
    for case in cases(&vectors["cases"]).iter().chain(cases(&vectors["derivedCases"])) {
        let named =
            |solution: &Value| Some((read::<String>(&solution["id"]), bid(case, solution)?));
        let (ids, bids): (Vec<_>, Vec<_>) =
            cases(&case["solutions"]).iter().filter_map(named).unzip();
        let rules = Rules {
            wrapped_native: read(&case["wrappedNative"]),
            max_winners: read(&case["maxWinners"]),
        };
        let ranking = super::select(&rules, &bids);
        let filtered = |wanted: bool| -> BTreeSet<String> {
            let places =
                ranking.places.iter().filter(|(_, fate)| (*fate == Placement::Filtered) == wanted);
            places.map(|(index, _)| ids[*index].clone()).collect()
        };
        let name = &case["name"];
        for (key, expected) in case["expected"].as_object().unwrap() {
            match key.as_str() {
                "fair" => assert_eq!(filtered(false), read(expected), "{name}"),
                "filteredOut" => assert_eq!(filtered(true), read(expected), "{name}"),
                "winners" => {
                    let winners: Vec<_> =
                        ranking.winners().map(|index| ids[index].clone()).collect();
                    assert_eq!(winners, read::<Vec<String>>(expected), "{name}");
                }
                "scores" => {
                    for (id, score) in expected.as_object().unwrap() {
                        let index = ids.iter().position(|other| other == id).unwrap();
                        assert_eq!(bids[index].score, int(score), "{name}");
                    }
                }
                "referenceScores" => assert_eq!(ranking.reference_scores, read(expected), "{name}"),
                other => panic!("{name} expects {other}"),
            }
        }
    }
}
