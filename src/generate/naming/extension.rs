//! Which kind of file a spec asks for when its pattern does not say.

use indexmap::IndexMap;

/// For a spec that names no format: prose.
pub const DEFAULT: &str = "md";

/// Formats that a spec may ask for by name, each with its extension.
const FORMATS: [(&str, &str); 29] = [
    ("html", "html"),
    ("html5", "html"),
    ("webpage", "html"),
    ("website", "html"),
    ("svg", "svg"),
    ("json", "json"),
    ("yaml", "yaml"),
    ("toml", "toml"),
    ("csv", "csv"),
    ("xml", "xml"),
    ("markdown", "md"),
    ("python", "py"),
    ("javascript", "js"),
    ("typescript", "ts"),
    ("tsx", "tsx"),
    ("jsx", "jsx"),
    ("vue", "vue"),
    ("svelte", "svelte"),
    ("css", "css"),
    ("sql", "sql"),
    ("bash", "sh"),
    ("latex", "tex"),
    ("glsl", "glsl"),
    ("golang", "go"),
    ("kotlin", "kt"),
    ("php", "php"),
    ("lua", "lua"),
    ("rust", "rs"),
    ("txt", "txt"),
];

const OTHER_EXTENSIONS: &str = "astro c cc cpp cs dart ex frag gd gif h hs htm ini ipynb j2 java \
    jpeg jpg jsonl less mdx mermaid mid mjs mmd mp3 mp4 pdf pine png ps1 r rb rst scad scala scss \
    sol swift tf tsv typ wav webp wgsl yml zig";

/// Whether a word after a dot is surely an extension, and no field or sentence.
pub fn is_known(extension: &str) -> bool {
    let mut known = FORMATS.iter().map(|(_, known)| *known).chain(OTHER_EXTENSIONS.split(' '));
    known.any(|known| known.eq_ignore_ascii_case(extension))
}

/// The extension of the format that `body` speaks of most. A code sample outweighs a mention.
pub fn asked_for(body: &str) -> &'static str {
    let mut votes = IndexMap::<&str, usize>::new();
    let mut in_fence = false;
    for line in body.lines().map(str::trim) {
        let is_fence = line.starts_with("```") || line.starts_with("~~~");
        in_fence ^= is_fence;
        if in_fence && !is_fence {
            continue;
        }
        let line = line.replace("eb page", "ebpage").replace("anding page", " webpage");
        // What follows "no" or "without" in a sentence is not asked for.
        let is_denial = |word: &&str| {
            ["no", "not", "without", "never", "avoid"].contains(&&*word.to_lowercase())
        };
        let sentences = line
            .split(['.', ';'])
            .map(|sentence| sentence.split(|c: char| !c.is_ascii_alphanumeric()));
        for word in sentences.flat_map(|words| words.take_while(|word| !is_denial(word))) {
            // Lower-case rust is a colour, and a python or a bash may be what a poem is about.
            let is_everyday =
                !is_fence && ["rust", "python", "bash", "latex", "svelte"].contains(&word);
            let format = FORMATS.iter().find(|(format, extension)| {
                format.eq_ignore_ascii_case(word) || is_fence && *extension == word
            });
            if let Some((_, extension)) = format.filter(|_| !is_everyday) {
                *votes.entry(extension).or_default() +=
                    if is_fence && *extension != "sh" { 4 } else { 1 };
            }
        }
    }
    // A page holds its styles, scripts and drawings.
    if votes.contains_key("html") {
        let held: usize = ["css", "js"].iter().filter_map(|part| votes.shift_remove(part)).sum();
        votes["html"] += held;
    }
    votes
        .into_iter()
        .rev()
        .max_by_key(|(_, votes)| *votes)
        .map_or(DEFAULT, |(extension, _)| extension)
}
