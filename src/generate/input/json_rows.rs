//! A table as JSON Lines, or as one JSON array of objects.

use indexmap::{IndexMap, IndexSet};
use serde_json::value::RawValue;

use super::table::Grid;

type Object<'a> = IndexMap<String, &'a RawValue>;

pub fn is_json(text: &str) -> bool {
    text.trim_start().trim_start_matches('[').trim_start().starts_with('{')
}

pub fn read(text: &str) -> Result<Grid, String> {
    let invalid = |error| format!("is not valid JSON: {error}");
    let values: Vec<&RawValue> = match text.trim_start().starts_with('[') {
        true => serde_json::from_str(text),
        false => serde_json::Deserializer::from_str(text).into_iter().collect(),
    }
    .map_err(invalid)?;
    let (mut grid, mut columns) = (Grid::default(), IndexSet::new());
    let (mut counted, mut line) = (0, 1);
    for value in values {
        let start = value.get().as_ptr().addr() - text.as_ptr().addr();
        line += text[counted..start].matches('\n').count();
        counted = start;
        let object: Object<'_> = serde_json::from_str(value.get())
            .map_err(|_| format!("has something other than a JSON object on line {line}"))?;
        let mut cells = Vec::new();
        for (name, value) in object {
            let column = columns.insert_full(name).0;
            cells.resize(cells.len().max(column + 1), String::new());
            cells[column] = cell(value);
        }
        grid.header.extend(columns.iter().skip(grid.header.len()).cloned());
        grid.push(line, cells)?;
    }
    Ok(grid)
}

/// Anything but a string stays as it is written, so that `19.90` keeps its zero.
fn cell(value: &RawValue) -> String {
    let text = serde_json::from_str::<Option<String>>(value.get());
    text.map_or_else(|_| value.get().to_owned(), Option::unwrap_or_default)
}
