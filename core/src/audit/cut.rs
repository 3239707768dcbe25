//! CoW's share of a partner's fees.

use std::fmt;
use std::str::FromStr;

use alloy_primitives::U256;
use serde::{Deserialize, Serialize};

use super::worth::PartnerFee;
use crate::protocol::math::wide_mul_div_down;
use crate::text::{Decimal, units};

const WHOLE_BPS: u16 = 10_000;

/// The share of a partner's fees that CoW keeps. It parses from a percentage, such as `25` or
/// `12.5%`, and JSON holds it in basis points.
///
/// The default is 25% (CIP-75). Private agreements override it, so it is an input and not a fact.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schemas", derive(schemars::JsonSchema))]
pub struct PartnerCut(u16);

/// Text that is no [`PartnerCut`].
#[derive(Debug, thiserror::Error)]
#[error("write a percentage from 0 to 100, such as 25 or 12.5")]
#[non_exhaustive]
pub struct PartnerCutError;

impl Default for PartnerCut {
    fn default() -> Self {
        Self(2_500)
    }
}

impl FromStr for PartnerCut {
    type Err = PartnerCutError;

    fn from_str(text: &str) -> Result<Self, PartnerCutError> {
        let percent = text.trim().trim_end_matches('%').trim_end().parse::<f64>().ok();
        let percent = percent.filter(|percent| (0.0..=100.0).contains(percent));
        percent.map(|percent| Self((percent * 100.0).round() as u16)).ok_or(PartnerCutError)
    }
}

impl fmt::Display for PartnerCut {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}%", units(U256::from(self.0), 2))
    }
}

impl PartnerCut {
    /// What is left to the partner: `⌊(1 − cut) · fee⌋`.
    pub(crate) fn leaves(self, mut fee: PartnerFee) -> PartnerFee {
        let kept = WHOLE_BPS.saturating_sub(self.0);
        let share = |amount: Option<Decimal>| {
            wide_mul_div_down(amount?.0, U256::from(kept), U256::from(WHOLE_BPS)).ok().map(Decimal)
        };
        fee.atoms = share(fee.atoms);
        fee.native = share(fee.native);
        fee.usd = fee.usd.and_then(|usd| usd.share(kept.into(), WHOLE_BPS.into()));
        fee
    }
}
