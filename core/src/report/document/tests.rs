//! Both renderers, on documents small enough to read.

use super::*;
use crate::report::Terminal;

fn every_block(text: &str) -> Document {
    let own = || text.to_owned();
    let line =
        || Line::from(text).strong(text).soft(text).code(text).link(text, "?tx=1".to_owned());
    let mut facts = Facts::default();
    facts.add(text, line());
    let series = vec![Series { name: own(), color: Color::Blue, values: vec![1.0] }];
    let blocks = [
        Block::verdict(Tone::Good, text, text),
        Block::warning(text),
        Block::paragraph(line().badge(Tone::Bad, text)),
        Block::list([line()]),
        Block::Facts(facts),
        Block::table([text], 1, [vec![line()]]),
        Block::items([Item::new(line(), [Block::Code(own())])]),
        Block::Checks(vec![CheckRow { tone: Tone::Info, mark: "OK", label: own(), detail: own() }]),
        Block::Tiles(vec![(own(), own())]),
        Block::Chart(Chart::Lines {
            title: own(),
            series,
            unit: |it| it.to_string(),
            ends: [own(), own()],
        }),
    ];
    Document::new(text, text).with(Section::new(text, blocks))
}

#[test]
fn outside_text_stays_text_in_every_block() {
    let document = every_block("\"><img src=x>\u{1b}[2J\u{202e}");
    assert!(!document.to_html().contains("<img"));
    assert!(!document.to_text(Terminal::default()).contains(['\u{1b}', '\u{202e}']));
    assert!(document.to_text(Terminal { ascii: true, ..Terminal::default() }).is_ascii());
}

#[test]
fn text_is_aligned_and_leaves_out_what_is_empty_or_folded() {
    let mut facts = Facts::default();
    facts.add("Sold", "1 WETH");
    facts.add_below("at once");
    facts.add("Receiver", None::<String>);
    let table = Block::table(["pair", "trades"], 1, [vec!["WETH/USDC", "7"], vec!["A/B", "120"]]);
    let evidence = Block::items([Item::new("Evidence", [Block::note("a hash")]).folded()]);
    let document = Document::new("Order", "")
        .with(Section::new("Terms", [Block::Facts(facts), table]))
        .with(Section::new("Nothing", [Block::Facts(Facts::default())]))
        .with(Section::new("Sources", [evidence]));
    let expected = "Order\n\nTerms\n  Sold : 1 WETH\n         at once\n\n  \
        pair       trades\n  WETH/USDC       7\n  A/B           120\n";
    assert_eq!(document.to_text(Terminal::default()), expected);
    let html = document.to_html_fragment();
    assert!(html.contains("<summary>Evidence</summary>") && !html.contains("Nothing"));
}

#[test]
fn a_style_carries_on_after_a_line_is_wrapped() {
    let line = Line::from("é".repeat(24)).plain(" ").strong("bold and still bold");
    let document = Document::default().with(Section::untitled([Block::list([line])]));
    let text = document.to_text(Terminal { color: true, ascii: false, width: Some(32) });
    assert!(
        text.ends_with("é \u{1b}[1mbold\u{1b}[0m\n  \u{1b}[1mand still bold\u{1b}[0m\n"),
        "{text:?}"
    );
}

#[test]
fn a_loss_is_drawn_on_the_other_side_of_zero() {
    let bar = |value| Bar { color: Color::Blue, value, label: String::new() };
    let groups = vec![("day".to_owned(), [Some(-1.0), Some(3.0), None].map(bar).into())];
    let chart = Chart::Bars { title: String::new(), legend: Vec::new(), groups, reference: None };
    let svg = chart.markup().into_string();
    assert!(svg.contains(r#"x="0.0" y="1" width="25.0""#), "{svg}");
    assert!(svg.contains(r#"x="25.0" y="1" width="75.0""#));
    assert_eq!(svg.matches("<rect").count(), 2);
}
