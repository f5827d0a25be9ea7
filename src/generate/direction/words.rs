//! Decides when two wordings are the same, in any script.

use unicode_normalization::UnicodeNormalization;
use unicode_normalization::char::is_combining_mark;

use super::hash;

const FILLERS: [&str; 4] = ["a", "an", "the", "and"];
/// Around these, order carries meaning: "red on black" is not "black on red".
const RELATIONS: [&str; 16] = [
    "to", "on", "in", "of", "for", "from", "into", "over", "under", "with", "as", "at", "by", "vs",
    "then", "not",
];
/// Enough letters to tell words apart, and few enough that "brutalist" meets "brutalism".
const STEM_LETTERS: usize = 6;

/// Equal for wordings that differ only in case, punctuation, English plurals or word order.
pub fn key(text: &str) -> u64 {
    let mut words = split(text);
    // A last "a" is a name, as in "plan A".
    let last = words.pop();
    words.retain(|word| !FILLERS.contains(&word.as_str()));
    words.extend(last);
    if words.is_empty() {
        return hash::of(text.trim());
    }
    let fixes_order = |word: &String| {
        RELATIONS.contains(&word.as_str()) || !word.chars().all(|c| c.is_alphabetic() && spaced(c))
    };
    if !words.iter().any(fixes_order) {
        words.sort_unstable();
    }
    hash::of(&words.join(" "))
}

/// The stems by which a title can be seen to quote `label`.
pub fn cues(label: &str) -> Vec<u64> {
    let words = telling(label);
    let mut cues = Vec::new();
    for run in words.chunk_by(|a, b| is_syllable(a) && is_syllable(b)) {
        match run {
            [word] => cues.push(stem(word)),
            _ => cues.extend(run.windows(2).map(|pair| stem(&pair.concat()))),
        }
    }
    distinct(cues)
}

/// The cues of a title, and its single syllables, since a value may be only one.
pub fn title_cues(title: &str) -> Vec<u64> {
    let mut cues = cues(title);
    if !title.is_ascii() {
        cues.extend(telling(title).iter().map(|word| stem(word)));
    }
    distinct(cues)
}

/// The cue of `label` written as one word, as in "Glassmorphism", if that is a new cue.
pub fn joined_cue(label: &str) -> Option<u64> {
    let words = telling(label);
    let [first, _] = &words[..] else { return None };
    (first.chars().count() < STEM_LETTERS).then(|| stem(&words.concat()))
}

fn distinct(mut cues: Vec<u64>) -> Vec<u64> {
    cues.sort_unstable();
    cues.dedup();
    cues
}

/// Without the small words, and without the short numbers that titles count with.
fn telling(text: &str) -> Vec<String> {
    let mut words = split(text);
    words.retain(|word| {
        let counts = word.len() < 4 && word.bytes().all(|byte| byte.is_ascii_digit());
        !counts && !FILLERS.contains(&word.as_str()) && !RELATIONS.contains(&word.as_str())
    });
    words
}

fn stem(word: &str) -> u64 {
    // Words such as "option12" differ at the end.
    if word.contains(char::is_numeric) {
        return hash::of(word);
    }
    hash::of(word.char_indices().nth(STEM_LETTERS).map_or(word, |(end, _)| &word[..end]))
}

/// Lower-case singular words. A symbol, or a syllable of a script without spaces, is a word.
fn split(text: &str) -> Vec<String> {
    let text = match text.is_ascii() {
        true => text.to_ascii_lowercase(),
        false => text.nfkc().collect::<String>().to_lowercase(),
    };
    let mut words = Vec::<String>::new();
    let mut open = false;
    let mut chars = text.chars().peekable();
    while let Some(c) = chars.next() {
        let minus = c == '-' && !open && chars.peek().is_some_and(char::is_ascii_digit);
        let letter = minus || c.is_alphanumeric() && spaced(c);
        let mark = !c.is_ascii() && is_combining_mark(c);
        match words.last_mut() {
            Some(word) if mark || open && letter => word.push(c),
            _ if matches!(c, '\'' | '’') => {}
            _ => {
                open = letter;
                if letter || !separates(c) {
                    words.push(c.into());
                }
            }
        }
    }
    words.iter_mut().for_each(make_singular);
    words
}

/// Spaces and punctuation, but not the symbols that tell C from C++ or one emoji from another.
fn separates(c: char) -> bool {
    let punctuation = match c {
        '+' | '#' | '$' | '%' | '<' | '>' | '=' => false,
        '¡' | '«' | '·' | '»' | '¿' | '،' | '؟' | '।' | '・' | '\u{feff}' => true,
        '\u{2000}'..='\u{206f}' | '\u{3000}'..='\u{303f}' => true,
        _ => c.is_ascii() || c.is_whitespace(),
    };
    punctuation && !c.is_alphanumeric()
}

/// False for Thai, Lao, Burmese, Khmer, Japanese and Chinese, which have no spaces, and for
/// Korean, which joins particles to its words.
fn spaced(c: char) -> bool {
    !matches!(c, '\u{e00}'..='\u{eff}' | '\u{1000}'..='\u{109f}' | '\u{1780}'..='\u{17ff}'
        | '\u{3005}'..='\u{9fff}' | '\u{ac00}'..='\u{d7af}' | '\u{20000}'..='\u{3ffff}')
}

fn is_syllable(word: &str) -> bool {
    word.starts_with(|c| !spaced(c))
}

/// Gives singular and plural one spelling, which need not be a word.
fn make_singular(word: &mut String) {
    if word.len() < 4 {
        return;
    }
    if word.ends_with('s') && !["ss", "us", "is"].iter().any(|end| word.ends_with(end)) {
        word.pop();
    }
    if word.ends_with("ie") {
        word.replace_range(word.len() - 2.., "y");
    } else if ["se", "xe", "che", "she"].iter().any(|end| word.ends_with(end)) {
        word.pop();
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn wordings_of_one_value_share_a_key() {
        for (a, b) in [
            ("Art Deco", "art-deco!"),
            ("Retro Computing", "computing, retro"),
            ("The Cities", "city"),
            ("boxes & houses", "a box and a house"),
            ("Sailor's knots", "sailors knot"),
            ("Café", "cafe\u{301}"),
            ("ＮＥＯＮ", "neon"),
            ("МОРЕ", "море"),
            ("「水墨」", "水墨"),
        ] {
            assert_eq!(key(a), key(b), "{a}");
        }
    }

    #[test]
    fn different_values_keep_their_own_keys() {
        let list = "C|C++|C#|16:9|9:16|1|-1|1.5|15|red on black|black on red|蜜蜂|蜂蜜|🔥|🌊|?|!|\
                    plan A|plan|a|$|$$|ข้าว|ขาว|कल|काल";
        let labels: Vec<_> = list.split('|').collect();
        assert_eq!(distinct(labels.iter().map(|label| key(label)).collect()).len(), labels.len());
    }
}
