//! The arithmetic of a payout against the values of CoW's own tests and documentation.

use std::collections::BTreeMap;

use alloy_primitives::{Address, I256, U256};
use serde_json::Value;

use super::{cases, int, read_back};
use crate::payout::Amount;
use crate::protocol::fees::Policy;
use crate::protocol::math::{E18, native_value, signed};
use crate::protocol::order::{Amounts, Kind};
use crate::protocol::payout::{
    Earnings, NetworkFee, after_cut, consistency_metric, quote_reward, scaled, surplus_shares,
};
use crate::protocol::penalty;
use crate::protocol::reward::{Performance, Reward, RewardTerms, UpperCap};
use crate::protocol::score::{Fill, total};
use crate::reference;

fn wei(value: &Value) -> I256 {
    I256::from_dec_str(value.as_str().unwrap()).unwrap()
}

fn fraction(value: &Value) -> U256 {
    value.as_str().unwrap().parse::<Amount>().unwrap().0
}

fn kind(value: &Value) -> Kind {
    if value["kind"] == "buy" { Kind::Buy } else { Kind::Sell }
}

fn reward(upper: U256, lower: U256, [winning_total, reference_score, missed]: [U256; 3]) -> Reward {
    let terms = RewardTerms { upper_cap: UpperCap::Flat(upper), penalty_cap: lower };
    let protocol_fees = U256::ZERO;
    terms.reward(&Performance { winning_total, reference_score, missed, protocol_fees }).unwrap()
}

fn flat_caps(input: &Value, expected: &Value) {
    let of_auction = |it: &Value| {
        let score = int(&it["score"]);
        let is_in_time =
            !it["landed_block"].is_null() && int(&it["landed_block"]) <= int(&it["deadline_block"]);
        let missed = if is_in_time { U256::ZERO } else { score };
        reward(
            int(&input["upper"]),
            int(&input["lower"]),
            [score, int(&it["reference_score"]), missed],
        )
        .capped
    };
    let rewards: Vec<I256> = cases(&input["auctions"]).iter().map(of_auction).collect();
    assert_eq!(rewards, cases(&expected["per_auction"]).iter().map(wei).collect::<Vec<_>>());
    assert_eq!(rewards.into_iter().sum::<I256>(), wei(&expected["sum"]));
}

fn one_reward(input: &Value, expected: &Value) {
    let cap = |order: &Value| {
        let side = |key: &str| order.get(key).map_or(U256::ONE, int);
        let amounts = |key| Amounts { sell: side(key), buy: U256::ONE };
        let fill = Fill { kind: kind(order), limits: amounts("S"), executed: amounts("es") };
        penalty::scaled(int(&order["cap"]), &fill).unwrap()
    };
    let lower = input
        .get("lower")
        .map_or_else(|| total(cases(&input["missed_orders"]).iter().map(cap)), int);
    let upper = int(&input["upper"]);
    let got =
        reward(upper, lower, ["total", "reference_score", "missed"].map(|key| int(&input[key])));
    assert_eq!([got.uncapped, got.capped], [wei(&expected["uncapped"]), wei(&expected["reward"])]);
    if let Some(budget) = expected.get("consistency_budget") {
        assert_eq!(
            (lower, signed(upper).unwrap() - got.capped),
            (int(&expected["lower"]), wei(budget))
        );
    }
}

fn fees(input: &Value, expected: &Value) {
    let mut sums = [U256::ZERO; 2];
    let mut network = I256::ZERO;
    for trade in cases(&input["trades"]) {
        let price =
            int(&input
                [if kind(trade) == Kind::Sell { "buy_token_price" } else { "sell_token_price" }]);
        let charged = || cases(&trade["protocol_fees"]).iter().map(int);
        let partners = charged().rev().take(int(&trade["partner_entries"]).to());
        sums[0] += native_value(total(charged()), price).unwrap();
        sums[1] += native_value(total(partners), price).unwrap();
        let executed = Amounts { sell: int(&trade["es"]), buy: int(&trade["eb"]) };
        let fee =
            NetworkFee::of(kind(trade), executed, int(&trade["executed_fee"]), total(charged()));
        network += fee.unwrap().value(int(&input["sell_token_price"])).unwrap();
    }
    assert_eq!(sums, ["protocol_fee_with_partner", "partner_fee"].map(|key| int(&expected[key])));
    assert!(
        (network - wei(&expected["network_fee"])).unsigned_abs()
            <= int(&expected["network_fee_tolerance"])
    );
    // Each trade is rounded down on its own.
    let rounding = U256::from(cases(&input["trades"]).len());
    assert!((wei(&expected["network_fee_exact_floor"]) - network).unsigned_abs() < rounding);
}

/// The documentation takes the fees as the gap between the two prices, without the contract's rounding.
fn network_fee(input: &Value, expected: &Value) {
    let executed = Amounts { sell: int(&input["es"]), buy: int(&input["eb"]) };
    let all_fees = executed.sell
        - executed.buy * int(&input["uniform_buy_price"]) / int(&input["uniform_sell_price"]);
    let fee =
        NetworkFee::of(kind(input), executed, all_fees, int(&input["protocol_fees"][0])).unwrap();
    let gap = fee.atoms().unwrap() - wei(&expected["network_fee_sell_atoms"]);
    assert!(gap.unsigned_abs() <= int(&expected["tolerance"]));
}

fn partner_fee(input: &Value, expected: &Value) {
    let fill = match kind(input) {
        Kind::Sell => {
            let amounts = |buy| Amounts { sell: U256::ONE, buy: int(buy) };
            Fill {
                kind: Kind::Sell,
                limits: amounts(&input["limit_buy"]),
                executed: amounts(&expected["eb"]),
            }
        }
        Kind::Buy => {
            let amounts = |sell| Amounts { sell: int(sell), buy: U256::ONE };
            Fill {
                kind: Kind::Buy,
                limits: amounts(&input["limit_sell"]),
                executed: amounts(&expected["es"]),
            }
        }
    };
    let factor = f64::from(int(&input["bps"])) / 10_000.0;
    let fee = read_back(&fill, &[Policy::Volume { factor }]).unwrap()[0];
    // Reading a fee back goes through a double, which is exact to 16 digits.
    assert!(fee.abs_diff(int(&expected["partner_fee"])) <= fee / U256::from(10_u64.pow(15)));
    assert_eq!(fill.surplus().unwrap(), int(&expected["surplus"]));
}

fn consistency(input: &Value, expected: &Value) {
    let solvers = (0_u8..).map(Address::repeat_byte);
    let best: BTreeMap<_, _> = solvers.zip(cases(&input["surplus"]).iter().map(int)).collect();
    let in_e18 = |share: U256| share / U256::from(10_u64.pow(12));
    for (index, share) in surplus_shares(&best).into_values().enumerate() {
        let rate = fraction(&input["success_rate"][index]);
        let metric = consistency_metric(share, rate.to(), E18.to());
        assert_eq!(
            [share, metric].map(in_e18),
            ["share", "metric"].map(|key| fraction(&expected[key][index]))
        );
    }
}

fn quotes(input: &Value, expected: &Value) {
    let reward = |count| {
        quote_reward(count, int(&input["native_cap"]), fraction(&input["cow_per_native"])).unwrap()
    };
    assert_eq!(reward(1), int(&expected["per_quote_cow"]));
    for (count, cow) in cases(&input["quotes"]).iter().zip(cases(&expected["quote_reward_cow"])) {
        assert_eq!(reward(int(count).to()), int(cow));
    }
}

fn payout(input: &Value, expected: &Value) {
    let service_fee = fraction(&input["service_fee"]);
    let earnings = Earnings {
        rewards: wei(&input["reward"]),
        reimbursement: wei(&input["slippage_plus_network_fees"]),
        service_fee,
        cow_rate: Some(fraction(&input["cow_per_native"])),
    };
    let sent = earnings.transfers().unwrap();
    let quote = after_cut(wei(&input["quote_reward_cow"]), service_fee).unwrap().unsigned_abs();
    let keys = ["quote_cow", "native", "reward_cow", "overdraft"];
    assert_eq!(
        [quote, sent.native, sent.cow.unwrap(), sent.overdraft],
        keys.map(|key| int(&expected[key]))
    );
}

fn partners(input: &Value, expected: &Value) {
    let fees: Vec<I256> = cases(&input["partner_fees"]).iter().map(wei).collect();
    let cuts = cases(&input["cuts"]).iter().map(fraction);
    let paid: Vec<I256> =
        fees.iter().zip(cuts).map(|(fee, cut)| after_cut(*fee, cut).unwrap()).collect();
    assert_eq!(paid, cases(&expected["partners"]).iter().map(wei).collect::<Vec<_>>());
    let all: I256 = fees.into_iter().sum();
    assert_eq!(all - paid.into_iter().sum::<I256>(), wei(&expected["cuts_to_dao"]));
    assert_eq!(
        wei(&input["protocol_fee_with_partner"]) - all,
        wei(&expected["protocol_fee_to_dao"])
    );
}

fn slippage(input: &Value, expected: &Value) {
    let mut value = I256::ZERO;
    for (token, imbalance) in input["imbalance"].as_object().unwrap() {
        let fee = |key: &str| input[key].get(token).map_or(I256::ZERO, wei);
        let left = wei(imbalance) - fee("network_fee") - fee("protocol_fee");
        assert_eq!(left, wei(&expected["leftover"][token]));
        let whole = U256::from(10).pow(int(&input["decimals"][token]));
        let price = E18 * E18 * int(&input["usd"][token]) / int(&input["usd"]["native"]) / whole;
        value += scaled(left, price, E18).unwrap();
    }
    assert_eq!(value, wei(&expected["slippage"]));
}

#[test]
#[cfg_attr(not(has_reference), ignore = "needs the reference folder")]
fn every_vector_of_the_accounts_holds() {
    for vector in cases(&reference::vectors("accounting.json")["vectors"]) {
        let id = vector["id"].as_str().unwrap();
        println!("{id}");
        let check = match id.split('-').next().unwrap() {
            "performance" => flat_caps,
            "reference" | "missed" => one_reward,
            "fees" => fees,
            "network" => network_fee,
            "partner" => partner_fee,
            "consistency" => consistency,
            "quote" => quotes,
            "payout" => payout,
            "partners" => partners,
            "slippage" => slippage,
            _ => panic!("no test reads {id}"),
        };
        check(&vector["input"], &vector["expected"]);
    }
}

#[test]
fn a_settled_win_never_pays_and_a_cap_follows_the_fill() {
    let [upper, lower] = [50, 1000].map(U256::from);
    let capped = |terms: [u64; 3]| reward(upper, lower, terms.map(U256::from)).capped.as_i64();
    assert_eq!([capped([100, 130, 0]), capped([100, 130, 40])], [0, -40]);
    let amounts = |sell: u64, buy: u64| Amounts { sell: U256::from(sell), buy: U256::from(buy) };
    let cap = |kind| {
        let fill = Fill { kind, limits: amounts(1000, 50), executed: amounts(250, 20) };
        penalty::scaled(U256::from(800), &fill).unwrap().to::<u64>()
    };
    assert_eq!([cap(Kind::Sell), cap(Kind::Buy)], [200, 320]);
}
