//! Reads text files, such as `llms.txt`. A "not found" message does not count as a file, whatever its status.

use sealgrade_model::edition::{Change, Edition};
use sealgrade_model::reading::scan::file::Text;

use crate::links;

/// How many lines are counted, and searched for a description.
const MAX_LINES: usize = 200;
/// A longer first line is prose, which may well use the words of [`MISSING`].
const MAX_NOTICE: usize = 160;
const MISSING: &[&str] = word_list!("file/missing");
const WORDS_IN_PROSE: usize = 3;
/// A line with a link and fewer words than this is only a label for the link.
const WORDS_BESIDE_A_LINK: usize = 8;
/// Chinese and Japanese are written without spaces.
const FIRST_UNSPACED: char = '\u{2e80}';

pub(super) fn read(edition: Edition, text: &str) -> Option<Text> {
    let text = text.trim_start_matches('\u{feff}');
    let lines = text.split(['\n', '\r']).map(str::trim).filter(|line| !line.is_empty());
    let lines: Vec<_> = lines.take(MAX_LINES).collect();
    let first = lines.first()?;
    (!says_missing(first) && !first.starts_with('{')).then(|| Text {
        describes: lines.iter().any(|line| describes(edition, line)),
        has_links: holds_a_link(edition, text),
        is_url_list: edition.has(Change::StandardPlaces) && lines.iter().all(|line| is_a_url(line)),
        lines: lines.len() as u8,
    })
}

fn is_a_url(line: &str) -> bool {
    (line.starts_with("https://") || line.starts_with("http://")) && !line.contains(char::is_whitespace)
}

fn says_missing(line: &str) -> bool {
    let words = || line.trim_matches(['#', ' ', '"', '.']).to_lowercase();
    line.len() <= MAX_NOTICE && {
        let words = words();
        matches!(&*words, "404" | "error 404" | "null") || MISSING.iter().any(|notice| words.contains(notice))
    }
}

fn describes(edition: Edition, line: &str) -> bool {
    let unspaced = line.chars().filter(|next| *next >= FIRST_UNSPACED && next.is_alphabetic()).count();
    let words = line.split_whitespace().filter(|word| word.contains(char::is_alphabetic)).count() + unspaced / 2;
    let is_item = ["- ", "* ", "+ ", "["].iter().any(|mark| line.starts_with(mark)) || line.contains(". [");
    match line {
        _ if line.starts_with('#') || line.starts_with("<!--") => false,
        _ if holds_a_link(edition, line) => !is_item && words >= WORDS_BESIDE_A_LINK,
        _ => words >= if line.starts_with('>') { 1 } else { WORDS_IN_PROSE },
    }
}

fn holds_a_link(edition: Edition, text: &str) -> bool {
    // Skip `[Note]: see below`, which only looks like a link definition, and `[top](#top)`, which stays on the page.
    links::in_text(edition, text).any(|link| link.target.contains(['/', '.']) && !link.target.starts_with('#'))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_description_is_a_summary_or_prose_and_a_link_may_be_bare_or_relative() {
        let cases = [
            ("# Acme", false, false),
            ("\u{feff}# Acme mail for robots", false, false),
            ("# Acme\r> Email.\r", true, false),
            ("# Acme\nAcme sends email.\n- [Docs](/docs)", true, true),
            ("# Acme\n- [Docs](docs.md): all that there is to know about sending it", false, true),
            ("# Acme\nDocs are at https://a.example/docs", false, true),
            ("# Acme\n[Note]: none\n[top](#top)", false, false),
            ("# 会社\n電子メールを送るサービス", true, false),
            ("# 404 Media\n> News.", true, false),
        ];
        for (text, describes, has_links) in cases {
            assert_eq!(
                read(Edition::CURRENT, text).map(|read| (read.describes, read.has_links)),
                Some((describes, has_links)),
                "{text}"
            );
        }
    }

    #[test]
    fn a_notice_that_there_is_no_file_is_no_file() {
        let cases = ["Not Found", "404", "# Page not found\n\nSee [the index](/a.md).", "Cannot GET /x", " \n", "{\"a"];
        for text in cases {
            assert_eq!(read(Edition::CURRENT, text), None, "{text}");
        }
    }
}
