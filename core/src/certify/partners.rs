//! The integrators to whom an order grants a fee, and what each got from one fill.

use alloy_primitives::{Address, U256};
use serde::Serialize;

use super::costs::{Amount, Unknown};
use super::money::Figure;
use crate::facts::fees::Fees;
use crate::facts::not_computable::NotComputable;
use crate::protocol::fee_schedule::PartnerFee;
use crate::wire::app_data::AppData;

/// One partner fee of an order's app data.
#[derive(Clone, Debug, Serialize)]
#[cfg_attr(feature = "schemas", derive(schemars::JsonSchema))]
pub(crate) struct Partner {
    pub(crate) recipient: Option<Address>,
    /// What the rate applies to.
    pub(crate) basis: FeeBasis,
    /// The rate that the order grants, in basis points. The protocol caps what is charged.
    pub(crate) bps: u64,
    /// The most that a fee on a gain may take of the trade, in basis points.
    pub(crate) max_volume_bps: Option<u64>,
    /// What it took from this fill, before CoW's cut.
    pub(crate) fee: Figure,
}

/// What a partner's fee is a share of.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
#[cfg_attr(feature = "schemas", derive(schemars::JsonSchema))]
pub(crate) enum FeeBasis {
    /// The whole trade.
    Volume,
    /// What the trader got beyond the limit.
    Surplus,
    /// What the trader got beyond the quote.
    PriceImprovement,
}

/// Each partner that the app data names, in its order. `paid` is what the fill's policies took.
pub(super) fn partners(
    app_data: &AppData,
    paid: &Result<Fees, NotComputable>,
    figure: impl Fn(Amount) -> Figure,
) -> Vec<Partner> {
    let granted = &app_data.partner_fees;
    let amounts = paid.as_ref().map_err(|reason| Unknown::Fees(*reason));
    let amounts = amounts.and_then(|fees| split(granted, fees).ok_or(Unknown::UnsplitPartners));
    let partner = |(index, (fee, recipient)): (usize, (&PartnerFee, &Option<Address>))| {
        let (basis, bps, max_volume_bps) = match *fee {
            PartnerFee::Volume { bps } => (FeeBasis::Volume, bps, None),
            PartnerFee::Surplus { bps, max_volume_bps } => {
                (FeeBasis::Surplus, bps, Some(max_volume_bps))
            }
            PartnerFee::PriceImprovement { bps, max_volume_bps } => {
                (FeeBasis::PriceImprovement, bps, Some(max_volume_bps))
            }
        };
        let own = amounts.as_ref().map_err(|reason| *reason);
        let own = own.and_then(|all| all.get(index).copied().ok_or(Unknown::UnsplitPartners));
        Partner { recipient: *recipient, basis, bps, max_volume_bps, fee: figure(own) }
    };
    granted.iter().zip(&app_data.partner_recipients).enumerate().map(partner).collect()
}

/// What each granted fee took. Partners' policies are charged last, and the fast path leaves out
/// those that are not on volume. `None` if neither reading adds up to the partners' total.
fn split(granted: &[PartnerFee], fees: &Fees) -> Option<Vec<U256>> {
    let total = fees.partner?;
    if total.is_zero() {
        return Some(vec![U256::ZERO; granted.len()]);
    }
    let reading = |is_volume_only: bool| {
        let mut charged = fees.charged.iter().rev().map(|(_, amount)| *amount);
        let mut amounts = Vec::new();
        for fee in granted.iter().rev() {
            let is_charged = !is_volume_only || matches!(fee, PartnerFee::Volume { .. });
            amounts.insert(0, if is_charged { charged.next()? } else { U256::ZERO });
        }
        (crate::protocol::score::total(amounts.iter().copied()) == total).then_some(amounts)
    };
    reading(false).or_else(|| reading(true))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::protocol::fees::Policy;

    fn split_of(charged: &[u64], partner: u64) -> Option<Vec<u64>> {
        let granted =
            [PartnerFee::Volume { bps: 10 }, PartnerFee::Surplus { bps: 10, max_volume_bps: 10 }];
        let charged = charged.iter().map(|it| (Policy::Volume { factor: 0.1 }, U256::from(*it)));
        let fees = Fees {
            charged: charged.collect(),
            total: U256::MAX,
            partner: Some(U256::from(partner)),
        };
        Some(split(&granted, &fees)?.iter().map(|amount| amount.to()).collect())
    }

    #[test]
    fn each_partner_gets_what_its_own_policy_took() {
        assert_eq!(split_of(&[100, 7, 5], 12), Some(vec![7, 5]));
        assert_eq!(split_of(&[100, 7], 7), Some(vec![7, 0]), "the fast path");
        assert_eq!(split_of(&[100], 0), Some(vec![0, 0]));
        assert_eq!(split_of(&[100, 7], 8), None);
    }
}
