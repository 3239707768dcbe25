//! One settlement in a list: its certificate in brief, or why there is none.

use std::collections::BTreeSet;

use alloy_primitives::{Address, B256, U256};
use serde::{Deserialize, Serialize};

use super::figures::{Destination, Figures};
use super::worth::TradeWorth;
use super::{Parties, Scope};
use crate::certify::best_price::price_check::PriceCheck;
use crate::certify::ledger::Entry;
use crate::certify::money::{Figure, Money};
use crate::certify::{Certificate, Subject, Target, Verdict};
use crate::fetch::tokens::Token;
use crate::protocol::network::Network;
use crate::protocol::order::OrderUid;
use crate::text::Decimal;

/// A certificate in brief.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[cfg_attr(feature = "schemas", derive(schemars::JsonSchema))]
pub struct Row {
    pub(crate) network: Option<Network>,
    pub(crate) tx_hash: Option<B256>,
    pub(crate) order_uid: Option<OrderUid>,
    pub(crate) block_number: Option<u64>,
    pub(crate) block_time: Option<String>,
    pub(crate) auction_id: Option<u64>,
    pub(crate) solver: Option<Address>,
    /// `None` without a certificate.
    pub(crate) verdict: Option<Verdict>,
    /// Why the certificate is missing or incomplete.
    pub(crate) error: Option<String>,
    pub(crate) summary: Option<String>,
    pub(crate) flagged: Vec<Flag>,
    /// Those on the whole settlement and on the trades that the row counts.
    #[serde(default)]
    pub(crate) warnings: Vec<RowWarning>,
    pub(crate) late_by_blocks: Option<u64>,
    pub(crate) trades: Vec<TradeRow>,
}

/// A check that is a violation or uncertain.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[cfg_attr(feature = "schemas", derive(schemars::JsonSchema))]
pub(crate) struct Flag {
    pub(crate) check: String,
    pub(crate) verdict: Verdict,
    pub(crate) detail: String,
}

/// What a trader should know although it changes no verdict.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[cfg_attr(feature = "schemas", derive(schemars::JsonSchema))]
pub(crate) struct RowWarning {
    /// Such as `poor_price`. It is text, so that a row with a kind from a later release still opens.
    pub(crate) kind: String,
    /// `None` if it concerns the whole settlement.
    pub(super) order_uid: Option<OrderUid>,
    pub(crate) sentence: String,
}

/// One trade that a row counts.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[cfg_attr(feature = "schemas", derive(schemars::JsonSchema))]
pub(crate) struct TradeRow {
    pub(crate) uid: OrderUid,
    pub(super) trader: Option<Address>,
    /// Who was paid.
    #[serde(default)]
    pub(super) receiver: Option<Address>,
    pub(crate) sell_token: Token,
    pub(crate) buy_token: Token,
    pub(crate) executed_sell: Decimal<U256>,
    pub(crate) executed_buy: Decimal<U256>,
    /// What the trader gave up, where that is not `sell_token`: through EthFlow, the chain's coin.
    #[serde(default)]
    sold_token: Option<Token>,
    /// What arrived, where the token's own logs show less than `executed_buy`.
    #[serde(default)]
    arrived: Option<Decimal<U256>>,
    /// The address of the token that `atoms` are in.
    surplus_token: Option<Address>,
    pub(crate) atoms: Figures,
    /// In wei, at the auction's prices.
    pub(crate) native: Figures,
    pub(crate) fees_estimated: bool,
    /// The auction's price of the surplus token, in wei per 10^18 atoms.
    #[serde(default)]
    pub(crate) native_price: Option<Decimal<U256>>,
    /// The trade itself contradicts the auction's prices, so `native` is unknown.
    #[serde(default)]
    pub(crate) price_refuted: bool,
    #[serde(default)]
    pub(crate) worth: TradeWorth,
    /// How its price stands against public pools, if that was asked for.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(crate) best_price: Option<PriceCheck>,
}

fn figure(money: &Money, destination: Destination) -> &Figure {
    match destination {
        Destination::Surplus => &money.surplus,
        Destination::ProtocolFee => &money.protocol_fee,
        Destination::PartnerFee => &money.partner_fee,
        Destination::NetworkFee => &money.network_fee,
        Destination::TotalFee => &money.total_fee,
        Destination::Shortfall => &money.shortfall,
    }
}

fn grants_fee_to(entry: &Entry, partner: Address) -> bool {
    entry.money.iter().flat_map(|money| &money.partners).any(|it| it.recipient == Some(partner))
}

impl TradeRow {
    fn new(entry: &Entry) -> Self {
        let money = entry.money.as_ref();
        Self {
            uid: entry.uid,
            trader: entry.trader,
            receiver: entry.signed.as_ref().map(|signed| signed.receiver),
            worth: TradeWorth::new(entry),
            best_price: entry.best_price.clone(),
            sell_token: entry.sell_token.clone(),
            buy_token: entry.buy_token.clone(),
            executed_sell: entry.executed_sell,
            executed_buy: entry.executed_buy,
            sold_token: entry.eth_flow.then(|| entry.sold_token.clone()),
            arrived: Some(entry.received).filter(|received| *received != entry.executed_buy),
            surplus_token: money.map(|money| money.token.address),
            atoms: Figures::from_fn(|destination| figure(money?, destination).atoms),
            native: Figures::from_fn(|destination| figure(money?, destination).native),
            fees_estimated: money.is_some_and(|money| money.fees_estimated),
            native_price: money.and_then(|money| money.native_price),
            price_refuted: money.is_some_and(|money| money.price_refuted),
        }
    }

    pub(crate) fn surplus_token(&self) -> Option<&Token> {
        [&self.buy_token, &self.sell_token]
            .into_iter()
            .find(|token| Some(token.address) == self.surplus_token)
    }

    /// Whether the wallet owns the order, or placed it through EthFlow.
    pub(super) fn is_of(&self, wallet: Address) -> bool {
        self.uid.owner() == wallet || self.trader == Some(wallet)
    }

    /// What left the trader's wallet.
    pub(crate) fn sold(&self) -> (&Token, U256) {
        (self.sold_token.as_ref().unwrap_or(&self.sell_token), self.executed_sell.0)
    }

    /// What reached the receiver.
    pub(crate) fn received(&self) -> (&Token, U256) {
        (&self.buy_token, self.arrived.unwrap_or(self.executed_buy).0)
    }

    /// `1 ETH for 2,000 USDC`.
    pub(crate) fn describe(&self) -> String {
        [self.sold(), self.received()].map(|(token, atoms)| token.amount(atoms)).join(" for ")
    }
}

impl Row {
    /// A certificate's row, with the trades that `scope` takes in. If an order was asked about, only
    /// that order's count. A solver's own liquidity counts only if it is what was asked about.
    pub fn new(certificate: &Certificate, scope: Scope) -> Self {
        Self::among(certificate, &scope.into())
    }

    pub(crate) fn among(certificate: &Certificate, parties: &Parties) -> Self {
        let subject = &certificate.subject;
        let wallets = parties.wallets();
        let partner = parties.partner();
        let is_narrowed = !wallets.is_empty() || partner.is_some() || subject.order_uid.is_some();
        let is_counted = |entry: &&Entry| {
            let is_theirs =
                |wallet: &Address| entry.owner == *wallet || entry.trader == Some(*wallet);
            (wallets.is_empty() || wallets.iter().any(is_theirs))
                && partner.is_none_or(|partner| grants_fee_to(entry, partner))
                && subject.order_uid.is_none_or(|uid| entry.uid == uid)
                && (is_narrowed || !entry.liquidity)
        };
        let trades: Vec<_> =
            certificate.ledger.iter().filter(is_counted).map(TradeRow::new).collect();
        let is_on_counted_trade = |uid| trades.iter().any(|trade| trade.uid == uid);
        let warnings = certificate
            .warnings
            .iter()
            .filter(|warning| !is_narrowed || warning.order_uid.is_none_or(is_on_counted_trade));
        let flagged =
            certificate.checks.iter().filter(|finding| finding.verdict >= Verdict::Uncertain);
        Self {
            network: Some(subject.network),
            tx_hash: Some(subject.tx_hash),
            order_uid: subject.order_uid,
            block_number: subject.block_number,
            block_time: subject.block_time.clone(),
            auction_id: subject.auction_id.flatten(),
            solver: subject.solver,
            verdict: Some(certificate.overall),
            error: certificate
                .api_error()
                .map(|cause| format!("the CoW API gave no usable answer ({cause})")),
            summary: Some(certificate.summary.clone()),
            flagged: flagged
                .map(|finding| Flag {
                    check: finding.check.id().to_owned(),
                    verdict: finding.verdict,
                    detail: finding.detail.clone(),
                })
                .collect(),
            late_by_blocks: certificate.late_by_blocks(),
            warnings: warnings
                .map(|warning| RowWarning {
                    kind: warning.kind.id().to_owned(),
                    order_uid: warning.order_uid,
                    sentence: warning.sentence.clone(),
                })
                .collect(),
            trades,
        }
    }

    /// The row of a subject that has no certificate, or that could not even be read.
    pub fn failed(subject: Option<Subject>, error: String) -> Self {
        let tx_hash = subject.and_then(|subject| match subject.target {
            Target::Transaction { tx } | Target::Fill { tx, .. } => Some(tx),
            Target::Order { .. } => None,
        });
        let network = subject.and_then(|subject| subject.network);
        let order_uid = subject.and_then(|subject| subject.target.order());
        Self { network, tx_hash, order_uid, error: Some(error), ..Self::default() }
    }

    /// The same with one wallet's trades alone.
    pub(super) fn of_wallet(&self, wallet: Address) -> Self {
        let mut row = self.clone();
        row.trades.retain(|trade| trade.is_of(wallet));
        row
    }

    /// The overall verdict, if there is a certificate.
    pub fn verdict(&self) -> Option<Verdict> {
        self.verdict
    }

    /// Why the certificate is missing or incomplete.
    pub fn error(&self) -> Option<&str> {
        self.error.as_deref()
    }

    /// The transaction's hash, in lower case with `0x`.
    pub fn tx_hash(&self) -> Option<String> {
        self.tx_hash.map(|hash| hash.to_string())
    }

    /// Whether it is anything but a PASS without warnings.
    pub(crate) fn needs_attention(&self) -> bool {
        self.verdict != Some(Verdict::Pass) || !self.warnings.is_empty()
    }

    /// Each kind of warning that it has, once.
    pub(crate) fn warning_kinds(&self) -> BTreeSet<&str> {
        self.warnings.iter().map(|warning| warning.kind.as_str()).collect()
    }

    /// Its kinds of warning in words, such as `poor price`. Unlike their sentences, they hold no
    /// outside text.
    pub(crate) fn warnings_in_brief(&self) -> Option<String> {
        let kinds = Vec::from_iter(self.warning_kinds().into_iter().map(warning_in_words));
        (!kinds.is_empty()).then(|| kinds.join(", "))
    }
}

/// A kind of warning, such as `poor_price`, in a trader's words.
pub(crate) fn warning_in_words(kind: &str) -> String {
    match kind {
        "below_baseline" => "a worse price than public pools".to_owned(),
        "several_settlements" => "more than one batch of trades".to_owned(),
        "unasked_hook" => "a hook that solvers were never given".to_owned(),
        _ => kind.replace('_', " "),
    }
}
