//! The flag that adds fee schedules to the built-in ones.

use std::path::PathBuf;

use anyhow::Context;

use crate::input;
use crate::transport::Transport;

#[derive(clap::Args)]
pub(crate) struct FeeScheduleArgs {
    /// Also try the fee schedules in this TOML file; see docs/eras.md
    #[arg(long, value_name = "FILE")]
    pub(crate) fee_schedule: Option<PathBuf>,
}

impl FeeScheduleArgs {
    /// The transport, for jobs that try the file's schedules first.
    pub(crate) fn add_to(&self, mut transport: Transport) -> anyhow::Result<Transport> {
        if let Some(path) = &self.fee_schedule {
            let schedules = toml::from_str(&input::text(path, 1)?)
                .with_context(|| format!("cannot use the fee schedules in {}", path.display()))?;
            transport.sources = transport.sources.with_fee_schedules(schedules);
        }
        Ok(transport)
    }
}
