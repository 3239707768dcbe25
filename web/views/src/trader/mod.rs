//! A trader's questions beyond a first verdict. They all certify settlements, so they share one file.

mod saved;
mod wallet;
mod wallets;

use std::rc::Rc;

use cowitness_core::certify::{Subject, certify_best_price};
use cowitness_core::order::Report;
use cowitness_core::runs::order;
use cowitness_host::Failure;
use serde::{Deserialize, Serialize};

use crate::call::{View, exactly};
use crate::context::Context;
use crate::route::{Route, Wallet, Wallets};
use crate::shown::{Download, PriceFinding, Shown};
use crate::trade;

/// What a trader asks.
#[derive(Serialize, Deserialize)]
pub enum TraderView {
    /// Whether a settlement's prices were fair.
    Price(Subject),
    /// What became of a whole order or TWAP.
    Order(Subject),
    /// What a wallet's newest trades cost.
    Wallet(Wallet),
    /// What some wallets' trades cost, over chains and dates.
    Wallets(Wallets),
    /// Whether the one file, a bundle, gives its certificate.
    Bundle,
    /// The same for a bundle that comes with the page.
    Example,
    /// Whether an audit's evidence is whole. These are the paths of the files within its folder.
    Evidence(Vec<String>),
}

impl View for TraderView {
    const NAME: &str = "trader";

    async fn show(self, files: Vec<Vec<u8>>, context: &Context) -> Result<Shown, Failure> {
        let fetched = match self {
            Self::Price(subject) => return price(subject, context).await,
            Self::Bundle => return saved::bundle(exactly(files)?),
            Self::Example => return saved::example(exactly(files)?),
            Self::Evidence(paths) => return saved::evidence(paths, files),
            Self::Order(subject) => whole_order(subject, context).await?,
            Self::Wallet(wallet) => wallet::show(wallet, context).await?,
            Self::Wallets(wallets) => wallets::show(wallets, context).await?,
        };
        Ok(Shown { notice: context.endpoints_notice(), ..fetched })
    }
}

/// The certificate with its best-price check, and the claim if there are grounds for one.
async fn price(subject: Subject, context: &Context) -> Result<Shown, Failure> {
    let bundle = context.fetch(|sources| certify_best_price(sources, subject)).await??;
    let certificate = bundle.certificate();
    let finding = certificate.findings().iter().find(|it| it.id() == "C21.best-price");
    let price = finding.map(|it| PriceFinding {
        verdict: it.verdict().to_string(),
        detail: it.detail().to_owned(),
    });
    let name = format!("claim-{}.md", trade::file_stem(certificate));
    let claim = certificate.claim().map(Rc::new);
    let claim = claim.map(|text| Download::of(&text, "Claim", name, |text| Ok(text.clone())));
    let mut shown = Shown { price, price_check: None, ..trade::fetched(bundle, Some(subject))? };
    shown.downloads.extend(claim);
    Ok(shown)
}

async fn whole_order(subject: Subject, context: &Context) -> Result<Shown, Failure> {
    let tell = |progress| context.tell_settlements(progress);
    let report = context.drive(|access| order::report(access, subject), tell).await??;
    let id = subject.order().map(|uid| uid.to_string()).or(subject.tx_hash());
    let stem = format!("order-{}-{:.14}", report.network(), id.as_deref().unwrap_or("0x"));
    Ok(Shown {
        title: report.summary().to_owned(),
        html: report.to_html_fragment(),
        query: Some(Route::Order(subject.on(Some(report.network()))?).query()),
        downloads: Download::json_and_html(report, &stem, Report::to_html),
        ..Shown::default()
    })
}
