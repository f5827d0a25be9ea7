//! Reporting on a folder, with what its runs can add.

use std::io;
use std::path::Path;

use super::stored::Stored;
use crate::generate::naming::Pattern;
use crate::generate::spec::Spec;
use crate::generate::survey::{self, Listing};
use crate::generate::{self, Report};

/// How distinct the variants in `out` are: those that fit `pattern`, or else its main series.
/// Without a `spec`, that of the last run on those variants is used.
pub fn report(out: &Path, pattern: Option<Pattern>, spec: Option<Spec>) -> io::Result<Report> {
    let listing = Listing::read(out)?;
    let members = |pattern: &Pattern| survey::series(&listing, pattern).variants;
    let wanted = pattern.clone().or_else(|| survey::main_series(&listing));
    let sample = wanted.and_then(|pattern| members(&pattern).pop());
    let run = Stored::newest_first(out).into_iter().flatten().find(|run| match &sample {
        Some(variant) => run.naming.pattern.matches(&variant.name),
        None => !members(&run.naming.pattern).is_empty(),
    });
    let spec = spec
        .or_else(|| run.as_ref().and_then(|it| Spec::parse(&it.spec_path, &it.spec_source).ok()));
    generate::report(out, pattern.or(run.map(|run| run.naming.pattern)), spec.as_ref())
}
