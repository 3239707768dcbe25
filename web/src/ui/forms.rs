//! Each tab's form, and the words around it while there is no result.

use cowitness_core::Env;
use cowitness_views::route::{Question, Tab};
use cowitness_views::{SolverView, lazy};
use leptos::prelude::*;

use super::controls::{button, file_button, network_select, select, text_field};
use crate::app::{App, Slot};

/// A tab's heading, form and introduction. The trade tab's are in `index.html`.
pub(super) fn tab(app: App, tab: Tab) -> AnyView {
    let (title, subtitle, form, points) = match tab {
        Tab::Trade => return ().into_any(),
        Tab::Auction => (
            "Did the auction follow its rules?",
            "Recompute every bid's score and the choice of winners, or each order's penalty cap.",
            auction(app),
            AUCTION_POINTS,
        ),
        Tab::Solver => (
            "Would the driver take your solution?",
            "Check a solver's response against an auction, or read a saved backtest.",
            solver(app),
            SOLVER_POINTS,
        ),
    };
    let point = |(title, text)| view! { <li><h2>{title}</h2><p>{text}</p></li> };
    view! {
        <div class="hero"><h1>{title}</h1><p>{subtitle}</p></div>
        {form}
        <ul class="introduction points">{points.map(point)}</ul>
    }
    .into_any()
}

fn frame(submit: Box<dyn Fn()>, fields: Vec<AnyView>) -> AnyView {
    let submitted = move |event: web_sys::SubmitEvent| {
        event.prevent_default();
        submit();
    };
    view! { <form class="card ask" on:submit=submitted>{fields}</form> }.into_any()
}

fn submit_button(label: &'static str) -> AnyView {
    view! { <button class="primary">{label}</button> }.into_any()
}

fn row(items: Vec<AnyView>) -> AnyView {
    view! { <div class="actions">{items}</div> }.into_any()
}

/// The slot's file, or else `empty`.
fn attachment(label: &'static str, slot: Slot, empty: fn(App) -> AnyView, app: App) -> AnyView {
    let content = move || {
        match slot.get() {
        None => empty(app),
        Some(file) => view! {
            <div class="field wide">
                <span>{label}</span>
                <div class="attached"><span>{file.path.clone()}</span>{button("Remove", move || slot.set(None))}</div>
            </div>
        }
        .into_any(),
    }
    };
    content.into_any()
}

fn place(app: App) -> [AnyView; 2] {
    let env = app.fields.env;
    let environment = select(
        "environment",
        "Environment",
        vec![("prod", "Production"), ("staging", "Staging")],
        Signal::derive(move || if env.get() == Env::Staging { "staging" } else { "prod" }),
        Box::new(move |name| env.set(name.parse().unwrap_or_default())),
    );
    [network_select("network", Some("Choose…"), app.fields.network), environment]
}

fn auction(app: App) -> AnyView {
    let file = app.fields.auction_file;
    let question = move || file.read().as_ref().map(|file| file.question());
    let actions = move || {
        let mut items = match question() {
            Some(Question::Caps) => vec![submit_button("Replay penalty caps")],
            Some(Question::Competition) => vec![submit_button("Audit the competition")],
            None => vec![
                submit_button("Audit the competition"),
                button("Replay penalty caps", move || app.submit_auction(Question::Caps)),
            ],
        };
        items.push(file_button("Use a saved file", ""));
        row(items)
    };
    let id = |app: App| text_field("Auction id", "28538777", app.fields.auction_id);
    let [network, environment] = place(app);
    let submit = move || app.submit_auction(question().unwrap_or(Question::Competition));
    frame(
        Box::new(submit),
        vec![attachment("File", file, id, app), network, environment, actions.into_any()],
    )
}

fn solver(app: App) -> AnyView {
    lazy::preload::<SolverView>();
    fn picker(label: &'static str, button: AnyView) -> AnyView {
        view! { <div class="field wide"><span>{label}</span>{button}</div> }.into_any()
    }
    const BODY: &str = "What the solver was asked";
    const RESPONSE: &str = "What it answered";
    let body = |_| picker(BODY, file_button("Choose an auction body", "body"));
    let response = |_| picker(RESPONSE, file_button("Choose a response", "response"));
    let [network, environment] = place(app);
    let fields = vec![
        row(vec![
            attachment(BODY, app.fields.body, body, app),
            attachment(RESPONSE, app.fields.response, response, app),
        ]),
        network,
        environment,
        submit_button("Check the response"),
        file_button("Open a saved backtest", "backtest"),
    ];
    frame(Box::new(move || app.submit_response()), fields)
}

type Points = [(&'static str, &'static str); 3];

const AUCTION_POINTS: Points = [
    (
        "The competition",
        "Why each bid won, lost or was filtered out, what the winners earned, and whether their settlements landed.",
    ),
    (
        "Penalty caps",
        "The most that a solver can lose by not settling an order (CIP-87), recomputed from the auction's body.",
    ),
    (
        "From a file",
        "CoW's bucket may refuse browsers. Drop a saved auction body for its caps, or a competition record for its audit.",
    ),
];

const SOLVER_POINTS: Points = [
    (
        "As the driver sees it",
        "Which solutions it keeps or drops and why, what each scores, and whether its tokens add up as declared.",
    ),
    (
        "Saved backtests",
        "Drop the JSON Lines of cowitness backtest or cow-backtester to read them as a report with charts.",
    ),
    ("Private", "Nothing is fetched or sent. Your routes and prices stay on this device."),
];
