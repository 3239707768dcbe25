//! Audits and watches through nodes that refuse, lag, have pruned or lose logs.

use alloy_primitives::{B256, U256};
use serde_json::{Value, json};

use super::world::{API, World, access, owners, plan, tx};
use crate::audit::{Audit, Scope};
use crate::certify::Verdict;
use crate::fetch::{Endpoints, Request, Response, Sources};
use crate::protocol::network::Network;
use crate::runs::audit::{News, Passed, Plan, Start, WatchPlan, once, wallet, watch};
use crate::runs::testing::{TestHost, number};
use crate::runs::{Access, Pace};
use crate::scan::Sighting;

const COPIES: u64 = 1_000;
const FIRST_BLOCK: u64 = 1_000;
const BLOCKS_APART: u64 = 20;
const HEAD: u64 = FIRST_BLOCK + COPIES * BLOCKS_APART;

/// One recorded settlement, served many times over in other blocks. A copy has no signature, and
/// the number of its block for a hash.
struct Crowd {
    world: World,
    original: Sighting,
}

fn hash_in(block: u64) -> B256 {
    (U256::from(block) | (U256::MAX << 128_usize)).into()
}

impl Crowd {
    fn new() -> Self {
        let mut world = World::with(&["direct"]);
        let original = world.settlements[0];
        for (brief, body) in &mut world.recorded {
            if brief.starts_with("eth_getTransactionByHash") {
                let mut answer: Value = serde_json::from_str(body).unwrap();
                answer["result"].as_object_mut().unwrap().retain(|key, _| key != "r" && key != "s");
                *body = answer.to_string();
            }
        }
        let blocks = (0..COPIES).map(|copy| FIRST_BLOCK + copy * BLOCKS_APART);
        world.settlements = blocks.map(|block| Sighting { block, tx: hash_in(block) }).collect();
        world.finalized = HEAD;
        Self { world, original }
    }

    /// The answer of a service that has the blocks from `first` to `last`, and hides that.
    fn answer(&mut self, request: &Request, first: u64, last: u64) -> Response {
        let call: Value = serde_json::from_str(request.body.as_deref().unwrap_or("null")).unwrap();
        let subject = call["params"][0].as_str().unwrap_or(request.url.rsplit('/').next().unwrap());
        let result = |result: Value| Response::new(200, json!({ "result": result }).to_string());
        let Sighting { block: old, tx } = self.original;
        let (block, original) = match call["method"].as_str() {
            Some("eth_blockNumber") => return result(json!(last)),
            Some("eth_getLogs") => {
                let [from, to] =
                    ["fromBlock", "toBlock"].map(|end| number(&call["params"][0][end]));
                return result(self.world.logs(from.max(first), to.min(last)));
            }
            Some("eth_getBlockByNumber") if subject.starts_with("0x") => {
                (number(&call["params"][0]), format!("{old:#x}"))
            }
            _ if subject.starts_with("0xffffffff") => {
                (u64::from_str_radix(&subject[50..], 16).unwrap(), tx.to_string())
            }
            _ => return self.world.answer(request, 0),
        };
        if !(first..=last).contains(&block) {
            return result(Value::Null);
        }
        let mut request = request.clone();
        request.url = request.url.replace(subject, &original);
        request.body = request.body.map(|body| body.replace(subject, &original));
        let body = String::from_utf8(self.world.answer(&request, 0).body.to_vec()).unwrap();
        let body = body
            .replace(&tx.to_string(), &hash_in(block).to_string())
            .replace(&format!("umber\":\"{old:#x}\""), &format!("umber\":\"{block:#x}\""))
            .replace(
                &format!("StartBlock\":{}", old - 1),
                &format!("StartBlock\":{}", block.max(1) - 1),
            )
            .replace(&format!("lineBlock\":{}", old + 3), &format!("lineBlock\":{}", block + 3));
        Response::new(200, body)
    }
}

#[test]
fn a_thousand_settlements_are_audited_through_nodes_that_lag_have_pruned_and_refuse_ranges() {
    let endpoints = Endpoints {
        rpc_urls: ["pruned", "lagging", "refusing"].map(|it| format!("http://{it}.test")).into(),
        api_url: Some(API.to_owned()),
        ..Endpoints::default()
    };
    let access = Access::new(&Sources::new(&endpoints).unwrap(), 60_000, Pace::new(16, 0));
    let mut crowd = Crowd::new();
    let mut calls_for_logs = 0;
    let respond = |_: &mut TestHost, request: &Request| {
        let asks_for_logs = request.body.as_ref().is_some_and(|it| it.contains("eth_getLogs"));
        calls_for_logs += usize::from(asks_for_logs);
        match request.url.as_str() {
            "http://pruned.test" => crowd.answer(request, 9_010, HEAD),
            "http://lagging.test" => crowd.answer(request, 0, 15_010),
            "http://refusing.test" if asks_for_logs => Response::new(
                400,
                r#"{"error":{"code":35,"message":"ranges over 10000 blocks are not supported"}}"#,
            ),
            _ => crowd.answer(request, 0, HEAD),
        }
    };
    let mut run = once(&access, plan(Scope::Everything));
    let audit = TestHost::default().drive_against(&mut run, 3_600_000, respond, |_, _| ());
    let audit = audit.unwrap().unwrap();
    assert!(audit.is_complete(), "{:?}", audit.not_covered());
    let rows = audit.rows().map(|row| (row.block_number.unwrap(), row.tx_hash.unwrap()));
    assert!(rows.eq(crowd.world.settlements.iter().map(|seen| (seen.block, seen.tx))));
    let doubted = audit.rows().find(|row| row.verdict != Some(Verdict::Pass));
    assert!(doubted.is_none(), "{doubted:?}");
    assert!(calls_for_logs < 60, "{calls_for_logs}");
}

/// A chain whose logs lack `jit`, while the record of `direct` names it as a second winner.
fn losing_a_log() -> World {
    let mut world = World::with(&["direct", "jit"]);
    world.settlements.pop();
    name_as_winner(&mut world, "jit", "jit");
    world
}

fn record_key(scenario: &str) -> String {
    format!("v2/solver_competition/by_tx_hash/{}", tx(scenario))
}

/// Adds the winning bid of one scenario to the record of `direct`, with the transaction of another.
fn name_as_winner(world: &mut World, bid_of: &str, tx_of: &str) {
    let read = |it| serde_json::from_str::<Value>(&world.recorded[&record_key(it)]).unwrap();
    let (mut record, mut other) = (read("direct"), read(bid_of));
    let bids = other["solutions"].as_array_mut().unwrap();
    let mut winner = bids.iter_mut().find(|bid| bid["isWinner"] == true).unwrap().take();
    winner["txHash"] = json!(tx(tx_of));
    record["solutions"][0] = winner;
    world.recorded.insert(record_key("direct"), record.to_string());
}

/// The transactions of an audit, and whether it says that its source left one out.
fn told(audit: &Audit) -> (Vec<B256>, bool) {
    let says_so = audit.not_covered().iter().any(|it| it.contains("left out 1 settlement"));
    (audit.rows().filter_map(|row| row.tx_hash).collect(), says_so)
}

#[test]
fn a_wallets_scan_and_its_list_are_both_checked_against_the_records() {
    let owner = owners("direct")[0];
    let access = access(Pace::new(4, 0));
    let scope = Scope::Owner(owner);
    let mut world = losing_a_log();
    world.list_trades_of(owner);
    let both = (vec![tx("direct"), tx("jit")], true);
    for start in [Some(Start::Block(0)), None] {
        let audit = world.finish(once(&access, Plan { start, ..plan(scope) })).0.unwrap();
        assert_eq!((told(&audit), audit.is_complete()), (both.clone(), false));
        assert_eq!(audit.not_covered()[0].contains("wallet's list"), start.is_none());
    }
    let on_page = wallet(&access, scope, Some(Network::Base), 10, &Passed::default());
    assert_eq!(told(&world.finish(on_page).0.unwrap().audit), both);
}

#[test]
fn a_wallets_audit_takes_no_settlement_in_which_it_did_not_trade() {
    let owner = owners("direct")[0];
    assert!(!owners("eip1271").contains(&owner));
    // A stranger's win, and then a wrong link from the wallet's own order to that transaction.
    for (bid_of, receipts_read) in [("eip1271", 0), ("jit", 1)] {
        let mut world = World::with(&["direct", "jit", "eip1271"]);
        world.settlements.truncate(1);
        world.list_trades_of(owner);
        name_as_winner(&mut world, bid_of, "eip1271");
        let audit = world.finish(once(&access(Pace::new(4, 0)), plan(Scope::Owner(owner)))).0;
        assert_eq!(told(&audit.unwrap()), (vec![tx("direct")], false));
        assert_eq!(world.asked(&tx("eip1271").to_string()), receipts_read);
    }
}

#[test]
fn an_audit_with_a_limit_misses_none_of_the_newest_and_takes_none_that_was_cut_off() {
    let audit = |world: &mut World| {
        let plan = Plan { limit: Some(1), ..plan(Scope::Everything) };
        told(&world.finish(once(&access(Pace::new(4, 0)), plan)).0.unwrap())
    };
    let mut world = losing_a_log();
    let older = Sighting { block: 1, tx: B256::repeat_byte(1) };
    world.settlements.insert(0, older);
    assert_eq!(audit(&mut world), (vec![tx("direct"), tx("jit")], true));

    // The logs now put `direct` after `jit`, which is then older than the limit lets in.
    world.settlements[1].block = world.head;
    assert_eq!(audit(&mut world), (vec![tx("direct")], false));
}

#[test]
fn a_settlement_that_only_a_record_names_is_added_and_the_audit_is_incomplete() {
    let audit = |world: &mut World, last_block| -> Audit {
        let mut plan = plan(Scope::Everything);
        plan.last_block = last_block;
        world.finish(once(&access(Pace::new(4, 0)), plan)).0.unwrap()
    };
    let mut world = losing_a_log();
    let whole = audit(&mut world, None);
    assert_eq!((whole.rows().count(), whole.is_complete()), (2, false));
    assert!(whole.not_covered()[0].contains("left out 1 settlement"));

    let own_block = world.settlements[0].block;
    let before_it = audit(&mut world, Some(own_block));
    assert_eq!((before_it.rows().count(), before_it.is_complete()), (1, true));

    world.recorded.remove(&format!("eth_getTransactionReceipt[\"{}\"]", tx("jit")));
    assert!(audit(&mut world, None).not_covered()[0].contains("no node showed"));
}

#[test]
fn a_watch_tells_a_settlement_that_only_a_record_names() {
    let owner = owners("direct")[0];
    for scope in [Scope::Everything, Scope::Owner(owner)] {
        let options = WatchPlan { patience: 0, ..WatchPlan::default() };
        let mut run = watch(&access(Pace::new(4, 0)), plan(scope), options);
        let mut world = losing_a_log();
        world.list_trades_of(owner);
        let mut told = Vec::new();
        world.drive(&mut run, 60_000, |news| {
            if let News::Event(event) = news {
                told.extend(event.row.tx_hash);
            }
        });
        assert_eq!(told, [tx("direct"), tx("jit")]);
    }
}
