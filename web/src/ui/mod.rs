//! What the app draws inside the plain HTML of `index.html`, and the events that reach it as a whole.

mod controls;
mod endpoints;
mod failure;
mod forms;
mod outcome;

use cowitness_host::{Failure, Settings};
use cowitness_views::lazy;
use leptos::ev;
use leptos::prelude::*;

use self::endpoints::Panel;
use crate::app::{App, Status};
use crate::frame::{self, Action};

pub(crate) fn page(app: App) -> impl IntoView {
    let panel = Panel::new(app);
    app.begin();
    window_event_listener(ev::popstate, move |_| app.follow_address());
    window_event_listener(ev::storage, move |_| app.reload_settings());
    let tab = Memo::new(move |_| app.route.read().tab());
    let is_idle = move || matches!(*app.status.read(), Status::Idle);
    Effect::new(move || frame::show_tab(tab.get(), is_idle()));
    Effect::new(move || {
        frame::mark_endpoints(app.settings.read().as_ref() != Ok(&Settings::default()));
    });
    // An effect runs once the page is drawn, so an action from before the start finds its dialog.
    Effect::new(move || untrack(|| frame::listen(move |action| act(app, panel, action))));
    Effect::new(move || {
        if !matches!(*app.status.read(), Status::Busy) {
            lazy::keep_for_offline();
        }
    });
    view! {
        {move || forms::tab(app, tab.get())}
        {outcome::outcome(app, panel)}
        {endpoints::view(panel)}
    }
}

fn act(app: App, panel: Panel, action: Action) {
    match action {
        Action::Check => app.submit_trade(),
        Action::Link(query) => app.follow_link(&query),
        Action::Files(files, asked_kind) => app.open(files, &asked_kind),
        Action::Unreadable(cause) => {
            let message = format!("the folder cannot be read ({cause}); drop it again");
            app.refuse(Failure::new("bad_file", message));
        }
        Action::Endpoints => panel.open(),
    }
}
