//! Decides whether a body is of an unknown kind. Such a body can hide a refusal as well as a result, so it shows neither.

use sealgrade_log::text::clip;
use sealgrade_model::headers::Header;
use sealgrade_model::listing::{Job, Listing};
use sealgrade_model::reading::format::Format;
use sealgrade_model::reading::{Reader, Reading, is_success};
use serde_json::value::RawValue;

use crate::Received;
use crate::failure::frames;

/// The subtypes of `application/` that say what their bytes are.
const BINARY_TYPES: &[&str] = word_list!("format/binary-types");
const BINARY_FAMILIES: [&str; 7] = ["image/", "audio/", "video/", "font/", "model/", "multipart/", "application/vnd."];
const SNIFFED: usize = 2048;

pub(crate) fn is_unknown(
    text: &str,
    reading: &Reading,
    reader: Reader,
    listing: &Listing,
    received: &Received,
) -> bool {
    let (media_type, succeeded) = (received.headers.media_type(), is_success(received.status));
    // A named page is there by its status alone, and each of a scan's checks says what it needs of a body.
    let is_read = !(matches!(reader, Reader::Scan(_)) || (reader == Reader::Page && succeeded));
    if !is_read || reading.failure.is_some() || reading.openapi.is_some() || !reading.parts.is_empty() {
        return false;
    }
    let is_job_done = reader == Reader::Job && succeeded;
    if media_type.starts_with("application/grpc") || media_type.starts_with("application/connect+") {
        // These protocols give their outcome last, so without one the answer says nothing.
        let has_status = received.headers.first(Header::GrpcStatus).is_some() || frames::status(received).is_some();
        return is_job_done && !has_status && !received.cut;
    }
    let (is_json, is_xml) = (media_type.ends_with("json"), media_type.ends_with("xml"));
    let is_named_binary = BINARY_FAMILIES.iter().any(|family| media_type.starts_with(family) && !is_json && !is_xml)
        || media_type.strip_prefix("application/").is_some_and(|subtype| BINARY_TYPES.contains(&subtype))
        || is_asked_for(&media_type, listing);
    match reading.format {
        Format::Json | Format::Empty => false,
        _ if is_binary(text) => !is_named_binary,
        // An error may be plain text under any label. But a result that breaks off, or is not what its label says, may
        // be anything. A string, a number and a value on each line are JSON too.
        Format::Text if is_job_done && is_json && !received.cut => {
            serde_json::Deserializer::from_str(text).into_iter::<&RawValue>().any(|value| value.is_err())
        }
        _ => false,
    }
}

/// Whether the listing names this type in a job's `Accept`, which is how it says that the job's result is raw bytes.
fn is_asked_for(media_type: &str, listing: &Listing) -> bool {
    let accepted = listing.interfaces.iter().filter_map(|interface| match &interface.job {
        Job::Http(job) => job.headers.get("accept"),
        _ => None,
    });
    !media_type.is_empty()
        && !media_type.ends_with("json")
        && accepted.into_iter().any(|accept| accept.contains(media_type))
}

/// Whether more than a tenth of the start is no text. A stray control character or a wrong charset is less.
fn is_binary(text: &str) -> bool {
    let start = clip(text, SNIFFED);
    // Most bodies are plain ASCII. With no early exit, this test takes many bytes at a time.
    if start.bytes().fold(true, |is_plain, byte| is_plain & matches!(byte, b'\t'..=b'\r' | b' '..=b'~')) {
        return false;
    }
    let start = start.chars();
    let stray = start.clone().filter(|one| (one.is_control() && !one.is_whitespace()) || *one == '\u{fffd}').count();
    let has_controls = start.clone().any(|one| one.is_control() && !one.is_whitespace());
    stray * if has_controls { 10 } else { 2 } > start.count()
}
