//! Form controls that several forms use.

use cowitness_core::Network;
use leptos::prelude::*;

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

/// `kind` is what the button asks for, or empty. `frame.js` passes its files on.
pub(super) fn file_button(label: &'static str, kind: &'static str) -> AnyView {
    view! {
        <label class="button">{label}<input class="unseen" type="file" multiple data-kind=kind /></label>
    }
    .into_any()
}

pub(super) fn button(label: &'static str, press: impl Fn() + 'static) -> AnyView {
    fn erased(label: &'static str, press: Box<dyn Fn()>) -> AnyView {
        view! { <button type="button" on:click=move |_| press()>{label}</button> }.into_any()
    }
    erased(label, Box::new(press))
}

pub(super) fn link(label: &str, query: &str) -> AnyView {
    view! { <a class="button" href=query.to_owned()>{label.to_owned()}</a> }.into_any()
}
