//! Decides whether one variant repeats another.

use std::borrow::Cow;

use serde::Serialize;

use super::boilerplate::Boilerplate;
use super::fingerprint::{Fingerprint, Part};
use super::overlap::{CODE, GEOMETRY, Overlap, TEXT};
use super::reading::{Format, Reading};
use super::sketch::{Sketch, every_hash};

/// With a phrase of text for every so many shingles of code, the text is the work.
const CODE_PER_PHRASE_IN_A_TEXT: f64 = 2.0;
/// With a new phrase for every so many shingles of unchanged code, that code is a template.
const CODE_PER_PHRASE_IN_A_TEMPLATE: f64 = 20.0;
const FEWEST_NEW_PHRASES: f64 = 8.0;
const UNCHANGED_CODE: f64 = 0.8;

/// In what way a variant repeats another, the weakest first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Kind {
    /// Its title names the same thing.
    Concept,
    /// It says the same in other words. Only embeddings find this.
    Meaning,
    /// Its text, data or geometry is the other's, edited.
    Reworded,
    /// Its code is the other's, with other names, colours or text.
    Reskin,
    /// It differs in layout at most.
    Exact,
}

/// How a variant repeats another. The more serious is the greater.
#[derive(Clone, Copy, Debug, PartialEq, PartialOrd, Serialize)]
pub struct Likeness {
    /// In what way.
    pub kind: Kind,
    /// How much, from 0 to 1.
    pub score: f64,
}

impl Likeness {
    /// Whether it is worth paying for another attempt. A title with one more word, as "last" in
    /// "Find last matching index", too often names another thing, and so does a reordered one.
    pub fn is_certain(self) -> bool {
        self.kind != Kind::Concept || self.score >= 1.0
    }
}

pub fn compare(
    candidate: &Fingerprint,
    earlier: &Fingerprint,
    direction: &str,
    boilerplate: &Boilerplate,
) -> Option<Likeness> {
    if candidate.is_same_as(earlier) {
        return Some(Likeness { kind: Kind::Exact, score: 1.0 });
    }
    let (new, old) = (unshared(candidate, earlier), unshared(earlier, candidate));
    if new.is_empty() || old.is_empty() {
        // Files were only added or taken away, which leaves the whole to be compared.
        let [new, old] = [candidate, earlier].map(|it| it.parts.iter().collect::<Vec<_>>());
        return (candidate.opaque == earlier.opaque)
            .then(|| content(&new, &old, direction, boilerplate))?;
    }
    let is_reskin = |part: &&Part| {
        let essence = part.essence.filter(|&essence| !boilerplate.is_given(essence));
        essence.is_some() && old.iter().any(|other| other.essence == essence)
    };
    if candidate.opaque == earlier.opaque && new.iter().all(is_reskin) {
        return Some(Likeness { kind: Kind::Reskin, score: 1.0 });
    }
    let meaning = || {
        let score = candidate.meaning.as_ref()?.shared_with(earlier.meaning.as_ref()?)?;
        Some(Likeness { kind: Kind::Meaning, score })
    };
    content(&new, &old, direction, boilerplate).or_else(meaning).or_else(|| {
        let [new, old] = [new, old].map(|it| it.into_iter().find_map(|part| part.title.as_ref()));
        let (terms, score) = new?.shared_with(old?)?;
        let is_own_idea = !boilerplate.dictates(&terms, direction);
        is_own_idea.then_some(Likeness { kind: Kind::Concept, score })
    })
}

/// A file that both directories hold unchanged is their boilerplate.
fn unshared<'a>(variant: &'a Fingerprint, other: &Fingerprint) -> Vec<&'a Part> {
    let is_shared = |part: &Part| other.parts.iter().any(|it| it.digest == part.digest);
    variant.parts.iter().filter(|part| !is_shared(part)).collect()
}

fn content(
    new: &[&Part],
    old: &[&Part],
    direction: &str,
    boilerplate: &Boilerplate,
) -> Option<Likeness> {
    let told = Reading::of(direction, Format::Prose);
    let dictated = every_hash(&told.words, &told.tokens).collect();
    let overlap = |of| Overlap::of(&joined(new, of), &joined(old, of), boilerplate, &dictated);
    let (text, code) = (overlap(|part| &part.text), overlap(|part| &part.code));
    let standard = if new.iter().all(|part| part.is_drawing) { &GEOMETRY } else { &TEXT };
    let reworded =
        text.is_copy(standard).then(|| Likeness { kind: Kind::Reworded, score: text.all.score() });
    if text.all.size() * CODE_PER_PHRASE_IN_A_TEXT >= code.all.size() {
        return reworded;
    }
    let new_phrases = text.all.candidate - text.all.shared;
    let fills_a_template = code.all.verbatim >= UNCHANGED_CODE * code.all.shared
        && new_phrases >= FEWEST_NEW_PHRASES.max(code.own.size() / CODE_PER_PHRASE_IN_A_TEMPLATE)
        && reworded.is_none();
    (code.is_copy(&CODE) && !fills_a_template)
        .then(|| Likeness { kind: Kind::Reskin, score: code.all.score() })
}

fn joined<'a>(parts: &[&'a Part], of: fn(&Part) -> &Sketch) -> Cow<'a, Sketch> {
    match parts {
        [only] => Cow::Borrowed(of(only)),
        _ => Cow::Owned(Sketch::union(parts.iter().map(|part| of(part)))),
    }
}
