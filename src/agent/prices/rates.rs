//! Tokens by the way in which they are billed, and what each kind costs.

use std::fmt;
use std::str::FromStr;

use serde::{Deserialize, Serialize};

use crate::types::Usd;

/// Tokens by kind. No token is in two of them.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Tokens {
    /// Input that was neither read from a cache nor written to one.
    pub input: u64,
    /// Input read from the provider's cache.
    pub cache_read: u64,
    /// Input written to the provider's cache.
    pub cache_write: u64,
    /// Output, reasoning included.
    pub output: u64,
}

/// Dollars for a million tokens of each kind, written `INPUT/OUTPUT[/CACHE_READ[/CACHE_WRITE]]`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Rates {
    input: Usd,
    output: Usd,
    cache_read: Usd,
    cache_write: Usd,
}

/// Text that gives no rates.
#[derive(Debug, thiserror::Error)]
#[error(
    "give dollars for a million tokens as INPUT/OUTPUT, such as 2/10, or as \
     INPUT/OUTPUT/CACHE_READ/CACHE_WRITE; 0 means free"
)]
pub struct InvalidRates;

impl Tokens {
    /// The input of every kind.
    pub fn prompt(self) -> u64 {
        self.input.saturating_add(self.cache_read).saturating_add(self.cache_write)
    }

    /// Input and output together.
    pub fn total(self) -> u64 {
        self.prompt().saturating_add(self.output)
    }
}

impl Rates {
    /// Nothing is billed.
    pub const FREE: Self =
        Self { input: Usd::ZERO, output: Usd::ZERO, cache_read: Usd::ZERO, cache_write: Usd::ZERO };

    /// A cache rate that is not given is the dearest in common use: no discount for a read, and a
    /// quarter on top for a write.
    pub fn new(input: Usd, output: Usd, cache_read: Option<Usd>, cache_write: Option<Usd>) -> Self {
        let cache_read = cache_read.unwrap_or(input);
        Self { input, output, cache_read, cache_write: cache_write.unwrap_or(input * 5 / 4) }
    }

    /// What `tokens` cost.
    pub fn cost(&self, tokens: Tokens) -> Usd {
        let input = self.input * tokens.input
            + self.cache_read * tokens.cache_read
            + self.cache_write * tokens.cache_write;
        (input + self.output * tokens.output) / 1_000_000
    }

    /// How many output tokens `money` buys.
    pub fn output_for(&self, money: Usd) -> u64 {
        (money * 1_000_000).whole_times(self.output)
    }
}

impl FromStr for Rates {
    type Err = InvalidRates;

    fn from_str(text: &str) -> Result<Self, InvalidRates> {
        let amounts: Result<Vec<Usd>, _> = text.split('/').map(str::parse).collect();
        match amounts.map_err(|_| InvalidRates)?[..] {
            [nothing] if nothing == Usd::ZERO => Ok(Self::FREE),
            [input, output] => Ok(Self::new(input, output, None, None)),
            [input, output, read] => Ok(Self::new(input, output, Some(read), None)),
            [input, output, read, write] => Ok(Self::new(input, output, Some(read), Some(write))),
            _ => Err(InvalidRates),
        }
    }
}

impl fmt::Display for Rates {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let amounts = [self.input, self.output, self.cache_read, self.cache_write];
        f.write_str(&amounts.map(|amount| f64::from(amount).to_string()).join("/"))
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    #[test]
    fn rates_are_read_in_one_way_or_not_at_all() {
        let read = |text: &str| text.parse::<Rates>().map(|rates| rates.to_string()).ok();
        assert_eq!(read("$2 / $10").unwrap(), "2/10/2/2.5");
        assert_eq!(read("2/10/0.10").unwrap(), "2/10/0.1/2.5");
        assert_eq!(read("0.0").unwrap(), "0/0/0/0");
        for text in ["", "2", "2,10", "0,5/2", "2/", "-1/2", "1/2/3/4/5", "free"] {
            assert_eq!(read(text), None, "{text}");
        }
    }

    proptest! {
        #![proptest_config(crate::seeded_cases(256))]

        #[test]
        fn money_buys_no_more_output_than_it_pays_for(rate in 1..100_000u32, cents in 0..100_000u32) {
            let rates = Rates::new(Usd::ZERO, Usd::cents(rate), None, None);
            let cost = |output| rates.cost(Tokens { output, ..Tokens::default() });
            let bought = rates.output_for(Usd::cents(cents));
            prop_assert!(cost(bought) <= Usd::cents(cents) && Usd::cents(cents) < cost(bought + 1));
        }
    }
}
