//! One order's cap: the figures, and what they say of the published value.

use alloy_primitives::{Address, U256};
use serde::Serialize;

use super::Verdict;
use super::settings::{Config, Factor};
use crate::protocol::math::wide_mul_div_up;
use crate::protocol::order::{Kind, Pair};
use crate::protocol::penalty::{self, MILLION};
use crate::wire::cap_body::{CapOrder, Integer, Tokens};

/// Which rule set a cap.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(into = "&str")]
#[cfg_attr(feature = "schemas", derive(schemars::JsonSchema))]
#[cfg_attr(feature = "schemas", schemars(!into, rename_all = "snake_case"))]
pub(crate) enum Regime {
    VolumeFactor,
    AbsoluteBound,
    NoPriceFallback,
    CorrelatedOverride,
}

impl From<Regime> for &str {
    fn from(regime: Regime) -> Self {
        match regime {
            Regime::VolumeFactor => "volume_factor",
            Regime::AbsoluteBound => "absolute_bound",
            Regime::NoPriceFallback => "no_price_fallback",
            Regime::CorrelatedOverride => "correlated_override",
        }
    }
}

/// A reason to doubt a match.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "snake_case")]
#[cfg_attr(feature = "schemas", derive(schemars::JsonSchema))]
pub(crate) enum Flag {
    ImplausibleCorrelation,
    InconsistentPair,
    ImplausibleBound,
    RetainedContradiction,
}

impl Flag {
    /// The doubt in words, to follow "an order with".
    pub(crate) fn meaning(self) -> &'static str {
        match self {
            Self::ImplausibleCorrelation => {
                "the correlated factor on tokens that are priced far apart"
            }
            Self::InconsistentPair => {
                "the correlated factor on a pair that another order has at its full factor"
            }
            Self::ImplausibleBound => {
                "a cap above the bound at the auction's own rate for the dollar"
            }
            Self::RetainedContradiction => "a cap above the bound at the retained reference price",
        }
    }
}

/// What explains an order's published cap, or why nothing does.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Finding {
    Unreadable(&'static str),
    /// The body publishes no cap for the order.
    NoCap,
    /// The stated configuration gives the published cap.
    Stated,
    /// The factor for correlated pairs gives it.
    Correlated,
    /// The cap is the bound at an earlier auction's reference price.
    RetainedBound,
    /// The cap is the bound through another dollar token.
    OtherBound,
    /// Neither the order nor the bound has a price.
    NoPrices,
    /// The factor gives the cap, but the unknown bound should have cut it.
    AboveFairBound,
    /// Nothing that was tried gives the published cap.
    Differs,
}

/// An order under the stated configuration.
#[derive(Clone, Debug)]
pub(crate) struct Figures {
    pub(crate) kind: Kind,
    pub(crate) token: Address,
    pub(crate) amount: U256,
    pub(crate) price: Option<U256>,
    pub(crate) volume: Option<U256>,
    /// The tokens that an override must hold: the one sold as signed, the one bought wrapped.
    pub(crate) pair: [Address; 2],
    pub(crate) override_index: Option<usize>,
    pub(crate) factor: Factor,
    pub(crate) volume_cap: Option<U256>,
    pub(crate) expected: Option<U256>,
    pub(crate) regime: Regime,
    /// The cap at the correlated factor.
    pub(crate) correlated: Option<U256>,
}

impl Figures {
    fn new(
        order: &CapOrder,
        tokens: &Tokens,
        config: &Config,
        bound: Option<U256>,
    ) -> Result<Self, &'static str> {
        if order.penalty_cap_native == Integer::Malformed {
            return Err("penaltyCapNative is not an unsigned 256-bit integer");
        }
        let (kind, amount) = match order.kind.0.as_deref() {
            Some("sell") => (
                Kind::Sell,
                order.full_sell_amount.value().ok_or("fullSellAmount is missing or malformed")?,
            ),
            Some("buy") => (
                Kind::Buy,
                order.full_buy_amount.value().ok_or("fullBuyAmount is missing or malformed")?,
            ),
            _ => return Err("its kind is neither sell nor buy"),
        };
        let (sell, buy) =
            order.sell_token.0.zip(order.buy_token.0).ok_or("a token is missing or malformed")?;
        let token = config.network.wrap(Pair { sell, buy }.fixed_token(kind));
        let price = tokens.price(token);
        let volume = price.and_then(|price| penalty::volume(amount, price));
        let pair = [sell, config.network.wrap(buy)];
        let override_index = config.override_for(pair);
        let declared = override_index.and_then(|index| config.overrides.get(index));
        let factor = declared.map_or(config.default, |set| set.factor);
        let at = |factor: Factor| penalty::volume_cap(volume?, factor.0);
        let volume_cap = at(factor);
        let expected = penalty::cap(volume_cap, bound);
        let regime = match volume_cap {
            None => Regime::NoPriceFallback,
            _ if volume_cap == expected => Regime::VolumeFactor,
            _ => Regime::AbsoluteBound,
        };
        let correlated = at(config.correlated).and_then(|cap| penalty::cap(Some(cap), bound));
        Ok(Self {
            kind,
            token,
            amount,
            price,
            volume,
            pair,
            override_index,
            factor,
            volume_cap,
            expected,
            regime,
            correlated,
        })
    }
}

/// One order of the body, with its replayed cap and the finding.
#[derive(Clone, Debug)]
pub(crate) struct Replayed {
    pub(crate) order: CapOrder,
    /// `None` for an unreadable order.
    pub(crate) figures: Option<Figures>,
    pub(crate) finding: Finding,
    pub(crate) flags: Vec<Flag>,
}

impl Replayed {
    /// Judges an order by itself. What takes the whole auction comes afterwards.
    pub(super) fn new(
        order: Option<&CapOrder>,
        tokens: &Tokens,
        config: &Config,
        bound: Option<U256>,
        strict: bool,
    ) -> Self {
        let published = order.and_then(|order| order.penalty_cap_native.value());
        let figures = order
            .ok_or("the entry is not an order")
            .and_then(|order| Figures::new(order, tokens, config, bound));
        let finding = match &figures {
            Err(reason) => Finding::Unreadable(reason),
            Ok(_) if published.is_none() => Finding::NoCap,
            Ok(figures) if figures.expected == published => Finding::Stated,
            Ok(figures) if figures.correlated == published && !strict => Finding::Correlated,
            Ok(figures) if figures.expected.is_none() => Finding::NoPrices,
            Ok(_) => Finding::Differs,
        };
        Self {
            // An entry that is no order has none of the fields.
            order: order.cloned().unwrap_or_default(),
            figures: figures.ok(),
            finding,
            flags: Vec::new(),
        }
    }

    /// The cap that the body gives the order.
    pub(crate) fn published(&self) -> Option<U256> {
        self.order.penalty_cap_native.value()
    }

    /// The cap that the stated configuration gives.
    pub(crate) fn expected(&self) -> Option<U256> {
        self.figures.as_ref()?.expected
    }

    pub(crate) fn uid(&self) -> Option<&str> {
        self.order.uid.0.as_deref()
    }

    pub(crate) fn verdict(&self) -> Verdict {
        use Finding::*;
        match self.finding {
            Stated | Correlated | RetainedBound | OtherBound => Verdict::Match,
            NoCap => Verdict::NoPublishedCap,
            Unreadable(_) | NoPrices | AboveFairBound => Verdict::NotComputable,
            Differs => Verdict::Difference,
        }
    }

    /// The rule that gave the published cap, for a match.
    pub(crate) fn regime(&self) -> Option<Regime> {
        match self.finding {
            Finding::Stated => self.figures.as_ref().map(|figures| figures.regime),
            Finding::Correlated => Some(Regime::CorrelatedOverride),
            Finding::RetainedBound | Finding::OtherBound => Some(Regime::AbsoluteBound),
            _ => None,
        }
    }

    /// Whether it matches only under a guess at the private configuration.
    pub(crate) fn is_inferred(&self) -> bool {
        self.verdict() == Verdict::Match && self.finding != Finding::Stated
    }

    /// The published cap, if it is unexplained so far and a bound of that size would explain it.
    pub(super) fn needed_bound(&self) -> Option<U256> {
        let is_open = matches!(self.finding, Finding::Differs | Finding::NoPrices);
        let published = self.published().filter(|_| is_open)?;
        let figures = self.figures.as_ref()?;
        figures.volume_cap.is_none_or(|cap| published <= cap).then_some(published)
    }

    /// For a difference, the lowest whole factor that gives the published cap to the wei.
    pub(crate) fn implied_factor(&self) -> Option<Factor> {
        let published = self.published().filter(|_| self.finding == Finding::Differs)?;
        let volume = self.figures.as_ref()?.volume?;
        let ppm = wide_mul_div_up(published, MILLION, volume).ok().filter(|ppm| *ppm < MILLION)?;
        let ppm = u32::try_from(ppm).ok()?;
        (penalty::volume_cap(volume, ppm) == Some(published)).then_some(Factor(ppm))
    }
}
