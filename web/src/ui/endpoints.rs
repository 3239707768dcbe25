//! The panel of endpoint settings.

use std::collections::BTreeMap;

use cowitness_core::Network;
use cowitness_host::Settings;
use leptos::prelude::*;
use wasm_bindgen::JsCast;
use web_sys::{HtmlDialogElement, SubmitEvent};

use super::controls::{button, network_select, text_field};
use crate::app::App;
use crate::settings;

const DIALOG: &str = "endpoints";

fn dialog() -> Option<HtmlDialogElement> {
    Some(document().get_element_by_id(DIALOG)?.unchecked_into())
}

fn close() {
    if let Some(dialog) = dialog() {
        dialog.close();
    }
}

/// The dialog, with what has been typed but not saved.
#[derive(Clone, Copy)]
pub(super) struct Panel {
    app: App,
    /// The settings as they were when it was opened.
    opened_with: StoredValue<Settings>,
    /// Whose nodes are showing.
    network: RwSignal<Option<Network>>,
    nodes: RwSignal<BTreeMap<Network, String>>,
    api: RwSignal<String>,
    staging_api: RwSignal<String>,
    bucket: RwSignal<String>,
    public: RwSignal<bool>,
    problem: RwSignal<String>,
}

impl Panel {
    pub(super) fn new(app: App) -> Self {
        Self {
            app,
            opened_with: StoredValue::default(),
            network: RwSignal::default(),
            nodes: RwSignal::default(),
            api: RwSignal::default(),
            staging_api: RwSignal::default(),
            bucket: RwSignal::default(),
            public: RwSignal::default(),
            problem: RwSignal::default(),
        }
    }

    pub(super) fn open(self) {
        self.load();
        let _ = dialog().map(|dialog| dialog.show_modal());
    }

    /// The settings in use. In place of unreadable ones, it gives some that contact nobody.
    fn in_use(self) -> Settings {
        let silent = Settings { public_endpoints: false, ..Settings::default() };
        self.app.settings.get_untracked().unwrap_or(silent)
    }

    fn load(self) {
        let problem = self.app.settings.get_untracked().err().map(|why| why.message);
        self.problem.set(problem.unwrap_or_default());
        let current = self.in_use();
        self.opened_with.set_value(current.clone());
        self.network.set(self.app.network_at_hand().or(current.rpc_urls.keys().next().copied()));
        let mut nodes = BTreeMap::new();
        nodes.extend(current.rpc_urls.iter().map(|(network, urls)| (*network, urls.join("\n"))));
        self.nodes.set(nodes);
        self.api.set(current.api_url.unwrap_or_default());
        self.staging_api.set(current.staging_api_url.unwrap_or_default());
        self.bucket.set(current.bucket_url.unwrap_or_default());
        self.public.set(current.public_endpoints);
    }

    fn settings(self) -> Settings {
        let url = |field: RwSignal<String>| {
            Some(field.get_untracked().trim().to_owned()).filter(|url| !url.is_empty())
        };
        let urls = |text: &str| -> Vec<String> {
            let pieces = text.split_whitespace().map(|url| url.trim_end_matches([',', ';']));
            pieces.map(str::to_owned).collect()
        };
        let mut rpc_urls = BTreeMap::new();
        for (network, text) in self.nodes.get_untracked() {
            if !text.trim().is_empty() {
                rpc_urls.insert(network, urls(&text));
            }
        }
        Settings {
            rpc_urls,
            api_url: url(self.api),
            staging_api_url: url(self.staging_api),
            bucket_url: url(self.bucket),
            public_endpoints: self.public.get_untracked(),
        }
    }

    /// Saves only what was changed here, so that what another tab has saved since stays.
    fn save(self) {
        let chosen = self.in_use().with_changes(&self.opened_with.get_value(), self.settings());
        if let Err(failure) = settings::check(&chosen) {
            self.problem.set(format!("Not saved: {}.", failure.message));
        } else if self.app.use_settings(Some(chosen)) {
            close();
        } else {
            self.problem.set("In use, but this browser will not keep them.".to_owned());
        }
    }
}

pub(super) fn view(draft: Panel) -> impl IntoView {
    let save = move |event: SubmitEvent| {
        event.prevent_default();
        draft.save();
    };
    let reset = move || {
        draft.app.use_settings(None);
        close();
    };
    view! {
        <dialog id=DIALOG class="card" aria-labelledby="endpoints-title">
            <form on:submit=save>
                <h2 id="endpoints-title">"Endpoints"</h2>
                <p class="soft">"Kept in this browser, and never put in a link. Leave a box empty for the public service."</p>
                {nodes(draft)}
                {text_field("CoW API", "https://…", draft.api)}
                {text_field("Staging API", "https://…", draft.staging_api)}
                {text_field("Bucket of auction bodies", "https://…", draft.bucket)}
                <label class="tick">
                    <input
                        type="checkbox"
                        prop:checked=move || draft.public.get()
                        on:change=move |event| draft.public.set(event_target_checked(&event))
                    />
                    "Allow public endpoints"
                </label>
                <p class="problem" role="alert">{move || draft.problem.get()}</p>
                <div class="actions">
                    <button class="primary">"Save"</button>
                    {button("Cancel", close)}
                    {button("Reset", reset)}
                </div>
            </form>
        </dialog>
    }
}

fn nodes(draft: Panel) -> impl IntoView {
    let chosen = draft.network;
    let network = move || chosen.get().unwrap_or(Network::Mainnet);
    let summary = move || {
        let nodes = draft.nodes.read();
        let set = nodes.iter().filter(|(_, text)| !text.trim().is_empty());
        match set.map(|(network, _)| network.title()).collect::<Vec<_>>().join(", ") {
            names if names.is_empty() => "A second node can confirm a revert.".to_owned(),
            names => format!("Set for {names}."),
        }
    };
    let typed = move |event| {
        draft.nodes.write().insert(untrack(network), event_target_value(&event));
    };
    view! {
        {network_select("node-network", None, chosen)}
        <label class="field">
            <span>"Its RPC URLs, one a line"</span>
            <textarea
                rows="2"
                placeholder="https://…"
                autocapitalize="off"
                spellcheck="false"
                prop:value=move || draft.nodes.read().get(&network()).cloned().unwrap_or_default()
                on:input=typed
            ></textarea>
        </label>
        <p class="soft">{summary}</p>
    }
}
