//! Names for the variants of a table's rows.

use std::collections::HashMap;
use std::path::Path;

use xxhash_rust::xxh3::xxh3_64;

use super::placeholder::Part;
use super::{Naming, NamingError, Pattern, Source, choose};
use crate::generate::input::Table;
use crate::generate::spec::Spec;
use crate::generate::survey::Listing;
use crate::types::{first_bytes, one_line};

/// Bytes that all the cells in a name may take together.
const CELL_BYTES: usize = 90;
/// Stands for the number in a row's name.
const NUMBER: &str = "\0";

/// Each row's name, with its number left open. No two rows have the same, in any letter case.
#[derive(Clone, Debug)]
pub struct RowNames {
    names: Vec<String>,
    width: usize,
}

/// The naming for a run over `table`. A pattern that is not the user's own gets the key in front,
/// unless it has a column already.
pub fn choose_for_rows(
    flag: Option<&str>,
    spec: &Spec,
    table: &Table,
) -> Result<Naming, NamingError> {
    let is_column = |label: &str| label != "n" && table.column(label).is_some();
    let flag = flag.map(|text| Pattern::parse(text, &is_column)).transpose()?;
    // What a folder holds is many series, and none of them is the run's.
    let mut naming = choose(flag.as_ref(), spec, Path::new(""), &Listing::default())?;
    let stem = naming.pattern.stem();
    if flag.is_none() && !stem.iter().any(|part| matches!(part, Part::Free(_))) {
        let key = [Part::Free(table.key_column().to_owned()), Part::Literal("_".to_owned())];
        let rest = if naming.source == Source::FileName { &stem[stem.len() - 1..] } else { stem };
        naming.pattern = naming.pattern.with_stem([&key, rest].concat());
    }
    Ok(naming)
}

impl RowNames {
    /// The names for `per_row` variants of each row.
    pub fn new(pattern: &Pattern, table: &Table, per_row: u64) -> Result<Self, NamingError> {
        let shown = pattern.to_string();
        if per_row > 1 && !pattern.has_number() {
            return Err(NamingError::OneNamePerRow(shown));
        }
        let mut columns = Vec::new();
        for part in pattern.stem() {
            if let Part::Free(label) = part {
                let unknown =
                    || NamingError::NoColumn(shown.clone(), label.clone(), table.listed());
                columns.push(table.column(label).ok_or_else(unknown)?);
            }
        }
        let cells = |row| columns.iter().map(move |&column| table.cell(row, column));
        let mut names: Vec<_> =
            (0..table.height()).map(|row| write(pattern, cells(row), "")).collect();
        let mut rivals: HashMap<_, Vec<_>> = HashMap::with_capacity(names.len());
        (0..)
            .zip(&names)
            .for_each(|(row, name)| rivals.entry(name.to_lowercase()).or_default().push(row));
        let mut rivals: Vec<_> = rivals.into_values().filter(|rows| rows.len() > 1).collect();
        rivals.sort_unstable();
        for rows in rivals {
            if cells(rows[0]).eq(cells(rows[1])) {
                let keys = [rows[0], rows[1]].map(|row| one_line(first_bytes(table.key(row), 60)));
                return Err(NamingError::RowsAlike(shown, keys, table.key_column().to_owned()));
            }
            // Their cells differ only in what a name cannot hold.
            for row in rows {
                let mark = format!("-{:08x}", xxh3_64(table.key(row).as_bytes()) >> 32);
                names[row] = write(pattern, cells(row), &mark);
            }
        }
        Ok(Self { names, width: pattern.width().unwrap_or(0) })
    }

    /// The name of a row's variant. Where names have no number, only the first is plain.
    pub fn name(&self, row: usize, number: u64) -> String {
        let (name, width) = (&self.names[row], self.width);
        let digits = match (width, number) {
            (0, 1) => String::new(),
            (0, _) => format!("-{number}"),
            _ => format!("{number:0width$}"),
        };
        name.replacen(NUMBER, &digits, 1)
    }
}

fn write<'a>(
    pattern: &Pattern,
    mut cells: impl ExactSizeIterator<Item = &'a str>,
    mark: &str,
) -> String {
    let (mut name, room) = (String::new(), CELL_BYTES / cells.len().max(1));
    for part in pattern.stem() {
        match part {
            Part::Literal(text) => name += text,
            Part::Number { .. } => name += NUMBER,
            Part::Free(_) => {
                name += &as_name(cells.next().unwrap_or_default(), room);
                name += if cells.len() == 0 { mark } else { "" };
            }
        }
    }
    name + if pattern.has_number() { "" } else { NUMBER } + &pattern.suffix()
}

/// A cell or a variable as a part of one name: never a path, a hidden file, an option or empty.
pub fn as_name(cell: &str, room: usize) -> String {
    static WORD: std::sync::LazyLock<regex::Regex> = std::sync::LazyLock::new(|| {
        regex::Regex::new(r"[\p{L}\p{N}_][\p{L}\p{N}\p{M}_]*(?:\.[\p{L}\p{N}][\p{L}\p{N}\p{M}_]*)*")
            .expect("a valid expression")
    });
    let words: Vec<_> =
        WORD.find_iter(first_bytes(cell, 8 * room)).map(|word| word.as_str()).collect();
    match first_bytes(&words.join("-"), room).trim_end_matches(['-', '.']) {
        "" => "blank".to_owned(),
        name => name.to_owned(),
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    fn names(
        flag: Option<&str>,
        spec: &str,
        table: &str,
        per_row: u64,
    ) -> Result<Vec<String>, String> {
        let (spec, table) =
            (Spec::parse(Path::new("blurb.md"), spec).unwrap(), Table::parse(table, None)?);
        let names = choose_for_rows(flag, &spec, &table)
            .and_then(|naming| RowNames::new(&naming.pattern, &table, per_row))
            .map_err(|error| error.to_string())?;
        Ok((0..table.height()).map(|row| names.name(row, per_row)).collect())
    }

    #[test]
    fn cells_fill_the_pattern() {
        let table = "ID,Product Name\nA1,\"Kettle, copper 1.5l\"\n../../b,台灯\n";
        for (flag, spec, per_row, expected) in [
            (Some("{id}.md"), "Text.", 1, ["A1.md", "b.md"]),
            (Some("{product_name}_{n:02}/"), "Text.", 3, ["Kettle-copper-1.5l_03", "台灯_03"]),
            (None, "Some Markdown.", 2, ["A1_2.md", "b_2.md"]),
            (None, "File name: `ad_[n].txt`", 2, ["A1_ad_2.txt", "b_ad_2.txt"]),
            (None, "File name: `{id}-{n}.txt`", 2, ["A1-2.txt", "b-2.txt"]),
        ] {
            assert_eq!(names(flag, spec, table, per_row).unwrap(), expected);
        }
    }

    #[test]
    fn a_pattern_that_cannot_name_every_variant_is_refused() {
        for (flag, cause) in [
            ("{sku}_{n}.md", "no column `sku`; it has `id`, `kind`"),
            ("{id}.md", "add `{n}`"),
            ("{kind}_{n}.md", "rows `a` and `b` the same names; add `{id}`"),
            ("card_{n}.md", "add `{id}`"),
        ] {
            let problem = names(Some(flag), "Text.", "id,kind\na,x\nb,x", 2).unwrap_err();
            assert!(problem.contains(cause), "{problem}");
        }
    }

    proptest! {
        #![proptest_config(crate::seeded_cases(64))]

        #[test]
        fn any_keys_give_different_plain_names(keys in prop::collection::hash_set("[aA./\\\\~🙂-]{1,4}|潮{100}[ab]", 1..12)) {
            let lines: Vec<_> = keys.iter().map(|key| serde_json::json!({"k": key}).to_string()).collect();
            let names = names(Some("{k}_{n}.md"), "Text.", &lines.join("\n"), 1).unwrap();
            let distinct: std::collections::HashSet<_> = names.iter().map(|name| name.to_lowercase()).collect();
            prop_assert_eq!(distinct.len(), keys.len());
            prop_assert!(names.iter().all(|name| !name.contains(['/', '\\']) && !name.starts_with(['.', '-']) && name.len() < 255));
        }
    }
}
