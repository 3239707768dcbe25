//! Lists as people type them or spreadsheets save them.
//!
//! Commas, semicolons, tabs, bars or spaces part the fields. Empty rows and `#` comments are
//! skipped, and so are titles above the data. A header may name the columns in any order.

mod records;

use std::path::Path;

use anyhow::{Context, ensure};

use self::records::{DELIMITERS, Text};
pub(crate) use self::records::{Record, words};
use crate::{input, output};

const MAX_MIB: u64 = 64;
/// The delimiter is chosen on this many rows.
const SAMPLE: usize = 200;

pub(crate) struct Column {
    /// What a header may call it, in lower case and without spaces or punctuation. An earlier name
    /// is the better one: `auction_id` goes before `id`.
    pub(crate) names: &'static [&'static str],
    /// Whether a value could be this column's.
    pub(crate) fits: fn(&str) -> bool,
}

impl Column {
    /// Where a header with these [`Record::headings`] names it.
    pub(crate) fn position(&self, headings: &[String]) -> Option<usize> {
        self.names.iter().find_map(|name| headings.iter().position(|heading| heading == name))
    }

    fn is_in(&self, record: &Record) -> bool {
        record.cells.iter().any(|cell| (self.fits)(cell))
    }
}

impl Record {
    /// Its cells as names of columns: in lower case, and without spaces or punctuation.
    pub(crate) fn headings(&self) -> Vec<String> {
        let plain = |cell: &String| cell.to_lowercase().replace(|c: char| !c.is_alphanumeric(), "");
        self.cells.iter().map(plain).collect()
    }
}

/// A list, and the delimiter that suits it. It is read once, since it may come from a pipe.
pub(crate) struct ListFile {
    name: String,
    text: Text,
    delimiter: u8,
    is_entry: fn(&str) -> bool,
}

impl ListFile {
    /// `is_entry` tells a value that the list is a list of, and which must not get lost.
    pub(crate) fn open(
        path: &Path,
        columns: &[Column],
        is_entry: fn(&str) -> bool,
    ) -> anyhow::Result<Self> {
        Self::of(path.display().to_string(), &input::text(path, MAX_MIB)?, columns, is_entry)
    }

    pub(crate) fn of(
        name: String,
        saved: &str,
        columns: &[Column],
        is_entry: fn(&str) -> bool,
    ) -> anyhow::Result<Self> {
        let text = Text::new(saved, is_entry).with_context(|| format!("cannot read {name}"))?;
        let found = |record: Record| {
            let headings = record.headings();
            let is_found = |it: &&Column| it.is_in(&record) || it.position(&headings).is_some();
            columns.iter().filter(is_found).count()
        };
        let yield_of = |delimiter: &u8| -> usize {
            text.records(*delimiter, is_entry).take(SAMPLE).flatten().map(found).sum()
        };
        let delimiter = DELIMITERS.into_iter().rev().max_by_key(yield_of).unwrap_or(b',');
        Ok(Self { name, text, delimiter, is_entry })
    }

    pub(crate) fn records(&self) -> impl Iterator<Item = anyhow::Result<Record>> {
        let records = self.text.records(self.delimiter, self.is_entry);
        records.map(|record| record.with_context(|| format!("cannot read {}", self.name)))
    }

    /// Refuses a list without rows, and otherwise says which lines were passed over.
    pub(crate) fn conclude(&self, rows: usize, titles: &[usize], form: &str) -> anyhow::Result<()> {
        ensure!(rows > 0, "{} has no rows of the form {form}", self.name);
        self.note(titles, "taken as a title");
        self.note(&self.text.commented_out, "skipped as a comment, for starting with #");
        Ok(())
    }

    fn note(&self, lines: &[usize], fate: &str) {
        let name = &self.name;
        match lines {
            [] => {}
            [line] => output::note(&format!("note: line {line} of {name} is {fate}")),
            [first, .., last] => output::note(&format!(
                "note: {} lines of {name}, from line {first} to line {last}, are each {fate}",
                lines.len()
            )),
        }
    }
}

#[derive(Debug, PartialEq, Eq)]
pub(crate) struct Row<const N: usize> {
    pub(crate) line: usize,
    /// In the order of the columns. A missing field is empty, and any field may be wrong.
    pub(crate) fields: [String; N],
}

/// A list as it was read for some columns.
struct Table<const N: usize> {
    rows: Vec<Row<N>>,
    /// The lines that were taken as titles.
    titles: Vec<usize>,
}

/// The rows of a list with fixed columns. A file without any is an error.
pub(crate) fn read<const N: usize>(
    path: &Path,
    columns: &[Column; N],
    is_entry: fn(&str) -> bool,
) -> anyhow::Result<Vec<Row<N>>> {
    let file = ListFile::open(path, columns, is_entry)?;
    let Table { rows, titles } = table(&file, columns)?;
    let names: Vec<_> = columns.iter().filter_map(|column| column.names.first().copied()).collect();
    file.conclude(rows.len(), &titles, &names.join(",")).map(|()| rows)
}

fn table<const N: usize>(file: &ListFile, columns: &[Column; N]) -> anyhow::Result<Table<N>> {
    let values = |record: &Record| columns.iter().filter(|column| column.is_in(record)).count();
    // A header names over half of the columns, and holds no value.
    let header_in = |record: &Record| {
        let headings = record.headings();
        let positions = columns.each_ref().map(|column| column.position(&headings));
        (positions.iter().flatten().count() * 2 > N && values(record) == 0).then_some(positions)
    };
    let mut above_data = file.records().flatten().take_while(|record| values(record) < N);
    let header = above_data.find_map(|record| Some((record.line, header_in(&record)?)));
    let first_line = match header {
        Some((line, _)) => Some(line),
        None => file.records().flatten().find(|record| values(record) > 0).map(|it| it.line),
    };
    let is_title = |record: &Record| first_line.is_none_or(|first| record.line < first);
    let indent = |record: Record| record.cells.iter().take_while(|cell| cell.is_empty()).count();
    let mut positions = header.map(|(_, positions)| positions).unwrap_or_else(|| {
        let margin = file.records().flatten().filter(|it| !is_title(it)).map(indent).min();
        std::array::from_fn(|index| Some(margin? + index))
    });

    let mut table = Table { rows: Vec::new(), titles: Vec::new() };
    for record in file.records() {
        let record = record?;
        if is_title(&record) {
            table.titles.push(record.line);
        } else if let Some(named) = header_in(&record) {
            positions = named;
        } else {
            let cell = |position: Option<usize>| record.cells.get(position?).cloned();
            let fields = positions.map(|position| cell(position).unwrap_or_default());
            table.rows.push(Row { line: record.line, fields });
        }
    }
    Ok(table)
}

#[cfg(test)]
mod tests {
    use super::*;

    const COLUMNS: [Column; 2] = [
        Column { names: &["network", "chain"], fits: |cell| ["base", "bnb"].contains(&cell) },
        Column { names: &["auctionid", "id"], fits: |cell| cell.parse::<u64>().is_ok() },
    ];

    fn parse(text: &str, columns: &[Column; 2]) -> anyhow::Result<Table<2>> {
        table(&ListFile::of("list".to_owned(), text, columns, COLUMNS[1].fits)?, columns)
    }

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
            "network,id\nbase,1\rid,network\r\n2,bnb\n",
            "#,chain,id\n#1,base,1\n#N/A,bnb,2\n#,,\n",
            "chain,id,a,b\nbase,1,\"two\nlines\"\nbnb,2,Chain,ID\n",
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

    #[test]
    fn a_list_past_a_limit_or_with_an_open_quote_is_refused() {
        let refusal = |text: &str| format!("{:#}", parse(text, &COLUMNS).err().unwrap());
        assert!(refusal("\nbase,1,\"a note\nbnb,2\n").contains("a quote on line 2"));
        assert!(refusal(&"a\n".repeat(1_000_001)).contains("over 1,000,000 rows"));
        assert!(refusal(&"1,".repeat(600_000)).contains("line 1 is over 1 MiB"));
    }
}
