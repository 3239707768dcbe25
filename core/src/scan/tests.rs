use super::*;
use crate::fetch::{Endpoints, Poll, Response};
use crate::wire::lenient::Number;

/// Scans blocks 0 to 999 of a node with one log every 100 blocks, and counts the calls.
fn scan(refusal: impl Fn(Blocks) -> Option<(u16, i64, String)>) -> (Scanned, usize) {
    let endpoints = Endpoints { rpc_urls: vec!["http://node".into()], ..Endpoints::default() };
    let filter = Filter::settlements(Env::Prod, None);
    let sources = Sources::new(&endpoints).unwrap();
    let mut scan = Scan::new(&sources, Network::Base, filter, &[Blocks(0, 999)]);
    let respond = |body: &str| {
        let query = &serde_json::from_str::<Value>(body).unwrap()["params"][0];
        let end = |key: &str| Number::parse(query[key].as_str().unwrap()).unwrap().small().unwrap();
        let blocks = Blocks(end("fromBlock"), end("toBlock"));
        let log = |block: u64| {
            let hash = B256::left_padding_from(&block.to_be_bytes());
            json!({ "address": Contract::Production.address(), "blockNumber": block, "transactionHash": hash })
        };
        let logs: Vec<_> = (blocks.0..=blocks.1).filter(|b| b % 100 == 0).map(log).collect();
        let (status, answer) = match refusal(blocks) {
            Some((status, code, text)) => {
                (status, json!({"error": {"code": code, "message": text}}))
            }
            None => (200, json!({ "result": logs })),
        };
        Response::new(status, answer.to_string())
    };
    let (mut calls, mut now) = (0, 0);
    while let Some(mut session) = scan.next_session() {
        let piece = loop {
            match session.poll(now) {
                Poll::Done(piece) => break piece,
                Poll::Wait(until) => now = until,
                Poll::Send(request) => {
                    calls += 1;
                    session.handle(request.id, Ok(respond(&request.body.unwrap())), now);
                }
            }
        };
        scan.absorb(piece);
    }
    (scan.finish(), calls)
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
        let (scanned, calls) = scan(|b| (b.count() > limit).then(|| (status, code, text.into())));
        assert_eq!((scanned.found.len(), scanned.gaps), (10, vec![]), "{text}");
        assert_eq!(calls as u64, 1 + 1000 / limit, "{text}");
    }
}

#[test]
fn a_hint_that_is_no_smaller_is_ignored() {
    let same = |b: Blocks| format!("query returned more than 10 results. Try [{}, {}]", b.0, b.1);
    let (scanned, calls) = scan(|b| (b.count() > 300).then(|| (200, -32005, same(b))));
    assert_eq!((scanned.found.len(), calls), (10, 2 + 4));
}

#[test]
fn a_block_that_always_fails_is_the_only_gap() {
    let (scanned, _) = scan(|b| b.contains(300).then(|| (200, -32000, "corrupt index".into())));
    assert_eq!((scanned.found.len(), scanned.gaps), (9, vec![Blocks(300, 300)]));
    assert!(scanned.cause.unwrap().contains("corrupt index"));
}

#[test]
fn neither_a_fixed_refusal_nor_a_rate_limit_is_split() {
    let (scanned, calls) = scan(|_| Some((200, -32601, "method not found".into())));
    assert_eq!((scanned.gaps, calls), (vec![Blocks(0, 999)], 3));
    let (scanned, _) = scan(|b| {
        assert_eq!(b, Blocks(0, 999));
        Some((200, -32005, "rate limit exceeded".into()))
    });
    assert_eq!(scanned.gaps, [Blocks(0, 999)]);
}

#[test]
fn ranges_subtract() {
    let left = Blocks(10, 50).without([Blocks(0, 12), Blocks(20, 29), Blocks(30, 31)]);
    assert_eq!(left, [Blocks(13, 19), Blocks(32, 50)]);
    assert_eq!(Blocks(10, 50).without([Blocks(0, u64::MAX)]), []);
}
