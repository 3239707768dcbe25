//! A backtest takes no figure from a copy that `certify` would not believe, and keeps none.

use std::fs;
use std::io::{Read, Write};
use std::path::PathBuf;

use flate2::Compression;
use flate2::read::GzDecoder;
use flate2::write::GzEncoder;
use serde_json::{Value, json};

use crate::sources::{DEVNET, Damage, Desk, blocks};

/// The winner's surplus in each row, and the skips.
fn backtest(desk: &Desk, scenario: &str) -> (Vec<Value>, Value) {
    let done = desk.backtest(&format!("{} --cache-dir cache", blocks(scenario, scenario)));
    (done.rows.iter().map(|row| row["winner_surplus_wei"].clone()).collect(), done.skipped)
}

fn cached(desk: &Desk, scenario: &str) -> PathBuf {
    let name = format!("cache/base/settlement/{}.json.gz", DEVNET.scenario(scenario).tx);
    desk.folder.path().join(name)
}

fn edit_cached(desk: &Desk, scenario: &str, change: impl FnOnce(&mut Value)) {
    let path = cached(desk, scenario);
    let mut text = String::new();
    GzDecoder::new(fs::File::open(&path).unwrap()).read_to_string(&mut text).unwrap();
    let mut copy: Value = serde_json::from_str(&text).unwrap();
    change(&mut copy);
    let mut file = GzEncoder::new(fs::File::create(&path).unwrap(), Compression::fast());
    file.write_all(copy.to_string().as_bytes()).unwrap();
    file.finish().unwrap();
}

fn fetched_a_transaction(desk: &Desk) -> bool {
    desk.front.take().iter().any(|request| request.calls("eth_getTransactionByHash"))
}

#[test]
fn a_forged_copy_is_skipped_with_its_reason_and_never_cached() {
    let forgeries = [
        (Damage::AlteredCalldata, "tx_hash_mismatch"),
        (Damage::AlteredSender, "tx_hash_mismatch"),
        (Damage::AlteredTrades, "trade_event_mismatch"),
    ];
    for scenario in ["buy-order", "flash-loan"] {
        let sound = backtest(&Desk::new(Damage::None), scenario);
        assert_eq!((sound.0.len(), &sound.1), (1, &json!({})));
        for (damage, reason) in forgeries {
            let desk = Desk::new(damage);
            assert_eq!(backtest(&desk, scenario), (vec![], json!({ reason: 1 })), "{damage:?}");
            assert!(!cached(&desk, scenario).exists(), "{damage:?}");
            desk.set(Damage::None);
            assert_eq!(backtest(&desk, scenario), sound);
            assert!(cached(&desk, scenario).exists());
        }
    }
}

#[test]
fn an_honest_second_node_replaces_a_forged_copy() {
    let desk = Desk::new(Damage::None);
    let liar = Desk::new(Damage::AlteredCalldata);
    let done = desk.backtest(&format!(
        "{} --rpc-url {}/rpc",
        blocks("presign", "presign"),
        liar.front.url
    ));
    assert!(fetched_a_transaction(&liar));
    assert_eq!(done.rows[0]["auction_id"], json!(DEVNET.scenario("presign").auction_id));
}

#[test]
fn a_transaction_without_a_signature_is_taken() {
    let [unsigned, sound] =
        [Damage::Unsigned, Damage::None].map(|it| backtest(&Desk::new(it), "direct"));
    assert_eq!((unsigned.0.len(), &unsigned), (1, &sound));
}

#[test]
fn a_cached_copy_is_checked_as_a_fresh_one_is() {
    for scenario in ["legacy-tx", "access-list-tx", "set-code-tx", "opaque-contract"] {
        let desk = Desk::new(Damage::None);
        let sound = backtest(&desk, scenario);
        assert!(fetched_a_transaction(&desk));
        assert_eq!(backtest(&desk, scenario), sound);
        assert!(!fetched_a_transaction(&desk), "{scenario}: a sound copy serves");

        edit_cached(&desk, scenario, |copy| {
            copy["calldata"] = json!(format!("{}00", copy["calldata"].as_str().unwrap()));
        });
        assert_eq!(backtest(&desk, scenario), sound);
        assert!(fetched_a_transaction(&desk), "{scenario}: an altered copy is fetched again");

        edit_cached(&desk, scenario, |copy| {
            let added = ["hash", "chain_id", "signed"];
            copy.as_object_mut().unwrap().retain(|key, _| !added.contains(&key.as_str()));
        });
        assert_eq!(backtest(&desk, scenario), sound);
        assert!(!fetched_a_transaction(&desk), "{scenario}: an older copy serves");
    }
}
