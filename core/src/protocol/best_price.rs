//! The best-execution rule (CIP-11, CIP-52): a trade must do as well as a route over the baseline
//! pools, and a solver refunds the difference if that is reported within three months.
//!
//! The rule says nothing of gas, fees or a threshold. Their treatment here is cowitness's own.

use alloy_primitives::{I256, U256};
use jiff::civil::Date;
use jiff::tz::Offset;
use jiff::{Timestamp, ToSpan};

use super::math::{self, MathError};
use super::network::Network;
use super::order::Kind;

/// The gas of a settlement without its swaps and hooks, as CoW's own engines reckon it.
pub(crate) const SETTLEMENT_GAS: u64 = 106_391;

/// The share of a trade above which CoW's own monitor raised an alert.
const THRESHOLD_BPS: u64 = 40;
const MONTHS_TO_CLAIM: i64 = 3;

/// The least amount that is worth a complaint, in wei: the 0.0005 ETH from which CoW's own monitor
/// kept a note, or a round amount of about that worth in the chain's own coin.
pub(crate) fn least_complaint(network: Network) -> U256 {
    let micros: u64 = match network {
        Network::Gnosis => 1_500_000,
        Network::Polygon | Network::Plasma => 6_000_000,
        Network::Avalanche => 60_000,
        Network::Bnb => 2_000,
        _ => 500,
    };
    U256::from(micros) * U256::from(1_000_000_000_000_u64)
}

/// A trade beside the baseline. Every amount is in the order's surplus token.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Comparison {
    pub(crate) kind: Kind,
    /// What the pools give for a sale, or ask for a purchase.
    pub(crate) baseline: U256,
    /// The cost of the gas that a settlement through the pools would have used.
    pub(crate) gas: U256,
    /// What the trader received for a sale, or paid for a purchase.
    pub(crate) traded: U256,
    /// Protocol and partner fees, which a settlement through the pools would have owed too.
    pub(crate) fees: U256,
}

impl Comparison {
    /// How much better the baseline is: `(baseline − gas) − (traded + fees)` for a sale, and
    /// `(traded − fees) − (baseline + gas)` for a purchase.
    pub(crate) fn gap(&self) -> Result<I256, MathError> {
        let (more, less) = match self.kind {
            Kind::Sell => (self.baseline, self.traded),
            Kind::Buy => (self.traded, self.baseline),
        };
        math::difference(more, math::add(math::add(less, self.gas)?, self.fees)?)
    }

    /// The largest gap that is let pass: 0.4 % of the baseline, or `floor` if that is more.
    pub(crate) fn threshold(&self, floor: U256) -> Result<U256, MathError> {
        let share =
            math::wide_mul_div_down(self.baseline, U256::from(THRESHOLD_BPS), U256::from(10_000))?;
        Ok(share.max(floor))
    }
}

/// The day in UTC of a time in seconds since 1970.
pub(crate) fn day(time: u64) -> Option<Date> {
    let time = Timestamp::from_second(i64::try_from(time).ok()?).ok()?;
    Some(Offset::UTC.to_datetime(time).date())
}

/// The last day on which a trade of this time can be complained of.
pub(crate) fn last_day_to_claim(time: u64) -> Option<Date> {
    day(time)?.checked_add(MONTHS_TO_CLAIM.months()).ok()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn gas_and_fees_count_against_the_baseline_for_either_kind() {
        let gap = |kind, baseline: u64, traded: u64| {
            let [baseline, traded, gas, fees] = [baseline, traded, 3, 7].map(U256::from);
            Comparison { kind, baseline, gas, traded, fees }.gap().unwrap().as_i64()
        };
        assert_eq!([gap(Kind::Sell, 1000, 950), gap(Kind::Sell, 1000, 995)], [40, -5]);
        assert_eq!([gap(Kind::Buy, 1000, 1050), gap(Kind::Buy, 1000, 1005)], [40, -5]);
    }

    #[test]
    fn a_claim_has_three_calendar_months() {
        let last_day = |time| last_day_to_claim(time).unwrap().to_string();
        assert_eq!(last_day(1_790_000_000), "2026-12-21");
        assert_eq!(last_day(1_796_000_000), "2027-02-28", "from 30 November");
    }
}
