//! `cowitness auction` with an engine: a backtest of that one auction.

use std::path::{Path, PathBuf};

use alloy_primitives::Address;
use anyhow::{Context, bail, ensure};
use bytes::Bytes;
use clap::ArgGroup;
use cowitness_core::auction::{Error, Report};
use cowitness_core::backtest::{AuctionReplay, Budget, Settings};
use cowitness_core::fetch::masked;
use cowitness_core::runs::backtest::{Backtest, Given, News};
use cowitness_core::runs::{Key, SolveCall, Solved};
use cowitness_core::{Env, Network};
use futures_util::future::BoxFuture;

use super::args::seconds;
use super::driver_args::DriverArgs;
use super::solvers::{Addresses, Solvers};
use crate::transport::Transport;
use crate::{driver, input, output};

#[derive(clap::Args)]
#[command(next_help_heading = "Your engine in this auction")]
#[command(group(ArgGroup::new("engine").args(["solver_url", "response"])))]
pub(crate) struct EngineArgs {
    /// Send the auction to this engine, and show its bid beside the real ones; /solve is appended
    #[arg(long, value_name = "URL")]
    solver_url: Option<String>,
    /// Take the engine's answer from this file instead
    #[arg(long, value_name = "FILE")]
    response: Option<PathBuf>,
    /// Read the /solve request from this file, plain or gzipped, and not from the bucket
    #[arg(long, value_name = "FILE", requires = "engine")]
    body: Option<PathBuf>,
    /// Run each solution at the auction's start block; needs an archive node
    #[arg(long, requires = "engine")]
    simulate: bool,
    /// The address under which your solver really bid; those bids are marked, and an engine takes their place
    #[arg(long, value_name = "ADDRESS")]
    pub(crate) self_address: Option<Address>,
    /// A header for the engine, as 'Name: value'; may be repeated
    #[arg(long, value_name = "HEADER", env = "COWITNESS_SOLVER_HEADER", hide_env_values = true)]
    solver_header: Vec<String>,
    /// The engine's time [default: the chain's observed budget, or 20]
    #[arg(long, value_name = "SECONDS", value_parser = seconds, requires = "engine")]
    solve_timeout: Option<f64>,
    /// Extend orders that have since expired, in the request
    #[arg(long, requires = "engine")]
    clamp_validto: bool,
    /// How many of the engine's best solutions the driver proposes [default: 1]
    #[arg(long, value_name = "N", requires = "engine")]
    max_solutions_to_propose: Option<std::num::NonZeroUsize>,
    #[command(flatten)]
    driver: DriverArgs,
}

/// What the flags of `auction` say of the auction.
pub(crate) struct Subject {
    pub(crate) network: Option<Network>,
    pub(crate) env: Env,
    pub(crate) id: Option<u64>,
    /// The file of `--record`.
    pub(crate) record: Option<Bytes>,
}

/// The command line as the host of one replay, which stores nothing.
struct Host(Solvers);

impl driver::Host<News> for Host {
    fn emit(&mut self, _: News) -> anyhow::Result<()> {
        Ok(())
    }

    fn load(&mut self, _: &Key) -> anyhow::Result<Option<Bytes>> {
        Ok(None)
    }

    fn store(&mut self, key: &Key, _: Bytes) -> anyhow::Result<()> {
        bail!("there is no place for {key:?}")
    }

    fn solve(&mut self, call: SolveCall) -> anyhow::Result<BoxFuture<'static, Solved>> {
        Ok(Box::pin(self.0.solve(call)))
    }
}

fn read(path: Option<&Path>) -> anyhow::Result<Option<Bytes>> {
    path.map(|path| input::saved_response(path).map(Bytes::from)).transpose()
}

impl EngineArgs {
    /// Whether there is an engine, or an answer of one.
    pub(crate) fn is_given(&self) -> bool {
        self.solver_url.is_some() || self.response.is_some()
    }

    fn backtest(&self, network: Network, env: Env) -> Backtest {
        let mut settings = Settings::new(network, env);
        settings.budget = Budget::new(network, self.solve_timeout);
        settings.clamp_valid_to = self.clamp_validto;
        settings.simulate = self.simulate;
        settings.self_address = self.self_address;
        if let Some(most) = self.max_solutions_to_propose {
            settings.limits.max_solutions_to_propose = most.get();
        }
        settings.liquidity = self.driver.liquidity();
        settings.driver = self.driver.options();
        let mut backtest = Backtest::new(settings);
        backtest.options.solver_urls = self.solver_url.iter().map(|url| masked(url)).collect();
        backtest
    }

    fn given(&self, record: Option<Bytes>) -> anyhow::Result<Given> {
        let mut given = Given::default();
        given.record = record;
        given.body = read(self.body.as_deref())?;
        given.response = read(self.response.as_deref())?;
        ensure!(
            given.response.as_ref().is_none_or(|it| !it.trim_ascii().is_empty()),
            "the file of --response is empty; give the JSON that the engine answered"
        );
        Ok(given)
    }

    /// Puts the engine into the auction of `audit`. With a body of the user's own, that needs no
    /// record, as long as the flags name the chain and the id.
    pub(crate) async fn replay(
        &self,
        transport: &Transport,
        audit: impl Future<Output = Result<Report, Error>>,
        subject: Subject,
    ) -> anyhow::Result<AuctionReplay> {
        let addresses = Addresses::new(self.solver_url.as_slice(), &self.solver_header);
        let mut host = Host(Solvers::start(addresses.map_err(anyhow::Error::msg)?)?);
        let given = self.given(subject.record)?;
        let typed = subject.network.zip(subject.id);
        let (audit, auction) = match audit.await {
            Ok(audit) => {
                let auction = audit.auction().or(typed);
                (Some(audit), auction)
            }
            Err(error @ (Error::NotFound { .. } | Error::Unavailable(_)))
                if typed.is_some() && given.body.is_some() =>
            {
                output::note(&format!("there are no real bids to show: {error}"));
                (None, typed)
            }
            Err(error) => return Err(error.into()),
        };
        let (network, id) = auction.context("the record has no auction id; give one")?;
        let mut backtest = self.backtest(network, subject.env);
        backtest.time_limit = transport.time_limit;
        let run = backtest.start_single(&transport.sources, id, given);
        let replay = driver::drive(run, transport, &mut host).await?.result?;
        Ok(audit.into_iter().fold(replay, AuctionReplay::with_audit))
    }
}
