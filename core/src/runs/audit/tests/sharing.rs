//! What the jobs of one run ask for once, and what they ask for again.

use serde_json::Value;

use super::world::{World, access, plan, tx};
use crate::audit::Scope;
use crate::certify::verify;
use crate::runs::Pace;
use crate::runs::audit::once;
use crate::runs::batch::{List, batch};

/// These trade the same two tokens.
const PARTS: [&str; 2] = ["partial-fill-1", "partial-fill-2"];
const SYMBOL: &str = "0x95d89b41";

fn audited(mut world: World, at_once: usize) -> World {
    let (audit, _) = world.finish(once(&access(Pace::new(at_once, 0)), plan(Scope::Everything)));
    assert_eq!(audit.unwrap().rows().count(), world.settlements.len());
    world
}

fn edit_order(world: &mut World, status: &str) {
    for (_, body) in
        world.recorded.iter_mut().filter(|(brief, _)| brief.starts_with("v1/orders/0x"))
    {
        let mut order: Value = serde_json::from_str(body).unwrap();
        order["status"] = status.into();
        *body = order.to_string();
    }
}

/// Certifies one transaction twice in a row, by its hash and by a link.
fn twice(mut world: World, scenario: &str) -> World {
    let mut list = List::default();
    let subjects = [tx(scenario).to_string(), format!("https://basescan.org/tx/{}", tx(scenario))];
    for (line, subject) in subjects.iter().enumerate() {
        list.add(line, subject.parse().unwrap(), Scope::Everything);
    }
    let (summary, _) = world.finish(batch(&access(Pace::new(1, 0)), list, true));
    assert_eq!(summary.tally().certified, 2);
    world
}

#[test]
fn a_chain_id_a_token_and_a_closed_order_are_asked_for_once_together_or_in_turn() {
    for at_once in [1, 16] {
        let mut world = World::with(&PARTS);
        edit_order(&mut world, "fulfilled");
        let world = audited(world, at_once);
        let asked = ["eth_chainId", SYMBOL, "v1/orders/0x"].map(|text| world.asked(text));
        assert_eq!(asked, [1, 2, 1], "{at_once} at once");
    }
}

#[test]
fn what_can_change_is_shared_only_while_it_is_in_flight() {
    for (at_once, times) in [(1, 2), (16, 1)] {
        let mut world = World::with(&PARTS);
        edit_order(&mut world, "open");
        let world = audited(world, at_once);
        let asked = ["v1/orders/0x", "v2/trades?orderUid"].map(|text| world.asked(text));
        assert_eq!((asked, world.asked("finalized")), ([times; 2], 1), "{at_once} at once");
    }
}

#[test]
fn a_failure_and_a_404_are_not_kept() {
    let world = audited(World { failing: Some((SYMBOL, 403)), ..World::with(&PARTS) }, 1);
    assert_eq!(world.asked(SYMBOL), 4);
    let world = audited(World { failing: Some(("v1/orders/", 404)), ..World::with(&PARTS) }, 1);
    assert_eq!(world.asked("v1/orders/0x"), 2);
}

#[test]
fn a_record_is_kept_only_once_each_winner_is_linked() {
    assert_eq!(twice(World::with(&["direct"]), "direct").asked("by_tx_hash"), 1);
    let mut world = World::with(&["direct"]);
    let link = format!(r#""txHash":"{}""#, tx("direct"));
    world.recorded.values_mut().for_each(|body| *body = body.replace(&link, r#""txHash":null"#));
    assert_eq!(twice(world, "direct").asked("by_tx_hash"), 2);
}

#[test]
fn a_block_and_its_receipts_are_kept_only_once_it_is_finalized() {
    for (finalized, times) in [(200, 1), (10, 2)] {
        let mut world = World { finalized, ..World::with(&["jit", "direct"]) };
        let mut list = List::default();
        let link = format!("https://basescan.org/tx/{}", tx("direct"));
        for (line, subject) in
            [tx("jit").to_string(), tx("direct").to_string(), link].iter().enumerate()
        {
            list.add(line, subject.parse().unwrap(), Scope::Everything);
        }
        world.finish(batch(&access(Pace::new(1, 0)), list, false));
        let header = format!("eth_getBlockByNumber[\"{:#x}\"", world.settlements[1].block);
        let receipt = format!("eth_getTransactionReceipt[\"{}\"", tx("direct"));
        assert_eq!([world.asked(&header), world.asked(&receipt)], [times; 2]);
    }
}

#[test]
fn a_shared_answer_is_in_the_bundle_of_each_job() {
    let world = twice(World::with(&["direct"]), "direct");
    let (_, second) = world.host.files.iter().find(|it| it.0.path.starts_with("bundles/")).unwrap();
    let text = str::from_utf8(second).unwrap();
    assert!(world.asked(SYMBOL) == 2 && text.contains(SYMBOL) && text.contains("by_tx_hash"));
    assert!(verify(text).is_ok());
}
