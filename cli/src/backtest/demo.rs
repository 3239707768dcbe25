//! The A/B backtest of `cowitness demo`: auctions recorded on the tests' devnet, solved anew by two
//! stand-in solvers.

use std::sync::Arc;
use std::time::Instant;

use alloy_primitives::{B256, hex};
use anyhow::{Context, anyhow};
use cowitness_core::backtest::Summary;
use cowitness_core::backtest::engine::{
    Answer, Auction, AuctionBody, Competition, Fetched, Gathered, Listings, Meta, Mined,
    MockSolver, NoAnswer, Options, Row, Settings, Settled, Stamp,
};
use cowitness_core::report::Terminal;
use cowitness_core::scan::Blocks;
use cowitness_core::{Env, Network};
use serde::Deserialize;
use serde_json::value::RawValue;

use super::files::sha256;

/// Written by the ignored test `record_the_demo`.
const RECORDING: &[u8] = include_bytes!("../../demo/backtest.json.gz");
/// Each solver's name, and the basis points that it keeps.
const SOLVERS: [(&str, u16); 2] = [("current", 9), ("candidate", 4)];

#[derive(Deserialize)]
struct Recording {
    window: Blocks,
    auctions: Vec<Recorded>,
    listings: Listings,
}

#[derive(Deserialize)]
struct Recorded {
    id: u64,
    settlements: Vec<(B256, Mined)>,
    record: Box<RawValue>,
    body: Box<RawValue>,
}

fn replay(
    settings: &Arc<Settings>,
    stamp: &Stamp,
    recorded: &Recorded,
    listings: &Listings,
) -> Option<Row> {
    let (id, bytes) = (recorded.id, |json: &RawValue| json.get().to_owned().into());
    let (body, canonical) = AuctionBody::read(bytes(&recorded.body), id).ok()?;
    let settled =
        recorded.settlements.iter().map(|(tx, mined)| Settled::read(settings, *tx, mined).ok());
    let gathered = Gathered {
        id,
        settlements: settled.collect::<Option<Vec<_>>>()?.concat(),
        body,
        body_sha256: hex::encode(sha256(&canonical)),
        record: Some(Fetched::Found(Competition::read(bytes(&recorded.record), id)?)),
        is_open: false,
    };
    let mut auction = Auction::open(settings, stamp, gathered).ok()?;
    let request = auction.request(super::now_micros());
    let trials = SOLVERS.map(|(_, fee_bps)| {
        let started = Instant::now();
        let body = MockSolver::Pool { fee_bps }
            .answer(&request)
            .map(Into::into)
            .ok_or(NoAnswer::Status(400));
        let latency_ms = u64::try_from(started.elapsed().as_millis()).unwrap_or(u64::MAX);
        let mut trial = auction.read(&Answer { latency_ms, body });
        auction.price(&mut trial, listings);
        trial
    });
    auction.finish(trials.into(), listings).ok()
}

pub(crate) fn text(terminal: Terminal) -> anyhow::Result<String> {
    let json = std::io::read_to_string(flate2::read::GzDecoder::new(RECORDING))?;
    let Recording { window, auctions, listings } =
        serde_json::from_str(&json).context("the demo is damaged")?;
    let solvers = SOLVERS.map(|(name, _)| name.to_owned()).into();
    let settings = Arc::new(Settings {
        solvers,
        records: true,
        compete: true,
        ..Settings::new(Network::Base, Env::Prod)
    });
    let stamp = Stamp { settings: settings.fingerprint(), window, shard: None, cycle: None };
    let (mut summary, mut meta) =
        (Summary::default(), Meta::new(&settings, &stamp, Options::default()));
    for recorded in &auctions {
        summary.add(
            &replay(&settings, &stamp, recorded, &listings)
                .ok_or(anyhow!("the demo is damaged"))?,
        );
        meta.settlement_txs_found += recorded.settlements.len() as u64;
        meta.auctions_formed += 1;
    }
    summary.close(meta);
    let [(_, current), (_, candidate)] = SOLVERS;
    Ok(format!(
        "\n=== An A/B backtest (local chain) ===\n\n\
         Two solvers swap through a pool. One keeps {current} basis points, the other {candidate}.\n\n{}\
         To backtest your own: cowitness backtest --since 1h --compete --solver-url <URL>\n",
        summary.report().brief_text(terminal)
    ))
}
