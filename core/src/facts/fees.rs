//! What one fill left to the trader, and what it paid to the protocol and to partners.

use alloy_primitives::U256;

use super::not_computable::NotComputable;
use crate::protocol::fee_schedule::Policies;
use crate::protocol::fees::{self, Policy};
use crate::protocol::math::{MathError, Rounding};
use crate::protocol::score::{Fill, total};

/// What the trader kept beyond the limit, in atoms of the surplus token.
pub(crate) fn surplus(fill: &Fill) -> Result<U256, NotComputable> {
    if !fill.limits.allows(fill.executed) {
        return Err(NotComputable::BelowLimit);
    }
    Ok(fill.surplus()?)
}

/// What an order's policies took, in atoms of its surplus token.
#[derive(Clone, Debug, Default, PartialEq)]
pub(crate) struct Fees {
    /// In the order charged.
    pub(crate) charged: Vec<(Policy, U256)>,
    pub(crate) total: U256,
    /// The partners' part of the total; `None` without the app data that tells it apart.
    pub(crate) partner: Option<U256>,
}

impl Fees {
    /// The fees of an order without policies.
    pub(crate) const NONE: Self =
        Self { charged: Vec::new(), total: U256::ZERO, partner: Some(U256::ZERO) };

    /// Works the fees out from the amounts that were left after them.
    pub(crate) fn read_back(
        fill: &Fill,
        policies: &Policies,
        rounding: Rounding,
    ) -> Result<Self, MathError> {
        let amounts = fees::read_back(fill, &policies.list, rounding)?;
        let last = |count| total(amounts.iter().rev().take(count).copied());
        Ok(Self {
            total: last(amounts.len()),
            partner: policies.partners.map(last),
            charged: policies.list.iter().copied().zip(amounts).collect(),
        })
    }

    /// The protocol's own part of the total.
    pub(crate) fn protocol(&self) -> Option<U256> {
        self.partner.map(|partner| self.total.saturating_sub(partner))
    }
}
