//! Showing a report, and the gates on it.

use std::collections::BTreeMap;
use std::path::Path;

use alloy_primitives::Address;
use anyhow::{Context, ensure};
use cowitness_core::backtest::{Options, Report, Summary};

use super::args::ViewArgs;
use crate::{output, solver_map};

pub(super) const GATE_TRIPPED: u8 = 4;

pub(super) struct View<'a> {
    args: &'a ViewArgs,
    names: BTreeMap<Address, String>,
}

impl<'a> View<'a> {
    pub(super) fn new(args: &'a ViewArgs) -> anyhow::Result<Self> {
        let names = solver_map::read(args.solver_map.as_deref())?.into();
        let folder = args.html_out.as_deref().and_then(Path::parent);
        if let Some(folder) = folder.filter(|folder| !folder.as_os_str().is_empty()) {
            ensure!(
                folder.is_dir(),
                "the folder {} of --html-out does not exist; create it",
                folder.display()
            );
        }
        Ok(Self { args, names })
    }

    /// Flags add to what a saved run had.
    pub(super) fn apply(&self, options: &mut Options) {
        options.readiness |= self.args.readiness;
        options.reward_ev |= self.args.reward_ev;
        options.metric = self.args.metric.map_or(options.metric, Into::into);
        options.failure_rate_pct = self.args.failure_rate.or(options.failure_rate_pct);
        options.min_evidence = self.args.min_evidence.or(options.min_evidence);
        options.consistency_budget = self.args.consistency_budget.or(options.consistency_budget);
    }

    pub(super) fn report<'s>(&self, summary: &'s Summary) -> Report<'s> {
        summary.report_with(|options| self.apply(options)).with_names(self.names.clone())
    }

    pub(super) fn print(&self, report: &Report<'_>) -> anyhow::Result<()> {
        output::print(&report.text(output::terminal(self.args.no_color)))
    }

    pub(super) fn save_page(&self, report: &Report<'_>) -> anyhow::Result<()> {
        self.args
            .html_out
            .iter()
            .try_for_each(|path| crate::store::write(path, report.html().as_bytes()))
    }

    /// A gate that has nothing to judge is an error, not a pass.
    pub(super) fn exit_code(&self, report: &Report<'_>) -> anyhow::Result<u8> {
        let mut trips = false;
        if let Some(gate) = self.args.fail_on {
            trips |=
                report.verdict().context("--fail-on needs a run with a solver")? >= gate.verdict();
        }
        if self.args.fail_on_regression {
            let comparison = report.comparison().filter(|comparison| comparison.auctions() > 0);
            let comparison = comparison
                .context("--fail-on-regression needs auctions that just two solvers share")?;
            trips |= comparison.is_regression();
        }
        Ok(if trips { GATE_TRIPPED } else { 0 })
    }
}
