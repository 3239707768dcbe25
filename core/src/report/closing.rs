//! How a report on an auction ends: its limits, how to repeat it, and its evidence.

use maud::{Markup, html};

use super::terminal::{BOLD, DIM, PLAIN, Screen};
use crate::fetch::evidence::Citation;

const LIMITS: &str = "Not verifiable from public data";

pub(super) fn text(mut screen: Screen, limits: &[String], reproduce: &str) -> String {
    screen.blank();
    screen.line(BOLD, LIMITS);
    for limit in limits {
        screen.entry(&[(DIM, "- ")], DIM, limit);
    }
    screen.blank();
    screen.unbroken(PLAIN, &format!("Reproduce: {reproduce}"));
    screen.line(DIM, crate::DISCLAIMER);
    screen.finish()
}

pub(super) fn markup(limits: &[String], reproduce: &str, evidence: &[Citation]) -> Markup {
    html! {
        h2 { (LIMITS) }
        div.card { @for limit in limits { p.soft { (limit) } } }
        h2 { "Check it yourself" }
        div.card { p { code { (reproduce) } } }
        details.card {
            summary { "Evidence (" (evidence.len()) ")" }
            ul.rows { @for citation in evidence {
                li.soft { (citation.kind) " " code { (citation.reference) } br; "SHA-256 " code { (citation.sha256) } }
            } }
        }
    }
}
