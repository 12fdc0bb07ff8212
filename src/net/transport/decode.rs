//! Undoes `Content-Encoding`, in small steps, so that a compression bomb costs only what is read of it.
//!
//! The header's label is only a hint, and the body's first bytes decide: some servers label plain text as compressed,
//! and some send gzip with no label.

use async_compression::codecs::{BrotliDecoder, DecodeV2, DeflateDecoder, GzipDecoder, ZlibDecoder, ZstdDecoder};
use async_compression::core::util::{PartialBuffer, WriteBuffer};
use async_compression::zstd::DParameter;
use bytes::{Buf, Bytes};

/// The most that one step takes in, and the most that it gives out.
const PIECE: usize = 64 * 1024;
const MOST_LABELS: usize = 3;
/// The most input that may be consumed with no output. This stops an endless gzip header or run of empty blocks.
const MOST_BARREN: usize = 1024 * 1024;
/// 16 MiB, like Brotli's largest window.
const ZSTD_WINDOW_LOG: u32 = 24;
/// Compressed data almost never looks like text for this many bytes.
const TEXT_SAMPLE: usize = 16;

/// Why a body cannot be decoded, in words for a person.
pub(super) type Fault = &'static str;

#[derive(Debug, PartialEq)]
pub(super) enum Step {
    Piece(Bytes),
    /// There is no output yet; step again.
    Working,
    /// The decoder needs more input. Feed it, then step again.
    Hungry,
    End,
}

pub(super) struct Decoder {
    /// In the order of the labels, so the last stage reads the raw bytes. An extra first stage catches unlabelled gzip.
    stages: Vec<Stage>,
}

impl Decoder {
    pub(super) fn new<'a>(headers: impl Iterator<Item = &'a str>) -> Self {
        let labels = headers.flat_map(|header| header.split(',')).filter_map(Coding::labelled).take(MOST_LABELS + 1);
        Self { stages: [Coding::Plain].into_iter().chain(labels).map(Stage::new).collect() }
    }

    /// Takes the wire's next bytes, or `None` at its end.
    pub(super) fn feed(&mut self, bytes: Option<Bytes>) {
        if let Some(stage) = self.stages.last_mut() {
            stage.feed(bytes);
        }
    }

    /// A new decoder for the same labels, which has read nothing.
    pub(super) fn afresh(&self) -> Self {
        Self { stages: self.stages.iter().map(|stage| Stage::new(stage.label)).collect() }
    }

    /// The most windows, of up to 16 MiB each, that the decoder may need. Every label counts, since bytes under any
    /// label may turn out to be zstd.
    pub(super) fn most_windows(&self) -> usize {
        self.stages.len().saturating_sub(1).min(MOST_LABELS)
    }

    /// Whether any stage decodes Brotli or zstd, which use such a window, or has a label and has not yet detected its
    /// coding.
    pub(super) fn may_fill_a_window(&self) -> bool {
        let has_window = |stage: &Stage| match stage.state {
            State::Starting(_) => stage.label != Coding::Plain,
            _ => stage.has_window,
        };
        self.stages.iter().any(has_window)
    }

    /// Whether any stage has produced `PIECE` bytes. By then Brotli may have filled its whole window.
    pub(super) fn fills_a_window(&self) -> bool {
        self.stages.iter().any(|stage| stage.given >= PIECE)
    }

    pub(super) fn step(&mut self) -> Result<Step, Fault> {
        if self.stages.len() > MOST_LABELS + 1 {
            return Err("the body is compressed too many times over");
        }
        pull(&mut self.stages)
    }
}

fn pull(stages: &mut [Stage]) -> Result<Step, Fault> {
    let Some((stage, sources)) = stages.split_first_mut() else { return Ok(Step::Hungry) };
    match stage.step()? {
        Step::Hungry => {}
        step => return Ok(step),
    }
    match pull(sources)? {
        Step::Piece(piece) => stage.feed(Some(piece)),
        Step::End => stage.feed(None),
        step => return Ok(step),
    }
    Ok(Step::Working)
}

#[derive(Clone, Copy, PartialEq)]
enum Coding {
    Plain,
    Gzip,
    Zlib,
    Deflate,
    Brotli,
    Zstd,
}

impl Coding {
    fn labelled(label: &str) -> Option<Self> {
        match label.trim().to_ascii_lowercase().as_str() {
            "gzip" | "x-gzip" => Some(Self::Gzip),
            "deflate" | "x-deflate" => Some(Self::Deflate),
            "br" => Some(Self::Brotli),
            "zstd" => Some(Self::Zstd),
            _ => None,
        }
    }

    /// Detects the real coding of bytes that carry this label. `None` if there are too few to decide.
    fn sniff(self, start: &[u8], ended: bool) -> Option<Self> {
        let labelled = self != Self::Plain;
        Some(match start {
            [] => return ended.then_some(Self::Plain),
            // Brotli has no magic number, and an empty Brotli stream is one byte that may look like text.
            [_] if ended && self == Self::Brotli => self,
            [0x1f, 0x8b, 8, ..] if self != Self::Brotli => Self::Gzip,
            [0x1f] | [0x1f, 0x8b] if !ended => return None,
            _ if !labelled => Self::Plain,
            [_] | [_, _] | [_, _, _] if !ended => return None,
            [0x28, 0xb5, 0x2f, 0xfd, ..] | [0x50..=0x5f, 0x2a, 0x4d, 0x18, ..] => Self::Zstd,
            // An event stream may send nothing more for a long time after a blank line.
            _ if is_text(start) && !ended && start.len() < TEXT_SAMPLE && !start.ends_with(b"\n\n") => return None,
            _ if is_text(start) => Self::Plain,
            _ if self == Self::Brotli => self,
            [method, flags, ..] if method & 0x8f == 8 && u16::from_be_bytes([*method, *flags]) % 31 == 0 => Self::Zlib,
            _ if self == Self::Deflate => self,
            _ => Self::Plain,
        })
    }

    fn codec(self) -> Option<Codec> {
        Some(match self {
            Self::Plain => return None,
            Self::Gzip => Box::new(GzipDecoder::new()),
            Self::Zlib => Box::new(ZlibDecoder::new()),
            Self::Deflate => Box::new(DeflateDecoder::new()),
            Self::Brotli => Box::new(BrotliDecoder::new()),
            Self::Zstd => Box::new(ZstdDecoder::new_with_params(&[DParameter::window_log_max(ZSTD_WINDOW_LOG)])),
        })
    }
}

fn is_text(start: &[u8]) -> bool {
    let sample = start.get(..TEXT_SAMPLE).unwrap_or(start);
    let utf16 = matches!(sample, [0xff, 0xfe, _, 0, ..] | [0xfe, 0xff, 0, ..]);
    // The sample may stop in the middle of a character.
    let utf8 = std::str::from_utf8(sample).err().is_none_or(|error| error.error_len().is_none());
    utf16 || utf8 && sample.iter().all(|byte| !byte.is_ascii_control() || b"\t\r\n".contains(byte))
}

type Codec = Box<dyn DecodeV2 + Send + Sync>;

enum State {
    Starting(Coding),
    Plain,
    Decoding(Coding, Codec),
    /// A compressed stream has ended. In gzip and zstd, another may follow.
    Between(Coding),
    /// Padding or junk after the compressed data, which is dropped.
    Trailing,
}

/// Undoes one coding.
struct Stage {
    label: Coding,
    state: State,
    has_window: bool,
    /// Output so far.
    given: usize,
    input: Bytes,
    ended: bool,
    /// Input taken since the last output.
    barren: usize,
    scratch: Vec<u8>,
}

impl Stage {
    fn new(label: Coding) -> Self {
        Self {
            label,
            state: State::Starting(label),
            has_window: false,
            given: 0,
            input: Bytes::new(),
            ended: false,
            barren: 0,
            scratch: Vec::new(),
        }
    }

    fn feed(&mut self, bytes: Option<Bytes>) {
        match bytes {
            None => self.ended = true,
            Some(bytes) if self.input.is_empty() => self.input = bytes,
            Some(bytes) => self.input = [&self.input[..], &bytes[..]].concat().into(),
        }
    }

    fn step(&mut self) -> Result<Step, Fault> {
        if self.barren > MOST_BARREN {
            return Err("the compressed body goes on without content");
        }
        self.state = match &mut self.state {
            State::Starting(label) => match label.sniff(&self.input, self.ended) {
                Some(coding) => {
                    self.has_window |= matches!(coding, Coding::Brotli | Coding::Zstd);
                    coding.codec().map_or(State::Plain, |codec| State::Decoding(coding, codec))
                }
                None => return Ok(Step::Hungry),
            },
            State::Between(coding) => match coding.sniff(&self.input, self.ended) {
                Some(next @ (Coding::Gzip | Coding::Zstd)) if next == *coding => State::Starting(next),
                Some(_) => State::Trailing,
                None => return Ok(Step::Hungry),
            },
            State::Plain | State::Trailing if self.input.is_empty() => {
                return Ok(if self.ended { Step::End } else { Step::Hungry });
            }
            State::Plain => return Ok(Step::Piece(self.input.split_to(self.input.len().min(PIECE)))),
            State::Trailing => {
                self.barren += std::mem::take(&mut self.input).len();
                State::Trailing
            }
            State::Decoding(coding, codec) => {
                self.scratch.resize(PIECE, 0);
                let mut input = PartialBuffer::new(self.input.get(..PIECE).unwrap_or(&self.input));
                let mut output = WriteBuffer::new_initialized(&mut self.scratch);
                let result = codec.decode(&mut input, &mut output);
                let (taken, piece) = (input.written_len(), Bytes::copy_from_slice(output.written()));
                match result {
                    Ok(true) => self.state = State::Between(*coding),
                    Ok(false) if taken > 0 || !piece.is_empty() => {}
                    // With no input, a codec only flushes its buffered output, and may report that as an error.
                    _ if self.input.is_empty() && !piece.is_empty() => {}
                    _ if self.input.is_empty() && !self.ended => return Ok(Step::Hungry),
                    _ => return Err("the compressed body is damaged or cut short"),
                }
                self.input.advance(taken);
                self.given = self.given.saturating_add(piece.len());
                self.barren = if piece.is_empty() { self.barren + taken } else { 0 };
                return Ok(if piece.is_empty() { Step::Working } else { Step::Piece(piece) });
            }
        };
        Ok(Step::Working)
    }
}
