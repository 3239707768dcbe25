//! A view's result, in the one shape that the page shows.

use std::collections::BTreeMap;
use std::rc::Rc;

use cowitness_host::{Failure, Link, json};
use serde::{Deserialize, Serialize};

/// A report, with what the page puts around it.
#[derive(Default, Serialize, Deserialize)]
pub struct Shown {
    /// For the window's title and for screen readers.
    pub title: String,
    /// A certificate's verdict, such as `PASS`.
    pub verdict: Option<String>,
    /// The report. The core renders it, and escapes all outside text.
    pub html: String,
    /// What to know before reading it.
    pub notice: Option<String>,
    /// Whether the notice is of a failure that may pass.
    pub is_worth_retrying: bool,
    /// The query of the address at which others find the same. A file's result has none.
    pub query: Option<String>,
    /// Where to go from here.
    pub related: Vec<Link>,
    /// The files that it can be saved as.
    #[serde(skip)]
    pub downloads: Vec<Download>,
    /// The files that it lists, if there were several.
    #[serde(skip)]
    pub parts: Vec<Part>,
}

/// One of several files, with what came of it.
pub struct Part {
    /// The file's name.
    pub name: String,
    /// Its report, or why there is none.
    pub result: Result<Shown, Failure>,
}

impl Shown {
    /// A list of files, under a heading that counts their verdicts.
    pub fn of_parts(parts: Vec<Part>) -> Self {
        let mut counts = BTreeMap::new();
        for part in &parts {
            let shown = part.result.as_ref().ok();
            let word = shown.map_or("not checked", |it| it.verdict.as_deref().unwrap_or("read"));
            *counts.entry(word).or_insert(0) += 1;
        }
        let counts: Vec<_> = counts.iter().map(|(word, count)| format!("{count} {word}")).collect();
        let title = format!("Your files: {}", counts.join(", "));
        Self { html: format!("<h1>{title}</h1>"), title, parts, ..Self::default() }
    }

    /// Whether its verdict is PASS.
    pub fn has_passed(&self) -> bool {
        self.verdict.as_deref() == Some("PASS")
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
