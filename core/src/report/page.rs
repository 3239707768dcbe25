//! The frame of every HTML report: one file, no scripts, nothing loaded.

use maud::{DOCTYPE, Markup, PreEscaped, html};

/// The styles of every report.
pub(crate) const STYLESHEET: &str = include_str!("report.css");

pub(crate) fn document(title: &str, content: &Markup) -> String {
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
