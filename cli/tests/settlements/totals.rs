//! Which trades a batch adds up, and how a CSV gives them.

use std::collections::BTreeMap;

use alloy_primitives::U256;
use alloy_primitives::utils::parse_units;
use serde_json::Value;

use crate::{DEVNET, Desk, tx};

pub(crate) fn csv_rows(text: &str) -> Vec<BTreeMap<String, String>> {
    csv::Reader::from_reader(text.as_bytes()).deserialize().map(Result::unwrap).collect()
}

#[test]
fn an_order_in_a_list_stands_for_all_of_its_fills_even_after_a_resume() {
    let fills = ["partial-fill-2", "partial-fill-1"];
    let trades = fills.map(|name| &DEVNET.scenario(name).trades[0]);
    let desk = Desk::new();
    desk.write("list.csv", format!("base,{}\n", trades[0].uid));
    for flags in ["", " --resume"] {
        assert_eq!(desk.on_devnet(&format!("cowitness batch list.csv{flags}")).code, 0);
        let summary = desk.json("certs/summary.json");
        let surplus = &summary["totals"]["base"]["by_token"][0]["atoms"]["surplus"];
        assert_eq!(*surplus, Value::from((trades[0].surplus + trades[1].surplus).to_string()));
        let rows = csv_rows(&desk.text("certs/summary.csv"));
        assert_eq!(
            rows.iter().map(|row| row["tx_hash"].clone()).collect::<Vec<_>>(),
            fills.map(tx)
        );
        assert!(rows.iter().all(|row| !desk.text(&format!("certs/{}", row["file"])).is_empty()));
    }
}

#[test]
fn a_csv_gives_each_trades_exact_amounts_tokens_and_uid_in_cells_of_their_own() {
    let scenario = DEVNET.scenario("repeated-uid");
    let desk = Desk::new();
    let block = scenario.block;
    desk.on_devnet(&format!("cowitness audit --from-block {block} --to-block {block} --csv a.csv"));
    let rows = csv_rows(&desk.text("a.csv"));
    assert_eq!([rows.len(), scenario.trades.len()], [1, 2]);
    for (trade, suffix) in scenario.trades.iter().zip(["", "_2"]) {
        let cell = |name: &str| rows[0][&format!("{name}{suffix}")].clone();
        let atoms =
            |name, decimals: u8| -> U256 { parse_units(&cell(name), decimals).unwrap().into() };
        assert_eq!([atoms("sold", 18), atoms("received", 6)], [trade.sold, trade.received]);
        assert_eq!(cell("trade_uid"), trade.uid.to_string());
        assert_eq!(cell("sold_token"), format!("{:#x}", trade.sell_token));
        assert_eq!(cell("received_token"), format!("{:#x}", trade.buy_token));
        assert_eq!([cell("sold_symbol"), cell("received_symbol")], ["WETH", "USDC"]);
    }
}
