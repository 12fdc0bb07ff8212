//! Undoes `Content-Encoding`, in small steps, so that a compression bomb costs only what is read of it.

use async_compression::codecs::{BrotliDecoder, DecodeV2, GzipDecoder, ZlibDecoder, ZstdDecoder};
use async_compression::core::util::{PartialBuffer, WriteBuffer};
use async_compression::zstd::DParameter;
use bytes::{Buf, Bytes};

/// The most that one step takes in, and the most that it gives out.
const PIECE: usize = 64 * 1024;
const MAX_LABELS: usize = 3;
/// The most input that may be consumed with no output. This stops an endless gzip header or run of empty blocks.
const MAX_INPUT_WITHOUT_OUTPUT: usize = 1024 * 1024;
/// The most by which a stage's input may exceed twice the decoded body. This bounds the work that a body can cause.
const MAX_EXCESS_INPUT: usize = 4 << 20;
const BARREN: Fault = "the compressed body goes on without content";
/// 16 MiB, like Brotli's largest window.
const ZSTD_WINDOW_LOG: u32 = 24;
/// The first byte of a gzip member (RFC 1952).
const GZIP_ID: u8 = 0x1f;

/// Why a body cannot be decoded, in words for a person.
pub(super) type Fault = &'static str;

#[derive(Debug, PartialEq)]
pub(super) enum Step {
    Piece(Bytes),
    /// There is no output yet; step again.
    Working,
    /// The decoder needs more input. Feed it, then step again.
    NeedsInput,
    End,
}

pub(super) struct Decoder {
    /// One for each label, in the order of the labels, so the last stage reads the raw bytes.
    stages: Vec<Stage>,
    /// The bytes from the wire that no stage has taken yet.
    wire: Input,
}

impl Decoder {
    /// `headers` are the values of `Content-Encoding`. A label that names no compression is skipped.
    pub(super) fn new<'a>(headers: impl Iterator<Item = &'a str>) -> Self {
        let labels = headers.flat_map(|header| header.split(',')).filter_map(Coding::labelled).take(MAX_LABELS + 1);
        Self { stages: labels.map(Stage::new).collect(), wire: Input::default() }
    }

    /// Takes the wire's next bytes, or `None` at its end. Call it only after [`Step::NeedsInput`].
    pub(super) fn feed(&mut self, bytes: Option<Bytes>) {
        self.wire.feed(bytes);
    }

    /// A new decoder for the same labels, which has read nothing.
    pub(super) fn restarted(&self) -> Self {
        Self { stages: self.stages.iter().map(|stage| Stage::new(stage.coding)).collect(), wire: Input::default() }
    }

    /// How many windows of up to 16 MiB the decoder may fill. Brotli and zstd each use one.
    pub(super) fn windows(&self) -> usize {
        let stages = self.stages.iter().take(MAX_LABELS);
        stages.filter(|stage| matches!(stage.coding, Coding::Brotli | Coding::Zstd)).count()
    }

    /// Whether it has a window, and any stage has produced `PIECE` bytes. By then Brotli may have filled its whole window.
    pub(super) fn fills_a_window(&self) -> bool {
        self.most_produced() >= PIECE && self.windows() > 0
    }

    pub(super) fn most_produced(&self) -> usize {
        self.stages.iter().map(|stage| stage.produced).max().unwrap_or(0)
    }

    pub(super) fn step(&mut self) -> Result<Step, Fault> {
        if self.stages.len() > MAX_LABELS {
            return Err("the body is compressed too many times over");
        }
        let decoded = self.stages.first().map_or(0, |stage| stage.produced);
        if self.stages.iter().any(|stage| stage.taken.saturating_sub(MAX_EXCESS_INPUT) / 2 > decoded) {
            return Err(BARREN);
        }
        pull(&mut self.stages, &mut self.wire)
    }
}

/// Steps the first stage. If it has run out of input, steps its source instead.
fn pull(stages: &mut [Stage], wire: &mut Input) -> Result<Step, Fault> {
    let Some((stage, sources)) = stages.split_first_mut() else {
        return Ok(wire
            .step_when_empty()
            .unwrap_or_else(|| Step::Piece(wire.bytes.split_to(wire.bytes.len().min(PIECE)))));
    };
    match stage.step()? {
        Step::NeedsInput => {}
        step => return Ok(step),
    }
    match pull(sources, wire)? {
        Step::Piece(piece) => stage.input.feed(Some(piece)),
        Step::End => stage.input.feed(None),
        step => return Ok(step),
    }
    Ok(Step::Working)
}

#[derive(Clone, Copy)]
enum Coding {
    Gzip,
    Zlib,
    Brotli,
    Zstd,
}

type Codec = Box<dyn DecodeV2 + Send + Sync>;

impl Coding {
    fn labelled(label: &str) -> Option<Self> {
        match label.trim().to_ascii_lowercase().as_str() {
            "gzip" | "x-gzip" => Some(Self::Gzip),
            "deflate" | "x-deflate" => Some(Self::Zlib),
            "br" => Some(Self::Brotli),
            "zstd" => Some(Self::Zstd),
            _ => None,
        }
    }

    fn codec(self) -> Codec {
        match self {
            Self::Gzip => Box::new(GzipDecoder::new()),
            Self::Zlib => Box::new(ZlibDecoder::new()),
            Self::Brotli => Box::new(BrotliDecoder::new()),
            Self::Zstd => Box::new(ZstdDecoder::new_with_params(&[DParameter::window_log_max(ZSTD_WINDOW_LOG)])),
        }
    }

    /// Whether the bytes after a complete stream start another. Only gzip and zstd allow several.
    fn continues_with(self, next: &[u8]) -> bool {
        match self {
            Self::Gzip => next.first() == Some(&GZIP_ID),
            Self::Zstd => true,
            Self::Zlib | Self::Brotli => false,
        }
    }
}

#[derive(Default)]
struct Input {
    bytes: Bytes,
    ended: bool,
}

impl Input {
    fn feed(&mut self, bytes: Option<Bytes>) {
        match bytes {
            Some(bytes) => self.bytes = bytes,
            None => self.ended = true,
        }
    }

    /// The step to report if no bytes are left.
    fn step_when_empty(&self) -> Option<Step> {
        self.bytes.is_empty().then_some(if self.ended { Step::End } else { Step::NeedsInput })
    }
}

enum State {
    /// Nothing has come yet. An empty body is empty under any label.
    Unstarted,
    Decoding(Codec),
    /// A compressed stream is complete.
    Complete,
}

/// Undoes one coding.
struct Stage {
    coding: Coding,
    state: State,
    input: Input,
    /// Input and output so far.
    taken: usize,
    produced: usize,
    /// Input taken since the last output.
    input_without_output: usize,
    scratch: Vec<u8>,
}

impl Stage {
    fn new(coding: Coding) -> Self {
        Self {
            coding,
            state: State::Unstarted,
            input: Input::default(),
            taken: 0,
            produced: 0,
            input_without_output: 0,
            scratch: Vec::new(),
        }
    }

    fn step(&mut self) -> Result<Step, Fault> {
        if self.input_without_output > MAX_INPUT_WITHOUT_OUTPUT {
            return Err(BARREN);
        }
        let State::Decoding(codec) = &mut self.state else { return Ok(self.start_stream()) };
        let Input { bytes, ended } = &mut self.input;
        self.scratch.resize(PIECE, 0);
        let mut input = PartialBuffer::new(bytes.get(..PIECE).unwrap_or(bytes));
        let mut output = WriteBuffer::new_initialized(&mut self.scratch);
        let result = codec.decode(&mut input, &mut output);
        let (taken, piece) = (input.written_len(), Bytes::copy_from_slice(output.written()));
        match result {
            Ok(true) => self.state = State::Complete,
            Ok(false) if taken > 0 || !piece.is_empty() => {}
            // With no input, a codec only flushes its buffered output, and may report that as an error.
            _ if bytes.is_empty() && !piece.is_empty() => {}
            _ if bytes.is_empty() && !*ended => return Ok(Step::NeedsInput),
            _ => return Err("the body is damaged, cut short, or not compressed as its Content-Encoding says"),
        }
        bytes.advance(taken);
        self.taken = self.taken.saturating_add(taken);
        self.produced = self.produced.saturating_add(piece.len());
        self.input_without_output = if piece.is_empty() { self.input_without_output + taken } else { 0 };
        Ok(if piece.is_empty() { Step::Working } else { Step::Piece(piece) })
    }

    fn start_stream(&mut self) -> Step {
        if let Some(step) = self.input.step_when_empty() {
            return step;
        }
        if matches!(self.state, State::Complete) && !self.coding.continues_with(&self.input.bytes) {
            return Step::End;
        }
        self.state = State::Decoding(self.coding.codec());
        Step::Working
    }
}
