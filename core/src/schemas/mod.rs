//! A JSON Schema for every output, derived from the types that write it. It is no part of the API.
//!
//! To add an output, give it a line in [`outputs`], and give each type within it
//! `#[cfg_attr(feature = "schemas", derive(schemars::JsonSchema))]`. The compiler names those that
//! lack it. Their doc comments become the descriptions.

mod findings;
mod tidy;
mod values;

use schemars::generate::SchemaSettings;
use schemars::transform::{RecursiveTransform, Transform};
use schemars::{JsonSchema, Schema};
use serde_json::Value;

pub(crate) use self::findings::{Overall, split_by_check};
pub(crate) use self::values::Hex;
use crate::{auction, audit, backtest, certify, decode, doctor, penalty_cap, runs};

/// One kind of JSON that cowitness writes.
pub struct Output {
    /// The name of its files, without their ending.
    pub file: &'static str,
    /// The name of its TypeScript type.
    pub type_name: &'static str,
    /// Its JSON Schema, which refers to no other file.
    pub schema: Value,
}

impl Output {
    /// For an output that shares an enum with another, but never holds some of its values.
    fn without(mut self, values: &[&str]) -> Self {
        let is_kept = |value: &Value| !values.iter().any(|dropped| value == dropped);
        let mut narrow = RecursiveTransform(|schema: &mut Schema| {
            if let Some(Value::Array(listed)) = schema.get_mut("enum") {
                listed.retain(is_kept);
            }
            if let Some(Value::Array(variants)) = schema.get_mut("oneOf") {
                variants.retain(|variant| variant.get("const").is_none_or(is_kept));
            }
        });
        if let Ok(schema) = <&mut Schema>::try_from(&mut self.schema) {
            narrow.transform(schema);
        }
        self
    }
}

/// Outcomes that need rivals, a simulation or CoW's API, none of which a response's check has.
const ONLY_IN_BACKTESTS: &[&str] =
    &["won", "lost", "already_won", "simulated", "published", "confirmed", "derived"];

/// Every kind of JSON that cowitness writes.
pub fn outputs() -> Vec<Output> {
    vec![
        output::<auction::Report>("auction-audit", "AuctionAudit"),
        output::<backtest::AuctionReplay>("auction-replay", "AuctionReplay"),
        output::<AuditLine>("audit-line", "AuditLine"),
        output::<BacktestLine>("backtest-line", "BacktestLine"),
        output::<backtest::Comparison>("backtest-comparison", "BacktestComparison"),
        output::<backtest::Losses>("backtest-losses", "BacktestLosses"),
        output::<runs::batch::Summary>("batch-summary", "BatchSummary"),
        output::<certify::Bundle>("bundle", "Bundle"),
        output::<certify::Certificate>("certificate", "Certificate"),
        output::<decode::Settlement>("decoded-settlement", "DecodedSettlement"),
        output::<doctor::Diagnosis>("doctor", "Diagnosis"),
        output::<crate::order::Report>("order", "OrderReport"),
        output::<audit::folder::Manifest>("evidence-manifest", "EvidenceManifest"),
        output::<runs::audit::Verification>("evidence-verification", "EvidenceVerification"),
        output::<crate::payout::Statement>("payout", "Payout"),
        output::<penalty_cap::Report>("penalty-cap-report", "PenaltyCapReport"),
        output::<penalty_cap::VectorFile>("penalty-cap-vectors", "PenaltyCapVectors"),
        output::<backtest::ResponseCheck>("response-check", "ResponseCheck")
            .without(ONLY_IN_BACKTESTS),
        output::<runs::audit::WatchPosition>("watch-position", "WatchPosition"),
        output::<runs::audit::Alert>("webhook-alert", "WebhookAlert"),
    ]
}

/// One line of an audit or a watch: an event of one settlement, or the summary that ends an audit.
#[derive(JsonSchema)]
#[schemars(untagged)]
#[expect(dead_code, reason = "it only describes JSON")]
enum AuditLine {
    Event(Box<audit::Event>),
    Summary(Box<audit::Statement>),
}

/// One line of a backtest: an auction's row, or the `_meta` line that ends a run.
#[derive(JsonSchema)]
#[schemars(untagged)]
#[expect(dead_code, reason = "it only describes JSON")]
enum BacktestLine {
    Row(Box<backtest::engine::Row>),
    Closing(Box<backtest::ClosingLine<'static>>),
}

fn output<T: JsonSchema>(file: &'static str, type_name: &'static str) -> Output {
    let settings = SchemaSettings::draft2020_12().for_serialize();
    let generator = settings.with_transform(RecursiveTransform(tidy::tidy)).into_generator();
    let mut schema = generator.into_root_schema_for::<T>();
    schema.insert("title".to_owned(), type_name.into());
    Output { file, type_name, schema: schema.to_value() }
}
