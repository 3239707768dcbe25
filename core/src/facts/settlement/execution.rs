//! A transaction and its receipt, from the nodes that can best be believed.

use std::collections::BTreeMap;

use alloy_primitives::B256;

use crate::fetch::evidence::{Evidence, Outcome, Pending, Reply, Stop};
use crate::fetch::need::{Need, Nodes};
use crate::protocol::events::{self, Log};
use crate::protocol::network::Network;
use crate::wire::node::Receipt;
use crate::wire::transaction::{Proof, Transaction};

/// Whether a transaction succeeded.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) enum Status {
    Succeeded,
    /// With the endpoints that say so.
    Reverted(Vec<String>),
    /// With what is lacking.
    Unknown(String),
}

/// A transaction, its receipt, and how far each can be believed.
pub(crate) struct Execution<'a> {
    pub(crate) network: Network,
    pub(crate) hash: B256,
    pub(crate) tx: &'a Transaction,
    pub(crate) proof: Proof,
    pub(crate) receipt: Option<&'a Receipt>,
    pub(crate) status: Status,
    /// How the receipt contradicts the transaction.
    pub(crate) conflict: Option<&'static str>,
    /// A lone report of a revert was put to the built-in nodes, if they stand behind the user's.
    pub(crate) sought_witness: bool,
}

/// Why there is no transaction to look at.
pub(crate) enum Unobserved<'a> {
    /// The node, or the transaction that it gave, is of the chain with this id.
    WrongChain(u64),
    /// No node answered, for this reason.
    Unreachable(&'a str),
    /// The nodes know no such transaction.
    Unknown,
}

/// Whom to ask when only one node reports a revert.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum SecondOpinion {
    Nobody,
    BuiltInNodes,
}

impl<'a> Execution<'a> {
    /// Fetches a transaction and its receipt in one round trip. The other nodes are asked only if
    /// the first answer is unproven, contradicts itself or reports no success.
    pub(crate) fn observe(
        evidence: &Evidence<'a>,
        network: Network,
        nodes: Nodes,
        hash: B256,
        second_opinion: SecondOpinion,
    ) -> Result<Self, Stop<Unobserved<'a>>> {
        evidence.prefetch(&nodes.receipt(hash));
        evidence.prefetch(&nodes.transaction(hash));
        if nodes == Nodes::Given {
            let served = evidence.ask(&nodes.chain_id().optional())?.found();
            expect_chain(served.and_then(|id| id.small()), network)?;
        }
        let (tx_source, tx) = best_copy(evidence, nodes, hash)?;
        expect_chain(tx.chain_id, network)?;

        let conflict = |(source, receipt): &Sourced<'_, Receipt>| {
            receipt_conflict(network, tx, receipt, source.endpoint == tx_source.endpoint)
        };
        let is_ours = |(_, receipt): &Sourced<'_, Receipt>| {
            receipt.transaction_hash.is_none_or(|claimed| claimed == hash)
        };
        let is_final = |receipt: &Sourced<'_, Receipt>| {
            is_ours(receipt) && receipt.1.succeeded() == Some(true) && conflict(receipt).is_none()
        };
        let mut receipts = ask_until(evidence, || nodes.receipt(hash), is_final)?;
        let any_receipt = !receipts.is_empty();
        receipts.retain(is_ours);
        let sought_witness = second_opinion == SecondOpinion::BuiltInNodes
            && matches!(status(&receipts), Some(Status::Reverted(nodes)) if nodes.len() == 1);
        if sought_witness {
            let witnesses = || Nodes::Witnesses(network).receipt(hash);
            receipts.extend(ask_until(evidence, witnesses, is_final)?.into_iter().filter(is_ours));
        }

        let lack = match evidence.peek(&nodes.receipt(hash))? {
            Outcome::Unavailable(cause) => format!("no node gave the receipt ({cause})"),
            _ if !receipts.is_empty() => "the receipt has no valid status".to_owned(),
            _ if any_receipt => "the receipt served is that of another transaction".to_owned(),
            _ => match tx.block_number {
                Some(block) => format!(
                    "the transaction is in block {block}, but no node has its receipt; try a node that keeps old receipts, or again in a moment if the block is new"
                ),
                None => "no node has a receipt, so the transaction may still be pending".to_owned(),
            },
        };
        let judged = receipts.iter().map(|receipt| (receipt.1, conflict(receipt)));
        let best = judged.min_by_key(|(receipt, conflict)| {
            let success = receipt.succeeded();
            (success != Some(true), success.is_none(), conflict.is_some())
        });
        Ok(Self {
            network,
            hash,
            tx,
            proof: tx.proof(hash),
            receipt: best.map(|(receipt, _)| receipt),
            status: status(&receipts).unwrap_or(Status::Unknown(lack)),
            conflict: best.and_then(|(_, conflict)| conflict),
            sought_witness,
        })
    }

    /// A stored transaction and receipt, checked as a node's answer is.
    pub(crate) fn restore(
        network: Network,
        hash: B256,
        tx: &'a Transaction,
        receipt: &'a Receipt,
    ) -> Self {
        Self {
            network,
            hash,
            tx,
            proof: tx.proof(hash),
            receipt: Some(receipt),
            status: match receipt.succeeded() {
                Some(true) => Status::Succeeded,
                Some(false) => Status::Reverted(Vec::new()),
                None => Status::Unknown("the stored receipt has no valid status".to_owned()),
            },
            conflict: receipt_conflict(network, tx, receipt, true),
            sought_witness: false,
        }
    }

    pub(crate) fn succeeded(&self) -> bool {
        self.status == Status::Succeeded
    }

    /// Whether two nodes report a revert. One node's word is not enough to accuse on.
    pub(crate) fn surely_reverted(&self) -> bool {
        matches!(&self.status, Status::Reverted(witnesses) if witnesses.len() > 1)
    }

    pub(crate) fn block(&self) -> Option<u64> {
        self.receipt?.block_number()
    }

    /// The logs. Only a transaction that succeeded has any.
    pub(crate) fn logs(&self) -> &'a [Log] {
        self.receipt.filter(|_| self.succeeded()).map_or(&[], |receipt| &receipt.logs)
    }
}

fn expect_chain<'a>(served: Option<u64>, expected: Network) -> Result<(), Stop<Unobserved<'a>>> {
    match served {
        Some(served) if served != expected.chain_id() => {
            Err(Stop::Failed(Unobserved::WrongChain(served)))
        }
        _ => Ok(()),
    }
}

/// A fact, with the reply that gave it.
type Sourced<'a, T> = (&'a Reply, &'a T);

/// Takes one node's answer if it is good enough, and otherwise asks the rest.
fn ask_until<'a, T: 'static>(
    evidence: &Evidence<'a>,
    need: impl Fn() -> Need<T>,
    is_enough: impl Fn(&Sourced<'a, T>) -> bool,
) -> Result<Vec<Sourced<'a, T>>, Pending> {
    let (replies, first) = evidence.replies(&need());
    first?;
    let found: Vec<_> = replies.iter().filter_map(|reply| Some((reply, reply.fact()?))).collect();
    if !found.iter().any(is_enough) {
        evidence.replies(&need().of_every_node()).1?;
    }
    Ok(found)
}

/// The copy of the transaction with the best proof.
fn best_copy<'a>(
    evidence: &Evidence<'a>,
    nodes: Nodes,
    hash: B256,
) -> Result<Sourced<'a, Transaction>, Stop<Unobserved<'a>>> {
    let is_proven = |(_, tx): &Sourced<'_, Transaction>| tx.is_proven_to_be(hash);
    let copies = ask_until(evidence, || nodes.transaction(hash), is_proven)?;
    if let Some(best) = copies.into_iter().min_by_key(|(_, tx)| tx.proof(hash)) {
        return Ok(best);
    }
    Err(Stop::Failed(match evidence.peek(&nodes.transaction(hash))? {
        Outcome::Unavailable(cause) => Unobserved::Unreachable(cause),
        _ => Unobserved::Unknown,
    }))
}

/// What the receipts say together: any success wins, and a revert beats silence.
fn status(receipts: &[Sourced<'_, Receipt>]) -> Option<Status> {
    let saying = |outcome| receipts.iter().filter(move |(_, r)| r.succeeded() == Some(outcome));
    if saying(true).next().is_some() {
        return Some(Status::Succeeded);
    }
    let witnesses: BTreeMap<_, _> =
        saying(false).map(|(reply, _)| (reply.endpoint, reply.source.clone())).collect();
    (!witnesses.is_empty()).then(|| Status::Reverted(witnesses.into_values().collect()))
}

/// How a receipt contradicts its transaction, if it does.
fn receipt_conflict(
    network: Network,
    tx: &Transaction,
    receipt: &Receipt,
    is_same_node: bool,
) -> Option<&'static str> {
    fn differ<T: PartialEq>(a: Option<T>, b: Option<T>) -> bool {
        a.zip(b).is_some_and(|(a, b)| a != b)
    }
    if differ(receipt.from, Some(tx.from)) || differ(receipt.to, tx.to) {
        return Some("the receipt names another sender or target than the transaction");
    }
    // Two nodes may honestly be on different forks for a moment.
    let blocks_differ = differ(receipt.block_hash, tx.block_hash)
        || differ(receipt.block_number(), tx.block_number);
    if is_same_node && blocks_differ {
        return Some("the receipt names another block than the transaction");
    }
    if receipt.repeats_a_log {
        return Some("the receipt holds the same log twice");
    }
    direct_call_conflict(network, tx, receipt)
}

/// How the logs contradict a direct `settle()` call. One that succeeded determines its logs, so any
/// difference is the node's doing.
fn direct_call_conflict(
    network: Network,
    tx: &Transaction,
    receipt: &Receipt,
) -> Option<&'static str> {
    let contract = tx.settles_on().filter(|_| receipt.succeeded() == Some(true))?;
    let logged = events::settlements(&receipt.logs);
    match (logged.as_slice(), tx.calls().first()) {
        (_, None) => Some("the receipt reports success for calldata that does not decode"),
        ([only], Some(call)) if only.contract == contract && only.caller == Some(tx.from) => {
            let fits = call.fits(&only.trades, contract.domain(network));
            (!fits).then_some("the Trade logs are not those that the calldata produces")
        }
        _ => Some("the Settlement log does not name the transaction's sender exactly once"),
    }
}
