//! The subjects of a batch, from the file that lists them. Each gets a row or an error.

use std::path::Path;

use cowitness_core::Network;
use cowitness_core::audit::Scope;
use cowitness_core::certify::Subject;
use cowitness_core::runs::batch::List;

use crate::list_file::{Column, ListFile, Record, words};

const NETWORK: Column = Column {
    names: &["network", "chain", "chainid", "net", "blockchain"],
    fits: |cell| cell.parse::<Network>().is_ok(),
};
const SUBJECT: Column = Column {
    names: &[
        "txhash",
        "transactionhash",
        "txnhash",
        "hash",
        "tx",
        "transaction",
        "subject",
        "orderuid",
        "uid",
        "order",
        "orderid",
        "link",
        "url",
    ],
    fits: |cell| cell.parse::<Subject>().is_ok(),
};
/// The column in which `audit --owner --csv` names its wallet.
const WALLET: Column =
    Column { names: &["auditedwallet"], fits: |cell| Scope::owner(cell).is_ok() };
/// A column whose heading holds one of these has 32-byte values that are not transactions.
const OTHER_HASHES: [&str; 7] = ["block", "appdata", "topic", "salt", "sha256", "pool", "file"];

/// `default` is for rows that name no network.
pub(super) fn read(path: &Path, default: Option<Network>) -> anyhow::Result<List> {
    let file = ListFile::open(path, &[NETWORK, SUBJECT], resembles_subject)?;
    let mut list = List::default();
    let mut rows = 0;
    let titles = each_row(&file, default, |line, task| {
        rows += 1;
        match task {
            Ok((subject, scope)) => list.add(line, subject, scope),
            Err(error) => list.add_unusable(line, error),
        }
    })?;
    file.conclude(rows, &titles, "network,txhash").map(|()| list)
}

/// Shows `visit` each row with its line, and gives the lines that were taken as titles.
fn each_row(
    file: &ListFile,
    default: Option<Network>,
    mut visit: impl FnMut(usize, Result<(Subject, Scope), String>),
) -> anyhow::Result<Vec<usize>> {
    let first_line = first_line(file);
    let mut titles = Vec::new();
    let mut header: Option<Header> = None;
    for record in file.records() {
        let record = record?;
        let is_first = Some(record.line) == first_line;
        if first_line.is_none_or(|first| record.line < first) {
            titles.push(record.line);
        } else if let Some(new) =
            Header::of(&record).filter(|new| is_first || new.starts_table(header.as_ref()))
        {
            header = Some(new);
        } else {
            let row = Row { cells: &record.cells, header: header.as_ref() };
            row.tasks(default).into_iter().for_each(|task| visit(record.line, task));
        }
    }
    Ok(titles)
}

/// The line of the header, or else of the first row. Whatever stands above it is a title.
fn first_line(file: &ListFile) -> Option<usize> {
    let mut first_faulty = None;
    for record in file.records().flatten() {
        if holds_subject(&record) {
            return first_faulty.or(Some(record.line));
        }
        if Header::of(&record).is_some() {
            return Some(record.line);
        }
        let first_cell = record.cells.iter().find(|cell| !cell.is_empty());
        let starts_as_hash = first_cell.is_some_and(|cell| cell.to_lowercase().starts_with("0x"));
        if starts_as_hash || record.cells.iter().any(|cell| (NETWORK.fits)(cell)) {
            first_faulty.get_or_insert(record.line);
        }
    }
    first_faulty
}

fn holds_subject(record: &Record) -> bool {
    record.cells.iter().flat_map(|cell| words(cell)).any(resembles_subject)
}

/// Whether a word is a subject, or a mistyped one: it has a run of mostly hex digits that is longer
/// than an address and shorter than a signature.
fn resembles_subject(word: &str) -> bool {
    let is_nearly_hex = |run: &str| {
        let digits = run.bytes().filter(u8::is_ascii_hexdigit).count();
        (48..=128).contains(&run.len()) && digits * 4 >= run.len() * 3
    };
    word.len() >= 48
        && (word.split(|c: char| !c.is_ascii_alphanumeric()).any(is_nearly_hex)
            || (SUBJECT.fits)(word))
}

/// A record that names a column of subjects, and holds none.
struct Header {
    headings: Vec<String>,
    subject: usize,
    network: Option<usize>,
    wallet: Option<usize>,
}

impl Header {
    fn of(record: &Record) -> Option<Self> {
        if holds_subject(record) {
            return None;
        }
        let headings = record.headings();
        Some(Self {
            subject: SUBJECT.position(&headings)?,
            network: NETWORK.position(&headings),
            wallet: WALLET.position(&headings),
            headings,
        })
    }

    /// Whether it heads a further table, and is no row that happens to say `LINK` or `Order`.
    fn starts_table(&self, current: Option<&Self>) -> bool {
        self.network.is_some() || current.is_some_and(|it| it.headings == self.headings)
    }

    fn has_other_hashes(&self, position: usize) -> bool {
        let heading = self.headings.get(position);
        heading.is_some_and(|heading| OTHER_HASHES.iter().any(|word| heading.contains(word)))
    }
}

/// The cells of one line, under the header if there is one.
struct Row<'a> {
    cells: &'a [String],
    header: Option<&'a Header>,
}

impl<'a> Row<'a> {
    fn cell(&self, position: usize) -> Option<&'a str> {
        self.cells.get(position).map(String::as_str).filter(|cell| !cell.is_empty())
    }

    /// A task or an error for each subject of the line, and an error if it has none.
    fn tasks(&self, default: Option<Network>) -> Vec<Result<(Subject, Scope), String>> {
        let mut texts = self.subjects();
        if texts.is_empty() {
            texts.push(self.likeliest_subject());
        }
        let network = texts.first().and_then(|(position, _)| self.network(*position));
        let mut subjects: Vec<Result<Subject, String>> = Vec::new();
        for (_, text) in texts {
            let subject = parse(network, text, default);
            let same = |earlier: &&mut Subject| {
                subject.as_ref().is_ok_and(|subject| self.repeats(subject, earlier))
            };
            match subjects.iter_mut().flatten().find(same) {
                // A link beside a hash may add the chain.
                Some(earlier) => {
                    let linked = subject.ok().and_then(|subject| subject.network());
                    *earlier = earlier.on(linked).unwrap_or(*earlier);
                }
                None => subjects.push(subject),
            }
        }
        subjects.into_iter().map(|subject| Ok((subject?, self.scope()?))).collect()
    }

    /// Whether a subject says again what an earlier one of its line said. In a table, a uid beside a
    /// hash is an order of that transaction.
    fn repeats(&self, subject: &Subject, earlier: &Subject) -> bool {
        let is_detail = subject.order().is_some() && earlier.order().is_none();
        (subject.order() == earlier.order() && subject.tx_hash() == earlier.tx_hash())
            || (self.header.is_some() && is_detail)
    }

    /// Each word that resembles a subject, with its cell's position. Under a header, those of its
    /// column come first, and of another column only a cell that holds nothing else counts.
    fn subjects(&self) -> Vec<(usize, &'a str)> {
        let mut found = Vec::new();
        for (position, cell) in self.cells.iter().enumerate() {
            let is_aside = self.header.is_some_and(|header| {
                position != header.subject
                    && (header.has_other_hashes(position) || !words(cell).all(resembles_subject))
            });
            if !is_aside {
                found.extend(
                    words(cell).filter(|it| resembles_subject(it)).map(|it| (position, it)),
                );
            }
        }
        found.sort_by_key(|(position, _)| self.header.is_none_or(|it| it.subject != *position));
        // A faulty subject is an error, even if another column has a sound one.
        if let Some(position) = self.header.map(|header| header.subject)
            && let Some(cell) = self.cell(position).filter(|cell| cell.starts_with("0x"))
            && found.first().is_none_or(|(first, _)| *first != position)
        {
            found.insert(0, (position, cell));
        }
        found
    }

    /// Where a line without a subject should have had one, so that the error says what is wrong.
    fn likeliest_subject(&self) -> (usize, &'a str) {
        let is_other = |cell: &String| !cell.is_empty() && !(NETWORK.fits)(cell);
        let position = match self.header {
            Some(header) => header.subject,
            None => (self.cells.iter().position(|cell| cell.starts_with("0x")))
                .or_else(|| self.cells.iter().position(is_other))
                .unwrap_or(self.cells.len()),
        };
        (position, self.cell(position).unwrap_or(""))
    }

    /// The cell that names the network of the subject at `position`. It may be misspelt.
    fn network(&self, position: usize) -> Option<&'a str> {
        if let Some(header) = self.header {
            return self.cell(header.network?);
        }
        let before: Vec<_> = (0..position).filter_map(|position| self.cell(position)).collect();
        let after = self.cell(position + 1).filter(|cell| (NETWORK.fits)(cell));
        let is_name = |cell: &&str| cell.starts_with(char::is_alphabetic);
        match before.as_slice() {
            [only] if (NETWORK.fits)(only) => Some(*only),
            [only] if after.is_none() && is_name(only) && !only.contains(' ') => Some(*only),
            _ => before.into_iter().filter(is_name).rfind(|cell| (NETWORK.fits)(cell)).or(after),
        }
    }

    fn scope(&self) -> Result<Scope, String> {
        match self.header.and_then(|header| self.cell(header.wallet?)) {
            Some(cell) => Scope::owner(cell).map_err(|error| format!("in audited_wallet, {error}")),
            None => Ok(Scope::Everything),
        }
    }
}

fn parse(
    network: Option<&str>,
    subject: &str,
    default: Option<Network>,
) -> Result<Subject, String> {
    // An unknown name is repeated in the message, and a misplaced URL may hold a key.
    if network.is_some_and(|network| network.contains("://")) {
        return Err("the network is a URL; name the chain, such as base".to_owned());
    }
    let named =
        network.map(str::parse::<Network>).transpose().map_err(|error| error.to_string())?;
    let on_chain = |subject: Subject| subject.on(named.or(subject.network()).or(default));
    subject.parse().and_then(on_chain).map_err(|error| error.to_string())
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Each row as `line:network:digit`, or `line:error`. `$A` and `$B` are hashes, `$U` a uid.
    fn rows(list: &str) -> anyhow::Result<String> {
        let long = |digit: &str, length| format!("0x{}", digit.repeat(length));
        let list = (list.replace("$A", &long("a", 64)).replace("$B", &long("b", 64)))
            .replace("$U", &long("c", 112))
            .replace("$SHORT", &long("d", 63));
        let file = ListFile::of("list".to_owned(), &list, &[NETWORK, SUBJECT], resembles_subject)?;
        let mut rows = Vec::new();
        each_row(&file, None, |line, task| {
            let text = task.map_or("error".to_owned(), |(subject, _)| {
                let id = subject.tx_hash().or(subject.order().map(|uid| uid.to_string())).unwrap();
                let network = subject.network().map_or(String::new(), |it| it.to_string());
                format!("{network}:{}", &id[2..3])
            });
            rows.push(format!("{line}:{text}"));
        })?;
        Ok(rows.join(" "))
    }

    #[test]
    fn no_cell_beside_a_hash_makes_its_row_vanish() {
        for list in [
            "hash,asset\n$A,URL\n$B,Tx\n",
            "tx;kind;\n$A;order;\n$B;link;\n;;\n",
            "#\tnote\ttx\n#1\t#promo\t$A\n#2\t#REF!\t$B\n",
            "label,tx\n#DIV/0!,$A\n#NAME?,$B\n",
            "tx,block_hash,order_uid,note\n$A,$B,$U,replaces $B\n$B,$A,,\n",
            "Q3 trades\n2026-07-01,first,$A\n2026-07-02,second one,$B # late\n",
        ] {
            assert_eq!(rows(list).unwrap(), "2::a 3::b", "{list:?}");
        }
    }

    #[test]
    fn every_subject_of_a_line_gets_a_row() {
        for (list, expected) in [
            ("$A $B $U", "1::a 1::b 1::c"),
            ("[\"$A\", \"$B\"]", "1::a 1::b"),
            ("base,$A,$SHORT,$B", "1:base:a 1:error 1:base:b"),
            ("tx,refund\n$A,$B", "2::a 2::b"),
            ("tx_hash,order_uid\n,$U\n0x12,$U", "2::c 3:error 3::c"),
            ("$A,https://basescan.org/tx/$A", "1:base:a"),
            ("$A\ntx,chain\n$B,gnosis", "1::a 3:gnosis:b"),
        ] {
            assert_eq!(rows(list).unwrap(), expected, "{list:?}");
        }
    }

    #[test]
    fn a_faulty_row_is_an_error_wherever_it_stands() {
        for (list, expected) in [
            ("Title\n$SHORT\n$A", "2:error 3::a"),
            ("0xaaaa…aaaa\n$A", "1:error 2::a"),
            ("$SHORT\ntx\n$A", "1:error 2:error 3::a"),
            ("tx,token\n$A,USDC\n,LINK\n#N/A,DAI", "2::a 3:error 4:error"),
            ("bsae,$A\nbase,\n#base,$B", "1:error 2:error"),
        ] {
            assert_eq!(rows(list).unwrap(), expected, "{list:?}");
        }
    }

    #[test]
    fn a_quote_may_span_lines_but_not_swallow_a_row() {
        assert_eq!(rows("note,tx\n\"one\ntwo\",$A\nx,$B").unwrap(), "2::a 4::b");
        let error = rows("$A,\"12 inch\n$B,3.5\" disk\n").unwrap_err();
        assert!(format!("{error:#}").contains("a quote on line 1"));
    }
}
