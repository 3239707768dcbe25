//! What stands under the form: progress, a failure or a result.

use std::time::Duration;

use cowitness_host::Link;
use cowitness_views::{Download, Part, Shown};
use leptos::prelude::*;
use wasm_bindgen::JsCast;
use wasm_bindgen_futures::spawn_local;
use web_sys::{Element, MouseEvent};

use super::controls::{button, link};
use super::endpoints::Panel;
use super::failure;
use crate::app::{App, Status};
use crate::{browser, history};

pub(super) fn outcome(app: App, panel: Panel) -> impl IntoView {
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
        Status::Failed(why) => failure::card(app, panel, &why),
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
    history::restore_focus();
}

fn closest(click: &MouseEvent, selector: &str) -> Option<Element> {
    click.target()?.dyn_into::<Element>().ok()?.closest(selector).ok()?
}

fn copy(click: &MouseEvent, announcement: RwSignal<String>) {
    let Some(button) = closest(click, "button") else { return };
    let holder = closest(click, "[data-copy]");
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

fn result(app: App, shown: &Shown) -> AnyView {
    let notice = shown.notice.clone().map(|notice| {
        let retry = shown.is_worth_retrying.then(|| button("Try again", move || app.retry()));
        view! { <div class="notice"><p>{notice}</p>{retry}</div> }
    });
    let parts = shown.parts.iter().map(|it| part(app, it)).collect_view();
    view! {
        {notice}
        {toolbar(app, shown)}
        <div class="report" inner_html=shown.html.clone()></div>
        {parts}
    }
    .into_any()
}

/// One of several files. It is open unless it passed.
fn part(app: App, Part { name, result: outcome }: &Part) -> AnyView {
    let (headline, content) = match outcome {
        Ok(shown) => (shown.title.clone(), result(app, shown)),
        Err(why) => {
            let cause = view! { <p data-error=why.code.clone()>{failure::sentence(why)}</p> };
            ("Not checked".to_owned(), cause.into_any())
        }
    };
    let has_passed = outcome.as_ref().is_ok_and(Shown::has_passed);
    view! {
        <details class="card part" open=!has_passed>
            <summary>{name.clone()} " " <span class="soft">{headline}</span></summary>
            {content}
        </details>
    }
    .into_any()
}

fn toolbar(app: App, shown: &Shown) -> AnyView {
    let related = shown.related.iter().map(|Link { label, query }| link(label, query));
    let share = shown.query.as_ref().map(|query| {
        view! { <button type="button" data-copy=history::address_of(query)>"Copy link"</button> }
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
        <div class="actions toolbar">
            {related.collect_view()}
            {share}
            <span class="downloads">{shown.downloads.iter().map(download).collect_view()}</span>
        </div>
    }
    .into_any()
}
