//! Derives the twins, `release.json`, `index.json`, the board and the policy files from the log, and compares them byte
//! for byte with the published files.

use std::collections::BTreeMap;

use rayon::prelude::*;
use sealgrade_log::Digest;
use sealgrade_log::canonical::{self, CanonicalError};
use sealgrade_log::check::LogProblem;
use sealgrade_log::check::files::{self, Files};

use super::audit::Audit;
use super::difference;
use super::fault::{Problem, VerifyError};
use super::inventory::Inventory;
use super::signed::Signed;
use crate::release::{Heading, Index, Manifest, Row, ScanFiles, Twin, layout};

/// A file may be this many bytes longer than expected and still be read, so that the error can say where it differs.
const SLACK: u64 = 64 << 10;

/// Checks that `policies/` holds exactly the policies of the log.
pub(super) fn check_policies(files: &dyn Files, audit: &Audit, inventory: &Inventory) -> Result<(), VerifyError> {
    let letters = audit.policies.iter().map(|policy| (policy.digest(), policy.canonical()));
    let policies: BTreeMap<_, _> =
        letters.chain(audit.all_rubrics.iter().map(|rubric| (rubric.digest(), rubric.canonical()))).collect();
    if let Some(stray) = inventory.policies.iter().find(|file| !policies.contains_key(file)) {
        return Err(Problem::Log(LogProblem::Stray).in_file(layout::policy(*stray)));
    }
    policies.iter().try_for_each(|(digest, bytes)| compare(files, &layout::policy(*digest), Ok(bytes.to_vec())))
}

/// Checks the twins, the manifest, the board and the index.
pub(super) fn check_cards(
    files: &dyn Files,
    audit: &Audit,
    heading: Heading,
    signed: &Signed,
) -> Result<(), VerifyError> {
    let release = signed.release;
    let entries: Vec<_> = audit.catalog.entries.iter().collect();
    let cards = entries.par_iter().filter_map(|(slug, entry)| Twin::of(slug, entry, heading)).map(|mut twin| {
        let path = layout::twin(twin.slug);
        let (projection, file) =
            twin.projection_and_file(release).map_err(|error| Problem::NotCanonical(error).in_file(&path))?;
        compare(files, &path, Ok(file))?;
        Ok(((twin.slug.clone(), projection), Row::from(&twin)))
    });
    let (cards, rows) = cards.collect::<Vec<Result<_, VerifyError>>>().into_iter().collect::<Result<_, _>>()?;

    let scans = ScanFiles::derive(heading, &entries, |slug, file| {
        let digest = Digest::of(file.as_deref().unwrap_or_default());
        compare(files, &layout::scan(slug), file).map(|()| digest)
    })?;

    let previous = audit.milestones.releases.iter().nth_back(1).map(|released| released.release);
    let expected =
        Manifest::new(audit.catalog.edition, heading, previous, audit.catalog.hand_overs.clone(), cards, scans.digests);
    let (manifest, index) = rayon::join(
        || compare_bytes(layout::MANIFEST, canonical::to_vec(&expected), &signed.manifest),
        || {
            compare(
                files,
                layout::INDEX,
                canonical::to_vec(&Index::new(expected.edition, heading, release, rows, entries)),
            )
        },
    );
    manifest?;
    scans.board.iter().try_for_each(|board| compare(files, layout::BOARD, canonical::to_vec(board)))?;
    index
}

fn compare(files: &dyn Files, path: &str, expected: Result<Vec<u8>, CanonicalError>) -> Result<(), VerifyError> {
    let limit = expected.as_ref().map_or(0, Vec::len) as u64 + SLACK;
    compare_bytes(path, expected, &files::read(files, path, limit)?)
}

pub(super) fn compare_bytes(
    path: &str,
    expected: Result<Vec<u8>, CanonicalError>,
    found: &[u8],
) -> Result<(), VerifyError> {
    let expected = expected.map_err(|error| Problem::NotCanonical(error).in_file(path))?;
    if expected == found { Ok(()) } else { Err(difference::between(&expected, found).in_file(path)) }
}
