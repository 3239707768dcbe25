//! What a trader should know about a settlement although it changes no verdict.

use alloy_primitives::{Address, I256, U256};
use serde::{Serialize, Serializer};

use super::best_price::price_check::PriceOutcome;
use super::data::{FindingData, HookStage, HookStatus, ListedHook};
use super::finding::Finding;
use super::gather::Case;
use super::ledger::Entry;
use crate::facts::settlement::payouts::Arrival;
use crate::protocol::best_price::least_complaint;
use crate::protocol::network::Network;
use crate::protocol::order::{Kind, OrderUid};
use crate::text::amount::Coin;
use crate::text::{BasisPoints, Decimal, short};

/// A trade this far below the auction's reference prices is pointed out.
const POOR_PRICE: BasisPoints = BasisPoints::whole(-300);

/// A network fee of this many times the transaction's cost is pointed out.
const HIGH_FEE_MULTIPLE: u64 = 3;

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
    /// Public pools offered more throughout the auction. The gap is in atoms of the surplus token.
    BelowBaseline { gap_atoms: Decimal<I256>, claim_by: Option<String> },
    /// The solver's network fee was several times the cost of the whole transaction.
    HighNetworkFee { network_fee_wei: Decimal<U256>, transaction_cost_wei: Decimal<U256> },
    /// The token kept a part of the payout as its own fee. Amounts are in atoms of that token.
    TransferFee { paid_out: Decimal<U256>, received: Decimal<U256> },
    /// A hook was called and reverted, or was given too little gas.
    FailedHook { stage: HookStage, target: Address },
    /// The orderbook never passed a hook on to solvers, and it was not seen to run.
    UnaskedHook { stage: HookStage, target: Address },
    /// One transaction holds several settlements, where the protocol expects one.
    SeveralSettlements { settlements: usize },
}

impl WarningKind {
    /// The kind's name in JSON, in a ledger and on the command line.
    pub(crate) fn id(&self) -> &'static str {
        match self {
            Self::PoorPrice { .. } => "poor_price",
            Self::BelowBaseline { .. } => "below_baseline",
            Self::HighNetworkFee { .. } => "high_network_fee",
            Self::TransferFee { .. } => "transfer_fee",
            Self::FailedHook { .. } => "failed_hook",
            Self::UnaskedHook { .. } => "unasked_hook",
            Self::SeveralSettlements { .. } => "several_settlements",
        }
    }
}

/// Every warning on a settlement with these findings and trades.
pub(super) fn warnings(case: &Case<'_>, findings: &[Finding], ledger: &[Entry]) -> Vec<Warning> {
    let hooks = findings.iter().flat_map(|finding| match &finding.data {
        Some(FindingData::Hooks { hooks, .. }) => hooks.as_slice(),
        _ => &[],
    });
    let mut warnings: Vec<_> = hooks.filter_map(|it| hook_not_run(it, ledger)).collect();
    warnings.extend(ledger.iter().filter_map(transfer_fee));
    warnings.extend(ledger.iter().filter_map(below_baseline));
    warnings.extend(ledger.iter().filter_map(|entry| high_network_fee(case.network, entry)));
    warnings.extend(ledger.iter().filter_map(poor_price));
    warnings.extend(several_settlements(case));
    warnings
}

fn hook_not_run(hook: &ListedHook, ledger: &[Entry]) -> Option<Warning> {
    let ListedHook { uid, stage, target, .. } = *hook;
    let entry = ledger.iter().find(|entry| entry.uid == uid && !entry.liquidity)?;
    let failed = WarningKind::FailedHook { stage, target };
    let (kind, lead, fate) = match hook.status {
        HookStatus::Failed => (failed, "Failed hook", "reverted"),
        HookStatus::ShortOfGas => (failed, "Hook short of gas", "got less gas than was signed for"),
        HookStatus::NotRequired if hook.never_asked => (
            WarningKind::UnaskedHook { stage, target },
            "Hook not run",
            "was never passed on to solvers by CoW's orderbook",
        ),
        _ => return None,
    };
    let consequence = match stage {
        HookStage::Pre => "The trade went ahead all the same.".to_owned(),
        HookStage::Post => format!(
            "The trade stands, but if the hook was to bridge or pass on the {} bought, check whether it is still with the receiver.",
            entry.buy_token.amount(entry.executed_buy.0)
        ),
    };
    let sentence = format!(
        "{lead}: the {} of order {} on {} {fate}. {consequence}",
        stage.name(),
        short(uid),
        short(target)
    );
    Some(Warning { kind, order_uid: Some(uid), sentence })
}

fn several_settlements(case: &Case<'_>) -> Option<Warning> {
    let settlements = case.route.settlements.len();
    (settlements > 1 && case.execution.succeeded() && case.conflict.is_none()).then(|| Warning {
        kind: WarningKind::SeveralSettlements { settlements },
        order_uid: None,
        sentence: format!(
            "Several settlements: this transaction holds {settlements}, and CoW expects one. Each is checked here, and traders lose nothing by it, but CoW's own systems read only the first and may suspend the solver."
        ),
    })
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

const HOW_TO_CLAIM: &str = " To write the claim, certify with --claim FILE.";
const HOW_TO_CHECK_POOLS: &str = "Public pools were not checked: --best-price does that, and if they offered more, that is grounds for a claim under CoW's best-price rule (EBBO).";

impl Warning {
    /// Its sentence without the advice on flags, for a page that does those things by itself.
    pub(crate) fn without_flags(&self) -> String {
        self.sentence.replace(HOW_TO_CLAIM, "").replace(HOW_TO_CHECK_POOLS, "")
    }
}

fn below_baseline(entry: &Entry) -> Option<Warning> {
    let check = entry.best_price.as_ref().filter(|check| check.outcome == PriceOutcome::Below)?;
    let gap_atoms = check.gap_atoms?;
    let how = if check.claim_expired { "" } else { HOW_TO_CLAIM };
    Some(Warning {
        kind: WarningKind::BelowBaseline { gap_atoms, claim_by: check.claim_by.clone() },
        order_uid: Some(entry.uid),
        sentence: format!(
            "Below the baseline: order {} did {} worse than public pools, after gas and fees. {}{how}",
            short(entry.uid),
            entry.surplus_token()?.amount(gap_atoms),
            check.grounds(),
        ),
    })
}

/// A solver names its own network fee, and keeps whatever gas did not cost. A signed fee was not the
/// solver's choice, and beside estimated fees the network fee is only an estimate too.
fn high_network_fee(network: Network, entry: &Entry) -> Option<Warning> {
    let money = entry.money.as_ref().filter(|money| !money.fees_estimated)?;
    let (fee, cost) = (money.network_fee.native?, money.gas?.transaction_wei);
    let is_high = fee.0 / U256::from(HIGH_FEE_MULTIPLE) >= cost.0
        && fee.0.saturating_sub(cost.0) > least_complaint(network);
    let coin = Coin::of(network);
    (is_high && !entry.liquidity && entry.fee_atoms.0.is_zero()).then(|| Warning {
        kind: WarningKind::HighNetworkFee { network_fee_wei: fee, transaction_cost_wei: cost },
        order_uid: Some(entry.uid),
        sentence: format!(
            "High network fee: order {} paid the solver {} (about {}) for gas, but the whole transaction cost {}. A solver sets that fee itself, and keeps the difference.",
            short(entry.uid),
            money.token.amount(money.network_fee.atoms),
            coin.rough(fee),
            coin.rough(cost),
        ),
    })
}

fn poor_price(entry: &Entry) -> Option<Warning> {
    let reference_bps = entry.reference_bps.filter(|bps| *bps <= POOR_PRICE && !entry.liquidity)?;
    let sold = entry.executed_sell;
    let received = entry.executed_buy;
    let pools = match entry.best_price.as_ref().map(|check| check.outcome) {
        None => HOW_TO_CHECK_POOLS,
        Some(PriceOutcome::Meets) => "Public pools offered no better.",
        Some(PriceOutcome::Below) => "Public pools offered more.",
        Some(_) => "Whether public pools offered more could not be established.",
    };
    Some(Warning {
        kind: WarningKind::PoorPrice { sold, received, reference_bps },
        order_uid: Some(entry.uid),
        sentence: format!(
            "Poor price: the {} received was worth {} less than the {} sold, at the auction's reference prices. Fees, a small trade, a thin market or a stale reference can all cause this. {pools}",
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
