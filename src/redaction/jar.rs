//! The cookies of one sign-up, kept and sent back by RFC 6265's rules.

use std::cmp::Reverse;

use cookie_store::{CookieStore, RawCookie};
use url::Url;

const MAX_COOKIES: usize = 100;
const MAX_COOKIE: usize = 4096;

#[derive(Clone, Default)]
pub(super) struct Jar(CookieStore);

/// One `Set-Cookie` header, with the URL that sent it.
#[derive(Clone)]
pub(super) struct SetCookie(RawCookie<'static>, Url);

impl SetCookie {
    pub fn all_in(headers: &[(String, String)], from: &Url) -> Vec<Self> {
        let lines = headers.iter().filter(|(name, line)| name == "set-cookie" && line.len() <= MAX_COOKIE);
        let cookies = lines.filter_map(|(_, line)| RawCookie::parse(line.clone()).ok());
        // A cookie for a whole top-level domain would be sent to other companies' hosts.
        let is_narrow = |domain: &str| domain.is_empty() || domain.contains('.') || Some(domain) == from.host_str();
        let cookies = cookies.filter(|cookie| cookie.domain().is_none_or(is_narrow));
        cookies.take(MAX_COOKIES).map(|cookie| Self(cookie, from.clone())).collect()
    }
}

impl Jar {
    /// A full jar still takes a new value for a cookie that it has.
    pub fn store(&mut self, SetCookie(cookie, from): SetCookie) {
        let mut with_it = self.0.clone();
        with_it.store_response_cookies(std::iter::once(cookie), &from);
        if with_it.iter_any().count() <= MAX_COOKIES {
            self.0 = with_it;
        }
    }

    /// Longer paths come first, since a server often takes the first of two cookies with one name.
    pub fn header_for(&self, url: &Url) -> Option<String> {
        let mut cookies = self.0.matches(url);
        cookies.sort_by_key(|cookie| Reverse(cookie.path.len()));
        let pairs: Vec<_> = cookies.iter().map(|cookie| format!("{}={}", cookie.name(), cookie.value())).collect();
        Some(pairs.join("; ")).filter(|header| !header.is_empty())
    }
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
            (&["a=1; Path=/; Expires=Thu, 01 Jan 2026 00:00:00 GMT"], "https://app.acme.example/", None),
            (&["a=1; Path=/", "a=2; Path=/app"], "https://app.acme.example/app/x", Some("a=2; a=1")),
            (&["a=1; Path=/; Secure"], "http://app.acme.example/", None),
        ];
        let from = Url::parse("https://app.acme.example/user/sign_up").unwrap();
        for (lines, to, sent) in cases {
            let mut jar = Jar::default();
            let headers: Vec<_> = lines.iter().map(|line| ("set-cookie".into(), line.to_string())).collect();
            SetCookie::all_in(&headers, &from).into_iter().for_each(|cookie| jar.store(cookie));
            assert_eq!(jar.header_for(&Url::parse(to).unwrap()).as_deref(), *sent, "{lines:?} to {to}");
        }
    }

    #[test]
    fn a_full_jar_takes_only_new_values() {
        let (mut jar, from) = (Jar::default(), Url::parse("https://acme.example/").unwrap());
        for line in (0..2 * MAX_COOKIES).map(|n| format!("a=old; Path=/{n}")).chain(["a=new; Path=/0".into()]) {
            SetCookie::all_in(&[("set-cookie".into(), line)], &from).into_iter().for_each(|cookie| jar.store(cookie));
        }
        assert_eq!(jar.0.iter_any().count(), MAX_COOKIES);
        assert_eq!(jar.header_for(&from.join("/0").unwrap()).as_deref(), Some("a=new"));
    }
}
