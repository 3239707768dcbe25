//! The table of dates on which a rule changed.
//!
//! A change's earliest day is when it was merged or released. Its likely day is when it reached
//! production or the documentation. Its latest day allows for chains that followed weeks later.

use alloy_primitives::U256;

use crate::protocol::fee_schedule::{GainFee, Schedule};
use crate::protocol::network::Network;
use crate::protocol::reward::{NoTerms, RewardTerms, UpperCap, micros_to_wei};

/// When a rule changed, in seconds since 1970.
#[derive(Clone, Copy, Debug)]
pub(super) struct Change {
    /// Before this the old rule held everywhere.
    pub(super) earliest: u64,
    /// From this on the new rule is tried first.
    pub(super) likely: u64,
    /// From this on the new rule held everywhere.
    pub(super) latest: u64,
}

impl Change {
    /// The start of a rule that had no forerunner.
    pub(super) const ALWAYS: Self = change(0, 0, 0);
}

const fn change(earliest: u64, likely: u64, latest: u64) -> Change {
    Change { earliest, likely, latest }
}

/// The start of a day of 1970 or later, in UTC.
pub(crate) const fn day(year: u64, month: u64, day: u64) -> u64 {
    // Counted from March, a year ends with its leap day.
    let year = if month < 3 { year - 1 } else { year };
    let month = (month + 9) % 12;
    let days = year * 365 + year / 4 - year / 100 + year / 400 + (153 * month + 2) / 5 + day;
    (days - 719_469) * 86_400
}

/// The settlement contract was deployed.
pub(super) const LAUNCH: u64 = day(2021, 6, 8);
pub(super) const LAST_V1_RECORD: u64 = day(2026, 6, 30);

/// Scores became surplus plus fees. Before, each solver chose its own (CIP-20).
pub(super) const CIP_38: Change = change(day(2024, 3, 19), day(2024, 3, 19), day(2024, 3, 29));
/// Surplus and fees are added up before they are converted to the native coin. Solvers that ran
/// their own driver could keep the old ways until [`AUTOPILOT_SCORES`].
pub(super) const ONE_CONVERSION: Change =
    change(day(2025, 4, 14), day(2025, 4, 16), AUTOPILOT_SCORES.latest);
/// A buy order's surplus is valued in its buy token.
pub(super) const CIP_65: Change =
    change(day(2025, 4, 14), day(2025, 4, 16) + 12 * 3600, AUTOPILOT_SCORES.latest);
/// Fee factors are rounded to 18 places, and no longer cut off.
pub(super) const ROUNDED_FACTORS: Change =
    change(day(2025, 12, 10), day(2025, 12, 12), AUTOPILOT_SCORES.latest);
/// The record holds the autopilot's score, and no longer the driver's.
pub(super) const AUTOPILOT_SCORES: Change =
    change(day(2025, 12, 15), day(2025, 12, 19), day(2026, 1, 20));

/// The fair combinatorial auction replaced the single winner.
pub(super) const CIP_67: Change = change(day(2025, 6, 3), day(2025, 7, 7), day(2025, 8, 3));
pub(super) const WINNERS_RANKED_FIRST: Change =
    change(day(2025, 6, 10), day(2025, 6, 10), day(2025, 7, 1));
/// A solver's own liquidity no longer claims its token pair.
pub(super) const SCORING_PAIRS: Change =
    change(day(2026, 9, 15), day(2026, 10, 27), day(2026, 12, 1));
/// The fast path was first seen in production on its likely day. It is added to the other rules.
pub(super) const FAST_PATH: Change = change(day(2026, 10, 1), day(2026, 11, 8), u64::MAX);

/// The first protocol fee (CIP-34).
pub(super) const SURPLUS_FEE: Change = change(day(2024, 1, 16), day(2024, 1, 23), day(2024, 3, 1));
/// The bound on a sell order's fee is a share of what it bought, and no longer of what it sold.
pub(super) const VOLUME_BOUGHT: Change = change(day(2024, 3, 6), day(2024, 3, 6), day(2024, 3, 19));
pub(super) const PARTNER_FEES: Change = change(day(2024, 3, 26), day(2024, 4, 4), day(2024, 4, 18));

const fn half(max_volume_factor: f64) -> Option<GainFee> {
    Some(GainFee { factor: 0.5, max_volume_factor })
}

const fn schedule(
    name: &'static str,
    out_of_market: Option<GainFee>,
    in_market: Option<GainFee>,
    volume_factors: &'static [f64],
) -> Schedule<'static> {
    Schedule { name, is_added: false, out_of_market, in_market, volume_factors }
}

/// What held before [`SURPLUS_FEE`].
pub(super) const FREE: Schedule<'static> = schedule("2021", None, None, &[]);

/// The schedules of CoW's documentation ("Fees").
pub(super) const FEE_SCHEDULES: [(Change, Schedule<'static>); 5] = [
    (SURPLUS_FEE, schedule("January 2024", half(0.01), None, &[])),
    (
        change(day(2024, 3, 26), day(2024, 4, 2), day(2024, 4, 16)),
        schedule("April 2024", half(0.01), half(0.01), &[]),
    ),
    // CIP-74.
    (
        change(day(2025, 11, 21), day(2025, 11, 26), day(2026, 1, 10)),
        schedule("November 2025", half(0.0098), half(0.0098), &[0.0002]),
    ),
    (
        change(day(2025, 12, 19), day(2026, 2, 4), day(2026, 3, 20)),
        schedule("February 2026", half(0.0098), half(0.0098), &[0.0002, 0.00003]),
    ),
    // Its start is unknown. The likely day is the one on which its CIP was drafted.
    (
        change(day(2026, 7, 20), day(2026, 10, 14), u64::MAX),
        schedule("late 2026", half(0.99), half(0.0098), &[0.0002, 0.0]),
    ),
];

/// Each order got a cap of its own on a penalty. The time is Ethereum's.
pub(super) const CIP_87: u64 = day(2026, 9, 8) + 8 * 3600 + 46 * 60;
/// A reward is at most a share of the protocol fees. The day is Ethereum's.
pub(super) const CIP_85: u64 = day(2026, 4, 14);
/// The consistency budget is shared by surplus and success.
pub(super) const CONSISTENCY_METRIC: u64 = day(2026, 6, 30);
/// A reward is at most the protocol fees.
const CIP_74: u64 = day(2025, 11, 26);
/// Chains other than Ethereum got their caps.
const CIP_57: u64 = day(2024, 12, 18);

/// The caps on a reward at `time`. Today's are in the table of chains, and the flat cap on a
/// penalty has never changed.
pub(super) fn reward_terms(network: Network, time: u64) -> Result<RewardTerms, NoTerms> {
    let today = RewardTerms::of(network).ok_or(NoTerms::TestNetwork)?;
    let upper_cap = match time {
        CIP_85.. => today.upper_cap,
        CIP_74.. => UpperCap::FeePercent(100),
        _ if time < CIP_38.likely => return Err(NoTerms::GasRefunded),
        _ => UpperCap::Flat(flat_reward_cap(network, time).ok_or(NoTerms::Unpublished)?),
    };
    Ok(RewardTerms { upper_cap, ..today })
}

/// The cap in wei between CIP-38 and CIP-74.
fn flat_reward_cap(network: Network, time: u64) -> Option<U256> {
    let micros = match network {
        Network::Mainnet => 12_000,
        _ if time < CIP_57 => return None,
        Network::Arbitrum | Network::Base => 12_000,
        Network::Gnosis => 10_000_000,
        Network::Avalanche => 400_000,
        Network::Polygon => 40_000_000,
        Network::Bnb => 48_000,
        _ => return None,
    };
    Some(micros_to_wei(micros))
}
