//! Finds a repeated concept in two titles.

use std::sync::LazyLock;

use indexmap::IndexSet;
use regex::Regex;
use serde::{Deserialize, Serialize};

use super::reading::Format;
use super::words::{self, Class, chain, short};
use crate::types::last_bytes;

const FILLERS: &str = "a an the and of s";
/// One word names a topic, which variants may share.
const FEWEST_TERMS: usize = 2;
/// From this many terms on, a title with one more is still the same concept.
const ROBUST_TERMS: usize = 3;
const MOST_TERMS: usize = 16;
/// The score of the same terms in another order: "Hex to RGB" is not "RGB to hex".
const REORDERED: f64 = 0.5;

/// The terms of a title, sorted.
pub type Terms = Vec<u32>;

/// A title in its segments: "Tidal Clock - Widget 7" has two. Their terms are in the order written.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Title(Vec<Terms>);

impl Title {
    /// Of the variant called `name`. A segment that ends in its number is only a label.
    pub fn new(title: &str, name: &str) -> Self {
        static BREAK: LazyLock<Regex> =
            LazyLock::new(|| Regex::new(r" [-–·•] |: |[|—：｜]").expect("a valid expression"));
        let numbers = name.split(|c: char| !c.is_ascii_digit()).flat_map(str::parse::<u64>);
        let is_label = |segment: &str| {
            let last = segment.trim_end().rsplit(|c: char| !c.is_ascii_digit()).next();
            numbers.clone().any(|number| last.is_some_and(|last| last.parse() == Ok(number)))
        };
        let has_several = BREAK.is_match(title);
        let segments = BREAK.split(title).filter(|segment| !(has_several && is_label(segment)));
        Self(segments.map(terms_as_written).filter(|terms| !terms.is_empty()).collect())
    }

    pub fn whole(&self) -> Terms {
        sorted(self.0.concat())
    }

    /// The ways to read it: whole, and each segment if there are several.
    fn readings(&self) -> impl Iterator<Item = Terms> {
        let segments = self.0.iter().filter(|_| self.0.len() > 1).take(3).cloned().map(sorted);
        let readings = [self.whole()].into_iter().chain(segments);
        readings.filter(|terms| (FEWEST_TERMS..=MOST_TERMS).contains(&terms.len()))
    }

    /// The terms of the concept that both name, and their share of the longer name. Two titles
    /// that have only a segment in common are two pages of one site.
    pub fn shared_with(&self, other: &Self) -> Option<(Terms, f64)> {
        let one_way = |a: &Self, b: &Self| {
            let whole = a.whole();
            let matches = b.readings().enumerate().filter_map(move |(index, reading)| {
                let (less, more) = if whole.len() < reading.len() {
                    (&whole, &reading)
                } else {
                    (&reading, &whole)
                };
                let is_robust = less.len() >= ROBUST_TERMS;
                let is_same = less.len() + usize::from(is_robust) >= more.len()
                    && (index == 0 || is_robust && a.0.len() == 1)
                    && less.iter().all(|term| more.contains(term));
                is_same.then(|| (less.clone(), less.len() as f64 / more.len() as f64))
            });
            matches.collect::<Vec<_>>()
        };
        let matches = one_way(self, other).into_iter().chain(one_way(other, self));
        let (terms, share) = matches.max_by(|a, b| a.1.total_cmp(&b.1))?;
        let order = |title: &Self| -> IndexSet<u32> {
            title.0.concat().into_iter().filter(|term| terms.contains(term)).collect()
        };
        let is_reordered = order(self).iter().ne(&order(other));
        Some((terms, if is_reordered { share.min(REORDERED) } else { share }))
    }

    /// Titles that name one concept have a key in common.
    pub fn keys(&self) -> Vec<u32> {
        let mut keys = Vec::new();
        for terms in self.readings() {
            let without = |left_out: usize| {
                let kept = terms.iter().enumerate().filter(|&(index, _)| index != left_out);
                short(chain(kept.map(|(_, &term)| u64::from(term))))
            };
            keys.push(without(terms.len()));
            keys.extend((0..terms.len()).filter(|_| terms.len() > ROBUST_TERMS).map(without));
        }
        keys
    }
}

/// Whether `text` sets `title` apart as one. A greeting, a header row or a function's name is
/// no concept.
pub fn is_declared(title: &str, text: &str, format: Format) -> bool {
    static LEAD: LazyLock<Regex> = LazyLock::new(|| {
        let lead = r#"(?i)(<(title|h1)[^>]*>(\s*<[^>]*>)*|(^|\n)# |(^|[\n"])(title|name)"?\s*[:=])[\s"'*_]*$"#;
        Regex::new(lead).expect("a valid expression")
    });
    let first_word = title.split([' ', '&', '"', '\'']).next().unwrap_or_default();
    let has_lead = || {
        let mut places = text.match_indices(first_word).take(32);
        places.any(|(start, _)| LEAD.is_match(last_bytes(&text[..start], 200)))
    };
    let stands_alone = || {
        let mut lines = text.trim_start().lines().map(str::trim);
        lines.next() == Some(title)
            && title.ends_with(char::is_alphanumeric)
            && lines.next().is_some_and(|line| !line.contains(char::is_alphanumeric))
    };
    match format {
        Format::Code(_) => false,
        Format::Prose if text.starts_with(title) => stands_alone(),
        _ => has_lead(),
    }
}

/// The telling words of `text`. In a script without spaces they are pairs of characters.
pub fn terms(text: &str) -> Terms {
    sorted(terms_as_written(text))
}

fn terms_as_written(text: &str) -> Vec<u32> {
    static IGNORED: LazyLock<Vec<words::Word>> = LazyLock::new(|| words::split(FILLERS));
    let words = words::split(text);
    let mut terms = Vec::new();
    for run in words.chunk_by(|a, b| a.class.is_unspaced() && b.class.is_unspaced()) {
        match run {
            [word] if word.class == Class::Symbols || IGNORED.contains(word) => {}
            [word] => terms.push(short(word.hash)),
            _ => terms.extend(run.windows(2).map(|two| short(chain([two[0].hash, two[1].hash])))),
        }
    }
    terms
}

fn sorted(mut terms: Terms) -> Terms {
    terms.sort_unstable();
    terms.dedup();
    terms
}
