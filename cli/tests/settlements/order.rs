//! `cowitness order`: whole orders, TWAPs, and orders that did not fill.

use alloy_primitives::U256;
use cowitness_devnet::addresses::{DAI, USDC, WETH};
use cowitness_devnet::{Devnet, Order, OrderRequest, Signing, Transaction, abi, units};
use serde_json::{Value, json};

use crate::relay::{Act, Relay};
use crate::support::Ran;
use crate::{DEVNET, Desk, endpoints, tx};

fn order(devnet: &Devnet, words: impl std::fmt::Display) -> Ran {
    Desk::new().run(&format!("cowitness order {words} {}", endpoints(devnet)))
}

fn report(devnet: &Devnet, subject: impl std::fmt::Display) -> Value {
    order(devnet, format!("{subject} --json")).json()
}

/// The report when `decide` stands before every endpoint.
fn report_behind(
    devnet: &Devnet,
    subject: impl std::fmt::Display,
    decide: impl Fn(&str, &str) -> Act + Send + Sync + 'static,
) -> Value {
    let flags = Relay::start(devnet, decide).divert(&endpoints(devnet));
    Desk::new().run(&format!("cowitness order {subject} --json {flags}")).json()
}

fn reply(json: &Value) -> Act {
    Act::Reply(200, json.to_string().into())
}

fn node_refusal(message: &str) -> Act {
    reply(&json!({ "jsonrpc": "2.0", "id": 1, "error": { "code": -32000, "message": message } }))
}

/// What the production API serves at `path`.
fn served(path: &str) -> Value {
    let request = ureq::get(format!("{}/base/api/{path}", DEVNET.api_url)).config().proxy(None);
    let text = request.build().call().unwrap().body_mut().read_to_string().unwrap();
    serde_json::from_str(&text).unwrap()
}

/// The text as one line, so that wrapping hides no sentence.
pub(crate) fn unwrapped(ran: &Ran) -> String {
    ran.stdout.split_whitespace().collect::<Vec<_>>().join(" ")
}

fn column(list: &Value, key: &str) -> Value {
    list.as_array().unwrap().iter().map(|item| item[key].clone()).collect()
}

fn causes(report: &Value) -> Value {
    column(&report["unfilled_causes"], "cause")
}

fn number(amount: &Value) -> f64 {
    amount.as_str().unwrap().parse().unwrap()
}

#[test]
fn an_order_filled_in_parts_is_one_thing_with_exact_totals() {
    let fills = ["partial-fill-1", "partial-fill-2"].map(|name| DEVNET.scenario(name));
    let trades = fills.map(|scenario| &scenario.trades[0]);
    let whole = report(&DEVNET, trades[0].uid);
    assert_eq!([&whole["status"], &whole["verdict"]], ["fulfilled", "PASS"]);
    assert_eq!(column(&whole["fills"], "tx_hash"), json!(fills.map(|it| it.tx)));
    assert_eq!(
        column(&whole["fills"], "received"),
        json!(trades.map(|it| it.received.to_string()))
    );
    let received = trades[0].received + trades[1].received;
    assert_eq!(
        [&whole["sold"], &whole["received"]],
        [&units(4.0, 18).to_string(), &received.to_string()]
    );
    assert_eq!([&whole["filled_fraction"], &whole["unfilled_reason"]], [&json!(1.0), &Value::Null]);
    assert!((number(&whole["average_price"]) - f64::from(received) / 4e6).abs() < 1e-3);
    let charged = f64::from(trades[0].protocol_fee + trades[1].protocol_fee);
    assert!((number(&whole["totals"]["protocol_fee"]["atoms"]) - charged).abs() <= 4.0);
    assert_eq!(whole["totals"]["total_fee"]["fills"], 2);
    assert_eq!(report(&DEVNET, fills[0].tx), whole, "a fill leads to its whole order");

    let saved = cowitness_core::order::Report::from_json(&whole.to_string()).unwrap();
    assert_eq!(serde_json::to_value(saved).unwrap(), whole);
}

#[test]
fn a_short_fill_says_what_it_cost_and_what_to_do() {
    let ran = order(&DEVNET, DEVNET.scenario("short-of-bid").order_uids[0]);
    assert_eq!(ran.code, 1);
    for words in ["got a worse price than was promised, which cost", "forum.cow.fi", "--bundle"] {
        assert!(unwrapped(&ran).contains(words), "{words}: {}", ran.stdout);
    }
}

#[test]
fn a_subject_that_names_no_single_order_is_refused_with_the_choice() {
    let uid = DEVNET.scenario("extra-order").order_uids[1].to_string();
    order(&DEVNET, tx("extra-order")).assert_refused(&uid);
    assert_eq!(report(&DEVNET, format!("{} --order {uid}", tx("extra-order")))["uid"], uid);
    order(&DEVNET, tx("empty-settlement")).assert_refused("neither places nor fills");
    order(&DEVNET, format!("0x{}", "1".repeat(112))).assert_refused("has no such order");
    order(&DEVNET, format!("{uid} --network gnosis")).assert_refused("the node serves chain 8453");
}

#[test]
fn without_a_node_the_amounts_rest_on_the_api_and_nothing_passes() {
    let trade = &DEVNET.scenario("direct").trades[0];
    let line =
        format!("cowitness order {} --network base --json --api-url {}", trade.uid, DEVNET.api_url);
    let ran = Desk::new().run(&line);
    let report = ran.json();
    assert_eq!((ran.code, &report["received"]), (2, &json!(trade.received.to_string())));
    assert!(report["fills"][0]["verdict"].is_null() && report["totals"]["total_fee"].is_null());
}

#[test]
fn an_api_that_lags_or_errs_never_makes_a_filled_order_look_unfilled_or_sound() {
    let trade = &DEVNET.scenario("direct").trades[0];
    let uid = trade.uid;
    let with = |order: Value, trades: Value| {
        report_behind(&DEVNET, uid, move |path, _| match path {
            _ if path.ends_with(&format!("/orders/{uid}")) => reply(&order),
            _ if path.contains("/trades?") => reply(&trades),
            _ => Act::Forward,
        })
    };
    let listed = served(&format!("v1/orders/{uid}"));
    let unlisted = with(listed.clone(), json!([]));
    assert_eq!([&unlisted["status"], &unlisted["verdict"]], ["fulfilled", "UNCERTAIN"]);
    assert_eq!(unlisted["received"], trade.received.to_string());

    let mut stale = listed.clone();
    stale["status"] = json!("open");
    (stale["executedSellAmount"], stale["executedBuyAmount"]) = (json!("0"), json!("0"));
    let lagging = with(stale, json!([]));
    assert_eq!([&lagging["status"], &lagging["verdict"]], ["fulfilled", "UNCERTAIN"]);
    assert!(lagging["received"].is_null() && lagging["unfilled_reason"].is_null(), "{lagging:#}");

    let mut trades = served(&format!("v2/trades?orderUid={uid}"));
    let mut foreign = trades[0].clone();
    foreign["txHash"] = json!(tx("buy-order"));
    let repeated = trades[0].clone();
    trades.as_array_mut().unwrap().extend([foreign, repeated]);
    let padded = with(listed, trades);
    assert_eq!(column(&padded["fills"], "tx_hash"), json!([tx("direct")]));
    assert_eq!(
        [&padded["received"], &padded["verdict"]],
        [&trade.received.to_string(), "UNCERTAIN"]
    );
}

#[test]
fn solvers_get_their_public_names_unless_the_map_has_others() {
    let scenario = DEVNET.scenario("direct");
    let solver =
        json!({ "data": { "attributes": { "solverId": "otter", "displayName": "Otter" } } });
    let page =
        json!({ "data": [{ "attributes": { "address": scenario.sender, "solver": solver } }] });
    let list = Relay::start(&DEVNET, move |_, _| reply(&page));
    let desk = Desk::new();
    desk.write("map.json", json!({ scenario.sender.to_string(): "Ours" }).to_string());
    for (flag, name) in [("", "Otter"), ("--solver-map map.json", "Ours")] {
        let line = format!(
            "cowitness order {} --json --solver-list-url {} {flag}",
            scenario.tx, list.origin
        );
        assert_eq!(desk.on_devnet(&line).json()["fills"][0]["solver_name"], name);
    }
}

#[test]
fn a_transaction_that_placed_an_order_leads_to_it() {
    for name in ["presign", "eth-flow"] {
        let scenario = DEVNET.scenario(name);
        let before = json!([format!("{:#x}", scenario.block - 1), false]);
        let placing = &DEVNET.node.rpc("eth_getBlockByNumber", before).unwrap()["transactions"][0];
        assert_eq!(
            report(&DEVNET, placing.as_str().unwrap())["uid"],
            json!(scenario.order_uids[0]),
            "{name}"
        );
    }
}

#[test]
fn a_win_that_reverted_or_left_the_order_out_is_named_as_the_cause() {
    for (name, words) in [("reverted", "reverted"), ("empty-settlement", "left this order out")] {
        let scenario = DEVNET.scenario(name);
        let record = served(&format!("v2/solver_competition/{}", scenario.auction_id.unwrap()));
        let report = report(&DEVNET, record["auction"]["orders"][0].as_str().unwrap());
        assert_eq!(causes(&report), json!(["settlement_failed"]), "{report:#}");
        let reason = report["unfilled_reason"].as_str().unwrap();
        assert!(reason.contains(&format!("{} {words}", scenario.tx)), "{reason}");
    }
}

#[test]
fn each_unfilled_order_gets_its_own_reason() {
    let devnet = &Devnet::start_empty().unwrap();
    let [ada, poor, wary] = ["ada", "poor", "wary"].map(|name| devnet.node.account(name).unwrap());
    devnet.trader("ada").unwrap();
    let solver = devnet.solver("otter").unwrap();
    let sale = |trader| OrderRequest::sell(trader, units(1_000.0, 6), USDC, WETH);
    let place = |request| devnet.place_order(request).unwrap();
    let relayer = cowitness_devnet::Environment::Production.vault_relayer();
    let approval = abi::approveCall { spender: relayer, amount: U256::MAX };
    devnet.node.execute(&poor, &Transaction::call(USDC, approval)).unwrap();
    devnet.market.mint(USDC, wary.address, units(5_000.0, 6)).unwrap();
    let deposit = |ether| OrderRequest {
        signing: Signing::EthFlow,
        slippage_bps: -1_000,
        ..OrderRequest::sell(&ada, units(ether, 18), WETH, DAI)
    };

    let unsigned = devnet.place_unsigned(sale(&ada)).unwrap();
    let [unfunded, unapproved, cancelled, sound] =
        [&poor, &wary, &ada, &ada].map(|it| place(sale(it)));
    let greedy = place(OrderRequest { slippage_bps: -1_500, ..sale(&ada) });
    let half = place(OrderRequest { partially_fillable: true, ..sale(&ada) });
    let [refunded, forgotten] = [place(deposit(1.0)), place(deposit(2.0))];
    devnet.cancel_order(&cancelled);
    devnet.fill(&solver, &half, units(400.0, 6)).unwrap();
    devnet.publish_auction(vec![greedy.clone(), sound.clone()], Vec::new()).unwrap();

    let state = |order: &Order| {
        let report = report(devnet, order.uid);
        json!([report["status"], causes(&report)])
    };
    assert_eq!(state(&unsigned), json!(["presignaturePending", ["never_signed"]]));
    assert_eq!(state(&unfunded), json!(["open", ["no_balance"]]));
    assert_eq!(state(&unapproved), json!(["open", ["no_approval"]]));
    assert_eq!(state(&cancelled), json!(["cancelled", ["cancelled"]]));
    assert_eq!(state(&sound), json!(["open", ["no_bid"]]));
    let far = order(devnet, greedy.uid);
    assert!(far.code == 0 && unwrapped(&far).contains("Its limit asked for 14."), "{}", far.stdout);

    let jilted = place(sale(&ada));
    let bid = devnet.bid(solver.address, &[(&jilted, jilted.amount())], 0).unwrap();
    devnet.publish_auction(vec![jilted.clone()], vec![bid]).unwrap();
    assert_eq!(state(&jilted), json!(["open", ["unknown"]]), "its win may still land");

    devnet.let_expire(&jilted).unwrap();
    assert_eq!(state(&jilted), json!(["expired", ["settlement_failed"]]));
    let refund = devnet.refund(&refunded).unwrap();
    let pruned = report_behind(devnet, unfunded.uid, |_, body| {
        let is_of_the_past = body.contains("eth_call") && !body.contains("latest");
        if is_of_the_past { node_refusal("missing trie node") } else { Act::Forward }
    });
    assert!(pruned["unfilled_reason"].as_str().unwrap().starts_with("Today the"), "{pruned:#}");
    // What a wallet holds afterwards says nothing about the order.
    devnet.market.mint(USDC, poor.address, units(5_000.0, 6)).unwrap();
    assert_eq!(state(&unfunded), json!(["expired", ["no_balance"]]));
    assert_eq!(state(&unsigned), json!(["expired", ["never_signed"]]));
    let rest = report(devnet, half.uid);
    assert_eq!(json!([rest["status"], rest["filled_fraction"]]), json!(["expired", 0.4]));
    let repaid = report(devnet, refunded.uid);
    assert_eq!(causes(&repaid), json!(["refunded", "limit_off_market"]));
    assert!(
        repaid["unfilled_reason"]
            .as_str()
            .unwrap()
            .contains(&format!("1 ETH was refunded in transaction {refund}"))
    );
    assert!(unwrapped(&order(devnet, forgotten.uid)).contains("2 ETH has not been paid back"));

    devnet.take_requests();
    let _ = report(devnet, sound.uid);
    let requests = devnet.take_requests();
    assert!(requests.iter().filter(|it| it.path.contains("solver_competition")).count() <= 51);
}

#[test]
fn a_twap_is_one_thing_from_any_part_or_its_creation() {
    let devnet = &Devnet::start_empty().unwrap();
    let (ada, solver) = (devnet.trader("ada").unwrap(), devnet.solver("otter").unwrap());
    let size = units(1_000.0, 6);
    let part = OrderRequest { slippage_bps: 300, ..OrderRequest::sell(&ada, size, USDC, WETH) };
    let twap = devnet.create_twap(part, 6, 600, units(2_000.0, 6)).unwrap();
    let post = |index| devnet.post_part(&twap, index).unwrap();
    let first = devnet.fill(&solver, &post(0), size).unwrap();
    let third = devnet.fill(&solver, &post(2), size).unwrap();
    post(3);
    post(4);

    let whole = report(devnet, twap.creation);
    let states = ["filled", "missed", "filled", "missed", "open", "to_come"];
    assert_eq!(column(&whole["parts"], "status"), json!(states), "{whole:#}");
    assert_eq!(
        column(&whole["parts"], "uid"),
        twap.parts.iter().map(|it| json!(it.uid)).collect::<Value>()
    );
    assert_eq!(whole["received"], (first.received + third.received).to_string());
    assert_eq!(
        json!([whole["status"], whole["sold"], whole["verdict"]]),
        json!(["open", "2000000000", "PASS"])
    );
    assert_eq!(whole["filled_fraction"], 1.0 / 3.0);
    assert_eq!(causes(&whole), json!(["no_balance"]));
    for index in [1, 2, 5] {
        assert_eq!(
            report(devnet, twap.parts[index].uid)["parts"],
            whole["parts"],
            "from part {index}"
        );
    }
    assert!(order(devnet, twap.creation).stdout.contains("2 filled, 2 missed, 1 open, 1 to come"));

    devnet.remove_twap(&twap).unwrap();
    let removed = report(devnet, twap.parts[2].uid);
    let states = ["filled", "missed", "filled", "missed", "cancelled", "cancelled"];
    assert_eq!(
        json!([removed["status"], column(&removed["parts"], "status")]),
        json!(["cancelled", states])
    );
    assert_eq!(column(&removed["parts"], "number"), json!([1, 2, 3, 4, 5, 6]));

    // Neither a search of all blocks nor the bulk route is to be had everywhere.
    let sparing = |path: &str, body: &str| match path {
        _ if body.contains("eth_getLogs") => node_refusal("block range is too wide"),
        _ if path.ends_with("by_uids") => Act::Reply(404, Vec::new()),
        _ => Act::Forward,
    };
    let startless = report_behind(devnet, twap.parts[2].uid, sparing);
    assert_eq!(column(&startless["parts"], "status"), json!(states[..5]));
    assert_eq!(
        json!([startless["parts"][0]["number"], startless["twap"]["unknown"]]),
        json!([null, 1])
    );
    assert_eq!(report_behind(devnet, twap.creation, sparing)["parts"], removed["parts"]);
}
