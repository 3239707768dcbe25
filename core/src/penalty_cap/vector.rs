//! Test vectors: matched caps, each with all that a literal implementation needs to reproduce it.

use std::collections::{BTreeMap, BTreeSet};

use alloy_primitives::{Address, U256};
use serde::{Deserialize, Deserializer, Serialize};
use serde_json::Value;

use super::dollars::DollarToken;
use super::json::{KIND, OneOrMany, Plain};
use super::order::{Finding, Regime, Replayed};
use super::summary::tally;
use super::{Error, Report};
use crate::fetch::Millis;
use crate::protocol::contracts::NATIVE_MARKER;
use crate::protocol::order::Kind;
use crate::protocol::penalty::{self, REFERENCE_COMMIT};
use crate::text::Decimal;
use crate::text::{excerpt, utc};
use crate::wire::lenient::Maybe;
use crate::{Env, Network};

const SCHEMA: &str = "cow-certify/penalty-cap-vectors/2";

#[derive(Serialize)]
#[cfg_attr(feature = "schemas", derive(schemars::JsonSchema))]
pub(super) struct Vector<'a> {
    id: String,
    network: Network,
    env: Env,
    auction_id: &'a Value,
    order_uid: Option<&'a str>,
    #[serde(flatten)]
    case: Case,
    regime: Regime,
    inferred: bool,
    usd_reference_price_source: String,
    usd_reference_token_in_body: Option<bool>,
    reference_commit: &'static str,
}

/// The part of a vector that its cap follows from.
#[derive(Serialize, Deserialize)]
#[cfg_attr(feature = "schemas", derive(schemars::JsonSchema))]
struct Case {
    order: CaseOrder,
    prices: BTreeMap<Address, Decimal>,
    config: CaseConfig,
    expected_cap: Decimal,
    usd_reference_price: Option<Decimal>,
    min_usd_reference_price: Option<Decimal>,
}

#[derive(Serialize, Deserialize)]
#[cfg_attr(feature = "schemas", derive(schemars::JsonSchema))]
struct CaseOrder {
    kind: Kind,
    sell_token: Address,
    buy_token: Address,
    #[serde(deserialize_with = "if_readable")]
    sell_amount: Option<Decimal>,
    #[serde(deserialize_with = "if_readable")]
    buy_amount: Option<Decimal>,
}

/// Only one side's amount is needed, and cow-certify writes `"None"` for a missing one.
fn if_readable<'de, D: Deserializer<'de>>(amount: D) -> Result<Option<Decimal>, D::Error> {
    Maybe::deserialize(amount).map(|amount| amount.0)
}

#[derive(Serialize, Deserialize)]
#[cfg_attr(feature = "schemas", derive(schemars::JsonSchema))]
struct CaseConfig {
    default_factor_ppm: u32,
    overrides: Vec<CaseOverride>,
    absolute_cap_usd: Plain,
    usd_reference_token: Address,
    usd_reference_decimals: u8,
    wrapped_native: Address,
}

#[derive(Serialize, Deserialize)]
#[cfg_attr(feature = "schemas", derive(schemars::JsonSchema))]
struct CaseOverride {
    tokens: BTreeSet<Address>,
    factor_ppm: u32,
}

impl Report {
    /// The token that stands in for the reference, for an order matched through one.
    pub(super) fn inferred_token(&self, order: &Replayed) -> Option<DollarToken> {
        self.judgement
            .inferred_tokens
            .first()
            .copied()
            .filter(|_| order.finding == Finding::OtherBound)
    }
}

impl<'a> Vector<'a> {
    /// `None` unless the order is a match.
    pub(super) fn of(report: &'a Report, replayed: &'a Replayed) -> Option<Self> {
        let Report { config, reference, .. } = report;
        let order = &replayed.order;
        let figures = replayed.figures.as_ref()?;
        let cap = replayed.published()?;
        let inferred = report.inferred_token(replayed);
        let usd = inferred.map_or(config.reference, |token| token.usd);
        let price_in_body = inferred.map(|token| token.price).or(reference.price);
        let (usd_price, source) =
            match (price_in_body, reference.retained.filter(|retained| cap <= retained.bound)) {
                (Some(price), _) => (Some(price), "auction".to_owned()),
                (_, Some(retained)) => {
                    (Some(retained.price), format!("retained:{}", retained.auction_id))
                }
                _ => (None, if reference.is_listed { "unpublished" } else { "absent" }.to_owned()),
            };
        let guessed = (replayed.finding == Finding::Correlated)
            .then(|| CaseOverride { tokens: figures.pair.into(), factor_ppm: config.correlated.0 });
        let declared = config
            .overrides
            .iter()
            .map(|set| CaseOverride { tokens: set.tokens.clone(), factor_ppm: set.factor.0 });
        let prices = [(figures.token, figures.price), (usd.token, price_in_body)];
        let case = Case {
            order: CaseOrder {
                kind: figures.kind,
                sell_token: order.sell_token.0?,
                buy_token: order.buy_token.0?,
                sell_amount: order.full_sell_amount.value().map(Decimal),
                buy_amount: order.full_buy_amount.value().map(Decimal),
            },
            prices: prices
                .into_iter()
                .filter_map(|(token, price)| Some((token, Decimal(price?))))
                .collect(),
            config: CaseConfig {
                default_factor_ppm: config.default.0,
                overrides: guessed.into_iter().chain(declared).collect(),
                absolute_cap_usd: Plain(config.usd),
                usd_reference_token: usd.token,
                usd_reference_decimals: usd.decimals,
                wrapped_native: config.network.chain().wrapped_native,
            },
            expected_cap: Decimal(cap),
            usd_reference_price: usd_price.map(Decimal),
            min_usd_reference_price: report.minimum_usd_price(replayed).map(Decimal),
        };
        let auction = report.auction_name();
        let uid = replayed.uid().unwrap_or_default();
        Some(Self {
            id: [config.network.name(), &report.env.to_string(), &auction, uid].join("/"),
            network: config.network,
            env: report.env,
            auction_id: &report.auction_id,
            order_uid: replayed.uid(),
            case,
            regime: replayed.regime()?,
            inferred: replayed.is_inferred(),
            usd_reference_price_source: source,
            usd_reference_token_in_body: inferred.is_none().then_some(reference.is_listed),
            reference_commit: REFERENCE_COMMIT,
        })
    }
}

impl Case {
    fn cap_at(&self, usd_price: U256) -> Option<U256> {
        let Self { order, config, .. } = self;
        let wrap = |token| if token == NATIVE_MARKER { config.wrapped_native } else { token };
        let (token, amount) = match order.kind {
            Kind::Sell => (order.sell_token, order.sell_amount),
            Kind::Buy => (order.buy_token, order.buy_amount),
        };
        let pair = [order.sell_token, wrap(order.buy_token)];
        let set =
            config.overrides.iter().find(|set| pair.iter().all(|token| set.tokens.contains(token)));
        let ppm = set.map_or(config.default_factor_ppm, |set| set.factor_ppm);
        let amount = amount?.0;
        let volume =
            self.prices.get(&wrap(token)).and_then(|price| penalty::volume(amount, price.0));
        let atoms = penalty::usd_atoms(config.absolute_cap_usd.0, config.usd_reference_decimals);
        penalty::cap(
            volume.and_then(|volume| penalty::volume_cap(volume, ppm)),
            Some(penalty::bound(atoms, usd_price)),
        )
    }

    fn check(&self) -> Result<(), &'static str> {
        let gives_cap = |price| self.cap_at(price) == Some(self.expected_cap.0);
        let exact =
            self.prices.get(&self.config.usd_reference_token).copied().or(self.usd_reference_price);
        let price = exact.or(self.min_usd_reference_price).ok_or("it has no reference price")?.0;
        if !gives_cap(price) {
            return Err("its inputs give another cap");
        }
        if exact.is_none() && price.checked_sub(U256::ONE).is_some_and(gives_cap) {
            Err("a price below its minimum gives the same cap")
        } else {
            Ok(())
        }
    }
}

/// Collects the vectors of saved reports, cow-certify's included.
#[derive(Default)]
pub struct Vectors {
    ids: BTreeSet<String>,
    /// Kept whole, with any keys that this version does not know.
    vectors: Vec<Value>,
}

#[derive(Deserialize)]
struct SavedReport {
    #[serde(default)]
    kind: Maybe<String>,
    #[serde(default)]
    orders: Maybe<Vec<SavedOrder>>,
}

#[derive(Deserialize)]
struct SavedOrder {
    vector: Option<Value>,
}

fn text<'a>(vector: &'a Value, key: &str) -> &'a str {
    vector.get(key).and_then(Value::as_str).unwrap_or("unknown")
}

impl Vectors {
    /// Adds the vectors of one JSON document, but for ids already held. Tells whether the document
    /// was a penalty-cap report at all.
    pub fn add(&mut self, json: &str) -> Result<bool, Error> {
        crate::fetch::bounds::check(json.as_bytes())
            .map_err(|error| Error::BadReport(format!("it is {error}")))?;
        let saved = serde_json::from_str::<Maybe<SavedReport>>(json)
            .map_err(|error| Error::BadReport(error.to_string()))?;
        let Some(report) = saved.0.filter(|report| report.kind.0.as_deref() == Some(KIND)) else {
            return Ok(false);
        };
        let orders = report
            .orders
            .0
            .ok_or_else(|| Error::BadReport("its orders are malformed".to_owned()))?;
        let vectors = orders.into_iter().filter_map(|order| order.vector);
        self.vectors
            .extend(vectors.filter(|vector| self.ids.insert(text(vector, "id").to_owned())));
        Ok(true)
    }

    /// How many vectors it holds.
    pub fn count(&self) -> usize {
        self.vectors.len()
    }

    /// Derives each cap again from its vector alone, and describes every one that fails.
    pub fn mismatches(&self) -> Vec<String> {
        let failure = |vector: &Value| {
            let case =
                serde_json::from_str::<Case>(&vector.to_string()).map_err(|_| "it is malformed");
            let reason = case.and_then(|case| case.check()).err()?;
            Some(format!("{}: {reason}", excerpt(text(vector, "id"), 200)))
        };
        self.vectors.iter().filter_map(failure).collect()
    }

    /// The vector file, dated `now`.
    pub fn document(&self, now: Millis) -> impl Serialize {
        let each = |key| self.vectors.iter().map(move |vector| text(vector, key));
        let commits: Vec<&str> = tally(each("reference_commit")).into_keys().collect();
        let is_inferred = |vector: &&Value| vector.get("inferred") == Some(&Value::Bool(true));
        VectorFile {
            schema: SCHEMA,
            tool_version: crate::VERSION,
            reference_commit: OneOrMany::new(commits),
            generated_at: utc(now / 1000),
            count: self.count(),
            regimes: tally(each("regime")),
            inferred: self.vectors.iter().filter(is_inferred).count(),
            reference_prices: tally(each("usd_reference_price_source")),
            vectors: &self.vectors,
        }
    }
}

/// A file of test vectors for other implementations of the penalty cap.
#[derive(Serialize)]
#[cfg_attr(feature = "schemas", derive(schemars::JsonSchema))]
pub(crate) struct VectorFile<'a> {
    schema: &'static str,
    tool_version: &'static str,
    reference_commit: OneOrMany<&'a str>,
    generated_at: String,
    count: usize,
    regimes: BTreeMap<&'a str, usize>,
    inferred: usize,
    reference_prices: BTreeMap<&'a str, usize>,
    /// Each is kept as its report had it, so one from another tool may have other keys.
    #[cfg_attr(feature = "schemas", schemars(with = "Vec<Vector<'static>>"))]
    vectors: &'a [Value],
}
