//! What a solver's wins would have earned it.
//!
//! ```text
//! net = rewards + its own fees − gas − slippage − failure rate · penalties at stake
//! ```
//!
//! A reward is unknown where the protocol fees that cap it are. It lies between zero and the
//! uncapped reward, so a total is then given as its lower bound, with how much it may be short.

use std::collections::BTreeMap;

use alloy_primitives::{I256, U256};
use serde::Serialize;

use super::meta::{Meta, Options};
use super::numbers::{Signed, Sorted, percent, round};
use super::official::report::{Fate, GasSource, Win};
use super::stats;
use super::summary::Summary;
use super::winnings::{Counted, Orders, Winnings};
use crate::facts::dollars::Usd;
use crate::protocol::math::wide_mul_div_down;
use crate::text::Decimal;

const WEEK_SECONDS: f64 = 7.0 * 86_400.0;

impl Win {
    /// The same win, with the `net_wei` that follows from its other amounts.
    pub(crate) fn with_net(self) -> Self {
        let net = || {
            let slippage = self.slippage_wei.map_or(U256::ZERO, |it| it.0);
            let costs = self.gas_cost_wei?.0.saturating_add(slippage);
            let margin = Signed::difference(self.network_fee_wei?.0, costs);
            Some(Decimal(self.reward_wei?.0.saturating_add(margin.0)))
        };
        Self { net_wei: net(), ..self }
    }

    /// Its net earnings without a reward that is unknown.
    pub(crate) fn least_net(&self) -> Option<Signed> {
        let without_reward = || Self { reward_wei: Some(Signed::default()), ..self.clone() };
        self.net_wei.or_else(|| without_reward().with_net().net_wei)
    }

    /// The most that its reward can be, if that is unknown.
    pub(crate) fn unknown_reward(&self) -> Option<Signed> {
        self.reward_wei.is_none().then_some(self.uncapped_reward_wei)
    }
}

/// The share of wins that is taken not to settle in time.
#[derive(Clone, Copy, Debug, Serialize)]
#[cfg_attr(feature = "schemas", derive(schemars::JsonSchema))]
pub(crate) struct FailureRate {
    pub(crate) percent: f64,
    pub(crate) basis: FailureBasis,
}

/// Where a rate of failure comes from.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
#[cfg_attr(feature = "schemas", derive(schemars::JsonSchema))]
pub(crate) enum FailureBasis {
    /// `--failure-rate`.
    Given,
    /// The real wins of `--self-address` in these auctions.
    Own,
    /// All real wins in these auctions.
    Field,
    /// There is no real win to go by, so it is zero.
    None,
}

impl FailureRate {
    pub(crate) fn new(summary: &Summary, options: &Options) -> Self {
        let own = options.self_address.and_then(|own| summary.field.get(&own)?.success_rate());
        let all = || summary.field.values();
        let field = percent(
            all().map(|it| u64::from(it.orders_won.saturating_sub(it.settled_in_time))).sum(),
            all().map(|it| u64::from(it.orders_won)).sum(),
        );
        let (percent, basis) = match (options.failure_rate_pct, own, field) {
            (Some(given), ..) => (given, FailureBasis::Given),
            (_, Some(success), _) => (100.0 * (1.0 - success), FailureBasis::Own),
            (.., Some(field)) => (field, FailureBasis::Field),
            _ => (0.0, FailureBasis::None),
        };
        Self { percent: round(percent.clamp(0.0, 100.0), 4), basis }
    }

    fn penalty(self, win: &Win) -> U256 {
        let millionths = U256::from((self.percent * 1e4).round() as u64);
        let at_stake = win.penalty_at_stake_wei.0;
        // The rate is at most one, so the result fits.
        wide_mul_div_down(at_stake, millionths, U256::from(1_000_000)).unwrap_or(at_stake)
    }

    /// A win's least net earnings, less the penalty to expect.
    fn net(self, win: &Win) -> Option<I256> {
        Some(win.least_net()?.0.saturating_add(Signed::difference(U256::ZERO, self.penalty(win)).0))
    }

    /// The same for an auction, which earns nothing if it is not won. `None` if that is unknown.
    pub(crate) fn net_in(self, auction: &Counted<'_>, which: Orders) -> Option<I256> {
        match auction.win(which) {
            Some(win) => self.net(&win),
            None if auction.outcome == Fate::Proposed => None,
            None if auction.outcome == Fate::Won && auction.judged.win.is_none() => None,
            None => Some(I256::ZERO),
        }
    }
}

/// The earnings of some wins. The amounts cover the `priced` ones.
#[derive(Clone, Debug, Default, Serialize)]
#[cfg_attr(feature = "schemas", derive(schemars::JsonSchema))]
pub(crate) struct Account {
    pub(crate) wins: u64,
    /// Of all `wins`.
    pub(crate) score_wei: Decimal,
    /// The wins whose fee and gas are known.
    pub(crate) priced: u64,
    /// Those of them whose gas was simulated, and not declared.
    pub(crate) simulated: u64,
    pub(crate) without_gas: u64,
    pub(crate) without_fee: u64,
    /// The priced wins whose reward is unknown, and the most that those rewards can be.
    pub(crate) without_reward: u64,
    pub(crate) unknown_rewards_at_most_wei: Signed,
    pub(crate) reward_wei: Signed,
    pub(crate) network_fee_wei: Decimal,
    pub(crate) gas_cost_wei: Decimal,
    pub(crate) slippage_wei: Decimal,
    pub(crate) expected_penalty_wei: Decimal,
    /// Without the rewards that are unknown. `None` if there are wins, and none is priced.
    pub(crate) net_wei: Option<Signed>,
    pub(crate) net_usd: Option<Usd>,
    /// The wins that cost more than they bring even if they settle, and what they lose together.
    pub(crate) losing_wins: u64,
    pub(crate) losing_wei: Decimal,
    /// The wins that lose money unless a reward that is unknown makes up for it.
    pub(crate) doubtful_wins: u64,
    pub(crate) largest: Option<LargestWin>,
}

/// The win that earns most.
#[derive(Clone, Copy, Debug, Serialize)]
#[cfg_attr(feature = "schemas", derive(schemars::JsonSchema))]
pub(crate) struct LargestWin {
    pub(crate) auction_id: u64,
    pub(crate) net_wei: Signed,
    /// The net earnings of all the others.
    pub(crate) rest_wei: Signed,
}

impl Account {
    fn of(wins: impl Iterator<Item = (u64, Win)>, rate: FailureRate, usd: Option<Usd>) -> Self {
        let mut account = Self::default();
        let mut nets = Vec::new();
        for (id, win) in wins {
            account.wins += 1;
            account.score_wei += win.score_wei.0;
            account.without_fee += u64::from(win.network_fee_wei.is_none());
            account.without_gas += u64::from(win.gas_cost_wei.is_none());
            if let Some(net) = rate.net(&win) {
                account.add_priced(&win, rate);
                nets.push((net, id));
            }
        }
        let net = nets.iter().fold(I256::ZERO, |sum, (net, _)| sum.saturating_add(*net));
        account.net_wei = (account.wins == 0 || account.priced > 0).then_some(Decimal(net));
        account.net_usd = usd.and_then(|coin| coin.for_wei(account.net_wei));
        let largest = nets.into_iter().max().filter(|(net, _)| net.is_positive());
        account.largest = largest.map(|(own, auction_id)| LargestWin {
            auction_id,
            net_wei: Decimal(own),
            rest_wei: Decimal(net.saturating_sub(own)),
        });
        account
    }

    fn add_priced(&mut self, win: &Win, rate: FailureRate) {
        self.priced += 1;
        self.simulated += u64::from(win.gas_source == Some(GasSource::Simulated));
        win.reward_wei.inspect(|it| self.reward_wei += *it);
        win.network_fee_wei.inspect(|it| self.network_fee_wei += it.0);
        win.gas_cost_wei.inspect(|it| self.gas_cost_wei += it.0);
        win.slippage_wei.inspect(|it| self.slippage_wei += it.0);
        self.expected_penalty_wei += rate.penalty(win);
        let mut most = win.least_net();
        if let Some((net, reward)) = most.as_mut().zip(win.unknown_reward()) {
            self.without_reward += 1;
            self.unknown_rewards_at_most_wei += reward;
            let may_lose = net.0.is_negative();
            *net += reward;
            self.doubtful_wins += u64::from(may_lose && !net.0.is_negative());
        }
        if let Some(loss) = most.filter(|net| net.0.is_negative()) {
            self.losing_wins += 1;
            self.losing_wei += loss.0.unsigned_abs();
        }
    }
}

/// The window's net earnings, scaled to seven days.
#[derive(Clone, Copy, Debug, Serialize)]
#[cfg_attr(feature = "schemas", derive(schemars::JsonSchema))]
pub(crate) struct Weekly {
    pub(crate) window_hours: f64,
    pub(crate) net_wei: Signed,
    pub(crate) net_usd: Option<Usd>,
    /// The ends of its 95 % interval, by resampling the auctions.
    pub(crate) interval_wei: [Signed; 2],
    pub(crate) interval_usd: Option<[Usd; 2]>,
}

/// A solver's earnings. Auctions with a wrong reference price are left out.
#[derive(Clone, Debug, Serialize)]
#[cfg_attr(feature = "schemas", derive(schemars::JsonSchema))]
pub(crate) struct Earnings {
    /// The auctions that were run again.
    pub(crate) auctions: u64,
    /// On the orders that a real solver executed, in any auction of the run.
    #[serde(flatten)]
    pub(crate) executed: Account,
    /// On the orders that nobody executed. They are in no other figure here.
    pub(crate) unexecuted: Account,
    /// The wins of either kind whose prices nothing but the engine vouches for.
    pub(crate) unchecked_wins: u64,
    pub(crate) failure_rate: FailureRate,
    /// The median over the auctions, by their prices of stablecoins.
    pub(crate) usd_per_native: Option<Usd>,
    /// `None` with fewer than two auctions, or for auctions that were picked by id.
    pub(crate) weekly: Option<Weekly>,
}

impl Summary {
    pub(crate) fn usd_per_native(&self) -> Option<Usd> {
        let mut all: Vec<_> = self.points.values().filter_map(|it| it.usd_per_native).collect();
        all.sort();
        all.get(all.len() / 2).copied()
    }

    /// For how long the auctions that have rows were held, in seconds.
    fn duration(&self, meta: &Meta) -> Option<f64> {
        let mut dated = self.points.values().filter_map(|it| Some((it.block, it.settled?)));
        let ends = dated.next().zip(dated.next_back());
        let measured = ends.and_then(|((first, start), (last, end))| {
            let seconds = end.checked_sub(start)? as f64 / last.checked_sub(first)? as f64;
            Some(seconds).filter(|seconds| seconds.is_normal())
        });
        let block_seconds = measured.unwrap_or(self.network()?.chain().block_millis as f64 / 1e3);
        let blocks = match self.blocks_covered().filter(|_| meta.max_auctions == 0) {
            Some(blocks) => blocks as f64,
            None => {
                // The rows lie one gap less apart than the time that they stand for.
                let blocks = || self.points.values().map(|it| it.block);
                let rows = self.points.len() as f64;
                (blocks().max()? - blocks().min()?) as f64 * rows / (rows - 1.0)
            }
        };
        Some(blocks * block_seconds).filter(|seconds| seconds.is_normal())
    }
}

impl Earnings {
    /// `None` if no auction was run again. `sound` holds the auctions to count.
    pub(super) fn new(
        summary: &Summary,
        sound: &BTreeMap<u64, &Counted<'_>>,
        meta: &Meta,
    ) -> Option<Self> {
        let auctions = sound.values().filter(|it| it.judged.has_rivals).count() as u64;
        let rate = FailureRate::new(summary, &meta.options);
        let usd = summary.usd_per_native();
        let account = |which| {
            Account::of(sound.iter().filter_map(|(id, it)| Some((*id, it.win(which)?))), rate, usd)
        };
        let executed = account(Orders::Executed);
        let is_sample = sound.len() > 1 && !meta.options.by_id;
        let weekly = || {
            let seconds = summary.duration(meta).filter(|_| is_sample)?;
            let nets = sound.values().filter_map(|it| rate.net_in(it, Orders::Executed));
            let nets: Vec<f64> = nets.map(|net| Decimal(net).to_f64()).collect();
            let scaled = |wei: f64| Signed::from_f64(wei * WEEK_SECONDS / seconds);
            let net = scaled(executed.net_wei?.to_f64());
            let [low, high] = stats::interval_of_sum(&nets).map(scaled);
            let in_dollars = |wei: Signed| usd?.for_wei(wei);
            Some(Weekly {
                window_hours: round(seconds / 3600.0, 4),
                net_wei: net,
                net_usd: in_dollars(net),
                interval_wei: [low, high],
                interval_usd: in_dollars(low).zip(in_dollars(high)).map(Into::into),
            })
        };
        (auctions > 0).then(|| Self {
            auctions,
            weekly: weekly(),
            executed: executed.clone(),
            unexecuted: account(Orders::Unexecuted),
            unchecked_wins: sound
                .values()
                .filter(|it| it.outcome == Fate::Won && it.judged.is_unchecked)
                .count() as u64,
            failure_rate: rate,
            usd_per_native: usd,
        })
    }
}

/// A solver's outcomes and wins, with every order filled only once.
#[derive(Clone, Debug, Default, Serialize)]
#[cfg_attr(feature = "schemas", derive(schemars::JsonSchema))]
pub(crate) struct Results {
    /// Auctions by outcome.
    pub(crate) outcomes: BTreeMap<Fate, u64>,
    /// Auctions lost to a bid of the very same score.
    pub(crate) ties: u64,
    pub(crate) won_score_wei: Decimal,
    /// Over the wins whose cap is known.
    pub(crate) reward_wei: Signed,
    pub(crate) wins_without_cap: u64,
    pub(crate) uncapped_reward_wei: Signed,
    pub(crate) penalty_at_stake_wei: Decimal,
    /// The place of its best proposal among the real bids; `None` if it never had one.
    pub(crate) ranks: Option<Places>,
}

/// Where a solver's proposals came among the real bids, as the protocol ranks them.
#[derive(Clone, Copy, Debug, Serialize)]
#[cfg_attr(feature = "schemas", derive(schemars::JsonSchema))]
pub(crate) struct Places {
    pub(crate) auctions: u64,
    pub(crate) first: u64,
    pub(crate) top_three: u64,
    pub(crate) median: u64,
}

impl Results {
    pub(super) fn of(winnings: &Winnings<'_>) -> Self {
        let mut results = Self::default();
        for auction in winnings.0.values() {
            *results.outcomes.entry(auction.outcome).or_default() += 1;
            results.ties += u64::from(auction.judged.is_tie && auction.outcome == Fate::Lost);
            let Some(win) = auction.win(Orders::All) else { continue };
            results.won_score_wei += win.score_wei.0;
            win.reward_wei.inspect(|it| results.reward_wei += *it);
            results.wins_without_cap += u64::from(win.reward_wei.is_none());
            results.uncapped_reward_wei += win.uncapped_reward_wei;
            results.penalty_at_stake_wei += win.penalty_at_stake_wei.0;
        }
        let ranked = winnings.0.values().filter(|it| it.outcome == it.judged.outcome);
        let ranks: Sorted = ranked.filter_map(|it| Some(it.judged.rank? as f64)).collect();
        let within = |top| ranks.0.iter().filter(|rank| **rank <= top).count() as u64;
        results.ranks = ranks.percentile(0.5).map(|median| Places {
            auctions: ranks.0.len() as u64,
            first: within(1.0),
            top_three: within(3.0),
            median: median as u64,
        });
        results
    }

    pub(crate) fn auctions(&self, outcome: Fate) -> u64 {
        self.outcomes.get(&outcome).copied().unwrap_or(0)
    }
}
