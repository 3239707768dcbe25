//! A failure: its heading, its cause, and what the user can do about it.

use cowitness_host::Failure;
use cowitness_views::route::Route;
use leptos::prelude::*;

use super::controls::{button, link};
use super::endpoints::Panel;
use crate::app::App;

pub(super) fn card(app: App, panel: Panel, failure: &Failure) -> AnyView {
    let (title, advice) = explained(failure);
    let mut actions = Vec::from_iter(failure.offer.as_ref().map(|it| link(&it.label, &it.query)));
    if actions.is_empty() && !matches!(*app.route.read_untracked(), Route::Blank(_)) {
        actions.push(button("Try again", move || app.retry()));
        actions.push(button("Change endpoints", move || panel.open()));
    }
    let file = failure.file_url.clone().map(|url| {
        view! { <p><a href=url rel="noreferrer" target="_blank">{url.clone()}</a></p> }
    });
    view! {
        <div class="card failure" role="alert" data-error=failure.code.clone()>
            <h1>{title}</h1>
            <p>{sentence(failure)}</p>
            <p class="soft">{advice}</p>
            {file}
            <div class="actions">{actions}</div>
        </div>
    }
    .into_any()
}

/// Its message, as a sentence.
pub(super) fn sentence(failure: &Failure) -> String {
    let mut letters = failure.message.chars();
    let first = letters.next().unwrap_or(' ').to_ascii_uppercase();
    format!("{first}{}.", letters.as_str())
}

/// A heading, and what only the page can advise.
fn explained(failure: &Failure) -> (String, &'static str) {
    const NO_VERDICT: &str = "This says nothing about the trade or its solver.";
    let (title, advice) = match failure.code.as_str() {
        "unavailable" if failure.file_url.is_some() => (
            "The auction's body could not be fetched",
            "Save it from this address, and drop the file here.",
        ),
        "node_unreachable" => match failure.network {
            Some(network) => {
                return (format!("No node of {} could be reached", network.title()), NO_VERDICT);
            }
            None => ("No node could be reached", NO_VERDICT),
        },
        "api_unreachable" | "unavailable" => ("CoW's API could not be reached", NO_VERDICT),
        "unknown_transaction" | "unknown_order" | "not_found" => ("Nothing was found", ""),
        "unfilled_order" => ("This order has not traded", ""),
        "other_network" | "network_conflict" | "wrong_chain" => ("That is another network", ""),
        "bad_subject" => ("That is no trade or wallet", ""),
        "ens_name" => ("ENS names are not looked up", ""),
        "altered_bundle" => ("This bundle does not verify", ""),
        "bad_bundle" => (
            "This file cannot be read",
            "On this page, the Bundle button of a certificate saves one.",
        ),
        "bad_file" | "bad_body" | "bad_record" | "newer_bundle" | "bundle_of_other_version" => {
            ("This file cannot be read", "")
        }
        _ => ("This could not be checked", ""),
    };
    (title.to_owned(), advice)
}
