//! Looks for phrases in a page's text, URLs and attributes, ignoring case and punctuation.

pub(super) const SIGN_UP: &[&str] = word_list!("flow/sign-up");
pub(super) const START: &[&str] = word_list!("flow/start");
pub(super) const SIGN_IN: &[&str] = word_list!("flow/sign-in");
pub(super) const SIGN_OUT: &[&str] = word_list!("flow/sign-out");
pub(super) const TERMS: &[&str] = word_list!("flow/terms");
pub(super) const CREDENTIALS: &[&str] = word_list!("flow/credentials");

/// Text in lower case, with one space between words and at each end.
pub(super) struct Words(String);

impl Words {
    pub fn of(text: &str) -> Self {
        Self::of_all([text])
    }

    pub(crate) fn of_all<'t>(texts: impl IntoIterator<Item = &'t str>) -> Self {
        let mut plain = String::from(" ");
        for word in texts.into_iter().flat_map(|text| text.split(|c: char| !c.is_alphanumeric())) {
            if !word.is_empty() {
                plain.extend(word.chars().flat_map(char::to_lowercase).chain([' ']));
            }
        }
        Self(plain)
    }

    /// Whether any phrase occurs at the start of a word. A phrase with a trailing space must also end
    /// at the end of a word.
    pub fn any(&self, phrases: &[&str]) -> bool {
        phrases.iter().any(|phrase| self.0.match_indices(phrase).any(|(at, _)| self.0[..at].ends_with(' ')))
    }

    /// Whether any part occurs anywhere, even inside a word, as `email` does in `userEmail`.
    pub fn hold(&self, parts: &[&str]) -> bool {
        parts.iter().any(|part| self.0.contains(part))
    }
}

/// Whether a text may be a secret token: all or part of it looks too random to be a word.
pub fn is_opaque(text: &str) -> bool {
    let count = |text: &str, test: fn(&u8) -> bool| text.bytes().filter(test).count();
    let is_no_word = |run: &str| {
        run.len() >= 24
            || (run.len() >= 10 && count(run, u8::is_ascii_digit) > 0)
            || (run.len() >= 16 && count(run, u8::is_ascii_uppercase) >= 5)
    };
    let is_prefixed = text.starts_with("sk_") || text.starts_with("sk-") || text.contains("_live_");
    (text.len() >= 16 && (count(text, u8::is_ascii_digit) >= 6 || is_prefixed))
        || text.split(|c: char| !c.is_ascii_alphanumeric()).any(is_no_word)
}
