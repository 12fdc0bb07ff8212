//! What one address of a site should serve, and whether it does.

use std::collections::BTreeMap;

use quick_xml::events::Event;
use sealgrade_log::Digest;
use sealgrade_verifier::release::layout;
use serde::de::IgnoredAny;

use crate::publish::mirror::{MirrorError, Site};
use crate::publish::site::GENERATOR;

const DIFFERS: &str = "it does not match the log";
/// How much is read of a file that should not be there. Every twin, proof and badge is shorter.
const MAX_UNEXPECTED: u64 = layout::MAX_TWIN;

pub(super) struct Expected {
    pub path: String,
    /// Its size and digest. `None` for a file that must not be there.
    pub content: Option<(u64, Digest)>,
    /// Whether it differs between versions.
    pub is_page: bool,
}

impl Expected {
    pub fn with(path: String, content: Option<&[u8]>, is_page: bool) -> Self {
        Self { path, content: content.map(|bytes| (bytes.len() as u64, Digest::of(bytes))), is_page }
    }

    /// What is wrong with the live file, if anything. A host that fails to answer is an error, and no mismatch. Some hosts
    /// answer for any missing file with the front page or `404.html`, whose digests are `fallbacks`.
    pub async fn compare(&self, site: &Site, fallbacks: &[Digest]) -> Result<Option<&'static str>, MirrorError> {
        let limit = self.content.map_or(MAX_UNEXPECTED, |(size, _)| size);
        let live = match site.download(&self.path, limit, || Ok(Vec::new())).await {
            // It is empty, or too long.
            Err(MirrorError::BadFile { .. }) => return Ok(self.content.map(|_| DIFFERS)),
            // Some hosts answer so for a missing file.
            Err(MirrorError::Status { status: 403, .. }) => None,
            live => live?,
        };
        Ok(match (self.content, live) {
            (Some((_, digest)), Some(live)) => (Digest::of(&live) != digest).then_some(DIFFERS),
            (Some(_), None) => (!self.path.is_empty()).then_some("the file is missing"),
            (None, Some(live)) if !fallbacks.contains(&Digest::of(&live)) && is_of_its_kind(&self.path, &live) => {
                Some("the log produces no such file")
            }
            (None, _) => None,
        })
    }
}

/// Whether this would pass for a file at that path, and is not just the host's way of saying that there is none.
fn is_of_its_kind(path: &str, content: &[u8]) -> bool {
    let (text, _, is_binary) = encoding_rs::UTF_8.decode(content);
    match path.rsplit_once('.').map_or("", |(_, ending)| ending) {
        // A browser shows any kind of image, whatever its name.
        "svg" => is_binary || has_an_svg_root(&text),
        "json" => serde_json::from_str::<BTreeMap<String, IgnoredAny>>(&text).is_ok_and(|members| {
            ["format", "letter", "steps", "scorecards"].iter().any(|name| members.contains_key(*name))
        }),
        "toml" => text.parse::<toml::Table>().is_ok_and(|listing| listing.contains_key("slug")),
        _ => text.contains(GENERATOR) || text.contains(" · sealgrade</title>"),
    }
}

fn has_an_svg_root(text: &str) -> bool {
    let mut reader = quick_xml::Reader::from_str(text);
    loop {
        match reader.read_event() {
            Ok(Event::Start(root) | Event::Empty(root)) => return root.local_name().into_inner() == "svg",
            Ok(Event::Eof) | Err(_) => return false,
            Ok(_) => {}
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_file_is_known_by_parsing_it_and_not_by_its_spelling() {
        let cases: [(&str, &[u8], bool); 10] = [
            ("a.svg", b"<?xml version='1.0'?><!--<html--><s:svg xmlns:s='x'/>", true),
            ("a.svg", b"<!DOCTYPE html><svg></svg>", true),
            ("a.svg", b"\x89PNG\r\n", true),
            ("a.svg", b"<!doctype html><html><svg></svg>Not found", false),
            ("a.svg", b"Not found", false),
            ("a.json", br#" {"\u006cetter":"A+"}"#, true),
            ("a.json", br#"{"error":"no letter here"}"#, false),
            ("a.toml", b"slug = 'a'", true),
            ("a.html", "<title>Acme: scorecards · sealgrade</title>".as_bytes(), true),
            ("a.html", b"<title>Not found</title>", false),
        ];
        for (path, content, is_one) in cases {
            assert_eq!(is_of_its_kind(path, content), is_one, "{}", String::from_utf8_lossy(content));
        }
    }
}
