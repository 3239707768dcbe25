//! Fee policies and quotes, as the orderbook and auction bodies write them.

use alloy_primitives::{U256, Uint, ruint::UintTryFrom};
use serde::{Deserialize, Deserializer};

use super::lenient::{Maybe, Number};
use crate::protocol::fees::{Policy, Quote};

/// One policy that a trade paid.
#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default)]
pub(crate) struct ExecutedFee {
    /// `None` if it is of a kind that this version does not know.
    pub(crate) policy: Maybe<Policy>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase", rename_all_fields = "camelCase")]
enum PolicyFields {
    Surplus { factor: f64, max_volume_factor: f64 },
    PriceImprovement { factor: f64, max_volume_factor: f64, quote: PolicyQuote },
    Volume { factor: f64 },
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct PolicyQuote {
    sell_amount: Number,
    buy_amount: Number,
    fee: Number,
}

impl<'de> Deserialize<'de> for Policy {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        Ok(match PolicyFields::deserialize(deserializer)? {
            PolicyFields::Volume { factor } => Self::Volume { factor },
            PolicyFields::Surplus { factor, max_volume_factor } => {
                Self::Surplus { factor, max_volume_factor }
            }
            PolicyFields::PriceImprovement { factor, max_volume_factor, quote } => {
                let quote =
                    Quote { sell: quote.sell_amount.0, buy: quote.buy_amount.0, fee: quote.fee.0 };
                Self::PriceImprovement { factor, max_volume_factor, quote }
            }
        })
    }
}

/// The quote stored with an order.
#[derive(Clone, Copy, Debug, Deserialize)]
#[serde(try_from = "QuoteFields")]
pub(crate) struct ApiQuote(pub(crate) Quote);

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct QuoteFields {
    sell_amount: Number,
    buy_amount: Number,
    gas_amount: String,
    gas_price: String,
    sell_token_price: String,
}

impl TryFrom<QuoteFields> for ApiQuote {
    type Error = &'static str;

    fn try_from(fields: QuoteFields) -> Result<Self, Self::Error> {
        let fee = fields.fee().ok_or("the quote's fee cannot be worked out")?;
        Ok(Self(Quote { sell: fields.sell_amount.0, buy: fields.buy_amount.0, fee }))
    }
}

/// Wide enough for the product of two doubles written out in full.
type Digits = Uint<2048, 32>;

impl QuoteFields {
    /// The exact quotient, rounded down. The quote's own `feeAmount` is rounded up from a double,
    /// and is not what policies use.
    fn fee(&self) -> Option<U256> {
        let (gas, gas_exponent) = decimal(&self.gas_amount)?;
        let (price, price_exponent) = decimal(&self.gas_price)?;
        let (rate, rate_exponent) = decimal(&self.sell_token_price)?;
        let exponent = gas_exponent + price_exponent - rate_exponent;
        let scale = Digits::from(10).checked_pow(Digits::from(exponent.unsigned_abs()))?;
        let cost = gas.checked_mul(price)?;
        let fee = match exponent {
            0.. => cost.checked_mul(scale)?.checked_div(rate)?,
            _ => cost.checked_div(rate.checked_mul(scale)?)?,
        };
        U256::uint_try_from(fee).ok()
    }
}

/// A decimal number as its digits and a power of ten.
fn decimal(text: &str) -> Option<(Digits, i32)> {
    let (mantissa, exponent) = text.split_once(['e', 'E']).unwrap_or((text, "0"));
    let (whole, fraction) = mantissa.split_once('.').unwrap_or((mantissa, ""));
    let places = i16::try_from(fraction.len()).ok()?;
    let digits = [whole, fraction].concat();
    if digits.is_empty() || !digits.bytes().all(|digit| digit.is_ascii_digit()) {
        return None;
    }
    let exponent = i32::from(exponent.parse::<i16>().ok()?) - i32::from(places);
    Some((Digits::from_str_radix(&digits, 10).ok()?, exponent))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn fee(gas: &str, price: &str, rate: &str) -> Option<u64> {
        let json = format!(
            r#"{{"sellAmount":"1","buyAmount":"1","gasAmount":"{gas}","gasPrice":"{price}","sellTokenPrice":"{rate}"}}"#
        );
        serde_json::from_str::<ApiQuote>(&json).ok().map(|quote| quote.0.fee.to())
    }

    #[test]
    fn a_quotes_fee_is_exact_in_any_notation() {
        assert_eq!(fee("100", "7", "0.3"), Some(2333));
        assert_eq!(fee("1E+2", "7.0", "3e-1"), Some(2333));
        assert_eq!(fee("100.5", "2", "4e1"), Some(5));
    }

    #[test]
    fn a_quote_without_a_usable_rate_is_no_quote() {
        for rate in ["0", "", ".", "-1", "1_0", "NaN", "1e-30000", "1e-99999"] {
            assert_eq!(fee("100", "7", rate), None, "{rate}");
        }
    }
}
