//! What a trader should know about a settlement although it changes no verdict.

use alloy_primitives::U256;
use serde::{Serialize, Serializer};

use super::ledger::Entry;
use crate::protocol::order::OrderUid;
use crate::text::{BasisPoints, Decimal};

/// A trade this far below the auction's reference prices is pointed out.
const POOR_PRICE: BasisPoints = BasisPoints::whole(-300);

/// One warning. Rows and alerts carry it whole; a certificate's JSON holds only its sentence.
#[derive(Clone, Debug, Serialize)]
#[cfg_attr(feature = "schemas", derive(schemars::JsonSchema))]
pub(crate) struct Warning {
    #[serde(flatten)]
    pub(crate) kind: WarningKind,
    /// The order that it concerns, or `None` for the whole settlement.
    pub(crate) order_uid: Option<OrderUid>,
    pub(crate) sentence: String,
}

/// What a warning is about, with its figures. In JSON, `kind` holds [`WarningKind::id`].
#[derive(Clone, Debug, Serialize)]
#[serde(tag = "kind", rename_all = "snake_case")]
#[cfg_attr(feature = "schemas", derive(schemars::JsonSchema))]
pub(crate) enum WarningKind {
    /// What was received was worth much less than what was sold, at the auction's prices.
    PoorPrice { sold: Decimal<U256>, received: Decimal<U256>, reference_bps: BasisPoints },
}

impl WarningKind {
    /// The kind's name in JSON, in a ledger and on the command line.
    pub(crate) fn id(&self) -> &'static str {
        match self {
            Self::PoorPrice { .. } => "poor_price",
        }
    }
}

/// Every warning on a settlement with these trades.
pub(super) fn warnings(ledger: &[Entry]) -> Vec<Warning> {
    ledger.iter().filter_map(poor_price).collect()
}

fn poor_price(entry: &Entry) -> Option<Warning> {
    let reference_bps = entry.reference_bps.filter(|bps| *bps <= POOR_PRICE && !entry.liquidity)?;
    let sold = entry.executed_sell;
    let received = entry.executed_buy;
    Some(Warning {
        kind: WarningKind::PoorPrice { sold, received, reference_bps },
        order_uid: Some(entry.uid),
        sentence: format!(
            "Poor price: the {} received was worth {} less than the {} sold, at the auction's reference prices. Fees, a small trade, a thin market or a stale reference can all cause this; it breaks no rule.",
            entry.buy_token.amount(received.0),
            reference_bps.percent(),
            entry.sell_token.amount(sold.0),
        ),
    })
}

/// Writes warnings as a list of sentences.
pub(super) fn sentences<S: Serializer>(
    warnings: &[Warning],
    serializer: S,
) -> Result<S::Ok, S::Error> {
    serializer.collect_seq(warnings.iter().map(|warning| &warning.sentence))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_warning_is_written_with_its_kind_and_figures() {
        let kind = WarningKind::PoorPrice {
            sold: Decimal(U256::from(100)),
            received: Decimal(U256::from(9)),
            reference_bps: BasisPoints::whole(-450),
        };
        let id = kind.id();
        let warning = Warning { kind, order_uid: None, sentence: "Poor.".to_owned() };
        let expected = serde_json::json!({
            "kind": id, "sold": "100", "received": "9", "reference_bps": -450.0,
            "order_uid": null, "sentence": "Poor.",
        });
        assert_eq!(serde_json::to_value(warning).unwrap(), expected);
    }
}
