use alloy_primitives::{Address, B256, U256};
use serde::de::DeserializeOwned;
use serde_json::{Value, json};

use super::NotComputable;
use super::policies::{Candidates, PolicySource};
use super::replay::{Discrepancy, Unreplayable, replay};
use super::scoring::{SolutionScore, Traded, score_solution};
use crate::protocol::order::{Amounts, Balance, Kind, Order};
use crate::wire::competition::Record;
use crate::wire::orderbook::{ApiOrder, ApiTrade};
use crate::{Network, OrderUid};

fn read<T: DeserializeOwned>(value: &Value) -> T {
    serde_json::from_str(&value.to_string()).unwrap()
}

fn uid(number: u8) -> OrderUid {
    OrderUid::new(B256::repeat_byte(number), Address::ZERO, 0)
}

fn address(number: u8) -> Address {
    Address::repeat_byte(number)
}

/// Order `n` sells token `n` for token 100. Solution 4 is a batch that gives less than 1 and 2.
fn competition() -> Value {
    let solution = |rank: u8, score: u64, orders: &[u8]| {
        let orders = orders
            .iter()
            .map(|&n| json!({ "id": uid(n), "sellToken": address(n), "buyToken": address(100) }));
        json!({
            "ranking": rank, "solverAddress": address(rank), "score": score.to_string(),
            "isWinner": rank <= 2, "filteredOut": rank == 4, "orders": orders.collect::<Value>(),
        })
    };
    json!({
        "referenceScores": { address(1).to_string(): "140", address(2).to_string(): "100" },
        "auction": { "orders": (1..=60).map(uid).collect::<Vec<_>>(), "prices": { address(100).to_string(): "1000000000000000000" } },
        "solutions": [solution(1, 100, &[1]), solution(2, 50, &[2]), solution(3, 90, &[1]), solution(4, 120, &[1, 2])],
    })
}

fn replayed(change: impl Fn(&mut Value)) -> Result<Vec<Discrepancy>, Unreplayable> {
    let mut record = competition();
    change(&mut record);
    replay(&read(&record), Network::Base).map(|replay| replay.discrepancies)
}

#[test]
fn each_false_claim_of_a_record_is_found() {
    assert_eq!(replayed(|_| ()), Ok(vec![]));
    let reference = Discrepancy::ReferenceScore {
        solver: address(3),
        recorded: U256::ZERO,
        replayed: U256::from(150),
    };
    let changes = [
        (2, json!({ "isWinner": true }), Discrepancy::ShouldLose { rank: 3 }),
        (1, json!({ "isWinner": false }), Discrepancy::ShouldWin { rank: 2 }),
        (3, json!({ "ranking": 9 }), Discrepancy::Rank { rank: 9, replayed: 4 }),
        (2, json!({ "filteredOut": true }), Discrepancy::ShouldBeFair { rank: 3 }),
        (3, json!({ "filteredOut": false }), Discrepancy::ShouldBeFiltered { rank: 4 }),
        (2, json!({ "score": "101", "referenceScore": "0" }), reference),
    ];
    for (index, change, expected) in changes {
        let found = replayed(|record| {
            record["solutions"][index]
                .as_object_mut()
                .unwrap()
                .extend(change.as_object().unwrap().clone())
        });
        assert!(found.unwrap().contains(&expected), "{expected}");
    }
}

#[test]
fn a_tie_goes_as_it_was_recorded() {
    let found = replayed(|record| {
        record["solutions"][2]["score"] = json!("100");
        record["solutions"].as_array_mut().unwrap().reverse();
        record["referenceScores"][address(1).to_string()] = json!("150");
    });
    assert_eq!(found, Ok(vec![]));
}

#[test]
fn an_incomplete_record_is_not_replayed() {
    assert_eq!(replayed(|record| record["solutions"] = json!([])), Err(Unreplayable::Empty));
    for (key, what) in [("score", "score"), ("ranking", "ranking"), ("orders", "token pairs")] {
        assert_eq!(
            replayed(|record| record["solutions"][2][key] = Value::Null),
            Err(Unreplayable::Missing(what))
        );
    }
}

/// Sells 1,000,000 for at least as much.
fn order() -> Order {
    let million = U256::from(1_000_000);
    Order {
        sell_token: address(1),
        buy_token: address(100),
        receiver: Address::ZERO,
        limits: Amounts { sell: million, buy: million },
        valid_to: 0,
        app_data: B256::ZERO,
        fee_amount: U256::ZERO,
        kind: Kind::Sell,
        partially_fillable: false,
        sell_balance: Balance::Erc20,
        buy_balance: Balance::Erc20,
    }
}

fn candidates(policies: Value, settled_in: B256) -> Candidates {
    let fees: Value =
        policies.as_array().unwrap().iter().map(|policy| json!({ "policy": policy })).collect();
    let trade: ApiTrade = read(&json!({ "txHash": settled_in, "executedProtocolFees": fees }));
    Candidates::find(Network::Base, &order(), Some(&ApiOrder::default()), &[trade], &[B256::ZERO])
}

fn scored(
    order: Option<&Order>,
    uids: impl Iterator<Item = u8>,
    bought: u64,
    candidates: &Candidates,
    reported: u64,
) -> SolutionScore {
    let executed = Amounts { sell: U256::from(1_000_000), buy: U256::from(bought) };
    let trades: Vec<_> =
        uids.map(|n| Traded { uid: uid(n), order, executed, candidates }).collect();
    score_solution(&read::<Record>(&competition()), &trades, Some(U256::from(reported)))
}

#[test]
fn policies_are_published_only_for_this_auctions_settlements() {
    let volume = json!([{ "volume": { "factor": 0.5 } }]);
    assert_eq!(candidates(volume.clone(), B256::ZERO).source, PolicySource::Published);
    assert_eq!(candidates(volume, B256::repeat_byte(1)).source, PolicySource::Derived);
    assert_eq!(candidates(json!([]), B256::ZERO).source, PolicySource::Derived);
}

#[test]
fn the_search_finds_a_mix_of_volume_factors() {
    // A surplus of 1000 scores 2400 at the standard factor, and 2060 at the correlated one.
    let derived = candidates(json!([]), B256::ZERO);
    let score = scored(Some(&order()), 1..=60, 1_001_000, &derived, 25 * 2400 + 35 * 2060);
    assert!(score.is_reproduced);
    assert_eq!(score.orders.iter().filter(|order| order.score == Ok(U256::from(2060))).count(), 35);
    let missed = scored(Some(&order()), 1..=2, 1_001_000, &derived, 4461);
    assert_eq!(
        (missed.is_reproduced, missed.score, missed.lower_bound),
        (false, Ok(U256::from(4800)), Ok(U256::from(2000)))
    );
}

#[test]
fn an_order_from_outside_the_auction_scores_without_fees_or_not_at_all() {
    for (order, reported, counts) in
        [(Some(&order()), 1000, true), (Some(&order()), 0, false), (None, 0, false)]
    {
        let score = scored(order, 99..=99, 1_001_000, &Candidates::NONE, reported);
        assert_eq!((score.is_reproduced, score.orders[0].counts), (true, counts));
    }
}

#[test]
fn a_figure_that_cannot_be_given_has_its_reason() {
    let derived = candidates(json!([]), B256::ZERO);
    let unknown = candidates(json!([{ "flat": { "amount": "1" } }]), B256::ZERO);
    let whole_volume = candidates(json!([{ "volume": { "factor": 1.0 } }]), B256::ZERO);
    let (plain, unpriced) = (order(), Order { buy_token: address(7), ..order() });
    let cases = [
        (None, 1_001_000, &derived, NotComputable::UnknownOrder),
        (Some(&plain), 999_999, &derived, NotComputable::BelowLimit),
        (Some(&unpriced), 1_001_000, &derived, NotComputable::NoPrice(address(7))),
        (Some(&plain), 1_001_000, &unknown, NotComputable::UnknownPolicy),
        (
            Some(&plain),
            1_001_000,
            &whole_volume,
            crate::protocol::math::MathError::BadFactor.into(),
        ),
        (Some(&plain), 1_001_000, &Candidates::NONE, NotComputable::NoPolicies),
    ];
    for (order, bought, candidates, reason) in cases {
        let score = scored(order, 1..=1, bought, candidates, 0);
        assert_eq!((score.score, score.is_reproduced), (Err(reason), false));
    }
    assert_eq!(
        scored(Some(&plain), 1..=1, 1_001_000, &unknown, 0).lower_bound,
        Ok(U256::from(1000))
    );
}
