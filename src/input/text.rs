//! Turns a file that a person saved into text.

use std::borrow::Cow;

use encoding_rs::UTF_8;

#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("line {line} is not valid {encoding}; save the file as UTF-8")]
pub struct TextError {
    /// Counted from 1.
    pub line: usize,
    pub encoding: &'static str,
}

/// Reads UTF-8, or what the file's byte order mark names. CRLF becomes LF. No file of ours holds a zero, so one is refused
/// like a byte that does not decode.
pub fn decode_file(bytes: &[u8]) -> Result<Cow<'_, str>, TextError> {
    let (text, encoding, is_damaged) = UTF_8.decode(bytes);
    if let Some(fault) = text.find(|c| c == '\0' || (is_damaged && c == char::REPLACEMENT_CHARACTER)) {
        return Err(TextError { line: text[..fault].matches('\n').count() + 1, encoding: encoding.name() });
    }
    Ok(if text.contains("\r\n") { Cow::Owned(text.replace("\r\n", "\n")) } else { text })
}

#[cfg(test)]
pub(super) mod tests {
    use super::*;

    pub fn utf16(text: &str, write: fn(u16) -> [u8; 2]) -> Vec<u8> {
        text.encode_utf16().flat_map(write).collect()
    }

    #[test]
    fn a_file_reads_the_same_however_it_was_saved() {
        let clean = "vendor = \"Café 一 😀\"\njob = \"x\"\n";
        for text in [clean.to_owned(), clean.replace('\n', "\r\n")] {
            let marked = format!("\u{feff}{text}");
            for bytes in
                [text.into(), utf16(&marked, u16::to_le_bytes), utf16(&marked, u16::to_be_bytes), marked.into()]
            {
                assert_eq!(decode_file(&bytes).as_deref(), Ok(clean), "{bytes:?}");
            }
        }
    }

    #[test]
    fn a_file_that_does_not_decode_is_refused_with_its_line() {
        let cases: &[(&[u8], usize, &str)] = &[
            (b"a\r\nb\r\nCaf\xe9\r\n", 3, "UTF-8"),
            (b"\xef\xbb\xbf\xff", 1, "UTF-8"),
            (b"a\0\n\0", 1, "UTF-8"),
            (b"\xff\xfea\0\n\0\x00\xd8b\0", 2, "UTF-16LE"),
            (b"\xfe\xff\0a\0\n\0", 2, "UTF-16BE"),
        ];
        for &(bytes, line, encoding) in cases {
            assert_eq!(decode_file(bytes), Err(TextError { line, encoding }), "{bytes:?}");
        }
    }
}
