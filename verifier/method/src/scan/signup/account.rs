//! Checks whether the sign-up succeeds, and what the new user can reach. After signing up, the scan only follows links,
//! and never one that might create a key.

use sealgrade_log::text::clip;
use sealgrade_model::edition::Change;
use sealgrade_model::reading::scan::flow::{Leads, Sign, Step};
use url::Url;

use super::permission::{self, Permission};
use super::submission::{Outcome, submit};
use super::{Page, docs, form, open};
use crate::scan::visit::{Checking, Stop, Visit, unmeasured};
use crate::scan::{Check, Verdict};

const MAX_PAGES: usize = 8;

pub(super) const COMPLETES: Check = Check {
    id: "completes",
    title: "The sign-up completes",
    passes: "Submitting the form once signs the new user in (20). A request to verify the email earns 10.",
    own_choice: Some(
        "A form is not sent, so is unmeasured, if it has a CAPTCHA, is outside the proved domain, or needs a script. A \
         sign-out control, a credential or a dashboard shows a session.",
    ),
    run: |visit| permission::require(visit, completes),
};

pub(super) const KEY_MINTING: Check = Check {
    id: "key_minting",
    title: "A key can be made",
    passes: "After sign-up a credential is shown at once, or a control that creates a key is reachable (20). A keys \
             page behind billing or 2FA earns 12, and keys mentioned only in the docs 6.",
    own_choice: Some("At most eight key, developer and settings pages are read. The control is never pressed."),
    run: |visit| permission::require(visit, key_minting),
};

fn completes(visit: &mut Visit, permission: &Permission) -> Checking<Verdict> {
    Ok(match submit(visit, permission)? {
        Outcome::SignedIn(_) => Verdict::share(20, 20, "the form signed the new user in"),
        Outcome::AskedToVerify => Verdict::share(10, 20, "the form was taken, and the email must be verified first"),
        Outcome::Refused { status, .. } => Verdict::share(0, 20, format!("the form was refused (status {status})")),
    })
}

fn key_minting(visit: &mut Visit, permission: &Permission) -> Checking<Verdict> {
    let inside = match submit(visit, permission) {
        Ok(Outcome::SignedIn(shown)) => look_inside(visit, permission, shown),
        Err(Stop::Missing) => return Err(Stop::Missing),
        _ => Err(unmeasured("no account was reached, and the docs speak of no key")),
    };
    match inside {
        Ok(Some(verdict)) => Ok(verdict),
        Err(Stop::Missing) => Err(Stop::Missing),
        _ if docs::text(visit)?.is_some_and(|page| page.flow.names_keys) => {
            Ok(Verdict::share(6, 20, "only the docs speak of keys"))
        }
        Ok(None) => Ok(Verdict::share(0, 20, "neither the account's pages nor the docs lead to a key")),
        Err(unseen) => Err(unseen),
    }
}

fn look_inside<'a>(
    visit: &mut Visit<'_, 'a>,
    permission: &Permission,
    shown: Vec<Page<'a>>,
) -> Checking<Option<Verdict>> {
    let mut pages: Vec<_> = shown.into_iter().map(|page| (None, page)).collect();
    let (mut opened, mut unseen) = (Vec::<Url>::new(), None);
    let at = |page: &Page| clip(page.url.path(), 80).to_owned();
    loop {
        for (_, page) in pages.iter().filter(|(_, page)| page.is_there() && permission.covers(&page.url)) {
            if page.flow.shows(Sign::Credential) {
                return Ok(Some(Verdict::share(20, 20, format!("{} shows a credential", at(page)))));
            } else if page.flow.shows(Sign::CreateKey) {
                return Ok(Some(Verdict::share(20, 20, format!("{} has a control that creates a key", at(page)))));
            }
        }
        let links = pages.iter().flat_map(|(_, page)| &page.flow.links);
        let links = links.filter_map(|link| Some((link.leads, Url::parse(&link.url).ok()?)));
        let is_new = |url: &Url| !opened.contains(url) && pages.iter().all(|(_, page)| page.url != *url);
        let next = links.filter(|(_, url)| permission.covers(url) && is_new(url)).min_by_key(|(leads, _)| *leads);
        if next.is_some() && opened.len() == MAX_PAGES && visit.edition().has(Change::ShownFaults) {
            unseen = unseen.or(Some(unmeasured("the account has more pages than a scan reads")));
        }
        let Some((leads, url)) = next.filter(|_| opened.len() < MAX_PAGES) else { break };
        match open(visit, Step::Account, &url) {
            Ok(page) => pages.push((Some(leads), page)),
            Err(Stop::Missing) => return Err(Stop::Missing),
            Err(why) => unseen = unseen.or(Some(why)),
        }
        opened.push(url);
    }
    let gated = pages.iter().find(|(leads, page)| {
        let is_for_keys = *leads == Some(Leads::Keys) || page.flow.shows(Sign::KeysPage);
        is_for_keys && (page.flow.shows(Sign::Gate) || page.status == 402)
    });
    match gated {
        Some((_, page)) => Ok(Some(Verdict::share(12, 20, format!("keys are behind billing or 2FA, at {}", at(page))))),
        None => unseen.or_else(|| pages.iter().find_map(|(_, page)| form::why_unread(page))).map_or(Ok(None), Err),
    }
}
