//! Looks for the folder of outside test data, so that the tests that need it can show as ignored
//! where it is absent. The product does not depend on the result.
//!
//! This repeats `core/build.rs`, because a packaged crate cannot use a file of another.

fn main() -> std::io::Result<()> {
    println!("cargo::rustc-check-cfg=cfg(has_reference)");
    println!("cargo::rerun-if-env-changed=COWITNESS_REFERENCE");
    println!("cargo::rerun-if-changed=build.rs");
    let workspace = std::env::current_dir()?.join("..");
    let named = std::env::var_os("COWITNESS_REFERENCE");
    let folder = workspace.join(named.unwrap_or_else(|| "../shared".into()));
    println!("cargo::rustc-env=REFERENCE_FOLDER={}", folder.display());
    // Watching a path that does not exist would make Cargo rebuild on every run.
    if folder.join("vectors").is_dir() {
        println!("cargo::rerun-if-changed={}", folder.join("vectors").display());
        println!("cargo::rustc-cfg=has_reference");
    }
    Ok(())
}
