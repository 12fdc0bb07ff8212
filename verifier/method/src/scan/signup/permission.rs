//! The owner's permission to sign up. The domain must publish this scanner's token, and every scan checks for it again.

use sealgrade_model::listing::is_within;
use sealgrade_model::paths::same_origin;
use sealgrade_model::reading::scan::flow::{PROOF_NAME, Step, is_proof};
use url::{Host, Url};

use super::{domain_of, open};
use crate::asking::inputs::Terms;
use crate::scan::Verdict;
use crate::scan::visit::{Checking, Stop, Visit, first_of, unmeasured};

pub(super) struct Permission<'a> {
    pub terms: &'a Terms,
    /// The root URL of the origin whose ownership was proved.
    proved: Url,
}

#[derive(Clone, Copy)]
enum ProofPlace {
    Dns,
    File,
    Meta,
}

/// Runs a check if the site's owner has given permission. Otherwise the verdict is unmeasured, and says how to give it.
pub(super) fn require<'v, 'a>(
    visit: &mut Visit<'v, 'a>,
    item: impl FnOnce(&mut Visit<'v, 'a>, &Permission<'a>) -> Checking<Verdict>,
) -> Checking<Verdict> {
    let terms = visit.plan.signup.as_ref().ok_or_else(|| unmeasured("this scan may not sign up"))?;
    if let Some(why) = &terms.refused {
        return Err(unmeasured(format!("nothing was submitted: {why}")));
    }
    let site = visit.listing.site.join("/").map_err(|_| unmeasured("the site has no root"))?;
    // A site that redirects to `www` may publish the proof there. That proves ownership of the `www` host only.
    let moved = Some(visit.root.clone()).filter(|root| *root != site && domain_of(root) == domain_of(&site));
    let roots = [site.clone()].into_iter().chain(moved);
    let places =
        roots.flat_map(|root| [ProofPlace::Dns, ProofPlace::File, ProofPlace::Meta].map(|place| (place, root.clone())));
    let found = first_of(places.map(|(place, root)| Ok(place.shows(visit, &root, &terms.token)?.then_some(root))));
    let why = match found {
        Ok(Some(proved)) => return item(visit, &Permission { terms, proved }),
        Ok(None) => "shows no proof of ownership".to_owned(),
        Err(Stop::Unmeasured(why)) => format!("showed no proof of ownership ({why})"),
        Err(Stop::Missing) => return Err(Stop::Missing),
    };
    let says = format!("nothing was submitted: {} {why}", site.host_str().unwrap_or_default());
    Ok(Verdict::unmeasured(says).with_mend(how_to_prove(&site, &terms.token)))
}

impl Permission<'_> {
    /// Whether `url` is on the proved host or one of its subdomains, with the same scheme and port.
    pub fn covers(&self, url: &Url) -> bool {
        let is_proved = match (url.host(), self.proved.host()) {
            (Some(Host::Domain(host)), Some(Host::Domain(proved))) => is_within(host, proved),
            (host, proved) => host == proved,
        };
        is_proved && url.scheme() == self.proved.scheme() && url.port() == self.proved.port()
    }
}

impl ProofPlace {
    fn shows(self, visit: &mut Visit, root: &Url, token: &str) -> Checking<bool> {
        let mut url = root.clone();
        match (self, root.domain().filter(|_| visit.plan.dns)) {
            (Self::Dns, None) => return Ok(false),
            (Self::Dns, Some(domain)) => {
                return Ok(visit.texts(&format!("_{PROOF_NAME}.{domain}"))?.iter().any(|text| is_proof(text, token)));
            }
            (Self::File, _) => url.set_path(&format!("/.well-known/{PROOF_NAME}")),
            (Self::Meta, _) => {}
        }
        let page = open(visit, Step::Proof, &url)?;
        Ok(page.is_there() && same_origin(&page.url, root) && page.flow.proofs.iter().any(|one| is_proof(one, token)))
    }
}

fn how_to_prove(root: &Url, token: &str) -> String {
    let record = root.domain().unwrap_or("DOMAIN");
    format!(
        "To allow a sign-up, publish the token `{token}` in one of three ways, and scan again: as a TXT record of \
         `_{PROOF_NAME}.{record}`; as a line of `{root}.well-known/{PROOF_NAME}`; or in the head of `{root}`, as \
         `<meta name=\"{PROOF_NAME}\" content=\"{token}\">`."
    )
}
