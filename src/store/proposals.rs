//! Finds which of a listing's revisions its vendor proposed. This is read from the log, so it also works in a restored
//! store.

use std::collections::HashSet;
use std::sync::Arc;

use sealgrade_model::listing::{Declared, Slug};
use sealgrade_verifier::record::{Admission, Kind};
use sealgrade_verifier::replies::{Act, Reply};

use super::{Result, Store, StoreError, from_json, records};

impl Store {
    /// The revisions that accepted proposals have replaced since the operator last admitted one of their own.
    pub fn replaced_by_proposals(&self, slug: &Slug) -> Result<Vec<Arc<Declared>>> {
        let sql = "SELECT first, lines FROM runs WHERE slug = ? AND kind IN ('listing', 'reply') ORDER BY first";
        let (mut proposed, mut revisions) = (HashSet::new(), Vec::new());
        self.each_run(sql, [slug.as_str()], |_, lines| {
            for record in records(lines)? {
                let is_listing = record.kind == Kind::Listing.as_str();
                if record.withheld.is_some() {
                    // Nothing is known of what a withheld listing replaced.
                    revisions.retain(|_| !is_listing);
                } else if is_listing {
                    let Admission { listing, revision, .. } = from_json(record.body)?;
                    if !proposed.remove(&revision) {
                        revisions.clear();
                    }
                    revisions.push(listing);
                } else if let Reply::Signed(signed) = from_json(record.body)?
                    && let Act::Reassess { proposal, .. } = signed.request.act
                {
                    proposed.extend(proposal);
                }
            }
            Ok::<_, StoreError>(())
        })?;
        revisions.pop();
        Ok(revisions)
    }
}
