//! Showing a report, and the gates on it.

use std::collections::BTreeMap;
use std::path::Path;

use alloy_primitives::Address;
use anyhow::{Context, ensure};
use cowitness_core::backtest::{Judgement, Options, Report, Summary};
use serde_json::value::RawValue;

use super::args::ViewArgs;
use crate::{input, output};

pub(super) const GATE_TRIPPED: u8 = 4;

pub(super) struct View<'a> {
    args: &'a ViewArgs,
    names: BTreeMap<Address, String>,
}

fn read_names(path: &Path) -> anyhow::Result<BTreeMap<Address, String>> {
    let advice =
        || format!(r#"{} is no solver map; write it as {{"0x…": "name"}}"#, path.display());
    let names: BTreeMap<String, Box<RawValue>> =
        serde_json::from_str(&input::text(path, 16)?).with_context(advice)?;
    // Other keys are comments.
    let entry = |(key, name): (String, Box<RawValue>)| {
        Some((
            key.trim().to_ascii_lowercase().parse().ok()?,
            serde_json::from_str::<String>(name.get()).ok()?,
        ))
    };
    let count = names.len();
    let names: BTreeMap<_, _> = names.into_iter().filter_map(entry).collect();
    ensure!(count == 0 || !names.is_empty(), advice());
    Ok(names)
}

impl<'a> View<'a> {
    pub(super) fn new(args: &'a ViewArgs) -> anyhow::Result<Self> {
        let names = args.solver_map.as_deref().map(read_names).transpose()?.unwrap_or_default();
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
            trips |= comparison.judgement() == Judgement::Worse;
        }
        Ok(if trips { GATE_TRIPPED } else { 0 })
    }
}
