//! Starts a devnet and rewrites every fixture from it: `cargo run -p cowitness-tests --bin record`.

#[cfg(not(target_arch = "wasm32"))]
fn main() -> anyhow::Result<()> {
    let files = cowitness_tests::fixtures::record(&cowitness_devnet::Devnet::start()?)?;
    for (path, content) in &files {
        path.parent().map(std::fs::create_dir_all).transpose()?;
        std::fs::write(path, content)?;
    }
    println!("recorded {} fixtures", files.len());
    Ok(())
}

#[cfg(target_arch = "wasm32")]
fn main() {}
