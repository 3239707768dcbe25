//! Records and fees of other years than this one.

use alloy_primitives::{B256, U256, keccak256};
use serde_json::{Value, json};

use super::fast_path::FastPath;
use super::not_computable::NotComputable;
use super::paid_fees::{PaidFees, SettledTrade};
use super::policies::Candidates;
use super::record_tests::{address, competition, order, read, uid};
use super::replay::replay_in;
use super::score::{BidScore, ScoreJudgement, Traded};
use crate::protocol::eras::{Era, day};
use crate::protocol::fee_schedule::FeeRule;
use crate::protocol::order::{Amounts, Kind, Order, Scheme};
use crate::protocol::score::Fill;
use crate::protocol::settle::{EncodedTrade, Prices};
use crate::protocol::winners::SelectionRule;
use crate::wire::competition::Record;
use crate::wire::orderbook::{ApiOrder, ApiTrade};
use crate::{Network, reference};

fn on(year: u64, month: u64, date: u64) -> Era<'static> {
    Era::new(Network::Base, Some(day(year, month, date)), [])
}

fn amounts(sell: u128, buy: u128) -> Amounts {
    Amounts { sell: U256::from(sell), buy: U256::from(buy) }
}

/// The order with app data that holds `metadata`, and its listing.
fn listed(metadata: Value) -> (Order, ApiOrder) {
    let document = json!({ "metadata": metadata }).to_string();
    (Order { app_data: keccak256(&document), ..order() }, read(&json!({ "fullAppData": document })))
}

/// One trade, with what the API gives for its order and its auction.
struct Trade {
    order: Order,
    listed: Option<ApiOrder>,
    executed: Amounts,
    published: Vec<Value>,
    record: Value,
}

impl Trade {
    /// It sells 1,000,000 and gets 100,000 over its limit. An atom bought is worth a wei.
    fn new(metadata: Value) -> Self {
        let (order, listed) = listed(metadata);
        let executed = amounts(1_000_000, 1_100_000);
        Self { order, listed: Some(listed), executed, published: Vec::new(), record: competition() }
    }

    fn judged(&self, era: Era<'_>, reported: Option<u128>) -> (BidScore, PaidFees) {
        let fees: Value = self.published.iter().map(|it| json!({ "policy": it })).collect();
        let trade: ApiTrade = read(&json!({ "txHash": B256::ZERO, "executedProtocolFees": fees }));
        let candidates =
            Candidates::find(era, &self.order, self.listed.as_ref(), &[trade], &[B256::ZERO]);
        let executed = self.executed;
        let traded =
            Traded { uid: uid(1), order: Some(&self.order), executed, candidates: &candidates };
        let score =
            BidScore::of_trades(era, &read(&self.record), &[traded], reported.map(U256::from));
        let fill = Fill::of(&self.order, executed);
        let settled = SettledTrade { uid: uid(1), fill, encoded: None, bid: Some(&score) };
        let paid = PaidFees::find(era, &settled, &candidates);
        (score, paid)
    }

    /// The rule that gives `reported`, and the fees under it.
    fn explained(&self, era: Era<'_>, reported: u128) -> Option<(String, u128)> {
        let (score, paid) = self.judged(era, Some(reported));
        Some((score.rule_name()?, paid.fees.unwrap().total.to()))
    }
}

#[test]
fn each_schedule_gives_the_score_of_its_own_time_and_no_other() {
    // 1,100,000 / 0.99 leaves 11,111. Two basis points are 220, and 0.98 % of the rest is 10,888.
    let schedules = [
        (on(2024, 9, 1), "April 2024", 11_111),
        (on(2025, 12, 15), "November 2025", 220 + 10_888),
        (on(2026, 5, 1), "February 2026", 33 + 10_887),
        (on(2026, 12, 1), "late 2026", 220 + 100_220),
        (on(2026, 12, 1), "late 2026", 100_000),
    ];
    let trade = Trade::new(json!({}));
    for (era, name, fees) in schedules {
        let (rule, paid) = trade.explained(era, 100_000 + fees).unwrap();
        assert!(rule.starts_with(&format!("the fee schedule of {name}")), "{rule}");
        assert_eq!(paid, fees);
    }
    assert_eq!(trade.explained(on(2026, 5, 1), 111_111), None);
    assert_eq!(trade.explained(on(2026, 5, 1), 200_440), None);
}

#[test]
fn a_score_equal_to_the_surplus_proves_that_no_fee_was_paid() {
    let mut trade = Trade::new(json!({ "partnerFee": { "bps": 10, "recipient": address(9) } }));
    let era = on(2026, 5, 1);
    assert_eq!(trade.explained(era, 100_000), Some(("no fees".to_owned(), 0)));
    assert_eq!(trade.explained(era, 101_101), Some(("partner fees alone".to_owned(), 1101)));
    trade.listed = None;
    assert_eq!(trade.explained(era, 100_000), Some(("no fees".to_owned(), 0)));
}

#[test]
fn an_estimate_is_withdrawn_once_the_score_refutes_it() {
    let trade = Trade::new(json!({}));
    let (_, unrefuted) = trade.judged(on(2026, 5, 1), None);
    assert_eq!((unrefuted.fees.unwrap().total, unrefuted.is_estimated), (U256::from(11_108), true));
    let (_, refuted) = trade.judged(on(2026, 5, 1), Some(105_000));
    assert_eq!(refuted.fees, Err(NotComputable::RefutedByScore));
}

#[test]
fn until_march_2024_a_sell_orders_fee_was_bounded_by_what_it_sold() {
    let Trade { order, listed, executed, .. } = Trade::new(json!({}));
    let prices = |bought: u64| Prices { sell: U256::from(bought), buy: executed.sell };
    let encoded = EncodedTrade {
        order: order.clone(),
        scheme: Scheme::PreSign,
        signature: Default::default(),
        executed_amount: executed.sell,
        prices: prices(1_100_000),
        uniform_prices: prices(1_200_000),
    };
    let fill = Fill::of(&order, executed);
    let settled = SettledTrade { uid: uid(1), fill, encoded: Some(&encoded), bid: None };
    let paid = |era| {
        let candidates = Candidates::find(era, &order, listed.as_ref(), &[], &[]);
        PaidFees::find(era, &settled, &candidates).fees.unwrap().total.to::<u64>()
    };
    // 1 % of the 1,000,000 sold is worth 12,000, and 1,100,000 / 0.99 leaves 11,111.
    assert_eq!([on(2024, 3, 5), on(2024, 3, 6)].map(paid), [12_000, 11_111]);
}

#[test]
fn nothing_was_paid_before_2024_or_beside_a_signed_fee() {
    let mut trade = Trade::new(json!({}));
    trade.listed = None;
    let (score, paid) = trade.judged(on(2023, 11, 14), Some(1));
    assert_eq!(score.judgement, ScoreJudgement::NotComputable(NotComputable::ChosenScore));
    assert_eq!((paid.rule, paid.is_estimated), (Some(FeeRule::BeforeFees), false));
    assert_eq!(paid.fees.unwrap().protocol(), Some(U256::ZERO));
    trade.order.fee_amount = U256::from(7);
    let (_, paid) = trade.judged(on(2024, 3, 5), None);
    assert_eq!((paid.rule, paid.fees.unwrap().total), (Some(FeeRule::SignedFee), U256::ZERO));
}

#[test]
fn an_orders_mode_may_drop_one_of_its_fees() {
    let era = on(2026, 11, 20);
    let (rule, fees) =
        Trade::new(json!({ "enableFastPath": true })).explained(era, 100_220).unwrap();
    assert_eq!((rule.contains("fast path"), fees), (true, 220));
    assert_eq!(Trade::new(json!({})).explained(era, 100_220), None);
    let waiting = Trade::new(json!({ "enableWaitForCow": true }));
    assert_eq!(waiting.explained(era, 110_886).map(|(_, fees)| fees), Some(10_886));
}

#[test]
fn a_factor_was_cut_off_until_december_2025() {
    const E18: u128 = 1_000_000_000_000_000_000;
    let mut trade = Trade::new(json!({}));
    trade.order.limits = amounts(E18, 4 * E18);
    trade.executed = amounts(E18, 4 * E18);
    trade.published = vec![json!({ "volume": { "factor": 0.003 } })];
    let cut_off = 4 * 3_009_027_081_243_731;
    let (rule, fees) = trade.explained(on(2025, 10, 9), cut_off).unwrap();
    assert_eq!((rule.contains("cut off"), fees), (true, cut_off));
    assert_eq!(trade.explained(on(2026, 5, 1), cut_off), None);
    assert!(trade.explained(on(2026, 5, 1), cut_off + 4).is_some());
    let (old, _) = trade.judged(on(2025, 10, 9), Some(cut_off + 1));
    assert!(matches!(old.judgement, ScoreJudgement::RuleUnknown { .. }));
}

#[test]
fn a_buy_order_was_scored_in_its_sell_token_and_its_fees_apart() {
    let mut trade = Trade::new(json!({}));
    trade.order.kind = Kind::Buy;
    trade.executed = amounts(900_009, 1_000_000);
    trade.published = vec![json!({ "volume": { "factor": 0.01 } })];
    trade.record["auction"]["prices"][address(1).to_string()] = json!("2500000000000000000");
    // The surplus is 99,991 and the fee 8,910, at 2.5 wei an atom sold and 1 wei an atom bought.
    assert!(trade.explained(on(2025, 3, 3), 249_977 + 22_275).unwrap().0.contains("CIP-65"));
    assert_eq!(trade.explained(on(2025, 3, 3), 108_901), None);
    assert!(trade.explained(on(2026, 5, 1), 108_901).is_some());
    // With an odd fee too, converting one by one loses a wei.
    trade.executed = amounts(900_013, 1_000_000);
    assert!(trade.explained(on(2025, 3, 3), 249_967 + 22_277).unwrap().0.contains("one by one"));
    assert_eq!(trade.explained(on(2025, 3, 3), 249_967 + 22_278), None);
}

/// The rule that a record fits, unless it fits none or that is only presumed.
fn rule_of(record: &Value, era: Era<'_>, fast_path: FastPath) -> Option<SelectionRule> {
    let record: Record = read(record);
    let replay = replay_in(&record, era, fast_path).unwrap();
    (replay.discrepancies.is_empty() && !replay.is_presumed).then_some(replay.rule)
}

/// A record of bids, each with its solver, its score and its orders. The first `winners` won.
fn record(bids: &[(u8, u64, &[u8])], winners: usize) -> Value {
    let order =
        |n: &u8| json!({ "id": uid(*n), "sellToken": address(n % 100), "buyToken": address(100) });
    let solution = |(index, (solver, score, orders)): (usize, &(u8, u64, &[u8]))| {
        json!({
            "ranking": index + 1, "solverAddress": address(*solver), "score": score.to_string(),
            "isWinner": index < winners, "orders": orders.iter().map(order).collect::<Value>(),
        })
    };
    let solutions: Value = bids.iter().enumerate().map(solution).collect();
    json!({ "auction": { "orders": [uid(1), uid(2)] }, "solutions": solutions })
}

#[test]
fn one_bid_alone_won_until_2025_and_the_second_was_its_reference() {
    let mut old = record(&[(1, 100, &[1]), (1, 90, &[2]), (2, 80, &[1])], 1);
    old["solutions"][0]["referenceScore"] = json!("90");
    assert_eq!(rule_of(&old, on(2025, 3, 3), FastPath::No), Some(SelectionRule::SingleWinner));
    assert_eq!(rule_of(&old, on(2025, 9, 1), FastPath::No), None);
    assert_eq!(rule_of(&old, Era::new(Network::Base, None, []), FastPath::No), None);
    old["solutions"][0]["referenceScore"] = json!("80");
    assert_eq!(rule_of(&old, on(2025, 3, 3), FastPath::No), None);
}

#[test]
fn a_solvers_own_liquidity_claimed_its_pair_until_october_2026() {
    // Order 101 is from outside the auction, on the pair of order 1.
    let bids: [(u8, u64, &[u8]); 2] = [(1, 100, &[1]), (2, 90, &[2, 101])];
    let fits = |winners, era| rule_of(&record(&bids, winners), era, FastPath::No);
    assert_eq!(fits(2, on(2026, 11, 18)), Some(SelectionRule::ScoringPairs));
    assert_eq!(fits(1, on(2026, 11, 18)), Some(SelectionRule::AllPairs));
    assert_eq!(fits(2, on(2026, 8, 1)), None);
    assert_eq!(fits(1, on(2026, 12, 20)), None);
}

#[test]
fn the_fast_path_needs_the_orders_wish_and_a_sign_in_the_record() {
    let plain = record(&[(1, 90, &[1]), (2, 100, &[1]), (3, 0, &[1])], 1);
    let mut signed = plain.clone();
    signed["solutions"][2]["filteredOut"] = json!(true);
    let era = on(2026, 11, 20);
    let judged = |record: &Value, era: Era<'_>, wish: Option<bool>| {
        let known = wish.map(|wish| listed(json!({ "enableFastPath": wish })));
        FastPath::of(&read(record), era, None, |_| known.as_ref().map(|(order, it)| (order, it)))
    };
    assert_eq!(judged(&signed, era, Some(true)), FastPath::Yes);
    assert_eq!(judged(&signed, era, None), FastPath::Possible);
    assert_eq!(judged(&signed, era, Some(false)), FastPath::No);
    assert_eq!(judged(&plain, era, Some(true)), FastPath::No);
    assert_eq!(judged(&signed, on(2026, 8, 1), Some(true)), FastPath::No);
    assert_eq!(rule_of(&signed, era, FastPath::Yes), Some(SelectionRule::FastPath));
    assert_eq!(rule_of(&signed, era, FastPath::Possible), None);
}

#[test]
fn an_order_held_back_until_the_deadline_took_the_fast_path() {
    let mut fields = record(&[(1, 90, &[1]), (2, 100, &[1])], 1);
    fields["auctionStartBlock"] = json!(10);
    fields["auctionDeadlineBlock"] = json!(11);
    let (order, mut listed) = listed(json!({ "enableFastPath": true }));
    for (valid_from, expected) in [(5002, FastPath::Yes), (4990, FastPath::No)] {
        listed.valid_from = read(&json!(valid_from));
        let known = |_| Some((&order, &listed));
        assert_eq!(FastPath::of(&read(&fields), on(2026, 11, 20), Some(5000), known), expected);
    }
}

#[test]
fn in_the_first_form_of_record_rank_one_won() {
    let bid = |rank: u8, score: &str| {
        json!({
            "ranking": rank, "solverAddress": address(rank), "scoreProtocolWithSolverRisk": score,
            "orders": [{ "id": uid(1), "executedAmount": "5" }],
        })
    };
    let fields = json!({
        "competitionSimulationBlock": 7, "transactionHash": B256::repeat_byte(3),
        "solutions": [bid(2, "40"), bid(1, "50")],
    });
    let record: Record = read(&fields);
    let winners: Vec<_> = record.winners().map(|winner| (winner.solver, winner.tx_hash)).collect();
    assert_eq!(winners, [(Some(address(1)), Some(B256::repeat_byte(3)))]);
    assert!(record.has_chosen_scores(record.era(Network::Base, None)));
    assert_eq!(rule_of(&fields, on(2023, 9, 1), FastPath::No), Some(SelectionRule::SingleWinner));
}

#[test]
#[cfg_attr(not(has_reference), ignore = "needs the reference folder")]
fn real_records_fit_the_rule_of_their_day_without_a_node() {
    let records = [
        ("mainnet-9008649-v1", SelectionRule::SingleWinner),
        ("mainnet-9061712-v1", SelectionRule::SingleWinner),
        ("arbitrum-4672122-v2", SelectionRule::AllPairs),
        ("arbitrum-4687425-v2", SelectionRule::AllPairs),
    ];
    for (name, rule) in records {
        let saved = reference::vectors(&format!("history/record-{name}.json"));
        let record: Record = read(&saved["comp"]);
        let winners: Vec<_> = record.winners().map(|winner| winner.solver).collect();
        assert_eq!(winners, read::<Vec<_>>(&saved["expected"]["winner"]), "{name}");
        let era = record.era(read(&saved["network"]), None);
        assert_eq!(rule_of(&saved["comp"], era, FastPath::No), Some(rule), "{name}");
    }
}
