//! The headers that a listing may not declare, because they would make the request differ from the one on its card.
//!
//! Sealed listings are checked against this list too, so adding to it needs a new edition.

/// What a forbidden header would do.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Forbidden {
    Credential,
    Payment,
    Redirects,
    ChangesMethod,
    ContentType,
    /// The transport sets these itself: message framing, the User-Agent and the MCP session id.
    SetByProbe,
}

pub fn forbidden(name: &str) -> Option<Forbidden> {
    // CGI-style gateways treat `_` as `-`.
    let name = name.to_ascii_lowercase().replace('_', "-");
    Some(match name.strip_prefix("x-").unwrap_or(&name) {
        "authorization" | "proxy-authorization" | "cookie" | "api-key" => Forbidden::Credential,
        "payment" | "payment-signature" | "payment-authorization" => Forbidden::Payment,
        "host" | "http-host-override" | "real-ip" | "client-ip" | "true-client-ip" | "rewrite-url" | "override-url" => {
            Forbidden::Redirects
        }
        rest if rest.starts_with("forwarded") || rest.starts_with("original-") => Forbidden::Redirects,
        "http-method" | "http-method-override" | "method" | "method-override" => Forbidden::ChangesMethod,
        _ => match name.as_str() {
            "content-type" => Forbidden::ContentType,
            "accept-encoding" | "connection" | "content-encoding" | "content-length" | "expect" | "keep-alive"
            | "mcp-session-id" | "proxy-connection" | "te" | "trailer" | "transfer-encoding" | "upgrade"
            | "user-agent" => Forbidden::SetByProbe,
            _ => return None,
        },
    })
}

/// Whether `text` is a valid header name: a token, as RFC 9110 defines it.
pub fn is_name(text: &str) -> bool {
    !text.is_empty() && text.chars().all(|c| c.is_ascii_alphanumeric() || "!#$%&'*+-.^_`|~".contains(c))
}

pub fn is_value(text: &str) -> bool {
    text.bytes().all(|byte| matches!(byte, b' '..=b'~'))
}

/// `type/subtype`, with any parameters.
pub fn is_media_type(text: &str) -> bool {
    let essence = text.split(';').next().unwrap_or_default().trim_end();
    is_value(text) && essence.split_once('/').is_some_and(|(kind, subtype)| is_name(kind) && is_name(subtype))
}
