//! Each tab's form, and the words around it while there is no result.

use cowitness_core::Env;
use cowitness_views::route::{Example, Question, Route, Tab};
use cowitness_views::{SolverView, lazy};
use leptos::prelude::*;

use super::controls::{button, file_button, link, network_select, select, text_field};
use crate::app::{App, Slot};
use crate::files::Kind;

pub(super) fn heading(tab: Tab) -> AnyView {
    let (title, subtitle) = match tab {
        Tab::Trade => (
            "Was your trade settled faithfully?",
            "Check a CoW Protocol trade against its auction, and see where the money went.",
        ),
        Tab::Auction => (
            "Did the auction follow its rules?",
            "Recompute every bid's score and the choice of winners, or each order's penalty cap.",
        ),
        Tab::Solver => (
            "Would the driver take your solution?",
            "Check a solver's response against an auction, or read a saved backtest.",
        ),
    };
    view! { <div class="hero"><h1>{title}</h1><p>{subtitle}</p></div> }.into_any()
}

pub(super) fn form(app: App, tab: Tab) -> AnyView {
    match tab {
        Tab::Trade => trade(app),
        Tab::Auction => auction(app),
        Tab::Solver => solver(app),
    }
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

fn trade(app: App) -> AnyView {
    let fields = vec![
        text_field(
            "Transaction, order, wallet or explorer link",
            "0x… or https://…",
            app.fields.subject,
        ),
        network_select("network", Some("Find it for me"), app.fields.trade_network),
        submit_button("Check"),
    ];
    frame(Box::new(move || app.submit_trade()), fields)
}

/// The slot's file, or else `empty`.
fn attachment(label: &'static str, slot: Slot, empty: fn(App) -> AnyView, app: App) -> AnyView {
    let content = move || {
        match slot.get() {
        None => empty(app),
        Some(file) => view! {
            <div class="field wide">
                <span>{label}</span>
                <div class="attached"><span>{file.name.clone()}</span>{button("Remove", move || slot.set(None))}</div>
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
        items.push(file_button(app, "Use a saved file", None));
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
    let body = |app| picker(BODY, file_button(app, "Choose an auction body", Some(Kind::Body)));
    let response =
        |app| picker(RESPONSE, file_button(app, "Choose a response", Some(Kind::Response)));
    let [network, environment] = place(app);
    let fields = vec![
        row(vec![
            attachment(BODY, app.fields.body, body, app),
            attachment(RESPONSE, app.fields.response, response, app),
        ]),
        network,
        environment,
        submit_button("Check the response"),
        file_button(app, "Open a saved backtest", Some(Kind::Run)),
    ];
    frame(Box::new(move || app.submit_response()), fields)
}

pub(super) fn introduction(app: App, tab: Tab) -> AnyView {
    let (offers, points) = match tab {
        Tab::Trade => (
            vec![
                link("Example: an honest trade", Route::Example(Example::Honest).query()),
                link("Example: a broken promise", Route::Example(Example::Dishonest).query()),
                file_button(app, "Verify a saved bundle", None),
            ],
            TRADE_POINTS,
        ),
        Tab::Auction => (Vec::new(), AUCTION_POINTS),
        Tab::Solver => (Vec::new(), SOLVER_POINTS),
    };
    let point = |(title, text)| view! { <li><h2>{title}</h2><p>{text}</p></li> };
    view! { {row(offers)} <ul class="points">{points.map(point)}</ul> }.into_any()
}

type Points = [(&'static str, &'static str); 3];

const TRADE_POINTS: Points = [
    (
        "A verdict with its reasons",
        "A violation is reported only when public data proves it. Whatever cannot be confirmed is called uncertain.",
    ),
    (
        "A receipt for the trade",
        "What you kept, what went to the protocol, a partner and the network, and what rival solvers offered.",
    ),
    (
        "No wallet, no account",
        "The checks run in your browser, which asks the chain's nodes and CoW's API directly. Files stay on your device.",
    ),
];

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
