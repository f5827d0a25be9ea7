//! Works a pattern out from names: those in a folder, or a spec's examples.

use std::collections::{BTreeMap, BTreeSet};

use super::Pattern;
use super::fill::words;

/// A series that starts above this is one of years, dates or sizes.
const HIGHEST_START: u64 = 999;
/// One file alone is the start of a series only with a small number.
const HIGHEST_ALONE: u64 = 20;
/// Patterns are dear to build, and only the largest families matter.
const MAX_FAMILIES: usize = 8;

/// Names that share a pattern.
#[derive(Clone, Debug)]
pub struct Family {
    pub pattern: Pattern,
    pub members: usize,
}

/// A name as stem and ending, where the ending is `.html`, `/` or nothing.
type Split<'a> = (&'a str, &'a str);

/// The families among `names` (each with whether it is a directory), the largest first.
/// Names without numbers count only if there is no numbered family.
pub fn families<'a>(names: impl Iterator<Item = (&'a str, bool)>) -> Vec<Family> {
    let names: Vec<Split> = names
        .filter(|(name, _)| !name.contains(['{', '[', '<', '%']))
        .map(|(name, is_dir)| match name.rfind('.') {
            _ if is_dir => (name, "/"),
            Some(dot) => name.split_at(dot),
            None => (name, ""),
        })
        .collect();
    let mut found = numbered(&names);
    if found.is_empty() {
        found = worded(&names);
    }
    found.sort_by_key(|(_, members)| std::cmp::Reverse(*members));
    let family =
        |(text, members): (String, usize)| Some(Family { pattern: text.parse().ok()?, members });
    found.into_iter().filter_map(family).take(MAX_FAMILIES).collect()
}

#[derive(Default)]
struct Group {
    spelling: String,
    numbers: BTreeSet<u64>,
    members: Vec<usize>,
}

/// Every run of digits in every name votes for the pattern that has the number there, both with
/// the words around it fixed and with them free. The patterns that explain most names win.
fn numbered(names: &[Split]) -> Vec<(String, usize)> {
    let mut groups = BTreeMap::<(bool, String), Group>::new();
    for (index, (stem, ending)) in names.iter().enumerate() {
        for (start, digits) in digit_runs(stem).take(4) {
            let Ok(number) = digits.parse() else { continue };
            let (before, after) = (&stem[..start], &stem[start + digits.len()..]);
            // The digits of `ChartD3` and `scene2d` are part of a word.
            let ends_a_capital =
                before.ends_with(char::is_uppercase) && before.contains(char::is_lowercase);
            if ends_a_capital || after.starts_with(char::is_alphabetic) && !before.is_empty() {
                continue;
            }
            let exact = (false, format!("{before}{{n}}{after}{ending}"));
            let loose = loosened(before, after).map(|stem| (true, stem + ending));
            for (is_loose, text) in std::iter::once(exact).chain(loose) {
                let group = groups.entry((is_loose, text.to_lowercase())).or_default();
                if group.numbers.last().is_none_or(|highest| number > *highest) {
                    group.spelling = text;
                }
                group.numbers.insert(number);
                group.members.push(index);
            }
        }
    }
    let mut groups: Vec<_> = groups.into_iter().collect();
    groups.retain(|((is_loose, _), group)| match (group.numbers.len(), group.numbers.first()) {
        (1, Some(&only)) => !is_loose && only <= HIGHEST_ALONE,
        // Where words vary, a number that repeats shows separate series, and a jump strangers.
        (count, Some(&lowest)) if *is_loose => {
            let span = group.numbers.last().map_or(0, |highest| highest - lowest);
            lowest <= HIGHEST_START
                && count * 10 >= group.members.len() * 9
                && span <= 3 * count as u64
        }
        (count, lowest) => count > 9 || lowest.is_some_and(|&lowest| lowest <= HIGHEST_START),
    });
    groups.sort_by_key(|(_, group)| std::cmp::Reverse(group.numbers.len()));
    let mut explained = vec![false; names.len()];
    let mut found = Vec::new();
    for (_, group) in groups {
        if group.members.iter().all(|&member| !explained[member]) {
            group.members.iter().for_each(|&member| explained[member] = true);
            found.push((group.spelling, group.numbers.len()));
        }
    }
    found
}

fn digit_runs(stem: &str) -> impl Iterator<Item = (usize, &str)> {
    let runs = stem.split(|c: char| !c.is_ascii_digit()).filter(|run| !run.is_empty());
    let runs: Vec<_> = runs.map(|run| (run.as_ptr().addr() - stem.as_ptr().addr(), run)).collect();
    runs.into_iter().rev()
}

/// `study_{name}_{n}` for `study_colour_` and nothing; `{n}-{name}` for nothing and `-intro`.
fn loosened(before: &str, after: &str) -> Option<String> {
    const SEPARATORS: [char; 2] = ['_', '-'];
    if after.len() > 1 && after.starts_with(SEPARATORS) {
        return Some(format!("{before}{{n}}{}{{name}}", &after[..1]));
    }
    let (first, last) = (before.find(SEPARATORS)?, before.rfind(SEPARATORS)?);
    let is_framed = after.is_empty() && first + 1 < last && last + 1 == before.len();
    is_framed.then(|| format!("{}{{name}}{}{{n}}", &before[..=first], &before[last..]))
}

/// `Banner{Name}.tsx` from names that share their first words, or `{Name}Banner.tsx` their last.
fn worded(names: &[Split]) -> Vec<(String, usize)> {
    let mut groups = BTreeMap::<String, BTreeSet<&str>>::new();
    for (stem, ending) in names.iter().filter(|(stem, _)| !stem.contains(['.', ' '])) {
        let mut searched = 0;
        for word in words(stem).iter().take(5) {
            let Some(offset) = stem[searched..].find(word.as_str()) else { break };
            let (start, end) = (searched + offset, searched + offset + word.len());
            let label =
                |text: &str| if text.starts_with(char::is_uppercase) { "Name" } else { "name" };
            if searched > 0 && !word.starts_with(char::is_numeric) {
                let shared_start = format!("{}{{{}}}{ending}", &stem[..start], label(word));
                let shared_end = format!("{{{}}}{}{ending}", label(stem), &stem[searched..]);
                groups.entry(shared_start).or_default().insert(stem);
                groups.entry(shared_end).or_default().insert(stem);
            }
            searched = end;
        }
    }
    let best = groups.into_iter().max_by_key(|(text, members)| (members.len(), text.len()));
    best.map(|(text, members)| (text, members.len()))
        .filter(|(_, members)| *members > 1)
        .into_iter()
        .collect()
}
