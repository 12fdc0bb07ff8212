//! Turns a body into text.

pub mod edition1;

use std::borrow::Cow;

use encoding_rs::{Encoding, UTF_8};
use sealgrade_model::edition::{Change, Edition};

use crate::html::Document;

/// Decoding can triple a body, and the copy must fit in memory beside it. So a larger body is read only if it is UTF-8.
const MAX_TO_COPY: usize = 32 << 20;
/// How far into a page its charset is looked for.
const MAX_HEAD: usize = 64 << 10;

/// Decodes by the body's byte order mark, or else by the charset in `content_type` or in a page's `meta` element, or else as
/// UTF-8. `None` if the body is too large to decode.
pub fn decode<'b>(edition: Edition, body: &'b [u8], content_type: Option<&str>) -> Option<Cow<'b, str>> {
    if !edition.has(Change::DeclaredCharset) {
        return edition1::decode_body_within(body, content_type, edition1::MAX_DECODED_COPY);
    }
    if body.len() > MAX_TO_COPY {
        return str::from_utf8(body).ok().map(|text| text.trim_start_matches('\u{feff}').into());
    }
    let declared = content_type.and_then(charset).or_else(|| in_meta(body, content_type));
    Some(declared.unwrap_or(UTF_8).decode(body).0)
}

fn in_meta(body: &[u8], content_type: Option<&str>) -> Option<&'static Encoding> {
    let is_a_page = content_type.is_none_or(|label| label.to_ascii_lowercase().contains("html"));
    if !is_a_page || !body.trim_ascii_start().starts_with(b"<") || body.is_ascii() {
        return None;
    }
    let head = Document::parse_head(&String::from_utf8_lossy(&body[..body.len().min(MAX_HEAD)]));
    let declared = head.named("meta").find_map(|meta| match meta.attribute("charset") {
        Some(label) => Encoding::for_label_no_replacement(label.as_bytes()),
        None => charset(meta.value("content")).filter(|_| meta.is("http-equiv", "content-type")),
    });
    // A page whose tags can be read as ASCII is not in UTF-16, whatever it says.
    declared.map(Encoding::output_encoding)
}

fn charset(content_type: &str) -> Option<&'static Encoding> {
    let mut parameters = content_type.split(';').filter_map(|parameter| parameter.split_once('='));
    let (_, label) = parameters.find(|(name, _)| name.trim().eq_ignore_ascii_case("charset"))?;
    Encoding::for_label_no_replacement(label.trim().trim_matches(['"', '\'']).as_bytes())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn edition_2_takes_the_declared_charset_where_edition_1_guessed() {
        let latin = Some("text/plain; Charset=\"ISO-8859-1\"");
        let cases: &[(&[u8], Option<&str>, [&str; 2])] = &[
            (b"caf\xe9", latin, ["café", "café"]),
            (b"\xef\xbb\xbfcaf\xc3\xa9", latin, ["café", "café"]),
            (b"\xff\xfe{\0}\0", Some("application/json; charset=utf-8"), ["{}", "{}"]),
            (b"caf\xe9!", Some("text/plain; charset=nonsense"), ["caf\u{fffd}!", "caf\u{fffd}!"]),
            (b"caf\xc3\xa9", latin, ["café", "cafÃ©"]),
            (b"{\0}\0", None, ["{}", "{\0}\0"]),
        ];
        for &(body, label, wanted) in cases {
            assert_eq!([Edition::One, Edition::Two].map(|edition| decode(edition, body, label).unwrap()), wanted);
        }
    }

    #[test]
    fn a_page_s_meta_element_counts_where_no_header_declares_a_charset() {
        let cases: &[(&str, &str, char)] = &[
            ("<meta charset=windows-1251>", "text/html", 'я'),
            ("<META HTTP-EQUIV=Content-Type CONTENT='text/html; charset=koi8-r'>", "text/html", 'Ъ'),
            ("<meta charset=windows-1251>", "text/html; charset=latin1", 'ÿ'),
            ("<!-- <meta charset=windows-1251> --><meta charset=utf-16>", "text/html", '\u{fffd}'),
            ("<meta charset=windows-1251>", "text/plain", '\u{fffd}'),
        ];
        for (head, label, last) in cases {
            let body = [head.as_bytes(), b"\xff"].concat();
            assert!(decode(Edition::Two, &body, Some(label)).unwrap().ends_with(*last), "{head} {label}");
        }
    }

    #[test]
    fn a_very_large_body_is_read_in_place_or_not_at_all() {
        let mut body = vec![b'a'; MAX_TO_COPY + 1];
        assert!(matches!(decode(Edition::Two, &body, Some("text/plain; charset=latin1")), Some(Cow::Borrowed(_))));
        body[0] = 0x80;
        assert!(decode(Edition::Two, &body, None).is_none());
    }
}
