//! "Where your money went": each cost of a trade, as an amount and as a share of the trade.

use alloy_primitives::U256;

use crate::certify::ledger::Entry;
use crate::certify::money::{Figure, Money};
use crate::facts::dollars::Usd;
use crate::protocol::math::wide_mul_div_up;
use crate::protocol::network::Network;
use crate::protocol::score::total;
use crate::report::document::Color;
use crate::text::BasisPoints;
use crate::text::amount::{Coin, UNKNOWN};

/// One cost of a trade, or the sum of its fees.
pub(super) struct Share {
    pub(super) label: &'static str,
    /// `None` for a sum of other lines.
    pub(super) color: Option<Color>,
    /// The amount, or why there is none.
    pub(super) amount: Result<String, String>,
    /// In dollars, or else in the chain's coin.
    pub(super) worth: Option<String>,
    /// Its share of the trade before fees, such as `0.50%`.
    pub(super) of_trade: Option<String>,
    /// Its width in a bar of all costs, in thousandths. `None` unless all of them are known.
    pub(super) permille: Option<u32>,
}

impl Money {
    /// Each cost, with the fees split as far as they are known.
    fn costs(&self) -> Vec<(&'static str, Option<Color>, &Figure)> {
        let mut lines = Vec::new();
        if self.partner_fee.atoms.is_some() {
            lines.push(("Protocol fee", Some(Color::Blue), &self.protocol_fee));
            lines.push(("Partner fee", Some(Color::Orange), &self.partner_fee));
        } else if self.policy_fees.atoms.is_some() {
            lines.push(("Protocol and partner fees", Some(Color::Blue), &self.policy_fees));
        }
        let is_split = !lines.is_empty();
        lines.extend(is_split.then_some(("Network fee", Some(Color::Grey), &self.network_fee)));
        lines.push(("All fees", (!is_split).then_some(Color::Blue), &self.total_fee));
        lines.extend(self.short_of_bid.then_some((
            "Short of the bid",
            Some(Color::Red),
            &self.shortfall,
        )));
        lines
    }

    pub(super) fn shares(&self, network: Network) -> Vec<Share> {
        let costs = self.costs();
        let parts = costs.iter().filter(|(_, color, _)| color.is_some());
        let whole =
            parts.map(|(.., figure)| Some(figure.atoms?.0)).collect::<Option<Vec<_>>>().map(total);
        let share = |(label, color, figure): (_, Option<Color>, &Figure)| {
            // Prices that show no fee at all may hide one, and `before_fees` is then unknown.
            let is_hidden = std::ptr::eq(figure, &self.total_fee) && self.before_fees.is_none();
            let atoms = figure.atoms.map(|atoms| atoms.0).filter(|_| !is_hidden);
            let reason = match (&figure.not_computable, is_hidden) {
                (Some(reason), _) => reason,
                (None, true) => "the solver's prices show none, and may hide them",
                (None, false) => UNKNOWN,
            };
            let paid = atoms.filter(|atoms| !atoms.is_zero());
            let in_coin = || Some(format!("about {}", Coin::of(network).rough(figure.native?)));
            let width = paid.zip(whole).filter(|_| color.is_some());
            Share {
                label,
                color,
                amount: atoms
                    .map(|atoms| self.token.amount(atoms))
                    .ok_or_else(|| reason.to_owned()),
                worth: paid.and_then(|_| figure.usd.map(Usd::readable).or_else(in_coin)),
                of_trade: (paid.zip(self.before_fees))
                    .and_then(|(atoms, trade)| Some(BasisPoints::share(atoms, trade.0)?.percent())),
                permille: width
                    .and_then(|(atoms, whole)| wide_mul_div_up(atoms, U256::from(1000), whole).ok())
                    .map(|permille| permille.saturating_to()),
            }
        };
        costs.into_iter().map(share).collect()
    }

    /// What the amounts rest on.
    pub(super) fn caveat(&self, entry: &Entry, network: Network) -> String {
        let mut sentences = Vec::new();
        if self.short_of_bid {
            let claim =
                "The solver delivered less than it bid. That is no fee, and grounds for a claim.";
            sentences.push(claim.to_owned());
        }
        if entry.fee_atoms.0.is_zero() {
            sentences.extend(self.basis_of_fees(entry));
        } else if self.token == entry.sell_token {
            sentences.push("The network fee is the signed fee.".to_owned());
        } else {
            sentences.push("The network fee is the signed fee, at this trade's price.".to_owned());
        }
        if self.price_refuted {
            sentences.push(format!(
                "The auction's prices do not fit this trade, so nothing is valued in {}.",
                Coin::of(network).symbol
            ));
        }
        sentences.join(" ")
    }

    /// What the fees rest on, for an order that pays them in its price.
    fn basis_of_fees(&self, entry: &Entry) -> Vec<String> {
        if let Some(reason) = &self.policy_fees.not_computable {
            let unsplit =
                format!("The fees rest on the solver's own prices, and cannot be split: {reason}.");
            return self.total_fee.atoms.map(|_| unsplit).into_iter().collect();
        }
        let mut sentences = Vec::new();
        if entry.surplus_capturing {
            sentences.push("Such an order pays no protocol fee.".to_owned());
        }
        sentences.extend(self.fee_rule.iter().map(|rule| format!("Fee rule: {rule}.")));
        if self.fees_estimated {
            let doubt = "The protocol and partner fees are estimates, which no record confirms.";
            sentences.push(doubt.to_owned());
        }
        if self.network_fee.atoms.is_some() {
            sentences.push("The network fee rests on the solver's own prices.".to_owned());
        }
        sentences
    }
}
