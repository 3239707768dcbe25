//! The words of a trade's receipt, which the terminal and the page share.

use crate::certify::best_price::price_check::PriceOutcome;
use crate::certify::ledger::{Entry, Signed};
use crate::certify::money::{Comparison, Money, Rival};
use crate::certify::partners::{FeeBasis, Partner};
use crate::facts::dollars::Usd;
use crate::facts::settlement::payouts::Arrival;
use crate::facts::solver_names::SolverNames;
use crate::fetch::tokens::Token;
use crate::order::model::Costs;
use crate::protocol::network::Network;
use crate::protocol::order::Kind;
use crate::text::BasisPoints;
use crate::text::amount::Coin;
use crate::text::significant;

/// A label and its value.
pub(super) type Row = (&'static str, String);

impl Entry {
    pub(super) fn sold(&self) -> String {
        self.sold_token.amount(self.executed_sell)
    }

    pub(super) fn received(&self) -> String {
        self.buy_token.amount(self.received)
    }

    /// Where its value went, unless it is the solver's own liquidity.
    pub(super) fn traders_money(&self) -> Option<&Money> {
        self.money.as_ref().filter(|_| !self.liquidity)
    }

    /// `Sell order`, `Buy order, 40% filled here`.
    pub(super) fn heading(&self) -> String {
        let kind = match &self.signed {
            _ if self.liquidity => "Solver's own liquidity",
            _ if self.surplus_capturing => "Surplus-capturing order",
            Some(Signed { kind: Kind::Sell, .. }) => "Sell order",
            Some(Signed { kind: Kind::Buy, .. }) => "Buy order",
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
        let mut rows = Vec::from_iter(self.paid_out());
        rows.extend(self.against_market().map(|text| ("Worth", text)));
        if !self.fee_atoms.0.is_zero() {
            let fee = self.sold_token.amount(self.fee_atoms);
            rows.push(("Signed fee", format!("{fee} for gas, included in the amount sold")));
        }
        rows.extend(self.limit_and_surplus());
        rows.extend(self.against_pools().map(|text| ("Best price", text)));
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
        rows.extend(self.app_code.iter().map(|code| ("App", format!("\"{code}\""))));
        rows.extend(
            self.traders_money().into_iter().flat_map(Money::partners).map(|it| ("Partner", it)),
        );
        rows
    }

    /// The best-price check in one line, if it was asked for.
    pub(crate) fn against_pools(&self) -> Option<String> {
        let check = self.best_price.as_ref()?;
        let (Some(gap), Some(block), Some(token)) =
            (check.gap_atoms, check.block, self.surplus_token())
        else {
            return Some(format!("not checked: {}", check.reason.as_ref()?));
        };
        let lead = match check.outcome {
            PriceOutcome::Meets => "fair",
            PriceOutcome::Below => "below the baseline",
            _ => "not established",
        };
        let share = check.gap_bps.map_or_else(String::new, |bps| format!(" ({})", bps.percent()));
        let side = if gap.0.is_positive() { "worse" } else { "better" };
        let doubt =
            check.reason.as_ref().map_or_else(String::new, |reason| format!(", but {reason}"));
        let size = token.amount(gap.0.unsigned_abs());
        Some(format!("{lead}: {size}{share} {side} than public pools at block {block}{doubt}"))
    }

    /// The trade's size in dollars, and how what came back compares with what went out.
    fn against_market(&self) -> Option<String> {
        let is_refuted = self.money.as_ref().is_some_and(|money| money.price_refuted);
        let change = self.reference_bps.filter(|_| !is_refuted).map(|bps| {
            let side = if bps < BasisPoints::whole(0) { "less" } else { "more" };
            format!(
                "what was received was worth {} {side} than what was sold, at the auction's prices",
                bps.percent()
            )
        });
        let size = self.value_usd.map(Usd::readable);
        size.into_iter().chain(change).reduce(|size, change| format!("{size}; {change}"))
    }

    /// What the contract paid out, if the token's logs show noticeably less arriving.
    fn paid_out(&self) -> Option<Row> {
        let why = match self.arrival {
            Arrival::Whole | Arrival::Rounded => return None,
            Arrival::AfterTransferFee => "before the token's own transfer fee",
            Arrival::Unexplained => "but the token's logs show less arriving",
        };
        Some(("Paid out", format!("{}, {why}", self.buy_token.amount(self.executed_buy))))
    }

    fn limit_and_surplus(&self) -> Vec<Row> {
        let Some((signed, token)) = self.signed.as_ref().zip(self.surplus_token()) else {
            return vec![("Limit", "unknown".to_owned())];
        };
        let limit = signed.limit_atoms.map(|limit| token.amount(limit));
        let limit = limit.map(|limit| match signed.kind {
            Kind::Sell => format!("receive at least {limit}"),
            Kind::Buy if self.fee_atoms.0.is_zero() => format!("pay at most {limit}"),
            Kind::Buy => format!("pay at most {limit}, plus the signed fee"),
        });
        let basis = if self.paid_out().is_some() { ", by the amount paid out" } else { "" };
        let surplus = signed
            .surplus_atoms
            .map(|it| format!("{} better than that limit{basis}", token.amount(it)));
        let rows = [("Limit", limit), ("Surplus", surplus)];
        rows.into_iter().filter_map(|(label, text)| Some((label, text?))).collect()
    }

    /// When the order expires. One through EthFlow is signed for 2106, and has an expiry of its own.
    fn expiry(&self, signed: &Signed) -> String {
        match &self.user_valid_to_utc {
            Some(time) => format!("until {time} (as the API reports)"),
            None if self.eth_flow => "with an expiry that is not known".to_owned(),
            None => format!("until {}", signed.valid_to_utc),
        }
    }

    /// Its prices, terms and addresses.
    pub(super) fn particulars(&self) -> Vec<Row> {
        let per = |price: &String| {
            format!("{price} {} per {}", self.buy_token.name(), self.sold_token.name())
        };
        let mut rows: Vec<Row> =
            self.executed_price.iter().map(|price| ("Price", per(price))).collect();
        if let Some(signed) = &self.signed {
            let sell = self.sold_token.amount(signed.signed_sell.0);
            let buy = self.buy_token.amount(signed.signed_buy.0);
            let fills =
                if signed.partially_fillable { "partial fills allowed" } else { "fill or kill" };
            rows.extend(signed.limit_price.iter().map(|price| ("Limit price", per(price))));
            rows.push(("Signed", format!("{sell} for {buy}, {fills}, {}", self.expiry(signed))));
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
    /// The fill against its quote, after fees and before them.
    pub(super) fn against_quote(&self) -> Vec<String> {
        let quoted = self.quote.iter().map(|quote| {
            format!(
                "{} was quoted, without protocol and partner fees",
                self.token.amount(quote.atoms)
            )
        });
        quoted.chain(Costs::of(self).quote_lines(&self.token, 1)).collect()
    }

    /// Each partner: its rate, and who gets the fee.
    pub(super) fn partners(&self) -> Vec<String> {
        let rate = |bps: u64| format!("{}.{:02}%", bps / 100, bps % 100);
        let partner = |partner: &Partner| {
            let basis = match partner.basis {
                FeeBasis::Volume => "the trade",
                FeeBasis::Surplus => "the gain over the limit",
                FeeBasis::PriceImprovement => "the gain over the quote",
            };
            let cap = partner
                .max_volume_bps
                .map_or_else(String::new, |bps| format!(", at most {} of the trade", rate(bps)));
            let recipient = partner
                .recipient
                .map_or_else(|| "an unreadable address".to_owned(), |to| format!("{to:#x}"));
            format!("{recipient} asks {} of {basis}{cap}", rate(partner.bps))
        };
        self.partners.iter().map(partner).collect()
    }

    /// The network fee beside what the gas of the whole transaction cost.
    pub(super) fn against_gas(&self, network: Network) -> Option<String> {
        let gas = self.gas?;
        let usd = gas
            .transaction_usd
            .map_or_else(String::new, |usd| format!(" ({})", Usd::readable(usd)));
        let shared = if gas.trades > 1 {
            format!(", for {} trades together", gas.trades)
        } else {
            String::new()
        };
        let cost = format!(
            "the transaction's gas cost {}{usd}{shared}",
            Coin::of(network).rough(gas.transaction_wei)
        );
        let ratio =
            self.network_fee.native.map(|fee| f64::from(fee.0) / f64::from(gas.transaction_wei.0));
        Some(match ratio.filter(|ratio| ratio.is_finite()) {
            Some(ratio) if ratio >= 2.0 => {
                format!("{cost}; the network fee was {} times that", significant(ratio, 3))
            }
            Some(ratio) => format!("{cost}; the network fee was {:.0}% of that", ratio * 100.0),
            None => cost,
        })
    }

    /// Each rival's name, and how its offer compares.
    pub(super) fn rivals(&self, names: &SolverNames) -> Vec<(String, String)> {
        let rival = |rival: &Rival| {
            let unfair = if rival.filtered_out { ", in a bid filtered out as unfair" } else { "" };
            let gap = rival.offer.gap(&self.token, ["worse than", "better than"]);
            (
                rival.solver.map_or_else(|| "unknown".to_owned(), |solver| names.label(solver)),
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
