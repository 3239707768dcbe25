//! A replay in cow-certify's JSON schema, with added keys.
//!
//! A large auction gives tens of megabytes, so nothing is built up before it is written.

use alloy_primitives::U256;
use serde::ser::{Error, SerializeMap};
use serde::{Serialize, Serializer};
use serde_json::json;
use serde_json::value::RawValue;

use super::Report;
use super::order::{Figures, Finding, Regime, Replayed};
use super::vector::Vector;
use crate::protocol::penalty::{self, CORRELATED_PPM, REFERENCE_COMMIT};
use crate::text::Decimal;

pub(super) const KIND: &str = "penalty_cap_replay";
const SCHEMA_VERSION: &str = "0.3.0";

/// An amount as a JSON number of any length.
struct Bare(U256);

impl Serialize for Bare {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        match u128::try_from(self.0) {
            Ok(amount) => serializer.serialize_u128(amount),
            Err(_) => RawValue::from_string(self.0.to_string())
                .map_err(S::Error::custom)?
                .serialize(serializer),
        }
    }
}

/// A double, without a fraction if it has none: `4`, `0.1`.
#[derive(Clone, Copy, serde::Deserialize)]
pub(super) struct Plain(pub(super) f64);

impl Serialize for Plain {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        match self.0 as u32 {
            whole if f64::from(whole) == self.0 => serializer.serialize_u32(whole),
            _ => serializer.serialize_f64(self.0),
        }
    }
}

/// Writes `"key": value` entries. `amount "key": amount` writes a bare number and its `_str` twin.
macro_rules! entries {
    ($map:ident,) => {};
    ($map:ident, amount $key:literal: $amount:expr, $($rest:tt)*) => {
        let amount: Option<U256> = $amount.into();
        $map.serialize_entry($key, &amount.map(Bare))?;
        $map.serialize_entry(concat!($key, "_str"), &amount.map(Decimal))?;
        entries!($map, $($rest)*);
    };
    ($map:ident, $key:literal: $value:expr, $($rest:tt)*) => {
        $map.serialize_entry($key, &$value)?;
        entries!($map, $($rest)*);
    };
}

/// A part of the report that writes its own entries.
trait Entries {
    fn write<M: SerializeMap>(&self, map: &mut M) -> Result<(), M::Error>;
}

struct Object<T>(T);

impl<T: Entries> Serialize for Object<T> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let mut map = serializer.serialize_map(None)?;
        self.0.write(&mut map)?;
        map.end()
    }
}

impl Serialize for Report {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let (network, evidence) = (self.config.network, self.citations());
        let subject = json!({
            "network": network,
            "chain_id": network.chain_id(),
            "env": self.env,
            "auction_id": self.auction_id,
            "source": evidence.first().map(|body| &body.reference),
        });
        let orders: Vec<_> =
            self.judgement.orders.iter().map(|order| Object(Row(self, order))).collect();
        let mut map = serializer.serialize_map(None)?;
        entries!(map,
            "schema_version": SCHEMA_VERSION,
            "kind": KIND,
            "tool_version": crate::VERSION,
            "subject": subject,
            "config": Object(Assumed(self)),
            "overall": self.overall(),
            "summary": self.summary,
            "warnings": self.warnings(),
            "orders": orders,
            "not_verifiable": self.limits(),
            "evidence": evidence,
            "disclaimer": crate::DISCLAIMER,
            "reproduce": self.reproduce(),
            "generated_at": self.generated_at,
        );
        map.end()
    }
}

struct Assumed<'a>(&'a Report);

impl Entries for Assumed<'_> {
    fn write<M: SerializeMap>(&self, map: &mut M) -> Result<(), M::Error> {
        let config = &self.0.config;
        let overrides = config.overrides.iter().map(
            |set| json!({ "name": set.name, "bps": Plain(set.factor.bps()), "tokens": set.tokens }),
        );
        entries!(map,
            "network": config.network,
            "cip": "CIP-87",
            "default_bps": Plain(config.default.bps()),
            "default_ppm": config.default.0,
            "default_factor_verified": config.is_default_verified,
            "reference_commit": REFERENCE_COMMIT,
            "correlated_bps": Plain(config.correlated.bps()),
            "correlated_ppm": config.correlated.0,
            "overrides": overrides.collect::<Vec<_>>(),
            "absolute_cap_usd": Plain(config.usd),
            "usd_reference": Object(UsdReference(self.0)),
            "usd_reference_assumed": config.is_reference_assumed,
            "wrapped_native": config.network.chain().wrapped_native,
        );
        Ok(())
    }
}

struct UsdReference<'a>(&'a Report);

impl Entries for UsdReference<'_> {
    fn write<M: SerializeMap>(&self, map: &mut M) -> Result<(), M::Error> {
        let Report { config, reference, .. } = self.0;
        entries!(map,
            "token": config.reference.token,
            "decimals": config.reference.decimals,
            amount "price": reference.price,
            "token_in_body": reference.is_listed,
            "price_in_body": reference.price.is_some(),
            amount "retained_price": reference.retained.map(|retained| retained.price),
            "retained_from_auction": reference.retained.map(|retained| retained.auction_id),
            "retained_scanned": reference.scanned,
            "retained_skipped": reference.skipped,
        );
        Ok(())
    }
}

#[derive(Clone, Copy)]
struct Row<'a>(&'a Report, &'a Replayed);

impl Entries for Row<'_> {
    fn write<M: SerializeMap>(&self, map: &mut M) -> Result<(), M::Error> {
        let Self(report, replayed @ Replayed { order, .. }) = *self;
        entries!(map,
            "uid": order.uid.0,
            "kind": order.kind.0,
            "sell_token": order.sell_token.0,
            "buy_token": order.buy_token.0,
            "partially_fillable": order.partially_fillable.0.unwrap_or_default(),
            amount "published_cap": replayed.published(),
            "verdict": replayed.verdict(),
            "detail": report.detail(replayed),
            "flags": replayed.flags,
        );
        let Some(figures) = &replayed.figures else { return Ok(()) };
        self.write_figures(figures, map)?;
        if replayed.finding == Finding::Differs {
            entries!(map, "implied_ppm": replayed.implied_factor().map(|factor| factor.0),);
        }
        let Some(regime) = replayed.regime() else { return Ok(()) };
        let factor = match replayed.finding {
            Finding::Stated => Some(figures.factor.0),
            Finding::Correlated => Some(report.config.correlated.0),
            _ => None,
        };
        entries!(map, "regime": regime, "matched_by": Object(MatchedBy(regime, factor, replayed.published())),);
        if replayed.finding == Finding::OtherBound {
            let tokens: Vec<_> =
                report.judgement.inferred_tokens.iter().map(|token| token.usd.token).collect();
            let tokens = if let [only] = tokens[..] { json!(only) } else { json!(tokens) };
            entries!(map, "bound_token_inferred": tokens,);
        }
        entries!(map, "vector": Vector::of(report, replayed),);
        Ok(())
    }
}

impl Row<'_> {
    fn write_figures<M: SerializeMap>(
        &self,
        figures: &Figures,
        map: &mut M,
    ) -> Result<(), M::Error> {
        let Self(report, replayed) = *self;
        let declared = figures.override_index.and_then(|index| report.config.overrides.get(index));
        let source = declared.map(|set| format!("override:{}", set.name));
        entries!(map,
            "amount_field": figures.kind.pick("fullSellAmount", "fullBuyAmount"),
            "volume_token": figures.token,
            amount "volume_amount": figures.amount,
            amount "volume_price": figures.price,
            amount "volume_native": figures.volume,
            "factor_ppm": figures.factor.0,
            "factor_source": source.as_deref().unwrap_or("default"),
            amount "volume_cap": figures.volume_cap,
            amount "absolute_bound": report.reference.bound,
            "absolute_bound_inputs": Object(BoundInputs(*self)),
            amount "min_usd_reference_price": report.minimum_usd_price(replayed),
            amount "expected_cap": figures.expected,
            "expected_regime": figures.regime,
            "inferred": replayed.is_inferred(),
            "candidates": Object(Candidates(*self, figures, Bare)),
            "candidates_str": Object(Candidates(*self, figures, Decimal)),
        );
        Ok(())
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

struct MatchedBy(Regime, Option<u32>, Option<U256>);

impl Entries for MatchedBy {
    fn write<M: SerializeMap>(&self, map: &mut M) -> Result<(), M::Error> {
        entries!(map, "regime": self.0, "factor_ppm": self.1, amount "value": self.2,);
        Ok(())
    }
}

struct BoundInputs<'a>(Row<'a>);

impl Entries for BoundInputs<'_> {
    fn write<M: SerializeMap>(&self, map: &mut M) -> Result<(), M::Error> {
        let Row(report @ Report { config, reference, .. }, replayed) = self.0;
        let inferred = report.inferred_token(replayed);
        let usd = inferred.map_or(config.reference, |token| token.usd);
        entries!(map,
            "token": usd.token,
            "decimals": usd.decimals,
            amount "price": inferred.map(|token| token.price).or(reference.price),
            "usd": Plain(config.usd),
        );
        if inferred.is_some() {
            return map.serialize_entry("inferred", &true);
        }
        entries!(map, "token_in_body": reference.is_listed, "price_in_body": reference.price.is_some(),);
        if reference.price.is_none() {
            entries!(map, "retained_scanned": reference.scanned,);
        }
        let Some(retained) = reference.retained else { return Ok(()) };
        entries!(map,
            amount "retained_price": retained.price,
            "retained_from_auction": retained.auction_id,
            amount "bound_from_retained": retained.bound,
        );
        let is_consistent = replayed.published().map(|cap| cap <= retained.bound);
        is_consistent.map_or(Ok(()), |flag| map.serialize_entry("retained_consistent", &flag))
    }
}

/// Every value that was tried for a cap, each written through the function.
struct Candidates<'a, T>(Row<'a>, &'a Figures, fn(U256) -> T);

impl<T: Serialize> Entries for Candidates<'_, T> {
    fn write<M: SerializeMap>(&self, map: &mut M) -> Result<(), M::Error> {
        let Self(Row(report, replayed), figures, written) = *self;
        map.serialize_entry("stated_config", &figures.expected.map(written))?;
        if figures.volume.is_some() {
            let (factor, cap) = (report.config.correlated, figures.correlated.map(written));
            match factor.0 {
                CORRELATED_PPM => map.serialize_entry("correlated_0.1bps", &cap)?,
                _ => map.serialize_entry(&format!("correlated_{}bps", factor.bps()), &cap)?,
            }
        }
        if replayed.finding == Finding::OtherBound {
            for token in &report.judgement.inferred_tokens {
                map.serialize_entry(
                    &format!("absolute_bound_via:{:#x}", token.usd.token),
                    &written(token.bound),
                )?;
            }
        }
        Ok(())
    }
}
