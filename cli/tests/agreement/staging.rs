//! Until March 2026, staging's auctions were settled on the production contract.

use serde_json::json;

use crate::sources::{DEVNET, Damage, Desk, blocks};

#[test]
fn a_staging_auction_on_the_production_contract_has_its_scores_reproduced() {
    let id = DEVNET.scenario("buy-order").auction_id.unwrap();
    let line = format!("auction {id} --network base --env staging --json");
    let ran = Desk::new(Damage::StagingOnProduction).run(&line);
    let summary = &ran.json()["summary"];
    assert_eq!((ran.code, &summary["scores_reproduced"]), (0, &summary["bids"]));
}

#[test]
fn a_scan_of_staging_leaves_out_what_production_settled_on_the_shared_contract() {
    let flags = format!("{} --env staging", blocks("two-auctions", "staging"));
    let staging = DEVNET.scenario("staging");
    let owner = format!("--owner {}", staging.trades[0].owner);
    // Once staging has moved, the production contract is not even scanned.
    for (damage, skipped) in
        [(Damage::Backdated, json!({ "other_environment": 2 })), (Damage::None, json!({}))]
    {
        let desk = Desk::new(damage);
        for scope in ["", &owner] {
            let rows = desk.audit(&format!("{flags} {scope}"));
            assert_eq!(
                rows.iter().map(|row| &row["tx_hash"]).collect::<Vec<_>>(),
                [&json!(staging.tx)]
            );
        }
        let done = desk.backtest(&flags);
        let ids: Vec<_> = done.rows.iter().map(|row| row["auction_id"].as_u64()).collect();
        assert_eq!((ids, done.skipped), (vec![staging.auction_id], skipped));
    }
}
