//! A solver's weekly statement: what CoW Protocol owes it, worked out from public data.
//!
//! [`crate::runs::payout`] makes one. Its parts are here:
//!
//! | Module | Gives |
//! |---|---|
//! | `auction` | One auction's row: each winner's fate, reward and share of the consistency metric |
//! | `transaction` | One transaction's gas, fees and slippage |
//! | `books` | All the rows of a period. This is what is saved, and what shards merge |
//! | `figures` | The totals and the transfers, which are always derived from the books |

pub(crate) mod auction;
pub(crate) mod books;
pub(crate) mod figures;
pub(crate) mod lines;
pub(crate) mod payment;
pub(crate) mod rows;
mod shares;
mod table;
mod terms;
pub(crate) mod transaction;

use serde::{Deserialize, Serialize};

use self::books::Books;
use self::figures::Figures;
pub use self::terms::{Amount, BadInput, Share, Terms, Week};
use crate::SolverNames;

const FORMAT_VERSION: u32 = 1;

/// What one team is owed for a period. It serializes as the statement's JSON, which
/// [`Statement::read`] reads back.
#[derive(Serialize)]
#[cfg_attr(feature = "schemas", derive(schemars::JsonSchema))]
pub struct Statement {
    #[cfg_attr(feature = "schemas", schemars(extend("const" = "payout")))]
    kind: &'static str,
    payout_version: u32,
    tool_version: &'static str,
    #[serde(flatten)]
    pub(crate) figures: Figures,
    #[serde(flatten)]
    pub(crate) books: Books,
    #[serde(skip)]
    pub(crate) names: SolverNames,
}

/// Why saved statements cannot be used.
#[derive(Clone, Debug, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs, reason = "each variant is described by its message")]
pub enum SavedError {
    #[error("it is not the JSON of a payout statement ({0})")]
    Unreadable(String),
    #[error("its format version {0} needs a newer cowitness")]
    Newer(u32),
    #[error("the statements are of different {0}; merge only shards of one command")]
    Mismatch(&'static str),
    #[error("two statements both cover block {0}, which would count twice; give each shard once")]
    Overlap(u64),
    #[error("there is no statement to merge")]
    Nothing,
}

impl Statement {
    pub(crate) fn new(mut books: Books) -> Self {
        books.sort();
        Self {
            kind: "payout",
            payout_version: FORMAT_VERSION,
            tool_version: crate::VERSION,
            figures: Figures::of(&books),
            books,
            names: SolverNames::default(),
        }
    }

    /// Reads a saved statement. Its totals are derived again from its rows.
    pub fn read(json: &[u8]) -> Result<Self, SavedError> {
        #[derive(Deserialize)]
        struct Header {
            payout_version: u32,
        }
        let json = json.strip_prefix(b"\xef\xbb\xbf").unwrap_or(json);
        let unreadable = |error: serde_json::Error| {
            SavedError::Unreadable(crate::text::excerpt(&error.to_string(), 200))
        };
        match serde_json::from_slice(json).map_err(unreadable)? {
            Header { payout_version: FORMAT_VERSION } => {}
            Header { payout_version } => return Err(SavedError::Newer(payout_version)),
        }
        serde_json::from_slice(json).map(Self::new).map_err(unreadable)
    }

    /// One statement from those of shards, in any order. Blocks that none covers become a gap.
    pub fn merge(parts: impl IntoIterator<Item = Self>) -> Result<Self, SavedError> {
        Books::merge(parts.into_iter().map(|part| part.books).collect()).map(Self::new)
    }

    /// The same statement under `terms`. Those that it leaves open stay as they were.
    pub fn with_terms(mut self, terms: Terms) -> Self {
        self.books.terms = terms.or(self.books.terms);
        Self { names: self.names, ..Self::new(self.books) }
    }

    /// The same statement, whose text and HTML call solvers by these names.
    pub fn named(self, names: SolverNames) -> Self {
        Self { names, ..self }
    }

    /// Whether every auction and transaction of its blocks could be accounted for.
    pub fn is_complete(&self) -> bool {
        self.figures.complete
    }
}
