//! Rows of made-up auctions, and the figures of a run that holds them.

use serde_json::{Value, json};

use super::scene::*;
use crate::backtest::Summary;
use crate::backtest::meta::{Meta, Options};
use crate::backtest::row::Row;

/// An auction whose real winner gave order `number` this surplus. Gas costs a wei a unit.
pub(super) fn auction(number: u8, surplus: u64) -> Scene {
    let mut scene = Scene::recorded(&[(number, surplus)]);
    scene.body["effectiveGasPrice"] = json!("1");
    scene
}

/// A solution that swaps one for one, and so scores 1,000 less its `fee`.
pub(super) fn charging(number: u8, fee: u64, gas: Option<u64>) -> Value {
    let mut solution = solution(&[(number, 1000)]);
    let swapped = json!((SOLD - fee).to_string());
    solution["trades"][0]["executedAmount"] = swapped.clone();
    solution["trades"][0]["fee"] = json!(fee.to_string());
    for side in ["inputs", "outputs"] {
        solution["interactions"][0][side][0]["amount"] = swapped.clone();
    }
    solution["gas"] = json!(gas);
    solution
}

pub(super) fn row(scene: &Scene, solutions: impl IntoIterator<Item = Value>) -> Row {
    scene.row(&[in_time(&response(solutions))])
}

/// The rows as auctions 1, 2, …, ten blocks and twenty seconds apart.
pub(super) fn numbered(rows: impl IntoIterator<Item = Row>) -> Vec<Row> {
    let number = |(id, row)| Row {
        auction_id: id,
        settlement_block: 10 * id,
        block_ts: Some(20 * id),
        ..row
    };
    (1..).zip(rows).map(number).collect()
}

/// A finished run over blocks 1 to 200, read back from its lines.
pub(super) fn saved(rows: &[Row]) -> Summary {
    let options = Options { min_evidence: Some(1), ..Options::default() };
    let mut summary = Summary::default();
    let mut lines = String::new();
    for row in rows {
        summary.add(row);
        lines += &(serde_json::to_string(row).unwrap() + "\n");
    }
    lines += &summary.close(Meta::new(&auction(P, 1).settings, &stamp(), options));
    Summary::from_json_lines(lines.as_bytes()).unwrap()
}

pub(super) fn scorecard(summary: &Summary, change: impl FnOnce(&mut Options)) -> Value {
    let line = summary.report_with(change).merged_meta_line();
    serde_json::from_str::<Value>(&line).unwrap()["_meta"]["scorecard"].take()
}

pub(super) fn figures(rows: &[Row]) -> Value {
    scorecard(&saved(rows), |_| ())["solvers"][0]["official"].take()
}

/// The values at these JSON pointers.
pub(super) fn at<const N: usize>(value: &Value, pointers: [&str; N]) -> Value {
    pointers
        .map(|pointer| {
            value.pointer(pointer).unwrap_or_else(|| panic!("{pointer} in {value}")).clone()
        })
        .into()
}

/// Text without its line breaks and alignment.
pub(super) fn flat(text: String) -> String {
    text.split_whitespace().collect::<Vec<_>>().join(" ")
}
