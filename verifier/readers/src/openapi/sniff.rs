//! Cheap guesses at whether text is an OpenAPI document, made without parsing it.

use encoding_rs::{Encoding, UTF_8};
use memchr::memmem;

use super::json;

/// Top-level members, in any version, that can come before the ones that identify a document as OpenAPI.
const ROOT_MEMBERS: &[&str] = &[
    "$schema",
    "$self",
    "basePath",
    "consumes",
    "externalDocs",
    "host",
    "info",
    "jsonSchemaDialect",
    "parameters",
    "produces",
    "responses",
    "schemes",
    "security",
    "securityDefinitions",
    "servers",
    "tags",
];

/// Whether the first bytes of a document that is still arriving look like OpenAPI.
///
/// The version may come last. So it is enough that the root has one of the large maps, such as `paths`, or that all of
/// its members so far are OpenAPI's.
pub fn looks_like(start: &[u8]) -> bool {
    match Encoding::for_bom(start) {
        Some((encoding, _)) if encoding != UTF_8 => judge(encoding.decode(start).0.as_bytes()),
        bom => judge(start.get(bom.map_or(0, |bom| bom.1)..).unwrap_or_default()),
    }
}

/// Whether `openapi` or `swagger` appears anywhere as a key. Only then is the text worth parsing as YAML.
pub(super) fn names_a_version(text: &str) -> bool {
    ["openapi", "swagger"].iter().any(|name| {
        memmem::find_iter(text.as_bytes(), name).any(|at| {
            let rest = text.get(at + name.len()..).unwrap_or_default();
            rest.trim_start_matches(['"', '\'', ' ', '\t']).starts_with(':')
        })
    })
}

/// The major version that `openapi` or `swagger` states.
pub(super) fn major_version(value: &[u8]) -> Option<u8> {
    match value.strip_prefix(b"v").unwrap_or(value) {
        [major @ (b'2' | b'3'), rest @ ..] if !rest.first().is_some_and(u8::is_ascii_alphanumeric) => {
            Some(major - b'0')
        }
        _ => None,
    }
}

#[derive(Default)]
struct Evidence {
    telling: bool,
    known: bool,
    foreign: bool,
}

impl Evidence {
    /// Records the evidence from one top-level member. `value` may include text past the end of the value.
    fn member(&mut self, key: &[u8], value: &[u8]) {
        let key = str::from_utf8(key).unwrap_or_default().trim().trim_matches(['"', '\'']);
        let value = value.trim_ascii_start();
        match key {
            "openapi" | "swagger" => {
                let unquoted = value.strip_prefix(b"\"").or(value.strip_prefix(b"'")).unwrap_or(value);
                self.telling |= major_version(unquoted).is_some();
            }
            "components" | "definitions" | "paths" | "webhooks" => {
                self.telling |= matches!(value.first(), None | Some(b'{' | b'&' | b'#'));
            }
            _ if key.starts_with("x-") || ROOT_MEMBERS.contains(&key) => self.known = true,
            _ => self.foreign = true,
        }
    }
}

fn judge(text: &[u8]) -> bool {
    let mut evidence = Evidence::default();
    match text.trim_ascii_start() {
        flow @ [b'{', ..] => flow_members(flow, &mut evidence),
        _ => block_members(text, &mut evidence),
    }
    evidence.telling || evidence.known && !evidence.foreign
}

fn flow_members(text: &[u8], evidence: &mut Evidence) {
    let (mut at, mut depth, mut key_at) = (1, 1_usize, Some(1));
    while let Some(byte) = text.get(at).filter(|_| depth > 0 && !evidence.telling) {
        match byte {
            b'"' => at = json::string_end(text, at) - 1,
            b'{' | b'[' => depth += 1,
            b'}' | b']' => depth -= 1,
            b',' if depth == 1 => key_at = Some(at + 1),
            b':' if depth == 1 => {
                if let Some((key, value)) = key_at.take().and_then(|from| text.get(from..at)).zip(text.get(at + 1..)) {
                    evidence.member(key, value);
                }
            }
            _ => {}
        }
        at += 1;
    }
}

fn block_members(text: &[u8], evidence: &mut Evidence) {
    let mut margin = None;
    for line in text.split_inclusive(|&byte| matches!(byte, b'\n' | b'\r')) {
        let content = line.trim_ascii_start();
        let indent = line.len() - content.len();
        match content {
            [] | [b'#' | b'%', ..] => {}
            [b'-', b'-', b'-', ..] if margin.is_none() => {}
            [b'{', ..] if margin.is_none() => return flow_members(content, evidence),
            [b'-', b' ' | b'\n' | b'\r', ..] if margin.is_some() => {}
            _ if indent > *margin.get_or_insert(indent) => {}
            _ => match memchr::memchr(b':', content).map(|colon| content.split_at(colon)) {
                Some((key, [_, value @ ..])) => evidence.member(key, value),
                // Prose, unless it is only the last line cut short.
                _ => return evidence.foreign |= matches!(line.last(), Some(b'\n' | b'\r')),
            },
        }
        if evidence.telling {
            return;
        }
    }
}
