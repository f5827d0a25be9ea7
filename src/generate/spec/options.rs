//! Tells lists of alternatives from lists of requirements.
//!
//! An axis made of requirements would tell each agent to meet one and drop the rest, which is worse
//! than a missed axis. So a list needs evidence that it offers a choice, and entries that do not
//! read as rules.

use std::collections::HashSet;
use std::ops::Range;

use indexmap::IndexMap;

use super::cues::Cue;
use super::entry::{Entry, Row, word_count};
use super::evidence::{Evidence, axis_name, introduction, is_under_rules, last_sentence, weigh};
use super::outline::{Form, List};
use crate::generate::direction::Axis;

/// An axis, and the text that it was read from.
struct Listed {
    axis: Axis,
    span: Range<usize>,
}

/// The axes among `lists`, and the spans of text that they were read from. Lists with the same
/// title make one axis.
pub fn axes(lists: &[List]) -> (Vec<Axis>, Vec<Range<usize>>) {
    let mut axes = IndexMap::<String, Axis>::new();
    let mut spans: Vec<Range<usize>> = Vec::new();
    for list in lists {
        // The lists inside an alternative describe it.
        if spans.last().is_some_and(|outer| outer.contains(&list.span.start)) {
            continue;
        }
        let mut found = rows(list);
        if found.is_empty() {
            found.extend(whole(list, lists));
        }
        for Listed { axis, span } in found {
            let empty = Axis { name: axis.name, choices: Vec::new() };
            axes.entry(empty.name.to_lowercase()).or_insert(empty).choices.extend(axis.choices);
            spans.push(span);
        }
    }
    for axis in axes.values_mut() {
        let mut seen = HashSet::new();
        axis.choices.retain(|choice| seen.insert(choice.label.to_lowercase()));
    }
    (axes.into_values().filter(|axis| axis.choices.len() > 1).collect(), spans)
}

/// For each entry of `list`, the first list inside it.
fn inner_lists<'a>(list: &List, lists: &'a [List]) -> Vec<Option<&'a List>> {
    let inner = |entry: &Entry| {
        let first = lists.partition_point(|other| other.span.start < entry.span.start);
        let mut inside =
            lists[first..].iter().take_while(|other| other.span.start < entry.span.end);
        inside.find(|other| other.form != Form::Prose && !std::ptr::eq(*other, list))
    };
    list.entries.iter().map(inner).collect()
}

/// The members of all groups, where each entry only heads a group of named alternatives. Terms
/// that recur, such as "Colours", show that the inner lists describe their entries instead.
fn members(groups: &[Option<&List>]) -> Option<Vec<Entry>> {
    let groups = groups.iter().map(|group| {
        group.filter(|group| group.entries.len() >= 2 && group.form != Form::Headings)
    });
    let members: Vec<Entry> = groups
        .collect::<Option<Vec<_>>>()?
        .iter()
        .flat_map(|group| group.entries.clone())
        .collect();
    let labels: HashSet<&str> = members.iter().map(|member| member.label.as_str()).collect();
    let are_named =
        members.iter().all(|member| !member.detail.is_empty() && word_count(&member.label) <= 4);
    (are_named && labels.len() * 10 >= members.len() * 9).then_some(members)
}

/// The axis that a list makes as a whole.
fn whole(list: &List, lists: &[List]) -> Option<Listed> {
    let (title, evidence) = introduction(list);
    let row = match (list.form, list.entries.as_slice()) {
        (Form::Checklist, _) => return None,
        (Form::Prose, [line]) if list.opens_section && line.detail.is_empty() => {
            Some(Row::of(&line.text)?)
        }
        (Form::Prose, _) => return None,
        _ => None,
    };
    let inner = inner_lists(list, lists);
    let is_title = |label: &str| weigh(label) >= Evidence::Kinds || Cue::Aspect.is(label);
    if list
        .entries
        .iter()
        .zip(&inner)
        .any(|(entry, inner)| inner.is_some() && is_title(&entry.label))
    {
        return None;
    }
    let members = members(&inner).filter(|_| evidence >= Evidence::Kinds);
    let entries = members.as_ref().or(row.as_ref().map(|row| &row.values)).unwrap_or(&list.entries);
    let is_terse =
        entries.iter().all(|entry| word_count(&entry.label) <= 3 && entry.detail.is_empty());
    let is_enough = match evidence {
        Evidence::Against => false,
        Evidence::Offer => entries.len() >= 2,
        Evidence::Kinds => entries.len() >= 3,
        Evidence::Aspect => row
            .as_ref()
            .map_or(is_terse && entries.len() >= 5 && !Cue::Set.is_in(&title), |row| row.is_either),
        Evidence::None => {
            is_terse
                && list.form != Form::Headings
                && entries.len() >= 6
                && is_plain(entries)
                && !is_under_rules(list)
        }
    };
    if !is_enough || title.is_empty() || !are_alternatives(entries, evidence) {
        return None;
    }
    Some(listed(&title, entries, list.span.clone()))
}

/// The axes that single entries make: "Tone: dry, warm or wry".
fn rows(list: &List) -> Vec<Listed> {
    let (_, around) = introduction(list);
    let heading = list.headings.last().map_or("", |heading| &heading.text);
    let lead = format!("{heading} {} {}", last_sentence(&list.intro), list.columns.join(" "));
    let lists_axes = Cue::Vary.is_in(&lead) || around == Evidence::Offer;
    let titles =
        list.entries.iter().filter(|entry| weigh(&entry.label) >= Evidence::Aspect).count();
    let are_titles = titles * 2 >= list.entries.len();
    if matches!(list.form, Form::Checklist | Form::Headings)
        || Cue::Forbid.is_in(&lead) && list.form != Form::Prose
    {
        return Vec::new();
    }
    // In a list of themes, "Ocean: waves, tides or reefs" describes one theme.
    if list.form != Form::Prose
        && around >= Evidence::Kinds
        && !are_titles
        && !Cue::Vary.is_in(&lead)
    {
        return Vec::new();
    }
    let axis = |entry: &Entry| {
        let (title, row, offered) = offer_in(entry)?;
        let evidence = weigh(title).max(if offered { Evidence::Offer } else { Evidence::Against });
        let count = row.values.len();
        let is_enough = match evidence {
            Evidence::Against => false,
            Evidence::Offer => {
                row.is_either
                    || count >= 3 && (offered || Cue::Choose.is_in(title) || !is_under_rules(list))
            }
            Evidence::Kinds => {
                row.is_either
                    || count >= 3
                        && (lists_axes || !is_under_rules(list) && list.form == Form::Prose)
            }
            Evidence::Aspect => {
                row.is_either || count >= 3 && lists_axes && are_titles && !row.is_all
            }
            Evidence::None if Cue::Vary.is_in(&lead) && around != Evidence::Against => {
                row.is_either || count >= 3 && are_titles && !row.is_all
            }
            Evidence::None => {
                row.is_either
                    && count >= 3
                    && word_count(title) <= 3
                    && is_plain(&row.values)
                    && around != Evidence::Against
                    && !is_under_rules(list)
            }
        };
        (is_enough && are_alternatives(&row.values, evidence))
            .then(|| listed(title, &row.values, entry.span.clone()))
    };
    list.entries.iter().filter_map(axis).collect()
}

/// An entry's title and values, and whether words such as "one of" stand between them.
fn offer_in(entry: &Entry) -> Option<(&str, Row, bool)> {
    let title = last_sentence(&entry.label);
    // "Tone (pick one): dry, warm" and "Tone: one of dry, warm"
    let aside = entry.detail.split_once([':', '：']).filter(|(aside, _)| Cue::Choose.is_in(aside));
    match aside.map(|(_, values)| values).or_else(|| Cue::Choose.after(&entry.detail)) {
        Some(values) if weigh(title) != Evidence::Against => {
            Some((title, Row::of(values.trim())?, true))
        }
        _ => Some((title, entry.row()?, false)),
    }
}

/// Whether entries name things, as alternatives do, and do not give orders or name virtues.
fn are_alternatives(entries: &[Entry], evidence: Evidence) -> bool {
    let longest = if evidence == Evidence::Offer { 14 } else { 7 };
    let is_rule = |entry: &&Entry| {
        word_count(&entry.label) > longest
            || Cue::Order.is_in(&entry.label)
            || Cue::Command.starts(&entry.label) && word_count(&entry.label) > 1
            || evidence < Evidence::Offer
                && (entry.text.ends_with(['?', '？']) || Cue::Order.is_in(&entry.detail))
            || !entry.label.contains(char::is_alphanumeric)
            || entry.label.contains(['{', '[', '<', '=', '_'])
    };
    // "Motion" may be one subject among others, but with "Colour" and "Layout" it is one of all.
    let is_facet = |entry: &&Entry| Cue::Virtue.is_in(&entry.label) || Cue::Aspect.is(&entry.label);
    entries.iter().filter(is_rule).count() * 4 <= entries.len()
        && entries.iter().filter(is_facet).count() * 3 <= entries.len()
}

/// Whether entries are bare words, without the figures and symbols of technical lists.
fn is_plain(entries: &[Entry]) -> bool {
    let is_technical = |c: char| c.is_ascii_digit() || "./()%#@+".contains(c);
    let has_acronym = |label: &str| {
        label.split(' ').any(|word| {
            word.chars().filter(|c| c.is_uppercase()).count() > 1 && !word.contains('-')
        })
    };
    entries.iter().all(|entry| {
        !entry.label.contains(is_technical)
            && !has_acronym(&entry.label)
            && !Cue::Virtue.is_in(&entry.label)
    })
}

fn listed(title: &str, entries: &[Entry], span: Range<usize>) -> Listed {
    // "...or anything else" invites more, and is no value.
    let choices = entries
        .iter()
        .filter(|entry| !Cue::Etcetera.starts(&entry.label))
        .map(Entry::choice)
        .collect();
    let name = Some(axis_name(title))
        .filter(|name| !name.is_empty())
        .unwrap_or_else(|| "Option".to_owned());
    Listed { axis: Axis { name, choices }, span }
}
