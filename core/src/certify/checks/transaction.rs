//! What the transaction is, whether it is authentic, and how final.

use crate::certify::data::{FindingData, RouteKind};
use crate::certify::finding::{Check, Finding};
use crate::certify::gather::{Case, Finality};
use crate::facts::settlement::execution::Status;
use crate::facts::settlement::fills::Fill;
use crate::facts::settlement::route::CallSource;
use crate::protocol::contracts::Contract;
use crate::protocol::settle::SWAP_SELECTOR;
use crate::text::{count, short};
use crate::wire::transaction::Proof;

pub(super) fn shape(case: &Case<'_>) -> Finding {
    let check = Check::Shape;
    let tx = case.execution.tx;
    let settlements = &case.route.settlements;
    let Some(first) = settlements.first() else {
        return match case.execution.status {
            Status::Unknown(_) => {
                check.uncertain("Without a receipt, nothing shows that this is a settlement.")
            }
            _ => check.uncertain("The transaction made no settlement on a CoW Protocol contract."),
        };
    };
    let contract = match first.contract {
        Contract::Production => "the settlement contract",
        Contract::Staging => "the staging settlement contract",
    };
    if case.route.is_direct {
        return check
            .pass(format!("A direct settle() call on {contract}."))
            .with(FindingData::Shape { route: RouteKind::Direct });
    }
    if tx.to == Some(first.contract.address()) {
        let entry =
            if tx.input.starts_with(&SWAP_SELECTOR) { "swap()" } else { "another function" };
        return check
            .info(format!("A call of {entry} on {contract}, not of settle()."))
            .with(FindingData::Shape { route: RouteKind::Swap });
    }
    let origins =
        || settlements.iter().map(|settlement| settlement.call.as_ref().map(|(_, origin)| *origin));
    let (route, source) = if origins().any(|origin| origin.is_none()) {
        (RouteKind::Unread, "The inner call could not be read, so the logs stand in for it.")
    } else if origins().all(|origin| origin == Some(CallSource::Trace)) {
        (RouteKind::Traced, "The inner call was read from a trace.")
    } else {
        (RouteKind::Embedded, "The inner call was found in the transaction's input.")
    };
    let through = tx.to.map_or_else(|| "a contract that it creates".to_owned(), short);
    let made =
        count(settlements.len(), if case.execution.succeeded() { "settlement" } else { "attempt" });
    check
        .info(format!("{made} on {contract}, through {through}. {source}"))
        .with(FindingData::Shape { route })
}

/// Whether the owner's own key signed the order. `None` where that cannot be seen.
fn is_key_signed(fill: &Fill<'_>) -> Option<bool> {
    if let Some(encoded) = &fill.encoded {
        // A call whose signers differ from the logs is a conflict already.
        return Some(encoded.scheme.is_ecdsa());
    }
    let order = fill.order.as_ref()?;
    let listed = fill.listed.found()?;
    let scheme = listed.signing_scheme.0?;
    if !scheme.is_ecdsa() {
        return Some(false);
    }
    let signer = scheme.owner(order.digest(fill.domain), listed.signature.0.as_ref()?);
    (signer == Some(fill.trade.owner)).then_some(true)
}

pub(super) fn signatures(case: &Case<'_>) -> Finding {
    let check = Check::Signatures;
    const ADVICE: &str = "The fault is the node's, not a solver's; try another node.";
    if case.execution.proof == Proof::Forged {
        let cause = "The transaction as served does not match its hash and its sender's signature.";
        return check.uncertain(format!("{cause} {ADVICE}"));
    }
    if let Some(conflict) = case.conflict {
        return check.uncertain(format!(
            "The node's data conflicts: {conflict}. Try another node, or one with traces."
        ));
    }
    let signings: Vec<_> = case.fills.iter().map(is_key_signed).collect();
    let [by_key, by_call, unseen] = [Some(true), Some(false), None]
        .map(|kind| signings.iter().filter(|signing| **signing == kind).count());
    let is_proven = case.execution.proof == Proof::Proven;
    let proof = if is_proven {
        "The transaction matches its hash and its sender's signature."
    } else {
        "The transaction is of a type, or lacks a field, such that its hash cannot be recomputed."
    };
    let mut sentences = vec![proof.to_owned()];
    let mut tell = |trades: usize, what: &str| {
        sentences.extend((trades > 0).then(|| format!("For {}, {what}.", count(trades, "trade"))));
    };
    tell(by_key, "the uid recomputes and the signature recovers the owner");
    tell(
        by_call,
        "the uid recomputes, and the owner's consent (EIP-1271 or pre-signed) rests on the successful call",
    );
    tell(unseen, "the signature could not be seen");
    if is_proven && unseen == 0 {
        check.pass(sentences.join(" "))
    } else {
        check.info(sentences.join(" "))
    }
}

pub(super) fn finality(case: &Case<'_>) -> Finding {
    let detail = match case.block.finality {
        Finality::Finalized => "The block is finalized.",
        Finality::Safe => "The block is safe, but not yet finalized.",
        Finality::Recent => "The block is recent, and a reorganisation could still undo it.",
        Finality::Unknown if case.block.is_replaced => {
            "The node now has another block at this height, so the receipt may be from before a reorganisation."
        }
        Finality::Unknown => "The node does not say whether the block is final.",
    };
    Check::Finality.info(detail).with(FindingData::Finality { finality: case.block.finality })
}
