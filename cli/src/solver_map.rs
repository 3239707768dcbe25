//! The flag that gives solvers their names.

use std::path::{Path, PathBuf};

use anyhow::Context;
use cowitness_core::SolverNames;

use crate::input;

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

/// The names in the file, or none if no file was given.
pub(crate) fn read(path: Option<&Path>) -> anyhow::Result<SolverNames> {
    let Some(path) = path else { return Ok(SolverNames::default()) };
    SolverNames::parse(&input::text(path, 16)?)
        .with_context(|| format!("{} is no solver map", path.display()))
}
