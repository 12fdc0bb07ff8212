//! Checks on the docs page, and on whether it or the home page leads a newcomer to SDKs and an API key.

use std::collections::BTreeSet;

use sealgrade_model::edition::Change;
use sealgrade_model::reading::scan::page::{Ecosystem, Page, Sign};
use sealgrade_model::reading::scan::service::Service;

use super::outside;
use crate::scan::check::{Check, Verdict};
use crate::scan::locate::Uncertainty;
use crate::scan::visit::{Checking, Seen, Visit, first_of};

const DOCS: [&str; 6] = ["/docs", "/documentation", "/api", "/api/docs", "/reference", "/developers"];
const WAYS_IN: [&str; 5] = ["/signup", "/register", "/developers", "/api-keys", "/account/api"];

pub(super) const CHECKS: &[Check] = &[PLATFORM, SDKS, KEY_PATH];

const PLATFORM: Check = Check {
    id: "docs.platform",
    title: "Docs platform",
    passes: "The first page among `/docs`, `/documentation`, `/api`, `/api/docs`, `/reference` and `/developers` is \
             Mintlify, GitBook, Docusaurus, Read the Docs, Redoc, Stoplight or Swagger UI. Any other page earns half.",
    own_choice: Some("Another platform earns half. A catch-all page does not count."),
    run: |visit| {
        let Some((seen, page)) = first_page(visit, &DOCS)? else {
            return unless_routed_by_script(
                visit,
                Verdict::fail("there is no docs page at any of the six usual paths"),
            );
        };
        Uncertainty::of(&seen).qualify(match page.docs_platform {
            Some(platform) => Verdict::pass(format!("the docs at {} are on {platform}", seen.url)),
            None if page.is_shell => Verdict::half(format!("the docs at {} need JavaScript", seen.url)),
            None => Verdict::half(format!("the docs at {} are on no platform that is known here", seen.url)),
        })
    },
};

const SDKS: Check = Check {
    id: "docs.sdk_availability",
    title: "SDKs",
    passes: "The registry checks and the docs page's install commands show SDKs in two languages (npm, pip, go, gem, \
             composer). One earns half.",
    own_choice: Some("Two languages pass. Without npm and PyPI look-ups, it can earn points but cannot fail."),
    run: |visit| {
        let (docs, packages) = (first_page(visit, &DOCS), outside::packages(visit));
        let (mut uncertainty, mut unasked, mut found) =
            (Uncertainty::default(), Uncertainty::default(), BTreeSet::new());
        if let Some((seen, page)) = uncertainty.tolerate(docs)? {
            uncertainty.note_gap(&seen);
            if page.is_shell && visit.edition().has(Change::ShownFaults) {
                uncertainty.note_reason("the docs show nothing without JavaScript");
            }
            found.clone_from(&page.installs);
        }
        let registries = [(Service::Npm, Ecosystem::Npm, packages.npm), (Service::Pypi, Ecosystem::Pip, packages.pypi)];
        for (service, ecosystem, has_package) in registries {
            let could_add = visit.plan.services.contains_key(&service) && !found.contains(&ecosystem);
            let silence = if could_add { &mut uncertainty } else { &mut unasked };
            if silence.tolerate(has_package)? {
                found.insert(ecosystem);
            }
        }
        let names: Vec<_> = found.iter().map(Ecosystem::to_string).collect();
        uncertainty.qualify(match &*names {
            [] => unasked.if_certain(Verdict::fail(outside::no_sdk(visit)))?,
            [one] => Verdict::half(format!("an SDK was found for {one} alone{}", outside::unasked_registries(visit))),
            several => Verdict::pass(format!("there are SDKs for {}", several.join(", "))),
        })
    },
};

const KEY_PATH: Check = Check {
    id: "onboarding.api_key_path",
    title: "A link to get an API key",
    passes: "The home or docs page links to sign-up, keys, authentication or getting started. An unlinked page at \
             `/signup`, `/register`, `/developers`, `/api-keys` or `/account/api` earns half.",
    own_choice: None,
    run: |visit| {
        let mut uncertainty = Uncertainty::default();
        let mut links = |seen: Checking<Option<Seen>>| {
            let seen = uncertainty.tolerate(seen)?.inspect(|seen| uncertainty.note_gap(seen));
            let page =
                seen.and_then(|seen| seen.page()).inspect(|page| uncertainty.note_undecided(page, Sign::Onboarding));
            Checking::Ok(page.is_some_and(|page| page.has(Sign::Onboarding)))
        };
        if links(visit.home().map(Some))? || links(first_page(visit, &DOCS).map(|docs| Some(docs?.0)))? {
            return Ok(Verdict::pass(
                "the home or docs page links to sign-up, keys, authentication or getting started",
            ));
        }
        uncertainty.if_certain(())?;
        Ok(match first_page(visit, &WAYS_IN)? {
            Some((seen, _)) => {
                Verdict::half(format!("{} is there, but neither home nor docs page links to it", seen.url))
            }
            None => Verdict::fail("no way to a key is linked, or at a usual path"),
        })
    },
};

/// An app that answers every path with its shell may have a page at any of them.
fn unless_routed_by_script(visit: &mut Visit, absence: Verdict) -> Checking<Verdict> {
    let is_shell = |visit: &mut Visit| Checking::Ok(visit.get(DOCS[0])?.page().is_some_and(|page| page.is_shell));
    if visit.edition().has(Change::ShownFaults) && is_shell(visit)? {
        return Ok(Verdict::unmeasured("every path gives the same app shell, and only a script can tell them apart"));
    }
    Ok(absence)
}

/// The first of `paths` that has a real page: not a soft 404, a catch-all response or a redirect to the home page.
fn first_page<'a>(visit: &mut Visit<'_, 'a>, paths: &[&str]) -> Checking<Option<(Seen<'a>, &'a Page)>> {
    let home = visit.uncited(Visit::home_attempt).url;
    first_of(paths.iter().map(|path| {
        let mut seen = visit.get(path)?;
        if let Some(next) = seen.page().and_then(|page| page.moves_to.as_deref()) {
            seen = visit.get(next)?;
        }
        let Some(page) = seen.page().filter(|page| !page.has(Sign::SaysNotFound)) else { return Ok(None) };
        // A site that is nothing but docs may redirect `/docs` to its home page, so accept any known docs platform.
        let is_own = page.docs_platform.is_some() && paths == DOCS || seen.url != home && !visit.is_catch_all(&seen)?;
        Ok(is_own.then_some((seen, page)))
    }))
}
