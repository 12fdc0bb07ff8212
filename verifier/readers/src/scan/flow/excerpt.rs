//! Extracts up to 8 KB of a page's text. On a longer page, sentences relevant to the judge's question are taken first,
//! since the clause that matters is seldom at the start.

use sealgrade_log::text::clip;

use crate::words::{Phrases, Words};

/// Measured in the sealed form, including JSON escapes.
const MAX_TEXT: usize = 8000;
const MAX_SENTENCE: usize = 1000;
pub(super) static ON_AUTOMATION: Phrases = phrases!("flow/on-automation");
pub(super) static ON_CREDENTIALS: Phrases = phrases!("flow/on-credentials");

pub(super) fn of(text: &str, topic: &Phrases) -> String {
    let sentences = text.split_inclusive('\n').flat_map(|line| line.split_inclusive(". ")).flat_map(pieces);
    let mut sentences: Vec<_> = sentences.filter(|sentence| !sentence.trim().is_empty()).enumerate().collect();
    sentences.sort_by_cached_key(|(_, sentence)| !Words::of(sentence).have(topic));
    let mut room = MAX_TEXT;
    let fitting = sentences.into_iter().map_while(|(at, sentence)| {
        room = room.checked_sub(sentence.len() + sentence.matches(['"', '\\', '\n']).count())?;
        Some((at, sentence))
    });
    let mut kept: Vec<_> = fitting.collect();
    kept.sort_unstable();
    kept.into_iter().map(|(_, sentence)| sentence).collect::<String>().trim().to_owned()
}

fn pieces(mut sentence: &str) -> impl Iterator<Item = &str> {
    std::iter::from_fn(move || {
        let piece = clip(sentence, MAX_SENTENCE);
        sentence = &sentence[piece.len()..];
        (!piece.is_empty()).then_some(piece)
    })
}
