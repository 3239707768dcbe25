//! One auction's orders and prices, from its body and, where there is one, its record.

use std::collections::BTreeMap;

use alloy_primitives::{Address, U256};

use super::numbers::worth;
use super::row::Label;
use super::settings::Settings;
use crate::facts::dollars::{DollarRate, Usd};
use crate::facts::fees::Fees;
use crate::facts::not_computable::NotComputable;
use crate::facts::record::native_price;
use crate::facts::score::score_under;
use crate::protocol::contracts::Contract;
use crate::protocol::eras::Era;
use crate::protocol::fee_schedule::Policies;
use crate::protocol::math::E18;
use crate::protocol::network::Network;
use crate::protocol::order::{Amounts, Domain, Kind, OrderUid, Pair};
use crate::protocol::score::{Fill, ScoreRule};
use crate::text::excerpt;
use crate::wire::competition::Record;
use crate::wire::orderbook::ApiTrade;
use crate::wire::solve_request::Body;

/// The size buckets in ascending order, each with the dollars at which it ends.
pub(crate) const SIZES: [(&str, f64); 6] = [
    ("$0-100", 1e2),
    ("$100-1k", 1e3),
    ("$1k-10k", 1e4),
    ("$10k-100k", 1e5),
    ("$100k-1M", 1e6),
    ("$1M+", 1e15),
];
pub(crate) const UNKNOWN_SIZE: &str = "unknown";

/// What one auction offered its solvers.
pub(super) struct Market<'a> {
    pub(super) settings: &'a Settings,
    pub(super) network: Network,
    /// The contract that its orders are signed for.
    pub(super) contract: Contract,
    pub(super) era: Era<'static>,
    pub(super) domain: Domain,
    pub(super) body: &'a Body,
    pub(super) record: Option<&'a Record>,
    /// The trades of settled orders, where they were fetched for their fee policies.
    pub(super) trades: &'a TradesByOrder,
    /// The arithmetics of a score that may have been in force, the likeliest first.
    score_rules: Vec<ScoreRule>,
    dollars: Option<DollarRate>,
}

pub(super) type TradesByOrder = BTreeMap<OrderUid, Vec<ApiTrade>>;

impl<'a> Market<'a> {
    pub(super) fn new(settings: &'a Settings, body: &'a Body, record: Option<&'a Record>) -> Self {
        let network = settings.network;
        let dollars =
            DollarRate::of_coin(network, |token| body.token(token)?.reference_price.amount());
        let contract = body.contract(network, settings.env);
        let domain = contract.domain(network);
        let deadline = body.deadline().and_then(|text| text.parse::<jiff::Timestamp>().ok());
        let time = deadline.and_then(|deadline| u64::try_from(deadline.as_second()).ok());
        let era = Era::new(network, time, []).recent();
        static NO_TRADES: TradesByOrder = BTreeMap::new();
        Self {
            settings,
            network,
            era,
            contract,
            domain,
            body,
            record,
            trades: &NO_TRADES,
            score_rules: era.score_rules(),
            dollars,
        }
    }

    pub(super) fn with_trades(self, trades: &'a TradesByOrder) -> Self {
        Self { trades, ..self }
    }

    /// A token's native price: that of the body, or else that of the record.
    pub(super) fn price(&self, token: Address) -> Option<U256> {
        native_price(self.network, token, |token| {
            let own = self.body.token(token).and_then(|token| token.reference_price.amount());
            own.filter(|price| !price.is_zero())
                .or_else(|| self.record?.prices.get(&token).copied())
        })
    }

    /// The worth of some atoms in wei.
    pub(super) fn value(&self, token: Address, atoms: U256) -> Option<U256> {
        Some(worth(atoms, self.price(token)?))
    }

    /// What a trade hands out as a multiple of what it takes in, at the reference prices.
    pub(super) fn value_ratio(&self, pair: Pair, executed: Amounts) -> Option<f64> {
        let value = |token, atoms| Some(f64::from(atoms) * f64::from(self.price(token)?));
        Some(value(pair.buy, executed.buy)? / value(pair.sell, executed.sell)?)
    }

    /// Whether the auction held the order. The body is one driver's view, and may lack it.
    pub(super) fn holds(&self, uid: OrderUid) -> bool {
        self.body.holds(uid) || self.record.and_then(|record| record.lists(uid)) == Some(true)
    }

    /// Whether the order adds to a score: it is in the auction, or its owner captures surplus.
    pub(super) fn scores(&self, uid: OrderUid) -> bool {
        self.holds(uid) || self.body.captures_surplus(uid.owner())
    }

    pub(super) fn symbol(&self, token: Address) -> String {
        let token = self.network.wrap(token);
        match self.body.token(token).and_then(|token| token.symbol.0) {
            Some(symbol) if !symbol.trim().is_empty() => excerpt(&symbol, 24),
            _ => format!("{token:#x}").chars().take(8).collect(),
        }
    }

    pub(super) fn pair_name(&self, pair: Pair) -> String {
        format!("{}->{}", self.symbol(pair.sell), self.symbol(pair.buy))
    }

    /// The dollar size of a trade that fills `filled` on the order's own side.
    pub(super) fn usd(&self, pair: Pair, kind: Kind, filled: U256) -> Option<f64> {
        let wei = self.value(pair.fixed_token(kind), filled)?;
        Some(self.dollars?.value(wei)?.to_f64())
    }

    pub(super) fn usd_per_native(&self) -> Option<Usd> {
        self.dollars?.value(E18)
    }

    /// A fill's score in wei under some policies and the rule of the day, and the fees in it.
    pub(super) fn score(
        &self,
        fill: &Fill,
        pair: Pair,
        policies: &Policies,
    ) -> Result<(U256, Fees), NotComputable> {
        let rule = self.score_rules.first().copied().unwrap_or(ScoreRule::TODAY);
        self.score_by(rule, fill, pair, policies)
    }

    fn score_by(
        &self,
        rule: ScoreRule,
        fill: &Fill,
        pair: Pair,
        policies: &Policies,
    ) -> Result<(U256, Fees), NotComputable> {
        let token = rule.priced_side(pair, fill.kind);
        score_under(rule, fill, policies, self.price(token).ok_or(NotComputable::NoPrice(token))?)
    }

    /// Whether a real bid's `recorded` score follows from some policies, under any rule that may
    /// have been in force.
    pub(super) fn reproduces(
        &self,
        (fill, recorded): &(Fill, U256),
        pair: Pair,
        policies: &Policies,
    ) -> bool {
        let mut scores =
            self.score_rules.iter().map(|rule| self.score_by(*rule, fill, pair, policies));
        scores.any(|score| score.is_ok_and(|(score, _)| score == *recorded))
    }

    pub(super) fn label(&self, uid: OrderUid, pair: Pair, kind: Kind, filled: U256) -> Label {
        let usd = self.usd(pair, kind, filled);
        let size = usd.and_then(|usd| SIZES.iter().find(|(_, end)| usd < *end));
        let size = size.map_or(UNKNOWN_SIZE, |(name, _)| name).to_owned();
        Label { uid, pair: self.pair_name(pair), size }
    }
}
