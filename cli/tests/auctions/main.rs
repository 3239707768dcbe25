//! `cowitness auction` and `cowitness penalty-cap`, run as their users run them.

mod audit;
mod bucket;
mod corpus;
mod penalty_cap;

use std::path::Path;
use std::process::Command;
use std::sync::LazyLock;

use cowitness_devnet::Devnet;
use serde_json::Value;

static DEVNET: LazyLock<Devnet> = LazyLock::new(|| Devnet::start().unwrap());

struct Ran {
    code: i32,
    stdout: String,
    stderr: String,
}

impl Ran {
    fn json(&self) -> Value {
        serde_json::from_str(&self.stdout)
            .unwrap_or_else(|error| panic!("{error}: {}", self.stderr))
    }

    #[track_caller]
    fn assert_refused(&self, cause: &str) {
        assert_eq!((self.code, self.stdout.as_str()), (3, ""), "{}", self.stderr);
        assert!(self.stderr.contains(cause), "{}", self.stderr);
    }
}

/// Runs a command line, split at spaces, in `folder`. Public endpoints are always off.
fn run(folder: &Path, line: &str) -> Ran {
    let mut words = line.split_whitespace();
    let binary = match words.next() {
        Some("cow-certify") => env!("CARGO_BIN_EXE_cow-certify"),
        _ => env!("CARGO_BIN_EXE_cowitness"),
    };
    let mut command = Command::new(binary);
    command.args(words).current_dir(folder).env_clear().env("COWITNESS_NO_PUBLIC_ENDPOINTS", "1");
    let output = command.output().unwrap();
    let [stdout, stderr] =
        [output.stdout, output.stderr].map(|bytes| String::from_utf8(bytes).unwrap());
    Ran { code: output.status.code().unwrap(), stdout, stderr }
}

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
