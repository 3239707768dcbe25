//! Amounts as people read them: tokens, the chain's coin, dollars and shares.
//!
//! Each function also takes an `Option`, and says so when the amount is unknown. Pass the `Option`
//! on, so that a gap in the data is never printed as zero.

use alloy_primitives::{I256, U256};

use super::Decimal;

/// What stands in place of a figure that could not be worked out.
pub(crate) const UNKNOWN: &str = "unknown";

/// Every supported chain's coin has this many decimals.
const COIN_DECIMALS: u8 = 18;

/// A number of a token's smallest units, which may be negative or unknown.
pub(crate) trait Atoms {
    /// The sign, as `"-"` or `""`, and the size. `None` if the amount is unknown.
    fn sign_and_size(self) -> Option<(&'static str, U256)>;
}

impl Atoms for U256 {
    fn sign_and_size(self) -> Option<(&'static str, U256)> {
        Some(("", self))
    }
}

impl Atoms for I256 {
    fn sign_and_size(self) -> Option<(&'static str, U256)> {
        Some((if self.is_negative() { "-" } else { "" }, self.unsigned_abs()))
    }
}

impl<T: Atoms> Atoms for Decimal<T> {
    fn sign_and_size(self) -> Option<(&'static str, U256)> {
        self.0.sign_and_size()
    }
}

impl<T: Atoms> Atoms for Option<T> {
    fn sign_and_size(self) -> Option<(&'static str, U256)> {
        self?.sign_and_size()
    }
}

/// `1.5 WETH`, or the atoms where the token's decimals are unknown.
pub(crate) fn of_token(atoms: impl Atoms, decimals: Option<u8>, name: &str) -> String {
    match (atoms.sign_and_size(), decimals) {
        (None, _) => format!("an unknown amount of {name}"),
        (Some((sign, size)), None) => format!("{sign}{size} atoms of {name}"),
        (Some((sign, size)), Some(decimals)) => {
            format!("{sign}{} {name}", readable_units(size, decimals))
        }
    }
}

/// An amount in atoms or wei as a whole number, for comparing to the last digit.
pub(crate) fn in_atoms(atoms: impl Atoms) -> String {
    or_unknown(atoms, |size| grouped(&size.to_string()))
}

fn or_unknown(atoms: impl Atoms, print: impl Fn(U256) -> String) -> String {
    match atoms.sign_and_size() {
        Some((sign, size)) => format!("{sign}{}", print(size)),
        None => UNKNOWN.to_owned(),
    }
}

/// A chain's own coin, in which wei are printed.
#[derive(Clone, Copy)]
pub(crate) struct Coin {
    pub(crate) symbol: &'static str,
}

impl Coin {
    /// `0.0109557508 ETH`, as any token's amount is printed.
    pub(crate) fn amount(self, wei: impl Atoms) -> String {
        or_unknown(wei, |size| of_token(size, Some(COIN_DECIMALS), self.symbol))
    }

    /// `0.01095 ETH`: four digits, for a value that rests on a reference price.
    pub(crate) fn rough(self, wei: impl Atoms) -> String {
        or_unknown(wei, |size| {
            let dropped = U256::from(10).pow(U256::from(size.to_string().len().saturating_sub(4)));
            self.amount(size - size % dropped)
        })
    }

    /// `0.010956 ETH`, for a figure that stands beside a table.
    pub(crate) fn fixed(self, wei: impl Atoms) -> String {
        or_unknown(wei, |size| format!("{} {}", Self::cell(size), self.symbol))
    }

    /// `0.010956`, for a column whose head names the coin.
    pub(crate) fn cell(wei: impl Atoms) -> String {
        or_unknown(wei, |size| Self::number(f64::from(size)))
    }

    /// A statistic in wei, as coins: six decimals, or scientific form where those show too little.
    pub(crate) fn number(wei: f64) -> String {
        match wei / 1e18 {
            coins if coins != 0.0 && !(1e-4..1e12).contains(&coins.abs()) => format!("{coins:.3e}"),
            coins => format!("{coins:.6}"),
        }
    }
}

/// `$1,234.50`. Only zero itself is `$0.00`.
pub(crate) fn dollars(value: impl Into<Option<f64>>) -> String {
    let Some(value) = value.into().filter(|value| value.is_finite()) else {
        return UNKNOWN.to_owned();
    };
    let sign = if value < 0.0 { "-" } else { "" };
    if value != 0.0 && value.abs() < 0.005 {
        return format!("{sign}<$0.01");
    }
    let text = format!("{:.2}", value.abs());
    let (whole, cents) = text.split_at(text.len() - ".00".len());
    format!("{sign}${}{cents}", grouped(whole))
}

/// A share in percent as `4.25%` or `42.5%`, and `n/a` if there is none. Only zero is `0.00%`.
pub(crate) fn percentage(percent: impl Into<Option<f64>>) -> String {
    let Some(percent) = percent.into().filter(|percent| percent.is_finite()) else {
        return "n/a".to_owned();
    };
    let sign = if percent < 0.0 { "-" } else { "" };
    match percent.abs() {
        size if size >= 1e6 => format!("{sign}{size:.2e}%"),
        size if size >= 10.0 => format!("{sign}{size:.1}%"),
        size if size > 0.0 && size < 0.005 => format!("{sign}<0.01%"),
        size => format!("{sign}{size:.2}%"),
    }
}

/// Atoms in token units, exactly, without trailing zeros.
pub(crate) fn units(atoms: U256, decimals: u8) -> String {
    let decimals = usize::from(decimals);
    let digits = format!("{:0>width$}", atoms.to_string(), width = decimals + 1);
    let (whole, fraction) = digits.split_at(digits.len() - decimals);
    match fraction.trim_end_matches('0') {
        "" => whole.to_owned(),
        fraction => format!("{whole}.{fraction}"),
    }
}

/// Atoms in token units for reading: thousands are grouped, and the fraction is cut after six
/// places or nine significant digits, whichever shows more.
fn readable_units(atoms: U256, decimals: u8) -> String {
    let exact = units(atoms, decimals);
    let (whole, fraction) = exact.split_once('.').unwrap_or((&exact, ""));
    let places = match whole {
        "0" => 9 + fraction.len() - fraction.trim_start_matches('0').len(),
        _ => 9_usize.saturating_sub(whole.len()).max(6),
    };
    match fraction.get(..places).unwrap_or(fraction).trim_end_matches('0') {
        "" => grouped(whole),
        fraction => format!("{}.{fraction}", grouped(whole)),
    }
}

/// Digits with a comma between thousands.
fn grouped(digits: &str) -> String {
    let mut text = String::new();
    for (index, digit) in digits.chars().enumerate() {
        if index > 0 && (digits.len() - index).is_multiple_of(3) {
            text.push(',');
        }
        text.push(digit);
    }
    text
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::protocol::network::Network;

    #[test]
    fn amounts_are_scaled_by_decimals() {
        assert_eq!(units(U256::from(2342), 6), "0.002342");
        assert_eq!(units(U256::from(5_000_000), 6), "5");
        assert_eq!(units(U256::from(70), 0), "70");
        assert_eq!(readable_units(U256::from(1_234_567_123_456_789_u64), 9), "1,234,567.123456");
        assert_eq!(readable_units(U256::from(1_228_901_155_618_u64), 18), "0.00000122890115");
        assert_eq!(of_token(U256::from(7), None, "COW"), "7 atoms of COW");
    }

    #[test]
    fn a_loss_keeps_its_sign_in_every_form() {
        let coin = Coin::of(Network::Base);
        let loss = Decimal(I256::try_from(-10_955_750_800_000_000_i64).unwrap());
        assert_eq!(coin.amount(loss), "-0.0109557508 ETH");
        assert_eq!(coin.rough(loss), "-0.01095 ETH");
        assert_eq!(coin.fixed(loss), "-0.010956 ETH");
        assert_eq!(dollars(-1234.5), "-$1,234.50");
        assert_eq!(percentage(-42.51), "-42.5%");
    }

    #[test]
    fn unknown_is_never_zero() {
        let coin = Coin::of(Network::Base);
        let none = None::<U256>;
        let forms = [coin.amount(none), coin.rough(none), coin.fixed(none), Coin::cell(none)];
        assert_eq!(forms, [UNKNOWN; 4]);
        assert_eq!([in_atoms(none), dollars(None), dollars(f64::NAN)], [UNKNOWN; 3]);
        assert_eq!(of_token(none, Some(6), "USDC"), "an unknown amount of USDC");
        assert_eq!([percentage(None), percentage(f64::NAN)], ["n/a"; 2]);
    }

    #[test]
    fn a_small_amount_is_never_zero() {
        let coin = Coin::of(Network::Base);
        assert_eq!(coin.amount(U256::from(1)), "0.000000000000000001 ETH");
        assert_eq!(coin.fixed(U256::from(1)), "1.000e-18 ETH");
        assert_eq!([dollars(0.001), dollars(0.0)], ["<$0.01", "$0.00"]);
        assert_eq!([percentage(0.001), percentage(0.0)], ["<0.01%", "0.00%"]);
    }
}
