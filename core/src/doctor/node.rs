//! What one node supports.

use alloy_primitives::{Address, B256, hex};
use serde_json::json;

use super::reach::{self, Age};
use super::{Probe, Service, found, holds};
use crate::fetch::evidence::{Evidence, Pending, together};
use crate::fetch::need::Nodes;
use crate::protocol::events::settlements;
use crate::protocol::network::{Env, Network};
use crate::scan::{Blocks, Filter};
use crate::wire::lenient::Number;
use crate::wire::logs::Logs;
use crate::wire::node::CallOutcome;

/// The ranges of blocks that `eth_getLogs` is tried with, widest first.
const SPANS: [u64; 4] = [2_000, 100, 5, 1];
/// How many settlements of each age are kept, since a single one may have no record.
const SAMPLES_PER_AGE: usize = 3;
/// The selector of `domainSeparator()`.
const DOMAIN_SEPARATOR: [u8; 4] = hex!("f698da25");
/// Code that returns the word 42.
const ANSWER_42: &str = "0x602a60005260206000f3";

pub(super) fn probe(
    evidence: &Evidence<'_>,
    network: Network,
    name: &str,
) -> Result<Service, Pending> {
    let nodes = Nodes::Of(network);
    let [id, head] = ["eth_chainId", "eth_blockNumber"].map(|method| {
        let number = evidence.ask(&nodes.rpc::<Number>(method, json!([])).optional())?;
        Ok(found(number)
            .and_then(|number| number.small().ok_or_else(|| "a number out of range".to_owned())))
    });
    let mut service = Service::new(&format!("Node {name}"), Vec::new());
    let head = match (id?, head?) {
        (Ok(id), Ok(head)) if id == network.chain_id() => head,
        (id, head) => {
            let cause = id.and_then(|id| {
                head.map(|_| format!("it serves chain {id}, not {}", network.chain_id()))
            });
            service.probes.push(Probe::required("chain", Err(cause.unwrap_or_else(|cause| cause))));
            return Ok(service);
        }
    };
    let ages = reach::ages(network, head);
    let abilities = abilities(evidence, network);
    let old_state = old_state(evidence, nodes, &reach::ages_of_state(network, head));
    let (logs, span, sample) = logs(evidence, nodes, head)?;
    let old_logs = span.map(|span| old_logs(evidence, nodes, &ages, span, head)).transpose();
    let on_sample = match sample {
        Some(hash) => on_settlement(evidence, nodes, hash)?,
        None => ["transactions", "receipts", "traces"]
            .map(|feature| Probe::untried(feature, "no recent settlement was found"))
            .into(),
    };
    service.probes.push(Probe::required(
        "chain",
        Ok(format!("chain {}, at block {head}", network.chain_id())),
    ));
    let untried = || (Probe::untried("old logs", "it gives no logs"), Vec::new());
    let (old_logs, old_samples) = old_logs?.unwrap_or_else(untried);
    service.probes.extend(on_sample.into_iter().chain([logs, old_logs, old_state?]));
    service.probes.extend(abilities?);
    Ok(Service { sample, old_samples, ..service })
}

/// The settlements in `blocks`, or why the node gave none.
fn settlements_in(
    evidence: &Evidence<'_>,
    nodes: Nodes,
    blocks: Blocks,
) -> Result<Result<Vec<B256>, String>, Pending> {
    let filter = Filter::settlements(Env::Prod, None);
    let logs = found(evidence.ask(&filter.logs(nodes, blocks).optional())?);
    Ok(logs.and_then(|logs| match logs {
        Logs::Found(logs) => Ok(filter.sightings(logs, blocks).iter().map(|it| it.tx).collect()),
        Logs::Refused(_) => Err("it refuses the range".to_owned()),
    }))
}

/// The widest range of logs that it gives, and a settlement from the middle of it.
fn logs(
    evidence: &Evidence<'_>,
    nodes: Nodes,
    head: u64,
) -> Result<(Probe, Option<u64>, Option<B256>), Pending> {
    let ask = |span: u64| {
        let found = settlements_in(evidence, nodes, Blocks(head.saturating_sub(span - 1), head))?;
        Ok(found.map(|found| (span, found)))
    };
    let widest = together(SPANS.map(ask))?
        .into_iter()
        .reduce(Result::or)
        .unwrap_or_else(|| Err("no range was tried".to_owned()));
    // The very newest may not have reached the API yet.
    let sample = widest.as_ref().ok().and_then(|(_, all)| all.get(all.len() / 2)).copied();
    let span = widest.as_ref().ok().map(|(span, _)| *span);
    let trial = widest.map(|(span, _)| format!("{span} blocks in one call"));
    Ok((Probe::optional("logs", trial, "audits and backtests cannot scan with it"), span, sample))
}

type Samples = Vec<(Age, Vec<B256>)>;

/// How far back its logs go. An empty answer proves nothing, since a pruned node may give one.
fn old_logs(
    evidence: &Evidence<'_>,
    nodes: Nodes,
    ages: &[Age],
    span: u64,
    head: u64,
) -> Result<(Probe, Samples), Pending> {
    let blocks = |age: &Age| Blocks(age.block, head.min(age.block.saturating_add(span - 1)));
    let answers = together(ages.iter().map(|age| settlements_in(evidence, nodes, blocks(age))))?;
    let mut samples = Samples::new();
    let mut trials = Vec::new();
    for (age, answer) in ages.iter().zip(answers) {
        let trial = answer.and_then(|found| {
            if found.is_empty() {
                return Err(format!("it shows no settlement in {span} blocks"));
            }
            let step = found.len().div_ceil(SAMPLES_PER_AGE);
            samples.push((*age, found.into_iter().step_by(step).collect()));
            Ok(())
        });
        trials.push((*age, trial));
    }
    Ok((reach::probe("old logs", &trials, "older blocks may need another node"), samples))
}

fn old_state(evidence: &Evidence<'_>, nodes: Nodes, ages: &[Age]) -> Result<Probe, Pending> {
    let trial = |age: &Age| {
        let call = nodes.call(Env::Prod.contract().address(), &DOMAIN_SEPARATOR, Some(age.block));
        Ok((*age, found(evidence.ask(&call.optional())?).map(|_| ())))
    };
    let trials = together(ages.iter().map(trial))?;
    Ok(reach::probe(
        "old state",
        &trials,
        "older prices cannot be compared with the pools, nor older auctions simulated",
    ))
}

fn on_settlement(evidence: &Evidence<'_>, nodes: Nodes, hash: B256) -> Result<Vec<Probe>, Pending> {
    let tx = evidence.ask(&nodes.transaction(hash));
    let receipt = evidence.ask(&nodes.receipt(hash));
    let trace = evidence.ask(&nodes.trace(hash).optional());
    let tx = found(tx?).and_then(|tx| {
        holds(
            tx.is_proven_to_be(hash),
            "a recent settlement matches its hash",
            "a recent settlement cannot be checked against its hash",
        )
    });
    let receipt = found(receipt?).and_then(|receipt| {
        let is_whole = receipt.succeeded() == Some(true) && !settlements(&receipt.logs).is_empty();
        holds(
            is_whole,
            "its receipt has a status and logs",
            "its receipt lacks a status or the settlement's logs",
        )
    });
    let trace = found(trace?).and_then(|root| {
        holds(!root.calls().is_empty(), "call traces", "the trace has no inner calls")
    });
    Ok(vec![
        Probe::required("transactions", tx),
        Probe::required("receipts", receipt),
        Probe::optional(
            "traces",
            trace,
            "a missing hook cannot be proven, nor a call read that a contract builds itself",
        ),
    ])
}

fn abilities(evidence: &Evidence<'_>, network: Network) -> Result<Vec<Probe>, Pending> {
    let nodes = Nodes::Of(network);
    let contract = Env::Prod.contract().address();
    let returns = |outcome: Result<&CallOutcome, String>, expected: B256, success: &str| {
        outcome.and_then(|outcome| {
            holds(
                outcome.returned() == Some(expected.as_slice()),
                success,
                "the call gave another answer",
            )
        })
    };
    let overridden = json!([{ "to": Address::ZERO }, "latest", { Address::ZERO.to_string(): { "code": ANSWER_42 } }]);
    let calls = [
        nodes.call(contract, &DOMAIN_SEPARATOR, None),
        nodes.rpc::<CallOutcome>("eth_call", overridden),
    ];
    let [now, changed] = calls.map(|call| evidence.ask(&call.optional()));
    let finalized = evidence.ask(&nodes.header("finalized").optional())?;
    let domain = Env::Prod.contract().domain(network).0;
    Ok(vec![
        Probe::optional(
            "calls",
            returns(found(now?), domain, "the settlement contract is the expected one"),
            "amounts are shown in atoms",
        ),
        Probe::optional(
            "overrides",
            returns(found(changed?), B256::with_last_byte(42), "calls with state overrides"),
            "--simulate cannot be used, and --best-price cannot confirm a poor price",
        ),
        Probe::optional(
            "finality",
            found(finalized).map(|header| format!("finalized at block {}", header.number.0)),
            "finality is reported as unknown",
        ),
    ])
}
