//! Weighs the words around a list: do they offer a choice, or lay down rules?

use super::cues::Cue;
use super::entry::{term, word_count};
use super::outline::{Form, List};

/// What the words around a list say about it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Evidence {
    /// "Requirements", "avoid", "steps".
    Against,
    None,
    /// "Tone", which heads wishes as often as options.
    Aspect,
    /// "Themes", "kinds of".
    Kinds,
    /// "Choose one", "options".
    Offer,
}

/// The words that best name a list, and what they and their neighbours say about it.
pub fn introduction(list: &List) -> (String, Evidence) {
    let heading = list.headings.last().map_or("", |heading| &heading.text);
    let sentence = last_sentence(&list.intro);
    let introduces = list.intro.ends_with([':', '：'])
        || !list.opens_section
        || (1..=4).contains(&word_count(&list.intro)) && !list.intro.contains(": ");
    let column = list
        .columns
        .iter()
        .find(|column| column.contains(char::is_alphabetic))
        .map_or("", |column| column);
    let by_sentence = match weigh(sentence) {
        // Subheadings are mostly parts of a document, unless their own heading says otherwise.
        evidence if list.form == Form::Headings => evidence.min(Evidence::None),
        // A paragraph that merely stands above a list may speak of anything.
        Evidence::Offer if Cue::Choose.is_in(sentence) => Evidence::Offer,
        evidence if introduces => evidence,
        _ => Evidence::None,
    };
    let is_title = introduces && (1..=4).contains(&word_count(sentence));
    let by_heading = if list.opens_section && (!is_title || by_sentence > Evidence::None) {
        weigh(heading)
    } else {
        Evidence::None
    };
    // A column of single things lists several of them.
    let by_column = match weigh(column) {
        Evidence::Aspect => Evidence::Kinds,
        evidence => evidence,
    };
    let all = [by_sentence, by_heading, by_column];
    let is_chosen = [sentence, heading]
        .iter()
        .zip(all)
        .any(|(text, evidence)| evidence == Evidence::Offer && Cue::Choose.is_in(text));
    let are_themes = [sentence, heading].iter().any(|text| Cue::Themes.is_in(text))
        && !list.headings.iter().any(|above| Cue::Forbid.is_in(&above.text));
    let mut evidence = all.into_iter().max().unwrap_or(Evidence::None);
    if by_sentence == Evidence::Against
        || !is_chosen
            && (all.contains(&Evidence::Against)
                || is_under_rules(list) && evidence < Evidence::Offer && !are_themes)
    {
        evidence = Evidence::Against;
    } else if list.opens_section {
        evidence = evidence.max(inherited(list));
    }
    let names = [
        if is_title { sentence } else { "" },
        if by_column > Evidence::None { column } else { "" },
        if list.opens_section { heading } else { "" },
        column,
        sentence,
    ];
    let title = names.into_iter().find(|name| !axis_name(name).is_empty());
    (title.unwrap_or(if evidence == Evidence::Offer { "Option" } else { "" }).to_owned(), evidence)
}

/// What a title or a sentence says by itself.
pub fn weigh(text: &str) -> Evidence {
    let is_short = word_count(text) <= 5;
    match () {
        () if Cue::Forbid.is_in(text) || Cue::Every.is_in(text) => Evidence::Against,
        () if Cue::Choose.is_in(text) => Evidence::Offer,
        () if Cue::Rule.is_in(text) => Evidence::Against,
        // "Writing & ideas" is a subject, not an offer.
        () if is_short
            && let Some((one, other)) = text.split_once(" & ").or(text.split_once(" and ")) =>
        {
            weigh(one).min(weigh(other))
        }
        () if Cue::Offer.is_in(text) => Evidence::Offer,
        () if Cue::Kinds.is_in(text) && (is_short || Cue::Vary.is_in(text)) => Evidence::Kinds,
        () if Cue::Aspect.is_in(text) && Cue::Vary.is_in(text) => Evidence::Kinds,
        () if Cue::Aspect.is_in(text) && is_short => Evidence::Aspect,
        () => Evidence::None,
    }
}

/// Whether the nearest heading that tells either way heads requirements.
pub fn is_under_rules(list: &List) -> bool {
    let mut nearest_first =
        list.headings.iter().rev().map(|heading| (weigh(&heading.text), heading));
    let telling = nearest_first.find(|(evidence, heading)| {
        *evidence == Evidence::Against || Cue::Vary.is_in(&heading.text)
    });
    telling.is_some_and(|(evidence, _)| evidence == Evidence::Against)
}

/// What the section above says of a list that opens one of its subsections.
fn inherited(list: &List) -> Evidence {
    let [.., parent, own] = list.headings.as_slice() else { return Evidence::None };
    let invitation = last_sentence(&parent.opening);
    let invites = own.is_first
        && parent.opening.ends_with([':', '：'])
        && (weigh(invitation) >= Evidence::Kinds
            || Cue::Vary.is_in(invitation) && Cue::Kinds.is_in(invitation));
    match () {
        () if invites && list.form != Form::Headings => Evidence::Kinds,
        () if Cue::Vary.is_in(&parent.text) || Cue::Choose.is_in(&parent.opening) => {
            Evidence::Aspect
        }
        () => Evidence::None,
    }
}

pub fn last_sentence(text: &str) -> &str {
    let text = text.trim_end_matches(['.', '。', ':', '：', ' ']);
    [". ", "。", "! ", "? "]
        .iter()
        .fold(text, |text, stop| text.rsplit(stop).next().unwrap_or(text))
}

/// `Theme` from "2. Theme options (pick one)" or "Choose one of these themes for each card".
pub fn axis_name(title: &str) -> String {
    let title = term(title.split(['(', '（', ':', '：']).next().unwrap_or(title));
    let mut words: Vec<&str> = title.split(' ').collect();
    if words.len() > 4 || Cue::Choose.is_in(&title) {
        let noun = words.iter().find(|word| Cue::Kinds.is_in(word) || Cue::Aspect.is_in(word));
        words = noun.map_or(words.clone(), |noun| vec![noun]);
    }
    let tells =
        |word: &&str| ![Cue::Offer, Cue::Choose, Cue::Filler].iter().any(|cue| cue.is(word));
    words.truncate(words.iter().rposition(tells).map_or(0, |last| last + 1));
    words.drain(..words.iter().position(tells).unwrap_or(0));
    let name = if words.len() > 4 { String::new() } else { term(&words.join(" ")) };
    let (first, rest) = name.split_at(name.ceil_char_boundary(1));
    first.to_uppercase() + rest
}
