//! The flags that give solvers their names.

use std::path::{Path, PathBuf};

use anyhow::Context;
use cowitness_core::SolverNames;
use cowitness_core::runs::solver_names;

use crate::endpoints::EndpointArgs;
use crate::input;
use crate::transport::Transport;

#[derive(clap::Args)]
pub(crate) struct SolverMapArgs {
    /// Name solvers from this JSON file: {"0x…": "name"}
    #[arg(long, value_name = "FILE")]
    pub(crate) solver_map: Option<PathBuf>,
}

impl SolverMapArgs {
    pub(crate) fn read(&self) -> anyhow::Result<SolverNames> {
        read(self.solver_map.as_deref())
    }
}

/// The same, for a command that also shows the names that CoW publishes.
#[derive(clap::Args)]
pub(crate) struct SolverNameArgs {
    #[command(flatten)]
    map: SolverMapArgs,
    /// Stands in for CoW's public list of solvers' names
    #[arg(
        long,
        value_name = "URL",
        env = "COWITNESS_SOLVER_LIST_URL",
        hide_env_values = true,
        help_heading = "Endpoints"
    )]
    solver_list_url: Option<String>,
}

impl SolverNameArgs {
    /// Reads the map at once, so that a bad file stops the command. The result adds the public
    /// names if `wants_public`, and is best awaited beside the command's own work.
    pub(crate) fn start<'a>(
        &'a self,
        transport: &'a Transport,
        endpoints: &EndpointArgs,
        wants_public: bool,
    ) -> anyhow::Result<impl Future<Output = SolverNames> + use<'a>> {
        let own = self.map.read()?;
        let endpoints = endpoints.endpoints();
        // A stand-in for the API has solvers of its own.
        let public =
            (endpoints.public && endpoints.api_url.is_none()).then_some(solver_names::PUBLIC_URL);
        let url = self.solver_list_url.as_deref().filter(|url| !url.is_empty()).or(public);
        Ok(async move {
            match url.filter(|_| wants_public) {
                Some(url) => own.or(transport.finish(solver_names::fetch(url)).await),
                None => own,
            }
        })
    }
}

/// The names in the file, or none if no file was given.
pub(crate) fn read(path: Option<&Path>) -> anyhow::Result<SolverNames> {
    let Some(path) = path else { return Ok(SolverNames::default()) };
    SolverNames::parse(&input::text(path, 16)?)
        .with_context(|| format!("{} is no solver map", path.display()))
}
