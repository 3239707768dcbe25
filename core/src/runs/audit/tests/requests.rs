//! What a wallet's audit asks for: its pace, its pages, and what a cache may spare it.

use std::num::NonZeroU32;

use alloy_primitives::B256;
use serde_json::{Value, json};

use super::world::{API, HEAD, NODE, World, access, owners, plan, tx};
use crate::audit::Scope;
use crate::certify::Verdict;
use crate::fetch::{Endpoints, Sources};
use crate::protocol::network::{Env, Network};
use crate::runs::audit::{Error, News, Plan, once};
use crate::runs::{Access, Pace};

fn listed_wallet(world: &mut World) -> Plan {
    let owner = owners("direct")[0];
    world.list_trades_of(owner);
    Plan::new(Network::Base, Env::Prod, Scope::Owner(owner))
}

#[test]
fn requests_keep_to_the_allowance_and_optional_ones_do_not_starve_in_the_queue() {
    let endpoints = Endpoints {
        rpc_urls: vec![NODE.to_owned()],
        api_url: Some(API.to_owned()),
        api_requests_per_minute: NonZeroU32::new(4),
        ..Endpoints::default()
    };
    let access =
        Access::new(&Sources::new(&endpoints).unwrap(), 60_000, Pace::suited_to(&endpoints, 16));
    let mut world = World::with(&["direct", "buy-order", "presign", "native-buy"]);
    let audit = world.finish(once(&access, plan(Scope::Everything))).0.unwrap();
    assert_eq!((audit.tally().count(Verdict::Pass), world.asked("trades?orderUid")), (4, 4));
    let to_api = world.requests.iter().filter(|(_, brief)| brief.starts_with('v'));
    let times: Vec<_> = to_api.map(|(time, _)| *time).collect();
    assert!(times.windows(5).all(|five| five[4] - five[0] >= 60_000), "{times:?}");
    assert_eq!(
        times.last().unwrap() / 60_000,
        (times.len() as u64 - 1) / 4,
        "it waited longer than needed"
    );
}

#[test]
fn a_cache_keeps_a_receipt_only_if_its_block_is_finalized() {
    for (finalized, again) in [(HEAD, 0), (10, 1)] {
        let mut world = World { finalized, ..World::with(&["direct"]) };
        let plan = listed_wallet(&mut world);
        for _ in 0..2 {
            world.requests.clear();
            let run = once(&access(Pace::new(4, 0)).with_cache(true), plan.clone());
            assert_eq!(world.finish(run).0.unwrap().tally().count(Verdict::Pass), 1);
        }
        let asked =
            ["Receipt", "eth_chainId", "trades?owner", "by_tx_hash"].map(|text| world.asked(text));
        assert_eq!(asked, [again, 1, 1, 0]);
    }
}

#[test]
fn a_trade_on_a_later_page_is_found_and_a_page_that_fails_is_a_gap() {
    let mut world = World::with(&["direct"]);
    let wallet = Plan {
        start: plan(Scope::Everything).start,
        last_block: Some(200),
        ..listed_wallet(&mut world)
    };
    world.settlements.clear();
    let first = world.recorded.keys().find(|brief| brief.contains("trades?owner")).unwrap().clone();
    let newer = |number: u64| json!({ "blockNumber": 240, "txHash": B256::left_padding_from(&number.to_be_bytes()) });
    let own =
        world.recorded.insert(first.clone(), (0..1000).map(newer).collect::<Value>().to_string());

    let audit = world.finish(once(&access(Pace::new(4, 0)), wallet.clone())).0.unwrap();
    assert!(!audit.is_complete() && audit.not_covered()[0].contains("before its newest 1000"));
    world.recorded.insert(first.replace("offset=0", "offset=1000"), own.unwrap());
    let audit = world.finish(once(&access(Pace::new(4, 0)), wallet)).0.unwrap();
    assert!(audit.is_complete() && audit.rows().map(|row| row.tx_hash).eq([Some(tx("direct"))]));
}

#[test]
fn nodes_that_are_down_are_one_error_and_not_one_for_each_settlement() {
    let mut world = World { failing: Some(("eth_", 502)), ..World::with(&["direct", "jit"]) };
    let plan = listed_wallet(&mut world);
    let (result, _) = world.finish(once(&access(Pace::new(4, 0)), plan));
    assert_eq!(
        (result.as_ref().map_err(Error::code).err(), world.asked("Receipt")),
        (Some("node_unreachable"), 0)
    );
}

#[test]
fn a_settlement_that_cannot_be_read_keeps_its_line_of_the_ledger() {
    let mut world =
        World { failing: Some(("eth_getTransaction", 403)), ..World::with(&["direct"]) };
    let plan = listed_wallet(&mut world);
    let (audit, news) = world.finish(once(&access(Pace::new(4, 0)), plan));
    let line = |news| if let News::Ledger(line) = news { Some(line) } else { None };
    let lines: Vec<_> = news.into_iter().filter_map(line).collect();
    assert!(!audit.unwrap().is_complete() && lines.len() == 2);
    assert!(lines[1].contains(&format!("{},,,", tx("direct"))) && lines[1].contains(",ERROR,"));
}
