//! What tokens cost, for agents that report no money. A price that is not known is never guessed.

mod rates;

use std::collections::HashMap;
use std::sync::LazyLock;

pub use rates::{InvalidRates, Rates, Tokens};

use super::AgentOptions;
use crate::types::{Usage, Usd};

static LISTED: LazyLock<HashMap<&str, Price>> = LazyLock::new(|| {
    let rows = rows().map(|row| parse_row(row).expect("the price list is well-formed"));
    rows.flat_map(|(names, price)| names.split(',').map(move |name| (name, price))).collect()
});

/// What one model's tokens cost.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Price {
    usual: Rates,
    /// A request whose prompt has more tokens than this is billed wholly at these rates.
    long: Option<(u64, Rates)>,
}

/// How the cost of an agent's calls is found.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Pricing {
    /// The agent reports it, if anyone does.
    Reported,
    /// From its tokens, at this price.
    ByTokens(Price),
    /// It is not: the agent reports only tokens, and the model so named has no known price.
    Unknown(String),
}

impl Price {
    /// The list price of the model with exactly this name.
    pub fn listed(model: &str) -> Option<Self> {
        LISTED.get(model).copied()
    }

    /// The rates for a request whose prompt has this many tokens.
    pub fn rates(&self, prompt: u64) -> Rates {
        self.long.filter(|&(above, _)| prompt > above).map_or(self.usual, |(_, rates)| rates)
    }

    /// What one request costs.
    pub fn of_request(&self, tokens: Tokens) -> Usd {
        self.rates(tokens.prompt()).cost(tokens)
    }
}

impl From<Rates> for Price {
    fn from(usual: Rates) -> Self {
        Self { usual, long: None }
    }
}

impl Pricing {
    /// For an agent that reports only tokens: `--price`, else the list price of `model`.
    pub fn of(options: &AgentOptions, model: &str) -> Self {
        let price = options.price.map(Price::from).or_else(|| Price::listed(model));
        price.map_or_else(|| Self::Unknown(model.to_owned()), Self::ByTokens)
    }

    /// The price, if there is one.
    pub fn price(&self) -> Option<Price> {
        match self {
            Self::ByTokens(price) => Some(*price),
            Self::Reported | Self::Unknown(_) => None,
        }
    }

    /// The use of a call that made one request. See [`Price::of_request`].
    pub fn of_request(&self, tokens: Tokens) -> Usage {
        Usage { cost: self.price().map(|it| it.of_request(tokens)), tokens: Some(tokens.total()) }
    }
}

fn rows() -> impl Iterator<Item = &'static str> {
    include_str!("list.txt").lines().filter(|line| !line.is_empty() && !line.starts_with('#'))
}

fn parse_row(row: &str) -> Option<(&str, Price)> {
    let (names, usual, long) = match row.split_whitespace().collect::<Vec<_>>()[..] {
        [names, usual] => (names, usual, None),
        [names, usual, above, long] => {
            (names, usual, Some((above.parse().ok()?, long.parse().ok()?)))
        }
        _ => return None,
    };
    Some((names, Price { usual: usual.parse().ok()?, long }))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn cost(model: &str, tokens: Tokens) -> Option<f64> {
        Pricing::of(&AgentOptions::default(), model).of_request(tokens).cost.map(f64::from)
    }

    #[test]
    fn no_model_is_listed_twice() {
        let names = rows().map(|row| parse_row(row).unwrap().0.split(',').count());
        assert_eq!(LISTED.len(), names.sum::<usize>());
    }

    /// The figures are what Claude Code 2.1.358 reports for a reply with these tokens.
    #[test]
    fn costs_agree_with_claude_codes() {
        let tokens = Tokens { input: 1000, cache_read: 3000, cache_write: 2000, output: 100 };
        for (model, dollars) in [
            ("claude-fable-5-2", 0.0326),
            ("claude-opus-5-6", 0.0166),
            ("claude-opus-4-8", 0.0215),
            ("claude-sonnet-5-6", 0.0083),
            ("claude-sonnet-5", 0.0086),
            ("claude-haiku-5-5", 0.00043),
        ] {
            assert_eq!(cost(model, tokens), Some(dollars), "{model}");
        }
    }

    #[test]
    fn a_long_prompt_makes_the_whole_request_dearer() {
        let tokens = |input| Tokens { input, cache_read: 50_000, cache_write: 0, output: 10_000 };
        assert_eq!(cost("claude-haiku-5-5", tokens(50_000)), Some(0.0105));
        assert_eq!(cost("claude-haiku-5-5", tokens(50_002)), Some(0.052501));
    }

    #[test]
    fn a_look_alike_has_no_price() {
        for model in ["gpt-4o-2024-05-13", "gpt-5.5-pro", "claude-opus", "me/gpt-4o", ""] {
            assert_eq!(cost(model, Tokens::default()), None, "{model}");
        }
    }
}
