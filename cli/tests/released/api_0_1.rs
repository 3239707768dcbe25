//! Every public item of release 0.1.0, with its signature, fields, variants and traits.
//!
//! Nothing here runs. If it fails to compile, a program written against 0.1.0 would too, so change
//! the library and not this file. It was generated from that release's rustdoc JSON. Of the hidden
//! `backtest::engine` it has only what documented methods need.

#![allow(dead_code, deprecated, clippy::all, reason = "a listing, not a program")]

use std::fmt::{Debug, Display};
use std::hash::Hash;
use std::process::ExitCode;
use std::str::FromStr;

use cowitness_core::*;
use serde::Serialize;
use serde::de::DeserializeOwned;

const _: [fn() -> ExitCode; 3] =
    [cowitness::cowitness, cowitness::cow_certify, cowitness::cow_backtester];

#[rustfmt::skip]
mod core_items {
use super::*;

const _: () = { const _: &str = DISCLAIMER; };
const _: () = {
    fn variants(it: Env) {
        match it {
            Env::Prod => {}
            Env::Staging => {}
        }
    }
    fn traits() where Env: Send + Sync + Clone + Copy + Debug + Default + PartialEq + Eq + PartialOrd + Ord + Hash + Serialize + DeserializeOwned + FromStr<Err = UnknownName> + Display {}
};
const _: () = {
    fn variants(it: Network) {
        match it {
            Network::Mainnet => {}
            Network::Arbitrum => {}
            Network::Base => {}
            Network::Gnosis => {}
            Network::Polygon => {}
            Network::Avalanche => {}
            Network::Bnb => {}
            Network::Ink => {}
            Network::Linea => {}
            Network::Plasma => {}
            Network::Sepolia => {}
            _ => {}
        }
    }
    const _: &[Network] = Network::ALL;
    fn name(it: Network) -> &'static str { Network::name(it) }
    fn title(it: Network) -> &'static str { Network::title(it) }
    fn chain_id(it: Network) -> u64 { Network::chain_id(it) }
    fn traits() where Network: Send + Sync + Clone + Copy + Debug + PartialEq + Eq + PartialOrd + Ord + Hash + Serialize + DeserializeOwned + FromStr<Err = UnknownName> + TryFrom<String> + Display {}
};
const _: () = { fn traits() where OrderUid: Send + Sync + Clone + Copy + Debug + PartialEq + Eq + PartialOrd + Ord + Hash + Serialize + DeserializeOwned + FromStr<Err = alloy_primitives::hex::FromHexError> + Display + std::fmt::LowerHex {} };
const _: () = { fn traits() where UnknownName: Send + Sync + Debug + std::error::Error + Display {} };
const _: () = { const _: &str = VERSION; };
const _: () = {
    fn variants(it: auction::Error) {
        match it {
            auction::Error::NoNetwork(f0) => { let _: String = f0; }
            auction::Error::WrongChain { network, found } => { let _: Network = network; let _: u64 = found; }
            auction::Error::NotFound { network, env, auction_id } => { let _: Network = network; let _: Env = env; let _: u64 = auction_id; }
            auction::Error::Unavailable(f0) => { let _: String = f0; }
            auction::Error::BadRecord(f0) => { let _: String = f0; }
            auction::Error::WrongAuction { wanted, found } => { let _: u64 = wanted; let _: u64 = found; }
            _ => {}
        }
    }
    fn code(it: &auction::Error) -> &'static str { auction::Error::code(it) }
    fn traits() where auction::Error: Send + Sync + Clone + Debug + std::error::Error + Display {}
};
const _: () = {
    fn fields(auction::Options { network, env, .. }: auction::Options) {
        let _: Option<Network> = network;
        let _: Env = env;
    }
    fn traits() where auction::Options: Send + Sync + Clone + Copy + Debug + Default {}
};
const _: () = {
    fn to_text(it: &auction::Report, terminal: report::Terminal) -> String { auction::Report::to_text(it, terminal) }
    fn to_html(it: &auction::Report) -> String { auction::Report::to_html(it) }
    fn to_html_fragment(it: &auction::Report) -> String { auction::Report::to_html_fragment(it) }
    fn overall(it: &auction::Report) -> auction::Verdict { auction::Report::overall(it) }
    fn traits() where auction::Report: Send + Sync + Serialize {}
};
const _: () = {
    fn variants(it: auction::Verdict) {
        match it {
            auction::Verdict::Agrees => {}
            auction::Verdict::Incomplete => {}
            auction::Verdict::Disagrees => {}
            _ => {}
        }
    }
    fn name(it: auction::Verdict) -> &'static str { auction::Verdict::name(it) }
    fn converts_10() where &'static str: From<auction::Verdict> {}
    fn traits() where auction::Verdict: Send + Sync + Clone + Copy + Debug + PartialEq + Eq + Serialize {}
};
const _: () = { fn audit(sources: &fetch::Sources, auction_id: u64, options: auction::Options, now: fetch::Millis) -> fetch::Session<Result<auction::Report, auction::Error>> { auction::audit(sources, auction_id, options, now) } };
const _: () = { fn audit_record(sources: &fetch::Sources, record: impl Into<bytes::Bytes>, auction_id: Option<u64>, options: auction::Options, now: fetch::Millis) -> fetch::Session<Result<auction::Report, auction::Error>> { auction::audit_record(sources, record, auction_id, options, now) } };
const _: () = { fn traits() where audit::AddressError: Send + Sync + Debug + std::error::Error + Display {} };
const _: () = {
    fn to_text(it: &audit::Audit, terminal: report::Terminal) -> String { audit::Audit::to_text(it, terminal) }
    fn to_html(it: &audit::Audit) -> String { audit::Audit::to_html(it) }
    fn to_html_fragment(it: &audit::Audit) -> String { audit::Audit::to_html_fragment(it) }
    fn new(network: Network, scope: audit::Scope, blocks: Option<scan::Blocks>) -> audit::Audit { audit::Audit::new(network, scope, blocks) }
    fn add(it: &mut audit::Audit, examined: audit::Examined) { audit::Audit::add(it, examined) }
    fn add_gaps(it: &mut audit::Audit, scanned: &scan::Scanned) { audit::Audit::add_gaps(it, scanned) }
    fn add_gap(it: &mut audit::Audit, sentence: String) { audit::Audit::add_gap(it, sentence) }
    fn set_limit(it: &mut audit::Audit, limit: usize) { audit::Audit::set_limit(it, limit) }
    fn rows(it: &audit::Audit) -> impl DoubleEndedIterator<Item = &audit::Row> { audit::Audit::rows(it) }
    fn tally(it: &audit::Audit) -> &audit::Tally { audit::Audit::tally(it) }
    fn is_complete(it: &audit::Audit) -> bool { audit::Audit::is_complete(it) }
    fn traits() where audit::Audit: Send + Sync + Clone + Debug + Serialize {}
};
const _: () = {
    fn to_text(it: &audit::Event, terminal: report::Terminal) -> String { audit::Event::to_text(it, terminal) }
    fn settlement(row: audit::Row) -> audit::Event { audit::Event::settlement(row) }
    fn headline(it: &audit::Event) -> String { audit::Event::headline(it) }
    fn is_alert(it: &audit::Event) -> bool { audit::Event::is_alert(it) }
    fn traits() where audit::Event: Send + Sync + Clone + Debug + Serialize + DeserializeOwned {}
};
const _: () = {
    fn row(it: &audit::Examined) -> Option<&audit::Row> { audit::Examined::row(it) }
    fn traits() where audit::Examined: Send + Sync + Clone + Debug + Default {}
};
const _: () = {
    const _: [&'static str; 15] = audit::Row::COLUMNS;
    fn new(certificate: &certify::Certificate, scope: audit::Scope) -> audit::Row { audit::Row::new(certificate, scope) }
    fn failed(subject: Option<certify::Subject>, error: String) -> audit::Row { audit::Row::failed(subject, error) }
    fn verdict(it: &audit::Row) -> Option<certify::Verdict> { audit::Row::verdict(it) }
    fn error(it: &audit::Row) -> Option<&str> { audit::Row::error(it) }
    fn tx_hash(it: &audit::Row) -> Option<String> { audit::Row::tx_hash(it) }
    fn cells(it: &audit::Row) -> [String; 15] { audit::Row::cells(it) }
    fn traits() where audit::Row: Send + Sync + Clone + Debug + Default + Serialize + DeserializeOwned {}
};
const _: () = {
    fn variants(it: audit::Scope) {
        match it {
            audit::Scope::Everything => {}
            audit::Scope::Owner(f0) => { let _: alloy_primitives::Address = f0; }
            audit::Scope::Solver(f0) => { let _: alloy_primitives::Address = f0; }
            _ => {}
        }
    }
    fn owner(text: &str) -> Result<audit::Scope, audit::AddressError> { audit::Scope::owner(text) }
    fn solver(text: &str) -> Result<audit::Scope, audit::AddressError> { audit::Scope::solver(text) }
    fn filter(it: audit::Scope, env: Env) -> scan::Filter { audit::Scope::filter(it, env) }
    fn traits() where audit::Scope: Send + Sync + Clone + Copy + Debug + PartialEq + Eq + Serialize + DeserializeOwned {}
};
const _: () = {
    fn blocks(it: &audit::Sweep) -> scan::Blocks { audit::Sweep::blocks(it) }
    fn traits() where audit::Sweep: Send + Sync + Clone + Copy + Debug {}
};
const _: () = {
    fn to_text(it: &audit::Tally, terminal: report::Terminal) -> String { audit::Tally::to_text(it, terminal) }
    fn add(it: &mut audit::Tally, row: &audit::Row) { audit::Tally::add(it, row) }
    fn errors(it: &audit::Tally) -> usize { audit::Tally::errors(it) }
    fn count(it: &audit::Tally, verdict: certify::Verdict) -> usize { audit::Tally::count(it, verdict) }
    fn traits() where audit::Tally: Send + Sync + Clone + Debug + Default + Serialize {}
};
const _: () = {
    fn fields(audit::WalletTrades { found, has_more, gaps, .. }: audit::WalletTrades) {
        let _: Vec<scan::Sighting> = found;
        let _: bool = has_more;
        let _: Vec<String> = gaps;
    }
    fn traits() where audit::WalletTrades: Send + Sync + Clone + Debug + Default {}
};
const _: () = {
    fn new(network: Network, env: Env, scope: audit::Scope, first_block: u64) -> audit::Watch { audit::Watch::new(network, env, scope, first_block) }
    fn is_of(it: &audit::Watch, network: Network, env: Env, scope: audit::Scope) -> bool { audit::Watch::is_of(it, network, env, scope) }
    fn next_block(it: &audit::Watch) -> u64 { audit::Watch::next_block(it) }
    fn plan<'s>(it: &'s audit::Watch, sources: &fetch::Sources, last: u64) -> fetch::Session<Result<Option<audit::Sweep>, scan::NodeError>> { audit::Watch::plan(it, sources, last) }
    fn remembered(it: &audit::Watch, sweep: audit::Sweep) -> scan::Blocks { audit::Watch::remembered(it, sweep) }
    fn advance<'s>(it: &'s mut audit::Watch, sweep: audit::Sweep, found: &std::collections::BTreeSet<scan::Sighting>, listed: &[scan::Sighting], now: fetch::Millis) -> Vec<audit::Event> { audit::Watch::advance(it, sweep, found, listed, now) }
    fn due(it: &audit::Watch, now: fetch::Millis) -> std::collections::BTreeSet<scan::Sighting> { audit::Watch::due(it, now) }
    fn conclude(it: &mut audit::Watch, sighting: scan::Sighting, examined: audit::Examined, now: fetch::Millis, patience: fetch::Millis) -> Option<audit::Event> { audit::Watch::conclude(it, sighting, examined, now, patience) }
    fn traits() where audit::Watch: Send + Sync + Clone + Debug + Serialize + DeserializeOwned {}
};
const _: () = { fn examine(sources: &fetch::Sources, network: Network, env: Env, scope: audit::Scope, seen: scan::Sighting) -> fetch::Session<audit::Examined> { audit::examine(sources, network, env, scope, seen) } };
const _: () = { fn wallet_trades(sources: &fetch::Sources, network: Network, env: Env, scope: audit::Scope, blocks: Option<scan::Blocks>, limit: usize) -> fetch::Session<Result<audit::WalletTrades, certify::Error>> { audit::wallet_trades(sources, network, env, scope, blocks, limit) } };
const _: () = { fn traits() where backtest::BodyError: Send + Sync + Debug + std::error::Error + Display {} };
const _: () = {
    fn variants(it: backtest::CompareError) {
        match it {
            backtest::CompareError::Solver { run, found } => { let _: &'static str = run; let _: String = found; }
            backtest::CompareError::NothingInCommon => {}
            _ => {}
        }
    }
    fn traits() where backtest::CompareError: Send + Sync + Debug + std::error::Error + Display {}
};
const _: () = {
    fn text(it: &backtest::Comparison, terminal: report::Terminal) -> String { backtest::Comparison::text(it, terminal) }
    fn new(arg0: (&backtest::Summary, Option<&str>), arg1: (&backtest::Summary, Option<&str>)) -> Result<backtest::Comparison, backtest::CompareError> { backtest::Comparison::new(arg0, arg1) }
    fn auctions(it: &backtest::Comparison) -> usize { backtest::Comparison::auctions(it) }
    fn judgement(it: &backtest::Comparison) -> backtest::Judgement { backtest::Comparison::judgement(it) }
    fn traits() where backtest::Comparison: Send + Sync + Clone + Debug + Serialize {}
};
const _: () = {
    fn variants(it: backtest::Judgement) {
        match it {
            backtest::Judgement::Better => {}
            backtest::Judgement::Worse => {}
            backtest::Judgement::CannotTellYet => {}
        }
    }
    fn traits() where backtest::Judgement: Send + Sync + Clone + Copy + Debug + PartialEq + Eq + Serialize {}
};
const _: () = {
    fn fields(backtest::Limits { max_solutions_to_propose, max_solutions_per_solver, max_winners, max_response_bytes, .. }: backtest::Limits) {
        let _: usize = max_solutions_to_propose;
        let _: usize = max_solutions_per_solver;
        let _: usize = max_winners;
        let _: usize = max_response_bytes;
    }
    const _: backtest::Limits = backtest::Limits::OFFICIAL;
    fn traits() where backtest::Limits: Send + Sync + Clone + Copy + Debug + PartialEq + Eq + Serialize + Default {}
};
const _: () = {
    fn text(it: &backtest::Report<'_>, terminal: report::Terminal) -> String { backtest::Report::text(it, terminal) }
    fn brief_text(it: &backtest::Report<'_>, terminal: report::Terminal) -> String { backtest::Report::brief_text(it, terminal) }
    fn html_fragment(it: &backtest::Report<'_>) -> String { backtest::Report::html_fragment(it) }
    fn html(it: &backtest::Report<'_>) -> String { backtest::Report::html(it) }
    fn with_names(it: backtest::Report<'_>, names: std::collections::BTreeMap<alloy_primitives::Address, String>) -> backtest::Report<'_> { backtest::Report::with_names(it, names) }
    fn verdict(it: &backtest::Report<'_>) -> Option<backtest::Verdict> { backtest::Report::verdict(it) }
    fn comparison<'s>(it: &'s backtest::Report<'_>) -> Option<&'s backtest::Comparison> { backtest::Report::comparison(it) }
    fn merged_meta_line(it: &backtest::Report<'_>) -> String { backtest::Report::merged_meta_line(it) }
};
const _: () = {
    fn html(it: &backtest::ResponseCheck) -> String { backtest::ResponseCheck::html(it) }
    fn html_fragment(it: &backtest::ResponseCheck) -> String { backtest::ResponseCheck::html_fragment(it) }
    fn traits() where backtest::ResponseCheck: Send + Sync + Clone + Debug + Serialize {}
};
const _: () = {
    fn variants(it: backtest::SavedRunError) {
        match it {
            backtest::SavedRunError::NoRows => {}
            backtest::SavedRunError::Mixed(f0, f1) => { let _: String = f0; let _: String = f1; }
            backtest::SavedRunError::TooNew(f0) => { let _: u32 = f0; }
            _ => {}
        }
    }
    fn traits() where backtest::SavedRunError: Send + Sync + Debug + std::error::Error + Display {}
};
const _: () = {
    fn report(it: &backtest::Summary) -> backtest::Report<'_> { backtest::Summary::report(it) }
    fn report_with<'s>(it: &'s backtest::Summary, change: impl FnOnce(&mut backtest::engine::Options)) -> backtest::Report<'s> { backtest::Summary::report_with(it, change) }
    fn add_line(it: &mut backtest::Summary, line: backtest::engine::Line) -> Result<(), backtest::SavedRunError> { backtest::Summary::add_line(it, line) }
    fn from_json_lines(text: &[u8]) -> Result<backtest::Summary, backtest::SavedRunError> { backtest::Summary::from_json_lines(text) }
    fn has(it: &backtest::Summary, id: u64) -> bool { backtest::Summary::has(it, id) }
    fn is_empty(it: &backtest::Summary) -> bool { backtest::Summary::is_empty(it) }
    fn expect_solvers(it: &mut backtest::Summary, names: &[String]) { backtest::Summary::expect_solvers(it, names) }
    fn add(it: &mut backtest::Summary, row: &backtest::engine::Row) { backtest::Summary::add(it, row) }
    fn close(it: &mut backtest::Summary, meta: backtest::engine::Meta) -> String { backtest::Summary::close(it, meta) }
    fn first_block(it: &backtest::Summary) -> Option<u64> { backtest::Summary::first_block(it) }
    fn last_finished(it: &backtest::Summary) -> Option<&backtest::engine::Meta> { backtest::Summary::last_finished(it) }
    fn last_run(it: &backtest::Summary) -> Option<(&backtest::engine::Stamp, bool)> { backtest::Summary::last_run(it) }
    fn traits() where backtest::Summary: Send + Sync + Default {}
};
const _: () = {
    fn variants(it: backtest::Verdict) {
        match it {
            backtest::Verdict::Ready => {}
            backtest::Verdict::Review => {}
            backtest::Verdict::NotReady => {}
        }
    }
    fn traits() where backtest::Verdict: Send + Sync + Clone + Copy + Debug + PartialEq + Eq + PartialOrd + Ord + Serialize {}
};
const _: () = { fn check_response(network: Network, env: Env, limits: backtest::Limits, body: &[u8], response: &[u8]) -> Result<backtest::ResponseCheck, backtest::BodyError> { backtest::check_response(network, env, limits, body, response) } };
const _: () = {
    fn certificate(it: &certify::Bundle) -> &certify::Certificate { certify::Bundle::certificate(it) }
    fn traits() where certify::Bundle: Send + Sync + Clone + Debug + Serialize {}
};
const _: () = {
    fn to_html(it: &certify::Certificate) -> String { certify::Certificate::to_html(it) }
    fn to_html_fragment(it: &certify::Certificate) -> String { certify::Certificate::to_html_fragment(it) }
    fn to_text(it: &certify::Certificate, terminal: report::Terminal, verbose: bool) -> String { certify::Certificate::to_text(it, terminal, verbose) }
    fn overall(it: &certify::Certificate) -> certify::Verdict { certify::Certificate::overall(it) }
    fn summary(it: &certify::Certificate) -> &str { certify::Certificate::summary(it) }
    fn api_error(it: &certify::Certificate) -> Option<&str> { certify::Certificate::api_error(it) }
    fn network(it: &certify::Certificate) -> Network { certify::Certificate::network(it) }
    fn tx_hash(it: &certify::Certificate) -> String { certify::Certificate::tx_hash(it) }
    fn auction(it: &certify::Certificate) -> Option<(Env, u64)> { certify::Certificate::auction(it) }
    fn verdicts(it: &certify::Certificate) -> impl Iterator<Item = (&'static str, certify::Verdict)> { certify::Certificate::verdicts(it) }
    fn other_fills(it: &certify::Certificate) -> Vec<certify::Subject> { certify::Certificate::other_fills(it) }
    fn traits() where certify::Certificate: Send + Sync + Clone + Debug + Serialize {}
};
const _: () = {
    fn variants(it: certify::Error) {
        match it {
            certify::Error::BadSubject(f0) => { let _: String = f0; }
            certify::Error::NetworkConflict { linked, named } => { let _: Network = linked; let _: Network = named; }
            certify::Error::WrongChain { served, expected } => { let _: u64 = served; let _: Network = expected; }
            certify::Error::UnsupportedChain(f0) => { let _: u64 = f0; }
            certify::Error::NodeUnreachable(f0) => { let _: String = f0; }
            certify::Error::ApiUnreachable(f0) => { let _: String = f0; }
            certify::Error::UnknownTransaction(f0) => { let _: String = f0; }
            certify::Error::OtherNetwork { asked, found } => { let _: Network = asked; let _: Network = found; }
            certify::Error::UnknownOrder(f0) => { let _: String = f0; }
            certify::Error::Unfilled(f0) => { let _: String = f0; }
            certify::Error::OrderNotInTransaction { tx } => { let _: String = tx; }
            certify::Error::TooManyTrades(f0) => { let _: usize = f0; }
            certify::Error::BadBundle(f0) => { let _: String = f0; }
            certify::Error::NewerBundle(f0) => { let _: u64 = f0; }
            certify::Error::AlteredBundle(f0) => { let _: String = f0; }
            _ => {}
        }
    }
    fn code(it: &certify::Error) -> &'static str { certify::Error::code(it) }
    fn traits() where certify::Error: Send + Sync + Clone + Debug + PartialEq + Eq + std::error::Error + Display {}
};
const _: () = { const _: usize = certify::MAX_BUNDLE_BYTES; };
const _: () = {
    fn network(it: &certify::Subject) -> Option<Network> { certify::Subject::network(it) }
    fn tx_hash(it: &certify::Subject) -> Option<String> { certify::Subject::tx_hash(it) }
    fn order(it: &certify::Subject) -> Option<OrderUid> { certify::Subject::order(it) }
    fn on(it: certify::Subject, network: Option<Network>) -> Result<certify::Subject, certify::Error> { certify::Subject::on(it, network) }
    fn with_order(it: certify::Subject, order: certify::Subject) -> Result<certify::Subject, certify::Error> { certify::Subject::with_order(it, order) }
    fn as_order(it: certify::Subject) -> Result<certify::Subject, certify::Error> { certify::Subject::as_order(it) }
    fn traits() where certify::Subject: Send + Sync + Clone + Copy + Debug + PartialEq + Eq + PartialOrd + Ord + Hash + Serialize + DeserializeOwned + FromStr<Err = certify::Error> {}
};
const _: () = {
    fn variants(it: certify::Verdict) {
        match it {
            certify::Verdict::Pass => {}
            certify::Verdict::Info => {}
            certify::Verdict::Uncertain => {}
            certify::Verdict::Violation => {}
        }
    }
    fn traits() where certify::Verdict: Send + Sync + Clone + Copy + Debug + PartialEq + Eq + PartialOrd + Ord + Hash + Serialize + DeserializeOwned + Display {}
};
const _: () = { fn certify(sources: &fetch::Sources, subject: certify::Subject) -> fetch::Session<Result<certify::Bundle, certify::Error>> { certify::certify(sources, subject) } };
const _: () = { fn served_network(sources: &fetch::Sources) -> fetch::Session<Result<Network, certify::Error>> { certify::served_network(sources) } };
const _: () = { fn verify(file: &str) -> Result<certify::Bundle, certify::Error> { certify::verify(file) } };
const _: () = {
    fn variants(it: decode::Error) {
        match it {
            decode::Error::NotHex => {}
            decode::Error::TooLong => {}
            decode::Error::NoSettlement => {}
            _ => {}
        }
    }
    fn code(it: &decode::Error) -> &'static str { decode::Error::code(it) }
    fn traits() where decode::Error: Send + Sync + Clone + Debug + PartialEq + Eq + std::error::Error + Display {}
};
const _: () = { fn traits() where decode::Settlement: Send + Sync + Clone + Debug + Serialize {} };
const _: () = { fn settlements(input: &str, network: Network, env: Env) -> Result<Vec<decode::Settlement>, decode::Error> { decode::settlements(input, network, env) } };
const _: () = {
    fn to_text(it: &doctor::Diagnosis, terminal: report::Terminal) -> String { doctor::Diagnosis::to_text(it, terminal) }
    fn is_healthy(it: &doctor::Diagnosis) -> bool { doctor::Diagnosis::is_healthy(it) }
    fn traits() where doctor::Diagnosis: Send + Sync + Clone + Debug + Serialize {}
};
const _: () = { fn traits() where doctor::Service: Send + Sync + Clone + Debug + Serialize {} };
const _: () = { fn try_nodes(sources: &fetch::Sources, network: Network) -> Vec<fetch::Session<doctor::Service>> { doctor::try_nodes(sources, network) } };
const _: () = { fn try_services(sources: &fetch::Sources, network: Network, nodes: Vec<doctor::Service>) -> fetch::Session<doctor::Diagnosis> { doctor::try_services(sources, network, nodes) } };
const _: () = {
    fn fields(fetch::Endpoints { rpc_urls, network_rpc_urls, api_url, staging_api_url, bucket_url, public, .. }: fetch::Endpoints) {
        let _: Vec<String> = rpc_urls;
        let _: std::collections::BTreeMap<Network, Vec<String>> = network_rpc_urls;
        let _: Option<String> = api_url;
        let _: Option<String> = staging_api_url;
        let _: Option<String> = bucket_url;
        let _: bool = public;
    }
    fn traits() where fetch::Endpoints: Send + Sync + Clone + Default {}
};
const _: () = { fn traits() where fetch::EndpointsError: Send + Sync + Debug + std::error::Error + Display {} };
const _: () = { fn alias(it: fetch::Millis) -> u64 { it } };
const _: () = {
    fn variants<T>(it: fetch::Poll<T>) {
        match it {
            fetch::Poll::Send(f0) => { let _: fetch::Request = f0; }
            fetch::Poll::Wait(f0) => { let _: fetch::Millis = f0; }
            fetch::Poll::Done(f0) => { let _: T = f0; }
        }
    }
};
const _: () = {
    fn fields(fetch::Request { id, url, body, timeout, max_bytes, .. }: fetch::Request) {
        let _: fetch::RequestId = id;
        let _: String = url;
        let _: Option<String> = body;
        let _: fetch::Millis = timeout;
        let _: usize = max_bytes;
    }
    fn traits() where fetch::Request: Send + Sync + Clone {}
};
const _: () = { fn traits() where fetch::RequestId: Send + Sync + Clone + Copy + Debug + PartialEq + Eq + PartialOrd + Ord + Hash {} };
const _: () = {
    fn new(status: u16, body: impl Into<bytes::Bytes>) -> fetch::Response { fetch::Response::new(status, body) }
    fn with_retry_after(it: fetch::Response, header: Option<&str>) -> fetch::Response { fetch::Response::with_retry_after(it, header) }
    fn traits() where fetch::Response: Send + Sync + Clone + Debug {}
};
const _: () = {
    fn with_time_limit<T>(it: fetch::Session<T>, limit: fetch::Millis) -> fetch::Session<T> { fetch::Session::with_time_limit(it, limit) }
    fn progress<T>(it: &fetch::Session<T>) -> (u64, u64) { fetch::Session::progress(it) }
    fn poll<T>(it: &mut fetch::Session<T>, now: fetch::Millis) -> fetch::Poll<T> { fetch::Session::poll(it, now) }
    fn handle<T>(it: &mut fetch::Session<T>, id: fetch::RequestId, outcome: Result<fetch::Response, fetch::TransportError>, now: fetch::Millis) { fetch::Session::handle(it, id, outcome, now) }
};
const _: () = {
    fn new(endpoints: &fetch::Endpoints) -> Result<fetch::Sources, fetch::EndpointsError> { fetch::Sources::new(endpoints) }
    fn traits() where fetch::Sources: Send + Sync + Clone {}
};
const _: () = {
    fn variants(it: fetch::TransportError) {
        match it {
            fetch::TransportError::TimedOut => {}
            fetch::TransportError::TooLarge => {}
            fetch::TransportError::Failed(f0) => { let _: String = f0; }
            _ => {}
        }
    }
    fn traits() where fetch::TransportError: Send + Sync + Clone + Debug {}
};
const _: () = { fn masked(url: &str) -> String { fetch::masked(url) } };
const _: () = { fn masked_node(url: &str) -> String { fetch::masked_node(url) } };
const _: () = {
    fn add(it: &mut penalty_cap::Corpus, report: &penalty_cap::Report) { penalty_cap::Corpus::add(it, report) }
    fn has_difference(it: &penalty_cap::Corpus) -> bool { penalty_cap::Corpus::has_difference(it) }
    fn traits() where penalty_cap::Corpus: Send + Sync + Default + Display {}
};
const _: () = {
    fn variants(it: penalty_cap::Error) {
        match it {
            penalty_cap::Error::UnsupportedNetwork(f0) => { let _: Network = f0; }
            penalty_cap::Error::NestedSettings => {}
            penalty_cap::Error::LookbackTooLong => {}
            penalty_cap::Error::NotFound { network, env, auction_id } => { let _: Network = network; let _: Env = env; let _: u64 = auction_id; }
            penalty_cap::Error::Unavailable(f0) => { let _: String = f0; }
            penalty_cap::Error::BadBody(f0) => { let _: String = f0; }
            penalty_cap::Error::WrongAuction { wanted, found } => { let _: u64 = wanted; let _: String = found; }
            penalty_cap::Error::BadReport(f0) => { let _: String = f0; }
            _ => {}
        }
    }
    fn code(it: &penalty_cap::Error) -> &'static str { penalty_cap::Error::code(it) }
    fn traits() where penalty_cap::Error: Send + Sync + Clone + Debug + std::error::Error + Display {}
};
const _: () = {
    fn fields(penalty_cap::Options { network, env, strict, retained_lookback, settings, .. }: penalty_cap::Options) {
        let _: Network = network;
        let _: Env = env;
        let _: bool = strict;
        let _: u32 = retained_lookback;
        let _: penalty_cap::Settings = settings;
    }
    fn new(network: Network) -> penalty_cap::Options { penalty_cap::Options::new(network) }
    fn traits() where penalty_cap::Options: Send + Sync + Clone + Debug {}
};
const _: () = {
    fn to_text(it: &penalty_cap::Report, terminal: report::Terminal) -> String { penalty_cap::Report::to_text(it, terminal) }
    fn to_html(it: &penalty_cap::Report) -> String { penalty_cap::Report::to_html(it) }
    fn to_html_fragment(it: &penalty_cap::Report) -> String { penalty_cap::Report::to_html_fragment(it) }
    fn overall(it: &penalty_cap::Report) -> penalty_cap::Verdict { penalty_cap::Report::overall(it) }
    fn traits() where penalty_cap::Report: Send + Sync + Serialize {}
};
const _: () = { fn traits() where penalty_cap::Settings: Send + Sync + Clone + Debug + Default + PartialEq + DeserializeOwned {} };
const _: () = {
    fn add<'s>(it: &'s mut penalty_cap::Vectors, json: &str) -> Result<bool, penalty_cap::Error> { penalty_cap::Vectors::add(it, json) }
    fn count(it: &penalty_cap::Vectors) -> usize { penalty_cap::Vectors::count(it) }
    fn mismatches(it: &penalty_cap::Vectors) -> Vec<String> { penalty_cap::Vectors::mismatches(it) }
    fn document(it: &penalty_cap::Vectors, now: fetch::Millis) -> impl Serialize { penalty_cap::Vectors::document(it, now) }
    fn traits() where penalty_cap::Vectors: Send + Sync + Default {}
};
const _: () = {
    fn variants(it: penalty_cap::Verdict) {
        match it {
            penalty_cap::Verdict::Match => {}
            penalty_cap::Verdict::NoPublishedCap => {}
            penalty_cap::Verdict::NotComputable => {}
            penalty_cap::Verdict::Difference => {}
            _ => {}
        }
    }
    fn name(it: penalty_cap::Verdict) -> &'static str { penalty_cap::Verdict::name(it) }
    fn converts_11() where &'static str: From<penalty_cap::Verdict> {}
    fn traits() where penalty_cap::Verdict: Send + Sync + Clone + Copy + Debug + PartialEq + Eq + PartialOrd + Ord + Serialize {}
};
const _: () = { fn replay(sources: &fetch::Sources, auction_id: u64, options: &penalty_cap::Options, now: fetch::Millis) -> fetch::Session<Result<penalty_cap::Report, penalty_cap::Error>> { penalty_cap::replay(sources, auction_id, options, now) } };
const _: () = { fn replay_body(body: impl Into<bytes::Bytes>, auction_id: Option<u64>, options: &penalty_cap::Options, now: fetch::Millis) -> Result<penalty_cap::Report, penalty_cap::Error> { penalty_cap::replay_body(body, auction_id, options, now) } };
const _: () = {
    fn fields(report::Terminal { color, ascii, width, .. }: report::Terminal) {
        let _: bool = color;
        let _: bool = ascii;
        let _: Option<usize> = width;
    }
    fn traits() where report::Terminal: Send + Sync + Clone + Copy + Debug + Default {}
};
const _: () = {
    fn fields(scan::Blocks(f0, f1): scan::Blocks) {
        let _: u64 = f0;
        let _: u64 = f1;
    }
    fn count(it: scan::Blocks) -> u64 { scan::Blocks::count(it) }
    fn contains(it: scan::Blocks, block: u64) -> bool { scan::Blocks::contains(it, block) }
    fn overlap(it: scan::Blocks, other: scan::Blocks) -> Option<scan::Blocks> { scan::Blocks::overlap(it, other) }
    fn joined(ranges: impl IntoIterator<Item = scan::Blocks>) -> Vec<scan::Blocks> { scan::Blocks::joined(ranges) }
    fn without(it: scan::Blocks, others: impl IntoIterator<Item = scan::Blocks>) -> Vec<scan::Blocks> { scan::Blocks::without(it, others) }
    fn traits() where scan::Blocks: Send + Sync + Clone + Copy + Debug + PartialEq + Eq + PartialOrd + Ord + Serialize + DeserializeOwned {}
};
const _: () = {
    fn settlements(env: Env, caller: Option<alloy_primitives::Address>) -> scan::Filter { scan::Filter::settlements(env, caller) }
    fn trades(env: Env, owner: Option<alloy_primitives::Address>) -> scan::Filter { scan::Filter::trades(env, owner) }
    fn traits() where scan::Filter: Send + Sync + Clone + Copy + Debug {}
};
const _: () = {
    fn variants(it: scan::NodeError) {
        match it {
            scan::NodeError::Silent { method, cause } => { let _: &'static str = method; let _: String = cause; }
            scan::NodeError::WrongChain { expected, found } => { let _: Network = expected; let _: u64 = found; }
            _ => {}
        }
    }
    fn traits() where scan::NodeError: Send + Sync + Clone + Debug + std::error::Error + Display {}
};
const _: () = { fn traits() where scan::Period: Send + Sync + Clone + Copy + Debug + PartialEq + Eq + FromStr<Err = scan::PeriodError> {} };
const _: () = { fn traits() where scan::PeriodError: Send + Sync + Debug + std::error::Error + Display {} };
const _: () = { fn traits() where scan::Piece: Send + Sync {} };
const _: () = {
    fn new(sources: &fetch::Sources, network: Network, filter: scan::Filter, ranges: &[scan::Blocks]) -> scan::Scan { scan::Scan::new(sources, network, filter, ranges) }
    fn next_session(it: &mut scan::Scan) -> Option<fetch::Session<scan::Piece>> { scan::Scan::next_session(it) }
    fn absorb(it: &mut scan::Scan, arg1: scan::Piece) { scan::Scan::absorb(it, arg1) }
    fn blocks_done(it: &scan::Scan) -> u64 { scan::Scan::blocks_done(it) }
    fn finish(it: scan::Scan) -> scan::Scanned { scan::Scan::finish(it) }
    fn traits() where scan::Scan: Send + Sync {}
};
const _: () = {
    fn fields(scan::Scanned { found, gaps, cause, .. }: scan::Scanned) {
        let _: std::collections::BTreeSet<scan::Sighting> = found;
        let _: Vec<scan::Blocks> = gaps;
        let _: Option<String> = cause;
    }
    fn traits() where scan::Scanned: Send + Sync + Clone + Debug + Default {}
};
const _: () = {
    fn fields(scan::Sighting { block, tx }: scan::Sighting) {
        let _: u64 = block;
        let _: alloy_primitives::B256 = tx;
    }
    fn traits() where scan::Sighting: Send + Sync + Clone + Copy + Debug + PartialEq + Eq + PartialOrd + Ord + Serialize + DeserializeOwned {}
};
const _: () = { fn first_block_since(sources: &fetch::Sources, network: Network, last: u64, period: scan::Period) -> fetch::Session<Result<u64, scan::NodeError>> { scan::first_block_since(sources, network, last, period) } };
const _: () = { fn head(sources: &fetch::Sources, network: Network) -> fetch::Session<Result<u64, scan::NodeError>> { scan::head(sources, network) } };
const _: () = { fn parse(text: &[u8]) -> backtest::engine::Line { backtest::engine::Line::parse(text) } };
const _: () = { fn exists(_: backtest::engine::Meta) {} };
const _: () = { fn exists(_: backtest::engine::Options) {} };
const _: () = { fn exists(_: backtest::engine::Row) {} };
const _: () = { fn exists(_: backtest::engine::Stamp) {} };
}
