//! The language of a page. A check that rests on words may conclude from their absence only in a language that it knows.
//! Templates often declare English whatever they hold, so the text must bear the declaration out.

use std::collections::HashMap;

use sealgrade_log::text::clip;
use sealgrade_model::headers::{Header, Headers};

use crate::html::Document;
use crate::words::{Phrases, Words};

static COMMON_WORDS: Phrases = phrases!("page/common-words");
/// How many bytes of text are looked at.
const SAMPLE: usize = 800;
/// A shorter line is a label, which has few of a language's common words.
const SENTENCE: usize = 48;
/// In prose, at least one word in this many is a common one.
const WORDS_PER_COMMON_WORD: usize = 10;
/// A text with fewer words says little about its language.
const FEW_WORDS: usize = 12;

#[derive(Default)]
pub(super) struct Language {
    declared: Option<String>,
    /// That of the text. `None` if it is none that is known here.
    written: Option<String>,
}

impl Language {
    pub fn of(document: &Document, headers: &Headers) -> Self {
        let on_root = document.named("html").take(1).flat_map(|html| [html.value("lang"), html.value("xml:lang")]);
        let mut stated = on_root.chain(document.meta("content-language")).chain(headers.first(Header::ContentLanguage));
        let declared = stated.find_map(primary_tag);
        Self { written: written(&document.text, declared.as_deref()), declared }
    }

    /// Whether the list has a row for the text's language, and for the declared one.
    pub fn is_known_to(&self, list: &Phrases) -> bool {
        self.written.is_some() && self.written.iter().chain(&self.declared).all(|language| list.knows(language))
    }
}

/// `pt` for `pt-BR`.
fn primary_tag(tag: &str) -> Option<String> {
    let primary = tag.split(['-', '_', ',']).next()?.trim().to_ascii_lowercase();
    let is_tag = (2..=3).contains(&primary.len()) && primary.bytes().all(|byte| byte.is_ascii_lowercase());
    is_tag.then(|| if matches!(&*primary, "nb" | "nn") { "no".into() } else { primary })
}

fn written(text: &str, declared: Option<&str>) -> Option<String> {
    let mut room = SAMPLE;
    let sentences = text.lines().filter(|line| line.len() >= SENTENCE).map_while(|line| {
        let taken = clip(line, room);
        room -= taken.len();
        (!taken.is_empty()).then_some(taken)
    });
    let prose = sentences.collect::<Vec<_>>().join("\n");
    let sample = if prose.is_empty() { clip(text, SAMPLE) } else { &prose };
    // These bytes were not in the charset that was declared.
    if sample.matches('\u{fffd}').count() > 1 {
        return None;
    }
    let words = Words::of(sample);
    let mut times_seen = HashMap::<_, usize>::new();
    words.each().for_each(|word| *times_seen.entry(word).or_default() += 1);
    let is_ascii = sample.is_ascii();
    let times = |common: &&str| match common.strip_prefix(' ') {
        Some(word) => times_seen.get(word.trim_end()).copied().unwrap_or(0),
        None if is_ascii => 0,
        None => sample.matches(common).count(),
    };
    let counted = COMMON_WORDS.rows().iter().map(|(language, common)| {
        let each = common.iter().map(times).filter(|times| *times > 0);
        let (kinds, all) = each.fold((0, 0), |(kinds, all), times| (kinds + 1, all + times));
        (kinds, Some(*language) == declared, all, *language)
    });
    match counted.max()? {
        (kinds, _, all, language) if kinds > 1 && all * WORDS_PER_COMMON_WORD >= words.count() => Some(language.into()),
        _ if Words::of(clip(text, SAMPLE)).count() >= FEW_WORDS => None,
        _ if declared.is_none_or(|language| language == "en")
            && sample.contains(|c: char| c.is_alphabetic() && !c.is_ascii()) =>
        {
            None
        }
        _ => Some(declared.unwrap_or("en").into()),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_text_must_bear_out_a_language_that_the_list_knows() {
        let list = Phrases::new(r#"{"en": [" a "], "de": [" b "], "ja": ["何"]}"#);
        let english = "We make sturdy kettles by hand, and we mend them for as long as they are used.";
        let icelandic = "Við smíðum sterka katla handvirkt svo þeir endist árum saman hjá öllum viðskiptavinum okkar.";
        let swahili =
            "Tunatengeneza birika imara kwa mikono, kisha tunazirekebisha kwa muda wote ambao zinatumika kila siku.";
        let cases = [
            ("en-GB", english, true),
            ("", english, true),
            ("de", english, true),
            ("sw", english, false),
            ("en", "Wir bauen die Kessel von Hand, und wir reparieren sie mit Freude für immer.", true),
            ("en", "Nous faisons des bouilloires pour vous, et nous les réparons avec plaisir.", false),
            ("", "私たちは丈夫なやかんを手で作ります。", true),
            ("en", icelandic, false),
            ("", swahili, false),
            ("en", "Acme", true),
            ("en", "Καλώς ήρθατε", false),
            ("de", "\u{fffd}\u{fffd} und \u{fffd} mit", false),
        ];
        for (declared, text, is_known) in cases {
            let document = Document::parse(&format!("<html lang='{declared}'><p>{text}"));
            assert_eq!(Language::of(&document, &Headers::default()).is_known_to(&list), is_known, "{declared} {text}");
        }
    }
}
