//! The address bar and the browser's history, which `history.js` looks after.

use leptos::prelude::window;
use wasm_bindgen::prelude::*;

#[wasm_bindgen(raw_module = "./history.js")]
extern "C" {
    /// This page's address with another query.
    #[wasm_bindgen(js_name = addressOf)]
    pub(crate) fn address_of(query: &str) -> String;
    #[wasm_bindgen(js_name = pushEntry)]
    pub(crate) fn push(query: &str);
    /// Corrects the current entry's address, and marks the entry so that it can be known again.
    #[wasm_bindgen(js_name = markEntry)]
    pub(crate) fn replace(query: &str, mark: f64);
    /// The mark of the current entry.
    #[wasm_bindgen(js_name = entryMark)]
    pub(crate) fn mark() -> Option<f64>;
    #[wasm_bindgen(js_name = noteForm)]
    pub(crate) fn note_form();
    #[wasm_bindgen(js_name = restoreForm)]
    pub(crate) fn restore_form();
    #[wasm_bindgen(js_name = restoreFocus)]
    pub(crate) fn restore_focus();
}

/// The address's query, with its `?`.
pub(crate) fn query() -> String {
    window().location().search().unwrap_or_default()
}
