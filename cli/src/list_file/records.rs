//! The text of a list as records of cells, without its comments and empty rows.

use anyhow::ensure;

pub(super) const DELIMITERS: [u8; 5] = *b",;\t| ";
const MAX_ROWS: usize = 1_000_000;
const MAX_ROW_MIB: usize = 1;

/// One row of a list, which holds something.
pub(crate) struct Record {
    pub(crate) line: usize,
    pub(crate) cells: Vec<String>,
}

fn is_delimiter(c: char) -> bool {
    u8::try_from(c).is_ok_and(|byte| DELIMITERS.contains(&byte))
}

/// Whether a character holds no data: a delimiter, or what copying leaves around a cell.
fn is_filler(c: char) -> bool {
    is_delimiter(c) || is_padding(c)
}

fn is_padding(c: char) -> bool {
    c.is_whitespace() || matches!(c, '"' | '\'' | '\u{200b}' | '\u{feff}' | '\u{1a}')
}

/// The parts of a cell between spaces and delimiters.
pub(crate) fn words(cell: &str) -> impl Iterator<Item = &str> {
    cell.split(|c: char| is_delimiter(c) || c.is_whitespace()).filter(|word| !word.is_empty())
}

/// Whether a line is a comment. A spreadsheet's cell may also start with `#`: an error such as
/// `#N/A`, a number such as `#12`, or the `#` that heads a column of numbers.
fn is_comment(line: &str) -> bool {
    let Some(text) = line.trim_start_matches(is_padding).strip_prefix('#') else { return false };
    let (first, rest) = text.split_once([',', ';', '\t', '|']).unwrap_or((text, ""));
    let first = first.trim_end_matches(is_padding);
    let is_shouted = first.chars().all(|c| c.is_uppercase() || "0/!?".contains(c));
    let is_error = is_shouted && (first.ends_with(['!', '?']) || ["N/A", "NV"].contains(&first));
    let is_number = first.chars().all(|c| c.is_ascii_digit() || c == '#');
    !is_error && (!is_number || rest.chars().all(is_filler))
}

/// A list whose lines all end in `\n`, and whose comments and empty rows are empty lines.
pub(super) struct Text {
    rows: String,
    /// The lines of the comments that hold what `is_entry` looks for.
    pub(super) commented_out: Vec<usize>,
}

impl Text {
    /// It refuses a list past the limits, before anything is built from its rows.
    pub(super) fn new(saved: &str, is_entry: impl Fn(&str) -> bool) -> anyhow::Result<Self> {
        let mut text = Self { rows: String::new(), commented_out: Vec::new() };
        let mut rows = 0;
        for (line, number) in saved.lines().flat_map(|line| line.split('\r')).zip(1..) {
            ensure!(line.len() <= MAX_ROW_MIB << 20, "line {number} is over {MAX_ROW_MIB} MiB");
            if is_comment(line) {
                if words(line).any(|word| is_entry(word.trim_start_matches('#'))) {
                    text.commented_out.push(number);
                }
            } else if line.contains('"') || !line.chars().all(is_filler) {
                rows += 1;
                ensure!(rows <= MAX_ROWS, "it has over 1,000,000 rows; split it");
                text.rows.push_str(line);
            }
            text.rows.push('\n');
        }
        Ok(text)
    }

    /// The records that hold anything. It is an error if a quote swallows a line with an entry.
    pub(super) fn records(
        &self,
        delimiter: u8,
        is_entry: fn(&str) -> bool,
    ) -> impl Iterator<Item = anyhow::Result<Record>> {
        let mut builder = csv::ReaderBuilder::new();
        builder.delimiter(delimiter).has_headers(false).flexible(true);
        let mut reader = builder.from_reader(self.rows.as_bytes());
        let mut record = csv::StringRecord::new();
        let mut lines_passed = 0;
        let mut start = 0;
        let mut next = move || -> anyhow::Result<Option<Record>> {
            if !reader.read_record(&mut record)? {
                return Ok(None);
            }
            // The reader's own line numbers are those of the blank lines before a record.
            let end = usize::try_from(reader.position().byte())?;
            let passed = self.rows.get(start..end).unwrap_or("");
            let row = passed.trim_start_matches('\n');
            let line = lines_passed + passed.len() - row.len() + 1;
            lines_passed += passed.matches('\n').count();
            start = end;
            ensure!(
                row.trim_end().len() <= MAX_ROW_MIB << 20
                    && !record.iter().any(|cell| swallows_entry(cell, is_entry)),
                "a quote on line {line} takes in the rows below it; close it or remove it"
            );
            Ok(Some(Record { line, cells: cells(&record, delimiter) }))
        };
        let is_blank = |record: &Record| record.cells.iter().all(String::is_empty);
        std::iter::from_fn(move || next().transpose())
            .filter(move |record| !record.as_ref().is_ok_and(is_blank))
    }
}

fn swallows_entry(cell: &str, is_entry: fn(&str) -> bool) -> bool {
    cell.split_once('\n').is_some_and(|(_, below)| words(below).any(is_entry))
}

/// The cells before any comment at the end of the row.
fn cells(record: &csv::StringRecord, delimiter: u8) -> Vec<String> {
    let is_spaced = delimiter == b' ';
    let starts_comment =
        |cell: &str| cell.starts_with("# ") || (is_spaced && cell.starts_with('#'));
    let cells = record.iter().map(tidy).filter(|cell| !is_spaced || !cell.is_empty());
    let cells = cells.enumerate().take_while(|(index, cell)| *index == 0 || !starts_comment(cell));
    cells.map(|(_, cell)| cell.to_owned()).collect()
}

/// A cell without a trailing comment, or the spaces and quotes that copying leaves around it.
fn tidy(cell: &str) -> &str {
    let cell = cell.trim_matches(is_padding);
    let cell = cell.split_once(" #").map_or(cell, |(value, _)| value.trim_matches(is_padding));
    // Data frames write a column of whole numbers this way once it has a gap.
    cell.strip_suffix(".0").filter(|whole| whole.parse::<u64>().is_ok()).unwrap_or(cell)
}
