//! One order of a replay, in cow-certify's JSON schema.

use std::borrow::Cow;

use alloy_primitives::{Address, U256};
use serde::{Serialize, Serializer};

use super::json::{Bare, OneOrMany, Plain};
use super::order::{Figures, Finding, Flag, Regime, Replayed};
use super::vector::Vector;
use super::{Report, Verdict};
use crate::protocol::order::Kind;
use crate::protocol::penalty::{self, CORRELATED_PPM};
use crate::text::Decimal;

// A large auction gives tens of megabytes, so each order is built only as it is written.
#[cfg_attr(feature = "schemas", derive(schemars::JsonSchema))]
#[cfg_attr(feature = "schemas", schemars(inline, with = "Vec<Order<'static>>"))]
pub(super) struct Orders<'a>(pub(super) &'a Report);

impl Serialize for Orders<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_seq(self.0.judgement.orders.iter().map(|it| order(self.0, it)))
    }
}

/// One order. Its figures are absent if it cannot be read.
#[derive(Serialize)]
#[cfg_attr(feature = "schemas", derive(schemars::JsonSchema))]
struct Order<'a> {
    uid: Option<&'a str>,
    kind: Option<&'a str>,
    sell_token: Option<Address>,
    buy_token: Option<Address>,
    partially_fillable: bool,
    published_cap: Option<Bare>,
    published_cap_str: Option<Decimal>,
    verdict: Verdict,
    detail: Cow<'static, str>,
    flags: &'a [Flag],
    #[serde(flatten)]
    derivation: Option<Derivation>,
    /// For a difference: the factor that would explain it, if any does.
    #[serde(skip_serializing_if = "Option::is_none")]
    implied_ppm: Option<Option<u32>>,
    #[serde(flatten)]
    matched: Option<Matched<'a>>,
}

/// Each step from an order to the cap that the stated configuration gives.
#[derive(Serialize)]
#[cfg_attr(feature = "schemas", derive(schemars::JsonSchema))]
struct Derivation {
    amount_field: AmountField,
    volume_token: Address,
    volume_amount: Bare,
    volume_amount_str: Decimal,
    volume_price: Option<Bare>,
    volume_price_str: Option<Decimal>,
    volume_native: Option<Bare>,
    volume_native_str: Option<Decimal>,
    factor_ppm: u32,
    factor_source: String,
    volume_cap: Option<Bare>,
    volume_cap_str: Option<Decimal>,
    absolute_bound: Option<Bare>,
    absolute_bound_str: Option<Decimal>,
    absolute_bound_inputs: BoundInputs,
    min_usd_reference_price: Option<Bare>,
    min_usd_reference_price_str: Option<Decimal>,
    expected_cap: Option<Bare>,
    expected_cap_str: Option<Decimal>,
    expected_regime: Regime,
    inferred: bool,
    /// Every value that was tried.
    candidates: Candidates<Bare>,
    candidates_str: Candidates<Decimal>,
}

/// The key of the body's order that holds its volume.
#[derive(Serialize)]
#[cfg_attr(feature = "schemas", derive(schemars::JsonSchema))]
#[serde(rename_all = "camelCase")]
enum AmountField {
    FullSellAmount,
    FullBuyAmount,
}

/// What the bound in dollars was converted with.
#[derive(Serialize)]
#[cfg_attr(feature = "schemas", derive(schemars::JsonSchema))]
struct BoundInputs {
    token: Address,
    decimals: u8,
    price: Option<Bare>,
    price_str: Option<Decimal>,
    usd: Plain,
    /// The token is not the configured one, but explains the cap.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    inferred: bool,
    #[serde(flatten)]
    in_body: Option<InBody>,
    /// How many earlier bodies were searched for the price.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[cfg_attr(feature = "schemas", schemars(required))]
    retained_scanned: Option<usize>,
    #[serde(flatten)]
    retained: Option<RetainedBound>,
}

#[derive(Serialize)]
#[cfg_attr(feature = "schemas", derive(schemars::JsonSchema))]
struct InBody {
    token_in_body: bool,
    price_in_body: bool,
}

#[derive(Serialize)]
#[cfg_attr(feature = "schemas", derive(schemars::JsonSchema))]
struct RetainedBound {
    retained_price: Bare,
    retained_price_str: Decimal,
    retained_from_auction: u64,
    bound_from_retained: Bare,
    bound_from_retained_str: Decimal,
    #[serde(skip_serializing_if = "Option::is_none")]
    #[cfg_attr(feature = "schemas", schemars(required))]
    retained_consistent: Option<bool>,
}

/// How a published cap was reproduced.
#[derive(Serialize)]
#[cfg_attr(feature = "schemas", derive(schemars::JsonSchema))]
struct Matched<'a> {
    regime: Regime,
    matched_by: MatchedBy,
    #[serde(skip_serializing_if = "Option::is_none")]
    #[cfg_attr(feature = "schemas", schemars(required))]
    bound_token_inferred: Option<OneOrMany<Address>>,
    /// The order as a self-contained test case.
    vector: Option<Vector<'a>>,
}

#[derive(Serialize)]
#[cfg_attr(feature = "schemas", derive(schemars::JsonSchema))]
struct MatchedBy {
    regime: Regime,
    factor_ppm: Option<u32>,
    value: Option<Bare>,
    value_str: Option<Decimal>,
}

// A list, so that the keys keep the order in which they were tried.
#[cfg_attr(feature = "schemas", derive(schemars::JsonSchema))]
#[cfg_attr(feature = "schemas", schemars(with = "std::collections::BTreeMap<String, Option<T>>"))]
#[cfg_attr(feature = "schemas", schemars(inline, bound = "T: schemars::JsonSchema"))]
struct Candidates<T>(Vec<(Cow<'static, str>, Option<T>)>);

impl<T: Serialize> Serialize for Candidates<T> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_map(self.0.iter().map(|(name, cap)| (name, cap)))
    }
}

fn order<'a>(report: &'a Report, replayed: &'a Replayed) -> Order<'a> {
    let order = &replayed.order;
    let figures = replayed.figures.as_ref();
    let differs = figures.is_some() && replayed.finding == Finding::Differs;
    Order {
        uid: order.uid.0.as_deref(),
        kind: order.kind.0.as_deref(),
        sell_token: order.sell_token.0,
        buy_token: order.buy_token.0,
        partially_fillable: order.partially_fillable.0 == Some(true),
        published_cap: replayed.published().map(Bare),
        published_cap_str: replayed.published().map(Decimal),
        verdict: replayed.verdict(),
        detail: report.detail(replayed),
        flags: &replayed.flags,
        derivation: figures.map(|figures| derivation(report, replayed, figures)),
        implied_ppm: differs.then(|| replayed.implied_factor().map(|factor| factor.0)),
        matched: figures.and_then(|figures| matched(report, replayed, figures)),
    }
}

fn derivation(report: &Report, replayed: &Replayed, figures: &Figures) -> Derivation {
    let declared = figures.override_index.and_then(|index| report.config.overrides.get(index));
    let minimum_price = report.minimum_usd_price(replayed);
    Derivation {
        amount_field: match figures.kind {
            Kind::Sell => AmountField::FullSellAmount,
            Kind::Buy => AmountField::FullBuyAmount,
        },
        volume_token: figures.token,
        volume_amount: Bare(figures.amount),
        volume_amount_str: Decimal(figures.amount),
        volume_price: figures.price.map(Bare),
        volume_price_str: figures.price.map(Decimal),
        volume_native: figures.volume.map(Bare),
        volume_native_str: figures.volume.map(Decimal),
        factor_ppm: figures.factor.0,
        factor_source: declared
            .map_or_else(|| "default".to_owned(), |set| format!("override:{}", set.name)),
        volume_cap: figures.volume_cap.map(Bare),
        volume_cap_str: figures.volume_cap.map(Decimal),
        absolute_bound: report.reference.bound.map(Bare),
        absolute_bound_str: report.reference.bound.map(Decimal),
        absolute_bound_inputs: bound_inputs(report, replayed),
        min_usd_reference_price: minimum_price.map(Bare),
        min_usd_reference_price_str: minimum_price.map(Decimal),
        expected_cap: figures.expected.map(Bare),
        expected_cap_str: figures.expected.map(Decimal),
        expected_regime: figures.regime,
        inferred: replayed.is_inferred(),
        candidates: candidates(report, replayed, figures, Bare),
        candidates_str: candidates(report, replayed, figures, Decimal),
    }
}

impl Report {
    /// Given where a cap says only that the bound was no lower.
    pub(super) fn minimum_usd_price(&self, order: &Replayed) -> Option<U256> {
        let is_at_bound =
            matches!(order.regime(), Some(Regime::AbsoluteBound | Regime::NoPriceFallback));
        penalty::minimum_usd_price(
            order.published().filter(|_| !is_at_bound)?,
            self.config.usd_atoms,
        )
    }
}

fn bound_inputs(report: &Report, replayed: &Replayed) -> BoundInputs {
    let inferred = report.inferred_token(replayed);
    let usd = inferred.map_or(report.config.reference, |token| token.usd);
    let price = inferred.map(|token| token.price).or(report.reference.price);
    let configured = inferred.is_none().then_some(&report.reference);
    let retained = configured.and_then(|reference| reference.retained);
    BoundInputs {
        token: usd.token,
        decimals: usd.decimals,
        price: price.map(Bare),
        price_str: price.map(Decimal),
        usd: Plain(report.config.usd),
        inferred: inferred.is_some(),
        in_body: configured.map(|reference| InBody {
            token_in_body: reference.is_listed,
            price_in_body: reference.price.is_some(),
        }),
        retained_scanned: configured.filter(|it| it.price.is_none()).map(|it| it.scanned),
        retained: retained.map(|retained| RetainedBound {
            retained_price: Bare(retained.price),
            retained_price_str: Decimal(retained.price),
            retained_from_auction: retained.auction_id,
            bound_from_retained: Bare(retained.bound),
            bound_from_retained_str: Decimal(retained.bound),
            retained_consistent: replayed.published().map(|cap| cap <= retained.bound),
        }),
    }
}

/// Every value that was tried for a cap, each in the form that `written` gives it.
fn candidates<T>(
    report: &Report,
    replayed: &Replayed,
    figures: &Figures,
    written: fn(U256) -> T,
) -> Candidates<T> {
    let mut tried = vec![("stated_config".into(), figures.expected.map(written))];
    if figures.volume.is_some() {
        let factor = report.config.correlated;
        let name = match factor.0 {
            CORRELATED_PPM => "correlated_0.1bps".into(),
            _ => format!("correlated_{}bps", factor.bps()).into(),
        };
        tried.push((name, figures.correlated.map(written)));
    }
    if replayed.finding == Finding::OtherBound {
        for token in &report.judgement.inferred_tokens {
            let name = format!("absolute_bound_via:{:#x}", token.usd.token);
            tried.push((name.into(), Some(written(token.bound))));
        }
    }
    Candidates(tried)
}

fn matched<'a>(
    report: &'a Report,
    replayed: &'a Replayed,
    figures: &Figures,
) -> Option<Matched<'a>> {
    let regime = replayed.regime()?;
    let factor_ppm = match replayed.finding {
        Finding::Stated => Some(figures.factor.0),
        Finding::Correlated => Some(report.config.correlated.0),
        _ => None,
    };
    let inferred_tokens =
        || OneOrMany::new(report.judgement.inferred_tokens.iter().map(|it| it.usd.token).collect());
    let cap = replayed.published();
    Some(Matched {
        regime,
        matched_by: MatchedBy {
            regime,
            factor_ppm,
            value: cap.map(Bare),
            value_str: cap.map(Decimal),
        },
        bound_token_inferred: (replayed.finding == Finding::OtherBound).then(inferred_tokens),
        vector: Vector::of(report, replayed),
    })
}
