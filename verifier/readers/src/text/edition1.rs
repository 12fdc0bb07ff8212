//! Edition 1's decoding, which trusts a body's bytes over its label. It is kept so that the evidence of stored logs still
//! gives the readings that were sealed. Do not change it.

use std::borrow::Cow;

use encoding_rs::{CoderResult, Encoding, UTF_8, UTF_16BE, UTF_16LE};

/// How much of a text is looked at to recognise UTF-16 that has no byte order mark.
const SNIFFED_BYTES: usize = 512;

const DECODED_PIECE: usize = 16 << 10;
/// A body that is not UTF-8 is read from a copy, which must fit in memory beside it.
pub(super) const MAX_DECODED_COPY: usize = 64 << 20;

/// `None` if decoding needs a copy of more than `max_copy` bytes.
pub(super) fn decode_body_within<'a>(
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

fn labelled_encoding(content_type: &str) -> Option<&'static Encoding> {
    let mut parameters = content_type.split(';').filter_map(|parameter| parameter.split_once('='));
    let (_, label) = parameters.find(|(name, _)| name.trim().eq_ignore_ascii_case("charset"))?;
    Encoding::for_label_no_replacement(label.trim().trim_matches(['"', '\'']).as_bytes())
}

#[cfg(test)]
mod tests {
    use super::*;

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
            assert_eq!(decode_body_within(bytes, label, 99).as_deref(), Some(want), "{bytes:?} as {label:?}");
        }
        assert!(matches!(decode_body_within("café".as_bytes(), latin, 0), Some(Cow::Borrowed(_))));
    }

    #[test]
    fn only_a_copy_is_limited() {
        assert_eq!(decode_body_within(b"plain", None, 0).as_deref(), Some("plain"));
        let stray = [0x80; 100_000];
        assert_eq!(decode_body_within(&stray, None, 300_000), Some("\u{fffd}".repeat(100_000).into()));
        assert_eq!(decode_body_within(&stray, None, 299_999), None);
    }
}
