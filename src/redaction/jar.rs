//! The cookies of one sign-up, sent back by RFC 6265's rules for domains and paths. A scan is too short for one
//! to expire.

use std::collections::BTreeMap;

use sealgrade_model::listing::is_within;
use url::{Host, Url};

const MAX_COOKIES: usize = 100;
const MAX_COOKIE: usize = 4096;

#[derive(Clone, Default)]
pub(super) struct Jar(BTreeMap<Place, Option<String>>);

#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
struct Place {
    domain: String,
    has_subdomains: bool,
    path: String,
    name: String,
}

impl Jar {
    /// The cookies that a response sets. A deleted cookie is kept with no value, so that it replaces the old one when
    /// the jars are merged.
    pub fn set_by(from: &Url, headers: &[(String, String)]) -> Self {
        let values = |wanted| headers.iter().filter(move |(name, _)| name == wanted).map(|(_, value)| value.as_str());
        let this_year = values("date").next().and_then(year_of).unwrap_or(2026);
        Self(values("set-cookie").filter_map(|line| parse(line, from, this_year)).collect())
    }

    pub fn absorb(&mut self, other: Self) {
        for (place, value) in other.0 {
            if self.0.len() < MAX_COOKIES || self.0.contains_key(&place) {
                self.0.insert(place, value);
            }
        }
    }

    pub fn header_for(&self, url: &Url) -> Option<String> {
        let host = url.host_str()?;
        let sent = self.0.iter().rev().filter_map(|(place, value)| {
            let is_for_host = host == place.domain || (place.has_subdomains && is_within(host, &place.domain));
            let rest = url.path().strip_prefix(&place.path)?;
            let is_for_path = rest.is_empty() || rest.starts_with('/') || place.path.ends_with('/');
            Some(format!("{}={}", place.name, value.as_ref().filter(|_| is_for_host && is_for_path)?))
        });
        Some(sent.collect::<Vec<_>>().join("; ")).filter(|header| !header.is_empty())
    }
}

fn parse(line: &str, from: &Url, this_year: u32) -> Option<(Place, Option<String>)> {
    let mut parts = line.split(';').map(|part| part.split_once('=').unwrap_or((part, "")));
    let (name, value) = parts.next().filter(|(name, value)| name.len() + value.len() <= MAX_COOKIE)?;
    let attributes: BTreeMap<_, _> = parts.map(|(name, value)| (name.trim().to_lowercase(), value.trim())).collect();
    let host = from.host_str()?;
    let stated = attributes.get("domain").map(|domain| domain.trim_start_matches('.').to_ascii_lowercase());
    let stated = stated.filter(|domain| !domain.is_empty());
    let may_share = |domain: &String| matches!(from.host(), Some(Host::Domain(_))) && domain.contains('.');
    if stated.as_ref().is_some_and(|domain| domain != host && !(may_share(domain) && is_within(host, domain))) {
        return None;
    }
    let folder = from.path().rsplit_once('/').map(|(folder, _)| folder).filter(|folder| !folder.is_empty());
    let path = attributes.get("path").copied().filter(|path| path.starts_with('/')).or(folder).unwrap_or("/");
    let is_withdrawn = match attributes.get("max-age").and_then(|age| age.parse::<i64>().ok()) {
        Some(age) => age <= 0,
        None => attributes.get("expires").and_then(|date| year_of(date)).is_some_and(|year| year < this_year),
    };
    let (has_subdomains, domain) = (stated.is_some(), stated.unwrap_or_else(|| host.to_owned()));
    let place = Place { domain, has_subdomains, path: path.to_owned(), name: name.trim().to_owned() };
    Some((place, (!is_withdrawn).then(|| value.trim().to_owned())))
}

fn year_of(date: &str) -> Option<u32> {
    date.split([' ', '-']).find(|part| part.len() == 4 && part.parse::<u32>().is_ok())?.parse().ok()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_cookie_goes_back_only_where_it_belongs() {
        let cases: &[(&[&str], &str, Option<&str>)] = &[
            (&["a=1; Path=/; HttpOnly"], "https://app.acme.example/x", Some("a=1")),
            (&["a=1; Path=/"], "https://acme.example/", None),
            (&["a=1; Path=/"], "https://x.app.acme.example/", None),
            (&["a=1; path=/; DOMAIN=.Acme.example"], "https://www.acme.example/", Some("a=1")),
            (&["a=1; Path=/; Domain=other.example"], "https://other.example/", None),
            (&["a=1; Path=/; Domain=example"], "https://other.example/", None),
            (&["a=1"], "https://app.acme.example/user/keys", Some("a=1")),
            (&["a=1"], "https://app.acme.example/users", None),
            (&["a=1; Path=/", "a=2; Path=/"], "https://app.acme.example/", Some("a=2")),
            (&["a=1; Path=/", "a=; Path=/; Max-Age=0"], "https://app.acme.example/", None),
            (&["a=1; Path=/", "a=x; Path=/; expires=Thu, 01-Jan-1970 00:00:01 GMT"], "https://app.acme.example/", None),
        ];
        let from = Url::parse("https://app.acme.example/user/sign_up").unwrap();
        for (lines, to, sent) in cases {
            let mut jar = Jar::default();
            lines.iter().for_each(|line| jar.absorb(Jar::set_by(&from, &[("set-cookie".into(), line.to_string())])));
            assert_eq!(jar.header_for(&Url::parse(to).unwrap()).as_deref(), *sent, "{lines:?} to {to}");
        }
    }
}
