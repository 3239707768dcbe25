//! What a settlement did for one order, which is not the same as the settlement's verdict: a solver
//! can break a rule and still pay an order in full.

use alloy_primitives::U256;
use serde::{Deserialize, Serialize};

use super::costs::{self, Amount};
use super::data::{FindingData, HookStatus, WrapperStatus};
use super::finding::{Finding, Verdict};
use super::gather::Case;
use super::ledger::Entry;
use crate::facts::dollars::Usd;
use crate::facts::settlement::execution::Status;
use crate::facts::settlement::fills::Fill;
use crate::facts::settlement::payouts::Arrival;
use crate::protocol::order::OrderUid;
use crate::protocol::score::total;
use crate::text::Decimal;
use crate::wire::transaction::Proof;

/// How an order fared in one settlement, against what the auction's winner had promised it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
#[cfg_attr(feature = "schemas", derive(schemars::JsonSchema))]
pub enum Outcome {
    /// It got all that was promised.
    AsPromised,
    /// It got a worse price than was promised.
    Short,
    /// It got the promised price, but less of it was filled.
    SmallerFill,
    /// It got the promised amounts, but a hook or wrapper that it required was left out.
    HookLeftOut,
    /// The transaction reverted.
    NotTraded,
    /// The data does not show whether it got what was promised.
    Unknown,
}

/// One order's [`Outcome`], in figures and in words.
#[derive(Clone, Debug, Serialize)]
#[cfg_attr(feature = "schemas", derive(schemars::JsonSchema))]
pub(crate) struct OrderOutcome {
    pub(crate) uid: OrderUid,
    pub(crate) outcome: Outcome,
    /// What happened to the order, for its trader.
    pub(crate) sentence: String,
    /// How much less than promised it got, in its surplus token.
    pub(crate) shortfall: Option<Decimal<U256>>,
    pub(crate) shortfall_usd: Option<Usd>,
}

/// How one fill compares with the winning bid.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) enum Promise {
    Kept,
    Short,
    SmallerFill,
    /// The text completes "… is unknown: ".
    Unknown(String),
}

impl Promise {
    /// `shortfall` is the fill's, against its bid.
    pub(super) fn of(case: &Case<'_>, fill: &Fill<'_>, shortfall: Amount) -> Self {
        let unknown = |reason: &str| Self::Unknown(reason.to_owned());
        if case.conflict.is_some() || case.execution.proof == Proof::Forged {
            return unknown("the node's data contradicts itself");
        }
        let link = case.links.iter().find(|link| link.positions.contains(&fill.position));
        let Some((link, matched)) = link.and_then(|link| Some((link, link.matched()?))) else {
            return unknown("no record of the promise was found");
        };
        match (shortfall, matched.doubt) {
            (_, Some(doubt)) => unknown(doubt),
            (Err(reason), _) => Self::Unknown(reason.to_string()),
            (Ok(atoms), _) if !atoms.is_zero() => Self::Short,
            _ if !costs::is_smaller_than_bid(case, link, fill) => Self::Kept,
            _ if super::checks::is_bid_broken(case, link) => Self::SmallerFill,
            _ => unknown("the bid on record is for a larger fill"),
        }
    }
}

/// The outcome of each trader's order, in the order of the ledger. That of an order that was asked
/// about is there even if nothing was traded.
pub(super) fn outcomes(
    case: &Case<'_>,
    ledger: &[Entry],
    findings: &[Finding],
) -> Vec<OrderOutcome> {
    let asked = case.order.as_ref().map(|(uid, _)| *uid);
    let mut uids = Vec::from_iter(asked);
    for entry in ledger.iter().filter(|entry| !entry.liquidity) {
        if !uids.contains(&entry.uid) {
            uids.push(entry.uid);
        }
    }
    let outcome = |uid| {
        let own: Vec<_> = ledger.iter().filter(|entry| entry.uid == uid).collect();
        traded(&own, findings).unwrap_or_else(|| untraded(case, uid))
    };
    uids.into_iter().map(outcome).collect()
}

fn untraded(case: &Case<'_>, uid: OrderUid) -> OrderOutcome {
    let (outcome, sentence) = match case.execution.status {
        Status::Unknown(_) => {
            (Outcome::Unknown, "Whether this transaction filled the order is unknown.")
        }
        _ if case.execution.succeeded() => {
            (Outcome::Unknown, "The node's logs show no trade of the order.")
        }
        _ => (
            Outcome::NotTraded,
            "The transaction failed, so it did not fill the order and cost its trader nothing.",
        ),
    };
    OrderOutcome {
        uid,
        outcome,
        sentence: sentence.to_owned(),
        shortfall: None,
        shortfall_usd: None,
    }
}

/// `own` are the trades of one order. `None` if there are none.
fn traded(own: &[&Entry], findings: &[Finding]) -> Option<OrderOutcome> {
    let first = own.first()?;
    let uid = first.uid;
    let figures = || own.iter().map(|entry| entry.money.as_ref().map(|money| &money.shortfall));
    let atoms: Option<Vec<_>> = figures().map(|figure| Some(figure?.atoms?.0)).collect();
    let shortfall = atoms.map(total);
    let shortfall_usd = figures().try_fold(Usd::default(), |sum, it| sum.checked_add(it?.usd?));
    let any = |promise: Promise| own.iter().any(|entry| entry.promise == promise);
    let arrived = |arrival: Arrival| own.iter().any(|entry| entry.arrival == arrival);
    let doubt = own.iter().find_map(|entry| match &entry.promise {
        Promise::Unknown(reason) => Some(reason.as_str()),
        _ => None,
    });
    let doubt = doubt.or(arrived(Arrival::Unexplained)
        .then_some("the token's logs show less arriving than was paid out"));
    let is_hook_left_out = findings.iter().any(|finding| leaves_out_a_call(finding, uid));
    let (outcome, ending) = if any(Promise::Short) {
        let loss = first.surplus_token()?.priced(shortfall, shortfall_usd);
        (Outcome::Short, format!(", which is {loss} worse than it was promised."))
    } else if is_hook_left_out {
        (
            Outcome::HookLeftOut,
            ", but a call that it required with the trade (a hook or wrapper) was left out."
                .to_owned(),
        )
    } else if let Some(reason) = doubt {
        (Outcome::Unknown, format!(". Whether that is all it was promised is unknown: {reason}."))
    } else if any(Promise::SmallerFill) {
        (Outcome::SmallerFill, ", which is the promised price but a smaller fill.".to_owned())
    } else if arrived(Arrival::AfterTransferFee) {
        (
            Outcome::AsPromised,
            ". All that was promised was paid out, and the token itself took a fee on the way."
                .to_owned(),
        )
    } else {
        (Outcome::AsPromised, ", which is all that it was promised.".to_owned())
    };
    let sold = first.sold_token.amount(total(own.iter().map(|entry| entry.executed_sell.0)));
    let received = first.buy_token.amount(total(own.iter().map(|entry| entry.received.0)));
    let is_known = outcome != Outcome::Unknown;
    Some(OrderOutcome {
        uid,
        outcome,
        sentence: format!("The order sold {sold} for {received}{ending}"),
        shortfall: shortfall.filter(|_| is_known).map(Decimal),
        shortfall_usd: shortfall_usd.filter(|_| is_known),
    })
}

/// Whether the finding proves that a hook or a wrapper of this order was not called.
fn leaves_out_a_call(finding: &Finding, uid: OrderUid) -> bool {
    let Some(FindingData::Hooks { hooks, wrappers, .. }) = &finding.data else { return false };
    finding.verdict == Verdict::Violation
        && (hooks.iter().any(|it| it.uid == uid && it.status == HookStatus::Missing)
            || wrappers.iter().any(|it| it.uid == uid && it.status == WrapperStatus::Skipped))
}
