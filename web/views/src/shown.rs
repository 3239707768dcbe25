//! A view's result, in the one shape that the page shows.

use std::rc::Rc;

use cowitness_host::{Failure, json};
use serde::{Deserialize, Serialize};

use crate::route::Route;

/// A report, with what the page puts around it.
#[derive(Default, Serialize, Deserialize)]
pub struct Shown {
    /// For the window's title and for screen readers.
    pub title: String,
    /// The report. The core renders it, and escapes all outside text.
    pub html: String,
    /// What to know before reading it.
    pub notice: Option<String>,
    /// The query of the address at which others find the same. A file's result has none.
    pub query: Option<String>,
    /// Where to go from here.
    pub related: Vec<Link>,
    /// The files that it can be saved as.
    #[serde(skip)]
    pub downloads: Vec<Download>,
}

/// A link to another result.
#[derive(Serialize, Deserialize)]
pub struct Link {
    /// Its text.
    pub label: String,
    /// The query of its address.
    pub query: String,
}

impl Link {
    pub(crate) fn to(route: Route, label: impl Into<String>) -> Self {
        Self { label: label.into(), query: route.query() }
    }
}

/// A file that the user can save.
#[derive(Clone)]
pub struct Download {
    /// The button's text.
    pub label: String,
    /// The file's name.
    pub name: String,
    /// Writes it. This waits until it is asked for, since it may run to megabytes.
    pub content: Rc<dyn Fn() -> Result<String, Failure>>,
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
