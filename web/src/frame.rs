//! The parts of the page that are plain HTML, which `frame.js` looks after.

use cowitness_core::Network;
use cowitness_views::route::Tab;
use js_sys::Promise;
use wasm_bindgen::prelude::*;

use crate::files::Picked;

/// Something that the user did.
pub(crate) enum Action {
    /// Sent the trade form.
    Check,
    /// Followed a link to this query.
    Link(String),
    /// Chose or dropped files. A button may name the kind that it asks for.
    Files(Vec<Picked>, String),
    /// Dropped a folder that the browser could not list, for this reason.
    Unreadable(String),
    Endpoints,
}

#[wasm_bindgen(raw_module = "./frame.js")]
extern "C" {
    #[wasm_bindgen(js_name = listen)]
    fn listen_with(on_action: JsValue, footer: &str);
    #[wasm_bindgen(js_name = showTab)]
    fn show_tab_named(tab: &str, is_idle: bool);
    #[wasm_bindgen(js_name = typedSubject)]
    pub(crate) fn typed_subject() -> String;
    #[wasm_bindgen(js_name = chosenNetwork)]
    fn chosen_network_name() -> String;
    #[wasm_bindgen(js_name = fillTradeForm)]
    pub(crate) fn fill_trade_form(subject: &str);
    #[wasm_bindgen(js_name = markEndpoints)]
    pub(crate) fn mark_endpoints(is_custom: bool);
    /// The response to a request for `config.json`.
    #[wasm_bindgen(js_name = siteConfig)]
    pub(crate) fn site_config() -> Promise;
}

/// Takes the user's actions from now on, and the last one from before the app had started.
pub(crate) fn listen(on_action: impl Fn(Action) + 'static) {
    let named = move |name: String, text: String, files: Vec<Picked>| {
        on_action(match name.as_str() {
            "check" => Action::Check,
            "link" => Action::Link(text),
            "files" => Action::Files(files, text),
            "unreadable" => Action::Unreadable(text),
            _ => Action::Endpoints,
        });
    };
    let footer = format!("cowitness {}. {}", cowitness_core::VERSION, cowitness_core::DISCLAIMER);
    listen_with(Closure::<dyn Fn(_, _, _)>::new(named).into_js_value(), &footer);
}

pub(crate) fn show_tab(tab: Tab, is_idle: bool) {
    show_tab_named(tab.name(), is_idle);
}

/// `None` searches every chain.
pub(crate) fn chosen_network() -> Option<Network> {
    chosen_network_name().parse().ok()
}
