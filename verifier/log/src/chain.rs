//! The log is a chain of records, each one line of canonical JSON of at most [`MAX_RECORD`] bytes:
//!
//! ```text
//! {"at":"2026-12-25T09:25:51.000Z","body":BODY,"kind":"probe","prev":"sha256:...","seq":7}
//! ```
//!
//! - A record's address is the digest of its line, without the newline.
//! - `seq` counts from 0. `prev` is the address of the record before, and `null` in the first.
//! - `at` is when the record was sealed. It may repeat, but never goes back.
//! - `kind` matches `[a-z_]+` and says what `body` holds.
//!
//! A record's body can be withheld later. Its line is then a stub, which has one more member and states the address that
//! the whole line had. The stub's `body` is whatever the log's own rules leave of the real one:
//!
//! ```text
//! {"at":"2026-12-25T09:25:51.000Z","body":REMAINS,"kind":"probe","prev":"sha256:...","seq":7,"withheld":"sha256:..."}
//! ```
//!
//! Anyone can write a stub that fits the chain and the tree, so a reader must believe none that a later record does not
//! vouch for.
//!
//! Canonical order fixes everything around the body, so the frame is read from both ends and the body is parsed once,
//! as the type that its kind names. A line is canonical JSON if its frame parses and its body is canonical JSON.

use serde::{Deserialize, Serialize};

use crate::canonical::MAX_INTEGER;
use crate::spelled::{self, excerpt};
use crate::{Digest, Time};

/// The longest line, without its newline.
pub const MAX_RECORD: usize = 1 << 20;

/// A record whose body is not yet read.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Envelope<'a> {
    pub at: Time,
    pub body: &'a [u8],
    pub kind: &'a str,
    pub prev: Option<Digest>,
    pub seq: u64,
    /// Set in a stub, to the address of the record that it stands for.
    pub withheld: Option<Digest>,
}

/// The end of a chain: all that is needed to add or check the next record.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Head {
    at: Option<Time>,
    last: Option<Digest>,
    size: u64,
}

#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
pub enum ChainError {
    #[error("the record is {size} bytes long, and the limit is {MAX_RECORD}")]
    TooLong { size: usize },
    #[error("not a canonical record: expected {expected}, found {found}")]
    Frame { expected: &'static str, found: String },
    #[error("the line ends in a carriage return: copy the release again without converting its line ends to CRLF")]
    Crlf,
    #[error("its body is withheld, and nothing may depend on a withheld record")]
    Withheld,
    #[error("wrong seq: expected {expected}, found {found}")]
    WrongSeq { expected: u64, found: u64 },
    #[error("wrong prev: expected {}, found {}", or_null(.expected), or_null(.found))]
    WrongPrev { expected: Option<Digest>, found: Option<Digest> },
    #[error("time goes backwards: expected {expected} or later, found {found}")]
    TimeGoesBack { expected: Time, found: Time },
}

impl<'a> Envelope<'a> {
    /// Parses the frame of a line that has no newline. `body` is not validated: the caller must still pass it to
    /// `canonical::parse` or `canonical::check`. A stub is refused.
    pub fn split(line: &'a [u8]) -> Result<Self, ChainError> {
        match Self::split_or_stub(line)? {
            Self { withheld: Some(_), .. } => Err(ChainError::Withheld),
            whole => Ok(whole),
        }
    }

    /// Like [`Self::split`], for a line that may be a stub. Also returns the record's address.
    pub fn read(line: &'a [u8]) -> Result<(Self, Digest), ChainError> {
        Self::split_or_stub(line).map(|record| (record, record.withheld.unwrap_or_else(|| Digest::of(line))))
    }

    /// Like [`Self::read`], without the cost of a digest.
    pub fn split_or_stub(line: &'a [u8]) -> Result<Self, ChainError> {
        if line.len() > MAX_RECORD {
            return Err(ChainError::TooLong { size: line.len() });
        }
        if line.ends_with(b"\r") {
            return Err(ChainError::Crlf);
        }
        let (at, rest) = split_time(line).ok_or_else(|| frame(r#"`{"at":"TIME","body":` at the start"#, line))?;
        let no_end = || frame(r#"`,"seq":NUMBER}` at the end"#, end_of(rest));
        let (rest, withheld) = split_withheld(rest.strip_suffix(b"}").ok_or_else(no_end)?);
        let (rest, seq) = split_seq(rest).ok_or_else(no_end)?;
        let (rest, prev) =
            split_prev(rest).ok_or_else(|| frame("`prev`, a digest or null, before `seq`", end_of(rest)))?;
        let (body, kind) =
            split_kind(rest).ok_or_else(|| frame("`kind`, in a-z and _, before `prev`", end_of(rest)))?;
        if body.is_empty() {
            return Err(frame("a body", body));
        }
        Ok(Self { at, body, kind, prev, seq, withheld })
    }

    /// The stub that stands for this record, with the canonical JSON `remains` in place of its body.
    pub fn stub(&self, remains: &[u8]) -> Vec<u8> {
        let address = self.withheld.unwrap_or_else(|| Digest::of(&self.line()));
        Envelope { body: remains, withheld: Some(address), ..*self }.line()
    }

    fn line(&self) -> Vec<u8> {
        let (at, prev, seq) = (self.at.text(), self.prev.map(|prev| prev.text()), self.seq.to_string());
        let (quote, prev): (&[u8], &[u8]) = prev.as_ref().map_or((b"", b"null"), |text| (b"\"", text));
        let withheld = self.withheld.map(|address| [WITHHELD, &address.text(), b"\""].concat()).unwrap_or_default();
        let kind = self.kind.as_bytes();
        [AT, &at, BODY, self.body, KIND, kind, PREV, quote, prev, quote, SEQ, seq.as_bytes(), &withheld, b"}"].concat()
    }
}

impl Head {
    /// How many records there are, which is also the next `seq`.
    pub fn size(&self) -> u64 {
        self.size
    }

    /// The last record's address.
    pub fn last(&self) -> Option<Digest> {
        self.last
    }

    /// When the last record was sealed.
    pub fn at(&self) -> Option<Time> {
        self.at
    }

    /// Appends a record with a canonical `body`, and returns its line (without a newline) and its address. If `now` is
    /// earlier than the last record's time, that time is used instead. An error leaves the head unchanged.
    pub fn seal(&mut self, now: Time, kind: &str, body: &[u8]) -> Result<(Vec<u8>, Digest), ChainError> {
        if kind.is_empty() || !kind.bytes().all(is_kind_byte) {
            return Err(frame("a kind in a-z and _", kind.as_bytes()));
        }
        if body.is_empty() || memchr::memchr(b'\n', body).is_some() {
            return Err(frame("a body of one line", body));
        }
        let at = self.at.map_or(now, |last| last.max(now));
        let record = Envelope { at, body, kind, prev: self.last, seq: self.size, withheld: None };
        let line = record.line();
        if line.len() > MAX_RECORD {
            return Err(ChainError::TooLong { size: line.len() });
        }
        let address = Digest::of(&line);
        self.follow(&record, address)?;
        Ok((line, address))
    }

    /// Checks that `record` is the next in the chain, and advances the head to it. `address` is its own.
    /// An error leaves the head unchanged.
    pub fn follow(&mut self, record: &Envelope<'_>, address: Digest) -> Result<(), ChainError> {
        if record.seq != self.size {
            return Err(ChainError::WrongSeq { expected: self.size, found: record.seq });
        }
        if record.prev != self.last {
            return Err(ChainError::WrongPrev { expected: self.last, found: record.prev });
        }
        if let Some(expected) = self.at.filter(|&last| record.at < last) {
            return Err(ChainError::TimeGoesBack { expected, found: record.at });
        }
        *self = Self { at: Some(record.at), last: Some(address), size: self.size.saturating_add(1) };
        Ok(())
    }
}

const AT: &[u8] = br#"{"at":""#;
const BODY: &[u8] = br#"","body":"#;
const KIND: &[u8] = br#","kind":""#;
const PREV: &[u8] = br#"","prev":"#;
const SEQ: &[u8] = br#","seq":"#;
const WITHHELD: &[u8] = br#","withheld":""#;

fn split_time(line: &[u8]) -> Option<(Time, &[u8])> {
    let (at, rest) = line.strip_prefix(AT)?.split_at_checked(Time::TEXT_LEN)?;
    Some((Time::from_text(at)?, rest.strip_prefix(BODY)?))
}

fn split_withheld(text: &[u8]) -> (&[u8], Option<Digest>) {
    let split = || {
        let (rest, address) = text.strip_suffix(b"\"")?.split_last_chunk::<{ Digest::TEXT_LEN }>()?;
        Some((rest.strip_suffix(WITHHELD)?, Some(Digest::from_text(address)?)))
    };
    split().unwrap_or((text, None))
}

fn split_seq(text: &[u8]) -> Option<(&[u8], u64)> {
    let (rest, digits) = split_run(text, |byte| byte.is_ascii_digit());
    Some((rest.strip_suffix(SEQ)?, spelled::decimal(digits).filter(|&seq| seq <= MAX_INTEGER)?))
}

fn split_prev(text: &[u8]) -> Option<(&[u8], Option<Digest>)> {
    if let Some(rest) = text.strip_suffix(b"null") {
        return Some((rest.strip_suffix(PREV)?, None));
    }
    let (rest, prev) = text.strip_suffix(b"\"")?.split_last_chunk::<{ Digest::TEXT_LEN }>()?;
    Some((rest.strip_suffix(b"\"")?.strip_suffix(PREV)?, Some(Digest::from_text(prev)?)))
}

fn split_kind(text: &[u8]) -> Option<(&[u8], &str)> {
    let (rest, kind) = split_run(text, is_kind_byte);
    Some((rest.strip_suffix(KIND).filter(|_| !kind.is_empty())?, spelled::ascii(kind)))
}

/// Splits off the longest run of wanted bytes at the end.
fn split_run(text: &[u8], wanted: impl Fn(u8) -> bool) -> (&[u8], &[u8]) {
    text.split_at(text.iter().rposition(|&byte| !wanted(byte)).map_or(0, |last| last + 1))
}

fn is_kind_byte(byte: u8) -> bool {
    byte.is_ascii_lowercase() || byte == b'_'
}

fn end_of(text: &[u8]) -> &[u8] {
    &text[text.len().saturating_sub(spelled::EXCERPT_LEN)..]
}

#[cold]
fn frame(expected: &'static str, found: &[u8]) -> ChainError {
    ChainError::Frame { expected, found: excerpt(found) }
}

fn or_null(address: &Option<Digest>) -> String {
    address.map_or_else(|| "null".to_owned(), |address| address.to_string())
}

/// A reference to one record in the log: its digest, time and position.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Mark {
    pub address: Digest,
    pub at: Time,
    pub seq: u64,
}

#[cfg(test)]
mod tests {
    use serde_json::{Value, json};

    use super::*;
    use crate::canonical;

    fn at(ms: i64) -> Time {
        Time::from_unix_ms(ms)
    }

    /// A head after one record at time 5, and the line of the second.
    fn second_record() -> (Head, String) {
        let mut head = Head::default();
        head.seal(at(5), "policy", b"{}").unwrap();
        let (line, _) = head.clone().seal(at(6), "probe_end", b"[1]").unwrap();
        (head, String::from_utf8(line).unwrap())
    }

    #[test]
    fn sealed_lines_are_canonical_and_follow_each_other() {
        let (mut writer, mut reader) = (Head::default(), Head::default());
        // The second body mimics the frame, and the third record's clock is behind.
        let records =
            [(5, 5, json!({})), (9, 9, json!({"a": 1, "kind": "x", "prev": null, "seq": 0})), (7, 9, json!("\n"))];
        for (seq, (now, sealed, value)) in records.into_iter().enumerate() {
            let want = json!({"at": at(sealed), "body": value, "kind": "probe_end", "prev": writer.last(), "seq": seq});
            let body = canonical::to_vec(&value).unwrap();
            let (line, address) = writer.seal(at(now), "probe_end", &body).unwrap();
            assert_eq!((canonical::parse(&line), address), (Ok(want), Digest::of(&line)));
            let record = Envelope::split(&line).unwrap();
            assert_eq!((record.body, record.kind), (&body[..], "probe_end"));
            reader.follow(&record, address).unwrap();
            assert_eq!((reader.size(), reader.last(), reader.at()), (seq as u64 + 1, Some(address), Some(at(sealed))));
        }
        assert_eq!(canonical::parse(&canonical::to_vec(&writer).unwrap()), Ok(reader));
    }

    #[test]
    fn a_record_that_does_not_follow_leaves_the_head_alone() {
        let (head, line) = second_record();
        let next = Envelope::split(line.as_bytes()).unwrap();
        let other = Some(Digest::of(b""));
        let cases = [
            (Envelope { seq: 2, ..next }, ChainError::WrongSeq { expected: 1, found: 2 }),
            (Envelope { prev: None, ..next }, ChainError::WrongPrev { expected: head.last(), found: None }),
            (Envelope { prev: other, ..next }, ChainError::WrongPrev { expected: head.last(), found: other }),
            (Envelope { at: at(4), ..next }, ChainError::TimeGoesBack { expected: at(5), found: at(4) }),
        ];
        for (record, want) in cases {
            let mut tried = head.clone();
            assert_eq!((tried.follow(&record, Digest::of(b"")), &tried), (Err(want), &head));
        }
    }

    #[test]
    fn nothing_is_sealed_that_cannot_be_split() {
        let (mut head, line) = second_record();
        let before = head.clone();
        let fits = vec![b'1'; MAX_RECORD - line.len() + 3];
        for (kind, body) in [("", &b"1"[..]), ("Probe", b"1"), ("probe", b""), ("probe", b"1\n"), ("probe_ends", &fits)]
        {
            assert!(head.seal(at(9), kind, body).is_err() && head == before, "{kind}");
        }
        let (mut longest, _) = head.seal(at(9), "probe_end", &fits).unwrap();
        assert_eq!(Envelope::split(&longest).unwrap().body, fits);
        longest.insert(100, b'1');
        assert_eq!(Envelope::split(&longest), Err(ChainError::TooLong { size: MAX_RECORD + 1 }));
    }

    #[test]
    fn a_stub_keeps_its_records_place_and_address_and_is_never_taken_for_the_record() {
        let (mut head, line) = second_record();
        let (whole, address) = Envelope::read(line.as_bytes()).unwrap();
        let stub = whole.stub(b"{}");
        assert_eq!(canonical::parse::<Value>(&stub).unwrap()["withheld"], json!(Digest::of(line.as_bytes())));
        let read = Envelope::read(&stub).unwrap();
        assert_eq!(read, (Envelope { body: b"{}", withheld: Some(address), ..whole }, address));
        assert_eq!((head.follow(&read.0, read.1), read.0.stub(b"{}")), (Ok(()), stub.clone()));
        assert_eq!(Envelope::split(&stub), Err(ChainError::Withheld));
        assert!((0..stub.len()).all(|end| Envelope::read(&stub[..end]).is_err()));
    }

    #[test]
    fn a_frame_has_one_spelling() {
        let (_, line) = second_record();
        let edits = [(":1}", ":01}"), (":1}", ":9007199254740993}"), ("probe_end", ""), ("[1]", ""), (".006Z", "Z")];
        for (from, to) in edits {
            assert!(
                matches!(Envelope::split(line.replace(from, to).as_bytes()), Err(ChainError::Frame { .. })),
                "{to}"
            );
        }
        assert_eq!(Envelope::split(format!("{line}\r").as_bytes()), Err(ChainError::Crlf));

        let line = line.as_bytes();
        for at in 0..line.len() {
            assert!(Envelope::split(&line[..at]).is_err() && Envelope::split(&line[at + 1..]).is_err());
            for byte in *b" \"0aF,}\xff" {
                for removed in [0, 1] {
                    let damaged = [&line[..at], &[byte], &line[at + removed..]].concat();
                    let Ok(record) = Envelope::split(&damaged) else { continue };
                    assert_eq!(record.line(), damaged);
                    assert_eq!(canonical::check(record.body).is_ok(), canonical::parse::<Value>(&damaged).is_ok());
                }
            }
        }
    }
}
