//! Whether a site is served over HTTPS, and redirects plain HTTP to it. Elsewhere a bad certificate or a closed port
//! counts as unanswered. Here, and only here, they count against the site, since they are what is being tested.

use std::borrow::Cow;

use super::visit::{Checking, Seen, Visit};
use crate::http::Cause;

pub(super) enum Served<'a> {
    /// The home page, under a valid certificate.
    Securely(Seen<'a>),
    /// Why the site is not served securely.
    Not(Cow<'static, str>),
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Plain {
    Redirects,
    Stays,
    Closed,
}

pub(super) fn served<'a>(visit: &mut Visit<'_, 'a>) -> Checking<Served<'a>> {
    let home = visit.home_attempt();
    if let Some(fault) = home.unanswered.as_ref().filter(|_| home.cause == Some(Cause::BadTls)) {
        return Ok(Served::Not(fault.clone()));
    }
    let home = home.answered()?;
    Ok(if home.url.scheme() == "https" {
        Served::Securely(home)
    } else {
        Served::Not("the site is served over plain HTTP".into())
    })
}

/// How the `http://` root responds. Call this only for a site that is served securely.
pub(super) fn plain(visit: &mut Visit) -> Checking<Plain> {
    // The home page was requested over HTTP and ended on HTTPS, so the redirect has already been seen.
    if visit.listing.site.scheme() == "http" {
        return Ok(Plain::Redirects);
    }
    let root = visit.plain_root()?;
    if matches!(root.cause, Some(Cause::Connection | Cause::Timeout | Cause::Protocol)) {
        return Ok(Plain::Closed);
    }
    let next = root.response.and_then(|response| root.url.join(response.redirect()?).ok());
    match next {
        Some(next) => Ok(if next.scheme() == "https" { Plain::Redirects } else { Plain::Stays }),
        None => root.answered().map(|_| Plain::Stays),
    }
}

impl Plain {
    pub fn says(self) -> &'static str {
        match self {
            Self::Redirects => "HTTP redirects to HTTPS",
            Self::Stays => "HTTP does not redirect to HTTPS",
            Self::Closed => "the HTTP port is closed, so nothing redirects to HTTPS",
        }
    }
}

#[cfg(test)]
mod tests {
    use super::super::CheckResult::{Fail, Partial, Pass, Unmeasured};
    use super::super::testing::{Scan, site};
    use crate::http::Cause;
    use crate::listing::Scorecard;
    use crate::samples::vendor::Script::Silent;
    use crate::samples::vendor::{html, redirect};

    #[test]
    fn a_closed_http_port_does_not_redirect_and_a_busy_one_is_unmeasured() {
        let cases = [
            (redirect(301, "https://acme.example/"), Pass),
            (redirect(302, "/en"), Partial),
            (html(200), Partial),
            (Silent(Cause::Connection, "the connection was refused"), Partial),
            (Silent(Cause::Timeout, "the connection timed out"), Partial),
            (Silent(Cause::Protocol, "the response is not HTTP"), Partial),
            (Silent(Cause::ProbeLimit, "the probe ran out of time"), Unmeasured),
            (html(429), Unmeasured),
        ];
        for (row, (root, result)) in cases.into_iter().enumerate() {
            let site = site(html(200)).on("http://acme.example/", root);
            assert_eq!(Scan::only(Scorecard::Manifest, &["https"], site).run().result("https"), result, "row {row}");
        }
    }

    #[test]
    fn only_a_lasting_tls_fault_fails() {
        for (cause, result) in [(Cause::BadTls, Fail), (Cause::Tls, Unmeasured)] {
            let done = Scan::only(Scorecard::Manifest, &["https"], site(Silent(cause, "no TLS"))).run();
            assert_eq!(done.result("https"), result, "{cause:?}");
        }
    }
}
