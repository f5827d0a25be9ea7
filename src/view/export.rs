//! A folder's variants as a table.

use std::borrow::Cow;
use std::fs;
use std::io::{self, Write};
use std::path::Path;

use indexmap::{IndexMap, IndexSet};
use serde::Serialize;
use walkdir::WalkDir;

use crate::generate::Variant;
use crate::types::{Direction, Usd};

const OWN_COLUMNS: [&str; 6] = ["number", "file", "title", "wave", "direction", "cost_usd"];
const CONTENT: &str = "content";

#[derive(Serialize)]
struct Record<'a> {
    number: Option<u64>,
    file: &'a str,
    title: Option<&'a str>,
    wave: Option<u64>,
    direction: Option<&'a Direction>,
    cost_usd: Option<Usd>,
    #[serde(skip_serializing_if = "Option::is_none")]
    row: Option<&'a IndexMap<String, String>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    content: Option<Content>,
}

/// `None` stands for a file that is no text.
#[derive(Serialize)]
#[serde(untagged)]
enum Content {
    File(Option<String>),
    Directory(IndexMap<String, Option<String>>),
}

/// One JSON object for each variant.
pub fn json_lines(
    variants: &[Variant],
    with_content: bool,
    sink: &mut impl Write,
) -> io::Result<()> {
    variants.iter().try_for_each(|variant| {
        let record = Record {
            number: variant.number,
            file: &variant.name,
            title: variant.title.as_deref(),
            wave: variant.wave,
            direction: variant.direction.as_ref(),
            cost_usd: variant.cost,
            row: variant.row.as_ref().map(|row| &row.cells),
            content: with_content.then(|| Content::of(&variant.path)).transpose()?,
        };
        writeln!(sink, "{}", serde_json::to_string(&record)?)
    })
}

/// One line for each variant, under a header. A table's columns keep their names where they can.
pub fn csv(variants: &[Variant], with_content: bool, sink: &mut impl Write) -> io::Result<()> {
    let rows = variants.iter().filter_map(|variant| variant.row.as_ref());
    let columns: IndexSet<_> = rows.flat_map(|row| row.cells.keys()).collect();
    let mut writer =
        csv::WriterBuilder::new().quote_style(csv::QuoteStyle::Always).from_writer(sink);
    let mut write = |cells: Vec<String>| {
        let written = writer.write_record(cells.iter().map(|cell| as_text(cell).into_owned()));
        written.map_err(|error| match error.into_kind() {
            csv::ErrorKind::Io(error) => error,
            other => unreachable!("every line has the header's width: {other:?}"),
        })
    };
    let is_ours =
        |name: &str| OWN_COLUMNS.iter().chain([&CONTENT]).any(|own| own.eq_ignore_ascii_case(name));
    let theirs = columns
        .iter()
        .map(|&name| if is_ours(name) { format!("row.{name}") } else { name.clone() });
    let header = OWN_COLUMNS.into_iter().map(str::to_owned).chain(theirs);
    write(header.chain(with_content.then(|| CONTENT.to_owned())).collect())?;
    for variant in variants {
        let pairs = variant.direction.iter().flat_map(Direction::iter);
        let own = [
            variant.number.map(|number| number.to_string()),
            Some(variant.name.clone()),
            variant.title.clone(),
            variant.wave.map(|wave| wave.to_string()),
            Some(
                pairs
                    .map(|(axis, value)| format!("{axis}: {value}"))
                    .collect::<Vec<_>>()
                    .join("; "),
            ),
            variant.cost.map(|cost| f64::from(cost).to_string()),
        ];
        let cells = columns.iter().map(|&name| variant.row.as_ref()?.cells.get(name).cloned());
        let content = match with_content.then(|| Content::of(&variant.path)).transpose()? {
            Some(Content::File(text)) => Some(text),
            Some(files) => Some(Some(serde_json::to_string(&files)?)),
            None => None,
        };
        write(
            own.into_iter().chain(cells).chain(content).map(Option::unwrap_or_default).collect(),
        )?;
    }
    writer.flush()
}

/// Whether a file that begins with `start` was written here.
pub fn is_export(start: &str) -> bool {
    let bare = start.replace(|c: char| !c.is_ascii_lowercase(), "").replace("null", "");
    bare.starts_with(&OWN_COLUMNS[..2].concat())
}

impl Content {
    /// Links are not followed, since they may lead out of the folder.
    fn of(path: &Path) -> io::Result<Self> {
        let text = |path: &Path| fs::read(path).map(|bytes| String::from_utf8(bytes).ok());
        let kind = path.symlink_metadata()?;
        if !kind.is_dir() {
            return Ok(Self::File(if kind.is_file() { text(path)? } else { None }));
        }
        let mut files = IndexMap::new();
        for entry in WalkDir::new(path) {
            let entry = entry?;
            if let (true, Ok(name)) = (entry.file_type().is_file(), entry.path().strip_prefix(path))
            {
                files.insert(name.display().to_string(), text(entry.path())?);
            }
        }
        files.sort_keys();
        Ok(Self::Directory(files))
    }
}

/// A spreadsheet runs a cell that begins like a formula, unless an apostrophe comes first.
fn as_text(cell: &str) -> Cow<'_, str> {
    let is_formula = cell.starts_with(['\t', '\r'])
        || cell.trim_start().starts_with(['=', '+', '-', '@', '＝', '＋', '－', '＠']);
    let is_amount = cell.strip_prefix('-').is_some_and(|digits| {
        !digits.is_empty() && digits.chars().all(|c| c.is_ascii_digit() || c == '.' || c == ',')
    });
    if is_formula && !is_amount { format!("'{cell}").into() } else { cell.into() }
}
