//! The few links that a sign-up may follow. A link that may change something, such as by creating a key, is left out.

use sealgrade_model::reading::scan::flow::{Leads, Link};

use super::form::is_oauth;
use super::phrases::{CREDENTIALS, KEYS, OTHER_KEYS, SIGN_IN, SIGN_OUT, SIGN_UP, START, TERMS};
use super::view::{View, label, words_in};
use crate::html::Element;
use crate::words::{Phrases, Words};

const MAX_PER_KIND: usize = 4;
const MAX_URL: usize = 1024;
const MAX_BYTES: usize = 4096;
static ACTS: Phrases = phrases!("flow/actions");
/// What else a visitor is asked to sign up for.
static ASIDES: Phrases = phrases!("flow/asides");
static NOT_SIGN_UP: Phrases = phrases!("flow/not-sign-up");
static DOCS: Phrases = phrases!("flow/docs");
static AUTHENTICATION: Phrases = phrases!("flow/authentication");
static DEVELOPERS: Phrases = phrases!("flow/developers");
static SETTINGS: Phrases = phrases!("flow/settings");

pub(super) fn read(view: &View, wanted: &[Leads]) -> Vec<Link> {
    let mut links: Vec<Link> = Vec::new();
    for anchor in view.controls() {
        let href = target(anchor).filter(|href| href.len() <= MAX_URL);
        let Some(url) = href.and_then(|href| view.resolve(href)).filter(|url| url.as_str().len() <= MAX_URL) else {
            continue;
        };
        let (label, path) = (label(anchor), Words::of(url.path()));
        let Some(&leads) = wanted.iter().find(|&&leads| fits(leads, anchor, &label, &path)) else {
            continue;
        };
        let query = Words::of(url.query().unwrap_or_default());
        let acts = ["data-method", "data-turbo-method", "hx-post", "download"].iter().any(|name| anchor.has(name))
            || (leads >= Leads::Keys
                && [&label, &path, &query].iter().any(|words| words.have(&ACTS) || words.have(&SIGN_OUT)));
        let is_known = url == *view.url || links.iter().any(|link| link.url == url.as_str());
        if !acts && !is_known && links.iter().filter(|link| link.leads == leads).count() < MAX_PER_KIND {
            links.push(Link { leads, url: url.into() });
        }
    }
    links.sort_by_key(|link| link.leads);
    let mut room = MAX_BYTES;
    links.retain(|link| room.checked_sub(link.url.len()).inspect(|left| room = *left).is_some());
    links
}

/// A button is a link too, if it is all that a GET form holds.
fn target(control: Element<'_>) -> Option<&str> {
    let is_bare =
        |form: &Element| !form.is("method", "post") && form.positions().len() <= 1 + control.positions().len();
    match control.name() {
        "a" => control.attribute("href"),
        _ => control.form().filter(|form| control.is_submit() && is_bare(form))?.attribute("action"),
    }
}

fn fits(leads: Leads, anchor: Element, label: &Words, path: &Words) -> bool {
    let either = |phrases| label.have(phrases) || path.have(phrases);
    let is_aside = || is_oauth(anchor) || either(&ASIDES);
    // A CAPTCHA comes with a link to its provider's terms, which are not the site's.
    let is_a_providers = || words_in(anchor, &["href"]).hold(&[" policies google", " hcaptcha com"]);
    match leads {
        Leads::SignUp => either(&SIGN_UP) && !either(&NOT_SIGN_UP) && !is_aside(),
        Leads::Start => label.have(&START) && !is_aside(),
        Leads::SignIn => either(&SIGN_IN) && !is_aside(),
        Leads::Terms => (either(&TERMS) || anchor.lists("rel", "terms-of-service")) && !is_a_providers(),
        Leads::Docs => either(&DOCS),
        Leads::Keys => (either(&KEYS) || either(&CREDENTIALS) || either(&AUTHENTICATION)) && !either(&OTHER_KEYS),
        Leads::Developers => either(&DEVELOPERS) && !label.hold(&[" swagger"]) && !path.hold(&[" swagger"]),
        Leads::Settings => either(&SETTINGS),
    }
}
