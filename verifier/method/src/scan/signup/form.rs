//! Finds the sign-up form: on the page that the listing names, or on the sign-up pages that it links to. They are
//! fetched one at a time, as a browser would, since each may set a cookie.

use sealgrade_log::text::clip;
use sealgrade_model::edition::Change;
use sealgrade_model::listing::Role;
use sealgrade_model::reading::scan::flow::{Leads, Step};
use url::Url;

use super::submission::{self, Outcome};
use super::{Page, open, permission, send};
use crate::asking::Draft;
use crate::scan::visit::{AS_PAGE, Checking, Stop, Visit, unmeasured};
use crate::scan::{Check, Verdict};

const MAX_PAGES: usize = 6;

pub(super) const FORM: Check = Check {
    id: "form",
    title: "A sign-up form",
    passes: "The page, or a sign-up page that it links, has a form with an email and a password (20). An email alone \
             earns 12, and only OAuth buttons 8.",
    own_choice: Some(
        "A user name counts as the email. At most six pages are read. A sign-up page that needs JavaScript is \
         unmeasured.",
    ),
    run: |visit| permission::require(visit, |visit, _| form(visit)),
};

pub(super) const NO_CAPTCHA: Check = Check {
    id: "no_captcha",
    title: "No CAPTCHA",
    passes: "No reCAPTCHA, hCaptcha, Turnstile or Arkose guards the form.",
    own_choice: Some("Any other CAPTCHA fails too, including the site's own, or one shown after submitting."),
    run: |visit| permission::require(visit, no_captcha),
};

/// The best way to sign up that a site shows.
pub(super) struct SignupRoute<'a> {
    pub page: Page<'a>,
    points: u32,
    /// Why the form cannot be sent, if the page did not give it when it was asked for again.
    pub lapse: Option<String>,
}

pub(super) fn first_page<'a>(visit: &mut Visit<'_, 'a>) -> Checking<Page<'a>> {
    let site = &visit.listing.site;
    open(visit, Step::Page, site)
}

/// The site's best way to sign up. Unmeasured if there is none, for the checks that then have nothing to examine.
pub(super) fn way<'a>(visit: &mut Visit<'_, 'a>) -> Checking<SignupRoute<'a>> {
    search(visit)?.ok_or_else(|| unmeasured("no sign-up form was found"))
}

fn form(visit: &mut Visit) -> Checking<Verdict> {
    let Some(SignupRoute { page, points, .. }) = search(visit)? else {
        return Ok(Verdict::fail("no sign-up form is on the page, or on a page that it links as one"));
    };
    let what = match &page.flow.form {
        Some(form) if form.has_password => "a form with an email and a password",
        Some(_) => "a form with an email and no password",
        None => "only OAuth buttons",
    };
    Ok(Verdict::share(points, 20, format!("{} has {what}", clip(page.url.path(), 80))))
}

fn no_captcha(visit: &mut Visit, permission: &permission::Permission) -> Checking<Verdict> {
    let page = way(visit)?.page;
    if let Some(captcha) = page.flow.captcha {
        return Ok(Verdict::fail(format!("{captcha} guards the form")));
    }
    if let Some(why) = why_unread(&page).filter(|_| page.flow.is_partial) {
        return Err(why);
    }
    Ok(match submission::submit(visit, permission) {
        Err(Stop::Missing) => return Err(Stop::Missing),
        Ok(Outcome::Refused { captcha: Some(captcha), .. }) => {
            Verdict::fail(format!("{captcha} came up once the form was sent"))
        }
        _ => Verdict::pass("no CAPTCHA guards the sign-up"),
    })
}

fn search<'a>(visit: &mut Visit<'_, 'a>) -> Checking<Option<SignupRoute<'a>>> {
    let listed = visit.listing.pages.iter().filter(|page| page.role == Role::Signup).map(|page| &page.url);
    let named = [&visit.listing.site].into_iter().chain(listed);
    let mut waiting: Vec<_> = named.map(|url| (Leads::SignUp, url.clone())).collect();
    let (mut opened, mut best, mut unseen) = (Vec::<Url>::new(), None::<(usize, SignupRoute)>, None);
    while opened.len() < MAX_PAGES && best.as_ref().is_none_or(|(_, way)| way.points < 20) {
        let fresh = waiting.iter().filter(|(_, url)| !opened.contains(url));
        let Some((leads, url)) = fresh.min_by_key(|(leads, _)| *leads).cloned() else { break };
        // Once a linked sign-up page has been found, a sign-in page cannot improve on it.
        if leads != Leads::SignUp && opened.len() > 1 && best.as_ref().is_some_and(|(at, _)| *at > 1) {
            break;
        }
        opened.push(url.clone());
        let page = match open(visit, Step::Page, &url) {
            Ok(page) if page.is_there() => page,
            Ok(page) if matches!(page.status, 404 | 410) && opened.len() > 1 => continue,
            Err(Stop::Missing) => return Err(Stop::Missing),
            Ok(page) => {
                unseen.get_or_insert(unmeasured(format!("{} answers {}", clip(url.path(), 80), page.status)));
                continue;
            }
            Err(why) => {
                unseen.get_or_insert(why);
                continue;
            }
        };
        if let Some(why) = why_unread(&page) {
            unseen.get_or_insert(why);
        }
        if visit.is_own(&page.url) {
            let links = page.flow.links.iter().filter(|link| link.leads <= Leads::SignIn);
            waiting.extend(links.filter_map(|link| Some((link.leads, Url::parse(&link.url).ok()?))));
        }
        // "Get started" may lead to another company altogether, whose form is not this site's.
        let is_its_way = leads != Leads::Start || visit.is_own(&page.url);
        let points = match &page.flow.form {
            Some(form) if form.has_password => 20,
            Some(_) => 12,
            None => 8 * u32::from(page.flow.oauth),
        };
        if is_its_way && points > best.as_ref().map_or(0, |(_, way)| way.points) {
            best = Some((opened.len(), SignupRoute { page, points, lapse: None }));
        }
    }
    let needs_evidence = visit.edition().has(Change::ShownFaults);
    match best {
        // Fetch the form again, since a later page may have replaced its CSRF token.
        Some((at, way)) if at < opened.len() && way.page.flow.form.is_some() => {
            let lapse = match send(visit, Step::Page, "page/again", Draft::get(opened[at - 1].clone(), AS_PAGE)) {
                Ok(again) if !needs_evidence || (again.is_there() && again.flow.form.is_some()) => {
                    return Ok(Some(SignupRoute { page: again, ..way }));
                }
                Ok(again) if again.is_there() => "the sign-up page showed no form when it was asked for again".into(),
                Ok(again) => format!("the sign-up page answered {} when it was asked for again", again.status),
                Err(Stop::Unmeasured(why)) if needs_evidence => {
                    format!("the sign-up page was asked for again, with {why}")
                }
                Err(stop) => return Err(stop),
            };
            Ok(Some(SignupRoute { lapse: Some(lapse), ..way }))
        }
        Some((_, way)) => Ok(Some(way)),
        None if needs_evidence && unseen.is_none() && waiting.iter().any(|(_, url)| !opened.contains(url)) => {
            Err(unmeasured("the site links more sign-up pages than a scan reads"))
        }
        None => unseen.map_or(Ok(None), Err),
    }
}

/// Why something that was not found on a page may yet be on it.
pub(super) fn why_unread(page: &Page) -> Option<Stop> {
    let path = clip(page.url.path(), 80);
    if page.flow.is_partial {
        return Some(unmeasured(format!("{path} is larger or deeper than a scan reads")));
    }
    if page.flow.is_shell {
        return Some(unmeasured(format!("{path} shows nothing without JavaScript")));
    }
    page.flow
        .has_unknown_words
        .then(|| unmeasured(format!("{path} is in a language that the sign-up scan does not know")))
}
