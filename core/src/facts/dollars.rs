//! What an amount was worth in dollars when it was traded, and how that is known.
//!
//! No price feed is asked. An auction prices every token in the chain's coin, the chain's dollar
//! token among them, and that gives a rate. Failing that, a trade against a stablecoin is its own
//! rate. Otherwise the worth is unknown.

use std::fmt;

use alloy_primitives::{Address, U256, U512};
use serde::de::Error;
use serde::{Deserialize, Deserializer, Serialize, Serializer};

use crate::fetch::tokens::Token;
use crate::protocol::math::{E18, wide_mul};
use crate::protocol::network::Network;
use crate::text::amount::{Atoms, UNKNOWN, dollars};
use crate::text::units;

const PLACES: u8 = 6;
const MICROS_PER_DOLLAR: u64 = 1_000_000;

/// A price that puts the chain's coin outside these many dollars is a fault, and is not used.
const BELIEVABLE_COIN: std::ops::Range<Usd> = Usd(10_000)..Usd(1_000_000_000_000);

/// An amount of dollars, held in millionths so that sums are exact. JSON and ledgers hold it as a
/// decimal string, such as `"1234.5"`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Usd(i128);

impl Usd {
    pub(crate) fn checked_add(self, other: Self) -> Option<Self> {
        self.0.checked_add(other.0).map(Self)
    }

    pub(crate) fn abs(self) -> Self {
        Self(self.0.saturating_abs())
    }

    /// The worth of `wei`, if one coin is worth this much.
    pub(crate) fn for_wei(self, wei: impl Atoms) -> Option<Self> {
        let micros = U256::from(u128::try_from(self.0).ok()?);
        DollarRate { micros, per_atoms: E18, source: DollarSource::AuctionPrice }.value(wei)
    }

    /// So many parts of it, rounded towards zero.
    pub(crate) fn share(self, parts: i128, of: i128) -> Option<Self> {
        self.0.checked_mul(parts)?.checked_div(of).map(Self)
    }

    pub(crate) fn negated(self) -> Self {
        Self(self.0.saturating_neg())
    }

    /// For charts and shares.
    pub(crate) fn to_f64(self) -> f64 {
        self.0 as f64 / MICROS_PER_DOLLAR as f64
    }

    /// `$1,234.50`, or `unknown`.
    pub(crate) fn readable(value: impl Into<Option<Self>>) -> String {
        value.into().map_or_else(|| UNKNOWN.to_owned(), |value| dollars(value.to_f64()))
    }

    /// Reads what [`fmt::Display`] writes.
    fn parse(text: &str) -> Option<Self> {
        let size = text.strip_prefix('-').unwrap_or(text);
        let (whole, fraction) = size.split_once('.').unwrap_or((size, ""));
        let places = usize::from(PLACES);
        let digits = format!("{whole}{fraction:0<places$}");
        let is_plain = digits.bytes().all(|digit| digit.is_ascii_digit());
        if whole.is_empty() || fraction.len() > places || !is_plain {
            return None;
        }
        let micros: i128 = digits.parse().ok()?;
        Some(Self(if text.starts_with('-') { -micros } else { micros }))
    }
}

impl fmt::Display for Usd {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let sign = if self.0 < 0 { "-" } else { "" };
        write!(f, "{sign}{}", units(U256::from(self.0.unsigned_abs()), PLACES))
    }
}

impl Serialize for Usd {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_str(self)
    }
}

impl<'de> Deserialize<'de> for Usd {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        Self::parse(&String::deserialize(deserializer)?)
            .ok_or_else(|| D::Error::custom("expected dollars as a decimal string"))
    }
}

/// Where a figure in dollars comes from.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[cfg_attr(feature = "schemas", derive(schemars::JsonSchema))]
pub(crate) enum DollarSource {
    /// The auction's prices, which include that of the chain's dollar token.
    AuctionPrice,
    /// One side of the trade is a stablecoin, which is taken to be worth a dollar.
    StablecoinSide,
    /// A public pool's price for the chain's coin, in the block before the trade.
    Pool,
}

/// So many dollars for so many atoms of one token, or for so many wei.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct DollarRate {
    micros: U256,
    per_atoms: U256,
    pub(crate) source: DollarSource,
}

impl DollarRate {
    /// The rate of wei in an auction, from the first of the chain's dollar tokens that `price`
    /// knows. Prices are in wei per 10^18 atoms.
    pub(crate) fn of_coin(
        network: Network,
        price: impl Fn(Address) -> Option<U256>,
    ) -> Option<Self> {
        let source = DollarSource::AuctionPrice;
        let priced = network.chain().stablecoins.iter().filter_map(|coin| {
            let per_atoms = price(coin.token)?.checked_mul(one_unit(coin.decimals))?;
            Some(Self { micros: U256::from(MICROS_PER_DOLLAR) * E18, per_atoms, source })
        });
        let pegged = Self::of_stablecoin(network, network.chain().wrapped_native);
        let is_believable =
            |rate: &Self| rate.value(E18).is_some_and(|it| BELIEVABLE_COIN.contains(&it));
        pegged.map(|rate| Self { source, ..rate }).into_iter().chain(priced).find(is_believable)
    }

    /// The rate of wei, where a pool gave `atoms` of the stablecoin `token` for one whole coin.
    pub(crate) fn of_coin_in_pool(network: Network, token: Address, atoms: U256) -> Option<Self> {
        let rate = Self::of_stablecoin(network, token)?.exchanged(atoms, E18)?;
        BELIEVABLE_COIN
            .contains(&rate.value(E18)?)
            .then_some(Self { source: DollarSource::Pool, ..rate })
    }

    /// The rate of a token that is itself worth a dollar, if `token` is one.
    pub(crate) fn of_stablecoin(network: Network, token: Address) -> Option<Self> {
        let chain = network.chain();
        let listed = chain.stablecoins.iter().find(|coin| coin.token == token);
        // Gnosis Chain's own coin, xDAI, is a dollar.
        let is_xdai = network == Network::Gnosis && network.wrap(token) == chain.wrapped_native;
        let decimals = listed.map(|coin| coin.decimals).or(is_xdai.then_some(18))?;
        Some(Self {
            micros: U256::from(MICROS_PER_DOLLAR),
            per_atoms: one_unit(decimals),
            source: DollarSource::StablecoinSide,
        })
    }

    /// The rate of a token with this native price, given the rate of wei.
    pub(crate) fn at_price(self, price: U256) -> Option<Self> {
        self.exchanged(price, E18)
    }

    /// The rate of another token, of which `other_atoms` were worth `atoms` of this one.
    pub(crate) fn exchanged(self, atoms: U256, other_atoms: U256) -> Option<Self> {
        let micros = self.micros.checked_mul(atoms)?;
        let per_atoms = self.per_atoms.checked_mul(other_atoms).filter(|it| !it.is_zero())?;
        Some(Self { micros, per_atoms, ..self })
    }

    /// What `atoms` are worth, to the nearest millionth. They may be negative or unknown.
    pub(crate) fn value(self, atoms: impl Atoms) -> Option<Usd> {
        let (sign, size) = atoms.sign_and_size()?;
        let divisor = U512::from(self.per_atoms);
        let nearest =
            wide_mul(size, self.micros).checked_add(divisor >> 1)?.checked_div(divisor)?;
        let micros = i128::try_from(nearest).ok()?;
        Some(Usd(if sign.is_empty() { micros } else { -micros }))
    }
}

impl Token {
    /// `1.5 WETH ($3,750.00)`, or the amount alone if its worth is unknown or it is zero.
    pub(crate) fn priced(&self, atoms: impl Atoms, usd: Option<Usd>) -> String {
        match usd.filter(|usd| usd.0 != 0) {
            Some(usd) => format!("{} ({})", self.amount(atoms), Usd::readable(usd)),
            None => self.amount(atoms),
        }
    }
}

fn one_unit(decimals: u8) -> U256 {
    U256::from(10).pow(U256::from(decimals))
}

#[cfg(test)]
mod tests {
    use alloy_primitives::I256;

    use super::*;

    /// The price of a six-decimal dollar when the coin is worth $2,500.
    fn usdc_price() -> U256 {
        U256::from(400_000_000) * E18
    }

    fn worth(rate: Option<DollarRate>, atoms: impl Atoms) -> Option<String> {
        Some(rate?.value(atoms)?.to_string())
    }

    #[test]
    fn the_dollar_tokens_price_values_the_coin_and_every_token() {
        let coin = DollarRate::of_coin(Network::Base, |_| Some(usdc_price()));
        assert_eq!(worth(coin, E18).unwrap(), "2500");
        assert_eq!(
            worth(coin, I256::try_from(-500_000_000_000_000_i64).unwrap()).unwrap(),
            "-1.25"
        );
        let usdc = coin.unwrap().at_price(usdc_price());
        assert_eq!(worth(usdc, U256::from(1_234_567_891)).unwrap(), "1234.567891");
        assert_eq!(worth(coin, None::<U256>), None);
        assert_eq!(worth(coin, U256::MAX), None);
    }

    #[test]
    fn a_missing_or_absurd_price_gives_no_rate() {
        for price in [None, Some(U256::ZERO), Some(U256::from(1)), Some(U256::MAX)] {
            assert_eq!(DollarRate::of_coin(Network::Base, |_| price), None, "{price:?}");
        }
        assert_eq!(worth(DollarRate::of_coin(Network::Gnosis, |_| None), E18).unwrap(), "1");
    }

    #[test]
    fn a_stablecoin_values_what_it_was_traded_for() {
        let usdc = Network::Base.chain().stablecoins[0].token;
        let rate = DollarRate::of_stablecoin(Network::Base, usdc).unwrap();
        let other = rate.exchanged(U256::from(3_000_000), U256::from(200));
        assert_eq!(worth(other, U256::from(50)).unwrap(), "0.75");
        assert_eq!(other.unwrap().source, DollarSource::StablecoinSide);
        assert_eq!(rate.exchanged(U256::from(1), U256::ZERO), None);
        assert_eq!(DollarRate::of_stablecoin(Network::Mainnet, usdc), None);
    }

    #[test]
    fn dollars_are_read_back_as_written() {
        for text in ["0", "12", "-0.000001", "1234.5"] {
            assert_eq!(Usd::parse(text).unwrap().to_string(), text);
        }
        for text in ["", "-", ".5", "1.0000001", "1e3", "+1", "1,000"] {
            assert_eq!(Usd::parse(text), None, "{text}");
        }
    }
}
