//! Chooses each next token.

use rand::SeedableRng;
use rand::rngs::StdRng;
use rand::seq::IndexedRandom;

/// How boldly a token is drawn.
#[derive(Clone, Copy)]
struct Boldness {
    temperature: f32,
    /// A token is left out if its chance is under this share of the likeliest one's.
    cutoff: f32,
}

const STEADY: Boldness = Boldness { temperature: 0.7, cutoff: 0.1 };
/// For the first word, or half of all poems would begin with "In the".
const OPENING: Boldness = Boldness { temperature: 1.5, cutoff: 0.05 };

/// How many tokens back repeated words are looked for.
const WORD_MEMORY: usize = 96;
/// Taken from a long word's logit for each recent use.
const WORD_PENALTY: f32 = 2.0;
/// Taken from a word's logit for each token of the phrase that it would repeat.
const PHRASE_PENALTY: f32 = 1.5;
/// How many tokens back commas are counted. Each makes the next likelier, until no sentence ends.
const COMMA_MEMORY: usize = 32;
const COMMA_PENALTY: f32 = 0.3;
/// The share of an urge to end the reply that goes to ending the sentence.
const FULL_STOP_SHARE: f32 = 0.3;

/// What a token is, as far as style goes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    /// It marks out a conversation, and has no place in a reply.
    Control,
    /// The end of the reply.
    End,
    FullStop,
    Comma,
    /// Any other token without letters.
    Mark,
    /// Up to three letters, such as "the".
    ShortWord,
    LongWord,
}

impl Kind {
    /// The kind of an ordinary token with this text.
    pub fn of(text: &str) -> Self {
        match (text, text.chars().filter(char::is_ascii_alphabetic).count()) {
            (".", _) => Self::FullStop,
            (",", _) => Self::Comma,
            (_, 0) => Self::Mark,
            (_, 1..=3) => Self::ShortWord,
            _ => Self::LongWord,
        }
    }

    fn is_word(self) -> bool {
        matches!(self, Self::ShortWord | Self::LongWord)
    }
}

/// Draws the tokens of one reply.
pub struct Sampler {
    random: StdRng,
    pub written: Vec<u32>,
}

impl Sampler {
    pub fn new(seed: u64) -> Self {
        Self { random: StdRng::seed_from_u64(seed), written: Vec::new() }
    }

    /// Adds a token to `written`, unless the logits are not numbers. `kinds` has one entry for each
    /// logit, and `urge` is added to the logit of the end.
    ///
    /// It first settles whether a word comes next, and only then which. Otherwise the chance that
    /// repeated words lose would go to commas and line breaks.
    pub fn draw(&mut self, logits: &mut [f32], kinds: &[Kind], urge: f32) -> Option<u32> {
        let latest = self.written.iter().rev().take(COMMA_MEMORY);
        let commas = latest.filter(|&&token| kinds[token as usize] == Kind::Comma).count() as f32;
        for (logit, kind) in logits.iter_mut().zip(kinds) {
            *logit += match kind {
                Kind::Control => f32::NEG_INFINITY,
                Kind::End => urge,
                Kind::FullStop => urge.max(0.0) * FULL_STOP_SHARE,
                Kind::Comma => -COMMA_PENALTY * commas,
                _ => 0.0,
            };
        }
        let mut token = self.choose(logits, STEADY)?;
        if kinds[token as usize].is_word() {
            for (logit, _) in logits.iter_mut().zip(kinds).filter(|(_, kind)| !kind.is_word()) {
                *logit = f32::NEG_INFINITY;
            }
            self.discourage_repeats(logits, kinds);
            let begun = self.written.iter().any(|&token| kinds[token as usize].is_word());
            token = self.choose(logits, if begun { STEADY } else { OPENING })?;
        }
        self.written.push(token);
        Some(token)
    }

    fn choose(
        &mut self,
        logits: &[f32],
        Boldness { temperature, cutoff }: Boldness,
    ) -> Option<u32> {
        let highest = logits.iter().copied().fold(f32::MIN, f32::max);
        let floor = highest + cutoff.ln();
        let likely: Vec<(u32, f32)> = (0..)
            .zip(logits)
            .filter(|(_, logit)| **logit >= floor)
            .map(|(token, logit)| (token, ((logit - highest) / temperature).exp()))
            .collect();
        let chosen = likely.choose_weighted(&mut self.random, |(_, weight)| *weight);
        chosen.ok().map(|(token, _)| *token)
    }

    fn discourage_repeats(&self, logits: &mut [f32], kinds: &[Kind]) {
        let written = &self.written;
        for at in written.len().saturating_sub(WORD_MEMORY)..written.len() {
            let token = written[at] as usize;
            let before = written[..at].iter().rev().zip(written.iter().rev());
            let run = before.take_while(|(earlier, latest)| earlier == latest).count() as f32;
            logits[token] -= PHRASE_PENALTY * run
                + if kinds[token] == Kind::LongWord { WORD_PENALTY } else { 0.0 };
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const KINDS: [Kind; 5] = [Kind::Control, Kind::End, Kind::Mark, Kind::LongWord, Kind::LongWord];

    /// How often each token comes next, over 200 seeds.
    fn counts(logits: [f32; 5], written: &[u32], urge: f32) -> [usize; 5] {
        let mut counts = [0; 5];
        for seed in 0..200 {
            let mut sampler = Sampler { written: written.to_vec(), ..Sampler::new(seed) };
            counts[sampler.draw(&mut logits.clone(), &KINDS, urge).unwrap() as usize] += 1;
        }
        counts
    }

    #[test]
    fn control_tokens_never_come_and_the_end_comes_when_urged() {
        let logits = [9.0, -3.0, 0.0, -9.0, -9.0];
        assert_eq!(counts(logits, &[], 0.0), [0, 0, 200, 0, 0]);
        assert_eq!(counts(logits, &[], 7.0), [0, 200, 0, 0, 0]);
    }

    #[test]
    fn a_repeated_word_gives_way_to_words_and_not_to_marks() {
        let logits = [0.0, -9.0, 0.0, 1.0, 0.0];
        let (fresh, stale) = (counts(logits, &[4, 2], 0.0), counts(logits, &[3, 2, 3, 2], 0.0));
        assert!(fresh[3] > 100 && stale[3] == 0, "{fresh:?} {stale:?}");
        assert_eq!(fresh[2], stale[2]);
    }

    #[test]
    fn broken_logits_give_no_token() {
        assert_eq!(Sampler::new(1).draw(&mut [f32::NAN; 5], &KINDS, 0.0), None);
    }
}
