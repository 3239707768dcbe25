//! Wins that count once, and what they earn.

use serde_json::{Value, json};

use super::rows::*;
use super::scene::*;
use crate::backtest::Verdict;
use crate::backtest::auction::{Answer, NoAnswer};
use crate::backtest::row::Row;
use crate::report::Terminal;

fn text(rows: &[Row]) -> String {
    flat(saved(rows).report().text(Terminal::default()))
}

/// The engine wins order P, while the real winner trades another.
fn resting(other: u8) -> Row {
    row(&free_of_fees(auction(other, 100)), [charging(P, 100, Some(30))])
}

/// No real bid shows what order P pays, so the body must say.
fn free_of_fees(mut scene: Scene) -> Scene {
    scene.body["orders"][0]["feePolicies"] = json!([]);
    scene
}

#[test]
fn a_win_whose_reward_is_unknown_is_given_between_its_bounds() {
    let rows = numbered([row(&auction(Q, 100), [charging(P, 100, Some(30))])]);
    let apart = figures(&rows)["earnings"]["unexecuted"].take();
    let keys = ["/net_wei", "/without_reward", "/unknown_rewards_at_most_wei"];
    assert_eq!(at(&apart, keys), json!(["70", 1, "900"]));
    assert!(
        text(&rows).contains("nets between 7.000e-17 ETH and 9.700e-16 ETH"),
        "{}",
        text(&rows)
    );
}

#[test]
fn a_resting_order_is_won_once_shown_apart_and_makes_nobody_ready() {
    let rows = numbered((1..=8).map(resting));
    let once = at(&figures(&rows[..1]), ["/won_score_wei", "/consistency/challenger_metric"]);
    let figures = figures(&rows);
    assert_eq!(once, json!(["900", 1.0]));
    assert_eq!(at(&figures, ["/won_score_wei", "/consistency/challenger_metric"]), once);
    assert_eq!(figures["outcomes"], json!({ "won": 1, "already_won": 7 }));
    let earnings = ["/wins", "/net_wei", "/unexecuted/wins", "/unexecuted/net_wei"];
    assert_eq!(at(&figures["earnings"], earnings), json!([0, "0", 1, "70"]));
    assert_eq!(figures["capture_pct"], 0.0);
    assert_eq!(saved(&rows).report().verdict(), Some(Verdict::Review));
    assert!(text(&rows).contains("1 win on orders that nobody really executed"));
}

#[test]
fn the_earliest_win_counts_in_whatever_order_the_shards_come() {
    let late = row(&auction(P, 100), [charging(P, 500, Some(30))]);
    let mut rows = numbered([resting(Q), resting(R), late]);
    let forwards = figures(&rows);
    let expected = ["/won_score_wei", "/earnings/wins", "/earnings/net_wei", "/score_wei"];
    assert_eq!(
        at(&forwards, expected),
        json!(["900", 1, "70", "900"]),
        "it was executed in the end"
    );
    rows.reverse();
    assert_eq!(figures(&rows), forwards);
}

/// The engine fills all that is `open` of the partially fillable order P, one for one.
fn partial(open: u64, really_filled: Option<u64>) -> Row {
    let mut scene = auction(if really_filled.is_some() { P } else { Q }, 1);
    let order = &mut scene.body["orders"][0];
    for (key, value) in
        [("fullSell", SOLD), ("fullBuy", LIMIT), ("sell", open), ("buy", open * 9 / 10)]
    {
        order[format!("{key}Amount")] = json!(value.to_string());
    }
    order["partiallyFillable"] = json!(true);
    let mut solution = charging(P, SOLD - open, Some(30));
    solution["trades"][0]["fee"] = json!("0");
    let mut row = row(&scene, [solution]);
    let orders = &mut row.solvers[0].1.official.as_mut().unwrap().orders;
    for offer in orders.iter_mut().filter_map(|order| order.offer.as_mut()) {
        offer.executed.0 = alloy_primitives::U256::from(really_filled.unwrap_or(0));
    }
    row
}

#[test]
fn a_partial_order_counts_for_what_would_be_left_of_it() {
    let won = |fills: &[(u64, Option<u64>)]| {
        let rows = numbered(fills.iter().map(|(open, real)| partial(*open, *real)));
        figures(&rows)["won_score_wei"].take()
    };
    assert_eq!(won(&[(10_000, Some(4000)), (6000, Some(6000))]), "1000", "the first took it all");
    assert_eq!(won(&[(4000, None), (4000, None)]), "400", "the rest was filled long ago");
    assert_eq!(won(&[(4000, Some(4000)), (3000, Some(3000))]), "700", "its owner brought more");
    assert_eq!(won(&[(4000, Some(3000)), (5000, None)]), "800", "it was 1,000 ahead");
    assert_eq!(won(&[(6000, Some(6000)), (6000, Some(6000))]), "1000", "it was signed for 10,000");
}

#[test]
fn a_batch_counts_only_for_its_new_orders() {
    let mut batch = solution(&[(P, 300), (Q, 200)]);
    batch["gas"] = json!(100);
    let rows = numbered([
        row(&auction(P, 100), [solution(&[(P, 300)])]),
        row(&free_of_fees(auction(Q, 100)), [batch]),
    ]);
    let expected = ["/won_score_wei", "/earnings/gas_cost_wei", "/outcomes/won"];
    assert_eq!(at(&figures(&rows), expected), json!(["500", "50", 2]));
}

#[test]
fn a_row_of_the_first_release_counts_a_resting_order_once_too() {
    let mut rows = numbered((1..=4).map(resting));
    for official in rows.iter_mut().filter_map(|row| row.solvers[0].1.official.as_mut()) {
        official.orders.iter_mut().for_each(|order| order.offer = None);
    }
    assert_eq!(figures(&rows)["won_score_wei"], "900");
}

#[test]
fn net_earnings_are_the_reward_and_the_fee_less_gas() {
    let mut scene = auction(P, 100);
    scene.body["effectiveGasPrice"] = json!("3");
    let win = |scene: &Scene, gas| {
        let official = scene.official(&response([charging(P, 200, gas)]));
        at(&official["win"], ["/reward_wei", "/network_fee_wei", "/gas_cost_wei", "/net_wei"])
    };
    assert_eq!(win(&scene, Some(50)), json!(["0", "200", "150", "50"]));
    assert_eq!(win(&scene, Some(90)), json!(["0", "200", "270", "-70"]));
    for gas in [None, Some(0)] {
        assert_eq!(win(&scene, gas), json!(["0", "200", null, null]));
    }
    // In 2025 a reward had a flat cap, so it is the whole lead over the real winner.
    scene.body["deadline"] = json!("2025-09-01T00:00:00Z");
    assert_eq!(win(&scene, Some(50)), json!(["700", "200", "150", "750"]));
    scene.body["effectiveGasPrice"] = Value::Null;
    assert_eq!(win(&scene, Some(50)), json!(["700", "200", null, null]));
}

#[test]
fn a_win_that_only_the_engine_vouches_for_is_called_so() {
    let mut loose = charging(P, 100, Some(30));
    loose["interactions"][0]["callData"] = json!("0x12345678");
    for side in ["inputs", "outputs"] {
        loose["interactions"][0][side] = json!([]);
    }
    let rows = numbered([row(&auction(P, 100), [loose])]);
    assert!(text(&rows).contains("Only the engine's word backs the prices of 1 win"));
}

fn three_wins_and_one_without_gas() -> Vec<Row> {
    let wins = [(0, 500, Some(100)), (1, 200, Some(100)), (2, 40, Some(100)), (3, 100, None)];
    numbered(wins.map(|(order, fee, gas)| row(&auction(order, 100), [charging(order, fee, gas)])))
}

#[test]
fn a_total_says_what_it_covers_what_loses_money_and_what_rests_on_one_win() {
    let rows = three_wins_and_one_without_gas();
    let earnings = &figures(&rows)["earnings"];
    assert_eq!(
        at(earnings, ["/wins", "/priced", "/without_gas", "/net_wei"]),
        json!([4, 3, 1, "440"])
    );
    assert_eq!(at(earnings, ["/losing_wins", "/losing_wei"]), json!([1, "60"]));
    assert_eq!(earnings["largest"], json!({ "auction_id": 1, "net_wei": "400", "rest_wei": "40" }));
    let text = text(&rows);
    assert!(
        text.contains("on the 3 that can be priced")
            && text.contains("The gas of 1 win is unknown"),
        "{text}"
    );
    assert_eq!(figures(&rows[3..])["earnings"]["net_wei"], Value::Null, "unknown is not zero");
}

#[test]
fn penalties_are_expected_at_the_given_rate_or_else_at_that_of_the_real_wins() {
    let mut rows = three_wins_and_one_without_gas();
    let keys =
        ["/failure_rate/percent", "/failure_rate/basis", "/expected_penalty_wei", "/net_wei"];
    let earnings = |rows: &[Row], rate| {
        let scorecard = scorecard(&saved(rows), |options| options.failure_rate_pct = rate);
        at(&scorecard["solvers"][0]["official"]["earnings"], keys)
    };
    // Each win puts the real winner's score of 100 at stake.
    assert_eq!(earnings(&rows, Some(10.0)), json!([10.0, "given", "30", "410"]));
    rows[0].official.as_mut().unwrap().field.get_mut(&WINNER).unwrap().settled_in_time = 0;
    assert_eq!(earnings(&rows, None), json!([25.0, "field", "75", "365"]));
}

#[test]
fn the_weekly_rate_scales_the_whole_window_and_has_an_interval_around_it() {
    let rows = three_wins_and_one_without_gas();
    let weekly = figures(&rows)["earnings"]["weekly"].take();
    // 200 blocks of two seconds are a 1,512th of a week.
    assert_eq!(weekly["net_wei"], (440 * 1512).to_string());
    let ends =
        [0, 1].map(|end| weekly["interval_wei"][end].as_str().unwrap().parse::<i64>().unwrap());
    assert_eq!(ends, [-180 * 1512, 1200 * 1512], "three draws of the worst win, and of the best");
    let by_id = scorecard(&saved(&rows), |options| options.by_id = true);
    assert_eq!(by_id["solvers"][0]["official"]["earnings"]["weekly"], Value::Null);
}

#[test]
fn earnings_are_given_in_dollars_at_the_auctions_price_of_a_stablecoin() {
    let mut scene = auction(P, 100);
    let usdc = format!("{:#x}", crate::Network::Base.chain().stablecoins[0].token);
    scene.body["tokens"][usdc] = json!({ "referencePrice": "500000000000000000000000000" });
    scene.body["effectiveGasPrice"] = json!("1000000000");
    let rows = numbered([row(&scene, [charging(P, 0, Some(1_000_000))])]);
    assert_eq!(
        at(&figures(&rows)["earnings"], ["/usd_per_native", "/net_usd"]),
        json!(["2000", "-2"])
    );
    assert!(text(&rows).contains("nets -0.001000 ETH (-$2.00)"), "{}", text(&rows));
}

#[test]
fn a_bid_that_loses_by_its_fee_is_ranked_behind_the_winner_everywhere_but_in_the_old_keys() {
    let summary = saved(&numbered([row(&auction(P, 800), [charging(P, 300, Some(1))])]));
    let solver = &scorecard(&summary, |_| ())["solvers"][0];
    let ranks = ["/official/ranks/first", "/official/ranks/median", "/field_rank/rank1_pct"];
    assert_eq!(at(solver, ranks), json!([0, 2, 100.0]));
    let report = summary.report();
    for shown in [flat(report.text(Terminal::default())), report.html()] {
        assert!(shown.contains("0 first") && !shown.contains("125.0%"), "{shown}");
    }
}

#[test]
fn the_page_leads_with_wins_and_earnings_and_opens_each_auction_to_its_bids() {
    let page = saved(&three_wins_and_one_without_gas()).report().html_fragment();
    let parts = ["auctions won by ours", "net earnings", "Charts", "Losses", "Auctions"];
    let places = parts.map(|part| page.find(part).unwrap());
    assert!(places.is_sorted(), "{places:?}");
    assert_eq!(page.matches("<details>").count(), 4);
    assert_eq!(page.matches("really won").count(), 4);
}

#[test]
fn an_engine_that_never_bids_is_not_ready_and_is_told_the_likely_causes() {
    let reason = |edit: fn(&mut Row)| {
        let mut rows = numbered([row(&auction(P, 100), [])]);
        edit(&mut rows[0]);
        let assessment = saved(&rows).report().assessments().remove(0);
        assert_eq!(assessment.verdict, Verdict::NotReady);
        assert!(assessment.reason.starts_with("bid coverage: it never bid"));
        ["no pools", "--clamp-validto"].map(|cause| {
            assert_eq!(assessment.reason.contains(cause), text(&rows).contains(cause));
            assessment.reason.contains(cause)
        })
    };
    assert_eq!(reason(|_| ()), [true, false]);
    assert_eq!(reason(|row| row.body_pools = Some(4)), [false, false]);
    assert_eq!(reason(|row| row.expired_orders_pct = Some(50.0)), [true, true]);
}

#[test]
fn an_engines_own_error_is_no_failure_of_transport_and_its_text_is_kept() {
    let scene = auction(P, 100);
    let declined = in_time(&json!({ "error": { "code": "other", "message": "no route today" } }));
    let refused =
        Answer { latency_ms: 1, body: Err(NoAnswer::Status(422, "missing\n field `x`".into())) };
    let crashed = Answer { latency_ms: 1, body: Ok("thread panicked".into()) };
    let cases = [
        (declined, 0, "no route today"),
        (refused, 1, "missing field `x`"),
        (crashed, 1, "thread panicked"),
    ];
    for (answer, transport, words) in cases {
        let rows = numbered([scene.row(&[answer])]);
        let solver = &scorecard(&saved(&rows), |_| ())["solvers"][0];
        assert_eq!(at(solver, ["/transport", "/official/rejected"]), json!([transport, 0]));
        assert!(text(&rows).contains(words), "{}", text(&rows));
    }
}
