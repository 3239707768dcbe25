//! `cowitness payout`.

use std::path::PathBuf;
use std::time::{Duration, Instant};

use alloy_primitives::{Address, B256};
use anyhow::{Context, bail, ensure};
use bytes::Bytes;
use clap::ArgGroup;
use cowitness_core::audit::Scope;
use cowitness_core::fetch::{Millis, Sources};
use cowitness_core::payout::{Amount, Share, Statement, Terms, Week};
use cowitness_core::runs::payout::{self, Error, News, Plan, Shard, Span};
use cowitness_core::runs::{Key, Progress};
use cowitness_core::scan::{Dates, Moment};
use cowitness_core::{Env, Network};
use indicatif::HumanDuration;

use crate::cache::CacheArgs;
use crate::certify::OutputArgs;
use crate::driver::{Ended, Host, drive};
use crate::endpoints::EndpointArgs;
use crate::entry::OPERATIONAL;
use crate::fee_schedule::FeeScheduleArgs;
use crate::pacing::{self, Bar, PaceArgs};
use crate::solver_map::SolverMapArgs;
use crate::transport::{Transport, block_on};
use crate::{input, output, store};

const MAX_STATEMENT_MIB: u64 = 256;
/// How often the time left is told where there is no terminal to draw a bar on.
const ESTIMATE_EVERY: Duration = Duration::from_secs(60);
/// A run over more ids than this is worth a cache.
const MANY_IDS: u64 = 2000;

#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  cowitness payout --network base --solver 0xSOLVER --week last --cache-dir cache --html week.html
  cowitness payout --network base --solver 0xSOLVER --week this --cache-dir cache --watch
  cowitness payout --merge shard-1.json shard-2.json --cow-rate 12500 --service-fee 15%

Exit codes: 0 if the statement is complete, 3 if it is partial or there is none.")]
#[command(mut_arg("verbose", |flag| flag.hide(true)))]
#[command(mut_arg("concurrency", |flag| flag.help("Auctions in progress at once")))]
#[command(mut_arg("sleep", |flag| flag.hide(true)))]
#[command(group(ArgGroup::new("start").args(["week", "since", "from_block"])))]
pub(crate) struct Args {
    /// The team's addresses; repeat the flag or list several
    #[arg(long, value_name = "ADDR", num_args = 1.., value_delimiter = ',', value_parser = address, required_unless_present = "merge")]
    solver: Vec<Address>,
    /// The chain, by name or id [default: that of --rpc-url]
    #[arg(long, value_name = "NAME")]
    network: Option<Network>,
    /// The accounting week, Tuesday to Tuesday in UTC: any date in it, `last` or `this`
    #[arg(long, value_name = "DATE")]
    week: Option<Week>,
    /// Or start at this date or time, or this long ago, such as 2026-11-10 or 6h
    #[arg(long, value_name = "WHEN")]
    since: Option<Moment>,
    /// End just before this [default: now]
    #[arg(long, value_name = "WHEN", conflicts_with_all = ["week", "from_block", "to_block"])]
    until: Option<Moment>,
    /// Or start at this block
    #[arg(long, value_name = "N")]
    from_block: Option<u64>,
    /// The last block [default: the newest]
    #[arg(long, value_name = "N", conflicts_with_all = ["week", "since"])]
    to_block: Option<u64>,
    /// prod or staging
    #[arg(long, value_name = "ENV", default_value = "prod")]
    env: Env,
    /// Only the K-th of N equal parts of the period; save each with --out, and --merge them
    #[arg(long, value_name = "K/N", conflicts_with = "watch")]
    shard: Option<Shard>,
    /// Fetch nothing, and make one statement from these saved ones
    #[arg(long, value_name = "FILE", num_args = 1.., conflicts_with_all = ["solver", "start", "until", "to_block", "shard", "watch", "payment"])]
    merge: Vec<PathBuf>,
    /// Fill the cache as the period goes, and give the statement when it ends
    #[arg(long, requires = "cache_dir")]
    watch: bool,
    /// Time between two looks at the chain
    #[arg(long, value_name = "SECONDS", default_value = "60", value_parser = pacing::seconds, requires = "watch")]
    interval: Millis,
    #[command(flatten)]
    terms: TermArgs,
    /// Also write one row for each auction won as CSV
    #[arg(long, value_name = "FILE", help_heading = "Output")]
    csv: Option<PathBuf>,
    #[command(flatten)]
    output: OutputArgs,
    #[command(flatten)]
    solver_map: SolverMapArgs,
    #[command(flatten)]
    fee_schedule: FeeScheduleArgs,
    #[command(flatten)]
    cache: CacheArgs,
    #[command(flatten)]
    pace: PaceArgs,
    #[command(flatten)]
    endpoints: EndpointArgs,
}

#[derive(clap::Args)]
#[command(next_help_heading = "What is not public")]
struct TermArgs {
    /// COW for one native coin, such as 12500
    #[arg(long, value_name = "COW", value_parser = rate)]
    cow_rate: Option<Amount>,
    /// The share of rewards that your bonding pool keeps, such as 15%, or 0
    #[arg(long, value_name = "SHARE")]
    service_fee: Option<Share>,
    /// Your reward for quotes in COW, before the service fee
    #[arg(long, value_name = "COW")]
    quote_reward: Option<Amount>,
    /// Or the number of your rewarded quotes, for a week before October 2026
    #[arg(long, value_name = "N", conflicts_with = "quote_reward", requires = "cow_rate")]
    quotes: Option<u64>,
    /// A transaction that paid you, to show paid against due; repeat for COW and the native coin
    #[arg(long, value_name = "TX", value_parser = transaction)]
    payment: Vec<B256>,
    /// An address to which you are paid, besides the solver's own
    #[arg(long, value_name = "ADDR", value_parser = address, requires = "payment")]
    reward_target: Vec<Address>,
    /// A node of Ethereum, where COW is paid for every chain [default: the public ones]
    #[arg(long, value_name = "URL", requires = "payment")]
    ethereum_rpc_url: Option<String>,
}

fn address(text: &str) -> Result<Address, String> {
    let scope = Scope::solver(text).map_err(|error| error.to_string())?;
    scope.address().ok_or_else(|| "give an address".to_owned())
}

fn rate(text: &str) -> Result<Amount, String> {
    let rate = text.parse::<Amount>().map_err(|error| error.to_string())?;
    if rate.is_zero() { Err("the rate must be above 0".to_owned()) } else { Ok(rate) }
}

/// A hash, or an explorer's link that ends with one.
fn transaction(text: &str) -> Result<B256, &'static str> {
    let hash = text.trim().trim_end_matches('/').rsplit('/').next().and_then(|it| it.parse().ok());
    hash.ok_or("a transaction's hash is 0x and 64 hex digits")
}

impl Args {
    fn terms(&self) -> Terms {
        let mut terms = Terms::default();
        terms.cow_rate = self.terms.cow_rate;
        terms.service_fee = self.terms.service_fee;
        terms.quote_reward = self.terms.quote_reward;
        terms.quotes = self.terms.quotes;
        terms
    }

    fn span(&self) -> anyhow::Result<Span> {
        Ok(match (self.week, self.since, self.from_block) {
            (Some(week), ..) => Span::Week(week),
            (_, Some(since), _) => Span::Dates(Dates::new(Some(since), self.until)?),
            (_, _, Some(first)) => Span::Blocks(first, self.to_block),
            _ => bail!(
                "say which period, with --week last, --week 2026-11-10, --since 6h or --from-block N"
            ),
        })
    }

    fn plan(&self, network: Network, span: Span) -> Plan {
        let mut plan = Plan::new(network, self.solver.iter().copied(), span);
        plan.env = self.env;
        plan.shard = self.shard;
        plan.terms = self.terms();
        plan.payments = self.terms.payment.iter().copied().collect();
        plan.reward_targets = self.terms.reward_target.iter().copied().collect();
        plan.watch_interval = self.watch.then_some(self.interval);
        plan
    }
}

pub(crate) fn run(args: &Args) -> anyhow::Result<u8> {
    let names = args.solver_map.read()?;
    let statement = if args.merge.is_empty() {
        match fetch(args)? {
            Ended { result: Err(Error::Stopped), signal: Some(code) } => {
                output::note(if args.cache.is_on() {
                    "stopped; run the same command again to go on from here"
                } else {
                    "stopped; with --cache-dir, a run goes on where the last one ended"
                });
                return Ok(code);
            }
            ended => ended.result?,
        }
    } else {
        merge(&args.merge)?.with_terms(args.terms())
    };
    let statement = statement.named(names);
    // Every file is tried, so that one bad path loses no other.
    let report = args.output.emit(&statement, Statement::to_text, Statement::to_html);
    let table = args.csv.as_ref().map(|path| {
        store::write_csv(path, statement.table())
            .map(|()| output::note(&format!("wrote {}", path.display())))
    });
    report.and(table.unwrap_or(Ok(())))?;
    Ok(if statement.is_complete() { 0 } else { OPERATIONAL })
}

fn fetch(args: &Args) -> anyhow::Result<Ended<Result<Statement, Error>>> {
    let span = args.span()?;
    // A run may take hours, and a file that cannot be written should not show only at their end.
    for path in [&args.output.out, &args.output.html, &args.csv].into_iter().flatten() {
        let folder = path.parent().filter(|folder| !folder.as_os_str().is_empty());
        ensure!(!path.is_dir() && folder.is_none_or(|it| it.is_dir()), store::unwritable(path));
    }
    block_on(async {
        let network =
            Transport::new(&args.endpoints)?.network(args.network, &args.endpoints).await?;
        // --rpc-url would stand for every chain, and a payment may be on another.
        let mut endpoints = args.endpoints.endpoints();
        let for_ethereum =
            args.terms.ethereum_rpc_url.clone().map(|url| (Network::Mainnet, vec![url]));
        endpoints.network_rpc_urls.extend(for_ethereum);
        let own = std::mem::take(&mut endpoints.rpc_urls);
        endpoints.network_rpc_urls.entry(network).or_default().extend(own);
        let transport = Transport::over(Sources::new(&endpoints)?, &args.endpoints)?;
        let transport = args.fee_schedule.add_to(transport)?;
        let access = transport.access(args.pace.pace(&endpoints)).with_cache(args.cache.is_on());
        let plan = args.plan(network, span);
        let mut host = PayoutHost { cache: &args.cache, bar: Bar::default(), estimate: None };
        drive(payout::statement(&access, plan), &transport, &mut host).await
    })?
}

fn merge(paths: &[PathBuf]) -> anyhow::Result<Statement> {
    let read = |path: &PathBuf| {
        let json = input::text(path, MAX_STATEMENT_MIB)?;
        Statement::read(json.as_bytes()).with_context(|| format!("cannot use {}", path.display()))
    };
    Ok(Statement::merge(paths.iter().map(read).collect::<anyhow::Result<Vec<_>>>()?)?)
}

struct PayoutHost<'a> {
    cache: &'a CacheArgs,
    bar: Bar,
    /// When the time left was last told, and how many ids were done then.
    estimate: Option<(Instant, u64)>,
}

impl PayoutHost<'_> {
    /// Tells how many ids there are, and then from time to time how long the rest will take.
    fn estimate(&mut self, Progress { done, total, .. }: Progress) {
        let Some((since, done_then)) = self.estimate.filter(|_| done > 0) else {
            self.estimate = Some((Instant::now(), done));
            let at_public_pace = HumanDuration(Duration::from_secs(total.saturating_mul(60) / 95));
            let mut note = format!(
                "reading {total} auction ids; uncached, that takes {at_public_pace} at the pace of CoW's public API"
            );
            if total > MANY_IDS && !self.cache.is_on() {
                note += "\nwith --cache-dir, a run that is stopped goes on where it ended";
            }
            return self.bar.around(|| output::note(&note));
        };
        if since.elapsed() >= ESTIMATE_EVERY && done > done_then && !output::is_stderr_a_terminal()
        {
            let rounds = total.saturating_sub(done) as f64 / (done - done_then) as f64;
            let left = Duration::try_from_secs_f64(since.elapsed().as_secs_f64() * rounds);
            let left = HumanDuration(left.unwrap_or(Duration::MAX));
            output::note(&format!("{done} of {total} auction ids read, about {left} left"));
            self.estimate = Some((Instant::now(), done));
        }
    }
}

impl Host<News> for PayoutHost<'_> {
    fn emit(&mut self, news: News) -> anyhow::Result<()> {
        match news {
            News::Progress(progress) => {
                self.bar.show(progress);
                if progress.unit == "auctions" {
                    self.estimate(progress);
                }
            }
            News::Note(note) => {
                self.bar = Bar::default();
                output::note(&note);
            }
            _ => {}
        }
        Ok(())
    }

    fn load(&mut self, key: &Key) -> anyhow::Result<Option<Bytes>> {
        Ok(self.cache.load(key))
    }

    fn store(&mut self, key: &Key, bytes: Bytes) -> anyhow::Result<()> {
        self.cache.store(key, &bytes);
        Ok(())
    }
}
