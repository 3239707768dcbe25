//! The report on an order, as its JSON has it.

use alloy_primitives::{Address, B256, I256, U256};
use serde::{Deserialize, Serialize};

use super::error::Error;
use super::unfilled::{Cause, Reason};
use crate::certify::best_price::price_check::PriceCheck;
use crate::certify::best_price::totals::PriceTotals;
use crate::certify::{Outcome, Verdict};
use crate::facts::dollars::{DollarSource, Usd};
use crate::facts::solver_names::SolverNames;
use crate::fetch::tokens::Token;
use crate::protocol::network::{Env, Network};
use crate::protocol::order::{Kind, OrderUid};
use crate::text::{BasisPoints, Decimal, excerpt};

/// Added keys do not change it.
pub(super) const SCHEMA_VERSION: &str = "1";

/// An order or a TWAP, with all its fills. It serializes as the JSON of `cowitness order`.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[cfg_attr(feature = "schemas", derive(schemars::JsonSchema))]
pub struct Report {
    pub(crate) schema_version: String,
    /// What happened, in a sentence or two for the trader.
    pub(crate) summary: String,
    pub(crate) status: Status,
    /// The order, or the TWAP's part that was asked about, or else its first.
    pub(crate) uid: OrderUid,
    pub(crate) network: Network,
    pub(crate) chain_id: u64,
    pub(crate) env: Env,
    /// The gravest verdict on the settlements that filled it. A fill without a certificate counts
    /// as UNCERTAIN. Null if there are no fills.
    pub(crate) verdict: Option<Verdict>,
    /// In atoms of the sell token, fees included.
    pub(crate) sold: Option<Decimal<U256>>,
    /// In atoms of the buy token, after fees.
    pub(crate) received: Option<Decimal<U256>>,
    /// From 0 to 1.
    pub(crate) filled_fraction: Option<f64>,
    /// Buy tokens for one sell token, after fees.
    pub(crate) average_price: Option<String>,
    /// Why some of it has not filled, as far as public data shows. Null if nothing is overdue.
    pub(crate) unfilled_reason: Option<String>,
    /// The same, one cause at a time.
    pub(crate) unfilled_causes: Vec<Reason>,
    pub(crate) terms: Terms,
    pub(crate) totals: Totals,
    /// The fills against public pools, if they were compared.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(crate) best_price: Option<PriceTotals>,
    /// Oldest first.
    pub(crate) fills: Vec<Fill>,
    pub(crate) twap: Option<TwapTerms>,
    /// A TWAP's parts, in order. If its start is unknown, only those from the first that was
    /// posted to the last.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub(crate) parts: Vec<Part>,
    /// What is missing from the figures, or contradicts them.
    pub(crate) warnings: Vec<String>,
    /// What was looked into because of the unfilled rest, and was no cause.
    pub(crate) looked_at: Vec<String>,
    pub(crate) not_looked_at: Vec<String>,
    pub(crate) reproduce: String,
    pub(crate) tool_version: String,
    pub(crate) disclaimer: String,
}

/// The state of an order, in the words of CoW's API. All but `fulfilled` may be partly filled.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
#[cfg_attr(feature = "schemas", derive(schemars::JsonSchema))]
pub enum Status {
    /// All of it was filled.
    Fulfilled,
    /// It can still fill.
    Open,
    /// It waits for its owner's signature on the chain.
    PresignaturePending,
    /// Its owner withdrew it.
    Cancelled,
    /// Its time ran out.
    Expired,
    /// The orderbook gave no answer, and the chain does not tell.
    Unknown,
}

/// What the owner signed. For a TWAP, the amounts are those of all its parts together.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[cfg_attr(feature = "schemas", derive(schemars::JsonSchema))]
pub(crate) struct Terms {
    pub(crate) kind: Kind,
    pub(crate) sell_token: Token,
    pub(crate) buy_token: Token,
    pub(crate) sell_amount: Decimal<U256>,
    pub(crate) buy_amount: Decimal<U256>,
    /// The fewest buy tokens for one sell token.
    pub(crate) limit_price: Option<String>,
    pub(crate) partially_fillable: bool,
    pub(crate) owner: Address,
    /// The owner, or for EthFlow the user whom the API names.
    pub(crate) trader: Option<Address>,
    pub(crate) receiver: Address,
    pub(crate) eth_flow: bool,
    /// When it was placed, as the API reports, or when a TWAP began.
    pub(crate) created: Option<String>,
    pub(crate) expires: Option<String>,
    /// The app through which the order says that it was placed.
    pub(crate) app_code: Option<String>,
}

/// How a TWAP is split, and how many parts are in each state.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[cfg_attr(feature = "schemas", derive(schemars::JsonSchema))]
pub(crate) struct TwapTerms {
    /// Its id in the ComposableCoW contract.
    pub(crate) id: B256,
    pub(crate) parts: u32,
    pub(crate) part_sell_amount: Decimal<U256>,
    pub(crate) interval_seconds: u32,
    pub(crate) filled: u32,
    pub(crate) missed: u32,
    pub(crate) open: u32,
    pub(crate) to_come: u32,
    pub(crate) cancelled: u32,
    pub(crate) unknown: u32,
}

/// One part of a TWAP.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[cfg_attr(feature = "schemas", derive(schemars::JsonSchema))]
pub(crate) struct Part {
    /// From 1. Null if the TWAP's start is unknown.
    pub(crate) number: Option<u32>,
    pub(crate) uid: OrderUid,
    pub(crate) status: PartStatus,
    pub(crate) opens: String,
    pub(crate) expires: String,
    /// Whether the orderbook has it. A watch-tower posts each part as it opens.
    pub(crate) posted: Option<bool>,
    pub(crate) sold: Option<Decimal<U256>>,
    pub(crate) received: Option<Decimal<U256>>,
    pub(crate) tx_hash: Option<B256>,
}

/// The state of one part of a TWAP.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[cfg_attr(feature = "schemas", derive(schemars::JsonSchema))]
pub(crate) enum PartStatus {
    Filled,
    /// Its time ran out. It is not made up for.
    Missed,
    Open,
    ToCome,
    Cancelled,
    /// The orderbook gave no answer.
    Unknown,
}

/// One trade. Fees and shortfalls are in atoms of the totals' `token`.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[cfg_attr(feature = "schemas", derive(schemars::JsonSchema))]
pub(crate) struct Fill {
    pub(crate) tx_hash: B256,
    pub(crate) order_uid: OrderUid,
    pub(crate) block_number: Option<u64>,
    pub(crate) time: Option<String>,
    pub(crate) sold: Decimal<U256>,
    pub(crate) received: Decimal<U256>,
    /// The verdict on its whole settlement. Null if that was not certified, and the amounts then
    /// rest on the API's word.
    pub(crate) verdict: Option<Verdict>,
    /// The verdict in a sentence, or why there is none.
    pub(crate) summary: String,
    /// What the settlement did for this order.
    pub(crate) outcome: Outcome,
    pub(crate) solver: Option<Address>,
    pub(crate) solver_name: Option<String>,
    pub(crate) value_usd: Option<Usd>,
    pub(crate) usd_source: Option<DollarSource>,
    /// Null if its settlement was not certified.
    pub(crate) costs: Option<Costs>,
    /// How its price stands against public pools, if that was asked for.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(crate) best_price: Option<PriceCheck>,
    pub(crate) warnings: Vec<String>,
    /// What the contract paid out, of which a token may keep some.
    #[serde(skip)]
    pub(crate) paid_out: U256,
}

/// What one fill cost, or several together.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[cfg_attr(feature = "schemas", derive(schemars::JsonSchema))]
pub(crate) struct Costs {
    pub(crate) total_fee: Option<Cost>,
    pub(crate) protocol_fee: Option<Cost>,
    pub(crate) partner_fee: Option<Cost>,
    pub(crate) network_fee: Option<Cost>,
    /// How much worse than promised. It is no fee.
    pub(crate) shortfall: Option<Cost>,
    /// How much better than quoted, after all fees. It is negative if worse.
    pub(crate) against_quote: Option<Cost>,
    /// The same with the protocol's and partners' fees added back, which a quote leaves out.
    pub(crate) against_quote_before_fees: Option<Cost>,
    /// Some protocol and partner fees follow from the fee schedule, and no record confirms them.
    pub(crate) fees_estimated: bool,
}

/// An amount of the order's surplus token, summed over the fills for which it is known.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
#[cfg_attr(feature = "schemas", derive(schemars::JsonSchema))]
pub(crate) struct Cost {
    pub(crate) atoms: Decimal<I256>,
    pub(crate) usd: Option<Usd>,
    /// In basis points of `of`.
    pub(crate) bps: Option<BasisPoints>,
    /// Those fills before fees, or what was quoted for them.
    pub(crate) of: Option<Decimal<U256>>,
    /// How many fills it covers.
    pub(crate) fills: usize,
}

/// All fills together.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[cfg_attr(feature = "schemas", derive(schemars::JsonSchema))]
pub(crate) struct Totals {
    /// The token of every cost: the buy token of a sell order, the sell token of a buy order.
    pub(crate) token: Token,
    /// Null unless every fill has a value.
    pub(crate) value_usd: Option<Usd>,
    #[serde(flatten)]
    pub(crate) costs: Costs,
}

impl Report {
    /// Reads a saved report.
    pub fn from_json(json: &str) -> Result<Self, Error> {
        let report: Self = serde_json::from_str(json.trim_start_matches('\u{feff}'))
            .map_err(|error| Error::BadReport(excerpt(&error.to_string(), 120)))?;
        if report.schema_version != SCHEMA_VERSION {
            return Err(Error::BadReport("its version needs a newer cowitness".to_owned()));
        }
        Ok(report)
    }

    /// The same report, with these names for its solvers.
    pub fn with_names(mut self, names: &SolverNames) -> Self {
        for fill in &mut self.fills {
            let name = fill.solver.and_then(|solver| names.get(solver)).map(str::to_owned);
            fill.solver_name = name.or(fill.solver_name.take());
        }
        self
    }

    /// The order's chain.
    pub fn network(&self) -> Network {
        self.network
    }

    /// What happened, in a sentence or two for the trader.
    pub fn summary(&self) -> &str {
        &self.summary
    }

    /// The state of the order or the TWAP.
    pub fn status(&self) -> Status {
        self.status
    }

    /// The gravest verdict on the settlements that filled it, if any did.
    pub fn verdict(&self) -> Option<Verdict> {
        self.verdict
    }

    /// The atoms sold and received by all its fills, if they are known.
    pub fn traded(&self) -> Option<(U256, U256)> {
        Some((self.sold?.0, self.received?.0))
    }

    /// The share that was filled, from 0 to 1, if it is known.
    pub fn filled_fraction(&self) -> Option<f64> {
        self.filled_fraction
    }

    /// Each cause of its not filling, with a sentence for the trader.
    pub fn unfilled_causes(&self) -> impl Iterator<Item = (Cause, &str)> {
        self.unfilled_causes.iter().map(|reason| (reason.cause, reason.sentence.as_str()))
    }
}
