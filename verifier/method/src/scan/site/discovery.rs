//! Whether an agent can find its way from the home page to the rest.

use sealgrade_model::edition::Change;
use sealgrade_model::reading::openapi::{Extent, Summary};
use sealgrade_model::reading::scan::page::{Sign, Tally};

use super::pages::on_home;
use crate::scan::check::{Check, Verdict};
use crate::scan::locate::{self, Uncertainty};
use crate::scan::visit::{Checking, Visit};

pub(super) const CHECKS: &[Check] = &[SITEMAP, LLMS_TXT, CANONICAL, NAVIGATION, API];

const SITEMAP: Check = Check {
    id: "discovery.sitemap",
    title: "Sitemap",
    passes: "A sitemap, in XML or as a list of URLs, is at `/sitemap.xml`, `/sitemap_index.xml` or `/sitemap.txt`, or is \
             named in robots.txt or by `rel=sitemap`.",
    own_choice: None,
    run: |visit| {
        let found = locate::sitemap(visit)?;
        Ok(found.map_or(Verdict::fail("no sitemap was found"), |url| Verdict::pass(format!("a sitemap is at {url}"))))
    },
};

const LLMS_TXT: Check = Check {
    id: "discovery.llms_txt",
    title: "llms.txt",
    passes: "`/llms.txt` is a text file.",
    own_choice: None,
    run: |visit| Ok(Verdict::either(locate::llms_txt(visit)?.is_some(), "/llms.txt is there", "there is no /llms.txt")),
};

const CANONICAL: Check = Check {
    id: "discovery.canonical",
    title: "Canonical URL",
    passes: "The home page names its canonical URL, in a `link` element or a `Link` header.",
    own_choice: None,
    run: |visit| {
        on_home(visit, |page, seen| match &page.canonical {
            Some(url) => Verdict::pass(format!("the canonical URL is {url}")),
            None => Verdict::either(
                seen.response.headers.links_as("canonical"),
                "a header names it",
                "no canonical URL is named",
            ),
        })
    },
};

const NAVIGATION: Check = Check {
    id: "discovery.navigation",
    title: "Navigation is real links",
    passes: "80% of the links in the home page's `nav` and `header` (or of all its links, if those have none) have an \
             `href` that works without JavaScript. Fewer earn a share.",
    own_choice: None,
    run: |visit| {
        on_home(visit, |page, _| match page.navigation {
            Tally { all: 0, .. } => Verdict::fail("the home page's HTML has no links"),
            Tally { all, good } => {
                let earned = if good.saturating_mul(5) >= all.saturating_mul(4) { all } else { good };
                Verdict::share(earned, all, format!("real links: {good} of {all}"))
            }
        })
    },
};

const API: Check = Check {
    id: "discovery.api",
    title: "An API is advertised",
    passes: "There is an OpenAPI document, an MCP server card or an API catalog at its usual path, or the home page \
             points to one by a link or a `Link` header.",
    own_choice: None,
    run: |visit| {
        let mut uncertainty = Uncertainty::default();
        let needs_it_whole = visit.edition().has(Change::ShownFaults);
        let searches = [
            ("an OpenAPI document is published", has_openapi(visit)),
            (
                "an MCP server is described",
                locate::mcp(visit).map(|found| found.is_some_and(|one| one.holds || !needs_it_whole)),
            ),
            ("an API catalog is published", locate::api_catalog(visit).map(|found| found.is_some())),
            ("the home page points to an API", is_pointed_to(visit)),
        ];
        for (says, found) in searches {
            if uncertainty.tolerate(found)? {
                return Ok(Verdict::pass(says));
            }
        }
        uncertainty.if_certain(Verdict::fail("no OpenAPI document, MCP server or API catalog is advertised"))
    },
};

fn has_openapi(visit: &mut Visit) -> Checking<bool> {
    if !visit.edition().has(Change::ShownFaults) {
        return Ok(locate::openapi(visit)?.is_some());
    }
    let parses = |api: &Summary| api.version != 0 && api.extent != Extent::Broken;
    let first = locate::openapi(visit).map(|found| found.filter(|found| parses(&found.holds)));
    Ok(locate::or_else(first, || locate::first(visit, locate::OPENAPI_PATHS, |file| file.openapi.filter(parses)))?
        .is_some())
}

fn is_pointed_to(visit: &mut Visit) -> Checking<bool> {
    let (seen, page) = visit.home_page()?;
    let in_headers = ["api-catalog", "service-desc"].iter().any(|relation| seen.response.headers.links_as(relation));
    Ok(in_headers || page.has(Sign::ApiCatalog) || page.has(Sign::Mcp))
}
