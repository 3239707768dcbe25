//! A settlement's certificate, which is a trader's first verdict.

use std::rc::Rc;

use cowitness_core::certify::{self, Bundle, Certificate, Error, Subject};
use cowitness_host::{Failure, Link, json};
use serde::{Deserialize, Serialize};

use crate::call::{Ask, View};
use crate::context::Context;
use crate::route::{Auction, Deployment, Question, Route};
use crate::shown::{Download, Shown};
use crate::trader::TraderView;

/// Which transaction, order or fill to certify.
#[derive(Serialize, Deserialize)]
pub struct TradeView {
    pub(crate) subject: Subject,
    /// Who pastes an order wants all of it, whereas a link to one stands for its newest fill.
    pub(crate) is_pasted: bool,
}

impl View for TradeView {
    const NAME: &str = "trade";

    async fn show(self, _: Vec<Vec<u8>>, context: &Context) -> Result<Shown, Failure> {
        let Self { subject, is_pasted } = self;
        let start = |subject| context.fetch(move |sources| certify::certify(sources, subject));
        let whole_order =
            |order| Shown { instead: Some(Route::Order(order).query()), ..Shown::default() };
        let is_order = subject.as_order().is_ok();
        match start(subject).await? {
            // Where a link names both, the transaction wins.
            Err(Error::OrderNotInTransaction { tx }) => {
                fetched(start(tx.parse::<Subject>()?.on(subject.network())?).await??, None)
            }
            // The API does not know a TWAP's part until it opens, but the order's view does.
            Err(Error::Unfilled(_) | Error::UnknownOrder(_)) if is_order => {
                Ok(whole_order(subject))
            }
            Err(error) => Err(failure(error, subject)),
            Ok(bundle)
                if is_order && is_pasted && bundle.certificate().may_show_part_of_order() =>
            {
                Ok(whole_order(subject.on(Some(bundle.certificate().network()))?))
            }
            Ok(bundle) => fetched(bundle, Some(subject)),
        }
    }
}

/// A certificate that was just made, with its address and the ways on from it.
pub(crate) fn fetched(bundle: Bundle, asked: Option<Subject>) -> Result<Shown, Failure> {
    let certificate = bundle.certificate();
    let mut exact = transaction(certificate)?;
    let mut related = Vec::new();
    if let Some(uid) = asked.and_then(|asked| asked.order()) {
        let order = uid.to_string().parse::<Subject>()?.on(exact.network())?;
        exact = exact.with_order(order)?;
        related.push(Route::Order(order).link("See the whole order"));
    } else if certificate.is_no_settlement() {
        related.push(Route::Order(exact).link("See whether it placed an order or a TWAP"));
    }
    related.extend(auction_link(certificate));
    let gaps = match certificate.api_error() {
        Some(cause) => vec![format!("CoW's API gave no usable answer ({cause}).")],
        None => bundle.gaps(),
    };
    let has_trades = certificate.trades().next().is_some();
    Ok(Shown {
        notice: Some(gaps.join(" ")).filter(|notice| !notice.is_empty()),
        is_worth_retrying: true,
        query: Some(Route::Trade(exact).query()),
        related,
        price_check: has_trades.then(|| Ask::new(&TraderView::Price(exact))).transpose()?,
        ..shown(bundle)
    })
}

/// A failure to certify, with the chain that it concerns.
fn failure(error: Error, subject: Subject) -> Failure {
    match &error {
        Error::OtherNetwork { asked, found } => {
            let message = format!("it is not on {}, but on {}", asked.title(), found.title());
            let bare = subject.tx_hash().and_then(|hash| hash.parse::<Subject>().ok());
            let moved = bare.and_then(|bare| bare.on(Some(*found)).ok());
            let label = format!("Check it on {}", found.title());
            let offer = moved.map(|moved| Box::new(Route::Trade(moved).link(label)));
            Failure { offer, ..Failure::new(error.code(), message) }
        }
        Error::ChainsUnreachable { networks, .. } if networks.len() == 1 => {
            Failure { network: networks.first().copied(), ..error.into() }
        }
        _ => Failure { network: subject.network(), ..error.into() },
    }
}

/// The certificate's transaction, on its chain.
pub(crate) fn transaction(certificate: &Certificate) -> Result<Subject, Error> {
    certificate.tx_hash().parse::<Subject>()?.on(Some(certificate.network()))
}

fn auction_link(certificate: &Certificate) -> Option<Link> {
    let (env, id) = certificate.auction()?;
    let auction = Auction { deployment: Deployment { network: certificate.network(), env }, id };
    Some(Route::Auction(auction, Question::Competition).link("See its auction"))
}

/// What the names of a certificate's files have in common.
pub(crate) fn file_stem(certificate: &Certificate) -> String {
    format!("{}-{:.14}", certificate.network(), certificate.tx_hash())
}

pub(crate) fn shown(bundle: Bundle) -> Shown {
    let bundle = Rc::new(bundle);
    let certificate = bundle.certificate();
    let stem = format!("certificate-{}", file_stem(certificate));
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
