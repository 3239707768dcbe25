//! The rows of a batch, and which of them are done.

use std::collections::BTreeMap;

use alloy_primitives::Address;
use serde::{Deserialize, Serialize};

use crate::audit::{Row, Scope};
use crate::certify::Subject;
use crate::text::count;

/// That of the journal and the summary.
pub(super) const FORMAT_VERSION: u32 = 1;

/// What one row asks for.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[cfg_attr(feature = "schemas", derive(schemars::JsonSchema))]
pub(super) struct Task {
    pub(super) subject: Subject,
    /// Only this wallet's trades are added up.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(super) wallet: Option<Address>,
}

/// A row that is done with.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[cfg_attr(feature = "schemas", derive(schemars::JsonSchema))]
pub(super) struct Done {
    /// Its certificate, within the folder.
    pub(super) file: Option<String>,
    #[serde(flatten)]
    pub(super) row: Row,
}

#[derive(Serialize, Deserialize)]
#[cfg_attr(feature = "schemas", derive(schemars::JsonSchema))]
struct JournalLine<D> {
    batch_version: u32,
    #[serde(flatten)]
    task: Task,
    done: D,
}

impl Task {
    pub(super) fn scope(self) -> Scope {
        self.wallet.map_or(Scope::Everything, Scope::Owner)
    }

    pub(super) fn journal_line(self, done: &Done) -> Result<String, String> {
        serde_json::to_string(&JournalLine { batch_version: FORMAT_VERSION, task: self, done })
            .map_err(|error| format!("cannot write JSON ({error})"))
    }
}

impl Done {
    pub(super) fn failed(subject: Option<Subject>, error: String) -> Self {
        Self { file: None, row: Row::failed(subject, error) }
    }
}

/// One task, however often the list repeats it, or why a row names none.
#[derive(Debug)]
pub(super) struct Item {
    pub(super) lines: Vec<usize>,
    pub(super) task: Result<Task, String>,
}

/// The rows of a batch.
#[derive(Debug, Default)]
pub struct List {
    pub(super) items: Vec<Item>,
    /// Where each task stands among the items.
    positions: BTreeMap<Task, usize>,
    pub(super) done: BTreeMap<Task, Done>,
}

impl List {
    /// Adds the row at `line` of the user's file. With a [`Scope::Owner`], only that wallet's
    /// trades are added up.
    pub fn add(&mut self, line: usize, subject: Subject, scope: Scope) {
        let task = Task { subject, wallet: scope.wallet() };
        let position = *self.positions.entry(task).or_insert(self.items.len());
        match self.items.get_mut(position) {
            Some(item) => item.lines.push(line),
            None => self.items.push(Item { lines: vec![line], task: Ok(task) }),
        }
    }

    /// Adds a row that cannot be used, with the reason.
    pub fn add_unusable(&mut self, line: usize, error: String) {
        self.items.push(Item { lines: vec![line], task: Err(error) });
    }

    /// Takes in a line of an earlier run's journal. Its row counts as done if it was certified in
    /// full and `has_file` still finds its certificate. Any other row is simply certified again.
    pub fn resume(&mut self, journal_line: &[u8], has_file: impl FnOnce(&str) -> bool) {
        if let Ok(JournalLine::<Done> { batch_version: FORMAT_VERSION, task, done }) =
            serde_json::from_slice(journal_line)
            && done.row.error().is_none()
            && done.file.as_deref().is_some_and(has_file)
        {
            self.finish(task, done);
        }
    }

    pub(super) fn finish(&mut self, task: Task, done: Done) {
        self.done.insert(task, done);
    }

    /// The tasks that are not done, each with its first line.
    pub(super) fn open_tasks(&self) -> Vec<(usize, Task)> {
        let usable = |item: &Item| Some((*item.lines.first()?, *item.task.as_ref().ok()?));
        let tasks = self.items.iter().filter_map(usable);
        tasks.filter(|(_, task)| !self.done.contains_key(task)).collect()
    }

    /// A line on the number of rows, and one for each that cannot be used.
    pub(super) fn opening(&self) -> Vec<String> {
        let rows: usize = self.items.iter().map(|item| item.lines.len()).sum();
        let repeated = rows - self.items.len();
        let done_before = self.positions.len() - self.open_tasks().len();
        let mut size = count(rows, "row");
        for (number, what) in [(repeated, "repeated"), (done_before, "done before")] {
            if number > 0 {
                size += &format!(", {number} {what}");
            }
        }
        let unusable = |item: &Item| {
            Some(format!("line {}: ERROR {}", item.lines.first()?, item.task.as_ref().err()?))
        };
        [size].into_iter().chain(self.items.iter().filter_map(unusable)).collect()
    }
}
