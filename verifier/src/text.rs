//! Decodes text in the encodings that people and servers really use, and escapes it for printing.
//!
//! A file that a person saved must decode exactly, or be refused. A server's body always decodes, as well as it can.

use std::borrow::Cow;
use std::fmt::Write;

use encoding_rs::{CoderResult, Encoding, UTF_8, UTF_16BE, UTF_16LE};

/// How much of a text is looked at to recognise UTF-16 that has no byte order mark.
const SNIFFED_BYTES: usize = 512;
const DECODED_PIECE: usize = 16 << 10;

#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("line {line} is not valid {encoding}; save the file as UTF-8")]
pub struct TextError {
    /// Counted from 1.
    pub line: usize,
    pub encoding: &'static str,
}

/// Reads a saved file: UTF-8 or UTF-16, with or without a byte order mark. CRLF becomes LF.
pub fn decode_file(bytes: &[u8]) -> Result<Cow<'_, str>, TextError> {
    let (encoding, bytes) = evident_encoding(bytes).unwrap_or((UTF_8, bytes));
    let text = encoding.decode_without_bom_handling_and_without_replacement(bytes).ok_or_else(|| TextError {
        line: line_of_first_fault(encoding, bytes),
        encoding: if encoding == UTF_8 { "UTF-8" } else { "UTF-16" },
    })?;
    Ok(if text.contains("\r\n") { Cow::Owned(text.replace("\r\n", "\n")) } else { text })
}

/// Drops the spaces around a value, and the invisible ones that come with pasted text.
pub fn trim(text: &str) -> &str {
    text.trim_matches(|c: char| c.is_whitespace() || matches!(c, '\u{200b}' | '\u{feff}'))
}

/// Decodes a response body. Evidence in the bytes overrides the declared charset, which is often just a web server's
/// default.
pub fn decode_body<'a>(bytes: &'a [u8], content_type: Option<&str>) -> Cow<'a, str> {
    let (encoding, bytes) = body_encoding(bytes, content_type);
    encoding.decode_without_bom_handling(bytes).0
}

/// Like [`decode_body`], but `None` if that would allocate more than `max_copy` bytes. Decoding can triple a body's
/// size.
pub(crate) fn decode_body_within<'a>(
    bytes: &'a [u8],
    content_type: Option<&str>,
    max_copy: usize,
) -> Option<Cow<'a, str>> {
    let (encoding, bytes) = body_encoding(bytes, content_type);
    if encoding == UTF_8
        && let Ok(text) = str::from_utf8(bytes)
    {
        return Some(Cow::Borrowed(text));
    }
    // Measure first and allocate once. A growing string would leave its earlier, smaller buffers with the allocator.
    let mut size = 0;
    decode_pieces(encoding, bytes, |piece| {
        size += piece.len();
        size <= max_copy
    })?;
    let mut text = String::with_capacity(size);
    decode_pieces(encoding, bytes, |piece| {
        text.push_str(piece);
        true
    })?;
    Some(Cow::Owned(text))
}

/// `None` once `accepts` refuses a piece.
fn decode_pieces(encoding: &'static Encoding, mut rest: &[u8], mut accepts: impl FnMut(&str) -> bool) -> Option<()> {
    let mut decoder = encoding.new_decoder_without_bom_handling();
    let mut piece = String::with_capacity(DECODED_PIECE);
    loop {
        piece.clear();
        let (result, taken, _) = decoder.decode_to_string(rest, &mut piece, true);
        accepts(&piece).then_some(())?;
        rest = rest.get(taken..)?;
        if result == CoderResult::InputEmpty {
            return Some(());
        }
    }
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
pub(crate) fn is_unprintable(c: char) -> bool {
    c.is_control()
        || matches!(c, '\u{61c}' | '\u{200e}' | '\u{200f}' | '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}')
}

/// A body's encoding, and the body without its byte order mark or a truncated last character.
fn body_encoding<'a>(bytes: &'a [u8], content_type: Option<&str>) -> (&'static Encoding, &'a [u8]) {
    if let Some(evident) = evident_encoding(bytes) {
        return evident;
    }
    let Err(fault) = str::from_utf8(bytes) else { return (UTF_8, bytes) };
    let labelled = content_type.and_then(labelled_encoding).filter(|encoding| *encoding != UTF_8);
    let (valid, tail) = bytes.split_at(fault.valid_up_to());
    // A single last byte after plain ASCII is as likely to be a complete character in the declared charset as a
    // truncated UTF-8 sequence, so it is not dropped.
    let is_cut = fault.error_len().is_none() && (labelled.is_none() || tail.len() > 1 || !valid.is_ascii());
    if is_cut { (UTF_8, valid) } else { (labelled.unwrap_or(UTF_8), bytes) }
}

/// The encoding that can be detected from the bytes alone, and the bytes after any byte order mark.
fn evident_encoding(bytes: &[u8]) -> Option<(&'static Encoding, &[u8])> {
    if let Some((encoding, mark)) = Encoding::for_bom(bytes) {
        return Some((encoding, &bytes[mark..]));
    }
    // Every format read here is mostly ASCII. In UTF-16 each ASCII character has a zero byte, always on the same side.
    let (units, _) = bytes[..bytes.len().min(SNIFFED_BYTES)].as_chunks::<2>();
    let little = units.iter().filter(|unit| matches!(unit, [1..=127, 0])).count();
    let big = units.iter().filter(|unit| matches!(unit, [0, 1..=127])).count();
    let (encoding, most, least) = if little > big { (UTF_16LE, little, big) } else { (UTF_16BE, big, little) };
    (most * 4 > units.len() && most > least * 4).then_some((encoding, bytes))
}

fn line_of_first_fault(encoding: &'static Encoding, bytes: &[u8]) -> usize {
    let line_ends = if encoding == UTF_8 {
        memchr::memchr_iter(b'\n', &bytes[..Encoding::utf8_valid_up_to(bytes)]).count()
    } else {
        let read = if encoding == UTF_16LE { u16::from_le_bytes } else { u16::from_be_bytes };
        let units = bytes.as_chunks::<2>().0.iter().copied().map(read);
        char::decode_utf16(units).map_while(Result::ok).filter(|c| *c == '\n').count()
    };
    line_ends + 1
}

fn labelled_encoding(content_type: &str) -> Option<&'static Encoding> {
    let mut parameters = content_type.split(';').filter_map(|parameter| parameter.split_once('='));
    let (_, label) = parameters.find(|(name, _)| name.trim().eq_ignore_ascii_case("charset"))?;
    Encoding::for_label_no_replacement(label.trim().trim_matches(['"', '\'']).as_bytes())
}

#[cfg(test)]
pub(crate) mod tests {
    use super::*;

    pub(crate) fn utf16(text: &str, write: fn(u16) -> [u8; 2]) -> Vec<u8> {
        text.encode_utf16().flat_map(write).collect()
    }

    #[test]
    fn a_file_reads_the_same_however_it_was_saved() {
        let clean = "vendor = \"Café 一 😀\"\njob = \"x\"\n";
        for mark in ["", "\u{feff}"] {
            for line_end in ["\n", "\r\n"] {
                let text = format!("{mark}{}", clean.replace('\n', line_end));
                for bytes in [text.clone().into(), utf16(&text, u16::to_le_bytes), utf16(&text, u16::to_be_bytes)] {
                    assert_eq!(decode_file(&bytes).as_deref(), Ok(clean), "{bytes:?}");
                }
            }
        }
    }

    #[test]
    fn a_file_that_does_not_decode_is_refused_with_its_line() {
        let cases: &[(&[u8], usize, &str)] = &[
            (b"a\r\nb\r\nCaf\xe9\r\n", 3, "UTF-8"),
            (b"\xef\xbb\xbf\xff", 1, "UTF-8"),
            (b"\xff\xfea\0\n\0\x00\xd8b\0", 2, "UTF-16"),
            (b"\xfe\xff\0a\0\n\0", 2, "UTF-16"),
        ];
        for &(bytes, line, encoding) in cases {
            assert_eq!(decode_file(bytes), Err(TextError { line, encoding }), "{bytes:?}");
        }
    }

    #[test]
    fn a_body_is_believed_before_its_label() {
        let latin = Some("text/plain; Charset=\"ISO-8859-1\"");
        let cases: &[(&[u8], Option<&str>, &str)] = &[
            (b"", None, ""),
            (b"\xef\xbb\xbfcaf\xc3\xa9", latin, "café"),
            (b"\xff\xfe{\0}\0", Some("application/json; charset=utf-8"), "{}"),
            (b"{\0}\0", None, "{}"),
            (b"\0{\0}", None, "{}"),
            (b"{}", Some("application/json; charset=utf-16"), "{}"),
            (b"caf\xc3\xa9", latin, "café"),
            (b"caf\xe9 noir", latin, "café noir"),
            (b"caf\xe9", latin, "café"),
            (b"caf\xe9 noir", None, "caf\u{fffd} noir"),
            (b"caf\xe9 noir", Some("text/plain; charset=nonsense"), "caf\u{fffd} noir"),
            (b"caf\xc3\xa9 \xe2", latin, "café "),
            (b"price \xe2\x82", latin, "price "),
            (b"caf\xc3", None, "caf"),
            (b"a stray\0 zero", None, "a stray\0 zero"),
        ];
        for &(bytes, label, want) in cases {
            assert_eq!(decode_body(bytes, label), want, "{bytes:?} as {label:?}");
            assert_eq!(decode_body_within(bytes, label, 99).as_deref(), Some(want), "{bytes:?} as {label:?}");
        }
        assert!(matches!(decode_body("café".as_bytes(), latin), Cow::Borrowed(_)));
    }

    #[test]
    fn only_a_copy_is_limited() {
        assert_eq!(decode_body_within(b"plain", None, 0).as_deref(), Some("plain"));
        let stray = [0x80; 100_000];
        assert_eq!(decode_body_within(&stray, None, 300_000), Some("\u{fffd}".repeat(100_000).into()));
        assert_eq!(decode_body_within(&stray, None, 299_999), None);
    }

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
