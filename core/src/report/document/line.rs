//! A run of words, parts of which may be stressed, coloured or linked.

use crate::report::tone::Tone;

/// How one part of a line is set.
pub(super) enum Look {
    Plain,
    Strong,
    Soft,
    Code,
    Badge(Tone),
    /// A link to this address.
    Link(String),
}

/// Text in parts, which follow each other with nothing between them.
///
/// A string converts into one, and so does an `Option`, whose `None` is an empty line.
#[derive(Default)]
pub(crate) struct Line(pub(super) Vec<(Look, String)>);

impl Line {
    fn then(mut self, look: Look, text: impl Into<String>) -> Self {
        let text = text.into();
        self.0.extend((!text.is_empty()).then_some((look, text)));
        self
    }

    pub(crate) fn plain(self, text: impl Into<String>) -> Self {
        self.then(Look::Plain, text)
    }

    pub(crate) fn strong(self, text: impl Into<String>) -> Self {
        self.then(Look::Strong, text)
    }

    /// Adds small print.
    pub(crate) fn soft(self, text: impl Into<String>) -> Self {
        self.then(Look::Soft, text)
    }

    /// Adds an address, a hash or the like.
    pub(crate) fn code(self, text: impl Into<String>) -> Self {
        self.then(Look::Code, text)
    }

    /// Adds a coloured word, such as a verdict.
    pub(crate) fn badge(self, tone: Tone, word: impl Into<String>) -> Self {
        self.then(Look::Badge(tone), word)
    }

    /// Adds a link, of which a terminal shows the text alone. `url` must not be outside text.
    pub(crate) fn link(self, text: impl Into<String>, url: String) -> Self {
        self.then(Look::Link(url), text)
    }

    pub(super) fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// Its length in characters.
    pub(super) fn width(&self) -> usize {
        self.0.iter().map(|(_, text)| text.chars().count()).sum()
    }
}

impl From<String> for Line {
    fn from(text: String) -> Self {
        Self::default().plain(text)
    }
}

impl From<&str> for Line {
    fn from(text: &str) -> Self {
        Self::default().plain(text)
    }
}

impl From<&String> for Line {
    fn from(text: &String) -> Self {
        Self::default().plain(text)
    }
}

impl<T: Into<Self>> From<Option<T>> for Line {
    fn from(line: Option<T>) -> Self {
        line.map_or_else(Self::default, Into::into)
    }
}
