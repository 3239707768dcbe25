//! What stands under the form: progress, a failure or a result.

use std::time::Duration;

use cowitness_host::Failure;
use cowitness_views::route::{Question, Route};
use cowitness_views::{Download, Link, Shown};
use leptos::prelude::*;
use wasm_bindgen::JsCast;
use wasm_bindgen_futures::spawn_local;
use web_sys::{Element, MouseEvent};

use super::controls::{button, link};
use super::endpoints;
use crate::app::{App, Status};
use crate::browser;

pub(super) fn outcome(app: App) -> impl IntoView {
    let announcement = RwSignal::new(String::new());
    let own_title = document().title();
    Effect::new(move || {
        let (title, said) = match app.status.get() {
            Status::Shown(shown) => {
                request_animation_frame(arrive);
                (format!("{} · cowitness", shown.title), shown.title.clone())
            }
            Status::Busy => (own_title.clone(), "Checking".to_owned()),
            Status::Idle | Status::Failed(_) => (own_title.clone(), String::new()),
        };
        document().set_title(&title);
        announcement.set(said);
    });
    let content = move || match app.status.get() {
        Status::Idle => ().into_any(),
        Status::Busy => busy(app),
        Status::Failed(failure) => failed(app, &failure),
        Status::Shown(shown) => result(app, &shown),
    };
    view! {
        <p class="unseen" role="status">{move || announcement.get()}</p>
        <div id="outcome" tabindex="-1" on:click=move |click| copy(&click, announcement)>{content}</div>
    }
}

/// Adds a button to whatever the report marks as worth copying, and takes the keyboard there.
fn arrive() {
    let Ok(marked) = document().query_selector_all("dd[data-copy]:not(:has(button))") else {
        return;
    };
    for element in (0..marked.length()).filter_map(|index| marked.get(index)) {
        let button = r#"<button type="button" class="copy">Copy</button>"#;
        let _ = element.unchecked_into::<Element>().insert_adjacent_html("beforeend", button);
    }
    browser::focus("outcome");
}

fn copy(click: &MouseEvent, announcement: RwSignal<String>) {
    let Some(button) = super::closest(click, "button") else { return };
    let holder = super::closest(click, "[data-copy]");
    let Some(text) = holder.and_then(|holder| holder.get_attribute("data-copy")) else { return };
    spawn_local(async move {
        if browser::copy(&text).await {
            announcement.set("Copied".to_owned());
            let _ = button.set_attribute("data-copied", "");
            let restore = move || {
                announcement.set(String::new());
                let _ = button.remove_attribute("data-copied");
            };
            set_timeout(restore, Duration::from_millis(1500));
        }
    });
}

fn busy(app: App) -> AnyView {
    view! {
        <div class="card busy">
            <div class="titled"><h1>"Gathering the evidence…"</h1>{button("Cancel", move || app.cancel())}</div>
            <div class="meter" role="progressbar" aria-label="Gathering the evidence"></div>
            <p class="soft">{move || app.progress.get()}</p>
        </div>
    }
    .into_any()
}

fn failed(app: App, failure: &Failure) -> AnyView {
    let route = app.route.get_untracked();
    let (title, advice) = explained(&failure.code, route);
    let mut actions = Vec::new();
    if !matches!(route, Route::Blank(_)) {
        actions.push(button("Try again", move || app.retry()));
        actions.push(button("Change endpoints", endpoints::open));
    }
    let mut letters = failure.message.chars();
    let first = letters.next().unwrap_or(' ').to_ascii_uppercase();
    view! {
        <div class="card failure" role="alert" data-error=failure.code.clone()>
            <h1>{title}</h1>
            <p>{format!("{first}{}.", letters.as_str())}</p>
            <p class="soft">{advice}</p>
            <div class="actions">{actions}</div>
        </div>
    }
    .into_any()
}

/// A heading, and what only the page can advise.
fn explained(code: &str, route: Route) -> (&'static str, &'static str) {
    const CORS: &str = "This says nothing about the trade or its solver. A browser cannot tell a \
        host that is down from one that refuses web pages (CORS), so check your connection, or \
        choose an endpoint that allows them.";
    match code {
        "unavailable" if matches!(route, Route::Auction(_, Question::Caps)) => (
            "The auction's body could not be fetched",
            "The bucket may refuse web pages (CORS). Save the body another way, and drop the file here.",
        ),
        "node_unreachable" => ("No node could be reached", CORS),
        "api_unreachable" | "unavailable" => ("CoW's API could not be reached", CORS),
        "unknown_transaction" | "unknown_order" => (
            "Nothing was found",
            "A chain that did not answer may be down, or its nodes may refuse web pages (CORS).",
        ),
        "not_found" => ("Nothing was found", ""),
        "unfilled_order" => ("This order has not traded", ""),
        "other_network" | "network_conflict" | "wrong_chain" => ("That is another network", ""),
        "bad_subject" => ("That is no trade or wallet", ""),
        "altered_bundle" => ("This bundle does not verify", ""),
        "bad_bundle" => (
            "This file cannot be read",
            "On this page, the Bundle button above a certificate saves one.",
        ),
        "bad_file" | "bad_body" | "bad_record" | "newer_bundle" | "bundle_of_other_version" => {
            ("This file cannot be read", "")
        }
        _ => ("This could not be checked", ""),
    }
}

fn result(app: App, shown: &Shown) -> AnyView {
    let related = shown.related.iter().map(|Link { label, query }| link(label, query.clone()));
    let share = shown.query.as_ref().map(|query| {
        view! { <button type="button" data-copy=browser::address(query)>"Copy link"</button> }
    });
    let download = |download: &Download| {
        let Download { label, name, content } = download.clone();
        let save = move |_| {
            if let Err(failure) = content().and_then(|text| Ok(browser::download(&name, &text)?)) {
                app.fail(failure);
            }
        };
        let spoken = format!("Download {label}");
        view! { <button type="button" class="save" aria-label=spoken on:click=save>{label}</button> }
    };
    view! {
        {shown.notice.clone().map(|notice| view! { <p class="notice">{notice}</p> })}
        <div class="actions toolbar">
            {related.collect_view()}
            {share}
            <span class="downloads">{shown.downloads.iter().map(download).collect_view()}</span>
        </div>
        <div class="report" inner_html=shown.html.clone()></div>
    }
    .into_any()
}
