//! From flags to a backtest, and back to a command that repeats it.

use std::collections::BTreeSet;
use std::path::Path;

use cowitness_core::Network;
use cowitness_core::backtest::{Budget, BudgetSource, Limits, Liquidity, Settings};
use cowitness_core::fetch::{Millis, masked, masked_node};
use cowitness_core::runs::backtest::{Backtest, Reproducer};
use cowitness_core::scan::{Blocks, Dates, Moment};

use super::args::{Args, MetricArg, WindowArgs};

impl Args {
    pub(super) fn fork_rpc(&self) -> Option<&String> {
        self.solvers.fork_rpc.as_ref().filter(|url| !url.is_empty())
    }

    /// The settings, or what is wrong with the flags.
    pub(super) fn settings(&self) -> Result<Settings, &'static str> {
        let Self { window, solvers, rules, view, .. } = self;
        let name =
            |at: usize| solvers.solver_name.get(at).cloned().unwrap_or(format!("solver{}", at + 1));
        let explains_real_bids = rules.self_address.is_some() && solvers.solver_url.is_empty();
        let compete = explains_real_bids
            || view.metric == Some(MetricArg::Net)
            || rules.compete
            || view.reward_ev
            || rules.simulate
            || self.driver.liquidity() == Liquidity::Baseline
            || self.fork_rpc().is_some();
        let mut settings = Settings::new(window.chain, window.env);
        settings.solvers = (0..solvers.solver_url.len()).map(name).collect();
        settings.budget = Budget::new(window.chain, solvers.solve_timeout);
        settings.records = compete || self.files.archive_dir.is_some();
        settings.compete = compete;
        settings.verify_api = rules.verify_api;
        settings.clamp_valid_to = solvers.clamp_validto;
        settings.simulate = rules.simulate;
        settings.fork = self.fork_rpc().is_some();
        settings.cold_fork = settings.fork && solvers.cold_fork;
        settings.liquidity = self.driver.liquidity();
        settings.driver = self.driver.options();
        settings.self_address = rules.self_address;
        settings.limits.max_solutions_to_propose = rules.max_solutions_to_propose.get();
        settings.limits.max_solutions_per_solver = rules.max_solutions_per_solver.get();
        settings.limits.max_winners = rules.max_winners.get();
        settings.limits.max_response_bytes = rules.max_response_bytes.get();
        settings.selection.ids.clone_from(&window.auction_id);
        settings.selection.pairs.clone_from(&window.pair);
        settings.selection.min_usd = window.min_usd;
        settings.selection.max_usd = window.max_usd;
        self.contradiction(&settings).map_or(Ok(settings), Err)
    }

    /// The backtest that the flags describe, still without its files and endpoints.
    pub(super) fn backtest(&self, settings: Settings) -> Backtest {
        let Self { window, solvers, files, .. } = self;
        let reproducer = self.reproducer(&settings);
        let mut backtest = Backtest::new(settings);
        backtest.window.from_block = window.from_block;
        backtest.window.to_block = window.to_block;
        // Dates in the wrong order were refused with the settings.
        if let Ok(dates) = Dates::new(window.since, window.until) {
            backtest.window.dates = dates;
        }
        backtest.window.last_blocks = window.blocks;
        backtest.window.shard = window.shard;
        backtest.window.max_auctions = window.max_auctions;
        backtest.window.watch = (window.watch > 0).then(|| Millis::from(window.watch) * 1000);
        backtest.workers = window.workers.into();
        backtest.options.max_age_hours = Some(files.max_age_hours);
        backtest.options.concurrency = solvers.concurrency.into();
        backtest.options.solver_urls = solvers.solver_url.iter().map(|url| masked(url)).collect();
        backtest.reproducer = Some(reproducer);
        backtest
    }

    fn contradiction(&self, settings: &Settings) -> Option<&'static str> {
        let Self { window, solvers, view, .. } = self;
        let count = settings.solvers.len();
        let ends = window.from_block.zip(window.to_block);
        let is_unbudgeted = settings.budget.source == BudgetSource::Assumed;
        let is_upstream = |fork: &String| {
            self.endpoints
                .rpc_url
                .iter()
                .any(|url| url.trim_end_matches('/') == fork.trim_end_matches('/'))
        };
        let is_fixed = |moment| matches!(moment, Some(Moment::At(_)));
        let has_fixed_ends = ends.is_some()
            || is_fixed(window.until) && (window.from_block.is_some() || is_fixed(window.since));
        let faults = [
            (Dates::new(window.since, window.until).is_err(), "--since is not before --until"),
            (window.watch > 0 && window.until.is_some(), "--watch follows the head; drop --until"),
            (
                window.shard.is_some() && !has_fixed_ends,
                "shards must agree on the window; give --from-block and --to-block, or dates for --since and --until",
            ),
            (
                window.chain == Network::Sepolia,
                "Sepolia's auctions are not archived; choose another --chain",
            ),
            (ends.is_some_and(|(from, to)| from > to), "--from-block is above --to-block"),
            (
                window.watch > 0 && window.from_block.is_some(),
                "--watch follows the head; drop --from-block",
            ),
            (
                ends.zip(window.shard)
                    .is_some_and(|((from, to), (_, of))| of > Blocks(from, to).count()),
                "--shard asks for more parts than there are blocks",
            ),
            (
                window.max_usd.is_some() && window.min_usd > window.max_usd,
                "--min-usd is above --max-usd",
            ),
            (
                solvers.solver_name.len() > count,
                "there are more of --solver-name than of --solver-url",
            ),
            (
                settings.solvers.iter().collect::<BTreeSet<_>>().len() < count,
                "two solvers have the same name; give each its own --solver-name",
            ),
            (
                view.readiness && count > 0 && is_unbudgeted,
                "this chain has no observed budget, so --readiness needs --solve-timeout",
            ),
            (view.fail_on.is_some() && count == 0, "--fail-on needs a --solver-url"),
            (
                view.fail_on_regression && count != 2,
                "--fail-on-regression needs two of --solver-url: the baseline, then the candidate",
            ),
            (
                (settings.simulate || settings.fork) && count == 0,
                "--simulate and --fork-rpc need a --solver-url",
            ),
            (
                settings.liquidity == Liquidity::Baseline && count == 0,
                "--liquidity baseline needs a --solver-url",
            ),
            (
                settings.fork && solvers.concurrency > 1,
                "a fork is at one block at a time; drop --concurrency",
            ),
            (
                self.fork_rpc().is_some_and(is_upstream),
                "--fork-rpc is reset for every auction, so it cannot be the --rpc-url too",
            ),
        ];
        faults.into_iter().find(|(applies, _)| *applies).map(|(_, fault)| fault)
    }

    /// Writes these flags again, with absolute blocks and without secrets.
    fn reproducer(&self, settings: &Settings) -> Reproducer {
        let mut start = CommandLine(vec!["cowitness".to_owned(), "backtest".to_owned()]);
        start.values("--chain", [settings.chain()]);
        start.values("--env", [settings.env]);
        let middle = self.repeated_values(settings);
        let end = self.repeated_rest();
        Box::new(move |blocks, archive| {
            let mut line = CommandLine(start.0.clone());
            line.values("--from-block", [blocks.0]);
            line.values("--to-block", [blocks.1]);
            line.0.extend_from_slice(&middle.0);
            line.values("--bodies-dir", archive);
            line.0.extend_from_slice(&end.0);
            line.0.iter().map(|word| quoted(word)).collect::<Vec<_>>().join(" ")
        })
    }

    /// The flags that select auctions, name solvers and set limits.
    fn repeated_values(&self, settings: &Settings) -> CommandLine {
        let Self { window, solvers, rules, view, .. } = self;
        let mut line = CommandLine(Vec::new());
        line.selection(window);
        for (url, name) in solvers.solver_url.iter().zip(&settings.solvers) {
            line.values("--solver-url", [masked(url)]);
            line.values("--solver-name", [name]);
        }
        let headers = solvers.solver_header.iter().filter_map(|header| header.split_once(':'));
        line.values("--solver-header", headers.map(|(name, _)| format!("{name}: ***")));
        line.values("--solve-timeout", solvers.solve_timeout);
        line.values("--concurrency", Some(solvers.concurrency).filter(|several| *several > 1));
        line.values("--fork-rpc", self.fork_rpc().map(|url| masked_node(url)));
        line.values("--self-address", rules.self_address);
        let own = settings.limits;
        let usual = Limits::OFFICIAL;
        for (flag, own, usual) in [
            (
                "--max-solutions-to-propose",
                own.max_solutions_to_propose,
                usual.max_solutions_to_propose,
            ),
            (
                "--max-solutions-per-solver",
                own.max_solutions_per_solver,
                usual.max_solutions_per_solver,
            ),
            ("--max-winners", own.max_winners, usual.max_winners),
            ("--max-response-bytes", own.max_response_bytes, usual.max_response_bytes),
        ] {
            line.values(flag, (own != usual).then_some(own));
        }
        line.values("--min-evidence", view.min_evidence);
        line.values("--metric", (view.metric == Some(MetricArg::Net)).then_some("net"));
        line.values("--failure-rate", view.failure_rate);
        line.values("--consistency-budget", view.consistency_budget);
        line
    }

    /// The archive of records, the switches and the endpoints.
    fn repeated_rest(&self) -> CommandLine {
        let Self { solvers, rules, view, files, .. } = self;
        let mut line = CommandLine(Vec::new());
        line.values("--archive-dir", files.archive_dir.as_deref().map(Path::display));
        let switches = [
            ("--clamp-validto", solvers.clamp_validto),
            ("--cold-fork", solvers.cold_fork),
            ("--compete", rules.compete),
            ("--simulate", rules.simulate),
            ("--verify-api", rules.verify_api),
            ("--reward-ev", view.reward_ev),
            ("--readiness", view.readiness),
        ];
        line.0.extend(
            switches.into_iter().filter(|(_, is_on)| *is_on).map(|(flag, _)| flag.to_owned()),
        );
        line.0.extend(self.driver.repeated());
        line.0.extend(self.endpoints.repeated());
        line
    }
}

/// The words of a command.
struct CommandLine(Vec<String>);

impl CommandLine {
    fn selection(&mut self, window: &WindowArgs) {
        self.values("--shard", window.shard.map(|(share, of)| format!("{share}/{of}")));
        self.values("--max-auctions", Some(window.max_auctions).filter(|most| *most > 0));
        self.values(
            "--auction-id",
            window.auction_id.iter().map(|ids| format!("{}-{}", ids.start(), ids.end())),
        );
        self.values("--pair", &window.pair);
        self.values("--min-usd", window.min_usd);
        self.values("--max-usd", window.max_usd);
    }

    fn values(&mut self, flag: &str, values: impl IntoIterator<Item = impl ToString>) {
        self.0.extend(values.into_iter().flat_map(|value| [flag.to_owned(), value.to_string()]));
    }
}

/// `word` as a shell must be given it.
fn quoted(word: &str) -> String {
    let is_plain = |c: char| c.is_ascii_alphanumeric() || "-_./:,".contains(c);
    if !word.is_empty() && word.chars().all(is_plain) {
        word.to_owned()
    } else {
        format!("'{}'", word.replace('\'', r"'\''"))
    }
}
