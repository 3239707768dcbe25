//! What solver teams check offline: a response to an auction, a backtest or a payout statement.

use std::rc::Rc;

use cowitness_core::backtest::{Limits, ResponseCheck, Summary, check_response};
use cowitness_core::payout::Statement;
use cowitness_host::Failure;
use serde::{Deserialize, Serialize};

use crate::call::{View, exactly};
use crate::context::Context;
use crate::route::Deployment;
use crate::shown::{Download, Shown};

/// What a solver team's files are.
#[derive(Serialize, Deserialize)]
pub enum SolverView {
    /// An auction body, and then a solver's response to it.
    Response(Deployment),
    /// A backtest's JSON Lines, in one file or in several shards.
    Backtest,
    /// A saved payout statement, in one file or in several shards.
    Payout,
}

impl View for SolverView {
    const NAME: &str = "solver";

    async fn show(self, files: Vec<Vec<u8>>, _: &Context) -> Result<Shown, Failure> {
        match self {
            Self::Response(deployment) => response(deployment, exactly(files)?),
            Self::Backtest => backtest(&files),
            Self::Payout => payout(&files),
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

fn payout(shards: &[Vec<u8>]) -> Result<Shown, Failure> {
    let parts: Result<Vec<_>, _> = shards.iter().map(|shard| Statement::read(shard)).collect();
    let statement = parts.and_then(Statement::merge).map_err(|error| {
        Failure::new("bad_file", format!("this is no usable payout statement: {error}"))
    })?;
    Ok(Shown {
        title: "A payout statement".to_owned(),
        html: statement.to_html_fragment(),
        downloads: Download::json_and_html(statement, "payout", Statement::to_html),
        ..Shown::default()
    })
}
