//! Dollars as decimals, so that forty charges of $0.25 are exactly $10.

use std::fmt;
use std::iter::Sum;
use std::ops::{Add, AddAssign, Div, Mul};
use std::str::FromStr;

use rust_decimal::Decimal;
use rust_decimal::prelude::ToPrimitive;
use serde::{Deserialize, Serialize};

/// Finer than any provider bills, and coarse enough to drop the noise in a reported float.
const DECIMALS: u32 = 9;

/// An amount of US dollars, never negative. In JSON it is a number.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(into = "f64", try_from = "f64")]
pub struct Usd(Decimal);

/// Text or a number that is no amount of money.
#[derive(Debug, thiserror::Error)]
#[error("`{0}` is not an amount of dollars such as 5, 0.50 or $5")]
pub struct InvalidUsd(String);

impl Usd {
    /// Nothing.
    pub const ZERO: Self = Self(Decimal::ZERO);

    /// That many hundredths of a dollar.
    pub const fn cents(cents: u32) -> Self {
        Self(Decimal::from_parts(cents, 0, 0, false, 2))
    }

    /// What is left after `other`, or nothing.
    pub fn saturating_sub(self, other: Self) -> Self {
        Self((self.0 - other.0).max(Decimal::ZERO))
    }

    /// How many whole `each` fit in this amount.
    pub fn whole_times(self, each: Self) -> u64 {
        let times = self.0.checked_div(each.0);
        times.and_then(|times| times.floor().to_u64()).unwrap_or(u64::MAX)
    }
}

impl FromStr for Usd {
    type Err = InvalidUsd;

    fn from_str(text: &str) -> Result<Self, InvalidUsd> {
        let digits = text.trim().strip_prefix('$').unwrap_or(text.trim());
        match Decimal::from_str(digits) {
            Ok(amount) if amount >= Decimal::ZERO => Ok(Self(amount.round_dp(DECIMALS).abs())),
            _ => Err(InvalidUsd(text.to_owned())),
        }
    }
}

impl TryFrom<f64> for Usd {
    type Error = InvalidUsd;

    fn try_from(amount: f64) -> Result<Self, InvalidUsd> {
        format!("{amount:.*}", DECIMALS as usize).parse()
    }
}

impl From<Usd> for f64 {
    fn from(amount: Usd) -> Self {
        amount.0.to_string().parse().expect("a decimal prints as a number")
    }
}

/// Cents, or four decimals for an amount that cents would hide.
impl fmt::Display for Usd {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let small = *self > Self::ZERO && *self < Self::cents(1);
        let decimals = if small { 4 } else { 2 };
        write!(f, "${:.*}", decimals as usize, self.0.round_dp(decimals))
    }
}

impl Add for Usd {
    type Output = Self;

    fn add(self, other: Self) -> Self {
        Self(self.0.saturating_add(other.0))
    }
}

impl AddAssign for Usd {
    fn add_assign(&mut self, other: Self) {
        *self = *self + other;
    }
}

impl Mul<u64> for Usd {
    type Output = Self;

    fn mul(self, times: u64) -> Self {
        Self(self.0.saturating_mul(times.into()))
    }
}

impl Div<u64> for Usd {
    type Output = Self;

    fn div(self, parts: u64) -> Self {
        Self((self.0 / Decimal::from(parts)).round_dp(DECIMALS))
    }
}

impl Sum for Usd {
    fn sum<I: Iterator<Item = Self>>(amounts: I) -> Self {
        amounts.fold(Self::ZERO, Add::add)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn reads_amounts_as_people_type_them() {
        for text in ["5", "5.00", "$5", " $5.0 "] {
            assert_eq!(text.parse::<Usd>().unwrap(), Usd::cents(500));
        }
        for text in ["", "$", "-1", "five", "5,00", "NaN", "inf"] {
            assert!(text.parse::<Usd>().is_err(), "{text}");
        }
    }

    #[test]
    fn reported_floats_add_up_exactly() {
        let dime: Usd = serde_json::from_str("0.1").unwrap();
        assert_eq!(dime * 3, Usd::try_from(0.1 + 0.2).unwrap());
        assert_eq!(serde_json::to_string(&(dime * 3)).unwrap(), "0.3");
    }

    #[test]
    fn small_amounts_do_not_print_as_zero() {
        assert_eq!("0.00043".parse::<Usd>().unwrap().to_string(), "$0.0004");
        assert_eq!("1.256".parse::<Usd>().unwrap().to_string(), "$1.26");
    }
}
