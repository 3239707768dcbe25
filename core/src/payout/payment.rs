//! What a payment's transactions really sent to a team.

use std::collections::BTreeSet;

use alloy_primitives::{Address, B256, U256};
use serde::{Deserialize, Serialize};

use crate::facts::settlement::execution::{Execution, SecondOpinion, Status, Unobserved};
use crate::facts::settlement::{flows, route};
use crate::fetch::evidence::{Evidence, Pending, Stop, together};
use crate::fetch::need::Nodes;
use crate::fetch::tokens::Tokens;
use crate::protocol::events::Transfer;
use crate::protocol::network::Network;
use crate::protocol::payout::COW_TOKEN;
use crate::protocol::score::total;
use crate::text::Decimal;

/// What the recipients got. An amount is null if no transaction that was given can show it.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[cfg_attr(feature = "schemas", derive(schemars::JsonSchema))]
pub(crate) struct Payment {
    pub(crate) transactions: Vec<B256>,
    pub(crate) recipients: BTreeSet<Address>,
    /// The native coin, wrapped or not.
    pub(crate) paid_native_wei: Option<Decimal>,
    /// In atoms of COW.
    pub(crate) paid_cow: Option<Decimal>,
    pub(crate) notes: Vec<String>,
}

/// One transaction's part. Each amount is `None` if it is not paid on that chain, and an error
/// if it cannot be read.
struct Part {
    native: Option<Result<U256, &'static str>>,
    cow: Option<U256>,
}

/// Reads the transactions, each on the statement's chain or else on Ethereum, where COW is paid.
/// The error names one that cannot be had.
pub(crate) fn read(
    evidence: &Evidence<'_>,
    network: Network,
    transactions: &BTreeSet<B256>,
    recipients: &BTreeSet<Address>,
) -> Result<Result<Payment, String>, Pending> {
    let parts = together(transactions.iter().map(|hash| {
        let mut found = find(evidence, network, *hash)?;
        if found.is_err() && network != Network::Mainnet {
            found = find(evidence, Network::Mainnet, *hash)?.or(found);
        }
        match found {
            Ok(execution) => part(evidence, network, &execution, recipients).map(Ok),
            Err(cause) => Ok(Err(format!("cannot read the payment {hash}: {cause}"))),
        }
    }))?;
    let parts = match parts.into_iter().collect::<Result<Vec<_>, _>>() {
        Ok(parts) => parts,
        Err(error) => return Ok(Err(error)),
    };
    let native: Result<Vec<U256>, _> = parts.iter().filter_map(|part| part.native).collect();
    let cow: Vec<U256> = parts.iter().filter_map(|part| part.cow).collect();
    let sum = |amounts: Vec<U256>| (!amounts.is_empty()).then(|| Decimal(total(amounts)));
    let mut notes: Vec<String> =
        native.as_ref().err().map(|it| (*it).to_owned()).into_iter().collect();
    if cow.is_empty() {
        notes.push(
            "COW is paid on Ethereum; give that transaction too, and a node for it".to_owned(),
        );
    } else if cow.iter().all(U256::is_zero) {
        notes.push("no COW went to these addresses; name your --reward-target".to_owned());
    }
    Ok(Ok(Payment {
        transactions: transactions.iter().copied().collect(),
        recipients: recipients.clone(),
        paid_native_wei: native.ok().and_then(sum),
        paid_cow: sum(cow),
        notes,
    }))
}

fn find<'a>(
    evidence: &Evidence<'a>,
    network: Network,
    hash: B256,
) -> Result<Result<Execution<'a>, String>, Pending> {
    Ok(
        match Execution::observe(evidence, network, Nodes::Of(network), hash, SecondOpinion::Nobody)
        {
            Ok(Execution { status: Status::Unknown(lack), .. }) => Err(lack),
            Ok(Execution { status: Status::Reverted(_), .. }) => Err("it reverted".to_owned()),
            Ok(execution) => Ok(execution),
            Err(Stop::Pending) => return Err(Pending),
            Err(Stop::Failed(Unobserved::Unreachable(cause))) => Err(cause.to_owned()),
            Err(Stop::Failed(_)) => {
                Err("no node has it; for a payment on Ethereum, give --ethereum-rpc-url".to_owned())
            }
        },
    )
}

fn part(
    evidence: &Evidence<'_>,
    network: Network,
    execution: &Execution<'_>,
    recipients: &BTreeSet<Address>,
) -> Result<Part, Pending> {
    let chain = execution.network;
    let nodes = Nodes::Of(chain);
    let transfers = flows::transfers(execution);
    let received = |is_wanted: &dyn Fn(Address) -> bool| {
        let is_ours = |it: &&Transfer| is_wanted(it.token) && recipients.contains(&it.to);
        total(transfers.iter().filter(is_ours).map(|transfer| transfer.amount))
    };
    // Off Ethereum, COW is a bridged token at another address on each chain.
    let bridged = transfers.iter().map(|it| it.token).filter(|_| chain != Network::Mainnet);
    let tokens = Tokens::look_up(evidence, chain, nodes, bridged)?;
    let is_cow = |token| token == COW_TOKEN || tokens.get(token).symbol.as_deref() == Some("COW");
    let pays_cow = chain == Network::Mainnet || transfers.iter().any(|it| is_cow(it.token));
    let cow = pays_cow.then(|| received(&is_cow));
    if chain != network {
        return Ok(Part { native: None, cow });
    }
    let tx = execution.tx;
    let is_recipient = |address| recipients.contains(&address);
    let sent = match route::trace(evidence, &nodes.trace(execution.hash).optional(), execution)? {
        Some(root) => {
            Some(total(root.payments().iter().filter(|it| is_recipient(it.to)).map(|it| it.amount)))
        }
        None if tx.input.is_empty() && tx.to.is_some_and(is_recipient) => tx.signed.value(),
        None => None,
    };
    let wrapped = received(&|token| token == chain.chain().wrapped_native);
    let native = sent.map(|sent| sent.saturating_add(wrapped));
    Ok(Part {
        native: Some(
            native.ok_or("only a node that traces shows the native coin that a contract paid"),
        ),
        cow,
    })
}
