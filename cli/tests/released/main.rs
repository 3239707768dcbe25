//! Files that earlier releases wrote, opened and resumed by today's binaries.
//!
//! Nothing under `tests/released` is ever rewritten. If a test here fails, mend the product.

#![cfg(unix)]

mod api_0_1;
mod audits;
mod backtests;
mod certificates;
mod network;
#[allow(dead_code, reason = "other targets use the rest")]
#[path = "../backtest/server.rs"]
mod server;
#[allow(dead_code, reason = "other targets use the rest")]
#[path = "../support/mod.rs"]
mod support;

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::{Child, Stdio};
use std::time::{Duration, Instant};

use alloy_primitives::hex;
use aws_lc_rs::digest::{SHA256, digest};
use serde_json::Value;
use support::Ran;
use tempfile::TempDir;

use crate::network::Network;

/// Each release, with the SHA-256 of its `SHA256SUMS`.
const RELEASES: [(&str, &str); 1] =
    [("0.1.0", "2f172fffa26279624b08cb8a906947541ad16c12a02663adc1f145ae78ea871c")];

fn released() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("../tests/released")
}

/// Every file under a folder, by its path within it.
fn files(folder: &Path) -> BTreeMap<String, Vec<u8>> {
    let mut found = BTreeMap::new();
    for entry in fs::read_dir(folder).unwrap().map(Result::unwrap) {
        let name = entry.file_name().into_string().unwrap();
        if entry.path().is_dir() {
            let inner = files(&entry.path()).into_iter();
            found.extend(inner.map(|(path, content)| (format!("{name}/{path}"), content)));
        } else {
            found.insert(name, fs::read(entry.path()).unwrap());
        }
    }
    found
}

/// A temporary copy of one release's files, and the network that it ran against.
struct Release {
    version: &'static str,
    folder: TempDir,
    network: Network,
}

fn releases() -> impl Iterator<Item = Release> {
    RELEASES.into_iter().map(|(version, _)| {
        let folder = TempDir::new().unwrap();
        for (name, content) in files(&released().join(version)) {
            let path = folder.path().join(name);
            fs::create_dir_all(path.parent().unwrap()).unwrap();
            fs::write(path, content).unwrap();
        }
        let network = Network::serve(&folder.path().join("network.json.gz"));
        Release { version, folder, network }
    })
}

impl Release {
    fn path(&self, name: &str) -> PathBuf {
        self.folder.path().join(name)
    }

    fn text(&self, name: &str) -> String {
        fs::read_to_string(self.path(name)).unwrap()
    }

    fn json(&self, name: &str) -> Value {
        serde_json::from_str(&self.text(name)).unwrap()
    }

    /// The whole lines of a file of JSON Lines.
    fn lines(&self, name: &str) -> Vec<Value> {
        let text = self.text(name);
        let whole = text.split_inclusive('\n').filter(|line| line.ends_with('\n'));
        whole.map(|line| serde_json::from_str(line).unwrap()).collect()
    }

    /// Runs `cowitness`, which must exit with `code`.
    #[track_caller]
    fn run(&self, arguments: &str, code: i32) -> Ran {
        let ran = support::run(self.folder.path(), &format!("cowitness {arguments}"));
        assert_eq!(ran.code, code, "{arguments}\n{}{}", ran.stdout, ran.stderr);
        ran
    }

    fn start(&self, arguments: &str) -> Running {
        let mut command = support::command(self.folder.path(), &format!("cowitness {arguments}"));
        Running(command.stdout(Stdio::piped()).spawn().unwrap())
    }
}

/// A process that is killed when this is dropped.
struct Running(Child);

impl Running {
    /// The limit only keeps a broken test from hanging.
    #[track_caller]
    fn wait_until(&mut self, mut is_met: impl FnMut() -> bool) {
        let start = Instant::now();
        while !is_met() {
            assert_eq!(self.0.try_wait().unwrap(), None, "it ended early");
            assert!(start.elapsed().as_secs() < 120, "gave up waiting");
            std::thread::sleep(Duration::from_millis(20));
        }
    }
}

impl Drop for Running {
    fn drop(&mut self) {
        let _ = self.0.kill();
        let _ = self.0.wait();
    }
}

/// The values at these JSON pointers, for each line.
fn columns<'a>(lines: impl IntoIterator<Item = &'a Value>, pointers: &[&str]) -> Vec<Vec<Value>> {
    let cell = |line: &Value, pointer| {
        line.pointer(pointer).unwrap_or_else(|| panic!("no {pointer} in {line}")).clone()
    };
    lines.into_iter().map(|line| pointers.iter().map(|it| cell(line, it)).collect()).collect()
}

#[test]
fn nothing_that_a_release_wrote_was_rewritten() {
    let sha256 = |content: &[u8]| hex::encode(digest(&SHA256, content));
    assert_eq!(fs::read_dir(released()).unwrap().count(), RELEASES.len());
    for (version, of_sums) in RELEASES {
        let mut files = files(&released().join(version));
        let sums = String::from_utf8(files.remove("SHA256SUMS").unwrap()).unwrap();
        assert_eq!(sha256(sums.as_bytes()), of_sums, "{version}/SHA256SUMS");
        for (sum, name) in sums.lines().map(|line| line.split_once("  ").unwrap()) {
            let found = files.remove(name).map(|content| sha256(&content));
            assert_eq!(found.as_deref(), Some(sum), "{version}/{name}");
        }
        assert_eq!(files.keys().next(), None, "a file was added to {version}");
    }
}
