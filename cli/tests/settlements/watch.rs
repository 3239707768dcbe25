//! `cowitness audit --watch`, each test on a chain of its own.

use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex};

use alloy_primitives::B256;
use cowitness_devnet::Devnet;
use serde_json::{Value, json};

use crate::relay::{Act, Relay};
use crate::{Desk, endpoints};

/// A webhook that can be switched off.
struct Inbox {
    url: String,
    alerts: Arc<Mutex<Vec<Value>>>,
    is_down: Arc<AtomicBool>,
}

impl Inbox {
    fn open(devnet: &Devnet) -> Self {
        let (alerts, is_down) =
            (Arc::new(Mutex::new(Vec::new())), Arc::new(AtomicBool::new(false)));
        let (received, refuses) = (alerts.clone(), is_down.clone());
        let relay = Relay::start(devnet, move |_, body| {
            if refuses.load(Ordering::SeqCst) {
                return Act::Reply(503, Vec::new());
            }
            received.lock().unwrap().push(serde_json::from_str(body).unwrap());
            Act::Reply(204, Vec::new())
        });
        Self { url: format!("{}/s3cr3tk3y", relay.origin), alerts, is_down }
    }

    fn events(&self) -> Vec<String> {
        let mut alerts = self.alerts.lock().unwrap().clone();
        // A kill just after posting repeats that alert.
        alerts.dedup_by_key(|alert| alert["sequence"].clone());
        alerts.iter().map(brief).collect()
    }
}

fn brief(event: &Value) -> String {
    let text = |key: &str| event[key].as_str().unwrap_or("-");
    format!("{} {} {}", text("kind"), text("verdict"), text("tx_hash"))
}

fn watch_line(devnet: &Devnet, inbox: &Inbox, flags: &str) -> String {
    let first = devnet.node.head().unwrap().0 + 1;
    let options =
        "--watch --interval 0.05 --confirmations 0 --state state.json --json-out events.jsonl";
    format!("cowitness audit {options} --from-block {first} --webhook {} {flags}", inbox.url)
}

fn events(desk: &Desk) -> Vec<String> {
    desk.lines("events.jsonl").iter().map(brief).collect()
}

fn block_of(devnet: &Devnet, tx: B256) -> u64 {
    devnet.node.receipt(tx).unwrap().block()
}

/// Takes the transaction's block and all later ones off the chain, and gives the signed transaction.
fn reorganise(devnet: &Devnet, tx: B256) -> Value {
    let raw = devnet.node.rpc("eth_getRawTransactionByHash", json!([tx])).unwrap();
    let depth = devnet.node.head().unwrap().0 + 1 - block_of(devnet, tx);
    devnet.node.rpc("anvil_reorg", json!([depth, []])).unwrap();
    raw
}

#[test]
fn a_watch_killed_across_a_reorg_reports_each_settlement_once_and_alerts_on_the_dishonest_one() {
    let (devnet, desk) = (Devnet::start_empty().unwrap(), Desk::new());
    let inbox = Inbox::open(&devnet);
    let line = watch_line(&devnet, &inbox, &endpoints(&devnet));
    let watch = desk.start(&line);
    let (kept, moved) = (devnet.settle_plain(0).unwrap(), devnet.settle_plain(0).unwrap());
    desk.wait_until(|| events(&desk).len() == 2);
    desk.run(&line).assert_refused("another run is using state.json");
    drop(watch);

    let (block, raw) = (block_of(&devnet, moved), reorganise(&devnet, moved));
    devnet.node.rpc("eth_sendRawTransaction", json!([raw])).unwrap();
    desk.wait_until(|| {
        devnet.node.receipt(moved).is_ok_and(|receipt| receipt.block() == block + 1)
    });
    let (dishonest, last) = (devnet.settle_plain(30).unwrap(), devnet.settle_plain(0).unwrap());
    let _watch = desk.start(&line);
    desk.wait_until(|| events(&desk).len() >= 5 && !inbox.events().is_empty());

    let expected = [
        format!("settlement PASS {kept}"),
        format!("settlement PASS {moved}"),
        format!("moved PASS {moved}"),
        format!("settlement VIOLATION {dishonest}"),
        format!("settlement PASS {last}"),
    ];
    assert_eq!((events(&desk), inbox.events()), (expected.to_vec(), vec![expected[3].clone()]));
}

#[test]
fn an_alert_outlasts_a_dead_webhook_and_is_taken_back_when_a_reorg_drops_it() {
    let (devnet, desk) = (Devnet::start_empty().unwrap(), Desk::new());
    let inbox = Inbox::open(&devnet);
    inbox.is_down.store(true, Ordering::SeqCst);
    let line = watch_line(&devnet, &inbox, &endpoints(&devnet));
    let watch = desk.start(&line);
    let dishonest = devnet.settle_plain(30).unwrap();
    desk.wait_until(|| desk.text("stderr.txt").contains("did not take an alert (HTTP 503)"));
    drop(watch);

    inbox.is_down.store(false, Ordering::SeqCst);
    let _watch = desk.start(&line);
    reorganise(&devnet, dishonest);
    desk.wait_until(|| inbox.events().len() == 2);
    let expected = [format!("settlement VIOLATION {dishonest}"), format!("dropped - {dishonest}")];
    assert_eq!((events(&desk), inbox.events()), (expected.to_vec(), expected.to_vec()));
    assert!(!(desk.text("stderr.txt") + &desk.text("state.json")).contains("s3cr3t"));
}

#[test]
fn a_fresh_settlement_is_looked_at_until_the_api_has_it_and_a_lasting_doubt_is_an_alert() {
    let (devnet, desk) = (Devnet::start_empty().unwrap(), Desk::new());
    let (inbox, lags, misses) =
        (Inbox::open(&devnet), Arc::new(AtomicBool::new(true)), Arc::new(Mutex::new(0)));
    let (is_lagging, missed) = (lags.clone(), misses.clone());
    let api = Relay::start(&devnet, move |path, _| {
        if !(path.contains("solver_competition") && is_lagging.load(Ordering::SeqCst)) {
            return Act::Forward;
        }
        *missed.lock().unwrap() +=
            usize::from(path.starts_with("/cow") && path.contains("by_tx_hash"));
        Act::Reply(404, Vec::new())
    });
    let line = watch_line(&devnet, &inbox, &api.divert(&endpoints(&devnet)));
    let watch = desk.start(&line);
    let indexed = devnet.settle_plain(0).unwrap();
    desk.wait_until(|| *misses.lock().unwrap() >= 2);
    lags.store(false, Ordering::SeqCst);
    desk.wait_until(|| !events(&desk).is_empty());
    drop(watch);

    lags.store(true, Ordering::SeqCst);
    let unindexed = devnet.settle_plain(0).unwrap();
    let _watch = desk.start(&format!("{line} --patience 0.5"));
    desk.wait_until(|| !inbox.events().is_empty() && events(&desk).len() == 2);
    let expected =
        [format!("settlement PASS {indexed}"), format!("settlement UNCERTAIN {unindexed}")];
    assert_eq!((events(&desk), inbox.events()), (expected.to_vec(), expected[1..].to_vec()));
}

#[test]
fn kills_at_any_moment_lose_nothing_and_repeat_nothing() {
    let (devnet, desk) = (Devnet::start_empty().unwrap(), Desk::new());
    let line = watch_line(
        &devnet,
        &Inbox::open(&devnet),
        &format!("--concurrency 2 {}", endpoints(&devnet)),
    );
    let expected: Vec<_> =
        (0..12).map(|_| format!("settlement PASS {}", devnet.settle_plain(0).unwrap())).collect();
    for lines in 1..=expected.len() {
        let _watch = desk.start(&line);
        desk.wait_until(|| events(&desk).len() >= lines);
    }
    assert_eq!(events(&desk), expected);
}

#[test]
fn a_position_that_is_damaged_or_anothers_is_refused_and_kept() {
    let (devnet, desk) = (Devnet::start_empty().unwrap(), Desk::new());
    let line = watch_line(&devnet, &Inbox::open(&devnet), &endpoints(&devnet));
    let watch = desk.start(&line);
    desk.wait_until(|| !desk.text("state.json").is_empty());
    drop(watch);
    desk.run(&format!("{line} --owner 0x{}", "11".repeat(20)))
        .assert_refused("belongs to a watch of another");
    desk.write(
        "state.json",
        desk.text("state.json").replace("\"watch_version\": 1", "\"watch_version\": 2"),
    );
    desk.run(&line).assert_refused("needs a newer cowitness");
    desk.write("state.json", "notes");
    desk.run(&line).assert_refused("is not a saved position");
    assert_eq!(desk.text("state.json"), "notes");
}

#[cfg(unix)]
#[test]
fn a_watch_ends_with_its_reader_and_leaves_unread_events_to_the_next() {
    let (devnet, desk) = (Devnet::start_empty().unwrap(), Desk::new());
    let line = watch_line(&devnet, &Inbox::open(&devnet), &endpoints(&devnet));
    let without_reader = || {
        let (reader, writer) = std::io::pipe().unwrap();
        drop(reader);
        let mut command = crate::support::command(desk.path(), &line);
        let watch =
            std::cell::RefCell::new(crate::Running(command.stdout(writer).spawn().unwrap()));
        desk.wait_until(|| watch.borrow_mut().0.try_wait().unwrap().is_some());
        assert!(watch.borrow_mut().0.wait().unwrap().success());
    };
    without_reader();
    let tx = devnet.settle_plain(0).unwrap();
    without_reader();
    let _watch = desk.start(&line);
    desk.wait_until(|| !events(&desk).is_empty());
    assert_eq!(events(&desk), [format!("settlement PASS {tx}")]);
}
