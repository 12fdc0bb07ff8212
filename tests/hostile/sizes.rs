//! Bodies that would fill the memory.

use std::io::Write;
use std::sync::Arc;

use async_compression::Level;
use async_compression::brotli::EncoderParams;
use async_compression::tokio::bufread::BrotliEncoder;
use flate2::Compression;
use flate2::write::GzEncoder;
use sealgrade_log::Digest;
use tokio::io::AsyncReadExt;

use crate::hostile::round::{Round, outcome};
use crate::hostile::{KEYED, MIB};
use crate::support::Reply;

const OPENAPI: &str = r#""openapi":"3.1.0","paths":{"/v1/send":{"post":{}}}"#;

#[tokio::test]
async fn a_compression_bomb_is_cut() {
    let spaces = vec![b' '; MIB];
    let mut brotli_bomb = Vec::new();
    let (params, plain) = (EncoderParams::default().quality(Level::Precise(1)).window_size(24), spaces.repeat(6));
    BrotliEncoder::with_params(&plain[..], params).read_to_end(&mut brotli_bomb).await.unwrap();
    let cases = [
        ("gzip", "gzip", "/auth.md", gzip(&spaces).repeat(1000)),
        ("gzip-twice", "gzip, gzip", "/auth.md", gzip(&gzip(&spaces).repeat(1000))),
        ("brotli", "br", "/auth.md", brotli_bomb),
        ("zstd-as-openapi", "zstd", "/openapi.json", zstd(&spaces.repeat(20)).repeat(500)),
    ];
    let mut round = Round::new();
    for (slug, coding, path, bomb) in &cases {
        round.add_with(slug, &format!("GET {path}"), encoded(coding, bomb.clone()));
    }
    let sealed = round.probe();
    for (slug, _, path, _) in cases {
        assert_eq!((sealed.outcome(slug, path).as_str(), sealed.release.card(slug).as_str()), ("cut", KEYED), "{slug}");
    }
}

#[test]
fn a_crowd_of_bombs_takes_turns_and_no_wait_is_a_timeout() {
    let bomb = encoded("zstd", zstd(&b"<html>  ".repeat(MIB)));
    let (mut round, slugs) = (Round::new(), (0..12).map(|number| format!("bomb-{number}")));
    slugs.clone().for_each(|slug| round.add_with(&slug, "GET /.well-known/*", bomb.clone()));
    // The start of this body is read before the prober has to wait for memory, and must not be included twice.
    let text: String = (0..60_000).map(|number| format!("{number}\n")).collect();
    let frames = [zstd(&text.as_bytes()[..1000]), zstd(&text.as_bytes()[1000..])].concat();
    round.add_with("large", "GET /auth.md", encoded("zstd", frames));

    let sealed = round.probe();
    for slug in slugs {
        for exchange in sealed.exchanges(&slug) {
            let is_bomb = exchange["request"]["url"].as_str().unwrap().contains("/.well-known/");
            assert_eq!(outcome(exchange), if is_bomb { "cut" } else { "whole" }, "{slug}: {exchange}");
        }
    }
    let digest = &sealed.exchange("large", "/auth.md")["result"]["response"]["body"]["digest"];
    assert_eq!(*digest, Digest::of(text.as_bytes()).to_string());
}

#[test]
fn the_largest_documents_are_read_one_at_a_time() {
    let mut noise = vec![0; 3 * MIB];
    getrandom::fill(&mut noise).unwrap();
    let mut round = Round::new();
    round.add_with("noise", "GET /openapi.json", repeated(noise, 30));
    round.add_with("tripling", "GET /openapi.json", repeated(vec![0x80; MIB], 90));
    let late = format!(r#"{{"about":"{}",{OPENAPI},"x-more":"{}"}}"#, "a".repeat(MIB), "a".repeat(4 * MIB));
    round.add_with("late", "GET /auth.md", Reply::text(200, &late));

    let sealed = round.probe();
    for slug in ["noise", "tripling"] {
        let response = &sealed.exchange(slug, "/openapi.json")["result"]["response"];
        assert_eq!(response["body"]["size"], 90 * MIB, "{slug}");
        assert!(response["reading"]["openapi"].is_null());
    }
    assert!(sealed.reading("late", "/auth.md")["openapi"].is_object());
    // `doctor` checks each stored body against its digest.
    sealed.workspace.run(&["doctor"]).succeeds();
}

fn repeated(piece: Vec<u8>, times: usize) -> Reply {
    let piece = Arc::new(piece);
    Reply::raw(move |stream| {
        stream.write_all(b"HTTP/1.1 200 OK\r\nContent-Type: application/json; charset=windows-1252\r\n\r\n")?;
        (0..times).try_for_each(|_| stream.write_all(&piece))
    })
}

fn encoded(coding: &str, body: Vec<u8>) -> Reply {
    Reply::bytes(200, "text/plain", body).header("Content-Encoding", coding)
}

fn gzip(bytes: &[u8]) -> Vec<u8> {
    let mut encoder = GzEncoder::new(Vec::new(), Compression::default());
    encoder.write_all(bytes).unwrap();
    encoder.finish().unwrap()
}

/// Compresses with the largest window that the prober allows.
fn zstd(bytes: &[u8]) -> Vec<u8> {
    let mut encoder = zstd::Encoder::new(Vec::new(), 1).unwrap();
    encoder.window_log(24).unwrap();
    encoder.write_all(bytes).unwrap();
    encoder.finish().unwrap()
}
