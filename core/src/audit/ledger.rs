//! The ledger: one line of CSV for each fill, with exact amounts in token units.

use alloy_primitives::{Address, U256, U512};

use super::figures::Destination;
use super::row::{Row, TradeRow};
use super::table::{inert, text};
use super::worth::PartnerFee;
use crate::certify::best_price::price_check::PriceCheck;
use crate::facts::dollars::DollarSource;
use crate::fetch::tokens::Token;
use crate::text::{BasisPoints, Decimal, units};

/// The decimal places of a price.
const PRICE_PLACES: u8 = 18;

/// One line of the ledger.
#[derive(Clone, Copy)]
pub(crate) struct Fill<'a> {
    pub(crate) row: &'a Row,
    /// `None` if the settlement could not be read. Its line then holds its place and the cause.
    pub(crate) trade: Option<&'a TradeRow>,
    pub(crate) wallet: Option<Address>,
    pub(crate) label: Option<&'a str>,
    /// In a partner's audit, that partner's fee before and after CoW's cut.
    pub(crate) partner: Option<[PartnerFee; 2]>,
}

/// A column's name, and its cell. `None` is unknown, and leaves the cell empty.
type Column = (&'static str, fn(&Fill<'_>) -> Option<String>);

const COLUMNS: &[Column] = &[
    ("time", |it| it.row.block_time.clone()),
    ("network", |it| shown(it.row.network)),
    ("wallet", |it| it.wallet.map(hex)),
    ("order_uid", |it| Some(it.trade?.uid.to_string())),
    ("tx_hash", |it| it.row.tx_hash()),
    ("sold", |it| in_units(it.trade?.sold())),
    ("sold_symbol", |it| symbol(it.trade?.sold().0)),
    ("sold_token", |it| Some(hex(it.trade?.sold().0.address))),
    ("received", |it| in_units(it.trade?.received())),
    ("received_symbol", |it| symbol(it.trade?.received().0)),
    ("received_token", |it| Some(hex(it.trade?.received().0.address))),
    ("receiver", |it| it.trade?.receiver.map(hex)),
    ("price", |it| price(it.trade?)),
    ("value_usd", |it| shown(it.trade?.worth.value_usd)),
    ("fee_token", |it| Some(hex(it.trade?.surplus_token()?.address))),
    ("protocol_fee", |it| it.figure(Destination::ProtocolFee)),
    ("partner_fee", |it| it.figure(Destination::PartnerFee)),
    ("network_fee", |it| it.figure(Destination::NetworkFee)),
    ("total_fees", |it| it.in_fee_token(it.trade?.worth.fees)),
    ("fees_usd", |it| shown(it.trade?.worth.fees_usd)),
    ("shortfall", |it| it.figure(Destination::Shortfall)),
    ("vs_quote_bps", |it| it.trade?.worth.vs_quote_bps.map(BasisPoints::number)),
    ("solver", |it| it.row.solver.map(hex)),
    ("verdict", |it| Some(shown(it.trade.and(it.row.verdict)).unwrap_or("ERROR".to_owned()))),
    ("warnings", |it| Some(inert(&it.warnings().join(" ")))),
    ("label", |it| it.label.map(inert)),
    ("usd_source", |it| it.trade?.worth.usd_source.and_then(source_name)),
    ("fee_symbol", |it| symbol(it.trade?.surplus_token()?)),
    ("fees_estimated", |it| Some(it.trade?.fees_estimated.to_string())),
    ("protocol_fee_usd", |it| shown(it.trade?.worth.protocol_fee_usd)),
    ("partner_fee_usd", |it| shown(it.trade?.worth.partner_fee_usd)),
    ("network_fee_usd", |it| shown(it.trade?.worth.network_fee_usd)),
    ("shortfall_usd", |it| shown(it.trade?.worth.shortfall_usd)),
    ("vs_quote_usd", |it| shown(it.trade?.worth.vs_quote_usd)),
    ("sold_atoms", |it| Some(it.trade?.sold().1.to_string())),
    ("received_atoms", |it| Some(it.trade?.received().1.to_string())),
    ("block_number", |it| shown(it.row.block_number)),
];

/// The columns that a partner's audit adds.
const PARTNER_COLUMNS: &[Column] = &[
    ("partner_gross", |it| it.in_fee_token(it.partner?[0].atoms)),
    ("partner_net", |it| it.in_fee_token(it.partner?[1].atoms)),
    ("partner_gross_usd", |it| shown(it.partner?[0].usd)),
    ("partner_net_usd", |it| shown(it.partner?[1].usd)),
    ("partner_gross_native", |it| Some(units(it.partner?[0].native?.0, 18))),
    ("partner_net_native", |it| Some(units(it.partner?[1].native?.0, 18))),
];

/// The columns that comparing with public pools adds. A gap is positive if the pools were better.
const BEST_PRICE_COLUMNS: &[Column] = &[
    ("best_price", |it| Some(it.best_price()?.outcome.name().to_owned())),
    ("baseline_gap", |it| {
        let gap = it.best_price()?.gap_atoms?.0;
        let size = it.in_fee_token(Some(Decimal(gap.unsigned_abs())))?;
        Some(format!("{}{size}", if gap.is_negative() { "-" } else { "" }))
    }),
    ("baseline_gap_usd", |it| shown(it.best_price()?.gap_usd)),
    ("baseline_gap_bps", |it| it.best_price()?.gap_bps.map(BasisPoints::number)),
    ("claim_by", |it| it.best_price()?.claim_by.clone()),
    ("best_price_reason", |it| it.best_price()?.reason.as_deref().map(inert)),
];

/// Which columns a ledger has.
#[derive(Clone, Copy)]
pub(super) struct Layout {
    pub(super) has_partner: bool,
    pub(super) has_best_price: bool,
}

impl Layout {
    fn columns(self) -> impl Iterator<Item = &'static Column> {
        COLUMNS
            .iter()
            .chain(PARTNER_COLUMNS.iter().filter(move |_| self.has_partner))
            .chain(BEST_PRICE_COLUMNS.iter().filter(move |_| self.has_best_price))
    }

    pub(super) fn header(self) -> String {
        csv_line(self.columns().map(|(name, _)| (*name).to_owned()))
    }

    pub(super) fn line(self, fill: &Fill<'_>) -> String {
        csv_line(self.columns().map(|(_, cell)| text(cell(fill))))
    }
}

/// Cells as one line of CSV (RFC 4180), without the line break.
fn csv_line(cells: impl Iterator<Item = String>) -> String {
    let quoted = |cell: String| {
        if cell.contains([',', '"']) { format!("\"{}\"", cell.replace('"', "\"\"")) } else { cell }
    };
    cells.map(quoted).collect::<Vec<_>>().join(",")
}

impl Fill<'_> {
    fn best_price(&self) -> Option<&PriceCheck> {
        self.trade?.best_price.as_ref()
    }

    fn in_fee_token(&self, atoms: Option<Decimal>) -> Option<String> {
        in_units((self.trade?.surplus_token()?, atoms?.0))
    }

    fn figure(&self, destination: Destination) -> Option<String> {
        self.in_fee_token(self.trade?.atoms.get(destination))
    }

    /// Why its figures are incomplete, and each warning on this trade or on its whole settlement.
    pub(crate) fn warnings(&self) -> Vec<&str> {
        let uid = self.trade.map(|trade| trade.uid);
        let own =
            self.row.warnings.iter().filter(|it| it.order_uid.is_none() || it.order_uid == uid);
        self.row.error().into_iter().chain(own.map(|it| it.sentence.as_str())).collect()
    }
}

fn shown(value: Option<impl ToString>) -> Option<String> {
    value.map(|value| value.to_string())
}

fn hex(address: Address) -> String {
    format!("{address:#x}")
}

fn symbol(token: &Token) -> Option<String> {
    token.symbol.as_deref().map(inert)
}

fn in_units((token, atoms): (&Token, U256)) -> Option<String> {
    Some(units(atoms, token.decimals?))
}

/// The same name as in JSON.
fn source_name(source: DollarSource) -> Option<String> {
    Some(serde_json::to_value(source).ok()?.as_str()?.to_owned())
}

/// The tokens received for one token sold, after all fees, rounded down.
fn price(trade: &TradeRow) -> Option<String> {
    let (sold_token, sold) = trade.sold();
    let (received_token, received) = trade.received();
    let scaled = |atoms: U256, places: u8| {
        U512::from(atoms).checked_mul(U512::from(10).checked_pow(U512::from(places))?)
    };
    let numerator = scaled(received, sold_token.decimals?.checked_add(PRICE_PLACES)?)?;
    let price = numerator.checked_div(scaled(sold, received_token.decimals?)?)?;
    let price = U256::checked_from_limbs_slice(price.as_limbs())?;
    // A price too small for these places is unknown rather than zero.
    (!price.is_zero() || received.is_zero()).then(|| units(price, PRICE_PLACES))
}
