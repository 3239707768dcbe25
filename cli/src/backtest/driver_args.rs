//! The flags that mirror a driver's configuration, under the names that it has for them.

use std::num::NonZeroUsize;

use alloy_primitives::U256;
use alloy_primitives::utils::{format_ether, parse_ether};
use cowitness_core::backtest::{DriverOptions, Liquidity};

#[derive(clap::Args)]
#[command(next_help_heading = "Your driver")]
pub(crate) struct DriverArgs {
    /// The pools that the engine is shown
    #[arg(long, value_name = "SOURCE", default_value = "body", ignore_case = true)]
    liquidity: PoolSource,
    /// The driver also bids merges of the first 10 solutions
    #[arg(long)]
    merge_solutions: bool,
    /// The most trades in one merge [default: 3]
    #[arg(long, value_name = "N", requires = "merge_solutions")]
    max_orders_per_merged_solution: Option<NonZeroUsize>,
    /// The driver adds no unwrap for a buy of the native coin, since the engine does it
    #[arg(long)]
    no_insert_unwraps: bool,
    /// How much more input a simulated step on one of the body's pools may take [default: 0.1]
    #[arg(long, value_name = "SHARE", value_parser = share)]
    relative_slippage: Option<f64>,
    /// The most that this may be worth, in the native coin, such as 0.04 [default: no bound]
    #[arg(long, value_name = "COINS", value_parser = coins)]
    absolute_slippage: Option<U256>,
}

#[derive(Clone, Copy, PartialEq, Eq, clap::ValueEnum)]
enum PoolSource {
    /// Those in the archived body
    Body,
    /// If it has none, add Uniswap's and its copies' at the start block; needs an archive node
    Baseline,
}

impl DriverArgs {
    pub(crate) fn liquidity(&self) -> Liquidity {
        match self.liquidity {
            PoolSource::Body => Liquidity::Body,
            PoolSource::Baseline => Liquidity::Baseline,
        }
    }

    pub(crate) fn options(&self) -> DriverOptions {
        let mut options = DriverOptions::OFFICIAL;
        options.merge_solutions = self.merge_solutions;
        if let Some(most) = self.max_orders_per_merged_solution {
            options.max_orders_per_merged_solution = most.get();
        }
        options.insert_unwraps = !self.no_insert_unwraps;
        options.relative_slippage = self.relative_slippage.unwrap_or(options.relative_slippage);
        options.absolute_slippage = self.absolute_slippage;
        options
    }

    /// The same flags as words, for a command that repeats the run.
    pub(super) fn repeated(&self) -> Vec<String> {
        let switches = [
            ("--merge-solutions", self.merge_solutions),
            ("--no-insert-unwraps", self.no_insert_unwraps),
        ];
        let most_orders = self.max_orders_per_merged_solution.map(|most| most.to_string());
        let values = [
            (
                "--liquidity",
                (self.liquidity == PoolSource::Baseline).then(|| "baseline".to_owned()),
            ),
            ("--max-orders-per-merged-solution", most_orders),
            ("--relative-slippage", self.relative_slippage.map(|share| share.to_string())),
            ("--absolute-slippage", self.absolute_slippage.map(format_ether)),
        ];
        let switches = switches.into_iter().filter(|(_, is_on)| *is_on);
        let values = values.into_iter().filter_map(|(flag, value)| Some([flag.to_owned(), value?]));
        switches.map(|(flag, _)| flag.to_owned()).chain(values.flatten()).collect()
    }
}

fn share(text: &str) -> Result<f64, &'static str> {
    let share = text.parse::<f64>().ok().filter(|share| (0.0..=1.0).contains(share));
    share.map(f64::abs).ok_or("give a share from 0 to 1, such as 0.01 for 1 %")
}

fn coins(text: &str) -> Result<U256, &'static str> {
    let is_plain = text.starts_with(|first: char| first.is_ascii_digit());
    let wei = parse_ether(text).ok().filter(|_| is_plain);
    wei.ok_or("give an amount of the native coin, such as 0.04")
}
