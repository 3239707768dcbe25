//! A trade's figures in dollars, against its quote, and for its partners, as a row carries them.

use alloy_primitives::{Address, U256};
use serde::{Deserialize, Serialize};

use crate::certify::ledger::Entry;
use crate::certify::money::{Figure, Money};
use crate::facts::dollars::{DollarSource, Usd};
use crate::text::{BasisPoints, Decimal};

/// What a trade was worth and what it cost. A figure that is not known is null.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
#[cfg_attr(feature = "schemas", derive(schemars::JsonSchema))]
pub(crate) struct TradeWorth {
    pub(crate) value_usd: Option<Usd>,
    /// Where the trade's figures in dollars come from.
    pub(crate) usd_source: Option<DollarSource>,
    /// All fees in atoms of the surplus token, unless the prices may hide one.
    pub(crate) fees: Option<Decimal<U256>>,
    pub(crate) fees_usd: Option<Usd>,
    /// All fees in basis points of the trade.
    pub(crate) fees_bps: Option<BasisPoints>,
    pub(crate) protocol_fee_usd: Option<Usd>,
    pub(crate) partner_fee_usd: Option<Usd>,
    pub(crate) network_fee_usd: Option<Usd>,
    pub(crate) shortfall_usd: Option<Usd>,
    /// How much better than its quote the trade was after all fees. Negative is worse.
    pub(crate) vs_quote_bps: Option<BasisPoints>,
    pub(crate) vs_quote_usd: Option<Usd>,
    /// The same with the protocol's and the partners' fees added back.
    pub(crate) vs_quote_before_fees_usd: Option<Usd>,
    pub(crate) partners: Vec<PartnerFee>,
}

/// What one partner fee took from a trade, before CoW's cut.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
#[cfg_attr(feature = "schemas", derive(schemars::JsonSchema))]
#[cfg_attr(feature = "schemas", schemars(rename = "TakenPartnerFee"))]
pub(crate) struct PartnerFee {
    recipient: Option<Address>,
    /// In the surplus token.
    pub(crate) atoms: Option<Decimal<U256>>,
    /// In wei, at the auction's price.
    pub(crate) native: Option<Decimal<U256>>,
    pub(crate) usd: Option<Usd>,
}

impl TradeWorth {
    pub(super) fn new(entry: &Entry) -> Self {
        let money = entry.money.as_ref();
        let usd = |figure: fn(&Money) -> &Figure| figure(money?).usd;
        // The size before fees is given exactly when the total of the fees is beyond doubt.
        let fees = money.filter(|money| money.before_fees.is_some()).map(|money| &money.total_fee);
        let quote = money.and_then(|money| money.quote.as_ref());
        let partners = money.into_iter().flat_map(|money| &money.partners);
        Self {
            value_usd: entry.value_usd,
            usd_source: entry.usd_source,
            fees: fees.and_then(|fees| fees.atoms),
            fees_usd: fees.and_then(|fees| fees.usd),
            fees_bps: money.and_then(|money| money.total_fee_bps),
            protocol_fee_usd: usd(|money| &money.protocol_fee),
            partner_fee_usd: usd(|money| &money.partner_fee),
            network_fee_usd: usd(|money| &money.network_fee),
            shortfall_usd: usd(|money| &money.shortfall),
            vs_quote_bps: quote.and_then(|quote| quote.advantage_bps),
            vs_quote_usd: quote.and_then(|quote| quote.advantage_usd),
            vs_quote_before_fees_usd: money
                .and_then(|money| money.quote_before_fees.as_ref()?.advantage_usd),
            partners: partners
                .map(|it| PartnerFee {
                    recipient: it.recipient,
                    atoms: it.fee.atoms,
                    native: it.fee.native,
                    usd: it.fee.usd,
                })
                .collect(),
        }
    }

    /// All that the trade paid to `recipient`, who may have several fees on one order.
    pub(crate) fn paid_to(&self, recipient: Address) -> Option<PartnerFee> {
        let add = |a: Option<Decimal>, b: Option<Decimal>| a?.0.checked_add(b?.0).map(Decimal);
        let own = self.partners.iter().copied().filter(|fee| fee.recipient == Some(recipient));
        own.reduce(|sum, fee| PartnerFee {
            atoms: add(sum.atoms, fee.atoms),
            native: add(sum.native, fee.native),
            usd: sum.usd.zip(fee.usd).and_then(|(sum, fee)| sum.checked_add(fee)),
            ..sum
        })
    }
}
