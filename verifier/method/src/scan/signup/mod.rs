//! The `signup` scorecard (docs/signup.md), the only scan that changes anything on a site. Every check first requires
//! the owner's permission, so without proof of ownership or remaining quota, nothing is submitted and no judge is
//! called.

mod account;
mod docs;
mod excerpt;
mod form;
mod judge;
mod permission;
mod submission;
mod terms;

use sealgrade_log::Digest;
use sealgrade_model::exchange::Exchange;
use sealgrade_model::headers::REDACTED;
use sealgrade_model::reading::scan::ScanReader;
use sealgrade_model::reading::scan::flow::{Flow, PROOF_NAME, Step};
use url::Url;

use super::Check;
use super::visit::{AS_PAGE, Checking, Seen, Visit};
use crate::asking::Draft;

pub(super) const CHECKS: &[&[Check]] = &[&[
    form::FORM,
    form::NO_CAPTCHA,
    account::COMPLETES,
    terms::IN_FLOW,
    terms::ALLOW_AGENTS,
    account::KEY_MINTING,
    docs::DOCS,
]];

/// A page of the sign-up flow, whatever its HTTP status.
#[derive(Clone)]
struct Page<'a> {
    url: Url,
    status: u16,
    flow: &'a Flow,
}

/// The token that proves ownership. It is derived from the purpose, the scanner and the domain, so it cannot be reused
/// for any other.
pub fn proof_token(scanner: &str, site: &Url) -> String {
    let text = format!("sealgrade signup/1\n{scanner}\n{}\n", domain_of(site));
    format!("{PROOF_NAME}={}", Digest::of(text.as_bytes()).hex())
}

/// The domain that tokens and quotas apply to: the site's host, without any leading `www.`.
pub fn domain_of(site: &Url) -> &str {
    let host = site.host_str().unwrap_or_default().trim_end_matches('.');
    host.strip_prefix("www.").filter(|rest| rest.contains('.')).unwrap_or(host)
}

/// Whether a scan got past the proof of ownership. Only then does it count against the quotas.
pub fn passed_ownership_proof(exchanges: &[Exchange]) -> bool {
    let mut places = exchanges.iter().filter_map(|exchange| exchange.place.strip_prefix("signup/"));
    places.any(|place| !place.starts_with("proof/"))
}

/// GETs a page. Each step asks for a URL once.
fn open<'a>(visit: &mut Visit<'_, 'a>, step: Step, url: &Url) -> Checking<Page<'a>> {
    let name = match step {
        Step::Proof => "proof",
        Step::Page => "page",
        Step::Account => "account",
        Step::Terms => "terms",
        Step::Docs => "docs",
        Step::Judge => "judge",
    };
    send(visit, step, &format!("{name}/{url}"), Draft::get(url.clone(), AS_PAGE))
}

fn send<'a>(visit: &mut Visit<'_, 'a>, step: Step, place: &str, draft: Draft) -> Checking<Page<'a>> {
    static EMPTY_FLOW: std::sync::LazyLock<Flow> = std::sync::LazyLock::new(Flow::default);
    let draft = if step.has_cookies() { draft.header("cookie", REDACTED) } else { draft };
    let Seen { url, response, content } =
        visit.send(format!("signup/{place}"), draft, ScanReader::Flow(step))?.answered()?;
    Ok(Page { url, status: response.status, flow: content.flow.as_deref().unwrap_or(&EMPTY_FLOW) })
}

impl Page<'_> {
    fn is_there(&self) -> bool {
        sealgrade_model::reading::is_success(self.status)
    }
}
