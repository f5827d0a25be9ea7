//! A folder's variants, each with what is on record about it. It writes nothing.

use std::collections::HashMap;
use std::path::{Path, PathBuf};

use rayon::prelude::*;

use super::assignment::Assignment;
use super::input::Row;
use super::marks::{Mark, marks};
use super::records;
use super::report::choose;
use super::survey::{self, Listing};
use crate::store::{StateFolder, StoreError};
use crate::types::{Direction, Usd};

/// A variant in a folder. Only its name, number and title are known if another tool made it.
#[derive(Clone, Debug)]
pub struct Variant {
    /// Its name in the folder.
    pub name: String,
    /// Its path.
    pub path: PathBuf,
    /// Its number; in a batch, within its row.
    pub number: Option<u64>,
    /// What it calls itself.
    pub title: Option<String>,
    /// The direction that it was given.
    pub direction: Option<Direction>,
    /// The run that made it.
    pub run: Option<i64>,
    /// Its wave in that run.
    pub wave: Option<u64>,
    /// What its attempts reported, the rejected ones included.
    pub cost: Option<Usd>,
    /// The table row that it was made for.
    pub row: Option<Row>,
    /// The user's star or rejection.
    pub mark: Option<Mark>,
    /// What the judge gave it, from 0 to 10.
    pub score: Option<u8>,
    /// The names of the liked variants that it descends from.
    pub parents: Vec<String>,
    /// The agent that made it.
    pub agent: Option<String>,
}

/// The variants that runs made in `out`, and the rest of its main series. They come in the order
/// of their numbers, and a batch row by row.
pub fn variants(out: &Path) -> Result<Vec<Variant>, StoreError> {
    read(out, false).map(|(variants, _)| variants)
}

/// The [`variants`] of `out`, and its other entries as if they were variants too.
pub fn variants_and_others(out: &Path) -> Result<(Vec<Variant>, Vec<Variant>), StoreError> {
    read(out, true)
}

fn read(out: &Path, with_others: bool) -> Result<(Vec<Variant>, Vec<Variant>), StoreError> {
    let listing = out.read_dir().and_then(|_| Listing::read(out));
    let folder = StateFolder::under(out)?;
    let listing = listing.map_err(|cause| folder.error(cause))?;
    let (mut made, mut directions) = (Vec::new(), HashMap::new());
    if let Some(store) = records::read(out)? {
        made = store.with(records::made)?;
        directions = store.with(records::directions)?;
    }
    let mut present: HashMap<_, _> = listing.entries().collect();
    let mut variants = Vec::new();
    let marks = marks(out)?;
    let unknown = |name: String| Variant {
        mark: marks.get(&name).copied(),
        path: out.join(&name),
        name,
        number: None,
        title: None,
        direction: None,
        run: None,
        wave: None,
        cost: None,
        row: None,
        score: None,
        parents: Vec::new(),
        agent: None,
    };
    for (run, assignment) in made {
        let cost = assignment.cost();
        let agent = assignment.tried.last().and_then(|tried| tried.agent.clone());
        let Assignment { name, number, wave, direction, row, score, parents, .. } = assignment;
        if present.remove(name.as_str()).is_some() {
            let (number, direction, run, wave) =
                (Some(number), Some(direction), Some(run), Some(wave));
            let variant = Variant { number, direction, run, wave, cost, row, ..unknown(name) };
            variants.push(Variant { score, parents, agent, ..variant });
        }
    }
    let (pattern, series) = choose(&listing, None);
    // Without its records, a table's folder looks like many small series.
    let kind = |name: &str| Path::new(name).extension().map(|it| it.to_ascii_lowercase());
    let is_kin = |name: &&str| {
        series.first().is_some_and(|first| kind(first) == kind(name))
            && name.contains(|c: char| c.is_ascii_digit())
    };
    let kin: Vec<_> =
        listing.entries().map(|(name, _)| name).filter(is_kin).map(str::to_owned).collect();
    for name in series.into_iter().chain(kin).filter(|name| present.remove(name.as_str()).is_some())
    {
        let number = pattern.as_ref().and_then(|pattern| pattern.number_in(&name));
        variants.push(Variant { number, direction: directions.remove(&name), ..unknown(name) });
    }
    let others = listing.entries().filter(|(name, _)| with_others && present.contains_key(name));
    let mut others: Vec<_> = others.map(|(name, _)| unknown(name.to_owned())).collect();
    let all = variants.par_iter_mut().chain(&mut others);
    all.for_each(|variant| variant.title = survey::title(&variant.path));
    let mut rows = HashMap::new();
    variants.sort_by_cached_key(|variant| {
        let next = rows.len();
        (
            *rows.entry(variant.row.as_ref().map(|row| row.key.clone())).or_insert(next),
            variant.number,
        )
    });
    Ok((variants, others))
}
