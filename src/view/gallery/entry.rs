//! One variant as the page's script gets it. `page/state.js` has the same types.

use std::path::{Path, PathBuf};

use base64::prelude::{BASE64_STANDARD, Engine};
use serde::Serialize;

use super::files::{Contents, Kind, Need, Part};
use super::{Way, markdown};
use crate::browser::{media_type, url_path};
use crate::gate::thumbnail;
use crate::generate::{Mark, Variant};
use crate::store::StateFolder;
use crate::types::{Usd, first_bytes};

const MOST_CELLS: usize = 12;
const MAX_VALUE_BYTES: usize = 240;
/// Of the source of a page that does not fit, since few will read it.
const GLIMPSE_BYTES: usize = 1000;
/// What it takes to list a file, beside its path.
const LISTING_BYTES: usize = 60;

/// How much of a variant's text goes into the page.
#[derive(Clone, Copy)]
pub struct Allowance {
    pub bytes: usize,
    /// What is embedded does not count.
    pub need: Need,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Entry<'a> {
    name: &'a str,
    number: Option<u64>,
    title: Option<&'a str>,
    direction: Vec<(&'a str, &'a str)>,
    row: Vec<(&'a str, &'a str)>,
    wave: Option<u64>,
    cost: Option<Usd>,
    score: Option<u8>,
    agent: Option<&'a str>,
    mark: Option<Mark>,
    parents: &'a [String],
    near: Vec<(&'a str, u8)>,
    bytes: u64,
    thumbnail: Option<String>,
    needs_server: bool,
    files: Vec<Shown>,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct Shown {
    path: String,
    url: String,
    kind: Kind,
    text: Option<String>,
    html: Option<String>,
    is_cut: bool,
    #[serde(skip_serializing_if = "Option::is_none")]
    media_type: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    base64: Option<String>,
}

impl<'a> Entry<'a> {
    /// `near` names its neighbours, each with the percentage that they have in common.
    pub fn new(
        variant: &'a Variant,
        contents: &Contents,
        near: Vec<(&'a str, u8)>,
        allowance: Allowance,
        folder: &StateFolder,
        way: Way<'_>,
    ) -> Self {
        let base = match way {
            Way::Disk(base) => base.to_owned(),
            Way::Server(base_of) => base_of(&variant.name),
        };
        let is_pictured = contents.is_complete && folder.thumbnails().is_dir();
        let picture = is_pictured.then(|| thumbnail(folder, &variant.name, &variant.path));
        let picture = picture.filter(|path| path.is_file()).and_then(|path| match way {
            Way::Disk(_) => Some(url_path(path.strip_prefix(folder.parent()).ok()?)),
            Way::Server(_) => Some(format!(
                "{}?thumbnail={}",
                url_path(variant.name.as_ref()),
                path.file_stem()?.display()
            )),
        });
        let cells = variant.row.iter().flat_map(|row| &row.cells);
        Self {
            name: &variant.name,
            number: variant.number,
            title: variant.title.as_deref(),
            direction: shortened(variant.direction.iter().flat_map(|direction| direction.iter())),
            row: shortened(cells.map(|(column, cell)| (column.as_str(), cell.as_str()))),
            wave: variant.wave,
            cost: variant.cost,
            score: variant.score,
            agent: variant.agent.as_deref(),
            mark: variant.mark,
            parents: &variant.parents,
            near,
            bytes: contents.bytes(),
            thumbnail: picture.map(|url| format!("{base}{url}")),
            needs_server: allowance.need == Need::Server,
            files: shown(variant, contents, &base, allowance),
        }
    }
}

fn shortened<'a>(pairs: impl Iterator<Item = (&'a str, &'a str)>) -> Vec<(&'a str, &'a str)> {
    let short = |text| first_bytes(text, MAX_VALUE_BYTES);
    pairs.take(MOST_CELLS).map(|(name, value)| (short(name), short(value))).collect()
}

/// As many files as the allowance holds. Each leaves half of what remains to those after it.
fn shown(variant: &Variant, contents: &Contents, base: &str, allowance: Allowance) -> Vec<Shown> {
    let (mut files, mut room) = (Vec::new(), allowance.bytes);
    for (place, part) in contents.parts.iter().enumerate() {
        let inner = part.path.strip_prefix(&variant.path).unwrap_or(&part.path);
        let path: PathBuf = Path::new(&variant.name).iter().chain(inner).collect();
        let url = format!("{base}{}", url_path(&path));
        if matches!(allowance.need, Need::Embedding(_)) && part.is_embeddable() {
            files.push(Shown::whole(part, &path, url));
        } else if room > 0 {
            let is_last = place + 1 == contents.parts.len();
            let file = Shown::new(part, &path, url, if is_last { room } else { room.div_ceil(2) });
            let used = file.text.as_ref().map_or(0, String::len) + file.url.len() + LISTING_BYTES;
            room = room.saturating_sub(used);
            files.push(file);
        }
    }
    files
}

impl Shown {
    fn new(part: &Part, path: &Path, url: String, limit: usize) -> Self {
        let is_drawn = matches!(part.kind, Kind::Page | Kind::Svg);
        let limit =
            if is_drawn && part.bytes > limit as u64 { limit.min(GLIMPSE_BYTES) } else { limit };
        let text = (part.kind != Kind::Image).then(|| part.text(limit)).flatten();
        let folder = &url[..url.rfind('/').map_or(0, |slash| slash + 1)];
        let source = text.as_deref().filter(|_| part.kind == Kind::Markdown);
        Self {
            path: path.to_string_lossy().into_owned(),
            kind: part.kind,
            html: source.map(|source| markdown::render(source, folder)),
            is_cut: text.is_some() && part.bytes > limit as u64,
            text,
            url,
            media_type: None,
            base64: None,
        }
    }

    fn whole(part: &Part, path: &Path, url: String) -> Self {
        let shown = Self::new(part, path, url, part.bytes as usize);
        let binary = shown.text.is_none().then(|| part.start(part.bytes as usize)).flatten();
        let base64 = binary.map(|bytes| BASE64_STANDARD.encode(bytes));
        Self { media_type: Some(media_type(path)), base64, ..shown }
    }
}
