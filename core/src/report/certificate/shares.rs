//! "Where your money went": the lines of a receipt that divide a trade's value.

use alloy_primitives::U256;

use crate::certify::ledger::Entry;
use crate::certify::money::{Figure, Money};
use crate::facts::settlement::payouts::Arrival;
use crate::protocol::math::wide_mul_div_up;
use crate::protocol::network::Network;
use crate::protocol::score::total;
use crate::report::document::Color;
use crate::text::amount::{Coin, UNKNOWN};

/// One destination of a trade's value.
pub(super) struct Share {
    pub(super) label: &'static str,
    pub(super) color: Color,
    /// The amount, or why there is none.
    pub(super) amount: Result<String, String>,
    pub(super) native: Option<String>,
    /// Thousandths of the whole, rounded up. `None` unless the whole is known.
    pub(super) permille: Option<u32>,
    /// Every other destination got nothing.
    is_all: bool,
}

impl Share {
    pub(super) fn percent(&self) -> Option<String> {
        let permille = self.permille?;
        Some(match (permille + 5) / 10 {
            0 if permille > 0 => "<1%".to_owned(),
            100 if !self.is_all => ">99%".to_owned(),
            percent => format!("{percent}%"),
        })
    }
}

impl Money {
    /// Each destination, with the fees split as far as they are known.
    fn destinations(&self, entry: &Entry) -> Vec<(&'static str, Color, &Figure)> {
        let is_all_kept = matches!(entry.arrival, Arrival::Whole | Arrival::Rounded);
        let surplus = if is_all_kept { "Surplus kept" } else { "Surplus paid out" };
        let mut lines = vec![(surplus, Color::Green, &self.surplus)];
        if self.short_of_bid {
            lines.push(("Short of the bid", Color::Red, &self.shortfall));
        }
        let network = ("Network fee", Color::Grey, &self.network_fee);
        if self.partner_fee.atoms.is_some() {
            lines.push(("Protocol fee", Color::Blue, &self.protocol_fee));
            lines.extend([("Partner fee", Color::Orange, &self.partner_fee), network]);
        } else if self.policy_fees.atoms.is_some() {
            lines.extend([("Protocol and partner fees", Color::Blue, &self.policy_fees), network]);
        } else {
            lines.push(("All fees", Color::Blue, &self.total_fee));
        }
        lines
    }

    pub(super) fn shares(&self, entry: &Entry, network: Network) -> Vec<Share> {
        let destinations = self.destinations(entry);
        let amounts = destinations.iter().map(|(.., figure)| Some(figure.atoms?.0));
        // Prices that show no fee at all may hide one, unless the fee policies say the same.
        let may_hide_fees = self.network_fee.atoms.is_none()
            && self.total_fee.atoms.is_some_and(|atoms| atoms.0.is_zero());
        let whole = amounts.collect::<Option<Vec<_>>>().filter(|_| !may_hide_fees).map(total);
        let share = |(label, color, figure): (_, _, &Figure)| {
            let atoms = figure.atoms.map(|atoms| atoms.0);
            let permille = atoms
                .zip(whole)
                .and_then(|(atoms, whole)| wide_mul_div_up(atoms, U256::from(1000), whole).ok());
            Share {
                label,
                color,
                amount: atoms
                    .map(|atoms| self.token.amount(atoms))
                    .ok_or_else(|| figure.not_computable.as_deref().unwrap_or(UNKNOWN).to_owned()),
                native: figure
                    .native
                    .filter(|wei| !wei.0.is_zero())
                    .map(|wei| Coin::of(network).rough(wei)),
                permille: permille.map(|permille| permille.saturating_to()),
                is_all: atoms == whole,
            }
        };
        destinations.into_iter().map(share).collect()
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
