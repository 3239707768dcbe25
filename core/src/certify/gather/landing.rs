//! The transaction and its receipt, from the nodes that can best be believed.

use std::collections::BTreeMap;

use alloy_primitives::B256;

use super::locate::search_transaction;
use super::route;
use crate::certify::error::{Error, Stop};
use crate::fetch::evidence::{Evidence, Outcome, Pending, Reply};
use crate::fetch::need::{Need, Nodes};
use crate::protocol::network::Network;
use crate::wire::node::Receipt;
use crate::wire::transaction::{Seal, Transaction};

/// How far the node's copy of the transaction can be believed, best first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Proof {
    /// It hashes to the hash asked for, and its signature recovers its sender.
    Proven,
    /// Its type has no known encoding, or the node left out a signed field.
    Unhashable,
    Forged,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) enum Status {
    Succeeded,
    /// With the endpoints that say so.
    Reverted(Vec<String>),
    /// With what is lacking.
    Unknown(String),
}

pub(crate) struct Landing<'a> {
    pub(crate) tx: &'a Transaction,
    pub(crate) proof: Proof,
    pub(crate) receipt: Option<&'a Receipt>,
    pub(crate) status: Status,
    /// How the receipt contradicts the transaction.
    pub(crate) conflict: Option<&'static str>,
    /// A lone report of a revert was put to the built-in nodes, if they stand behind the user's.
    pub(crate) sought_witness: bool,
}

impl Landing<'_> {
    pub(crate) fn succeeded(&self) -> bool {
        self.status == Status::Succeeded
    }

    /// One node's word is not enough to accuse on.
    pub(crate) fn surely_reverted(&self) -> bool {
        matches!(&self.status, Status::Reverted(witnesses) if witnesses.len() > 1)
    }

    pub(crate) fn block(&self) -> Option<u64> {
        self.receipt?.block_number()
    }
}

pub(super) fn observe<'a>(
    evidence: &Evidence<'a>,
    network: Network,
    nodes: Nodes,
    hash: B256,
) -> Result<Landing<'a>, Stop> {
    evidence.prefetch(&nodes.receipt(hash));
    evidence.prefetch(&nodes.transaction(hash));
    if nodes == Nodes::Given {
        let served = evidence.ask(&nodes.chain_id().optional())?.found().and_then(|id| id.small());
        expect_chain(served, network)?;
    }
    let (proof, tx_source, tx) = transaction(evidence, network, nodes, hash)?;
    expect_chain(tx.chain_id, network)?;

    let conflict = |(source, receipt): &Sourced<'_, Receipt>| {
        let is_same_node = source.endpoint == tx_source.endpoint;
        mismatch(tx, receipt, is_same_node).or_else(|| route::direct_conflict(tx, receipt, network))
    };
    let is_ours = |(_, receipt): &Sourced<'_, Receipt>| {
        receipt.transaction_hash.is_none_or(|claimed| claimed == hash)
    };
    let is_final = |receipt: &Sourced<'_, Receipt>| {
        is_ours(receipt) && receipt.1.succeeded() == Some(true) && conflict(receipt).is_none()
    };
    let mut receipts = until(evidence, || nodes.receipt(hash), is_final)?;
    let any_receipt = !receipts.is_empty();
    receipts.retain(is_ours);
    let mut sought_witness = false;
    if matches!(status(&receipts), Some(Status::Reverted(witnesses)) if witnesses.len() == 1) {
        let witnesses = || Nodes::Witnesses(network).receipt(hash);
        receipts.extend(until(evidence, witnesses, is_final)?.into_iter().filter(is_ours));
        sought_witness = true;
    }

    let lack = match evidence.peek(&nodes.receipt(hash))? {
        Outcome::Unavailable(cause) => format!("no node gave the receipt ({cause})"),
        _ if !receipts.is_empty() => "the receipt has no valid status".to_owned(),
        _ if any_receipt => "the receipt served is that of another transaction".to_owned(),
        _ => "no node has a receipt, so the transaction may still be pending".to_owned(),
    };
    let status = status(&receipts).unwrap_or(Status::Unknown(lack));
    let judged = receipts.iter().map(|receipt| (receipt.1, conflict(receipt)));
    let best = judged.min_by_key(|(receipt, conflict)| {
        let success = receipt.succeeded();
        (success != Some(true), success.is_none(), conflict.is_some())
    });
    Ok(Landing {
        tx,
        proof,
        receipt: best.map(|(receipt, _)| receipt),
        status,
        conflict: best.and_then(|(_, conflict)| conflict),
        sought_witness,
    })
}

fn expect_chain(served: Option<u64>, expected: Network) -> Result<(), Error> {
    match served {
        Some(served) if served != expected.chain_id() => {
            Err(Error::WrongChain { served, expected })
        }
        _ => Ok(()),
    }
}

type Sourced<'a, T> = (&'a Reply, &'a T);

/// Takes one node's answer if it settles the matter, and otherwise asks the rest.
fn until<'a, T: 'static>(
    evidence: &Evidence<'a>,
    need: impl Fn() -> Need<T>,
    settles: impl Fn(&Sourced<'a, T>) -> bool,
) -> Result<Vec<Sourced<'a, T>>, Pending> {
    let (replies, first) = evidence.replies(&need());
    first?;
    let found: Vec<_> = replies.iter().filter_map(|reply| Some((reply, reply.fact()?))).collect();
    if !found.iter().any(settles) {
        evidence.replies(&need().of_every_node()).1?;
    }
    Ok(found)
}

fn transaction<'a>(
    evidence: &Evidence<'a>,
    network: Network,
    nodes: Nodes,
    hash: B256,
) -> Result<(Proof, &'a Reply, &'a Transaction), Stop> {
    let proof = |tx: &Transaction| match tx.seal {
        _ if tx.is_proven_to_be(hash) => Proof::Proven,
        Seal::Unhashable if tx.hash.is_none_or(|claimed| claimed == hash) => Proof::Unhashable,
        _ => Proof::Forged,
    };
    let copies = until(evidence, || nodes.transaction(hash), |(_, tx)| tx.is_proven_to_be(hash))?;
    if let Some((source, tx)) = copies.into_iter().min_by_key(|(_, tx)| proof(tx)) {
        return Ok((proof(tx), source, tx));
    }
    if let Outcome::Unavailable(cause) = evidence.peek(&nodes.transaction(hash))? {
        return Err(Error::NodeUnreachable(cause.to_owned()).into());
    }
    if nodes != Nodes::Given
        && let Ok(found) = search_transaction(evidence, hash)?
    {
        return Err(Error::OtherNetwork { asked: network, found }.into());
    }
    Err(Error::UnknownTransaction(format!("no node of {network} knows transaction {hash}")).into())
}

/// Any success wins, and a revert beats silence.
fn status(receipts: &[Sourced<'_, Receipt>]) -> Option<Status> {
    let saying = |outcome| receipts.iter().filter(move |(_, r)| r.succeeded() == Some(outcome));
    if saying(true).next().is_some() {
        return Some(Status::Succeeded);
    }
    let witnesses: BTreeMap<_, _> =
        saying(false).map(|(reply, _)| (reply.endpoint, reply.source.clone())).collect();
    (!witnesses.is_empty()).then(|| Status::Reverted(witnesses.into_values().collect()))
}

fn mismatch(tx: &Transaction, receipt: &Receipt, is_same_node: bool) -> Option<&'static str> {
    fn differ<T: PartialEq>(a: Option<T>, b: Option<T>) -> bool {
        a.zip(b).is_some_and(|(a, b)| a != b)
    }
    if differ(receipt.from, Some(tx.from)) || differ(receipt.to, tx.to) {
        return Some("the receipt names another sender or target than the transaction");
    }
    // Two nodes may honestly be on different forks for a moment.
    let blocks_differ = differ(receipt.block_hash, tx.block_hash)
        || differ(receipt.block_number(), tx.block_number);
    (is_same_node && blocks_differ)
        .then_some("the receipt names another block than the transaction")
}
