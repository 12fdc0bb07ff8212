//! Seals one scan in a log of its own, whose key is thrown away once its one release has been written.

use std::path::Path;

use anyhow::Result;
use sealgrade_log::Digest;
use sealgrade_model::listing::Declared;
use sealgrade_verifier::catalog::Entry;
use sealgrade_verifier::record::Admission;
use serde::{Deserialize, Serialize};

use crate::prober::{self, Planner};
use crate::workspace::Workspace;
use crate::workspace::settings::Probing;

/// What it takes to name a release and to verify it.
#[derive(Clone, Serialize, Deserialize)]
pub struct Written {
    pub digest: Digest,
    pub key: String,
}

/// The log and its key are made in `scratch`, an empty folder that the caller deletes. The release goes to `out`. The
/// site is scanned until `again` says no more, and the last scan stands.
pub fn scan_and_seal(
    listing: Declared,
    (probing, planner): (&Probing, &Planner),
    mut again: impl FnMut(&Entry) -> bool,
    origin: &str,
    scratch: &Path,
    out: &Path,
) -> Result<(Entry, Written)> {
    let workspace = Workspace::init_with_own_key(scratch, origin, planner.network)?;
    let mut writer = workspace.write("scan", false)?;
    let ledger = &mut writer.ledger;
    let mut entry = ledger.seal(|sealing| {
        let mut rubrics = listing.scorecards().iter().filter_map(|scorecard| planner.rubrics.get(*scorecard));
        rubrics.try_for_each(|rubric| sealing.pin_rubric(rubric.clone()))?;
        anyhow::Ok(sealing.admit(Admission::new(listing)?)?)
    })?;
    loop {
        let finished = prober::scan_entry(&entry, ledger.now(), probing, planner)?;
        entry = ledger.seal(|sealing| sealing.probe(finished))?;
        if !again(&entry) {
            break;
        }
    }
    let digest = super::publish(&workspace, &mut writer, out)?.release;
    Ok((entry, Written { digest, key: writer.ledger.store().key()?.to_string() }))
}
