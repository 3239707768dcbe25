//! A settlement's certificate: fetched, from a saved bundle, or from an example.

use std::rc::Rc;

use cowitness_core::certify::{self, Bundle, Certificate, Subject};
use cowitness_host::{Failure, json};
use wasm_bindgen::prelude::*;

use crate::context::Context;
use crate::route::{Auction, Deployment, Example, Question, Route};
use crate::shown::{Download, Link, Shown};

/// Certifies a transaction, an order or a fill.
pub async fn certify(subject: Subject, context: &Context) -> Result<Shown, Failure> {
    let start = |subject| context.fetch(move |sources| certify::certify(sources, subject));
    let (bundle, order) = match start(subject).await? {
        // Where a link names both, the transaction wins.
        Err(certify::Error::OrderNotInTransaction { tx }) => {
            (start(tx.parse::<Subject>()?.on(subject.network())?).await??, None)
        }
        result => (result?, subject.order()),
    };
    let certificate = bundle.certificate();
    let mut exact = transaction(certificate)?;
    if let Some(uid) = order {
        exact = exact.with_order(uid.to_string().parse()?)?;
    }
    let notice = certificate.api_error().map(|cause| {
        format!(
            "CoW's API gave no usable answer ({cause}). Try again, or set another under Endpoints."
        )
    });
    Ok(Shown {
        notice,
        query: Some(Route::Trade(exact).query()),
        related: auction_link(certificate).into_iter().collect(),
        ..shown(bundle)
    })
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
    Ok(Shown {
        notice: Some(notice),
        related: vec![Link::to(again, "Check it again")],
        ..shown(bundle)
    })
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
    Some(Link::to(Route::Auction(auction, Question::Competition), "See its auction"))
}

fn shown(bundle: Bundle) -> Shown {
    let bundle = Rc::new(bundle);
    let certificate = bundle.certificate();
    let stem = format!("certificate-{}-{:.14}", certificate.network(), certificate.tx_hash());
    let as_json = |bundle: &Bundle| json(bundle.certificate());
    let as_html = |bundle: &Bundle| Ok(bundle.certificate().to_html());
    Shown {
        title: format!("{}: {}", certificate.overall(), certificate.summary()),
        html: certificate.to_html_fragment(),
        downloads: vec![
            Download::of(&bundle, "JSON", format!("{stem}.json"), as_json),
            Download::of(&bundle, "HTML", format!("{stem}.html"), as_html),
            Download::of(&bundle, "Bundle", format!("{stem}.bundle.json"), json),
        ],
        ..Shown::default()
    }
}
