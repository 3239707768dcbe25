//! The subjects of a batch, from the file that lists them.

use std::collections::BTreeMap;
use std::path::Path;

use cowitness_core::Network;
use cowitness_core::certify::Subject;

use crate::list_file::{self, Column, Row};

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

/// One subject, however often the file repeats it.
pub(super) struct Item {
    pub(super) lines: Vec<usize>,
    pub(super) subject: Result<Subject, String>,
}

/// `default` is for rows that name no network.
pub(super) fn read(path: &Path, default: Option<Network>) -> anyhow::Result<Vec<Item>> {
    let names_network = |cell: &str| cell.starts_with(char::is_alphabetic) || (NETWORK.fits)(cell);
    let (mut rows, mut titles) = list_file::read_quietly(path, &[NETWORK, SUBJECT])?;
    // Without a column of networks, the subjects may stand anywhere that a header says.
    if !rows.iter().any(|Row { fields: [network, subject], .. }| {
        names_network(network) && (SUBJECT.fits)(subject) && !(SUBJECT.fits)(network)
    }) && !rows.iter().any(|Row { fields: [network, _], .. }| (NETWORK.fits)(network))
    {
        let (alone, above) = list_file::read_quietly(path, &[SUBJECT])?;
        let widen =
            |Row { line, fields: [subject] }| Row { line, fields: [String::new(), subject] };
        (rows, titles) = (alone.into_iter().map(widen).collect(), above);
    }
    list_file::note_titles(path, &titles);

    let (mut items, mut positions) = (Vec::<Item>::new(), BTreeMap::new());
    for Row { line, fields: [network, subject] } in rows {
        let subject = match (SUBJECT.fits)(&network) && !(SUBJECT.fits)(&subject) {
            true if (NETWORK.fits)(&subject) => parse(&subject, &network, default),
            true => parse("", &network, default),
            false => parse(&network, &subject, default),
        };
        let position = subject
            .as_ref()
            .map_or(items.len(), |subject| *positions.entry(*subject).or_insert(items.len()));
        match items.get_mut(position) {
            Some(item) => item.lines.push(line),
            None => items.push(Item { lines: vec![line], subject }),
        }
    }
    Ok(items)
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
