//! The trader view's own WebAssembly file.

#[cfg(target_arch = "wasm32")]
cowitness_views::export!(cowitness_views::TraderView);

fn main() {}
