//! Lines of text for a terminal or a pipe.

use anstyle::Style;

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
            '·' | '−' | '—' => '-',
            '…' => '~',
            '≠' => '!',
            '≈' => '~',
            '→' => '>',
            '█' => '#',
            _ => '?',
        };
        text.chars().map(shown).collect()
    }

    fn push(&mut self, style: Style, text: &str) {
        if self.terminal.color && !text.is_empty() {
            self.text.push_str(&format!("{style}{text}{style:#}"));
        } else {
            self.text.push_str(text);
        }
    }

    fn end_line(&mut self) {
        self.text.push('\n');
    }

    /// An empty line, unless nothing has been written yet.
    pub(crate) fn gap(&mut self) {
        if !self.text.is_empty() {
            self.end_line();
        }
    }

    pub(crate) fn line(&mut self, style: Style, text: &str) {
        self.entry(&[], style, text);
    }

    /// A line that is never wrapped, so that it can be copied.
    pub(crate) fn unbroken(&mut self, parts: &[(Style, &str)]) {
        parts.iter().for_each(|(style, part)| self.push(*style, &self.displayable(part)));
        self.end_line();
    }

    /// A lead, such as a label, then text that wraps under itself.
    pub(crate) fn entry(&mut self, lead: &[(Style, &str)], style: Style, text: &str) {
        self.wrapped(lead, &[(style, text)]);
    }

    /// As [`Self::entry`], for text in several styles.
    pub(crate) fn wrapped(&mut self, lead: &[(Style, &str)], parts: &[(Style, &str)]) {
        let mut indent = 0;
        for (style, part) in lead {
            indent += part.chars().count();
            self.push(*style, &self.displayable(part));
        }
        let mut text = String::new();
        let mut styles = Vec::new();
        for (style, part) in parts {
            let start = text.len();
            text.push_str(&self.displayable(part));
            styles.push((*style, start..text.len()));
        }
        let width =
            self.terminal.width.map_or(usize::MAX, |width| width.saturating_sub(indent).max(30));
        let options = textwrap::Options::new(width)
            .break_words(false)
            .word_splitter(textwrap::WordSplitter::NoHyphenation);
        let mut end = 0;
        for (index, line) in textwrap::wrap(&text, options).iter().enumerate() {
            if index > 0 {
                self.text.push_str(&" ".repeat(indent));
            }
            // Wrapping drops the spaces at a break, so the line is found again in the whole text.
            let start = end + text.get(end..).and_then(|rest| rest.find(&**line)).unwrap_or(0);
            end = start + line.len();
            for (style, range) in &styles {
                if let Some(piece) = text.get(range.start.max(start)..range.end.min(end)) {
                    self.push(*style, piece);
                }
            }
            self.end_line();
        }
    }

    pub(crate) fn finish(self) -> String {
        self.text
    }
}
