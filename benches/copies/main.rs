//! Measures the copy gate on folders of honest variants. docs/copies.md has the results.
//!
//!     cargo bench --bench copies -- FOLDER...
//!
//! Each folder's entries go through the gate one by one, with no spec. Then each that passed is
//! disguised in several ways and tried again. `FOLDER=OTHER` instead tries the files of the same
//! names in `OTHER`, such as a second translation.
#![allow(clippy::print_stdout)]

mod disguise;

use std::error::Error;
use std::fs;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use clap::Parser;
use indexmap::IndexMap;
use infinite::gate::{CopyGate, Dedup, Reader, Rejection};
use infinite::generate::survey::{self, Listing};
use infinite::store::Store;
use rand::SeedableRng;
use rand::rngs::StdRng;
use walkdir::WalkDir;

type Fallible<T> = Result<T, Box<dyn Error>>;

#[derive(Parser)]
struct Flags {
    folders: Vec<String>,
    #[arg(long, value_enum, default_value_t)]
    dedup: Dedup,
    /// Name each copy that was missed
    #[arg(long)]
    misses: bool,
    /// Cargo passes this
    #[arg(long, hide = true)]
    bench: bool,
}

/// A gate over a folder that it has seen nothing of.
struct Trial {
    store: Store,
    gate: CopyGate,
    reader: Reader,
}

#[tokio::main(flavor = "current_thread")]
async fn main() -> Fallible<()> {
    let flags = Flags::parse();
    flags.dedup.prepare(&|_| {}).await?;
    let reader = Reader { dedup: flags.dedup, title_of: survey::title };
    for argument in &flags.folders {
        let (folder, other) =
            argument.split_once('=').map_or((&**argument, None), |(a, b)| (a, Some(b)));
        println!("{folder}");
        let scratch = tempfile::tempdir()?;
        let store = Store::claim(scratch.path(), Duration::ZERO).await?;
        store.has(&CopyGate::SCHEMA)?;
        let gate = store.with(|db| CopyGate::open(db, Path::new(folder), &[], "", reader))?;
        let mut trial = Trial { store, gate, reader };
        let accepted = trial.feed(Path::new(folder))?;

        let mut tallies: IndexMap<&str, (usize, usize)> = IndexMap::new();
        let mut rng = StdRng::seed_from_u64(1);
        for name in &accepted {
            let original = Path::new(folder).join(name);
            let mut copies = match other {
                Some(_) => Vec::new(),
                None => disguised(&original, scratch.path(), &mut rng)?,
            };
            let retold = other.map(|other| Path::new(other).join(name));
            copies.extend(retold.filter(|path| path.exists()).map(|path| ("retold", path)));
            for (how, copy) in copies {
                let is_caught = trial.judge(&copy, None)?.is_err();
                let (caught, tried) = tallies.entry(how).or_default();
                (*caught, *tried) = (*caught + usize::from(is_caught), *tried + 1);
                if flags.misses && !is_caught {
                    println!("    missed {name}, {how}");
                }
            }
        }
        if let Some((caught, tried)) = tallies.shift_remove("retold") {
            println!("  retellings caught: {}", share(caught, tried));
            continue;
        }
        let (caught, tried) = tallies.values().fold((0, 0), |sum, it| (sum.0 + it.0, sum.1 + it.1));
        println!("  disguised copies caught: {}", share(caught, tried));
        for (how, (caught, tried)) in tallies.into_iter().filter(|(_, it)| it.0 < it.1) {
            println!("    {how}: {}", share(caught, tried));
        }
    }
    Ok(())
}

impl Trial {
    /// Offers each entry of `folder` in turn, and returns the names of those that pass.
    fn feed(&mut self, folder: &Path) -> Fallible<Vec<String>> {
        folder.read_dir()?;
        let listing = Listing::read(folder)?;
        let mut names: Vec<_> = listing.entries().map(|(name, _)| name.to_owned()).collect();
        let series = survey::main_series(&listing);
        names.sort_by_key(|name| series.as_ref().and_then(|pattern| pattern.number_in(name)));
        let (offered, began) = (names.len(), Instant::now());
        let (mut accepted, mut rejected) = (Vec::new(), Vec::new());
        for name in names {
            match self.judge(&folder.join(&name), Some(&name))? {
                Ok(()) => accepted.push(name),
                Err(rejection) => rejected.push(format!("{name} is {}", rejection.detail)),
            }
        }
        let each = began.elapsed() / offered.max(1) as u32;
        println!("  rejected: {}, in {each:.0?} each", share(rejected.len(), offered));
        rejected.iter().for_each(|line| println!("    {line}"));
        Ok(accepted)
    }

    /// With a `name`, a candidate that passes is admitted under it.
    fn judge(&mut self, path: &Path, name: Option<&str>) -> Fallible<Result<(), Rejection>> {
        let print = self.reader.read(path);
        Ok(self.store.transact(|db| {
            let verdict = self.gate.check(db, "", &print, "")?;
            if let (Ok(()), Some(name)) = (&verdict, name) {
                self.gate.admit(db, "", name, &print)?;
            }
            Ok(verdict)
        })?)
    }
}

/// Writes a copy of a file or directory in each disguise that changes it.
fn disguised(
    original: &Path,
    scratch: &Path,
    rng: &mut StdRng,
) -> Fallible<Vec<(&'static str, PathBuf)>> {
    let mut copies = Vec::new();
    for (how, steps) in disguise::ALL {
        let root = scratch.join(how);
        let _ = fs::remove_dir_all(&root);
        let mut is_changed = false;
        for entry in WalkDir::new(original).sort_by_file_name() {
            let path = entry?.into_path();
            let Ok(text) = fs::read_to_string(&path) else { continue };
            let extension = path.extension().unwrap_or_default().to_string_lossy();
            let copy = steps.iter().fold(text.clone(), |text, step| step(&text, &extension, rng));
            is_changed |= copy != text;
            let target = root.join(path.strip_prefix(original.parent().ok_or("no folder")?)?);
            fs::create_dir_all(target.parent().ok_or("no folder")?)?;
            fs::write(target, copy)?;
        }
        copies.extend(original.file_name().filter(|_| is_changed).map(|it| (how, root.join(it))));
    }
    Ok(copies)
}

fn share(part: usize, whole: usize) -> String {
    format!("{part} of {whole} ({:.1}%)", 100.0 * part as f64 / whole.max(1) as f64)
}
