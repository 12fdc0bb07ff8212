//! Searches that several checks share. Each stops at its first hit. If there is none and any request went unanswered,
//! the result is `unmeasured`.

use std::borrow::Cow;

use sealgrade_model::reading::openapi::Summary;
use sealgrade_model::reading::scan::file::{File, Manifest, Text, Trait, Xml};
use sealgrade_model::reading::scan::page::Page;
use sealgrade_model::reading::scan::robots::Robots;
use url::Url;

use super::check::{CheckResult, Verdict};
use super::visit::{Checking, Seen, Stop, Visit, first_of};

pub(super) const MCP_JSON: &str = "/.well-known/mcp.json";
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

/// The URL of a sitemap that is at a usual path, or is named in robots.txt.
pub(super) fn sitemap(visit: &mut Visit) -> Checking<Option<Url>> {
    let is_sitemap = |file: &File| file.xml.filter(|kind| *kind == Xml::Sitemap);
    let found = or_else(first(visit, ["/sitemap.xml", "/sitemap_index.xml"], is_sitemap), || {
        let named = robots(visit)?.into_iter().flat_map(|robots| &robots.sitemaps);
        first(visit, named.take(MAX_NAMED), is_sitemap)
    });
    Ok(found?.map(|found| found.url))
}

/// An OpenAPI document of any version, valid or not: at `/openapi.json` or `/swagger.json`, or linked from the home
/// page.
pub(super) fn openapi(visit: &mut Visit) -> Checking<Option<Located<Summary>>> {
    let holds = |file: &File| file.openapi.filter(|summary| summary.version != 0);
    or_else(first(visit, ["/openapi.json", "/swagger.json"], holds), || linked(visit, |page| &page.openapi, holds))
}

/// Finds `mcp.json`, or resource metadata for an MCP server. The `bool` says whether the file points at a server, and a
/// file that does is preferred.
pub(super) fn mcp(visit: &mut Visit) -> Checking<Option<Located<bool>>> {
    let mut uncertainty = Uncertainty::default();
    let points = |file: &File| Some(file.manifest.as_ref()?.has_any(&[Trait::Address, Trait::Resource]));
    let own = uncertainty.tolerate(first(visit, [MCP_JSON], points))?;
    if own.as_ref().is_some_and(|found| found.holds) {
        return Ok(own);
    }
    let mut metadata = |suffix, wanted| {
        let path = format!("/.well-known/oauth-protected-resource{suffix}");
        first(visit, [path], |file| file.manifest.as_ref()?.has(wanted).then_some(true))
    };
    // By RFC 9728 the suffix is the resource's path, so metadata at `/mcp` counts even if it does not mention MCP.
    match or_else(metadata("", Trait::McpResource), || metadata("/mcp", Trait::Resource))? {
        None => uncertainty.if_certain(own),
        found => Ok(found),
    }
}

/// An API catalog (RFC 9727).
pub(super) fn api_catalog(visit: &mut Visit) -> Checking<Option<Url>> {
    let is_catalog = |file: &File| file.manifest.as_ref()?.has(Trait::Catalog).then_some(());
    Ok(first(visit, ["/.well-known/api-catalog"], is_catalog)?.map(|found| found.url))
}

impl Uncertainty {
    /// Starts out uncertain if the response's body was cut at the size limit.
    pub fn of(seen: &Seen) -> Self {
        let mut uncertainty = Self::default();
        uncertainty.note_gap(seen);
        uncertainty
    }

    pub(crate) fn note_gap(&mut self, seen: &Seen) {
        if seen.response.body.cut {
            self.note_reason("a page is larger than a scan reads");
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
