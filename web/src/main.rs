//! The cowitness page. It holds no rule: the core decides what to fetch, judges it and renders it.
//!
//! Imports point one way: views, the app's state, jobs, routes, the browser.

#[cfg(target_arch = "wasm32")]
mod app;
#[cfg(target_arch = "wasm32")]
mod auction;
#[cfg(target_arch = "wasm32")]
mod browser;
#[cfg(target_arch = "wasm32")]
mod files;
#[cfg(target_arch = "wasm32")]
mod jobs;
#[cfg(target_arch = "wasm32")]
mod route;
#[cfg(target_arch = "wasm32")]
mod settings;
#[cfg(target_arch = "wasm32")]
mod solver;
#[cfg(target_arch = "wasm32")]
mod view;
#[cfg(target_arch = "wasm32")]
mod wallet;

fn main() {
    #[cfg(target_arch = "wasm32")]
    wasm_bindgen_futures::spawn_local(async {
        let site = settings::of_site().await;
        if let Some(placeholder) = leptos::prelude::document().get_element_by_id("loading") {
            placeholder.remove();
        }
        leptos::mount::mount_to_body(move || view::page(app::App::new(site)));
    });
}
