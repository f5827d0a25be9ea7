//! Whether a page was cut off. Every string is HTML to a browser, so no parser would say.

/// Their content is not markup, and runs to their own end tag.
const RAW_TEXT: [&str; 4] = ["script", "style", "textarea", "title"];
/// Containers whose end tag may not be left out, so one still open means a missing end.
const CONTAINERS: [&str; 12] = [
    "div", "section", "article", "main", "aside", "nav", "header", "footer", "form", "table", "ul",
    "svg",
];

/// Passes a whole page or a whole fragment.
pub fn verify(text: &str) -> Result<(), String> {
    let text = text.to_ascii_lowercase();
    let mut rest = text.as_str();
    let (mut tags, mut open_containers, mut page_open, mut page_closed) = (0, 0, false, false);
    while let Some((_, after)) = rest.split_once('<') {
        if let Some(comment) = after.strip_prefix("!--") {
            rest = comment.split_once("-->").ok_or("it ends inside a comment")?.1;
            continue;
        }
        let (closes, tag) = after.strip_prefix('/').map_or((false, after), |tag| (true, tag));
        if !tag.starts_with(|c: char| c.is_ascii_alphabetic()) {
            rest = after;
            continue;
        }
        let name = tag
            .split(|c: char| c.is_ascii_whitespace() || c == '>' || c == '/')
            .next()
            .unwrap_or(tag);
        let end = end_of_tag(tag).ok_or("it ends inside a tag")?;
        let is_empty = tag[..end].ends_with('/');
        rest = &tag[end + 1..];
        tags += 1;
        match name {
            "html" | "body" if closes => page_closed = true,
            "html" | "body" => page_open = true,
            _ if is_empty => {}
            _ if CONTAINERS.contains(&name) => open_containers += if closes { -1 } else { 1 },
            _ if RAW_TEXT.contains(&name) && !closes => {
                rest = &rest[rest
                    .find(&format!("</{name}"))
                    .ok_or(format!("it ends inside <{name}>"))?..];
            }
            _ => {}
        }
    }
    match (tags, page_closed) {
        (0, _) => Err("it holds no markup".to_owned()),
        (_, false) if page_open => Err("it ends before </body> or </html>".to_owned()),
        (_, false) if open_containers > 0 => Err("it ends with elements still open".to_owned()),
        _ => Ok(()),
    }
}

/// The offset of the `>` that ends a tag. Quotes count only where they begin an attribute's value.
fn end_of_tag(tag: &str) -> Option<usize> {
    let mut at = 0;
    loop {
        at += tag[at..].find(['>', '='])?;
        if tag[at..].starts_with('>') {
            return Some(at);
        }
        let value = tag[at + 1..].trim_ascii_start();
        at = tag.len() - value.len();
        if let Some(quote) = value.chars().next().filter(|c| matches!(c, '"' | '\'')) {
            at += value[1..].find(quote)? + 2;
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const PAGE: &str = "<!DOCTYPE html><HTML lang=en><head><title>a < b é</title></head><body>\
        <!-- </body> --><p title='x > y'>it's 1 <2<br/><script>let s = '</body></html><div>';</script>\
        <svg><title/></svg></body>";

    #[test]
    fn whole_pages_and_fragments_pass() {
        for text in [
            PAGE,
            "<div><p>one<p>two</div>",
            "<!doctype html><title>t</title><p>Hello",
            "<x-card a=b/>",
        ] {
            assert_eq!(verify(text), Ok(()), "{text}");
        }
    }

    #[test]
    fn a_page_cut_anywhere_fails() {
        for (end, _) in PAGE.char_indices() {
            assert!(verify(&PAGE[..end]).is_err(), "{}", &PAGE[..end]);
        }
    }

    #[test]
    fn prose_and_open_fragments_fail() {
        for text in ["I cannot help with that.", "<section><div>one</div><div>tw"] {
            assert!(verify(text).is_err(), "{text}");
        }
    }
}
