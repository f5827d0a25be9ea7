//! Reads a folder into the data that the page shows.

use std::collections::HashMap;
use std::path::{Path, PathBuf};

use rayon::prelude::*;
use serde::Serialize;

use super::entry::{Allowance, Entry};
use super::files::{Contents, Need};
use super::is_gallery;
use crate::generate::{self, Variant};
use crate::similarity::{Profile, neighbours, stamp};
use crate::store::{StateFolder, StoreError};

/// The text in one page. Each variant gets an equal share of it, within `SHARE`.
const TEXT_BYTES: usize = 8 << 20;
const SHARE: (usize, usize) = (400, 256 << 10);
/// The whole pages that a gallery on disk may hold on top of that, to run them from there.
const EMBEDDED_BYTES: usize = 10 << 20;
/// The features compared in one folder, and for each variant.
const FEATURES: usize = 1 << 20;
const PROFILE: (usize, usize) = (64, 1024);
/// The text that those features are taken from, likewise.
const COMPARED_BYTES: usize = 32 << 20;
const COMPARED: (usize, usize) = (3 << 10, 512 << 10);
const NEIGHBOURS: usize = 4;

/// How the page gets at the variants.
#[derive(Clone, Copy)]
pub enum Way<'a> {
    /// From disk, where the folder has this relative URL.
    Disk(&'a str),
    /// From a server, which gives the URL of the folder in which each name is found.
    Server(&'a (dyn Fn(&str) -> String + Sync)),
}

/// A folder, with what need not be worked out again when it is read once more.
pub struct Shelf {
    out: PathBuf,
    shows_all: bool,
    /// By name, each with the stamp of the files that it came from.
    profiles: HashMap<String, (i64, Profile)>,
}

/// A folder at one moment.
pub struct Reading {
    /// For [`page`](super::page).
    pub json: String,
    /// The entries that it shows.
    pub names: Vec<String>,
    /// How many it does not.
    pub left_out: usize,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct Data<'a> {
    folder: &'a str,
    is_served: bool,
    is_running: bool,
    left_out: usize,
    variants: Vec<Entry<'a>>,
}

impl Shelf {
    /// With `shows_all`, every entry of `out` counts as a variant.
    pub fn new(out: &Path, shows_all: bool) -> Self {
        Self { out: out.to_owned(), shows_all, profiles: HashMap::new() }
    }

    /// Reads the folder as it is now.
    pub fn read(&mut self, way: Way<'_>) -> Result<Reading, StoreError> {
        let (variants, left_out) = self.choose()?;
        let contents: Vec<_> = variants.par_iter().map(|it| Contents::of(&it.path)).collect();
        let near = self.neighbours(&variants, &contents);
        let folder = StateFolder::under(&self.out)?;
        let allowances = allowances(&contents, way);
        let entries = (&variants, &contents, allowances, near).into_par_iter().map(
            |(variant, contents, allowance, near)| {
                let near = near.into_iter().map(|(other, common)| {
                    (variants[other].name.as_str(), (common * 100.0).round() as u8)
                });
                Entry::new(variant, contents, near.collect(), allowance, &folder, way)
            },
        );
        let real = self.out.canonicalize().map_err(|cause| folder.error(cause))?;
        let data = Data {
            folder: &real.file_name().unwrap_or(real.as_os_str()).to_string_lossy(),
            is_served: matches!(way, Way::Server(_)),
            is_running: matches!(way, Way::Server(_)) && folder.is_busy(),
            left_out,
            variants: entries.collect(),
        };
        let json = serde_json::to_string(&data).expect("the data is plain");
        Ok(Reading { json, names: variants.into_iter().map(|it| it.name).collect(), left_out })
    }

    /// The variants, and how many other entries there are. Where no run says which entries are
    /// variants, any may be one that has a number, and any at all if none has.
    fn choose(&self) -> Result<(Vec<Variant>, usize), StoreError> {
        let (mut variants, mut others) = generate::variants_and_others(&self.out)?;
        for entries in [&mut variants, &mut others] {
            entries.retain(|entry| entry.run.is_some() || !is_gallery(&entry.path));
        }
        let is_foreign = variants.iter().all(|variant| variant.run.is_none());
        let has_series = variants.iter().any(|variant| variant.number.is_some());
        let is_numbered = |entry: &Variant| entry.name.contains(|c: char| c.is_ascii_digit());
        variants.extend(others.extract_if(.., |entry| {
            self.shows_all || (is_foreign && (!has_series || is_numbered(entry)))
        }));
        Ok((variants, others.len()))
    }

    fn neighbours(
        &mut self,
        variants: &[Variant],
        contents: &[Contents],
    ) -> Vec<Vec<(usize, f32)>> {
        let size = (FEATURES / variants.len().max(1)).clamp(PROFILE.0, PROFILE.1);
        let bytes = (COMPARED_BYTES / variants.len().max(1)).clamp(COMPARED.0, COMPARED.1);
        let profile = |(variant, contents): (&Variant, &Contents)| {
            let stamp =
                contents.parts.iter().map(|part| stamp(&part.path)).fold(0, i64::wrapping_add);
            let profile = match self.profiles.get(&variant.name) {
                Some((known, profile)) if *known == stamp => profile.clone(),
                _ => Profile::of(contents.texts(bytes), size),
            };
            (variant.name.clone(), (stamp, profile))
        };
        self.profiles = variants.par_iter().zip(contents).map(profile).collect();
        let profiles: Vec<_> = variants.iter().map(|it| &self.profiles[&it.name].1).collect();
        neighbours(&profiles, NEIGHBOURS)
    }
}

/// The room for whole pages goes to the first that need it.
fn allowances(contents: &[Contents], way: Way<'_>) -> Vec<Allowance> {
    let bytes = (TEXT_BYTES / contents.len().max(1)).clamp(SHARE.0, SHARE.1);
    let need_of = |it: &Contents| if let Way::Disk(_) = way { it.need() } else { Need::Nothing };
    let needs: Vec<_> = contents.par_iter().map(need_of).collect();
    let mut room = EMBEDDED_BYTES;
    let granted = needs.into_iter().map(|need| match need {
        Need::Embedding(whole) if whole > room => Need::Server,
        Need::Embedding(whole) => {
            room -= whole;
            need
        }
        Need::Nothing | Need::Server => need,
    });
    granted.map(|need| Allowance { bytes, need }).collect()
}
