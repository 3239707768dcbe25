//! The colours of every report, in a terminal and in HTML.

use anstyle::{AnsiColor, Style};

use crate::certify::Verdict;

/// What a piece of news means for its reader.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Tone {
    /// Neither good nor bad.
    Info,
    Good,
    /// Unconfirmed, or worth a look.
    Doubt,
    Bad,
}

impl Tone {
    /// Its look in a terminal.
    pub(crate) fn style(self) -> Style {
        match self {
            Self::Info => Style::new().dimmed(),
            Self::Good => AnsiColor::Green.on_default().bold(),
            Self::Doubt => AnsiColor::Yellow.on_default().bold(),
            Self::Bad => AnsiColor::Red.on_default().bold(),
        }
    }

    /// Its class in the stylesheet.
    pub(crate) fn class(self) -> &'static str {
        match self {
            Self::Info => "info",
            Self::Good => "good",
            Self::Doubt => "doubt",
            Self::Bad => "bad",
        }
    }

    /// The sign that tells it apart where there is no colour.
    pub(crate) fn glyph(self) -> &'static str {
        match self {
            Self::Info => "·",
            Self::Good => "✓",
            Self::Doubt => "?",
            Self::Bad => "✗",
        }
    }
}

impl Verdict {
    pub(crate) fn tone(self) -> Tone {
        match self {
            Self::Info => Tone::Info,
            Self::Pass => Tone::Good,
            Self::Uncertain => Tone::Doubt,
            Self::Violation => Tone::Bad,
        }
    }

    /// `✓ PASS`.
    pub(crate) fn marked(self) -> String {
        format!("{} {self}", self.tone().glyph())
    }
}
