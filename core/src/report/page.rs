//! The frame of every HTML report: one file, no scripts, nothing loaded.

use alloy_primitives::B256;
use maud::{DOCTYPE, Markup, PreEscaped, html};

use crate::protocol::network::Network;

/// The styles of every report.
pub(crate) const STYLESHEET: &str = include_str!("report.css");

/// A transaction's page on the chain's block explorer.
pub(crate) fn explorer_link(network: Network, tx: B256) -> String {
    network.explorer_page("tx", tx)
}

/// A whole HTML file around `content`.
pub(crate) fn file(title: &str, content: &Markup) -> String {
    let page = html! {
        (DOCTYPE)
        html lang="en" {
            head {
                meta charset="utf-8";
                meta name="viewport" content="width=device-width, initial-scale=1";
                meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'";
                title { (title) }
                style { (PreEscaped(STYLESHEET)) }
            }
            body {
                main { (content) }
                footer { "cowitness " (crate::VERSION) ". " (crate::DISCLAIMER) }
            }
        }
    };
    page.into_string()
}
