//! Form controls that several forms use.

use cowitness_core::Network;
use leptos::prelude::*;
use web_sys::HtmlInputElement;

use crate::app::App;
use crate::files::Kind;

pub(super) fn text_field(
    label: &'static str,
    placeholder: &'static str,
    value: RwSignal<String>,
) -> AnyView {
    view! {
        <label class="field wide">
            <span>{label}</span>
            <input
                type="text"
                placeholder=placeholder
                autocomplete="off"
                autocapitalize="off"
                spellcheck="false"
                prop:value=move || value.get()
                on:input=move |event| value.set(event_target_value(&event))
            />
        </label>
    }
    .into_any()
}

/// `options` are pairs of a value and its label.
pub(super) fn select(
    id: &'static str,
    label: &'static str,
    options: Vec<(&'static str, &'static str)>,
    chosen: Signal<&'static str>,
    choose: Box<dyn Fn(String)>,
) -> AnyView {
    let option = |(value, label)| {
        view! { <option value=value prop:selected=move || chosen.get() == value>{label}</option> }
    };
    view! {
        <div class="field">
            <label for=id>{label}</label>
            <select id=id on:change=move |event| choose(event_target_value(&event))>
                {options.into_iter().map(option).collect_view()}
            </select>
        </div>
    }
    .into_any()
}

/// `none` is the label for no network, if that may be chosen.
pub(super) fn network_select(
    id: &'static str,
    none: Option<&'static str>,
    network: RwSignal<Option<Network>>,
) -> AnyView {
    let networks = Network::ALL.iter().map(|network| (network.name(), network.title()));
    select(
        id,
        "Network",
        none.map(|label| ("auto", label)).into_iter().chain(networks).collect(),
        Signal::derive(move || network.get().map_or("auto", Network::name)),
        Box::new(move |name| network.set(name.parse().ok())),
    )
}

/// `kind` is what the button asks for, where the file need not show it.
pub(super) fn file_button(app: App, label: &'static str, kind: Option<Kind>) -> AnyView {
    let chosen = move |event| {
        let input: HtmlInputElement = event_target(&event);
        if let Some(file) = input.files().and_then(|files| files.get(0)) {
            app.open(vec![file], kind);
        }
        // So that choosing the same file again is a change.
        input.set_value("");
    };
    view! { <label class="button">{label}<input class="unseen" type="file" on:change=chosen /></label> }
        .into_any()
}

pub(super) fn button(label: &'static str, press: impl Fn() + 'static) -> AnyView {
    fn erased(label: &'static str, press: Box<dyn Fn()>) -> AnyView {
        view! { <button type="button" on:click=move |_| press()>{label}</button> }.into_any()
    }
    erased(label, Box::new(press))
}

pub(super) fn link(label: &str, query: String) -> AnyView {
    view! { <a class="button" href=query>{label.to_owned()}</a> }.into_any()
}
