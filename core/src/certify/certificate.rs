//! The certificate: every finding on one transaction, and what they rest on.

use std::collections::BTreeSet;

use alloy_primitives::{Address, B256};
use serde::Serialize;

use super::checks;
use super::data::FindingData;
use super::finding::{Check, Finding, Verdict};
use super::gather::{Case, RecordAbsence};
use super::ledger::{self, Entry};
use super::outcome::{OrderOutcome, outcomes};
use super::summary::summary;
use super::warning::{self, Warning};
use super::{Subject, Target};
use crate::facts::settlement::execution::Status;
use crate::facts::settlement::link::AuctionLink;
use crate::facts::settlement::route::Settlement;
use crate::facts::solver_names::SolverNames;
use crate::fetch::evidence::{Citation, Evidence};
use crate::protocol::network::{Env, Network};
use crate::protocol::order::OrderUid;
use crate::text::utc;

/// That of cow-certify, whose keys all keep their meaning. Added keys do not change it.
const SCHEMA_VERSION: &str = "0.3.0";

/// The findings on one transaction. It serializes as the certificate's JSON.
#[derive(Clone, Debug, Serialize)]
#[cfg_attr(feature = "schemas", derive(schemars::JsonSchema))]
pub struct Certificate {
    pub(crate) schema_version: &'static str,
    /// What became of each trader's order. That of an order that was asked about comes first.
    pub(crate) outcomes: Vec<OrderOutcome>,
    pub(crate) subject: Facts,
    #[cfg_attr(feature = "schemas", schemars(with = "crate::schemas::Overall"))]
    pub(crate) overall: Verdict,
    pub(crate) checks: Vec<Finding>,
    pub(crate) not_verifiable: Vec<String>,
    pub(crate) evidence: Vec<Citation>,
    disclaimer: &'static str,
    pub(crate) reproduce: String,
    pub(crate) tool_version: &'static str,
    /// The verdict in one plain sentence.
    pub(crate) summary: String,
    /// What a trader should know although it changes no verdict.
    #[serde(serialize_with = "warning::sentences")]
    #[cfg_attr(feature = "schemas", schemars(with = "Vec<String>"))]
    pub(crate) warnings: Vec<Warning>,
    /// Why the checks against the auction could not run.
    pub(crate) api_error: Option<String>,
    /// The endpoints that the user chose and that answered.
    pub(crate) custom_endpoints: BTreeSet<String>,
    /// The same as in the ledger's finding.
    #[serde(skip)]
    pub(crate) ledger: Vec<Entry>,
    /// They are no evidence, so they appear in text and HTML only.
    #[serde(skip)]
    pub(crate) names: SolverNames,
}

/// The transaction that a certificate is about, and its place on the chain and in an auction.
///
/// An outer `None` leaves the key out, as cow-certify does when it stops early.
#[derive(Clone, Debug, Serialize)]
#[cfg_attr(feature = "schemas", derive(schemars::JsonSchema))]
pub(crate) struct Facts {
    pub(crate) network: Network,
    pub(crate) chain_id: u64,
    pub(crate) tx_hash: B256,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) auction_id: Option<Option<u64>>,
    pub(crate) status_ok: Option<bool>,
    #[serde(skip_serializing_if = "Option::is_none")]
    start_block: Option<Option<u64>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    deadline_block: Option<Option<u64>>,
    pub(crate) env: Option<Env>,
    /// The winner on record if it had a part in the call, or else whoever called the contract.
    pub(crate) solver: Option<Address>,
    pub(crate) sender: Address,
    pub(crate) block_number: Option<u64>,
    block_hash: Option<B256>,
    pub(crate) block_time: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    #[cfg_attr(feature = "schemas", schemars(required))]
    pub(crate) order_uid: Option<OrderUid>,
    /// Every settlement of that order, newest first.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub(crate) order_fills: Vec<OrderFill>,
}

/// One settlement of the order that was asked about.
#[derive(Clone, Copy, Debug, Serialize)]
#[cfg_attr(feature = "schemas", derive(schemars::JsonSchema))]
pub(crate) struct OrderFill {
    pub(crate) tx_hash: B256,
    pub(crate) block_number: Option<u64>,
}

impl Facts {
    fn new(case: &Case<'_>) -> Self {
        let execution = &case.execution;
        let first_settlement = case.route.settlements.first();
        let matched = case.links.iter().find_map(AuctionLink::matched);
        let record = matched.map(|matched| matched.record);
        let written = first_settlement.and_then(Settlement::auction_id);
        let is_sender = |winner: &Address| case.route.senders(execution).contains(winner);
        let winner = matched.and_then(|matched| matched.bids.first()?.solver).filter(is_sender);
        Self {
            network: case.network,
            chain_id: case.network.chain_id(),
            tx_hash: case.hash,
            auction_id: written.map(Some).or(record.map(|record| record.auction_id)),
            status_ok: (!matches!(execution.status, Status::Unknown(_)))
                .then(|| execution.succeeded()),
            start_block: record.map(|record| record.start_block),
            deadline_block: record.map(|record| record.deadline_block),
            env: matched
                .map(|matched| matched.env)
                .or(first_settlement.map(|settlement| settlement.contract.env())),
            solver: winner.or(first_settlement
                .filter(|_| execution.succeeded())
                .and_then(|settlement| case.caller(settlement))),
            sender: execution.tx.from,
            block_number: execution.block().or(execution.tx.block_number),
            block_hash: execution.receipt.and_then(|receipt| receipt.block_hash),
            block_time: case.block.timestamp.map(utc),
            order_uid: case.order.as_ref().map(|(uid, _)| *uid),
            order_fills: case.order.iter().flat_map(|(_, fills)| fills).copied().collect(),
        }
    }
}

impl Certificate {
    pub(super) fn new(case: &Case<'_>, evidence: &Evidence<'_>) -> Self {
        let scores = checks::scores(case);
        let ledger = ledger::entries(case, &scores);
        let (checks, not_verifiable) = checks::run(case, &ledger, &scores);
        let overall = Verdict::overall(checks.iter().map(|finding| finding.verdict));
        let replies = evidence.used().into_iter().flat_map(|(_, answer)| &answer.replies);
        let schedule_flag = case.era(None).schedule_flag();
        let price_flag = if case.best_price.is_some() { " --best-price" } else { "" };
        Self {
            schema_version: SCHEMA_VERSION,
            outcomes: outcomes(case, &ledger, &checks),
            subject: Facts::new(case),
            overall,
            summary: summary(case, overall, &checks),
            warnings: warning::warnings(case, &checks, &ledger),
            checks,
            not_verifiable,
            evidence: evidence.citations(),
            disclaimer: crate::DISCLAIMER,
            reproduce: format!(
                "cowitness certify --network {} {}{schedule_flag}{price_flag}",
                case.network, case.hash
            ),
            tool_version: crate::VERSION,
            api_error: case.api_failure().map(str::to_owned),
            custom_endpoints: replies
                .filter(|reply| reply.custom)
                .map(|reply| reply.source.clone())
                .collect(),
            ledger,
            names: SolverNames::default(),
        }
    }

    /// The gravest verdict among the checks.
    pub fn overall(&self) -> Verdict {
        self.overall
    }

    /// The verdict in one plain sentence.
    pub fn summary(&self) -> &str {
        &self.summary
    }

    /// Why CoW's API could not be reached, if so. The on-chain checks have run all the same.
    pub fn api_error(&self) -> Option<&str> {
        self.api_error.as_deref()
    }

    /// The chain of the transaction.
    pub fn network(&self) -> Network {
        self.subject.network
    }

    /// The transaction's hash, in lower case with `0x`.
    pub fn tx_hash(&self) -> String {
        self.subject.tx_hash.to_string()
    }

    /// The deployment and id of the auction that it answers, if known.
    pub fn auction(&self) -> Option<(Env, u64)> {
        self.subject.env.zip(self.subject.auction_id.flatten())
    }

    /// The id and verdict of each check, in order.
    pub fn verdicts(&self) -> impl Iterator<Item = (&'static str, Verdict)> {
        self.checks.iter().map(|finding| (finding.check.id(), finding.verdict))
    }

    /// If an order was asked about, its settlements other than this one, newest first.
    pub fn other_fills(&self) -> Vec<Subject> {
        let Facts { network, tx_hash, order_uid, order_fills, .. } = &self.subject;
        let subject = |fill: &OrderFill| {
            let target = Target::Fill { tx: fill.tx_hash, order: (*order_uid)? };
            Some(Subject { network: Some(*network), target })
        };
        order_fills.iter().filter(|fill| fill.tx_hash != *tx_hash).filter_map(subject).collect()
    }

    /// The kind and sentence of each thing that a trader should know although it changes no verdict.
    pub fn warnings(&self) -> impl Iterator<Item = (&'static str, &str)> {
        self.warnings.iter().map(|warning| (warning.kind.id(), warning.sentence.as_str()))
    }

    /// How many blocks after its auction's deadline the settlement landed, if it was late.
    pub(crate) fn late_by_blocks(&self) -> Option<u64> {
        match self.finding(Check::Timeliness)?.data {
            Some(FindingData::Timeliness { late_by_blocks, .. }) => late_by_blocks,
            _ => None,
        }
    }

    /// Whether the settlement is so fresh that the record of its auction may not be out yet.
    pub(crate) fn awaits_record(&self) -> bool {
        let data = self.finding(Check::Binding).and_then(|finding| finding.data.as_ref());
        matches!(
            data,
            Some(FindingData::Binding { record_absence: Some(RecordAbsence::NotOutYet), .. })
        )
    }

    pub(crate) fn finding(&self, check: Check) -> Option<&Finding> {
        self.checks.iter().find(|finding| finding.check == check)
    }
}
