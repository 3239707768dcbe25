//! Sums in dollars over fills. Each is the exact sum of one column of the ledger.

use alloy_primitives::U256;
use serde::Serialize;

use crate::audit::ledger::Fill;
use crate::audit::row::TradeRow;
use crate::facts::dollars::Usd;
use crate::text::{BasisPoints, Decimal};

/// A sum over the fills for which a figure is known.
#[derive(Clone, Copy, Debug, Default, Serialize)]
#[cfg_attr(feature = "schemas", derive(schemars::JsonSchema))]
pub(crate) struct DollarSum {
    /// Null if it covers no fill, or has overflowed.
    pub(crate) usd: Option<Usd>,
    /// How many fills it covers.
    pub(crate) fills: usize,
    /// The value of those fills, which is what the sum is a share of.
    of_volume_usd: Option<Usd>,
}

impl DollarSum {
    fn add(&mut self, figure: Option<Usd>, trade: &TradeRow) {
        let fills = usize::from(figure.is_some());
        self.absorb(Self { usd: figure, fills, of_volume_usd: trade.worth.value_usd });
    }

    fn absorb(&mut self, other: Self) {
        let plus = |sum: Option<Usd>, more: Option<Usd>| sum?.checked_add(more?);
        *self = match (self.fills, other.fills) {
            (_, 0) => *self,
            (0, _) => other,
            (own, more) => Self {
                usd: plus(self.usd, other.usd),
                fills: own + more,
                of_volume_usd: plus(self.of_volume_usd, other.of_volume_usd),
            },
        };
    }

    /// The sum as a percentage of the value of the fills that it covers.
    pub(crate) fn percent(self) -> Option<f64> {
        Some(100.0 * self.usd?.to_f64() / self.of_volume_usd?.to_f64())
    }
}

/// A sum of atoms or wei over the fills for which it is known.
#[derive(Clone, Copy, Debug, Default, Serialize)]
#[cfg_attr(feature = "schemas", derive(schemars::JsonSchema))]
pub(crate) struct AtomSum {
    /// Null if it covers no fill, or has overflowed.
    pub(crate) atoms: Option<Decimal<U256>>,
    /// How many fills it covers.
    pub(crate) fills: usize,
}

impl AtomSum {
    pub(super) fn add(&mut self, figure: Option<Decimal<U256>>) {
        let Some(figure) = figure else { return };
        let sum = if self.fills == 0 { Some(U256::ZERO) } else { self.atoms.map(|sum| sum.0) };
        self.atoms = sum.and_then(|sum| sum.checked_add(figure.0)).map(Decimal);
        self.fills += 1;
    }
}

/// The totals of some fills.
#[derive(Clone, Debug, Default, Serialize)]
#[cfg_attr(feature = "schemas", derive(schemars::JsonSchema))]
pub(crate) struct Sums {
    pub(crate) fills: usize,
    pub(crate) volume: DollarSum,
    pub(crate) fees: DollarSum,
    pub(crate) protocol_fee: DollarSum,
    pub(crate) partner_fee: DollarSum,
    pub(crate) network_fee: DollarSum,
    pub(crate) shortfall: DollarSum,
    /// How much better than their quotes the fills were, after all fees. Negative is worse.
    pub(crate) vs_quote: DollarSum,
    /// The same before the protocol's and the partners' fees.
    pub(crate) vs_quote_before_fees: DollarSum,
    /// The fills that have a quote.
    pub(crate) quoted: usize,
    /// Those of them that were worse than it.
    pub(crate) below_quote: usize,
    /// In a partner's audit, that partner's fees before CoW's cut.
    pub(crate) partner_gross: DollarSum,
    /// The same after it.
    pub(crate) partner_net: DollarSum,
}

impl Sums {
    /// Adds the totals of other fills.
    pub(crate) fn absorb(&mut self, other: &Self) {
        for (sum, more) in [
            (&mut self.volume, other.volume),
            (&mut self.fees, other.fees),
            (&mut self.protocol_fee, other.protocol_fee),
            (&mut self.partner_fee, other.partner_fee),
            (&mut self.network_fee, other.network_fee),
            (&mut self.shortfall, other.shortfall),
            (&mut self.vs_quote, other.vs_quote),
            (&mut self.vs_quote_before_fees, other.vs_quote_before_fees),
            (&mut self.partner_gross, other.partner_gross),
            (&mut self.partner_net, other.partner_net),
        ] {
            sum.absorb(more);
        }
        self.fills += other.fills;
        self.quoted += other.quoted;
        self.below_quote += other.below_quote;
    }

    pub(super) fn add(&mut self, fill: &Fill<'_>, trade: &TradeRow) {
        let worth = &trade.worth;
        let [gross, net] = fill.partner.map_or([None; 2], |fees| fees.map(|fee| fee.usd));
        for (sum, figure) in [
            (&mut self.volume, worth.value_usd),
            (&mut self.fees, worth.fees_usd),
            (&mut self.protocol_fee, worth.protocol_fee_usd),
            (&mut self.partner_fee, worth.partner_fee_usd),
            (&mut self.network_fee, worth.network_fee_usd),
            (&mut self.shortfall, worth.shortfall_usd),
            (&mut self.vs_quote, worth.vs_quote_usd),
            (&mut self.vs_quote_before_fees, worth.vs_quote_before_fees_usd),
            (&mut self.partner_gross, gross),
            (&mut self.partner_net, net),
        ] {
            sum.add(figure, trade);
        }
        self.fills += 1;
        self.quoted += usize::from(worth.vs_quote_bps.is_some());
        self.below_quote +=
            usize::from(worth.vs_quote_bps.is_some_and(|it| it < BasisPoints::whole(0)));
    }
}
