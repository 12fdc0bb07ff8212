//! Tracks job requests, other than GETs, that succeed with no key. Each probe of such a job may really change something
//! at the vendor.

use sealgrade_log::Time;
use sealgrade_method::cited::Cited;
use sealgrade_method::replay::Report;
use sealgrade_model::http::Method;
use sealgrade_model::listing::Declared;
use sealgrade_verifier::catalog::Entry;
use serde::{Deserialize, Serialize};

use super::{Note, Result, Sealing, Store};

/// The requests that succeeded with no key, from the latest probe in which any did. Kept until the listing's next
/// revision.
#[derive(Serialize, Deserialize)]
pub struct Writes {
    pub at: Time,
    pub requests: Vec<String>,
}

impl Note for Writes {
    const KIND: &str = "writes";
}

impl Writes {
    /// Those of the probe behind the listing's card.
    pub fn of_card(entry: &Entry) -> Option<Self> {
        entry.settled.as_ref().and_then(|card| Self::among(&entry.graded().listing, card.at, card.successes()))
    }

    fn among<'c>(listing: &Declared, at: Time, successes: impl Iterator<Item = Option<&'c Cited>>) -> Option<Self> {
        let requests = listing.interfaces.iter().flatten().zip(successes).filter_map(|(interface, success)| {
            let url = success.and(interface.url.as_ref())?;
            match (&interface.tool, interface.method) {
                (Some(tool), _) => Some(format!("the tool {tool} at {url}")),
                (None, method) => {
                    method.filter(|method| *method != Method::Get).map(|method| format!("{method} {url}"))
                }
            }
        });
        Some(Self { at, requests: requests.collect() }).filter(|writes| !writes.requests.is_empty())
    }
}

impl Store {
    /// A restored store has no notes, so this falls back to the probe behind the listing's card.
    pub fn writes(&self, entry: &Entry) -> Result<Option<Writes>> {
        Ok(self.note(entry.revision.listing.slug.as_str())?.or_else(|| Writes::of_card(entry)))
    }
}

impl Sealing<'_> {
    pub(super) fn note_writes(&self, listing: &Declared, report: &Report) -> Result<()> {
        let writes = Writes::among(listing, self.now, report.successes());
        writes.map_or(Ok(()), |writes| self.remember(listing.slug.as_str(), &writes))
    }
}
