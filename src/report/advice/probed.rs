//! What a settled probe showed beyond its facts: where the vendor's documents are, and which pages are there.

use sealgrade_method::asking::notes::NoteKind;
use sealgrade_method::cited::Cited;
use sealgrade_method::probe::findings::Finding;
use sealgrade_model::facts::{Fact, Facts, Value};
use sealgrade_model::listing::{Kind, Listing, Role};
use sealgrade_model::paths::same_document;
use sealgrade_verifier::catalog::Settled;
use url::Url;

use super::mends::Situation;

#[derive(Clone, Copy)]
pub(super) struct Probed<'s, 'l> {
    pub settled: &'s Settled,
    pub listing: &'l Listing,
}

impl<'s> Probed<'s, '_> {
    /// An interface as it is now. With no finding, it is one that the vendor has yet to add.
    pub fn situation(self, finding: Option<&Finding>) -> Situation {
        let Some(finding) = finding else {
            return Situation { facts: self.pages_for_every_interface(), kind: Kind::Http, has_server: false };
        };
        Situation { facts: finding.facts, kind: finding.kind, has_server: self.server_metadata(finding).is_some() }
    }

    /// The exchange that best shows a fact.
    pub fn shown(self, finding: &Finding, fact: Fact) -> Option<&'s Cited> {
        self.settled.cited(finding.shown_by(fact)?)
    }

    /// Where the metadata of the interface's authorization server was found.
    pub fn server_metadata(self, finding: &Finding) -> Option<Url> {
        self.shown(finding, Fact::Renewal)?.url.parse().ok()
    }

    /// Where the OpenAPI document that covers the job was found.
    pub fn covering_document(self, finding: &Finding) -> Option<Url> {
        self.shown(finding, Fact::ErrorSchema)?.url.parse().ok()
    }

    /// Whether the vendor's own documents make the fact hold, so that it outlasts a change to the job's answer.
    pub fn is_in_documents(self, finding: &Finding, fact: Fact) -> bool {
        let is_a_document = |cited: &Cited| {
            ["document/", "link/"].iter().any(|place| cited.place.starts_with(place))
                && cited.url.parse().is_ok_and(|url| self.listing.is_vendor_host(&url))
        };
        finding.facts.holds(fact) && self.shown(finding, fact).is_some_and(is_a_document)
    }

    pub fn has_note(self, finding: &Finding, kind: NoteKind) -> bool {
        self.settled.notes.iter().any(|note| note.kind == kind && note.interface.as_ref() == Some(&finding.id))
    }

    /// Whether a page that the listing names, or its `no_card` source, is there.
    pub fn is_there(self, page: &Url) -> bool {
        let sources = self.listing.no_card.iter().map(|no_card| &no_card.source);
        let mut named = self.listing.pages.iter().map(|page| &page.url).chain(sources);
        let Some(place) = named.position(|url| same_document(url, page)).map(|number| format!("page/{number}")) else {
            return false;
        };
        let notes = self.settled.notes.iter().filter(|note| note.kind == NoteKind::PageMissing);
        let missing = notes.filter_map(|note| Some(&self.settled.cited(note.exchange?)?.place));
        !missing.chain(self.settled.silent.iter().map(|silent| &silent.place)).any(|absent| *absent == place)
    }

    fn pages_for_every_interface(self) -> Facts {
        let pages = self.listing.pages.iter().filter(|page| page.interfaces.is_none() && self.is_there(&page.url));
        let shown = pages.filter_map(|page| match page.role {
            Role::Signup => None,
            Role::Sales => Some(Fact::SalesPage),
            Role::Review => Some(Fact::ReviewPage),
            Role::Enable => Some(Fact::EnablePage),
            Role::Claim => Some(Fact::ClaimNeeded),
            Role::Checkout => Some(Fact::CheckoutPage),
            Role::TopUp => Some(Fact::TopUpPage),
            Role::KeyRenewal => Some(Fact::KeyRenewalPage),
        });
        let no_card = self.listing.no_card.as_ref().filter(|no_card| self.is_there(&no_card.source));
        let mut facts = Facts::default();
        shown.chain(no_card.map(|_| Fact::NoCardSource)).for_each(|fact| facts.set(fact, Value::Flag(true)));
        facts
    }
}
