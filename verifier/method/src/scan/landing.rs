//! Where the request for the home page ends. A consent or sign-in page is not the site, and its host does not hold the
//! site's files.

use sealgrade_model::reading::failure::plain;
use sealgrade_model::reading::scan::page::Sign;
use sealgrade_model::redirects::asks_to_sign_in;
use url::Url;

use super::signup::domain_of;
use super::visit::Attempt;

/// First labels of hosts, and path segments, in lower case and with no separators.
const CONSENT_ADDRESSES: &[&str] = &include!("../../words/consent-addresses.json");
/// The parameters in which a page is told where to send its visitor afterwards.
const RETURN_PARAMETERS: &[&str] = &include!("../../words/return-parameters.json");

/// Whether the request for `asked` ended at a page that stands in front of the site.
pub(super) fn is_a_gate(asked: &Url, ended: &Attempt) -> bool {
    let has_left = !is_the_same_site(asked, &ended.url);
    let leads_back = || ended.url.query_pairs().any(|(name, _)| RETURN_PARAMETERS.contains(&&*plain(&name)));
    let is_named = || consent_words(&ended.url).any(|word| consent_words(asked).all(|own| own != word));
    asks_for_consent(ended)
        || (asked.path() != ended.url.path() && is_only_a_form(ended))
        || (*asked != ended.url && (is_named() || asks_to_sign_in(asked, &ended.url) || (has_left && leads_back())))
}

pub(super) fn asks_for_consent(ended: &Attempt) -> bool {
    shows(ended, Sign::ConsentPage)
}

/// Such a page is a gate if a request is led to it, or if it stands at every path. It may ask for a password, an age or a
/// proof of being human, in any language.
pub(super) fn is_only_a_form(ended: &Attempt) -> bool {
    shows(ended, Sign::OnlyAForm)
}

fn shows(ended: &Attempt, sign: Sign) -> bool {
    let page = ended.response.and_then(|response| response.reading.scan.as_ref()?.page.as_ref());
    page.is_some_and(|page| page.has(sign))
}

/// Whether two URLs have one host, with or without `www.`.
pub(super) fn is_the_same_site(one: &Url, other: &Url) -> bool {
    domain_of(one) == domain_of(other)
}

fn consent_words(url: &Url) -> impl Iterator<Item = String> {
    let parts = domain_of(url).split('.').take(1).chain(url.path().split(['/', '.']));
    parts.map(plain).filter(|word| CONSENT_ADDRESSES.contains(&word.as_str()))
}
