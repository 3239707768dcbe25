//! One settlement in a list: its certificate in brief, or why there is none.

use std::collections::BTreeSet;

use alloy_primitives::{Address, B256, U256};
use serde::{Deserialize, Serialize};

use super::Scope;
use crate::certify::ledger::Entry;
use crate::certify::money::Figure;
use crate::certify::{Certificate, Subject, Target, Verdict};
use crate::fetch::tokens::Token;
use crate::protocol::network::Network;
use crate::protocol::order::OrderUid;
use crate::protocol::score::total;
use crate::text::{Decimal, units};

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
    order_uid: Option<OrderUid>,
    pub(crate) sentence: String,
}

/// A trader's order. A solver's own liquidity is left out.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[cfg_attr(feature = "schemas", derive(schemars::JsonSchema))]
pub(crate) struct TradeRow {
    pub(crate) uid: OrderUid,
    trader: Option<Address>,
    pub(crate) sell_token: Token,
    pub(crate) buy_token: Token,
    pub(crate) executed_sell: Decimal<U256>,
    pub(crate) executed_buy: Decimal<U256>,
    /// The address of the token that `atoms` are in.
    surplus_token: Option<Address>,
    pub(crate) atoms: Split<Option<Decimal<U256>>>,
    /// In wei, at the auction's prices.
    pub(crate) native: Split<Option<Decimal<U256>>>,
    pub(crate) fees_estimated: bool,
}

/// Where the value of trades went.
#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
#[cfg_attr(feature = "schemas", derive(schemars::JsonSchema))]
pub(crate) struct Split<T> {
    surplus: T,
    protocol_fee: T,
    partner_fee: T,
    network_fee: T,
}

impl<T> Split<T> {
    pub(crate) const LABELS: [&'static str; 4] =
        ["Surplus kept", "Protocol fees", "Partner fees", "Network fees"];

    pub(crate) fn parts(self) -> [T; 4] {
        [self.surplus, self.protocol_fee, self.partner_fee, self.network_fee]
    }

    pub(crate) fn of([surplus, protocol_fee, partner_fee, network_fee]: [T; 4]) -> Self {
        Self { surplus, protocol_fee, partner_fee, network_fee }
    }
}

impl TradeRow {
    fn new(entry: &Entry) -> Self {
        let money = entry.money.as_ref();
        let split = |amount: fn(&Figure) -> Option<Decimal<U256>>| {
            let figures = money.map(|money| {
                [&money.surplus, &money.protocol_fee, &money.partner_fee, &money.network_fee]
            });
            figures.map(|figures| Split::of(figures.map(amount))).unwrap_or_default()
        };
        Self {
            uid: entry.uid,
            trader: entry.trader,
            sell_token: entry.sell_token.clone(),
            buy_token: entry.buy_token.clone(),
            executed_sell: entry.executed_sell,
            executed_buy: entry.executed_buy,
            surplus_token: money.map(|money| money.token.address),
            atoms: split(|figure| figure.atoms),
            native: split(|figure| figure.native),
            fees_estimated: money.is_some_and(|money| money.fees_estimated),
        }
    }

    pub(crate) fn surplus_token(&self) -> Option<&Token> {
        [&self.buy_token, &self.sell_token]
            .into_iter()
            .find(|token| Some(token.address) == self.surplus_token)
    }

    pub(crate) fn describe(&self) -> String {
        format!(
            "{} for {}",
            self.sell_token.amount(self.executed_sell.0),
            self.buy_token.amount(self.executed_buy.0)
        )
    }
}

impl Row {
    /// The names of [`Row::cells`]. Amounts are in the chain's own coin.
    pub const COLUMNS: [&'static str; 15] = [
        "network",
        "tx_hash",
        "order_uid",
        "block_number",
        "block_time",
        "auction_id",
        "solver",
        "verdict",
        "flagged",
        "error",
        "trades",
        "surplus_native",
        "protocol_fee_native",
        "partner_fee_native",
        "network_fee_native",
    ];

    /// The names of [`Row::more_cells`], which end each line of a CSV.
    pub(crate) const MORE_COLUMNS: [&'static str; 2] = ["warnings", "audited_wallet"];

    /// A certificate's row, with the trades that `scope` takes in.
    pub fn new(certificate: &Certificate, scope: Scope) -> Self {
        let subject = &certificate.subject;
        let is_counted = |entry: &&Entry| match scope {
            Scope::Owner(wallet) => entry.owner == wallet || entry.trader == Some(wallet),
            _ => !entry.liquidity,
        };
        let trades: Vec<_> =
            certificate.ledger.iter().filter(is_counted).map(TradeRow::new).collect();
        let is_on_counted_trade = |uid| trades.iter().any(|trade| trade.uid == uid);
        let warnings = certificate.warnings.iter().filter(|warning| {
            scope.wallet().is_none() || warning.order_uid.is_none_or(is_on_counted_trade)
        });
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
        let kinds = Vec::from_iter(self.warning_kinds());
        (!kinds.is_empty()).then(|| kinds.join(", ").replace('_', " "))
    }

    /// The sums over its trades in wei. A sum that lacks a trade is `None`.
    pub(crate) fn native(&self) -> [Option<U256>; 4] {
        std::array::from_fn(|index| {
            let amounts =
                self.trades.iter().map(|trade| Some((*trade.native.parts().get(index)?)?.0));
            amounts.collect::<Option<Vec<_>>>().filter(|amounts| !amounts.is_empty()).map(total)
        })
    }

    /// The row for a spreadsheet, in which no cell can be taken for a formula.
    pub fn cells(&self) -> [String; 15] {
        fn text(value: Option<impl ToString>) -> String {
            value.map(|value| value.to_string()).unwrap_or_default()
        }
        let flagged: Vec<_> =
            self.flagged.iter().map(|flag| format!("{}:{}", flag.check, flag.verdict)).collect();
        let trades: Vec<_> = self.trades.iter().map(TradeRow::describe).collect();
        let [surplus, protocol, partner, network] =
            self.native().map(|wei| text(wei.map(|wei| units(wei, 18))));
        let cells = [
            text(self.network),
            text(self.tx_hash),
            text(self.order_uid),
            text(self.block_number),
            text(self.block_time.as_ref()),
            text(self.auction_id),
            text(self.solver.map(|solver| format!("{solver:#x}"))),
            text(self.verdict),
            flagged.join(" "),
            text(self.error.as_ref()),
            trades.join(" and "),
            surplus,
            protocol,
            partner,
            network,
        ];
        cells.map(|cell| inert(&cell))
    }

    /// Its warnings, and the wallet whose trades alone it counts, for a spreadsheet. A batch reads
    /// the wallet back, and so comes to the same totals.
    pub(crate) fn more_cells(&self, wallet: Option<Address>) -> [String; 2] {
        let sentences: Vec<_> =
            self.warnings.iter().map(|warning| warning.sentence.as_str()).collect();
        [
            inert(&sentences.join(" ")),
            wallet.map_or_else(String::new, |wallet| format!("{wallet:#x}")),
        ]
    }
}

/// A spreadsheet that splits on another separator starts a new cell at each semicolon or tab.
fn inert(cell: &str) -> String {
    let plain = cell.replace([';', '\t'], " ");
    if plain.starts_with(['=', '+', '-', '@']) { format!("'{plain}") } else { plain }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn outside_text_is_never_a_formula() {
        let error = |text: &str| Row::failed(None, text.to_owned()).cells()[9].clone();
        assert_eq!(error("=HYPERLINK(1)"), "'=HYPERLINK(1)");
        assert_eq!(error("bad;=1+1"), "bad =1+1");
    }
}
