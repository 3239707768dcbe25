//! The cowitness page. It holds no rule: the core decides what to fetch, judges it and renders it.
//!
//! This binary is the page's frame and forms, with the trade view. Those in `bin/` are the other
//! views. Imports point one way: `ui`, the app's state, the views, the browser.

#[cfg(target_arch = "wasm32")]
mod app;
#[cfg(target_arch = "wasm32")]
mod browser;
#[cfg(target_arch = "wasm32")]
mod files;
#[cfg(target_arch = "wasm32")]
mod settings;
#[cfg(target_arch = "wasm32")]
mod ui;

fn main() {
    #[cfg(target_arch = "wasm32")]
    wasm_bindgen_futures::spawn_local(async {
        let site = settings::of_site().await;
        if let Some(placeholder) = leptos::prelude::document().get_element_by_id("loading") {
            placeholder.remove();
        }
        leptos::mount::mount_to_body(move || ui::page(app::App::new(site)));
    });
}
