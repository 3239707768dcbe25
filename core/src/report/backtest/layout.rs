//! Sections of facts, tables and notes, and their two renderings.

use anstyle::Style;
use maud::{Markup, html};

use crate::backtest::checks::{Check, Level};
use crate::report::Terminal;
use crate::report::terminal::{BAD, BOLD, DIM, DOUBTFUL, GOOD, PLAIN, Screen};

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Tone {
    Plain,
    Good,
    Doubt,
    Bad,
}

impl Tone {
    fn style(self) -> Style {
        match self {
            Self::Plain => PLAIN,
            Self::Good => GOOD,
            Self::Doubt => DOUBTFUL,
            Self::Bad => BAD,
        }
    }

    fn class(self) -> &'static str {
        match self {
            Self::Plain => "info",
            Self::Good => "good",
            Self::Doubt => "doubt",
            Self::Bad => "bad",
        }
    }
}

fn badge(level: Level) -> (Tone, &'static str) {
    match level {
        Level::Ok => (Tone::Good, "PASS"),
        Level::Warn => (Tone::Doubt, "WARN"),
        Level::Fail => (Tone::Bad, "FAIL"),
    }
}

#[derive(Default)]
pub(super) struct Facts(Vec<(String, String)>);

impl Facts {
    /// A fact with no text is left out.
    pub(super) fn add(&mut self, label: &str, text: String) {
        self.0.extend((!text.is_empty()).then(|| (label.to_owned(), text)));
    }

    pub(super) fn add_if(&mut self, applies: bool, label: &str, text: String) {
        self.add(label, if applies { text } else { String::new() });
    }
}

pub(super) struct Table {
    pub(super) head: Vec<String>,
    /// The columns after these hold numbers.
    pub(super) text_columns: usize,
    pub(super) rows: Vec<Vec<String>>,
}

pub(super) enum Block {
    Facts(Facts),
    Table(Table),
    Checks(Vec<Check>),
    Note(Tone, String),
    Command(String),
    /// Shown in HTML only.
    Figure(Markup),
}

impl Block {
    pub(super) fn table(
        head: impl IntoIterator<Item = impl Into<String>>,
        text_columns: usize,
        rows: impl IntoIterator<Item = Vec<String>>,
    ) -> Self {
        let head = head.into_iter().map(Into::into).collect();
        Self::Table(Table { head, text_columns, rows: rows.into_iter().collect() })
    }

    fn is_empty(&self) -> bool {
        match self {
            Self::Facts(facts) => facts.0.is_empty(),
            Self::Table(table) => table.rows.is_empty(),
            _ => false,
        }
    }
}

/// One without blocks is left out.
pub(super) struct Section {
    /// In the terminal it is written in capitals up to its dash.
    title: String,
    verdict: Option<(Tone, &'static str)>,
    blocks: Vec<Block>,
}

impl Section {
    pub(super) fn new(title: impl Into<String>, blocks: impl IntoIterator<Item = Block>) -> Self {
        let blocks = blocks.into_iter().filter(|block| !block.is_empty()).collect();
        Self { title: title.into(), verdict: None, blocks }
    }

    pub(super) fn with_verdict(self, tone: Tone, verdict: &'static str) -> Self {
        Self { verdict: Some((tone, verdict)), ..self }
    }
}

fn widest<'a>(texts: impl Iterator<Item = &'a str>) -> usize {
    texts.map(|text| text.chars().count()).max().unwrap_or_default()
}

pub(super) fn text(sections: &[Section], terminal: Terminal) -> String {
    let mut screen = Screen::new(terminal);
    for section in sections.iter().filter(|section| !section.blocks.is_empty()) {
        let title = match section.title.split_once(" — ") {
            Some((kind, subject)) if terminal.ascii => {
                format!("{} - {subject}", kind.to_uppercase())
            }
            Some((kind, subject)) => format!("{} — {subject}", kind.to_uppercase()),
            None => section.title.to_uppercase(),
        };
        match section.verdict {
            Some((tone, word)) => {
                screen.entry(&[(BOLD, &title), (PLAIN, "   ")], tone.style(), &format!("[{word}]"))
            }
            None if title.is_empty() => {}
            None => screen.line(BOLD, &title),
        }
        for (position, block) in section.blocks.iter().enumerate() {
            if position > 0 && !matches!(block, Block::Note(..)) {
                screen.blank();
            }
            write_block(&mut screen, block);
        }
        screen.blank();
    }
    screen.finish()
}

fn write_block(screen: &mut Screen, block: &Block) {
    match block {
        Block::Facts(Facts(facts)) => {
            let width = widest(facts.iter().map(|(label, _)| label.as_str()));
            for (label, text) in facts {
                screen.entry(&[(DIM, &format!("  {label:width$} : "))], PLAIN, text);
            }
        }
        Block::Table(table) => {
            let all = || [&table.head].into_iter().chain(&table.rows);
            let width =
                |column| widest(all().filter_map(|row| row.get(column).map(String::as_str)));
            for (position, row) in all().enumerate() {
                let cells = row.iter().enumerate().map(|(column, cell)| {
                    match column < table.text_columns {
                        true => format!("  {cell:<0$}", width(column)),
                        false => format!("  {cell:>0$}", width(column)),
                    }
                });
                screen.unbroken(
                    if position == 0 { DIM } else { PLAIN },
                    cells.collect::<String>().trim_end(),
                );
            }
        }
        Block::Checks(checks) => {
            for check in checks {
                let (tone, word) = badge(check.level);
                let (word, label) = (format!("[{word}]"), format!(" {:24} ", check.label));
                screen.entry(
                    &[(PLAIN, "  "), (tone.style(), &word), (PLAIN, &label)],
                    PLAIN,
                    &check.detail,
                );
            }
        }
        Block::Note(tone, text) => screen.entry(&[(PLAIN, "  ")], tone.style(), text),
        Block::Command(command) => screen.unbroken(PLAIN, &format!("  {command}")),
        Block::Figure(_) => {}
    }
}

pub(super) fn markup(sections: &[Section]) -> Markup {
    html! {
        @for section in sections.iter().filter(|section| !section.blocks.is_empty()) {
            @if section.title.is_empty() {
                @for block in &section.blocks { (block_markup(block)) }
            } @else {
                section {
                    h2 {
                        (section.title)
                        @if let Some((tone, word)) = section.verdict {
                            " " span.badge.(tone.class()) data-verdict=(word) { (word) }
                        }
                    }
                    div.card.stack { @for block in &section.blocks { (block_markup(block)) } }
                }
            }
        }
    }
}

fn block_markup(block: &Block) -> Markup {
    html! {
        @match block {
            Block::Facts(Facts(facts)) => dl.facts {
                @for (label, text) in facts { dt { (label) } dd { (text) } }
            },
            Block::Table(Table { head, text_columns, rows }) => div.scroll tabindex="0" { table {
                thead { tr { @for (at, cell) in head.iter().enumerate() {
                    th.number[at >= *text_columns] scope="col" { (cell) }
                } } }
                tbody { @for row in rows { tr { @for (at, cell) in row.iter().enumerate() {
                    td.number[at >= *text_columns] { (cell) }
                } } } }
            } },
            Block::Checks(checks) => table { tbody { @for check in checks {
                @let (tone, word) = badge(check.level);
                tr {
                    td { span.badge.(tone.class()) { (word) } }
                    th scope="row" { (check.label) }
                    td { (check.detail) }
                }
            } } },
            Block::Note(Tone::Plain, text) => p.soft { (text) },
            Block::Note(tone, text) => p.banner.(tone.class()) { (text) },
            Block::Command(command) => p { code { (command) } },
            Block::Figure(figure) => (figure),
        }
    }
}
