//! `check --resolve`: requests for a vendor's real addresses go to servers that stand in for them. Like a reverse proxy, it
//! sends each under the stand-in's own name, and puts the real origin back wherever a response names a stand-in.

use std::fmt;
use std::str::FromStr;

use anyhow::{Context, Result, ensure};
use memchr::memmem;
use sealgrade_model::guard::Network;
use sealgrade_model::listing::is_within;
use sealgrade_model::paths::same_origin;
use serde::Serialize;
use url::{Position, Url};

/// One `FROM=TO`.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Reroute {
    from: Real,
    #[serde(serialize_with = "as_origin")]
    to: Url,
}

#[derive(Clone, Debug, PartialEq, Serialize)]
#[serde(untagged)]
enum Real {
    /// A host and its subdomains, on any port.
    Domain(String),
    Origin(#[serde(serialize_with = "as_origin")] Url),
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Reroutes {
    pub all: Vec<Reroute>,
    /// A request that has no stand-in is not sent.
    pub are_exclusive: bool,
    /// The URLs of the listing's interfaces. A stand-in for several origins is taken to mean theirs when it names itself.
    pub interfaces: Vec<Url>,
}

impl Reroute {
    pub fn is_to_this_machine(&self) -> bool {
        Network::Loopback.check_url(&self.to).is_ok()
    }

    pub fn is_for(&self, url: &Url) -> bool {
        match &self.from {
            Real::Domain(domain) => url.host_str().is_some_and(|host| is_within(host.trim_end_matches('.'), domain)),
            Real::Origin(origin) => same_origin(origin, url),
        }
    }

    /// The ways in which a server may write the stand-in's origin.
    fn spellings(&self) -> Vec<String> {
        let (host, port) = (self.to.host_str().unwrap_or_default(), &self.to[Position::AfterHost..Position::AfterPort]);
        let aliases = ["localhost", "127.0.0.1", "[::1]"];
        let hosts = if aliases.contains(&host) { aliases.to_vec() } else { vec![host] };
        // A server that is told that it is behind https writes its own address so.
        hosts.iter().flat_map(|host| ["http", "https"].map(|scheme| format!("{scheme}://{host}{port}"))).collect()
    }
}

impl Reroutes {
    /// The URL to ask in place of this one. An origin comes before a domain, and a longer domain before a shorter.
    pub fn stand_in(&self, url: &Url) -> Option<Url> {
        let to = &self.of(url)?.to;
        format!("{}{}", origin(to), &url[Position::BeforePath..]).parse().ok()
    }

    /// Part of the response to `asked`, with a real origin in place of each stand-in's.
    pub fn with_real_origins(&self, asked: &Url, mut bytes: Vec<u8>) -> Vec<u8> {
        for reroute in &self.all {
            let is_its_own = |url: &&Url| self.of(url).is_some_and(|used| used.to == reroute.to);
            let real = match (self.interfaces.iter().chain([asked]).find(is_its_own), &reroute.from) {
                (Some(url), _) | (None, Real::Origin(url)) => origin(url).to_owned(),
                (None, Real::Domain(domain)) => format!("https://{domain}"),
            };
            for spelling in reroute.spellings() {
                // JSON may escape a slash.
                bytes = replace_origin(replace_origin(bytes, &spelling.replace('/', "\\/"), &real), &spelling, &real);
            }
        }
        bytes
    }

    fn of(&self, url: &Url) -> Option<&Reroute> {
        self.all.iter().filter(|reroute| reroute.is_for(url)).max_by_key(|reroute| match &reroute.from {
            Real::Domain(domain) => domain.len(),
            Real::Origin(_) => usize::MAX,
        })
    }
}

impl FromStr for Reroute {
    type Err = anyhow::Error;

    fn from_str(text: &str) -> Result<Self> {
        let (from, to) = text.split_once('=').context("write FROM=TO, as in api.acme.example=localhost:8000")?;
        // A URL would take a bare port for an IP address.
        let to =
            to.trim().trim_start_matches(':').parse::<u16>().map_or(to.to_owned(), |port| format!("localhost:{port}"));
        let real = parse_origin(from, "https")?;
        let domain = real.host_str().filter(|_| !from.contains(':')).map(|host| host.trim_end_matches('.').to_owned());
        Ok(Self { from: domain.map_or(Real::Origin(real), Real::Domain), to: parse_origin(&to, "http")? })
    }
}

impl fmt::Display for Reroute {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let from = match &self.from {
            Real::Domain(domain) => domain,
            Real::Origin(url) => origin(url),
        };
        write!(f, "{from}={}", origin(&self.to))
    }
}

fn parse_origin(text: &str, default_scheme: &str) -> Result<Url> {
    let text = text.trim();
    let whole = if text.contains("://") { text.to_owned() } else { format!("{default_scheme}://{text}") };
    let url = Url::parse(&whole).ok().filter(|url| matches!(url.scheme(), "http" | "https"));
    let url =
        url.context("each side must be a host or an origin, such as localhost:8000 or https://api.acme.example")?;
    let is_bare = &url[Position::BeforePath..] == "/" && url.username().is_empty() && url.password().is_none();
    ensure!(is_bare, "leave out the path and any user name: each request keeps its own path");
    Ok(url)
}

fn origin(url: &Url) -> &str {
    &url[..Position::BeforePath]
}

fn as_origin<S: serde::Serializer>(url: &Url, serializer: S) -> Result<S::Ok, S::Error> {
    serializer.serialize_str(origin(url))
}

/// Replaces `old` wherever it is a whole origin, and not the start of a longer host or port.
fn replace_origin(bytes: Vec<u8>, old: &str, new: &str) -> Vec<u8> {
    let (mut replaced, mut copied) = (Vec::new(), 0);
    for start in memmem::find_iter(&bytes, old) {
        let goes_on = match bytes[start + old.len()..] {
            [b'.' | b':', next, ..] => next.is_ascii_alphanumeric(),
            [next, ..] => next.is_ascii_alphanumeric() || next == b'-',
            [] => false,
        };
        if !goes_on {
            replaced.extend([&bytes[copied..start], new.as_bytes()].into_iter().flatten());
            copied = start + old.len();
        }
    }
    if copied == 0 { bytes } else { [&replaced, &bytes[copied..]].concat() }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn reroutes(all: &[&str]) -> Reroutes {
        let interfaces = vec!["https://api.acme.example/v1/send".parse().unwrap()];
        Reroutes { all: all.iter().map(|one| one.parse().unwrap()).collect(), are_exclusive: false, interfaces }
    }

    #[test]
    fn the_closest_match_stands_in() {
        let all = reroutes(&["https://api.acme.example = https://ci.test", "ACME.example=1", "b.acme.example=app:2"]);
        let cases = [
            ("https://acme.example/a?b=c", Some("http://localhost:1/a?b=c")),
            ("https://www.acme.example:8443//a", Some("http://localhost:1//a")),
            ("https://a.b.acme.example/", Some("http://app:2/")),
            ("https://api.acme.example/v1", Some("https://ci.test/v1")),
            ("https://api.acme.example:444/v1", Some("http://localhost:1/v1")),
            ("https://notacme.example/", None),
            ("https://acme.example.other.example/", None),
        ];
        for (real, stand_in) in cases {
            assert_eq!(all.stand_in(&real.parse().unwrap()).as_ref().map(Url::as_str), stand_in, "{real}");
        }
    }

    #[test]
    fn a_stand_ins_origin_becomes_the_real_one_only_where_it_is_whole() {
        let all = reroutes(&["acme.example=localhost:8000", "auth.example=app"]);
        let cases = [
            ("POST http://127.0.0.1:8000/v1/send", "POST https://api.acme.example/v1/send"),
            (
                r#""http:\/\/localhost:8000\/a", https://localhost:8000."#,
                r#""https://api.acme.example\/a", https://api.acme.example."#,
            ),
            ("http://app http://app/x", "https://auth.example https://auth.example/x"),
        ];
        let unchanged =
            "http://localhost:80001 http://localhost:800 http://apple http://app.example http://app:9 http://app-2";
        for (served, read) in cases.into_iter().chain([(unchanged, unchanged)]) {
            let bytes = all.with_real_origins(&"https://acme.example/llms.txt".parse().unwrap(), served.into());
            assert_eq!(String::from_utf8(bytes).unwrap(), read);
        }
    }

    #[test]
    fn what_is_not_two_origins_is_refused() {
        for text in ["a.example", "=b", "a.example=", "a.example/v1=b", "a.example=b/v1", "a=ftp://b", "a=http://me@b"]
        {
            assert!(text.parse::<Reroute>().is_err(), "{text}");
        }
    }
}
