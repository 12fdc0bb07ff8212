//! Searches that several checks share. Each stops at its first hit. If there is none and any request went unanswered,
//! the result is `unmeasured`.

use std::borrow::Cow;

use sealgrade_model::edition::Change;
use sealgrade_model::reading::openapi::Summary;
use sealgrade_model::reading::scan::file::{File, Manifest, Text, Trait, Xml};
use sealgrade_model::reading::scan::page::{Page, Sign};
use sealgrade_model::reading::scan::robots::Robots;
use url::Url;

use super::check::{CheckResult, Verdict};
use super::visit::{Checking, Seen, Stop, Visit, first_of, unmeasured};

pub(super) const MCP_JSON: &str = "/.well-known/mcp.json";
pub(super) const AGENT_CARD: &str = "/.well-known/agent-card.json";
pub(super) const OPENAPI_WELL_KNOWN: [&str; 2] = ["/.well-known/openapi.json", "/.well-known/openapi.yaml"];
pub(super) const OPENAPI_PATHS: [&str; 9] = [
    "/openapi.json",
    OPENAPI_WELL_KNOWN[0],
    OPENAPI_WELL_KNOWN[1],
    "/openapi.yaml",
    "/swagger.json",
    "/api/openapi.json",
    "/v1/openapi.json",
    "/docs/openapi.json",
    "/v3/api-docs",
];
/// The other places of an MCP server card. The last is beside a server at its usual path.
const SERVER_CARDS: [&str; 2] = ["/.well-known/mcp/server-card.json", "/mcp/server-card"];
const AI_CATALOG: &str = "/.well-known/ai-catalog.json";
/// How many of the URLs that a page or a robots.txt names are tried.
const MAX_NAMED: usize = 3;

/// What was found in a file, and the file's URL after redirects.
#[derive(Clone)]
pub(super) struct Located<T> {
    pub url: Url,
    pub holds: T,
}

/// For a check with several sources: the first reason, if any, why it may have missed something that is there.
#[derive(Default)]
pub(super) struct Uncertainty(Option<Cow<'static, str>>);

/// The first of `targets` for which `holds` returns `Some`.
pub(super) fn first<'a, T>(
    visit: &mut Visit<'_, 'a>,
    targets: impl IntoIterator<Item = impl AsRef<str>>,
    holds: impl Fn(&'a File) -> Option<T>,
) -> Checking<Option<Located<T>>> {
    visit.first_file(targets, |seen| {
        Some(Located { holds: holds(seen.content.file.as_deref()?)?, url: seen.url.clone() })
    })
}

/// The first file linked from the home page for which `holds` returns `Some`.
pub(super) fn linked<'a, T>(
    visit: &mut Visit<'_, 'a>,
    links: fn(&Page) -> &[String],
    holds: impl Fn(&'a File) -> Option<T>,
) -> Checking<Option<Located<T>>> {
    let home = visit.home()?;
    let found = first(visit, home.page().map(links).unwrap_or_default().iter().take(MAX_NAMED), holds)?;
    found.map_or_else(|| Uncertainty::of(&home).if_certain(None), |found| Ok(Some(found)))
}

/// The result of `one`, or of `other` if `one` has no hit.
pub(super) fn or_else<T>(one: Checking<Option<T>>, other: impl FnOnce() -> Checking<Option<T>>) -> Checking<Option<T>> {
    first_of(std::iter::once(one).chain(std::iter::once_with(other)))
}

/// The JSON object at a path.
pub(super) fn object<'a>(visit: &mut Visit<'_, 'a>, path: &str) -> Checking<Option<&'a Manifest>> {
    Ok(first(visit, [path], |file| file.manifest.as_ref())?.map(|found| found.holds))
}

/// The text file at a path.
pub(super) fn text(visit: &mut Visit, path: &str) -> Checking<Option<Text>> {
    Ok(first(visit, [path], |file| file.text)?.map(|found| found.holds))
}

pub(super) fn llms_txt(visit: &mut Visit) -> Checking<Option<Text>> {
    text(visit, "/llms.txt")
}

/// The site's robots.txt. `None` if there is none, which is what any 4xx means by RFC 9309. All crawlers are then
/// allowed.
pub(super) fn robots<'a>(visit: &mut Visit<'_, 'a>) -> Checking<Option<&'a Robots>> {
    Ok(visit.get("/robots.txt")?.content.robots.as_ref())
}

/// The URL of a sitemap that is at a usual path, or is named in robots.txt or by the home page.
pub(super) fn sitemap(visit: &mut Visit) -> Checking<Option<Url>> {
    let knows_more = visit.edition().has(Change::StandardPlaces);
    let is_sitemap = |file: &File| {
        ((file.xml == Some(Xml::Sitemap) && file.fault.is_none()) || file.text.is_some_and(|text| text.is_url_list))
            .then_some(())
    };
    // By the protocol, a feed that is named as a sitemap is one.
    let is_named_one = |file: &File| is_sitemap(file).or((knows_more && file.xml == Some(Xml::Feed)).then_some(()));
    let mut found = or_else(first(visit, ["/sitemap.xml", "/sitemap_index.xml"], is_sitemap), || {
        let named = robots(visit)?.map_or(&[][..], |robots| &robots.sitemaps);
        match first(visit, named.iter().take(MAX_NAMED), is_named_one)? {
            None if knows_more && named.len() > MAX_NAMED => {
                Err(unmeasured("robots.txt names more sitemaps than a scan tries"))
            }
            found => Ok(found),
        }
    });
    if knows_more {
        found = or_else(found, || linked(visit, |page| &page.sitemaps, is_named_one));
        found = or_else(found, || first(visit, ["/sitemap.txt"], is_sitemap));
    }
    Ok(found?.map(|found| found.url))
}

/// An OpenAPI document of any version, valid or not, that is at a usual path or linked from the home page.
pub(super) fn openapi(visit: &mut Visit) -> Checking<Option<Located<Summary>>> {
    let holds = |file: &File| file.openapi.filter(|summary| summary.version != 0);
    let found =
        or_else(first(visit, ["/openapi.json", "/swagger.json"], holds), || linked(visit, |page| &page.openapi, holds));
    if !visit.edition().has(Change::StandardPlaces) {
        return found;
    }
    or_else(found, || first(visit, OPENAPI_WELL_KNOWN.into_iter().chain(["/openapi.yaml"]), holds))
}

/// An MCP server card at any place but [`MCP_JSON`]. Edition 1 knew no other.
pub(super) fn server_card<'a>(visit: &mut Visit<'_, 'a>) -> Checking<Option<Located<&'a Manifest>>> {
    if !visit.edition().has(Change::StandardPlaces) {
        return Ok(None);
    }
    let is_card =
        |file: &'a File| file.manifest.as_ref().filter(|card| card.has_any(&[Trait::ServerCard, Trait::Tools]));
    or_else(first(visit, SERVER_CARDS.into_iter().chain([AI_CATALOG]), is_card), || {
        let linked = object(visit, AI_CATALOG)?.and_then(|catalog| catalog.server_card.as_ref());
        first(visit, linked, is_card)
    })
}

/// Finds `mcp.json`, a server card, or resource metadata for an MCP server. The `bool` says whether the file points at
/// a server, and a file that does is preferred.
pub(super) fn mcp(visit: &mut Visit) -> Checking<Option<Located<bool>>> {
    let mut uncertainty = Uncertainty::default();
    let points = |file: &File| Some(file.manifest.as_ref()?.has_any(&[Trait::Address, Trait::Resource]));
    let own = uncertainty.tolerate(first(visit, [MCP_JSON], points))?;
    if own.as_ref().is_some_and(|found| found.holds) {
        return Ok(own);
    }
    let card = uncertainty
        .tolerate(server_card(visit))?
        .map(|card| Located { holds: card.holds.has(Trait::Address), url: card.url });
    if card.as_ref().is_some_and(|card| card.holds) {
        return Ok(card);
    }
    let mut metadata = |suffix, wanted| {
        let path = format!("/.well-known/oauth-protected-resource{suffix}");
        first(visit, [path], |file| file.manifest.as_ref()?.has(wanted).then_some(true))
    };
    // By RFC 9728 the suffix is the resource's path, so metadata at `/mcp` counts even if it does not mention MCP.
    match or_else(metadata("", Trait::McpResource), || metadata("/mcp", Trait::Resource))? {
        None => uncertainty.if_certain(own.or(card)),
        found => Ok(found),
    }
}

/// An API catalog (RFC 9727).
pub(super) fn api_catalog(visit: &mut Visit) -> Checking<Option<Url>> {
    let is_catalog = |file: &File| file.manifest.as_ref()?.has(Trait::Catalog).then_some(());
    Ok(first(visit, ["/.well-known/api-catalog"], is_catalog)?.map(|found| found.url))
}

impl Uncertainty {
    /// Starts out uncertain if the response was not read to its end.
    pub fn of(seen: &Seen) -> Self {
        let mut uncertainty = Self::default();
        uncertainty.note_gap(seen);
        uncertainty
    }

    pub(crate) fn note_gap(&mut self, seen: &Seen) {
        if seen.response.body.cut || seen.page().is_some_and(|page| page.is_partial || page.json_ld.is_partial) {
            self.note_reason("a page is larger than a scan reads");
        }
    }

    /// Notes that a page may give a sign that was not found on it.
    pub(crate) fn note_undecided(&mut self, page: &Page, sign: Sign) {
        if page.undecided.contains(&sign) {
            self.note_reason(match page.is_shell {
                true => "the page shows nothing without JavaScript",
                false => "the page may have it under wording or a link that this check does not recognise",
            });
        }
    }

    pub(crate) fn note_reason(&mut self, why: impl Into<Cow<'static, str>>) {
        self.0.get_or_insert(why.into());
    }

    /// Lets a check continue past an unmeasured source: records the reason, and returns the default value.
    pub(crate) fn tolerate<T: Default>(&mut self, source: Checking<T>) -> Checking<T> {
        match source {
            Err(Stop::Unmeasured(why)) => {
                self.note_reason(why);
                Ok(T::default())
            }
            known => known,
        }
    }

    /// Returns a pass unchanged. Any lower verdict becomes unmeasured if something was missed, since it could have been
    /// higher.
    pub(crate) fn qualify(self, verdict: Verdict) -> Checking<Verdict> {
        if verdict.result == CheckResult::Pass { Ok(verdict) } else { self.if_certain(verdict) }
    }

    /// Returns `outcome`, or unmeasured if something may have been missed.
    pub(crate) fn if_certain<T>(self, outcome: T) -> Checking<T> {
        self.0.map_or(Ok(outcome), |why| Err(Stop::Unmeasured(why)))
    }
}
