//! What kind of thing a spec asks for.

use std::path::Path;

/// The kind of output, which decides the built-in axes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Medium {
    /// A web page or a piece of user interface.
    Page,
    /// A picture, such as SVG or a shader.
    Image,
    /// A program.
    Code,
    /// Records, such as JSON or CSV.
    Data,
    /// Text for people to read.
    Prose,
    /// Anything else.
    Other,
}

impl Medium {
    /// The medium of a file with this extension or, given none, of a directory with these files.
    pub fn of(extension: Option<&str>, required_files: &[String]) -> Self {
        match extension {
            Some(extension) => Self::of_extension(extension),
            // The order of the variants makes a page with a script and a README a page.
            None => (required_files.iter())
                .filter_map(|file| Path::new(file).extension()?.to_str())
                .map(Self::of_extension)
                .min()
                .unwrap_or(Self::Other),
        }
    }

    fn of_extension(extension: &str) -> Self {
        let last = extension.rsplit('.').next().unwrap_or(extension).to_ascii_lowercase();
        let lists = [
            (Self::Page, "html htm xhtml css scss less jsx tsx vue svelte astro qml xaml mjml"),
            (Self::Image, "svg png jpg jpeg gif webp eps ppm glsl frag wgsl pde tikz scad"),
            (Self::Code, "rs py js mjs ts go c h cc cpp cs java kt swift rb php lua sh bash ps1"),
            (Self::Code, "sql hs ml ex erl clj scala zig dart r jl pl nim sol ipynb"),
            (Self::Data, "json jsonl ndjson geojson csv tsv yaml yml toml xml ics"),
            (Self::Prose, "md markdown mdx txt text rst adoc org tex fountain eml srt"),
        ];
        let found = lists.iter().find(|(_, list)| list.split(' ').any(|known| known == last));
        found.map_or(Self::Other, |&(medium, _)| medium)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_file_goes_by_its_extension() {
        assert_eq!(Medium::of(Some(".SVG"), &[]), Medium::Image);
        assert_eq!(Medium::of(Some("stories.tsx"), &[]), Medium::Page);
        assert_eq!(Medium::of(Some("abc"), &[]), Medium::Other);
    }

    #[test]
    fn a_directory_goes_by_its_main_file() {
        let of = |files: &str| Medium::of(None, &Vec::from_iter(files.split(' ').map(Into::into)));
        assert_eq!(of("README.md script.js index.html"), Medium::Page);
        assert_eq!(of("Cargo.toml src/main.rs README.md"), Medium::Code);
        assert_eq!(of("Makefile"), Medium::Other);
    }
}
