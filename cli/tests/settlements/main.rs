//! `certify`, `verify`, `demo`, `batch` and `audit`, run as their users run them.

mod audit;
mod batch;
mod best_price;
mod doctor;
mod evidence;
mod faults;
#[cfg(unix)]
mod files;
mod history;
mod library;
mod order;
mod quarter;
mod receipt;
mod recording;
mod relay;
mod single;
#[path = "../support/mod.rs"]
mod support;
mod totals;
mod watch;

use std::path::Path;
use std::process::Child;
use std::sync::LazyLock;
use std::time::{Duration, Instant};

use cowitness_devnet::Devnet;
use serde_json::Value;
use support::Ran;
use tempfile::TempDir;

static DEVNET: LazyLock<Devnet> = LazyLock::new(|| Devnet::start().unwrap());

fn tx(scenario: &str) -> String {
    DEVNET.scenario(scenario).tx.to_string()
}

/// The flags for two nodes and both APIs.
fn endpoints(devnet: &Devnet) -> String {
    let Devnet { rpc_url, second_rpc_url, api_url, staging_api_url, .. } = devnet;
    format!(
        "--rpc-url {rpc_url} --rpc-url {second_rpc_url} --api-url {api_url} --staging-api-url {staging_api_url}"
    )
}

/// An empty folder to run commands in.
struct Desk(TempDir);

impl Desk {
    fn new() -> Self {
        Self(TempDir::new().unwrap())
    }

    fn path(&self) -> &Path {
        self.0.path()
    }

    fn run(&self, line: &str) -> Ran {
        support::run(self.path(), line)
    }

    fn on_devnet(&self, line: &str) -> Ran {
        self.run(&format!("{line} {}", endpoints(&DEVNET)))
    }

    /// Starts a command whose output goes to `stdout.txt` and `stderr.txt`, after what is there.
    fn start(&self, line: &str) -> Running {
        let log = |name| {
            std::fs::File::options().create(true).append(true).open(self.path().join(name)).unwrap()
        };
        Running(
            support::command(self.path(), line)
                .stdout(log("stdout.txt"))
                .stderr(log("stderr.txt"))
                .spawn()
                .unwrap(),
        )
    }

    fn write(&self, name: &str, content: impl AsRef<[u8]>) {
        std::fs::write(self.path().join(name), content).unwrap();
    }

    /// Empty if there is no such file.
    fn text(&self, name: &str) -> String {
        std::fs::read_to_string(self.path().join(name)).unwrap_or_default()
    }

    fn json(&self, name: &str) -> Value {
        serde_json::from_str(&self.text(name)).unwrap()
    }

    fn lines(&self, name: &str) -> Vec<Value> {
        json_lines(&self.text(name))
    }

    /// The limit only keeps a broken test from hanging.
    #[track_caller]
    fn wait_until(&self, is_met: impl Fn() -> bool) {
        let start = Instant::now();
        while !is_met() {
            assert!(
                start.elapsed().as_secs() < 120,
                "{}{}",
                self.text("stdout.txt"),
                self.text("stderr.txt")
            );
            std::thread::sleep(Duration::from_millis(20));
        }
    }
}

fn json_lines(text: &str) -> Vec<Value> {
    let whole = text.split_inclusive('\n').filter(|line| line.ends_with('\n'));
    whole.map(|line| serde_json::from_str(line).unwrap()).collect()
}

/// Dropping it is `kill -9`.
struct Running(Child);

impl Drop for Running {
    fn drop(&mut self) {
        let _ = self.0.kill();
        let _ = self.0.wait();
    }
}
