//! A document as lines for a terminal or a pipe.

use anstyle::Style;

use super::line::Look;
use super::{Block, CheckRow, Document, Item, Line, Section, Table};
use crate::report::terminal::{BOLD, DIM, PLAIN, Screen, Terminal};

/// How much further in a heading's blocks stand.
const STEP: &str = "  ";
/// The width of a check's label, as on cow-backtester's screen.
const CHECK_LABEL_WIDTH: usize = 24;

impl Document {
    /// The document as text, without its charts and folded items.
    pub(crate) fn to_text(&self, terminal: Terminal) -> String {
        let mut screen = Screen::new(terminal);
        for (style, line) in [(BOLD, &self.title), (PLAIN, &self.subtitle)] {
            if !line.is_empty() {
                screen.line(style, line);
            }
        }
        for section in self.sections.iter().filter(|section| section.blocks.iter().any(is_shown)) {
            screen.gap();
            write_section(&mut screen, section);
        }
        if self.has_disclaimer {
            screen.gap();
            screen.line(DIM, crate::DISCLAIMER);
        }
        screen.finish()
    }
}

fn is_shown(block: &Block) -> bool {
    match block {
        Block::Chart(_) => false,
        Block::Items(items) => items.iter().any(|item| !item.is_folded),
        _ => true,
    }
}

fn styled(line: &Line) -> Vec<(Style, &str)> {
    let style = |look: &Look| match look {
        Look::Plain | Look::Code | Look::Link(_) => PLAIN,
        Look::Strong => BOLD,
        Look::Soft => DIM,
        Look::Badge(tone) => tone.style(),
    };
    line.0.iter().map(|(look, text)| (style(look), text.as_str())).collect()
}

fn write_section(screen: &mut Screen, section: &Section) {
    let title = section.title.as_str();
    match section.verdict {
        Some((tone, word)) => {
            screen.entry(&[(BOLD, title), (PLAIN, "   ")], tone.style(), &format!("[{word}]"));
        }
        None if title.is_empty() => {}
        None => screen.line(BOLD, title),
    }
    let indent = if title.is_empty() { "" } else { STEP };
    for (position, block) in section.blocks.iter().filter(|block| is_shown(block)).enumerate() {
        if position > 0 && !matches!(block, Block::Banner(..) | Block::Paragraph(_)) {
            screen.gap();
        }
        write_block(screen, indent, block);
    }
}

fn write_block(screen: &mut Screen, indent: &str, block: &Block) {
    let margin = (PLAIN, indent);
    match block {
        Block::Verdict { tone, word, sentence } => {
            let word = format!("{} {word}", tone.glyph());
            screen.entry(&[margin, (tone.style(), word.trim_end()), (PLAIN, "  ")], BOLD, sentence);
        }
        Block::Banner(tone, text) => screen.entry(&[margin], tone.style(), text),
        Block::Paragraph(line) => screen.wrapped(&[margin], &styled(line)),
        Block::List(points) => {
            points.iter().for_each(|point| screen.wrapped(&[margin, (DIM, "- ")], &styled(point)));
        }
        Block::Facts(facts) => {
            let facts: Vec<_> = facts.0.iter().map(|(label, it)| (label, styled(it))).collect();
            write_facts(screen, indent, &facts);
        }
        Block::Tiles(tiles) => {
            let facts: Vec<_> =
                tiles.iter().map(|(label, it)| (label, vec![(BOLD, it.as_str())])).collect();
            write_facts(screen, indent, &facts);
        }
        Block::Table(table) => write_table(screen, indent, table),
        Block::Items(items) => write_items(screen, indent, items),
        Block::Checks(checks) => {
            for CheckRow { tone, mark, label, detail } in checks {
                let mark = format!("[{mark}]");
                let label = format!(" {label:CHECK_LABEL_WIDTH$} ");
                screen.entry(&[margin, (tone.style(), &mark), (PLAIN, &label)], PLAIN, detail);
            }
        }
        Block::Code(code) => screen.unbroken(&[margin, (PLAIN, code)]),
        Block::Chart(_) => {}
    }
}

fn write_facts(screen: &mut Screen, indent: &str, facts: &[(&String, Vec<(Style, &str)>)]) {
    let width = facts.iter().map(|(label, _)| label.chars().count()).fold(0, usize::max);
    for (label, value) in facts {
        let colon = if label.is_empty() { ' ' } else { ':' };
        screen.wrapped(&[(DIM, &format!("{indent}{label:width$} {colon} "))], value);
    }
}

fn write_table(screen: &mut Screen, indent: &str, table: &Table) {
    let head: Vec<_> = table.head.iter().map(|cell| Line::default().soft(cell)).collect();
    let rows = || [&head].into_iter().chain(&table.rows);
    let widest =
        |column| rows().filter_map(|row| row.get(column)).map(Line::width).fold(0, usize::max);
    let widths: Vec<usize> = (0..head.len()).map(widest).collect();
    for row in rows() {
        let cells = || row.iter().zip(&widths);
        let pads: Vec<_> = cells().map(|(cell, width)| " ".repeat(width - cell.width())).collect();
        let mut parts = vec![(PLAIN, indent)];
        for (column, (cell, pad)) in row.iter().zip(&pads).enumerate() {
            let pad = pad.as_str();
            let (before, after) = if column < table.text_columns { ("", pad) } else { (pad, "") };
            parts.push((PLAIN, before));
            parts.extend(styled(cell));
            parts.extend([(PLAIN, after), (PLAIN, "  ")]);
        }
        while parts.last().is_some_and(|(_, text)| text.trim().is_empty()) {
            parts.pop();
        }
        screen.unbroken(&parts);
    }
}

fn write_items(screen: &mut Screen, indent: &str, items: &[Item]) {
    let inner = format!("{indent}{STEP}");
    for (position, item) in items.iter().filter(|item| !item.is_folded).enumerate() {
        if position > 0 {
            screen.gap();
        }
        screen.wrapped(&[(PLAIN, indent)], &styled(&item.heading));
        item.blocks.iter().for_each(|block| write_block(screen, &inner, block));
    }
}
