//! `payout`, and the fate of a win in `auction`, `audit` and a watch, on a week of the devnet.

use std::collections::BTreeMap;
use std::fs;
use std::io::{BufRead, BufReader, Read, Write};
use std::net::TcpListener;
use std::path::Path;
use std::process::Stdio;
use std::sync::LazyLock;

use alloy_primitives::{Address, I256, U256};
use cowitness_devnet::addresses::{COW, SETTLEMENT, USDC, WETH};
use cowitness_devnet::{Devnet, OrderRequest, Transaction, Week, abi, units};
use serde_json::{Value, json};
use tempfile::tempdir;

use crate::support::command;
use crate::{Ran, each, get, run};

static WEEK: LazyLock<(Devnet, Week)> = LazyLock::new(|| {
    let devnet = Devnet::start_empty().unwrap();
    let week = devnet.play_week().unwrap();
    (devnet, week)
});

const MISSED: [(&str, &str); 4] = [
    ("late", "late"),
    ("reverted", "reverted"),
    ("otherwise", "settled_otherwise"),
    ("never-sent", "never_sent"),
];

fn endpoints(node: &str, api: &str) -> String {
    format!("--network base --rpc-url {node} --api-url {api} --bucket-url {}", WEEK.0.bucket_url)
}

fn sound() -> String {
    endpoints(&WEEK.0.rpc_url, &WEEK.0.api_url)
}

fn payout_via(folder: &Path, flags: &str, endpoints: &str) -> Ran {
    let solver = WEEK.1.solver;
    run(
        folder,
        &format!("cowitness payout --solver {solver} --week 2026-09-24 {flags} {endpoints}"),
    )
}

fn payout(folder: &Path, flags: &str) -> Ran {
    payout_via(folder, flags, &sound())
}

static STATEMENT: LazyLock<Value> = LazyLock::new(|| {
    let ran = payout(tempdir().unwrap().path(), "--json");
    assert_eq!(ran.code, 0, "{}{}", ran.stdout, ran.stderr);
    ran.json()
});

fn wei(value: &Value) -> i128 {
    value.as_str().unwrap_or_else(|| panic!("{value} is no amount")).parse().unwrap()
}

fn small(amount: impl ToString) -> i128 {
    amount.to_string().parse().unwrap()
}

/// A server on loopback that answers each request with what `answer` makes of its path and body.
fn serve(answer: impl Fn(&str, &[u8]) -> (u16, Vec<u8>) + Send + 'static) -> String {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let url = format!("http://{}", listener.local_addr().unwrap());
    std::thread::spawn(move || {
        for stream in listener.incoming().flatten() {
            let mut reader = BufReader::new(&stream);
            let lines = reader.by_ref().lines().map_while(Result::ok);
            let head: Vec<String> = lines.take_while(|line| !line.is_empty()).collect();
            let length = head
                .iter()
                .find_map(|it| it.to_lowercase().strip_prefix("content-length: ")?.parse().ok());
            let mut body = vec![0; length.unwrap_or(0)];
            let Some(path) = head.first().and_then(|line| line.split(' ').nth(1)) else { continue };
            drop(reader.read_exact(&mut body));
            let (status, reply) = answer(path, &body);
            let head = format!(
                "HTTP/1.1 {status} \r\ncontent-length: {}\r\nconnection: close\r\n\r\n",
                reply.len()
            );
            drop((&stream).write_all(&[head.into_bytes(), reply].concat()));
        }
    });
    url
}

/// The week's API, which answers with `status` for the paths that `is_hit`.
fn api_failing(status: u16, is_hit: impl Fn(&str) -> bool + Send + 'static) -> String {
    let config = ureq::Agent::config_builder().proxy(None).http_status_as_error(false);
    let agent: ureq::Agent = config.build().into();
    serve(move |path, body| {
        if is_hit(path) {
            return (status, Vec::new());
        }
        let url = format!("{}{path}", WEEK.0.api_url);
        let reply = if body.is_empty() {
            agent.get(url).call()
        } else {
            agent.post(url).content_type("application/json").send(body)
        };
        let mut reply = reply.unwrap();
        (reply.status().as_u16(), reply.body_mut().read_to_vec().unwrap())
    })
}

#[test]
fn the_statement_equals_what_balances_and_receipts_show() {
    let (week, statement) = (&WEEK.1, &*STATEMENT);
    let rows = statement["auctions"].as_array().unwrap().iter();
    let rewards: BTreeMap<_, _> =
        rows.map(|row| (row["auction_id"].as_u64().unwrap(), wei(&row["reward_wei"]))).collect();
    let expected = week.rewards.iter().map(|(name, reward)| (week.auctions[name], small(reward)));
    assert_eq!(rewards, expected.collect());
    assert_eq!(statement["wins"], 13);
    assert_eq!(
        wei(&statement["performance_wei"]),
        small(week.rewards.values().copied().sum::<I256>())
    );
    assert!(wei(&statement["consistency_wei"]).abs_diff(small(week.consistency)) <= 1);
    assert_eq!(wei(&statement["gas_wei"]), small(week.gas));
    let (fees, slippage) = (wei(&statement["network_fees_wei"]), wei(&statement["slippage_wei"]));
    assert_eq!(fees + slippage, small(week.left_in_contract));
    // A price holds a fee only to an atom of either token. One of USDC is 4·10^8 wei.
    assert!(fees.abs_diff(small(week.network_fees)) < 10 * 2 * 410_000_000);
    let income = ["performance_wei", "consistency_wei"].map(|key| wei(&statement[key]));
    assert_eq!(
        wei(&statement["profit_wei"]),
        income[0] + income[1] + fees + slippage - small(week.gas)
    );

    let row = |list: &str, name: &str| {
        let mut rows = statement[list].as_array().unwrap().iter();
        rows.find(|row| row["auction_id"] == week.auctions[name]).unwrap().clone()
    };
    assert_eq!(row("auctions", "capped")["reward_wei"], row("auctions", "capped")["upper_cap_wei"]);
    assert_eq!(
        row("auctions", "uncapped")["reward_wei"],
        row("auctions", "uncapped")["uncapped_wei"]
    );
    let slipped =
        ["gain", "loss"].map(|name| wei(&row("transactions", name)["slippage_wei"]).signum());
    assert_eq!(slipped, [1, -1]);
    // The 900 DAI that CoW withdrew are worth over 10^17 wei.
    assert!(wei(&row("transactions", "withdrawal")["slippage_wei"]).abs() < 10_i128.pow(13));
}

#[test]
fn each_missed_win_has_its_cause_and_each_line_its_basis() {
    let (week, statement) = (&WEEK.1, &*STATEMENT);
    let missed = &statement["missed"];
    assert_eq!(each(missed, "/auction_id"), json!(MISSED.map(|(name, _)| week.auctions[name])));
    assert_eq!(each(missed, "/why"), json!(MISSED.map(|(_, why)| why)));
    assert_eq!(
        each(missed, "/penalty_wei"),
        json!(MISSED.map(|(name, _)| (-week.rewards[name]).to_string()))
    );
    assert_eq!(missed[1]["tx_hash"], json!(week.transactions["reverted"]));
    assert!(missed[1]["detail"].as_str().unwrap().contains("limit price not respected"));
    let bases = [
        "exact",
        "exact",
        "estimated",
        "exact",
        "estimated",
        "exact",
        "not_public",
        "not_public",
        "estimated",
    ];
    assert_eq!(each(&statement["lines"], "/basis"), json!(bases));
    assert_eq!(
        [&statement["due_cow"], &statement["service_fee_wei"], &statement["quote_cow"]],
        [&Value::Null; 3]
    );
}

#[test]
fn shards_merge_into_the_whole_and_a_saved_statement_takes_new_terms() {
    let folder = tempdir().unwrap();
    let merge = |flags: &str| run(folder.path(), &format!("cowitness payout --merge {flags}"));
    for shard in 1..=3 {
        assert_eq!(payout(folder.path(), &format!("--shard {shard}/3 --out {shard}.json")).code, 0);
    }
    assert_eq!(merge("3.json 1.json 2.json --json --out all.json").json(), *STATEMENT);
    let holed = merge("1.json 3.json");
    assert!(
        holed.code == 3 && holed.stdout.contains("in none of the statements"),
        "{}",
        holed.stdout
    );
    merge("1.json all.json").assert_refused("would count twice");

    let priced = merge(
        "all.json --cow-rate 100000 --service-fee 15% --json --csv week.csv --html week.html",
    )
    .json();
    let rewards = wei(&priced["performance_wei"]) + wei(&priced["consistency_wei"]);
    assert_eq!(wei(&priced["service_fee_wei"]), rewards - rewards * 85 / 100);
    let owed = wei(&priced["network_fees_wei"]) + wei(&priced["slippage_wei"]);
    assert_eq!(wei(&priced["due_native_wei"]), owed.max(0));
    let in_cow = (rewards * 85 / 100 + owed.min(0)) * 100_000;
    assert!(wei(&priced["due_cow"]).abs_diff(in_cow) <= 200_000);
    let read = |name| fs::read_to_string(folder.path().join(name)).unwrap();
    // A header, thirteen auctions and the cancellation.
    assert_eq!(read("week.csv").lines().count(), 15);
    for text in ["<svg", "2026-09-24", "Worst penalties", "Worst slippage", "USDC"] {
        assert!(read("week.html").contains(text), "{text}");
    }
}

#[test]
fn a_record_that_cannot_be_had_is_a_named_gap_until_it_can() {
    let folder = tempdir().unwrap();
    let node = &WEEK.0.rpc_url;
    // A missing record shows only by the transaction that names it.
    for (name, status) in [("never-sent", 403), ("capped", 404), ("reverted", 404)] {
        let id = WEEK.1.auctions[name];
        let api = api_failing(status, move |path| path.ends_with(&id.to_string()));
        let flags = format!("--json --cache-dir {name}");
        let ran = payout_via(folder.path(), &flags, &endpoints(node, &api));
        assert_eq!((ran.code, each(&ran.json()["gaps"], "/auction_id")), (3, json!([id])));
        assert_eq!(payout(folder.path(), &flags).json(), *STATEMENT);
        let without_api = endpoints(node, &api_failing(403, |_| true));
        assert_eq!(payout_via(folder.path(), &flags, &without_api).json(), *STATEMENT);
    }
    let ran = payout_via(folder.path(), "--json", &endpoints(node, &api_failing(403, |_| true)));
    assert_eq!((ran.code, &ran.json()["performance_wei"]), (3, &Value::Null));
}

#[test]
fn a_node_without_traces_and_an_api_without_bulk_orders_give_the_same() {
    let api = api_failing(404, |path| path.ends_with("by_uids"));
    let ran = payout_via(
        tempdir().unwrap().path(),
        "--json",
        &endpoints(&WEEK.0.traceless_rpc_url, &api),
    );
    for key in ["performance_wei", "consistency_wei", "slippage_wei", "gas_wei"] {
        assert_eq!(ran.json()[key], STATEMENT[key], "{key}");
    }
}

fn auction(folder: &Path, flags: &str) -> Ran {
    run(folder, &format!("cowitness auction {flags}"))
}

#[test]
fn auction_and_audit_agree_with_the_statement() {
    let (week, folder) = (&WEEK.1, tempdir().unwrap());
    for (name, fate) in MISSED.into_iter().chain([("unlinked", "on_time"), ("capped", "on_time")]) {
        let report =
            auction(folder.path(), &format!("{} --json {}", week.auctions[name], sound())).json();
        assert_eq!(report["bids"][0]["landing"]["fate"], fate);
        assert_eq!(wei(&report["rewards"][0]["reward"]), small(week.rewards[name]), "{name}");
    }
    let blocks = format!("--from-block {} --to-block {}", week.blocks.0, week.blocks.1);
    let ran = run(
        folder.path(),
        &format!("cowitness audit --solver {} {blocks} --json {}", week.solver, sound()),
    );
    let summary: Value = serde_json::from_str(ran.stdout.lines().last().unwrap()).unwrap();
    for key in ["/auction_id", "/why", "/penalty_wei"] {
        let all = each(&STATEMENT["missed"], key);
        assert_eq!(each(&summary["unsettled_wins"], key), json!(all.as_array().unwrap()[1..]));
    }
}

#[test]
fn a_backtest_agrees_with_the_statement_on_each_win() {
    let (week, folder) = (&WEEK.1, tempdir().unwrap());
    let ids: Vec<_> = week.auctions.values().map(u64::to_string).collect();
    let line = format!(
        "cowitness backtest --auction-id {} --compete --json-out rows.jsonl --quiet {}",
        ids.join(","),
        sound().replace("--network", "--chain")
    );
    let ran = run(folder.path(), &line);
    assert_eq!(ran.code, 0, "{}", ran.stderr);
    let rows = fs::read_to_string(folder.path().join("rows.jsonl")).unwrap();
    let rows: Vec<Value> = rows.lines().map(|line| serde_json::from_str(line).unwrap()).collect();
    for won in STATEMENT["auctions"].as_array().unwrap() {
        let row = rows.iter().find(|row| row["auction_id"] == won["auction_id"]).unwrap();
        let standing = &row["official"]["field"][format!("{:#x}", week.solver)];
        let fate = won["wins"][0]["fate"].as_str().unwrap();
        assert_eq!(standing["orders_won"], 1, "{fate}");
        assert_eq!(standing["settled_in_time"] == 1, fate == "on_time", "{fate}");
        let has_traded = !row["winner_txs"].as_array().unwrap().is_empty();
        assert_eq!(has_traded, !["reverted", "never_sent"].contains(&fate), "{fate}");
    }
}

#[test]
fn a_record_saved_before_its_win_landed_reads_as_settled_and_a_faulty_node_costs_nothing() {
    let ((devnet, week), folder) = (&*WEEK, tempdir().unwrap());
    let url =
        format!("{}/base/api/v2/solver_competition/{}", devnet.api_url, week.auctions["capped"]);
    let mut record: Value = serde_json::from_slice(&get(&url)).unwrap();
    record["transactionHashes"] = json!([]);
    record["solutions"][1]["txHash"] = Value::Null;
    fs::write(folder.path().join("early.json"), record.to_string()).unwrap();
    fs::write(
        folder.path().join("names.json"),
        json!({ week.solver.to_string(): "Otter" }).to_string(),
    )
    .unwrap();
    let via = |node: &str, flags: &str| {
        auction(
            folder.path(),
            &format!("--record early.json {flags} {}", endpoints(node, &devnet.api_url)),
        )
    };

    let report = via(&devnet.rpc_url, "--json").json();
    assert_eq!(report["bids"][0]["landing"]["tx_hash"], json!(week.transactions["capped"]));
    assert_eq!(wei(&report["rewards"][0]["reward"]), small(week.rewards["capped"]));
    let named =
        via(&devnet.rpc_url, &format!("--solver-map names.json --self-address {}", week.solver));
    assert_eq!(
        (named.stdout.matches("Otter").count(), named.stdout.matches("YOU").count()),
        (2, 2)
    );

    let report = via(&serve(|_, _| (401, Vec::new())), "--json").json();
    assert_eq!(
        (&report["bids"][0]["landing"]["status"], &report["rewards"][0]["reward"]),
        (&json!("unknown"), &Value::Null)
    );
    assert!(report["node_fault"].as_str().unwrap().contains("401"));
    via(&serve(|_, _| (200, br#"{"result":"0x64"}"#.to_vec())), "")
        .assert_refused("the node is on chain 100");
}

#[test]
fn a_watch_alerts_on_what_costs_a_team_money() {
    let (week, folder) = (&WEEK.1, tempdir().unwrap());
    let (sender, alerts) = std::sync::mpsc::channel();
    let hook = serve(move |_, body| {
        drop(sender.send(serde_json::from_slice::<Value>(body).unwrap()));
        (200, Vec::new())
    });
    let team = format!("--solver {} --solver {}", Address::repeat_byte(7), week.solver);
    let line = format!(
        "cowitness audit {team} --watch --from-block {} --interval 0.05 --webhook {hook} --alert-on unsettled,late,slippage:0.001,silent:1d {}",
        week.blocks.0,
        sound()
    );
    let mut watch =
        command(folder.path(), &line).stdout(Stdio::null()).stderr(Stdio::null()).spawn().unwrap();
    let next = |_| alerts.recv_timeout(std::time::Duration::from_secs(90)).ok();
    let alerts: Value = (0..6).map_while(next).collect();
    watch.kill().unwrap();
    watch.wait().unwrap();
    assert_eq!(
        each(&alerts, "/kind"),
        json!(["slippage", "missed", "missed", "missed", "missed", "silent"])
    );
    let names = ["loss", "late", "reverted", "otherwise", "never-sent", "never-sent"];
    assert_eq!(each(&alerts, "/auction_id"), json!(names.map(|name| week.auctions[name])));
    let sentence = alerts[2]["text"].as_str().unwrap();
    let link = format!("https://basescan.org/tx/{}", week.transactions["reverted"]);
    for part in
        [&week.auctions["reverted"].to_string(), "limit price", "Penalty: 0.000280 ETH", &link]
    {
        assert!(sentence.contains(part), "{sentence}");
    }
}

#[test]
fn a_win_that_another_sent_or_that_settled_nothing_is_missed_and_a_payment_and_a_watch_follow() {
    let (devnet, folder) = (Devnet::start_empty().unwrap(), tempdir().unwrap());
    let trader = devnet.trader("wren").unwrap();
    let [solver, stranger] = ["otter", "stoat"].map(|name| devnet.solver(name).unwrap());
    let flags = format!("--json --rpc-url {} --api-url {}", devnet.rpc_url, devnet.api_url);
    let first_block = devnet.node.head().unwrap().0;
    for (sender, is_empty) in [(&stranger, false), (&solver, true)] {
        let order =
            devnet.place_order(OrderRequest::sell(&trader, units(1.0, 18), WETH, USDC)).unwrap();
        let won = devnet.bid(solver.address, &[(&order, order.amount())], 0).unwrap();
        let held = devnet.publish_auction(vec![order], vec![won.clone()]).unwrap();
        let mut sent = won.clone();
        sent.fills.retain(|_| !is_empty);
        let call = Transaction::new(SETTLEMENT, devnet.settle_call(&sent, held.id));
        devnet
            .link_unchecked(
                &held,
                &won,
                devnet.node.execute(sender, &call).unwrap().transaction_hash,
            )
            .unwrap();
        let report = auction(folder.path(), &format!("{} {flags}", held.id)).json();
        let (landing, reward) = (&report["bids"][0]["landing"], &report["rewards"][0]);
        assert_eq!(
            (&landing["fate"], &reward["reward"]),
            (&json!("settled_otherwise"), &json!("0"))
        );
        assert_eq!(reward["missed_score"], report["bids"][0]["reported_score"]);
        assert_eq!(landing["settled_by"], json!((!is_empty).then_some(stranger.address)));
    }

    let target = Address::repeat_byte(9);
    devnet.market.mint(COW, trader.address, units(50.0, 18)).unwrap();
    let cow = Transaction::call(COW, abi::transferCall { to: target, amount: units(50.0, 18) });
    let coin =
        Transaction { value: U256::from(777), ..Transaction::new(solver.address, Vec::new()) };
    let [cow, coin] =
        [cow, coin].map(|tx| devnet.node.execute(&trader, &tx).unwrap().transaction_hash);
    let paid = format!("--payment {cow} --payment {coin} --reward-target {target}");
    let line = format!(
        "cowitness payout --solver {} --from-block {first_block} {paid} {flags}",
        solver.address
    );
    let statement = run(folder.path(), &line).json();
    assert_eq!(wei(&statement["payment"]["paid_cow"]), 50 * 10_i128.pow(18));
    assert_eq!(
        wei(&statement["paid_less_due"]["native_wei"]),
        777 - wei(&statement["due_native_wei"])
    );

    let last_block = devnet.node.head().unwrap().0 + 5;
    let line = format!("{line} --to-block {last_block} --cache-dir cache");
    let mut watch = command(folder.path(), &format!("{line} --watch --interval 0.05"));
    let mut watch = watch.stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
    let mut notes = BufReader::new(watch.stderr.take().unwrap()).lines().map_while(Result::ok);
    assert!(notes.any(|note| note.starts_with("watching")));
    devnet.node.mine_to(last_block + 29).unwrap();
    assert!(notes.any(|note| note.starts_with("read ")), "it fills the cache before the end");
    devnet.node.mine_to(last_block + 30).unwrap();
    let watched = Ran::from(watch.wait_with_output().unwrap());
    assert_eq!(watched.json(), run(folder.path(), &line).json());
}
