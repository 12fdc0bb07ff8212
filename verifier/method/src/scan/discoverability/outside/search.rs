//! Queries a third-party service, page by page. A match on any page counts, but the absence of one is known only after
//! every page has been read.

use sealgrade_model::edition::Change;
use sealgrade_model::headers::REDACTED;
use sealgrade_model::reading::scan::ScanReader;
use sealgrade_model::reading::scan::service::{Entry, Ownership, ResultPage, Service, TENANT_HEADER};
use sealgrade_model::site_name::SiteName;
use url::Url;

use crate::asking::Draft;
use crate::scan::visit::{Checking, Stop, Visit, unmeasured};

pub(super) const MAX_PAGES: u32 = 3;

pub(super) struct Question<'q> {
    pub service: Service,
    /// Distinguishes this query from the scan's other queries to the same service.
    pub place: &'q str,
    /// Relative to the service's base URL.
    pub path: &'q str,
    pub query: &'q [(&'q str, &'q str)],
}

/// The combined results of the pages that were read.
#[derive(Default)]
pub(super) struct Tally {
    pub best: Option<Entry>,
    pub count: u32,
    /// Why the results may be incomplete.
    pub gap: Option<Stop>,
}

pub(super) fn owner<'a>(visit: &Visit<'_, 'a>) -> Checking<SiteName<'a>> {
    let site = match visit.edition().has(Change::SealedDomain) {
        true => visit.plan.domain.as_ref().and_then(|domain| SiteName::with_domain(visit.listing, domain)),
        false => SiteName::by_suffix_list(visit.listing),
    };
    site.ok_or_else(|| unmeasured("the site has no domain to look up"))
}

/// Finding nothing under a site's name shows nothing if the name is an ASCII form that no author would write.
pub(super) fn require_searchable(name: &str) -> Checking<()> {
    match name.starts_with("xn--") {
        true => {
            Err(unmeasured("the site's name is not in ASCII, so a search for it cannot show that nothing is there"))
        }
        false => Ok(()),
    }
}

/// Why `services` were not asked. With none set up, every check has the same reason, so that it is shown only once.
pub(super) fn not_set_up(visit: &Visit, services: &str) -> String {
    match visit.plan.services.is_empty() {
        true => "not asked: this scanner has no outside look-ups set up".to_owned(),
        false => format!("not asked: this scanner has no {services} look-up set up"),
    }
}

impl Question<'_> {
    pub fn ask<'a>(&self, visit: &mut Visit<'_, 'a>) -> Checking<&'a ResultPage> {
        self.page(visit, 0, None)
    }

    /// Reads pages until `enough` returns true. The only error is [`Stop::Missing`]; other failures go in the result's
    /// `gap`.
    pub fn search(&self, visit: &mut Visit, enough: impl Fn(&Tally) -> bool) -> Checking<Tally> {
        let (mut tally, mut next) = (Tally::default(), None);
        for number in 0..MAX_PAGES {
            let Some(found) = tally.add(self.service, self.page(visit, number, next))? else { return Ok(tally) };
            next = found.next.as_deref();
            if next.is_none() || enough(&tally) {
                return Ok(tally);
            }
        }
        Ok(Tally { gap: Some(has_more(self.service)), ..tally })
    }

    pub fn page<'a>(&self, visit: &mut Visit<'_, 'a>, number: u32, next: Option<&str>) -> Checking<&'a ResultPage> {
        let service = self.service;
        let place = format!("lookup/{}/{number}", self.place);
        let reader = ScanReader::Service { service, domain_labels: owner(visit)?.domain_labels() };
        let attempt = visit.send(place, self.draft(visit, next)?, reader)?;
        if let Some(why) = &attempt.unanswered {
            return Err(unmeasured(format!("{service} gave no answer: {why}")));
        }
        let seen = attempt.answered()?;
        seen.content.service.as_ref().ok_or_else(|| match seen.response.status {
            401 | 403 if self.lacks_key(visit) => {
                unmeasured(format!("not answered: this scanner has no key for {service} set up"))
            }
            status @ (401 | 403) => unmeasured(format!("{service} refused the look-up (status {status})")),
            status => unmeasured(format!("{service} gave an answer that it does not document (status {status})")),
        })
    }

    fn lacks_key(&self, visit: &Visit) -> bool {
        let has_token = visit.plan.services.get(&self.service).is_some_and(|address| address.has_token);
        self.service.needs_key() && !has_token && visit.edition().has(Change::OutsideServices)
    }

    fn draft(&self, visit: &Visit, next: Option<&str>) -> Checking<Draft> {
        let not_configured = || match visit.edition().has(Change::OutsideServices) {
            true => unmeasured(not_set_up(visit, &self.service.to_string())),
            false => unmeasured(format!("no address is configured for {}", self.service)),
        };
        let address = visit.plan.services.get(&self.service).ok_or_else(not_configured)?;
        let mut url = Url::parse(&format!("{}{}", address.url, self.path)).map_err(|_| not_configured())?;
        url.set_query(next);
        if !self.query.is_empty() {
            url.query_pairs_mut().extend_pairs(self.query);
        }
        let draft = Draft::get(url, "application/json");
        let draft = if address.has_tenant { draft.header(TENANT_HEADER, REDACTED) } else { draft };
        Ok(match self.service {
            _ if !address.has_token => draft,
            Service::Pulsemcp => draft.header("x-api-key", REDACTED),
            _ => draft.header("authorization", format!("Bearer {REDACTED}")),
        })
    }
}

impl Tally {
    /// Adds a page's results and returns the page. If it was unmeasured, records that in `gap` and returns `None`.
    pub fn add<'a>(&mut self, service: Service, page: Checking<&'a ResultPage>) -> Checking<Option<&'a ResultPage>> {
        match page {
            Err(Stop::Missing) => Err(Stop::Missing),
            Err(gap) => {
                self.gap.get_or_insert(gap);
                Ok(None)
            }
            Ok(found) => {
                self.best = Entry::best(self.best.take().into_iter().chain(found.best.clone()));
                self.count = self.count.saturating_add(found.count);
                self.gap = self.gap.take().or_else(|| found.incomplete.then(|| has_more(service)));
                Ok(Some(found))
            }
        }
    }

    /// Whether some entry is tied to the site at least as closely as `tie`.
    pub fn has(&self, tie: Ownership) -> bool {
        self.best.as_ref().is_some_and(|best| best.tie <= tie)
    }

    /// The best entry. The result is unmeasured if no entry is as close as `tie` and some results were left unread.
    pub fn settled(self, tie: Ownership) -> Checking<Option<Entry>> {
        if !self.has(tie) {
            self.whole()?;
        }
        Ok(self.best)
    }

    pub fn whole(&self) -> Checking<()> {
        self.gap.clone().map_or(Ok(()), Err)
    }
}

pub(super) fn has_more(service: Service) -> Stop {
    unmeasured(format!("{service} may hold more than a scan reads"))
}
