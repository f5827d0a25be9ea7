//! The lengths that a spec asks for. A small model cannot count, so code counts for it.

use std::sync::LazyLock;

use regex::{Captures, Regex};
use unicode_segmentation::UnicodeSegmentation;

use super::pattern;

/// What a length is counted in.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Unit {
    Word,
    Line,
    Sentence,
    Stanza,
    Paragraph,
    Page,
}

/// A length that a spec names, such as "eight to twelve lines".
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Length {
    /// The spec's own words for it.
    pub wording: String,
    least: usize,
    most: usize,
    unit: Unit,
    /// It may be the length of a part, such as the title or each verse.
    partial: bool,
}

const NUMBERS: [&str; 20] = [
    "one",
    "two",
    "three",
    "four",
    "five",
    "six",
    "seven",
    "eight",
    "nine",
    "ten",
    "eleven",
    "twelve",
    "thirteen",
    "fourteen",
    "fifteen",
    "sixteen",
    "seventeen",
    "eighteen",
    "nineteen",
    "twenty",
];
/// Added to the logit of ending, once the reply is as long as was asked. It makes the model take
/// the next natural end, and is too little to end it in mid-sentence.
const EAGER: f32 = 7.0;
/// The same while it is too short. A model that is forced to go on writes junk.
const RELUCTANT: f32 = -3.0;

static LENGTH: LazyLock<Regex> = LazyLock::new(|| {
    let names = NUMBERS.join("|");
    let number =
        format!(r"(?: \d[\d,]*k? | {names} | fifty | a ) (?: [\s-] (?: hundred|thousand ) )?");
    pattern(&format!(
        r"(?: (?<ceiling> \b(?: most|under|up\ to|(?:no|not|never)\ (?:more|longer)\ than
                | (?:less|fewer)\ than|max|maximum(?:\ of)?|within|exceed|below ) )
              | (?<floor> \b(?: least|over|more\ than|min|minimum(?:\ of)? ) ) )? [\s:]*
          \b (?<wording> (?<low> {number} ) (?<plus> \+ )?
            (?: \s* (?: -|–|to|and|or ) \s* (?<high> {number} ) )? [\s-]*
            (?<unit> word|line|sentence|stanza|paragraph|page|chapter ) s? ) \b
          (?: (?<or_less> \s+ (?: or\ (?:less|fewer) | at\ most | max ) ) | (?<or_more> \s+ or\ more ) )?"
    ))
});
static FORM: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r"\b(?: write|compose ) \ (?: an?|one ) \ (?: \w+\  )? (?<form> haiku|limerick|sonnet ) \b",
    )
});
static PART: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r"\b(?: each|per|every|title|heading|headline|subject\ line|first|last|begin|start|open|end
            |close|then|include|add|use|(?:stanzas|verses|paragraphs|lines|sentences)\ (?:of|with|should|must) )s?\b",
    )
});

impl Length {
    /// The greatest length that `spec` names, which is likeliest to be that of the whole.
    pub fn asked_by(spec: &str) -> Option<Self> {
        let spec = spec.replace(['*', '_'], "");
        let lengths = spec.lines().flat_map(str::unicode_sentences).flat_map(|sentence| {
            LENGTH.captures_iter(sentence).filter_map(|found| Self::read(&found, sentence))
        });
        let words = |length: &Self| (length.least_words(), length.in_words(length.most));
        lengths.max_by_key(words).or_else(|| Self::of_form(&spec))
    }

    /// The length that goes without saying.
    fn of_form(spec: &str) -> Option<Self> {
        let found = FORM.captures(spec)?;
        let lines = match found["form"].to_lowercase().as_str() {
            "haiku" => 3,
            "limerick" => 5,
            _ => 14,
        };
        let wording = format!("{lines} lines");
        Some(Self { wording, least: lines, most: lines, unit: Unit::Line, partial: false })
    }

    fn read(found: &Captures<'_>, sentence: &str) -> Option<Self> {
        let has = |name| found.name(name).is_some();
        let low = number(&found["low"])?;
        let high = found.name("high").and_then(|high| number(high.as_str())).unwrap_or(low);
        let unit = match found["unit"].to_lowercase().as_str() {
            "word" => Unit::Word,
            "line" => Unit::Line,
            "sentence" => Unit::Sentence,
            "stanza" => Unit::Stanza,
            "paragraph" => Unit::Paragraph,
            _ => Unit::Page,
        };
        Some(Self {
            wording: found["wording"].to_owned(),
            least: if has("ceiling") || has("or_less") { 0 } else { low },
            most: if has("floor") || has("plus") || has("or_more") { usize::MAX } else { high },
            unit,
            partial: PART.is_match(sentence),
        })
    }

    /// About how many words it takes at the least.
    pub fn least_words(&self) -> usize {
        self.in_words(self.least)
    }

    fn in_words(&self, count: usize) -> usize {
        count.saturating_mul(match self.unit {
            Unit::Word => 1,
            Unit::Line => 8,
            Unit::Sentence => 15,
            Unit::Stanza => 35,
            Unit::Paragraph => 60,
            Unit::Page => 300,
        })
    }

    /// How long `text` is, if this is a length of the whole that can be counted.
    fn count(&self, text: &str) -> Option<usize> {
        let is_body = |part: &&str| {
            let part = part.trim();
            part.contains(char::is_alphabetic) && !part.starts_with('#') && !part.ends_with(':')
        };
        Some(match self.unit {
            _ if self.partial => return None,
            Unit::Word => text.unicode_words().count(),
            Unit::Line => text.lines().filter(is_body).count(),
            Unit::Sentence => text.unicode_sentences().filter(is_body).count(),
            Unit::Stanza | Unit::Paragraph => text.split("\n\n").filter(is_body).count(),
            Unit::Page => return None,
        })
    }

    /// What to add to the logit of ending a reply that so far reads `text`.
    pub fn urge_to_end(&self, text: &str) -> f32 {
        let nearly = |count: usize| count - count / 5;
        // A last line is counted from its first word, but a last word leaves no room to finish.
        let enough = if self.unit == Unit::Word { nearly(self.most) } else { self.most };
        match self.count(text) {
            Some(count) if count >= enough => EAGER,
            Some(count) if count < nearly(self.least) => RELUCTANT,
            _ => 0.0,
        }
    }

    /// How long `work` is, if that is half of what was asked or less, or over double.
    pub fn missed_by(&self, work: &str) -> Option<usize> {
        self.count(work)
            .filter(|count| count * 2 <= self.least || *count > self.most.saturating_mul(2))
    }
}

/// "A line" is no count, but "a hundred lines" is.
fn number(text: &str) -> Option<usize> {
    let text = text.to_lowercase().replace(',', "");
    let (digits, times) = match (text.split_once([' ', '-']), text.strip_suffix('k')) {
        (Some((digits, "hundred")), _) => (digits, 100),
        (Some((digits, _)), _) | (_, Some(digits)) => (digits, 1000),
        _ => (text.as_str(), 1),
    };
    let count = match (digits, NUMBERS.iter().position(|name| *name == digits)) {
        (_, Some(index)) => index + 1,
        ("a", _) => (times > 1).then_some(1)?,
        ("fifty", _) => 50,
        _ => digits.parse().unwrap_or(usize::MAX),
    };
    Some(count.saturating_mul(times))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn lengths_are_read_as_people_write_them() {
        for (spec, expected) in [
            ("Eight to twelve lines, in stanzas of four.", Some((8, 12, Unit::Line))),
            ("Three stanzas of four lines.", Some((3, 3, Unit::Stanza))),
            ("A 1,500-word essay.", Some((1500, 1500, Unit::Word))),
            ("**Length**: 80–120 words\r\n- Title: 3 words", Some((80, 120, Unit::Word))),
            ("No more than a hundred words.", Some((0, 100, Unit::Word))),
            ("At least 2k words.", Some((2000, usize::MAX, Unit::Word))),
            ("Two or three sentences.", Some((2, 3, Unit::Sentence))),
            ("Write a funny limerick.", Some((5, 5, Unit::Line))),
            ("Leave a line blank.", None),
        ] {
            let length = Length::asked_by(spec).map(|found| (found.least, found.most, found.unit));
            assert_eq!(length, expected, "{spec}");
        }
    }

    #[test]
    fn only_a_wide_miss_counts() {
        let length = Length::asked_by("Four to five lines.").unwrap();
        let missed = [2, 3, 10, 11].map(|lines| length.missed_by(&"Rain.\n".repeat(lines)));
        assert_eq!(missed, [Some(2), None, None, Some(11)]);
    }

    #[test]
    fn the_end_is_held_off_and_then_invited() {
        let urge = |spec, text| Length::asked_by(spec).unwrap().urge_to_end(text);
        assert_eq!(urge("Two to three lines.", "Here it is:\n# Rain\n\nOne."), RELUCTANT);
        assert_eq!(urge("Two to three lines.", "One.\nTwo."), 0.0);
        assert_eq!(urge("Two to three lines.", "One.\nTwo.\n\nThree."), EAGER);
        for part in ["Give it a title of two words.", "Stanzas of two lines.", "Two lines each."] {
            assert_eq!(urge(part, "One.\nTwo."), 0.0, "{part}");
        }
    }
}
