//! Keeps `schemas/` and the package's TypeScript types equal to what the Rust types give.
//!
//! `UPDATE_SCHEMAS=1 cargo test --workspace --test schemas` writes them again.

#![cfg(not(target_arch = "wasm32"))]

mod typescript;

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};

use cowitness_core::schemas::outputs;

/// Every file in these is generated.
const SCHEMAS: &str = "schemas";
const TYPES: &str = "pkg/lib/types";

/// By their paths from the repository's root.
type Files = BTreeMap<PathBuf, String>;

fn generated() -> Files {
    let outputs = outputs();
    let mut files = Files::new();
    for output in &outputs {
        let schema = serde_json::to_string_pretty(&output.schema).unwrap() + "\n";
        files.insert(format!("{SCHEMAS}/{}.json", output.file).into(), schema);
        files.insert(format!("{TYPES}/{}.d.ts", output.file).into(), typescript::module(output));
    }
    files.insert(format!("{TYPES}/index.d.ts").into(), typescript::index(&outputs));
    files
}

fn stored(root: &Path) -> Files {
    let entries = [SCHEMAS, TYPES].map(|folder| fs::read_dir(root.join(folder)).unwrap());
    let read = |path: PathBuf| {
        (path.strip_prefix(root).unwrap().to_owned(), fs::read_to_string(&path).unwrap())
    };
    entries.into_iter().flatten().map(|entry| read(entry.unwrap().path())).collect()
}

#[test]
fn the_schemas_and_typescript_types_are_those_of_the_rust_types() {
    let root = Path::new(env!("CARGO_MANIFEST_DIR")).parent().unwrap();
    let generated = generated();
    if std::env::var_os("UPDATE_SCHEMAS").is_some() {
        stored(root).keys().for_each(|path| fs::remove_file(root.join(path)).unwrap());
        generated.iter().for_each(|(path, text)| fs::write(root.join(path), text).unwrap());
    }
    let stored = stored(root);
    let changed = generated.keys().filter(|path| stored.get(*path) != generated.get(*path));
    let left_over = stored.keys().filter(|path| !generated.contains_key(*path));
    let stale: Vec<_> = changed.chain(left_over).collect();
    assert!(
        stale.is_empty(),
        "stale: {stale:?}\nRun: UPDATE_SCHEMAS=1 cargo test --workspace --test schemas"
    );
}
