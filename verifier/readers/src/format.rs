//! Detects a body's format. Its bytes take priority over its `Content-Type`, because servers mislabel JSON, HTML and
//! event streams alike.

use sealgrade_log::text::clip;
use sealgrade_model::reading::format::Format;

use crate::events;

/// How much of a body's start is looked at.
const SNIFFED: usize = 2048;
/// Tags that only an HTML page starts with.
const PAGE_TAGS: [&str; 7] = ["!doctype html", "html", "head", "body", "script", "meta", "link"];
/// Tags that an HTML page may start with, but so may markdown or XML.
const FRAGMENT_TAGS: [&str; 11] = ["title", "h1", "h2", "div", "p", "pre", "center", "style", "table", "iframe", "br"];

/// The format of a body that did not parse as JSON.
pub fn of(text: &str, media_type: &str, status: u16) -> Format {
    let labelled_html = matches!(media_type, "text/html" | "application/xhtml+xml");
    let start = clip(text.trim_start(), SNIFFED).to_ascii_lowercase();
    if start.is_empty() {
        // Frameworks label even "no content" as HTML.
        return if labelled_html && !matches!(status, 201 | 202 | 204) { Format::Html } else { Format::Empty };
    }
    let markup = after_preamble(&start);
    let labelled_otherwise = ["markdown", "xml", "text/plain"].iter().any(|label| media_type.contains(label));
    if opens_with(markup, &PAGE_TAGS) || (opens_with(markup, &FRAGMENT_TAGS) && !labelled_otherwise) {
        Format::Html
    } else if start.starts_with("<?xml") {
        Format::Xml
    } else if labelled_html {
        Format::Html
    } else if events::opens(&start) && (media_type == "text/event-stream" || start.contains("data:")) {
        Format::Events
    } else if markup.starts_with('<') && !media_type.contains("markdown") && !opens_with(markup, &FRAGMENT_TAGS) {
        Format::Xml
    } else if start.contains('\0') {
        Format::Binary
    } else {
        Format::Text
    }
}

/// Skips an XML declaration and comments.
fn after_preamble(mut text: &str) -> &str {
    loop {
        let skip = |open, close| text.strip_prefix(open).and_then(|rest: &str| rest.split_once(close));
        match skip("<!--", "-->").or_else(|| skip("<?", "?>")) {
            Some((_, rest)) => text = rest.trim_start(),
            None => return text,
        }
    }
}

fn opens_with(markup: &str, tags: &[&str]) -> bool {
    let Some(markup) = markup.strip_prefix('<') else { return false };
    let mut after_names = tags.iter().filter_map(|tag| markup.strip_prefix(tag));
    after_names.any(|rest| rest.starts_with(|next: char| next.is_whitespace() || next == '>' || next == '/'))
}

#[cfg(test)]
mod tests {
    use sealgrade_model::reading::format::Format::*;

    use super::*;

    #[test]
    fn html_is_told_by_its_type_or_its_first_bytes() {
        let cases = [
            ("Forbidden", "text/html", 403, Html),
            ("\n <!DOCTYPE HTML><p>", "application/json", 200, Html),
            ("<!-- built -->\n<html lang=en>", "text/markdown", 200, Html),
            ("<?xml version=\"1.0\"?>\n<!DOCTYPE html PUBLIC>", "application/xml", 200, Html),
            ("<h1>Not Found</h1>", "", 404, Html),
            ("<div align=center>\n\n# Acme", "text/markdown", 200, Text),
            ("<!-- generated -->\n# Acme", "text/plain", 200, Text),
            ("<?xml version=\"1.0\"?><Error/>", "text/html", 403, Xml),
            ("<header><code>1</code></header>", "", 400, Xml),
            ("event: message\ndata: {}", "application/json", 200, Events),
            ("id: 7\nname: x", "application/yaml", 200, Text),
            ("", "text/html", 204, Empty),
            ("", "text/html", 403, Html),
            ("\u{1}\0\0", "", 200, Binary),
        ];
        for (text, media_type, status, format) in cases {
            assert_eq!(of(text, media_type, status), format, "{text:?} as {media_type}");
        }
    }
}
