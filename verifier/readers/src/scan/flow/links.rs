//! The few links that a sign-up may follow. A link that may change something, such as by creating a key, is left out.

use sealgrade_model::reading::scan::flow::{Leads, Link};

use super::dom::{Dom, Element};
use super::form::is_oauth;
use super::words::{CREDENTIALS, SIGN_IN, SIGN_OUT, SIGN_UP, START, TERMS, Words};

const MAX_PER_KIND: usize = 4;
const MAX_URL: usize = 1024;
const MAX_BYTES: usize = 4096;
const ACTS: &[&str] = word_list!("flow/actions");
/// Kinds of key that are not API keys.
pub(super) const OTHER_KEYS: &[&str] = word_list!("flow/other-keys");
pub(super) const KEYS: &[&str] = word_list!("flow/keys");

pub(super) fn read(dom: &Dom, wanted: &[Leads]) -> Vec<Link> {
    let mut links: Vec<Link> = Vec::new();
    for anchor in dom.all("a") {
        let Some(url) = anchor.get("href").and_then(|href| dom.resolve(href)) else {
            continue;
        };
        if url.as_str().len() > MAX_URL {
            continue;
        }
        let (label, path) = (dom.label(anchor), Words::of(url.path()));
        let Some(&leads) = wanted.iter().find(|&&leads| fits(leads, dom, anchor, &label, &path)) else {
            continue;
        };
        let query = Words::of(url.query().unwrap_or_default());
        let acts = ["data-method", "data-turbo-method", "hx-post", "download"].iter().any(|name| anchor.has(name))
            || (leads >= Leads::Keys
                && [&label, &path, &query].iter().any(|words| words.any(ACTS) || words.any(SIGN_OUT)));
        let is_known = url == *dom.url || links.iter().any(|link| link.url == url.as_str());
        if !acts && !is_known && links.iter().filter(|link| link.leads == leads).count() < MAX_PER_KIND {
            links.push(Link { leads, url: url.into() });
        }
    }
    links.sort_by_key(|link| link.leads);
    let mut room = MAX_BYTES;
    links.retain(|link| room.checked_sub(link.url.len()).inspect(|left| room = *left).is_some());
    links
}

fn fits(leads: Leads, dom: &Dom, anchor: &Element, label: &Words, path: &Words) -> bool {
    let either = |phrases| label.any(phrases) || path.any(phrases);
    let is_aside = || is_oauth(dom, anchor) || either(&["newsletter", "webinar", "blog", "docs", "discord", "slack"]);
    match leads {
        Leads::SignUp => either(SIGN_UP) && !either(&["registry", "registries", "team "]) && !is_aside(),
        Leads::Start => label.any(START) && !is_aside(),
        Leads::SignIn => either(SIGN_IN) && !is_aside(),
        // A CAPTCHA comes with a link to its provider's terms, which are not the site's.
        Leads::Terms => either(TERMS) && !anchor.words(&["href"]).any(&["policies google", "hcaptcha com"]),
        Leads::Docs => either(&["docs ", "documentation", "api ", "developers "]),
        Leads::Keys => (either(KEYS) || either(CREDENTIALS) || either(&["authenticat"])) && !either(OTHER_KEYS),
        Leads::Developers => either(&["api ", "developer", "applications", "integrations"]) && !either(&["swagger"]),
        Leads::Settings => either(&["settings", "account", "dashboard", "console", "profile", "preferences"]),
    }
}
