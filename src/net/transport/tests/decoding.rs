use async_compression::Level;
use async_compression::tokio::write::{BrotliEncoder, GzipEncoder, ZlibEncoder, ZstdEncoder};
use bytes::Bytes;
use futures_util::FutureExt;
use proptest::prelude::*;

use super::*;
use crate::net::transport::decode::{Decoder, Fault, Step};

const CODINGS: [(&str, &str); 4] = [("gzip", "gzip"), ("deflate", "zlib"), ("br", "brotli"), ("zstd", "zstd")];

/// Compresses, and either ends the stream or only flushes it.
fn compress(format: &str, plain: &[u8], end: bool) -> Vec<u8> {
    let mut bytes = Vec::new();
    let mut encoder: Box<dyn AsyncWrite + Unpin> = match format {
        "gzip" => Box::new(GzipEncoder::new(&mut bytes)),
        "zlib" => Box::new(ZlibEncoder::new(&mut bytes)),
        "brotli" => Box::new(BrotliEncoder::with_quality(&mut bytes, Level::Precise(2))),
        _ => Box::new(ZstdEncoder::new(&mut bytes)),
    };
    encoder.write_all(plain).now_or_never().unwrap().unwrap();
    if end { encoder.shutdown().now_or_never() } else { encoder.flush().now_or_never() }.unwrap().unwrap();
    drop(encoder);
    bytes
}

fn packed(formats: &str, plain: &[u8]) -> Vec<u8> {
    formats.split_whitespace().fold(plain.to_vec(), |bytes, format| compress(format, &bytes, true))
}

/// A decoder's whole output when the input arrives `size` bytes at a time, and then ends or stays open.
fn decode(label: &str, wire: &[u8], size: usize, ends: bool) -> Result<Vec<u8>, Fault> {
    let mut decoder = Decoder::new([label].into_iter());
    let mut wire = wire.chunks(size).map(|bytes| Some(Bytes::copy_from_slice(bytes))).chain(ends.then_some(None));
    let mut plain = Vec::new();
    loop {
        match decoder.step()? {
            Step::Piece(piece) => {
                assert!((1..=64 * 1024).contains(&piece.len()));
                plain.extend_from_slice(&piece);
            }
            Step::Working => {}
            Step::NeedsInput => match wire.next() {
                Some(bytes) => decoder.feed(bytes),
                None if ends => panic!("it needs input after the end"),
                None => return Ok(plain),
            },
            Step::End => return Ok(plain),
        }
    }
}

#[test]
fn a_body_decodes_by_its_labels_however_it_is_split() {
    let odd = [
        (" X-GZip ", "gzip"),
        ("identity", ""),
        ("utf-8", ""),
        ("gzip, gzip", "gzip gzip"),
        ("deflate, identity,br, zstd", "zlib brotli zstd"),
    ];
    let long = "{\"naïve\": [1, 2, 3]}\n".repeat(7000);
    for (label, formats) in CODINGS.into_iter().chain(odd) {
        for (plain, size) in [("", 1), ("{}", 1), (&long[..220], 1), (&long, 7), (&long, usize::MAX)] {
            let found = decode(label, &packed(formats, plain.as_bytes()), size, true);
            assert!(found == Ok(plain.into()), "{label}: {formats}, {} bytes by {size}", plain.len());
        }
    }
}

#[test]
fn members_join_and_what_follows_the_last_gzip_member_is_ignored() {
    for (format, after) in [("gzip", "\0\r\n"), ("zstd", "")] {
        let wire = [packed(format, b"one "), packed(format, b""), packed(format, b"two"), after.into()].concat();
        for size in [1, usize::MAX] {
            assert_eq!(decode(format, &wire, size, true), Ok(b"one two".into()), "{format} by {size}");
        }
    }
}

#[test]
fn the_label_alone_chooses_the_coding() {
    let gzipped = packed("gzip", b"a sitemap");
    assert_eq!(decode("", &gzipped, 3, true), Ok(gzipped));
    for (label, _) in CODINGS {
        assert!(decode(label, br#"{"error": "this is plain text"}"#, 3, true).is_err(), "{label}");
        assert_eq!(decode(label, b"", 1, true), Ok(Vec::new()), "{label}");
    }
}

#[test]
fn an_open_stream_gives_each_event_as_it_arrives() {
    for event in ["data: 1\n\n".to_owned(), format!("data: {}\n\n", "1".repeat(200_000))] {
        for (label, format) in CODINGS {
            let wire = compress(format, event.as_bytes(), false);
            assert!(decode(label, &wire, usize::MAX, false) == Ok(event.clone().into()), "{format}");
        }
    }
}

#[test]
fn a_cut_damaged_or_barren_stream_is_a_fault() {
    let plain = "some text to compress ".repeat(50);
    for (label, format) in CODINGS {
        let wire = packed(format, plain.as_bytes());
        assert!(decode(label, &wire[..wire.len() - 2], 5, true).is_err(), "{format}");
    }
    let mut damaged = packed("gzip", plain.as_bytes());
    damaged[20] ^= 1;
    let cases = [
        ("gzip", damaged),
        ("gzip,gzip,gzip,gzip", packed("gzip gzip gzip gzip", b"deep")),
        // A file name that never ends.
        ("gzip", [&b"\x1f\x8b\x08\x08\0\0\0\0\0\0"[..], &vec![b'a'; 2 << 20]].concat()),
        // Skippable frames of half a megabyte, each with one byte of content after it.
        ("zstd", [&b"\x50\x2a\x4d\x18\0\0\x08\0"[..], &vec![0; 1 << 19], &packed("zstd", b"a")].concat().repeat(10)),
        // A frame that asks for a window of 128 MiB.
        ("zstd", b"\x28\xb5\x2f\xfd\x00\x88\x08\x00\x00a".into()),
    ];
    for (row, (label, wire)) in cases.into_iter().enumerate() {
        assert!(decode(label, &wire, 4096, false).is_err(), "row {row}");
    }
}

#[tokio::test]
async fn a_bomb_is_read_a_piece_at_a_time_until_the_deadline() {
    // 64 GiB, when decoded.
    let bomb = packed("zstd", &packed("zstd", &vec![b'a'; 1 << 20]).repeat(1 << 16));
    let response =
        [b"HTTP/1.1 200 OK\r\nContent-Encoding: zstd\r\nContent-Encoding: zstd\r\n\r\n".into(), bomb].concat();
    let (port, _) = serve(|mut stream| async move { answer(&mut stream, &response).await }).await;
    let mut body = send(&session(None), outgoing(&format!("http://localhost:{port}"))).await.unwrap().body;
    assert_eq!(body.chunk().await.unwrap().unwrap(), vec![b'a'; 64 * 1024]);
    tokio::time::pause();
    tokio::time::advance(AMPLE).await;
    assert_eq!(vendors(body.chunk().await.unwrap_err()).0, Cause::Timeout);
}

proptest! {
    #![proptest_config(crate::seeded())]

    #[test]
    fn a_damaged_body_ends_and_a_whole_one_comes_back(
        (label, format) in prop::sample::select(&CODINGS[..]),
        plain in "[ -~]{0,200}",
        size in 1..64_usize,
        damage: (prop::sample::Index, u8),
    ) {
        let mut wire = packed(format, plain.as_bytes());
        prop_assert_eq!(decode(label, &wire, size, true), Ok(plain.into()));
        *damage.0.get_mut(&mut wire) = damage.1;
        let _ = decode(label, &wire, size, true);
    }
}
