//! A treasury's quarter and a partner's fees: several wallets on two chains, over dates.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::sync::LazyLock;
use std::sync::atomic::{AtomicUsize, Ordering};

use alloy_primitives::utils::parse_units;
use alloy_primitives::{Address, I256, U256};
use cowitness_devnet::addresses::WETH;
use cowitness_devnet::{Chain, Quarter, TrueFill};
use serde_json::{Value, json};

use crate::relay::{Act, Relay};
use crate::totals::csv_rows;
use crate::{Desk, json_lines};

pub(crate) static QUARTER: LazyLock<Quarter> = LazyLock::new(|| Quarter::play().unwrap());

type LedgerRow = BTreeMap<String, String>;

pub(crate) fn nodes() -> String {
    format!("--rpc-url {} --rpc-url {}", QUARTER.base.rpc_url, QUARTER.ink.rpc_url)
}

fn dates() -> String {
    format!("--since {} --until {}", Quarter::SINCE, Quarter::UNTIL)
}

/// The one command for the whole quarter.
pub(crate) fn audit() -> String {
    let [treasury, payroll, grants] = QUARTER.wallets;
    format!(
        "cowitness audit --owner Treasury={treasury} --owner {payroll}=-1+Payroll --owner https://debank.com/profile/{grants} \
         --network base --network ink {} {} --api-url {}",
        dates(),
        nodes(),
        QUARTER.base.api_url
    )
}

fn atoms(row: &LedgerRow, amount: &str, token: &str) -> U256 {
    let token: Address = row[token].parse().unwrap();
    let is_dollar = [Chain::Base, Chain::Ink].map(Chain::dollar_token).contains(&token);
    parse_units(&row[amount], if is_dollar { 6 } else { 18 }).unwrap().into()
}

fn micros(dollars: &str) -> I256 {
    parse_units(dollars, 6).unwrap().into()
}

fn column_sum<'a>(rows: impl IntoIterator<Item = &'a LedgerRow>, column: &str) -> I256 {
    rows.into_iter().map(|row| micros(&row[column])).sum()
}

fn total(sum: &Value) -> I256 {
    micros(sum["usd"].as_str().unwrap())
}

fn assert_is(row: &LedgerRow, fill: &TrueFill) {
    let trade = &fill.trade;
    let time = jiff::Timestamp::from_second(fill.time as i64).unwrap().to_string();
    let place = [time, fill.chain.name().to_owned(), fill.tx.to_string(), trade.uid.to_string()];
    assert_eq!(["time", "network", "tx_hash", "order_uid"].map(|name| row[name].clone()), place);
    let addresses =
        ["wallet", "receiver", "fee_token"].map(|name| row[name].parse::<Address>().unwrap());
    assert_eq!(addresses, [trade.trader, trade.receiver, trade.surplus_token]);
    assert_eq!(atoms(row, "sold", "sold_token"), trade.sold);
    assert_eq!(atoms(row, "received", "received_token"), trade.received);
    assert_eq!(row["verdict"], if fill.is_short { "VIOLATION" } else { "PASS" });
    let fee = |name| atoms(row, name, "fee_token");
    assert_eq!(fee("shortfall").is_zero(), !fill.is_short);
    assert_eq!(["protocol_fee", "partner_fee"].map(fee), fill.booked_fees, "{row:?}");
    assert_eq!(fee("total_fees"), fee("protocol_fee") + fee("partner_fee") + fee("network_fee"));
}

#[test]
fn the_ledger_is_the_truth_to_the_atom_and_the_totals_are_its_sums() {
    let desk = Desk::new();
    let ran = desk.run(&format!(
        "{} --ledger q.csv --html q.html --markdown q.md --json-out q.jsonl",
        audit()
    ));
    assert_eq!(ran.code, 1, "{}{}", ran.stdout, ran.stderr);
    let rows = csv_rows(&desk.text("q.csv"));
    assert_eq!(rows.len(), QUARTER.fills.len());
    rows.iter().zip(&QUARTER.fills).for_each(|(row, fill)| assert_is(row, fill));
    assert!(rows.iter().all(|row| row["usd_source"] == "auction_price"));
    assert!(rows.iter().any(|row| row["label"] == "'-1+Payroll"));

    let summary = desk.lines("q.jsonl").pop().unwrap();
    let statement = &summary["statement"];
    assert_eq!(summary["complete"], true);
    for (key, column) in [
        ("volume", "value_usd"),
        ("fees", "fees_usd"),
        ("vs_quote", "vs_quote_usd"),
        ("shortfall", "shortfall_usd"),
    ] {
        assert_eq!(total(&statement["all"][key]), column_sum(&rows, column), "{key}");
        for (groups, by) in [("by_wallet", "wallet"), ("by_network", "network")] {
            for (name, sums) in statement[groups].as_object().unwrap() {
                assert_eq!(
                    total(&sums[key]),
                    column_sum(rows.iter().filter(|row| row[by] == *name), column)
                );
            }
        }
        let pairs = statement["by_pair"].as_array().unwrap().iter();
        assert_eq!(pairs.map(|pair| total(&pair[key])).sum::<I256>(), column_sum(&rows, column));
    }
    let expired = ["base", "ink"]
        .map(|chain| statement["expired"][chain].as_array().unwrap().clone())
        .concat();
    assert_eq!(
        expired.iter().map(|it| it["order_uid"].clone()).collect::<Value>(),
        json!(QUARTER.expired)
    );

    let fees = format!(
        "${:.2}",
        statement["all"]["fees"]["usd"].as_str().unwrap().parse::<f64>().unwrap()
    );
    for report in [ran.stdout, desk.text("q.html"), desk.text("q.md")] {
        for words in [
            &fees,
            "By wallet",
            "By chain",
            "By pair",
            "Over time",
            "Worst trades",
            "USDC short",
            "2 orders ran out",
        ] {
            assert!(report.contains(words), "{words} is not in\n{report}");
        }
    }
}

#[test]
fn a_prefix_or_a_link_names_a_wallets_chain_and_a_scan_finds_the_same() {
    let [treasury, payroll, _] = QUARTER.wallets;
    let is_meant = |fill: &&TrueFill| {
        [(treasury, Chain::Ink), (payroll, Chain::Base)].contains(&(fill.trade.trader, fill.chain))
    };
    let expected: Vec<_> =
        QUARTER.fills.iter().filter(is_meant).map(|fill| fill.trade.uid.to_string()).collect();
    for flag in ["", "--scan"] {
        let desk = Desk::new();
        desk.run(&format!(
            "cowitness audit --owner ink:{treasury} --owner https://basescan.org/address/{payroll} {} --ledger q.csv \
             --rpc-map base={},ink={} --api-url {} {flag}",
            dates(), QUARTER.base.rpc_url, QUARTER.ink.rpc_url, QUARTER.base.api_url
        ));
        let uids: Vec<_> =
            csv_rows(&desk.text("q.csv")).iter().map(|row| row["order_uid"].clone()).collect();
        assert_eq!(uids, expected, "{flag}");
    }
}

#[test]
fn an_outage_or_an_unknown_chain_costs_only_its_part_and_is_named_at_the_top() {
    let relay = Relay::start(&QUARTER.base, |path, _| {
        if path.contains("/ink/") { Act::Reply(403, Vec::new()) } else { Act::Forward }
    });
    let without_node = audit().replace(&format!("--rpc-url {}", QUARTER.ink.rpc_url), "");
    let unknown = without_node.replace("--network ink", "--network optimism");
    for (line, name) in
        [(relay.divert(&audit()), "Ink"), (without_node, "Ink"), (unknown, "optimism")]
    {
        let desk = Desk::new();
        let line = line.replace(Quarter::UNTIL, "2026-12-01");
        let ran = desk.run(&format!("{line} --ledger q.csv --json-out q.jsonl"));
        let top = ran.stdout.lines().take(4).collect::<String>();
        assert!(
            ran.code == 3 && top.contains(name) && top.contains("not audited"),
            "{}{}",
            ran.stdout,
            ran.stderr
        );
        let rows = csv_rows(&desk.text("q.csv"));
        assert!(rows.len() == 6 && rows.iter().all(|row| row["network"] == "base"));
        let summary = desk.lines("q.jsonl").pop().unwrap();
        assert!(
            summary["complete"] == false && summary["statement"]["by_network"]["ink"].is_null()
        );
    }
}

#[test]
fn an_impossible_period_is_no_empty_report() {
    let desk = Desk::new();
    desk.write("q.csv", "earlier");
    for (dates, cause) in [
        ("--since 2027-01-01 --until 2026-10-01", "the period is empty"),
        ("--since 2026-02-30", "a date of the calendar"),
        ("--since 2031-01-01", "begins after the newest block"),
        ("--from-block 5", "each chain numbers its own blocks"),
    ] {
        desk.run(&format!("{} --ledger q.csv", audit().replace(&self::dates(), dates)))
            .assert_refused(cause);
    }
    assert_eq!(desk.text("q.csv"), "earlier");
}

#[test]
fn a_partner_gets_its_fees_of_every_trader_gross_and_after_the_cut() {
    let desk = Desk::new();
    let line = format!(
        "cowitness audit --partner {} --network base,ink {} {} --api-url {} --json --ledger p.csv",
        QUARTER.partner,
        dates(),
        nodes(),
        QUARTER.base.api_url
    );
    for (flag, kept) in [("", 75), ("--partner-cut 10%", 90)] {
        let ran = desk.run(&format!("{line} {flag}"));
        let rows = csv_rows(&desk.text("p.csv"));
        assert_eq!((ran.code, rows.len()), (0, 4), "{}", ran.stderr);
        for row in &rows {
            let gross = atoms(row, "partner_gross", "fee_token");
            assert!(!gross.is_zero() && gross == atoms(row, "partner_fee", "fee_token"));
            assert_eq!(
                atoms(row, "partner_net", "fee_token"),
                gross * U256::from(kept) / U256::from(100)
            );
            assert_eq!(row["sold_token"], format!("{WETH:#x}"));
        }
        let all = &json_lines(&ran.stdout).pop().unwrap()["statement"]["all"];
        assert_eq!(total(&all["partner_gross"]), column_sum(&rows, "partner_gross_usd"));
        assert_eq!(total(&all["partner_net"]), column_sum(&rows, "partner_net_usd"));
    }
}

/// Counts the requests to Base's API and node whose path or body holds each text.
fn counting(texts: &'static [&'static str]) -> (Relay, impl Fn() -> Vec<usize>) {
    let counts: Arc<Vec<AtomicUsize>> =
        Arc::new(texts.iter().map(|_| AtomicUsize::new(0)).collect());
    let shared = counts.clone();
    let relay = Relay::start(&QUARTER.base, move |path, body| {
        for (text, count) in texts.iter().zip(&*shared) {
            count.fetch_add(
                usize::from(path.contains(text) || body.contains(text)),
                Ordering::Relaxed,
            );
        }
        Act::Forward
    });
    (relay, move || counts.iter().map(|count| count.swap(0, Ordering::Relaxed)).collect())
}

#[test]
fn a_settlement_costs_the_api_its_record_and_a_cached_rerun_nothing() {
    let (relay, take) = counting(&[
        "by_tx_hash",
        "by_uids",
        "/orders/0x",
        "orderUid",
        "eth_getLogs",
        "Receipt",
        "eth_call",
    ]);
    let line = relay.divert(
        &audit()
            .replace("--network ink", "")
            .replace(&format!("--rpc-url {}", QUARTER.ink.rpc_url), ""),
    );
    let desk = Desk::new();
    let ledger = |flags: &str| {
        desk.run(&format!("{line} --ledger q.csv {flags}"));
        desk.text("q.csv")
    };
    let first = ledger("--cache-dir cache");
    assert_eq!(take()[..6], [8, 1, 0, 0, 0, 8]);
    assert_eq!((ledger("--cache-dir cache"), take()), (first.clone(), vec![0; 7]));

    let folders = std::fs::read_dir(desk.path().join("cache/evidence/base")).unwrap();
    for file in folders.flat_map(|folder| std::fs::read_dir(folder.unwrap().path()).unwrap()) {
        let path = file.unwrap().path();
        std::fs::write(&path, std::fs::read_to_string(&path).unwrap().replace("00", "01")).unwrap();
    }
    assert_eq!((ledger("--cache-dir cache"), take()[0]), (first.clone(), 8));
    assert_eq!((ledger(""), take()[0]), (first, 8));
}

#[test]
fn without_the_bulk_routes_the_ledger_is_the_same_and_expired_orders_are_unknown() {
    let relay = Relay::start(&QUARTER.base, |path, _| {
        if path.contains("by_uids") || path.contains("/account/") {
            Act::Reply(404, Vec::new())
        } else {
            Act::Forward
        }
    });
    let desk = Desk::new();
    let ran = desk.run(&format!("{} --ledger q.csv", relay.divert(&audit())));
    let rows = csv_rows(&desk.text("q.csv"));
    assert_eq!(rows.len(), QUARTER.fills.len());
    rows.iter().zip(&QUARTER.fills).for_each(|(row, fill)| assert_is(row, fill));
    assert!(ran.stdout.contains("Not known in full on Ink") && !ran.stdout.contains("None, by"));
}

#[test]
fn without_records_dollars_come_from_a_stablecoin_side_or_stay_empty() {
    let relay = Relay::start(&QUARTER.base, |path, _| {
        if path.contains("solver_competition") { Act::Reply(404, Vec::new()) } else { Act::Forward }
    });
    let desk = Desk::new();
    let ran = desk.run(&format!("{} --ledger q.csv", relay.divert(&audit())));
    let rows = csv_rows(&desk.text("q.csv"));
    for row in &rows {
        let has_dollars =
            [&row["sold_symbol"], &row["received_symbol"]].contains(&&"USDC".to_owned());
        assert_eq!(row["usd_source"], if has_dollars { "stablecoin_side" } else { "" });
        assert_eq!(
            [row["value_usd"].is_empty(), row["shortfall"].is_empty()],
            [!has_dollars, true]
        );
    }
    assert!(
        ran.code == 2 && ran.stdout.contains(&format!(" in 6 of {} trades", rows.len())),
        "{}",
        ran.stdout
    );
}
