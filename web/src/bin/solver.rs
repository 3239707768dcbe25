//! The solver view's own WebAssembly file.

#[cfg(target_arch = "wasm32")]
cowitness_views::export!(cowitness_views::SolverView);

fn main() {}
