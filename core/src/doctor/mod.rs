//! Trying each service that cowitness depends on, and saying what it supports.
//!
//! Run every session of [`try_nodes`], then that of [`try_services`], which gives the diagnosis.

mod node;
mod services;

use alloy_primitives::B256;
use serde::Serialize;

use crate::fetch::evidence::Outcome;
use crate::fetch::{Session, Sources};
use crate::protocol::network::Network;

/// What each service of one chain supports.
#[derive(Clone, Debug, Serialize)]
#[cfg_attr(feature = "schemas", derive(schemars::JsonSchema))]
pub struct Diagnosis {
    doctor_version: u32,
    tool_version: &'static str,
    pub(crate) network: Network,
    pub(crate) services: Vec<Service>,
}

/// What one service supports.
#[derive(Clone, Debug, Serialize)]
#[cfg_attr(feature = "schemas", derive(schemars::JsonSchema))]
pub struct Service {
    pub(crate) name: String,
    pub(crate) probes: Vec<Probe>,
    /// A recent settlement, to try the other services on.
    #[serde(skip)]
    sample: Option<B256>,
}

/// One feature that was tried, and what was seen.
#[derive(Clone, Debug, Serialize)]
#[cfg_attr(feature = "schemas", derive(schemars::JsonSchema))]
pub(crate) struct Probe {
    pub(crate) feature: &'static str,
    pub(crate) status: Status,
    pub(crate) detail: String,
}

/// Whether a feature works.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
#[cfg_attr(feature = "schemas", derive(schemars::JsonSchema))]
pub(crate) enum Status {
    Works,
    /// Certifying works without it.
    Lacking,
    Broken,
    /// There was nothing to try it on.
    Untried,
}

impl Diagnosis {
    /// Whether all that certifying needs was found to work, on every node.
    pub fn is_healthy(&self) -> bool {
        self.probes(Status::Broken) == 0
    }

    pub(crate) fn probes(&self, status: Status) -> usize {
        self.services
            .iter()
            .flat_map(|service| &service.probes)
            .filter(|probe| probe.status == status)
            .count()
    }
}

/// A session for each node of `network`, which asks that node alone.
pub fn try_nodes(sources: &Sources, network: Network) -> Vec<Session<Service>> {
    let session = |(name, alone): (String, Sources)| {
        Session::new(&alone, move |evidence| node::probe(evidence, network, &name))
    };
    sources.each_node(network).into_iter().map(session).collect()
}

/// Tries CoW's APIs and the bucket, and certifies a settlement that `nodes` have found.
pub fn try_services(
    sources: &Sources,
    network: Network,
    mut nodes: Vec<Service>,
) -> Session<Diagnosis> {
    let pools = sources.clone();
    let sample = nodes.iter().find_map(|node| node.sample);
    if nodes.is_empty() {
        let none = Probe::required(
            "chain",
            Err("no RPC URL is set and public endpoints are off".to_owned()),
        );
        nodes.push(Service::new("Node", vec![none]));
    }
    Session::new(sources, move |evidence| {
        let services = nodes
            .iter()
            .cloned()
            .chain(services::probe(evidence, &pools, network, sample)?)
            .collect();
        Ok(Diagnosis { doctor_version: 1, tool_version: crate::VERSION, network, services })
    })
}

impl Service {
    fn new(name: &str, probes: Vec<Probe>) -> Self {
        Self { name: name.to_owned(), probes, sample: None }
    }
}

/// What was seen, or what went wrong.
type Trial = Result<String, String>;

impl Probe {
    /// A feature without which nothing can be certified.
    fn required(feature: &'static str, trial: Trial) -> Self {
        let status = if trial.is_ok() { Status::Works } else { Status::Broken };
        Self { feature, status, detail: trial.unwrap_or_else(|cause| cause) }
    }

    /// A feature that certifying can do without. `loss` says what is then missing.
    fn optional(feature: &'static str, trial: Trial, loss: &str) -> Self {
        match trial {
            Ok(detail) => Self { feature, status: Status::Works, detail },
            Err(cause) => {
                Self { feature, status: Status::Lacking, detail: format!("{loss} ({cause})") }
            }
        }
    }

    fn untried(feature: &'static str, why: &str) -> Self {
        Self { feature, status: Status::Untried, detail: why.to_owned() }
    }
}

/// The fact, or why there is none.
fn found<'a, T>(outcome: Outcome<'a, T>) -> Result<&'a T, String> {
    match outcome {
        Outcome::Found(fact) => Ok(fact),
        Outcome::Absent => Err("not found".to_owned()),
        Outcome::Unavailable(cause) => Err(cause.to_owned()),
    }
}

/// A trial that succeeds if `is_so`.
fn holds(is_so: bool, success: &str, failure: &str) -> Trial {
    if is_so { Ok(success.to_owned()) } else { Err(failure.to_owned()) }
}
