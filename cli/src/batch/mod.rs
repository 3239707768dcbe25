//! `cowitness batch`.

mod folder;
mod list;

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::pin::pin;

use anyhow::{Context, ensure};
use cowitness_core::Network;
use cowitness_core::audit::{Row, Scope, Tally};
use cowitness_core::certify::{Subject, Verdict, certify};
use cowitness_core::fetch::{Endpoints, Sources};
use futures_util::StreamExt;

use self::folder::{Done, Folder};
use self::list::Item;
use crate::endpoints::EndpointArgs;
use crate::entry::OPERATIONAL;
use crate::output;
use crate::pacing::{self, Pace, PaceArgs};
use crate::signals::interrupt;
use crate::transport::{Transport, block_on};

#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  cowitness batch settlements.csv --out certs
  cowitness batch hashes.txt --network base --out certs --resume

Exit codes: 1 if any row is a VIOLATION, else 3 if any row failed, else 0 (UNCERTAIN included).")]
pub(crate) struct Args {
    /// Rows of `network,subject`, or of subjects alone: hashes, order uids or explorer links
    #[arg(value_name = "FILE")]
    list: PathBuf,
    /// The folder for the certificates, summary.json and summary.csv
    #[arg(long, value_name = "DIR", default_value = "certs")]
    out: PathBuf,
    /// The chain of rows that name none
    #[arg(long, value_name = "NAME")]
    network: Option<Network>,
    /// Keep the rows that an earlier run into this folder finished
    #[arg(long)]
    resume: bool,
    /// Also write each row's bundle, under DIR/bundles
    #[arg(long)]
    bundles: bool,
    /// Print no colours
    #[arg(long)]
    no_color: bool,
    #[command(flatten)]
    pace: PaceArgs,
    /// Nodes by chain, as `base=URL,gnosis=URL`; name a chain twice to add a witness
    #[arg(
        long,
        value_name = "NET=URL,…",
        env = "COWITNESS_RPC_MAP",
        hide_env_values = true,
        help_heading = "Endpoints"
    )]
    rpc_map: Option<String>,
    #[command(flatten)]
    endpoints: EndpointArgs,
}

impl Args {
    fn endpoints(&self) -> anyhow::Result<Endpoints> {
        let mut endpoints = self.endpoints.endpoints();
        let entries = self
            .rpc_map
            .iter()
            .flat_map(|map| map.split(','))
            .filter(|entry| !entry.trim().is_empty());
        for (index, entry) in entries.enumerate() {
            let place =
                || format!("entry {} of --rpc-map is not of the form network=url", index + 1);
            // An unknown name is repeated in the message, so it must not be part of a URL.
            let (name, url) = entry
                .split_once('=')
                .filter(|(name, _)| !name.contains(['/', '?']))
                .with_context(place)?;
            let network = name.parse().context("in --rpc-map")?;
            endpoints.network_rpc_urls.entry(network).or_default().push(url.to_owned());
        }
        ensure!(
            endpoints.rpc_urls.is_empty() || endpoints.network_rpc_urls.is_empty(),
            "--rpc-map cannot be combined with --rpc-url or COWITNESS_RPC_URL; put every node in the map"
        );
        Ok(endpoints)
    }
}

pub(crate) fn run(args: &Args) -> anyhow::Result<u8> {
    let endpoints = args.endpoints()?;
    let transport = Transport::over(Sources::new(&endpoints)?, &args.endpoints)?.patient();
    let items = list::read(&args.list, args.network)?;
    let (mut folder, mut done) = Folder::open(&args.out, args.resume)?;
    let is_open = |(_, subject): &(usize, Subject)| !done.contains_key(subject);
    let usable =
        items.iter().filter_map(|item| Some((*item.lines.first()?, *item.subject.as_ref().ok()?)));
    let open: Vec<_> = usable.filter(is_open).collect();
    output::print(&opening(&items, open.len()))?;

    let work =
        certify_all(args, &transport, args.pace.pace(&endpoints), open, &mut folder, &mut done);
    let outcome = block_on(work)?;
    let is_whole =
        items.iter().flat_map(|item| &item.subject).all(|subject| done.contains_key(subject));
    let mut finished = |item: &Item| {
        let failed =
            |subject, error: &str| Done { file: None, row: Row::failed(subject, error.to_owned()) };
        match &item.subject {
            Ok(subject) => done
                .remove(subject)
                .unwrap_or_else(|| failed(Some(*subject), "the run ended before this row")),
            Err(error) => failed(None, error),
        }
    };
    let rows: Vec<(&Item, Done)> = items.iter().map(|item| (item, finished(item))).collect();
    let mut tally = Tally::default();
    rows.iter().for_each(|(_, done)| tally.add(&done.row));
    output::print(&format!("\n{}", tally.to_text(output::terminal(args.no_color))))?;
    if !is_whole {
        output::note("the run ended early; add --resume to the same command to go on");
    }
    outcome.and(folder.summarize(&rows, &tally, is_whole))?;
    output::print(&format!(
        "\nThe certificates, summary.json and summary.csv are in {}\n",
        args.out.display()
    ))?;
    Ok(match (tally.count(Verdict::Violation), tally.errors()) {
        (0, 0) => 0,
        (0, _) => OPERATIONAL,
        _ => 1,
    })
}

/// The number of rows, and what is wrong with those that cannot be used.
fn opening(items: &[Item], open: usize) -> String {
    let rows: usize = items.iter().map(|item| item.lines.len()).sum();
    let unusable: Vec<_> = items
        .iter()
        .filter_map(|item| {
            Some(format!("line {}: ERROR {}\n", item.lines.first()?, item.subject.as_ref().err()?))
        })
        .collect();
    let notes =
        [(rows - items.len(), "repeated"), (items.len() - unusable.len() - open, "done before")];
    let notes = notes
        .iter()
        .filter(|(count, _)| *count > 0)
        .map(|(count, what)| format!(", {count} {what}"));
    format!(
        "{rows} row{}{}\n{}",
        if rows == 1 { "" } else { "s" },
        notes.collect::<String>(),
        unusable.concat()
    )
}

async fn certify_all(
    args: &Args,
    transport: &Transport,
    pace: Pace,
    open: Vec<(usize, Subject)>,
    folder: &mut Folder,
    done: &mut BTreeMap<Subject, Done>,
) -> anyhow::Result<()> {
    let bar = pacing::progress(open.len() as u64, "settlements");
    let work = open.into_iter().map(|(line, subject)| async move {
        (line, subject, transport.run(certify(&transport.sources, subject)).await)
    });
    let mut results = pin!(pace.as_ready(work).take_until(interrupt()));
    while let Some((line, subject, result)) = results.next().await {
        let finished = match result {
            Ok(bundle) => Done {
                file: Some(folder.save(&bundle, args.bundles)?),
                row: Row::new(bundle.certificate(), Scope::Everything),
            },
            Err(error) => Done { file: None, row: Row::failed(Some(subject), error.to_string()) },
        };
        folder.record(subject, &finished)?;
        let news = match (finished.row.verdict(), finished.row.error()) {
            (Some(Verdict::Violation), _) => {
                Some(format!("VIOLATION {}", finished.row.tx_hash().unwrap_or_default()))
            }
            (_, error) => error.map(|error| format!("ERROR {error}")),
        };
        news.map(|news| bar.suspend(|| output::print(&format!("line {line}: {news}\n"))))
            .transpose()?;
        done.insert(subject, finished);
        bar.inc(1);
    }
    Ok(())
}
