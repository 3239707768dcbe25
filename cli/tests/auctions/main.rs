//! `cowitness auction` and `cowitness penalty-cap`, run as their users run them.

mod audit;
mod bucket;
mod corpus;
mod fee_schedule;
mod payout;
mod penalty_cap;
#[path = "../support/mod.rs"]
mod support;

use std::sync::LazyLock;

use cowitness_devnet::Devnet;
use serde_json::Value;
use support::{Ran, run};

static DEVNET: LazyLock<Devnet> = LazyLock::new(|| Devnet::start().unwrap());

fn get(url: &str) -> Vec<u8> {
    let agent: ureq::Agent = ureq::Agent::config_builder().proxy(None).build().into();
    agent.get(url).call().unwrap().body_mut().read_to_vec().unwrap()
}

fn auction_id(scenario: &str) -> u64 {
    DEVNET.scenario(scenario).auction_id.unwrap()
}

/// The value at a JSON pointer in each item of a list.
fn each(list: &Value, pointer: &str) -> Value {
    list.as_array()
        .unwrap()
        .iter()
        .map(|item| item.pointer(pointer).cloned().unwrap_or_default())
        .collect()
}
