//! Markdown from a model as HTML that can run nothing and load nothing from afar.

use pulldown_cmark::{CodeBlockKind, CowStr, Event, LinkType, Options, Parser, Tag, TagEnd, html};

/// References and wide tables can make a short text into a long page.
const MAX_GROWTH: usize = 8;
const LONGEST_VERSE: usize = 70;

/// Renders `source`, whose relative links start from the URL `folder`. Raw HTML is shown as text.
pub fn render(source: &str, folder: &str) -> String {
    let options = Options::ENABLE_TABLES
        | Options::ENABLE_STRIKETHROUGH
        | Options::ENABLE_TASKLISTS
        | Options::ENABLE_YAML_STYLE_METADATA_BLOCKS;
    let mut room = source.len() * MAX_GROWTH + 1024;
    // What ends each link and image that is open; one that was dropped leaves only its words.
    let mut ends = Vec::new();
    let events = Parser::new_ext(source, options).into_offset_iter().take_while(|(event, _)| {
        let bytes = match event {
            Event::Start(
                Tag::Link { dest_url, title, .. } | Tag::Image { dest_url, title, .. },
            ) => folder.len() + dest_url.len() + title.len(),
            _ => 2,
        };
        room = room.saturating_sub(bytes);
        room > 0
    });
    let events = events.filter_map(|(event, place)| match event {
        Event::Html(raw) | Event::InlineHtml(raw) => Some(Event::Text(raw)),
        Event::SoftBreak if ends_short_line(&source[..place.start]) => Some(Event::HardBreak),
        Event::Start(Tag::HtmlBlock | Tag::MetadataBlock(_)) => {
            Some(Event::Start(Tag::CodeBlock(CodeBlockKind::Indented)))
        }
        Event::End(TagEnd::HtmlBlock | TagEnd::MetadataBlock(_)) => {
            Some(Event::End(TagEnd::CodeBlock))
        }
        Event::Start(tag @ (Tag::Link { .. } | Tag::Image { .. })) => {
            let tag = made_safe(tag, folder);
            ends.push(tag.as_ref().map(Tag::to_end));
            tag.map(Event::Start)
        }
        Event::End(TagEnd::Link | TagEnd::Image) => ends.pop().flatten().map(Event::End),
        event => Some(event),
    });
    let mut rendered = String::new();
    html::push_html(&mut rendered, events);
    rendered
}

/// A short line was ended on purpose, as in a poem, and a long one by the margin.
fn ends_short_line(before: &str) -> bool {
    before.chars().rev().take_while(|&c| c != '\n').nth(LONGEST_VERSE).is_none()
}

/// A remote image becomes a link, and what is neither relative nor on the web becomes nothing.
fn made_safe<'a>(tag: Tag<'a>, folder: &str) -> Option<Tag<'a>> {
    let is_image = matches!(tag, Tag::Image { .. });
    let (Tag::Link { link_type, dest_url, title, id }
    | Tag::Image { link_type, dest_url, title, id }) = tag
    else {
        return None;
    };
    let lower = dest_url.to_lowercase();
    let is_remote = ["http://", "https://", "mailto:"].iter().any(|it| lower.starts_with(it));
    if is_remote || link_type == LinkType::Email {
        return Some(Tag::Link { link_type, dest_url, title, id });
    }
    if dest_url.contains(':') || dest_url.starts_with(['/', '\\', '#']) {
        return None;
    }
    let dest_url = CowStr::from(format!("{folder}{dest_url}"));
    Some(match is_image {
        true => Tag::Image { link_type, dest_url, title, id },
        false => Tag::Link { link_type, dest_url, title, id },
    })
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use regex::Regex;

    use super::*;

    #[test]
    fn what_could_act_is_only_shown() {
        let source = "[a](JavaScript&#58;x) <b onclick=x> ![b](https://x.test/b) ![c](c.png)";
        assert_eq!(
            render(source, "../"),
            "<p>a &lt;b onclick=x&gt; <a href=\"https://x.test/b\">b</a> \
             <img src=\"../c.png\" alt=\"c\" /></p>\n"
        );
    }

    #[test]
    fn verse_keeps_its_lines_and_wrapped_prose_flows() {
        let long = "word ".repeat(15) + "end";
        assert_eq!(render(&format!("a\n{long}\nb"), "./"), format!("<p>a<br />\n{long}\nb</p>\n"));
    }

    #[test]
    fn references_do_not_multiply_the_text() {
        let source = format!("[a]: https://x.test/{}\n\n{}", "y".repeat(900), "[a] ".repeat(900));
        assert!(render(&source, "./").len() < 10 * source.len());
    }

    proptest! {
        #![proptest_config(crate::seeded_cases(300))]
        #[test]
        fn only_known_elements_and_addresses_come_out(
            source in r#"(\[x\]\(|!\[x\]\(|\)|<|>|script|javascript:|//|"| |\n|```|---\n|&#58;|img src=x)*"#
        ) {
            static ALLOWED: std::sync::LazyLock<Regex> = std::sync::LazyLock::new(|| {
                let plain = r#"</?(p|h\d|pre|code|blockquote|a)>|<[bh]r />|<code class="[^"]*">"#;
                let linked = r#"<(a href|img src)="\./[^"]*"( (alt|title)="[^"]*")*( /)?>"#;
                Regex::new(&format!("{plain}|{linked}")).unwrap()
            });
            let rendered = render(&source, "./");
            prop_assert!(!ALLOWED.replace_all(&rendered, "").contains('<'), "{rendered}");
        }
    }
}
