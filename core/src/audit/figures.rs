//! The figures that a row gives for each trade, and their sums.

use alloy_primitives::U256;
use serde::{Deserialize, Serialize};

use crate::text::Decimal;

/// One place that a trade's value went to.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Destination {
    Surplus,
    ProtocolFee,
    PartnerFee,
    NetworkFee,
    TotalFee,
    Shortfall,
}

impl Destination {
    pub(crate) const ALL: [Self; 6] = [
        Self::Surplus,
        Self::ProtocolFee,
        Self::PartnerFee,
        Self::NetworkFee,
        Self::TotalFee,
        Self::Shortfall,
    ];

    /// The surplus and each kind of fee.
    pub(crate) const BASIC: [Self; 4] =
        [Self::Surplus, Self::ProtocolFee, Self::PartnerFee, Self::NetworkFee];
}

/// One value for each place that the value of trades went to.
#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
#[cfg_attr(feature = "schemas", derive(schemars::JsonSchema))]
#[cfg_attr(feature = "schemas", schemars(bound = "T: schemars::JsonSchema + Default + Serialize"))]
pub(crate) struct Split<T> {
    surplus: T,
    protocol_fee: T,
    partner_fee: T,
    network_fee: T,
    /// All three fees together, which can be known when the split is not.
    #[serde(default)]
    total_fee: T,
    /// What was withheld from the winning bid. It is no fee.
    #[serde(default)]
    shortfall: T,
}

/// An amount for each destination, where it is known.
pub(crate) type Figures = Split<Option<Decimal<U256>>>;

impl<T: Copy> Split<T> {
    pub(crate) fn from_fn(value: impl Fn(Destination) -> T) -> Self {
        let [surplus, protocol_fee, partner_fee, network_fee, total_fee, shortfall] =
            Destination::ALL.map(value);
        Self { surplus, protocol_fee, partner_fee, network_fee, total_fee, shortfall }
    }

    pub(crate) fn get(&self, destination: Destination) -> T {
        match destination {
            Destination::Surplus => self.surplus,
            Destination::ProtocolFee => self.protocol_fee,
            Destination::PartnerFee => self.partner_fee,
            Destination::NetworkFee => self.network_fee,
            Destination::TotalFee => self.total_fee,
            Destination::Shortfall => self.shortfall,
        }
    }
}

impl Figures {
    /// One trade's amount. Rows of release 0.1.0 have no total fee, so there it is added up.
    pub(crate) fn amount(&self, destination: Destination) -> Option<U256> {
        let added_up = || {
            let fees = [self.protocol_fee, self.partner_fee, self.network_fee];
            fees.into_iter().try_fold(U256::ZERO, |sum, fee| sum.checked_add(fee?.0))
        };
        match self.get(destination) {
            None if destination == Destination::TotalFee => added_up(),
            amount => amount.map(|amount| amount.0),
        }
    }

    /// Adds a trade's known amounts to these sums, and counts them in `covered`. A sum is `None`
    /// until it covers a trade, and again once it has overflowed.
    pub(crate) fn add(&mut self, covered: &mut Split<usize>, trade: &Self) {
        let sum = |destination| match (self.get(destination), trade.amount(destination)) {
            (sum, None) => sum,
            (_, Some(amount)) if covered.get(destination) == 0 => Some(Decimal(amount)),
            (sum, Some(amount)) => sum?.0.checked_add(amount).map(Decimal),
        };
        *self = Self::from_fn(sum);
        *covered = Split::from_fn(|it| covered.get(it) + usize::from(trade.amount(it).is_some()));
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_sum_is_unknown_until_it_covers_a_trade_and_after_it_overflows() {
        let mut sums = Figures::default();
        let mut covered = Split::default();
        let mut add = |surplus: Option<U256>| {
            sums.add(
                &mut covered,
                &Figures { surplus: surplus.map(Decimal), ..Figures::default() },
            );
            (sums.surplus.map(|sum| sum.0), covered.surplus)
        };
        let five = Some(U256::from(5));
        assert_eq!(add(None), (None, 0));
        assert_eq!(add(five), (five, 1));
        assert_eq!(add(None), (five, 1));
        assert_eq!(add(Some(U256::MAX)), (None, 2));
        assert_eq!(add(five), (None, 3));
    }

    #[test]
    fn a_stored_row_without_a_total_fee_has_the_sum_of_its_fees() {
        let stored = r#"{"surplus":"9","protocol_fee":"1","partner_fee":"2","network_fee":"4"}"#;
        let figures: Figures = serde_json::from_str(stored).unwrap();
        assert_eq!(figures.amount(Destination::TotalFee), Some(U256::from(7)));
        assert_eq!(figures.amount(Destination::Shortfall), None);
    }
}
