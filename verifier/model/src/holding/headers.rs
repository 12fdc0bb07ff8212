//! The sealed form of a response's headers. Each value is written anew, from only what the method reads of it.

use sealgrade_log::Time;
use url::Url;

use super::{Holder, is_plain, looks_random};
use crate::challenge::{self, Challenge, MAX_PARAMETER, MAX_POINTERS, POINTERS};
use crate::headers::{Header, Headers, REDACTED};
use crate::reading::failure::is_credential_code;
use crate::reading::scan::page::{Sign, directives_for_all};
use crate::{offer, wall};

/// Any other scheme is sealed as `Other`.
const SCHEMES: [&str; 14] = [
    "ApiKey",
    "AWS4-HMAC-SHA256",
    "Basic",
    "Bearer",
    "Digest",
    "DPoP",
    "HMAC",
    "L402",
    "LSAT",
    "Negotiate",
    "NTLM",
    "OAuth",
    "Payment",
    "Token",
];
/// The relations of a `Link` header that a scan's checks look for.
const RELATIONS: [&str; 3] = ["api-catalog", "canonical", "service-desc"];
/// A longer number means no more than the largest of this length.
const MAX_NUMBER: usize = 9;
const MAX_NAME: usize = 100;

impl Holder<'_> {
    /// `received` are the allowed headers as they came. `Location` is left out, since its form depends on the request.
    pub fn headers(&mut self, received: &Headers) -> Headers {
        let sealed = received.0.keys().filter_map(|&header| Some((header, self.header(header, received)?)));
        Headers(sealed.collect())
    }

    fn header(&mut self, header: Header, received: &Headers) -> Option<String> {
        let (first, values) = (received.first(header)?, || received.all(header));
        let or_held = |value: Option<String>| Some(value.unwrap_or_else(|| REDACTED.to_owned()));
        match header {
            Header::Allow | Header::ContentEncoding | Header::Location => None,
            Header::ContentLanguage => {
                let tag = first.split(',').next().filter(|tag| tag.len() <= 12 && is_plain(tag));
                or_held(tag.map(String::from))
            }
            // The first line gives the charset, and the last the media type.
            Header::ContentType => lines([Some(first), values().last()].into_iter().flatten().map(content_type)),
            Header::GrpcStatus => or_held(number(first)),
            Header::Link => {
                let stated = RELATIONS.into_iter().filter(|relation| received.links_as(relation));
                let stated = stated.chain(received.links_to_markdown().then_some("alternate; type=text/markdown"));
                lines(stated.map(|relation| format!("<{REDACTED}>; rel={relation}")))
            }
            Header::Refresh => first.contains([';', ',']).then(|| format!("0; url={REDACTED}")),
            Header::McpSessionId => or_held(None),
            Header::PaymentRequired => offer::sealed_payment_header(received),
            Header::Ratelimit => {
                let least = received.rate_limit_parameters(["r", "remaining"]).filter_map(number).min_by_key(size);
                let latest = received.rate_limit_parameters(["t", "reset"]).filter_map(number).max_by_key(size);
                let stated = [("remaining", least), ("reset", latest)].into_iter();
                let stated: Vec<_> = stated.filter_map(|(name, value)| Some(format!("{name}={}", value?))).collect();
                (!stated.is_empty()).then(|| stated.join(", "))
            }
            Header::RatelimitRemaining
            | Header::XRateLimitRemaining
            | Header::XRatelimitRemaining
            | Header::XRatelimitRemainingDay
            | Header::XRatelimitRemainingHour
            | Header::XRatelimitRemainingMinute
            | Header::XRatelimitRemainingRequests
            | Header::XRatelimitRemainingSecond => {
                values().flat_map(|all| all.split(',')).filter_map(number).min_by_key(size)
            }
            Header::RetryAfter => {
                let is_date = first.len() <= 33 && !looks_random(first) && Time::from_http_date(first).is_some();
                or_held(number(first).or_else(|| is_date.then(|| first.to_owned())))
            }
            Header::StrictTransportSecurity => {
                or_held(received.hsts_max_age().and_then(number).map(|seconds| format!("max-age={seconds}")))
            }
            Header::WwwAuthenticate | Header::XAmznRemappedWwwAuthenticate => {
                Some(self.challenges(&values().flat_map(challenge::read).collect::<Vec<_>>()))
            }
            Header::XAmznErrortype => {
                let code = values().filter(|value| is_credential_code(value)).find_map(credential_code);
                lines(code.into_iter().chain(values().flat_map(|value| wall::signs_in(header, value))))
            }
            Header::XRobotsTag => {
                let word = |sign| if sign == Sign::NoIndex { "noindex" } else { "nosnippet" }.to_owned();
                lines(values().flat_map(directives_for_all).map(word))
            }
            Header::CfMitigated
            | Header::Server
            | Header::SgCaptcha
            | Header::XAmznWafAction
            | Header::XDdB
            | Header::XSucuriBlock
            | Header::XVercelMitigated => lines(values().flat_map(|value| wall::signs_in(header, value))),
        }
    }

    /// One header's value, with each challenge's scheme and the parameters that the method reads.
    pub(super) fn challenges(&mut self, challenges: &[Challenge]) -> String {
        let (mut sealed, mut pointers_left, mut has_scope) = (Vec::new(), MAX_POINTERS, false);
        for challenge in challenges {
            let is_usable = |value: &&str| value.len() <= MAX_PARAMETER;
            let pointers = POINTERS.iter().flat_map(|name| challenge.values(name)).filter(is_usable);
            let pointers: Vec<Url> = pointers.filter_map(|to| self.asked.join(to).ok()).take(pointers_left).collect();
            let scope = challenge.values("scope").find(is_usable).filter(|_| !has_scope);
            (pointers_left, has_scope) = (pointers_left - pointers.len(), has_scope || scope.is_some());

            let mut parameters: Vec<_> = pointers.iter().map(|url| (POINTERS[0], self.url(url))).collect();
            parameters.extend(scope.map(|scope| ("scope", self.scopes(scope))));
            parameters.extend(offer::sealed_parameter(challenge));
            let quoted = |value: &str| value.replace('\\', "\\\\").replace('"', "\\\"");
            let parameters = parameters.iter().map(|(name, value)| format!(" {name}=\"{}\"", quoted(value)));
            let scheme = SCHEMES.into_iter().find(|known| known.eq_ignore_ascii_case(&challenge.scheme));
            let written = scheme.unwrap_or("Other").to_owned() + &parameters.collect::<Vec<_>>().join(",");
            if !pointers.is_empty() || !sealed.contains(&written) {
                sealed.push(written);
            }
        }
        sealed.join(", ")
    }
}

/// The distinct values as a repeated header, if there are any.
fn lines(values: impl Iterator<Item = String>) -> Option<String> {
    let mut distinct = Vec::new();
    for value in values {
        if !distinct.contains(&value) {
            distinct.push(value);
        }
    }
    (!distinct.is_empty()).then(|| distinct.join("\n"))
}

/// The media type and the charset.
fn content_type(value: &str) -> String {
    // Registered names are less plain than a path's words: `mp4`, `gb18030`, `openxmlformats`.
    let is_word = |word: &str| {
        let is_lower = word.len() <= 14 && word.bytes().all(|byte| byte.is_ascii_lowercase());
        let is_short = word.len() <= 7 && word.bytes().all(|byte| byte.is_ascii_alphanumeric());
        is_short || is_lower || word == "wordprocessingml"
    };
    let is_name =
        |name: &&str| name.len() <= MAX_NAME && !looks_random(name) && name.split(['-', '_', '.']).all(is_word);
    let name = |name: &str| Some(name).filter(is_name).unwrap_or(REDACTED).to_owned();
    let media_type = value.split([';', ',']).next().unwrap_or_default().trim();
    let parts = media_type.splitn(2, '/').map(|part| part.splitn(2, '+').map(name).collect::<Vec<_>>().join("+"));
    let mut parameters = value.split(';').filter_map(|parameter| parameter.split_once('='));
    let charset = parameters.find(|(name, _)| name.trim().eq_ignore_ascii_case("charset"));
    let charset = charset.map(|(_, label)| format!("; charset={}", name(label.trim().trim_matches(['"', '\'']))));
    parts.collect::<Vec<_>>().join("/") + &charset.unwrap_or_default()
}

/// The whole part of a decimal number, with no leading zero.
fn number(text: &str) -> Option<String> {
    let whole = text.trim().split('.').next()?;
    let digits = Some(whole.trim_start_matches('0')).filter(|digits| !digits.is_empty()).unwrap_or("0");
    let is_number = !whole.is_empty() && whole.bytes().all(|byte| byte.is_ascii_digit());
    is_number.then(|| if digits.len() > MAX_NUMBER { "9".repeat(MAX_NUMBER) } else { digits.to_owned() })
}

#[expect(clippy::ptr_arg, reason = "it is the key of an iterator over strings")]
fn size(number: &String) -> u32 {
    number.parse().unwrap_or(u32::MAX)
}

/// The code alone, without the namespace before it or the URL after it.
fn credential_code(value: &str) -> Option<String> {
    value.split([':', '#', '/']).find(|code| code.len() <= MAX_NAME && is_credential_code(code)).map(String::from)
}
