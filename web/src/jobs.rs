//! Runs a trader's jobs, and gives each result the one shape that the page shows.

use std::rc::Rc;

use cowitness_core::certify::{self, Bundle, Subject};
use cowitness_core::fetch::Session;
use cowitness_host::{Failure, Host, Settings, json};
use leptos::prelude::{RwSignal, Set};
use serde::Serialize;
use wasm_bindgen::prelude::*;

use crate::files::Upload;
use crate::route::{Auction, Example, Question, Route};
use crate::wallet::Passed;

/// A result.
#[derive(Default)]
pub(crate) struct Shown {
    /// For the window's title and for screen readers.
    pub(crate) title: String,
    /// Rendered by the core, which escapes all outside text.
    pub(crate) html: String,
    /// What to know before reading it.
    pub(crate) notice: Option<String>,
    /// Where others find the same. A file has no address.
    pub(crate) route: Option<Route>,
    pub(crate) related: Vec<(String, Route)>,
    pub(crate) downloads: Vec<Download>,
}

pub(crate) struct Download {
    pub(crate) label: &'static str,
    pub(crate) name: String,
    /// Called only when asked for, since it may run to megabytes.
    pub(crate) content: Rc<dyn Fn() -> String>,
}

impl Download {
    fn of<T: 'static>(
        result: &Rc<T>,
        label: &'static str,
        name: String,
        content: fn(&T) -> String,
    ) -> Self {
        let result = result.clone();
        Self { label, name, content: Rc::new(move || content(&result)) }
    }

    /// A report as JSON and as HTML.
    pub(crate) fn both<T: Serialize + 'static>(
        report: T,
        stem: &str,
        html: fn(&T) -> String,
    ) -> Vec<Self> {
        let report = Rc::new(report);
        vec![
            Self::of(&report, "JSON", format!("{stem}.json"), json),
            Self::of(&report, "HTML", format!("{stem}.html"), html),
        ]
    }
}

/// The endpoints, and where to tell how a job is getting on.
#[derive(Clone)]
pub(crate) struct Online {
    pub(crate) host: Host,
    pub(crate) passed: Rc<Passed>,
    is_custom: bool,
    progress: RwSignal<String>,
}

impl Online {
    pub(crate) fn new(settings: &Settings, progress: RwSignal<String>) -> Result<Self, Failure> {
        let host = Host { sources: settings.sources()?, fetch: None };
        Ok(Self {
            host,
            passed: Rc::default(),
            is_custom: settings.urls().next().is_some(),
            progress,
        })
    }

    pub(crate) fn tell(&self, done: u64, all: u64, what: &str) {
        self.progress.set(format!("{done} of {all} {what}"));
    }

    pub(crate) async fn run<T>(&self, session: Session<T>) -> T {
        self.host.run(session, |back, sent| self.tell(back, sent, "requests answered")).await
    }

    /// For a report that, unlike a certificate, does not say so itself.
    pub(crate) fn notice(&self) -> Option<String> {
        self.is_custom.then(|| "Custom endpoints were used for this result.".to_owned())
    }

    pub(crate) async fn certify(&self, subject: Subject) -> Result<Shown, Failure> {
        let start = |subject| self.run(certify::certify(&self.host.sources, subject));
        let (bundle, order) = match start(subject).await {
            // Where a link names both, the transaction wins.
            Err(certify::Error::OrderNotInTransaction { tx }) => {
                (start(tx.parse::<Subject>()?.on(subject.network())?).await?, None)
            }
            result => (result?, subject.order()),
        };
        let found = bundle.certificate();
        let network = found.network();
        let mut exact = found.tx_hash().parse::<Subject>()?.on(Some(network))?;
        if let Some(uid) = order {
            exact = exact.with_order(uid.to_string().parse()?)?;
        }
        let auction = found.auction().map(|(env, id)| Auction { network, env, id });
        let related = auction.map(|auction| {
            ("See its auction".to_owned(), Route::Auction(auction, Question::Competition))
        });
        let notice = found.api_error().map(|cause| {
            format!("CoW's API gave no usable answer ({cause}). Try again, or set another under Endpoints.")
        });
        let (route, related) = (Some(Route::Trade(exact)), related.into_iter().collect());
        Ok(Shown { notice, route, related, ..certificate(bundle) })
    }
}

#[wasm_bindgen(raw_module = "./examples.js")]
extern "C" {
    #[wasm_bindgen(js_name = exampleBundle)]
    async fn example_bundle(name: &str) -> JsValue;
}

pub(crate) async fn example(example: Example) -> Result<Shown, Failure> {
    let lost =
        || Failure::new("load_failed", "the example could not be loaded; check your connection");
    let bundle =
        certify::verify(&example_bundle(example.name()).await.as_string().ok_or_else(lost)?)?;
    let notice = "An example from a local test chain that runs the real CoW Protocol contracts \
                  under Base's chain id. It is on no public chain.";
    let route = Some(Route::Example(example));
    Ok(Shown { notice: Some(notice.to_owned()), route, ..certificate(bundle) })
}

pub(crate) fn verify(file: &Upload) -> Result<Shown, Failure> {
    let bundle = certify::verify(file.text())?;
    let found = bundle.certificate();
    let subject = found.tx_hash().parse::<Subject>()?.on(Some(found.network()))?;
    let notice = "Verified offline: this certificate follows from the bundle's responses. That \
                  does not prove the responses authentic; to test them, check the trade again.";
    let related = vec![("Check it again".to_owned(), Route::Trade(subject))];
    Ok(Shown { notice: Some(notice.to_owned()), related, ..certificate(bundle) })
}

fn certificate(bundle: Bundle) -> Shown {
    let bundle = Rc::new(bundle);
    let found = bundle.certificate();
    let name = |ending| format!("certificate-{}-{:.14}.{ending}", found.network(), found.tx_hash());
    Shown {
        title: format!("{}: {}", found.overall(), found.summary()),
        html: found.to_html_fragment(),
        downloads: vec![
            Download::of(&bundle, "JSON", name("json"), |bundle| json(bundle.certificate())),
            Download::of(&bundle, "HTML", name("html"), |bundle| bundle.certificate().to_html()),
            Download::of(&bundle, "Bundle", name("bundle.json"), json),
        ],
        ..Shown::default()
    }
}
