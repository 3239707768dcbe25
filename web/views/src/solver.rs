//! What solver teams check offline: a response to an auction, or a saved backtest.

use std::rc::Rc;

use cowitness_core::backtest::{Limits, ResponseCheck, Summary, check_response};
use cowitness_host::Failure;
use serde::{Deserialize, Serialize};

use crate::context::Context;
use crate::lazy::{LazyView, exactly};
use crate::route::Deployment;
use crate::shown::{Download, Shown};

/// What a solver team's files are.
#[derive(Serialize, Deserialize)]
pub enum SolverView {
    /// An auction body, and then a solver's response to it.
    Response(Deployment),
    /// A backtest's JSON Lines, in one file or in several shards.
    Backtest,
}

impl LazyView for SolverView {
    const BINARY: &str = "cowitness-view-solver";

    async fn show(self, files: Vec<Vec<u8>>, _: &Context) -> Result<Shown, Failure> {
        match self {
            Self::Response(deployment) => response(deployment, exactly(files)?),
            Self::Backtest => backtest(&files),
        }
    }
}

fn response(
    Deployment { network, env }: Deployment,
    [body, response]: [Vec<u8>; 2],
) -> Result<Shown, Failure> {
    let check = check_response(network, env, Limits::OFFICIAL, &body, &response)?;
    Ok(Shown {
        title: "A solver's response".to_owned(),
        html: check.html_fragment(),
        downloads: Download::json_and_html(check, "response", ResponseCheck::html),
        ..Shown::default()
    })
}

fn backtest(shards: &[Vec<u8>]) -> Result<Shown, Failure> {
    let summary = Rc::new(Summary::from_json_lines(&shards.join(&b'\n'))?);
    let page = |summary: &Summary| Ok(summary.report().html());
    Ok(Shown {
        title: "A saved backtest".to_owned(),
        html: summary.report().html_fragment(),
        downloads: vec![Download::of(&summary, "HTML", "backtest.html".to_owned(), page)],
        ..Shown::default()
    })
}
