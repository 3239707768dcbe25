//! `cowitness doctor`.

use serde_json::Value;

use crate::relay::{Act, Relay};
use crate::{DEVNET, Desk, endpoints};

/// The exit code, and each feature that does not simply work.
fn diagnosis(flags: &str) -> (i32, Vec<String>) {
    let ran = Desk::new().run(&format!("cowitness doctor --json {flags}"));
    let services = ran.json()["services"].take();
    let probes = services
        .as_array()
        .unwrap()
        .iter()
        .flat_map(|service| service["probes"].as_array().unwrap());
    let brief = |probe: &Value| {
        format!("{} {}", probe["feature"].as_str().unwrap(), probe["status"].as_str().unwrap())
    };
    (ran.code, probes.filter(|probe| probe["status"] != "works").map(brief).collect())
}

#[test]
fn each_node_is_tried_on_its_own() {
    let flags = format!("{} --bucket-url {}", endpoints(&DEVNET), DEVNET.bucket_url);
    assert_eq!(diagnosis(&flags), (0, vec![]));
    assert_eq!(
        diagnosis(&format!("{flags} --rpc-url {}", DEVNET.traceless_rpc_url)),
        (0, vec!["traces lacking".to_owned()])
    );
}

#[test]
fn a_service_that_differs_from_what_is_assumed_is_broken() {
    let changed = Relay::start(&DEVNET, |path, _| {
        match path.ends_with("/latest") && path.starts_with("/cow") {
            true => Act::Reply(200, br#"{"auctionId":1,"bids":[]}"#.into()),
            false => Act::Forward,
        }
    });
    let (code, faults) = diagnosis(&changed.divert(&endpoints(&DEVNET)));
    // The relay passes no CORS header on.
    let unreadable = ["node lacking", "node lacking", "API lacking", "staging API lacking"];
    assert_eq!(code, 1);
    assert_eq!(faults[..2], ["auctions broken", "auction bodies lacking"]);
    assert_eq!(faults[2..], unreadable);
    let ran = Desk::new().on_devnet("cowitness doctor --network gnosis");
    assert!(ran.code == 1 && ran.stdout.contains("it serves chain 8453, not 100"));
}

#[test]
fn an_auction_without_bids_is_no_fault() {
    let record = format!(
        r#"{{"auctionId":1,"auctionDeadlineBlock":9,"solutions":[],
            "auction":{{"orders":[],"prices":{{"0x{}":"1"}}}}}}"#,
        "11".repeat(20)
    );
    let quiet = Relay::start(&DEVNET, move |path, _| {
        if path.ends_with("/latest") {
            Act::Reply(200, record.clone().into())
        } else {
            Act::Forward
        }
    });
    assert_eq!(diagnosis(&quiet.divert(&endpoints(&DEVNET))).0, 0);
}

#[test]
fn completions_name_every_command() {
    for shell in ["bash", "zsh", "fish", "powershell"] {
        let script = Desk::new().run(&format!("cowitness completions {shell}")).stdout;
        assert!(
            ["certify", "penalty-cap", "backtest", "no-public-endpoints"]
                .iter()
                .all(|word| script.contains(word)),
            "{shell}"
        );
    }
}
