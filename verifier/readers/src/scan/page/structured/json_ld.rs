//! A page's blocks of JSON-LD. A slip of syntax fails the one check on syntax: the block is mended for all the others.

use sealgrade_log::text::clip;
use sealgrade_model::json::Json;
use sealgrade_model::reading::scan::page::JsonLd;

use crate::html::{Document, Element};
use crate::scan::syntax;

const MEDIA_TYPE: &str = "application/ld+json";
/// What some systems put around every script, to keep it from browsers and XML parsers that are long gone.
const WRAPPING: [&str; 7] = ["<![CDATA[", "]]>", "<!--", "-->", "/*", "*/", "//"];
/// Blocks past this many bytes in all are not read.
const MAX_SOURCE: usize = 1 << 20;

pub(super) fn read(document: &Document) -> (JsonLd, Vec<Json>) {
    let is_json_ld = |script: &Element| clip(script.value("type"), MEDIA_TYPE.len()).eq_ignore_ascii_case(MEDIA_TYPE);
    let (mut tally, mut blocks, mut room) = (JsonLd::default(), Vec::new(), MAX_SOURCE);
    let sources = document.named("script").filter(is_json_ld).map(|script| unwrapped(script.content()));
    for source in sources.filter(|source| !source.is_empty()) {
        let Some(left) = room.checked_sub(source.len().max(64)) else {
            tally.is_partial = true;
            continue;
        };
        room = left;
        if let Some(block) = Json::parse(source) {
            tally.parsed += 1;
            blocks.push(block);
        } else if let Some(place) = syntax::fault_in_json(source) {
            let block = Json::parse(&mended(source));
            tally.malformed += 1;
            tally.unread += u32::from(block.is_none());
            tally.fault.get_or_insert(place);
            blocks.extend(block);
        } else {
            // It is JSON, but a bare value or too deep to read.
            tally.is_partial |= source.starts_with(['{', '[']);
        }
    }
    (tally, blocks)
}

fn unwrapped(mut source: &str) -> &str {
    while let Some(rest) = WRAPPING.iter().find_map(|mark| source.strip_prefix(mark).or(source.strip_suffix(mark))) {
        source = rest.trim();
    }
    source
}

/// Undoes the usual slips of a template: raw line breaks in a string, comments, stray commas and semicolons, escaped
/// quotation marks, and several objects in one block. The result is a list.
fn mended(source: &str) -> String {
    let source = if source.contains('"') { source.into() } else { source.replace("&quot;", "\"") };
    let (mut mended, mut rest, mut is_in_string) = (String::from("["), source.chars(), false);
    while let Some(next) = rest.next() {
        match next {
            '\\' if is_in_string => match rest.next() {
                Some(escaped @ ('"' | '\\' | '/' | 'n' | 'u')) => mended.extend(['\\', escaped]),
                _ => mended.push(' '),
            },
            '"' => {
                is_in_string = !is_in_string;
                mended.push(next);
            }
            _ if is_in_string => mended.push(if next.is_control() { ' ' } else { next }),
            '/' => {
                let end = if rest.as_str().starts_with('*') { "*/" } else { "\n" };
                rest = rest.as_str().split_once(end).map_or("", |(_, after)| after).chars();
            }
            ',' if mended.ends_with([',', '[', '{']) => {}
            '}' | ']' => {
                mended.truncate(mended.trim_end_matches(',').len());
                mended.push(next);
            }
            '{' if mended.ends_with('}') => mended.push_str(",{"),
            _ if next == ';' || next.is_whitespace() => {}
            _ => mended.push(next),
        }
    }
    mended.trim_end_matches(',').to_owned() + "]"
}
