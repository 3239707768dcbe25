//! Outside test vectors, read in place.

use std::path::PathBuf;

use serde_json::Value;

/// The bytes of `vectors/<name>`, or `None`, with a notice, where the reference folder is absent.
pub(crate) fn bytes(name: &str) -> Option<Vec<u8>> {
    let default = || PathBuf::from(env!("CARGO_MANIFEST_DIR")).join("../../shared");
    let folder = std::env::var_os("COWITNESS_REFERENCE").map_or_else(default, PathBuf::from);
    if !folder.is_dir() {
        eprintln!("skipped: {name} needs the reference folder (COWITNESS_REFERENCE)");
        return None;
    }
    Some(std::fs::read(folder.join("vectors").join(name)).unwrap())
}

pub(crate) fn json(name: &str) -> Option<Value> {
    Some(serde_json::from_slice(&bytes(name)?).unwrap())
}
