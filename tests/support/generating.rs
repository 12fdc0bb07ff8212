//! Generated cases for tests that run the real programs. They are too slow to shrink, so a test takes a fixed batch.

use std::fmt::Debug;

use proptest::prelude::*;
use proptest::sample::Index;
use proptest::strategy::ValueTree;
use proptest::test_runner::TestRunner;

/// Generates `size` cases, the same ones on every run.
pub fn batch<T: Debug>(size: usize, strategy: impl Strategy<Value = T>) -> Vec<T> {
    let mut runner = TestRunner::deterministic();
    (0..size).map(|_| strategy.new_tree(&mut runner).expect("a case").current()).collect()
}

/// The text with a few stretches replaced by punctuation, escapes, wide characters or a huge number.
pub fn damaged(text: String) -> impl Strategy<Value = String> {
    let junk = r#"([\[\]{}"'=:,.&*#%\\/\n -]|é|\x1b|\u{202e}|null|-1|99999999999999999999|[a-z]){0,2}"#;
    prop::collection::vec((any::<Index>(), 0..4_usize, junk), 1..3).prop_map(move |edits| {
        edits.into_iter().fold(text.clone(), |mut text, (place, length, junk)| {
            let start = text.floor_char_boundary(place.index(text.len() + 1));
            text.replace_range(start..text.floor_char_boundary(start + length), &junk);
            text
        })
    })
}
