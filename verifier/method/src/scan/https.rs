//! Whether a site is served over HTTPS, and redirects plain HTTP to it. Elsewhere a bad certificate or a closed port
//! counts as unanswered. Here, and only here, they count against the site, since they are what is being tested.

use std::borrow::Cow;

use sealgrade_model::http::Cause;

use super::visit::{Checking, Seen, Visit};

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
