//! Lists as people type them or spreadsheets save them.
//!
//! Commas, semicolons, tabs, bars or spaces part the fields. Empty rows and `#` comments are
//! skipped, and so are titles above the data. A header may name the columns in any order.

use std::path::Path;

use anyhow::{Context, ensure};

use crate::{input, output};

const DELIMITERS: [u8; 5] = *b",;\t| ";
const MAX_MIB: u64 = 64;
/// The delimiter is chosen on this many rows.
const SAMPLE: usize = 200;

pub(crate) struct Column {
    /// What a header may call it, in lower case and without spaces or punctuation.
    pub(crate) names: &'static [&'static str],
    /// Whether a value could be this column's.
    pub(crate) fits: fn(&str) -> bool,
}

#[derive(Debug, PartialEq, Eq)]
pub(crate) struct Row<const N: usize> {
    pub(crate) line: usize,
    /// In the order of the columns. A missing field is empty, and any field may be wrong.
    pub(crate) fields: [String; N],
}

struct Record {
    line: usize,
    cells: Vec<String>,
}

/// The rows of a list. A file without any is an error.
pub(crate) fn read<const N: usize>(
    path: &Path,
    columns: &[Column; N],
) -> anyhow::Result<Vec<Row<N>>> {
    let file = ListFile::open(path)?;
    let table = file.table(columns)?;
    file.note_titles(&table.titles);
    Ok(table.rows)
}

/// A list as it was read for some columns.
pub(crate) struct Table<const N: usize> {
    pub(crate) rows: Vec<Row<N>>,
    /// The lines that were taken as titles.
    pub(crate) titles: Vec<usize>,
    has_header: bool,
}

/// The text of a list. It is read once, since it may come from a pipe.
pub(crate) struct ListFile<'a> {
    path: &'a Path,
    text: String,
}

impl<'a> ListFile<'a> {
    pub(crate) fn open(path: &'a Path) -> anyhow::Result<Self> {
        Ok(Self { path, text: input::text(path, MAX_MIB)? })
    }

    /// A file without rows is an error.
    pub(crate) fn table<const N: usize>(&self, columns: &[Column; N]) -> anyhow::Result<Table<N>> {
        let table = self.parse(columns)?;
        let names: Vec<_> =
            columns.iter().filter_map(|column| column.names.first().copied()).collect();
        ensure!(
            !table.rows.is_empty(),
            "{} has no rows of the form {}",
            self.path.display(),
            names.join(",")
        );
        Ok(table)
    }

    /// The cells of a column that counts only if a header names it.
    pub(crate) fn named_column(&self, column: Column) -> anyhow::Result<Vec<Row<1>>> {
        let table = self.parse(&[column])?;
        Ok(if table.has_header { table.rows } else { Vec::new() })
    }

    fn parse<const N: usize>(&self, columns: &[Column; N]) -> anyhow::Result<Table<N>> {
        parse(&self.text, columns).with_context(|| format!("cannot read {}", self.path.display()))
    }

    pub(crate) fn note_titles(&self, titles: &[usize]) {
        let path = self.path.display();
        for line in titles {
            output::note(&format!("note: line {line} of {path} is taken as a title"));
        }
    }
}

fn parse<const N: usize>(text: &str, columns: &[Column; N]) -> csv::Result<Table<N>> {
    let values = |record: &Record| {
        columns.iter().filter(|column| record.cells.iter().any(|cell| (column.fits)(cell))).count()
    };
    let yield_of = |delimiter: &u8| -> usize {
        records(text, *delimiter).take(SAMPLE).flatten().map(|record| values(&record)).sum()
    };
    let delimiter = DELIMITERS.into_iter().rev().max_by_key(yield_of).unwrap_or(b',');
    let mut records = records(text, delimiter).collect::<csv::Result<Vec<_>>>()?;

    let mut above_data = records.iter().take_while(|record| values(record) < N).enumerate();
    let header =
        above_data.find_map(|(index, record)| Some((index, positions_in(record, columns)?)));
    let titles = match header {
        Some((index, _)) => index,
        None => records.iter().take_while(|record| values(record) == 0).count(),
    };
    let titles = records.drain(..titles).map(|record| record.line).collect();
    records.retain(|record| positions_in(record, columns).is_none());
    let indent = |record: &Record| record.cells.iter().take_while(|cell| cell.is_empty()).count();
    let margin = records.iter().map(indent).min().unwrap_or_default();
    let positions = header.map_or_else(
        || std::array::from_fn(|index| Some(margin + index)),
        |(_, positions)| positions,
    );
    let row = |Record { line, cells }| Row {
        line,
        fields: positions.map(|position| {
            position.and_then(|position| cells.get(position).cloned()).unwrap_or_default()
        }),
    };
    Ok(Table { rows: records.into_iter().map(row).collect(), titles, has_header: header.is_some() })
}

/// Where each column stands, if this record is a header: one that names over half of them.
fn positions_in<const N: usize>(
    record: &Record,
    columns: &[Column; N],
) -> Option<[Option<usize>; N]> {
    let plain = |cell: &String| cell.to_lowercase().replace(|c: char| !c.is_alphanumeric(), "");
    let cells: Vec<String> = record.cells.iter().map(plain).collect();
    // An earlier name is the better one: `auction_id` goes before `id`.
    let position = |column: &Column| {
        column.names.iter().find_map(|name| cells.iter().position(|cell| cell == name))
    };
    let positions = columns.each_ref().map(position);
    (positions.iter().flatten().count() * 2 > N).then_some(positions)
}

/// The records that hold anything.
fn records(text: &str, delimiter: u8) -> impl Iterator<Item = csv::Result<Record>> {
    let mut builder = csv::ReaderBuilder::new();
    builder.delimiter(delimiter).has_headers(false).flexible(true).comment(Some(b'#'));
    let mut reader = builder.from_reader(text.as_bytes());
    let line_end = if text.contains('\n') { '\n' } else { '\r' };
    let mut record = csv::StringRecord::new();
    let mut line = 1;
    let mut counted = 0;
    let next = move || match reader.read_record(&mut record) {
        Ok(false) => None,
        Err(error) => Some(Err(error)),
        Ok(true) => {
            // The reader's own line numbers are those of the blank lines before a record.
            let end = usize::try_from(reader.position().byte()).unwrap_or(text.len());
            let passed = text.get(counted..end).unwrap_or_default().trim_end_matches(['\r', '\n']);
            line += passed.matches(line_end).count();
            counted += passed.len();
            let cells = record.iter().map(tidy).take_while(|cell| !cell.starts_with('#'));
            let cells = cells.filter(|cell| delimiter != b' ' || !cell.is_empty());
            Some(Ok(Record { line, cells: cells.map(str::to_owned).collect() }))
        }
    };
    let is_blank = |record: &Record| record.cells.iter().all(String::is_empty);
    std::iter::from_fn(next).filter(move |record| !record.as_ref().is_ok_and(is_blank))
}

/// A cell without a trailing comment, or the spaces and quotes that copying leaves around it.
fn tidy(cell: &str) -> &str {
    let is_padding =
        |c: char| c.is_whitespace() || matches!(c, '"' | '\'' | '\u{200b}' | '\u{feff}' | '\u{1a}');
    let cell = cell.trim_matches(is_padding);
    let cell = cell.split_once(" #").map_or(cell, |(value, _)| value.trim_matches(is_padding));
    // Data frames write a column of whole numbers this way once it has a gap.
    cell.strip_suffix(".0").filter(|whole| whole.parse::<u64>().is_ok()).unwrap_or(cell)
}

#[cfg(test)]
mod tests {
    use super::*;

    const COLUMNS: [Column; 2] = [
        Column { names: &["network", "chain"], fits: |cell| ["base", "bnb"].contains(&cell) },
        Column { names: &["auctionid", "id"], fits: |cell| cell.parse::<u64>().is_ok() },
    ];

    fn rows(text: &str) -> Vec<[String; 2]> {
        parse(text, &COLUMNS).unwrap().rows.into_iter().map(|row| row.fields).collect()
    }

    #[test]
    fn every_way_of_saving_a_list_gives_the_same_rows() {
        for text in [
            "base,1\nbnb,2\n",
            "base;1\r\nbnb;2",
            "base,1.0\nbnb,2.0\n",
            "base\t1\rbnb\t2\r",
            "base   1\n  bnb 2 # the second\n",
            "sep=;\nbase;1;a, b, c\n;;\nbnb;2;d, e\n",
            "# a \"comment\n\"base\", \"1\"\n\n  # another\nbnb , 2 # the second\n",
            "My auctions,2026\n,,\nID,Auction ID,Chain\n7,1,base\n8,2,bnb\n",
            "Kette,Nummer\n,base,1\n,bnb,2\n",
            "network,id\nbase,1\nnetwork,id\nbnb,2\n",
        ] {
            assert_eq!(rows(text), [["base", "1"], ["bnb", "2"]], "{text:?}");
        }
    }

    #[test]
    fn a_faulty_row_is_kept_with_its_line() {
        let Table { rows, titles, .. } =
            parse("Title\r\n\r\nbsae,1\r\n# note\r\n\r\nbnb\r\nx,y", &COLUMNS).unwrap();
        let row = |line, fields: [&str; 2]| Row { line, fields: fields.map(str::to_owned) };
        assert_eq!(rows, [row(3, ["bsae", "1"]), row(6, ["bnb", ""]), row(7, ["x", "y"])]);
        assert_eq!(titles, [1]);
    }
}
