//! Lines of text for a terminal or a pipe.

use anstyle::{AnsiColor, Style};

use crate::text::is_deceptive;

/// What the output can show. The default is plain UTF-8 with lines of any length.
#[derive(Clone, Copy, Debug, Default)]
#[non_exhaustive]
pub struct Terminal {
    /// ANSI colours.
    pub color: bool,
    /// Nothing beyond ASCII.
    pub ascii: bool,
    /// Wrap long lines at this many columns.
    pub width: Option<usize>,
}

pub(crate) const PLAIN: Style = Style::new();
pub(crate) const BOLD: Style = Style::new().bold();
pub(crate) const DIM: Style = Style::new().dimmed();
pub(crate) const GOOD: Style = AnsiColor::Green.on_default().bold();
pub(crate) const BAD: Style = AnsiColor::Red.on_default().bold();
pub(crate) const DOUBTFUL: Style = AnsiColor::Yellow.on_default().bold();

/// A text report under construction. Everything passes through it, so nothing can carry an escape sequence.
pub(crate) struct Screen {
    terminal: Terminal,
    text: String,
}

impl Screen {
    pub(crate) fn new(terminal: Terminal) -> Self {
        Self { terminal, text: String::new() }
    }

    fn displayable(&self, text: &str) -> String {
        let shown = |c: char| match c {
            _ if is_deceptive(c) => ' ',
            _ if c.is_ascii() || !self.terminal.ascii => c,
            '✓' => '+',
            '✗' => 'x',
            '·' | '−' => '-',
            '…' => '~',
            '≠' => '!',
            '≈' => '~',
            '→' => '>',
            _ => '?',
        };
        text.chars().map(shown).collect()
    }

    fn push(&mut self, style: Style, text: &str) {
        match self.terminal.color && !text.is_empty() {
            true => self.text.push_str(&format!("{style}{text}{style:#}")),
            false => self.text.push_str(text),
        }
    }

    pub(crate) fn blank(&mut self) {
        self.text.push('\n');
    }

    pub(crate) fn line(&mut self, style: Style, text: &str) {
        self.entry(&[], style, text);
    }

    /// A line that is never wrapped, so that it can be copied.
    pub(crate) fn unbroken(&mut self, style: Style, text: &str) {
        self.push(style, &self.displayable(text));
        self.blank();
    }

    /// A lead, such as a label, then text that wraps under itself.
    pub(crate) fn entry(&mut self, lead: &[(Style, &str)], style: Style, text: &str) {
        let mut indent = 0;
        for (style, part) in lead {
            indent += part.chars().count();
            self.push(*style, &self.displayable(part));
        }
        let text = self.displayable(text);
        let width =
            self.terminal.width.map_or(usize::MAX, |width| width.saturating_sub(indent).max(30));
        let options = textwrap::Options::new(width)
            .break_words(false)
            .word_splitter(textwrap::WordSplitter::NoHyphenation);
        for (index, line) in textwrap::wrap(&text, options).iter().enumerate() {
            if index > 0 {
                self.text.push_str(&" ".repeat(indent));
            }
            self.push(style, line);
            self.blank();
        }
    }

    pub(crate) fn finish(self) -> String {
        self.text
    }
}
