//! Looks for phrases in labels, paths and prose, whatever their case and punctuation.
//!
//! A list in `words/` has one row for each language, under its BCP 47 tag. Phrases are in lower case, and a space at either
//! end of one requires a word to end there. A row says that the list knows the language: only then does a phrase that is
//! not found mean that the thing is not there.

use std::collections::BTreeMap;
use std::sync::OnceLock;

use aho_corasick::{AhoCorasick, AhoCorasickKind, MatchKind};

/// Lower-case words with one space before and after each.
pub(crate) struct Words(String);

/// A list of phrases, which is read when it is first used.
pub(crate) struct Phrases {
    source: &'static str,
    rows: OnceLock<BTreeMap<&'static str, Vec<&'static str>>>,
    searcher: OnceLock<Option<AhoCorasick>>,
}

impl Words {
    pub fn of(text: &str) -> Self {
        Self::of_all([text])
    }

    pub fn of_all<'t>(texts: impl IntoIterator<Item = &'t str>) -> Self {
        let mut words = String::from(" ");
        for text in texts {
            words.reserve(text.len() + 1);
            for word in text.split(|c: char| !c.is_alphanumeric()).filter(|word| !word.is_empty()) {
                if word.is_ascii() {
                    words.extend(word.bytes().map(|byte| char::from(byte.to_ascii_lowercase())));
                } else {
                    // Turkish İ would become an i and a combining dot.
                    words.extend(word.chars().filter_map(|c| c.to_lowercase().next()));
                }
                words.push(' ');
            }
        }
        Self(words)
    }

    pub fn count(&self) -> usize {
        self.0.bytes().filter(|byte| *byte == b' ').count() - 1
    }

    /// Whether it holds a phrase of the list, in any language.
    pub fn have(&self, list: &Phrases) -> bool {
        list.searcher().is_some_and(|searcher| searcher.is_match(&self.0))
    }

    /// The first phrase of the list that it holds.
    pub fn find(&self, list: &Phrases) -> Option<&str> {
        Some(self.0[list.searcher()?.find(&self.0)?.range()].trim())
    }

    /// The same words, with every phrase of the list removed.
    pub fn without(&self, list: &Phrases) -> Self {
        let (mut rest, mut from) = (String::new(), 0);
        // Two phrases in a row share the space between them.
        while let Some(found) = list.searcher().and_then(|searcher| searcher.find(&self.0[from..])) {
            rest.push_str(&self.0[from..from + found.start()]);
            rest.push(' ');
            from += found.end() - usize::from(self.0[..from + found.end()].ends_with(' '));
        }
        Self::of_all([&rest, &self.0[from..]])
    }

    /// Whether it holds one of these pieces of markup or of a URL, which belong to no language.
    pub fn hold(&self, pieces: &[&str]) -> bool {
        holds_any(&self.0, pieces)
    }

    pub fn each(&self) -> impl Iterator<Item = &str> {
        self.0.split_ascii_whitespace()
    }
}

impl Phrases {
    pub const fn new(source: &'static str) -> Self {
        Self { source, rows: OnceLock::new(), searcher: OnceLock::new() }
    }

    pub fn knows(&self, language: &str) -> bool {
        self.rows().contains_key(language)
    }

    pub fn rows(&self) -> &BTreeMap<&'static str, Vec<&'static str>> {
        self.rows.get_or_init(|| serde_json::from_str(self.source).unwrap_or_default())
    }

    pub fn all(&self) -> impl Iterator<Item = &'static str> {
        self.rows().values().flatten().copied()
    }

    fn searcher(&self) -> Option<&AhoCorasick> {
        // This kind is the quickest to build, and most texts are a few words long.
        let build = || {
            let mut builder = AhoCorasick::builder();
            builder.kind(Some(AhoCorasickKind::NoncontiguousNFA)).match_kind(MatchKind::LeftmostLongest);
            builder.prefilter(false).dense_depth(1).build(self.all()).ok()
        };
        self.searcher.get_or_init(build).as_ref()
    }
}

/// Whether a text contains one of these substrings. The match is case-sensitive.
pub(crate) fn holds_any(text: &str, parts: &[&str]) -> bool {
    parts.iter().any(|part| text.contains(part))
}

#[cfg(test)]
mod tests {
    use std::fs;

    use super::*;

    #[test]
    fn every_list_has_a_language_for_each_row_and_phrases_that_can_match() {
        let root = std::path::Path::new(env!("CARGO_MANIFEST_DIR")).join("words");
        let files =
            ["page", "shop", "flow"].map(|folder| fs::read_dir(root.join(folder)).unwrap()).into_iter().flatten();
        for path in files.map(|file| file.unwrap().path()) {
            let rows: BTreeMap<String, Vec<String>> = serde_json::from_slice(&fs::read(&path).unwrap()).unwrap();
            assert!(rows.contains_key("en"), "{path:?}");
            for (language, phrases) in rows {
                assert!((2..=3).contains(&language.len()) && !phrases.is_empty(), "{path:?} {language}");
                for phrase in phrases {
                    assert_eq!(Words::of(&phrase).0.trim(), phrase.trim(), "{path:?}");
                    assert!(!phrase.trim().is_empty(), "{path:?}");
                }
            }
        }
    }

    #[test]
    fn phrases_are_found_and_removed_by_whole_words() {
        let list = Phrases::new(r#"{"en": [" not in stock ", " sold "], "tr": [" gizlilik"], "ja": ["品切れ"]}"#);
        let left = |text| Words::of(text).without(&list).0;
        assert_eq!(left("Sold, SOLD: not in stock; unsold 品切れ中"), " unsold 中 ");
        assert_eq!(Words::of("GİZLİLİK Politikası").find(&list), Some("gizlilik"));
        assert!(list.knows("tr") && !list.knows("de"));
    }
}
