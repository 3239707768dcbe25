//! What a trader should know about a settlement although it changes no verdict.

use alloy_primitives::U256;
use serde::{Serialize, Serializer};

use super::ledger::Entry;
use crate::facts::settlement::payouts::Arrival;
use crate::protocol::order::{Kind, OrderUid};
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
    /// The token kept a part of the payout as its own fee. Amounts are in atoms of that token.
    TransferFee { paid_out: Decimal<U256>, received: Decimal<U256> },
}

impl WarningKind {
    /// The kind's name in JSON, in a ledger and on the command line.
    pub(crate) fn id(&self) -> &'static str {
        match self {
            Self::PoorPrice { .. } => "poor_price",
            Self::TransferFee { .. } => "transfer_fee",
        }
    }
}

/// Every warning on a settlement with these trades.
pub(super) fn warnings(ledger: &[Entry]) -> Vec<Warning> {
    ledger.iter().flat_map(|entry| [transfer_fee(entry), poor_price(entry)]).flatten().collect()
}

fn transfer_fee(entry: &Entry) -> Option<Warning> {
    if entry.arrival != Arrival::AfterTransferFee {
        return None;
    }
    let token = &entry.buy_token;
    let paid_out = entry.executed_buy;
    let received = entry.received;
    let least = entry.signed.as_ref().and_then(|signed| match signed.kind {
        Kind::Sell => signed.limit_atoms,
        Kind::Buy => Some(paid_out),
    });
    let below_limit = least.filter(|least| received < *least).map_or_else(String::new, |least| {
        format!(" That is less than the {} that the order asked for.", token.amount(least))
    });
    Some(Warning {
        kind: WarningKind::TransferFee { paid_out, received },
        order_uid: Some(entry.uid),
        sentence: format!(
            "Transfer fee: {} was paid out, but the token itself took {} on the way, so {} arrived.{below_limit} The fee is the token's own, and breaks no rule.",
            token.amount(paid_out),
            token.amount(paid_out.0.saturating_sub(received.0)),
            token.amount(received),
        ),
    })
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
            entry.sold_token.amount(sold.0),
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
