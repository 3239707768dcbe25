//! Reading JSON Lines back, ours or cow-backtester's.

use serde::Deserialize;
use serde_json::value::RawValue;

use super::meta::Meta;
use super::row::{FORMAT, Row, Stamp};
use super::summary::Summary;
use crate::text::excerpt;

/// One line of a saved run.
pub enum Line {
    /// An auction.
    Row(Box<Row>),
    /// The end of a window.
    Meta(Box<Meta>),
    /// Nothing but whitespace.
    Blank,
    /// Anything else, such as a line that a crash cut short.
    Unreadable,
}

/// A line of a saved run that has been read, for [`Summary::add_saved`]. Reading is nearly all of
/// the work, and may be done on many threads.
pub struct SavedLine(Line);

impl SavedLine {
    /// Reads one line.
    pub fn parse(text: &[u8]) -> Self {
        Self(Line::parse(text))
    }
}

/// Why saved lines give no report.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum SavedRunError {
    /// No line is a row or a `_meta` line.
    #[error("it holds no backtest rows; give the JSON Lines file that --json-out wrote")]
    NoRows,
    /// The lines are not all of one chain and environment.
    #[error("it mixes {0} with {1}; report on each by itself")]
    Mixed(String, String),
    /// A later version wrote it.
    #[error("it is in format {0}, and this version reads up to {FORMAT}; update cowitness")]
    TooNew(u32),
}

impl Line {
    /// Reads one line.
    pub fn parse(text: &[u8]) -> Self {
        #[derive(Deserialize)]
        struct LineHeading<'a> {
            #[serde(borrow)]
            _meta: Option<&'a RawValue>,
            auction_id: Option<u64>,
            winner_txs: Option<serde::de::IgnoredAny>,
        }
        let text = text.strip_prefix("\u{feff}".as_bytes()).unwrap_or(text).trim_ascii();
        if text.is_empty() {
            return Self::Blank;
        } else if crate::fetch::bounds::check_total(text).is_err() {
            return Self::Unreadable;
        }
        // Nearly every line is a row that begins so, and is worth reading in one pass.
        if text.starts_with(br#"{"v":""#)
            && let Ok(row) = serde_json::from_slice::<Box<Row>>(text)
            && row.run.is_some()
            && row.official.is_some()
        {
            return Self::Row(row);
        }
        let line = match serde_json::from_slice(text) {
            Ok(LineHeading { _meta: Some(meta), .. }) => {
                serde_json::from_str(meta.get()).ok().map(Self::Meta)
            }
            Ok(LineHeading { auction_id: Some(_), winner_txs: Some(_), .. }) => {
                serde_json::from_slice(text).ok().map(Self::Row)
            }
            _ => None,
        };
        line.unwrap_or(Self::Unreadable)
    }

    /// The run that wrote it, unless that was cow-backtester.
    pub fn stamp(&self) -> Option<&Stamp> {
        match self {
            Self::Row(row) => row.run.as_ref(),
            Self::Meta(meta) => meta.run.as_ref(),
            _ => None,
        }
    }
}

impl Summary {
    /// Adds a saved line.
    pub fn add_line(&mut self, line: Line) -> Result<(), SavedRunError> {
        let (format, chain, env) = match &line {
            Line::Row(row) => (row.format, &row.chain, row.env),
            Line::Meta(meta) => (meta.format, &meta.chain, meta.env),
            Line::Blank => return Ok(()),
            Line::Unreadable => {
                self.unreadable_lines += 1;
                return Ok(());
            }
        };
        if format > FORMAT {
            return Err(SavedRunError::TooNew(format));
        }
        if let Some((own, own_env)) = self.venue.as_ref().filter(|it| (&it.0, it.1) != (chain, env))
        {
            let name = |chain, env| format!("{} ({env})", excerpt(chain, 20));
            return Err(SavedRunError::Mixed(name(own, *own_env), name(chain, env)));
        }
        match line {
            Line::Row(row) => self.add(&row),
            Line::Meta(meta) => self.add_window(*meta),
            _ => {}
        }
        Ok(())
    }

    /// Reads and adds one line of a saved run, and tells whether it was a row or a `_meta` line.
    pub fn add_json_line(&mut self, text: &[u8]) -> Result<bool, SavedRunError> {
        self.add_saved(SavedLine::parse(text))
    }

    /// The same for a line that has been read already.
    pub fn add_saved(&mut self, SavedLine(line): SavedLine) -> Result<bool, SavedRunError> {
        let has_content = matches!(line, Line::Row(_) | Line::Meta(_));
        self.add_line(line).map(|()| has_content)
    }

    /// Reads a whole saved run.
    pub fn from_json_lines(text: &[u8]) -> Result<Self, SavedRunError> {
        let mut summary = Self::default();
        text.split(|byte| *byte == b'\n')
            .try_for_each(|line| summary.add_line(Line::parse(line)))?;
        if summary.is_empty() { Err(SavedRunError::NoRows) } else { Ok(summary) }
    }
}
