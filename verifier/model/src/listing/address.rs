//! URLs, domains and operations as a listing writes them.
//!
//! A job's URL may hold placeholders in its path and query: `{name}` is sent as `0`, and `{name=sample}` as its sample.

use std::net::Ipv6Addr;

use url::{Host, Url};

use super::Operation;
use crate::http::Method;

const MAX_URL_BYTES: usize = 4096;
const MAX_DOMAIN_BYTES: usize = 253;

/// Why a string is not a valid URL. The message never quotes the string, which may contain a credential.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
pub enum UrlFault {
    #[error("the URL does not start with `https://` or `http://` and a host")]
    Scheme,
    #[error("the URL is longer than {MAX_URL_BYTES} bytes")]
    TooLong,
    #[error("the URL cannot be read: {0}")]
    Syntax(#[from] url::ParseError),
    #[error("the URL has a user name or a password")]
    UserInfo,
    #[error("a placeholder cannot be in the host or port")]
    PlaceholderInHost,
    #[error("a placeholder is `{{name}}` or `{{name=sample}}`")]
    Placeholder,
}

/// A URL split into its parts. Joined, they give back the original text without the `://`.
pub struct Parts<'a> {
    pub scheme: &'a str,
    /// With its `@`; empty if there is none.
    pub user_info: &'a str,
    pub host_and_port: &'a str,
    pub rest: &'a str,
}

impl<'a> Parts<'a> {
    pub fn of(text: &'a str) -> Result<Self, UrlFault> {
        let (scheme, after) = text.split_once("://").ok_or(UrlFault::Scheme)?;
        let (authority, rest) = after.split_at(after.find(['/', '\\', '?', '#']).unwrap_or(after.len()));
        let (user_info, host_and_port) = authority.split_at(authority.rfind('@').map_or(0, |at| at + 1));
        let is_web = scheme.eq_ignore_ascii_case("https") || scheme.eq_ignore_ascii_case("http");
        let parts = Self { scheme, user_info, host_and_port, rest };
        (is_web && !host_and_port.is_empty()).then_some(parts).ok_or(UrlFault::Scheme)
    }

    /// The URL with its scheme and host in lower case, and no user info.
    pub fn tidy(&self) -> String {
        format!("{}://{}{}", self.scheme.to_ascii_lowercase(), self.host_and_port.to_lowercase(), self.rest)
    }
}

/// Parses a URL that is fetched as written, with no placeholders to fill in.
pub fn url(text: &str) -> Result<Url, UrlFault> {
    checked_parts(text)?;
    Ok(Url::parse(text)?)
}

/// Parses a job's URL. Returns the URL to send, and its path with a `{name}` for each placeholder.
pub fn job_url(text: &str) -> Result<(Url, String), UrlFault> {
    if checked_parts(text)?.host_and_port.contains(['{', '}']) {
        return Err(UrlFault::PlaceholderInHost);
    }
    let template = Template::parse(text)?;
    let mut url = Url::parse(&template.filled)?;
    url.set_fragment(None);
    let mut path = Url::parse(&template.named)?.path().to_owned();
    for name in template.names {
        path = path.replace(&format!("%7B{name}%7D"), &format!("{{{name}}}"));
    }
    Ok((url, path))
}

/// Reads `METHOD /path`.
pub fn operation(text: &str) -> Option<Operation> {
    let (method, path) = text.split_once(char::is_whitespace)?;
    Some(Operation { method: Method::parse(method)?, path: operation_path(path.trim_start())? })
}

/// Reads a path to look up in OpenAPI, dropping any samples.
pub fn operation_path(text: &str) -> Option<String> {
    let named = Template::parse(text).ok()?.named;
    (named.starts_with('/') && !named.contains(char::is_whitespace)).then_some(named)
}

/// Reads a host name or an address, with no port.
pub fn domain(text: &str) -> Option<Host> {
    if let Ok(address) = text.parse::<Ipv6Addr>() {
        return Some(Host::Ipv6(address));
    }
    let is_label = |label: &str| {
        !label.is_empty() && label.bytes().all(|byte| byte.is_ascii_alphanumeric() || matches!(byte, b'-' | b'_'))
    };
    match Host::parse(text.strip_suffix('.').unwrap_or(text)).ok()? {
        Host::Domain(name) if name.len() > MAX_DOMAIN_BYTES || !name.split('.').all(is_label) => None,
        host => Some(host),
    }
}

/// The host of `url`, without a trailing dot.
pub fn host(url: &Url) -> Option<&str> {
    url.host_str().map(|host| host.strip_suffix('.').unwrap_or(host))
}

pub fn is_within(host: &str, domain: &str) -> bool {
    host.strip_suffix(domain).is_some_and(|labels| labels.is_empty() || labels.ends_with('.'))
}

fn checked_parts(text: &str) -> Result<Parts<'_>, UrlFault> {
    match Parts::of(text)? {
        _ if text.len() > MAX_URL_BYTES => Err(UrlFault::TooLong),
        parts if parts.user_info.is_empty() => Ok(parts),
        _ => Err(UrlFault::UserInfo),
    }
}

#[derive(Default)]
struct Template<'a> {
    /// With each placeholder's sample, or `0`.
    filled: String,
    /// With each placeholder as `{name}`.
    named: String,
    names: Vec<&'a str>,
}

impl<'a> Template<'a> {
    fn parse(text: &'a str) -> Result<Self, UrlFault> {
        let mut template = Self::default();
        let mut pieces = text.split('{');
        template.push_literal(pieces.next().unwrap_or_default())?;
        for piece in pieces {
            let (placeholder, literal) = piece.split_once('}').ok_or(UrlFault::Placeholder)?;
            template.push_placeholder(placeholder)?;
            template.push_literal(literal)?;
        }
        Ok(template)
    }

    fn push_literal(&mut self, literal: &str) -> Result<(), UrlFault> {
        self.filled.push_str(literal);
        self.named.push_str(literal);
        if literal.contains('}') { Err(UrlFault::Placeholder) } else { Ok(()) }
    }

    fn push_placeholder(&mut self, placeholder: &'a str) -> Result<(), UrlFault> {
        let (name, sample) = placeholder.split_once('=').unwrap_or((placeholder, "0"));
        let (name, sample) = (name.trim(), sample.trim());
        let is_name = !name.is_empty() && name.chars().all(|c| c.is_ascii_alphanumeric() || "_-.:$+*".contains(c));
        if !is_name || sample.is_empty() {
            return Err(UrlFault::Placeholder);
        }
        // Escape these so that a sample cannot start a query, another parameter or a fragment.
        self.filled.push_str(&sample.replace('?', "%3F").replace('&', "%26").replace('#', "%23"));
        self.named.extend(["{", name, "}"]);
        self.names.push(name);
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_placeholder_is_sent_as_zero_or_its_sample() {
        let cases = [
            ("", "/", "/"),
            ("/v1/{id}/x", "/v1/0/x", "/v1/{id}/x"),
            ("/{a=AC1}.{b}:run#top", "/AC1.0:run", "/{a}.{b}:run"),
            ("/{file=a/b c}?q={q=x&y#z}&n={n}", "/a/b%20c?q=x%26y%23z&n=0", "/{file}"),
            ("/{a=b?c}/%7Bd%7D", "/b%3Fc/%7Bd%7D", "/{a}/%7Bd%7D"),
        ];
        for (written, sent, path) in cases {
            let (url, named) = job_url(&format!("https://a.example{written}")).unwrap();
            assert_eq!((url.as_str(), named.as_str()), (format!("https://a.example{sent}").as_str(), path));
        }
    }

    #[test]
    fn a_job_url_is_refused_for_its_fault() {
        let cases = [
            ("a.example/x", UrlFault::Scheme),
            ("ftp://a.example", UrlFault::Scheme),
            ("https:///a.example", UrlFault::Scheme),
            ("https://me@a.example", UrlFault::UserInfo),
            ("https://{tenant=x}.a.example/", UrlFault::PlaceholderInHost),
            ("https://a.example:{port}/", UrlFault::PlaceholderInHost),
            ("https://a.example/{id", UrlFault::Placeholder),
            ("https://a.example/id}", UrlFault::Placeholder),
            ("https://a.example/{{id}}", UrlFault::Placeholder),
            ("https://a.example/{}", UrlFault::Placeholder),
            ("https://a.example:99999/", UrlFault::Syntax(url::ParseError::InvalidPort)),
        ];
        for (text, fault) in cases {
            assert_eq!(job_url(text), Err(fault), "{text}");
        }
    }

    #[test]
    fn a_domain_is_spelled_as_a_url_spells_its_host() {
        let cases = [
            ("Acme.Example.", Some("acme.example")),
            ("bücher.example", Some("xn--bcher-kva.example")),
            ("::1", Some("[::1]")),
            ("[::1]", Some("[::1]")),
            ("127.0.0.1", Some("127.0.0.1")),
            ("acme.example:443", None),
            ("https://acme.example", None),
            ("*.acme.example", None),
            (".acme.example", None),
            ("", None),
        ];
        for (text, want) in cases {
            assert_eq!(domain(text).map(|host| host.to_string()).as_deref(), want, "{text}");
        }
    }
}
