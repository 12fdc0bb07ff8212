//! Looks for phrases in labels and paths, whatever their case and punctuation.

use crate::words::holds_any;

/// Lower-case words with one space before and after each. A space at either end of a phrase requires a word boundary.
pub(super) struct Words(String);

impl Words {
    pub fn of(text: &str) -> Self {
        let mut words = String::with_capacity(text.len() + 2);
        words.push(' ');
        for word in text.split(|c: char| !c.is_alphanumeric()).filter(|word| !word.is_empty()) {
            words.extend(word.chars().flat_map(char::to_lowercase));
            words.push(' ');
        }
        Self(words)
    }

    pub fn count(&self) -> usize {
        self.0.matches(' ').count() - 1
    }

    /// Whether it holds one of these phrases.
    pub fn hold(&self, phrases: &[&str]) -> bool {
        holds_any(&self.0, phrases)
    }

    /// The same words, with all of these phrases removed.
    pub fn without(&self, phrases: &[&str]) -> Self {
        Self(phrases.iter().fold(self.0.clone(), |rest, phrase| rest.replace(phrase, " ")))
    }
}
