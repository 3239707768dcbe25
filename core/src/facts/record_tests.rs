//! The facts that follow from an auction's record.

use alloy_primitives::{Address, B256, U256};
use serde::de::DeserializeOwned;
use serde_json::{Value, json};

use super::fate::WinFate;
use super::field::{Fairness, RivalOrder, rivals};
use super::not_computable::NotComputable;
use super::penalty_cap::PenaltyCap;
use super::policies::{Candidates, PolicySource};
use super::replay::{Discrepancy, Unreplayable, pair_of, replay};
use super::reward::{RewardDoubt, RewardInputs, RewardedWin};
use super::score::{BidScore, ScoreJudgement, Traded};
use super::win::{Inclusion, Landing, LandingDoubt, is_overdue};
use crate::protocol::contracts::NATIVE_MARKER;
use crate::protocol::eras::{Era, day};
use crate::protocol::order::{Amounts, Balance, Kind, Order};
use crate::wire::competition::Record;
use crate::wire::orderbook::{ApiOrder, ApiTrade};
use crate::{Network, OrderUid};

pub(super) fn read<T: DeserializeOwned>(value: &Value) -> T {
    serde_json::from_str(&value.to_string()).unwrap()
}

pub(super) fn uid(number: u8) -> OrderUid {
    OrderUid::new(B256::repeat_byte(number), Address::ZERO, 0)
}

pub(super) fn address(number: u8) -> Address {
    Address::repeat_byte(number)
}

/// July 2026, when only one set of rules can have been in force.
fn summer(network: Network) -> Era<'static> {
    Era::new(network, Some(day(2026, 7, 1)), [])
}

/// Order `n` sells token `n` for token 100. Solution 4 is a batch that gives less than 1 and 2.
pub(super) fn competition() -> Value {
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
pub(super) fn order() -> Order {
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
    Candidates::find(
        summer(Network::Base),
        &order(),
        Some(&ApiOrder::default()),
        &[trade],
        &[B256::ZERO],
    )
}

fn scored(
    order: Option<&Order>,
    uids: impl Iterator<Item = u8>,
    bought: u64,
    candidates: &Candidates,
    reported: u64,
) -> BidScore {
    let executed = Amounts { sell: U256::from(1_000_000), buy: U256::from(bought) };
    let trades: Vec<_> =
        uids.map(|n| Traded { uid: uid(n), order, executed, candidates }).collect();
    BidScore::of_trades(
        summer(Network::Base),
        &read::<Record>(&competition()),
        &trades,
        Some(U256::from(reported)),
    )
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
    assert!(score.is_reproduced());
    assert_eq!(score.orders.iter().filter(|order| order.score == Ok(U256::from(2060))).count(), 35);
    let missed = scored(Some(&order()), 1..=2, 1_001_000, &derived, 4461);
    assert_eq!(
        (missed.is_reproduced(), missed.score, missed.lower_bound),
        (false, Ok(U256::from(4800)), Ok(U256::from(2000)))
    );
}

#[test]
fn an_order_from_outside_the_auction_scores_without_fees_or_not_at_all() {
    for (order, reported, counts) in
        [(Some(&order()), 1000, true), (Some(&order()), 0, false), (None, 0, false)]
    {
        let score = scored(order, 99..=99, 1_001_000, &Candidates::NONE, reported);
        assert_eq!((score.is_reproduced(), score.orders[0].counts), (true, counts));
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
        assert_eq!((score.score, score.is_reproduced()), (Err(reason), false));
    }
    assert_eq!(
        scored(Some(&plain), 1..=1, 1_001_000, &unknown, 0).lower_bound,
        Ok(U256::from(1000))
    );
}

#[test]
fn a_score_is_refuted_by_published_policies_or_by_its_lower_bound() {
    let wei = U256::from::<u64>;
    let derived = candidates(json!([]), B256::ZERO);
    let published =
        candidates(json!([{ "surplus": { "factor": 0.5, "maxVolumeFactor": 0.5 } }]), B256::ZERO);
    let unknown = candidates(json!([{ "flat": {} }]), B256::ZERO);
    let below = ScoreJudgement::BelowBound { bound: wei(1000), reported: wei(999) };
    let cases = [
        (&published, 2000, ScoreJudgement::Reproduced),
        (&published, 2001, ScoreJudgement::Differs { recomputed: wei(2000), reported: wei(2001) }),
        (&published, 1000, ScoreJudgement::Differs { recomputed: wei(2000), reported: wei(1000) }),
        (&derived, 1001, ScoreJudgement::Unconfirmed { recomputed: wei(2400) }),
        (&Candidates::NONE, 1001, ScoreJudgement::NotComputable(NotComputable::NoPolicies)),
        (&derived, 999, below),
        (&unknown, 999, below),
        (&Candidates::NONE, 999, below),
    ];
    for (candidates, reported, judgement) in cases {
        assert_eq!(
            scored(Some(&order()), 1..=1, 1_001_000, candidates, reported).judgement,
            judgement
        );
    }
    let outside = scored(Some(&order()), 99..=99, 1_001_000, &derived, 999);
    assert_eq!(outside.judgement, ScoreJudgement::Unconfirmed { recomputed: U256::ZERO });
}

#[test]
fn the_native_coin_is_priced_as_wrapped_where_it_has_no_price_of_its_own() {
    let wrapped = Network::Gnosis.chain().wrapped_native;
    let buys_coin = Order { buy_token: NATIVE_MARKER, ..order() };
    let executed = Amounts { sell: U256::from(1_000_000), buy: U256::from(1_001_000) };
    let derived = candidates(json!([]), B256::ZERO);
    let trade = Traded { uid: uid(1), order: Some(&buys_coin), executed, candidates: &derived };
    let mut record = competition();
    for (token, price, score) in
        [(wrapped, "2000000000000000000", 4800), (NATIVE_MARKER, "1000000000000000000", 2400)]
    {
        record["auction"]["prices"][token.to_string()] = json!(price);
        let scored = BidScore::of_trades(summer(Network::Gnosis), &read(&record), &[trade], None);
        assert_eq!(scored.score, Ok(U256::from(score)));
    }
}

#[test]
fn a_reference_score_is_read_from_the_bid_or_from_the_table() {
    let mut record = competition();
    record["solutions"][1]["referenceScore"] = json!("7");
    let record: Record = read(&record);
    let found: Vec<_> = record.solutions.iter().map(|bid| record.reference_score(bid)).collect();
    assert_eq!(found, [Some(U256::from(140)), Some(U256::from(7)), None, None]);
}

#[test]
fn estimates_share_what_exact_scores_leave_and_never_decide_fairness() {
    let mut record = competition();
    record["solutions"][3]["score"] = json!("160");
    let record: Record = read(&record);
    let replay = replay(&record, Network::Base).unwrap();
    // The batch's two recomputed scores, against baselines of 100 and 50.
    let cases = [
        ([(90, true), (70, true)], [90, 70], true),
        ([(90, true), (5, false)], [90, 70], false),
        ([(299, true), (99, true)], [120, 40], false),
    ];
    for (recomputed, expected, is_known_unfair) in cases {
        let field = rivals(&replay, |index, bid| {
            let orders = bid.orders.iter().zip(recomputed).filter(|_| index == 3);
            let order = |(order, (score, is_exact))| RivalOrder {
                pair: pair_of(order).unwrap(),
                uid: order.uid.unwrap(),
                fill: None,
                score: U256::from::<u64>(score),
                is_exact,
            };
            orders.map(order).collect()
        });
        let by_pair: Vec<u64> = field[3].bid.pair_scores.values().map(U256::to).collect();
        assert_eq!(by_pair, expected);
        assert_eq!(Fairness::new(&replay, &field).shortfall(3).is_some(), is_known_unfair);
    }
}

#[test]
fn a_win_is_overdue_after_a_minute_and_at_least_30_blocks() {
    for (network, wait) in [(Network::Mainnet, 30), (Network::Base, 30), (Network::Arbitrum, 240)] {
        assert!(!is_overdue(network, 100, 99 + wait) && is_overdue(network, 100, 100 + wait));
    }
}

#[test]
fn a_landing_needs_sources_that_agree() {
    let cases = [
        (Some(100), None, Landing::OnTime),
        (None, Some(102), Landing::Late { by_blocks: 2 }),
        (Some(100), Some(101), Landing::Unknown(LandingDoubt::BlocksDiffer)),
        (Some(89), None, Landing::Unknown(LandingDoubt::BeforeStart { start: 90 })),
        (None, None, Landing::Unknown(LandingDoubt::NoBlock)),
    ];
    let mut record = competition();
    record["auctionStartBlock"] = json!(90);
    record["auctionDeadlineBlock"] = json!(100);
    let record: Record = read(&record);
    for (node_block, api_block, expected) in cases {
        let inclusion = Inclusion { is_reverted: false, node_block, api_block };
        assert_eq!(WinFate::linked(&record, B256::ZERO, inclusion).landing, expected);
    }
}

#[test]
fn a_penalty_needs_no_fees_but_a_reward_does() {
    let wei = U256::from::<u64>;
    let reward = |landing, protocol_fees, caps| {
        let win = RewardedWin { score: Ok(wei(500)), landing, protocol_fees };
        let inputs = RewardInputs::new(Ok(wei(1000)), Some(wei(700)), &[win]);
        inputs.reward(summer(Network::Base), caps).map(|reward| reward.capped.as_i64())
    };
    let unknown = Err(RewardDoubt::UnconfirmedFees);
    assert_eq!(reward(Landing::OnTime, Ok(wei(400)), PenaltyCap::Flat), Ok(200));
    assert_eq!(
        reward(Landing::OnTime, unknown, PenaltyCap::Flat),
        Err(RewardDoubt::UnconfirmedFees)
    );
    assert_eq!(reward(Landing::Late { by_blocks: 1 }, unknown, PenaltyCap::Flat), Ok(-200));
    assert_eq!(reward(Landing::Never, unknown, PenaltyCap::Published(wei(30))), Ok(-30));
    assert_eq!(reward(Landing::Never, unknown, PenaltyCap::Unknown), Err(RewardDoubt::UnknownCap));
    let too_early = Landing::Unknown(LandingDoubt::TooEarly);
    assert_eq!(reward(too_early, Ok(wei(400)), PenaltyCap::Flat), Err(RewardDoubt::UnknownLanding));
}
