//! Trying each service that cowitness depends on, and saying what it supports.
//!
//! Run every session of [`try_nodes`], then that of [`try_services`], which gives the diagnosis.
//! A host that can set its own `Origin` then adds what came of [`browser_requests`].

mod browser;
mod node;
mod reach;
mod services;
mod shapes;

use alloy_primitives::B256;
use serde::Serialize;

pub use self::browser::{Allowed, BrowserRequest, browser_requests};
use self::reach::Age;
use crate::fetch::evidence::Outcome;
use crate::fetch::{NO_NODE, Node, Session, Sources};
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
    /// A few settlements of each age for which it has logs.
    #[serde(skip)]
    old_samples: Vec<(Age, Vec<B256>)>,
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

    /// Adds what an endpoint allows a page. Each is `None` if it was not sent or not answered.
    pub fn add_browser_trial(
        &mut self,
        request: &BrowserRequest,
        preflight: Option<&Allowed>,
        response: Option<&Allowed>,
    ) {
        const NAME: &str = "From a browser";
        let probe = request.probe(preflight, response);
        match self.services.last_mut().filter(|service| service.name == NAME) {
            Some(service) => service.probes.push(probe),
            None => self.services.push(Service::new(NAME, vec![probe])),
        }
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
    let session = |Node { name, sources: alone, .. }| {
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
    let oldest = nodes.iter().map(|node| &node.old_samples).max_by_key(|all| all.len());
    let old_samples = oldest.map_or_else(Vec::new, Vec::clone);
    if nodes.is_empty() {
        let none = Probe::required("chain", Err(NO_NODE.to_owned()));
        nodes.push(Service::new("Node", vec![none]));
    }
    Session::new(sources, move |evidence| {
        let services = nodes
            .iter()
            .cloned()
            .chain(services::probe(evidence, &pools, network, sample, &old_samples)?)
            .collect();
        Ok(Diagnosis { doctor_version: 1, tool_version: crate::VERSION, network, services })
    })
}

impl Service {
    fn new(name: &str, probes: Vec<Probe>) -> Self {
        Self { name: name.to_owned(), probes, sample: None, old_samples: Vec::new() }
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
