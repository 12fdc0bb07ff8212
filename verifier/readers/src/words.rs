//! Looks for phrases in labels, paths and prose, whatever their case and punctuation.
//!
//! A list in `words/` has one row for each language, under its BCP 47 tag. Phrases are in lower case, and a space at either
//! end of one requires a word to end there. A row says that the list knows the language: only then does a phrase that is
//! not found mean that the thing is not there.

use std::collections::BTreeMap;
use std::ops::Range;
use std::sync::OnceLock;

/// No phrase has fewer bytes.
const OPENING: usize = 3;
const SLOTS: usize = 1024;

/// Lower-case words with one space before and after each.
pub(crate) struct Words(String);

/// A list of phrases, which is read when it is first used.
pub(crate) struct Phrases {
    source: &'static str,
    rows: OnceLock<BTreeMap<&'static str, Vec<&'static str>>>,
    index: OnceLock<Index>,
}

/// The phrases by a hash of their opening bytes. A scan looks at a few short labels, so an automaton would take longer
/// to build than all its searches do.
struct Index {
    /// In the order of their slots, and within a slot the longest first.
    phrases: Vec<&'static str>,
    /// Where each slot's phrases start, and where the last slot's end.
    starts: Vec<u16>,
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
        list.find_in(&self.0).is_some()
    }

    /// The first phrase of the list that it holds.
    pub fn find(&self, list: &Phrases) -> Option<&str> {
        Some(self.0[list.find_in(&self.0)?].trim())
    }

    /// Whether it is one phrase of the list, and nothing else.
    pub fn are(&self, list: &Phrases) -> bool {
        list.find_in(&self.0).is_some_and(|found| found.len() == self.0.len())
    }

    /// The words before the first phrase of the list.
    pub fn before(&self, list: &Phrases) -> Self {
        Self::of(&self.0[..list.find_in(&self.0).map_or(self.0.len(), |found| found.start)])
    }

    /// The same words, with every phrase of the list removed.
    pub fn without(&self, list: &Phrases) -> Self {
        let (mut rest, mut from) = (String::new(), 0);
        // Two phrases in a row share the space between them.
        while let Some(found) = list.find_in(&self.0[from..]) {
            rest.push_str(&self.0[from..from + found.start]);
            rest.push(' ');
            from += found.end - usize::from(self.0[..from + found.end].ends_with(' '));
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
        Self { source, rows: OnceLock::new(), index: OnceLock::new() }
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

    /// Where the first phrase is. Of two that start at one place, the longer counts.
    fn find_in(&self, text: &str) -> Option<Range<usize>> {
        let Index { phrases, starts } = self.index.get_or_init(|| Index::of(self.all().collect()));
        text.as_bytes().windows(OPENING).map(slot).enumerate().find_map(|(at, slot)| {
            let mut likely = phrases[starts[slot].into()..starts[slot + 1].into()].iter();
            likely
                .find(|phrase| text.as_bytes()[at..].starts_with(phrase.as_bytes()))
                .map(|phrase| at..at + phrase.len())
        })
    }
}

impl Index {
    fn of(mut phrases: Vec<&'static str>) -> Self {
        phrases.sort_unstable_by_key(|phrase| (slot(phrase.as_bytes()), usize::MAX - phrase.len()));
        let mut starts = vec![0; SLOTS + 1];
        phrases.iter().for_each(|phrase| starts[slot(phrase.as_bytes()) + 1] += 1);
        (0..SLOTS).for_each(|slot| starts[slot + 1] += starts[slot]);
        Self { phrases, starts }
    }
}

fn slot(text: &[u8]) -> usize {
    text.iter().take(OPENING).fold(0, |hash, byte| hash * 31 + usize::from(*byte)) % SLOTS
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
                    assert!(phrase.len() >= OPENING, "{path:?} {phrase}");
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
