//! A settlement's certificate: fetched, from a saved bundle, or from an example.

use std::rc::Rc;

use cowitness_core::certify::{self, Bundle, Certificate, Subject};
use cowitness_host::{Failure, Link, json};
use wasm_bindgen::prelude::*;

use crate::context::Context;
use crate::route::{Auction, Deployment, Example, Question, Route};
use crate::shown::{Download, Shown};

/// Certifies a transaction, an order or a fill.
pub async fn certify(subject: Subject, context: &Context) -> Result<Shown, Failure> {
    let start = |subject| context.fetch(move |sources| certify::certify(sources, subject));
    let (bundle, order) = match start(subject).await? {
        // Where a link names both, the transaction wins.
        Err(certify::Error::OrderNotInTransaction { tx }) => {
            (start(tx.parse::<Subject>()?.on(subject.network())?).await??, None)
        }
        result => (result.map_err(|error| failure(error, subject))?, subject.order()),
    };
    let certificate = bundle.certificate();
    let mut exact = transaction(certificate)?;
    if let Some(uid) = order {
        exact = exact.with_order(uid.to_string().parse()?)?;
    }
    let gaps = match certificate.api_error() {
        Some(cause) => vec![format!("CoW's API gave no usable answer ({cause}).")],
        None => bundle.gaps(),
    };
    Ok(Shown {
        notice: Some(gaps.join(" ")).filter(|notice| !notice.is_empty()),
        is_worth_retrying: true,
        query: Some(Route::Trade(exact).query()),
        related: auction_link(certificate).into_iter().collect(),
        ..shown(bundle)
    })
}

/// A failure to certify, with the chain that it concerns.
fn failure(error: certify::Error, subject: Subject) -> Failure {
    match &error {
        certify::Error::OtherNetwork { asked, found } => {
            let message = format!("it is not on {}, but on {}", asked.title(), found.title());
            let bare = subject.tx_hash().and_then(|hash| hash.parse::<Subject>().ok());
            let moved = bare.and_then(|bare| bare.on(Some(*found)).ok());
            let label = format!("Check it on {}", found.title());
            let offer = moved.map(|moved| Box::new(Route::Trade(moved).link(label)));
            Failure { offer, ..Failure::new(error.code(), message) }
        }
        certify::Error::ChainsUnreachable { networks, .. } if networks.len() == 1 => {
            Failure { network: networks.first().copied(), ..error.into() }
        }
        _ => Failure { network: subject.network(), ..error.into() },
    }
}

/// Derives a saved bundle's certificate again.
pub fn verify(file: &[u8]) -> Result<Shown, Failure> {
    let text = str::from_utf8(file).map_err(|_| {
        Failure::new("bad_bundle", "this is no cowitness bundle: it is not text; unpack it first")
    })?;
    let bundle = certify::verify(text)?;
    let again = Route::Trade(transaction(bundle.certificate())?);
    let notice = "Verified offline: this certificate follows from the bundle's responses. That \
                  does not prove the responses authentic; to test them, check the trade again.";
    let notes = bundle.version_notes().iter();
    let notice = notes.fold(notice.to_owned(), |notice, note| notice + " " + note);
    Ok(Shown { notice: Some(notice), related: vec![again.link("Check it again")], ..shown(bundle) })
}

#[wasm_bindgen(raw_module = "./examples.js")]
extern "C" {
    #[wasm_bindgen(js_name = exampleBundle)]
    async fn example_bundle(name: &str) -> JsValue;
}

/// Verifies one of the bundles that come with the page.
pub async fn example(example: Example) -> Result<Shown, Failure> {
    let text = example_bundle(example.name()).await.as_string().ok_or_else(|| {
        Failure::new("load_failed", "the example could not be loaded; check your connection")
    })?;
    let notice = "An example from a local test chain that runs the real CoW Protocol contracts \
                  under Base's chain id. It is on no public chain.";
    Ok(Shown {
        notice: Some(notice.to_owned()),
        query: Some(Route::Example(example).query()),
        ..shown(certify::verify(&text)?)
    })
}

/// The certificate's transaction, on its chain.
fn transaction(certificate: &Certificate) -> Result<Subject, certify::Error> {
    certificate.tx_hash().parse::<Subject>()?.on(Some(certificate.network()))
}

fn auction_link(certificate: &Certificate) -> Option<Link> {
    let (env, id) = certificate.auction()?;
    let auction = Auction { deployment: Deployment { network: certificate.network(), env }, id };
    Some(Route::Auction(auction, Question::Competition).link("See its auction"))
}

fn shown(bundle: Bundle) -> Shown {
    let bundle = Rc::new(bundle);
    let certificate = bundle.certificate();
    let stem = format!("certificate-{}-{:.14}", certificate.network(), certificate.tx_hash());
    let as_json = |bundle: &Bundle| json(bundle.certificate());
    let as_html = |bundle: &Bundle| Ok(bundle.certificate().to_html());
    Shown {
        title: format!("{}: {}", certificate.overall(), certificate.summary()),
        verdict: Some(certificate.overall().to_string()),
        html: certificate.to_html_fragment(),
        downloads: vec![
            Download::of(&bundle, "JSON", format!("{stem}.json"), as_json),
            Download::of(&bundle, "HTML", format!("{stem}.html"), as_html),
            Download::of(&bundle, "Bundle", format!("{stem}.bundle.json"), json),
        ],
        ..Shown::default()
    }
}
