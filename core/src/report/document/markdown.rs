//! A document as Markdown, for a forum post, a pull request or a wiki.

use super::line::Look;
use super::{Block, Chart, CheckRow, Document, Line, Table};
use crate::text::is_deceptive;

/// The width of a chart's longest bar, in characters.
const BAR_WIDTH: f64 = 20.0;

impl Document {
    /// The document as GitHub-flavoured Markdown, without its line charts and folded items.
    pub(crate) fn to_markdown(&self) -> String {
        let mut paragraphs = vec![heading("#", &self.title), escaped(&self.subtitle)];
        for section in &self.sections {
            let blocks: Vec<_> = section.blocks.iter().map(block).collect();
            if blocks.iter().any(|block| !block.is_empty()) {
                let verdict = section.verdict.map_or(String::new(), |it| format!(": {}", it.1));
                paragraphs.push(heading("##", &format!("{}{verdict}", section.title)));
                paragraphs.extend(blocks);
            }
        }
        paragraphs.push(format!("cowitness {}. {}", crate::VERSION, crate::DISCLAIMER));
        joined(paragraphs, "\n\n") + "\n"
    }
}

fn joined(parts: impl IntoIterator<Item = String>, separator: &str) -> String {
    parts.into_iter().filter(|part| !part.is_empty()).collect::<Vec<_>>().join(separator)
}

fn heading(marks: &str, title: &str) -> String {
    if title.is_empty() { String::new() } else { format!("{marks} {}", escaped(title)) }
}

fn block(it: &Block) -> String {
    let fact = |label: &str, value: String| match label {
        "" => format!("  - {value}"),
        label => format!("- {}: {value}", escaped(label)),
    };
    match it {
        Block::Verdict { tone, word, sentence } => {
            let lead = joined([tone.glyph().to_string(), escaped(word), escaped(sentence)], " ");
            format!("**{lead}**")
        }
        Block::Banner(_, text) => format!("> {}", escaped(text)),
        Block::Paragraph(text) => line(text).trim_start().to_owned(),
        Block::List(points) => joined(points.iter().map(|it| format!("- {}", line(it))), "\n"),
        Block::Facts(facts) => joined(facts.0.iter().map(|it| fact(&it.0, line(&it.1))), "\n"),
        Block::Tiles(tiles) => {
            joined(tiles.iter().map(|it| fact(&it.0, format!("**{}**", escaped(&it.1)))), "\n")
        }
        Block::Table(it) => table(it),
        Block::Items(items) => {
            let shown = items.iter().filter(|item| !item.is_folded).flat_map(|item| {
                let heading = format!("### {}", line(&item.heading));
                [heading].into_iter().chain(item.blocks.iter().map(block))
            });
            joined(shown, "\n\n")
        }
        Block::Checks(checks) => {
            let check = |CheckRow { mark, label, detail, .. }: &CheckRow| {
                format!("- **{}** {}: {}", escaped(mark), escaped(label), escaped(detail))
            };
            joined(checks.iter().map(check), "\n")
        }
        Block::Code(code) => joined(code.lines().map(|line| format!("    {line}")), "\n"),
        Block::Chart(it) => chart(it),
    }
}

fn table_row(cells: impl Iterator<Item = String>) -> String {
    format!("| {} |", cells.collect::<Vec<_>>().join(" | "))
}

fn table(Table { head, text_columns, rows, .. }: &Table) -> String {
    let rule = |column| if column < *text_columns { "---" } else { "--:" }.to_owned();
    let top = [table_row(head.iter().map(|it| escaped(it))), table_row((0..head.len()).map(rule))];
    joined(top.into_iter().chain(rows.iter().map(|row| table_row(row.iter().map(line)))), "\n")
}

/// Bars become a table of block characters.
fn chart(chart: &Chart) -> String {
    let Chart::Bars { title, groups, .. } = chart else { return String::new() };
    let bars = || groups.iter().flat_map(|(name, bars)| bars.iter().map(move |bar| (name, bar)));
    let longest = bars().filter_map(|(_, bar)| bar.value).map(f64::abs).fold(0.0, f64::max);
    let rows = bars().map(|(name, bar)| {
        let share = bar.value.map_or(0.0, |value| (value.abs() / longest).clamp(0.0, 1.0));
        let drawn = "█".repeat((share * BAR_WIDTH).ceil() as usize);
        vec![Line::from(name), Line::from(drawn), Line::from(&bar.label)]
    });
    block(&Block::table([title.as_str(), "", ""], 2, rows))
}

fn line(line: &Line) -> String {
    let part = |(look, text): &(Look, String)| match look {
        // Stress that starts or ends on a space is not drawn.
        Look::Strong | Look::Badge(_) if text.trim() == text => format!("**{}**", escaped(text)),
        Look::Link(url) => format!("[{}]({url})", escaped(text)),
        _ => escaped(text),
    };
    line.0.iter().map(part).collect()
}

/// Text that stays text: it can start no markup, link, formula, mention or table cell.
fn escaped(text: &str) -> String {
    let mut plain = String::with_capacity(text.len());
    for c in text.chars() {
        match c {
            '<' => plain.push_str("&lt;"),
            '>' => plain.push_str("&gt;"),
            '&' => plain.push_str("&amp;"),
            '\\' | '`' | '*' | '_' | '[' | ']' | '|' | '~' | '#' | '!' | '@' => {
                plain.extend(['\\', c]);
            }
            c if is_deceptive(c) => plain.push(' '),
            c => plain.push(c),
        }
    }
    plain.replace("://", "\\://").replace("www.", "www\\.")
}

#[cfg(test)]
mod tests {
    use super::super::Section;
    use super::*;

    #[test]
    fn outside_text_stays_in_its_cell_and_makes_no_markup() {
        let symbol = "a|b\n<img src=x> [x](http://y) *z*";
        let table = Block::table(["Token", "Sum"], 1, [vec![symbol, "1"]]);
        let markdown = Document::new("T", "").with(Section::new("S", [table])).to_markdown();
        let row = r"| a\|b &lt;img src=x&gt; \[x\](http\://y) \*z\* | 1 |";
        let expected = format!("# T\n\n## S\n\n| Token | Sum |\n| --- | --: |\n{row}\n\n");
        assert!(markdown.starts_with(&expected), "{markdown}");
    }
}
