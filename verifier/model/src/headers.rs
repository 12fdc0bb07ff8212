//! The response headers that the method reads, and what they state. No other header is kept, so a cookie cannot get in.
//! [`crate::holding`] says what is sealed of each.

use std::collections::BTreeMap;

use sealgrade_log::Time;
use serde::de::IntoDeserializer;
use serde::de::value::StrDeserializer;
use serde::{Deserialize, Serialize};

use crate::wall;

/// The placeholder that the log has in place of a value that the prober keeps only in memory.
pub const REDACTED: &str = "(held)";

/// The allow-list, in the order of the names as sealed.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Header {
    /// Only edition 1 seals this, and `ContentEncoding`.
    Allow,
    CfMitigated,
    ContentEncoding,
    ContentLanguage,
    ContentType,
    GrpcStatus,
    Link,
    Location,
    /// Its value is always replaced with [`REDACTED`].
    McpSessionId,
    PaymentRequired,
    Ratelimit,
    RatelimitRemaining,
    Refresh,
    RetryAfter,
    Server,
    SgCaptcha,
    StrictTransportSecurity,
    WwwAuthenticate,
    XAmznErrortype,
    XAmznRemappedWwwAuthenticate,
    XAmznWafAction,
    XDdB,
    XRateLimitRemaining,
    XRatelimitRemaining,
    XRatelimitRemainingDay,
    XRatelimitRemainingHour,
    XRatelimitRemainingMinute,
    XRatelimitRemainingRequests,
    XRatelimitRemainingSecond,
    XRobotsTag,
    XSucuriBlock,
    XVercelMitigated,
}

/// The kept headers. The values of a repeated header are joined with newlines.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Headers(pub BTreeMap<Header, String>);

/// Most headers are not on the list. Serde's own error would spell out the whole list for each of them.
#[derive(Debug, thiserror::Error)]
#[error("the header is not on the allow-list")]
struct NotAllowed;

impl serde::de::Error for NotAllowed {
    fn custom<T: std::fmt::Display>(_: T) -> Self {
        Self
    }
}

impl Header {
    /// Whether only a scan's checks read this header. Other probes keep it only where it may show a wall.
    pub(crate) fn is_for_scans(self) -> bool {
        use Header::{ContentLanguage, Link, Refresh, Server, StrictTransportSecurity, XRobotsTag};
        matches!(self, ContentLanguage | Link | Refresh | Server | StrictTransportSecurity | XRobotsTag)
    }
}

impl Headers {
    /// Filters the received headers down to the allow-list. Names must be in lower case.
    pub fn allowed(all: &[(String, String)]) -> Self {
        Self::allowed_in(all, false)
    }

    pub fn allowed_in(all: &[(String, String)], is_scan: bool) -> Self {
        let mut kept = BTreeMap::<Header, String>::new();
        for (name, value) in all {
            let name: StrDeserializer<NotAllowed> = name.as_str().into_deserializer();
            let is_read =
                |header: &Header| is_scan || !header.is_for_scans() || wall::signs_in(*header, value).next().is_some();
            let Some(header) = Header::deserialize(name).ok().filter(is_read) else { continue };
            let value = if header == Header::McpSessionId { REDACTED } else { value.trim() };
            kept.entry(header).and_modify(|lines| lines.extend(["\n", value])).or_insert_with(|| value.to_owned());
        }
        Self(kept)
    }

    pub fn all(&self, header: Header) -> impl Iterator<Item = &str> {
        self.0.get(&header).into_iter().flat_map(|lines| lines.split('\n'))
    }

    pub fn first(&self, header: Header) -> Option<&str> {
        self.all(header).next()
    }

    /// The content type without its parameters, in lower case.
    pub fn media_type(&self) -> String {
        let stated = self.all(Header::ContentType).last().unwrap_or_default();
        stated.split([';', ',']).next().unwrap_or_default().trim().to_ascii_lowercase()
    }

    pub fn grpc_status(&self) -> u32 {
        self.first(Header::GrpcStatus).and_then(|status| status.parse().ok()).unwrap_or(0)
    }

    /// Whether the headers say that the client is being rate-limited. A header that only gives the limit, or a
    /// remaining count above zero, does not count, because ordinary responses carry those too.
    pub(crate) fn state_a_rate_limit(&self) -> bool {
        let remainders = [
            Header::RatelimitRemaining,
            Header::XRatelimitRemaining,
            Header::XRateLimitRemaining,
            Header::XRatelimitRemainingDay,
            Header::XRatelimitRemainingHour,
            Header::XRatelimitRemainingMinute,
            Header::XRatelimitRemainingRequests,
            Header::XRatelimitRemainingSecond,
        ];
        let is_zero = |number: &str| number.trim().parse::<f64>() == Ok(0.0);
        self.0.contains_key(&Header::RetryAfter)
            || remainders.into_iter().flat_map(|header| self.all(header)).flat_map(|all| all.split(',')).any(is_zero)
            || self.rate_limit_parameters(["r", "remaining"]).any(is_zero)
    }

    /// How many seconds from `now` the server asks the client to wait.
    pub fn retry_after(&self, now: Time) -> Option<u64> {
        let Some(stated) = self.first(Header::RetryAfter) else {
            let reset = self.rate_limit_parameters(["t", "reset"]).filter_map(|seconds| seconds.parse().ok()).max();
            return reset.filter(|_| self.state_a_rate_limit());
        };
        let whole = stated.split('.').next().unwrap_or_default();
        if !whole.is_empty() && whole.bytes().all(|byte| byte.is_ascii_digit()) {
            return Some(whole.parse().unwrap_or(u64::MAX));
        }
        u64::try_from(Time::from_http_date(stated)?.seconds_since(now)).ok()
    }

    /// Whether a `Link` header (RFC 8288) has this relation.
    pub fn links_as(&self, relation: &str) -> bool {
        let parameters = self.link_parameters().flat_map(|all| all.split(';'));
        let lists = parameters
            .filter_map(|one| one.split_once('='))
            .filter(|(name, _)| name.trim().eq_ignore_ascii_case("rel"));
        lists.flat_map(|(_, list)| list.split([' ', '"', ','])).any(|listed| listed.eq_ignore_ascii_case(relation))
    }

    /// Whether a `Link` header names the same page in markdown.
    pub fn links_to_markdown(&self) -> bool {
        self.link_parameters()
            .map(str::to_ascii_lowercase)
            .any(|all| all.contains("alternate") && all.contains("text/markdown"))
    }

    /// For each link in a `Link` header, what follows its target.
    fn link_parameters(&self) -> impl Iterator<Item = &str> {
        let links = self.all(Header::Link).flat_map(|header| header.split('<'));
        links.filter_map(|link| Some(link.split_once('>')?.1))
    }

    /// The digits of `Strict-Transport-Security`'s `max-age`.
    pub fn hsts_max_age(&self) -> Option<&str> {
        let policy = self.first(Header::StrictTransportSecurity)?;
        let mut directives = policy.split([';', ',']).filter_map(|directive| directive.split_once('='));
        let (_, value) = directives.find(|(name, _)| name.trim().eq_ignore_ascii_case("max-age"))?;
        let digits = value.trim().trim_matches('"');
        (!digits.is_empty() && digits.bytes().all(|byte| byte.is_ascii_digit())).then_some(digits)
    }

    pub(crate) fn rate_limit_parameters(&self, names: [&'static str; 2]) -> impl Iterator<Item = &str> {
        let parameters = self.all(Header::Ratelimit).flat_map(|value| value.split([';', ',']));
        let pairs = parameters.filter_map(|parameter| parameter.split_once('='));
        pairs.filter(move |(name, _)| names.contains(&name.trim())).map(|(_, value)| value.trim())
    }

    #[cfg(test)]
    pub fn of(pairs: &[(&str, &str)]) -> Self {
        Self::allowed(&pairs.iter().map(|(name, value)| (name.to_string(), value.to_string())).collect::<Vec<_>>())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_allowed_headers_are_kept_and_repeats_stay_apart() {
        let headers = Headers::of(&[
            ("set-cookie", "sid=1"),
            ("mcp-session-id", "2"),
            ("etag", "3"),
            ("www-authenticate", "Basic"),
            ("www-authenticate", " Bearer "),
        ]);
        assert_eq!(
            serde_json::to_string(&headers).unwrap(),
            r#"{"mcp-session-id":"(held)","www-authenticate":"Basic\nBearer"}"#
        );
    }

    #[test]
    fn only_an_exhausted_limit_is_a_rate_limit() {
        let cases = [
            ("retry-after", "30", true),
            ("x-ratelimit-remaining", "0", true),
            ("x-ratelimit-remaining", "0.0", true),
            ("x-rate-limit-remaining", "0", true),
            ("ratelimit-remaining", "0", true),
            ("ratelimit", r#""day";r=10;t=9, "burst";r=0;t=30"#, true),
            ("ratelimit", "limit=100, remaining=0, reset=5", true),
            ("ratelimit", r#""burst";r=10;t=0"#, false),
            ("x-ratelimit-remaining", "50", false),
            ("ratelimit-policy", "0", false),
        ];
        for (name, value, limited) in cases {
            assert_eq!(Headers::of(&[(name, value)]).state_a_rate_limit(), limited, "{name}: {value}");
        }
    }

    #[test]
    fn a_wait_is_seconds_or_a_date() {
        let now: Time = "2026-12-25T10:00:00.000Z".parse().unwrap();
        let cases = [
            ("retry-after", "120", Some(120)),
            ("retry-after", "1.5", Some(1)),
            ("retry-after", "99999999999999999999999", Some(u64::MAX)),
            ("retry-after", "Fri, 25 Dec 2026 11:00:00 GMT", Some(3600)),
            ("retry-after", "Fri, 25 Dec 2026 09:00:00 GMT", None),
            ("retry-after", "soon", None),
            ("ratelimit", r#""a";r=0;t=30"#, Some(30)),
            ("ratelimit", r#""a";r=5;t=30"#, None),
        ];
        for (name, value, wait) in cases {
            assert_eq!(Headers::of(&[(name, value)]).retry_after(now), wait, "{name}: {value}");
        }
    }
}
