//! The gallery: one page that holds its styles, its script and a folder's data.
//!
//! This side reads the folder into JSON, within a budget. The script in `page/` draws it, and
//! makes markup of nothing but the Markdown that `markdown` has rendered.

mod entry;
mod files;
mod markdown;
mod shelf;

use std::fs::File;
use std::io::Read;
use std::path::Path;

pub use shelf::{Shelf, Way};

/// Lets a page that is shut in a sandbox go on as if it had storage and the window to itself.
pub const SHIM: &str = include_str!("page/shim.js");

const TEMPLATE: &str = include_str!("page/index.html");
const SIGNATURE: &[u8] = br#"<!doctype html><meta name="generator" content="infinite gallery">"#;
const STYLES: &str = concat!(
    include_str!("page/base.css"),
    include_str!("page/cards.css"),
    include_str!("page/text.css"),
    include_str!("page/viewer.css"),
);
const SCRIPT: &str = concat!(
    include_str!("page/state.js"),
    include_str!("page/text.js"),
    include_str!("page/frame.js"),
    include_str!("page/preview.js"),
    include_str!("page/card.js"),
    include_str!("page/viewer.js"),
    include_str!("page/filter.js"),
    include_str!("page/grid.js"),
    include_str!("page/server.js"),
    include_str!("page/main.js"),
);

/// The page around `data`, which a [`Shelf`] has read. Its script bears `nonce`.
pub fn page(data: &str, nonce: &str) -> String {
    // With no `<` in it, nothing in the data can end its element.
    let data = data.replace('<', r"\u003c");
    let shim = serde_json::Value::from(SHIM).to_string().replace('<', r"\u003c");
    let head = TEMPLATE.replace("<style></style>", &format!("<style>{STYLES}</style>"));
    format!(
        "{head}<script type=\"application/json\" id=\"data\">{data}</script>\n\
         <script type=\"application/json\" id=\"shim\">{shim}</script>\n\
         <script type=\"module\" nonce=\"{nonce}\">{SCRIPT}</script>\n"
    )
}

/// Whether `path` is a page that [`page`] gave.
pub fn is_gallery(path: &Path) -> bool {
    let mut start = [0; SIGNATURE.len()];
    path.symlink_metadata().is_ok_and(|found| found.is_file())
        && File::open(path).and_then(|mut file| file.read_exact(&mut start)).is_ok()
        && start == SIGNATURE
}
