//! Rows as the cells of a spreadsheet.

use alloy_primitives::{Address, U256};

use super::Audit;
use super::figures::Destination;
use super::row::{Row, TradeRow};
use crate::fetch::tokens::Token;
use crate::text::units;

/// The columns after [`Row::COLUMNS`] and before those of the trades.
const MORE_COLUMNS: [&str; 4] =
    ["warnings", "audited_wallet", "total_fee_native", "shortfall_native"];

/// The columns of a row's first trade. Those of its second end in `_2`, and so on.
const TRADE_COLUMNS: [&str; 7] = [
    "trade_uid",
    "sold",
    "sold_symbol",
    "sold_token",
    "received",
    "received_symbol",
    "received_token",
];

/// The columns that end each line of a CSV. They have room for the row with the most trades.
#[derive(Clone, Copy)]
pub(crate) struct MoreColumns {
    trades: usize,
}

impl MoreColumns {
    pub(crate) fn fitting<'a>(rows: impl Iterator<Item = &'a Row>) -> Self {
        Self { trades: rows.map(|row| row.trades.len()).fold(1, usize::max) }
    }

    pub(crate) fn names(self) -> impl Iterator<Item = String> {
        let of_trade = |number: usize| {
            let suffix = if number == 1 { String::new() } else { format!("_{number}") };
            TRADE_COLUMNS.map(|name| format!("{name}{suffix}"))
        };
        MORE_COLUMNS.map(str::to_owned).into_iter().chain((1..=self.trades).flat_map(of_trade))
    }

    /// `wallet` is the one whose trades alone the row counts. A batch reads it back, and so comes
    /// to the same totals.
    pub(crate) fn cells(self, row: &Row, wallet: Option<Address>) -> Vec<String> {
        let warnings: Vec<_> = row.warnings.iter().map(|it| it.sentence.as_str()).collect();
        let more = [
            warnings.join(" "),
            text(wallet.map(|wallet| format!("{wallet:#x}"))),
            row.native_cell(Destination::TotalFee),
            row.native_cell(Destination::Shortfall),
        ];
        let filled = more.into_iter().chain(row.trades.iter().flat_map(TradeRow::cells));
        let mut cells: Vec<_> = filled.map(|cell| inert(&cell)).collect();
        cells.resize(MORE_COLUMNS.len() + self.trades * TRADE_COLUMNS.len(), String::new());
        cells
    }
}

/// The cells of the audits' CSV: a header, and a line for each settlement. One that holds trades of
/// several audited wallets has a line for each of them.
pub(super) fn of_audits<'a>(audits: Vec<&'a Audit>) -> impl Iterator<Item = Vec<String>> + 'a {
    let more = MoreColumns::fitting(audits.iter().flat_map(|audit| audit.rows()));
    let header = Row::COLUMNS.map(str::to_owned).into_iter().chain(more.names()).collect();
    let line =
        move |row: &Row, wallet| row.cells().into_iter().chain(more.cells(row, wallet)).collect();
    let lines = move |audit: &Audit, row: &Row| {
        let wallets = audit.parties.wallets();
        let parts = wallets.iter().map(|wallet| (row.of_wallet(*wallet), *wallet));
        let mut lines: Vec<_> = parts
            .filter(|(part, _)| !part.trades.is_empty())
            .map(|(part, wallet)| line(&part, Some(wallet)))
            .collect();
        if lines.is_empty() {
            lines.push(line(row, wallets.first().copied()));
        }
        lines
    };
    let of_audit = move |audit: &'a Audit| audit.rows().flat_map(move |row| lines(audit, row));
    [header].into_iter().chain(audits.into_iter().flat_map(of_audit))
}

impl TradeRow {
    fn cells(&self) -> [String; 7] {
        let side = |(token, atoms): (&Token, U256)| {
            let amount = match token.decimals {
                Some(decimals) => units(atoms, decimals),
                None => format!("{atoms} atoms"),
            };
            [amount, text(token.symbol.as_ref()), format!("{:#x}", token.address)]
        };
        let [sold, sold_symbol, sold_token] = side(self.sold());
        let [received, received_symbol, received_token] = side(self.received());
        let uid = self.uid.to_string();
        [uid, sold, sold_symbol, sold_token, received, received_symbol, received_token]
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

    /// The row for a spreadsheet, in which no cell can be taken for a formula.
    pub fn cells(&self) -> [String; 15] {
        let flagged: Vec<_> =
            self.flagged.iter().map(|flag| format!("{}:{}", flag.check, flag.verdict)).collect();
        let trades: Vec<_> = self.trades.iter().map(TradeRow::describe).collect();
        let [surplus, protocol, partner, network] =
            Destination::BASIC.map(|destination| self.native_cell(destination));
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

    /// The sum over its trades in the chain's coin. It is empty unless every trade's is known.
    fn native_cell(&self, destination: Destination) -> String {
        let mut amounts = self.trades.iter().map(|trade| trade.native.amount(destination));
        let sum = amounts.try_fold(U256::ZERO, |sum, wei| sum.checked_add(wei?));
        text(sum.filter(|_| !self.trades.is_empty()).map(|wei| units(wei, 18)))
    }
}

/// An unknown value is an empty cell.
pub(super) fn text(value: Option<impl ToString>) -> String {
    value.map_or_else(String::new, |value| value.to_string())
}

/// A spreadsheet that splits on another separator starts a new cell at each semicolon or tab.
pub(super) fn inert(cell: &str) -> String {
    let plain = cell.replace([';', '\t', '\r', '\n'], " ");
    if plain.trim_start().starts_with(['=', '+', '-', '@']) { format!("'{plain}") } else { plain }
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
