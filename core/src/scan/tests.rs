use alloy_primitives::B256;
use serde_json::{Value, json};

use super::*;
use crate::fetch::{Endpoints, Request, Response, Sources};
use crate::protocol::contracts::Contract;
use crate::protocol::network::{Env, Network};
use crate::runs::Run;
use crate::runs::fetching::Fetcher;
use crate::runs::testing::{TestHost, number};

const HEAD: u64 = 1_000_000;

/// What a node does with a call for logs.
enum Act {
    Give(Vec<Value>),
    Refuse(u16, i64, String),
}

/// A node: its newest block, the oldest for which it admits to having receipts, and its logs.
struct Node<'a> {
    head: u64,
    receipts_from: u64,
    logs: Box<dyn FnMut(Blocks) -> Act + 'a>,
}

fn node<'a>(logs: impl FnMut(Blocks) -> Act + 'a) -> Node<'a> {
    Node { head: HEAD, receipts_from: 0, logs: Box::new(logs) }
}

fn log(block: u64) -> Value {
    let hash = B256::left_padding_from(&block.to_be_bytes());
    json!({ "address": Contract::Production.address(), "blockNumber": block, "transactionHash": hash })
}

/// The chain has a log in every 100th block.
fn sound(blocks: Blocks) -> Act {
    Act::Give((blocks.0..=blocks.1).filter(|block| block % 100 == 0).map(log).collect())
}

fn refusing(is_refused: impl Fn(Blocks) -> bool + 'static, code: i64, text: &str) -> Node<'static> {
    let text = text.to_owned();
    node(move |it| if is_refused(it) { Act::Refuse(200, code, text.clone()) } else { sound(it) })
}

fn narrow() -> Node<'static> {
    refusing(|it| it.count() > 50, -32602, "eth_getLogs is limited to 0 - 50 blocks range")
}

fn pruned_before(first: u64) -> Node<'static> {
    node(move |it| sound(Blocks(it.0.max(first), it.1)))
}

/// What a scan finds, and how many calls for logs each node gets.
fn scan<const N: usize>(blocks: Blocks, mut nodes: [Node<'_>; N]) -> (Scanned, [u64; N]) {
    let rpc_urls: Vec<_> = (0..N).map(|position| format!("http://node{position}")).collect();
    let endpoints = Endpoints { rpc_urls: rpc_urls.clone(), ..Endpoints::default() };
    let sources = Sources::new(&endpoints).unwrap();
    let scan = Scan::new(&sources, Network::Base, Filter::settlements(Env::Prod, None), &[blocks]);
    let mut run = Run::<(), _>::new(|context| {
        let fetcher = Fetcher::new(&context, &sources, 60_000);
        async move { fetcher.scan(scan, 1, |_| ()).await }
    });
    let mut calls = [0; N];
    let respond = |_: &mut TestHost, request: &Request| {
        let position = rpc_urls.iter().position(|url| *url == request.url).unwrap();
        let node = &mut nodes[position];
        let call: Value = serde_json::from_str(request.body.as_ref().unwrap()).unwrap();
        let first = &call["params"][0];
        let result = match call["method"].as_str().unwrap() {
            "eth_blockNumber" => json!(node.head),
            "eth_getTransactionByBlockNumberAndIndex" if number(first) < node.receipts_from => {
                json!({ "hash": B256::ZERO })
            }
            "eth_getLogs" => {
                calls[position] += 1;
                let last = number(&first["toBlock"]).min(node.head);
                match (node.logs)(Blocks(number(&first["fromBlock"]), last)) {
                    Act::Give(logs) => json!(logs),
                    Act::Refuse(status, code, message) => {
                        let error = json!({ "error": { "code": code, "message": message } });
                        return Response::new(status, error.to_string());
                    }
                }
            }
            _ => Value::Null,
        };
        Response::new(200, json!({ "result": result }).to_string())
    };
    let scanned = TestHost::default().drive_against(&mut run, 3_600_000, respond, |(), _| ());
    (scanned.unwrap(), calls)
}

fn whole(scanned: &Scanned) -> Option<usize> {
    scanned.gaps.is_empty().then_some(scanned.found.len())
}

#[test]
fn a_stated_limit_is_learnt_from_one_refusal() {
    let refusals = [
        (5, 200, -32615, "eth_getLogs is limited to a 5 range, upgrade your plan"),
        (10, 400, -32600, "up to a 10 block range. This block range should work: [0x0, 0x9]"),
        (100, 200, -32005, "block range is limited to 100 blocks"),
        (500, 400, 35, "ranges over 500 blocks are not supported on freetier"),
        (250, 200, -32602, "range 1000 exceeds limit of 250"),
        (50, 200, -32701, "exceed maximum block range: 50"),
    ];
    for (limit, status, code, text) in refusals {
        let refusal = || Act::Refuse(status, code, text.to_owned());
        let limited = node(|it| if it.count() > limit { refusal() } else { sound(it) });
        let (scanned, calls) = scan(Blocks(0, 999), [limited]);
        assert_eq!((whole(&scanned), calls), (Some(10), [1 + 1000 / limit]), "{text}");
    }
}

#[test]
fn a_hint_that_is_no_smaller_is_ignored() {
    let same = |b: Blocks| format!("query returned more than 10 results. Try [{}, {}]", b.0, b.1);
    let limited =
        node(|it| if it.count() > 300 { Act::Refuse(200, -32005, same(it)) } else { sound(it) });
    let (scanned, calls) = scan(Blocks(0, 999), [limited]);
    assert_eq!((whole(&scanned), calls), (Some(10), [2 + 4]));
}

#[test]
fn a_span_widens_again_after_a_busy_stretch() {
    let is_busy = |it: Blocks| it.0 < 100 && it.count() > 20;
    let busy = refusing(is_busy, -32005, "query returned more than 10000 results");
    let (scanned, [calls]) = scan(Blocks(0, 399_999), [busy]);
    assert_eq!(whole(&scanned), Some(4000));
    assert!(calls < 500, "{calls}");
}

#[test]
fn a_block_that_always_fails_is_the_only_gap() {
    let corrupt = || refusing(|it| it.contains(300), -32000, "corrupt index");
    let alone = scan(Blocks(0, 999), [corrupt()]).0;
    for scanned in [alone, scan(Blocks(0, 999), [corrupt(), corrupt()]).0] {
        assert_eq!((scanned.found.len(), scanned.gaps), (9, vec![Blocks(300, 300)]));
        assert!(scanned.cause.unwrap().contains("corrupt index"));
    }
}

#[test]
fn neither_a_fixed_refusal_nor_a_rate_limit_is_split() {
    for (code, text) in [(-32601, "method not found"), (-32005, "limit exceeded")] {
        let (scanned, calls) = scan(Blocks(0, 999), [refusing(|_| true, code, text)]);
        assert_eq!((scanned.gaps, calls), (vec![Blocks(0, 999)], [3]), "{text}");
    }
    let limited = node(|blocks| {
        assert_eq!(blocks, Blocks(0, 999));
        Act::Refuse(200, -32005, "rate limit exceeded".to_owned())
    });
    assert_eq!(scan(Blocks(0, 999), [limited]).0.gaps, [Blocks(0, 999)]);
}

#[test]
fn nodes_that_refuse_are_left_for_one_that_does_not_or_given_up_in_a_few_calls() {
    let archive = || refusing(|_| true, -32602, "Archive requests require a personal token");
    let ranges = || refusing(|it| it.count() > 1, 35, "ranges over 10000 blocks are not supported");
    let (scanned, calls) = scan(Blocks(0, 9_999), [archive(), ranges(), node(sound)]);
    assert_eq!((whole(&scanned), calls), (Some(100), [1, 1, 5]));

    let (scanned, calls) = scan(Blocks(0, 9_999), [archive(), ranges()]);
    assert_eq!(scanned.gaps, [Blocks(0, 9_999)]);
    assert!(calls.iter().sum::<u64>() < 100, "{calls:?}");
    let cause = scanned.cause.unwrap();
    assert!(cause.contains("personal token") && cause.contains("refuses every range"), "{cause}");
}

#[test]
fn a_narrow_node_stands_in_only_while_a_wide_one_rests() {
    let mut failures = 0..2;
    let stumbling = node(|it| match failures.next() {
        Some(_) => Act::Refuse(503, -32603, "busy".to_owned()),
        None => sound(it),
    });
    let (scanned, [_, narrow_calls]) = scan(Blocks(0, 19_999), [stumbling, narrow()]);
    assert_eq!(whole(&scanned), Some(200));
    assert!(narrow_calls <= 41, "{narrow_calls}");
}

#[test]
fn silence_about_old_blocks_is_put_to_the_other_nodes() {
    let blocks = Blocks(0, 9_999);
    for first in [150, 5_000, HEAD] {
        let (scanned, _) = scan(blocks, [pruned_before(first), pruned_before(HEAD), node(sound)]);
        assert_eq!(whole(&scanned), Some(100), "{first}");
        assert_eq!(whole(&scan(blocks, [pruned_before(first), narrow()]).0), Some(100), "{first}");
    }
}

#[test]
fn second_opinions_from_a_narrow_node_are_few_and_the_rest_is_called_unconfirmed() {
    let narrow = node(|it| match it.count() {
        ..=50 => Act::Give(Vec::new()),
        _ => Act::Refuse(200, -32602, "block range is limited to 50".to_owned()),
    });
    let (scanned, calls) = scan(Blocks(0, 19_999), [pruned_before(HEAD), narrow]);
    assert_eq!((scanned.gaps, scanned.unconfirmed), (vec![], vec![Blocks(3_200, 19_999)]));
    assert_eq!(calls, [10, 65]);
}

#[test]
fn a_lone_node_that_lacks_receipts_leaves_a_gap_where_it_has_pruned() {
    let pruned = Node { receipts_from: 2_500, ..pruned_before(2_500) };
    let (scanned, _) = scan(Blocks(0, 3_999), [pruned]);
    assert_eq!((scanned.found.len(), scanned.gaps), (15, vec![Blocks(0, 2_499)]));
    assert!(scanned.cause.unwrap().contains("pruned"));
}

#[test]
fn a_node_that_lags_is_believed_only_up_to_its_newest_block() {
    let lagging = || Node { head: 2_450, ..node(sound) };
    assert_eq!(whole(&scan(Blocks(0, 3_999), [lagging(), node(sound)]).0), Some(40));
    assert_eq!(scan(Blocks(0, 3_999), [lagging(), lagging()]).0.gaps, [Blocks(2_451, 3_999)]);
}

#[test]
fn only_a_log_that_says_so_is_removed_and_a_transaction_is_found_once() {
    let with = |block: u64, key: &str, value: Value| {
        let mut log = log(block);
        log[key] = value;
        log
    };
    let logs = vec![
        with(0, "removed", Value::Null),
        with(1, "removed", json!(true)),
        with(2, "removed", json!(false)),
        with(2, "blockNumber", json!(3)),
    ];
    let (scanned, _) = scan(Blocks(0, 9), [node(|_| Act::Give(logs.clone()))]);
    assert_eq!(scanned.found.iter().map(|seen| seen.block).collect::<Vec<_>>(), [0, 3]);
}

#[test]
fn ranges_subtract() {
    let left = Blocks(10, 50).without([Blocks(0, 12), Blocks(20, 29), Blocks(30, 31)]);
    assert_eq!(left, [Blocks(13, 19), Blocks(32, 50)]);
    assert_eq!(Blocks(10, 50).without([Blocks(0, u64::MAX)]), []);
}
