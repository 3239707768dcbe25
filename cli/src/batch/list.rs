//! The subjects of a batch, from the file that lists them.

use std::collections::BTreeMap;
use std::path::Path;

use cowitness_core::Network;
use cowitness_core::audit::Scope;
use cowitness_core::certify::Subject;
use cowitness_core::runs::batch::List;

use crate::list_file::{Column, ListFile, Row};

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
/// The column in which `audit --owner --csv` names its wallet. A subject fits too, so that the
/// header is looked for above the same rows.
const WALLET: Column = Column {
    names: &["auditedwallet"],
    fits: |cell| Scope::owner(cell).is_ok() || (SUBJECT.fits)(cell),
};

/// `default` is for rows that name no network.
pub(super) fn read(path: &Path, default: Option<Network>) -> anyhow::Result<List> {
    let file = ListFile::open(path)?;
    let mut table = file.table(&[NETWORK, SUBJECT])?;
    // Without a column of networks, the subjects may stand anywhere that a header says.
    if !table.rows.iter().any(names_network) {
        let alone = file.table(&[SUBJECT])?;
        let widen =
            |Row { line, fields: [subject] }| Row { line, fields: [String::new(), subject] };
        table.rows = alone.rows.into_iter().map(widen).collect();
        table.titles = alone.titles;
    }
    file.note_titles(&table.titles);
    let wallets: BTreeMap<_, _> = file
        .named_column(WALLET)?
        .into_iter()
        .map(|Row { line, fields: [cell] }| (line, cell))
        .collect();

    let mut list = List::default();
    for Row { line, fields: [first, second] } in table.rows {
        match (subject(&first, &second, default), scope(wallets.get(&line))) {
            (Ok(subject), Ok(scope)) => list.add(line, subject, scope),
            (Err(error), _) | (_, Err(error)) => list.add_unusable(line, error),
        }
    }
    Ok(list)
}

/// Whether a row has a network, even a misspelt one, before its subject.
fn names_network(Row { fields: [network, subject], .. }: &Row<2>) -> bool {
    let is_word = network.starts_with(char::is_alphabetic) && !(SUBJECT.fits)(network);
    (NETWORK.fits)(network) || (is_word && (SUBJECT.fits)(subject))
}

/// The subject of a row, whose network may come first, second or not at all.
fn subject(first: &str, second: &str, default: Option<Network>) -> Result<Subject, String> {
    if !(SUBJECT.fits)(first) || (SUBJECT.fits)(second) {
        parse(first, second, default)
    } else if (NETWORK.fits)(second) {
        parse(second, first, default)
    } else {
        parse("", first, default)
    }
}

fn scope(wallet: Option<&String>) -> Result<Scope, String> {
    match wallet.filter(|cell| !cell.is_empty()) {
        Some(cell) => Scope::owner(cell).map_err(|error| format!("in audited_wallet, {error}")),
        None => Ok(Scope::Everything),
    }
}

fn parse(network: &str, subject: &str, default: Option<Network>) -> Result<Subject, String> {
    // An unknown name is repeated in the message, and a misplaced URL may hold a key.
    if network.contains("://") {
        return Err("the network is a URL; name the chain, such as base".to_owned());
    }
    let named = (!network.is_empty())
        .then(|| network.parse::<Network>())
        .transpose()
        .map_err(|error| error.to_string())?;
    let on_chain = |subject: Subject| subject.on(named.or(subject.network()).or(default));
    subject.parse().and_then(on_chain).map_err(|error| error.to_string())
}
