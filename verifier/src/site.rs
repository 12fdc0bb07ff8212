//! What counts as one site, and how little a scan knows of the listing that names it.

use sealgrade_method::replay::ProbeStart;
use sealgrade_model::edition::Change;
use sealgrade_model::listing::{Declared, InvalidListing, Listing, Page, Role, Scorecard, address};
use sealgrade_model::site_name::SiteName;
use url::Url;

/// Two URLs are of one site if their keys are equal. The key leaves out the fragment and a final slash of the path. The
/// URL standard has already evened out the host's letter case and a default port.
pub fn key(site: &Url) -> String {
    let query = site.query().map(|query| format!("?{query}")).unwrap_or_default();
    format!("{}{}{query}", site.origin().ascii_serialization(), site.path().strip_suffix('/').unwrap_or(site.path()))
}

/// The listing that this probe or scan follows. A scan's results stand for every listing of the site, so no listing may
/// steer it: it gets the site, the site's own domain, and nothing else but the pages at which a sign-up starts.
pub fn listing_for(declared: &Declared, start: &ProbeStart) -> Result<Listing, InvalidListing> {
    let listing = declared.resolve()?;
    let Some(plan) = start.inputs.scan.as_ref().filter(|_| start.edition.has(Change::SharedScans)) else {
        return Ok(listing);
    };
    let registrable = plan.domain.as_ref().and_then(|domain| SiteName::with_domain(&listing, domain));
    let domain = registrable.map(|name| name.domain).or(address::host(&listing.site)).unwrap_or_default().to_owned();
    let pages = signup_pages(&listing).filter(|_| plan.checks.contains_key(&Scorecard::Signup));
    Ok(Listing {
        pages: pages.map(|url| Page { role: Role::Signup, url: url.clone(), interfaces: None }).collect(),
        slug: listing.slug,
        vendor: domain.clone(),
        product: None,
        domains: vec![domain],
        job: String::new(),
        job_key: None,
        site: listing.site,
        documents: Vec::new(),
        no_card: None,
        interfaces: Vec::new(),
    })
}

/// The pages at which this listing's sign-up starts. `None` if it does not ask for one. Two listings share a sign-up only
/// if these are the same.
pub fn signup_of(declared: &Declared) -> Option<Vec<String>> {
    let listing = declared.scorecards().contains(&Scorecard::Signup).then(|| declared.resolve().ok()).flatten()?;
    Some(signup_pages(&listing).map(Url::to_string).collect())
}

fn signup_pages(listing: &Listing) -> impl Iterator<Item = &Url> {
    listing.pages.iter().filter(|page| page.role == Role::Signup).map(|page| &page.url)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_harmless_differences_leave_a_site_the_same() {
        let cases = [
            ("https://acme.example", "HTTPS://Acme.Example:443/#top", true),
            ("https://acme.example/docs", "https://acme.example/docs/", true),
            ("https://acme.example/docs?v=2", "https://acme.example/docs/?v=2", true),
            ("https://acme.example", "http://acme.example", false),
            ("https://acme.example", "https://www.acme.example", false),
            ("https://acme.example", "https://acme.example:8443", false),
            ("https://acme.example", "https://acme.example//", false),
            ("https://acme.example", "https://acme.example/?shop=2", false),
            ("https://acme.example/docs", "https://acme.example/Docs", false),
        ];
        for (one, other, is_same) in cases {
            assert_eq!(key(&one.parse().unwrap()) == key(&other.parse().unwrap()), is_same, "{one} and {other}");
        }
    }
}
