//! A document as HTML. It has no scripts and no inline styles, which the page's policy forbids.

use maud::{Markup, html};

use super::line::Look;
use super::{Block, CheckRow, Document, Item, Line, Section, Table};
use crate::report::page;

impl Document {
    /// The document as one HTML file that loads nothing.
    pub(crate) fn to_html(&self) -> String {
        let title = [self.title.as_str(), &self.subtitle].join(" · ");
        page::file(title.trim_end_matches([' ', '·']), &self.markup())
    }

    /// The content of [`Self::to_html`], for a page that has the reports' stylesheet.
    pub(crate) fn to_html_fragment(&self) -> String {
        self.markup().into_string()
    }

    fn markup(&self) -> Markup {
        html! {
            h1 { (self.title) }
            @if !self.subtitle.is_empty() { p.soft { (self.subtitle) } }
            @for it in &self.sections { (section(it)) }
        }
    }
}

fn section(section: &Section) -> Markup {
    let needs_card = |block: &Block| {
        !matches!(
            block,
            Block::Verdict { .. } | Block::Banner(..) | Block::Paragraph(_) | Block::Tiles(_)
        )
    };
    html! {
        @if section.title.is_empty() {
            @for it in &section.blocks {
                @if needs_card(it) { div.card { (block(it)) } } @else { (block(it)) }
            }
        } @else {
            section {
                h2 {
                    (section.title)
                    @if let Some((tone, word)) = section.verdict {
                        " " span.badge.(tone.class()) data-verdict=(word) { (word) }
                    }
                }
                div.card.stack { @for it in &section.blocks { (block(it)) } }
            }
        }
    }
}

fn block(block: &Block) -> Markup {
    html! {
        @match block {
            Block::Verdict { tone, word, sentence } => div.verdict.(tone.class()) {
                span.mark aria-hidden="true" { (tone.glyph()) }
                div { @if !word.is_empty() { strong { (word) } } p.lead { (sentence) } }
            },
            Block::Banner(tone, text) => p.banner.(tone.class()) { (text) },
            Block::Paragraph(text) => p { (line(text)) },
            Block::List(points) => ul.rows { @for point in points { li { (line(point)) } } },
            Block::Facts(facts) => dl.facts { @for (label, value) in &facts.0 {
                @if !label.is_empty() { dt { (label) } }
                dd { (line(value)) }
            } },
            Block::Table(it) => (table(it)),
            Block::Items(items) => ul.rows { @for it in items { li { (item(it)) } } },
            Block::Checks(checks) => table { tbody {
                @for CheckRow { tone, mark, label, detail } in checks { tr {
                    td { span.badge.(tone.class()) { (mark) } }
                    th scope="row" { (label) }
                    td { (detail) }
                } }
            } },
            Block::Tiles(tiles) => div.tiles { @for (label, value) in tiles {
                div.card { strong { (value) } span.soft { (label) } }
            } },
            Block::Code(code) => p { code { (code) } },
            Block::Chart(chart) => (chart.markup()),
        }
    }
}

fn table(Table { head, text_columns, rows, details }: &Table) -> Markup {
    html! {
        div.scroll tabindex="0" { table {
            thead { tr { @for (column, cell) in head.iter().enumerate() {
                th.number[column >= *text_columns] scope="col" { (cell) }
            } } }
            tbody { @for (position, row) in rows.iter().enumerate() {
                tr { @for (column, cell) in row.iter().enumerate() {
                    td.number[column >= *text_columns] { (line(cell)) }
                } }
                @if let Some(detail) = details.get(position) {
                    tr.opens { td colspan=(head.len()) { (item(detail)) } }
                }
            } }
        } }
    }
}

fn item(item: &Item) -> Markup {
    let blocks = html! { @for it in &item.blocks { (block(it)) } };
    html! {
        @if item.is_folded {
            details { summary { (line(&item.heading)) } (blocks) }
        } @else {
            h3 { (line(&item.heading)) } (blocks)
        }
    }
}

fn line(line: &Line) -> Markup {
    html! {
        @for (look, text) in &line.0 {
            @match look {
                Look::Plain => (text),
                Look::Strong => strong { (text) },
                Look::Soft => span.soft { (text) },
                Look::Code => code { (text) },
                Look::Badge(tone) => span.badge.(tone.class()) { (text) },
                Look::Link(url) => a href=(url) rel="noreferrer" { (text) },
            }
        }
    }
}
