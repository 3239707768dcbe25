//! Running the binaries as their users do.

use std::path::Path;
use std::process::{Command, Output};

use serde_json::Value;

pub(crate) struct Ran {
    pub(crate) code: i32,
    pub(crate) stdout: String,
    pub(crate) stderr: String,
}

impl From<Output> for Ran {
    fn from(output: Output) -> Self {
        let [stdout, stderr] =
            [output.stdout, output.stderr].map(|bytes| String::from_utf8(bytes).unwrap());
        Self { code: output.status.code().unwrap(), stdout, stderr }
    }
}

impl Ran {
    pub(crate) fn json(&self) -> Value {
        serde_json::from_str(&self.stdout)
            .unwrap_or_else(|error| panic!("{error}: {}", self.stderr))
    }

    #[track_caller]
    pub(crate) fn assert_refused(&self, cause: &str) {
        assert_eq!((self.code, self.stdout.as_str()), (3, ""), "{}", self.stderr);
        assert!(self.stderr.contains(cause), "{}", self.stderr);
    }
}

/// A command line, split at spaces, to run in `folder`. Public endpoints are always off.
pub(crate) fn command(folder: &Path, line: &str) -> Command {
    let mut words = line.split_whitespace();
    let mut command = Command::new(match words.next() {
        Some("cow-certify") => env!("CARGO_BIN_EXE_cow-certify"),
        _ => env!("CARGO_BIN_EXE_cowitness"),
    });
    command.args(words).current_dir(folder).env_clear().env("COWITNESS_NO_PUBLIC_ENDPOINTS", "1");
    command
}

pub(crate) fn run(folder: &Path, line: &str) -> Ran {
    command(folder, line).output().unwrap().into()
}
