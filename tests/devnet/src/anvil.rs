//! The anvil process.

use std::io::{self, BufRead, BufReader};
use std::path::Path;
use std::process::{Child, Command, Stdio};
use std::thread;

use anyhow::{Context, Result, bail};

use crate::chain::Chain;

const GENESIS_TIMESTAMP: u64 = 1_790_000_000;

/// Runs a command until stdin closes, then removes the directory `$0`. Unlike `Drop`, this also
/// works when the owner is killed or keeps the devnet in a static.
const SUPERVISOR: &str =
    r#"trap '' INT TERM HUP; "$@" & exec >&-; read -r _; kill -9 $!; wait; rm -rf "$0""#;

pub(crate) struct Anvil {
    supervisor: Child,
    pub(crate) url: String,
}

impl Anvil {
    pub(crate) fn spawn(binary: &Path, chain: Chain) -> Result<Self> {
        let (chain_id, timestamp) = (chain.id().to_string(), GENESIS_TIMESTAMP.to_string());
        Self::spawn_with(binary, &["--chain-id", &chain_id, "--timestamp", &timestamp])
    }

    pub(crate) fn spawn_fork(binary: &Path, upstream: &str) -> Result<Self> {
        Self::spawn_with(binary, &["--fork-url", upstream, "--no-storage-caching"])
    }

    fn spawn_with(binary: &Path, options: &[&str]) -> Result<Self> {
        let cache = tempfile::tempdir()?.keep();
        let mut supervisor = Command::new("sh")
            .args(["-c", SUPERVISOR])
            .args([&cache, binary])
            .args(["--host", "127.0.0.1", "--port", "0", "--accounts", "1"])
            .args(options)
            .arg("--cache-path")
            .arg(&cache)
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .spawn()
            .context("starting anvil")?;
        let stdout = supervisor.stdout.take();
        let mut anvil = Self { supervisor, url: String::new() };
        let mut log = BufReader::new(stdout.context("anvil has no stdout")?);
        anvil.url = listening_url(&mut log)?;
        // anvil logs every request, and would block on a full pipe.
        thread::spawn(move || io::copy(&mut log, &mut io::sink()));
        Ok(anvil)
    }
}

fn listening_url(log: &mut impl BufRead) -> Result<String> {
    for line in log.lines() {
        if let Some(address) = line?.strip_prefix("Listening on ") {
            return Ok(format!("http://{}", address.trim()));
        }
    }
    bail!("anvil exited before it listened")
}

impl Drop for Anvil {
    fn drop(&mut self) {
        // Waiting closes the supervisor's stdin first.
        let _ = self.supervisor.wait();
    }
}
