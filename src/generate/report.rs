//! How distinct the variants in a folder are, whoever made them. It needs no model and writes nothing.

use std::collections::HashMap;
use std::io;
use std::path::Path;

use indexmap::IndexMap;
use rayon::prelude::*;
use serde::Serialize;

use super::direction::{Medium, Sources, quoted_in};
use super::naming::Pattern;
use super::records;
use super::spec::Spec;
use super::survey::{self, Listing};
use crate::similarity::{EXACT_UP_TO, Fingerprint, Index, Kind, Likeness, vendi_of_fingerprints};
use crate::store::Store;
use crate::types::Direction;

/// What `infinite report` finds.
#[derive(Clone, Debug, Serialize)]
pub struct Report {
    /// How many variants there are.
    pub variants: usize,
    /// Their name pattern, if they form a series.
    pub pattern: Option<String>,
    /// How many other entries the folder has.
    pub left_out: usize,
    /// Each variant that repeats an earlier one, with the closest of those.
    pub duplicates: Vec<Duplicate>,
    /// The spec's axes, and those of the directions on record.
    pub coverage: Vec<Coverage>,
    /// The effective number of distinct variants, by wording and structure.
    pub vendi: f64,
    /// Whether `vendi` was worked out on all variants at once, and is no upper bound.
    pub vendi_is_exact: bool,
}

/// A variant and its twin.
#[derive(Clone, Debug, Serialize)]
pub struct Duplicate {
    /// The earlier one.
    pub a: String,
    /// The one that repeats it.
    pub b: String,
    /// In what way, and how much.
    #[serde(flatten)]
    pub likeness: Likeness,
}

/// How the variants are spread over one axis.
#[derive(Clone, Debug, Serialize)]
pub struct Coverage {
    /// The axis.
    pub axis: String,
    /// How many variants have each value, the most used first.
    pub used: IndexMap<String, usize>,
    /// The values that the spec offers and no variant has.
    pub unused: Vec<String>,
}

/// Reports on the variants in `out`: those that fit `pattern`, or else its main series. `spec` is
/// the one that they were made from, if that is known.
pub fn report(out: &Path, pattern: Option<Pattern>, spec: Option<&Spec>) -> io::Result<Report> {
    out.read_dir()?;
    let listing = Listing::read(out)?;
    let (pattern, names) = choose(&listing, pattern);
    let read = |name| {
        let path = out.join(name);
        let title = survey::title(&path);
        (Fingerprint::read(&path, title.as_deref(), None), title)
    };
    let (prints, titles): (Vec<_>, Vec<_>) = names.par_iter().map(read).unzip();
    let mut recorded = recorded_directions(out).unwrap_or_default();
    let directions: Vec<_> = names.iter().map(|name| recorded.remove(name)).collect();

    let mut index = Index::new(spec.map_or("", |spec| &spec.source));
    learn_boilerplate(&mut index, &prints);
    let twins = find_twins(&mut index, &prints, &directions);
    let duplicates = twins.iter().zip(&names).filter_map(|(twin, name)| {
        let (earlier, Likeness { kind, score }) = (*twin)?;
        let likeness = Likeness { kind, score: hundredths(score) };
        Some(Duplicate { a: names[earlier].clone(), b: name.clone(), likeness })
    });
    let undirected = titles.iter().zip(&names).zip(&directions).filter(|(_, it)| it.is_none());
    let undirected = undirected.map(|((title, name), _)| title.as_ref().unwrap_or(name).as_str());
    let (vendi, vendi_is_exact) = effective_number(&prints, &twins, &index);
    Ok(Report {
        variants: names.len(),
        pattern: pattern.map(|pattern| pattern.to_string()),
        left_out: listing.entries().count() - names.len(),
        duplicates: duplicates.collect(),
        coverage: coverage(&directions, undirected, spec),
        vendi: hundredths(vendi),
        vendi_is_exact,
    })
}

/// A series that is only a corner of the folder gives way to all entries of the commonest type.
pub(super) fn choose(listing: &Listing, given: Option<Pattern>) -> (Option<Pattern>, Vec<String>) {
    let members = |pattern: &Pattern| -> Vec<_> {
        survey::series(listing, pattern).variants.into_iter().map(|it| it.name).collect()
    };
    if let Some(names) = given.as_ref().map(members) {
        return (given, names);
    }
    let mut types: IndexMap<_, Vec<_>> = IndexMap::new();
    for (name, is_dir) in listing.entries() {
        let extension = (!is_dir).then(|| name.rsplit_once('.').unwrap_or_default().1);
        types.entry(extension.map(str::to_lowercase)).or_default().push(name);
    }
    let commonest = types.into_values().max_by_key(Vec::len).unwrap_or_default();
    match survey::main_series(listing).map(|pattern| (members(&pattern), pattern)) {
        Some((names, pattern)) if names.len() * 3 > commonest.len() => (Some(pattern), names),
        _ => (None, commonest.into_iter().map(str::to_owned).collect()),
    }
}

/// `None` if there are no records, or none that can be read.
fn recorded_directions(out: &Path) -> Option<HashMap<String, Direction>> {
    Store::read(out).ok()??.with(records::directions).ok()
}

/// From an even sample, without the copies in it: what they share is no boilerplate.
fn learn_boilerplate(index: &mut Index, prints: &[Fingerprint]) {
    let mut sample = Vec::new();
    for print in prints.iter().step_by(prints.len().div_ceil(Index::LEARNS_FROM).max(1)) {
        let mut found = sample.iter().filter_map(|earlier| index.compare(print, earlier, ""));
        if found.all(|likeness| likeness.kind == Kind::Concept) {
            index.learn(print);
            sample.push(print.clone());
        }
    }
}

/// For each variant, the closest of the earlier ones that it repeats.
fn find_twins(
    index: &mut Index,
    prints: &[Fingerprint],
    directions: &[Option<Direction>],
) -> Vec<Option<(usize, Likeness)>> {
    let mut suspects = Vec::new();
    for (id, print) in (0..).zip(prints) {
        let found = index.suspects("", print);
        // An exact copy is left out, so that further ones point to the original.
        if !found.first().is_some_and(|&first| print.is_same_as(&prints[first as usize])) {
            index.file("", id, &index.keys(print));
        }
        suspects.push(found);
    }
    let twins =
        (prints, directions, suspects).into_par_iter().map(|(print, direction, suspects)| {
            let direction = direction.as_ref().map(ToString::to_string).unwrap_or_default();
            let found = suspects.into_iter().map(|id| id as usize).filter_map(|earlier| {
                Some((earlier, index.compare(print, &prints[earlier], &direction)?))
            });
            found.reduce(|closest, next| if next.1 > closest.1 { next } else { closest })
        });
    twins.collect()
}

/// The Vendi score, and whether it is exact. A copy counts as one more occurrence of its original,
/// since what many copies share would otherwise pass for boilerplate.
fn effective_number(
    prints: &[Fingerprint],
    twins: &[Option<(usize, Likeness)>],
    index: &Index,
) -> (f64, bool) {
    let mut counts = vec![1; prints.len()];
    for (later, twin) in twins.iter().enumerate().rev() {
        if let Some((earlier, _)) = twin.filter(|(_, it)| it.kind >= Kind::Reworded) {
            counts[earlier] += std::mem::take(&mut counts[later]);
        }
    }
    let counted: Vec<_> = prints.iter().zip(counts).filter(|&(_, count)| count > 0).collect();
    (vendi_of_fingerprints(&counted, index), counted.len() <= EXACT_UP_TO)
}

/// A variant with no direction on record counts for the values that its title quotes.
fn coverage<'a>(
    directions: &[Option<Direction>],
    other_titles: impl Iterator<Item = &'a str>,
    spec: Option<&Spec>,
) -> Vec<Coverage> {
    let sources = spec.map(|spec| Sources {
        declared: spec.declared_axes.clone(),
        listed: spec.listed_axes.clone(),
        medium: Medium::of(None, &[]),
        small: false,
    });
    let quoted = sources.map(|sources| quoted_in(other_titles, sources)).unwrap_or_default();
    let recorded = directions.iter().flatten().flat_map(Direction::iter);
    let recorded = recorded.map(|(axis, value)| (axis.to_owned(), value.to_owned(), 1));
    let mut axes: IndexMap<String, IndexMap<String, usize>> = IndexMap::new();
    for (axis, value, count) in quoted.into_iter().chain(recorded) {
        *axes.entry(axis).or_default().entry(value).or_default() += count;
    }
    let coverage = axes.into_iter().map(|(axis, mut used)| {
        used.sort_by(|_, a, _, b| b.cmp(a));
        let unused = used.split_off(used.partition_point(|_, &count| count > 0));
        Coverage { axis, used, unused: unused.into_keys().collect() }
    });
    coverage.collect()
}

fn hundredths(figure: f64) -> f64 {
    (figure * 100.0).round() / 100.0
}
