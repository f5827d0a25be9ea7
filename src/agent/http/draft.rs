//! A reply as it arrives.

use serde_json::Value;

use crate::agent::{Brief, Tokens};
use crate::types::{Ending, Usd, estimate_tokens};

/// What a stream has brought so far.
#[derive(Debug, Default)]
pub struct Draft {
    pub text: String,
    /// The server's own counts.
    pub tokens: Tokens,
    /// Those counts are final.
    pub is_counted: bool,
    /// What the server says that it charges.
    pub cost: Option<Usd>,
    /// The model has produced something.
    pub has_begun: bool,
    /// The model may have used tokens of which the stream shows nothing.
    pub may_hide_reasoning: bool,
    /// The server is one that shortens a prompt which does not fit, and does not say so.
    pub may_shorten_prompt: bool,
    /// Why the model stopped, once it has.
    pub ending: Option<Ending>,
    /// Nothing more will come.
    pub is_closed: bool,
    /// About how many tokens of text and reasoning have come.
    pub streamed: u64,
}

impl Draft {
    /// Adds `piece` to the reply, if it is text.
    pub fn write(&mut self, piece: &Value) {
        self.reason(piece);
        self.text.push_str(piece.as_str().unwrap_or_default());
    }

    /// Counts `piece`, if it is text, and keeps nothing of it.
    pub fn reason(&mut self, piece: &Value) {
        self.streamed += estimate_tokens(piece.as_str().unwrap_or_default());
        self.has_begun |= self.streamed > 0;
    }

    /// Takes a router's own figure from `usage`. With the user's own key for the provider behind
    /// it, that figure is only the router's fee.
    pub fn note_cost(&mut self, usage: &Value) {
        let dollars = |amount: &Value| Usd::try_from(amount.as_f64()?).ok();
        let upstream = dollars(&usage["cost_details"]["upstream_inference_cost"]);
        let upstream = upstream.filter(|_| usage["is_byok"] == true).unwrap_or_default();
        self.cost = dollars(&usage["cost"]).map(|cost| cost + upstream).or(self.cost);
    }

    /// Whether the model saw only part of `brief`: the count is then the size of its window, which
    /// is a round one, or it is far too low.
    pub fn lost_part_of(&self, brief: &Brief) -> bool {
        let fewest = (brief.shared.chars().count() + brief.own.chars().count()) as u64 / 8;
        let counted = self.tokens.prompt();
        self.may_shorten_prompt && counted > 0 && (counted.is_multiple_of(1024) || counted < fewest)
    }

    /// The server's counts, with what they lack judged from the text. `prompt` is the brief's size.
    pub fn tokens_so_far(&self, prompt: u64) -> Tokens {
        let Self { tokens, streamed, .. } = *self;
        if self.is_counted {
            return tokens;
        }
        let input = if tokens.prompt() == 0 { prompt } else { tokens.input };
        Tokens { input, output: tokens.output.max(streamed), ..tokens }
    }
}
