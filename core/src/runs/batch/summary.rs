//! What a batch came to.

use alloy_primitives::Address;
use serde::Serialize;

use super::list::{Done, FORMAT_VERSION, Item, List};
use crate::audit::table::MoreColumns;
use crate::audit::{Row, Tally};

/// Every row of a batch with its result, and the totals. It serializes as `summary.json`.
#[derive(Debug, Serialize)]
#[cfg_attr(feature = "schemas", derive(schemars::JsonSchema))]
pub struct Summary {
    batch_version: u32,
    tool_version: &'static str,
    complete: bool,
    #[serde(flatten)]
    tally: Tally,
    rows: Vec<Listed>,
    #[serde(skip)]
    failure: Option<String>,
}

#[derive(Debug, Serialize)]
#[cfg_attr(feature = "schemas", derive(schemars::JsonSchema))]
struct Listed {
    lines: Vec<usize>,
    #[serde(skip)]
    wallet: Option<Address>,
    #[serde(flatten)]
    done: Done,
}

impl Summary {
    pub(super) fn new(mut list: List, failure: Option<String>) -> Self {
        let complete = list.open_tasks().is_empty();
        let listed = |Item { lines, task }: Item| match task {
            Ok(task) => {
                let unreached =
                    || Done::failed(Some(task.subject), "the run ended before this row".to_owned());
                let mut newest = list.done.remove(&task).unwrap_or_else(unreached);
                let earlier = std::mem::take(&mut newest.earlier_fills);
                let listed = |done| Listed { lines: lines.clone(), wallet: task.wallet, done };
                [newest].into_iter().chain(earlier).map(listed).collect()
            }
            Err(error) => vec![Listed { lines, wallet: None, done: Done::failed(None, error) }],
        };
        let rows: Vec<_> = list.items.into_iter().flat_map(listed).collect();
        let mut tally = Tally::default();
        rows.iter().for_each(|listed| tally.add(&listed.done.row));
        let tool_version = crate::VERSION;
        Self { batch_version: FORMAT_VERSION, tool_version, complete, tally, rows, failure }
    }

    /// The counts and totals.
    pub fn tally(&self) -> &Tally {
        &self.tally
    }

    /// Whether the run reached every row.
    pub fn is_complete(&self) -> bool {
        self.complete
    }

    /// Why a file could not be stored, if that ended the run.
    pub fn failure(&self) -> Option<&str> {
        self.failure.as_deref()
    }

    /// The cells of `summary.csv`: a header, and a row for each settlement of each line of the list.
    pub fn table(&self) -> impl Iterator<Item = Vec<String>> {
        let names = ["line"].into_iter().chain(Row::COLUMNS).chain(["file"]);
        let more = MoreColumns::fitting(self.rows.iter().map(|listed| &listed.done.row));
        let header = names.map(str::to_owned).chain(more.names()).collect();
        let rows = self.rows.iter().flat_map(move |Listed { lines, wallet, done }| {
            lines.iter().map(move |line| {
                let mut cells = vec![line.to_string()];
                cells.extend(done.row.cells());
                cells.push(done.file.clone().unwrap_or_default());
                cells.extend(more.cells(&done.row, *wallet));
                cells
            })
        });
        [header].into_iter().chain(rows)
    }
}
