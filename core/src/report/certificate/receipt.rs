//! The words of a trade's receipt, which the terminal and the page share.

use alloy_primitives::U256;

use crate::certify::ledger::Entry;
use crate::certify::money::{Comparison, Figure, Money, Rival};
use crate::facts::policies::PolicySource;
use crate::fetch::tokens::Token;
use crate::protocol::math::wide_mul_div_up;
use crate::protocol::network::Network;
use crate::protocol::order::Kind;
use crate::protocol::score::total;
use crate::report::document::Color;
use crate::text::amount::{Coin, UNKNOWN};
use crate::text::{short, significant};

/// A label and its value.
pub(super) type Row = (&'static str, String);

/// One destination of a trade's value.
pub(super) struct Share {
    pub(super) label: &'static str,
    pub(super) color: Color,
    /// The amount, or why there is none.
    pub(super) amount: Result<String, String>,
    pub(super) native: Option<String>,
    /// Thousandths of the amounts that are known.
    pub(super) permille: u32,
}

impl Share {
    pub(super) fn percent(&self) -> String {
        match (self.permille + 5) / 10 {
            0 if self.permille > 0 => "<1%".to_owned(),
            percent => format!("{percent}%"),
        }
    }
}

impl Entry {
    pub(super) fn sold(&self) -> String {
        self.sell_token.amount(self.executed_sell.0)
    }

    pub(super) fn received(&self) -> String {
        self.buy_token.amount(self.executed_buy.0)
    }

    /// `Sell order`, `Buy order, 40% filled here`.
    pub(super) fn heading(&self) -> String {
        let kind = match &self.signed {
            _ if self.liquidity => "Solver's own liquidity",
            Some(signed) if signed.kind == Kind::Sell => "Sell order",
            Some(_) => "Buy order",
            None => "Order",
        };
        let fraction = self
            .signed
            .as_ref()
            .and_then(|signed| signed.fill_fraction.as_ref()?.parse::<f64>().ok());
        match fraction.filter(|fraction| *fraction < 1.0) {
            Some(fraction) => format!("{kind}, {}% filled here", significant(fraction * 100.0, 4)),
            None => kind.to_owned(),
        }
    }

    /// The limit and the surplus, and whatever else is out of the ordinary.
    pub(super) fn terms(&self) -> Vec<Row> {
        let mut rows = Vec::new();
        if let Some((signed, token)) = self.signed.as_ref().zip(self.surplus_token()) {
            let bound = match signed.kind {
                Kind::Sell => "receive at least",
                Kind::Buy => "pay at most",
            };
            rows.extend(
                signed
                    .limit_atoms
                    .map(|limit| ("Limit", format!("{bound} {}", token.amount(limit.0)))),
            );
            rows.extend(signed.surplus_atoms.map(|surplus| ("Surplus", token.amount(surplus))));
        } else {
            rows.push(("Limit", "unknown".to_owned()));
        }
        if !self.fee_atoms.0.is_zero() {
            rows.push(("Signed fee", self.sell_token.amount(self.fee_atoms.0)));
        }
        rows.push((
            "Trader",
            match (self.trader, self.eth_flow) {
                (Some(trader), false) => format!("{trader:#x}"),
                (Some(trader), true) => {
                    format!("{trader:#x} (through EthFlow, as the API reports)")
                }
                (None, _) => "unknown (through EthFlow)".to_owned(),
            },
        ));
        let receiver = self.signed.as_ref().map(|signed| signed.receiver);
        rows.extend(
            receiver
                .filter(|to| Some(*to) != self.trader)
                .map(|to| ("Receiver", format!("{to:#x}"))),
        );
        rows
    }

    pub(super) fn particulars(&self) -> Vec<Row> {
        let per = |price: &String| {
            format!("{price} {} per {}", self.buy_token.name(), self.sell_token.name())
        };
        let mut rows: Vec<Row> =
            self.executed_price.iter().map(|price| ("Price", per(price))).collect();
        if let Some(signed) = &self.signed {
            let sell = self.sell_token.amount(signed.signed_sell.0);
            let buy = self.buy_token.amount(signed.signed_buy.0);
            let fills =
                if signed.partially_fillable { "partial fills allowed" } else { "fill or kill" };
            rows.extend(signed.limit_price.iter().map(|price| ("Limit price", per(price))));
            rows.push((
                "Signed",
                format!("{sell} for {buy}, {fills}, until {}", signed.valid_to_utc),
            ));
        }
        rows.extend(
            self.reference_bps
                .map(|bps| ("Reference", format!("{bps} against the auction's prices"))),
        );
        rows.extend([
            ("Sell token", format!("{:#x}", self.sell_token.address)),
            ("Buy token", format!("{:#x}", self.buy_token.address)),
            ("Owner", format!("{:#x}", self.owner)),
            ("Order", self.uid.to_string()),
        ]);
        rows
    }
}

impl Money {
    pub(super) fn shares(&self, network: Network) -> Vec<Share> {
        let mut figures = vec![("Surplus kept", Color::Green, &self.surplus)];
        match self.partner_fee.atoms {
            Some(_) => figures.extend([
                ("Protocol fee", Color::Blue, &self.protocol_fee),
                ("Partner fee", Color::Orange, &self.partner_fee),
            ]),
            None => figures.push(("Protocol and partner fees", Color::Blue, &self.policy_fees)),
        }
        figures.push(("Network fee", Color::Grey, &self.network_fee));
        let whole = total(figures.iter().filter_map(|(.., figure)| Some(figure.atoms?.0)));
        let share = |(label, color, figure): (_, _, &Figure)| {
            let atoms = figure.atoms.map(|atoms| atoms.0);
            let permille =
                atoms.and_then(|atoms| wide_mul_div_up(atoms, U256::from(1000), whole).ok());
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
                permille: permille.map_or(0, |permille| permille.saturating_to()),
            }
        };
        figures.into_iter().map(share).collect()
    }

    /// What the amounts rest on.
    pub(super) fn caveat(&self) -> String {
        let fees = match (self.policy_source, self.fees_estimated) {
            (PolicySource::Published, _) => "Fees follow the policies that the API publishes.",
            (PolicySource::Derived, false) => {
                "Fees follow the published schedule, and the official score confirms them."
            }
            (PolicySource::Derived, true) => {
                "Fees are estimates from the published schedule, which the official score does not confirm."
            }
            (PolicySource::None, _) => return String::new(),
        };
        let network = match (self.network_fee.atoms, self.short_of_bid) {
            (None, _) => "",
            (Some(_), false) => " The network fee rests on the solver's own prices.",
            (Some(_), true) => {
                " The network fee rests on the solver's own prices, and includes what it withheld from its bid."
            }
        };
        format!("{fees}{network}")
    }

    pub(super) fn against_quote(&self) -> Option<String> {
        let quote = self.quote.as_ref()?;
        let gap = quote.gap(&self.token, ["better than", "worse than"]);
        Some(format!(
            "{gap} the {} quoted before protocol and partner fees",
            self.token.amount(quote.atoms.0)
        ))
    }

    /// Each rival's name, and how its offer compares.
    pub(super) fn rivals(&self) -> Vec<(String, String)> {
        let rival = |rival: &Rival| {
            let unfair = if rival.filtered_out { ", in a bid filtered out as unfair" } else { "" };
            let gap = rival.offer.gap(&self.token, ["worse than", "better than"]);
            (
                rival.solver.map_or_else(|| "unknown".to_owned(), short),
                format!("{gap} this trade{unfair}"),
            )
        };
        self.rival_bids.iter().map(rival).collect()
    }
}

impl Comparison {
    /// The words are for when the real fill was better, and for when it was worse.
    fn gap(&self, token: &Token, [if_better, if_worse]: [&str; 2]) -> String {
        let advantage = self.advantage_atoms.0;
        if advantage.is_zero() {
            return "the same as".to_owned();
        }
        let percent =
            self.advantage_bps.map_or(String::new(), |bps| format!(" ({})", bps.percent()));
        let words = if advantage.is_positive() { if_better } else { if_worse };
        format!("{}{percent} {words}", token.amount(advantage.unsigned_abs()))
    }
}
