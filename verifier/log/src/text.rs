//! Makes text from strangers safe and short enough to print.

use std::borrow::Cow;
use std::fmt::Write;

/// Drops the spaces around a value, and the invisible ones that come with pasted text.
pub fn trim(text: &str) -> &str {
    text.trim_matches(|c: char| c.is_whitespace() || matches!(c, '\u{200b}' | '\u{feff}'))
}

/// The same JSON, with characters that could control a terminal written as `\u` escapes. JSON itself escapes only the
/// C0 control characters.
pub fn printable_json(json: &str) -> String {
    if json.bytes().all(|byte| byte < 0x7f) {
        return json.to_owned();
    }
    let mut escaped = String::with_capacity(json.len());
    for c in json.chars() {
        if c >= ' ' && is_unprintable(c) {
            // Writing to a string cannot fail.
            let _ = write!(escaped, "\\u{:04x}", u32::from(c));
        } else {
            escaped.push(c);
        }
    }
    escaped
}

/// Escapes whatever could move a terminal's cursor or reorder its text, line ends and tabs included.
pub fn printable(text: &str) -> Cow<'_, str> {
    if !text.contains(is_unprintable) {
        return Cow::Borrowed(text);
    }
    let mut escaped = String::with_capacity(text.len() + 8);
    for c in text.chars() {
        if is_unprintable(c) {
            // Writing to a string cannot fail.
            let _ = write!(escaped, "{}", c.escape_default());
        } else {
            escaped.push(c);
        }
    }
    Cow::Owned(escaped)
}

/// The longest prefix of `text` that has at most `max_bytes` and ends on a character boundary.
pub fn clip(text: &str, max_bytes: usize) -> &str {
    &text[..text.floor_char_boundary(max_bytes)]
}

/// A number with its noun, such as "1 card" or "12,000 cards".
pub fn count(number: u64, noun: &str) -> String {
    let digits = number.to_string();
    let groups: Vec<_> = digits.as_bytes().rchunks(3).rev().map(String::from_utf8_lossy).collect();
    format!("{} {noun}{}", groups.join(","), if number == 1 { "" } else { "s" })
}

/// Control characters (C0, DEL and C1), Unicode's line separators, and the bidirectional controls.
pub fn is_unprintable(c: char) -> bool {
    c.is_control()
        || matches!(c, '\u{61c}' | '\u{200e}' | '\u{200f}' | '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}')
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn printable_json_holds_the_same_values() {
        let value = serde_json::json!({"\u{202e}": ["é\x1b\u{7f}\\\u{9b}2J\u{2028}"]});
        let json = printable_json(&format!("{value:#}"));
        assert!(!json.contains(|c| c != '\n' && is_unprintable(c)), "{json:?}");
        assert_eq!(serde_json::from_str::<serde_json::Value>(&json).unwrap(), value);
    }

    #[test]
    fn nothing_printable_steers_a_terminal() {
        let cases = [
            ("Café \"一\" \\", "Café \"一\" \\"),
            ("a\x1b[2J", "a\\u{1b}[2J"),
            ("a\r\n\tb", "a\\r\\n\\tb"),
            ("\u{9b}\u{7f}", "\\u{9b}\\u{7f}"),
            ("\u{202e}gpj\u{2066}", "\\u{202e}gpj\\u{2066}"),
        ];
        for (text, want) in cases {
            assert_eq!(printable(text), want);
        }
    }

    #[test]
    fn a_clip_ends_with_a_whole_character() {
        for (max_bytes, want) in [(0, ""), (1, "a"), (2, "a"), (3, "aé"), (99, "aé")] {
            assert_eq!(clip("aé", max_bytes), want);
        }
    }
}
