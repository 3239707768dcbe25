//! Real settlements of 2021 to 2025, against an independent decoding of each. None has its record.

use std::collections::BTreeMap;
use std::path::Path;
use std::sync::LazyLock;

use alloy_primitives::{Bytes, U256};
use alloy_sol_types::SolValue;
use cowitness_core::audit::{Row, Scope, Tally};
use cowitness_core::certify::{Certificate, Subject, Verdict, certify};
use cowitness_core::fetch::{Endpoints, Poll, Request, Response, Sources};
use cowitness_core::report::Terminal;
use cowitness_core::runs::{self, Access, Pace, Step};
use serde_json::{Value, json};

const WETH: &str = "0xc02aaa39b223fe8d0a0e5c4f27ead9083c756cc2";

/// A recorded settlement, and its certificate.
struct Real {
    recording: Value,
    certificate: Certificate,
    json: Value,
    text: String,
}

/// By the name of its file.
static HISTORY: LazyLock<BTreeMap<String, Real>> = LazyLock::new(|| {
    let folder = Path::new(env!("REFERENCE_FOLDER")).join("vectors/history");
    let paths = std::fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path());
    let files = paths.filter(|path| path.extension().is_some_and(|it| it == "json"));
    let read = files.filter_map(|path| {
        let recording: Value = serde_json::from_slice(&std::fs::read(&path).unwrap()).unwrap();
        let name = path.file_stem().unwrap().to_str().unwrap().to_owned();
        recording["expected"]["trades"].is_array().then(|| (name, Real::new(recording)))
    });
    read.collect()
});

/// Endpoints for which [`answer`] stands in.
fn sources() -> Sources {
    let mut endpoints = Endpoints::default();
    endpoints.public = false;
    endpoints.rpc_urls = vec!["http://node.invalid".to_owned()];
    endpoints.api_url = Some("http://api.invalid".to_owned());
    endpoints.staging_api_url = Some("http://staging.invalid".to_owned());
    Sources::new(&endpoints).unwrap()
}

impl Real {
    fn new(recording: Value) -> Self {
        let subject: Subject = recording["hash"].as_str().unwrap().parse().unwrap();
        let subject = subject.on(recording["network"].as_str().unwrap().parse().ok()).unwrap();
        let mut session = certify(&sources(), subject);
        let mut now = 1_790_000_000_000;
        let bundle = loop {
            match session.poll(now) {
                Poll::Done(bundle) => break bundle.unwrap(),
                Poll::Send(it) => session.handle(it.id, Ok(answer(&recording, &it)), now),
                Poll::Wait(until) => now = until,
            }
        };
        let certificate = bundle.certificate().clone();
        let json = serde_json::to_value(&certificate).unwrap();
        let text = certificate.to_text(Terminal::default(), true);
        Self { recording, certificate, json, text }
    }

    fn check(&self, id: &str) -> &Value {
        let mut checks = self.json["checks"].as_array().unwrap().iter();
        checks.find(|check| check["check"].as_str().unwrap().starts_with(id)).unwrap()
    }

    /// Each trade's entry in the certificate, and its independent decoding.
    fn trades(&self) -> Vec<(&Value, &Value)> {
        if self.recording["expected"]["succeeded"] == false {
            return Vec::new();
        }
        let entries = self.check("C10.")["orders"].as_array().unwrap();
        let expected = self.recording["expected"]["trades"].as_array().unwrap();
        assert_eq!(entries.len(), expected.len());
        entries.iter().zip(expected).collect()
    }
}

/// What the recording says to a request. Nothing leaves the process.
fn answer(recording: &Value, request: &Request) -> Response {
    let body: Value = serde_json::from_str(request.body.as_deref().unwrap_or("null")).unwrap();
    let mut orders = recording["orders"].as_array().into_iter().flatten();
    let found = if body["method"].is_string() {
        Some(match node_answer(recording, &body) {
            Value::Null => {
                json!({ "id": body["id"], "error": { "code": -32601, "message": "no" } })
            }
            result => json!({ "jsonrpc": "2.0", "id": body["id"], "result": result }),
        })
    } else if request.url.contains("/orders/by_uids") {
        Some(orders.map(|order| json!({ "order": order })).collect())
    } else {
        let path = |order: &Value| format!("/orders/{}", order["uid"].as_str().unwrap());
        orders.find(|order| request.url.ends_with(&path(order))).cloned()
    };
    found.map_or(Response::new(404, ""), |json| Response::new(200, json.to_string()))
}

fn node_answer(recording: &Value, call: &Value) -> Value {
    let first = &call["params"][0];
    match call["method"].as_str().unwrap() {
        "eth_chainId" => json!(format!("{:#x}", recording["chain_id"].as_u64().unwrap())),
        "eth_getTransactionByHash" => recording["tx"].clone(),
        "eth_getTransactionReceipt" => recording["rc"].clone(),
        "debug_traceTransaction" => recording["trace"].clone(),
        "eth_getBlockByNumber" if *first == recording["block"]["number"] => {
            recording["block"].clone()
        }
        "eth_call" => {
            let address = first["to"].as_str().unwrap().to_lowercase();
            let token = &recording["token_list"]["tokens"][address];
            let returned = match first["data"].as_str().unwrap() {
                "0x95d89b41" => token[0].as_str().map(|symbol| symbol.to_owned().abi_encode()),
                "0x313ce567" => token[1].as_u64().map(|decimals| decimals.abi_encode()),
                _ => None,
            };
            json!(returned.map(Bytes::from))
        }
        _ => Value::Null,
    }
}

fn amount(value: &Value) -> U256 {
    value.as_str().unwrap_or_else(|| panic!("{value} is no amount")).parse().unwrap()
}

fn money(entry: &Value, figure: &str) -> U256 {
    amount(&entry["money"][figure]["atoms"])
}

#[test]
#[cfg_attr(not(has_reference), ignore = "needs the reference folder")]
fn every_trade_is_read_exactly_and_nobody_is_accused() {
    assert!(HISTORY.len() >= 32);
    for (name, real) in HISTORY.iter() {
        assert_ne!(real.certificate.overall(), Verdict::Violation, "{name}");
        for (entry, expected) in real.trades() {
            let read = ["uid", "executed_sell", "executed_buy", "fee_atoms", "surplus_atoms"];
            let truth = ["uid", "sold", "bought", "signed_fee_paid", "surplus_over_limit"];
            assert_eq!(read.map(|key| &entry[key]), truth.map(|key| &expected[key]), "{name}");
            assert!(entry["money"]["shortfall"]["atoms"].is_null(), "{name}");
        }
    }
}

#[test]
#[cfg_attr(not(has_reference), ignore = "needs the reference folder")]
fn an_old_trade_is_called_old_even_if_the_node_gives_no_newest_block() {
    for name in ["mainnet-2021-10-0xf7c8d85c", "polygon-2025-12-0x2c8cac57"] {
        assert!(HISTORY[name].certificate.summary().starts_with("As is normal for an old trade"));
    }
}

#[test]
#[cfg_attr(not(has_reference), ignore = "needs the reference folder")]
fn a_signed_fee_is_the_network_fee_and_the_only_one() {
    let trades = HISTORY.values().flat_map(Real::trades);
    let signed: Vec<_> = trades.filter(|(entry, _)| entry["fee_atoms"] != "0").collect();
    assert!(signed.len() > 20);
    for (entry, expected) in signed {
        let [fee, sold, bought] =
            ["signed_fee_paid", "sold", "bought"].map(|it| amount(&expected[it]));
        let fee = if expected["kind"] == "buy" { fee } else { fee * bought / (sold - fee) };
        let figures = ["network_fee", "total_fee", "policy_fees"].map(|it| money(entry, it));
        assert_eq!(figures, [fee, fee, U256::ZERO], "{entry}");
    }
}

#[test]
#[cfg_attr(not(has_reference), ignore = "needs the reference folder")]
fn the_total_fee_is_the_one_that_the_api_booked_and_its_parts_add_up_to_it() {
    let mut compared = 0;
    for (name, real) in HISTORY.iter() {
        for (entry, expected) in real.trades() {
            let total = money(entry, "total_fee");
            if entry["money"]["policy_fees"]["atoms"].is_string() {
                assert_eq!(
                    money(entry, "policy_fees") + money(entry, "network_fee"),
                    total,
                    "{name}"
                );
            }
            let booked =
                &real.recording["expected"]["api_executed_fee"][entry["uid"].as_str().unwrap()];
            if booked.is_null() {
                continue;
            }
            let mut paid = amount(&booked["executedFee"]);
            if booked["executedFeeToken"] != entry["money"]["token"]["address"] {
                paid = paid * amount(&expected["bought"]) / (amount(&expected["sold"]) - paid);
            }
            let slack = paid / U256::from(100_000) + U256::from(16);
            assert!(total.abs_diff(paid) <= slack, "{name}: {total} for {paid}");
            compared += 1;
        }
    }
    assert_eq!(compared, 12);
}

#[test]
#[cfg_attr(not(has_reference), ignore = "needs the reference folder")]
fn no_receipt_says_that_a_trader_kept_everything_unless_no_fee_was_paid() {
    for (name, real) in HISTORY.iter() {
        let trades = real.trades();
        let free = trades.iter().filter(|(entry, _)| {
            ["total_fee", "network_fee"].iter().all(|fee| entry["money"][fee]["atoms"] == "0")
        });
        let is_nothing = |line: &&str| line.split_whitespace().take(3).eq(["All", "fees", "0"]);
        let whole = real.text.lines().filter(is_nothing);
        assert!(whole.count() <= free.count(), "{name}: {}", real.text);
    }
    assert!(HISTORY["mainnet-2024-09-0x7674d6e3"].text.contains("All fees  28.729739 SUSHI"));
}

#[test]
#[cfg_attr(not(has_reference), ignore = "needs the reference folder")]
fn a_limit_without_the_signed_fee_is_not_set_bare_against_an_amount_with_it() {
    let text = &HISTORY["mainnet-2021-10-0xf7c8d85c"].text;
    assert!(text.contains("pay at most 29,881.160622 USDT, plus the signed fee"), "{text}");
    assert!(text.contains("14.781379 USDT for gas, included in the amount sold"), "{text}");
}

#[test]
#[cfg_attr(not(has_reference), ignore = "needs the reference folder")]
fn a_sale_of_the_chains_coin_names_that_coin() {
    assert!(HISTORY["mainnet-2023-06-0x7d20948a"].text.contains("Sold         9.5 ETH"));
    assert!(HISTORY["bnb-2025-10-0x2ef3e173"].text.contains("Sold         0.001 BNB"));
}

#[test]
#[cfg_attr(not(has_reference), ignore = "needs the reference folder")]
fn buffers_count_unwrapping_and_each_balance_once_and_name_their_tokens() {
    let buffer = |name: &str| HISTORY[name].check("C15.");
    // The contract kept the signed fee alone. It had unwrapped the rest, and paid it out.
    let kept = buffer("mainnet-2022-01-0x3dac2080")["detail"].as_str().unwrap();
    assert!(kept.contains("0.0507886304 WETH"), "{kept}");
    assert_eq!(buffer("mainnet-2025-07-0x8f234b8c")["net_deltas"][WETH], "-8170617341583100");

    let untraded = buffer("mainnet-2024-12-0x5871cd5d")["detail"].as_str().unwrap();
    assert!(untraded.contains("0.00859614137 WETH"), "{untraded}");

    let euros = buffer("gnosis-2025-09-0xb26c5209")["net_deltas"].as_object().unwrap();
    assert_eq!(euros.values().filter(|change| *change == "19388035430633313").count(), 1);
}

#[test]
#[cfg_attr(not(has_reference), ignore = "needs the reference folder")]
fn totals_without_any_price_are_given_in_tokens_and_never_as_zero() {
    let mut tally = Tally::default();
    tally.add(&Row::new(&HISTORY["mainnet-2021-10-0xf7c8d85c"].certificate, Scope::Everything));
    let totals = &serde_json::to_value(&tally).unwrap()["totals"]["mainnet"];
    assert!(totals["native"].as_object().unwrap().values().all(Value::is_null), "{totals}");
    assert_eq!(totals["by_token"][0]["atoms"]["surplus"], "254341625");
    let text = tally.to_text(Terminal::default());
    assert!(text.contains("254.341625 USDT") && !text.contains("0 ETH"), "{text}");
    assert!(text.contains("2 trades could not be valued in ETH"), "{text}");
}

/// The report of `cowitness order` on what the recording holds.
fn order_report(recording: &Value, subject: Subject) -> Value {
    let mut run = runs::order::report(&Access::new(&sources(), 60_000, Pace::new(4, 0)), subject);
    let mut now = 1_790_000_000_000;
    loop {
        match run.poll(now) {
            Step::Done(report) => return serde_json::to_value(report.unwrap()).unwrap(),
            Step::Send(request) => run.handle(request.id, Ok(answer(recording, &request))),
            Step::Wait(until) => now = until,
            _ => {}
        }
    }
}

#[test]
#[cfg_attr(not(has_reference), ignore = "needs the reference folder")]
fn real_twap_parts_lead_to_their_twaps_and_no_other_part_is_called_missed() {
    let recording = &HISTORY["mainnet-2024-12-0x5871cd5d"].recording;
    let subject = |text: &Value| text.as_str().unwrap().parse::<Subject>().unwrap();
    let trades = recording["expected"]["trades"].as_array().unwrap();
    let of_fill = |trade: &Value| {
        order_report(
            recording,
            subject(&recording["hash"]).with_order(subject(&trade["uid"])).unwrap(),
        )
    };
    assert!(of_fill(&trades[0])["twap"].is_null());
    for trade in &trades[1..] {
        let report = of_fill(trade);
        assert_eq!([&report["sold"], &report["received"]], [&trade["sold"], &trade["bought"]]);
        assert_eq!(report["twap"]["part_sell_amount"], trade["sold"]);
        assert_eq!(
            [&report["parts"][0]["uid"], &report["parts"][0]["status"]],
            [&trade["uid"], &json!("filled")]
        );
        assert_eq!(report["twap"]["missed"], 0, "the recording does not tell when it began");
    }
    // From the uid alone, the TWAP is read from the API's copy of the signature.
    let report = order_report(recording, subject(&trades[1]["uid"]));
    let twap = &report["twap"];
    assert_eq!(
        json!([twap["parts"], twap["interval_seconds"], twap["unknown"]]),
        json!([5, 384, 4])
    );
    assert_eq!(
        json!([report["received"], report["filled_fraction"]]),
        json!([trades[1]["bought"], 0.2])
    );
    assert_eq!(report["verdict"], "UNCERTAIN", "the recording lists no trades");
}
