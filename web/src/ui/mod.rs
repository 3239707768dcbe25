//! The frame of the page, and the events that reach it as a whole.

mod controls;
mod endpoints;
mod forms;
mod outcome;

use cowitness_views::route::{Route, Tab};
use leptos::ev;
use leptos::prelude::*;
use wasm_bindgen::JsCast;
use web_sys::{DragEvent, Element, MouseEvent};

use crate::app::{App, Status};

pub(crate) fn page(app: App) -> impl IntoView {
    app.follow_address();
    window_event_listener(ev::popstate, move |_| app.follow_address());
    window_event_listener(ev::click, move |click| follow_own_link(app, &click));
    let is_dragging = accept_drops(app);
    let tab = Memo::new(move |_| app.route.get().tab());
    let is_idle = Memo::new(move |_| matches!(*app.status.read(), Status::Idle));
    view! {
        <header>
            <a class="brand" href="?" inner_html=concat!(include_str!("../../icon.svg"), "cowitness")></a>
            <nav aria-label="What to check">
                {[(Tab::Trade, "Trade"), (Tab::Auction, "Auction"), (Tab::Solver, "Solver")]
                    .map(|(own, label)| {
                        let href = format!("?{}", Route::Blank(own).query().trim_start_matches('?'));
                        view! { <a href=href aria-current=move || (tab.get() == own).then_some("page")>{label}</a> }
                    })}
            </nav>
            {endpoints::panel(app)}
        </header>
        <main class=move || if is_idle.get() { "idle" } else { "" }>
            {move || is_idle.get().then(|| forms::heading(tab.get()))}
            {move || forms::form(app, tab.get())}
            {move || is_idle.get().then(|| forms::introduction(app, tab.get()))}
            {outcome::outcome(app)}
        </main>
        <footer>{format!("cowitness {}. {}", cowitness_core::VERSION, cowitness_core::DISCLAIMER)}</footer>
        <div class="drop" hidden=move || !is_dragging.get()>"Drop the file to check it. It stays on this device."</div>
    }
}

fn closest(event: &MouseEvent, selector: &str) -> Option<Element> {
    event.target()?.dyn_into::<Element>().ok()?.closest(selector).ok()?
}

/// Links that the core renders are followed without a reload, too.
fn follow_own_link(app: App, click: &MouseEvent) {
    let is_plain = !(click.ctrl_key() || click.meta_key() || click.shift_key() || click.alt_key());
    let query = closest(click, "a[href^='?']").and_then(|link| link.get_attribute("href"));
    if let Some(query) = query.filter(|_| is_plain && click.button() == 0) {
        click.prevent_default();
        app.follow_link(query.trim_end_matches('?'));
        window().scroll_to_with_x_and_y(0.0, 0.0);
    }
}

/// Whether a file is being held over the page.
fn accept_drops(app: App) -> RwSignal<bool> {
    let is_dragging = RwSignal::new(false);
    // Dragged text is left to the browser, so that a link can be dropped into the box.
    let has_files = |drag: &DragEvent| {
        drag.data_transfer().is_some_and(|data| data.types().includes(&"Files".into(), 0))
    };
    window_event_listener(ev::dragover, move |drag| {
        if has_files(&drag) {
            drag.prevent_default();
            is_dragging.set(true);
        }
    });
    window_event_listener(ev::dragleave, move |_| is_dragging.set(false));
    window_event_listener(ev::drop, move |drag| {
        is_dragging.set(false);
        if let Some(files) =
            drag.data_transfer().and_then(|data| data.files()).filter(|_| has_files(&drag))
        {
            drag.prevent_default();
            // A body and a response are the most that any view reads.
            app.open((0..2).filter_map(|index| files.get(index)).collect(), None);
        }
    });
    is_dragging
}
