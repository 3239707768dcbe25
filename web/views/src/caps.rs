//! The replay of an auction's penalty caps.

use cowitness_core::penalty_cap::{self, Options, Report};
use cowitness_host::{Failure, now};
use serde::{Deserialize, Serialize};

use crate::call::{View, exactly};
use crate::context::Context;
use crate::route::{Auction, Deployment, Question, Route};
use crate::shown::{Download, Shown};

/// Which penalty caps to replay.
#[derive(Serialize, Deserialize)]
pub enum CapsView {
    /// Those of this auction.
    Id(Auction),
    /// Those of the one file, which is an auction body. Nothing is fetched.
    Body(Deployment),
}

impl View for CapsView {
    const NAME: &str = "caps";

    async fn show(self, files: Vec<Vec<u8>>, context: &Context) -> Result<Shown, Failure> {
        match self {
            Self::Id(auction) => by_id(auction, context).await,
            Self::Body(deployment) => {
                let [body] = exactly(files)?;
                let report = penalty_cap::replay_body(body, None, &options(deployment), now())?;
                Ok(shown(report, deployment.network.name()))
            }
        }
    }
}

async fn by_id(auction: Auction, context: &Context) -> Result<Shown, Failure> {
    let Auction { deployment, id } = auction;
    let options = options(deployment);
    let report = context.fetch(|sources| penalty_cap::replay(sources, id, &options, now()));
    let report = report.await?.map_err(|error| {
        let url = || penalty_cap::body_url(&context.host().ok()?.sources, id, &options);
        let is_unfetched = matches!(error, penalty_cap::Error::Unavailable(_));
        Failure { file_url: is_unfetched.then(url).flatten(), ..error.into() }
    })?;
    let competition = Route::Auction(auction, Question::Competition);
    Ok(Shown {
        notice: context.endpoints_notice(),
        query: Some(Route::Auction(auction, Question::Caps).query()),
        related: vec![competition.link("See its competition")],
        ..shown(report, &format!("{}-{id}", deployment.network))
    })
}

fn options(deployment: Deployment) -> Options {
    let mut options = Options::new(deployment.network);
    options.env = deployment.env;
    options
}

fn shown(report: Report, subject: &str) -> Shown {
    let stem = format!("penalty-caps-{subject}");
    Shown {
        title: format!("{}: penalty caps", report.overall().title()),
        html: report.to_html_fragment(),
        downloads: Download::json_and_html(report, &stem, Report::to_html),
        ..Shown::default()
    }
}
