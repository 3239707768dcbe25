//! Taking over the rows that an earlier run of a batch finished.

use serde::de::IgnoredAny;
use serde_json::{Value, json};

use super::bundle_file;
use super::list::{Done, FORMAT_VERSION, JournalLine, List};
use crate::fetch::bounds;

/// 0.1.0 warned of each trade at least this many basis points below the reference prices.
const POOR_PRICE_BPS_IN_0_1: f64 = -300.0;

impl List {
    /// Takes in a line of an earlier run's journal. `read` gives a file of the batch's folder.
    ///
    /// The row counts as done if it was certified in full, and its certificate is whole and still
    /// says the same, as must its bundle be if `with_bundles`. Any other row is certified again.
    pub fn resume(
        &mut self,
        journal_line: &[u8],
        with_bundles: bool,
        read: impl Fn(&str) -> Option<String>,
    ) {
        if let Some(JournalLine { task, done, .. }) = finished(journal_line, with_bundles, &read) {
            let about = done.row.tx_hash.map(|tx| (tx, done.row.order_uid));
            self.files.extend(done.file.clone().zip(about));
            self.finish(task, done);
        }
    }
}

fn parse(json: &[u8]) -> Option<Value> {
    bounds::check(json).ok()?;
    serde_json::from_slice(json).ok()
}

/// The line, if its row need not be done again.
fn finished(
    journal_line: &[u8],
    with_bundle: bool,
    read: &impl Fn(&str) -> Option<String>,
) -> Option<JournalLine<Done>> {
    let mut line = parse(journal_line)?;
    let row = line.get("done")?;
    let stored = |row: &Value| {
        let file = row.get("file")?.as_str()?;
        let certificate = parse(read(file)?.as_bytes())?;
        let is_whole = |json: String| serde_json::from_str::<IgnoredAny>(&json).is_ok();
        let lacks_bundle = with_bundle && !read(&bundle_file(file)).is_some_and(is_whole);
        (!lacks_bundle && agrees(row, &certificate)).then_some(certificate)
    };
    let certificate = stored(row)?;
    for earlier in row.get("earlier_fills").and_then(Value::as_array).into_iter().flatten() {
        stored(earlier)?;
    }
    if row.get("warnings").is_none() {
        let warnings = warnings_in_0_1(&line, &certificate)?;
        line.get_mut("done")?.as_object_mut()?.insert("warnings".to_owned(), warnings);
    }
    let line: JournalLine<Done> = serde_json::from_value(line).ok()?;
    let is_whole = line.done.settlements().all(|done| done.row.error().is_none());
    (line.batch_version == FORMAT_VERSION && is_whole).then_some(line)
}

/// Whether the certificate is the one that the row was made from.
fn agrees(row: &Value, certificate: &Value) -> bool {
    let keys = [
        ("tx_hash", "/subject/tx_hash"),
        ("order_uid", "/subject/order_uid"),
        ("verdict", "/overall"),
    ];
    keys.into_iter().all(|(in_row, in_certificate)| {
        row.get(in_row).and_then(Value::as_str)
            == certificate.pointer(in_certificate).and_then(Value::as_str)
    })
}

/// The warnings of a row of 0.1.0, whose journal held none. Its certificate has a sentence for each
/// trade at a poor price, in the order of its ledger. `None` if the two cannot be matched.
fn warnings_in_0_1(line: &Value, certificate: &Value) -> Option<Value> {
    let sentences = certificate.get("warnings")?.as_array()?;
    let checks = certificate.get("checks")?.as_array()?;
    let entries = checks.iter().filter_map(|check| check.get("orders")?.as_array()).flatten();
    let is_poor = |entry: &&Value| {
        let bps = entry.get("reference_bps").and_then(Value::as_f64);
        bps.is_some_and(|bps| bps <= POOR_PRICE_BPS_IN_0_1)
            && entry.get("liquidity") != Some(&Value::Bool(true))
    };
    let uids: Vec<_> = entries.filter(is_poor).filter_map(|entry| entry.get("uid")).collect();
    let counted = line.pointer("/done/trades")?.as_array()?;
    let warnings = uids
        .iter()
        .zip(sentences)
        .filter(|(uid, _)| counted.iter().any(|trade| trade.get("uid") == Some(**uid)))
        .map(|(uid, text)| json!({ "kind": "poor_price", "order_uid": uid, "sentence": text }));
    (uids.len() == sentences.len()).then(|| warnings.collect())
}

#[cfg(test)]
mod tests {
    use alloy_primitives::B256;

    use super::*;

    fn uid(digit: char) -> String {
        format!("0x{}", digit.to_string().repeat(112))
    }

    #[test]
    fn a_row_of_0_1_gets_the_warnings_on_the_trades_that_it_counts() {
        let entry = |digit: char, bps: f64, own: bool| {
            let uid = uid(digit);
            json!({ "uid": uid, "reference_bps": bps, "liquidity": own })
        };
        let ledger = [
            entry('1', -900.0, true),
            entry('2', -450.0, false),
            entry('3', -12.0, false),
            entry('4', -300.0, false),
        ];
        let certificate =
            json!({ "warnings": ["Two.", "Four."], "checks": [{}, { "orders": ledger }] });
        let line = json!({ "done": { "trades": [{ "uid": uid('3') }, { "uid": uid('4') }] } });
        assert_eq!(
            warnings_in_0_1(&line, &certificate),
            Some(json!([{ "kind": "poor_price", "order_uid": uid('4'), "sentence": "Four." }]))
        );
    }

    #[test]
    fn a_certificate_of_another_order_or_verdict_is_not_the_rows() {
        let tx = B256::repeat_byte(7);
        let row = json!({ "tx_hash": tx, "order_uid": null, "verdict": "PASS" });
        let certificate =
            |subject: Value, overall: &str| json!({ "subject": subject, "overall": overall });
        assert!(agrees(&row, &certificate(json!({ "tx_hash": tx }), "PASS")));
        assert!(!agrees(&row, &certificate(json!({ "tx_hash": tx }), "UNCERTAIN")));
        let of_order = json!({ "tx_hash": tx, "order_uid": uid('1') });
        assert!(!agrees(&row, &certificate(of_order, "PASS")));
    }
}
