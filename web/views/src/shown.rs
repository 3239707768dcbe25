//! A view's result, in the one shape that the page shows.

use std::rc::Rc;

use cowitness_host::{Failure, Link, json};
use serde::Serialize;

use crate::call::Ask;

/// A report, with what the page puts around it.
#[derive(Default, Serialize)]
pub struct Shown {
    /// For the window's title and for screen readers.
    pub(crate) title: String,
    /// A certificate's verdict, such as `PASS`.
    pub(crate) verdict: Option<String>,
    /// The report. The core renders it, and escapes all outside text.
    pub(crate) html: String,
    /// What to know before reading it.
    pub(crate) notice: Option<String>,
    /// Whether the notice is of a failure that may pass.
    pub(crate) is_worth_retrying: bool,
    /// The query of the address at which others find the same. A file's result has none.
    pub(crate) query: Option<String>,
    /// Where to go from here.
    pub(crate) related: Vec<Link>,
    /// The link that stands at the end of its list of trades.
    pub(crate) older: Option<Link>,
    /// The query of a result that answers the user better, and is shown in its place.
    pub(crate) instead: Option<String>,
    /// The fair-price check, which the page runs once this is showing.
    pub(crate) price_check: Option<Ask>,
    /// What that check found.
    pub(crate) price: Option<PriceFinding>,
    /// The files that it can be saved as.
    #[serde(skip)]
    pub(crate) downloads: Vec<Download>,
}

/// The best-price check of a certificate.
#[derive(Serialize)]
pub(crate) struct PriceFinding {
    pub(crate) verdict: String,
    pub(crate) detail: String,
}

/// A file that the user can save.
#[derive(Clone)]
pub(crate) struct Download {
    /// The button's text.
    pub(crate) label: String,
    /// The file's name.
    pub(crate) name: String,
    /// Writes it. This waits until it is asked for, since it may run to megabytes.
    pub(crate) content: Rc<dyn Fn() -> Result<String, Failure>>,
}

impl Download {
    pub(crate) fn of<T: 'static>(
        result: &Rc<T>,
        label: &str,
        name: String,
        content: impl Fn(&T) -> Result<String, Failure> + 'static,
    ) -> Self {
        let result = Rc::clone(result);
        Self { label: label.to_owned(), name, content: Rc::new(move || content(&result)) }
    }

    /// A report as `<stem>.json` and as `<stem>.html`.
    pub(crate) fn json_and_html<T: Serialize + 'static>(
        report: T,
        stem: &str,
        html: fn(&T) -> String,
    ) -> Vec<Self> {
        let report = Rc::new(report);
        vec![
            Self::of(&report, "JSON", format!("{stem}.json"), json),
            Self::of(&report, "HTML", format!("{stem}.html"), move |report| Ok(html(report))),
        ]
    }
}
