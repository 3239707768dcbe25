//! The audit of an auction's competition.

use cowitness_core::auction::{self, Options, Report};
use cowitness_host::{Failure, now};
use serde::{Deserialize, Serialize};

use crate::call::{View, exactly};
use crate::context::Context;
use crate::route::{Auction, Deployment, Question, Route};
use crate::shown::{Download, Shown};

/// Which competition to audit.
#[derive(Serialize, Deserialize)]
pub enum AuctionView {
    /// That of this auction.
    Id(Auction),
    /// That of the one file, which is a competition record.
    Record(Deployment),
}

impl View for AuctionView {
    const NAME: &str = "auction";

    async fn show(self, files: Vec<Vec<u8>>, context: &Context) -> Result<Shown, Failure> {
        let shown = match self {
            Self::Id(auction) => by_id(auction, context).await?,
            Self::Record(deployment) => {
                let [record] = exactly(files)?;
                let report = context.fetch(|sources| {
                    auction::audit_record(sources, record, None, options(deployment), now())
                });
                shown(report.await??, deployment.network.name())
            }
        };
        Ok(Shown { notice: context.endpoints_notice(), ..shown })
    }
}

async fn by_id(auction: Auction, context: &Context) -> Result<Shown, Failure> {
    let Auction { deployment, id } = auction;
    let report = context.fetch(|sources| auction::audit(sources, id, options(deployment), now()));
    Ok(Shown {
        query: Some(Route::Auction(auction, Question::Competition).query()),
        related: vec![Route::Auction(auction, Question::Caps).link("See its penalty caps")],
        ..shown(report.await??, &format!("{}-{id}", deployment.network))
    })
}

fn options(deployment: Deployment) -> Options {
    let mut options = Options::default();
    options.network = Some(deployment.network);
    options.env = deployment.env;
    options
}

fn shown(report: Report, subject: &str) -> Shown {
    Shown {
        title: format!("{}: auction audit", report.overall().name()),
        html: report.to_html_fragment(),
        downloads: Download::json_and_html(report, &format!("auction-{subject}"), Report::to_html),
        ..Shown::default()
    }
}
