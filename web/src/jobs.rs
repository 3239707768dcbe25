//! Runs a trader's jobs, and gives each result the one shape that the page shows.

use std::rc::Rc;

use cowitness_core::certify::{self, Bundle, Subject};
use cowitness_core::fetch::Session;
use cowitness_host::{Failure, Host};
use leptos::prelude::{RwSignal, Set};
use serde::Serialize;
use wasm_bindgen::prelude::*;

use crate::files::Upload;
use crate::route::{Auction, Example, Question, Route};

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
}

fn json(value: &impl Serialize) -> String {
    serde_json::to_string_pretty(value).unwrap_or_default() + "\n"
}

pub(crate) const REQUESTS: &str = "requests answered";

pub(crate) fn tell(progress: RwSignal<String>, done: u64, all: u64, what: &str) {
    progress.set(format!("{done} of {all} {what}"));
}

/// The endpoints, and where to tell how a job is getting on.
#[derive(Clone)]
pub(crate) struct Online {
    pub(crate) host: Host,
    pub(crate) progress: RwSignal<String>,
}

impl Online {
    async fn run<T>(&self, session: Session<T>) -> T {
        self.host.run(session, |back, sent| tell(self.progress, back, sent, REQUESTS)).await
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
