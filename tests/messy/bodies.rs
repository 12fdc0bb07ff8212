use async_compression::tokio::bufread::{BrotliEncoder, GzipEncoder, ZlibEncoder, ZstdEncoder};
use tokio::io::{AsyncRead, AsyncReadExt};

use crate::messy::cases::*;
use crate::support::Reply;

const REFUSAL: &str = r#"{"error": "clé requise"}"#;

/// The reply with its body in a content coding.
pub fn encoded(status: u16, coding: &str, body: &str) -> Reply {
    let plain = body.as_bytes();
    let mut encoder: Box<dyn AsyncRead + Unpin> = match coding {
        "br" => Box::new(BrotliEncoder::new(plain)),
        "deflate" => Box::new(ZlibEncoder::new(plain)),
        "zstd" => Box::new(ZstdEncoder::new(plain)),
        _ => Box::new(GzipEncoder::new(plain)),
    };
    let mut bytes = Vec::new();
    tokio::runtime::Builder::new_current_thread().build().unwrap().block_on(encoder.read_to_end(&mut bytes)).unwrap();
    Reply::bytes(status, "application/json", bytes).header("Content-Encoding", coding)
}

/// A case that serves both the refusal and `llms.txt` through `form`, so its card is right only if both were read.
fn served_as(name: &str, form: impl Fn(u16, &str) -> Reply) -> Case {
    let case = Case::http(name, KEYED);
    let document = format!("{}\n# Café", case.server.url("/v1/send"));
    case.on(JOB, form(401, REFUSAL)).on("GET /llms.txt", form(200, &document))
}

#[test]
fn every_content_coding_is_read() {
    let codings = ["gzip", "X-Gzip", "deflate", "br", "zstd"];
    check(&codings.map(|coding| served_as(coding, |status, text| encoded(status, coding, text))));
}

#[test]
fn every_charset_is_read() {
    type Encode = fn(&str) -> Vec<u8>;
    let charsets: [(&str, Encode); 5] = [
        ("utf-8", |text| format!("\u{feff}{text}").into()),
        ("utf-16", |text| format!("\u{feff}{text}").encode_utf16().flat_map(u16::to_le_bytes).collect()),
        ("utf-16be", |text| text.encode_utf16().flat_map(u16::to_be_bytes).collect()),
        ("\"ISO-8859-1\"", |text| text.chars().map(|letter| letter as u8).collect()),
        ("UTF-8", |text| text.chars().map(|letter| letter as u8).collect()),
    ];
    check(&charsets.map(|(label, encode)| {
        served_as(label, |status, text| Reply::bytes(status, &format!("text/plain; charset={label}"), encode(text)))
    }));
}

#[test]
fn bytes_outrank_their_label() {
    let labelled = |label, body: &str, card| Case::http(label, card).on(JOB, Reply::bytes(401, label, body));
    check(&[
        labelled("text/html", REFUSAL, KEYED).noting("wrong_content_type"),
        labelled("application/octet-stream", REFUSAL, KEYED).noting("wrong_content_type"),
        labelled("text/plain", "<Error><Code>7</Code></Error>", KEYED),
        labelled("application/json; charset=utf-8", &format!(")]}}'\n{REFUSAL}"), KEYED),
        labelled("application/json", "<!DOCTYPE html><title>Error</title>", KEYED_UNTYPED),
    ]);
}
