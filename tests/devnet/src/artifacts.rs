//! The npm packages, and the contract code taken from them or compiled with them.

use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use alloy_primitives::{hex, keccak256};
use anyhow::{Context, Result, bail, ensure};
use serde_json::{Value, json};

pub(crate) struct Artifacts {
    modules: PathBuf,
    stand_ins: Value,
}

impl Artifacts {
    /// Installs and compiles whatever an earlier run has not.
    pub(crate) fn prepare() -> Result<Self> {
        let root = Path::new(env!("CARGO_MANIFEST_DIR"));
        // Test processes start together: one does the work while the others wait here.
        let lock = File::open(root.join("package.json"))?;
        lock.lock()?;
        let modules = root.join("node_modules");
        install(root, &modules)?;
        Ok(Self { stand_ins: compile(&modules)?, modules })
    }

    pub(crate) fn anvil(&self) -> Result<PathBuf> {
        let platform = match (std::env::consts::OS, std::env::consts::ARCH) {
            ("linux", "x86_64") => "linux-amd64",
            ("linux", "aarch64") => "linux-arm64",
            ("macos", "x86_64") => "darwin-amd64",
            ("macos", "aarch64") => "darwin-arm64",
            (os, arch) => bail!("the devnet runs on Linux and macOS, not on {os} {arch}"),
        };
        Ok(self.modules.join(format!("@foundry-rs/anvil-{platform}/bin/anvil")))
    }

    /// The creation code in a package's build artifact.
    pub(crate) fn published(&self, path: &str) -> Result<Vec<u8>> {
        // The rest of an artifact is large, and slow to build a tree of.
        #[derive(serde::Deserialize)]
        struct Artifact {
            bytecode: String,
        }
        let file = fs::read(self.modules.join(path)).with_context(|| format!("reading {path}"))?;
        Ok(hex::decode(serde_json::from_slice::<Artifact>(&file)?.bytecode)?)
    }

    pub(crate) fn creation_code(&self, contract: &str) -> Result<Vec<u8>> {
        self.code(contract, "bytecode")
    }

    pub(crate) fn runtime_code(&self, contract: &str) -> Result<Vec<u8>> {
        self.code(contract, "deployedBytecode")
    }

    fn code(&self, contract: &str, kind: &str) -> Result<Vec<u8>> {
        let mut files = self.stand_ins.as_object().into_iter().flat_map(|files| files.values());
        let code = files.find_map(|file| file[contract]["evm"][kind]["object"].as_str());
        Ok(hex::decode(code.with_context(|| format!("no stand-in is named {contract}"))?)?)
    }
}

fn install(root: &Path, modules: &Path) -> Result<()> {
    // Written last, so that an interrupted or outdated install is done again.
    let lock_hash = keccak256(fs::read(root.join("package-lock.json"))?);
    let stamp = modules.join(format!(".installed-{lock_hash}"));
    if stamp.exists() {
        return Ok(());
    }
    let output = Command::new("npm")
        .args(["ci", "--ignore-scripts", "--no-audit", "--no-fund"])
        .current_dir(root)
        .stdin(Stdio::null())
        .output()
        .context("running npm: the devnet needs Node.js")?;
    ensure!(output.status.success(), "npm ci failed: {}", String::from_utf8_lossy(&output.stderr));
    Ok(fs::write(stamp, "")?)
}

fn compile(modules: &Path) -> Result<Value> {
    let input = compiler_input().to_string();
    let cache = modules.join(format!(".stand-ins-{}.json", keccak256(&input)));
    if let Ok(cached) = fs::read(&cache) {
        return Ok(serde_json::from_slice(&cached)?);
    }
    // Files rather than pipes: solcjs exits without waiting for a pipe to drain.
    let scratch = tempfile::tempdir_in(modules)?;
    let (input_path, output_path) = (scratch.path().join("in"), scratch.path().join("out"));
    fs::write(&input_path, input)?;
    let status = Command::new(modules.join(".bin/solcjs"))
        .arg("--standard-json")
        .stdin(File::open(&input_path)?)
        .stdout(File::create(&output_path)?)
        .status()
        .context("running solcjs")?;
    ensure!(status.success(), "solcjs failed with {status}");

    // Notices may come before the JSON.
    let printed = fs::read_to_string(&output_path)?;
    let mut output: Value = serde_json::from_str(printed.trim_start_matches(|c| c != '{'))?;
    let mut diagnostics = output["errors"].as_array().into_iter().flatten();
    if let Some(error) = diagnostics.find(|diagnostic| diagnostic["severity"] == "error") {
        bail!("a stand-in does not compile: {}", error["formattedMessage"]);
    }
    let contracts = output["contracts"].take();
    fs::write(&output_path, contracts.to_string())?;
    fs::rename(output_path, cache)?;
    Ok(contracts)
}

fn compiler_input() -> Value {
    json!({
        "language": "Solidity",
        "sources": {
            "Common.sol": { "content": include_str!("../contracts/Common.sol") },
            "Conditional.sol": { "content": include_str!("../contracts/Conditional.sol") },
            "Multicall.sol": { "content": include_str!("../contracts/Multicall.sol") },
            "Periphery.sol": { "content": include_str!("../contracts/Periphery.sol") },
            "Routes.sol": { "content": include_str!("../contracts/Routes.sol") },
            "Token.sol": { "content": include_str!("../contracts/Token.sol") },
        },
        "settings": {
            // Without the source hash in the code, editing a comment changes no block hash.
            "metadata": { "appendCBOR": false },
            "outputSelection": {
                "*": { "*": ["evm.bytecode.object", "evm.deployedBytecode.object"] },
            },
        },
    })
}
