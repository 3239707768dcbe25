//! The rows of a batch, and which of them are done.

use std::collections::{BTreeMap, BTreeSet};

use alloy_primitives::{Address, B256};
use serde::{Deserialize, Serialize};

use crate::audit::{Row, Scope};
use crate::certify::{Certificate, Subject, Target};
use crate::protocol::order::OrderUid;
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
    /// For an order, its other settlements, newest first.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub(super) earlier_fills: Vec<Done>,
}

#[derive(Serialize, Deserialize)]
#[cfg_attr(feature = "schemas", derive(schemars::JsonSchema))]
pub(super) struct JournalLine<D> {
    pub(super) batch_version: u32,
    #[serde(flatten)]
    pub(super) task: Task,
    pub(super) done: D,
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
        Self { file: None, row: Row::failed(subject, error), earlier_fills: Vec::new() }
    }

    /// Itself, and then each earlier fill.
    pub(super) fn settlements(&self) -> impl Iterator<Item = &Self> {
        [self].into_iter().chain(&self.earlier_fills)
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
    /// The transactions that are listed whole. They keep the short names of files.
    transactions: BTreeSet<B256>,
    /// The transaction and the order that each certificate's file is about.
    pub(super) files: BTreeMap<String, (B256, Option<OrderUid>)>,
}

/// The long name of a certificate's file, which no other certificate can have.
pub(super) fn unique_file(certificate: &Certificate) -> String {
    let order = certificate.subject.order_uid.map_or_else(String::new, |uid| format!("-{uid}"));
    format!("{}-{}{order}.json", certificate.network(), certificate.tx_hash())
}

impl List {
    /// Adds the row at `line` of the user's file. With a [`Scope::Owner`], only that wallet's
    /// trades are added up.
    pub fn add(&mut self, line: usize, subject: Subject, scope: Scope) {
        let task = Task { subject, wallet: scope.wallet() };
        if let Target::Transaction { tx } = subject.target {
            self.transactions.insert(tx);
        }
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

    /// The name of a certificate's file: `<network>-0x<12 digits>.json`. The certificates of one
    /// transaction differ by the order that they are about, so a name that is taken grows longer.
    pub(super) fn claim_file(&mut self, certificate: &Certificate) -> String {
        let about = (certificate.subject.tx_hash, certificate.subject.order_uid);
        let short = format!("{}-{:.14}", certificate.network(), certificate.tx_hash());
        let names = match about.1.map(|uid| uid.to_string()) {
            None => vec![short],
            Some(uid) => {
                let of_order = format!("{short}-{uid:.14}");
                let is_reserved = self.transactions.contains(&about.0);
                if is_reserved { vec![of_order] } else { vec![short, of_order] }
            }
        };
        let mut names = names.into_iter().map(|name| name + ".json");
        let free = names.find(|name| *self.files.entry(name.clone()).or_insert(about) == about);
        free.unwrap_or_else(|| unique_file(certificate))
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
