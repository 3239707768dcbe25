//! A report as data, which is then drawn as text, HTML or Markdown.
//!
//! A [`Document`] holds [`Section`]s, a section holds [`Block`]s, and the words in a block are
//! [`Line`]s, for which any string will do. Whatever is empty is left out, heading and all, so a
//! report can list its parts without conditions. Both renderers keep outside text as text.
//!
//! ```text
//! let mut facts = Facts::default();
//! facts.add("Sold", Line::default().strong(token.amount(sold)));
//! facts.add("Receiver", receiver); // An `Option`: left out if it is `None`.
//! Document::new("Order 0x9b62…8e37", "Base")
//!     .with(Section::untitled([Block::verdict(Tone::Good, "FILLED", "It got all it was promised.")]))
//!     .with(Section::new("Terms", [Block::Facts(facts)]))
//!     .with(Section::new("Not covered", [Block::list(notes)]))
//!     .to_text(terminal)
//! ```

mod chart;
mod html;
mod line;
mod markdown;
#[cfg(test)]
mod tests;
mod text;

pub(crate) use self::chart::{Bar, Chart, Color, Series};
pub(crate) use self::line::Line;
pub(crate) use super::tone::Tone;

/// A whole report.
#[derive(Default)]
pub(crate) struct Document {
    title: String,
    subtitle: String,
    sections: Vec<Section>,
    has_disclaimer: bool,
}

impl Document {
    pub(crate) fn new(title: impl Into<String>, subtitle: impl Into<String>) -> Self {
        Self { title: title.into(), subtitle: subtitle.into(), ..Self::default() }
    }

    pub(crate) fn with(self, section: Section) -> Self {
        self.with_all([section])
    }

    pub(crate) fn with_all(mut self, sections: impl IntoIterator<Item = Section>) -> Self {
        self.sections.extend(sections.into_iter().filter(|section| !section.blocks.is_empty()));
        self
    }

    /// Puts sections between the first, which holds the verdict, and the rest.
    pub(crate) fn with_after_first(mut self, sections: impl IntoIterator<Item = Section>) -> Self {
        let rest = self.sections.split_off(self.sections.len().min(1));
        self.with_all(sections).with_all(rest)
    }

    /// Ends the text with the disclaimer, which an HTML file always has.
    pub(crate) fn with_disclaimer(self) -> Self {
        Self { has_disclaimer: true, ..self }
    }
}

/// Blocks under a heading.
pub(crate) struct Section {
    pub(crate) title: String,
    verdict: Option<(Tone, &'static str)>,
    blocks: Vec<Block>,
}

impl Section {
    pub(crate) fn new(title: impl Into<String>, blocks: impl IntoIterator<Item = Block>) -> Self {
        Self { title: title.into(), verdict: None, blocks: filled(blocks) }
    }

    /// Blocks with no heading, such as the verdict and the warnings at the top.
    pub(crate) fn untitled(blocks: impl IntoIterator<Item = Block>) -> Self {
        Self::new("", blocks)
    }

    /// Puts a word such as `READY` beside the heading.
    pub(crate) fn with_verdict(self, tone: Tone, word: &'static str) -> Self {
        Self { verdict: Some((tone, word)), ..self }
    }
}

/// One piece of a section.
pub(crate) enum Block {
    /// The report's conclusion, as a word and a sentence.
    Verdict {
        tone: Tone,
        word: String,
        sentence: String,
    },
    /// A sentence that must not be missed.
    Banner(Tone, String),
    Paragraph(Line),
    /// Short points, one under the other.
    List(Vec<Line>),
    Facts(Facts),
    Table(Table),
    /// Things of one kind, each with a heading and blocks of its own.
    Items(Vec<Item>),
    Checks(Vec<CheckRow>),
    /// A few large figures, each as its label and its value.
    Tiles(Vec<(String, String)>),
    /// Text to be copied, which a terminal never wraps.
    Code(String),
    /// Drawn in HTML only, so the figures that matter must also stand in words.
    Chart(Chart),
}

impl Block {
    pub(crate) fn verdict(
        tone: Tone,
        word: impl Into<String>,
        sentence: impl Into<String>,
    ) -> Self {
        Self::Verdict { tone, word: word.into(), sentence: sentence.into() }
    }

    pub(crate) fn warning(text: impl Into<String>) -> Self {
        Self::Banner(Tone::Doubt, text.into())
    }

    pub(crate) fn paragraph(line: impl Into<Line>) -> Self {
        Self::Paragraph(line.into())
    }

    /// A paragraph in small print.
    pub(crate) fn note(text: impl Into<String>) -> Self {
        Self::Paragraph(Line::default().soft(text))
    }

    pub(crate) fn list(points: impl IntoIterator<Item = impl Into<Line>>) -> Self {
        Self::List(points.into_iter().map(Into::into).collect())
    }

    pub(crate) fn items(items: impl IntoIterator<Item = Item>) -> Self {
        Self::Items(items.into_iter().collect())
    }

    /// The first `text_columns` hold words. The others hold numbers, and are set to the right.
    pub(crate) fn table<Cell: Into<Line>>(
        head: impl IntoIterator<Item = impl Into<String>>,
        text_columns: usize,
        rows: impl IntoIterator<Item = Vec<Cell>>,
    ) -> Self {
        let cells = |row: Vec<Cell>| row.into_iter().map(Into::into).collect();
        Self::Table(Table {
            head: head.into_iter().map(Into::into).collect(),
            text_columns,
            rows: rows.into_iter().map(cells).collect(),
            details: Vec::new(),
        })
    }

    /// A table whose rows each open to an item. Only HTML shows those.
    pub(crate) fn opening_table(
        head: impl IntoIterator<Item = String>,
        text_columns: usize,
        rows: impl IntoIterator<Item = (Vec<Line>, Item)>,
    ) -> Self {
        let (rows, details) = rows.into_iter().map(|(cells, item)| (cells, item.folded())).unzip();
        Self::Table(Table { head: head.into_iter().collect(), text_columns, rows, details })
    }

    fn is_empty(&self) -> bool {
        match self {
            Self::Verdict { .. } | Self::Chart(_) => false,
            Self::Banner(_, text) | Self::Code(text) => text.is_empty(),
            Self::Paragraph(line) => line.is_empty(),
            Self::List(points) => points.is_empty(),
            Self::Facts(facts) => facts.0.is_empty(),
            Self::Table(table) => table.rows.is_empty(),
            Self::Items(items) => items.is_empty(),
            Self::Checks(checks) => checks.is_empty(),
            Self::Tiles(tiles) => tiles.is_empty(),
        }
    }
}

fn filled(blocks: impl IntoIterator<Item = Block>) -> Vec<Block> {
    blocks.into_iter().filter(|block| !block.is_empty()).collect()
}

/// Labels with their values.
#[derive(Default)]
pub(crate) struct Facts(Vec<(String, Line)>);

impl Facts {
    /// Adds a fact, unless its value is empty or `None`.
    pub(crate) fn add(&mut self, label: &str, value: impl Into<Line>) {
        let value = value.into();
        self.0.extend((!value.is_empty()).then(|| (label.to_owned(), value)));
    }

    pub(crate) fn add_if(&mut self, applies: bool, label: &str, value: impl Into<Line>) {
        self.add(label, applies.then_some(value));
    }

    /// Adds a line under the last fact's value.
    pub(crate) fn add_below(&mut self, value: impl Into<Line>) {
        self.add("", value);
    }
}

/// Rows of cells under a head. [`Block::table`] makes one.
pub(crate) struct Table {
    head: Vec<String>,
    text_columns: usize,
    rows: Vec<Vec<Line>>,
    /// One for each row, or none.
    details: Vec<Item>,
}

/// One entry of [`Block::Items`], such as a bid or an order.
pub(crate) struct Item {
    heading: Line,
    blocks: Vec<Block>,
    is_folded: bool,
}

impl Item {
    pub(crate) fn new(heading: impl Into<Line>, blocks: impl IntoIterator<Item = Block>) -> Self {
        Self { heading: heading.into(), blocks: filled(blocks), is_folded: false }
    }

    /// Makes it detail that opens on a click. A terminal leaves it out.
    pub(crate) fn folded(self) -> Self {
        Self { is_folded: true, ..self }
    }
}

/// One entry of [`Block::Checks`]: something that was tested, and how it came out.
pub(crate) struct CheckRow {
    pub(crate) tone: Tone,
    /// A word such as `PASS`, or a glyph.
    pub(crate) mark: &'static str,
    pub(crate) label: String,
    pub(crate) detail: String,
}
