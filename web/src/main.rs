//! The cowitness page. It holds no rule: the core decides what to fetch, judges it and renders it.
//!
//! This binary is the app that takes over from the plain HTML of `index.html`, with the trade view.
//! Those in `bin/` are the other views. Imports point one way: `ui`, the app's state, the views, the
//! browser.

#[cfg(target_arch = "wasm32")]
mod app;
#[cfg(target_arch = "wasm32")]
mod browser;
#[cfg(target_arch = "wasm32")]
mod files;
#[cfg(target_arch = "wasm32")]
mod frame;
#[cfg(target_arch = "wasm32")]
mod history;
#[cfg(target_arch = "wasm32")]
mod settings;
#[cfg(target_arch = "wasm32")]
mod ui;

fn main() {
    #[cfg(target_arch = "wasm32")]
    wasm_bindgen_futures::spawn_local(async {
        use wasm_bindgen::JsCast;

        let site = settings::of_site().await;
        if let Ok(Some(main)) = leptos::prelude::document().query_selector("main") {
            let page = move || ui::page(app::App::new(site));
            leptos::mount::mount_to(main.unchecked_into(), page).forget();
        }
    });
}
