//! What a batch came to.

use alloy_primitives::Address;
use serde::Serialize;

use super::list::{Done, FORMAT_VERSION, Item, List};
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
        let listed = |Item { lines, task }| match task {
            Ok(task) => {
                let unreached =
                    || Done::failed(Some(task.subject), "the run ended before this row".to_owned());
                let done = list.done.remove(&task).unwrap_or_else(unreached);
                Listed { lines, wallet: task.wallet, done }
            }
            Err(error) => Listed { lines, wallet: None, done: Done::failed(None, error) },
        };
        let rows: Vec<_> = list.items.into_iter().map(listed).collect();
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

    /// The cells of `summary.csv`: a header, and a row for each line of the list.
    pub fn table(&self) -> impl Iterator<Item = Vec<String>> {
        let names = ["line"].into_iter().chain(Row::COLUMNS).chain(["file"]);
        let header = names.chain(Row::MORE_COLUMNS).map(str::to_owned).collect();
        let rows = self.rows.iter().flat_map(|Listed { lines, wallet, done }| {
            lines.iter().map(move |line| {
                let mut cells = vec![line.to_string()];
                cells.extend(done.row.cells());
                cells.push(done.file.clone().unwrap_or_default());
                cells.extend(done.row.more_cells(*wallet));
                cells
            })
        });
        [header].into_iter().chain(rows)
    }
}
