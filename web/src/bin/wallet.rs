//! The wallet view's own WebAssembly file.

#[cfg(target_arch = "wasm32")]
cowitness_views::export!(cowitness_views::WalletView);

fn main() {}
